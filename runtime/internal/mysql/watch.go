package mysql

import (
	"context"
	"database/sql"
	"strconv"
	"sync"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/hold"
)

// lookEvery is how often a transaction that has outlasted Limit.Brief is looked at.
const lookEvery = 100 * time.Millisecond

// watch has a transaction give way. MySQL alone would not do: it ends a wait
// for a lock only after one to two seconds, and a slow statement never.
type watch struct {
	mu    sync.Mutex
	terms hold.Terms
	limit hold.Limit
	// session is the server's number for the connection.
	session int64
	timer   *time.Timer
	// since is when the first statement on a table of the shop began, and running when the one under way did.
	since, running time.Time
	// awaiting is true in Await, and awaited is the time spent there.
	awaiting bool
	awaited  time.Duration
	// over is true once the transaction is about to end anyway.
	over bool
	// gaveWay says why it has given way, if it has.
	gaveWay error
}

func gaveWay(why error) error {
	return &ccd.Problem{Class: ccd.Retry, Err: why, Remedy: hold.LockRemedy}
}

// onShop runs a statement that may take locks on the shop's tables.
func (w *writer) onShop(statement func() error) error {
	w.mu.Lock()
	if w.gaveWay != nil {
		defer w.mu.Unlock()
		return w.gaveWay
	}
	w.running = time.Now()
	if w.since.IsZero() {
		w.since = w.running
		w.timer = time.AfterFunc(w.limit.Brief(), w.look)
	}
	w.mu.Unlock()

	err := statement()

	w.mu.Lock()
	defer w.mu.Unlock()
	w.running = time.Time{}
	if w.gaveWay != nil {
		return w.gaveWay
	}
	return err
}

// look has the transaction give way if it should, and otherwise looks again.
func (w *writer) look() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.over || w.gaveWay != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()

	isRunning := !w.running.IsZero()
	seemsBlocked := isRunning && time.Since(w.running) >= w.limit.Aim()
	isLong := time.Since(w.since) >= w.limit.Longest()
	yields := w.terms == hold.Large || w.terms == hold.Small && isLong || w.terms != hold.Long && seemsBlocked
	var why error
	switch {
	case w.terms == hold.Large && isLong:
		why = hold.ErrTooLong
	case yields && w.store.anyoneWaits(ctx):
		why = hold.ErrLocked
	default:
		w.timer.Reset(lookEvery)
		return
	}
	switch {
	case w.awaiting:
		w.abandon(hold.ErrSite)
	case isRunning:
		w.gaveWay = gaveWay(why)
		w.store.interrupt(ctx, w.session)
	default:
		w.gaveWay = gaveWay(why)
	}
}

// abandon rolls back a transaction whose own goroutine is in Await.
func (w *writer) abandon(why error) {
	w.gaveWay = &ccd.Problem{Class: ccd.Retry, Err: why, Remedy: "If this lasts, see why the site or its link is slow"}
	w.close()
}

// stopWatching is for the end of a transaction: a commit frees the locks sooner than a rollback would.
func (w *writer) stopWatching() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.over = true
	if w.timer != nil {
		w.timer.Stop()
	}
}

var _ hold.Tx = (*tx)(nil)

// SetTerms implements hold.Tx.
func (t *tx) SetTerms(terms hold.Terms, limit hold.Limit) {
	t.sql.mu.Lock()
	defer t.sql.mu.Unlock()
	t.sql.terms = terms
	t.sql.limit = limit
}

// Held implements hold.Tx.
func (t *tx) Held() time.Duration { return t.sql.held() }

func (w *writer) held() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.since.IsZero() {
		return 0
	}
	return time.Since(w.since) - w.awaited
}

// Await implements hold.Tx.
func (t *tx) Await(patience time.Duration, wait func()) {
	w := t.sql
	w.mu.Lock()
	holds := !w.since.IsZero()
	w.awaiting = holds
	w.mu.Unlock()
	if !holds {
		wait()
		return
	}

	started := time.Now()
	answered := false
	timer := time.AfterFunc(patience, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if !answered {
			w.abandon(hold.ErrSite)
		}
	})
	wait()
	timer.Stop()

	w.mu.Lock()
	defer w.mu.Unlock()
	answered = true
	w.awaiting = false
	w.awaited += time.Since(started)
}

// anyoneWaits reports whether any session of the server waits for a row's lock. Who does, and for whom, would take the PROCESS privilege.
func (s *Store) anyoneWaits(ctx context.Context) bool {
	var name, sessions string
	err := s.db.QueryRowContext(ctx, "SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'").Scan(&name, &sessions)
	return err == nil && sessions != "0"
}

// interrupt ends the statement of one of our own sessions, which needs no privilege. The address
// may lead to another server by now, so the number is first looked up there. If that fails, the statement runs its course.
func (s *Store) interrupt(ctx context.Context, session int64) {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return
	}
	defer func() { _ = tx.Rollback() }()
	const find = "SELECT ID FROM information_schema.PROCESSLIST WHERE ID = ? AND DB = DATABASE() AND INFO LIKE '%/* ccdgen %'"
	ours := false
	_ = eachRow(ctx, tx, func(*sql.Rows) error {
		ours = true
		return nil
	}, find, session)
	if ours {
		_, _ = tx.ExecContext(ctx, "/* ccdgen gives way */ KILL QUERY "+strconv.FormatInt(session, 10))
	}
}
