package reconcile

import (
	"context"
	"fmt"
	"slices"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// queue is one look at the changes that are on their way to a table.
type queue struct {
	// changed and waiting hold keys by identity: those in the change table, and
	// those that were taken from it but wait for a foreign key.
	changed, waiting map[string]bool
	// awaited is the delay of the latter.
	awaited string
	// all, if not empty, says why any key may have a change on its way.
	all string
	// quiet is true if nothing is queued, and nothing was applied since the last look.
	quiet bool
}

// delay says why a key cannot be judged yet, or is empty.
func (q *queue) delay(id string, consumed bool) string {
	switch {
	case q.all != "":
		return q.all
	case q.waiting[id]:
		return q.awaited
	case !q.changed[id]:
		return ""
	case consumed:
		return "queued changes were not applied in time"
	}
	return "changes are queued, and nothing is consuming the queue"
}

// watch is what a check remembers from one look to the next.
type watch struct {
	looked  bool
	version int64
	// head and walk stand for the queue's first change and the state of any walk.
	head, walk string
	walked     time.Time
	// consumed is true once someone has been seen to take changes from the queue.
	consumed bool
}

const (
	// queueBytes bounds, by declared widths, how much of a queue is read at a look.
	queueBytes = 16 << 20
	// walkLull is how long a walk may stand still and yet count as under way.
	walkLull = 3 * time.Second
	// unwrittenPoll is how often a queue is read while changes wait in a cache.
	unwrittenPoll = 100 * time.Millisecond
)

// progress reads the job's progress row, if there can be one, and notes what has moved.
func (v *Verifier) progress(ctx context.Context, c *Check) (*ccd.Progress, error) {
	if v.Waiting == nil {
		return &ccd.Progress{}, nil
	}
	p, err := c.Job.Progress(ctx)
	if err != nil {
		return nil, err
	}
	w, walk := &c.watch, fmt.Sprint(p.Table(c.Table.Name).Walk)
	if w.looked && walk != w.walk {
		w.walked = time.Now()
	}
	w.consumed = w.consumed || w.looked && p.Version != w.version
	w.looked, w.version, w.walk = true, p.Version, walk
	return p, nil
}

// readQueue looks in the order in which a change travels: the change table,
// then the keys that wait and the walks. So a change cannot slip past it.
func (v *Verifier) readQueue(ctx context.Context, c *Check, src ccd.Source) (*queue, error) {
	rows := c.queueRows()
	before := c.watch.version
	p, err := v.progress(ctx, c)
	if err != nil {
		return nil, err
	}
	b := &ccd.Batch{}
	if !v.QueueHidden {
		b, err = Peek(ctx, src, c.Job.Spec, c.lacks, p.Receipt, ccd.Limit{Rows: rows})
	}
	if ccd.Is(err, ccd.Retry) && ctx.Err() == nil {
		// As when the consumer prunes in the middle of the read.
		return &queue{all: "the change table could not be read whole: " + ccd.AsProblem(err).Fault()}, nil
	}
	if err != nil {
		return nil, err
	}
	q := &queue{changed: map[string]bool{}, waiting: map[string]bool{}}
	switch {
	case b.Reconcile != "":
		q.all = fmt.Sprintf("a %s is queued, and was not applied in time", b.Reconcile)
	// A short batch with a backlog is whole: the rest came after the look began.
	case b.Backlog >= int64(rows) || b.Backlog > 0 && 2*len(b.Entries)+2 >= rows:
		q.all = fmt.Sprintf("over %d changes are queued, and they were not applied in time", len(b.Entries))
	}
	head := ""
	if len(b.Entries) > 0 {
		head = fmt.Sprint(b.Entries[0].Before, b.Entries[0].After)
	}
	c.watch.consumed = c.watch.consumed || c.watch.head != "" && head != c.watch.head
	c.watch.head = head
	for _, key := range c.shape().ChangedKeys(c.work(src), c.own(b.Entries)) {
		q.changed[ibmi.Identity(key)] = true
	}

	if p, err = v.progress(ctx, c); err != nil {
		return nil, err
	}
	q.quiet = head == "" && p.Version == before
	table := p.Table(c.Table.Name)
	q.awaited = WaitingDelay + c.Job.Spec.Awaited(p)
	switch {
	case table.Walk != nil && time.Since(c.watch.walked) < walkLull:
		q.all = fmt.Sprintf("the table is being walked for a %s", table.Walk.Reason)
	case table.Waiting > int64(rows):
		q.all = q.awaited
	case table.Waiting > 0:
		keys, err := v.Waiting(ctx, c.Job.Site.ID, c.Table.Name, 2*rows)
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			q.waiting[ibmi.Identity(key)] = true
		}
	}
	return q, nil
}

// Peek reads the head of a job's queue with a feed of its own, and so disturbs no one.
func Peek(ctx context.Context, src ccd.Source, spec *ccd.Spec, lacks []string, receipt []byte, limit ccd.Limit) (*ccd.Batch, error) {
	b, err := extractWritten(ctx, spec.Capture.Open(spec.Captured(), lacks), src, receipt, limit)
	if err != nil {
		return nil, err
	}
	// A batch may be larger than memory. What is past the limit is only counted.
	var past int64
	entries := b.Entries
	for more := b.Next != nil; more; {
		next, err := b.Next(ctx)
		if err != nil {
			return nil, err
		}
		if more = len(next) > 0; len(entries) < limit.Rows {
			entries = append(entries, next...)
		} else {
			past += int64(len(next))
		}
	}
	b.Entries, b.Next, b.Backlog = entries, nil, b.Backlog+past
	return b, nil
}

// extractWritten waits until the changes that were made before it began can be read.
func extractWritten(ctx context.Context, feed ccd.Feed, src ccd.Source, receipt []byte, limit ccd.Limit) (*ccd.Batch, error) {
	for {
		b, err := feed.Extract(ctx, src, receipt, limit)
		if err != nil || !b.Unwritten {
			return b, err
		}
		select {
		case <-time.After(unwrittenPoll):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// own gives those of a job's entries that change the check's table.
func (c *Check) own(entries []ccd.Entry) []ccd.Entry {
	at := c.position()
	entries = c.Job.Spec.ForListings(slices.Clone(entries))
	return slices.DeleteFunc(entries, func(e ccd.Entry) bool { return e.Table != at || e.Op == ccd.Unknown || c.Table.Source.LeavesOut(&e) })
}

// Preview gives what a batch of the job would do to the table, and writes nothing.
func (c *Check) Preview(ctx context.Context, src ccd.Source, lacks []string, b *ccd.Batch) ([]ccd.Difference, error) {
	c.lacks = lacks
	return c.shape().Compare(ctx, c.work(src), b.Order, c.own(b.Entries))
}
