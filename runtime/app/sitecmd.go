package app

import (
	"context"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/reconcile"
)

func (p *program) siteCommand() *cli.Command {
	return &cli.Command{
		Name:        "site",
		Usage:       "retire a site, or bind it to another machine",
		Description: "Example: app site retire S017",
		Subcommands: []*cli.Command{{
			Name:        "retire",
			Usage:       "stop all work for a site, in every process",
			ArgsUsage:   "ID",
			Description: "It needs no connection to the site, and is safe to repeat.\n\nExample: app site retire S017 --purge",
			Flags:       []cli.Flag{&cli.BoolFlag{Name: "purge", Usage: "also delete the site's rows from MySQL"}},
			Action:      p.action(needSetup, (*deployment).retire),
		}, {
			Name:      "rebind",
			Usage:     "accept another machine for a site, or bring a retired site back",
			ArgsUsage: "ID",
			Description: "The site is bound to the next machine that it reaches, so first stop any run that has\n" +
				"the old address. Its tables then need repair.\n\nExample: app site rebind S017",
			Action: p.action(needSetup, (*deployment).rebind),
		}},
	}
}

func (d *deployment) namedSite(c *cli.Context) (*site, error) {
	if c.NArg() != 1 {
		return nil, usagef("name one site: site %s ID", c.Command.Name)
	}
	i := slices.IndexFunc(d.sites, func(s *site) bool { return s.ID == c.Args().First() })
	if i < 0 {
		return nil, usagef("%s has no site %q; it must be there, so that its group is known", d.config.path, c.Args().First())
	}
	return d.sites[i], nil
}

func (d *deployment) retire(c *cli.Context) error {
	ctx := c.Context
	s, err := d.namedSite(c)
	if err != nil {
		return err
	}
	if err := d.store.Retire(ctx, s.ID); err != nil {
		return err
	}
	// That stops new sessions. A process that has one is shut out by the
	// version: its next commit fails, and it then finds the job paused.
	for _, j := range s.jobs {
		err := j.Amend(ctx, func(p *ccd.Progress) {
			p.Paused, p.PausedUntil = true, time.Time{}
			for _, t := range p.Tables {
				t.Walk = nil
			}
		})
		if err != nil {
			return err
		}
	}
	d.printf("%s is retired\n", s.ID)
	if !c.Bool("purge") {
		return nil
	}
	return d.purge(ctx, s)
}

func (d *deployment) purge(ctx context.Context, s *site) error {
	family, err := d.store.Parents(ctx)
	if err != nil {
		return err
	}
	for _, j := range slices.Backward(lineage(family).parentsFirst(s.jobs)) {
		for _, t := range j.Spec.Outputs() {
			if !reconcile.Comparable(t) {
				d.printf("%s %s: %s is no mirror, and is left as it is\n", s.ID, t.Name, t.Target.Name)
				continue
			}
			deleted, left, err := reconcile.Purge(ctx, j, t)
			if err == nil && left > 0 {
				err = &ccd.Problem{What: "other rows refer to " + howMany(left, "row") + " of the site's", Remedy: "Delete those, and run this again"}
			}
			if p := ccd.AsProblem(err); p != nil {
				p.Site, p.Table = s.ID, t.Name
				return p
			}
			outcome := "%s %s: deleted %s from %s\n"
			if _, ok := t.Shape.(staged); ok {
				outcome = "%s %s: marked %s of %s as deleted, for its flow\n"
			}
			d.printf(outcome, s.ID, t.Name, howMany(deleted, "row"), t.Target.Name)
		}
		if err := reconcile.Forget(ctx, j); err != nil {
			return err
		}
	}
	return d.store.PurgeRejects(ctx, s.ID)
}

func (d *deployment) rebind(c *cli.Context) error {
	ctx := c.Context
	s, err := d.namedSite(c)
	if err != nil {
		return err
	}
	known, err := d.store.Binding(ctx, s.ID)
	if err != nil {
		return err
	}
	// The receipts go first: one of them must never prune the new machine's rows.
	for _, j := range s.jobs {
		err := reconcile.Forget(ctx, j)
		if err == nil && known.Retired {
			err = j.Amend(ctx, func(p *ccd.Progress) { p.Paused = false })
		}
		if err != nil {
			return err
		}
	}
	if err := d.store.Unbind(ctx, s.ID); err != nil {
		return err
	}
	d.printf("%s will be bound to the next machine that it reaches. Its tables need repair; run: verify --repair --site %s\n", s.ID, s.ID)
	return nil
}
