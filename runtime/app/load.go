package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/urfave/cli/v2"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/internal/reconcile"
)

func (p *program) loadCommand() *cli.Command {
	return &cli.Command{
		Name:  "load",
		Usage: "copy the sites' tables into MySQL, beside live changes",
		Description: "It prunes nothing. If a load of the chosen tables is unfinished, it goes on with that;\n" +
			"otherwise it walks them all.\n\nExample: app load --site S001 --rate 5000",
		Flags: append(selectionFlags(),
			&cli.IntFlag{Name: "parallel", Value: 4, Usage: "walk up to `N` tables at once"},
			&cli.IntFlag{Name: "rate", Usage: "read at most `ROWS` a second of each table; 0 is no limit"},
			&cli.BoolFlag{Name: "restart", Usage: "walk every chosen table from its start, even if a load is unfinished"},
		),
		Action: p.action(needSetup, (*deployment).loadTables),
	}
}

// loader is one run of load.
type loader struct {
	*deployment
	family lineage
	show   *board
	// rate is nil if an unfinished walk is to keep its own.
	rate    *int
	restart bool
	// failed holds the faults that have been shown. It is changed only above the board.
	failed map[string]bool
}

// loadTask is one job to walk.
type loadTask struct {
	gate  *gate
	job   *ccd.Job
	depth int
	// begun is true once the job's walk is in its progress row.
	begun bool
	done  chan struct{}
}

func (d *deployment) loadTables(c *cli.Context) error {
	ctx := c.Context
	parallel, err := parallelOf(c)
	if err != nil {
		return err
	}
	l := &loader{deployment: d, show: newBoard(d.stderr), restart: c.Bool("restart"), failed: map[string]bool{}}
	if c.IsSet("rate") {
		if l.rate = new(c.Int("rate")); *l.rate < 0 {
			return usagef("--rate cannot be negative")
		}
	}
	sites, err := d.workedOn(c)
	if err != nil {
		return err
	}
	if l.family, err = d.store.Parents(ctx); err != nil {
		return err
	}
	d.keepVersions()
	gates := make([]*gate, len(sites))
	for i, s := range sites {
		gates[i] = &gate{site: s, mode: binding}
	}
	tasks, err := l.plan(ctx, gates)
	if err != nil {
		return err
	}
	l.runTasks(ctx, tasks, parallel)
	for _, g := range gates {
		if g.failed == nil && ctx.Err() == nil {
			l.fail(l.settle(ctx, g))
		}
	}
	switch {
	case ctx.Err() != nil:
		return errors.New("the load was stopped; run load again to go on from here")
	case len(l.failed) > 0:
		return errAttention
	}
	return nil
}

// plan chooses the jobs to walk. What is left of a killed load is known from the
// progress rows alone: a table that was never loaded is still to do, and one
// that is to be walked again has its walk stored before any work starts.
func (l *loader) plan(ctx context.Context, gates []*gate) ([]*loadTask, error) {
	var tasks, loaded []*loadTask
	resuming := false
	for _, g := range gates {
		for _, j := range g.site.jobs {
			p, err := j.Progress(ctx)
			if err != nil {
				return nil, err
			}
			if len(copies(j)) == 0 {
				l.printf("%s %s: skipped, since %s\n", j.Site.ID, j.Spec.Name, noCopy)
				continue
			}
			task := &loadTask{gate: g, job: j, depth: l.family.depth(j.Spec), done: make(chan struct{})}
			walk, _ := walkOf(j, p)
			resuming = resuming || walk != nil && walk.Reason == ccd.Load && !l.restart
			if tasks = append(tasks, task); (walk == nil || l.restart) && isLoaded(j, p) {
				loaded = append(loaded, task)
			}
		}
	}
	if resuming {
		l.printf("going on with an unfinished load: %s left, %d done\n", howMany(len(tasks)-len(loaded), "table"), len(loaded))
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
	return !slices.ContainsFunc(copies(j), func(t *ccd.Table) bool { return !p.Table(t.Name).Loaded || p.Table(t.Name).NeedsRepair })
}

// begin stores the task's walk, unless one is under way. lacks is for a job that has never run.
func (l *loader) begin(ctx context.Context, task *loadTask, lacks []string) error {
	task.begun = true
	return task.job.Amend(ctx, func(p *ccd.Progress) {
		if p.Version == 0 {
			p.Lacks = lacks
		}
		for _, t := range copies(task.job) {
			part := p.Table(t.Name)
			if part.Walk == nil || l.restart {
				part.Reconcile(ccd.Load)
			}
			if l.rate != nil {
				part.Walk.Rate = *l.rate
			}
		}
	})
}

// runTasks starts each task, in order, once its parents have ended and a place is free.
func (l *loader) runTasks(ctx context.Context, tasks []*loadTask, parallel int) {
	places := make(chan struct{}, parallel)
	var running sync.WaitGroup
	start := func(task *loadTask) {
		places <- struct{}{}
		running.Go(func() {
			defer func() { <-places }()
			defer close(task.done)
			if ctx.Err() == nil {
				l.fail(l.runTask(ctx, task))
			}
		})
	}
	for _, task := range tasks {
		if task.depth == 0 {
			start(task)
			continue
		}
		running.Go(func() {
			for _, other := range tasks {
				// Another site of the same group holds no parent of this site's rows.
				related := other.gate == task.gate || other.gate.site.group != task.gate.site.group
				if related && other.depth < task.depth && l.family.refers(task.job.Spec, other.job.Spec) {
					<-other.done
				}
			}
			start(task)
		})
	}
	running.Wait()
}

func (l *loader) runTask(ctx context.Context, task *loadTask) error {
	j, started := task.job, time.Now()
	session := &link{d: l.deployment, gate: task.gate}
	defer session.close()
	src, err := session.source(ctx)
	if err == nil && !task.begun {
		var lacks []string
		if lacks, _, err = j.Inspect(ctx, src, j.Spec); err == nil {
			err = l.begin(ctx, task, lacks)
		}
	}
	if p := ccd.AsProblem(err); p != nil && ctx.Err() == nil {
		if p.Site = j.Site.ID; src != nil {
			p.Table = j.Spec.Name
		}
		return errors.Join(p, l.store.RecordWalk(ctx, j.Site.ID, j.Spec.Name, p))
	}
	rejects, err := session.finishWalk(ctx, j, l.show)
	if err != nil {
		return err
	}
	// Retiring a site ends its walks too.
	if err := l.refuseRetired(ctx, j.Site.ID); err != nil {
		return err
	}
	// Other processes may have written any of the chunks, so it is the source that counts the rows.
	var rows int64
	for _, t := range copies(j) {
		n, err := ibmi.Count(ctx, session.conn, t.Count)
		if err != nil {
			return err
		}
		rows += n
	}
	l.show.above(func() {
		l.printf("%s %s: loaded, %s in %s\n", j.Site.ID, j.Spec.Name, howMany(rows, "row"), time.Since(started).Round(100*time.Millisecond))
	})
	if rejects > 0 {
		return &ccd.Problem{Site: j.Site.ID, Table: j.Spec.Name, What: "the load stored " + howMany(rejects, "reject"), Remedy: "See rejects list"}
	}
	return nil
}

// fail shows a fault once, however many tables it stops.
func (l *loader) fail(err error) {
	if err == nil || errors.Is(err, context.Canceled) {
		return
	}
	l.show.above(func() {
		if !l.failed[err.Error()] {
			l.failed[err.Error()] = true
			_, _ = fmt.Fprintf(l.stderr, "load: %v\n", err)
		}
	})
}

// settle releases the site's waiting keys. Any that stay are a fault, unless
// their parents may be among the changes that are queued, which load leaves to run.
func (l *loader) settle(ctx context.Context, g *gate) error {
	session := &link{d: l.deployment, gate: g}
	defer session.close()
	// The rows of a table that was not chosen may have waited for one that was.
	whole := l.sites[slices.IndexFunc(l.sites, func(s *site) bool { return s.ID == g.site.ID })]
	waiting, err := session.release(ctx, whole.jobs)
	waiting = slices.DeleteFunc(waiting, func(j *ccd.Job) bool { return !slices.Contains(g.site.jobs, j) })
	if err != nil || len(waiting) == 0 {
		return err
	}
	coming, err := l.queuedKin(ctx, session, whole.jobs, waiting)
	if err == nil {
		// A parent that left the queue before that look is in MySQL now.
		waiting, err = session.release(ctx, waiting)
	}
	for _, j := range waiting {
		if slices.ContainsFunc(coming, l.family.joinedTo(j)) {
			l.printf("%s %s: some rows wait for changes that are queued, and run will apply them\n", j.Site.ID, j.Spec.Name)
			continue
		}
		l.fail(&ccd.Problem{
			Site: j.Site.ID, Table: j.Spec.Name, What: "rows wait for a foreign key to be met",
			Remedy: "Load the table at the key's other end, and see that the source has the parent rows",
		})
	}
	return err
}

// queuedKin gives the jobs that a foreign key joins to a waiting one, and that
// lack nothing but their queued changes. It asks each feed, since not every one has a probe.
func (l *loader) queuedKin(ctx context.Context, session *link, jobs, waiting []*ccd.Job) (queued []*ccd.Job, err error) {
	src, err := session.source(ctx)
	if err != nil {
		return nil, err
	}
	for _, j := range jobs {
		p, err := j.Progress(ctx)
		if err != nil {
			return nil, err
		}
		if !isLoaded(j, p) || !slices.ContainsFunc(waiting, l.family.joinedTo(j)) {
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
