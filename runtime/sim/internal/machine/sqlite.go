package machine

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
)

// maxPrepared bounds a session's memory: statements with value lists come in many lengths.
const maxPrepared = 128

func (m *Machine) closePrepared() (err error) {
	for _, s := range m.prepared {
		err = errors.Join(err, s.Close())
	}
	clear(m.prepared)
	return err
}

// take gives a prepared statement for the caller alone, until release.
func (m *Machine) take(sql string) (driver.Stmt, error) {
	if s, ok := m.prepared[sql]; ok {
		delete(m.prepared, sql)
		return s, nil
	}
	return m.conn.Prepare(sql)
}

func (m *Machine) release(sql string, s driver.Stmt) (err error) {
	if _, ok := m.prepared[sql]; ok {
		return s.Close()
	}
	if len(m.prepared) >= maxPrepared {
		err = m.closePrepared()
	}
	m.prepared[sql] = s
	return err
}

func named(values []Value) []driver.NamedValue {
	args := make([]driver.NamedValue, len(values))
	for i, v := range values {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: v}
	}
	return args
}

// exec runs SQLite text that is too quick to need a context.
func (m *Machine) exec(sql string, args ...Value) (driver.Result, error) {
	return m.execContext(context.Background(), sql, args...)
}

func (m *Machine) execContext(ctx context.Context, sql string, args ...Value) (driver.Result, error) {
	s, err := m.take(sql)
	if err != nil {
		return nil, asDb2(ctx, err)
	}
	result, err := s.(driver.StmtExecContext).ExecContext(ctx, named(args))
	return result, asDb2(ctx, errors.Join(err, m.release(sql, s)))
}

// cursor is an open SQLite query.
type cursor struct {
	driver.Rows
	m    *Machine
	sql  string
	stmt driver.Stmt
}

func (m *Machine) open(ctx context.Context, sql string, args []driver.NamedValue) (*cursor, error) {
	s, err := m.take(sql)
	if err != nil {
		return nil, asDb2(ctx, err)
	}
	rows, err := s.(driver.StmtQueryContext).QueryContext(ctx, args)
	if err != nil {
		return nil, asDb2(ctx, errors.Join(err, m.release(sql, s)))
	}
	return &cursor{rows, m, sql, s}, nil
}

func (c *cursor) Close() error { return errors.Join(c.Rows.Close(), c.m.release(c.sql, c.stmt)) }

// all reads a whole result, so that the caller can write to what it has read.
func (m *Machine) all(ctx context.Context, sql string, args []driver.NamedValue) (rows [][]Value, err error) {
	c, err := m.open(ctx, sql, args)
	if err != nil {
		return nil, err
	}
	for row := make([]Value, len(c.Columns())); ; {
		if err := c.Next(row); err == io.EOF {
			return rows, c.Close()
		} else if err != nil {
			return nil, asDb2(ctx, errors.Join(err, c.Close()))
		}
		rows = append(rows, append([]Value(nil), row...))
	}
}

// one gives a query's first row, or nil.
func (m *Machine) one(sql string, args ...Value) ([]Value, error) {
	rows, err := m.all(context.Background(), sql, named(args))
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0], err
}

// number gives a query's one integer; no row and NULL are zero.
func (m *Machine) number(sql string, args ...Value) (n int64, err error) {
	row, err := m.one(sql, args...)
	if row != nil {
		n, _ = row[0].(int64)
	}
	return n, err
}

// Cancelled is the error of a statement whose context has ended.
func Cancelled(ctx context.Context) error {
	return &data.Error{Code: -952, State: "57014", Message: "processing of the SQL statement ended: " + ctx.Err().Error(), Cause: ctx.Err()}
}

// asDb2 gives the Db2 error for one of SQLite's.
func asDb2(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return Cancelled(ctx)
	}
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return data.Errorf(-901, "58004", "SQL system error: %v", err)
	}
	if own, ok := data.Recover(e.Error()); ok {
		return own
	}
	switch e.Code() & 0xFF {
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED:
		return data.Errorf(-913, "57033", "row or object in use")
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_NOMEM, sqlite3.SQLITE_TOOBIG:
		return data.Errorf(-904, "57011", "resource limit exceeded: %v", e)
	case sqlite3.SQLITE_ERROR:
		return data.Errorf(-104, "42601", "the statement is not valid: %v", e)
	}
	return data.Errorf(-901, "58004", "SQL system error: %v", e)
}
