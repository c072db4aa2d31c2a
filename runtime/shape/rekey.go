package shape

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
)

// rowsWorthRekeying is where Rekey makes up for the two statements that follow it.
const rowsWorthRekeying = 4

// rekey changes the keys of many rows at once, and then writes their values. It gives the steps that it has not written.
func (r *run) rekey(ctx context.Context, steps []step) ([]step, error) {
	if r.Rekey == nil || len(steps) < rowsWorthRekeying {
		return steps, nil
	}
	for some := range slices.Chunk(steps, checksPerStatement) {
		if err := r.exec(ctx, r.Rekey, some, 0); err != nil {
			return nil, err
		}
	}
	// The upsert would put a second row beside one that the join has missed.
	missed, err := r.heldOf(ctx, oldKeys(steps))
	if err != nil {
		return nil, err
	}
	var moved, left []step
	for _, s := range steps {
		if missed[s.old] {
			left = append(left, s)
			continue
		}
		s.old = s.key
		moved = append(moved, s)
	}
	return left, r.execute(ctx, update, moved)
}

func oldKeys(steps []step) []keyID {
	keys := make([]keyID, len(steps))
	for i, s := range steps {
		keys[i] = s.old
	}
	return keys
}

// A key change may find its new key taken: by a row that a re-read or a reconcile has brought ahead of
// the queue, or by one that has yet to move on. Writing over that row and deleting the old one would delete
// the old one's children. So the row in the way is deleted unchecked, which leaves its children for the one that comes.

// canReplace is true if no child and no trigger could tell the row that comes from the one in the way.
func (r *run) canReplace() bool {
	_, unchecks := r.w.Tx.(knot.Tx)
	if !unchecks || !r.adapts || r.hasTriggers() || r.Keeps || len(r.Lookups) > 0 || r.novelties.Unique != "" {
		return false
	}
	// A child may refer to an id of MySQL's own.
	target := &r.w.Table.Target
	return !slices.ContainsFunc(slices.Concat(target.Unique...), func(column string) bool { return slices.Contains(target.Own, column) })
}

// mayReplace is canReplace for a change that is replayed. In a table that was generated for source order,
// only a reconcile or a repair writes ahead, and replicated children may still need the old row.
func (r *run) mayReplace(c *change) bool {
	joined := slices.ContainsFunc(r.w.Table.Target.ForeignKeys, func(k ccd.ForeignKey) bool { return k.Replicated })
	mayBeAhead := r.plain || r.w.Progress.Wary && r.order != ccd.Unsourced && !joined
	return mayBeAhead && !r.shifts[c.Entry] && r.canReplace()
}

// clearWay deletes the rows that key changes replace.
func (r *run) clearWay(ctx context.Context, steps []step) error {
	var inWay []step
	for _, s := range steps {
		if s.replaces {
			inWay = append(inWay, step{old: s.key, key: s.key})
		}
	}
	if inWay == nil {
		return nil
	}
	return r.asideTx().Unchecked(ctx, func() error { return r.exec(ctx, r.Delete, inWay, 0) })
}

// keepMovedOn has each key change wait whose row could not be re-read at its new key: it is locked, bad, or has
// moved on by a change that is still queued. It adds their keys to kept. The net effect would be to delete the row.
func (r *run) keepMovedOn(ctx context.Context, outcomes []outcome, index map[keyID]int, kept map[keyID]bool) (err error) {
	var moves []step
	var keys []keyID
	for _, o := range outcomes {
		if !o.moved || !o.changed || o.row != nil || o.origin == o.key {
			continue
		}
		if left := r.atSource[o.origin]; outcomes[index[o.origin]].row == nil && left.entry == nil && left.locked == nil {
			moves = append(moves, step{old: o.origin, key: o.key})
			keys = append(keys, o.origin, o.key)
		}
	}
	if moves == nil {
		return nil
	}
	if r.held, err = r.heldOf(ctx, keys); err != nil {
		return err
	}
	for _, s := range moves {
		if kept[s.old] || kept[s.key] || !r.waitToMove(s.old, s.key) {
			continue
		}
		kept[s.old], kept[s.key] = true, true
		if r.atSource[s.key].locked != nil {
			err = r.awaitLock(s.key)
		}
	}
	return err
}

// noteMovedTo takes the hint of a reject that is retried: see ccd.Entry.
func (r *run) noteMovedTo(e *ccd.Entry) {
	if e.Op != ccd.Delete || isChange(e) || e.After == nil || !r.canMove() {
		return
	}
	if key, bad := r.decodeKey(e.After); bad == nil {
		r.movesOn[e] = key
	}
}
