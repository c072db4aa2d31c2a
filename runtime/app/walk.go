package app

import (
	"cmp"
	"context"
	"slices"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/internal/reconcile"
)

// walkOf gives the job's unfinished walk and its table, or nil.
func walkOf(j *ccd.Job, p *ccd.Progress) (*ccd.Walk, *ccd.Table) {
	for _, t := range j.Spec.Tables {
		if walk := p.Table(t.Name).Walk; walk != nil {
			return walk, t
		}
	}
	return nil, nil
}

// following is how long a walk that another process advances has to stand still before this one takes it up again.
const following = 1500 * time.Millisecond

// walkRun follows one job's walk.
type walkRun struct {
	*link
	job  *ccd.Job
	show *board
	bar  *bar
	// last is the walk as last read.
	last    *ccd.Walk
	rejects int
}

// finishWalk advances the job's walks until none is left. It counts the
// rows that were rejected, and puts a failure into the job's status.
func (l *link) finishWalk(ctx context.Context, j *ccd.Job, show *board) (rejects int, err error) {
	w := &walkRun{link: l, job: j, show: show}
	defer func() { show.remove(w.bar) }()
	err = l.turns(ctx, j.Walk, func(r ccd.Result) (bool, error) { return w.after(ctx, r) })
	if ctx.Err() != nil {
		return w.rejects, ctx.Err()
	}
	return w.rejects, cmp.Or(err, l.d.store.RecordWalk(ctx, j.Site.ID, j.Spec.Name, ccd.AsProblem(err)))
}

// after takes a turn's result, and reports whether the walk has ended.
func (w *walkRun) after(ctx context.Context, r ccd.Result) (bool, error) {
	if p := r.Warning; p != nil {
		w.show.above(func() { w.d.log.Warn(p.Fault(), "site", w.job.Site.ID, "remedy", p.Remedy) })
	}
	w.rejects += r.Rejects
	moved, err := w.look(ctx)
	// A running run advances every walk. Racing it would read each chunk twice, and double the rate.
	for seen := time.Now(); moved && r.Walked == 0 && err == nil && w.last != nil && time.Since(seen) < following; {
		var again bool
		if err = rest(ctx, barEvery); err == nil {
			again, err = w.look(ctx)
		}
		if again {
			seen = time.Now()
		}
	}
	return w.last == nil && err == nil, err
}

// look reads the walk, shows it, and reports whether it has moved.
func (w *walkRun) look(ctx context.Context) (moved bool, err error) {
	p, err := w.job.Progress(ctx)
	if err != nil {
		return false, err
	}
	walk, table := walkOf(w.job, p)
	if moved, w.last = walk != nil && w.last != nil && !slices.Equal(walk.Cursor, w.last.Cursor), walk; walk == nil {
		return false, nil
	}
	if w.bar == nil {
		src, err := w.source(ctx)
		if err != nil {
			return false, err
		}
		total, err := ibmi.Count(ctx, src, table.Count)
		if err != nil {
			return false, err
		}
		w.bar = w.show.add(w.job.Site.ID+" "+table.Name, walk.Rows, total)
	}
	w.show.move(w.bar, walk.Rows, walk.Sweeping)
	return moved, nil
}

// noCopy says why a table is not among copies.
const noCopy = "it is no mirror of a source that can be read"

// copies gives those of a job's tables that are meant to equal a source which can be read.
func copies(j *ccd.Job) []*ccd.Table {
	return slices.DeleteFunc(slices.Clone(j.Spec.Tables), func(t *ccd.Table) bool { return !reconcile.Comparable(t) || t.WalkFirst == nil })
}
