package ccd

import (
	"errors"
	"slices"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/hold"
)

// The shop's sessions come first. A transaction that would make them wait is
// rolled back, and tried again smaller, until the change that has to wait is alone.

// fewRows is the batch that is not made smaller for being slow. Its time goes into round trips, and not into its rows.
const fewRows = 100

// triesBeforeLong is how often a transaction that cannot be divided gives way, before a try that only MySQL's timeout ends.
const triesBeforeLong = 3

// yielding is what a job remembers of giving way.
type yielding struct {
	// tries counts the transactions in a row that could not be divided, and gave way.
	tries int
	// since is when the job began to wait for a lock in MySQL, or zero.
	since time.Time
	// sitePatience is how long a batch that comes in pieces waits for one, if that is more than usual.
	sitePatience time.Duration
}

func (j *Job) limit() hold.Limit { return hold.Limit(max(j.Policy.ShopWait, hold.DefaultLimit)) }

// setTerms says that the open transaction writes so many changes, and that a smaller one could take its place if there are several.
func (t *turn) setTerms(tx Tx, divisible int) {
	t.open.divisible = divisible
	terms := hold.Small
	switch {
	case divisible > fewRows:
		terms = hold.Large
	case divisible == 1 && t.yielding.tries%(triesBeforeLong+1) == triesBeforeLong:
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

// busyRows says what the open transaction does with rows that another session holds.
func (t *turn) busyRows() hold.Rows {
	switch {
	case t.open.whole:
		return hold.Whole
	case t.blocked:
		return hold.AllWait
	}
	return hold.LockedWait
}

func gaveWay(err error) bool {
	return errors.Is(err, hold.ErrLocked) || errors.Is(err, hold.ErrTooLong)
}

// giveWay prepares the attempt after one that has given way. It reports false if there is none to make now.
func (t *turn) giveWay(rows *int) bool {
	if changes := min(*rows, t.open.divisible); changes > 1 {
		*rows = max(1, changes/4)
		return true
	}
	// A change that is alone, and still meets a lock, waits aside for it.
	if t.open.divisible > 0 && !t.open.whole && !t.blocked {
		t.blocked = true
		return true
	}
	t.yielding.tries++
	return false
}

// nextRows gives the size of the batch after a good one: twice as many rows, as far as they can be written in time.
func (t *turn) nextRows(rows, largest int) int {
	next := min(largest, 2*rows)
	if t.open.divisible <= fewRows || t.open.held <= 0 {
		return next
	}
	// A change is one row of the queue or two.
	had := min(rows, 2*t.open.divisible)
	affordable := float64(had) * t.limit().Aim().Seconds() / t.open.held.Seconds()
	if t.open.held < t.limit().Aim() {
		// Few rows take longer each, so they say little against more.
		affordable = max(affordable, float64(rows))
	}
	return int(min(float64(next), max(fewRows, affordable)))
}

// noteCommit counts a transaction in which a change that was alone has waited aside, as it would one that failed.
func (t *turn) noteCommit() {
	switch {
	case t.open.held == 0:
	case t.blocked:
		t.yielding.tries++
	case !t.progress.AwaitsMySQL():
		t.yielding.tries = 0
	}
}

// waitOutLock has the job come back soon while a lock in MySQL is young, whatever
// its schedule. Until then, a turn that has given way has not failed.
func (t *turn) waitOutLock(err error) error {
	waits := gaveWay(err) || err == nil && t.progress.AwaitsMySQL()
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
	if err != nil || t.releases && !t.More {
		t.again(max(pairPoll, waited/4))
	}
	return nil
}

// AwaitsMySQL reports whether any of the job's rows wait for another session in MySQL.
func (p *Progress) AwaitsMySQL() bool {
	return p != nil && slices.ContainsFunc(p.Tables, func(t *TableProgress) bool { return t.Awaits.Busy && t.Waiting > 0 })
}
