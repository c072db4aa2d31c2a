package ccd

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/backoff"
	"github.com/ccdgen/ccdgen/runtime/internal/hold"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// The shop's sessions come first. A transaction that would make them wait is
// rolled back, and tried again smaller, until the change that has to wait is alone.

// triesBeforeLong is how often a transaction that cannot be divided gives way, before a try that only MySQL's timeout ends.
const triesBeforeLong = 3

// queueEvery spaces the waits for a row that is always found busy.
const queueEvery = 2 * time.Second

// yielding is what a job remembers of giving way.
type yielding struct {
	// tries counts the transactions in a row that could not be divided, and gave way.
	tries int
	// passedOver counts the changes that were left untried for a lock, since the waiting keys were last begun on.
	passedOver int
	// since is when the job began to wait for a lock in MySQL, or zero.
	since time.Time
	// forBatch and forKeys are statements that wait for the busy rows of the last batch and of the waiting keys. One last ran at queued.
	forBatch, forKeys []byte
	queued            time.Time
	// sitePatience is how long a batch that comes in pieces waits for one, if that is more than usual.
	sitePatience time.Duration
}

func (j *Job) limit() hold.Limit { return hold.Limit(max(j.Policy.ShopWait, hold.DefaultLimit)) }

// setTerms says that the open transaction writes so many changes, and that a smaller one could take its place if there are several.
func (t *turn) setTerms(tx Tx, divisible int) {
	t.open.divisible = divisible
	terms := hold.TermsFor(divisible)
	if divisible == 1 && t.yielding.tries%(triesBeforeLong+1) == triesBeforeLong {
		terms = hold.Long
	}
	if watched, ok := tx.(hold.Tx); ok {
		watched.SetTerms(terms, t.limit())
	}
}

// isWhole reports whether a batch is of source transactions or a request, which are never applied in part.
func (t *turn) isWhole(b *Batch) bool { return b.Order == Logged || t.Policy.ReturnBadRows }

// divisible counts a batch's changes, or gives 1 if no smaller batch would get further.
func (t *turn) divisible(b *Batch) int {
	if b.Next != nil || t.batchRows <= 1 || len(b.Entries) == 0 {
		return 1
	}
	head := b.Entries[0].transaction()
	if b.Order == Logged && head != "" && !slices.ContainsFunc(b.Entries, func(e Entry) bool { return e.transaction() != head }) {
		return 1
	}
	return len(b.Entries)
}

// yield says what the open transaction does with rows that another session holds.
func (t *turn) yield() hold.Yield {
	y := hold.Yield{Rows: hold.LockedWait, AsksParents: t.asksParents}
	switch {
	case t.open.whole:
		y.Rows = hold.Whole
	case t.blocked != 0:
		y.Rows = t.blocked
	}
	y.Queue = func(sql []byte) { t.yielding.forBatch = sql }
	if t.toRelease > 0 {
		y.Queue = func(sql []byte) { t.yielding.forKeys = sql }
	}
	return y
}

var errStillBusy = errors.New("still busy")

// queueFor begins a transaction by waiting for the rows that the last one found busy. Where the shop's
// transactions overlap on a row, only MySQL's queue gets us a turn. Nothing else of the shop's is locked meanwhile.
func (t *turn) queueFor(ctx context.Context, tx Tx, statement *[]byte) error {
	sql := *statement
	*statement = nil
	if sql == nil || time.Since(t.yielding.queued) < queueEvery {
		return nil
	}
	err := tx.Query(ctx, sql, func(value.Image) error { return nil })
	t.yielding.queued = time.Now()
	if err != nil && ctx.Err() == nil {
		return errStillBusy
	}
	return err
}

// giveWay prepares the attempt after one that has given way. It reports false if there is none to make now.
func (t *turn) giveWay(p *Problem, rows *int) bool {
	hasParents := func(table *Table) bool { return len(table.Target.ForeignKeys) > 0 }
	if errors.Is(p, hold.ErrLocked) && t.open.divisible > 0 && !t.asksParents && slices.ContainsFunc(t.Spec.Tables, hasParents) {
		t.asksParents = true
		return true
	}
	changes := min(*rows, t.open.divisible)
	// Closing in on each of many such changes would keep the others waiting for a second apiece.
	if errors.Is(p, hold.ErrLocked) && 1 < changes && changes <= 2*t.yielding.passedOver && !t.open.whole && t.blocked == 0 {
		t.blocked = hold.UpdatesGo
		t.yielding.passedOver += changes
		return true
	}
	if changes > 1 {
		*rows = max(1, changes/4)
		return true
	}
	// A change that is alone, and still meets a lock, waits aside for it.
	if t.open.divisible > 0 && !t.open.whole && t.blocked != hold.AllWait {
		t.blocked = hold.AllWait
		t.yielding.passedOver++
		return true
	}
	t.yielding.tries++
	return false
}

// nextRows gives the size of the batch after a good one: twice as many rows, as far as they can be written in time.
func (t *turn) nextRows(rows, largest int) int {
	next := min(largest, 2*rows)
	if t.open.divisible <= hold.FewRows || t.open.held <= 0 {
		return next
	}
	// A change is one row of the queue or two.
	had := min(rows, 2*t.open.divisible)
	affordable := float64(had) * t.limit().Aim().Seconds() / t.open.held.Seconds()
	if t.open.held < t.limit().Aim() {
		// Few rows take longer each, so they say little against more.
		affordable = max(affordable, float64(rows))
	}
	return int(min(float64(next), max(hold.FewRows, affordable)))
}

// countTries counts a committed transaction in which a change that was alone has waited aside, as it would one that failed.
func (t *turn) countTries() {
	switch {
	case t.open.held == 0:
	case t.blocked != 0:
		t.yielding.tries++
	case !t.progress.AwaitsMySQL():
		t.yielding.tries = 0
		t.yielding.passedOver = 0
	}
}

// waitOutLock has the job come back soon while a lock in MySQL is young, whatever
// its schedule. Until then, a turn that has given way has not failed.
func (t *turn) waitOutLock(err error) error {
	waits := hold.GaveWay(err) || err == nil && t.progress.AwaitsMySQL()
	if !waits {
		t.yielding.since = time.Time{}
		return err
	}
	if t.yielding.since.IsZero() || t.Released > 0 {
		t.yielding.since = time.Now()
	}
	waited := time.Since(t.yielding.since)
	if waited >= hold.Patience {
		return err
	}
	if err != nil || t.toRelease > 0 && !t.More {
		t.again(max(pairPoll, waited/4))
	}
	return nil
}

// AwaitsMySQL reports whether any of the job's rows wait for another session in MySQL.
func (p *Progress) AwaitsMySQL() bool {
	return p != nil && slices.ContainsFunc(p.Tables, func(t *TableProgress) bool { return t.Awaits.Busy && t.Waiting > 0 })
}

// commitPatiently is for a command's own transaction, which has no later turn. It is tried for as long as a lock is young.
func (t *turn) commitPatiently(ctx context.Context, write func(Tx) error) error {
	for started := time.Now(); ; {
		err := t.begin(ctx)
		if err == nil {
			err = t.commit(ctx, func(tx Tx) error {
				t.setTerms(tx, 1)
				return write(tx)
			})
		}
		switch {
		case Is(err, Stale):
		case !hold.GaveWay(err) || time.Since(started) >= hold.Patience:
			return err
		default:
			t.asksParents = true
			t.yielding.tries++
			if err := backoff.Sleep(ctx, pairPoll); err != nil {
				return err
			}
		}
	}
}
