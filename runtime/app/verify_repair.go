package app

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/reconcile"
)

// repairPasses allows for one pass that only finishes an older walk, and so misses the rows behind its cursor.
const repairPasses = 2

// patient is a table under repair.
type patient struct {
	// check is its latest comparison.
	check   *reconcile.Check
	verdict *verdict
	walked  bool
}

// repairSite mends the checks' tables, parents first, and compares them again.
func (v *verification) repairSite(ctx context.Context, session *link, checks []*reconcile.Check, verdicts []*verdict) {
	var patients []*patient
	for i, c := range checks {
		if c.Err == nil {
			patients = append(patients, &patient{check: c, verdict: verdicts[i]})
		}
	}
	for range repairPasses {
		patients = v.repairPass(ctx, session, patients)
	}
	for _, p := range patients {
		if p.verdict.Error == "" {
			p.verdict.Error = "the repair left " + howMany(p.check.Differences(), "difference")
			p.verdict.Remedy = "See rejects list, and look for a trigger or another program that writes the table"
		}
	}
}

// repairPass gives the patients that still differ.
func (v *verification) repairPass(ctx context.Context, session *link, patients []*patient) (left []*patient) {
	var treated []*patient
	var jobs []*ccd.Job
	for _, p := range patients {
		switch done, err := v.treat(ctx, session, p); {
		case err != nil:
			p.verdict.fail(err)
		case done:
			treated, jobs = append(treated, p), append(jobs, p.check.Job)
		default:
			v.discharge(ctx, p)
		}
	}
	_, released := session.release(ctx, slices.Compact(jobs))
	for _, p := range treated {
		if p.walked {
			p.check = &reconcile.Check{Job: p.check.Job, Table: p.check.Table}
			v.compare(ctx, session, []*reconcile.Check{p.check}, nil)
		} else {
			p.check = v.verifier(session).Recheck(ctx, p.check)
		}
		switch p.verdict.judge(p.check); {
		case p.check.Equal():
			p.verdict.Result = foundRepaired
			v.discharge(ctx, p)
		case released != nil:
			p.verdict.fail(released)
		case p.check.Err == nil && p.check.Undecided == 0:
			left = append(left, p)
		}
	}
	return left
}

// treat writes what the table lacks, and gives false if it lacks nothing.
func (v *verification) treat(ctx context.Context, session *link, p *patient) (bool, error) {
	j, name := p.check.Job, p.check.Table.Name
	progress, err := j.Progress(ctx)
	if err != nil {
		return false, err
	}
	// Only a walk clears the need for repair: it begins again if MySQL is
	// restored under it, which a comparison would not notice.
	part := progress.Table(name)
	if p.walked = part.NeedsRepair || part.Walk != nil; !p.walked && p.check.Equal() {
		return false, nil
	}
	// The session may be older than the site's retirement.
	if err := v.refuseRetired(ctx, j.Site.ID); err != nil {
		return false, err
	}
	if !p.walked {
		src, err := session.source(ctx)
		if err != nil {
			return false, err
		}
		if mended, err := v.walker().Mend(ctx, src, p.check); mended || err != nil {
			return true, err
		}
	}
	p.walked = true
	// A walk that is there already keeps its place, and its approval.
	err = j.Amend(ctx, func(p *ccd.Progress) {
		if p.Table(name).Walk == nil {
			p.Table(name).Reconcile(ccd.Repair)
		}
	})
	if err == nil {
		_, err = session.finishWalk(ctx, j, v.show)
	}
	return true, err
}

// discharge records that a table equals its source, and so needs no load.
func (v *verification) discharge(ctx context.Context, p *patient) {
	j, name := p.check.Job, p.check.Table.Name
	progress, err := j.Progress(ctx)
	if err == nil && !progress.Table(name).Loaded {
		err = j.Amend(ctx, func(p *ccd.Progress) {
			// Whoever filled the table may have written the future of queued changes.
			p.Table(name).Loaded, p.Table(name).Wary = true, true
		})
	}
	if err == nil {
		err = v.store.RecordVerify(ctx, j.Site.ID, j.Spec.Name, nil)
	}
	if err != nil {
		p.verdict.fail(err)
	}
}
