package ccd

import (
	"context"
	"math"
	"time"
)

// throttlePoll is how often a throttled job asks again.
const throttlePoll = time.Second

// burst is the work that a job has had since it last caught up. Its size tells
// a catch-up, which a throttle holds, from the steady flow of changes.
type burst struct {
	// applied counts the changes so far, and ahead those that are known to follow.
	applied, ahead int64
	// backlog is Result.Backlog of the last turn that read the site.
	backlog int64
}

// throttled asks whether work of so many rows has to wait. No transaction may be open.
func (t *turn) throttled(ctx context.Context, rows int64) bool {
	if t.Throttle != nil && t.Throttled == "" {
		t.Throttled = t.Throttle(ctx, t.Job, rows)
	}
	return t.Throttled != ""
}

// holdsChanges reports whether some changes, of which at least one is at hand, have to wait.
func (t *turn) holdsChanges(ctx context.Context, changes int64) bool {
	t.burst.ahead = 0
	if changes == 0 || !t.throttled(ctx, t.burst.applied+int64(t.Changes)+changes) {
		return false
	}
	t.burst.ahead = changes
	return true
}

// holdsBatch reports whether a batch has to wait. It is then dropped, as after a failed commit, and read again.
func (t *turn) holdsBatch(ctx context.Context, b *Batch) bool {
	switch {
	case b.Next != nil:
		// It is a source transaction that is larger than a batch.
		return t.holdsChanges(ctx, max(t.Backlog, math.MaxInt32))
	case len(b.Entries) == 0:
		return false
	}
	return t.holdsChanges(ctx, t.Backlog)
}

// holdsReconcile reports whether the next chunk has to wait, as it does at any size.
func (t *turn) holdsReconcile(ctx context.Context) bool { return t.throttled(ctx, math.MaxInt64) }

// noteBurst takes the outcome of a turn that has read the site.
func (t *turn) noteBurst() {
	t.burst.applied += int64(t.Changes)
	t.burst.backlog = t.Backlog
	switch {
	case t.burst.ahead > 0:
		// They are held.
	case t.Backlog == 0 && t.scan.walks == nil:
		t.burst = burst{}
	case t.Changes > 0:
		t.burst.ahead = t.Backlog
	}
}

// heedThrottle plans the next turn of a job that is throttled, or else lets the throttle know that it is not.
func (t *turn) heedThrottle(ctx context.Context) {
	switch {
	case t.Throttled != "":
		t.again(throttlePoll)
	case t.Throttle != nil:
		t.Throttle(ctx, t.Job, 0)
	}
}
