package sim

import (
	"context"
	"database/sql/driver"
	"errors"
	"os"
	"time"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
	"github.com/ccdgen/ccdgen/runtime/sim/internal/machine"
)

// errLink is not driver.ErrBadConn, on which database/sql would run the statement again unseen.
var errLink = data.Errorf(-30080, "08S01", "communication link failure")

var errRolledBack = data.Errorf(-911, "40001", "the transaction was rolled back after an error")

// errPoisoned answers every statement after a query has failed with SQL0443.
var errPoisoned = data.Errorf(-519, "24506", "prepared statement is in use")

// hungPoll is how often a hung site is asked whether it still is.
const hungPoll = 50 * time.Millisecond

type conn struct {
	m       *machine.Machine
	site    *site
	latency time.Duration
	broken  bool
	// poisoned is true once a query has failed with SQL0443. The link itself stays up.
	poisoned bool
	ipls     int // the site's restarts before the connection was made
	tx       *transaction
}

func (c *conn) Close() error {
	c.site.open.Add(-1)
	return c.m.Close()
}

func (c *conn) IsValid() bool { return !c.broken }

func (c *conn) Ping(ctx context.Context) error { return c.reach(ctx) }

func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		return machine.Cancelled(ctx)
	}
	return nil
}

func (c *conn) breakLink() error {
	c.broken = true
	return errLink
}

// tally notes a fault that has struck, where the site asks for that.
func (c *conn) tally(fault string) {
	path := c.m.Settings.Faults.Tally
	if path == "" {
		return
	}
	// The client is owed the fault's own error, so a count that cannot be written is lost.
	if f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666); err == nil {
		_, _ = f.WriteString(fault + "\n")
		_ = f.Close()
	}
}

// reach is the way to the site: it takes the round trip's time, and meets a site that is down or hung.
func (c *conn) reach(ctx context.Context) error {
	if c.broken {
		return errLink
	}
	for wait, first := c.latency, true; ; wait, first = hungPoll, false {
		if err := sleep(ctx, wait); err != nil {
			return err
		}
		if err := c.m.Sync(); err != nil {
			return err
		}
		if c.m.Settings.Faults.Down {
			c.tally("down")
			return c.breakLink()
		}
		if c.m.Settings.IPLs != c.ipls {
			return c.breakLink()
		}
		if f := c.m.Settings.Faults; !f.Hung {
			return sleep(ctx, f.Latency)
		}
		if first {
			c.tally("hung")
		}
	}
}

// start takes a statement to the site and translates it.
func (c *conn) start(ctx context.Context, text string) (*machine.Statement, error) {
	c.site.statements.Add(1)
	if err := c.site.call(ctx, text, false); err != nil {
		return nil, err
	}
	if err := c.reach(ctx); err != nil {
		return nil, err
	}
	if c.poisoned {
		return nil, errPoisoned
	}
	if f := c.m.Settings.Faults; c.site.strikes(f.FailBefore, f.Seed) {
		c.tally("before")
		return nil, c.breakLink()
	}
	return c.m.Prepare(text)
}

// reply takes back the answer to a statement that has taken effect.
func (c *conn) reply(ctx context.Context, text string) error {
	if err := c.site.call(ctx, text, true); err != nil {
		return err
	}
	if f := c.m.Settings.Faults; c.site.strikes(f.FailAfter, f.Seed) {
		c.tally("after")
		return c.breakLink()
	}
	return nil
}

func values(named []driver.NamedValue) []any {
	args := make([]any, len(named))
	for i, a := range named {
		args[i] = a.Value
	}
	return args
}

func (c *conn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	s, err := c.start(ctx, text)
	if err != nil {
		return nil, err
	}
	if s.Kind != dialect.Select {
		return nil, data.Errorf(-517, "07005", "the statement is not a query")
	}
	if f := c.m.Settings.Faults; c.site.strikes(f.Poison, f.Seed) {
		c.tally("poison")
		c.poisoned = true
		return nil, data.Errorf(-443, "38501", "trigger program or external routine detected an error")
	}
	result, err := c.m.Read(ctx, text, values(args))
	if err != nil {
		failure, isDb2 := errors.AsType[*data.Error](err)
		c.poisoned = isDb2 && failure.Code == -443
		return nil, err
	}
	if err := c.reply(ctx, text); err != nil {
		_ = result.Close() // err says what matters
		return nil, err
	}
	return rows{result, c.site}, nil
}

type rows struct {
	*machine.Rows
	site *site
}

func (r rows) Next(row []driver.Value) error {
	err := r.Rows.Next(row)
	if err == nil {
		r.site.rows.Add(1)
	}
	return err
}

func (c *conn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	s, err := c.start(ctx, text)
	if err != nil {
		return nil, err
	}
	if c.m.IsTempAlias(s) {
		if _, err := c.m.Exec(ctx, s, values(args)); err != nil {
			return nil, err
		}
		return driver.RowsAffected(0), c.reply(ctx, text)
	}
	f, run := c.m.Settings.Faults, c.m.Exec
	half := s.Kind == dialect.Delete && c.site.strikes(f.HalfDelete, f.Seed)
	if half {
		run = c.m.ExecHalf
	}
	var out machine.Outcome
	err = c.write(ctx, func() error {
		// DDL may have come in before the lock was held.
		if s, err = c.m.Prepare(text); err == nil {
			out, err = run(ctx, s, values(args))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	c.site.rows.Add(out.Rows)
	if half {
		c.tally("half")
		return nil, data.Errorf(-913, "57033", "row or object %s in %s type *FILE in use", s.Table.Name, s.Table.Library)
	}
	return driver.RowsAffected(out.Rows), c.reply(ctx, text)
}

// A transaction takes the site's one write lock at its first change. A change that fails rolls it back.
type transaction struct {
	c              *conn
	locked, failed bool
}

func (c *conn) write(ctx context.Context, f func() error) error {
	tx := c.tx
	if tx == nil {
		return c.m.Write(ctx, f)
	}
	if tx.failed {
		return errRolledBack
	}
	if !tx.locked {
		if err := c.m.Begin(ctx); err != nil {
			return err
		}
		tx.locked = true
	}
	err := f()
	if err != nil {
		c.m.Rollback()
		tx.locked, tx.failed = false, true
	}
	return err
}

func (c *conn) Begin() (driver.Tx, error) {
	c.tx = &transaction{c: c}
	return c.tx, nil
}

func (tx *transaction) Commit() error {
	switch tx.c.tx = nil; {
	case tx.c.broken:
		_ = tx.Rollback() // it cannot fail
		return errLink
	case tx.failed:
		return errRolledBack
	case tx.locked:
		return tx.c.m.Commit()
	}
	return nil
}

func (tx *transaction) Rollback() error {
	if tx.c.tx = nil; tx.locked {
		tx.c.m.Rollback()
	}
	return nil
}

// Prepare defers all work to execution, so that a statement follows the catalog and costs one round trip.
func (c *conn) Prepare(text string) (driver.Stmt, error) { return statement{c, text}, nil }

type statement struct {
	c    *conn
	text string
}

func (statement) Close() error  { return nil }
func (statement) NumInput() int { return -1 }

func (s statement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.c.ExecContext(ctx, s.text, args)
}

func (s statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.c.QueryContext(ctx, s.text, args)
}

// database/sql calls only the forms that take a context.
func (statement) Exec([]driver.Value) (driver.Result, error) { return nil, driver.ErrSkip }
func (statement) Query([]driver.Value) (driver.Rows, error)  { return nil, driver.ErrSkip }
