package app

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// drainPasses is how often a site's jobs are caught up, since the rows of one may wait for those of another.
const drainPasses = 3

// drain leaves each job paused with nothing owed: every pruned change is in
// MySQL, and every applied change is pruned. Whoever comes next starts at the queue's head.
func (d *deployment) drain(ctx context.Context, s *site, until time.Time) error {
	session := &link{d: d, gate: &gate{site: s, mode: binding}}
	defer session.close()
	if _, err := session.source(ctx); err != nil {
		return err
	}
	for pass := 1; ; pass++ {
		var faults []error
		for _, j := range s.jobs {
			faults = append(faults, d.drainJob(ctx, session, j, until))
		}
		waiting, err := session.release(ctx, s.jobs)
		switch err = cmp.Or(errors.Join(faults...), err); {
		case err != nil || len(waiting) == 0:
			return err
		case pass == drainPasses:
			return &ccd.Problem{
				Table: waiting[0].Spec.Name, What: "rows that are pruned still wait for a foreign key to be met",
				Remedy: "Drain the table at the key's other end too, and see that the source has the parent rows",
			}
		}
	}
}

func (d *deployment) drainJob(ctx context.Context, session *link, j *ccd.Job, until time.Time) error {
	if err := j.Amend(ctx, func(p *ccd.Progress) { p.Paused = false }); err != nil {
		return err
	}
	started := time.Now()
	var elapsed time.Duration
	// older bounds how much is still queued from before the drain began.
	older := int64(math.MaxInt64)
	step := func(ctx context.Context, src ccd.Source) (ccd.Result, error) {
		elapsed = time.Since(started)
		return j.Step(ctx, src)
	}
	return session.turns(ctx, step, func(r ccd.Result) (paused bool, err error) {
		if w := r.Warning; w != nil {
			d.log.Warn(w.Fault(), "site", j.Site.ID, "remedy", w.Remedy)
		}
		if r.Paused {
			return false, &ccd.Problem{Class: ccd.Held, Table: j.Spec.Name, What: "it was paused by someone else meanwhile", Remedy: "Run pause --drain again"}
		}
		// A busy site's queue is never empty, so it is enough to have reached the changes made since the drain began.
		// Their age alone cannot tell, since the site's clock may have gone back.
		moved := r.Changes > 0 && r.After == 0
		if moved {
			older = min(older-int64(r.Changes), r.Backlog)
		}
		if reached := moved && older <= 0 && r.Lag < elapsed; r.More && !reached {
			return false, nil
		}
		// The test and the pause are one commit, so no other process applies a batch between them.
		err = j.Amend(ctx, func(p *ccd.Progress) {
			if paused = !owes(p); paused {
				p.Paused, p.PausedUntil = true, until
			}
		})
		return paused, err
	})
}

// owes reports whether a job has a prune or a reconcile to finish.
func owes(p *ccd.Progress) bool {
	return p.Unpruned || slices.ContainsFunc(p.Tables, func(t *ccd.TableProgress) bool { return t.Walk != nil && t.Walk.Reason != ccd.Load })
}

// isHandedOver reports whether a job is paused and owes nothing, so that another program may have its queue.
func isHandedOver(ctx context.Context, j *ccd.Job) bool {
	p, err := j.Progress(ctx)
	return err == nil && p.IsPaused() && p.PausedUntil.IsZero() && !owes(p) &&
		!slices.ContainsFunc(p.Tables, func(t *ccd.TableProgress) bool { return t.Waiting > 0 })
}

// unsettled fails if changes that are pruned are not in MySQL, since whoever comes next will never see them.
func (d *deployment) unsettled(ctx context.Context, s *site) error {
	states, err := d.states(ctx, []*site{s})
	if err != nil {
		return err
	}
	for _, j := range s.jobs {
		p, err := j.Progress(ctx)
		if err != nil {
			return err
		}
		for _, t := range j.Spec.Tables {
			switch {
			case states[0].Rejects[t.Name] > 0:
				return &ccd.Problem{Table: t.Name, What: "it has rejects", Remedy: "Settle them with rejects retry or rejects discard"}
			case p.Table(t.Name).NeedsRepair:
				return &ccd.Problem{Table: t.Name, What: "it needs repair", Remedy: "Run verify --repair"}
			}
		}
	}
	return nil
}
