package shape

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Where a lookup is in the key, MySQL gives a key's codes from the other table, and
// then its ids. A stray is such a key that no codes lead back to, as when the other
// table has lost the row. The source cannot have it, so it goes by its ids.

func isStray(key value.Image) bool {
	return slices.ContainsFunc(key, func(c value.Cell) bool { return strings.HasPrefix(c.Text, ccd.StrayMark) })
}

// strays is a rowCodec that knows such keys too. Their ids are negative.
type strays struct {
	rowCodec
	// cells holds each one's cells, and rest a Key with its other fields, at -1 - id.
	cells []value.Image
	rest  []keyID
	ids   map[string]keyID
}

func (s *strays) encodeKey(e *value.Encoder, key keyID) {
	if key < 0 {
		key = s.rest[-1-key]
	}
	s.rowCodec.encodeKey(e, key)
}

func (s *strays) sourceKey(key keyID) value.Image {
	if key < 0 {
		return slices.Clone(s.cells[-1-key])
	}
	return s.rowCodec.sourceKey(key)
}

// strayKey reads cells that asStray gave.
func (r *run) strayKey(cells value.Image) keyID {
	all := r.codec.(*strays)
	name := fmt.Sprintf("%#v", cells)
	if key, known := all.ids[name]; known {
		return key
	}
	r.decoder.Reset(cells)
	all.rest = append(all.rest, all.scanKey(&r.decoder))
	all.cells = append(all.cells, slices.Clone(cells))
	key := keyID(-len(all.cells))
	all.ids[name] = key

	ids := make([]id, len(r.Lookups))
	for i, l := range r.Lookups {
		if r.inKey(l) {
			ids[i] = r.storedID(l, value.Cell{Text: strings.TrimPrefix(cells[r.keyFieldAt(l.Field)].Text, ccd.StrayMark)})
		}
	}
	r.found.ofKey[key] = ids
	return key
}

// idCells gives, by Lookup, the cells of ids that follow a key's own. Those of the lookups outside the key are left NULL.
func (r *run) idCells(selected value.Image) value.Image {
	cells, next := make(value.Image, len(r.Lookups)), len(r.keyAt)
	for i, l := range r.Lookups {
		cells[i].Null = true
		if r.inKey(l) {
			cells[i] = selected[next]
			next++
		}
	}
	return cells
}

// asStray puts the ids of a key from MySQL in the places of its codes.
func (r *run) asStray(selected value.Image) value.Image {
	key, ids := slices.Clone(selected[:len(r.keyAt)]), r.idCells(selected)
	for i, at := range r.keyAt {
		if l := r.lookupInto(&r.w.Table.Source.Columns[at]); l >= 0 && !ids[l].Null {
			key[i] = value.Cell{Text: ccd.StrayMark + ids[l].Text}
		}
	}
	return key
}

// lacksCode reports whether the other table gave no code for an id in a key from MySQL.
func (r *run) lacksCode(selected value.Image) bool {
	ids := r.idCells(selected)
	lacks := false
	for i, l := range r.Lookups {
		if r.inKey(l) && ids[i].Null {
			return false
		}
		lacks = lacks || r.inKey(l) && selected[r.keyFieldAt(l.Field)].Null
	}
	return lacks
}

// hasUnreadableCode reports whether the other table gave a code that no Key can hold, such as a parked one.
func (r *run) hasUnreadableCode(selected value.Image) bool {
	if !slices.ContainsFunc(r.Lookups, r.inKey) {
		return false
	}
	r.decoder.Reset(selected[:len(r.keyAt)])
	r.codec.scanKey(&r.decoder)
	i, err := r.decoder.Err()
	return err != nil && r.lookupInto(&r.w.Table.Source.Columns[r.keyAt[i]]) >= 0
}

// identify reads keys as MySQL selected them.
func (r *run) identify(ctx context.Context, selected []value.Image) ([]keyID, error) {
	keys := make([]keyID, len(selected))
	for i, cells := range selected {
		if r.lacksCode(cells) || r.hasUnreadableCode(cells) {
			cells = r.asStray(cells)
		}
		var err error
		if keys[i], err = r.scanKey(cells[:len(r.keyAt)]); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(r.Lookups, r.inKey) {
		return keys, nil
	}
	if err := r.lookUp(ctx, keySteps(keys)); err != nil {
		return nil, err
	}
	for i, cells := range selected {
		for at, cell := range r.idCells(cells) {
			if !cell.Null && r.storedID(r.Lookups[at], cell) != r.found.ofKey[keys[i]][at] {
				keys[i] = r.strayKey(r.asStray(cells))
			}
		}
	}
	return keys, nil
}

// relinked is the reason for the reconcile that noticeStrays starts.
const relinked ccd.Reason = "change of a looked-up row"

// mayHaveStrays is false until a load has begun, which will end with a sweep.
func (r *run) mayHaveStrays() bool {
	progress := r.w.Progress
	started := progress.Loaded || progress.Walk != nil && progress.Walk.Started
	return started && slices.ContainsFunc(r.Lookups, r.inKey)
}

// noticeStrays starts a reconcile if a change names a row that MySQL should hold, and its code does not lead to it.
// The other table has then lost or renumbered that code, and a delete of the row would be lost.
func (r *run) noticeStrays(ctx context.Context, changes []change) error {
	progress := r.w.Progress
	if !r.mayHaveStrays() || r.order > ccd.Unordered || !r.canAsk() {
		return nil
	}
	var suspects []*change
	var keys []keyID
	named := map[keyID]bool{}
	for i := range changes {
		c := &changes[i]
		wasThere := c.Op == ccd.Update || c.Op == ccd.Delete && c.Entry.Before != nil
		first := wasThere && !named[c.Old] && r.aside[c.Old] == nil && isChange(c.Entry)
		// What was re-read may have taken the row away already.
		unseen := vacates(c) && !progress.Wary
		if first && (unseen || r.findsNothing(c.Old)) && !r.filters(c.Entry.Before) {
			suspects = append(suspects, c)
			keys = append(keys, c.Old, c.Key)
		}
		named[c.Old] = true
		named[c.Key] = true
	}
	held, err := r.heldOf(ctx, keys)
	// A row that was renumbered with its parent is at its new key already.
	lost := func(c *change) bool { return !held[c.Old] && (c.Row == nil || !held[c.Key]) }
	if err == nil && slices.ContainsFunc(suspects, lost) {
		r.sweepStrays()
	}
	return err
}

// noticeWaitingStrays does the same for a delete whose code has stopped leading to its row while it waited.
func (p *pending) noticeWaitingStrays() {
	lost := func(n note) bool { return n.wasHeld && !n.obsolete && p.was[n.key] == nil }
	if p.canAsk() && slices.ContainsFunc(p.notes, lost) {
		p.sweepStrays()
	}
}

func (r *run) sweepStrays() {
	progress := r.w.Progress
	if progress.Walk == nil {
		progress.Reconcile(relinked)
	} else if progress.Walk.Started {
		progress.Again = true
	}
}

func (r *run) findsNothing(key keyID) bool {
	for i, l := range r.Lookups {
		if r.inKey(l) && r.found.ofKey[key][i] == notFound {
			return true
		}
	}
	return false
}
