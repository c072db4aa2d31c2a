package liveaudit

import (
	"slices"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// A timestamp-only batch may hold half of a pair: the other image is still to be written, or has
// an RRN outside the span. Applied apart, a key change would be a delete and an insert. So a lone
// image stays in the change table for PairWait, as any row may that a batch leaves behind.

func (row stamped) isLone() bool {
	return row.before == nil && (row.kind == before || row.kind == after)
}

// withoutLone gives the rows that a batch takes. Each image that it leaves out is noted in f.loneSince.
func (f *feed) withoutLone(rows []stamped, last receipt, limit ccd.Limit) []stamped {
	// With a balance, the partner may be pruned already, or the table has after images only.
	if !last.even() || !slices.ContainsFunc(rows, stamped.isLone) {
		return rows
	}
	// Images that cancel are all there, under different timestamps.
	var trial receipt
	f.account(&trial, rows)
	if trial.even() {
		return rows
	}
	if f.loneSince == nil {
		f.loneSince = map[string]time.Time{}
	}
	for _, row := range rows {
		if !row.isLone() {
			continue
		}
		since, seen := f.loneSince[row.tag]
		if !seen {
			since = time.Now()
			f.loneSince[row.tag] = since
		}
		if time.Since(since) >= limit.PairWait {
			// The empty queue need not wait for its partner again.
			f.unpairedSince = since
			return rows
		}
	}
	return slices.DeleteFunc(rows, stamped.isLone)
}
