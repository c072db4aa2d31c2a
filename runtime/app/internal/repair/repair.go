package repair

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/progress"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/internal/reconcile"
)

// repairPasses allows for one pass that only finishes an older reconcile, and so misses the rows behind its cursor.
const repairPasses = 2

// tableRepair is a table under repair.
type tableRepair struct {
	// check is its latest comparison.
	check   *reconcile.Check
	verdict *verdict
	// reconciled is true if the last pass went over the whole table, and not only the keys that differed.
	reconciled bool
	// equal is true once it has been found so, and until a table that it looks up is written.
	equal bool
	// passes counts those that have written it.
	passes int
}

// isSpent reports whether the table has had its passes. One with lookups gets another, as its parents' repair may undo its own.
func (t *tableRepair) isSpent() bool {
	if len(t.check.Table.Target.LooksUp) > 0 {
		return t.passes > repairPasses
	}
	return t.passes >= repairPasses
}

func (t *tableRepair) looksUp(other *tableRepair) bool {
	return slices.Contains(t.check.Table.Target.LooksUp, other.check.Table.Target.Name)
}

// repairSite repairs the checks' tables, parents first, and compares them again.
func (v *verification) repairSite(ctx context.Context, link *site.Link, checks []*reconcile.Check, verdicts []*verdict) {
	var all []*tableRepair
	for i, c := range checks {
		all = append(all, &tableRepair{check: c, verdict: verdicts[i]})
	}
	tables := slices.DeleteFunc(slices.Clone(all), func(t *tableRepair) bool { return t.check.Err != nil })
	var spent []*tableRepair
	for len(tables) > 0 {
		left := v.repairPass(ctx, link, all, tables)
		tables = nil
		for _, t := range left {
			if t.isSpent() {
				spent = append(spent, t)
			} else {
				tables = append(tables, t)
			}
		}
	}
	v.recordEqual(ctx, link, all)
	for _, t := range spent {
		if t.verdict.Error == "" {
			t.verdict.Error = "the repair left " + progress.HowMany(t.check.Differences(), "difference")
			t.verdict.Remedy = "See rejects list, and look for a trigger or another program that writes the table. A rejected key change is left to rejects retry"
		}
	}
}

// repairPass writes some of a site's tables, and gives those that differ afterwards.
func (v *verification) repairPass(ctx context.Context, link *site.Link, all, tables []*tableRepair) (left []*tableRepair) {
	var written []*tableRepair
	var jobs []*ccd.Job
	for _, t := range tables {
		wrote, err := v.repairTable(ctx, link, t)
		switch {
		case err != nil:
			t.verdict.fail(err)
		case wrote:
			t.passes++
			written = append(written, t)
			jobs = append(jobs, t.check.Job)
		default:
			t.equal = true
		}
	}
	_, releaseErr := link.ReleaseWaiting(ctx, slices.Compact(jobs))
	for _, t := range all {
		// Any of its rows may hold the id of a row that has now lost its code.
		unsettled := slices.ContainsFunc(written, t.looksUp)
		if !slices.Contains(written, t) && (!t.equal || !unsettled) {
			continue
		}
		v.compareAgain(ctx, link, t, t.reconciled || unsettled)
		t.equal = t.check.Equal()
		switch {
		case t.equal && t.passes == 0:
		case t.equal:
			t.verdict.Result = foundRepaired
		case releaseErr != nil:
			t.verdict.fail(releaseErr)
		case t.check.Err == nil && t.check.Undecided == 0:
			left = append(left, t)
		}
	}
	return left
}

// compareAgain looks at the whole table, or at the keys that differed.
func (v *verification) compareAgain(ctx context.Context, link *site.Link, t *tableRepair, whole bool) {
	if whole {
		t.check = &reconcile.Check{Job: t.check.Job, Table: t.check.Table}
		v.compare(ctx, link, []*reconcile.Check{t.check}, nil)
	} else {
		t.check = v.verifier(link).Recheck(ctx, t.check)
	}
	t.verdict.judge(t.check)
}

// repairTable writes what the table lacks, and gives false if it lacks nothing.
func (v *verification) repairTable(ctx context.Context, link *site.Link, t *tableRepair) (wrote bool, err error) {
	j := t.check.Job
	name := t.check.Table.Name
	p, err := j.Progress(ctx)
	if err != nil {
		return false, err
	}
	// Only a reconcile clears the need for repair: it begins again if MySQL is
	// restored under it, which a comparison would not notice.
	t.reconciled = p.Table(name).NeedsRepair || p.Table(name).Reconciling() || p.Table(name).Remapped(t.table())
	if !t.reconciled && t.check.Equal() {
		return false, nil
	}
	// The session may be older than the site's retirement.
	if err := v.set.Target.RefuseRetired(ctx, j.Site.ID); err != nil {
		return false, err
	}
	if !t.reconciled {
		src, err := link.Source(ctx)
		if err != nil {
			return false, err
		}
		keysWereEnough, err := v.set.Reconciler().RepairKeys(ctx, src, t.check)
		if keysWereEnough || err != nil {
			return true, err
		}
	}
	t.reconciled = true
	// A reconcile that is there already keeps its place, and its approval, unless another is owed after it.
	err = j.Amend(ctx, func(p *ccd.Progress) {
		if p.Table(name).Walk == nil || p.Table(name).Doubt.Owed {
			p.Table(name).Reconcile(ccd.Repair)
		}
	})
	if err != nil {
		return true, err
	}
	_, err = v.finish(ctx, link, j)
	return true, err
}

// recordEqual records the tables that equal their source in every output, and
// so need no load. It takes back the alert of a job whose tables all do.
func (v *verification) recordEqual(ctx context.Context, link *site.Link, all []*tableRepair) {
	for _, t := range all {
		j := t.check.Job
		table := t.table()
		differs := func(o *tableRepair) bool { return o.check.Job == j && !o.equal }
		if slices.ContainsFunc(all, func(o *tableRepair) bool { return differs(o) && o.table() == table }) {
			continue
		}
		src, err := link.Source(ctx)
		if err == nil {
			err = markLoaded(ctx, j, src, table)
		}
		if err == nil && !slices.ContainsFunc(all, differs) {
			err = v.store.RecordVerify(ctx, j.Site.ID, j.Spec.Name, nil)
		}
		if err == nil {
			err = v.store.Refresh(ctx, j.Site.ID, j.Spec)
		}
		if err != nil {
			t.verdict.fail(err)
		}
	}
}

// table gives the job's table, of which the check may be for a further output.
func (t *tableRepair) table() *ccd.Table {
	tables := t.check.Job.Spec.Tables
	return tables[slices.IndexFunc(tables, func(o *ccd.Table) bool { return o.Name == t.check.Table.Name })]
}

func markLoaded(ctx context.Context, j *ccd.Job, src ccd.Source, tables ...*ccd.Table) error {
	p, err := j.Progress(ctx)
	if err != nil || !slices.ContainsFunc(tables, func(t *ccd.Table) bool { return !p.Table(t.Name).IsLoaded(t) }) {
		return err
	}
	return j.MarkLoaded(ctx, src, tables...)
}
