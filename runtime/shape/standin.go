package shape

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// The stores follow a warehouse's key change one by one, and meanwhile need a row at each key. So a
// stand-in is inserted at the new one. When the last store has left the old row, that replaces the
// stand-in by an UPDATE, and the shop's children follow it. Where no row can replace another, it is deleted.

// splitShared takes the key changes out of origins whose old rows have replicated children.
func (p *pending) splitShared(ctx context.Context, origins map[keyID]keyID) error {
	if p.Carries || !p.adapts || len(origins) == 0 {
		return nil
	}
	keys, err := p.liveKeys(ctx)
	if err != nil {
		return err
	}
	for key, origin := range origins {
		for _, fk := range keys {
			if !fk.Replicated || !p.held[origin] || p.held[key] || p.atSource[key].row == nil {
				continue
			}
			forbids, err := p.forbids(ctx, fk, false, []step{{old: origin, key: key, row: p.atSource[key].row}})
			if err != nil {
				return err
			}
			if forbids {
				delete(origins, key)
				p.newStandIns[origin] = key
				break
			}
		}
	}
	return nil
}

// replaceStandIns turns the delete of each row that has a stand-in into a key change.
func (p *pending) replaceStandIns(ctx context.Context, steps []step) error {
	standIns := map[keyID]keyID{}
	var keys []keyID
	for _, n := range p.notes {
		if key, has := p.storedKey(n.standIn); has {
			standIns[n.key] = key
			keys = append(keys, key)
		}
	}
	if keys == nil || !p.canReplace() {
		return nil
	}
	rows, err := p.read(ctx, keys)
	if err != nil {
		return err
	}
	for i, s := range steps {
		key, has := standIns[s.old]
		// A stand-in that has a change of its own to wait for is not the row to write.
		_, waits := p.atSource[key]
		if !has || s.row != nil || waits || rows[key] == nil || !rows[key].intact {
			continue
		}
		p.was[key] = rows[key]
		p.held[key] = true
		after := ccd.DoubtKey(p.w.Table, p.codec.sourceKey(key)).Before
		steps[i] = step{old: s.old, key: key, row: rows[key].row, entry: &ccd.Entry{After: after}, replaces: true}
		delete(rows, key)
	}
	return nil
}

// noteStandIns has the note of each old row name the stand-in that has just been inserted.
func (p *pending) noteStandIns(ctx context.Context) error {
	var stale []value.Image
	var notes []*knot.Aside
	for _, n := range p.notes {
		key, has := p.newStandIns[n.key]
		if !has || p.rowOf[key] == nil || p.rowOf[key].Stays || p.rowOf[n.key] == nil || !p.rowOf[n.key].Stays {
			continue
		}
		a := p.asideOf(step{key: n.key}, false)
		a.Key = slices.Clone(n.stored)
		a.Held = n.wasHeld
		a.StandIn = p.codec.sourceKey(key)
		stale = append(stale, n.stored)
		notes = append(notes, a)
	}
	if notes == nil {
		return nil
	}
	if _, err := p.w.Tx.SetNotes(ctx, p.w.Table.Name, ccd.Waiting, nil, stale); err != nil {
		return err
	}
	return p.asideTx().SetAside(ctx, p.w.Table.Name, notes)
}
