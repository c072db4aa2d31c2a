package repair

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/progress"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
	"github.com/ccdgen/ccdgen/runtime/internal/reconcile"
)

// shortestWait is the least that queued changes are given to be applied, unless a time is asked for.
const shortestWait = 20 * time.Second

// VerifyOptions say how a verify runs, and where it reports.
type VerifyOptions struct {
	// Repair writes what differs, and compares it again.
	Repair bool
	// Parallel is how many sites are compared at once.
	Parallel int
	// Settle and Wait are as in reconcile.Verifier. If nil, they follow deploy.yaml.
	Settle, Wait *time.Duration
	// Limit is the most keys that are named of each table. If nil, it is 1000, or all with JSON.
	Limit *int64
	JSON  bool
	// Out gets the report, and Err the progress.
	Out, Err io.Writer
}

// verification is one verify, by command or on the schedule.
type verification struct {
	reconciler
	set          *site.Set
	settle, wait time.Duration
	repair       bool
	peers        int
	keys         foreignKeys
	// found, if not nil, is told of each key, from any goroutine.
	found func(*reconcile.Check, ccd.Difference)
}

func newVerification(ctx context.Context, set *site.Set, log *slog.Logger, repair bool, board *progress.Board) (v *verification, err error) {
	v = &verification{
		reconciler: reconciler{store: set.Target.Store, log: log, board: board},
		set:        set, settle: set.Config.VerifySettle, wait: max(shortestWait, 3*set.Config.Interval), repair: repair,
	}
	if repair {
		v.keys, err = readForeignKeys(ctx, v.store, set.All)
	}
	return v, err
}

// Verify compares the sites with MySQL while both change. It reports whether
// every table was equal, was repaired, or is not meant to be compared.
func Verify(ctx context.Context, set *site.Set, log *slog.Logger, sites []*site.Site, options VerifyOptions) (passed bool, err error) {
	v, err := newVerification(ctx, set, log, options.Repair, progress.NewBoard(options.Err))
	if err != nil {
		return false, err
	}
	set.Throttle.Tell(v.board.Throttle)
	if options.Settle != nil {
		v.settle = *options.Settle
	}
	if options.Wait != nil {
		v.wait = *options.Wait
	}
	v.peers = max(0, min(options.Parallel, len(sites))-1)
	report := newVerifyReport(options, sites)
	v.found = func(check *reconcile.Check, found ccd.Difference) {
		v.board.Above(func() { report.difference(check, found) })
	}

	bySite := make([][]*verdict, len(sites))
	var running errgroup.Group
	running.SetLimit(options.Parallel)
	for i, s := range sites {
		running.Go(func() error {
			bySite[i] = v.verifySite(ctx, s)
			return nil
		})
	}
	_ = running.Wait() // faults are in the verdicts
	passed, err = report.conclude(slices.Concat(bySite...))
	if ctx.Err() != nil {
		return false, errors.New("stopped before every table was compared")
	}
	return passed, err
}

// verifySite compares one site's tables over one session, and repairs them if asked to.
func (v *verification) verifySite(ctx context.Context, s *site.Site) (verdicts []*verdict) {
	access := site.ReadOnly
	if v.repair {
		access = site.Binding
	}
	link := site.NewLink(s, access)
	defer link.Close()
	var checks []*reconcile.Check
	for _, j := range v.keys.parentsFirst(s.Jobs) {
		for _, t := range site.Mirrors(j) {
			for _, output := range t.Outputs() {
				if reconcile.Comparable(output) {
					checks = append(checks, newCheck(ctx, v.store, j, output))
				}
			}
		}
	}
	v.compare(ctx, link, checks, v.found)
	warned := map[string]bool{}
	for _, c := range checks {
		verdicts = append(verdicts, verdictOf(c))
		if p := c.Warning; p != nil && !warned[p.Fault()] {
			warned[p.Fault()] = true
			v.board.Above(func() { v.log.Warn(p.Fault(), "site", s.ID, "remedy", p.Remedy) })
		}
	}
	if v.repair {
		v.repairSite(ctx, link, checks, verdicts)
	}
	return append(verdicts, skippedTables(s)...)
}

// skippedTables gives a verdict for each table of a site that is not meant to equal its source.
func skippedTables(s *site.Site) (verdicts []*verdict) {
	for _, j := range s.Jobs {
		skip := func(name string) {
			verdicts = append(verdicts, &verdict{Site: s.ID, Table: name, Result: foundSkipped, Error: notMirrored, job: j})
		}
		for _, t := range j.Spec.Tables {
			if !slices.Contains(site.Mirrors(j), t) {
				skip(t.Name)
			} else if i := slices.IndexFunc(t.Also, func(o *ccd.Table) bool { return !reconcile.Comparable(o) }); i >= 0 {
				skip(t.Also[i].Target.Name)
			}
		}
	}
	return verdicts
}

func newCheck(ctx context.Context, store *mysql.Store, j *ccd.Job, t *ccd.Table) *reconcile.Check {
	// If MySQL cannot say, the first read of the table will say why.
	exists, err := store.Exists(ctx, t.Target.Name)
	return &reconcile.Check{Job: j, Table: t, Absent: err == nil && !exists && t.Target.Create != nil}
}

func (v *verification) verifier(link *site.Link) *reconcile.Verifier {
	verifier := &reconcile.Verifier{Source: link.Source, Settle: v.settle, Wait: v.wait, Peers: v.peers, QueueHidden: link.Site().HidesRecords()}
	if v.set.Target.SetUp {
		verifier.Waiting = v.store.WaitingKeys
	}
	return verifier
}

// compare runs the checks, with a bar for each table that takes more than a chunk.
func (v *verification) compare(ctx context.Context, link *site.Link, checks []*reconcile.Check, found func(*reconcile.Check, ccd.Difference)) {
	var shown *reconcile.Check
	var bar *progress.Bar
	verifier := v.verifier(link)
	verifier.Found = found
	verifier.Scanned = func(c *reconcile.Check, sweeping bool) {
		switch {
		case c != shown:
			v.board.Remove(bar)
			shown = c
			bar = nil
		case bar != nil:
			v.board.Move(bar, c.Rows, sweeping)
		case !sweeping:
			total, _ := ibmi.CountRows(ctx, link.Tables(), c.Table) // without it, the bar has no time left
			bar = v.board.Add(c.Job.Site.ID+" "+c.Table.Name, c.Rows, total)
		}
	}
	verifier.Verify(ctx, checks)
	v.board.Remove(bar)
}
