package reconcile

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// repairRows keeps each transaction of a repair short, so that it fits between those of live changes.
const repairRows = 250

// RepairKeys re-reads just the keys that a check found, and writes what the source
// has now. It gives false if the table needs a reconcile instead: the keys are many,
// some cannot be re-read, or their deletion needs approval, which only a reconcile can wait for.
func (r Reconciler) RepairKeys(ctx context.Context, src ccd.Source, c *Check) (bool, error) {
	if c.Differences()+c.Undecided > int64(len(c.keys)) || c.Unreadable > 0 || c.foreign {
		return false, nil
	}
	// An undecided key may turn out to be extra.
	if deletes := c.Extra + c.Undecided; deletes > 0 {
		inMySQL, err := c.shape().Rows(ctx, c.work(src))
		if err != nil || !r.allows(deletes, inMySQL) {
			return false, err
		}
	}
	for entries := range slices.Chunk(c.doubts(), repairRows) {
		if err := awaitThrottle(ctx, c.Job); err != nil {
			return false, err
		}
		const noReject = 0
		if err := c.Job.Retry(ctx, src, noReject, entries); ccd.Is(err, ccd.Data) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	return true, nil
}

func (c *Check) doubts() []ccd.Entry {
	entries := make([]ccd.Entry, len(c.keys))
	for i, key := range c.keys {
		entries[i] = ccd.DoubtKey(c.Table, key)
		entries[i].Table = c.position()
	}
	return entries
}

// Recheck compares once more just the keys that a check found, after RepairKeys.
func (v *Verifier) Recheck(ctx context.Context, repaired *Check) *Check {
	c := &Check{Job: repaired.Job, Table: repaired.Table, lacks: repaired.lacks}
	err := v.read(ctx, func(src ccd.Source) error { return c.suspect(ctx, c.work(src), ccd.Current, repaired.doubts()) })
	if err != nil {
		c.fail(err)
	}
	v.judge(ctx, []*Check{c})
	return c
}
