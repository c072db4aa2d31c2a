package monitor

import (
	"cmp"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

// Limits say how long a job may go without doing something, and what is known of those who poll it. Zero is for ever.
type Limits struct {
	// Silence is for any change from the site, and Stall for progress while there is work.
	Silence, Stall time.Duration
	// Every is the job's interval, and Next stands for it under a cron schedule. A Manual job is never late.
	Every  time.Duration
	Next   func(time.Time) time.Time
	Manual bool
	// Interval is the deployment's.
	Interval time.Duration

	// Running is when the oldest live run began, or zero if there is none. IsPolled is true if one has the job.
	Running  time.Time
	IsPolled bool
	// ReadOnly is set if MySQL says that it takes no writes, and Unstored if this process has found so.
	ReadOnly, Unstored outcome.Fault

	// quietUntil is the end of the site's quiet hours, before which nothing is due.
	quietUntil time.Time
}

// clockSkew is how much too early a stored time may read on another machine.
const clockSkew = 5 * time.Second

// due is when a job that was looked at is to be looked at again. It is zero if it never is.
func (l Limits) due(looked time.Time) time.Time {
	var due time.Time
	switch {
	case looked.IsZero():
	case l.Every > 0:
		due = looked.Add(l.Every)
	case l.Next != nil:
		due = l.Next(looked.Add(clockSkew))
	}
	if due.IsZero() {
		return due
	}
	return later(due, l.quietUntil)
}

// often is the longest interval of a job that is meant to show changes at once.
func (l Limits) often() time.Duration { return max(l.Interval, time.Minute) }

func (l Limits) isSeldom() bool { return l.Every == 0 || l.Every > l.often() }

// overdue is how long ago that was, or zero.
func (l Limits) overdue(looked time.Time) time.Duration {
	if due := l.due(looked); !due.IsZero() {
		return max(0, time.Since(due))
	}
	return 0
}

// leastGrace allows for the poll itself.
const leastGrace = 7 * time.Second

// grace also allows for the way in which idle jobs of like interval share one stored time.
func (l Limits) grace() time.Duration {
	const longestShared = 10 * time.Minute
	if l.Every > longestShared {
		return leastGrace
	}
	return leastGrace + l.Every/8
}

// looked is when the job was last known to be in order or, if it never was, when polls began.
func (f *facts) looked() time.Time {
	return cmp.Or(later(f.succeeded, f.fresh), f.job.FirstSeen, f.Running)
}

// missedSince gives when a trouble began, which has been there ever since the poll after a good one.
func (f *facts) missedSince(good time.Time) time.Time {
	if good.IsZero() {
		return cmp.Or(f.job.FirstSeen, f.Running)
	}
	if f.overdue(good) > 0 {
		return f.due(good)
	}
	return good
}

// siteFaultSince is missedSince for a trouble of the whole site, which cannot be older than the last answer to any job.
func (f *facts) siteFaultSince() time.Time {
	since := f.missedSince(f.succeeded)
	for _, job := range f.site.Jobs {
		since = later(since, job.Succeeded)
	}
	for _, check := range f.site.Checks {
		since = later(since, check.Idle)
	}
	return since
}

// isPlanned is false where only run --once is used, whose times nobody knows.
func (f *facts) isPlanned() bool {
	return !f.check.Due.IsZero() || !f.Running.IsZero() && time.Since(f.Running) > f.grace()
}

// isAtWork reports whether a job that runs seldom keeps to its plan, as during a long nightly scan. It has until its next time.
func (f *facts) isAtWork() bool {
	planned := f.check.Due.Add(-f.Stall)
	return f.isSeldom() && f.IsPolled && time.Since(planned) < f.grace() && f.overdue(f.due(f.fresh)) == 0
}

// isOverdue reports whether a job should have been looked at again since then.
func (f *facts) isOverdue(looked time.Time) bool {
	return f.isPlanned() && f.overdue(looked) > f.grace() && !f.isAtWork()
}

func (f *facts) isLate() bool { return f.isOverdue(f.looked()) }

// isOld reports whether the last good poll is too long ago to tell what is queued now.
func (f *facts) isOld() bool { return time.Since(f.succeeded) > f.often()+f.grace() }

// isUnpolled reports whether the job's turn is overdue by all of Stall.
func (f *facts) isUnpolled() bool {
	due := f.check.Due
	if due.IsZero() && f.Every > 0 && f.Stall > 0 && !f.Running.IsZero() {
		// The deployment runs live, yet no process has ever planned this job: its shard is missing.
		due = later(f.Running, f.succeeded.Add(f.Every)).Add(f.Stall)
	}
	return !f.Manual && !due.IsZero() && time.Now().After(due)
}

// isMissed is isLate where a cause is known, and so no grace is needed.
func (f *facts) isMissed() bool {
	return !f.Manual && (f.succeeded.IsZero() && f.Every > 0 || f.overdue(f.looked()) > 0)
}

// unwritable gives MySQL's fault, once that has cost the job a turn. A replica that keeps up is read-only too.
func (f *facts) unwritable() outcome.Fault {
	switch {
	case f.Unstored.Class != "" && f.isMissed():
		return cmp.Or(f.ReadOnly, f.Unstored)
	case f.isLate() || f.isUnpolled():
		return f.ReadOnly
	}
	return outcome.Fault{}
}

// unheard is for a job whose poll has not been recorded, for a known cause or for long.
func (f *facts) unheard() verdict {
	// A process that has died may have left the mark.
	hangs := f.site.Fault.Class == noAnswer.Class && f.IsPolled && f.isMissed()
	switch unwritable := f.unwritable(); {
	case unwritable.Class != "":
		return verdict{Failing, unwritable.Text, unwritable.Remedy, f.siteFaultSince()}
	case hangs && f.isUnpolled():
		return verdict{NotPolled, f.site.Fault.Text, f.site.Fault.Remedy, f.siteFaultSince()}
	case hangs:
		return verdict{NoAnswer, f.site.Fault.Text, f.site.Fault.Remedy, f.siteFaultSince()}
	case f.isUnpolled():
		return f.overdueTurn(NotPolled)
	}
	return verdict{}
}

func (f *facts) late() verdict {
	if !f.isLate() {
		return verdict{}
	}
	return f.overdueTurn(Late)
}

func (f *facts) overdueTurn(state State) verdict {
	v := verdict{state, "no process has polled the site when it was due", "Start run or its missing shard", f.missedSince(f.succeeded)}
	if f.IsPolled {
		v.text = "run has the site, but the job's turn has not ended when it was due"
		v.remedy = "Look for a long turn at the site with --debug-job, a busy MySQL, or a limit on sessions that is too low"
	}
	return v
}

// waitsBriefly reports whether a live run has had no time yet to write the parents of the rows that wait.
func (f *facts) waitsBriefly() bool {
	whole := cmp.Or(f.fresh, f.job.FirstSeen, f.Running)
	since := cmp.Or(f.check.WaitingSince, whole)
	return f.IsPolled && time.Since(since) < max(f.Interval, min(f.Every, f.Stall))+f.grace() && time.Since(whole) < f.Every+f.Stall
}

// addLag gives a status its lag, and what the schedule makes of it.
func (f *facts) addLag(s *Status) {
	if f.fresh.IsZero() {
		return
	}
	seconds := func(d time.Duration) float64 { return max(0, d).Round(time.Millisecond).Seconds() }
	s.LagSeconds = new(seconds(time.Since(f.fresh)))
	if f.Manual || s.State.rests() {
		return
	}
	plan := f.Limits
	if s.State.NeedsAttention() {
		// Quiet hours do not excuse a job that is broken.
		plan.quietUntil = time.Time{}
	}
	isExcused := f.isAtWork() && !s.State.NeedsAttention() && s.State != Throttled
	if !isExcused {
		s.LateSeconds = seconds(plan.overdue(f.fresh))
	}
	s.judgedLag = new(s.LateSeconds)
	if !f.isSeldom() {
		s.judgedLag = new(seconds(time.Since(later(f.fresh, plan.quietUntil))))
	}
}
