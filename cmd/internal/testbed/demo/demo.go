// Package demo runs the retail example end to end: a simulated warehouse and
// stores under live load, the real deployment binary, and a private MySQL.
package demo

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// Options sets up a run.
type Options struct {
	// Root is ccdgen's checkout.
	Root string
	// App is a built cmd/retail. If it is empty, the demo generates and builds one.
	App    string
	Stores int
	// Duration is how long the sites keep changing.
	Duration time.Duration
	// Stay, if not nil, replaces Duration: they change until it is closed, and the page is served meanwhile.
	Stay <-chan struct{}
	Seed uint64
	Out  io.Writer
}

type demo struct {
	Options
	dir   string // holds the sites, deploy.yaml and the app's log
	dsn   string
	judge *oracle.Oracle
	sites []*fleetSite

	saying sync.Mutex
}

// Oracle gives the judge of the example, which knows of cmd/retail's hook.
func Oracle(root string) (*oracle.Oracle, error) {
	judge, err := oracle.Load(configPath(root))
	if err != nil {
		return nil, err
	}
	return judge, judge.Hook("warehouse", "MFRMST", "MFNAME", strings.ToUpper)
}

func configPath(root string) string { return filepath.Join(root, "schemas", "ccdgen.yaml") }

// Run runs the demo and leaves nothing behind. It fails unless MySQL ends equal to the sources.
func Run(ctx context.Context, options Options) (err error) {
	d, start := &demo{Options: options}, time.Now()
	web, err := os.ReadFile(filepath.Join(d.Root, "schemas", "web.sql"))
	if err != nil {
		return fmt.Errorf("the demo runs in ccdgen's checkout: %w", err)
	}
	if d.judge, err = Oracle(d.Root); err != nil {
		return err
	}
	program, err := server.Find(server.MySQL, server.MariaDB)
	if err != nil {
		return err
	}
	d.sayf("Starting a private %s with the web shop's schema", program)
	mysql, err := server.Start(ctx, program, server.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.closeSites(), mysql.Close()) }()
	d.dir = mysql.TempDir()
	dba, err := mysql.CreateDatabase(ctx, "web")
	if err != nil {
		return err
	}
	if d.dsn, err = server.CreateAccount(ctx, dba); err != nil {
		return err
	}
	if err := server.RunScript(ctx, dba, string(web)); err != nil {
		return fmt.Errorf("web.sql: %w", err)
	}
	for _, step := range []func(context.Context) error{d.build, d.createSites, d.replicate, d.compare} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	d.sayf("OK: MySQL equals all %d sources and every change table is empty (%.0f s)", len(d.sites), time.Since(start).Seconds())
	return nil
}

func (d *demo) sayf(format string, args ...any) {
	d.saying.Lock()
	defer d.saying.Unlock()
	_, _ = fmt.Fprintf(d.Out, format+"\n", args...)
}

func (d *demo) build(ctx context.Context) (err error) {
	if d.App != "" {
		d.App, err = filepath.Abs(d.App)
		return err
	}
	d.sayf("Generating the jobs and building cmd/retail")
	d.App = filepath.Join(d.dir, "retail")
	for _, args := range [][]string{{"generate", "./..."}, {"build", "-o", d.App, "./cmd/retail"}} {
		cmd := exec.CommandContext(ctx, "go", args...)
		cmd.Dir = d.Root
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("go %s: %w\n%s", args[0], err, out)
		}
	}
	return nil
}

func (d *demo) compare(ctx context.Context) error {
	d.sayf("Comparing every table with its sources\n")
	db, err := sql.Open("mysql", d.dsn)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	var sites []oracle.Site
	for _, s := range d.sites {
		sites = append(sites, s.Site)
	}
	report, err := d.judge.Compare(ctx, db, sites...)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(d.Out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "  GROUP\tSOURCE\tMYSQL\tROWS\tDIFFERENCES\tQUEUED")
	for _, t := range report.Tables {
		_, _ = fmt.Fprintf(table, "  %s\t%s\t%s\t%d\t%d\t%d\n", t.Group, t.Source, t.Target, t.Rows, len(t.Differences), t.Pending)
	}
	_, _ = fmt.Fprintln(table)
	return errors.Join(table.Flush(), report.Err())
}
