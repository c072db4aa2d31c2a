// Package repair holds the work that reads a site's tables beside MySQL's: load,
// verify and its repair, the dry run, and what settles their outcome, which is
// approving a large delete, retrying rejects and purging a retired site.
package repair

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/progress"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/internal/backoff"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
)

// notMirrored says why a table is not among site.Mirrors.
const notMirrored = "it is no mirror of a source that can be read"

// unfinished gives the job's unfinished reconcile and its table, or nil.
func unfinished(j *ccd.Job, p *ccd.Progress) (state *ccd.Walk, table *ccd.Table) {
	for _, t := range j.Spec.Tables {
		part := p.Table(t.Name)
		if part.Walk == nil || part.Stopped != nil {
			continue
		}
		if state == nil || part.Walk.Started && !state.Started {
			state, table = part.Walk, t
		}
	}
	return state, table
}

// takeOverAfter is how long a reconcile that another process advances has to
// stand still before this one takes it up again.
const takeOverAfter = 1500 * time.Millisecond

// reconciler runs the reconciles that are stored in progress rows, and shows how far they are.
type reconciler struct {
	store *mysql.Store
	log   *slog.Logger
	board *progress.Board
}

// reconcileRun follows the reconciles of one job.
type reconcileRun struct {
	reconciler
	link *site.Link
	job  *ccd.Job
	bar  *progress.Bar
	// last is the reconcile as last read, or nil once none is left.
	last    *ccd.Walk
	rejects int
	// left counts the reconciles that were unfinished then, or is -1 before the first read.
	left int
}

// finish advances the job's reconciles until none is left, and counts the rows
// that were rejected. It puts a failure, or its end, into the status of the job.
func (r reconciler) finish(ctx context.Context, link *site.Link, j *ccd.Job) (rejects int, err error) {
	run := &reconcileRun{reconciler: r, link: link, job: j, left: -1}
	defer func() { r.board.Remove(run.bar) }()
	err = link.Repeat(ctx, j.Walk, func(result ccd.Result) (bool, error) { return run.after(ctx, result) })
	if ctx.Err() != nil {
		return run.rejects, ctx.Err()
	}
	unrecorded := r.store.RecordReconcile(ctx, j.Site.ID, j.Spec.Name, ccd.AsProblem(err))
	return run.rejects, cmp.Or(err, unrecorded, r.store.Refresh(ctx, j.Site.ID, j.Spec))
}

// after takes a turn's result, and reports whether the reconcile has ended.
func (r *reconcileRun) after(ctx context.Context, result ccd.Result) (bool, error) {
	if p := result.Warning; p != nil {
		r.board.Above(func() { r.log.Warn(p.Fault(), "site", r.job.Site.ID, "remedy", p.Remedy) })
	}
	r.rejects += result.Rejects
	left := r.left
	moved, err := r.look(ctx)
	if err == nil && result.Waiting > 0 && r.left != left {
		// A table has ended. Rows that waited for its later rows go in now, or all of their children would wait too.
		_, err = r.link.ReleaseWaiting(ctx, []*ccd.Job{r.job})
	}
	if err == nil && moved && result.Walked == 0 {
		err = r.followOtherProcess(ctx)
	}
	// A turn that lost a race has More. It may have yet to take up this program's mapping.
	return r.last == nil && err == nil && !result.More, err
}

// followOtherProcess only watches, until the reconcile ends or stands still. A
// running run advances every reconcile. Racing it would read each chunk twice, and double the rate.
func (r *reconcileRun) followOtherProcess(ctx context.Context) error {
	lastMoved := time.Now()
	for r.last != nil && time.Since(lastMoved) < takeOverAfter {
		if err := backoff.Sleep(ctx, progress.BarEvery); err != nil {
			return err
		}
		moved, err := r.look(ctx)
		if err != nil {
			return err
		}
		if moved {
			lastMoved = time.Now()
		}
	}
	return nil
}

// look reads the reconcile, shows it, and reports whether it has moved.
func (r *reconcileRun) look(ctx context.Context) (moved bool, err error) {
	p, err := r.job.Progress(ctx)
	if err != nil {
		return false, err
	}
	r.left = 0
	for _, table := range p.Tables {
		if table.Walk != nil {
			r.left++
		}
	}
	before := r.last
	state, table := unfinished(r.job, p)
	r.last = state
	if state == nil {
		return false, nil
	}
	if r.bar == nil {
		src, err := r.link.Source(ctx)
		if err != nil {
			return false, err
		}
		total, err := ibmi.CountRows(ctx, src, table)
		if err != nil {
			return false, err
		}
		r.bar = r.board.Add(r.job.Site.ID+" "+table.Name, state.Rows, total)
	}
	r.board.Move(r.bar, state.Rows, state.Sweeping)
	// A new table or sweep starts with no cursor, and without a row being read.
	return before != nil && len(state.Cursor) > 0 && !slices.Equal(state.Cursor, before.Cursor), nil
}
