package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/hold"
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
	store *Store
	conn  *sql.Conn
	stuck *time.Timer
	yield func()
	// open is true until the transaction is known to have ended.
	open bool
	// lost is the error with which MySQL may have rolled it back. A further statement would then commit by itself.
	lost error
	undo undo
	watch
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
	w := &writer{store: s, conn: conn, stuck: time.AfterFunc(stuckAfter, yield), yield: yield, open: true}
	w.limit = hold.Limit(hold.DefaultLimit)
	if _, err := w.ExecContext(ctx, "START TRANSACTION"); err != nil {
		w.end()
		return nil, err
	}
	return w, nil
}

func (w *writer) ExecContext(ctx context.Context, query string, args ...any) (result sql.Result, err error) {
	if w.undo == undoDue {
		w.undo = undoSet
		if _, err := w.ExecContext(ctx, "SAVEPOINT part"); err != nil {
			w.lost = classify(err)
		}
	}
	err = w.send(func() (err error) {
		result, err = w.conn.ExecContext(ctx, query, args...)
		return err
	})
	return result, err
}

func (w *writer) QueryContext(ctx context.Context, query string, args ...any) (rows *sql.Rows, err error) {
	err = w.send(func() (err error) {
		rows, err = w.conn.QueryContext(ctx, query, args...) //nolint:sqlclosecheck // The caller closes them.
		return err
	})
	return rows, err
}

// send runs a statement, unless the transaction has ended.
func (w *writer) send(statement func() error) error {
	if w.lost != nil {
		return w.lost
	}
	if !w.open {
		return cmp.Or(w.gaveWay, sql.ErrTxDone)
	}
	w.stuck.Stop()
	defer w.stuck.Reset(stuckAfter)
	err := statement()
	w.noteError(err)
	return err
}

// noteError keeps an error after which the transaction must not go on.
func (w *writer) noteError(err error) {
	if err != nil && errors.Is(classify(err), hold.ErrLocked) {
		w.lost = classify(err)
	}
}

// commit is not cut short by its caller's context, which would leave its outcome unknown.
func (w *writer) commit(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	_, err := w.ExecContext(context.Background(), "COMMIT")
	w.open = w.open && err != nil
	return err
}

// end rolls back whatever is not committed.
func (w *writer) end() {
	w.stopWatching()
	w.close()
}

// close gives the session back. One that may still hold a transaction, a temporary table or an interruption is never used again.
func (w *writer) close() {
	if w.open {
		if _, err := w.conn.ExecContext(context.Background(), "ROLLBACK"); err != nil || w.gaveWay != nil || w.lost != nil {
			_ = w.conn.Raw(func(any) error { return driver.ErrBadConn })
		}
	}
	w.open = false
	_ = w.conn.Close()
	w.stuck.Stop()
	w.yield()
}
