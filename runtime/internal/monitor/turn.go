package monitor

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

// What one turn does to its job's record, and to the log.

func (r *Recorder) debug(who subject, t *ccd.Turn) {
	level := slog.LevelDebug
	if r.Debug != nil && r.Debug(who.site, who.job) {
		level = slog.LevelInfo
	} else if t.Changes == 0 && t.Walked == 0 {
		return
	}
	r.Log.Log(context.Background(), level, "turn", "site", who.site, "table", who.job, "changes", t.Changes, "reconciled", t.Walked,
		"backlog", t.Backlog, "lag", t.Lag, "waiting", t.Waiting, "more", t.More, "error", outcome.FaultOf(t.Problem).Text)
}

func (r *Recorder) observeTurn(poll *ccd.Poll, who subject, t *ccd.Turn) {
	job, known := r.jobs[who]
	if !known {
		job = outcome.JobRecord{Site: who.site, Job: who.job, Targets: t.Job.Spec.Targets()}
	}
	// A feed may read far, through an open transaction or other tables' entries, with nothing to apply.
	gained := 0 < t.Backlog && t.Backlog < job.Backlog
	wasFailing := job.Fault.Class != ""
	r.unsaved[who], job.Backlog, job.Fault = true, t.Backlog, outcome.FaultOf(t.Problem)
	drained := t.Problem == nil && t.Backlog == 0 && !t.More
	switch {
	case t.Problem != nil || onlyThrottled(t):
		job.Stalled = time.Time{}
	case drained || gained || t.Changes > 0 || t.Walked > 0 || t.Released > 0:
		job.Succeeded, job.Stalled = poll.Started, time.Time{}
	case job.Stalled.IsZero():
		job.Stalled = poll.Started
	}
	switch {
	case t.NeedsRepair || t.Waiting > 0 || t.Problem != nil || t.Stopped != nil || t.Uncaptured != nil:
	case drained:
		job.Fresh = cmp.Or(t.AsOf, poll.Started)
	case t.Lag > 0 && t.Changes > 0 && t.Walked == 0:
		job.Fresh = poll.Started.Add(-t.Lag)
	}
	noteWaiting(&job, poll, t)
	noteBehind(&job, poll, t, r.idled[who])
	if t.Changes > 0 {
		job.Changed = poll.Started
	}
	if w := t.Warning; w != nil {
		// A turn that fails stores nothing, so its next try meets the same warning.
		if !wasFailing || t.Problem == nil || r.notices[who].fault != outcome.FaultOf(w) {
			r.log(slog.LevelWarn, who, w)
		}
		r.notices[who] = notice{outcome.FaultOf(w), poll.Started}
		r.raised = r.raised || w.Class == ccd.Alert
		if w.Class == ccd.Alert || job.Warning.Class != ccd.Alert.String() {
			job.Warned, job.Warning = poll.Started, outcome.FaultOf(w)
		}
	}
	if t.Rejects > 0 {
		r.raised = true
		r.repeats.log(r.Log, slog.LevelWarn, "rows were stored as rejects", "site", who.site, "table", who.job, "rows", t.Rejects, "remedy", "See rejects list, and status")
	}
	r.jobs[who] = job

	switch {
	case t.Problem != nil:
		r.trouble(who, t.Problem)
	case t.Stopped != nil:
		r.trouble(who, t.Stopped)
	case t.NeedsRepair && !t.Job.HasTables:
		r.trouble(who, needsResend)
	case t.NeedsRepair:
		r.trouble(who, needsRepair)
	case t.Uncaptured != nil:
		r.trouble(who, t.Uncaptured)
	case t.Waiting > 0:
		// Most waits end within a poll, so one is logged only if a run ends on it.
		r.troubles[who] = waiting.What
		r.awaited[who] = wait{t.Awaited, t.Job.Spec}
	case !onlyThrottled(t):
		r.trouble(who, nil)
	}
}

// wait is what a job's rows wait for.
type wait struct {
	cause string
	spec  *ccd.Spec
}

// noteWaiting tells rows that go on waiting from a busy table's, which each wait for a moment.
func noteWaiting(job *outcome.JobRecord, poll *ccd.Poll, t *ccd.Turn) {
	switch {
	case t.Problem != nil || onlyThrottled(t):
		return
	case t.Waiting == 0:
		job.WaitingSince = time.Time{}
	case t.Released >= job.Waiting:
		job.WaitingSince = poll.Started
	}
	job.Waiting = t.Waiting
}

// noteBehind keeps the time at which a job fell behind, since Fresh moves on as the backlog is applied.
func noteBehind(job *outcome.JobRecord, poll *ccd.Poll, t *ccd.Turn, idle time.Time) {
	fresh := later(job.Fresh, idle)
	switch {
	case t.Problem != nil || onlyThrottled(t):
	case t.Backlog == 0 || poll.Started.Sub(fresh) < leastGrace:
		job.BehindSince = time.Time{}
	case job.BehindSince.IsZero():
		job.BehindSince = fresh
	}
}
