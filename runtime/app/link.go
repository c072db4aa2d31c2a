package app

import (
	"context"
	"slices"
	"sync"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// gate makes one site's sign-ons one after another, and none after one has
// failed, so that parallel work costs a stale password a single attempt.
type gate struct {
	mu     sync.Mutex
	site   *site
	mode   access
	failed error
}

// link is one goroutine's session at a site, opened when it is needed.
type link struct {
	d    *deployment
	gate *gate
	conn *ibmi.Conn
}

// linkTries is how many failures in a row, of a kind that may pass, end a series of turns or a reconnect.
const linkTries = 5

func (l *link) source(ctx context.Context) (ccd.Source, error) {
	if l.gate.site.unsourced() {
		return l.d.session(ctx, l.gate.site, l.gate.mode)
	}
	if l.conn != nil && !l.conn.Broken() {
		return l.conn, nil
	}
	again := l.conn != nil
	l.close()
	g := l.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	for try := 1; g.failed == nil; try++ {
		conn, err := l.d.connect(ctx, g.site, g.mode)
		if err == nil {
			l.conn = conn
			return conn, nil
		}
		// A site that was there a moment ago is worth waiting for.
		if !again || try == linkTries || ccd.AsProblem(err).Stops() || rest(ctx, time.Second<<try) != nil {
			g.failed = err
		}
	}
	return nil, g.failed
}

func (l *link) close() {
	if l.conn != nil {
		l.conn.Close()
		l.conn = nil
	}
}

// turns repeats one kind of turn until enough says so, and rides out the failures that may pass.
func (l *link) turns(ctx context.Context, turn func(context.Context, ccd.Source) (ccd.Result, error), enough func(ccd.Result) (bool, error)) error {
	for failures := 0; ; {
		src, err := l.source(ctx)
		if err != nil {
			return err
		}
		done := false
		r, err := turn(ctx, src)
		if err == nil {
			done, err = enough(r)
		}
		switch {
		case err == nil && done:
			return nil
		case err == nil:
			failures = 0
		case ccd.AsProblem(err).Stops() || failures+1 == linkTries:
			return err
		default:
			failures++
			r.After = 100 * time.Millisecond << failures
		}
		if err := rest(ctx, r.After); err != nil {
			return err
		}
	}
}

// release tries the keys that wait for a foreign key until no more go through, and gives the jobs that still have some.
func (l *link) release(ctx context.Context, jobs []*ccd.Job) (waiting []*ccd.Job, err error) {
	for moved := true; moved; jobs = waiting {
		moved, waiting = false, nil
		for _, j := range jobs {
			p, err := j.Progress(ctx)
			if err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(p.Tables, func(t *ccd.TableProgress) bool { return t.Waiting > 0 }) {
				continue
			}
			err = l.turns(ctx, j.Release, func(r ccd.Result) (bool, error) {
				if moved = moved || r.Released > 0; r.Waiting > 0 {
					waiting = append(waiting, j)
				}
				return !r.More, nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return waiting, nil
}

// rest sleeps, unless ctx ends first.
func rest(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err()
}
