package ccd

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/backoff"
)

// Fleet polls sites, each in a goroutine of its own so that none delays another.
type Fleet struct {
	Pollers []*Poller
	// Interval is the schedule of the pollers that have none, and the first back-off.
	Interval time.Duration
	// Hanging is the most turns at once of jobs whose last turn hung, and at
	// least 1. Each can hold a MySQL session until it times out.
	Hanging int
}

// Schedule says when a job is looked at. Once it is, it has turns until its
// work is done. With the zero value only Fleet.CatchUp looks at it.
type Schedule struct {
	// Every is an interval, over which the sites that share it are spread evenly.
	Every time.Duration
	// Next, in place of Every, gives the first time after another, or zero.
	Next func(time.Time) time.Time
	// Last, if not zero, is when the job last ran: a time missed since then is made up for.
	Last time.Time
}

const (
	// longestBackOff is the most time between tries of a site that is down.
	longestBackOff = time.Minute
	// catchUpTries is how many polls in a row may fail, to no effect, before CatchUp leaves a site.
	catchUpTries = 4
	// startSpan is the most time over which the first polls are spread.
	startSpan = 5 * time.Second
	// pollSpan is how long a poll starts turns before it reports, and cappedSpan
	// the same where other sites wait for its session. Each further poll costs a
	// probe and a read of MySQL, which a fleet that is overloaded can least afford.
	pollSpan   = 10 * time.Second
	cappedSpan = time.Second
	// inspectors is how many sites at once check idle jobs for drift, and
	// longestPutOff for how many of its intervals a check may wait for room.
	inspectors    = 8
	longestPutOff = 4
)

var catchUpBackOff = backoff.Doubling{First: 100 * time.Millisecond, Longest: longestBackOff}

var never = time.Unix(1<<40, 0)

// siteRun is a site's part of Fleet.Run.
type siteRun struct {
	// plans gives for each job the first scheduled time after another.
	plans      []func(time.Time) time.Time
	retry      time.Duration
	hanging    chan struct{}
	inspecting []*Cap
}

// backOff is the wait after some failures in a row.
func (r *siteRun) backOff(failures int, longest time.Duration) time.Duration {
	return backoff.Jitter(backoff.Doubling{First: r.retry, Longest: longest}.After(failures))
}

// Run polls until stop is closed, and returns when the turns under way have
// ended. Cancelling ctx cuts those short, which is safe at any point.
func (f *Fleet) Run(ctx context.Context, stop <-chan struct{}) {
	f.plan(time.Now())
	defer f.openGates(ctx)()
	var running sync.WaitGroup
	for _, p := range f.Pollers {
		running.Go(func() { p.keepPolling(ctx, stop) })
	}
	running.Wait()
}

func (f *Fleet) plan(start time.Time) {
	hanging := make(chan struct{}, max(1, f.Hanging))
	inspecting := []*Cap{NewCap(inspectors)}
	sharing := map[time.Duration][]*Poller{}
	for _, p := range f.Pollers {
		p.jobs = make([]jobState, len(p.Jobs))
		p.run = &siteRun{
			plans:      make([]func(time.Time) time.Time, len(p.Jobs)),
			retry:      min(f.Interval, startSpan),
			hanging:    hanging,
			inspecting: inspecting,
		}
		for i, j := range p.Jobs {
			s := Schedule{Every: f.Interval}
			if p.Schedule != nil {
				s = p.Schedule(j)
			}
			if s.Every == 0 {
				p.run.plans[i] = s.after
				p.jobs[i].next = s.after(start)
				if !s.Last.IsZero() {
					p.jobs[i].next = later(start, s.after(s.Last))
				}
				continue
			}
			if n := len(sharing[s.Every]); n == 0 || sharing[s.Every][n-1] != p {
				sharing[s.Every] = append(sharing[s.Every], p)
			}
			rank := time.Duration(len(sharing[s.Every]) - 1)
			p.run.plans[i] = func(t time.Time) time.Time {
				phase := s.Every / time.Duration(len(sharing[s.Every])) * rank
				return t.Add(s.Every - (t.Sub(start)+s.Every-phase)%s.Every)
			}
			p.jobs[i].next = start.Add(min(s.Every, startSpan) / time.Duration(len(f.Pollers)) * rank)
		}
	}
}

func (s Schedule) after(t time.Time) time.Time {
	if s.Next != nil {
		if t = s.Next(t); !t.IsZero() {
			return t
		}
	}
	return never
}

func (p *Poller) keepPolling(ctx context.Context, stop <-chan struct{}) {
	defer p.Close()
	defer p.pruneKept(ctx)
	// The site is left alone until resume, after a fault or to keep to its rate.
	var resume time.Time
	if time.Until(p.soonest()) > startSpan {
		p.report(&Poll{Site: p.Site}, resume)
	}
	for failures := 0; ctx.Err() == nil; {
		planned := later(resume, p.soonest())
		quiet, until := never, never
		if p.Quiet != nil {
			quiet, until = p.Quiet(time.Now())
		}
		if !time.Now().Before(quiet) {
			p.Close()
			resume = until.Add(rand.N(startSpan))
			p.report(&Poll{Site: p.Site, QuietUntil: until}, resume)
			if !backoff.SleepUnless(stop, time.Until(until)) {
				return
			}
			continue
		}
		if wait := min(time.Until(planned), time.Until(quiet)); wait > 0 {
			if !backoff.SleepUnless(stop, wait) {
				return
			}
			continue
		}
		if isClosed(stop) {
			return
		}
		poll := p.pollCapped(ctx, stop)
		if poll == nil {
			return
		}
		poll.Late = poll.Started.Sub(planned)
		failures++
		switch {
		case poll.Problem == nil:
			failures = 0
			resume = later(time.Now(), p.throttledUntil(poll))
		case poll.Problem.Class == Retry:
			// The fault is MySQL's or a passing one, so trying again costs the site little.
			resume = time.Now().Add(p.run.backOff(failures, stoppedRetry))
		default:
			resume = time.Now().Add(p.run.backOff(failures, longestBackOff))
		}
		p.report(poll, resume)
	}
}

func (p *Poller) soonest() time.Time {
	soonest := never
	for _, j := range p.jobs {
		if j.next.Before(soonest) {
			soonest = j.next
		}
	}
	return soonest
}

// throttledUntil is when the rows of a poll are within the site's rate.
func (p *Poller) throttledUntil(poll *Poll) time.Time {
	until := poll.Started
	for _, t := range poll.Turns {
		if p.Rate > 0 {
			until = until.Add(time.Duration(t.Changes+t.Walked) * time.Second / time.Duration(p.Rate))
		}
	}
	return until
}

// CatchUp polls until every job has caught up or stopped, whatever the schedules and quiet hours.
func (f *Fleet) CatchUp(ctx context.Context, stop <-chan struct{}) {
	defer f.openGates(ctx)()
	f.scanOnce(true)
	defer f.scanOnce(false)
	// A key may wait for a row that another job, even another site's, has yet to write. And that job may give a looked-up code to another row.
	for pollers := f.Pollers; len(pollers) > 0; {
		var running sync.WaitGroup
		worked, waiting := make([]bool, len(pollers)), make([]bool, len(pollers))
		for i, p := range pollers {
			running.Go(func() { worked[i], waiting[i] = p.catchUp(ctx, stop) })
		}
		running.Wait()
		if !slices.Contains(worked, true) {
			return
		}
		var again []*Poller
		for _, p := range f.Pollers {
			at := slices.Index(pollers, p)
			if at >= 0 && waiting[at] || p.hasNewPasses(ctx) {
				again = append(again, p)
			}
		}
		pollers = again
	}
}

// scanOnce says whether a job that scans is done after one scan. Otherwise it always has another to do.
func (f *Fleet) scanOnce(once bool) {
	for _, p := range f.Pollers {
		for _, j := range p.Jobs {
			j.scan = scanState{once: once}
		}
	}
}

// catchUp reports whether the site did any work, and whether it has keys that wait.
func (p *Poller) catchUp(ctx context.Context, stop <-chan struct{}) (worked, waiting bool) {
	defer p.Close()
	failures := 0
	var wait time.Duration
	for backoff.SleepUnless(stop, wait) && ctx.Err() == nil {
		poll := p.pollCapped(ctx, stop)
		if poll == nil {
			break
		}
		p.report(poll, time.Time{})
		passing := poll.Problem != nil && !poll.Problem.Stops()
		waiting = false
		for _, t := range poll.Turns {
			if t.Changes > 0 || t.Walked > 0 || t.Released > 0 {
				worked = true
				failures = 0
			}
			waiting = waiting || t.Waiting > 0
			passing = passing || t.Problem != nil && !t.Problem.Stops()
		}
		switch {
		case poll.More:
			wait = max(poll.After, time.Until(p.throttledUntil(poll)))
		case passing && failures+1 < catchUpTries:
			failures++
			wait = backoff.Jitter(catchUpBackOff.After(failures))
		default:
			return worked, waiting
		}
	}
	return worked, false
}

func later(a, b time.Time) time.Time {
	if a.Before(b) {
		return b
	}
	return a
}
