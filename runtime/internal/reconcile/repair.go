package reconcile

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// mendRows keeps each transaction of a mend short, so that it fits between those of live changes.
const mendRows = 250

// Mend re-reads just the keys that a check found, and writes what the source
// has now. It gives false if the table needs a walk instead: the keys are many,
// some cannot be re-read, or their deletion needs approval, which only a walk can wait for.
func (k Walker) Mend(ctx context.Context, src ccd.Source, c *Check) (bool, error) {
	if c.Differences()+c.Undecided > int64(len(c.keys)) || c.Unreadable > 0 {
		return false, nil
	}
	// An undecided key may turn out to be extra.
	if deletes := c.Extra + c.Undecided; deletes > 0 {
		held, err := c.shape().Rows(ctx, c.work(src))
		if err != nil || !k.allows(deletes, held) {
			return false, err
		}
	}
	for entries := range slices.Chunk(c.doubts(), mendRows) {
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

// Recheck compares once more just the keys that a check found, after Mend.
func (v *Verifier) Recheck(ctx context.Context, mended *Check) *Check {
	c := &Check{Job: mended.Job, Table: mended.Table, lacks: mended.lacks}
	err := v.read(ctx, func(src ccd.Source) error { return c.suspect(ctx, c.work(src), ccd.Current, mended.doubts()) })
	if err != nil {
		c.fail(err)
	}
	v.judge(ctx, []*Check{c})
	return c
}
