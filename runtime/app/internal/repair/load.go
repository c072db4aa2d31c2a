package repair

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/progress"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/internal/hold"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/internal/reconcile"
)

// LoadOptions say how a load runs, and where it reports.
type LoadOptions struct {
	// Parallel is how many tables are loaded at once.
	Parallel int
	// Rate is the most rows a second of each table, or 0. If nil, an unfinished load keeps its own.
	Rate *int
	// Restart loads every table from its start, even if a load is unfinished.
	Restart bool
	// Out gets a line for each table, and Err the faults and the progress.
	Out, Err io.Writer
}

// loader is one load.
type loader struct {
	LoadOptions
	reconciler
	set  *site.Set
	keys foreignKeys
	// failed holds the faults that have been shown. It is changed only above the board.
	failed map[string]bool
}

// loadTask is one job to load.
type loadTask struct {
	gate  *site.Gate
	job   *ccd.Job
	depth int
	// begun is true once the job's reconcile is in its progress row.
	begun bool
	done  chan struct{}
}

// Load copies the sites' tables into MySQL, beside live changes, and prunes
// nothing. It reports false, and has shown why, if a table was not loaded whole.
func Load(ctx context.Context, set *site.Set, log *slog.Logger, sites []*site.Site, options LoadOptions) (whole bool, err error) {
	l := &loader{
		LoadOptions: options, set: set, failed: map[string]bool{},
		reconciler: reconciler{store: set.Target.Store, log: log, board: progress.NewBoard(options.Err)},
	}
	set.Throttle.Tell(l.board.Throttle)
	l.keys, err = readForeignKeys(ctx, l.store, set.All)
	if err != nil {
		return false, err
	}
	set.Target.KeepVersions(log)
	gates := make([]*site.Gate, len(sites))
	for i, s := range sites {
		gates[i] = site.NewGate(s, site.Binding)
	}
	tasks, err := l.plan(ctx, gates)
	if err != nil {
		return false, err
	}
	runParentsFirst(tasks, l.keys, l.Parallel, func(task *loadTask) {
		if ctx.Err() == nil {
			l.fail(l.runTask(ctx, task))
		}
	})
	for _, g := range gates {
		if !g.Failed() && ctx.Err() == nil {
			l.fail(l.releaseWaiting(ctx, g))
		}
	}
	if ctx.Err() != nil {
		return false, errors.New("the load was stopped; run load again to go on from here")
	}
	return len(l.failed) == 0, nil
}

func (l *loader) printf(format string, args ...any) { _, _ = fmt.Fprintf(l.Out, format, args...) }

// plan chooses the jobs to load. What is left of a killed load is known from the
// progress rows alone: a table that was never loaded is still to do, and one
// that is to be loaded again has its reconcile stored before any work starts.
func (l *loader) plan(ctx context.Context, gates []*site.Gate) ([]*loadTask, error) {
	var tasks, loaded []*loadTask
	resuming := false
	for _, g := range gates {
		for _, j := range g.Site.Jobs {
			p, err := j.Progress(ctx)
			if err != nil {
				return nil, err
			}
			if len(site.Mirrors(j)) == 0 {
				l.printf("%s %s: skipped, since %s\n", j.Site.ID, j.Spec.Name, notMirrored)
				continue
			}
			task := &loadTask{gate: g, job: j, depth: l.keys.depth(j.Spec), done: make(chan struct{})}
			tasks = append(tasks, task)
			state, _ := unfinished(j, p)
			goesOn := state != nil && !l.Restart
			if goesOn && state.Reason == ccd.Load {
				resuming = true
			}
			if !goesOn && isLoaded(j, p) {
				loaded = append(loaded, task)
			}
		}
	}
	if resuming {
		l.printf("going on with an unfinished load: %s left, %d done\n", progress.HowMany(len(tasks)-len(loaded), "table"), len(loaded))
		return slices.DeleteFunc(tasks, func(t *loadTask) bool { return slices.Contains(loaded, t) }), nil
	}
	for _, task := range loaded {
		if err := l.begin(ctx, task, nil); err != nil {
			return nil, err
		}
	}
	return tasks, nil
}

func isLoaded(j *ccd.Job, p *ccd.Progress) bool {
	return !slices.ContainsFunc(site.Mirrors(j), func(t *ccd.Table) bool { return !p.Table(t.Name).IsLoaded(t) || p.Table(t.Name).NeedsRepair })
}

// begin stores the task's reconcile, unless one is under way. lacks is for a job that has never run.
func (l *loader) begin(ctx context.Context, task *loadTask, lacks []string) error {
	task.begun = true
	return task.job.Amend(ctx, func(p *ccd.Progress) {
		if p.Version == 0 {
			p.Lacks = lacks
		}
		for _, t := range site.Mirrors(task.job) {
			part := p.Table(t.Name)
			if part.Walk == nil || l.Restart {
				part.Reconcile(ccd.Load)
			}
			if l.Rate != nil {
				part.Walk.Rate = *l.Rate
			}
		}
	})
}

// runParentsFirst starts each task, in order, once its parents have ended and fewer than parallel run.
func runParentsFirst(tasks []*loadTask, keys foreignKeys, parallel int, run func(*loadTask)) {
	slots := make(chan struct{}, parallel)
	var running sync.WaitGroup
	start := func(task *loadTask) {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			defer close(task.done)
			run(task)
		})
	}
	for _, task := range tasks {
		if task.depth == 0 {
			start(task)
			continue
		}
		running.Go(func() {
			for _, other := range tasks {
				if task.waitsFor(other, keys) {
					<-other.done
				}
			}
			start(task)
		})
	}
	running.Wait()
}

func (t *loadTask) waitsFor(other *loadTask, keys foreignKeys) bool {
	// Another site of the same group holds no parent of this site's rows.
	related := other.gate == t.gate || other.gate.Site.Group != t.gate.Site.Group
	return related && other.depth < t.depth && keys.refers(t.job.Spec, other.job.Spec)
}

func (l *loader) runTask(ctx context.Context, task *loadTask) error {
	j := task.job
	started := time.Now()
	link := task.gate.Link()
	defer link.Close()
	if p := l.prepare(ctx, link, task); p != nil && ctx.Err() == nil {
		return errors.Join(p, l.store.RecordReconcile(ctx, j.Site.ID, j.Spec.Name, p))
	}
	rejects, err := l.finish(ctx, link, j)
	if err != nil {
		return err
	}
	// Retiring a site ends its reconciles too.
	if err := l.set.Target.RefuseRetired(ctx, j.Site.ID); err != nil {
		return err
	}
	p, err := j.Progress(ctx)
	if err != nil {
		return err
	}
	if stopped := p.Stops(j.Spec).Problem(); stopped != nil {
		stopped.Site = j.Site.ID
		stopped.What += ", so only the other tables of " + j.Spec.Name + " were loaded"
		return stopped
	}
	if slices.ContainsFunc(p.Tables, (*ccd.TableProgress).IsUnread) {
		return &ccd.Problem{
			Site: j.Site.ID, Table: j.Spec.Name, What: "it is not loaded yet, since some rows are locked at the source. The others are copied, and run copies those once they are free",
			Remedy: ccd.LockRemedy,
		}
	}
	// Other processes may have written any of the chunks, so it is the source that counts the rows.
	var rows int64
	for _, t := range site.Mirrors(j) {
		n, err := ibmi.CountRows(ctx, link.Tables(), t)
		if err != nil {
			return err
		}
		rows += n
	}
	l.board.Above(func() {
		l.printf("%s %s: loaded, %s in %s\n", j.Site.ID, j.Spec.Name, progress.HowMany(rows, "row"), time.Since(started).Round(100*time.Millisecond))
	})
	if rejects > 0 {
		return &ccd.Problem{Site: j.Site.ID, Table: j.Spec.Name, What: "the load stored " + progress.HowMany(rejects, "reject"), Remedy: "See rejects list"}
	}
	return nil
}

// prepare signs on, and begins the task unless plan has. A failed sign-on is the site's fault, and names no table.
func (l *loader) prepare(ctx context.Context, link *site.Link, task *loadTask) *ccd.Problem {
	j := task.job
	src, err := link.Source(ctx)
	if p := ccd.AsProblem(err); p != nil {
		p.Site = j.Site.ID
		return p
	}
	if task.begun {
		return nil
	}
	found, err := j.Examine(ctx, src)
	if err == nil {
		err = l.begin(ctx, task, found.Lacks)
	}
	p := ccd.AsProblem(err)
	if p != nil {
		p.Site = j.Site.ID
		p.Table = j.Spec.Name
	}
	return p
}

// fail shows a fault once, however many tables it stops.
func (l *loader) fail(err error) {
	if err == nil || errors.Is(err, context.Canceled) {
		return
	}
	l.board.Above(func() {
		if !l.failed[err.Error()] {
			l.failed[err.Error()] = true
			_, _ = fmt.Fprintf(l.Err, "load: %v\n", err)
		}
	})
}

// releaseWaiting releases the site's waiting keys. Any that stay are a fault, unless
// their parents may be among the changes that are queued, which load leaves to run.
func (l *loader) releaseWaiting(ctx context.Context, g *site.Gate) error {
	link := g.Link()
	defer link.Close()
	// The rows of a table that was not chosen may have waited for one that was.
	allJobs := l.set.Find(g.Site.ID).Jobs
	waiting, err := link.ReleaseWaiting(ctx, allJobs)
	waiting = slices.DeleteFunc(waiting, func(j *ccd.Job) bool { return !slices.Contains(g.Site.Jobs, j) })
	if err != nil || len(waiting) == 0 {
		return err
	}
	queued, err := l.relatedWithQueue(ctx, link, allJobs, waiting)
	if err == nil {
		// A parent that left the queue before that look is in MySQL now.
		waiting, err = link.ReleaseWaiting(ctx, waiting)
	}
	for _, j := range waiting {
		p, err := j.Progress(ctx)
		if err != nil {
			return err
		}
		if p.AwaitsLock() {
			continue // runTask has told of it
		}
		if p.AwaitsMySQL() {
			l.fail(&ccd.Problem{Site: j.Site.ID, Table: j.Spec.Name, What: "rows wait for " + j.Spec.Awaited(p) + ", and run writes them then", Remedy: hold.LockRemedy})
			continue
		}
		if awaitsOnlyQueue(p) && slices.Contains(queued, j) || slices.ContainsFunc(queued, l.keys.joinedTo(j)) {
			l.printf("%s %s: some rows wait for changes that are queued, and run will apply them\n", j.Site.ID, j.Spec.Name)
			continue
		}
		l.fail(&ccd.Problem{
			Site: j.Site.ID, Table: j.Spec.Name, What: "rows wait for " + j.Spec.Awaited(p),
			Remedy: j.Spec.WaitRemedy("Load the other table, and see that the source has the parent rows. If the shop fills that table, add the missing rows to it"),
		})
	}
	return err
}

// awaitsOnlyQueue reports whether all of a job's waiting keys wait for its own changes.
func awaitsOnlyQueue(p *ccd.Progress) bool {
	return !slices.ContainsFunc(p.Tables, func(t *ccd.TableProgress) bool { return t.Waiting > 0 && t.Awaits != knot.Causes{Queued: true} })
}

// relatedWithQueue gives the waiting jobs, and those that a foreign key joins to one, that
// lack nothing but their queued changes. It asks each feed, since not every one has a probe.
func (l *loader) relatedWithQueue(ctx context.Context, link *site.Link, jobs, waiting []*ccd.Job) (queued []*ccd.Job, err error) {
	src, err := link.Source(ctx)
	if err != nil {
		return nil, err
	}
	for _, j := range jobs {
		p, err := j.Progress(ctx)
		if err != nil {
			return nil, err
		}
		related := slices.Contains(waiting, j) || slices.ContainsFunc(waiting, l.keys.joinedTo(j))
		if !isLoaded(j, p) || !related {
			continue
		}
		head, err := reconcile.Peek(ctx, src, j.Spec, p.Lacks, p.Receipt, ccd.Limit{Rows: 1})
		if err != nil {
			return nil, err
		}
		if len(head.Entries) > 0 || head.Backlog > 0 || head.Reconcile != "" {
			queued = append(queued, j)
		}
	}
	return queued, nil
}
