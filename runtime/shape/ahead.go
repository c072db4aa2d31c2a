package shape

import (
	"context"
	"maps"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// A re-read runs ahead of the queue, and shows a queued key change as one row gone and another come.
// Written so, the one would take its children with it, and the other would stand in the change's way.

// mayMove reports whether the table's rows can change their keys, and have a source that runs ahead.
func (r *run) mayMove() bool {
	return r.canMove() && r.canAsk() && !r.w.Table.Source.Has(ccd.RecordNumber)
}

// queuedMoves gives the keys at the ends of the queued key changes, and whether it has seen the whole queue. It comes after the re-read.
func (r *run) queuedMoves(ctx context.Context) (ends map[keyID]bool, all bool) {
	if r.w.Queued == nil {
		return nil, true
	}
	entries, all := r.w.Queued(ctx)
	ends = map[keyID]bool{}
	for _, e := range entries {
		// A row that a waiting key brought ahead of its insert would look like a second one at that key.
		fills := e.Op == ccd.Insert && r.plain && r.knot != nil
		if e.Op != ccd.Update && !e.Doubt && !fills {
			continue
		}
		var keys []keyID
		for _, image := range []value.Image{e.Before, e.After} {
			if image == nil {
				continue
			}
			if key, bad := r.decodeKey(image); bad == nil {
				keys = append(keys, key)
			}
		}
		if e.Op == ccd.Update && len(keys) == 2 && keys[0] == keys[1] {
			continue
		}
		for _, key := range keys {
			ends[key] = true
		}
	}
	return ends, all
}

// rejectedMoves gives the old keys of the key changes that are stored as rejects, and that a retry can make.
func (r *run) rejectedMoves(ctx context.Context) (map[keyID]bool, error) {
	rejects, ok := r.w.Tx.(interface {
		RejectedMoves(context.Context, *ccd.Table) ([][2]value.Image, error)
	})
	if !ok {
		return map[keyID]bool{}, nil
	}
	moves, err := rejects.RejectedMoves(ctx, r.w.Table)
	origins := map[keyID]bool{}
	for _, ends := range moves {
		old, readable := r.storedKey(ends[0])
		if key, alsoReadable := r.storedKey(ends[1]); readable && alsoReadable && old != key {
			origins[old] = true
		}
	}
	return origins, err
}

// keepMoving adds to kept the keys that a sweep or a repair finds gone, but whose rows a key change has yet to move.
// If that change is queued they wait, since another consumer may take it.
func (r *run) keepMoving(ctx context.Context, order ccd.Order, outcomes []outcome, kept map[keyID]bool) error {
	if !r.mayMove() || r.Keeps || order < ccd.Unordered || len(r.movesOn) > 0 {
		return nil
	}
	r.repairs = !slices.ContainsFunc(outcomes, func(o outcome) bool { return o.changed })
	var gone []keyID
	for _, o := range outcomes {
		found := r.atSource[o.key]
		if o.changed || !o.doubt || found.entry != nil || found.locked != nil {
			continue
		}
		if _, valid := r.sourceKey(o.key); valid {
			gone = append(gone, o.key)
		}
	}
	if gone == nil {
		return nil
	}
	queued, all := r.queuedMoves(ctx)
	if walk := r.w.Progress.Walk; walk != nil && walk.Reason == ccd.Cleared {
		// A note for each row of a cleared table would double the work.
		all = true
	}
	rejected, err := r.rejectedMoves(ctx)
	if err != nil {
		return err
	}
	gone = slices.DeleteFunc(gone, func(key keyID) bool { return all && !queued[key] && !rejected[key] })
	held, err := r.heldOf(ctx, gone)
	for key := range held {
		kept[key] = true
		if !rejected[key] && r.aside[key] == nil {
			r.awaitQueue(&knot.Aside{Key: r.codec.sourceKey(key)}, key)
		}
	}
	return err
}

var errRowIsMoving = &ccd.Problem{Class: ccd.Early, What: "a key change has yet to move a row that is in the way"}

// spareMoving fails if a row that the source lacks, and that holds another's unique value, is yet to be moved by a key change.
// A batch of changes would find itself in the queue, and asks only the waiting keys.
func (r *run) spareMoving(ctx context.Context, key keyID) (err error) {
	if !r.mayMove() || r.Keeps {
		return nil
	}
	if r.knot == nil {
		if err := r.readAside(ctx, func() []keyID { return []keyID{key} }); err != nil {
			return err
		}
		if a := r.aside[key]; a != nil && a.Moves {
			return errRowIsMoving
		}
		if !r.repairs {
			return nil
		}
	}
	if r.moving == nil {
		if r.moving, err = r.rejectedMoves(ctx); err != nil {
			return err
		}
		queued, _ := r.queuedMoves(ctx)
		maps.Copy(r.moving, queued)
	}
	if r.moving[key] {
		return errRowIsMoving
	}
	return nil
}

func (r *run) awaitQueue(note *knot.Aside, key keyID) {
	r.w.Progress.Awaits.Queued = true
	put(&r.undo, r.aside, key, note)
}

// postponeRefilled is for a deleted key at which the source has a row again. A queued change will say whether
// that is an insert, which writes over the old row, or a key change, for which the old row has to go.
func (r *run) postponeRefilled(key keyID) {
	r.awaitQueue(&knot.Aside{Key: r.codec.sourceKey(key), Postponed: true, Refilled: true}, key)
}

func (r *run) isRefilled(key keyID) bool { return r.isPostponed(key) && r.aside[key].Refilled }

// leaveToQueue leaves out the waiting keys that a key change has reached since the queue was found empty.
func (p *pending) leaveToQueue(ctx context.Context, aside []*knot.Aside) {
	if !p.mayMove() || p.Keeps {
		return
	}
	// exposed is true of the keys that would be harmed by a change too far down the queue to be seen.
	exposed := map[keyID]bool{}
	for _, a := range aside {
		key, readable := p.storedKey(a.Key)
		found := p.atSource[key]
		if !readable || a.Moves || a.From != nil || a.Postponed && !a.Refilled || found.locked != nil {
			continue
		}
		if gone := found.entry == nil; gone || p.plain {
			exposed[key] = a.Refilled || gone && p.w.Progress.Awaits.Queued
		}
	}
	if len(exposed) == 0 {
		return
	}
	queued, all := p.queuedMoves(ctx)
	p.passesNoMove = p.plain && p.w.Queued != nil && all && len(exposed) == len(aside)
	before := len(p.notes)
	p.notes = slices.DeleteFunc(p.notes, func(n note) bool {
		unseen, concerned := exposed[n.key]
		return !n.obsolete && concerned && (queued[n.key] || unseen && !all)
	})
	if p.leftToQueue = before - len(p.notes); p.leftToQueue > 0 {
		p.w.Progress.Awaits.Queued = true
	}
}
