package machine

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"time"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// Rows is the result of a query, as a client sees it: text, decimals and
// datetimes are strings, and binary values []byte.
type Rows struct {
	ctx    context.Context
	query  *dialect.Query
	cursor *cursor
	// fetched and scratch are for query.Reading.
	fetched, scratch []Value
	// mappingNulls is as in Options.
	mappingNulls bool
}

var _ driver.Rows = (*Rows)(nil)

// Read starts a query, once it has no lock to wait for.
func (m *Machine) Read(ctx context.Context, text string, args []any) (*Rows, error) {
	for started := time.Now(); ; {
		if rows, err := m.readNow(ctx, text, args); rows != nil || err != nil {
			return rows, err
		}
		if err := m.awaitLock(ctx, started); err != nil {
			return nil, err
		}
	}
}

// readNow syncs, translates a query and starts it, all on one state of the site: the
// translation depends on which tables have uncommitted rows. It gives nil if the query has to wait.
func (m *Machine) readNow(ctx context.Context, text string, args []any) (*Rows, error) {
	// SQLite keeps its snapshot as long as any of a session's queries is open.
	state, err := m.open(context.Background(), readState, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = state.Close() }() // it has only read
	row := make([]Value, len(state.Columns()))
	if err := state.Next(row); err != nil {
		return nil, asDb2(ctx, err)
	}
	if err := m.adopt(row); err != nil {
		return nil, err
	}
	s, err := m.Prepare(text)
	if err != nil {
		return nil, err
	}
	if waits, err := m.meetsLock(ctx, text, s, args); waits || err != nil {
		return nil, err
	}
	return m.query(ctx, s, args)
}

// bind gives a statement's bound values, with the inputs of its table functions.
func (m *Machine) bind(ctx context.Context, s *Statement, now string, args []any) ([]Value, error) {
	bound, err := s.Bind(now, args)
	if err != nil {
		return nil, err
	}
	for _, call := range s.Calls {
		given, err := m.all(ctx, call.Args.SQL, call.Args.Args(bound))
		if err != nil {
			return nil, err
		}
		inputs, err := m.inputsOf(arguments{call.Function, given[0]})
		if err != nil {
			return nil, err
		}
		bound = append(bound, inputs...)
	}
	return bound, nil
}

// query starts a query. It sees the site as it is now, whatever is committed later.
func (m *Machine) query(ctx context.Context, s *Statement, args []any) (*Rows, error) {
	if s.Kind != dialect.Select {
		return nil, errors.New("the statement is not a query")
	}
	if err := m.saveSizes(); err != nil {
		return nil, err
	}
	bound, err := m.bind(ctx, s, m.Now(), args)
	if err != nil {
		return nil, err
	}
	c, err := m.open(ctx, s.Query.Reading.SQL, s.Query.Args(bound))
	if err != nil {
		return nil, err
	}
	reading := s.Query.Reading
	return &Rows{ctx, s.Query, c, make([]Value, reading.Fetched), make([]Value, reading.Scratch), m.options.MappingNulls}, nil
}

// Fixed reports whether a column's values are padded.
func (r *Rows) Fixed(i int) bool { return r.query.Types[i].Fixed() }

// Columns names the result's columns.
func (r *Rows) Columns() []string { return append([]string(nil), r.query.Names...) }

// ColumnTypeDatabaseTypeName gives a column's Db2 type.
func (r *Rows) ColumnTypeDatabaseTypeName(i int) string { return r.query.Types[i].Name }

// Next reads a row, or gives io.EOF.
func (r *Rows) Next(row []Value) (err error) {
	if err := r.cursor.Next(r.fetched); err == io.EOF {
		return err
	} else if err != nil {
		return asDb2(r.ctx, err)
	}
	for i, t := range r.query.Types {
		if row[i], err = r.query.Reading.Result(i, r.fetched, r.scratch); err != nil {
			return err
		}
		row[i], err = t.Output(row[i])
		if r.mappingNulls && data.IsMappingError(err) {
			row[i] = nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Close ends the query.
func (r *Rows) Close() error { return r.cursor.Close() }

// Scan passes a table's stored rows to f in RRN order, some at a time. f may write.
func (m *Machine) Scan(t *Table, f func(rrns []int64, rows [][]Value) error) error {
	sql := "SELECT rowid," + storageColumns(t) + " FROM " + t.Storage() + " WHERE rowid > ? ORDER BY rowid LIMIT 1000"
	for last := int64(0); ; {
		rows, err := m.all(context.Background(), sql, named([]Value{last}))
		if err != nil || len(rows) == 0 {
			return err
		}
		rrns := make([]int64, len(rows))
		for i, row := range rows {
			rrns[i], rows[i] = row[0].(int64), row[1:]
		}
		last = rrns[len(rrns)-1]
		if err := f(rrns, rows); err != nil {
			return err
		}
	}
}

// Explain gives the steps of SQLite's plan for a statement's query.
func (m *Machine) Explain(s *Statement) (steps []string, err error) {
	if s.Query == nil {
		return nil, nil
	}
	width := 1 + s.Markers()
	for _, call := range s.Calls {
		width += call.Function.Inputs
	}
	rows, err := m.all(context.Background(), "EXPLAIN QUERY PLAN "+cmp.Or(s.Query.Reading.SQL, s.Query.SQL), s.Query.Args(make([]Value, width)))
	for _, row := range rows {
		steps = append(steps, row[3].(string))
	}
	return steps, err
}
