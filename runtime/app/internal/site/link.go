package site

import (
	"context"
	"slices"
	"sync"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/backoff"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/internal/reconcile"
)

// linkTries is how many failures in a row, of a kind that may pass, end a series of turns or a reconnect.
const linkTries = 5

var (
	reconnectWait = backoff.Doubling{First: 2 * time.Second, Longest: 16 * time.Second}
	turnWait      = backoff.Doubling{First: 200 * time.Millisecond, Longest: 1600 * time.Millisecond}
)

// Gate makes one site's sign-ons one after another, and none after one has
// failed, so that parallel work costs a stale password a single attempt.
type Gate struct {
	Site   *Site
	access Access

	mu     sync.Mutex
	failed error
}

// NewGate gives a gate for all of a command's work at a site.
func NewGate(s *Site, access Access) *Gate { return &Gate{Site: s, access: access} }

// Failed reports whether a sign-on has failed, and so shut the gate.
func (g *Gate) Failed() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.failed != nil
}

// signOn tries once or, for a site that was there a moment ago, several times.
func (g *Gate) signOn(ctx context.Context, reconnecting bool) (*ibmi.Conn, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.failed != nil {
		return nil, g.failed
	}
	for try := 1; ; try++ {
		conn, err := g.Site.SignOn(ctx, g.access)
		if err == nil {
			return conn, nil
		}
		again := reconnecting && try < linkTries && !ccd.AsProblem(err).Stops()
		if again {
			again = backoff.Sleep(ctx, reconnectWait.After(try)) == nil
		}
		if !again {
			g.failed = err
			return nil, err
		}
	}
}

// Link is one goroutine's session at a site, opened when it is needed.
type Link struct {
	gate *Gate
	conn *ibmi.Conn
	// changesOnly spares a site that sends records the sign-on, unless a turn reads a table.
	changesOnly bool
	// records is the session of such a link.
	records ccd.Session
}

// Link gives a link that signs on through the gate.
func (g *Gate) Link() *Link { return &Link{gate: g} }

// NewLink gives a link for a command that needs only one at the site.
func NewLink(s *Site, access Access) *Link { return NewGate(s, access).Link() }

// NewChangesLink is NewLink for a command that reads a site's changes, as run does, rather than its tables.
func NewChangesLink(s *Site, access Access) *Link {
	return &Link{gate: NewGate(s, access), changesOnly: true}
}

// Source gives the session, a new one if the last has broken.
func (l *Link) Source(ctx context.Context) (_ ccd.Source, err error) {
	s := l.gate.Site
	switch {
	case !s.HasTables():
		// With no sign-on to spare, there is nothing to keep from one turn to the next.
		return s.Open(ctx, l.gate.access, nil)
	case l.changesOnly && s.SendsRecords():
		if l.records == nil {
			l.records, err = s.Open(ctx, l.gate.access, nil)
		}
		return l.records, err
	}
	if err := l.connect(ctx); err != nil {
		return nil, err
	}
	if !s.SendsRecords() {
		return l.conn, nil
	}
	sent, err := s.Records(ctx)
	if err != nil {
		return nil, err
	}
	return pairSignedOn(sent, l.conn), nil
}

func (l *Link) connect(ctx context.Context) (err error) {
	if l.conn != nil && !l.conn.Broken() {
		return nil
	}
	reconnecting := l.conn != nil
	l.Close()
	l.conn, err = l.gate.signOn(ctx, reconnecting)
	return err
}

// Tables gives the site's tables, over the session that Source last gave. Where
// there are none to ask, a key that the records leave absent is absent.
func (l *Link) Tables() ccd.Source {
	switch {
	case !l.gate.Site.HasTables():
		return reconcile.EmptySource{}
	case l.records != nil:
		return l.records
	}
	return l.conn
}

// Site is the site that the link leads to.
func (l *Link) Site() *Site { return l.gate.Site }

// Close ends the session. The link opens another if it is used again.
func (l *Link) Close() {
	if l.conn != nil {
		l.conn.Close()
		l.conn = nil
	}
	if l.records != nil {
		l.records.Close()
		l.records = nil
	}
}

// Turn is one step of a job at its site.
type Turn func(context.Context, ccd.Source) (ccd.Result, error)

// Repeat takes turns until enough says so, and rides out the failures that may pass.
func (l *Link) Repeat(ctx context.Context, turn Turn, enough func(ccd.Result) (bool, error)) error {
	failures := 0
	for {
		src, err := l.Source(ctx)
		if err != nil {
			return err
		}
		done := false
		r, err := turn(ctx, src)
		if err == nil {
			done, err = enough(r)
		}
		wait := r.After
		switch {
		case err == nil && done:
			return nil
		case err == nil:
			failures = 0
		case ccd.AsProblem(err).Stops() || failures+1 == linkTries:
			return err
		default:
			failures++
			wait = turnWait.After(failures)
		}
		if err := backoff.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// ReleaseWaiting tries the keys that wait for a foreign key until no more go
// through, and gives the jobs that still have some.
func (l *Link) ReleaseWaiting(ctx context.Context, jobs []*ccd.Job) ([]*ccd.Job, error) {
	for {
		waiting, moved, err := l.releaseOnce(ctx, jobs)
		if err != nil || !moved {
			return waiting, err
		}
		jobs = waiting
	}
}

func (l *Link) releaseOnce(ctx context.Context, jobs []*ccd.Job) (waiting []*ccd.Job, moved bool, err error) {
	for _, j := range jobs {
		p, err := j.Progress(ctx)
		if err != nil {
			return nil, false, err
		}
		if !hasWaitingKeys(p) {
			continue
		}
		err = l.Repeat(ctx, j.Release, func(r ccd.Result) (bool, error) {
			moved = moved || r.Released > 0
			if r.Waiting > 0 && !r.More {
				waiting = append(waiting, j)
			}
			return !r.More, nil
		})
		if err != nil {
			return nil, false, err
		}
	}
	return waiting, moved, nil
}

func hasWaitingKeys(p *ccd.Progress) bool {
	return slices.ContainsFunc(p.Tables, func(t *ccd.TableProgress) bool { return t.Waiting > 0 })
}
