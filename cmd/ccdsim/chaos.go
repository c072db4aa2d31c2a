package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/chaos"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/demo"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

const maxChaosStores = 200

func chaosCommand() *cli.Command {
	return &cli.Command{
		Name:      "chaos",
		Usage:     "replicate under random faults, and check that no change is lost",
		UsageText: "ccdsim chaos [--project DIR] [--app FILE] [--changes N] [--faults N] [--seed N] [options]",
		Description: `Two processes of a deployment work on the same simulated sites and a private
MySQL, and all of them are made to fail. Without --project, run it in ccdgen's
checkout: it takes the retail example, a smaller project of files without
a key, and one of a shop's own tables. See docs/reasons/evidence.md.

Example:
   ccdsim chaos --project . --stores 3 --changes 20000 --faults 50`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "project", Usage: "take the tables from `DIR`/schemas; the project must have no hooks"},
			&cli.StringFlag{Name: "only", Usage: "without --project, take only this `ONE`: " + strings.Join(examples, ", ")},
			&cli.StringFlag{Name: "app", Usage: "run the built deployment in `FILE` instead of building one"},
			&cli.StringFlag{Name: "mysql-ddl", Usage: "create your own MySQL tables from `FILE` before setup"},
			&cli.StringSliceFlag{Name: "prepare", Usage: "run this `COMMAND` of the deployment after setup, such as \"capture start\""},
			&cli.BoolFlag{Name: "mariadb", Usage: "use MariaDB even if MySQL is installed"},
			&cli.IntFlag{Name: "stores", Value: 20, Usage: "simulate `N` sites of each group that has a site column"},
			&cli.IntFlag{Name: "changes", Value: 1_000_000, Usage: "make at least `N` changes"},
			&cli.IntFlag{Name: "faults", Value: 1000, Usage: "go on until at least `N` faults have struck"},
			&cli.IntFlag{Name: "rounds", Value: 5, Usage: "catch up and compare `N` times"},
			&cli.IntFlag{Name: "rate", Value: 4000, Usage: "make at most about `N` changes a second"},
			&cli.DurationFlag{Name: "outages", Value: time.Minute, Usage: "stop MySQL, or fail it over, about this often"},
			&cli.DurationFlag{Name: "patience", Value: 3 * time.Minute, Usage: "fail if replication stands still for this long"},
			&cli.Uint64Flag{Name: "seed", Value: 1, Usage: "seed the workload and the faults with `N`"},
			&cli.StringFlag{Name: "logs", Usage: "keep the processes' logs in `DIR`"},
		},
		Action: runChaos,
	}
}

func runChaos(c *cli.Context) error {
	o, err := chaosOptions(c)
	if err != nil {
		return usageError{err}
	}
	ctx, stop := signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "ccdsim-chaos")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if c.IsSet("project") {
		err = buildAndRun(ctx, o, o.Project, dir)
	} else {
		err = runExamples(ctx, o, c.String("only"), dir)
	}
	if err != nil && ctx.Err() != nil {
		return errors.New("the chaos run was interrupted")
	} else if err != nil {
		return err
	}
	_, err = fmt.Fprintln(o.Out, "OK: after every round MySQL equalled the sources and the change tables were empty")
	return err
}

// examples are the checkout's projects, in the order in which they are run.
var examples = []string{"retail", "records", "webshop"}

// runExamples runs the retail example. It then runs the two projects that have what the
// example lacks, with fewer changes and faults, and more slowly.
func runExamples(ctx context.Context, retail chaos.Options, only, dir string) error {
	const fixtures = "cmd/internal/e2e/fixtures"
	if err := goIn(ctx, fixtures, "run", "./generate"); err != nil {
		return err
	}
	records := retail
	records.Project = filepath.Join(fixtures, "records")
	records.App, records.Judge, records.MySQLScript, records.Prepare = "", nil, "", nil
	records.Stores, records.Changes = max(1, retail.Stores/10), max(1, retail.Changes/10)
	records.Faults, records.Rate = max(1, retail.Faults/4), max(1, retail.Rate/4)
	webshop, err := records.ForWebShop(filepath.Join(fixtures, "webshop"))
	if err != nil {
		return err
	}
	if retail.Logs != "" {
		records.Logs = filepath.Join(retail.Logs, "records")
		webshop.Logs = filepath.Join(retail.Logs, "webshop")
	}
	sources := []string{"cmd/retail", records.Project, webshop.Project}
	for i, o := range []chaos.Options{retail, records, webshop} {
		if only != "" && only != examples[i] {
			continue
		}
		_, _ = fmt.Fprintln(o.Out, "The project", examples[i])
		if err := buildAndRun(ctx, o, sources[i], dir); err != nil {
			return err
		}
	}
	return nil
}

// buildAndRun builds the program of the folder source into dir, unless the options name one, and prints the report of its run.
func buildAndRun(ctx context.Context, o chaos.Options, source, dir string) error {
	if o.App == "" {
		o.App = filepath.Join(dir, "app")
		if err := goIn(ctx, source, "build", "-o", o.App, "."); err != nil {
			return err
		}
	}
	report, err := chaos.Run(ctx, o)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(o.Out, "\n%v\n\n", report)
	return err
}

func goIn(ctx context.Context, dir string, args ...string) error {
	command := exec.CommandContext(ctx, "go", args...)
	command.Dir = dir
	if out, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("go %s in %s: %w\n%s", args[0], dir, err, out)
	}
	return nil
}

func chaosOptions(c *cli.Context) (o chaos.Options, err error) {
	o = chaos.Options{
		Project: c.String("project"), App: c.String("app"), Logs: c.String("logs"), Out: c.App.Writer,
		Stores: c.Int("stores"), Changes: c.Int("changes"), Faults: c.Int("faults"), Rounds: c.Int("rounds"), Rate: c.Int("rate"),
		Outages: c.Duration("outages"), StallAfter: c.Duration("patience"), Seed: c.Uint64("seed"),
	}
	switch {
	case c.NArg() > 0:
		return o, errors.New("chaos takes no arguments; name a project with --project")
	case c.IsSet("only") && (c.IsSet("project") || !slices.Contains(examples, c.String("only"))):
		return o, fmt.Errorf("--only takes one of %s, and no --project", strings.Join(examples, ", "))
	case o.Stores < 1 || o.Stores > maxChaosStores:
		return o, fmt.Errorf("--stores must be from 1 to %d", maxChaosStores)
	case min(o.Changes, o.Faults, o.Rounds, o.Rate) < 1:
		return o, errors.New("--changes, --faults, --rounds and --rate must be 1 or more")
	case min(o.Outages, o.StallAfter) < time.Second:
		return o, errors.New("--outages and --patience must be 1s or more")
	}
	for _, command := range c.StringSlice("prepare") {
		o.Prepare = append(o.Prepare, strings.Fields(command))
	}
	ddl := c.String("mysql-ddl")
	if !c.IsSet("project") {
		if o.Judge, err = demo.Oracle("."); err != nil {
			return o, fmt.Errorf("run it in ccdgen's checkout, or give --project: %w", err)
		}
		if o.Project = "."; ddl == "" {
			ddl = filepath.Join("schemas", "web.sql")
		}
	}
	if ddl != "" {
		script, err := os.ReadFile(ddl)
		if err != nil {
			return o, err
		}
		o.MySQLScript = string(script)
	}
	flavors := []server.Flavor{server.MySQL, server.MariaDB}
	if c.Bool("mariadb") {
		flavors = flavors[1:]
	}
	o.Server, err = server.Find(flavors...)
	return o, err
}
