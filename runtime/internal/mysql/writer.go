package mysql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"sync"
	"time"
)

// A transaction stays open while its job prunes or re-reads at a site. If sites
// hang there, as when a region's link fails, they must not take every session
// from the healthy ones. So one that has sent nothing for stuckAfter gives up its
// turn, and up to stuckAllowance such sessions are had on top of the setting.
const (
	stuckAfter     = time.Second
	stuckAllowance = 64
)

// writer is the MySQL transaction of a job.
type writer struct {
	conn  *sql.Conn
	stuck *time.Timer
	yield func()
	// open is true until the transaction is known to have ended.
	open bool
}

func (s *Store) begin(ctx context.Context) (*writer, error) {
	select {
	case s.turns <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	yield := sync.OnceFunc(func() { <-s.turns })
	conn, err := s.writers.Conn(ctx)
	if err != nil {
		yield()
		return nil, err
	}
	return &writer{conn, time.AfterFunc(stuckAfter, yield), yield, true}, nil
}

func (w *writer) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	w.stuck.Stop()
	defer w.stuck.Reset(stuckAfter)
	return w.conn.ExecContext(ctx, query, args...)
}

func (w *writer) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	w.stuck.Stop()
	defer w.stuck.Reset(stuckAfter)
	return w.conn.QueryContext(ctx, query, args...)
}

// commit is not cut short by its caller's context, which would leave its outcome unknown.
func (w *writer) commit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	_, err := w.ExecContext(context.Background(), "COMMIT")
	w.open = err != nil
	return err
}

// end rolls back whatever is not committed. A session that may still hold a transaction is never used again.
func (w *writer) end() {
	if w.open {
		if _, err := w.conn.ExecContext(context.Background(), "ROLLBACK"); err != nil {
			_ = w.conn.Raw(func(any) error { return driver.ErrBadConn })
		}
	}
	w.open = false
	_ = w.conn.Close()
	w.stuck.Stop()
	w.yield()
}
