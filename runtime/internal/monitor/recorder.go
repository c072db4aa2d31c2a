// Package monitor tells what the fleet is doing: it logs and records the
// outcome of polls, turns the records into a status, and serves that as
// metrics, health checks and a page.
package monitor

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

// Recorder gathers polls, and stores them a few statements at a time for the whole fleet.
type Recorder struct {
	Log      *slog.Logger
	CodeHash string
	// Overdue is how long after its planned time a turn is late.
	Overdue time.Duration
	// Pace is how long a statement may be held back before it is sent to a site.
	Pace time.Duration
	Save func(ctx context.Context, sites []outcome.SiteRecord, jobs []outcome.JobRecord) error
	// Silences holds Limits.Silence by site.
	Silences map[string]time.Duration
	// Metrics may be nil.
	Metrics *Metrics
	// Debug, if not nil, chooses the jobs whose every turn is logged.
	Debug func(site, job string) bool

	mu sync.Mutex
	// sites and jobs hold the latest records, and unsaved names those that have changed since they were stored.
	sites   map[string]*outcome.SiteRecord
	jobs    map[subject]outcome.JobRecord
	unsaved map[subject]bool
	// troubles holds what each subject needs attention for now.
	troubles map[subject]string
	// awaited holds what each job's rows waited for at its last turn, if that is known.
	awaited map[subject]wait
	// idled holds when each job was last idle, which a Check forgets once it is stored.
	idled map[subject]time.Time
	// notices holds the last notice that was recorded of each job.
	notices map[subject]notice
	repeats repeats
	// raised is true once a row has been rejected or an alert raised.
	raised bool
	// heard is when the last poll ended, a site last answered, or Run began.
	heard time.Time
	// asked holds since when each site has had a statement to answer.
	asked  map[string]time.Time
	saving saving
}

// subject is a job at a site or, with no job, the site.
type subject struct{ site, job string }

// Observe takes the outcome of a poll. It never waits for MySQL.
func (r *Recorder) Observe(poll *ccd.Poll) {
	r.Metrics.observe(poll)
	r.mu.Lock()
	defer r.mu.Unlock()
	id := poll.Site.ID
	site := r.site(id)
	r.heard, r.unsaved[subject{site: id}], site.QuietUntil = time.Now(), true, poll.QuietUntil
	if !poll.Started.IsZero() {
		site.Polled, site.Fault = poll.Started, outcome.FaultOf(poll.Problem)
		r.trouble(subject{site: id}, poll.Problem)
	}
	for job, next := range poll.Next {
		check := site.Checks[job]
		if check.Due = next; !next.IsZero() {
			check.Due = next.Add(r.Overdue)
		}
		site.Checks[job] = check
	}
	idle := func(j *ccd.Job, at time.Time) {
		site.Checks[j.Spec.Name] = outcome.Check{Spec: j.Spec, Idle: at, Clear: true, Due: site.Checks[j.Spec.Name].Due, Within: within(poll, j, at)}
		r.idled[subject{id, j.Spec.Name}] = at
		r.trouble(subject{id, j.Spec.Name}, nil)
	}
	waited := func(j *ccd.Job) {
		check := site.Checks[j.Spec.Name]
		check.Waited = poll.Started
		check.Within = within(poll, j, poll.Started)
		site.Checks[j.Spec.Name] = check
	}
	for _, j := range poll.Idle {
		idle(j, poll.Started)
	}
	for _, j := range poll.Paused {
		waited(j)
	}
	for i := range poll.Turns {
		t := &poll.Turns[i]
		who := subject{id, t.Job.Spec.Name}
		r.debug(who, t)
		job, known := r.jobs[who]
		untroubled := known && t.Problem == nil && job.Fault.Class == "" && job.Stalled.IsZero()
		switch {
		case t.Paused:
		case onlyThrottled(t) && (untroubled && job.Backlog == t.Backlog || stateOf(job.Fault.Class) == Stopped):
			// A row that has stopped the job is still at the head of its queue.
			waited(t.Job)
		case untroubled && job.Backlog == 0 && onlyApplied(t) && (t.Changes == 0 || r.hasRecentChange(job)):
			idle(t.Job, poll.Started)
		case untroubled && job.Backlog == 0 && r.onlyRepeatsNotice(who, t):
			r.log(slog.LevelWarn, who, t.Warning)
			idle(t.Job, poll.Started)
		case untroubled && job.Backlog == 0 && onlyScanned(t):
			if !t.More {
				idle(t.Job, t.AsOf)
			}
		default:
			check := site.Checks[who.job]
			check.Spec = t.Job.Spec
			check.Clear = false
			check.Waited = time.Time{}
			site.Checks[who.job] = check
			r.observeTurn(poll, who, t)
			if onlyApplied(t) {
				idle(t.Job, poll.Started)
			}
		}
	}
}

func (r *Recorder) site(id string) *outcome.SiteRecord {
	if r.sites == nil {
		r.sites, r.jobs = map[string]*outcome.SiteRecord{}, map[subject]outcome.JobRecord{}
		r.unsaved, r.troubles = map[subject]bool{}, map[subject]string{}
		r.awaited = map[subject]wait{}
		r.idled = map[subject]time.Time{}
		r.asked = map[string]time.Time{}
		r.notices = map[subject]notice{}
	}
	if r.sites[id] == nil {
		r.sites[id] = &outcome.SiteRecord{Site: id, CodeHash: r.CodeHash, Checks: map[string]outcome.Check{}}
	}
	return r.sites[id]
}

// trouble logs a problem when it begins, changes or ends, and not at every poll.
func (r *Recorder) trouble(who subject, p *ccd.Problem) {
	before := r.troubles[who]
	switch {
	case p == nil:
		delete(r.troubles, who)
		if before != "" && before != waiting.What {
			r.repeats.log(r.Log, slog.LevelInfo, "recovered", "site", who.site, "table", who.job)
		}
	case p.Fault() != before:
		r.troubles[who] = p.Fault()
		r.log(slog.LevelError, who, p)
	}
}

func (r *Recorder) log(level slog.Level, who subject, p *ccd.Problem) {
	attrs := []any{"site", who.site}
	for _, a := range []slog.Attr{slog.String("table", cmp.Or(p.Table, who.job)), slog.String("column", p.Column), slog.String("remedy", p.Remedy)} {
		if a.Value.String() != "" {
			attrs = append(attrs, a)
		}
	}
	r.repeats.log(r.Log, level, (&ccd.Problem{What: p.What, Err: p.Err}).Fault(), attrs...)
}

// Raised reports whether a row has been rejected or an alert raised.
func (r *Recorder) Raised() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.raised
}

// Troubled reports whether a run has ended with a job that cannot go on, and logs what is not yet logged.
func (r *Recorder) Troubled() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for who, trouble := range r.troubles {
		awaited, waits := r.awaited[who]
		if !waits || trouble != waiting.What {
			continue
		}
		p := *waiting
		if awaited.cause != "" {
			p.What = "rows wait for " + awaited.cause
		}
		p.Remedy = awaited.spec.WaitRemedy(p.Remedy)
		r.log(slog.LevelError, who, &p)
	}
	r.repeats.sumUp(r.Log, 0)
	return len(r.troubles) > 0
}

// Wedged reports whether, for longer than limit, a poll has been due, none has
// ended and no site has answered. A site that is down does not count: its polls end.
func (r *Recorder) Wedged(limit time.Duration) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.heard.IsZero() || time.Since(r.heard) <= limit {
		return false
	}
	for _, site := range r.sites {
		for _, check := range site.Checks {
			if !check.Due.IsZero() && time.Since(check.Due) > limit-r.Overdue {
				return true
			}
		}
	}
	return len(r.sites) == 0
}

// Flush stores what has been gathered. What it fails to store is kept for the next call.
func (r *Recorder) Flush(ctx context.Context) error {
	sites, jobs := r.takeUnsaved()
	// One order, so that two processes do not deadlock.
	slices.SortFunc(sites, func(a, b outcome.SiteRecord) int { return cmp.Compare(a.Site, b.Site) })
	slices.SortFunc(jobs, func(a, b outcome.JobRecord) int {
		return cmp.Or(cmp.Compare(a.Site, b.Site), cmp.Compare(a.Job, b.Job))
	})
	err := r.Save(ctx, sites, jobs)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.saving.end(err)
	if err != nil {
		for _, site := range sites {
			r.unsaved[subject{site: site.Site}] = true
		}
		for _, job := range jobs {
			r.unsaved[subject{job.Site, job.Job}] = true
		}
		return err
	}
	// What is stored is not said again, lest it undo what another process has said since.
	for _, site := range sites {
		checks := r.sites[site.Site].Checks
		for job, check := range checks {
			if stored := site.Checks[job]; !check.Idle.Equal(stored.Idle) || !check.Waited.Equal(stored.Waited) {
				continue
			}
			kept := outcome.Check{Due: check.Due}
			if r.unsaved[subject{site.Site, job}] {
				kept.Spec = check.Spec
			}
			checks[job] = kept
		}
	}
	for _, stored := range jobs {
		who := subject{stored.Site, stored.Job}
		if job := r.jobs[who]; job.Warned.Equal(stored.Warned) {
			job.Warned, job.Warning = time.Time{}, outcome.Fault{}
			r.jobs[who] = job
		}
	}
	return nil
}

func (r *Recorder) takeUnsaved() (sites []outcome.SiteRecord, jobs []outcome.JobRecord) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.saving.started = time.Now()
	r.repeats.sumUp(r.Log, repeatWindow)
	for who := range r.unsaved {
		if who.job != "" {
			jobs = append(jobs, r.jobs[who])
			continue
		}
		site := *r.sites[who.site]
		site.Checks = maps.Clone(site.Checks)
		sites = append(sites, site)
	}
	clear(r.unsaved)
	return sites, jobs
}

// Run flushes every second until stop is closed.
func (r *Recorder) Run(ctx context.Context, stop <-chan struct{}) {
	r.mu.Lock()
	r.heard = time.Now()
	r.mu.Unlock()
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		select {
		case <-stop:
			return
		case <-tick.C:
			r.noteHangs()
			if err := r.Flush(ctx); err != nil {
				// The polls meet the same fault, and log it.
				r.Log.Debug("status was not stored", "error", err)
			}
		}
	}
}
