package reconcile

import (
	"context"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/backoff"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Verifier compares one site's tables with MySQL while both change. It writes nothing.
type Verifier struct {
	// Source gives the site's session, a new one if the last has broken.
	Source func(context.Context) (ccd.Source, error)
	// Waiting gives up to limit keys that wait for a foreign key. It is nil if
	// MySQL has no control tables.
	Waiting func(ctx context.Context, site, table string, limit int) ([]value.Image, error)

	// QueueHidden is true if Source does not lead to the site's changes. Only Settle then allows for them.
	QueueHidden bool

	// Settle is the longest that capture takes to put a change into its queue.
	Settle time.Duration
	// Wait is how long queued changes are given to be applied.
	Wait time.Duration
	// Peers is how many other Verifiers work at once. All share one bound on memory.
	Peers int

	// Found, if not nil, is told of each key that differs or is undecided.
	Found func(*Check, ccd.Difference)
	// Scanned, if not nil, is told of each chunk.
	Scanned func(c *Check, sweeping bool)
}

const (
	// poolBytes bounds, by declared widths, the suspects that await a verdict.
	poolBytes = 16 << 20
	// suspectBytes is what a suspect takes besides its row.
	suspectBytes = 300
	// tries is how often a read is made before its failure counts.
	tries = 3
)

// Verify fills in the checks, which must be Comparable. Suspects of all tables
// share their waits, so a site costs one Settle and not one a table.
func (v *Verifier) Verify(ctx context.Context, checks []*Check) {
	looks := map[*ccd.Job]ccd.Findings{}
	for _, c := range checks {
		err := v.begin(ctx, c, looks)
		for _, order := range []ccd.Order{ccd.Current, ccd.Sweep} {
			if err == nil {
				err = v.scan(ctx, checks, c, order)
			}
		}
		if err != nil {
			c.fail(err)
		}
	}
	v.judge(ctx, checks)
}

// begin finds out which form of its statements the site takes, and where its queue stands.
// A table that has stopped alone is not compared, since its changes are not on their way.
func (v *Verifier) begin(ctx context.Context, c *Check, looks map[*ccd.Job]ccd.Findings) error {
	return v.read(ctx, func(src ccd.Source) (err error) {
		seen, known := looks[c.Job]
		if !known {
			if seen, err = c.Job.Examine(ctx, src); err != nil {
				return err
			}
			looks[c.Job] = seen
		}
		c.lacks, c.Warning = seen.Lacks, seen.Warning
		if stopped := seen.Stops.Of(c.Table.Name); stopped != nil {
			return stopped
		}
		p, err := v.progress(ctx, c)
		if err == nil && p.Table(c.Table.Name).Stopped != nil {
			_, err = c.Job.Store.Drift(ctx, c.Table)
		}
		return err
	})
}

// scan reads one side, and sets aside each key that the other side does not match.
func (v *Verifier) scan(ctx context.Context, all []*Check, c *Check, order ccd.Order) error {
	for cursor, more := value.Image(nil), true; more && c.Err == nil; more = cursor != nil {
		err := v.read(ctx, func(src ccd.Source) (err error) {
			w := c.work(src)
			entries, next, err := c.chunk(ctx, w, order, cursor)
			if err == nil {
				err = c.suspect(ctx, w, order, entries)
			}
			if err != nil {
				return err
			}
			cursor = next
			if order == ccd.Current {
				c.Rows += int64(len(entries))
			}
			return nil
		})
		if err != nil {
			return err
		}
		if v.Scanned != nil {
			v.Scanned(c, order == ccd.Sweep)
		}
		if pooled(all) >= poolBytes/(1+v.Peers) {
			v.judge(ctx, all)
		}
	}
	return nil
}

// chunk reads the source's rows after a cursor or, for a sweep, MySQL's keys.
func (c *Check) chunk(ctx context.Context, w *ccd.Work, order ccd.Order, cursor value.Image) (entries []ccd.Entry, next value.Image, err error) {
	rows := chunkRows(c.Job, c.Table)
	if order == ccd.Current {
		return sourceChunk(ctx, w, cursor, rows)
	}
	return targetChunk(ctx, w, c.shape(), cursor, rows)
}

func (c *Check) suspect(ctx context.Context, w *ccd.Work, order ccd.Order, entries []ccd.Entry) error {
	differences, err := c.shape().Compare(ctx, w, order, entries)
	now := time.Now()
	for _, d := range differences {
		c.suspects = append(c.suspects, suspect{Difference: d, order: order, since: now})
	}
	return err
}

func pooled(checks []*Check) (bytes int) {
	for _, c := range checks {
		bytes += len(c.suspects) * (suspectBytes + c.Table.Source.Width())
	}
	return bytes
}

var betweenTries = backoff.Doubling{First: 200 * time.Millisecond, Longest: time.Second}

// read repeats a read that met a busy table or a lost connection.
func (v *Verifier) read(ctx context.Context, do func(ccd.Source) error) error {
	for try := 1; ; try++ {
		src, err := v.Source(ctx)
		if err != nil {
			return err
		}
		if err = do(src); err == nil || try == tries || ccd.AsProblem(err).Stops() {
			return err
		}
		if err := backoff.Sleep(ctx, betweenTries.After(try)); err != nil {
			return err
		}
	}
}
