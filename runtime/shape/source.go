package shape

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// sourceRow is what the application table holds at a key. With neither a row,
// a fault nor a lock, it holds nothing that passes the filter.
type sourceRow struct {
	row   tableRow
	bad   *ccd.Problem
	entry *ccd.Entry
	// locked, if not nil, says that the row could not be read, since another job holds it.
	locked error
}

// canAsk is false at a site that only sends records.
func (r *run) canAsk() bool {
	_, lacks := r.w.Source.(interface{ HasNoTables() })
	return !lacks
}

// ask gives a key's newest row. With no source to ask, that is known only of waiting keys.
func (r *run) ask(ctx context.Context, key keyID) (found sourceRow, known bool, err error) {
	found, known = r.atSource[key]
	if known && r.knot != nil || !r.canAsk() {
		return found, known, found.locked
	}
	err = r.reread(ctx, []keyID{key})
	return r.atSource[key], true, err
}

// reread asks the source for keys, and puts the answers in r.atSource. It fails if any is locked.
func (r *run) reread(ctx context.Context, keys []keyID) error {
	asked := make([]value.Image, 0, len(keys))
	for _, key := range keys {
		r.atSource[key] = sourceRow{}
		if cells, ok := r.sourceKey(key); ok {
			asked = append(asked, cells)
		}
	}
	return r.w.Reread(ctx, asked, func(image value.Image) error {
		// Rows outside the filter can share the key of the one inside.
		if r.filters(image) {
			return nil
		}
		key, bad := r.decodeKey(image)
		if bad != nil {
			return bad
		}
		found := sourceRow{row: r.codec.newRow(), entry: &ccd.Entry{Op: ccd.Refresh, After: image}}
		var kept bool
		if kept, found.bad = r.decodeRow(image, found.row); !kept {
			found.row = nil
		}
		if r.atSource[key].row == nil || kept {
			r.atSource[key] = found
		}
		return nil
	})
}

// sourceKey gives false for a key from MySQL that the source's types cannot
// hold. Casting it there would fail, or find some other row.
func (r *run) sourceKey(key keyID) (value.Image, bool) {
	if key < 0 {
		return nil, false
	}
	cells := r.codec.sourceKey(key)
	r.decoder.Reset(cells)
	again := r.codec.decodeKey(&r.decoder)
	_, err := r.decoder.Err()
	return cells, err == nil && again == key
}

// spareInsiders keeps the changes of rows outside the filter from the rows inside
// that have their keys. A before image that may be incomplete proves nothing, so the source is asked.
func (r *run) spareInsiders(ctx context.Context, changes []change) ([]change, error) {
	if !r.codec.hasFilter() || r.order != ccd.Ordered && r.order != ccd.Unordered {
		return changes, nil
	}
	var outsiders []*change
	var keys []keyID
	for i := range changes {
		c := &changes[i]
		if c.Doubt || c.Entry.Before == nil || c.Entry.WholeBefore || !r.filters(c.Entry.Before) {
			continue
		}
		if _, kept := r.decodeBefore(c.Entry); !kept {
			outsiders = append(outsiders, c)
			keys = append(keys, c.Old)
		}
	}
	if err := r.reread(ctx, keys); err != nil {
		return nil, err
	}
	for _, c := range outsiders {
		switch {
		case r.order == ccd.Unordered && (c.Row != nil || r.atSource[c.Old].entry == nil):
			// With no order to go by, every mention of a key counts.
			continue
		case r.atSource[c.Old].entry != nil || !vacates(c):
		case r.canMove():
			// A later change may move the row inside, with all that hangs on it.
			r.unsure = append(r.unsure, c.Old)
		default:
			continue
		}
		c.Op = ccd.Insert
		if c.Row == nil {
			c.Op = idle
		}
	}
	return slices.DeleteFunc(changes, func(c change) bool { return c.Op == idle }), nil
}

// setUnsureAside has those of r.unsure that MySQL holds re-read once the queue is empty.
func (r *run) setUnsureAside(ctx context.Context) error {
	held, err := r.heldOf(ctx, r.unsure)
	if err == nil && len(held) > 0 {
		err = r.readAside(ctx, func() []keyID { return r.unsure })
	}
	for key := range held {
		if r.aside[key] == nil {
			r.wait(step{old: key, key: key})
		}
	}
	return err
}

// rereadPlaces writes what the source has now at the keys of changes that may be from
// before a renumbering. Its reconcile does not wait for them, and they may name other records by now.
func (r *run) rereadPlaces(ctx context.Context, changes []change) error {
	if !r.w.Progress.Wary || !r.w.Table.Source.IsPlaced() {
		return nil
	}
	changes = slices.DeleteFunc(changes, func(c change) bool { return r.order > ccd.Unordered || !isChange(c.Entry) })
	var doubts []ccd.Entry
	for _, key := range r.sourceKeys(keysOf(changes)()) {
		doubts = append(doubts, ccd.DoubtKey(r.w.Table, key))
	}
	if len(doubts) == 0 {
		return nil
	}
	return r.w.Table.Shape.Apply(ctx, r.w, ccd.Unordered, doubts)
}
