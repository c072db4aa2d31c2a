package ccd

import "context"

// While a site records none of a table's changes, its job goes on with what is queued and with
// any reconcile. But an empty queue then says nothing, so the job is neither ok nor fresh.

// noteUncaptured keeps what a batch says of that in the progress row.
func (t *turn) noteUncaptured(b *Batch) {
	var now Stop
	if p := b.Uncaptured; p != nil {
		now = Stop{What: p.Fault(), Remedy: p.Remedy}
	}
	t.unsaved = t.unsaved || now != t.progress.Uncaptured
	t.progress.Uncaptured = now
}

// baselined is a Feed that sees a gap in capture only by comparing with an earlier look.
type baselined interface {
	// Baseline gives a first receipt, which holds such a look and no position.
	Baseline(ctx context.Context, src Source) (*Batch, error)
}

// takeBaseline is for a load that comes before the job's first mini-cycle, which would
// otherwise miss a gap between the two. It must come before the first rows are read.
func (t *turn) takeBaseline(ctx context.Context) error {
	feed, ok := t.feed.(baselined)
	if !ok || len(t.progress.Receipt) > 0 {
		return nil
	}
	b, err := feed.Baseline(ctx, t.src)
	if err != nil {
		return err
	}
	t.progress.receive(b)
	t.noteUncaptured(b)
	return nil
}

// CaptureFault says why changes are not captured at the site, or is nil.
func (p *Progress) CaptureFault() *Problem {
	if p.Uncaptured == (Stop{}) {
		return nil
	}
	return &Problem{Class: Alert, What: p.Uncaptured.What, Remedy: p.Uncaptured.Remedy}
}
