package shape

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// SET K = K + 1 can be captured as 1 to 2, then 2 to 3, with two rows at 2 in between. MySQL cannot
// hold both, so such a run of key changes is written from its free end: 2 to 3, then 1 to 2.

func changesKey(c *change) bool { return c.Op == ccd.Update && c.Old != c.Key }

// findShifts fills r.shifts.
func (r *run) findShifts(changes []change) {
	r.shifts = map[*ccd.Entry]bool{}
	leaves := map[keyID]*ccd.Entry{}
	for i := len(changes) - 1; i >= 0; i-- {
		switch c := &changes[i]; {
		case changesKey(c):
			// A row that was written ahead of the queue may be this one, which then moves twice.
			next := leaves[c.Key]
			if next != nil && (!r.w.Progress.Wary || next.WholeBefore && !slices.Equal(next.Before, c.Entry.After)) {
				r.shifts[c.Entry] = true
			}
			leaves[c.Old] = c.Entry
		case len(leaves) == 0:
		case c.Op == ccd.Delete:
			delete(leaves, c.Old)
		default:
			delete(leaves, c.Key)
		}
	}
}

// unshift puts each shift that the batch holds whole into an order in which every new key is free.
func (r *run) unshift(ctx context.Context, changes []change) ([]change, error) {
	if r.order > ccd.Logged || !r.canMove() {
		return changes, nil
	}
	r.findShifts(changes)
	if len(r.shifts) == 0 || !r.plain || r.w.Progress.Wary {
		return changes, nil
	}
	var keys []keyID
	for i := range changes {
		if c := &changes[i]; changesKey(c) {
			keys = append(keys, c.Old, c.Key)
		}
	}
	slices.Sort(keys)
	taken, err := r.heldOf(ctx, slices.Compact(keys))
	if err != nil {
		return nil, err
	}
	for at := 0; at < len(changes); {
		count := 1
		if c := &changes[at]; changesKey(c) && taken[c.Key] {
			count = r.fromFreeEnd(changes[at:], taken)
		}
		for i := at; i < at+count; i++ {
			c := &changes[i]
			if vacates(c) {
				taken[c.Old] = false
			}
			if c.Row != nil {
				taken[c.Key] = true
			}
		}
		at += count
	}
	return changes, nil
}

// fromFreeEnd reorders the key changes at the head of changes, if each then finds its new key free. It gives how many it has looked at.
func (r *run) fromFreeEnd(changes []change, taken map[keyID]bool) (count int) {
	var ordered []change
	var refilled []keyID
	// onto holds the changes that wait, by their new keys, and leaving their old keys.
	onto, leaving, now := map[keyID]change{}, map[keyID]bool{}, map[keyID]bool{}
	isTaken := func(key keyID) bool {
		if is, changed := now[key]; changed {
			return is
		}
		return taken[key]
	}
	waits := func(key keyID) bool { return r.isPostponed(key) || r.endsMove(key) }
	for i, c := range changes {
		_, crowded := onto[c.Key]
		if !changesKey(&c) || c.Doubt || !isTaken(c.Old) || leaving[c.Old] || crowded || waits(c.Old) || waits(c.Key) {
			return max(i, 1)
		}
		if isTaken(c.Key) {
			onto[c.Key] = c
			leaving[c.Old] = true
			continue
		}
		for next := true; next; {
			ordered = append(ordered, c)
			freed := c.Old
			now[c.Key], now[freed] = true, false
			delete(leaving, freed)
			if c, next = onto[freed]; next {
				delete(onto, freed)
				refilled = append(refilled, freed)
			}
		}
		if len(onto) == 0 {
			r.refilled = append(r.refilled, refilled...)
			return copy(changes, ordered)
		}
	}
	return len(changes)
}

// checkRefilled has each key wait that a shift has left a row at, and the source has none or another.
// There may have been no shift, but one row that moved twice, by way of a key that a stale or a second row had.
func (r *run) checkRefilled(ctx context.Context) error {
	if len(r.refilled) == 0 {
		return nil
	}
	slices.Sort(r.refilled)
	keys := slices.DeleteFunc(slices.Compact(r.refilled), func(key keyID) bool { return !r.held[key] })
	if err := r.rereadUnlocked(ctx, keys); err != nil {
		return err
	}
	written, err := r.read(ctx, keys)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if now := r.atSource[key].row; now == nil || written[key] == nil || !r.same(written[key].row, now) {
			r.unsure = append(r.unsure, key)
		}
	}
	return nil
}

// chainMoves gives the net outcomes that form chains, as 1 to 2, 2 to 3 and 3 to 4 do, each chain from its free end.
// It takes the keys that they leave empty out of vacated.
func (r *run) chainMoves(steps []step, vacated map[keyID]bool, originOf func(keyID) (keyID, bool)) (moves []step) {
	if !r.plain || !r.canMove() || r.knot != nil || r.Keeps {
		return nil
	}
	from := map[keyID]step{}
	for _, s := range steps {
		origin, moved := originOf(s.key)
		if s.row != nil && moved && origin != s.key && r.held[origin] && !r.endsMove(origin) && !r.endsMove(s.key) {
			s.old = origin
			from[origin] = s
		}
	}
	for _, tail := range steps {
		if !vacated[tail.key] {
			continue
		}
		var chain []step
		for s, more := from[tail.key]; more; s, more = from[s.key] {
			s.follows = true
			s.refilled = len(chain) > 0
			chain = append(chain, s)
		}
		if len(chain) < 2 {
			continue
		}
		slices.Reverse(chain)
		head := &chain[0]
		head.follows = false
		head.replaces = r.held[head.key]
		if !head.replaces || r.canReplace() {
			vacated[tail.key] = false
			moves = append(moves, chain...)
		}
	}
	return moves
}

// breakChain writes a step whose new key is still taken, since the move before it has not passed.
func (r *run) breakChain(ctx context.Context, s step) error {
	err := r.write(ctx, step{old: s.key, key: s.key, row: s.row, entry: s.entry})
	if err != nil || s.refilled {
		return err
	}
	return r.write(ctx, step{old: s.old, key: s.old, entry: s.entry})
}

// writeOver stands for a replacing that MySQL refuses since the children of the two rows would collide.
// The row in the way gets the values, and the old one is deleted.
func (r *run) writeOver(ctx context.Context, s step, refusal error) error {
	err := r.try(ctx, step{old: s.key, key: s.key, row: s.row, entry: s.entry})
	if isRowFault(err) {
		return refusal
	}
	if err != nil {
		return err
	}
	return r.try(ctx, step{old: s.old, key: s.old, entry: s.entry})
}
