package app

import (
	"github.com/urfave/cli/v2"

	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/app/internal/repair"
)

func verifyCommand(p *program) *cli.Command {
	return &cli.Command{
		Name:  "verify",
		Usage: "compare the sites with MySQL while both change",
		Description: "It names each key that is missing, extra or different, and then exits 1. Without --repair\n" +
			"it writes nothing, and needs no setup.\n\nExample: app verify --site S001 --repair",
		Flags: append(selectionFlags(),
			&cli.BoolFlag{Name: "repair", Usage: "repair what differs, and exit 0 if all is repaired"},
			jsonFlag(),
			&cli.Int64Flag{Name: "limit", Usage: "name at most `N` keys of each table, and count the rest", DefaultText: "1000, or all with --json"},
			&cli.IntFlag{Name: "parallel", Value: 4, Usage: "compare up to `N` sites at once"},
			&cli.DurationFlag{Name: "settle", Value: deploy.DefaultSettle, Usage: "the longest `TIME` that capture takes to queue a change", DefaultText: "verify_settle, or 2s"},
			&cli.DurationFlag{Name: "wait", Usage: "how much `TIME` queued changes are given to be applied", DefaultText: "20s, or three intervals"},
		),
		Action: p.withMaskKey(p.action(needMySQL, verify)),
	}
}

func verify(d *deployment, c *cli.Context) error {
	parallel, err := parallelOf(c)
	if err != nil {
		return err
	}
	if c.Duration("settle") < 0 || c.Duration("wait") < 0 || c.Int64("limit") < 0 {
		return usagef("--settle, --wait and --limit cannot be negative")
	}
	if c.Bool("repair") {
		// Only a repair needs the control tables.
		if err := d.sites.Target.Store.Attach(c.Context); err != nil {
			return err
		}
		d.sites.Target.KeepVersions(d.log)
	}
	sites, err := d.sites.Readable(c.Context, selectionOf(c), d.log)
	if err != nil {
		return err
	}
	return conclude(repair.Verify(c.Context, d.sites, d.log, sites, repair.VerifyOptions{
		Repair: c.Bool("repair"), Parallel: parallel, JSON: c.Bool("json"), Out: d.stdout, Err: d.stderr,
		Settle: ifSet(c, "settle", c.Duration), Wait: ifSet(c, "wait", c.Duration), Limit: ifSet(c, "limit", c.Int64),
	}))
}
