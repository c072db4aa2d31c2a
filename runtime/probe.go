package ccd

import (
	"context"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// probed names the jobs whose queue may have rows. Each has its head, or nil if the probe gave none.
type probed map[string]*queueHead

// queueHead is what the probe has found of a short queue.
type queueHead struct {
	// last is the highest of the rows' numbers.
	rows, last int64
	// bound is that number and the site's clock, as the feed's own statement would select them.
	bound value.Image
}

// headOf takes the cells of a probe's row after the name. It gives nil for a queue that finds its own bound.
func headOf(cells value.Image) *queueHead {
	if len(cells) < 3 {
		return nil
	}
	last, lastErr := wholeNumber(cells[0])
	rows, rowsErr := wholeNumber(cells[2])
	if lastErr != nil || rowsErr != nil || last == 0 {
		return nil
	}
	return &queueHead{rows: rows, last: last, bound: cells[:2]}
}

// wholeNumber allows for the point after a decimal with no fraction.
func wholeNumber(cell value.Cell) (int64, error) {
	return strconv.ParseInt(strings.Trim(cell.Text, " .,"), 10, 64)
}

// bounded is a Feed whose queue has numbered rows.
type bounded interface {
	// ExtractUpTo is Extract with a bound, unless that is nil. If kept, the
	// receipt's rows are still queued: it passes over them, and the batch's prune takes them too.
	ExtractUpTo(ctx context.Context, src Source, receipt []byte, limit Limit, bound value.Image, kept bool) (*Batch, error)
}

// probe connects if need be, and gives the jobs whose queue is not empty. If the
// site cannot say, as when one of its tables is missing, each job finds out for itself.
func (p *Poller) probe(ctx context.Context) (queued probed, err error) {
	reused := p.session != nil
	if !reused {
		if p.session, err = p.Connect(ctx); err != nil {
			p.session = nil
			return nil, err
		}
	}
	if p.Probe == nil {
		return p.allJobs(), nil
	}
	queued, err = p.queuedJobs(ctx)
	switch {
	case err == nil:
		return queued, nil
	case !p.session.Broken():
		return p.allJobs(), nil
	case reused && ctx.Err() == nil:
		// Idle sessions are cut by firewalls and nightly backups.
		p.disconnect()
		return p.probe(ctx)
	}
	return nil, err
}

func (p *Poller) allJobs() probed {
	all := probed{}
	for _, j := range p.Jobs {
		all[j.Spec.Name] = nil
	}
	return all
}

func (p *Poller) queuedJobs(ctx context.Context) (probed, error) {
	queued := probed{}
	for _, probe := range append([]*Statement{p.Probe}, p.MoreProbes...) {
		err := p.session.Query(ctx, probe, Args{}, func(row value.Image) error {
			if len(row) == 1 || !row[1].Null {
				queued[strings.TrimRight(row[0].Text, " ")] = headOf(row[1:])
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return queued, nil
}

// readQueue extracts the next batch. The probe's bound serves only a job that had
// caught up: it was fixed after the progress was read, and before anything else was.
func (t *turn) readQueue(ctx context.Context, limit Limit) (*Batch, error) {
	feed, isBounded := t.feed.(bounded)
	if !isBounded {
		return t.feed.Extract(ctx, t.src, t.progress.Receipt, limit)
	}
	var bound value.Image
	if t.head != nil && t.caughtUp && !t.countDue {
		bound = t.head.bound
	}
	return feed.ExtractUpTo(ctx, t.src, t.progress.Receipt, limit, bound, t.kept != nil)
}
