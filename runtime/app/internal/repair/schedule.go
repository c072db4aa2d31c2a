package repair

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"slices"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/progress"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/internal/backoff"
)

const (
	// longestLook is the most that the first round lets the polls of a start go ahead,
	// and the most time between two looks at a site that is due but cannot be verified.
	longestLook = time.Minute
	// longestRetry is the most time before a verify that has failed is tried again.
	longestRetry = time.Hour
)

// VerifyOnSchedule verifies each job once verify_every has passed since its last
// verify, whichever process made that. It takes one site at a time, and returns
// when ctx ends, or at once if the setting is zero.
func VerifyOnSchedule(ctx context.Context, set *site.Set, log *slog.Logger, sites []*site.Site) {
	every := set.Config.VerifyEvery
	if every == 0 {
		return
	}
	store := set.Target.Store
	schedule := &verifySchedule{
		every: every, sites: sites, log: log, lastVerified: store.LastVerified,
		verifiable: func(ctx context.Context, due []*site.Site) ([]*site.Site, error) {
			return verifiable(ctx, set.Target, due)
		},
		verify: func(ctx context.Context, s *site.Site) (bool, error) { return verifyIntoStatus(ctx, set, log, s) },
	}
	schedule.run(ctx)
}

// verifySchedule decides which jobs are verified when.
type verifySchedule struct {
	every time.Duration
	sites []*site.Site
	log   *slog.Logger
	// lastVerified is as in mysql.Store.
	lastVerified func(context.Context) (map[string]map[string]time.Time, error)
	// verifiable leaves out the sites and the jobs that cannot be verified now.
	verifiable func(context.Context, []*site.Site) ([]*site.Site, error)
	// verify stores the time of each job that it has verified, and reports whether the verify of any has failed.
	verify func(context.Context, *site.Site) (failed bool, err error)

	started time.Time
	// retryAt holds, by site, when a verify that has failed is tried again.
	retryAt map[string]time.Time
}

func (v *verifySchedule) run(ctx context.Context) {
	v.started = time.Now()
	v.retryAt = map[string]time.Time{}
	look := min(max(v.every/100, 10*time.Millisecond), longestLook)
	for wait := look; backoff.Sleep(ctx, wait) == nil; {
		next, err := v.round(ctx)
		if err != nil {
			// The polls meet the same fault, and log it.
			v.log.Debug("the times of the last verifies were not read", "error", err)
		}
		// A site that was passed over is still due, and is asked again without haste.
		wait = max(time.Until(next), min(10*look, longestLook))
	}
}

// round verifies the sites that are due, and gives the earliest time at which any job was found to be.
func (v *verifySchedule) round(ctx context.Context) (next time.Time, err error) {
	last, err := v.lastVerified(ctx)
	if err != nil {
		return next, err
	}
	var due []*site.Site
	dueSince := map[string]time.Time{}
	now := time.Now()
	next = now.Add(v.every)
	for _, s := range v.sites {
		if !s.HasTables() {
			continue
		}
		jobs, since := v.dueJobs(s, last[s.ID], now)
		if len(jobs.Jobs) > 0 {
			due = append(due, jobs)
			dueSince[s.ID] = since
		}
		if since.Before(next) {
			next = since
		}
	}
	if len(due) == 0 {
		return next, nil
	}
	due, err = v.verifiable(ctx, due)
	if err != nil {
		return next, err
	}
	// The longest wait ends first, so that a round which restarts cut short leaves out no site for good.
	slices.SortStableFunc(due, func(a, b *site.Site) int { return dueSince[a.ID].Compare(dueSince[b.ID]) })
	for _, s := range due {
		failed, err := v.verify(ctx, s)
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			v.log.Warn("the scheduled verify failed", "site", s.ID, "error", err)
		}
		if failed || err != nil {
			v.retryAt[s.ID] = time.Now().Add(min(v.every, longestRetry))
		}
	}
	return next, nil
}

// dueJobs gives the site with only the jobs that are due now, and the earliest time at which any of its jobs is.
func (v *verifySchedule) dueJobs(s *site.Site, last map[string]time.Time, now time.Time) (due *site.Site, since time.Time) {
	since = now.Add(v.every)
	due = s.WithJobs(func(j *ccd.Job) bool {
		at := cmp.Or(last[j.Spec.Name], v.started).Add(v.every)
		if retry := v.retryAt[s.ID]; at.Before(retry) {
			at = retry
		}
		if at.Before(since) {
			since = at
		}
		return !at.After(now)
	})
	return due, since
}

// verifyIntoStatus is verifySchedule.verify. It puts what it finds into the log and the status, without the keys.
func verifyIntoStatus(ctx context.Context, set *site.Set, log *slog.Logger, due *site.Site) (failed bool, err error) {
	// The sites before this one may have taken hours.
	still, err := verifiable(ctx, set.Target, []*site.Site{due})
	if err != nil || len(still) == 0 {
		return false, err
	}
	// The poller's site and jobs belong to its goroutine.
	s := set.NewSite(due.Site).WithJobs(func(j *ccd.Job) bool {
		return slices.ContainsFunc(still[0].Jobs, func(d *ccd.Job) bool { return d.Spec.Name == j.Spec.Name })
	})
	v, err := newVerification(ctx, set, log, set.Config.VerifyRepair, progress.NewBoard(io.Discard))
	if err != nil {
		return false, err
	}
	alerts := map[*ccd.Job]*ccd.Problem{}
	unverified := map[*ccd.Job]bool{}
	for _, verdict := range v.verifySite(ctx, s) {
		if ctx.Err() != nil {
			return false, nil
		}
		if verdict.Result == foundFailed {
			unverified[verdict.job] = true
		}
		if alert := verdict.alert(); alert != nil {
			alerts[verdict.job] = alert
			log.Warn("verify: "+alert.What, "site", s.ID, "table", verdict.Table, "remedy", alert.Remedy)
		}
	}
	for _, j := range s.Jobs {
		err := v.store.RecordVerify(ctx, s.ID, j.Spec.Name, alerts[j])
		if err == nil && !unverified[j] {
			err = v.store.RecordVerified(ctx, s.ID, j.Spec.Name)
		}
		if err != nil {
			return false, err
		}
	}
	log.Info("verified", "site", s.ID, "jobs", len(s.Jobs), "alerts", len(alerts))
	return len(unverified) > 0, nil
}

// verifiable is verifySchedule.verifiable.
func verifiable(ctx context.Context, target site.Target, due []*site.Site) (sites []*site.Site, err error) {
	states, err := target.States(ctx, due...)
	if err != nil {
		return nil, err
	}
	for i, s := range due {
		state := states[i]
		s = s.WithJobs(func(j *ccd.Job) bool { return isWorthVerifying(j, state.Progress[j.Spec.Name]) })
		available := !state.Retired && state.Fault.Class == "" && s.QuietUntil(time.Now()).IsZero()
		if available && len(s.Jobs) > 0 {
			sites = append(sites, s)
		}
	}
	return sites, nil
}

// isWorthVerifying is false for a paused job, which may be DataStage's again, and
// during a reconcile, which is about to change the answer. p is nil if the job has never run.
// It is false for a scan too, which compares the table itself, and differs from the source in between.
func isWorthVerifying(j *ccd.Job, p *ccd.Progress) bool {
	if scans(j) {
		return false
	}
	if p == nil {
		return true
	}
	state, _ := unfinished(j, p)
	return !p.IsPaused() && state == nil
}
