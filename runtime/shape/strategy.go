package shape

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/internal/remedy"
)

// The strategy is picked for each batch. A table that was plain at generation may have children
// that we cannot see, so its key changes are UPDATEs, and only its other keys get their net effect.

// adapt fits the statements to what the table has gained in MySQL since generation.
func (r *run) adapt(ctx context.Context) (err error) {
	catalog, ok := r.w.Tx.(interface {
		Novelties(context.Context, *ccd.Table) (knot.Novelties, error)
	})
	if !ok || !r.adapts {
		return nil
	}
	if r.novelties, err = catalog.Novelties(ctx, r.w.Table); err != nil {
		return err
	}
	if r.novelties.Trigger || r.novelties.Unique != "" {
		r.SourceOrder = true
		r.Upsert, r.IDs, r.Load, r.Merge, r.Rekey = nil, nil, nil, nil, nil
	}
	if r.novelties.Dropped != nil {
		r.Parents = r.lessDropped(r.Parents)
		r.Children = r.lessDropped(r.Children)
		r.Guards = r.lessDropped(r.Guards)
	}
	return nil
}

func (r *run) lessDropped(keys []ForeignKey) []ForeignKey {
	return slices.DeleteFunc(slices.Clone(keys), func(k ForeignKey) bool { return slices.Contains(r.novelties.Dropped, k.Name) })
}

func (r *run) hasTriggers() bool { return len(r.w.Table.Target.Triggers) > 0 || r.novelties.Trigger }

// canMove is false of a staging table, and of a plain one that an older generator wrote.
func (r *run) canMove() bool { return r.Update != nil && r.causes == nil }

// clashOnNewKey stops the job, since there are no statements to settle such a clash, and the row may be a good one.
func (r *run) clashOnNewKey() error {
	return &ccd.Problem{
		Class:  ccd.Schema,
		What:   r.w.Table.Target.Name + " in MySQL has a new unique key on " + r.novelties.Unique + ", and two rows clash",
		Remedy: "Undo the change. Or: " + remedy.RegenerateTarget,
	}
}

// awaitUniqueValue has a step wait that clashes on a new unique key, if its place among the changes is only a guess.
func (r *run) awaitUniqueValue(s step) error {
	if r.order != ccd.Unordered || !r.canAsk() || r.causes != nil {
		return r.clashOnNewKey()
	}
	if r.knot != nil {
		r.knot.clashed = true
	}
	r.wait(s)
	return nil
}

// writeChanges writes a batch by the strategy that suits it.
func (r *run) writeChanges(ctx context.Context, changes []change) error {
	changes, err := r.unshift(ctx, changes)
	if err != nil {
		return err
	}
	if r.SourceOrder || r.order == ccd.Logged || r.order == ccd.Unsourced {
		return r.writeInOrder(ctx, changes)
	}
	moving, others := r.splitByMoves(changes)
	if r.order == ccd.Ordered {
		// One re-read serves both parts, before any row is locked.
		r.askToo = vacatedBy(moving)
	}
	writes, err := r.planNet(ctx, r.order, others, false)
	if err == nil {
		err = r.writeAll(ctx, writes)
	}
	if err != nil || len(moving) == 0 {
		return err
	}
	if r.order == ccd.Ordered {
		moving = inRounds(moving)
	}
	return r.writeInOrder(ctx, moving)
}

// writeInOrder keeps each key change an UPDATE, as far as the changes' order is known.
func (r *run) writeInOrder(ctx context.Context, changes []change) error {
	var writes plan
	var err error
	if r.order.InOrder() {
		writes, err = r.planReplay(ctx, changes)
	} else {
		writes, err = r.planNet(ctx, r.order, changes, true)
	}
	if err != nil {
		return err
	}
	if err := r.writeAll(ctx, writes); err != nil {
		return err
	}
	if err := r.checkRefilled(ctx); err != nil {
		return err
	}
	return r.checkVacated(ctx)
}

// splitByMoves sets apart the changes of each key that is at an end of a key change, in this batch or waiting.
func (r *run) splitByMoves(changes []change) (moving, others []change) {
	if !r.canMove() {
		return nil, changes
	}
	ends := map[keyID]bool{}
	for i := range changes {
		c := &changes[i]
		if key, moves := r.movesOn[c.Entry]; moves {
			ends[c.Old], ends[key] = true, true
		}
		if c.Op == ccd.Update && c.Old != c.Key {
			ends[c.Old], ends[c.Key] = true, true
		}
	}
	for key := range r.aside {
		if r.endsMove(key) {
			ends[key] = true
		}
	}
	if len(ends) == 0 {
		return nil, changes
	}
	others = make([]change, 0, len(changes))
	for _, c := range changes {
		if vacates(&c) && ends[c.Old] || c.Row != nil && ends[c.Key] {
			moving = append(moving, c)
		} else {
			others = append(others, c)
		}
	}
	return moving, others
}

// inRounds keeps the order of each key's changes, and brings together those that share no key, so that they go in bulk.
func inRounds(changes []change) []change {
	var rounds [][]change
	next := map[keyID]int{}
	for i, c := range changes {
		keys := keysOf(changes[i : i+1])()
		round := 0
		for _, key := range keys {
			round = max(round, next[key])
		}
		for _, key := range keys {
			next[key] = round + 1
		}
		if round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], c)
	}
	return slices.Concat(rounds...)
}

func vacatedBy(changes []change) (keys []keyID) {
	for i := range changes {
		if vacates(&changes[i]) {
			keys = append(keys, changes[i].Old)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// checkVacated is for a plain table, whose net effects leave no marks: the source is asked for each key that
// was vacated on trust. A row there is most likely that of a change still queued, so its key only waits.
func (r *run) checkVacated(ctx context.Context) error {
	keys := slices.DeleteFunc(r.unasked, func(key keyID) bool { return r.held[key] || r.aside[key] != nil })
	slices.Sort(keys)
	keys = slices.Compact(keys)
	unknown := slices.DeleteFunc(slices.Clone(keys), func(key keyID) bool {
		_, known := r.atSource[key]
		return known
	})
	if len(unknown) > 0 {
		if err := r.rereadUnlocked(ctx, unknown); err != nil {
			return err
		}
	}
	for _, key := range keys {
		switch found := r.atSource[key]; {
		case found.locked != nil:
			if err := r.awaitLock(key); err != nil {
				return err
			}
		case found.entry != nil:
			r.wait(step{old: key, key: key})
		}
	}
	return nil
}
