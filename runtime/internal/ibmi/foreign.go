package ibmi

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"regexp"
	"strconv"
)

// A foreign driver is one that a sql: source names and that we did not write. The types here
// make it keep the promises of our own: errors in Db2's terms that hold no password
// or row value, values that are exact or refused, and no statement repeated unawares.
// They reach it through database/sql, which knows all the forms that a driver may take.

type foreignConnector struct {
	driver.Connector
	errors errorReader
}

func (f foreignConnector) Connect(ctx context.Context) (driver.Conn, error) {
	db := sql.OpenDB(f.Connector)
	conn, err := db.Conn(ctx)
	if err == nil {
		// Some drivers sign on only at the first use.
		if err = conn.PingContext(ctx); err != nil {
			_ = conn.Close() // err says more
		}
	}
	if err != nil {
		_ = db.Close() // err says more
		return nil, f.errors.ofSignOn(err)
	}
	return &foreignConn{db, conn, f.errors}, nil
}

type foreignConn struct {
	db     *sql.DB
	conn   *sql.Conn
	errors errorReader
}

func (c *foreignConn) Close() error {
	return c.errors.ofStatement(errors.Join(c.conn.Close(), c.db.Close()))
}

func (c *foreignConn) Begin() (driver.Tx, error) { return nil, errors.ErrUnsupported }

func (c *foreignConn) Prepare(text string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), text)
}

// PrepareContext only tries the statement: we run none that was prepared.
func (c *foreignConn) PrepareContext(ctx context.Context, text string) (driver.Stmt, error) {
	prepared, err := c.conn.PrepareContext(ctx, text)
	if err == nil {
		err = prepared.Close()
	}
	return triedStatement{}, c.errors.ofStatement(err)
}

type triedStatement struct{}

func (triedStatement) Close() error  { return nil }
func (triedStatement) NumInput() int { return -1 }

func (triedStatement) Exec([]driver.Value) (driver.Result, error) { return nil, errors.ErrUnsupported }
func (triedStatement) Query([]driver.Value) (driver.Rows, error)  { return nil, errors.ErrUnsupported }

func unnamed(args []driver.NamedValue) []any {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.Value
	}
	return values
}

func (c *foreignConn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	result, err := c.conn.ExecContext(ctx, text, unnamed(args)...)
	if err != nil {
		return nil, c.errors.ofStatement(err)
	}
	n, err := result.RowsAffected()
	return driver.RowsAffected(n), c.errors.ofStatement(err)
}

func (c *foreignConn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := c.conn.QueryContext(ctx, text, unnamed(args)...)
	if err != nil {
		return nil, c.errors.ofStatement(err)
	}
	types, err := rows.ColumnTypes()
	if err != nil {
		_ = rows.Close() // err says more
		return nil, c.errors.ofStatement(err)
	}
	r := &foreignRows{rows: rows, types: types, errors: c.errors, values: make([]any, len(types))}
	for i := range r.values {
		r.into = append(r.into, &r.values[i])
	}
	return r, nil
}

type foreignRows struct {
	rows   *sql.Rows
	types  []*sql.ColumnType
	errors errorReader
	// into points to each of values.
	values, into []any
}

func (r *foreignRows) Columns() []string {
	names := make([]string, len(r.types))
	for i, t := range r.types {
		names[i] = t.Name()
	}
	return names
}

func (r *foreignRows) Close() error { return r.errors.ofStatement(r.rows.Close()) }

func (r *foreignRows) Next(row []driver.Value) error {
	if !r.rows.Next() {
		if err := r.rows.Err(); err != nil {
			return r.errors.ofStatement(err)
		}
		return io.EOF
	}
	if err := r.rows.Scan(r.into...); err != nil {
		return r.errors.ofStatement(err)
	}
	for i, v := range r.values {
		var isExact bool
		if row[i], isExact = exact(v, r.types[i].DatabaseTypeName()); !isExact {
			return &siteError{state: stateInexact, text: fmt.Sprintf("driver %s gave result column %d as a %T", r.errors.driver, i+1, v)}
		}
	}
	return nil
}

// exact gives a value as text, bytes, an int64 or a float64, unless the driver may have changed it.
// A time.Time is in a zone, and has no room for hour 24.
func exact(v any, typeName string) (_ driver.Value, ok bool) {
	switch v := v.(type) {
	case nil, string, []byte, int64:
		return v, true
	case float64:
		return exactFloat(v, typeName)
	case bool:
		if v {
			return int64(1), true
		}
		return int64(0), true
	}
	switch n := reflect.ValueOf(v); {
	case n.CanInt():
		return n.Int(), true
	case n.CanUint():
		return strconv.FormatUint(n.Uint(), 10), true
	}
	return nil, false
}

var (
	floatType   = regexp.MustCompile(`(?i)^(DOUBLE|FLOAT|REAL)`)
	integerType = regexp.MustCompile(`(?i)^(SMALL|BIG)?INT`)
)

func exactFloat(v float64, typeName string) (_ driver.Value, ok bool) {
	const exactBelow = 1 << 53
	switch {
	case floatType.MatchString(typeName):
		return v, true
	case integerType.MatchString(typeName):
		return int64(v), v == math.Trunc(v) && math.Abs(v) < exactBelow
	}
	// If the driver does not say the type, an exponent keeps all but a float column from taking the value.
	return strconv.FormatFloat(v, 'e', -1, 64), typeName == ""
}
