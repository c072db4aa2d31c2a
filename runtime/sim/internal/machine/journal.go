package machine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// An entry's place is its receiver's ID and then its sequence number, and a
// receiver's ID is its journal's and then a serial number. So the entries of any
// stretch of a journal are one range of sim_entry, whatever was reset.
const (
	sequenceBits = 36
	serialBits   = 20
	maxSequence  = 1<<sequenceBits - 1
)

// hiddenEvery spaces the sequence numbers that no entry shows, as the system's internal entries do.
const hiddenEvery = 13

// journal is the end of a journal, where entries are added.
type journal struct {
	library, name string
	receiver      int64 // the attached one's ID
	sequence      int64 // the last entry's
	minimized     string
}

// entry is a journal entry, but for what the session and the journal know.
type entry struct {
	code, kind, at string
	table          *Table
	rrn            int64
	row            []Value
	// other is an update's other image, whose equal fields a minimized entry leaves out.
	other []Value
	// text is the data of an entry that has no row.
	text   string
	inUnit bool
}

// failed is the error of a command or a function that the system has refused with a message.
func failed(id, format string, args ...any) error {
	return data.Errorf(-443, "38501", "trigger program or external routine detected an error: %s %s", id, fmt.Sprintf(format, args...))
}

func defaultJournal(t *Table) string { return systemLibrary(t) + "/QSQJRN" }

// journalOf names the journal that records the statement's changes of t, if one does.
func (m *Machine) journalOf(t *Table) string {
	if t.Unjournaled || m.Uncaptured {
		return ""
	}
	return t.Journal
}

// findJournal gives nil if there is no such LIBRARY/NAME.
func (m *Machine) findJournal(qualified string) (*journal, error) {
	if j := m.journals[qualified]; j != nil && m.writing {
		return j, nil
	}
	j := &journal{}
	j.library, j.name, _ = strings.Cut(qualified, "/")
	row, err := m.one("SELECT receiver, minimized FROM sim_journal WHERE library = ? AND name = ?", j.library, j.name)
	if row == nil {
		return nil, err
	}
	j.receiver, j.minimized = row[0].(int64), row[1].(string)
	last, err := m.number("SELECT max(place) FROM sim_entry WHERE place <= ?", j.receiver<<sequenceBits|maxSequence)
	if j.sequence = last & maxSequence; m.journals == nil {
		m.journals = map[string]*journal{}
	}
	m.journals[qualified] = j
	return j, err
}

func (m *Machine) journal(qualified string) (*journal, error) {
	j, err := m.findJournal(qualified)
	if j == nil && err == nil {
		err = failed("CPF9801", "journal %s not found", qualified)
	}
	return j, err
}

// createJournal makes a journal and its first receiver, unless it exists. An empty name is generated.
func (m *Machine) createJournal(qualified, receiver string) error {
	if j, err := m.findJournal(qualified); j != nil || err != nil {
		return err
	}
	id, err := m.number("SELECT coalesce(max(id), 0) + 1 FROM sim_journal")
	if err != nil {
		return err
	}
	if id >= 1<<(63-sequenceBits-serialBits) {
		return data.Errorf(-904, "57011", "resource limit exceeded: the site has too many journals")
	}
	library, name, _ := strings.Cut(qualified, "/")
	if _, err := m.exec("INSERT INTO sim_journal VALUES (?, ?, ?, ?, '*NONE')", id, library, name, id<<serialBits); err != nil {
		return err
	}
	return m.attach(qualified, receiver, true)
}

// attach ends a journal's receiver, if it has one, and starts the next. An empty name is generated.
func (m *Machine) attach(qualified, name string, reset bool) error {
	j, err := m.journal(qualified)
	if err != nil {
		return err
	}
	for _, u := range m.Settings.Units {
		if reset && u.Cycles[qualified] != 0 {
			return failed("CPF7018", "the sequence of journal %s cannot be reset while a commit cycle is open", qualified)
		}
	}
	now, serial := m.Now(), (j.receiver+1)&(1<<serialBits-1)
	name = cmp.Or(name, fmt.Sprintf("%.*s%04d", 10-max(4, len(fmt.Sprint(serial))), j.name, serial))
	if n, err := m.number("SELECT count(*) FROM sim_receiver WHERE id >> ? = ? AND name = ?", int64(serialBits), j.receiver>>serialBits, name); n > 0 || err != nil {
		return cmp.Or(err, failed("CPF701A", "journal receiver %s has been attached before", name))
	}
	if serial > 1 {
		if err := m.log(qualified, entry{code: "J", kind: "NR", at: now}); err != nil {
			return err
		}
	}
	if _, err := m.exec("UPDATE sim_receiver SET next = ?, detached = ? WHERE id = ?", name, now, j.receiver); err != nil {
		return err
	}
	if _, err := m.exec("INSERT INTO sim_receiver VALUES (?, ?, (SELECT name FROM sim_receiver WHERE id = ?), NULL, ?, NULL)", j.receiver+1, name, j.receiver, now); err != nil {
		return err
	}
	if slices.Contains(m.Settings.DeleteReceivers, qualified) {
		if err := m.dropReceiver(j.receiver); err != nil {
			return err
		}
	}
	if j.receiver++; reset {
		j.sequence = 0
	}
	if _, err := m.exec("UPDATE sim_journal SET receiver = ? WHERE id = ?", j.receiver, j.receiver>>serialBits); err != nil {
		return err
	}
	return m.log(qualified, entry{code: "J", kind: "PR", at: now})
}

// deleteReceiver lets any detached receiver go, so that a chain can break anywhere.
func (m *Machine) deleteReceiver(qualified string) error {
	library, name, _ := strings.Cut(qualified, "/")
	row, err := m.one("SELECT r.id, r.detached FROM sim_receiver r JOIN sim_journal j ON j.id = r.id >> ? WHERE j.library = ? AND r.name = ?", int64(serialBits), library, name)
	switch {
	case row == nil:
		return cmp.Or(err, failed("CPF2105", "journal receiver %s not found", qualified))
	case row[1] == nil:
		return failed("CPF7022", "journal receiver %s is attached", qualified)
	}
	return m.dropReceiver(row[0].(int64))
}

func (m *Machine) dropReceiver(id int64) error {
	if _, err := m.exec("DELETE FROM sim_entry WHERE place BETWEEN ? AND ?", id<<sequenceBits, id<<sequenceBits|maxSequence); err != nil {
		return err
	}
	_, err := m.exec("DELETE FROM sim_receiver WHERE id = ?", id)
	return err
}

// noteMembers journals an event that each member of a file has an entry for.
func (m *Machine) noteMembers(file *Table, kind string) error {
	for _, t := range file.Each() {
		if err := m.note(t, "F", kind); err != nil {
			return err
		}
	}
	return nil
}

// objectName gives a file, its library and a member as a journal entry names them.
func objectName(t *Table, member string) string {
	return fmt.Sprintf("%-10s%-10s%-10s", t.SystemName, systemLibrary(t), member)
}

// note journals an event of a member (code F) or of a whole file (code D).
func (m *Machine) note(t *Table, code, kind string) error {
	if journal := m.journalOf(t); journal != "" {
		return m.log(journal, entry{code: code, kind: kind, at: m.Now(), table: t})
	}
	return nil
}

// record journals a statement's changes.
func (m *Machine) record(out Outcome) (err error) {
	journal := m.journalOf(out.Table)
	for i := 0; journal != "" && i < len(out.Changes) && err == nil; i++ {
		c := out.Changes[i]
		tell := func(kind string, row, other []Value) error {
			return m.logRow(journal, entry{kind: kind, at: out.At, table: out.Table, rrn: c.RRN, row: row, other: other})
		}
		switch {
		case c.reused:
			err = tell("PX", c.After, nil)
		case c.Before == nil:
			err = tell("PT", c.After, nil)
		case c.After == nil:
			err = tell("DL", c.Before, nil)
		default:
			err = cmp.Or(tell("UB", c.Before, c.After), tell("UP", c.After, c.Before))
		}
	}
	return err
}

// logRow journals a row. Under commitment control the system keeps before images, whatever IMAGES says.
func (m *Machine) logRow(journal string, e entry) error {
	e.code, e.inUnit = "R", m.unit != nil
	if e.table.AfterOnly && !e.inUnit {
		switch e.kind {
		case "UB":
			return nil
		case "DL":
			e.row = nil
		}
	}
	if e.inUnit && m.unit.Cycles[journal] == 0 {
		j, err := m.journal(journal)
		if err != nil {
			return err
		}
		err = m.changeUnit(func(u *Unit) {
			if u.Cycles == nil {
				u.Cycles = map[string]int64{}
			}
			u.Cycles[journal] = j.following()
		})
		// Savepoints that were set before the cycle began are entered after its start.
		for _, kind := range append([]string{"SC"}, slices.Repeat([]string{"SB"}, len(m.unit.Savepoints))...) {
			err = cmp.Or(err, m.log(journal, entry{code: "C", kind: kind, at: e.at, inUnit: true}))
		}
		if err != nil {
			return err
		}
	}
	return m.log(journal, e)
}

// following gives the next entry's sequence number.
func (j *journal) following() int64 {
	if (j.sequence+1)%hiddenEvery == 0 {
		return j.sequence + 2
	}
	return j.sequence + 1
}

func (m *Machine) log(qualified string, e entry) error {
	if (e.code == "R" || e.code == "C") && slices.Contains(m.Settings.Standby, qualified) {
		return nil
	}
	j, err := m.journal(qualified)
	if err != nil {
		return err
	}
	var object, nulls, image Value
	var cycle, level int64
	if e.inUnit {
		cycle, level = m.unit.Cycles[qualified], int64(len(m.unit.Savepoints))
	}
	if t := e.table; e.code == "D" {
		object = objectName(t, "")
	} else if t != nil {
		object = objectName(t, t.Member())
	}
	if e.text != "" {
		image = string(data.AppendField(nil, e.text, Type{Name: "CHAR", Length: utf8.RuneCountInString(e.text), CCSID: 37}, ""))
	}
	minimized := j.minimized
	if e.other == nil || minimized == "*NONE" {
		minimized, e.other = "", nil
	}
	if e.row != nil {
		image, nulls = recordImage(e.table, e.row, e.other)
	}
	j.sequence = j.following()
	_, err = m.exec("INSERT INTO sim_entry VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)", j.receiver<<sequenceBits|j.sequence, j.sequence, e.at, e.code, e.kind,
		object, e.rrn, m.options.Job, dialect.JobNumber(m.options.Job), cycle, level, m.firing > 0, minimized, nulls, image)
	if err != nil {
		return err
	}
	return m.cache(qualified, e, j.sequence)
}

// recordImage gives a row's bytes and its null indicators. A field that is equal
// in other, if there is one, is not recorded: it holds its default.
func recordImage(t *Table, row, other []Value) (image, nulls string) {
	record, flags := make([]byte, 0, 512), make([]byte, len(row))
	for i, v := range row {
		switch _, bad := v.([]byte); {
		case other != nil && !bad && v == other[i]:
			flags[i], v = '9', nil
		case v == nil:
			flags[i] = '1'
		default:
			flags[i] = '0'
		}
		record = data.AppendField(record, v, t.Columns[i].Type, t.Columns[i].Format)
	}
	return string(record), string(flags)
}
