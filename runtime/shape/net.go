package shape

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// outcome is where a batch leaves one key.
type outcome struct {
	key keyID
	// row is nil if the key is left absent.
	row   tableRow
	entry *ccd.Entry
	doubt bool
	// origin is the key that the row had before the batch, if it has moved.
	origin keyID
	moved  bool
	// reborn is true if the row is not the one that the target may hold at the key.
	reborn bool
	// fresh is true if the key's first change is an insert.
	fresh bool
	// vanished is true if the changes leave a row that the source no longer has there.
	vanished bool
	// refilled is true if the changes surely end with a delete, and the source has a row there again.
	refilled bool
	// changed is false if the key is only to be re-read, as for a repair.
	changed bool
}

// net reduces changes to one outcome a key, in order of first mention.
// movesOn gives the new keys of deletes that stand for key changes, and lacks the keys from which no row can move.
func net(order ccd.Order, changes []change, movesOn map[*ccd.Entry]keyID, lacks map[keyID]bool) ([]outcome, map[keyID]int) {
	outcomes := make([]outcome, 0, len(changes))
	index := make(map[keyID]int, len(changes))
	touch := func(key keyID, row tableRow, c *change) *outcome {
		i, seen := index[key]
		if !seen {
			i, index[key] = len(outcomes), len(outcomes)
			outcomes = append(outcomes, outcome{key: key, fresh: c.Op == ccd.Insert})
		}
		o := &outcomes[i]
		o.row, o.entry = row, c.Entry
		o.changed = o.changed || order != ccd.Current && isChange(c.Entry)
		o.doubt = o.doubt || c.Doubt || seen && order == ccd.Unordered
		return o
	}
	for i := range changes {
		c := &changes[i]
		key, moves := c.Key, c.Op == ccd.Update && c.Old != c.Key
		if c.Op == ccd.Delete && len(movesOn) > 0 {
			key, moves = movesOn[c.Entry]
		}
		switch {
		case c.Op == ccd.Delete && !moves:
			// A key that is only to be re-read has lost no row.
			if o := touch(c.Old, nil, c); isChange(c.Entry) {
				o.moved, o.reborn = false, true
			}
		case moves:
			from := touch(c.Old, nil, c)
			if lacks[c.Old] && !from.moved {
				// The row may be at the new key already, and move on from there.
				touch(key, c.Row, c)
				continue
			}
			origin, moved := c.Old, !from.reborn
			if from.moved {
				origin, moved = from.origin, true
			}
			from.moved, from.reborn = false, true
			to := touch(key, c.Row, c)
			to.origin, to.moved, to.reborn = origin, moved, true
		default:
			touch(c.Key, c.Row, c)
		}
	}
	return outcomes, index
}

// settle replaces each outcome that is in doubt with what the source has.
//
// A key that a batch leaves absent is always in doubt. A statement that shifts
// keys is journaled as 1 to 2, then 2 to 3, and the second change, perhaps in
// another batch, looks as if it empties 2.
func (r *run) settle(ctx context.Context, order ccd.Order, outcomes []outcome) error {
	var keys []keyID
	for i := range outcomes {
		o := &outcomes[i]
		o.refilled = o.changed && o.row == nil && !o.doubt && order == ccd.Ordered
		if o.doubt = o.doubt || o.row == nil && order != ccd.Current; o.doubt {
			keys = append(keys, o.key)
		}
	}
	if err := r.rereadUnlocked(ctx, append(keys, r.askToo...)); err != nil {
		return err
	}
	for i := range outcomes {
		if o := &outcomes[i]; o.doubt {
			found := r.atSource[o.key]
			o.vanished = o.changed && o.row != nil && found.entry == nil
			o.refilled = o.refilled && found.row != nil && found.bad == nil
			if o.row = found.row; found.entry != nil {
				o.entry = found.entry
			}
		}
	}
	return nil
}

// planNet prepares to write each key's outcome. If arranged, it does so by what the target holds, with key changes as UPDATEs.
func (r *run) planNet(ctx context.Context, order ccd.Order, changes []change, arranged bool) (plan, error) {
	outcomes, index := net(order, changes, r.movesOn, r.lacks)
	if order == ccd.Current && len(outcomes) < len(changes) {
		if err := r.rejectTwins(ctx, changes); err != nil {
			return plan{}, err
		}
	}
	if err := r.settle(ctx, order, outcomes); err != nil {
		return plan{}, err
	}
	kept := map[keyID]bool{}
	if arranged && r.canMove() {
		if err := r.keepMovedOn(ctx, outcomes, index, kept); err != nil {
			return plan{}, err
		}
	}
	if err := r.keepMoving(ctx, order, outcomes, kept); err != nil {
		return plan{}, err
	}
	steps := make([]step, 0, len(outcomes))
	for i := range outcomes {
		o := &outcomes[i]
		bad := r.atSource[o.key].bad
		switch locked := r.atSource[o.key].locked; {
		case kept[o.key]:
		case locked != nil && o.doubt && o.moved && r.SourceOrder:
			// Its origin would be deleted, with all that hangs on it.
			return plan{}, locked
		case locked != nil && o.doubt:
			if err := r.awaitLock(o.key); err != nil {
				return plan{}, err
			}
		case order == ccd.Sweep && (o.row != nil || bad != nil):
		case order == ccd.Sweep && r.aside[o.key] != nil, !o.changed && r.endsMove(o.key):
			// A reconcile or a repair would make an insert and a delete of a key change that waits.
		case o.vanished && r.canMove():
			// The change that took the row away is still queued, and may be a key change.
			r.unsure = append(r.unsure, o.key)
		case o.refilled && r.mayMove():
			r.postponeRefilled(o.key)
		case bad != nil && o.doubt:
			if err := r.w.Reject(ctx, o.entry, bad); err != nil {
				return plan{}, err
			}
		default:
			steps = append(steps, step{old: o.key, key: o.key, row: o.row, entry: o.entry, fresh: o.fresh || r.w.FirstCopy})
		}
	}
	if arranged {
		current, err := r.readHeld(ctx, steps)
		if err != nil {
			return plan{}, err
		}
		steps = r.arrange(steps, current, func(key keyID) (keyID, bool) { return outcomes[index[key]].origin, outcomes[index[key]].moved })
	}
	steps, err := r.mergeFree(ctx, steps)
	if err != nil {
		return plan{}, err
	}
	if err := r.lockSteps(ctx, steps); err != nil {
		return plan{}, err
	}
	// Most steps of a large batch have one verb, and queuing them must not copy them again and again.
	if len(steps) > 0 {
		v := r.verbOf(steps[len(steps)/2])
		r.queues[v] = slices.Grow(r.queues[v], len(steps))
	}
	return r.planSteps(steps), nil
}

// rejectTwins makes a bad row of each source row whose key a later one has too.
func (r *run) rejectTwins(ctx context.Context, changes []change) error {
	for _, c := range twinsOf(changes) {
		if err := r.w.Reject(ctx, c.Entry, severalRows(ccd.Data)); err != nil {
			return err
		}
	}
	return nil
}

// twinsOf gives the rows that were read from the source, and that a later one with the same key hides.
func twinsOf(changes []change) (hidden []*change) {
	last := map[keyID]*change{}
	for i := range changes {
		c := &changes[i]
		if c.Row == nil || c.Doubt {
			continue
		}
		if last[c.Key] != nil {
			hidden = append(hidden, last[c.Key])
		}
		last[c.Key] = c
	}
	return hidden
}

func severalRows(class ccd.Class) *ccd.Problem {
	return &ccd.Problem{
		Class: class, What: "the source has several rows with one key, and MySQL can hold only one of them",
		Remedy: "Name a key that is unique in ccdgen.yaml, or run ccdgen introspect if the table's key has changed",
	}
}

func (r *run) planSteps(steps []step) plan {
	return plan{len(steps), func(ctx context.Context, i int) error { return r.write(ctx, steps[i]) }}
}

// readHeld gives the rows that the target holds at the keys of steps, and sets r.held.
func (r *run) readHeld(ctx context.Context, steps []step) (map[keyID]*targetRow, error) {
	keys := make([]keyID, len(steps))
	for i, s := range steps {
		keys[i] = s.key
	}
	if err := r.lookUp(ctx, steps); err != nil {
		return nil, err
	}
	current, err := r.read(ctx, keys)
	r.holdOnly(current)
	return current, err
}

func (r *run) holdOnly(current map[keyID]*targetRow) {
	r.held = make(map[keyID]bool, len(current))
	for key := range current {
		r.held[key] = true
	}
}

// arrange fits net outcomes to a table that has things of its own. A row that
// ends under a new key is moved there from its origin, a row that is right already
// is left alone, and deletes go first, since they free unique values.
func (r *run) arrange(steps []step, current map[keyID]*targetRow, originOf func(keyID) (keyID, bool)) []step {
	vacated := map[keyID]bool{}
	for _, s := range steps {
		vacated[s.key] = s.row == nil
	}
	var deletes []step
	writes := r.chainMoves(steps, vacated, originOf)
	chained := make(map[keyID]bool, len(writes))
	for _, s := range writes {
		chained[s.key] = true
	}
	for _, s := range steps {
		now, held := current[s.key]
		if s.row == nil || chained[s.key] {
			continue
		}
		origin, moved := originOf(s.key)
		moved = moved && vacated[origin]
		s.replaces = held && moved && r.held[origin] && r.canReplace()
		switch {
		case s.replaces, !held && moved && (r.held[origin] || r.isMoving(origin)):
			s.old, vacated[origin] = origin, false
		case held && now.intact && r.same(now.row, s.row) && !r.mayFindLater(s.row):
			r.supersede(s)
			continue
		}
		writes = append(writes, s)
	}
	for _, s := range steps {
		if vacated[s.key] {
			deletes = append(deletes, s)
		}
	}
	return append(deletes, writes...)
}
