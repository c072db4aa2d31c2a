package ccd

import (
	"context"
	"time"
)

// A scan is a reconcile that writes only what differs. It is kept in memory, so that an
// unchanged table costs MySQL no write, and is stored only if it has to wait for approval.

// scanState is the scan under way, if walk is not nil.
type scanState struct {
	walk    *Walk
	started time.Time
	// numbering is the table's at its start.
	numbering Numbering
	// once is true while a run only catches up, which takes one scan.
	once bool
}

// abandon gives up any scan, so that the next turn begins one.
func (s *scanState) abandon() { *s = scanState{once: s.once} }

// scanSpan is how long a scan keeps the site's other jobs waiting.
const scanSpan = time.Second

// scans reports whether the job finds its changes by comparing its table with MySQL.
func (j *Job) scans() bool {
	_, is := j.Spec.Capture.(interface{ Scans() })
	return is
}

// scanOn takes a scan as far as one turn may.
func (t *turn) scanOn(ctx context.Context) error {
	part := t.progress.Table(t.Spec.Tables[0].Name)
	if !part.Loaded || part.NeedsRepair {
		part.Reconcile(Load)
		t.again(0)
		return t.commit(ctx, nil)
	}
	began := time.Now()
	walked := t.Walked
	resumed := t.scan.walk != nil || t.scan.once && !t.scan.started.IsZero()
	if !resumed {
		t.scan.walk = &Walk{Reason: Scan}
		t.scan.started = began
		t.scan.numbering = part.Numbering
	}
	for t.scan.walk != nil && time.Since(began) < scanSpan {
		if err := t.attempt(ctx, &t.chunkRows, t.scanChunk); err != nil {
			return err
		}
	}
	switch {
	case t.scan.walk != nil:
		t.AsOf = t.scan.started
		t.Walked = max(1, t.Walked)
		t.again(0)
	case resumed:
		t.AsOf = t.scan.started
	default:
		t.Walked = walked // a whole scan that finds nothing is as good as an idle turn
	}
	return nil
}

// scanChunk compares one chunk, and writes the rows that differ, as one more writer under the progress row's version.
func (t *turn) scanChunk(ctx context.Context, rows int) (size int, err error) {
	if err := t.begin(ctx); err != nil {
		return rows, err
	}
	if t.reconciling() != nil || t.progress.IsPaused() {
		t.scan.abandon()
		t.again(0)
		return 0, nil
	}
	table := t.Spec.Tables[0]
	// The cursor moves on only once the chunk is written.
	walk := *t.scan.walk
	w := t.work(table, table, nil)
	w.Progress = &TableProgress{Name: table.Name, Walk: &walk, Waiting: w.Progress.Waiting}
	order, entries, err := t.NextChunk(ctx, w, rows)
	if Is(err, Held) {
		return rows, t.holdScan(ctx, err)
	}
	if err == nil && len(entries) > 0 && order == Sweep {
		var moved bool
		moved, err = t.hasMoved(ctx, table)
		if moved || t.progress.Table(table.Name).Numbering != t.scan.numbering {
			// Those rows may only have moved to where the scan has been already.
			t.scan.abandon()
			t.again(0)
			return rows, err
		}
	}
	if err == nil && len(entries) > 0 {
		err = t.commit(ctx, func(tx Tx) error { return t.apply(ctx, tx, order, entries) })
	}
	if err != nil {
		return rows, err
	}
	t.Changes += len(entries)
	t.Walked += int(max(0, walk.Rows-t.scan.walk.Rows))
	t.scan.walk = w.Progress.Walk
	return rows, nil
}

// holdScan stores a scan that the guard against large deletes has stopped, where approve finds it.
func (t *turn) holdScan(ctx context.Context, why error) error {
	t.progress.Table(t.Spec.Tables[0].Name).Walk = t.scan.walk
	t.scan.abandon()
	if err := t.commit(ctx, nil); err != nil {
		return err
	}
	return why
}
