package app

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/monitor"
	"github.com/ccdgen/ccdgen/runtime/mysql"
	"github.com/ccdgen/ccdgen/runtime/reconcile"
)

// deployment is the project, deploy.yaml and MySQL together: what every command works on.
type deployment struct {
	*program
	config *config
	sites  []*site
	log    *slog.Logger
	store  *mysql.Store
	// attached is true if the control tables are there.
	attached bool
	// service is nil unless this is a run that goes on.
	service *service
	// reception is nil unless this is such a run, and push is on.
	reception *reception
	// debugJobs holds the values of --debug-job.
	debugJobs []string
}

// needs says how much of a deployment a command has to have.
type needs uint8

const (
	// needConfig opens no database.
	needConfig needs = iota
	// needMySQL works before setup.
	needMySQL
	// needSetup needs the control tables.
	needSetup
)

// action makes a command's action of a function that works on the open deployment.
func (p *program) action(n needs, do func(*deployment, *cli.Context) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		d, err := p.load(c)
		if err != nil {
			return err
		}
		if n >= needMySQL {
			defer d.close()
			if err := d.open(c.Context, n); err != nil {
				return err
			}
		}
		return do(d, c)
	}
}

func (p *program) load(c *cli.Context) (d *deployment, err error) {
	if p.project.Contract > ccd.Contract {
		return nil, usagef("the jobs were generated for runtime contract %d, and this runtime has %d; use one version of ccdgen for both",
			p.project.Contract, ccd.Contract)
	}
	if format := setIn(c, "log-format").String("log-format"); format != "text" && format != "json" {
		return nil, usagef("--log-format must be text or json")
	}
	d = &deployment{program: p, log: p.logger(c), debugJobs: c.StringSlice("debug-job")}
	if d.config, err = loadConfig(setIn(c, "deploy").String("deploy")); err != nil {
		return nil, err
	}
	d.sites, err = newSites(p.project, d.config)
	return d, err
}

// open connects to MySQL and makes every site's jobs.
func (d *deployment) open(ctx context.Context, n needs) (err error) {
	d.store, err = d.dial(ctx, d.config.TargetConnections)
	if err != nil {
		return err
	}
	err = d.store.Attach(ctx)
	if d.attached = err == nil; err != nil && (n == needSetup || !errors.Is(err, mysql.ErrNotSetUp)) {
		return err
	}
	for _, s := range d.sites {
		d.addJobs(s)
	}
	return nil
}

func (d *deployment) dial(ctx context.Context, connections int) (*mysql.Store, error) {
	c := d.config
	dsn, err := expand(c.Target)
	if err != nil {
		return nil, usagef("%s: target: %w", c.at("target"), err)
	}
	store, err := mysql.Open(ctx, mysql.Options{DSN: dsn, Connections: connections, Timeout: c.Timeout, StateDir: c.resolve(c.StateDir)})
	if errors.Is(err, mysql.ErrDSN) {
		return nil, usagef("%s: %w", c.at("target"), err)
	}
	return store, err
}

func (d *deployment) close() {
	if d.store != nil {
		d.store.Close()
	}
}

func (d *deployment) policy() ccd.Policy {
	c := d.config
	return ccd.Policy{
		Limit:         ccd.Limit{Rows: c.BatchRows, Span: time.Duration(c.MaxSynchMinutes) * time.Minute, PairWait: c.PairWait},
		Bytes:         c.BatchBytes,
		RejectBadRows: c.OnBadRow == "reject",
		PruneTimeout:  c.Timeout,
		InspectEvery:  c.DriftInterval,
	}
}

func (d *deployment) walker() reconcile.Walker {
	return reconcile.Walker{MaxDeleteShare: d.config.MaxDeleteShare, HoldClears: d.config.OnClear == "hold"}
}

func (d *deployment) addJobs(s *site) {
	for _, spec := range s.specs() {
		s.jobs = append(s.jobs, &ccd.Job{Site: &s.Site, Spec: spec, Store: d.store, Policy: d.policy(), Inspect: s.inspect, NextChunk: d.walker().NextChunk})
	}
}

// selectionFlags choose sites and tables for selected.
func selectionFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "site", Usage: "only the site with this `ID` (repeats)"},
		&cli.StringSliceFlag{Name: "table", Usage: "only the table with this `NAME`, at the source or in MySQL (repeats)"},
	}
}

// selected gives the sites that the flags choose, each with only the chosen jobs.
func (d *deployment) selected(c *cli.Context) ([]*site, error) {
	ids, names := c.StringSlice("site"), c.StringSlice("table")
	var sites []*site
	for _, s := range d.sites {
		if len(ids) == 0 || slices.Contains(ids, s.ID) {
			chosen := *s
			chosen.jobs = slices.DeleteFunc(slices.Clone(s.jobs), func(j *ccd.Job) bool {
				return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return isNamed(j.Spec, name) })
			})
			sites = append(sites, &chosen)
		}
	}
	for _, id := range ids {
		if !slices.ContainsFunc(sites, func(s *site) bool { return s.ID == id }) {
			return nil, usagef("%s has no site %q", d.config.path, id)
		}
	}
	for _, name := range names {
		has := func(s *site) bool {
			return slices.ContainsFunc(s.jobs, func(j *ccd.Job) bool { return isNamed(j.Spec, name) })
		}
		if !slices.ContainsFunc(sites, has) {
			return nil, usagef("no chosen site has a table %q; status lists them", name)
		}
	}
	part, err := parseShard(c.String("shard"))
	return slices.DeleteFunc(sites, func(s *site) bool { return len(s.jobs) == 0 || !part.has(s.ID) }), err
}

func isNamed(spec *ccd.Spec, name string) bool {
	return strings.EqualFold(spec.Name, name) || slices.ContainsFunc(spec.Outputs(), func(t *ccd.Table) bool {
		return strings.EqualFold(t.Name, name) || strings.EqualFold(t.Source.Name, name) || strings.EqualFold(t.Target.Name, name)
	})
}

// states reads what MySQL knows of some sites, in their order.
func (d *deployment) states(ctx context.Context, sites []*site) ([]*ccd.SiteState, error) {
	ids := make([]string, len(sites))
	for i, s := range sites {
		ids[i] = s.ID
	}
	return d.store.States(ctx, ids)
}

// active is selected less the retired sites. It fails if the source of one cannot even be spelled.
func (d *deployment) active(c *cli.Context) ([]*site, error) {
	sites, err := d.selected(c)
	if err != nil {
		return nil, err
	}
	if d.attached {
		states, err := d.states(c.Context, sites)
		if err != nil {
			return nil, err
		}
		all := sites
		sites = nil
		for i, s := range all {
			if !states[i].Retired {
				sites = append(sites, s)
			}
		}
	}
	var faults []string
	for _, s := range sites {
		if _, err := d.address(s); err != nil {
			faults = append(faults, fmt.Sprintf("%s: site %s: %v", s.config.at, s.ID, err))
		}
	}
	if len(faults) > 0 {
		return nil, refuseAt(faults)
	}
	return sites, nil
}

// codeHash names the generated SQL that this program runs.
func (p *program) codeHash() string {
	sum := sha256.New()
	for _, group := range p.project.Groups {
		for _, spec := range group.Jobs {
			for _, file := range monitor.SQLFiles(spec) {
				sum.Write([]byte(file.Text))
			}
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:6])
}
