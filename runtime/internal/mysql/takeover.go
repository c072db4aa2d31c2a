package mysql

import (
	"context"
	"database/sql/driver"
	"sync"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// A primary that hangs, or has lost its power, refuses nothing, and its sessions would wait for the whole
// timeout. But a live run renews its lease with little patience, and so soon connects again. If that
// reaches another primary, the statements that the old one has not answered are given up.

// lastChance is how long those may still take. An address may lead to several healthy servers by turns.
const lastChance = 2 * time.Second

var errTakenOver = &ccd.Problem{Class: ccd.Retry, What: "MySQL did not answer, and another server has taken over"}

// roster holds the open sessions of a live run.
type roster struct {
	mu       sync.Mutex
	sessions map[*pooledConn]bool
	stores   []*Store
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

// enter adds a new session, and leaves the other servers if it has reached a primary.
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
	for other := range r.sessions {
		if len(primary) > 0 && other.server != c.server {
			other.running.giveUpAfter(lastChance)
			r.leaveServer()
		}
	}
	return nil
}

func (r *roster) leaveServer() {
	for _, store := range r.stores {
		store.leaveServer()
	}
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
}

// begin gives the context of the session's next statement. It lasts until the one after, since rows are read meanwhile.
func (s *statement) begin(ctx context.Context) context.Context {
	s.end()
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, s.cancel = context.WithCancelCause(ctx)
	return ctx
}

func (s *statement) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cancel != nil {
		s.cancel(nil)
	}
}

// giveUpAfter ends the present statement, if it is still unanswered by then.
func (s *statement) giveUpAfter(wait time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.cancel; cancel != nil {
		time.AfterFunc(wait, func() { cancel(errTakenOver) })
	}
}
