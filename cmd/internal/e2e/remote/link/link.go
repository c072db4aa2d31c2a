// Package link is a database/sql driver for simulated sites that another process serves. It needs
// only the standard library, since it is also copied into the source of a release.
package link

import (
	"context"
	"database/sql/driver"
	"encoding/gob"
	"errors"
	"io"
	"net"
)

// SocketVariable names the environment variable that holds the server's socket.
const SocketVariable = "CCDGEN_SITES_SOCKET"

// Request is a statement or, as the first of a connection, the DSN to open.
type Request struct {
	Text    string
	Args    []any
	IsQuery bool
}

// Reply is a statement's whole outcome.
type Reply struct {
	Columns []string
	Rows    [][]any
	Changed int64
	Err     *Error
}

// Error is a site's.
type Error struct {
	Text, State string
	Code        int
}

func (e *Error) Error() string { return e.Text }

// SQLState is Db2's.
func (e *Error) SQLState() string { return e.State }

// SQLCode is Db2's.
func (e *Error) SQLCode() int { return e.Code }

// Driver reaches the sites at a socket.
type Driver struct{ Socket string }

// Open implements driver.Driver.
func (d Driver) Open(dsn string) (driver.Conn, error) {
	socket, err := (&net.Dialer{}).DialContext(context.Background(), "unix", d.Socket)
	if err != nil {
		return nil, err
	}
	c := &conn{socket: socket, out: gob.NewEncoder(socket), in: gob.NewDecoder(socket)}
	if _, err := c.ask(context.Background(), Request{Text: dsn}, nil); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

type conn struct {
	socket net.Conn
	out    *gob.Encoder
	in     *gob.Decoder
}

func (c *conn) ask(ctx context.Context, request Request, args []driver.NamedValue) (reply Reply, err error) {
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	for _, arg := range args {
		request.Args = append(request.Args, arg.Value)
	}
	if err = c.out.Encode(request); err == nil {
		err = c.in.Decode(&reply)
	}
	switch {
	case err != nil:
		return reply, &Error{Text: "communication link failure: " + err.Error(), State: "08S01", Code: -30080}
	case reply.Err != nil:
		return reply, reply.Err
	}
	return reply, nil
}

func (c *conn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	reply, err := c.ask(ctx, Request{Text: text, IsQuery: true}, args)
	return &rows{reply.Columns, reply.Rows}, err
}

func (c *conn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	reply, err := c.ask(ctx, Request{Text: text}, args)
	return driver.RowsAffected(reply.Changed), err
}

func (c *conn) Close() error { return c.socket.Close() }

// run neither prepares a statement nor begins a transaction.
func (*conn) Prepare(string) (driver.Stmt, error) { return nil, errors.ErrUnsupported }
func (*conn) Begin() (driver.Tx, error)           { return nil, errors.ErrUnsupported }

type rows struct {
	columns []string
	left    [][]any
}

func (r *rows) Columns() []string { return r.columns }
func (*rows) Close() error        { return nil }

func (r *rows) Next(row []driver.Value) error {
	if len(r.left) == 0 {
		return io.EOF
	}
	for i, cell := range r.left[0] {
		row[i] = cell
	}
	r.left = r.left[1:]
	return nil
}
