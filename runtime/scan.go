package ccd

import (
	"context"
	"slices"
	"time"
)

// A scan is a reconcile that writes only what differs. It is kept in memory, so that an
// unchanged table costs MySQL no write, and is stored only if it has to wait for approval.

// scanState is the scan under way, if walks is not nil.
type scanState struct {
	// walks has an item for each listing of the table, which is nil once that is done.
	walks   []*Walk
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
	for _, table := range t.Spec.Tables {
		if part := t.progress.Table(table.Name); !part.Loaded || part.NeedsRepair {
			part.Reconcile(Load)
			t.again(0)
			return t.commit(ctx, nil)
		}
	}
	began := time.Now()
	walked := t.Walked
	resumed := t.scan.walks != nil || t.scan.once && !t.scan.started.IsZero()
	if !resumed {
		for range t.Spec.Tables {
			t.scan.walks = append(t.scan.walks, &Walk{Reason: Scan})
		}
		t.scan.started = began
		t.scan.numbering = t.progress.Table(t.Spec.Tables[0].Name).Numbering
	}
	for t.scan.walks != nil && time.Since(began) < scanSpan {
		if err := t.attempt(ctx, &t.chunkRows, t.scanChunk); err != nil || t.Throttled != "" {
			return err
		}
	}
	switch {
	case t.scan.walks != nil:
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
	// The cursors move on only once the chunk is written.
	walks := slices.Clone(t.scan.walks)
	shared := &sharedChunk{}
	var current, swept []Entry
	var read int64
	for i, table := range t.Spec.Tables {
		if walks[i] == nil {
			continue
		}
		walk := *walks[i]
		w := t.work(table, table, nil)
		w.Progress = &TableProgress{Name: table.Name, Walk: &walk, Waiting: w.Progress.Waiting}
		w.Share = shared.reader(table, i)
		order, entries, err := t.NextChunk(ctx, w, rows)
		if Is(err, Held) {
			return rows, t.holdScan(ctx, i, err)
		}
		if err != nil {
			return rows, err
		}
		for at := range entries {
			entries[at].Table = i
		}
		if order == Sweep {
			swept = append(swept, entries...)
		} else {
			current = append(current, entries...)
		}
		read = max(read, walk.Rows-walks[i].Rows)
		walks[i] = w.Progress.Walk
	}
	if len(swept) > 0 {
		table := t.Spec.Tables[0]
		moved, err := t.hasMoved(ctx, table)
		if moved || t.progress.Table(table.Name).Numbering != t.scan.numbering {
			// Those rows may only have moved to where the scan has been already.
			t.scan.abandon()
			t.again(0)
			return rows, err
		}
		if err != nil {
			return rows, err
		}
	}
	if t.holdsChanges(ctx, int64(len(current)+len(swept))) {
		return rows, nil
	}
	if err := t.writeScanned(ctx, shared, current, swept); err != nil {
		return rows, err
	}
	t.Changes += len(current) + len(swept)
	t.Walked += int(read)
	t.scan.walks = nil
	if slices.ContainsFunc(walks, func(w *Walk) bool { return w != nil }) {
		t.scan.walks = walks
	}
	return rows, nil
}

// writeScanned commits what a chunk has found, for all listings together.
func (t *turn) writeScanned(ctx context.Context, shared *sharedChunk, current, swept []Entry) error {
	if len(current)+len(swept) == 0 {
		return nil
	}
	departed, err := t.departures(ctx, shared.rowsOf(current))
	if err != nil {
		return err
	}
	return t.commit(ctx, func(tx Tx) error {
		t.setTerms(tx, len(swept)+len(departed)+len(current))
		if err := t.apply(ctx, tx, Sweep, swept); err != nil {
			return err
		}
		if err := t.apply(ctx, tx, Unordered, departed); err != nil {
			return err
		}
		return t.apply(ctx, tx, Current, current)
	})
}

// holdScan stores a listing's scan that the guard against large deletes has stopped, where approve finds it.
func (t *turn) holdScan(ctx context.Context, listing int, why error) error {
	t.progress.Table(t.Spec.Tables[listing].Name).Walk = t.scan.walks[listing]
	t.scan.abandon()
	if err := t.commit(ctx, nil); err != nil {
		return err
	}
	return why
}
