package app

import (
	"context"
	"errors"
	"slices"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/preflight"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// checksAtOnce bounds the open sessions, each of which can hold a thread.
const checksAtOnce = 64

func (p *program) checkCommand() *cli.Command {
	return &cli.Command{
		Name:  "check",
		Usage: "see whether the sites and MySQL are ready, and change nothing",
		Description: "It signs on to each site once, works before setup, and gives a remedy for each finding.\n" +
			"It exits 1 on a failure, and 0 if there are only warnings.\n\nExample: app check --site S001 --json",
		Flags:  append(selectionFlags(), jsonFlag()),
		Action: p.action(needConfig, (*deployment).check),
	}
}

func (d *deployment) check(c *cli.Context) error {
	ctx := c.Context
	// A fault in MySQL is one finding among others: the sites are checked all the same.
	defer d.close()
	target := &preflight.Target{Err: d.open(ctx, needMySQL)}
	if _, bad := errors.AsType[usageError](target.Err); bad {
		return target.Err
	}
	target.Store, target.SetUp = d.store, d.attached
	if target.Err != nil {
		for _, s := range d.sites {
			d.addJobs(s)
		}
	}
	chosen, err := d.active(c)
	if err != nil {
		return err
	}
	var sites []*preflight.Site
	for _, s := range chosen {
		specs := specsOf(s)
		sites = append(sites, &preflight.Site{
			ID: s.ID, Group: s.group, Specs: specs, Libraries: s.librariesText(),
			Connect: func(ctx context.Context) (*ibmi.Conn, error) { return d.connect(ctx, s, readOnly) },
		})
		if s.unsourced() {
			sites[len(sites)-1].Records = func(ctx context.Context) []*ccd.Problem { return d.examine(ctx, s) }
		}
		for _, spec := range specs {
			if !slices.Contains(target.Tables, spec.Tables[0]) {
				target.Tables = append(target.Tables, spec.Outputs()...)
			}
		}
	}

	var checks errgroup.Group
	checks.SetLimit(checksAtOnce)
	start := func(check func(context.Context)) {
		checks.Go(func() error {
			if ctx.Err() == nil {
				check(ctx)
			}
			return ctx.Err()
		})
	}
	start(target.Check)
	for _, s := range sites {
		start(s.Check)
	}
	if checks.Wait() != nil {
		return errors.New("stopped before every check was made")
	}

	report := preflight.Conclude(target, sites, d.config.SharedSystemNames)
	if c.Bool("json") {
		err = d.printJSON(report)
	} else {
		err = report.WriteTable(d.stdout)
	}
	if err == nil && !report.OK {
		return errAttention
	}
	return err
}

func specsOf(s *site) (specs []*ccd.Spec) {
	for _, j := range s.jobs {
		specs = append(specs, j.Spec)
	}
	return specs
}
