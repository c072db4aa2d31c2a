package shape

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// A change that empties a key finds its row by the parent's code. If the parent's job is ahead and has
// renumbered the parent, the change finds nothing, and the row would stay for good under the new code.
// It also finds nothing if the parent has yet to come, which is common. So the table is swept only if some
// parent has given up its code since the last such sweep.

// departure is a row's leaving a key. It goes to another if moves is true.
type departure struct {
	old, key keyID
	moves    bool
}

// noticeGivenUp is that rule for a batch. A sweep's keys count too, since their parents may have been renumbered since they were listed.
func (r *run) noticeGivenUp(ctx context.Context, changes []change) error {
	if r.order == ccd.Current || !r.mayHaveStrays() {
		return nil
	}
	var unfound []departure
	for i := range changes {
		if c := &changes[i]; vacates(c) && r.findsNothing(c.Old) {
			unfound = append(unfound, departure{c.Old, c.Key, c.Row != nil})
		}
	}
	return r.sweepAfter(ctx, unfound)
}

// noticePostponedGivenUp is that rule for the changes that a batch makes first, whose keys have been looked up.
func (r *run) noticePostponedGivenUp(ctx context.Context, steps []step) error {
	if !r.mayHaveStrays() {
		return nil
	}
	var unfound []departure
	for _, s := range steps {
		if r.findsNothing(s.old) {
			unfound = append(unfound, departure{s.old, s.key, s.row != nil})
		}
	}
	return r.sweepAfter(ctx, unfound)
}

// noticeWaitingGivenUp is that rule for waiting keys, before any is written.
func (p *pending) noticeWaitingGivenUp(ctx context.Context, steps []step, origins map[keyID]keyID) error {
	if !p.mayHaveStrays() {
		return nil
	}
	goesTo := map[keyID]keyID{}
	for _, s := range steps {
		if origin, moves := origins[s.key]; moves {
			goesTo[origin] = s.key
		}
	}
	var unfound []departure
	for _, s := range steps {
		hidden := !p.held[s.key] && p.mayBeHidden(s.key)
		if s.row == nil && (p.findsNothing(s.key) || hidden) {
			key, moves := goesTo[s.key]
			unfound = append(unfound, departure{s.key, key, moves})
		}
	}
	return p.sweepAfter(ctx, unfound)
}

// sweepAfter comes after the lookups, so it sees the token of each commit that they saw.
func (r *run) sweepAfter(ctx context.Context, unfound []departure) error {
	tx, records := r.w.Tx.(knot.PassWriter)
	if len(unfound) == 0 || !records {
		return nil
	}
	var names []string
	for _, l := range r.Lookups {
		if l.Code != "" {
			names = append(names, knot.GivenUp(l.Code))
		}
	}
	if names == nil {
		return nil
	}
	tokens, err := tx.Passes(ctx, knot.CodesAt(r.w.Site.ID, names))
	stamp := tokens.Stamp(r.w.Site.ID, names)
	if err != nil || stamp == r.w.Progress.GivenUp {
		return err
	}
	if followed, err := r.wentWithParents(ctx, tx, unfound); err != nil || followed {
		return err
	}
	r.w.Progress.GivenUp = stamp
	if r.canAsk() {
		r.sweepStrays()
	} else {
		// No stamp of passes equals this one, so the job raises their alert.
		r.w.Progress.Passed = stamp
	}
	return nil
}

// wentWithParents reports whether each departure only follows the renumbering of its parents, so that MySQL's row is at the new key already.
func (r *run) wentWithParents(ctx context.Context, tx knot.PassWriter, all []departure) (bool, error) {
	goesElsewhere := func(d departure) bool {
		return !d.moves || r.findsNothing(d.key) || !slices.Equal(r.restOfKey(d.old), r.restOfKey(d.key))
	}
	if slices.ContainsFunc(all, goesElsewhere) {
		return false, nil
	}
	for at, l := range r.Lookups {
		if !r.inKey(l) {
			continue
		}
		var parents []value.Cell
		var oldCodes []string
		for _, d := range all {
			ids := r.found.ofKey[d.key]
			old := joined(r.codeOf(l, seeker{key: d.old, ids: ids}))
			if old != joined(r.codeOf(l, seeker{key: d.key, ids: ids})) {
				parents = append(parents, r.found.cellOf[parentID{l.Table, ids[at]}])
				oldCodes = append(oldCodes, old)
			}
		}
		former, err := tx.FormerCodes(ctx, l.Code, parents)
		if err != nil {
			return false, err
		}
		for i, code := range former {
			if code == nil || r.asLookedUp(l, parents[i], code) != oldCodes[i] {
				return false, nil
			}
		}
	}
	return true, nil
}

// restOfKey gives the literals of the key's fields that MySQL holds as they are.
func (r *run) restOfKey(key keyID) (literals []string) {
	r.keyed.Reset()
	r.codec.encodeKey(&r.keyed, key)
	for i, at := range r.keyAt {
		if r.lookupInto(&r.w.Table.Source.Columns[at]) < 0 {
			literals = append(literals, string(r.keyed.Literal(i)))
		}
	}
	return literals
}

// asLookedUp spells a parent's code as a row that looks it up does.
func (r *run) asLookedUp(l Lookup, parent value.Cell, code value.Image) string {
	cells := value.Image{parent}
	for _, at := range l.InCode {
		cells = append(cells, code[at])
	}
	return joined(r.scanFound(l, cells)[1:])
}
