package ccd

import (
	"context"
	"slices"
)

// queued is Work.Queued. It reads with a feed of its own, and as far as a mini-cycle does by default.
// A queue that cannot be read counts as empty, since a load must not depend on it. To the waiting keys it counts as unseen.
func (t *turn) queued(ctx context.Context, table *Table) (entries []Entry, all bool) {
	if t.waits == nil {
		return nil, true
	}
	usual := DefaultPolicy()
	// It waits for nothing: a lone image names its key, and a Capture that has not started has no changes.
	limit := Limit{Rows: usual.Limit.Rows}
	for _, each := range t.Spec.Tables {
		limit.Rows = max(2, min(limit.Rows, usual.Bytes/each.Source.Width()))
	}
	head, err := t.waits.look(t.Spec, func() (*Batch, error) {
		b, err := t.Spec.Capture.Open(t.Spec.Captured(), t.lacks).Extract(ctx, t.src, t.progress.Receipt, limit)
		for err == nil && b.Next != nil && len(b.Entries) < limit.Rows {
			var more []Entry
			more, err = b.Next(ctx)
			b.Entries = append(b.Entries, more...)
			if len(more) == 0 {
				b.Next = nil
			}
		}
		return b, err
	})
	if err != nil {
		return nil, t.toRelease == 0
	}
	// What follows a short batch came after the look began. An entry is one row or two.
	short := 2*len(head.Entries)+2 < limit.Rows && head.Backlog < int64(limit.Rows) && !head.Pairing && head.Reconcile == ""
	onlyAwaits := head.Pairing && !head.Unwritten && len(head.Entries) == 0
	all = head.Next == nil && (head.Backlog <= 0 || short || onlyAwaits)
	t.sawQueued = t.sawQueued || !all || len(head.Entries) > 0
	position := slices.Index(t.Spec.Tables, table)
	entries = t.Spec.ForListings(slices.Clone(head.Entries))
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Table != position || e.RolledBack || e.Op == Unknown }), all
}
