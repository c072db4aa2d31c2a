package machine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// Operator is the job of an operator who names none.
const Operator = "CCDSIM"

// Unit is a job's open transaction under commitment control. Unlike one of SQLite's
// it lasts across statements and sessions, beside others. Rows change in place. The
// state of each before goes to its table's Undo table, which is also the row's lock.
type Unit struct {
	// Tag is the operator's own note, which TagUnit sets.
	Tag int64 `json:",omitempty"`
	// Tables are the IDs of those that it has changed.
	Tables []int `json:",omitempty"`
	// Cycles gives, for each journal that it has written to, the sequence number of its SC entry.
	Cycles     map[string]int64 `json:",omitempty"`
	Savepoints []savepoint      `json:",omitempty"`
}

type savepoint struct {
	Name  string
	Step  int64 // the unit's last before it
	Count int64
}

// SetJob names the job that the operator's next statements run in.
func (m *Machine) SetJob(name string) { m.options.Job = name }

// Unit gives the job's open transaction, or nil.
func (m *Machine) Unit() *Unit {
	if !m.options.Operator {
		return nil
	}
	return m.Settings.Units[m.options.Job]
}

// Undoable gives the unit that the last statement's changes belong to, or nil.
func (m *Machine) Undoable() *Unit { return m.unit }

// TagUnit sets the Tag of the job's open transaction.
func (m *Machine) TagUnit(tag int64) error { return m.changeUnit(func(u *Unit) { u.Tag = tag }) }

func (m *Machine) changeUnit(change func(*Unit)) error {
	return m.Configure(context.Background(), func(*Settings) { change(m.Unit()) })
}

// pending gives Options.Pending.
func (m *Machine) pending() string {
	var names []string
	for _, u := range m.Settings.Units {
		for _, id := range u.Tables {
			names = append(names, (&Table{ID: id}).Undo()+" ")
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), "")
}

// inUse reports whether an open unit has changed the table.
func (m *Machine) inUse(t *Table) bool {
	for _, u := range m.Settings.Units {
		if slices.Contains(u.Tables, t.ID) {
			return true
		}
	}
	return false
}

func locked(t *Table) error {
	return data.Errorf(-913, "57033", "row or object %s in %s type *FILE in use", t.Name, t.Library)
}

// exclusive fails unless the table is free of locks.
func (m *Machine) exclusive(t *Table) error {
	if m.inUse(t) {
		return locked(t)
	}
	return nil
}

// exclusiveFile fails unless all members of the file are free of locks.
func (m *Machine) exclusiveFile(file *Table) error {
	if slices.ContainsFunc(file.Each(), m.inUse) {
		return locked(file)
	}
	return nil
}

// unlocked fails if another unit holds a row whose undo step meets the condition.
func (m *Machine) unlocked(t *Table, condition string, args ...Value) error {
	own := ""
	if m.unit != nil {
		own = m.options.Job
	}
	n, err := m.number("SELECT 1 FROM "+t.Undo()+" WHERE "+condition+" AND job <> ? LIMIT 1", append(slices.Clip(args), own)...)
	if n > 0 {
		return locked(t)
	}
	return err
}

// keyUnlocked keeps a key that another unit has given up free for its rollback.
func (m *Machine) keyUnlocked(t *Table, k Key, key []Value) error {
	if !m.inUse(t) {
		return nil
	}
	return m.unlocked(t, "present AND "+keyColumns(t, k, " IS ?", " AND "), key...)
}

// hold comes before a row's change. It meets another unit's lock, and in a unit keeps the row's state, which is nil for a new one.
func (m *Machine) hold(t *Table, rrn int64, before []Value) error {
	return m.holdFor(m.journalOf(t), t, rrn, before)
}

// holdFor is hold, with the journal that a rollback is to tell, if any.
func (m *Machine) holdFor(journal string, t *Table, rrn int64, before []Value) error {
	if before != nil && m.inUse(t) {
		if err := m.unlocked(t, "rrn = ?", rrn); err != nil {
			return err
		}
	}
	if m.unit == nil {
		return nil
	}
	if !slices.Contains(m.unit.Tables, t.ID) {
		if err := cmp.Or(m.createUndo(t), m.changeUnit(func(u *Unit) { u.Tables = append(u.Tables, t.ID) })); err != nil {
			return err
		}
	}
	result, err := m.exec("INSERT INTO sim_undo VALUES (NULL, ?, ?, ?)", m.options.Job, int64(t.ID), journal)
	if err != nil {
		return err
	}
	step, err := result.LastInsertId()
	if err != nil {
		return err
	}
	row := append([]Value{step, m.options.Job, rrn, before != nil}, make([]Value, len(t.Columns))...)
	copy(row[4:], before)
	_, err = m.exec("INSERT INTO "+t.Undo()+" VALUES (?"+strings.Repeat(",?", len(row)-1)+")", row...)
	return err
}

func (m *Machine) createUndo(t *Table) error {
	if n, err := m.number("SELECT count(*) FROM sqlite_schema WHERE name = ?", t.Undo()); n > 0 || err != nil {
		return err
	}
	if err := m.createLike(t, t.Undo(), "step INTEGER PRIMARY KEY, job TEXT, rrn INT, present INT,"); err != nil {
		return err
	}
	_, err := m.exec(fmt.Sprintf("CREATE INDEX %s_rrn ON %[1]s (rrn)", t.Undo()))
	return err
}

// control runs a statement of commitment control.
func (m *Machine) control(s *Statement, out *Outcome) (err error) {
	u, job, now := m.unit, m.options.Job, out.At
	switch {
	case s.Kind == dialect.Begin && u != nil:
		return data.Errorf(-428, "25001", "job %s already has an open transaction: COMMIT or ROLLBACK first", job)
	case s.Kind == dialect.Begin:
		return m.Configure(context.Background(), func(s *Settings) {
			if s.Units == nil {
				s.Units = map[string]*Unit{}
			}
			s.Units[job] = &Unit{}
		})
	case u == nil && s.Kind == dialect.Commit:
		return nil
	case u == nil:
		return data.Errorf(-7007, "51009", "no transaction is open, so each statement has committed by itself: write BEGIN first")
	case s.Name != "":
		return m.atSavepoint(s, out)
	case s.Kind == dialect.Commit:
		out.Committed, err = u, cmp.Or(m.unlock(), m.noteUnit("CM", now))
	default:
		err = cmp.Or(m.undo(0, now), m.noteUnit("RB", now))
	}
	m.unit = nil
	return cmp.Or(err, m.Configure(context.Background(), func(s *Settings) { delete(s.Units, job) }))
}

func (m *Machine) atSavepoint(s *Statement, out *Outcome) error {
	points, now := slices.Clone(m.unit.Savepoints), out.At
	keep := func(points []savepoint) error { return m.changeUnit(func(u *Unit) { u.Savepoints = points }) }
	same := func(p savepoint) bool { return p.Name == s.Name }
	switch i := slices.IndexFunc(points, same); {
	case s.Kind == dialect.Savepoint:
		step, err := m.number("SELECT max(step) FROM sim_undo WHERE job = ?", m.options.Job)
		count, errCount := m.Count(1)
		return cmp.Or(err, errCount, keep(append(slices.DeleteFunc(points, same), savepoint{s.Name, step, count})), m.noteUnit("SB", now))
	case i < 0:
		return data.Errorf(-880, "3B001", "savepoint %s does not exist", s.Name)
	case s.Kind == dialect.Release:
		return cmp.Or(m.noteUnit("SQ", now), keep(points[:i]))
	default:
		out.Undone = points[i].Count
		return cmp.Or(m.undo(points[i].Step, now), m.noteUnit("SU", now), keep(points[:i+1]))
	}
}

// noteUnit writes an entry of commitment control to each of the unit's journals.
func (m *Machine) noteUnit(kind, now string) error {
	for _, name := range slices.Sorted(maps.Keys(m.unit.Cycles)) {
		if err := m.log(name, entry{code: "C", kind: kind, at: now, inUnit: true}); err != nil {
			return err
		}
	}
	return nil
}

// tableOf gives the member of that ID, which must exist.
func (m *Machine) tableOf(id int) *Table {
	for _, t := range m.schema.catalog.Tables {
		for _, member := range t.MemberList {
			if member.ID == id {
				return t.In(member)
			}
		}
	}
	return nil
}

// unlock forgets the unit's undo steps, and frees the RRNs of the rows that it has deleted.
func (m *Machine) unlock() error {
	job := m.options.Job
	for _, id := range m.unit.Tables {
		t := m.tableOf(id)
		if err := m.saveCounters(id); err != nil {
			return err
		}
		if _, err := m.exec("INSERT OR IGNORE INTO sim_free SELECT ?, rrn, rrn FROM "+t.Undo()+" WHERE job = ? AND rrn NOT IN (SELECT rowid FROM "+t.Storage()+")", int64(id), job); err != nil {
			return err
		}
		if _, err := m.exec("DELETE FROM "+t.Undo()+" WHERE job = ?", job); err != nil {
			return err
		}
	}
	_, err := m.exec("DELETE FROM sim_undo WHERE job = ?", job)
	return err
}

// undo takes back the unit's steps after the given one, newest first.
func (m *Machine) undo(after int64, now string) error {
	for {
		steps, err := m.all(context.Background(), "SELECT step, tab, journal FROM sim_undo WHERE job = ? AND step > ? ORDER BY step DESC LIMIT 1000",
			named([]Value{m.options.Job, after}))
		if err != nil || len(steps) == 0 {
			return err
		}
		for _, s := range steps {
			if err := m.undoStep(s[0].(int64), m.tableOf(int(s[1].(int64))), s[2].(string), now); err != nil {
				return err
			}
		}
	}
}

// undoStep puts one row back, and tells the journal that was told of its change, if one was.
func (m *Machine) undoStep(step int64, t *Table, journal, now string) error {
	kept, err := m.one("SELECT rrn, present,"+storageColumns(t)+" FROM "+t.Undo()+" WHERE step = ?", step)
	if err != nil {
		return err
	}
	rrn, earlier := kept[0].(int64), kept[2:]
	current, err := m.one("SELECT "+storageColumns(t)+" FROM "+t.Storage()+" WHERE rowid = ?", rrn)
	do := func(sql string, args ...Value) {
		if err == nil {
			_, err = m.exec(sql, args...)
		}
	}
	tell := func(kind string, row []Value) {
		if err == nil && journal != "" {
			err = m.logRow(journal, entry{kind: kind, at: now, table: t, rrn: rrn, row: row})
		}
	}
	do("DELETE FROM sim_undo WHERE step = ?", step)
	do("DELETE FROM "+t.Undo()+" WHERE step = ?", step)
	do("DELETE FROM "+t.Storage()+" WHERE rowid = ?", rrn)
	if kept[1] == int64(0) {
		err = cmp.Or(err, m.saveCounters(t.ID), m.resize(t, -1, 0))
		do("INSERT INTO sim_free VALUES (?, ?, ?)", int64(t.ID), rrn, rrn)
		tell("DR", current)
		return err
	}
	do(m.schema.inserts[t.ID], append(slices.Clip(earlier), rrn)...)
	if current != nil {
		tell("BR", current)
	} else {
		err = cmp.Or(err, m.resize(t, 1, rrn))
	}
	tell("UR", earlier)
	return err
}
