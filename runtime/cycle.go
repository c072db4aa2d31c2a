package ccd

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// cycle is one mini-cycle: extract, apply and commit, prune. It starts from the
// progress row as the poll read it or, if that is nil, reads it anew. It gives
// the rows that it had, for the size of the next attempt.
func (t *turn) cycle(ctx context.Context, polled *Progress, rows int) (size int, err error) {
	if t.debt != nil {
		polled = nil
	}
	if err := t.payDebt(ctx); err != nil {
		return rows, err
	}
	if polled != nil {
		err = t.beginFrom(ctx, t.noteRestore(polled))
	} else {
		err = t.begin(ctx)
	}
	if err != nil {
		return rows, err
	}
	t.Paused = t.progress.IsPaused()
	if t.Paused {
		return 0, nil
	}

	if !t.keeps(t.progress) {
		t.kept = nil
	}
	// Other rows that are applied but not pruned would be extracted and applied again.
	if t.progress.Unpruned && t.kept == nil {
		if err := t.finishPrune(ctx); err != nil {
			return 1, err
		}
		t.takeRooms()
	}

	before := position{receipt: t.progress.Receipt, note: t.progress.Note}
	limit := t.Policy.Limit
	limit.Rows = rows
	t.noteWariness()
	b, err := t.extract(ctx, limit)
	if err != nil {
		return rows, err
	}
	t.AsOf = b.AsOf
	t.noteUncaptured(b)
	if t.endsTooEarly(b) {
		b.Backlog = 1
		b.Pairing = true
	}
	if err := t.stopAlone(ctx, b.Stopped...); err != nil {
		return rows, err
	}
	if err := t.noticeRenames(ctx, b); err != nil {
		return rows, err
	}
	size = rows
	if b.Order.InOrder() && b.Next == nil {
		// An entry is one row or two.
		size = min(rows, 2*len(b.Entries))
	}
	t.Backlog = b.Backlog + int64(len(b.Entries))
	t.Lag = b.Lag

	if t.holdsBatch(ctx, b) {
		return size, nil
	}
	if t.mustCommit(b) {
		err := t.commitBatch(ctx, b)
		if Is(err, Data) && t.open.stuck {
			// A source transaction is never cut, so no smaller batch gets further.
			size = 1
		}
		if err != nil {
			return size, err
		}
	}
	t.Backlog = b.Backlog
	t.More = b.Backlog > 0
	if b.Pairing {
		t.After = pairPoll
	}

	if b.Prune && !t.keepBatch(b) {
		t.kept = nil
		// The next batch is sized by this one, and not by its confirmation.
		applied := t.open
		if err := t.prune(ctx, before, b); err != nil {
			return size, err
		}
		t.open = applied
	}
	return size, nil
}

// position is a receipt with its note.
type position struct {
	receipt []byte
	note    string
}

// mustCommit reports whether a batch, even an empty one, moves the progress row on.
func (t *turn) mustCommit(b *Batch) bool {
	if b.Receipt != nil || b.Next != nil || t.unsaved {
		return true
	}
	return b.Backlog == 0 && slices.ContainsFunc(t.progress.Tables, (*TableProgress).isAhead)
}

// isAhead reports whether only an empty queue is needed to end the table's wariness.
func (t *TableProgress) isAhead() bool { return t.Wary && t.Walk == nil || t.Narrowed }

// noteWariness keeps readAhead no earlier than the last read of a table that may be ahead of the queue.
func (t *turn) noteWariness() {
	settling := !t.askingAgain && t.reconciling() == nil && slices.ContainsFunc(t.progress.Tables, (*TableProgress).isAhead)
	if !settling || !t.settling {
		t.readAhead = time.Now()
	}
	t.settling = settling
}

// endsTooEarly reports whether a batch finds the queue empty only as of a time
// before a wary table was read, so that older changes of it may be yet to come.
func (t *turn) endsTooEarly(b *Batch) bool {
	return b.Backlog == 0 && !b.AsOf.IsZero() && b.AsOf.Before(t.readAhead) && slices.ContainsFunc(t.progress.Tables, (*TableProgress).isAhead)
}

// claimer is the Tx of a pushed request, whose id commits with its records and with nothing else.
type claimer interface {
	ClaimBatch(ctx context.Context) error
}

// commitBatch commits data and receipt together. After a crash the receipt is
// there exactly if the data is.
func (t *turn) commitBatch(ctx context.Context, b *Batch) error {
	likely := *t.progress
	likely.receive(b)
	write := func(tx Tx) error {
		if request, ok := tx.(claimer); ok {
			if err := request.ClaimBatch(ctx); err != nil {
				return err
			}
		}
		if err := t.queueFor(ctx, tx, &t.yielding.forBatch); err != nil {
			return err
		}
		t.open.whole = t.isWhole(b)
		t.setTerms(tx, t.divisible(b))
		waited := t.keysWaiting()
		if err := t.applyBatch(ctx, tx, b); err != nil {
			return err
		}
		for _, table := range t.progress.Tables {
			t.outlastUncut(table, b)
			// No change from before the end of a reconcile is left in an empty queue.
			// A corrected row may have been read after the queue was.
			if table.Walk == nil && b.Backlog <= 0 && !t.askingAgain {
				table.Wary = false
			}
		}
		// The rows of a source transaction or a request may wait only for each other. They then still arrive as one.
		if waited == 0 && (len(t.Spec.Tables) > 1 || t.Policy.ReturnBadRows) && b.Backlog <= 0 {
			_, err := t.untie(ctx, tx, t.waitingTables(), t.pageRows())
			return err
		}
		return nil
	}
	shared := func() bool { return t.sharesBatch(b) && t.rehearse(b, write) && t.share(write) }
	if err := t.commitAs(ctx, likely, shared, write); err != nil {
		return err
	}
	t.Changes += t.open.changes
	t.warn(b.Warning)
	return nil
}

// finishPrune is for a receipt of whose rows any may be gone.
func (t *turn) finishPrune(ctx context.Context) error {
	// The empty commit shuts out the writer of the receipt, who would
	// otherwise find its rows gone and blame a second consumer.
	if err := t.commit(ctx, nil); err != nil {
		return err
	}
	return t.prune(ctx, position{}, nil)
}

// prune removes the committed receipt's rows from the source, and confirms it. b is the
// receipt's batch, or nil if an earlier prune was interrupted. Unless the prune can do without, the
// progress row is locked first, so that no other process repeats it meanwhile. Most
// confirmations put back the position from before the batch.
func (t *turn) prune(ctx context.Context, before position, b *Batch) error {
	likely := *t.progress
	likely.Receipt = before.receipt
	likely.Note = before.note
	likely.Unpruned = false

	// A confirmation that is tried again has the same version, so nobody else has begun on these rows.
	var confirmation *Batch
	prune := func() (err error) {
		if confirmation != nil {
			return nil
		}
		limited, cancel := context.WithTimeout(ctx, t.Policy.PruneTimeout)
		defer cancel()
		confirmation, err = t.feed.Prune(limited, t.src, t.progress.Receipt, b == nil)
		return err
	}
	pruned := t.progress.Receipt
	unlocked := t.prunesUnlocked(b)
	if unlocked {
		if err := prune(); err != nil {
			return err
		}
		if t.confirmLater(confirmation) {
			return nil
		}
	}
	err := t.commitAs(ctx, likely, nil, func(tx Tx) error {
		if err := prune(); err != nil {
			return err
		}
		t.setTerms(tx, 1)
		return t.applyBatch(ctx, tx, confirmation)
	})
	if err != nil && confirmation != nil && confirmation.Reconcile != "" {
		tooLate := unlocked && confirmation.Numbers.Rows == 0 && Is(err, Stale)
		t.debt = &debt{confirmation: confirmation, version: likely.Version, receipt: pruned, tooLate: tooLate}
		return cmp.Or(t.payDebt(ctx), err)
	}
	if err != nil {
		return err
	}
	t.warn(confirmation.Warning)
	return nil
}
