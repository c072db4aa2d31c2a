package monitor

import (
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

// A turn that has nothing new to say is not recorded as one, which keeps it out of the binary log.

// within gives how long after a finding the job's next is expected, if that takes as long. It is zero if none is planned.
func within(poll *ccd.Poll, j *ccd.Job, found time.Time) time.Duration {
	next := poll.Next[j.Spec.Name]
	if next.IsZero() {
		return 0
	}
	return next.Sub(found) + time.Since(found)
}

// onlyThrottled reports whether a turn did nothing but wait.
func onlyThrottled(t *ccd.Turn) bool {
	return t.Throttled != "" && t.Problem == nil && t.Warning == nil && t.Changes == 0 && t.Walked == 0 && t.Released == 0
}

// onlyScanned reports whether a turn was part of a long scan, and found nothing.
func onlyScanned(t *ccd.Turn) bool {
	_, scans := t.Job.Spec.Capture.(interface{ Scans() })
	return scans && !t.AsOf.IsZero() && t.Result == ccd.Result{Walked: t.Walked, AsOf: t.AsOf, More: t.More}
}

// onlyApplied reports whether a turn emptied the queue, and met nothing else. The job is then as fresh as an idle one.
func onlyApplied(t *ccd.Turn) bool {
	return t.Problem == nil && t.Result == ccd.Result{Changes: t.Changes, Lag: t.Lag}
}

// changeRenewal is for how long a job's recorded change stands for its later ones, at a site that is silent after so long.
func changeRenewal(silence time.Duration) time.Duration {
	if silence == 0 {
		return time.Minute
	}
	return min(time.Minute, silence/10)
}

// hasRecentChange reports whether one of the job's changes has lately been recorded.
func (r *Recorder) hasRecentChange(job outcome.JobRecord) bool {
	return time.Since(job.Changed) < changeRenewal(r.Silences[job.Site])
}

// notice is a warning that has been recorded.
type notice struct {
	fault outcome.Fault
	at    time.Time
}

// noticeRenewal is how often a notice that stands, as of an added column, is recorded again.
const noticeRenewal = time.Hour

// onlyRepeatsNotice reports whether a turn did nothing but meet a notice that has lately been recorded.
func (r *Recorder) onlyRepeatsNotice(who subject, t *ccd.Turn) bool {
	if t.Warning == nil || t.Warning.Class != ccd.Notice || t.Result != (ccd.Result{Warning: t.Warning}) {
		return false
	}
	last := r.notices[who]
	return last.fault == outcome.FaultOf(t.Warning) && time.Since(last.at) < noticeRenewal
}
