package ccd

import (
	"context"
	"sync"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/share"
)

const (
	// The pause between two shared statements or transactions of one kind grows with the size of
	// the last. Whoever comes meanwhile waits for the next, so a quiet fleet waits for next to nothing.
	pausePerJob  = 8 * time.Millisecond
	longestPause = 250 * time.Millisecond
	// mostShared is the number of jobs that fills one.
	mostShared = 400
	// manySites is the size of a fleet from which its polls read their progress together.
	manySites = 32
)

// sharer is a Store whose jobs can share statements and transactions.
type sharer interface {
	ProgressOf(ctx context.Context, jobs []share.Job) ([]*Progress, error)
	AddProgress(ctx context.Context, jobs []share.Job) error
	BeginShared(ctx context.Context, jobs []share.Job) (share.Tx, []Tx, error)
	Rehearse(site, job string) Tx
	Confirm(ctx context.Context, prunes []share.Confirmation) error
}

// gate gathers what the sites of a fleet ask of MySQL.
type gate struct {
	ctx           context.Context
	store         sharer
	sites         int
	reads, writes lane
	unconfirmed   unconfirmed
}

// openGates gives the pollers of each store one gate, until shut is called.
func (f *Fleet) openGates(ctx context.Context) (shut func()) {
	gates := map[sharer]*gate{}
	done := make(chan struct{})
	var confirming sync.WaitGroup
	for _, p := range f.Pollers {
		store, shares := p.Store.(sharer)
		if !shares {
			continue
		}
		if gates[store] == nil {
			g := &gate{ctx: ctx, store: store}
			g.reads.lead = g.read
			g.writes.lead = g.commit
			confirming.Go(func() { g.keepConfirming(done) })
			gates[store] = g
		}
		p.gate = gates[store]
		p.gate.sites++
	}
	return func() {
		close(done)
		confirming.Wait()
		for _, p := range f.Pollers {
			p.gate = nil
		}
	}
}

// lane forms the groups of one kind of request.
type lane struct {
	// lead does a group's work, in a goroutine of its own.
	lead func(*group)

	mu sync.Mutex
	// open is the group that still takes requests, or nil. None begins before rested.
	open   *group
	rested time.Time
}

// group is the requests that are served together, one for each site.
type group struct {
	requests []*request
	// jobs lists those of all the requests, in their order.
	jobs []share.Job
	// full is closed if no more fit, and ended once the work is done.
	full, ended chan struct{}
}

// await returns once a site's request has been served.
func (l *lane) await(r *request) { <-l.join(r).ended }

func (l *lane) join(r *request) *group {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		l.open = &group{full: make(chan struct{}), ended: make(chan struct{})}
		go l.depart(l.open, l.rested)
	}
	g := l.open
	g.requests = append(g.requests, r)
	g.jobs = append(g.jobs, r.jobs...)
	if len(g.jobs) >= mostShared {
		l.open = nil
		close(g.full)
	}
	return g
}

func (l *lane) depart(g *group, at time.Time) {
	defer close(g.ended)
	select {
	case <-time.After(time.Until(at)):
	case <-g.full:
	}
	l.mu.Lock()
	if l.open == g {
		l.open = nil
	}
	l.rested = time.Now().Add(min(longestPause, pausePerJob*time.Duration(len(g.jobs))))
	l.mu.Unlock()
	l.lead(g)
}

// request is what one site asks for some of its jobs.
type request struct {
	jobs []share.Job
	// offers are those of a commit.
	offers []*offer
	// progress answers a read, unless that fails.
	progress []*Progress
}

// readProgress reads the rows of the site's jobs. The statement starts after the call, so it is as good as one of the site's own.
func (p *Poller) readProgress(ctx context.Context) ([]*Progress, error) {
	// A site that is catching up, or holds a session that others wait for, has no time for the pause.
	if p.gate != nil && p.gate.sites >= manySites && !p.isBehind && len(p.Caps) == 0 {
		jobs := make([]share.Job, len(p.Jobs))
		for i, j := range p.Jobs {
			jobs[i] = share.Job{Site: p.Site.ID, Name: j.Spec.Name}
		}
		r := &request{jobs: jobs}
		p.gate.reads.await(r)
		if r.progress != nil {
			return r.progress, nil
		}
	}
	names := make([]string, len(p.Jobs))
	for i, j := range p.Jobs {
		names[i] = j.Spec.Name
	}
	return p.Store.Progress(ctx, p.Site.ID, names...)
}

func (gt *gate) read(g *group) {
	all, err := gt.store.ProgressOf(gt.ctx, g.jobs)
	if err != nil {
		return
	}
	for _, r := range g.requests {
		r.progress = all[:len(r.jobs)]
		all = all[len(r.jobs):]
	}
}
