package machine

import (
	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
	inner "github.com/ccdgen/ccdgen/runtime/sim/internal/machine"
)

// The parts of a table's definition, and a stored value.
type (
	Table   = dialect.Table
	Column  = dialect.Column
	Key     = dialect.Key
	Member  = dialect.Member
	KeyKind = dialect.KeyKind
	Type    = data.Type
	Value   = data.Value
)

// The kinds of key that are not unique: an index, and a physical file's own key.
const (
	Duplicates = dialect.Duplicates
	Keyed      = dialect.Keyed
)

// NewRow gives a row of defaults.
func NewRow(t *Table) []Value { return inner.NewRow(t) }

// Assign converts a stored value to a column's type, as an INSERT does.
func Assign(c *Column, v Value, from Type) (Value, error) { return inner.Assign(c, v, from) }

// Stored converts a Go value, of a type that a statement takes as an argument, for a column.
func Stored(c *Column, arg any) (Value, error) {
	v, from, err := data.FromGo(arg)
	if err != nil {
		return nil, err
	}
	return Assign(c, v, from)
}

// Find gives the table of that SQL name or system name, or nil.
func (m *Machine) Find(library, name string) *Table { return m.m.Find(library, name) }

// Resolve gives the table that a name means in SQL.
func (m *Machine) Resolve(name string) (*Table, error) {
	// The statement is translated, and not run.
	s, err := m.m.Prepare("TRUNCATE TABLE " + name)
	if err != nil {
		return nil, err
	}
	return s.Table, nil
}

// Scan passes a table's stored rows to f in RRN order, some at a time. f may write.
func (m *Machine) Scan(t *Table, f func(rrns []int64, rows [][]Value) error) error {
	return m.m.Scan(t, f)
}

// Append stores a row at the next RRN, filling in its defaults as of now.
// It checks no key, and reaches no trigger or journal. The row belongs to the
// same unit as the statement before.
func (m *Machine) Append(t *Table, row []Value, now string) error { return m.m.Append(t, row, now) }

// AppendForGood is Append outside any unit, so that no ROLLBACK takes the row back.
func (m *Machine) AppendForGood(t *Table, row []Value, now string) error {
	return m.m.AppendForGood(t, row, now)
}

// CheckKeys checks all of a table's rows against its unique keys.
func (m *Machine) CheckKeys(t *Table) error { return m.m.CheckKeys(t) }

// Reorganize renumbers a member's RRNs from 1, in their order.
func (m *Machine) Reorganize(t *Table) error {
	_, err := m.Renumber(t)
	return err
}

// Renumber is Reorganize, and gives what a capture needs to know of it.
func (m *Machine) Renumber(t *Table) (Outcome, error) { return m.m.Reorganize(t) }

// Mark sets a table's faults.
func (m *Machine) Mark(t *Table, unjournaled, denied bool) error {
	return m.m.Mark(t, unjournaled, denied)
}
