package app

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/ccdgen/ccdgen/runtime/app/internal/repair"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
)

func loadCommand(p *program) *cli.Command {
	return &cli.Command{
		Name:  "load",
		Usage: "copy the sites' tables into MySQL, beside live changes",
		Description: "It prunes nothing. If a load of the chosen tables is unfinished, it goes on with that;\n" +
			"otherwise it loads them all.\n\nExample: app load --site S001 --rate 5000",
		Flags: append(selectionFlags(),
			&cli.IntFlag{Name: "parallel", Value: 4, Usage: "load up to `N` tables at once"},
			&cli.IntFlag{Name: "rate", Usage: "read at most `ROWS` a second of each table; 0 is no limit"},
			&cli.BoolFlag{Name: "restart", Usage: "load every chosen table from its start, even if a load is unfinished"},
			&cli.BoolFlag{Name: "declare", Usage: "copy nothing, and record that MySQL holds all the rows of sites that have no database to load from"},
		),
		Action: p.withMaskKey(p.action(needSetup, loadTables)),
	}
}

func loadTables(d *deployment, c *cli.Context) error {
	if c.Bool("declare") {
		return declareLoaded(d, c)
	}
	parallel, err := parallelOf(c)
	if err != nil {
		return err
	}
	if c.Int("rate") < 0 {
		return usagef("--rate cannot be negative")
	}
	sites, err := d.sites.Readable(c.Context, selectionOf(c), d.log)
	if err != nil {
		return err
	}
	return conclude(repair.Load(c.Context, d.sites, d.log, sites, repair.LoadOptions{
		Parallel: parallel, Rate: ifSet(c, "rate", c.Int), Restart: c.Bool("restart"), Out: d.stdout, Err: d.stderr,
	}))
}

func declareLoaded(d *deployment, c *cli.Context) error {
	for _, flag := range []string{"parallel", "rate", "restart"} {
		if c.IsSet(flag) {
			return usagef("--declare copies nothing, so it takes no --%s", flag)
		}
	}
	chosen, err := d.sites.Unretired(c.Context, selectionOf(c))
	if err != nil {
		return err
	}
	sites := slices.DeleteFunc(slices.Clone(chosen), (*site.Site).HasTables)
	if len(sites) == 0 || c.IsSet("site") && len(sites) < len(chosen) {
		return usagef("--declare is for sites that have no database; where there is one, run load or verify --repair")
	}
	d.sites.Target.KeepVersions(d.log)
	for _, s := range sites {
		for _, j := range s.Jobs {
			if err := repair.DeclareLoaded(c.Context, d.sites.Target, j); err != nil {
				return err
			}
			d.printf("%s %s: declared loaded\n", s.ID, j.Spec.Name)
		}
	}
	return nil
}
