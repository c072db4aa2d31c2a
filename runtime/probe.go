package ccd

import (
	"context"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// probed names the jobs whose queue may have rows. Each has its highest sequence and the site's clock, or nil if the probe gave none.
type probed map[string]value.Image

// bounded is a Feed that can take those two cells in place of a statement of its own.
type bounded interface {
	ExtractUpTo(ctx context.Context, src Source, receipt []byte, limit Limit, head value.Image) (*Batch, error)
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
			name := strings.TrimRight(row[0].Text, " ")
			switch {
			case len(row) < 3:
				queued[name] = nil
			case row[1].Null:
			case strings.Trim(row[1].Text, " 0.,") == "":
				queued[name] = nil
			default:
				queued[name] = row[1:]
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return queued, nil
}

// readQueue extracts the next batch. The probe's bound serves once, and only a job that had
// caught up: it was fixed after the progress was read, and before anything else was.
func (t *turn) readQueue(ctx context.Context, limit Limit) (*Batch, error) {
	head := t.head
	t.head = nil
	if feed, takes := t.feed.(bounded); takes && head != nil && t.caughtUp && !t.countDue {
		return feed.ExtractUpTo(ctx, t.src, t.progress.Receipt, limit, head)
	}
	return t.feed.Extract(ctx, t.src, t.progress.Receipt, limit)
}
