package shape

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// corrected gives the change that stands for one which cannot be read, if the
// source no longer has the bad row. Otherwise it gives the fault back.
//
// The row's present values take the place of the bad ones. If the row has gone
// from its key, the later change that took it away does the rest.
func (r *run) corrected(ctx context.Context, e *ccd.Entry, later []ccd.Entry, fault *ccd.Problem) (c change, bad *ccd.Problem, err error) {
	if !r.mayBeCorrected() {
		return c, fault, nil
	}
	c = change{Op: idle, Doubt: e.Doubt, Entry: e}
	// MySQL has never held a key that cannot be read. In a file, though, it may be a slip of the hand.
	hadRow := false
	if e.Before != nil && !r.wasFiltered(e) {
		c.Old, bad = r.decodeKey(e.Before)
		if bad != nil && (r.order == ccd.Unsourced || !isChange(e)) {
			return c, fault, nil
		}
		hadRow = bad == nil
	}
	var now sourceRow
	stays := false
	if e.Op != ccd.Delete {
		c.Key, bad = r.decodeKey(e.After)
		stays = hadRow && bad == nil && c.Key == c.Old
		if hadRow && !stays {
			r.noteNextKey(e, later)
		}
		now, err = r.rowNow(ctx, e.After)
	}
	if err != nil || now.bad != nil {
		// A source that cannot say leaves the row as bad as it was.
		return c, fault, ctx.Err()
	}

	r.w.Progress.Wary = true
	switch {
	case now.row != nil && hadRow:
		c.Op, c.Row = ccd.Update, now.row
	case now.row != nil:
		c.Op, c.Row = ccd.Insert, now.row
	case hadRow && (!stays || !r.order.InOrder()):
		c.Op, c.Doubt = ccd.Delete, true
	}
	return c, nil, nil
}

// noteNextKey puts a key change into r.movesOn, with its new key or, if that is mistyped, the one to which later changes correct it.
func (r *run) noteNextKey(e *ccd.Entry, later []ccd.Entry) {
	key, bad := r.decodeKey(e.After)
	mistyped := ccd.Pick(nil, e.After, r.keyAt)
	for i := 0; bad != nil && i < len(later); i++ {
		next := &later[i]
		if next.Before == nil || !slices.Equal(ccd.Pick(nil, next.Before, r.keyAt), mistyped) {
			continue
		}
		if next.Op != ccd.Update {
			return
		}
		key, bad = r.decodeKey(next.After)
		mistyped = ccd.Pick(nil, next.After, r.keyAt)
	}
	if bad == nil {
		r.movesOn[e] = key
	}
}

// mayBeCorrected is true of changes, which may be older than the source's rows.
func (r *run) mayBeCorrected() bool {
	return r.w.AskAgain && r.knot == nil && r.order <= ccd.Unordered && r.w.Table.Reread != nil && r.canAsk()
}

// rowNow re-reads the key of an image, even one that cannot be read.
func (r *run) rowNow(ctx context.Context, image value.Image) (now sourceRow, err error) {
	key, bad := r.decodeKey(image)
	if bad == nil {
		now, _, err = r.ask(ctx, key)
		return now, err
	}
	if r.order == ccd.Unsourced {
		return sourceRow{bad: bad}, nil
	}
	if r.w.Table.Source.HasInvalidKey(image) {
		// The source cannot be asked for such a key. A reconcile stops at the row for as long as it is there.
		r.w.Progress.Reconcile(ccd.Gap)
		return now, nil
	}
	keys := []value.Image{ccd.Pick(nil, image, r.keyAt)}
	err = r.w.Reread(ctx, keys, func(found value.Image) error {
		if _, bad := r.decodeKey(found); bad != nil && !r.filters(found) {
			now.bad = bad
		}
		return nil
	})
	return now, err
}
