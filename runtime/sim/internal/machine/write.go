package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

type defaultValue struct{}

// useDefault stands in a row for the column's default or next identity value.
var useDefault Value = defaultValue{}

// Change is one row's images, in stored form. An insert has no Before, and a delete no After.
type Change struct {
	Before, After []Value
	RRN           int64
	reused        bool // an insert took the place of a deleted row
}

// Outcome is what a statement did.
type Outcome struct {
	Rows int64
	// Table is the one that was changed, and Changes its rows in the order of their
	// changing. A client's session may not be told what it deleted.
	Table   *Table
	Changes []Change
	// Event is what befell the whole member before any Changes, as its journal entry type: CR, RG, MD, EJ or JM.
	Event string
	// Parts are the outcomes of a command that has several, in order.
	Parts []Outcome
	At    string // the statement's CURRENT TIMESTAMP, in stored form
	// Committed is the unit that a COMMIT has ended.
	Committed *Unit
	// Undone, after a ROLLBACK TO SAVEPOINT, is a number that Count gave at the savepoint.
	Undone int64
}

// Assign converts a stored value to a column's type, as an INSERT does.
func Assign(c *Column, v Value, from Type) (Value, error) {
	v, err := data.Convert(v, from, c.Type, data.Assign)
	if e, ok := err.(*data.Error); ok {
		return nil, data.Errorf(e.Code, e.State, "column %s: %s", c.Name, e.Message)
	}
	return v, err
}

// Exec runs a statement in the open transaction. After an error, roll that back.
func (m *Machine) Exec(ctx context.Context, s *Statement, args []any) (Outcome, error) {
	return m.execute(ctx, s, args, false)
}

// ExecHalf is Exec, except that a DELETE removes only the first half of its rows.
func (m *Machine) ExecHalf(ctx context.Context, s *Statement, args []any) (Outcome, error) {
	return m.execute(ctx, s, args, true)
}

func (m *Machine) execute(ctx context.Context, s *Statement, args []any, half bool) (Outcome, error) {
	if t := s.Table; t != nil && t.Unjournaled && !s.NoCommit && !m.options.Operator {
		return Outcome{}, data.Errorf(-7008, "55019", "%s in %s not valid for operation: reason code 3, the table is not journaled", t.Name, t.Library)
	}
	bound, err := m.bind(ctx, s, m.Now(), args)
	if err != nil {
		return Outcome{}, err
	}
	if m.unit = m.Unit(); s.NoCommit {
		m.unit = nil
	}
	return m.run(ctx, s, bound, half)
}

// run is the part of execute that a trigger's statements share.
func (m *Machine) run(ctx context.Context, s *Statement, bound []Value, half bool) (out Outcome, err error) {
	out = Outcome{Table: s.Table, At: bound[0].(string)}
	var found [][]Value
	if s.Query != nil {
		if found, err = m.all(ctx, s.Query.SQL, s.Query.Args(bound)); err != nil {
			return out, err
		}
	}
	if s.Kind == dialect.Update || s.Kind == dialect.Delete {
		slices.SortFunc(found, func(a, b []Value) int { return cmp.Compare(a[0].(int64), b[0].(int64)) })
	}
	switch s.Kind {
	case dialect.Insert:
		out.Changes, err = m.insert(ctx, s, found, bound)
	case dialect.Update:
		out.Changes, err = m.update(s, found, out.At)
	case dialect.Delete:
		if half {
			found = found[:len(found)/2]
		}
		out.Changes, err = m.delete(s.Table, found)
	case dialect.Lock:
		err = m.lockRows(s.Table, found, &out)
	case dialect.Truncate:
		return m.truncate(s.Table, s.IgnoreTriggers, out.At)
	case dialect.Command:
		text, _ := found[0][0].(string)
		return m.command(text, out.At)
	case dialect.Define:
		err = m.define(s.Definition, out.At)
	case dialect.CreateAlias, dialect.DropAlias:
		err = m.defineAlias(s)
	case dialect.SetLibrary:
		m.options.Library = s.Name
	case dialect.Begin, dialect.Commit, dialect.Rollback, dialect.Savepoint, dialect.Release:
		err = m.control(s, &out)
	}
	if out.Rows = int64(len(out.Changes)); err != nil || out.Rows == 0 {
		return out, err
	}
	return out, m.publish(ctx, s, out)
}

// publish takes a statement's changes to the table's journal, to Capture and to its triggers.
func (m *Machine) publish(ctx context.Context, s *Statement, out Outcome) error {
	if err := m.record(out); err != nil {
		return err
	}
	if err := m.answerSignals(ctx, s, out); err != nil {
		return err
	}
	return m.fire(ctx, s, out)
}

func (m *Machine) delete(t *Table, found [][]Value) ([]Change, error) {
	changes := make([]Change, len(found))
	for i, row := range found {
		changes[i] = Change{Before: row[1:], RRN: row[0].(int64)}
		if err := m.hold(t, changes[i].RRN, changes[i].Before); err != nil {
			return nil, err
		}
	}
	return changes, m.remove(t, found)
}

// truncate clears a table and fires no trigger. In a unit it deletes row by row, so that it can be undone.
func (m *Machine) truncate(t *Table, ignoreTriggers bool, now string) (out Outcome, err error) {
	out = Outcome{Table: t, At: now}
	if !ignoreTriggers && !m.Uncaptured && slices.ContainsFunc(t.Triggers, func(g dialect.Trigger) bool { return fires(g, "DELETE") }) {
		return out, data.Errorf(-20356, "428GJ", "%s cannot be cleared: it has a delete trigger; write TRUNCATE with IGNORE DELETE TRIGGERS", t)
	}
	if m.unit != nil || t.SlowClear {
		found, err := m.all(context.Background(), "SELECT rowid,"+storageColumns(t)+" FROM "+t.Storage()+" ORDER BY rowid", nil)
		if err == nil {
			out.Changes, err = m.delete(t, found)
		}
		if err == nil {
			err = m.record(out)
		}
		if err != nil || m.unit != nil {
			return out, err
		}
	}
	if err := m.empty(t); err != nil {
		return out, err
	}
	if !t.SlowClear {
		out.Event = "CR"
	}
	return out, cmp.Or(m.countOperation(t, "clears"), m.note(t, "F", "CR"))
}

// NewRow gives a row of defaults.
func NewRow(t *Table) []Value { return slices.Repeat([]Value{useDefault}, len(t.Columns)) }

func (m *Machine) insert(ctx context.Context, s *Statement, selected [][]Value, bound []Value) (changes []Change, err error) {
	t := s.Table
	rows := make([][]Value, max(len(selected), len(s.Rows)))
	for r := range rows {
		rows[r] = NewRow(t)
		for i, ordinal := range s.Targets {
			var cell dialect.Cell
			if s.Query != nil {
				cell = dialect.Cell{Value: selected[r][i], Type: s.Query.Types[i]}
			} else {
				cell = s.Rows[r][i]
			}
			switch {
			case cell.Default:
				continue
			case cell.Bound > 0:
				cell.Value = bound[cell.Bound]
			case cell.Query != nil:
				result, err := m.all(ctx, cell.Query.SQL, cell.Query.Args(bound))
				if err != nil {
					return nil, err
				}
				cell.Value = result[0][0]
			}
			if rows[r][ordinal], err = Assign(&t.Columns[ordinal], cell.Value, cell.Type); err != nil {
				return nil, err
			}
		}
	}
	changes = make([]Change, len(rows))
	for i, row := range rows {
		if changes[i], err = m.add(t, row, bound[0].(string)); err != nil {
			return nil, err
		}
	}
	return changes, m.checkKeys(t, changes)
}

// Append stores a row at the next RRN, filling in its defaults as of now.
// It checks no key, and reaches no trigger or journal. The row belongs to the
// same unit as the statement before.
func (m *Machine) Append(t *Table, row []Value, now string) error {
	_, err := m.add(t, row, now)
	return err
}

// AppendForGood is Append outside any unit, so that no ROLLBACK takes the row back.
func (m *Machine) AppendForGood(t *Table, row []Value, now string) error {
	defer func(u *Unit) { m.unit = u }(m.unit)
	m.unit = nil
	return m.Append(t, row, now)
}

func (m *Machine) add(t *Table, row []Value, now string) (Change, error) {
	rrn, err := m.nextRRN(t)
	if err == nil && m.unit != nil {
		err = m.hold(t, rrn, nil)
	}
	if err == nil {
		err = m.store(t, row, rrn, now)
	}
	return Change{After: row, RRN: rrn, reused: m.countersOf(t.ID).high != math.MaxInt64}, err
}

func (m *Machine) store(t *Table, row []Value, rrn int64, now string) error {
	if err := m.complete(t, row, now); err != nil {
		return err
	}
	sql, ok := m.schema.inserts[t.ID]
	if !ok {
		sql = insertInto(t)
	}
	if _, err := m.exec(sql, append(slices.Clip(row), rrn)...); err != nil {
		return err
	}
	return m.resize(t, 1, rrn)
}

// complete fills in a row's defaults and checks its NULLs.
func (m *Machine) complete(t *Table, row []Value, now string) (err error) {
	for i := range row {
		switch c := &t.Columns[i]; {
		case row[i] != nil && c.Identity:
			row[i], err = m.identity(t, c, row[i])
		case row[i] == useDefault:
			row[i], err = m.defaultOf(c, now)
		}
		if err != nil {
			return err
		}
		// The table must hold what its record image can say.
		if t.Journal != "" {
			if text, ok := row[i].(string); ok {
				row[i] = data.Representable(text, t.Columns[i].Type)
			}
		}
		if row[i] == nil && (!t.Columns[i].Nullable || inPrimaryKey(t, i)) {
			return data.Errorf(-407, "23502", "null values are not allowed in column %s of %s", t.Columns[i].Name, t)
		}
	}
	return nil
}

func (m *Machine) defaultOf(c *Column, now string) (Value, error) {
	switch {
	case c.Default == "" && c.Nullable:
		return nil, nil
	case c.Default == "" || c.Default == dialect.TypeDefault:
		return c.Type.Zero(cmp.Or(now, m.Now()))
	}
	s, err := m.Prepare("VALUES " + c.Default)
	if err != nil {
		return nil, err
	}
	rows, err := m.all(context.Background(), s.Query.SQL, s.Query.Args([]Value{cmp.Or(now, m.Now())}))
	if err != nil {
		return nil, err
	}
	return Assign(c, rows[0][0], s.Query.Types[0])
}

func (m *Machine) update(s *Statement, found [][]Value, now string) (changes []Change, err error) {
	t, width := s.Table, len(s.Table.Columns)
	ordinals := slices.Concat(s.Targets, s.Defaults)
	assignments := make([]string, len(ordinals))
	for i, ordinal := range ordinals {
		assignments[i] = fmt.Sprintf("c%d = ?", ordinal)
	}
	sql := "UPDATE " + t.Storage() + " SET " + strings.Join(assignments, ",") + " WHERE rowid = ?"
	for _, row := range found {
		before := row[1 : 1+width]
		after := slices.Clone(before)
		for i, ordinal := range s.Targets {
			if after[ordinal], err = Assign(&t.Columns[ordinal], row[1+width+i], s.Query.Types[1+width+i]); err != nil {
				return nil, err
			}
		}
		for _, ordinal := range s.Defaults {
			after[ordinal] = useDefault
		}
		if err := cmp.Or(m.complete(t, after, now), m.hold(t, row[0].(int64), before)); err != nil {
			return nil, err
		}
		args := make([]Value, 0, len(ordinals)+1)
		for _, ordinal := range ordinals {
			args = append(args, after[ordinal])
		}
		if _, err := m.exec(sql, append(args, row[0])...); err != nil {
			return nil, err
		}
		changes = append(changes, Change{Before: before, After: after, RRN: row[0].(int64)})
	}
	return changes, m.checkKeys(t, changes)
}

// InsertAt runs an INSERT whose rows take the given free RRNs, one each.
func (m *Machine) InsertAt(ctx context.Context, s *Statement, args []any, rrns []int64) (Outcome, error) {
	if s.Kind != dialect.Insert || len(s.Rows) != len(rrns) {
		return Outcome{}, errors.New("an INSERT with one row of VALUES for each RRN is needed")
	}
	t, total := s.Table, Outcome{Table: s.Table, At: m.Now()}
	bound, err := m.bind(ctx, s, total.At, args)
	if err = cmp.Or(err, m.exclusive(t)); err != nil {
		return total, err
	}
	m.unit = nil
	for i, rrn := range rrns {
		if n, err := m.number("SELECT count(*) FROM "+t.Storage()+" WHERE rowid = ?", rrn); err != nil || n > 0 || rrn < 1 {
			return total, cmp.Or(err, fmt.Errorf("RRN %d of %s is not free", rrn, t))
		}
		one, c := *s, m.countersOf(t.ID)
		one.Rows, c.low, c.high = s.Rows[i:i+1], rrn, rrn
		changes, err := m.insert(ctx, &one, nil, bound)
		if err != nil {
			return total, err
		}
		total.Rows, total.Changes = total.Rows+1, append(total.Changes, changes...)
	}
	if err := m.findFreeRRNs(t); err != nil {
		return total, err
	}
	return total, m.publish(ctx, s, total)
}
