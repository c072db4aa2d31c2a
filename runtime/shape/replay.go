package shape

import (
	"context"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// planReplay prepares to write ordered changes one after another, so that a
// row's own columns and children follow it through key changes.
//
// A re-read sees the future, and would strand them: after "delete B, rename A
// to B" the source has B, yet the old B must go. So a vacated key is re-read
// only if it is marked. A key is marked when a row lands on it while the target
// holds it, while it waits, or while a walk may not have copied it: only then can the
// source have had two rows there, of which one stays. With no source to ask, findSurvivors decides.
func (r *run) planReplay(ctx context.Context, changes []change) (plan, error) {
	var vacated []keyID
	seenVacated := map[keyID]bool{}
	add := func(list []keyID, seen map[keyID]bool, key keyID) []keyID {
		if seen[key] {
			return list
		}
		seen[key] = true
		return append(list, key)
	}
	for _, c := range changes {
		if vacates(&c) {
			vacated = add(vacated, seenVacated, c.Old)
		}
	}
	var err error
	if r.held, err = r.lockChanges(ctx, changes); err != nil {
		return plan{}, err
	}
	if r.order != ccd.Unsourced {
		if r.marks, err = r.markedOf(ctx, vacated); err != nil {
			return plan{}, err
		}
	}
	// The first re-read fetches every key that a later one could ask for.
	present := func(ctx context.Context, key keyID) (sourceRow, error) {
		if _, known := r.atSource[key]; !known {
			if err := r.rereadUnlocked(ctx, add(vacated, seenVacated, key)); err != nil {
				return sourceRow{}, err
			}
			vacated, seenVacated = nil, map[keyID]bool{}
		}
		return r.atSource[key], nil
	}
	return plan{len(changes), func(ctx context.Context, i int) error { return r.replay(ctx, &changes[i], present) }}, nil
}

func vacates(c *change) bool {
	return c.Op == ccd.Delete || c.Op == ccd.Update && c.Old != c.Key
}

func (r *run) replay(ctx context.Context, c *change, present func(context.Context, keyID) (sourceRow, error)) error {
	if len(r.aside) > 0 && r.needs(c) != nil {
		// This batch has postponed that change. A smaller one leaves the two apart.
		return errBatchIsBusy
	}
	s := step{old: c.Key, key: c.Key, row: c.Row, entry: c.Entry}
	lands := c.Row != nil && (c.Op == ccd.Insert || vacates(c))
	collides := lands && r.held[c.Key] && !r.isRefilled(c.Key)
	// Where checkVacated asks for every key, a mark is only worth its note if a row is known to be there.
	asksAll := r.plain && r.order == ccd.Ordered
	doubled := collides || lands && !asksAll && (r.aside[c.Key] != nil || r.w.Progress.Walk != nil)
	if doubled && r.order != ccd.Unsourced {
		put(&r.undo, r.marks, c.Key, true)
	}
	if !vacates(c) {
		return r.write(ctx, s)
	}

	// Rows that the filter keeps out are never held, so they mark nothing. Only
	// a whole before image tells one from the row that has taken its key.
	marked := r.marks[c.Old]
	suspect := c.Doubt || collides || marked || r.w.Progress.Wary || r.codec.hasFilter() && !c.Entry.WholeBefore
	left := step{old: c.Old, key: c.Old, entry: c.Entry}
	if marked {
		put(&r.undo, r.marks, c.Old, false)
	}
	var found sourceRow
	var err error
	if suspect && r.order != ccd.Unsourced {
		if found, err = present(ctx, c.Old); err != nil {
			return err
		}
	} else if asksAll {
		r.unasked = append(r.unasked, c.Old)
	}
	switch {
	case r.survives[c.Entry]:
	case found.locked != nil:
		err = r.awaitLock(c.Old)
	case found.bad != nil:
		err = r.w.Reject(ctx, found.entry, found.bad)
	case found.row != nil:
		left.row, left.entry = found.row, found.entry
		err = r.write(ctx, left)
	case c.Row != nil && (r.held[c.Old] || r.isMoving(c.Old)) && !collides && (r.SourceOrder || r.canMove()):
		s.old = c.Old
	case collides && r.held[c.Old] && r.mayReplace(c):
		s.old, s.replaces = c.Old, true
	case c.Row == nil && r.awaitNextMove(c):
	default:
		err = r.write(ctx, left)
	}
	if err != nil || c.Row == nil {
		return err
	}
	return r.write(ctx, s)
}

// awaitNextMove keeps the row of a change in r.movesOn, and reports false for any other delete.
func (r *run) awaitNextMove(c *change) bool {
	key, moves := r.movesOn[c.Entry]
	return moves && r.waitToMove(c.Old, key)
}

func (r *run) markedOf(ctx context.Context, keys []keyID) (map[keyID]bool, error) {
	noted, err := r.w.Tx.Noted(ctx, r.w.Table.Name, ccd.Marked, r.sourceKeys(keys))
	marked := map[keyID]bool{}
	for i, is := range noted {
		if is {
			marked[keys[i]] = true
		}
	}
	return marked, err
}

func (r *run) sourceKeys(keys []keyID) []value.Image {
	images := make([]value.Image, len(keys))
	for i, key := range keys {
		images[i] = r.codec.sourceKey(key)
	}
	return images
}

// saveMarks stores marks in the transaction of the rows that they are about.
func (r *run) saveMarks(ctx context.Context) error {
	var mark, unmark []keyID
	for key, marked := range r.marks {
		if marked {
			mark = append(mark, key)
		} else {
			unmark = append(unmark, key)
		}
	}
	_, err := r.w.Tx.SetNotes(ctx, r.w.Table.Name, ccd.Marked, r.sourceKeys(mark), r.sourceKeys(unmark))
	return err
}
