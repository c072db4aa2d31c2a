package shape

import (
	"cmp"
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// With a timestamp only, a batch may get a change before the key change that brings its row, or that
// frees its key. Written so, it would make a second row or write over another, and a row would in the end be
// deleted with its children. So the key changes that it has overtaken are taken from the queue, and go with it.
// When they come up again they move nothing, unless another row has taken their old key.

// withOvertaken adds those key changes to a batch, and fills r.lacks.
func (r *run) withOvertaken(ctx context.Context, changes []change) ([]change, error) {
	if r.order != ccd.Unordered || !r.mayMove() || r.w.Queued == nil || slices.ContainsFunc(r.Lookups, r.inKey) {
		return changes, nil
	}
	if err := r.findLacking(ctx, changes); err != nil {
		return nil, err
	}
	if walk := r.w.Progress.Walk; walk != nil && walk.Fresh {
		// A first load has yet to copy most rows.
		return changes, nil
	}
	early, err := r.outOfTurn(ctx, changes)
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

func isDoubtfulUpdate(c *change) bool { return c.Op == ccd.Update && c.Doubt }

// findLacking adds to r.lacks the keys of doubtful updates that have no row in MySQL, nor one that waits to be moved there.
func (r *run) findLacking(ctx context.Context, changes []change) error {
	var keys []keyID
	for i := range changes {
		if c := &changes[i]; isDoubtfulUpdate(c) {
			keys = append(keys, c.Old, c.Key)
		}
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	held, err := r.heldOf(ctx, keys)
	if err != nil {
		return err
	}
	if err := r.readAside(ctx, func() []keyID { return slices.Clone(keys) }); err != nil {
		return err
	}
	for _, key := range keys {
		if !held[key] && !r.isMoving(key) {
			r.lacks[key] = true
		}
	}
	return nil
}

// outOfTurn gives the updates that would find no row at their old key, or one at their new key.
// It leaves out those that could make no second row: their key waits, the batch inserts it, or the source lacks it too.
func (r *run) outOfTurn(ctx context.Context, changes []change) (early []change, err error) {
	empty := map[keyID]bool{}
	isEmpty := func(key keyID) bool {
		if is, changed := empty[key]; changed {
			return is
		}
		return r.lacks[key]
	}
	inserted := map[keyID]bool{}
	for _, c := range changes {
		if c.Op == ccd.Insert {
			inserted[c.Key] = true
		}
	}
	var inPlace []keyID
	for i := range changes {
		c := &changes[i]
		switch {
		case !isDoubtfulUpdate(c):
		case changesKey(c) && (isEmpty(c.Old) || !isEmpty(c.Key)):
			early = append(early, *c)
		case !changesKey(c) && isEmpty(c.Key) && r.aside[c.Key] == nil && !inserted[c.Key]:
			early = append(early, *c)
			inPlace = append(inPlace, c.Key)
		}
		if vacates(c) {
			empty[c.Old] = true
		}
		if c.Row != nil {
			empty[c.Key] = false
		}
		if key, moves := r.movesOn[c.Entry]; moves {
			empty[key] = false
		}
	}
	err = r.rereadUnlocked(ctx, inPlace)
	return slices.DeleteFunc(early, func(c change) bool { return !changesKey(&c) && r.atSource[c.Key].entry == nil }), err
}

// queuedKeyChanges gives the key changes at the head of the queue, less the batch's own.
func (r *run) queuedKeyChanges(ctx context.Context, batch []change) (queued []change) {
	type departure struct {
		key keyID
		at  value.Timestamp
	}
	own := map[departure]bool{}
	for i := range batch {
		if c := &batch[i]; vacates(c) {
			own[departure{c.Old, c.Entry.At}] = true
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
		if badOld == nil && badNew == nil && old != key && !own[departure{old, e.At}] {
			// It needs no row, since both its keys are re-read.
			queued = append(queued, change{Op: ccd.Update, Old: old, Key: key, Doubt: true, Entry: e})
		}
	}
	return queued
}

// leadingTo gives the queued key changes that come before one of some changes and share a key with it, and so on back.
func leadingTo(changes, queued []change) (earlier []change) {
	// until holds the last time at which each key is needed.
	until := map[keyID]value.Timestamp{}
	isNeeded := func(key keyID, at value.Timestamp) bool {
		last, needed := until[key]
		return needed && at.Sub(last) <= 0
	}
	need := func(c change) {
		for _, key := range []keyID{c.Old, c.Key} {
			if !isNeeded(key, c.Entry.At) {
				until[key] = c.Entry.At
			}
		}
	}
	for _, c := range changes {
		need(c)
	}
	slices.SortStableFunc(queued, byTime)
	for _, c := range slices.Backward(queued) {
		if isNeeded(c.Old, c.Entry.At) || isNeeded(c.Key, c.Entry.At) {
			need(c)
			earlier = append(earlier, c)
		}
	}
	slices.Reverse(earlier)
	return earlier
}
