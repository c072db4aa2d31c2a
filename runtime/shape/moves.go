package shape

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// A key change that waits has a note at each end. Written apart, they would be
// an insert and a delete, and the delete would take the shop's rows with it.

// wholeMoves gives a page of the waiting keys both ends of each key change, or neither. The old key goes with the new one.
func (p *pending) wholeMoves(ctx context.Context, page []*knot.Aside) ([]*knot.Aside, error) {
	if int64(len(page)) >= p.w.Progress.Waiting {
		return page, nil
	}
	var origins []value.Image
	for _, a := range page {
		if a.From != nil {
			origins = append(origins, a.From)
		}
	}
	found, err := p.asideTx().Aside(ctx, p.w.Table.Name, origins)
	page = slices.DeleteFunc(page, func(a *knot.Aside) bool { return a.Moves })
	found = slices.DeleteFunc(found, func(a *knot.Aside) bool { return a == nil || !a.Moves })
	return append(page, found...), err
}

// plannedMove gives the waiting key change that is about to take a row from its key.
// Were the row deleted to make room, that change would find nothing to move.
func (r *run) plannedMove(key keyID) (s step, moves bool) {
	if r.knot == nil {
		return s, false
	}
	row := r.knot.rowOf[key]
	if row == nil || row.Stays {
		return s, false
	}
	s = r.knot.stepOf[row]
	return s, s.old == key && s.key != key
}

// asMove gives an entry that names the old key too, as a reject must.
func (r *run) asMove(origin keyID, e *ccd.Entry) *ccd.Entry {
	before := ccd.DoubtKey(r.w.Table, r.codec.sourceKey(origin)).Before
	return &ccd.Entry{Op: ccd.Update, Before: before, After: e.After}
}

// keepMoves leaves out the key changes whose rows have moved on at the source. A queued change will say where to.
func (p *pending) keepMoves(origins map[keyID]keyID) {
	kept := map[keyID]bool{}
	for key, origin := range origins {
		if p.atSource[key].entry == nil {
			kept[key] = true
			kept[origin] = true
		}
	}
	p.notes = slices.DeleteFunc(p.notes, func(n note) bool { return kept[n.key] })
}

// pairByUniqueKey is for notes that name no origin. A new key is taken for a
// change of the vacated one whose row holds its unique value.
func (p *pending) pairByUniqueKey(ctx context.Context, steps []step, origins map[keyID]keyID) error {
	vacates := func(s step) bool { return s.row == nil && p.held[s.key] }
	if !p.w.Progress.Unpaired || !p.Carries || !slices.ContainsFunc(steps, vacates) {
		return nil
	}
	for _, s := range steps {
		if _, paired := origins[s.key]; paired || p.held[s.key] {
			continue
		}
		holders, err := p.holdersOf(ctx, s)
		if err != nil {
			return err
		}
		if len(holders) == 1 {
			origins[s.key] = holders[0]
		}
	}
	return nil
}
