package shape

import (
	"cmp"
	"context"
	"maps"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// With a timestamp only, a batch may get a row's later change before the key change that brings
// the row to that key. Written so, it would make a second row, and the first would in the end be
// deleted with its children. So the key changes that it has overtaken are taken from the queue, and go with it.
// When they come up again, MySQL lacks their old keys, and they move nothing.

// withOvertaken adds those key changes to a batch, and fills r.lacks.
func (r *run) withOvertaken(ctx context.Context, changes []change) ([]change, error) {
	if r.order != ccd.Unordered || !r.mayMove() || r.w.Queued == nil || slices.ContainsFunc(r.Lookups, r.inKey) {
		return changes, nil
	}
	updates := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return c.Op != ccd.Update || !c.Doubt })
	if err := r.findLacking(ctx, updates); err != nil {
		return nil, err
	}
	early, err := r.withoutRow(ctx, changes)
	if err != nil || len(early) == 0 {
		return changes, err
	}
	overtaken := leadingTo(early, r.queuedKeyChanges(ctx, changes))
	if err := r.findLacking(ctx, overtaken); err != nil {
		return nil, err
	}
	changes = slices.Concat(overtaken, changes)
	slices.SortStableFunc(changes, byTime)
	return changes, nil
}

func byTime(a, b change) int { return cmp.Compare(a.Entry.At.Sub(b.Entry.At), 0) }

// findLacking adds to r.lacks the old keys of updates that have no row in MySQL, nor one that waits to be moved there.
func (r *run) findLacking(ctx context.Context, updates []change) error {
	keys := map[keyID]bool{}
	for _, c := range updates {
		keys[c.Old] = true
	}
	held, err := r.heldOf(ctx, slices.Sorted(maps.Keys(keys)))
	if err != nil {
		return err
	}
	if err := r.readAside(ctx, func() []keyID { return slices.Sorted(maps.Keys(keys)) }); err != nil {
		return err
	}
	for key := range keys {
		if !held[key] && !r.isMoving(key) {
			r.lacks[key] = true
		}
	}
	return nil
}

// withoutRow gives the updates whose row neither MySQL has nor the batch brings. It leaves out
// those that could make no second row, since the source has none at their key either.
func (r *run) withoutRow(ctx context.Context, changes []change) (early []change, err error) {
	if len(r.lacks) == 0 || r.w.Progress.Walk != nil && r.w.Progress.Walk.Fresh {
		// A first load has yet to copy most rows.
		return nil, nil
	}
	var inPlace []keyID
	seen := map[keyID]bool{}
	for _, c := range changes {
		if c.Op == ccd.Update && r.lacks[c.Old] && !seen[c.Old] {
			early = append(early, c)
			if !changesKey(&c) {
				inPlace = append(inPlace, c.Key)
			}
		}
		if c.Row != nil {
			seen[c.Key] = true
		}
	}
	err = r.rereadUnlocked(ctx, inPlace)
	return slices.DeleteFunc(early, func(c change) bool { return !changesKey(&c) && r.atSource[c.Key].entry == nil }), err
}

// queuedKeyChanges gives the key changes at the head of the queue, less the batch's own, by their new keys and oldest first.
func (r *run) queuedKeyChanges(ctx context.Context, batch []change) map[keyID][]change {
	onto := map[keyID][]change{}
	own := map[keyID][]change{}
	for _, c := range batch {
		if changesKey(&c) {
			own[c.Key] = append(own[c.Key], c)
		}
	}
	entries, _ := r.w.Queued(ctx)
	for i := range entries {
		e := &entries[i]
		if e.Op != ccd.Update || e.Before == nil || e.After == nil || r.filters(e.After) {
			continue
		}
		old, badOld := r.decodeKey(e.Before)
		key, badNew := r.decodeKey(e.After)
		isOwn := slices.ContainsFunc(own[key], func(c change) bool { return c.Old == old && c.Entry.At == e.At })
		if badOld == nil && badNew == nil && old != key && !isOwn {
			// It needs no row, since both its keys are re-read.
			onto[key] = append(onto[key], change{Op: ccd.Update, Old: old, Key: key, Doubt: true, Entry: e})
		}
	}
	return onto
}

// leadingTo follows each change's row back through the queued key changes.
func leadingTo(changes []change, onto map[keyID][]change) (earlier []change) {
	for _, c := range changes {
		for {
			candidates := onto[c.Old]
			last := len(candidates) - 1
			for last >= 0 && byTime(candidates[last], c) > 0 {
				last--
			}
			if last < 0 {
				break
			}
			found := candidates[last]
			onto[c.Old] = slices.Delete(candidates, last, last+1)
			earlier = append(earlier, found)
			c = found
		}
	}
	slices.Reverse(earlier)
	return earlier
}
