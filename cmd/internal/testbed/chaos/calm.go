package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ccdgen/ccdgen/generator/config"
)

// drain lets the processes that went through the storm empty the queues, so one
// that is wedged shows. Then run --once ends any reconcile, and has to find all well.
func (r *run) drain(ctx context.Context) error {
	if err := r.awaitNone(ctx, "change rows", watchEvery, r.queued); err != nil {
		return err
	}
	if r.hasUncapturedChanges() {
		if err := r.awaitEqual(ctx); err != nil {
			return err
		}
	}
	for _, p := range r.replicas {
		if err := p.stop(); err != nil {
			return err
		}
	}
	return r.command(ctx, "run", "--once")
}

// hasUncapturedChanges reports whether a table can change with no row in any queue.
func (r *run) hasUncapturedChanges() bool {
	return slices.ContainsFunc(r.sites, func(s *liveSite) bool {
		return len(s.files) > 0 || slices.ContainsFunc(s.group.Tables, isScanned)
	})
}

func isScanned(t config.Table) bool { return t.Capture.Kind == "scan" }

// awaitEqual lets the processes find those changes. A new process would scan, and look at the catalog, whatever they had missed.
func (r *run) awaitEqual(ctx context.Context) error {
	started := time.Now()
	return r.awaitNone(ctx, "differences", time.Second, func(ctx context.Context) (remainder, error) {
		for _, p := range r.replicas {
			// No queue has held the workload back, so there may be far more to do than tiny batches can.
			if p.batchRows <= tinyBatch && time.Since(started) > tinyLife {
				p.kill()
			}
		}
		return r.differences(ctx)
	})
}

// remainder is what the processes have yet to do, and where.
type remainder struct {
	count int
	where error
}

// awaitNone keeps the processes running until nothing is left. It fails if that has stopped falling.
func (r *run) awaitNone(ctx context.Context, what string, every time.Duration, look func(context.Context) (remainder, error)) error {
	least, since := -1, time.Now()
	for {
		left, err := look(ctx)
		if err != nil {
			return err
		}
		for _, p := range r.replicas {
			if err := p.keepRunning(); err != nil {
				return err
			}
		}
		switch {
		case left.where == nil:
			return nil
		case least < 0 || left.count < least:
			least, since = left.count, time.Now()
		case time.Since(since) > r.StallAfter:
			stayed := fmt.Errorf("with no fault left, %d %s have stayed for %v", left.count, what, r.StallAfter)
			return r.stalled(errors.Join(stayed, left.where, r.command(ctx, "status")))
		}
		if !pause(ctx, every) {
			return ctx.Err()
		}
	}
}

// queued counts the rows in change tables, and the files that are not archived.
func (r *run) queued(ctx context.Context) (left remainder, err error) {
	add := func(s *liveSite, n int, place string) {
		if n > 0 {
			left.count += n
			left.where = errors.Join(left.where, fmt.Errorf("site %s has %d in %s", s.ID, n, place))
		}
	}
	for _, s := range r.sites {
		for _, queue := range s.queues {
			n, err := s.count(ctx, queue)
			if err != nil {
				return left, err
			}
			add(s, n, queue)
		}
		add(s, s.courier.waiting(), "its folder")
	}
	return left, nil
}

// differences counts the rows that the oracle finds wrong.
func (r *run) differences(ctx context.Context) (left remainder, err error) {
	verdict, err := r.compare(ctx)
	if err != nil {
		return left, err
	}
	for _, table := range verdict.Tables {
		left.count += len(table.Differences)
	}
	left.where = verdict.Err()
	return left, nil
}

// stalled adds what the processes last said.
func (r *run) stalled(err error) error {
	for _, p := range r.replicas {
		err = errors.Join(err, fmt.Errorf("process %s:\n%s", p.name, tail(p.log.Name())))
	}
	return err
}
