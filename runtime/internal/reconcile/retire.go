package reconcile

import (
	"context"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/hold"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// purgeRows is the most rows that one transaction of a purge deletes.
const purgeRows = 1000

// Purge deletes the site's rows of a Comparable table, and needs no source. It
// is a sweep against a source that has nothing, so it keeps to the site and the
// scope as every write does. left counts the rows that a foreign key has kept.
func Purge(ctx context.Context, j *ccd.Job, t *ccd.Table) (deleted, left int64, err error) {
	c := &Check{Job: j, Table: t}
	rows, err := c.shape().Rows(ctx, c.work(nil))
	// Rows that refer to each other go a generation a pass.
	left = rows
	for before := rows + 1; err == nil && 0 < left && left < before; {
		before = left
		err = purgePass(ctx, c)
		if err == nil {
			left, err = c.shape().Rows(ctx, c.work(nil))
		}
	}
	return rows - left, left, err
}

func purgePass(ctx context.Context, c *Check) error {
	rows := purgeRows
	for cursor, more := value.Image(nil), true; more; more = cursor != nil {
		if err := awaitThrottle(ctx, c.Job); err != nil {
			return err
		}
		var next value.Image
		tried := false
		err := write(ctx, c.Job, []*ccd.Table{c.Table}, func(tx ccd.Tx, p *ccd.Progress) (err error) {
			if tried {
				rows = max(1, rows/4)
			}
			tried = true
			if watched, ok := tx.(hold.Tx); ok {
				watched.SetTerms(hold.TermsFor(rows), hold.Limit(max(c.Job.Policy.ShopWait, hold.DefaultLimit)))
			}
			w := c.work(EmptySource{})
			w.Target = tx
			w.Tx = tx
			w.Progress = p.Table(c.Table.Name)
			w.Reject = func(_ context.Context, _ *ccd.Entry, why *ccd.Problem) error { return why }
			w.Progress.Loaded = false
			w.Progress.Walk = nil
			// A sweep spares the rows whose keys wait.
			w.Progress.Waiting = 0
			if err := dropNotes(ctx, tx, c.Table.Name, ccd.Waiting); err != nil {
				return err
			}
			var entries []ccd.Entry
			if entries, next, err = targetChunk(ctx, w, c.shape(), cursor, rows); err != nil {
				return err
			}
			return c.shape().Apply(ctx, w, ccd.Sweep, entries)
		})
		if err != nil {
			return err
		}
		cursor = next
		rows = min(purgeRows, 2*rows)
	}
	return nil
}

// EmptySource has no rows to re-read. A sweep or a comparison asks nothing else of a source.
type EmptySource struct{ ccd.Source }

// Reread implements ccd.Source.
func (EmptySource) Reread(context.Context, *ccd.Table, []string, []value.Image, func(value.Image) error) error {
	return nil
}

// Forget drops what a job remembers of its machine: the receipt, reconciles, marks
// and waiting keys. Its tables need repair from then on.
func Forget(ctx context.Context, j *ccd.Job) error {
	return write(ctx, j, nil, func(tx ccd.Tx, p *ccd.Progress) error {
		p.Receipt = nil
		p.Unpruned = false
		p.Claim = ""
		p.Tally = ccd.Tally{}
		for _, t := range j.Spec.Tables {
			part := p.Table(t.Name)
			part.Doubt = ccd.Doubt{}
			part.Walk = nil
			part.Waiting = 0
			part.Wary = true
			part.NeedsRepair = true
			for _, note := range []ccd.Note{ccd.Marked, ccd.Waiting} {
				if err := dropNotes(ctx, tx, t.Name, note); err != nil {
					return err
				}
			}
			// A staging table keeps its marks under a name of its own.
			for _, output := range t.Outputs() {
				if err := dropNotes(ctx, tx, t.Name+"/"+output.Target.Name, ccd.Marked); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func dropNotes(ctx context.Context, tx ccd.Tx, table string, note ccd.Note) error {
	for after := value.Image(nil); ; {
		keys, err := tx.Notes(ctx, table, note, after, purgeRows)
		if err != nil || len(keys) == 0 {
			return err
		}
		if _, err := tx.SetNotes(ctx, table, note, nil, keys); err != nil {
			return err
		}
		after = keys[len(keys)-1]
	}
}

// write commits as one more writer under the job's version, and starts again if another came between, or it has given way.
func write(ctx context.Context, j *ccd.Job, written []*ccd.Table, do func(ccd.Tx, *ccd.Progress) error) error {
	attempt := func() error {
		p, err := j.Progress(ctx)
		if err != nil {
			return err
		}
		tx, err := j.Store.Begin(ctx, j.Site.ID, j.Spec.Name, p)
		if err != nil {
			return err
		}
		defer tx.Rollback()
		if err := do(tx, p); err != nil {
			return err
		}
		p.Version++
		return tx.Commit(ctx, p, written)
	}
	for started := time.Now(); ; {
		err := attempt()
		young := hold.GaveWay(err) && time.Since(started) < hold.Patience
		if !young && !ccd.Is(err, ccd.Stale) {
			return err
		}
	}
}
