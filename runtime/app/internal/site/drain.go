package site

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"slices"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// drainPasses is how often a site's jobs are caught up, since the rows of one may wait for those of another.
// At a busy site each pass can bring new rows that wait.
const drainPasses = 12

// drain leaves each job paused with nothing owed: every pruned change is in
// MySQL, and every applied change is pruned. Whoever comes next starts at the queue's head.
func drain(ctx context.Context, s *Site, until time.Time, log *slog.Logger) error {
	link := NewChangesLink(s, Binding)
	defer link.Close()
	if _, err := link.Source(ctx); err != nil {
		return err
	}
	for pass := 1; ; pass++ {
		var faults []error
		for _, j := range s.Jobs {
			faults = append(faults, drainJob(ctx, link, j, until, log))
		}
		waiting, err := link.ReleaseWaiting(ctx, s.Jobs)
		err = cmp.Or(errors.Join(faults...), err)
		if err != nil || len(waiting) == 0 {
			return err
		}
		if pass == drainPasses {
			p, err := waiting[0].Progress(ctx)
			if err != nil {
				return err
			}
			return &ccd.Problem{
				Table: waiting[0].Spec.Name, What: "rows that are pruned still wait for " + waiting[0].Spec.Awaited(p),
				Remedy: waiting[0].Spec.WaitRemedy("Drain the other table too, and see that the source has the parent rows"),
			}
		}
	}
}

func drainJob(ctx context.Context, link *Link, j *ccd.Job, until time.Time, log *slog.Logger) error {
	if err := j.Amend(ctx, func(p *ccd.Progress) { p.Paused = false }); err != nil {
		return err
	}
	started := time.Now()
	var elapsed time.Duration
	backlog := newBacklog()
	step := func(ctx context.Context, src ccd.Source) (ccd.Result, error) {
		elapsed = time.Since(started)
		return j.Step(ctx, src)
	}
	return link.Repeat(ctx, step, func(r ccd.Result) (bool, error) {
		if w := r.Warning; w != nil {
			log.Warn(w.Fault(), "site", j.Site.ID, "remedy", w.Remedy)
		}
		if r.Paused {
			// Without --site, the next drain would take the paused job for one that has been handed over.
			remedy := "Run pause --drain again, with --site " + j.Site.ID
			return false, &ccd.Problem{Class: ccd.Held, Table: j.Spec.Name, What: "it was paused by someone else meanwhile", Remedy: remedy}
		}
		if !backlog.drainedBy(r, elapsed) {
			return false, nil
		}
		if r.Stopped != nil {
			return false, r.Stopped
		}
		return pauseUnlessOwing(ctx, j, until)
	})
}

// backlog bounds how much is still queued from before a drain began.
type backlog struct{ older int64 }

func newBacklog() *backlog { return &backlog{older: math.MaxInt64} }

// drainedBy takes a turn that started elapsed after the drain did, and reports whether it was the last one needed.
//
// A busy site's queue is never empty, so it is enough to have reached the changes made since the drain began.
// Their age alone cannot tell, since the site's clock may have gone back.
func (b *backlog) drainedBy(r ccd.Result, elapsed time.Duration) bool {
	// A scan meets changes in no order of time, so only its end counts.
	moved := r.Changes > 0 && r.After == 0 && r.AsOf.IsZero()
	if moved {
		b.older = min(b.older-int64(r.Changes), r.Backlog)
	}
	reached := moved && b.older <= 0 && r.Lag < elapsed
	return reached || !r.More
}

// pauseUnlessOwing tests and pauses in one commit, so no other process applies a batch between the two.
func pauseUnlessOwing(ctx context.Context, j *ccd.Job, until time.Time) (paused bool, err error) {
	err = j.Amend(ctx, func(p *ccd.Progress) {
		paused = !owes(p)
		if paused {
			setPaused(p, until)
		}
	})
	return paused, err
}

// owes reports whether a job has a prune or a reconcile to finish.
func owes(p *ccd.Progress) bool {
	return p.Unpruned || slices.ContainsFunc(p.Tables, func(t *ccd.TableProgress) bool { return t.Walk != nil && t.Walk.Reason != ccd.Load })
}

// isHandedOver reports whether a job is paused and owes nothing, so that another program may have its queue.
func isHandedOver(p *ccd.Progress) bool {
	return p.IsPaused() && p.PausedUntil.IsZero() && !owes(p) && !hasWaitingKeys(p)
}

// checkSettled fails if changes that are pruned are not in MySQL, since whoever comes next will never see them.
func checkSettled(ctx context.Context, target Target, s *Site) error {
	states, err := target.States(ctx, s)
	if err != nil {
		return err
	}
	for _, j := range s.Jobs {
		p, err := j.Progress(ctx)
		if err != nil {
			return err
		}
		for _, t := range j.Spec.Tables {
			switch {
			case len(states[0].Rejects[t.Name]) > 0:
				return &ccd.Problem{Table: t.Name, What: "it has rejects", Remedy: "Settle them with rejects retry or rejects discard"}
			case p.Table(t.Name).NeedsRepair:
				return &ccd.Problem{Table: t.Name, What: "it needs repair", Remedy: "Run verify --repair"}
			}
		}
	}
	return nil
}
