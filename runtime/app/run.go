package app

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
)

const (
	// stopGrace is how long a turn under way may go on after a signal, and
	// handoverGrace when the process goes on with other sites.
	stopGrace     = 5 * time.Second
	handoverGrace = time.Second
	// lastWords bounds each write to MySQL on the way out.
	lastWords = 2 * time.Second
)

func (p *program) runCommand() *cli.Command {
	return &cli.Command{
		Name:  "run",
		Usage: "carry changes from the sites into MySQL",
		Description: "It runs until SIGTERM or an interrupt. SIGHUP reloads the sites and settings.\n\n" +
			"Example: app run --once --site S001\nExample: app run --shard 0/2\nExample: app run --standby",
		Flags: append(selectionFlags(), shardFlag(),
			&cli.BoolFlag{Name: "once", Usage: "stop when every job has caught up or stopped"},
			&cli.BoolFlag{Name: "dry-run", Usage: "show what would be applied, and change nothing"},
			&cli.BoolFlag{Name: "standby", Usage: "poll only the sites that no other process does"},
			&cli.StringFlag{Name: "listen", Usage: "serve the page, metrics and health at `HOST:PORT`, or off", DefaultText: defaultListen},
			&cli.StringSliceFlag{Name: "debug-job", Usage: "log every turn of the job `SITE/TABLE` (repeats)"},
		),
		Action: func(c *cli.Context) error {
			once := func(d *deployment, c *cli.Context) error { return d.run(c, nil) }
			switch {
			case c.Bool("standby") && (c.Bool("once") || c.Bool("dry-run")):
				return usagef("--standby waits, so it goes with neither --once nor --dry-run")
			case !validListen(c.String("listen")):
				return usagef("--listen %s", listenRule)
			case c.Bool("dry-run"):
				return p.action(needMySQL, once)(c)
			case c.Bool("once"):
				return p.action(needSetup, once)(c)
			}
			return p.runWhenReachable(c)
		},
	}
}

// runWhenReachable starts a run that goes on, and waits for a MySQL that is away.
func (p *program) runWhenReachable(c *cli.Context) error {
	// Uncaught, a reload during the wait would end the process, and systemd would take that for a clean exit.
	hangUp := make(chan os.Signal, 1)
	signal.Notify(hangUp, syscall.SIGHUP)
	defer signal.Stop(hangUp)
	for wait := 250 * time.Millisecond; ; wait = min(2*wait, 10*time.Second) {
		err := p.action(needSetup, func(d *deployment, c *cli.Context) error { return d.run(c, hangUp) })(c)
		if !ccd.Is(err, ccd.Retry) {
			return err
		}
		p.logger(c).Error("cannot start yet", "error", err)
		select {
		case <-c.Done():
			return nil
		case <-hangUp: // every try reads the settings anew
		case <-time.After(wait):
		}
	}
}

func (d *deployment) run(c *cli.Context, hangUp <-chan os.Signal) error {
	sites, err := d.active(c)
	if err == nil {
		_, err = d.debugged()
	}
	var flows []*mysql.Flow
	if err == nil {
		flows, err = d.flows()
	}
	if err != nil {
		return err
	}
	if !c.Bool("once") && !c.Bool("dry-run") {
		return d.serve(c, sites, hangUp)
	}
	sites = slices.DeleteFunc(sites, func(s *site) bool {
		until := s.quietUntil(time.Now())
		if until.IsZero() || c.IsSet("site") {
			return false
		}
		d.log.Warn("skipped for its quiet hours", "site", s.ID, "until", until, "remedy", "To poll it all the same, name it with --site")
		return true
	})
	if c.Bool("dry-run") {
		return d.dryRun(c, sites)
	}
	// A site that is down does not hold back what the others have sent.
	if err = d.catchUp(c.Context, sites); !d.runDueFlows(c.Context, flows) && err == nil {
		return errAttention
	}
	return err
}

// catchUp works until every job of the sites has caught up or stopped.
func (d *deployment) catchUp(ctx context.Context, sites []*site) error {
	recorder := d.poll(ctx, sites, 0, (*ccd.Fleet).CatchUp)
	if ctx.Err() != nil {
		return errors.New("stopped before every job had caught up")
	}
	if recorder.Troubled() || recorder.Raised() {
		return errAttention
	}
	d.log.Info("caught up", "sites", len(sites))
	return nil
}
