package shape

import (
	"cmp"
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
)

// step makes the row at old into row, at key. With no row it deletes old.
type step struct {
	old, key keyID
	row      tableRow
	entry    *ccd.Entry
	// fresh is true if the target is not expected to hold the key.
	fresh bool
	// replaces is true of a key change whose new key the target holds.
	replaces bool
	// follows is true of a key change whose new key the step before it frees, and refilled of one whose old key the next step takes.
	follows, refilled bool
	// gone is true if row is only what a staging table keeps of a deleted row.
	gone bool
	// ownID is the id that MySQL has given the row, for an Upsert that needs it.
	ownID string
}

// writer is the state of a batch that is being written.
type writer struct {
	// held says which keys the target holds, counting queued steps. It is nil
	// for a net effect on a plain table, which has no need to know.
	held map[keyID]bool
	// singly is true if each step is written at once, by a statement of its own.
	singly bool
	// faults counts the steps that were set aside or rejected.
	faults int
	// undo takes back what the open stretch did to held, marks and aside.
	undo undoLog

	// queues holds the steps that wait for a flush, by verb. No key is in two of
	// them, so they commute, unless they share a unique value. MySQL then
	// refuses them, and they go singly.
	queues [verbs][]step
	queued map[keyID]slot

	// ownIDs holds the ids of the rows that were locked. It has "" for a key that may have had another row since.
	ownIDs map[keyID]string

	marks map[keyID]bool
	// aside holds the keys that wait, and stored those of them that MySQL has as they are.
	aside, stored map[keyID]*knot.Aside
}

type slot struct {
	verb verb
	at   int
}

type verb uint8

// The verbs, in the order in which they are flushed.
const (
	remove verb = iota
	move
	update
	insert
	verbs
)

func (r *run) verbOf(s step) verb {
	switch {
	case s.row == nil:
		return remove
	case s.old != s.key:
		return move
	case r.held == nil && !s.fresh || r.held[s.key]:
		return update
	}
	return insert
}

// hold records the effect of a step.
func (r *run) hold(s step) {
	if r.held == nil {
		return
	}
	if s.old != s.key {
		put(&r.undo, r.held, s.old, false)
	}
	put(&r.undo, r.held, s.key, s.row != nil || r.Keeps)
}

func (r *run) write(ctx context.Context, s step) error {
	if s.follows && r.held[s.key] {
		return r.breakChain(ctx, s)
	}
	if r.followMove(s) {
		return nil
	}
	r.supersede(s)
	if r.held != nil && !r.held[s.old] && r.causes == nil && !r.mayBeHidden(s.old) {
		if s.row == nil {
			return nil
		}
		// A row that has since been displaced cannot be moved: the UPDATE would find nothing.
		s.old = s.key
	}
	if err := r.lookUp(ctx, []step{s}); err != nil {
		return err
	}
	if r.isBusy(s) && s.old != s.key && (!r.Carries || s.replaces) {
		// It would wait as an insert and a delete, where an UPDATE may yet pass.
		return errBatchIsBusy
	}
	if r.isBusy(s) || r.lacksParent(s) != nil {
		r.wait(s)
		if r.knot != nil {
			r.knot.untried[s.key] = true
		}
		return nil
	}
	if r.singly {
		return r.writeSingly(ctx, s)
	}
	v := r.verbOf(s)
	if r.held == nil {
		r.queues[v] = append(r.queues[v], s)
		return nil
	}

	// A trigger has to see every change, and in order.
	triggered := r.hasTriggers()
	earlier, oldQueued := r.queued[s.old]
	if v == update && oldQueued && earlier.verb != remove && !triggered {
		queued := &r.queues[earlier.verb][earlier.at]
		queued.row, queued.entry = s.row, s.entry
		return nil
	}
	// A delete or a move leaves nothing of an update that has yet to be written.
	if (v == remove && !r.Keeps || v == move) && oldQueued && earlier.verb == update && !triggered && r.causes == nil {
		r.queues[update][earlier.at].row, oldQueued = nil, false
		delete(r.queued, s.old)
	}
	if _, keyQueued := r.queued[s.key]; oldQueued || keyQueued || triggered && len(r.queues[v]) == 0 {
		if err := r.flush(ctx); err != nil {
			return err
		}
	}
	if r.queued == nil {
		r.queued = map[keyID]slot{}
	}
	r.queued[s.old] = slot{v, len(r.queues[v])}
	r.queued[s.key] = r.queued[s.old]
	r.queues[v] = append(r.queues[v], s)
	r.hold(s)
	return nil
}

func (r *run) flush(ctx context.Context) error {
	r.queues[update] = slices.DeleteFunc(r.queues[update], func(s step) bool { return s.row == nil })
	for v, steps := range r.queues {
		if err := r.execute(ctx, verb(v), steps); err != nil {
			return err
		}
		r.queues[v] = steps[:0]
	}
	r.queued = nil
	return nil
}

func (r *run) execute(ctx context.Context, v verb, steps []step) error {
	if r.causes != nil {
		return r.stage(ctx, steps)
	}
	if err := r.watchCodes(ctx, v, steps); err != nil {
		return err
	}
	steps, err := r.stream(ctx, v, steps)
	if err != nil {
		return err
	}
	if err := r.revive(ctx, v, steps); err != nil {
		return err
	}
	if v == move {
		if err := r.clearWay(ctx, steps); err != nil {
			return err
		}
		if steps, err = r.rekey(ctx, steps); err != nil {
			return err
		}
	}
	statement := [verbs]*ccd.Statement{remove: r.Delete, move: r.Update, update: cmp.Or(r.Upsert, r.Update), insert: cmp.Or(r.Insert, r.Upsert)}[v]
	switch {
	case v == insert && !r.SourceOrder:
		// A net effect does not know that the target lacks the key.
		statement = r.Upsert
		steps = r.inKeyOrder(steps)
	case v != update || r.IDs == nil:
	case len(steps) < rowsWorthIDs:
		statement = r.Update
	default:
		if steps, err = r.withOwnIDs(ctx, steps); err != nil {
			return err
		}
	}
	err = r.exec(ctx, statement, steps, 0)
	if err != nil || v != insert || !r.Scoped {
		return err
	}
	keys := make([]keyID, len(steps))
	for i, s := range steps {
		keys[i] = s.key
	}
	inScope, err := r.heldOf(ctx, keys)
	if err == nil && len(inScope) < len(keys) {
		err = &ccd.Problem{
			Class:  ccd.Data,
			What:   "a new row falls outside the table's scope, so it could never be changed again",
			Remedy: "Make the scope in ccdgen.yaml true of the rows that ccdgen writes, by constants or defaults",
		}
	}
	return err
}

// revive takes the mark of a delete off the rows that are about to be written over.
func (r *run) revive(ctx context.Context, v verb, steps []step) error {
	if r.Revive == nil || v != update && v != move {
		return nil
	}
	if r.Rewrite != nil && len(steps) == 1 {
		return r.exec(ctx, r.Rewrite, steps, 0)
	}
	return r.exec(ctx, r.Revive, withoutRows(steps), 0)
}

// withoutRows gives steps that stand for the old keys alone.
func withoutRows(steps []step) []step {
	keys := make([]step, len(steps))
	for i, s := range steps {
		keys[i] = step{old: s.old, key: s.old}
	}
	return keys
}

// exec runs a statement that changes rows.
func (r *run) exec(ctx context.Context, s *ccd.Statement, steps []step, number int) error {
	if s != r.Upsert {
		r.forgetIDs(steps)
	}
	if r.knot != nil {
		return r.knot.exec(ctx, s, steps, number)
	}
	if tx, can := r.w.Tx.(deferrer); can && r.canDefer(s) && len(steps) > 0 && tx.Defers(s) {
		return r.sendLater(ctx, tx, s, steps)
	}
	err := r.send(ctx, s, steps, number, func(sql []byte) error { return r.w.Tx.Exec(ctx, sql) })
	if !r.singly {
		// The steps will be halved, whichever key refused them.
		return err
	}
	return r.blame(ctx, err, s, steps)
}
