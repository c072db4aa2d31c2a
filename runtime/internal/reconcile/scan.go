package reconcile

import (
	"context"

	ccd "github.com/ccdgen/ccdgen/runtime"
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
	sameRows := !state.Differed && state.Held == state.Rows-state.Filtered && len(w.Table.Also) == 0
	if order == ccd.Current && len(state.Cursor) == 0 && state.Rows > 0 && sameRows {
		w.Progress.Walk = nil
	}
	if store, ok := w.Target.(rejectStore); ok && len(entries) > 0 {
		entries, err = store.WithoutRejected(ctx, w.Site.ID, w.Table.Name, entries)
	}
	return order, entries, err
}

// rejectStore knows the rows that are stored as rejects. Each scan meets them again, and passes them by.
type rejectStore interface {
	WithoutRejected(ctx context.Context, site, table string, entries []ccd.Entry) ([]ccd.Entry, error)
}

// differing gives the entries of a chunk on which any of the table's copies differs.
func differing(ctx context.Context, w *ccd.Work, order ccd.Order, entries []ccd.Entry) ([]ccd.Entry, error) {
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
			if id := identity(d.Key); !found[id] {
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
		if found[identity(key)] {
			differ = append(differ, entries[i])
		}
	}
	return differ, nil
}
