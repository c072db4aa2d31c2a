package machine

import (
	"context"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
	inner "github.com/ccdgen/ccdgen/runtime/sim/internal/machine"
)

// One statement of a script, what a statement did, and the result of a query.
type (
	Piece   = dialect.Piece
	Outcome = inner.Outcome
	Rows    = inner.Rows
	Change  = inner.Change
)

// User is the profile that every job runs under.
const User = dialect.User

// Split cuts a script into statements.
func Split(script string) []Piece { return dialect.Split(script) }

// IsQuery reports whether a statement is a query. It fails on one that is not valid.
func (m *Machine) IsQuery(text string) (bool, error) {
	s, err := m.m.Prepare(text)
	return err == nil && s.Kind == dialect.Select, err
}

// Read syncs and starts a query.
func (m *Machine) Read(ctx context.Context, text string, args []any) (*Rows, error) {
	return m.m.Read(ctx, text, args)
}

// Exec runs a statement. It takes no context, which would cost each statement a goroutine.
func (m *Machine) Exec(text string, args []any) (Outcome, error) {
	s, err := m.m.Prepare(text)
	if err != nil {
		return Outcome{}, err
	}
	return m.m.Exec(context.Background(), s, args)
}

// InsertAt runs an INSERT whose rows take the given free RRNs, one each.
func (m *Machine) InsertAt(text string, args []any, rrns []int64) (Outcome, error) {
	s, err := m.m.Prepare(text)
	if err != nil {
		return Outcome{}, err
	}
	return m.m.InsertAt(context.Background(), s, args, rrns)
}
