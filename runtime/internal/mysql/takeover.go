package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"sync"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// A primary that hangs, or has lost its power, refuses nothing, and its sessions would wait for the whole
// timeout. But a live run renews its lease with little patience, and so soon connects again. If that
// reaches another primary, the statements that the old one has not answered are given up.

// lastChance is how long those may still take.
const lastChance = 2 * time.Second

var errTakenOver = &ccd.Problem{Class: ccd.Retry, What: "MySQL did not answer, and another server has taken over"}

// takenOver gives errTakenOver in place of the error of a statement that was given up.
func takenOver(ctx context.Context, err error) error {
	if errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), errTakenOver) {
		return errTakenOver
	}
	return err
}

// roster holds the open sessions of a live run.
type roster struct {
	mu       sync.Mutex
	sessions map[*pooledConn]bool
	stores   []*Store
	// suspects is true from a renewal that got no answer until a primary is reached.
	suspects bool
}

// Serves has s record the status of the jobs that write by worker. Call it before either is shared between goroutines.
func (s *Store) Serves(worker *Store) {
	s.worker = worker
	both := &roster{sessions: map[*pooledConn]bool{}, stores: []*Store{s, worker}}
	for _, store := range both.stores {
		store.roster.Store(both)
		store.renew()
	}
}

// enter adds a new session. If that is the first to reach a primary since a hang, the other servers are left.
func (r *roster) enter(ctx context.Context, c *pooledConn) error {
	rows, err := c.driverConn.QueryContext(ctx, "SELECT "+serverName+", IF("+isPrimary+", 'yes', '')", nil)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	cells := make([]driver.Value, 2)
	if err := rows.Next(cells); err != nil {
		return err
	}
	server, _ := cells[0].([]byte)
	primary, _ := cells[1].([]byte)
	c.server = string(server)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.sessions[c] = true
	if !r.suspects || len(primary) == 0 {
		return nil
	}
	r.suspects = false
	for other := range r.sessions {
		if other.server != c.server {
			other.running.giveUp()
		}
	}
	r.renew()
	return nil
}

// suspectHang has the next sessions connect anew, to see where the address leads.
func (r *roster) suspectHang() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.suspects = true
	r.renew()
}

func (r *roster) renew() {
	for _, store := range r.stores {
		store.renew()
	}
}

func (r *roster) add(c *pooledConn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sessions[c] = true
}

func (r *roster) remove(c *pooledConn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.sessions, c)
}

// statement lets another goroutine end what a session is at.
type statement struct {
	mu     sync.Mutex
	cancel context.CancelCauseFunc
	// givenUp is true if the server has been left, so that no statement gets more than lastChance.
	givenUp bool
}

// begin gives the context of the session's next statement. It lasts until the one after, since rows are read meanwhile.
func (s *statement) begin(ctx context.Context) context.Context {
	s.end()
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, s.cancel = context.WithCancelCause(ctx)
	if s.givenUp {
		s.endSoon()
	}
	return ctx
}

func (s *statement) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cancel != nil {
		s.cancel(nil)
	}
}

// giveUp is for the present statement, and for those that an open transaction has yet to send.
func (s *statement) giveUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.givenUp = true
	s.endSoon()
}

func (s *statement) endSoon() {
	if cancel := s.cancel; cancel != nil {
		time.AfterFunc(lastChance, func() { cancel(errTakenOver) })
	}
}
