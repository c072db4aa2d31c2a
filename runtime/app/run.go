package app

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/app/internal/repair"
	"github.com/ccdgen/ccdgen/runtime/app/internal/service"
	"github.com/ccdgen/ccdgen/runtime/internal/backoff"
)

func runCommand(p *program) *cli.Command {
	return &cli.Command{
		Name:  "run",
		Usage: "carry changes from the sites into MySQL",
		Description: "It runs until SIGTERM or an interrupt. SIGHUP reloads the sites and settings.\n\n" +
			"Example: app run --once --site S001\nExample: app run --shard 0/2\nExample: app run --standby",
		Flags: append(selectionFlags(), shardFlag(),
			&cli.BoolFlag{Name: "once", Usage: "stop when every job has caught up or stopped"},
			&cli.BoolFlag{Name: "dry-run", Usage: "show what would be applied, and change nothing"},
			&cli.BoolFlag{Name: "standby", Usage: "poll only the sites that no other process does"},
			&cli.StringFlag{Name: "listen", Usage: "serve the page, metrics and health at `HOST:PORT`, or off", DefaultText: deploy.DefaultListen},
			&cli.StringSliceFlag{Name: "debug-job", Usage: "log every turn of the job `SITE/TABLE` (repeats)"},
		),
		Action: p.withMaskKey(func(c *cli.Context) error {
			switch {
			case c.Bool("standby") && (c.Bool("once") || c.Bool("dry-run")):
				return usagef("--standby waits, so it goes with neither --once nor --dry-run")
			case !deploy.ValidListen(c.String("listen")):
				return usagef("--listen %s", deploy.ListenRule)
			case c.Bool("dry-run"):
				return p.action(needMySQL, dryRun)(c)
			case c.Bool("once"):
				return p.action(needSetup, runOnce)(c)
			}
			return serveWhenReachable(p, c)
		}),
	}
}

func prepareRun(d *deployment, c *cli.Context) (*service.Run, error) {
	return service.Prepare(c.Context, d.sites, d.log, service.Options{
		Selection: selectionOf(c), DebugJobs: c.StringSlice("debug-job"), Standby: c.Bool("standby"), Listen: c.String("listen"),
	})
}

func dryRun(d *deployment, c *cli.Context) error {
	run, err := prepareRun(d, c)
	if err != nil {
		return err
	}
	return conclude(repair.DryRun(c.Context, d.sites.Target, run.SitesDue(time.Now()), d.stdout))
}

func runOnce(d *deployment, c *cli.Context) error {
	run, err := prepareRun(d, c)
	if err != nil {
		return err
	}
	return conclude(run.Once(c.Context))
}

var startWait = backoff.Doubling{First: 250 * time.Millisecond, Longest: 10 * time.Second}

// serveWhenReachable starts a run that goes on, and waits for a MySQL that is away.
func serveWhenReachable(p *program, c *cli.Context) error {
	// Uncaught, a reload during the wait would end the process, and systemd would take that for a clean exit.
	hangUp := make(chan os.Signal, 1)
	signal.Notify(hangUp, syscall.SIGHUP)
	defer signal.Stop(hangUp)
	serve := p.action(needSetup, func(d *deployment, c *cli.Context) error {
		run, err := prepareRun(d, c)
		if err != nil {
			return err
		}
		return run.Serve(c.Context, hangUp)
	})
	for failures := 1; ; failures++ {
		err := serve(c)
		if !ccd.Is(err, ccd.Retry) {
			return err
		}
		p.logger(c).Error("cannot start yet", "error", err)
		select {
		case <-c.Done():
			return nil
		case <-hangUp: // every try reads the settings anew
		case <-time.After(startWait.After(failures)):
		}
	}
}
