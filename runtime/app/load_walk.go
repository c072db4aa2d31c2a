package app

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/reconcile"
)

// gate makes one site's sign-ons one after another, and none after one has
// failed, so that parallel work costs a stale password a single attempt.
type gate struct {
	mu     sync.Mutex
	site   *site
	mode   access
	failed error
}

// link is one goroutine's session at a site, opened when it is needed.
type link struct {
	d    *deployment
	gate *gate
	conn *ibmi.Conn
}

// walkTries is how many failures in a row, of a kind that may pass, end a walk or a reconnect.
const walkTries = 5

func (l *link) source(ctx context.Context) (ccd.Source, error) {
	if l.gate.site.unsourced() {
		return l.d.session(ctx, l.gate.site, l.gate.mode)
	}
	if l.conn != nil && !l.conn.Broken() {
		return l.conn, nil
	}
	again := l.conn != nil
	l.close()
	g := l.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	for try := 1; g.failed == nil; try++ {
		conn, err := l.d.connect(ctx, g.site, g.mode)
		if err == nil {
			l.conn = conn
			return conn, nil
		}
		// A site that was there a moment ago is worth waiting for.
		if !again || try == walkTries || ccd.AsProblem(err).Stops() || rest(ctx, time.Second<<try) != nil {
			g.failed = err
		}
	}
	return nil, g.failed
}

func (l *link) close() {
	if l.conn != nil {
		l.conn.Close()
		l.conn = nil
	}
}

// rest sleeps, unless ctx ends first.
func rest(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err()
}

// turns repeats one kind of turn until enough says so, and rides out the failures that may pass.
func (l *link) turns(ctx context.Context, turn func(context.Context, ccd.Source) (ccd.Result, error), enough func(ccd.Result) (bool, error)) error {
	for failures := 0; ; {
		src, err := l.source(ctx)
		if err != nil {
			return err
		}
		done := false
		r, err := turn(ctx, src)
		if err == nil {
			done, err = enough(r)
		}
		switch {
		case err == nil && done:
			return nil
		case err == nil:
			failures = 0
		case ccd.AsProblem(err).Stops() || failures+1 == walkTries:
			return err
		default:
			failures++
			r.After = 100 * time.Millisecond << failures
		}
		if err := rest(ctx, r.After); err != nil {
			return err
		}
	}
}

// walkOf gives the job's unfinished walk and its table, or nil.
func walkOf(j *ccd.Job, p *ccd.Progress) (*ccd.Walk, *ccd.Table) {
	for _, t := range j.Spec.Tables {
		if walk := p.Table(t.Name).Walk; walk != nil {
			return walk, t
		}
	}
	return nil, nil
}

// following is how long a walk that another process advances has to stand still before this one takes it up again.
const following = 1500 * time.Millisecond

// walkRun follows one job's walk.
type walkRun struct {
	*link
	job  *ccd.Job
	show *board
	bar  *bar
	// last is the walk as last read.
	last    *ccd.Walk
	rejects int
}

// finishWalk advances the job's walks until none is left. It counts the
// rows that were rejected, and puts a failure into the job's status.
func (l *link) finishWalk(ctx context.Context, j *ccd.Job, show *board) (rejects int, err error) {
	w := &walkRun{link: l, job: j, show: show}
	defer func() { show.remove(w.bar) }()
	err = l.turns(ctx, j.Walk, func(r ccd.Result) (bool, error) { return w.after(ctx, r) })
	if ctx.Err() != nil {
		return w.rejects, ctx.Err()
	}
	return w.rejects, cmp.Or(err, l.d.store.RecordWalk(ctx, j.Site.ID, j.Spec.Name, ccd.AsProblem(err)))
}

// after takes a turn's result, and reports whether the walk has ended.
func (w *walkRun) after(ctx context.Context, r ccd.Result) (bool, error) {
	if p := r.Warning; p != nil {
		w.show.above(func() { w.d.log.Warn(p.Fault(), "site", w.job.Site.ID, "remedy", p.Remedy) })
	}
	w.rejects += r.Rejects
	moved, err := w.look(ctx)
	// A running run advances every walk. Racing it would read each chunk twice, and double the rate.
	for seen := time.Now(); moved && r.Walked == 0 && err == nil && w.last != nil && time.Since(seen) < following; {
		var again bool
		if err = rest(ctx, barEvery); err == nil {
			again, err = w.look(ctx)
		}
		if again {
			seen = time.Now()
		}
	}
	return w.last == nil && err == nil, err
}

// look reads the walk, shows it, and reports whether it has moved.
func (w *walkRun) look(ctx context.Context) (moved bool, err error) {
	p, err := w.job.Progress(ctx)
	if err != nil {
		return false, err
	}
	walk, table := walkOf(w.job, p)
	if moved, w.last = walk != nil && w.last != nil && !slices.Equal(walk.Cursor, w.last.Cursor), walk; walk == nil {
		return false, nil
	}
	if w.bar == nil {
		src, err := w.source(ctx)
		if err != nil {
			return false, err
		}
		total, err := ibmi.Count(ctx, src, table.Count)
		if err != nil {
			return false, err
		}
		w.bar = w.show.add(w.job.Site.ID+" "+table.Name, walk.Rows, total)
	}
	w.show.move(w.bar, walk.Rows, walk.Sweeping)
	return moved, nil
}

// release tries the keys that wait for a foreign key until no more go through, and gives the jobs that still have some.
func (l *link) release(ctx context.Context, jobs []*ccd.Job) (waiting []*ccd.Job, err error) {
	for moved := true; moved; jobs = waiting {
		moved, waiting = false, nil
		for _, j := range jobs {
			p, err := j.Progress(ctx)
			if err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(p.Tables, func(t *ccd.TableProgress) bool { return t.Waiting > 0 }) {
				continue
			}
			err = l.turns(ctx, j.Release, func(r ccd.Result) (bool, error) {
				if moved = moved || r.Released > 0; r.Waiting > 0 {
					waiting = append(waiting, j)
				}
				return !r.More, nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return waiting, nil
}

// lineage is MySQL's foreign keys: for each table, those that it refers to.
type lineage map[string][]string

// depth is the length of the longest chain of parents above a job's tables.
func (l lineage) depth(spec *ccd.Spec) (depth int) {
	seen := map[string]int{}
	var of func(table string) int
	of = func(table string) int {
		if _, known := seen[table]; !known {
			seen[table] = 0 // which ends a cycle
			for _, parent := range l[table] {
				above := of(parent)
				seen[table] = max(seen[table], above+1)
			}
		}
		return seen[table]
	}
	for _, t := range spec.Tables {
		depth = max(depth, of(t.Target.Name))
	}
	return depth
}

func (l lineage) refers(child, parent *ccd.Spec) bool {
	return slices.ContainsFunc(child.Tables, func(c *ccd.Table) bool {
		return slices.ContainsFunc(parent.Tables, func(p *ccd.Table) bool { return slices.Contains(l[c.Target.Name], p.Target.Name) })
	})
}

// joinedTo gives the test of whether a foreign key, either way, joins a job to j.
func (l lineage) joinedTo(j *ccd.Job) func(*ccd.Job) bool {
	return func(other *ccd.Job) bool { return l.refers(j.Spec, other.Spec) || l.refers(other.Spec, j.Spec) }
}

func (l lineage) parentsFirst(jobs []*ccd.Job) []*ccd.Job {
	return slices.SortedStableFunc(slices.Values(jobs), func(a, b *ccd.Job) int { return l.depth(a.Spec) - l.depth(b.Spec) })
}

// noCopy says why a table is not among copies.
const noCopy = "it is no mirror of a source that can be read"

// copies gives those of a job's tables that are meant to equal a source which can be read.
func copies(j *ccd.Job) []*ccd.Table {
	return slices.DeleteFunc(slices.Clone(j.Spec.Tables), func(t *ccd.Table) bool { return !reconcile.Comparable(t) || t.WalkFirst == nil })
}
