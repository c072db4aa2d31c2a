package ccd

import (
	"context"
	"slices"
	"time"
)

// turn is one call of a Job.
type turn struct {
	*Job
	Result
	src Source
	// progress is the row as last read or committed.
	progress *Progress
	// amended is true if progress holds something that is not yet committed.
	amended bool
	// rejecting lets this attempt store bad rows, and skipping unknown entries too.
	rejecting, skipping bool
	// rejected, written and taken are what the open transaction has done.
	rejected map[*Entry]bool
	written  []*Table
	taken    int
}

// begin reads the progress row. Every attempt does so before it reads the
// source, so that what it commits is never older than what another has.
func (t *turn) begin(ctx context.Context) (err error) {
	if t.read != nil {
		t.progress, t.read = t.judge(t.read), nil
	} else if t.progress, err = t.Progress(ctx); err != nil {
		return err
	}
	// If another process has found other columns, its look may be the later one.
	differs := t.progress.Version > 0 && !slices.Equal(t.progress.Lacks, t.lacks)
	if differs || time.Since(t.inspected) >= t.Policy.InspectEvery {
		if t.Warning, err = t.inspect(ctx, t.src); err != nil {
			return err
		}
	}
	p := t.progress
	// Rows written while the site lacked a column, or had one, are wrong now.
	walked := func(t *TableProgress) bool { return t.Loaded || t.Walk != nil && t.Walk.Started }
	switched := !slices.Equal(p.Lacks, t.lacks) && (len(p.Receipt) > 0 || slices.ContainsFunc(p.Tables, walked))
	if switched {
		t.reconcile(Switched)
	}
	p.Lacks, t.amended = t.lacks, switched || p.Rewound
	return nil
}

// reconcile starts a walk of the tables at the given positions or, with none, of all.
func (t *turn) reconcile(why Reason, only ...int) {
	for i, table := range t.Spec.Tables {
		if len(only) == 0 || slices.Contains(only, i) {
			t.progress.Table(table.Name).Reconcile(why)
		}
	}
}

// commit runs write in a transaction that holds the progress row at the version
// that begin read, and commits both.
func (t *turn) commit(ctx context.Context, write func(Tx) error) error {
	return t.commitAs(ctx, *t.progress, write)
}

// commitAs is commit with a guess at the progress that write leaves. A wrong one only costs time.
func (t *turn) commitAs(ctx context.Context, likely Progress, write func(Tx) error) error {
	tx, err := t.Store.Begin(ctx, t.Site.ID, t.Spec.Name, &likely)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	t.rejected, t.written, t.taken = nil, nil, 0
	if write != nil {
		if err := write(tx); err != nil {
			return err
		}
	}
	t.progress.Version++
	if err := tx.Commit(ctx, t.progress, t.written); err != nil {
		return err
	}
	t.Rejects += len(t.rejected)
	t.amended = false
	return nil
}

// cycle is one mini-cycle. It gives the size that it had, for narrowing.
func (t *turn) cycle(ctx context.Context, rows int) (int, error) {
	if err := t.begin(ctx); err != nil {
		return rows, err
	}
	if t.Paused = t.progress.IsPaused(); t.Paused {
		return 0, nil
	}
	// Rows that are applied but not pruned would be extracted and applied again.
	if t.progress.Unpruned {
		// The empty commit shuts out the writer of the receipt, who would
		// otherwise find its rows gone and blame a second consumer.
		if err := t.commit(ctx, nil); err != nil {
			return rows, err
		}
		if err := t.prune(ctx, Progress{}, true); err != nil {
			return 1, err
		}
	}

	settled, limit := *t.progress, t.Policy.Limit
	limit.Rows = rows
	b, err := t.feed.Extract(ctx, t.src, t.progress.Receipt, limit)
	if err != nil {
		return rows, err
	}
	size := rows
	if b.Order.InOrder() && b.Next == nil {
		// An entry is one row or two.
		size = min(rows, 2*len(b.Entries))
	}
	t.Backlog, t.Lag = b.Backlog+int64(len(b.Entries)), b.Lag
	if b.Receipt != nil || b.Next != nil || t.amended || b.Backlog == 0 && t.wary() {
		// Data and receipt commit together. After a crash the receipt is there
		// exactly if the data is.
		likely := settled
		likely.receive(b)
		err := t.commitAs(ctx, likely, func(tx Tx) error {
			err := t.take(ctx, tx, b)
			for _, table := range t.progress.Tables {
				table.Wary = table.Wary && (table.Walk != nil || b.Backlog > 0)
			}
			return err
		})
		if err != nil {
			return size, err
		}
		t.Changes += t.taken
		t.warn(b.Warning)
	}
	if t.Backlog, t.More = b.Backlog, b.Backlog > 0; b.Pairing {
		t.After = pairPoll
	}
	if b.Prune {
		return size, t.prune(ctx, settled, false)
	}
	return size, nil
}

// prune removes the committed receipt's rows from the source, and confirms it.
// It holds the progress row's lock throughout, so no other process extracts
// while the rows are half gone. Most confirmations put back the receipt from
// before the batch.
func (t *turn) prune(ctx context.Context, before Progress, resumed bool) error {
	var b *Batch
	likely := *t.progress
	likely.Receipt, likely.Unpruned, likely.Note = before.Receipt, false, before.Note
	err := t.commitAs(ctx, likely, func(tx Tx) (err error) {
		limited, cancel := context.WithTimeout(ctx, t.Policy.PruneTimeout)
		defer cancel()
		if b, err = t.feed.Prune(limited, t.src, t.progress.Receipt, resumed); err != nil {
			return err
		}
		return t.take(ctx, tx, b)
	})
	if err == nil {
		t.warn(b.Warning)
	}
	return err
}

func (t *turn) wary() bool {
	return slices.ContainsFunc(t.progress.Tables, func(p *TableProgress) bool { return p.Wary && p.Walk == nil })
}

func (t *turn) warn(p *Problem) {
	if p != nil && (t.Warning == nil || p.Class == Alert) {
		t.Warning = p
	}
}

func (t *turn) result(err error) (Result, error) {
	if Is(err, Stale) {
		// Another process has the job in hand. Look again, but not at once.
		err, t.More, t.After = nil, true, pairPoll
	} else if err == nil {
		for _, table := range t.Spec.Tables {
			p := t.progress.Table(table.Name)
			t.Waiting += p.Waiting
			t.NeedsRepair = t.NeedsRepair || p.NeedsRepair
		}
	}
	if t.Warning != nil {
		t.Warning = AsProblem(t.place(t.Warning))
	}
	return t.Result, t.place(err)
}
