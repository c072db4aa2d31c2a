package throttle

import (
	"context"
	"sync"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

const (
	// readEvery is for how long a reading serves every job.
	readEvery = 250 * time.Millisecond
	// answerWithin is how long a reading may take before that alone holds work back.
	answerWithin = 2 * time.Second
	// refusalLasts is for how long a reading that holds work back serves while the next is taken.
	refusalLasts = 5 * time.Second
)

// instrument is a mysql.Gauge.
type instrument interface {
	Read(context.Context) *ccd.Problem
	Close()
}

// gauge takes one reading at a time, however many jobs ask, so that a query that hangs holds one session.
type gauge struct {
	instrument instrument
	name       string
	timeout    time.Duration
	// life ends a reading when the gauge is closed.
	life context.Context
	end  context.CancelFunc

	mu sync.Mutex
	// last is the reading that ended at ended.
	last  *ccd.Problem
	ended time.Time
	// reading is not nil while one is taken, and is closed when that ends.
	reading chan struct{}
	began   time.Time
}

func newGauge(i instrument, name string, timeout time.Duration) *gauge {
	g := &gauge{instrument: i, name: name, timeout: timeout}
	g.life, g.end = context.WithCancel(context.Background())
	return g
}

func (g *gauge) close() {
	g.end()
	g.instrument.Close()
}

// refresh starts a reading, unless the last is recent or one is under way.
func (g *gauge) refresh() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.reading != nil || time.Since(g.ended) < readEvery {
		return
	}
	g.reading = make(chan struct{})
	g.began = time.Now()
	go func() {
		ctx, cancel := context.WithTimeout(g.life, g.timeout)
		defer cancel()
		p := g.instrument.Read(ctx)
		g.mu.Lock()
		defer g.mu.Unlock()
		if ctx.Err() != nil || time.Since(g.began) > answerWithin {
			p = g.silent()
		}
		g.last = p
		g.ended = time.Now()
		close(g.reading)
		g.reading = nil
	}()
}

// verdict says why work has to wait, or gives nil. Only a fresh reading lets work
// go on. A job that is held already does not wait for one, so its site's other jobs get their turns.
func (g *gauge) verdict(ctx context.Context) *ccd.Problem {
	g.mu.Lock()
	reading, last := g.reading, g.last
	stillRefused := last != nil && time.Since(g.ended) < refusalLasts
	patience := answerWithin - time.Since(g.began)
	g.mu.Unlock()
	if reading == nil || stillRefused {
		return last
	}
	select {
	case <-reading:
		g.mu.Lock()
		defer g.mu.Unlock()
		return g.last
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return g.silent()
}

func (g *gauge) silent() *ccd.Problem {
	return &ccd.Problem{Class: ccd.Schema, What: g.name + " does not answer within " + answerWithin.String(), Remedy: "See what holds it up"}
}
