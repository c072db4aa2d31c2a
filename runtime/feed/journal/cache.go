package journal

import (
	"context"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// The numbers at a journal's end that no read returns are of entries in its
// cache, or of the system's hidden ones. The position never passes either. Time
// only decides when they have waited so long that the job counts as caught up.

const (
	// cacheReach is more entries than a cache holds.
	cacheReach = 4096
	// cacheMargin is added to the system's cache wait.
	cacheMargin = 5 * time.Second
	// longestCacheWait is the most that CHGJRNA takes. It stands for a wait that the site does not tell.
	longestCacheWait = 600 * time.Second
)

// unseen is an end of the journal that a read did not reach. A busy journal
// always has a later one, so the job has caught up once it has reached this.
type unseen struct {
	place int64
	since time.Time
	// wait is the system's cache wait, once that has been asked for.
	wait time.Duration
}

// awaitCache says of a batch whose reads stopped short of the journal's end whether a change may be missing.
func (s *scan) awaitCache(ctx context.Context) error {
	end := unseen{place: s.chain.end(), since: s.started}
	cached := false
	err := s.src.Query(ctx, cacheSQL, s.journalArgs(), func(row value.Image) error {
		cached = trimmed(row[0]) != "NO"
		return nil
	})
	if err != nil {
		return err
	}
	if !cached {
		s.unseen = unseen{place: end.place}
		return nil
	}
	if s.unseen.since.IsZero() {
		s.unseen = end
	}
	over, err := s.waitIsOver(ctx)
	switch {
	case err != nil:
		return err
	case !over:
		s.batch.Unwritten = true
	case s.unseen.place < end.place:
		s.batch.AsOf = s.unseen.since
		s.unseen.since = time.Time{} // the next poll waits for an end of its own
	}
	return nil
}

// waitIsOver reports whether all that will ever show up to the unseen end has been read.
func (s *scan) waitIsOver(ctx context.Context) (bool, error) {
	if s.place >= s.unseen.place {
		return true, nil
	}
	waited := s.started.Sub(s.unseen.since) - cacheMargin
	if waited > 0 && s.unseen.wait == 0 {
		wait := longestCacheWait
		err := s.src.Query(ctx, cacheWaitSQL, ccd.Args{}, func(row value.Image) error {
			if told, err := time.ParseDuration(trimmed(row[0]) + "s"); err == nil && told > 0 {
				wait = told
			}
			return nil
		})
		if err != nil && !ccd.Is(err, ccd.Schema) {
			return false, err
		}
		s.unseen.wait = wait
	}
	return waited > s.unseen.wait, nil
}

// newest gives the place and time of the newest entry that can be read. If
// none near the end can, it gives the end, and false.
func (f *feed) newest(ctx context.Context, src ccd.Source, c chain) (e entry, found bool, err error) {
	r := c[len(c)-1]
	sequence := r.last
	args := f.displayArgs(r.receiverID, "first", digits(max(r.first, r.last-cacheReach)), "last", digits(r.last))
	err = src.Query(ctx, newestSQL, args, func(row value.Image) (err error) {
		found = true
		if sequence, err = sequenceOf(row[0]); err != nil {
			return err
		}
		e.at, err = entryTime(row[1])
		return err
	})
	e.place = r.base + sequence
	return e, found, err
}
