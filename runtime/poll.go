package ccd

import (
	"context"
	"slices"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/backoff"
)

// Session is a Source that a Poller owns.
type Session interface {
	Source
	// Broken reports whether the session is of no more use.
	Broken() bool
	Close()
}

// Poller runs one site's jobs in turn, over one session. A small machine gets
// one job at a time, and a stale password one sign-on.
type Poller struct {
	Site *Site
	// Probe and MoreProbes are as in Group. Without any, each job finds out for itself whether it has work.
	Probe      *Statement
	MoreProbes []*Statement
	Jobs       []*Job
	Store      Store
	// Connect signs on, and makes sure that the machine is this site's.
	Connect func(ctx context.Context) (Session, error)
	// Observe is told the outcome of every poll.
	Observe func(*Poll)

	// Schedule, if not nil, gives a job's schedule in place of the fleet's interval.
	Schedule func(*Job) Schedule
	// Quiet, if not nil, gives the quiet hours that hold a time, or else the next.
	Quiet func(time.Time) (from, until time.Time)
	// Caps must be in one order throughout a fleet.
	Caps []*Cap
	// Rate, if not zero, is the most rows a second.
	Rate int

	session Session
	jobs    []jobState
	capUse  capUse
	// run is set by Fleet.Run. Without it every job is always scheduled.
	run        *siteRun
	inspecting slots
	// gate is set by a Fleet, if the store can share transactions.
	gate *gate
	// metRival is when a poll last found that another process had written one of the site's progress rows.
	metRival time.Time
	// isLeaving is true in pruneKept.
	isLeaving bool
	// isBehind is true if the last poll left work.
	isBehind bool
	// first is the job with which the next poll starts.
	first int
}

type jobState struct {
	failed   *Problem
	failures int
	// hangs is true if the last turn failed only after a long wait.
	hangs bool
	// next is the earliest time of its next turn.
	next time.Time
}

// Poll is the outcome of one visit to a site. It says nothing of a job that is
// not in Turns, Idle or Paused.
type Poll struct {
	Site *Site
	// Started is zero if there was no visit, or it was cut short before it learned anything.
	Started time.Time
	// Late is how long after its planned time it started.
	Late time.Duration
	// Problem is a fault of the whole site.
	Problem *Problem
	Turns   []Turn
	// Idle holds the jobs whose time had come, and which had nothing to do.
	Idle []*Job
	// Paused holds those whose time had come, and which an operator has paused.
	Paused []*Job
	// More is true if a job has work left, which it can do once After has passed.
	More  bool
	After time.Duration
	// Next gives, by name, when each job is next looked at, or zero if that is not planned.
	Next       map[string]time.Time
	QuietUntil time.Time

	cut bool
}

// Turn is the outcome of one Job.Step.
type Turn struct {
	Job *Job
	Result
	Problem *Problem
}

// stoppedRetry is how often a stopped job looks whether its cause has gone.
const stoppedRetry = 10 * time.Second

// Poll gives one turn to each job that has work. An idle site costs one
// statement there and one read of MySQL. No turn starts once stop is closed.
func (p *Poller) Poll(ctx context.Context, stop <-chan struct{}) *Poll {
	poll := p.poll(ctx, stop)
	p.report(poll, time.Time{})
	return poll
}

// Close ends the site's session. The next poll opens another.
func (p *Poller) Close() {
	p.disconnect()
	p.capUse.session.release()
	p.capUse.kept.release()
}

func (p *Poller) disconnect() {
	if p.session != nil {
		p.session.Close()
		p.session = nil
	}
}

func (p *Poller) poll(ctx context.Context, stop <-chan struct{}) *Poll {
	if len(p.jobs) != len(p.Jobs) {
		p.jobs = make([]jobState, len(p.Jobs))
	}
	poll := &Poll{Site: p.Site, Started: time.Now()}
	switch err := p.visit(ctx, stop, poll); {
	case err == nil:
	case ctx.Err() != nil:
		poll.cut = true
		poll.More = true
		poll.After = 0
		p.disconnect()
	default:
		poll.Problem = AsProblem(err)
		poll.Problem.Site = p.Site.ID
		poll.More = false
	}
	if p.session != nil && p.session.Broken() {
		p.disconnect()
	}
	p.isBehind = poll.More
	return poll
}

// report adds the plan to a poll, and hands it on. The site is left alone until resume.
func (p *Poller) report(poll *Poll, resume time.Time) {
	if poll.cut && len(poll.Turns) == 0 {
		return
	}
	poll.Next = make(map[string]time.Time, len(p.Jobs))
	for i, j := range p.Jobs {
		var next time.Time
		if p.run != nil && p.jobs[i].next != never {
			next = later(p.jobs[i].next, later(resume, time.Now()))
		}
		poll.Next[j.Spec.Name] = next
	}
	p.Observe(poll)
}

func (p *Poller) visit(ctx context.Context, stop <-chan struct{}, poll *Poll) error {
	progress, err := p.readProgress(ctx)
	if err != nil {
		return err
	}
	rivalled := p.noteRivals(progress)
	passes, err := readPasses(ctx, p.Store, p.Site.ID, p.Jobs...)
	if err != nil {
		return err
	}
	for i, j := range p.Jobs {
		j.notePasses(progress[i], passes)
		if j.notePrune(progress[i]) && p.gate != nil {
			// A confirmation passes over a row that is locked.
			p.gate.unconfirmed.add(j)
		}
		if progress[i].IsPaused() {
			p.pruneBeforeRest(ctx, j, progress[i])
		}
		if progress[i].IsPaused() && !poll.Started.Before(p.jobs[i].next) {
			poll.Paused = append(poll.Paused, j)
			p.reschedule(i, poll)
		}
	}
	if !slices.ContainsFunc(progress, func(p *Progress) bool { return !p.IsPaused() }) {
		p.disconnect()
		return nil
	}
	queued, err := p.probe(ctx)
	if err != nil {
		return err
	}
	defer p.inspecting.release()
	party := &party{gate: p.gate, rivalled: rivalled, session: func() (Source, error) { return p.soundSession(ctx) }}
	p.takeTurns(ctx, stop, poll, party, progress, queued)
	party.settle()
	return party.err
}

// takeTurns starts the turn of each job that has work.
func (p *Poller) takeTurns(ctx context.Context, stop <-chan struct{}, poll *Poll, party *party, progress []*Progress, queued probed) {
	first := p.first
	span := pollSpan
	if len(p.Caps) > 0 {
		span = cappedSpan
	}
	for n := range p.Jobs {
		i := (first + n) % len(p.Jobs)
		j := p.Jobs[i]
		state := &p.jobs[i]
		p.first = i
		head, isQueued := queued[j.Spec.Name]
		if j.keeps(progress[i]) {
			isQueued = p.isLeaving || !j.kept.canWait(head)
		}
		switch {
		case isClosed(stop) || party.err != nil:
			return
		case progress[i].IsPaused() || poll.Started.Before(state.next) || p.isLeaving && j.kept == nil:
		case state.failed == nil && !isQueued && !p.due(j, progress[i]):
			poll.Idle = append(poll.Idle, j)
			p.reschedule(i, poll)
		case p.run != nil && len(poll.Turns)+len(party.paused) > 0 && time.Since(poll.Started) >= span:
			return
		default:
			shares := p.gate != nil && j.Store == p.Store && state.failed == nil && j.isSteady(progress[i])
			t := &turn{Job: j, src: p.session, head: head, pollsEvery: p.keepingInterval(i, head)}
			party.take(t, shares, func() error { return p.turn(ctx, i, t, progress[i], poll) })
			if state.failed != nil {
				// A table that is locked for long must not keep the others from their turn.
				party.lend(t)
			}
		}
	}
	p.first = 0
}

// soundSession replaces a session that has broken.
func (p *Poller) soundSession(ctx context.Context) (Source, error) {
	if p.session.Broken() {
		p.disconnect()
		if _, err := p.probe(ctx); err != nil {
			return nil, err
		}
	}
	return p.session, nil
}

// due is Job.Due, except that only a few sites at once check idle jobs for
// drift. The others do so at a later poll, so that those checks never make polls late.
func (p *Poller) due(j *Job, progress *Progress) bool {
	switch {
	case j.unfinished(progress) || j.remapped(progress):
		return true
	case !j.driftCheckDue() && !j.lookDue():
		return false
	case p.run == nil || time.Since(j.inspected)/longestPutOff >= j.Policy.InspectEvery:
		return true
	}
	return p.inspecting.try(p.run.inspecting, anySlot)
}

// turn gives a job one turn and plans its next. It fails only if it is cut short.
func (p *Poller) turn(ctx context.Context, i int, t *turn, progress *Progress, poll *Poll) error {
	state := &p.jobs[i]
	started := time.Now()
	if state.hangs && p.run != nil {
		select {
		case p.run.hanging <- struct{}{}:
			defer func() { <-p.run.hanging }()
		default:
			state.next = started.Add(backoff.Jitter(stoppedRetry))
			return nil
		}
	}
	result, err := t.step(ctx, progress)
	if err != nil && ctx.Err() != nil {
		return err
	}

	now := time.Now()
	took := now.Sub(started) - t.paused
	state.failed = AsProblem(err)
	state.hangs = err != nil && took >= slowAfter
	state.failures++
	if err == nil {
		state.failures = 0
	}
	poll.Turns = append(poll.Turns, Turn{p.Jobs[i], result, state.failed})
	// A reconcile that cannot go on does not hold up the changes that can.
	flowing := err != nil && result.More && result.Changes > 0
	if (err == nil || flowing) && result.More && (!poll.More || result.After < poll.After) {
		poll.More = true
		poll.After = result.After
	}

	switch {
	case flowing:
	case err != nil && state.failed.Stops():
		state.next = now.Add(stoppedRetry)
	case p.run == nil:
	case state.hangs:
		// The site's other tables get as much time as this one wasted.
		state.next = now.Add(took)
	case err != nil:
		state.next = now.Add(p.run.backOff(state.failures, stoppedRetry))
	case result.More:
		state.next = now.Add(result.After)
	default:
		p.reschedule(i, poll)
	}
	return nil
}

func (p *Poller) reschedule(i int, poll *Poll) {
	if p.run != nil {
		p.jobs[i].next = p.run.plans[i](poll.Started)
	}
}

func isClosed(stop <-chan struct{}) bool {
	select {
	case <-stop:
		return true
	default:
		return false
	}
}
