package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"time"

	gomysql "github.com/go-sql-driver/mysql"
)

// longestDial bounds the wait for a connection, however long a reply may take.
const longestDial = 10 * time.Second

// SetTimeout puts another value in the place of Options.Timeout. A session that is
// at work keeps the old one until it is given back to its pool.
func (s *Store) SetTimeout(timeout time.Duration) {
	if s.replyTimeout.Swap(int64(timeout)) != int64(timeout) {
		s.renew()
	}
}

// renew has each session replaced before it is next used.
func (s *Store) renew() { s.renewed.Store(new(time.Now())) }

// leaveServer is for a server that is read-only. After a failover, only a new
// connection reaches the new primary. Until then, once a second is often enough.
func (s *Store) leaveServer() {
	if last := s.renewed.Load(); last == nil || time.Since(*last) >= time.Second {
		s.renew()
	}
}

func (s *Store) timeout() time.Duration { return time.Duration(s.replyTimeout.Load()) }

// pooled makes the sessions of one of a store's pools, with the store's timeout of the moment.
type pooled struct {
	store *Store
	waits string
}

// Driver implements driver.Connector.
func (pooled) Driver() driver.Driver { return &gomysql.MySQLDriver{} }

// Connect implements driver.Connector.
func (p pooled) Connect(ctx context.Context) (driver.Conn, error) {
	opened := time.Now()
	timeout := p.store.timeout()
	r := p.store.roster.Load()
	if r != nil {
		// A server that hangs still takes connections, and never greets them.
		ungreeted := &pooledConn{}
		ctx = ungreeted.running.begin(ctx)
		defer ungreeted.running.end()
		r.add(ungreeted)
		defer r.remove(ungreeted)
	}
	plain := p.store.link.Connector(func(config *gomysql.Config) {
		config.Timeout = cmp.Or(config.Timeout, min(timeout, longestDial))
		config.ReadTimeout = cmp.Or(config.ReadTimeout, timeout)
		config.WriteTimeout = cmp.Or(config.WriteTimeout, timeout)
	})
	conn, err := connector{plain, p.waits}.Connect(ctx)
	if err != nil {
		return nil, takenOver(ctx, err)
	}
	c := &pooledConn{driverConn: conn.(driverConn), store: p.store, opened: opened, roster: r}
	if c.roster == nil {
		return c, nil
	}
	if err := c.roster.enter(ctx, c); err != nil {
		return nil, errors.Join(takenOver(ctx, err), conn.Close())
	}
	return c, nil
}

// driverConn is all that database/sql asks of the driver's sessions.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

// pooledConn is a session that is not used again once the store has renewed them.
type pooledConn struct {
	driverConn
	store  *Store
	opened time.Time

	// The rest is for a live run.
	roster  *roster
	server  string
	running statement
}

// ResetSession implements driver.SessionResetter.
func (c *pooledConn) ResetSession(ctx context.Context) error {
	if last := c.store.renewed.Load(); last != nil && c.opened.Before(*last) {
		return driver.ErrBadConn
	}
	return c.driverConn.ResetSession(ctx)
}

// Close implements driver.Conn.
func (c *pooledConn) Close() error {
	if c.roster != nil {
		c.roster.remove(c)
		defer c.running.end()
	}
	return c.driverConn.Close()
}

// BeginTx implements driver.ConnBeginTx.
func (c *pooledConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	ctx = c.begin(ctx)
	if _, err := c.driverConn.BeginTx(ctx, options); err != nil {
		return nil, c.heed(ctx, err)
	}
	return pooledTx{c}, nil
}

// pooledTx stands for the driver's transaction, whose last statement cannot be given up.
type pooledTx struct{ conn *pooledConn }

// Commit implements driver.Tx.
func (t pooledTx) Commit() error {
	_, err := t.conn.ExecContext(context.Background(), "COMMIT", nil)
	return err
}

// Rollback implements driver.Tx.
func (t pooledTx) Rollback() error {
	_, err := t.conn.ExecContext(context.Background(), "ROLLBACK", nil)
	return err
}

// ExecContext implements driver.ExecerContext.
func (c *pooledConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	ctx = c.begin(ctx)
	result, err := c.driverConn.ExecContext(ctx, query, args)
	return result, c.heed(ctx, err)
}

// QueryContext implements driver.QueryerContext.
func (c *pooledConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	ctx = c.begin(ctx)
	rows, err := c.driverConn.QueryContext(ctx, query, args)
	return rows, c.heed(ctx, err)
}

func (c *pooledConn) begin(ctx context.Context) context.Context {
	if c.roster == nil {
		return ctx
	}
	return c.running.begin(ctx)
}

// heed leaves a server that has stepped down, and gives a statement's error.
func (c *pooledConn) heed(ctx context.Context, err error) error {
	if e, refused := errors.AsType[*gomysql.MySQLError](err); refused && isReadOnly(e.Number) {
		c.store.leaveServer()
	}
	return takenOver(ctx, err)
}

func isReadOnly(number uint16) bool { return number == 1290 || number == 1792 || number == 1836 }
