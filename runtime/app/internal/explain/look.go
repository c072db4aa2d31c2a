package explain

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/app/internal/status"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/internal/monitor"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
	"github.com/ccdgen/ccdgen/runtime/internal/reconcile"
	"github.com/ccdgen/ccdgen/runtime/internal/trace"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// sighting is one look at a row, and at every place where a change of it can be.
type sighting struct {
	row *trace.Row
	// away says why the source's row could not be read. sent is true if a site with no database has sent it.
	away *ccd.Problem
	sent bool

	// ahead holds only the entries that name the key. blind says why the queue could not be read.
	ahead reconcile.Ahead
	blind *ccd.Problem
	// rekeyed is true if one of those entries moves a row to the key, or from it.
	rekeyed bool
	// waiting is nil unless the key waits.
	waiting *knot.Aside
	rejects []mysql.Reject

	progress *ccd.Progress
	job      monitor.Status
	// lasting is true if both rows were the same at the look before.
	lasting bool
}

// knowsSource reports whether the row says what the source has.
func (t *table) knowsSource(seen *sighting) bool {
	return seen.sent || seen.away == nil && t.link.Site().HasTables()
}

// source is the way to a site's rows, if there is one.
type source struct {
	// changes is nil if the site cannot be reached, and rows is then empty.
	changes, rows ccd.Source
	lacks         []string
	away          *ccd.Problem
}

// reach signs on if need be, and sees that the table is as it was at generation.
func (t *table) reach(ctx context.Context) source {
	if t.reached != nil {
		return *t.reached
	}
	var seen ccd.Findings
	changes, err := t.link.Source(ctx)
	if err == nil {
		seen, err = t.job.Examine(ctx, changes)
	}
	t.reached = &source{changes: changes, rows: t.link.Tables(), lacks: seen.Lacks}
	if stopped := seen.Stops.Of(t.Name); err == nil && stopped != nil {
		err = stopped
	}
	if err != nil {
		t.lose(err)
	}
	return *t.reached
}

// lose gives the site up. MySQL's side can still be shown.
func (t *table) lose(why error) {
	t.reached = &source{rows: reconcile.EmptySource{}, away: ccd.AsProblem(why)}
}

func (t *table) tracer(from source) trace.Table {
	w := &ccd.Work{Site: t.job.Site, Table: t.Table, Source: from.rows, Lacks: from.lacks, Target: t.job.Store, Progress: &ccd.TableProgress{}}
	return t.Shape.(trace.Shape).Trace(w)
}

// readRow reads both sides or, if the source fails, only MySQL's.
func (t *table) readRow(ctx context.Context, key trace.Key) (row *trace.Row, away *ccd.Problem, err error) {
	from := t.reach(ctx)
	row, err = t.tracer(from).Row(ctx, key)
	if err == nil || from.away != nil {
		return row, from.away, err
	}
	// If the fault is MySQL's, it comes again.
	t.lose(err)
	return t.readRow(ctx, key)
}

// look reads in the order in which a change travels, so that none slips past: the queue, the keys that wait, the rejects, the rows.
func (t *table) look(ctx context.Context, named found) (*sighting, error) {
	key := named.row.Key
	seen := &sighting{}
	err := t.readQueue(ctx, seen, key)
	if err != nil {
		return nil, err
	}
	if seen.waiting, err = t.set.Target.Store.WaitingNote(ctx, t.job.Site.ID, t.Name, key); err != nil {
		return nil, err
	}
	if seen.rejects, err = t.rejectsOf(ctx, key); err != nil {
		return nil, err
	}
	if seen.progress, err = t.job.Progress(ctx); err != nil {
		return nil, err
	}
	if seen.job, err = t.jobStatus(ctx); err != nil {
		return nil, err
	}
	if image, known := t.lastSent(ctx, seen, key); known {
		seen.sent = true
		seen.row, err = t.tracer(source{rows: sentRow{image: image}}).Row(ctx, named.key)
		return seen, err
	}
	seen.row, seen.away, err = t.readRow(ctx, named.key)
	return seen, err
}

// queueTries allows for a prune in the middle of a read.
const queueTries = 3

func (t *table) readQueue(ctx context.Context, seen *sighting, key value.Image) error {
	from := t.reach(ctx)
	if from.away != nil || t.link.Site().HidesRecords() {
		return nil
	}
	check := &reconcile.Check{Job: t.job, Table: t.Table}
	for range queueTries {
		progress, err := t.job.Progress(ctx)
		if err != nil {
			return err
		}
		seen.ahead, err = check.ReadAhead(ctx, from.changes, from.lacks, progress)
		seen.blind = ccd.AsProblem(err)
		if !ccd.Is(err, ccd.Retry) {
			break
		}
	}
	tracer := t.tracer(from)
	seen.ahead.Entries = slices.DeleteFunc(seen.ahead.Entries, func(e ccd.Entry) bool {
		return !isAt(tracer, e.Before, key) && !isAt(tracer, e.After, key)
	})
	seen.rekeyed = slices.ContainsFunc(seen.ahead.Entries, func(e ccd.Entry) bool {
		return e.Before != nil && e.After != nil && isAt(tracer, e.Before, key) != isAt(tracer, e.After, key)
	})
	return ctx.Err()
}

func isAt(tracer trace.Table, image, key value.Image) bool {
	return image != nil && slices.Equal(tracer.Spelled(image), key)
}

func (t *table) rejectsOf(ctx context.Context, key value.Image) (rejects []mysql.Reject, err error) {
	tracer := t.tracer(t.reach(ctx))
	isOurs := func(rejected value.Image) bool { return isAt(tracer, ccd.DoubtKey(t.Table, rejected).Before, key) }
	err = t.set.Target.Store.EachReject(ctx, t.job.Site.ID, t.Name, func(r mysql.Reject, e *mysql.StoredEntry) {
		if e.Op == ccd.Unknown {
			return
		}
		if keys, _ := e.Keys(t.Table); slices.ContainsFunc(keys, isOurs) {
			rejects = append(rejects, r)
		}
	})
	return rejects, err
}

func (t *table) jobStatus(ctx context.Context) (monitor.Status, error) {
	own := t.link.Site().WithJobs(func(j *ccd.Job) bool { return j == t.job })
	statuses, err := status.Reader{Config: t.set.Config, Target: t.set.Target}.WorstFirst(ctx, []*site.Site{own})
	if err != nil {
		return monitor.Status{}, err
	}
	return statuses[slices.IndexFunc(statuses, func(s monitor.Status) bool { return s.Task == "" })], nil
}

// lastSent gives the newest row that a site with no database has sent for the key, if that has yet to be written. It is nil for a delete.
func (t *table) lastSent(ctx context.Context, seen *sighting, key value.Image) (image value.Image, known bool) {
	if t.link.Site().HasTables() {
		return nil, false
	}
	tracer := t.tracer(t.reach(ctx))
	if len(seen.ahead.Entries) == 0 {
		return tracer.Kept(seen.waiting)
	}
	last := seen.ahead.Entries[len(seen.ahead.Entries)-1]
	if !isAt(tracer, last.After, key) {
		return nil, true
	}
	return last.After, true
}

// sentRow is a source that has one row, or none.
type sentRow struct {
	ccd.Source
	image value.Image
}

func (s sentRow) Reread(_ context.Context, _ *ccd.Table, _ []string, _ []value.Image, each func(value.Image) error) error {
	if s.image == nil {
		return nil
	}
	return each(s.image)
}
