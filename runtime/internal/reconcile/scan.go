package reconcile

import (
	"context"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// nextDifferences is nextRows for a scan: it gives only the entries that would change MySQL.
func (r Reconciler) nextDifferences(ctx context.Context, w *ccd.Work, rows int) (ccd.Order, []ccd.Entry, error) {
	state := w.Progress.Walk
	order, entries, err := r.nextRows(ctx, w, rows)
	if err != nil {
		return order, nil, err
	}
	entries, err = differing(ctx, w, order, entries)
	if err != nil {
		return order, nil, err
	}
	state.Differed = state.Differed || len(entries) > 0
	// If MySQL has every row of the source, and no more rows than that, there is nothing to sweep.
	sameRows := !state.Differed && state.Held == state.Rows-state.Filtered && len(w.Table.Also) == 0 && w.Progress.Waiting == 0 && !undercounts(w.Table)
	if order == ccd.Current && len(state.Cursor) == 0 && state.Rows > 0 && sameRows {
		w.Progress.Walk = nil
	}
	if order == ccd.Sweep && len(entries) > 0 {
		allowed, err := r.stillAllows(ctx, w, state)
		if !allowed {
			return order, nil, err
		}
	}
	if store, ok := w.Target.(asideStore); ok && len(entries) > 0 {
		entries, err = store.WithoutRejected(ctx, w.Site.ID, w.Table, entries)
	}
	return order, entries, err
}

// undercounts reports whether MySQL's count of a table's rows may leave out some that the source has.
func undercounts(t *ccd.Table) bool {
	shape, says := t.Shape.(interface{ Undercounts() bool })
	return says && shape.Undercounts()
}

// stillAllows asks the guard again, now that rows have been found gone. A scan is always
// under way, and so will meet a file that is being replaced. If the guard objects, the sweep begins again, where it can wait.
func (r Reconciler) stillAllows(ctx context.Context, w *ccd.Work, state *ccd.Walk) (bool, error) {
	next := w.Progress.Walk
	w.Progress.Walk = state
	err := r.guard(ctx, w, w.Table.Shape.(ccd.Copy))
	switch {
	case ccd.Is(err, ccd.Held) || !state.Sweeping:
		state.Cursor = nil
		return false, nil
	case err != nil:
		return false, err
	}
	w.Progress.Walk = next
	return true, nil
}

// asideStore knows the rows that are stored as rejects, and the keys that wait. Each scan meets them again, and passes them by.
type asideStore interface {
	WithoutRejected(ctx context.Context, site string, table *ccd.Table, entries []ccd.Entry) ([]ccd.Entry, error)
	WaitingKeys(ctx context.Context, site, table string, limit int) ([]value.Image, error)
}

// waitingKeys gives the keys that wait for a foreign key, by identity. They are re-read when they are tried.
func waitingKeys(ctx context.Context, w *ccd.Work) (map[string]bool, error) {
	store, ok := w.Target.(asideStore)
	if !ok || w.Progress.Waiting == 0 {
		return nil, nil
	}
	keys, err := store.WaitingKeys(ctx, w.Site.ID, w.Table.Name, int(w.Progress.Waiting))
	waiting := map[string]bool{}
	for _, key := range keys {
		waiting[ibmi.Identity(key)] = true
	}
	return waiting, err
}

// differing gives the entries of a chunk on which any of the table's copies differs.
func differing(ctx context.Context, w *ccd.Work, order ccd.Order, entries []ccd.Entry) ([]ccd.Entry, error) {
	waiting, err := waitingKeys(ctx, w)
	if err != nil {
		return nil, err
	}
	found := map[string]bool{}
	var extra []ccd.Entry
	for _, output := range w.Table.Outputs() {
		compared := *w
		compared.Table = output
		if output != w.Table {
			compared.Progress = &ccd.TableProgress{} // the filtered rows are counted once
		}
		differences, err := output.Shape.(comparer).Compare(ctx, &compared, order, entries)
		if err != nil {
			return nil, err
		}
		for _, d := range differences {
			id := ibmi.Identity(d.Key)
			if !found[id] && (output != w.Table || !waiting[id]) {
				found[id] = true
				extra = append(extra, d.Again)
			}
		}
	}
	if order == ccd.Sweep || len(found) == 0 {
		return extra, nil
	}
	// Each of the source's rows has one image, and so one key.
	keys := w.Table.Shape.(comparer).ChangedKeys(w, entries)
	var differ []ccd.Entry
	for i, key := range keys {
		if found[ibmi.Identity(key)] {
			differ = append(differ, entries[i])
		}
	}
	return differ, nil
}

// PreviewScan gives each difference that a scan would write, and fails where it would be held. It writes nothing.
func (c *Check) PreviewScan(ctx context.Context, src ccd.Source, lacks []string, stored *ccd.Progress, each func(ccd.Difference)) error {
	c.lacks = lacks
	part := stored.Table(c.Table.Name)
	w := c.work(src)
	w.Progress = &ccd.TableProgress{Name: part.Name, Waiting: part.Waiting, Walk: &ccd.Walk{Reason: ccd.Scan, Approved: part.Walk != nil && part.Walk.Approved}}
	// As for any feed, only the leading shape is shown. MySQL may not have the others yet.
	w.Table = new(*c.Table)
	w.Table.Also = nil
	if stored.Version == 0 {
		// The job has nothing set aside, and MySQL may have no control tables to ask.
		w.Target = struct{ ccd.Reader }{w.Target}
	}
	for w.Progress.Walk != nil {
		order, entries, err := c.Job.NextChunk(ctx, w, chunkRows(c.Job, c.Table))
		if err != nil {
			return err
		}
		differences, err := c.shape().Compare(ctx, c.work(src), order, entries)
		if err != nil {
			return err
		}
		for _, d := range differences {
			each(d)
		}
	}
	return nil
}
