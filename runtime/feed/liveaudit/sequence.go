package liveaudit

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/internal/queue"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// numbered is a row of a change table that has an identity column.
type numbered struct {
	queue.Row
	at    value.Timestamp
	kind  kind
	code  string
	image value.Image
}

// scan reads the first rows of the queue, up to a sequence number.
func (f *feed) scan(ctx context.Context, src ccd.Source, bound int64, limit int, each func(numbered)) error {
	summer := queue.Summer{Masked: queue.MaskedOf(f.table)}
	return src.Query(ctx, f.BySequence.Extract, f.numbers("bound", bound, int64(limit)), func(cells value.Image) (err error) {
		row := numbered{Row: queue.Row{Stamp: strings.TrimRight(cells[1].Text, " ")}, image: cells[3:]}
		row.kind, row.code = f.kindOf(cells[2])
		if row.Sequence, err = ibmi.Number(cells[0]); err != nil {
			return err
		}
		if row.at, err = f.timestampOf(cells[1]); err != nil {
			return err
		}
		if err = f.unwrap(row.image); err != nil {
			return err
		}
		row.kind = f.inReplicated(row.kind, row.image)
		row.Sum = summer.Sum(row.Stamp, row.code, row.image)
		each(row)
		return nil
	})
}

// queued is the first rows of a queue.
type queued struct {
	rows []numbered
	// bound is the highest number that was there before they were read, and now the site's clock.
	bound int64
	now   value.Cell
}

// readHead reads up to limit rows. head is as in ExtractUpTo.
func (f *feed) readHead(ctx context.Context, src ccd.Source, limit int, head value.Image) (q queued, err error) {
	// The bound comes first. A scan sees no snapshot, so without it the scan
	// could pass a row's place before the row is written, and then read a later
	// change of the same key.
	if head == nil {
		head, err = ibmi.Row(ctx, src, f.BySequence.Bound, ccd.Args{})
	}
	if err != nil || head[0].Null {
		return q, err
	}
	q.now = head[1]
	q.bound, err = ibmi.Number(head[0])
	if err != nil {
		return q, err
	}
	err = f.scan(ctx, src, q.bound, limit, func(row numbered) {
		if q.rows == nil {
			q.rows = make([]numbered, 0, max(0, min(q.bound-row.Sequence+1, int64(limit))))
		}
		q.rows = append(q.rows, row)
	})
	return q, err
}

// extractBySequence gives the batch after the kept rows, which are applied and should still be the first of the queue.
func (f *feed) extractBySequence(ctx context.Context, src ccd.Source, kept queue.Taken, j *journaling, limit ccd.Limit, head value.Image) (*ccd.Batch, error) {
	q, err := f.readHead(ctx, src, kept.Rows()+limit.Rows+1, head)
	if err != nil {
		return nil, err
	}
	var first queue.Taken
	for _, row := range q.rows[:min(len(q.rows), kept.Rows())] {
		first.Add(row.Row)
	}
	if !first.Equal(kept) {
		return f.findKept(ctx, src, kept)
	}
	q.rows = q.rows[kept.Rows():]
	b := f.batchOf(q, first, j, limit)
	b.Prune = b.Prune || kept.Rows() > 0
	return b, nil
}

// findKept is for a queue that no longer starts with the kept rows: some are gone, or
// an earlier row has come late. It gives a batch of no changes, which prunes those that are left.
func (f *feed) findKept(ctx context.Context, src ccd.Source, kept queue.Taken) (*ccd.Batch, error) {
	left, _, err := f.left(ctx, src, kept)
	if err != nil {
		return nil, err
	}
	b := &ccd.Batch{Receipt: receipt{Taken: left}.encode(), Prune: left.Rows() > 0, Backlog: 1}
	if left.Rows() < kept.Rows() {
		noteMissing(b)
	}
	return b, nil
}

// left is Taken.Left of this queue.
func (f *feed) left(ctx context.Context, src ccd.Source, taken queue.Taken) (left queue.Taken, foreign bool, err error) {
	return taken.Left(func(bound int64, each func(queue.Row)) error {
		return f.scan(ctx, src, bound, math.MaxInt32, func(row numbered) { each(row.Row) })
	})
}

// batchOf makes a batch of the first rows. Its receipt names them after those that are taken already.
func (f *feed) batchOf(q queued, taken queue.Taken, j *journaling, limit ccd.Limit) *ccd.Batch {
	rows, bound := q.rows, q.bound
	if len(rows) == 0 {
		f.unpairedSince = time.Time{}
		return &ccd.Batch{}
	}
	b := &ccd.Batch{Lag: queue.Age(rows[0].at, q.now)}

	n := min(len(rows), limit.Rows)
	if limit.Span > 0 {
		if late := slices.IndexFunc(rows[:n], func(row numbered) bool { return row.at.Sub(rows[0].at) >= limit.Span }); late > 0 {
			n = late
		}
	}
	// A pair is never split, so that no reader sees its row missing.
	switch open := rows[n-1].kind == before; {
	case open && n < len(rows) && isAfter(rows[n].kind):
		n++
	case open && n == len(rows) && (n > 1 || !f.waited(limit)):
		n--
	}
	if n == 0 {
		b.Backlog, b.Pairing = 1, true
		return b
	}
	f.unpairedSince = time.Time{}
	if n < len(rows) {
		b.Backlog = bound - rows[n].Sequence + 1
	} else {
		b.Backlog = bound - rows[n-1].Sequence
	}

	rows = rows[:n]
	b.Numbers = ccd.Numbers{First: rows[0].Sequence, Last: rows[n-1].Sequence, Rows: int64(n)}
	befores := 0
	for i := range rows {
		if rows[i].kind == before {
			befores++
		}
	}
	b.Entries = make([]ccd.Entry, 0, n-befores)
	for i := 0; i < n; i++ {
		row := &rows[i]
		if row.kind == before && i+1 < n && isAfter(rows[i+1].kind) && (rows[i+1].at == row.at || rows[i+1].at.Sub(row.at).Abs() <= pairGap) {
			i++
			b.Entries = append(b.Entries, ccd.Entry{Op: ccd.Update, Before: row.image, After: rows[i].image, At: rows[i].at, Sequence: rows[i].Sequence})
			continue
		}
		lone := row.kind == before || row.kind == after
		addSingle(b, row.kind, ccd.Entry{After: row.image, Code: row.code, Doubt: lone, At: row.at, Sequence: row.Sequence})
		if lone {
			noteLoneImage(b)
		}
	}
	r := receipt{Taken: taken}
	r.Sums = slices.Grow(r.Sums, 4*n)
	for i := range rows {
		r.Add(rows[i].Row)
		j.see(rows[i].kind, rows[i].at)
	}
	b.Receipt, b.Prune = r.encode(), true
	return b
}

// pairGap is the most time between the two images of one update. Further apart,
// they are two lone images that only happen to be neighbours.
const pairGap = time.Minute

func isAfter(k kind) bool { return k == after || k == restored }

func (f *feed) pruneRuns(ctx context.Context, src ccd.Source, r receipt, resumed bool) (*ccd.Batch, error) {
	b := &ccd.Batch{Receipt: receipt{}.encode()}
	if resumed {
		left, foreign, err := f.left(ctx, src, r.Taken)
		if err != nil {
			return nil, err
		}
		if r.Taken = left; foreign {
			b.Reconcile = ccd.Gap
		}
	}
	pruned, err := r.Prune(ctx, src, f.BySequence.Prune)
	if err != nil {
		return nil, err
	}
	b.Numbers.Rows = pruned
	// The prune that was interrupted may have been deleting still.
	if pruned != int64(r.Rows()) && !resumed {
		noteMissing(b)
	}
	return b, nil
}
