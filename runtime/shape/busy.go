package shape

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/backoff"
	"github.com/ccdgen/ccdgen/runtime/internal/hold"
)

// A row is busy while another session in MySQL has it locked. Were we to wait for it, we would hold up
// every row that we have written, and in a deadlock MySQL would roll back the shop's smaller
// transaction. So a batch first locks the rows that it changes, and passes over the busy ones.

// pauses are for the shop's usual transaction, which is over in a moment.
var pauses = []time.Duration{5 * time.Millisecond, 15 * time.Millisecond, 45 * time.Millisecond}

var (
	errBatchIsBusy = &ccd.Problem{Class: ccd.Retry, What: "another session in MySQL holds a row", Err: hold.ErrLocked, Remedy: hold.LockRemedy}
	errRowIsBusy   = &ccd.Problem{Class: ccd.Early, What: "another session in MySQL holds a row that is in the way", Remedy: hold.LockRemedy}
)

// lockRows locks the rows at some keys, and gives those that MySQL holds. It puts the busy ones
// into r.busy, or fails if their keys cannot wait.
func (r *run) lockRows(ctx context.Context, keys []keyID) (map[keyID]bool, error) {
	if !r.canWait() {
		return r.lockAll(ctx, keys)
	}
	held, busy, err := r.tryLocks(ctx, keys)
	for _, key := range busy {
		held[key] = true
		r.busy[key] = true
	}
	if err == nil && r.knot != nil {
		err = r.queueFor(ctx, busy)
	}
	return held, err
}

// lockAll is lockRows for rows without which the batch cannot go on.
func (r *run) lockAll(ctx context.Context, keys []keyID) (map[keyID]bool, error) {
	held, busy, err := r.tryLocks(ctx, keys)
	if err == nil && (len(busy) > 0 || r.allWait() || r.onlyUpdatesGo()) {
		err = cmp.Or[error](r.queueFor(ctx, busy), errBatchIsBusy)
	}
	return held, err
}

func (r *run) tryLocks(ctx context.Context, keys []keyID) (held map[keyID]bool, busy []keyID, err error) {
	if r.Lock == nil || r.allWait() {
		held, err = r.heldOf(ctx, keys)
		return held, nil, err
	}
	held = make(map[keyID]bool, len(keys))
	busy = slices.Clone(keys)
	for try := 0; ; try++ {
		busy, err = r.lockFree(ctx, busy, held)
		if err != nil || len(busy) == 0 || try == len(pauses) {
			return held, busy, err
		}
		if err := backoff.Sleep(ctx, pauses[try]); err != nil {
			return held, nil, err
		}
	}
}

// mostQueued is how many busy rows a later try waits for.
const mostQueued = 10

// queueFor hands on Lock in the form that waits for some busy rows.
func (r *run) queueFor(ctx context.Context, busy []keyID) error {
	if r.w.Yield.Queue == nil {
		return nil
	}
	return r.send(ctx, r.Lock, keySteps(busy[:min(len(busy), mostQueued)]), 0, func(sql []byte) error {
		r.w.Yield.Queue(bytes.Clone(bytes.TrimSuffix(sql, []byte(" SKIP LOCKED"))))
		return nil
	})
}

// lockFree locks the rows that are free, adds them to held, and gives the busy ones.
func (r *run) lockFree(ctx context.Context, keys []keyID, held map[keyID]bool) (busy []keyID, err error) {
	locked, err := r.selectIDs(ctx, r.Lock, keys)
	if err != nil {
		return nil, err
	}
	r.keepIDs(locked)
	for key := range locked {
		held[key] = true
	}
	// The statement passes over a busy row as if it were not there.
	keys = slices.DeleteFunc(keys, func(key keyID) bool { return held[key] })
	there, err := r.heldOf(ctx, keys)
	return slices.DeleteFunc(keys, func(key keyID) bool { return !there[key] }), err
}

// lockSteps locks the rows that steps are expected to change.
func (r *run) lockSteps(ctx context.Context, steps []step) error {
	if r.Lock == nil {
		return nil
	}
	keys := make([]keyID, 0, len(steps))
	for _, s := range steps {
		if r.held[s.old] || r.held == nil && !s.fresh {
			keys = append(keys, s.old)
		}
	}
	_, err := r.lockRows(ctx, keys)
	return err
}

// lockChanges locks the rows at the keys of changes, and gives those that MySQL holds.
// Most keys that a change lands on are new, so those are only read at first.
func (r *run) lockChanges(ctx context.Context, changes []change) (map[keyID]bool, error) {
	var known, landed []keyID
	seen := make(map[keyID]bool, len(changes))
	add := func(list *[]keyID, key keyID) {
		if !seen[key] {
			seen[key] = true
			*list = append(*list, key)
		}
	}
	for i := range changes {
		c := &changes[i]
		if vacates(c) {
			add(&known, c.Old)
		}
		switch {
		case c.Row == nil:
		case c.Op == ccd.Insert || vacates(c):
			add(&landed, c.Key)
		default:
			add(&known, c.Key)
		}
	}
	if r.Lock == nil {
		return r.heldOf(ctx, append(known, landed...))
	}
	taken, err := r.heldOf(ctx, landed)
	if err != nil {
		return nil, err
	}
	landed = slices.DeleteFunc(landed, func(key keyID) bool { return !taken[key] })
	return r.lockRows(ctx, append(known, landed...))
}

// canWait is false in a source transaction that is to stay whole. A staging table has no waiting keys.
func (r *run) canWait() bool { return r.w.Yield.Rows != hold.Whole && r.causes == nil }

func (r *run) allWait() bool { return r.w.Yield.Rows == hold.AllWait && r.canWait() }

func (r *run) onlyUpdatesGo() bool { return r.w.Yield.Rows == hold.UpdatesGo && r.canWait() }

// isBusy reports whether a step has to wait for another session.
func (r *run) isBusy(s step) bool {
	if r.allWait() || r.onlyUpdatesGo() && r.verbOf(s) != update {
		return true
	}
	return len(r.busy) > 0 && (r.busy[s.old] || r.busy[s.key]) || r.hasBusyID(s)
}

// lockHolder locks a row that has to be written to make room for another, and fails if it is busy.
func (r *run) lockHolder(ctx context.Context, key keyID) error {
	if r.Lock != nil && !r.busy[key] {
		if _, err := r.lockRows(ctx, []keyID{key}); err != nil {
			return err
		}
	}
	if r.busy[key] {
		return errRowIsBusy
	}
	return nil
}
