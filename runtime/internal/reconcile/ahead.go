package reconcile

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Ahead is the changes that are on their way to a table.
type Ahead struct {
	// Entries are the table's own, in the order of the queue.
	Entries []ccd.Entry
	// Unread is true if the queue goes on after them.
	Unread bool
	// Unnamed is true if it holds a change that cannot be read, or half of one.
	Unnamed bool
	// Applied is true if some of them may be in MySQL already, and only await their prune.
	Applied bool
	// Reconcile and Uncaptured are as in ccd.Batch.
	Reconcile  ccd.Reason
	Uncaptured *ccd.Problem
}

// keeper is a feed that can pass over the rows of a receipt which are still queued.
type keeper interface {
	ExtractUpTo(ctx context.Context, src ccd.Source, receipt []byte, limit ccd.Limit, bound value.Image, kept bool) (*ccd.Batch, error)
}

// ReadAhead reads the head of the queue, as Peek does.
func (c *Check) ReadAhead(ctx context.Context, src ccd.Source, lacks []string, p *ccd.Progress) (Ahead, error) {
	spec := c.Job.Spec
	limit := ccd.Limit{Rows: c.queueRows()}
	feed, keeps := spec.Capture.Open(spec.Captured(), lacks).(keeper)
	if keeps && p.Unpruned {
		b, err := feed.ExtractUpTo(ctx, src, p.Receipt, limit, nil, true)
		if err != nil {
			return Ahead{}, err
		}
		// Otherwise the queue no longer starts with those rows, or has no numbers.
		if b.Numbers.Rows > 0 || len(b.Entries) == 0 && b.Backlog == 0 {
			return c.aheadIn(b), nil
		}
	}
	b, err := Peek(ctx, src, spec, lacks, p.Receipt, limit)
	if err != nil {
		return Ahead{}, err
	}
	ahead := c.aheadIn(b)
	ahead.Applied = p.Unpruned && b.Numbers.Rows == 0
	return ahead, nil
}

func (c *Check) aheadIn(b *ccd.Batch) Ahead {
	ahead := Ahead{Uncaptured: b.Uncaptured, Unread: b.Backlog > 0 && !b.Pairing}
	ahead.Unnamed = b.Pairing || slices.ContainsFunc(b.Entries, func(e ccd.Entry) bool { return e.Op == ccd.Unknown })
	ahead.Entries = c.own(b.Entries)
	isOwn := func(position int) bool { return c.Job.Spec.Captured()[position].Source.Name == c.Table.Source.Name }
	if len(b.ReconcileTables) == 0 || slices.ContainsFunc(b.ReconcileTables, isOwn) {
		ahead.Reconcile = b.Reconcile
	}
	return ahead
}

// queueRows is how many changes are read at a look.
func (c *Check) queueRows() int { return max(100, queueBytes/c.Table.Source.Width()) }
