package shape

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// writeSingly writes one step, or has it wait, or rejects it.
func (r *run) writeSingly(ctx context.Context, s step) error {
	err := r.try(ctx, s)
	if s.replaces && r.order.InOrder() && ccd.Is(err, ccd.Data) && ccd.AsProblem(err).Constraint == "" {
		err = r.writeOver(ctx, s, err)
	}
	outdated := ccd.Is(err, ccd.Conflict) && r.canDisplace() || ccd.Is(err, ccd.Data) && !r.mustWait(err) && r.mayBeCorrected()
	if outdated && r.knot == nil {
		s, err = r.tryNewest(ctx, s, err)
	}
	if !isRowFault(err) {
		return err
	}
	r.faults++
	if ccd.Is(err, ccd.Conflict) && r.novelties.Unique != "" {
		return r.awaitUniqueValue(s)
	}
	waits := r.mustWait(err)
	if ccd.Is(err, ccd.Conflict) && !r.canAsk() {
		var askErr error
		if waits, askErr = r.holderWillGo(ctx, s); askErr != nil {
			return askErr
		}
	}
	if waits {
		r.behind[s.key] = errors.Is(err, errRowIsMoving)
		r.wait(s)
		return nil
	}
	if r.knot != nil {
		r.knot.blamed[s.key] = true
	}
	p := ccd.AsProblem(err)
	p.Class = ccd.Data
	if r.order == ccd.Unsourced && !r.mayBeCorrected() {
		// A correction at the source would only queue behind this record.
		p.Remedy = strings.Replace(p.Remedy, "the row at the source", "the line", 1)
	}
	return r.w.Reject(ctx, s.entry, p)
}

// tryNewest writes what the source has now in place of a step that MySQL refused.
// The image may be older than the row that holds its unique value, or than a
// correction. If the source has no such key any more, a later change deals with it.
func (r *run) tryNewest(ctx context.Context, s step, refusal error) (step, error) {
	now, _, err := r.ask(ctx, s.key)
	if err != nil {
		return s, err
	}
	if ccd.Is(refusal, ccd.Data) {
		r.w.Progress.Wary = true
	}
	switch {
	case now.row != nil:
		s.row, s.entry = now.row, withImage(s.entry, now.entry.After)
	case now.bad != nil && ccd.Is(refusal, ccd.Conflict):
		// The clash is of the past. What can be corrected is the row's present value.
		return s, now.bad
	case now.bad != nil || s.row == nil:
		return s, refusal
	case s.old != s.key && r.waitToMove(s.old, s.key):
		return s, nil
	case s.old != s.key:
		s.key, s.row = s.old, nil
	default:
		return s, nil
	}
	return s, r.try(ctx, s)
}

// withImage gives a change with another after image.
func withImage(e *ccd.Entry, after value.Image) *ccd.Entry {
	if e.After == nil || slices.Equal(e.After, after) {
		return e
	}
	newer := *e
	newer.After = after
	return &newer
}

// mustWait reports whether MySQL refused a row for want of its parent, or for children that are replicated.
func (r *run) mustWait(err error) bool {
	return ccd.Is(err, ccd.Early) || r.breaksReplicatedKey(err)
}

func (r *run) breaksReplicatedKey(err error) bool {
	p := ccd.AsProblem(err)
	return p != nil && r.isReplicated(p.Constraint)
}

func (r *run) canDisplace() bool { return r.Rivals != nil && (r.canAsk() || r.knot != nil) }

// try writes a step and whatever it displaces, or nothing.
func (r *run) try(ctx context.Context, s step) error {
	// One statement undoes itself.
	if !r.canDisplace() && !r.canFree() && !r.Scoped && !r.Keeps && !s.replaces {
		err := r.execute(ctx, r.verbOf(s), []step{s})
		if err == nil {
			r.hold(s)
		}
		return err
	}
	if err := r.w.Tx.Exec(ctx, []byte("SAVEPOINT single")); err != nil {
		return err
	}
	c := chain{state: map[keyID]placing{}, parked: map[holding]bool{}, lingering: map[keyID]error{}}
	err := r.place(ctx, &c, r.verbOf(s), s)
	if isRowFault(err) {
		if err := r.w.Tx.Exec(ctx, []byte("ROLLBACK TO SAVEPOINT single")); err != nil {
			return err
		}
		return err
	}
	for _, done := range c.done {
		r.hold(done)
	}
	return err
}

// chain is the rows that one step has displaced.
type chain struct {
	state  map[keyID]placing
	parked map[holding]bool
	done   []step
	// lingering holds, for each row whose delete has to wait, why that is.
	lingering map[keyID]error
}

type placing uint8

const (
	untouched placing = iota
	blocked           // waits for its own holders to be placed
	placed
	kept // is marked as deleted, or lingers
)

// place writes a step. A row that holds one of its unique values is first
// brought up to date from the source. If that row in turn needs a value of a
// row that is blocked, as in a swap, the blocked one is parked. No row that the
// source has is deleted to make room. One that it lacks, but that Lingers or is only marked, is parked.
func (r *run) place(ctx context.Context, c *chain, v verb, s step) error {
	if err := r.lookUp(ctx, []step{s}); err != nil {
		return err
	}
	if err := r.lacksParent(s); err != nil {
		return err
	}
	origin := s.old
	c.state[origin] = blocked
	for freed := false; ; {
		refusal := r.execute(ctx, v, []step{s})
		if v == remove && r.Keeps && ccd.Is(refusal, ccd.Conflict) {
			refusal = r.markApart(ctx, s.old, refusal)
		}
		if refusal == nil {
			c.state[s.key] = placed
			c.done = append(c.done, s)
			r.freed = r.freed || freed
		}
		if !ccd.Is(refusal, ccd.Conflict) || v == remove {
			return refusal
		}
		held, err := r.firstHolding(ctx, s)
		if err != nil {
			return err
		}
		switch holder := held.key; {
		case held.rival == nil && !freed && r.canFree():
			freed = true
			err = r.free(ctx, s)
		case held.rival == nil || !r.canDisplace():
			err = refusal
		case c.state[holder] == untouched:
			err = r.displace(ctx, c, holder, refusal)
		case c.canPark(held):
			c.parked[held] = true
			err = r.park(ctx, held)
		case c.lingering[holder] != nil:
			// MySQL takes the two keys for one, so this row waits with that delete.
			err = c.lingering[holder]
		case c.state[holder] == kept && held.rival.OfKey && v == insert:
			// MySQL takes the two keys for one, so this is the deleted row's key that has returned.
			c.state[holder] = blocked
			s.old, v = holder, move
		case c.state[holder] == kept && held.rival.OfKey && v == move && s.old == origin:
			// So too for a key change. The deleted row takes over, and the one at the old key is marked.
			err = r.place(ctx, c, remove, step{old: s.old, key: s.old})
			c.state[s.old] = kept
			c.state[holder] = blocked
			s.old = holder
		default:
			// The source itself has both rows with this value, or a marked row cannot give it up.
			err = refusal
		}
		if err != nil {
			return err
		}
	}
}

// canPark is false of a value that would break a foreign key for longer than the transaction.
func (c *chain) canPark(h holding) bool {
	state := c.state[h.key]
	return h.rival.Park != nil && !c.parked[h] && (state == blocked || state == kept && !h.rival.Unchecked)
}

func (r *run) displace(ctx context.Context, c *chain, key keyID, refusal error) error {
	if err := r.lockHolder(ctx, key); err != nil {
		return err
	}
	if s, moves := r.plannedMove(key); moves {
		return r.place(ctx, c, move, s)
	}
	now, known, err := r.ask(ctx, key)
	if err != nil {
		return err
	}
	if !known {
		held, err := r.read(ctx, []keyID{key})
		if err != nil || !r.deleted(held[key]) {
			return cmp.Or(err, refusal)
		}
	}
	v := update
	if now.bad != nil {
		return now.bad
	}
	if now.row == nil {
		v = remove
		if err := r.spareMoving(ctx, key); err != nil {
			return err
		}
	}
	err = r.place(ctx, c, v, step{old: key, key: key, row: now.row})
	if v == remove && r.Keeps {
		c.state[key] = kept
	}
	if v == remove && r.Lingers && r.knot != nil && r.breaksReplicatedKey(err) {
		c.state[key] = kept
		c.lingering[key] = err
		return nil
	}
	return err
}
