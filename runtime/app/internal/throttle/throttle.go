// Package throttle holds a process's bulk writes back while a replica lags or
// the DBA's query says so, and shows in status which jobs wait.
package throttle

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/configfile"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
)

const (
	// A job's mark in status lasts for markSpan, and is renewed after markRenewal.
	markSpan    = 45 * time.Second
	markRenewal = 30 * time.Second
	// tellGap is the least time between two messages of a wait, and tellAgain the most.
	tellGap   = 10 * time.Second
	tellAgain = time.Minute
	// closeTimeout bounds the removal of marks, which else lapse.
	closeTimeout = 2 * time.Second
)

// Throttle serves all the jobs of one reading of deploy.yaml. It reads its gauges
// only while a job has bulk work. All but Hold and Read may be called on nil.
type Throttle struct {
	config *deploy.Config
	store  *mysql.Store
	// gauges opens them when they are first needed.
	gauges func() ([]*gauge, error)

	mu     sync.Mutex
	opened []*gauge
	closed bool
	marks  map[jobID]mark
	tell   func(why string)
	// told is the wait that tell last heard of, or has an empty why if that has ended.
	told mark
}

type jobID struct{ site, job string }

type mark struct {
	why string
	at  time.Time
}

// New gives nil if deploy.yaml sets no throttle, or there is no MySQL. It connects to nothing.
func New(c *deploy.Config, store *mysql.Store) *Throttle {
	if !c.Throttle.IsSet() || store == nil {
		return nil
	}
	t := &Throttle{config: c, store: store, marks: map[jobID]mark{}, tell: func(string) {}}
	t.gauges = sync.OnceValues(t.open)
	return t
}

func (t *Throttle) open() ([]*gauge, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.config
	for i, written := range c.Throttle.Replicas {
		address, err := configfile.Expand(written, configfile.RefuseEmpty)
		var g *mysql.Gauge
		if err == nil {
			g, err = t.store.ReplicaGauge(address, c.Throttle.MaxLag)
		}
		if err != nil {
			return nil, deploy.Invalidf("%s: throttle.replicas, item %d: %w", c.At("throttle.replicas"), i+1, err)
		}
		t.opened = append(t.opened, newGauge(g, g.Name, c.Timeout))
	}
	if c.Throttle.Query != "" {
		g := t.store.QueryGauge(c.Throttle.Query)
		t.opened = append(t.opened, newGauge(g, g.Name, c.Timeout))
	}
	return t.opened, nil
}

// Validate fails if a replica's address cannot even be spelled.
func (t *Throttle) Validate() error {
	if t == nil {
		return nil
	}
	_, err := t.gauges()
	return err
}

// TellLog has waits logged.
func (t *Throttle) TellLog(log *slog.Logger) {
	t.Tell(func(why string) {
		if why == "" {
			log.Info("no longer throttled")
		} else {
			log.Info("throttled", "why", why)
		}
	})
}

// Tell names who hears why work waits, and "" when it goes on.
func (t *Throttle) Tell(tell func(why string)) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tell = tell
}

// Read gives all that would hold bulk work back now.
func (t *Throttle) Read(ctx context.Context) (problems []*ccd.Problem) {
	gauges, err := t.gauges()
	if err != nil {
		return []*ccd.Problem{{Class: ccd.Schema, What: err.Error(), Remedy: "Correct it"}}
	}
	for _, g := range gauges {
		g.refresh()
	}
	for _, g := range gauges {
		if p := g.verdict(ctx); p != nil {
			problems = append(problems, p)
		}
	}
	return problems
}

// Hold is as Throttle in ccd.Job.
func (t *Throttle) Hold(ctx context.Context, j *ccd.Job, rows int64) (why string) {
	id := jobID{j.Site.ID, j.Spec.Name}
	if rows == 0 {
		t.mark(ctx, id, "")
	}
	if rows <= int64(t.config.Throttle.SteadyRows) {
		return ""
	}
	if problems := t.Read(ctx); len(problems) > 0 {
		why = (&ccd.Problem{What: problems[0].What, Remedy: problems[0].Remedy}).Error()
		t.mark(ctx, id, why)
	}
	t.announce(why)
	return why
}

// mark stores why a job waits, or that it no longer does, if that is news.
func (t *Throttle) mark(ctx context.Context, id jobID, why string) {
	t.mu.Lock()
	last, marked := t.marks[id]
	closed := t.closed
	t.mu.Unlock()
	stands := why == last.why && time.Since(last.at) < markRenewal
	if closed || stands || why == "" && !marked {
		return
	}
	span := markSpan
	if why == "" {
		span = 0
	}
	if t.store.RecordThrottled(ctx, id.site, id.job, why, span) != nil {
		return // the next turn tries again, and meets the same fault in its own work
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.marks[id] = mark{why, time.Now()}
	if why == "" {
		delete(t.marks, id)
	}
}

// announce tells of a wait, but not of each one where lag comes and goes.
func (t *Throttle) announce(why string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	since := time.Since(t.told.at)
	switch {
	case t.closed:
	case why == "" && t.told.why != "":
		t.told.why = ""
		t.tell("")
	case why != "" && (why != t.told.why && since >= tellGap || since >= tellAgain):
		t.told = mark{why, time.Now()}
		t.tell(why)
	}
}

// Close ends the sessions, and takes back the marks. A job that still asks is held.
func (t *Throttle) Close() {
	if t == nil {
		return
	}
	t.mu.Lock()
	t.closed = true
	gauges := t.opened
	marks := maps.Clone(t.marks)
	clear(t.marks)
	t.mu.Unlock()
	for _, g := range gauges {
		g.close()
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	for id := range marks {
		_ = t.store.RecordThrottled(ctx, id.site, id.job, "", 0)
	}
}
