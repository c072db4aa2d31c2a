package ccd

import (
	"cmp"
	"context"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/hold"
)

// retries is how often a turn repeats a transaction that met a passing fault,
// such as a lost connection to MySQL, before it reports the failure.
const retries = 3

// Large batches are faster, but a fleet with a backlog at every site has no
// memory for them. So only the few jobs that hold a slot go beyond usualRows.
const usualRows = 5000

var largeBatches = []*Cap{NewCap(4)}

// swapAwaiter is a Store that can wait out the moment in which an online schema change leaves a table's name free.
type swapAwaiter interface {
	AwaitSwap(ctx context.Context, fault error) (worthRetrying bool)
}

// attempt calls try until it passes or trying again is of no use. try is given
// *rows, and says how many it had.
//
// A failed attempt is made again from the last good commit with half the rows,
// and each good one doubles them. So a bad row is closed in on, with everything
// before it applied, and a link too poor for a full batch still makes progress.
func (t *turn) attempt(ctx context.Context, rows *int, try func(ctx context.Context, rows int) (size int, err error)) error {
	largest := t.largest()
	var large slots
	defer large.release()
	if largest > usualRows && (t.caughtUp || !large.try(largeBatches, anySlot)) {
		largest = usualRows
	}
	if *rows == 0 {
		// How fast the table is written is not yet known.
		*rows = usualRows
	}
	return t.attemptUpTo(ctx, largest, rows, try)
}

// attemptUpTo is attempt with the most rows that try is given.
func (t *turn) attemptUpTo(ctx context.Context, largest int, rows *int, try func(ctx context.Context, rows int) (size int, err error)) error {
	if *rows == 0 || *rows > largest {
		*rows = largest
	}
	t.rejecting = false
	t.skipping = false
	t.askingAgain = false
	t.blocked = 0
	defer func() { t.blocked = 0 }()

	rejects := t.Rejects
	driftChecked := false
	swapAwaited := false
	failures := 0
	for {
		t.open = uncommitted{}
		size, err := try(ctx, *rows)
		if err == nil {
			*rows = t.nextRows(*rows, largest)
			if t.skipping && t.Rejects > rejects {
				t.skipNext = false
			}
			return nil
		}
		t.troubled = time.Now()
		p := AsProblem(err)
		if ctx.Err() != nil {
			return p
		}

		if store, ok := t.Store.(swapAwaiter); ok && !swapAwaited && store.AwaitSwap(ctx, p) {
			swapAwaited = true
			continue
		}

		// Drift looks like a bad row, but must never be stored away as one.
		if (p.Class == Data || p.Class == Schema) && !driftChecked && !t.inspected.IsZero() {
			driftChecked = true
			lacked := len(t.lacks)
			if _, err := t.inspect(ctx, t.src); err != nil {
				return err
			}
			if len(t.lacks) != lacked || t.stopsDiffer() {
				continue
			}
		}

		switch {
		case hold.GaveWay(p):
			if !t.giveWay(p, rows) {
				return p
			}
		case t.canStopAlone(p):
			if err := t.stopAfter(ctx, p); err != nil {
				return err
			}
		case p.Class == Data && t.Policy.RejectBadRows && !t.rejecting:
			t.rejecting = true
		case p.Class == Data && !t.rejecting && !t.askingAgain && !t.Policy.ReturnBadRows:
			t.askingAgain = true
		case p.Class == Data && size > 1:
			*rows = size / 2
		case p.Class == Data && !t.skipNext:
			return t.adviseSkip(p)
		case p.Class == Data && !t.skipping:
			if !t.open.stuck {
				*rows = 1
			}
			t.rejecting = true
			t.skipping = true
		case p.Class == Retry || p.Class == Reconnect:
			*rows = max(1, *rows/2)
			t.rejecting = t.rejecting && t.Policy.RejectBadRows
			t.skipping = false
			failures++
			if failures == retries || p.Class == Reconnect {
				return p
			}
		default:
			return p
		}
	}
}

// adviseSkip adds to a bad row's remedy how to get past it.
func (t *turn) adviseSkip(p *Problem) *Problem {
	if t.Policy.ReturnBadRows {
		// A request that cannot be read is refused under any setting.
		if p.Constraint != "" {
			p.Remedy += ". To store such changes as rejects and go on, set on_bad_row: reject"
		}
		return p
	}
	table := cmp.Or(p.Table, t.Spec.Tables[0].Name)
	p.Remedy += ". To store the row as a reject and go on, run: rejects skip --site " + t.Site.ID + " --table " + table
	return p
}

// largest is the most rows in a mini-cycle or a chunk. Declared widths bound
// its bytes before anything is read.
func (j *Job) largest() int {
	rows := j.Policy.Limit.Rows
	for _, t := range j.Spec.Captured() {
		rows = min(rows, j.Policy.Bytes/t.Source.Width())
	}
	return max(1, rows)
}
