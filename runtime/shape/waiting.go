package shape

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// asideTx gives the transaction's further methods. One that a user has wrapped
// lacks them, and keeps only the keys.
func (r *run) asideTx() knot.Tx {
	if tx, ok := r.w.Tx.(knot.Tx); ok {
		return tx
	}
	return keysOnly{r.w.Tx}
}

type keysOnly struct{ ccd.Tx }

func (k keysOnly) Aside(ctx context.Context, table string, keys []value.Image) ([]*knot.Aside, error) {
	noted, err := k.Noted(ctx, table, ccd.Waiting, keys)
	found := make([]*knot.Aside, len(keys))
	for i, is := range noted {
		if is {
			found[i] = &knot.Aside{Key: keys[i]}
		}
	}
	return found, err
}

func (k keysOnly) SetAside(ctx context.Context, table string, aside []*knot.Aside) error {
	keys := make([]value.Image, len(aside))
	for i, a := range aside {
		keys[i] = a.Key
	}
	_, err := k.SetNotes(ctx, table, ccd.Waiting, keys, nil)
	return err
}

func (k keysOnly) Unchecked(_ context.Context, write func() error) error { return write() }

// readAside learns which of some keys wait. Only a mirror has such keys.
func (r *run) readAside(ctx context.Context, keysOf func() []keyID) error {
	if r.aside == nil {
		r.aside = map[keyID]*knot.Aside{}
		r.stored = map[keyID]*knot.Aside{}
	}
	if r.w.Progress.Waiting == 0 || r.causes != nil {
		return nil
	}
	keys := slices.DeleteFunc(keysOf(), func(key keyID) bool {
		_, known := r.aside[key]
		return known
	})
	found, err := r.asideTx().Aside(ctx, r.w.Table.Name, r.sourceKeys(keys))
	for i, a := range found {
		if a != nil {
			r.aside[keys[i]] = a
			r.stored[keys[i]] = a
		}
	}
	return err
}

// wait sets a step aside.
func (r *run) wait(s step) {
	if r.knot != nil {
		r.knot.refused[s.key] = true
		return
	}
	r.noteCause(s)
	postponed := r.isBusy(s) && (s.old != s.key || s.row == nil && s.entry != nil)
	a := r.asideOf(s, postponed)
	a.Held = s.row == nil && r.held[s.key] && slices.ContainsFunc(r.Lookups, r.inKey)
	if s.old != s.key {
		vacated := r.asideOf(step{key: s.old, entry: s.entry}, postponed)
		if postponed {
			vacated.To = a.Key
		}
		vacated.Moves = r.Carries || r.adapts
		put(&r.undo, r.aside, s.old, vacated)
		if vacated.Moves {
			a.From = r.codec.sourceKey(s.old)
		}
	}
	put(&r.undo, r.aside, s.key, a)
}

// noteCause records what a step waits for, so that a message can name the table.
func (r *run) noteCause(s step) {
	awaits := &r.w.Progress.Awaits
	// A step may also wait for a busy row that holds its unique value.
	awaits.Busy = awaits.Busy || len(r.busy) > 0 || r.isBusy(s)
	if r.isBusy(s) {
		return
	}
	if r.behind[s.key] {
		awaits.Queued = true
		return
	}
	table := ""
	for i, found := range r.found.ofRow[s.row] {
		if l := r.Lookups[i]; table == "" && found == notFound && !l.OrNull {
			table = l.Table
		}
	}
	*awaits = awaits.With(table)
}

// asideOf keeps the row too, if it may have to be written as it is now: where there is no source to ask, or ahead of a later change.
func (r *run) asideOf(s step, postponed bool) *knot.Aside {
	a := &knot.Aside{Key: r.codec.sourceKey(s.key), Postponed: postponed}
	switch {
	case s.row == nil:
		a.Deleted = r.w.Unsourced
	case r.w.Unsourced || postponed:
		if key := r.w.Table.Source.MaskKey; key != nil {
			a.Sealed = key.Seal(s.entry.After)
		} else {
			a.Row = s.entry.After
		}
		for _, c := range r.w.Table.Source.Columns {
			a.Columns = append(a.Columns, c.Name)
		}
	}
	return a
}

// keptRow gives the row that was kept with a key. It is not known if the table has gained a column since, or has another key for its masks.
func (r *run) keptRow(a *knot.Aside) (found sourceRow, known bool) {
	if a == nil {
		return found, false
	}
	row := a.Row
	if a.Sealed != nil {
		row = r.w.Table.Source.MaskKey.Open(a.Sealed)
	}
	if row == nil {
		return found, a.Deleted
	}
	image := make(value.Image, len(r.w.Table.Source.Columns))
	for i, c := range r.w.Table.Source.Columns {
		at := slices.Index(a.Columns, c.Name)
		if at < 0 {
			return found, false
		}
		image[i] = row[at]
	}
	found = sourceRow{row: r.codec.newRow(), entry: &ccd.Entry{Op: ccd.Refresh, After: image}}
	var kept bool
	if kept, found.bad = r.decodeRow(image, found.row); !kept {
		found.row = nil
	}
	return found, true
}

// supersede ends the wait of the keys that a later step writes.
func (r *run) supersede(s step) {
	if len(r.aside) > 0 {
		put(&r.undo, r.aside, s.old, nil)
		put(&r.undo, r.aside, s.key, nil)
	}
}

// isMoving reports whether a key's row is still at an earlier key, and waits to be moved.
func (r *run) isMoving(key keyID) bool {
	return r.aside[key] != nil && r.aside[key].From != nil && !r.held[key]
}

// endsMove reports whether a key is at either end of a key change that waits.
func (r *run) endsMove(key keyID) bool {
	return r.isMoving(key) || r.aside[key] != nil && r.aside[key].Moves
}

// followMove has a step wait with the key change of its row, and reports false if there is none.
func (r *run) followMove(s step) bool {
	if len(r.aside) == 0 || s.row == nil || !r.isMoving(s.old) || r.held[s.key] {
		return false
	}
	a := r.asideOf(s, s.old == s.key && r.isPostponed(s.old))
	a.From = r.aside[s.old].From
	put(&r.undo, r.aside, s.old, nil)
	put(&r.undo, r.aside, s.key, a)
	return true
}

// waitToMove stands for a key change that cannot be written, and whose row has
// left its new key too. The row stays where it is, with all that hangs on it,
// until the later change says where it goes. It reports false if there is nothing to keep.
func (r *run) waitToMove(old, key keyID) bool {
	from := r.codec.sourceKey(old)
	switch {
	case !r.canMove() || r.held[key]:
		return false
	case !r.Carries && slices.ContainsFunc(r.w.Table.Target.ForeignKeys, func(k ccd.ForeignKey) bool { return k.Replicated }):
		// The children of other sites need the old row and the new one together.
		return false
	case r.isMoving(old):
		from = r.aside[old].From
		put(&r.undo, r.aside, old, nil)
	case r.held[old]:
		put(&r.undo, r.aside, old, &knot.Aside{Key: from, Moves: true})
	default:
		return false
	}
	put(&r.undo, r.aside, key, &knot.Aside{Key: r.codec.sourceKey(key), From: from})
	return true
}

// followRejected takes a waiting key change on to the new key of a change that was
// rejected. Left at a key that the source has no more, it would end as a delete.
func (r *run) followRejected(ctx context.Context, changes []change) error {
	if len(r.rejected) == 0 || !r.canAsk() {
		return nil
	}
	// The note at a key that a change has landed on may be another row's.
	landed := map[keyID]bool{}
	for _, c := range changes {
		landed[c.Key] = landed[c.Key] || c.Row != nil
	}
	for _, e := range r.rejected {
		if e.Op != ccd.Update {
			continue
		}
		old, badOld := r.decodeKey(e.Before)
		key, badNew := r.decodeKey(e.After)
		if badOld != nil || badNew != nil || old == key || landed[old] {
			continue
		}
		if err := r.readAside(ctx, func() []keyID { return []keyID{old, key} }); err != nil {
			return err
		}
		if r.isMoving(old) && r.waitToMove(old, key) {
			// So may one from an earlier batch, and the key is re-read all the same.
			r.aside[old] = &knot.Aside{Key: r.codec.sourceKey(old)}
		}
	}
	return nil
}

// holderWillGo reports, where there is no source to ask, whether a later change may
// take a step's unique value from the row that holds it. Once the queue is empty,
// that is so only if the source cannot have both rows, or the holder waits too.
func (r *run) holderWillGo(ctx context.Context, s step) (bool, error) {
	holders, err := r.holdersOf(ctx, s)
	if err != nil || len(holders) == 0 {
		return false, err
	}
	if r.knot == nil || r.UniqueAtSource {
		return true, nil
	}
	err = r.readAside(ctx, func() []keyID { return slices.Clone(holders) })
	return !slices.ContainsFunc(holders, func(key keyID) bool { return r.aside[key] == nil }), err
}

// saveAside stores the waiting keys in the transaction of the rows that they are about.
func (r *run) saveAside(ctx context.Context) error {
	var remove []value.Image
	var add []*knot.Aside
	for key, a := range r.aside {
		if a == r.stored[key] {
			continue
		}
		switch {
		case r.stored[key] != nil:
			remove = append(remove, r.stored[key].Key)
		case r.w.Progress.Waiting > 0:
			// The key may have a note that this batch had no cause to read, and must not count twice.
			remove = append(remove, a.Key)
		}
		if a != nil {
			add = append(add, a)
		}
	}
	removed, err := r.w.Tx.SetNotes(ctx, r.w.Table.Name, ccd.Waiting, nil, remove)
	if err != nil || len(add) == 0 && removed == 0 {
		return err
	}
	if err := r.asideTx().SetAside(ctx, r.w.Table.Name, add); err != nil {
		return err
	}
	return r.countWaiting(ctx, removed+int64(len(add)))
}

// countWaiting changes the count of waiting keys, but never to none while a note is left.
// Another job of the site may have made those that were removed, as a load by a second deploy.yaml does.
func (r *run) countWaiting(ctx context.Context, change int64) error {
	r.w.Progress.Waiting += change
	if r.w.Progress.Waiting > 0 {
		return nil
	}
	left, err := r.w.Tx.Notes(ctx, r.w.Table.Name, ccd.Waiting, nil, 1)
	r.w.Progress.Waiting = int64(len(left))
	if len(left) == 0 {
		r.w.Progress.Awaits = knot.Causes{}
		r.w.Progress.Locked = false
		r.w.Progress.Unread = false
	}
	return err
}
