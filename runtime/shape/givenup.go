package shape

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
)

// A change that empties a key finds its row by the parent's code. If the parent's job is ahead and has
// renumbered the parent, the change finds nothing, and the row would stay for good under the new code.
// It also finds nothing if the parent has yet to come, which is common. So the table is swept only if some
// parent has given up its code since the last such sweep.

// noticeGivenUp is that rule for a batch.
func (r *run) noticeGivenUp(ctx context.Context, changes []change) error {
	if r.order > ccd.Unordered || !r.mayHaveStrays() {
		return nil
	}
	emptied := map[keyID]bool{}
	var unfound []*change
	var newKeys []keyID
	for i := range changes {
		c := &changes[i]
		if !vacates(c) || !isChange(c.Entry) {
			continue
		}
		emptied[c.Old] = true
		if !r.findsNothing(c.Old) {
			continue
		}
		unfound = append(unfound, c)
		if c.Row != nil {
			newKeys = append(newKeys, c.Key)
		}
	}
	held, err := r.heldOf(ctx, newKeys)
	if err != nil {
		return err
	}
	// A row at the new key came there with its parent, unless it was written ahead of the queue, or is another that moves on.
	mayBeAhead := r.w.Progress.Wary || !r.order.InOrder()
	leavesRow := func(c *change) bool { return c.Row == nil || !held[c.Key] || mayBeAhead || emptied[c.Key] }
	if !slices.ContainsFunc(unfound, leavesRow) {
		return nil
	}
	return r.sweepIfGivenUp(ctx)
}

// noticeWaitingGivenUp is that rule for waiting keys, before any is written.
func (p *pending) noticeWaitingGivenUp(ctx context.Context, steps []step, origins map[keyID]keyID) error {
	if !p.mayHaveStrays() {
		return nil
	}
	cameWithParent := map[keyID]bool{}
	for key, origin := range origins {
		cameWithParent[origin] = p.was[key] != nil
	}
	leavesRow := func(s step) bool { return s.row == nil && p.findsNothing(s.key) && !cameWithParent[s.key] }
	if !slices.ContainsFunc(steps, leavesRow) {
		return nil
	}
	return p.sweepIfGivenUp(ctx)
}

// sweepIfGivenUp comes after the lookups, so it sees the token of each commit that they saw.
func (r *run) sweepIfGivenUp(ctx context.Context) error {
	reader, knows := r.w.Tx.(knot.PassReader)
	if !knows || r.w.Table.Target.Codes == nil {
		return nil
	}
	var names []string
	for _, name := range r.w.Table.Target.Codes {
		names = append(names, knot.GivenUp(name))
	}
	tokens, err := reader.Passes(ctx, knot.CodesAt(r.w.Site.ID, names))
	stamp := tokens.Stamp(r.w.Site.ID, names)
	if err != nil || stamp == r.w.Progress.GivenUp {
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
