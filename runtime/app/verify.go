package app

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/internal/reconcile"
)

const (
	defaultSettle = 2 * time.Second
	shortestWait  = 20 * time.Second
)

func (p *program) verifyCommand() *cli.Command {
	return &cli.Command{
		Name:  "verify",
		Usage: "compare the sites with MySQL while both change",
		Description: "It names each key that is missing, extra or different, and then exits 1. Without --repair\n" +
			"it writes nothing, and needs no setup.\n\nExample: app verify --site S001 --repair",
		Flags: append(selectionFlags(),
			&cli.BoolFlag{Name: "repair", Usage: "mend what differs, and exit 0 if all is mended"},
			jsonFlag(),
			&cli.Int64Flag{Name: "limit", Usage: "name at most `N` keys of each table, and count the rest", DefaultText: "1000, or all with --json"},
			&cli.IntFlag{Name: "parallel", Value: 4, Usage: "compare up to `N` sites at once"},
			&cli.DurationFlag{Name: "settle", Value: defaultSettle, Usage: "the longest `TIME` that capture takes to queue a change", DefaultText: "verify_settle, or 2s"},
			&cli.DurationFlag{Name: "wait", Usage: "how much `TIME` queued changes are given to be applied", DefaultText: "20s, or three intervals"},
		),
		Action: p.action(needMySQL, (*deployment).verify),
	}
}

// verification is one verify, by command or on the schedule.
type verification struct {
	*deployment
	settle, wait time.Duration
	repair       bool
	peers        int
	family       lineage
	show         *board
	// found, if not nil, is told of each key, from any goroutine.
	found func(*reconcile.Check, ccd.Difference)
}

func (d *deployment) newVerification(ctx context.Context, repair bool, show *board) (v *verification, err error) {
	v = &verification{deployment: d, settle: d.config.VerifySettle, wait: max(shortestWait, 3*d.config.Interval), repair: repair, show: show}
	if repair {
		v.family, err = d.store.Parents(ctx)
	}
	return v, err
}

func (d *deployment) verify(c *cli.Context) error {
	ctx := c.Context
	parallel, err := parallelOf(c)
	if err != nil {
		return err
	}
	if c.Duration("settle") < 0 || c.Duration("wait") < 0 || c.Int64("limit") < 0 {
		return usagef("--settle, --wait and --limit cannot be negative")
	}
	if c.Bool("repair") {
		if err := d.store.Attach(ctx); err != nil {
			return err
		}
		d.keepVersions()
	}
	sites, err := d.workedOn(c)
	if err != nil {
		return err
	}
	v, err := d.newVerification(ctx, c.Bool("repair"), newBoard(d.stderr))
	if err != nil {
		return err
	}
	if c.IsSet("settle") {
		v.settle = c.Duration("settle")
	}
	if c.IsSet("wait") {
		v.wait = c.Duration("wait")
	}
	v.peers = max(0, min(parallel, len(sites))-1)
	report := newVerifyReport(c, d.stdout, sites)
	v.found = func(check *reconcile.Check, found ccd.Difference) {
		v.show.above(func() { report.difference(check, found) })
	}

	bySite := make([][]*verdict, len(sites))
	var running errgroup.Group
	running.SetLimit(parallel)
	for i, s := range sites {
		running.Go(func() error {
			bySite[i] = v.site(ctx, s)
			return nil
		})
	}
	_ = running.Wait() // faults are in the verdicts
	passed, err := report.conclude(bySite)
	switch {
	case ctx.Err() != nil:
		return errors.New("stopped before every table was compared")
	case err == nil && !passed:
		return errAttention
	}
	return err
}

// site compares one site's tables over one session, and repairs them if asked to.
func (v *verification) site(ctx context.Context, s *site) (verdicts []*verdict) {
	session := &link{d: v.deployment, gate: &gate{site: s, mode: readOnly}}
	if v.repair {
		session.gate.mode = binding
	}
	defer session.close()
	var checks []*reconcile.Check
	for _, j := range v.family.parentsFirst(s.jobs) {
		for _, t := range copies(j) {
			for _, output := range t.Outputs() {
				if reconcile.Comparable(output) {
					checks = append(checks, v.newCheck(ctx, j, output))
				}
			}
		}
	}
	v.compare(ctx, session, checks, v.found)
	for _, c := range checks {
		verdicts = append(verdicts, verdictOf(c))
	}
	if v.repair {
		v.repairSite(ctx, session, checks, verdicts)
	}
	for _, j := range s.jobs {
		for _, t := range j.Spec.Tables {
			if !slices.Contains(copies(j), t) {
				verdicts = append(verdicts, &verdict{Site: s.ID, Table: t.Name, Result: foundSkipped, Error: noCopy, job: j})
			} else if i := slices.IndexFunc(t.Also, func(o *ccd.Table) bool { return !reconcile.Comparable(o) }); i >= 0 {
				verdicts = append(verdicts, &verdict{Site: s.ID, Table: t.Also[i].Target.Name, Result: foundSkipped, Error: noCopy, job: j})
			}
		}
	}
	return verdicts
}

func (d *deployment) newCheck(ctx context.Context, j *ccd.Job, t *ccd.Table) *reconcile.Check {
	// If MySQL cannot say, the first read of the table will say why.
	exists, err := d.store.Exists(ctx, t.Target.Name)
	return &reconcile.Check{Job: j, Table: t, Absent: err == nil && !exists && t.Target.Create != nil}
}

func (v *verification) verifier(session *link) *reconcile.Verifier {
	verifier := &reconcile.Verifier{Source: session.source, Settle: v.settle, Wait: v.wait, Peers: v.peers}
	if v.attached {
		verifier.Waiting = v.store.WaitingKeys
	}
	return verifier
}

// compare runs the checks, with a bar for each table that takes more than a chunk.
func (v *verification) compare(ctx context.Context, session *link, checks []*reconcile.Check, found func(*reconcile.Check, ccd.Difference)) {
	var shown *reconcile.Check
	var one *bar
	verifier := v.verifier(session)
	verifier.Found = found
	verifier.Scanned = func(c *reconcile.Check, sweeping bool) {
		switch {
		case c != shown:
			v.show.remove(one)
			shown, one = c, nil
		case one != nil:
			v.show.move(one, c.Rows, sweeping)
		case !sweeping:
			total, _ := ibmi.Count(ctx, session.conn, c.Table.Count) // without it, the bar has no time left
			one = v.show.add(c.Job.Site.ID+" "+c.Table.Name, c.Rows, total)
		}
	}
	verifier.Verify(ctx, checks)
	v.show.remove(one)
}
