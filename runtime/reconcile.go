package ccd

import (
	"context"
	"slices"
	"time"
)

// startReconcile starts a reconcile of the tables at the given positions or, with none, of all.
func (t *turn) startReconcile(why Reason, only ...int) {
	for i, table := range t.Spec.Tables {
		if len(only) == 0 || slices.Contains(only, i) {
			t.progress.Table(table.Name).reconcileFor(why)
		}
	}
}

// reconcileChunk writes one chunk of a reconcile. A chunk is a writer like any
// other: if a change is committed between its read and its write, it is read
// again, so it never puts an older row over a newer one.
func (t *turn) reconcileChunk(ctx context.Context, rows int) (size int, err error) {
	if err := t.begin(ctx); err != nil {
		return rows, err
	}
	table := t.reconciling()
	if table == nil {
		return 0, nil
	}
	started := time.Now()
	if wait := t.nextChunkAt.Sub(started); wait > 0 {
		if !t.More {
			t.again(wait)
		}
		return 0, nil
	}

	w := t.work(table, table, nil)
	if !w.Progress.Walk.Started {
		if err := t.startTally(ctx); err != nil {
			return rows, err
		}
		if err := t.takeBaseline(ctx); err != nil {
			return rows, err
		}
	}
	// The last chunk takes it out of the progress.
	walk := w.Progress.Walk
	rate := walk.Rate
	if rate > 0 {
		rows = min(rows, rate)
	}
	order, entries, err := t.NextChunk(ctx, w, rows)
	if err != nil {
		return rows, t.blame(table, err)
	}
	if w.Progress.Walk == nil {
		if err := t.refuseIfMoved(ctx, table); err != nil {
			return rows, err
		}
	}
	position := slices.Index(t.Spec.Tables, table)
	for i := range entries {
		entries[i].Table = position
	}
	err = t.commit(ctx, func(tx Tx) error {
		t.setTerms(tx, len(entries))
		t.open.firstCopy = walk.Fresh && order == Current
		// The last chunk of a sweep may find cause for another, which a shape asks for only in a table that is loaded.
		w.Progress.Loaded = w.Progress.Loaded || w.Progress.Walk == nil && order == Sweep
		if err := t.apply(ctx, tx, order, entries); err != nil {
			return err
		}
		if w.Progress.Walk == nil {
			t.finishReconcile(ctx, w.Progress)
		}
		if next := w.Progress.Walk; next != nil {
			// One that follows at once keeps to the operator's limit.
			next.Rate = rate
		}
		return nil
	})
	if err != nil {
		return min(rows, len(entries)), err
	}

	if rate > 0 {
		t.nextChunkAt = started.Add(time.Duration(len(entries)) * time.Second / time.Duration(rate))
	}
	if w.Progress.Walk == nil || !w.Progress.Walk.Started {
		t.reconciledLast = position
	}
	t.Walked += len(entries)
	if t.reconciling() != nil {
		t.again(0)
	}
	return rows, nil
}

// finishReconcile records, with its last chunk, that a table is loaded. The
// table stays wary unless the queue is seen to be empty.
func (t *turn) finishReconcile(ctx context.Context, p *TableProgress) {
	p.Loaded = true
	p.NeedsRepair = false
	p.rest(time.Now())
	if p.Again {
		p.Reconcile(Unnamed)
		return
	}
	// That look may be what the transaction has given way for.
	p.Wary = t.waits.repeat || !t.queueIsEmpty(ctx)
	t.settling = false
}

// queueIsEmpty is false if the site cannot say.
func (t *turn) queueIsEmpty(ctx context.Context) bool {
	var head *Batch
	err := t.waits.await(func() (err error) {
		head, err = t.feed.Extract(ctx, t.src, t.progress.Receipt, Limit{Rows: 1, PairWait: time.Hour})
		return err
	})
	return err == nil && len(head.Entries) == 0 && head.Next == nil && head.Backlog <= 0 && head.AsOf.IsZero()
}
