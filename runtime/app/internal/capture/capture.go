// Package capture installs, removes and inspects the triggers of the tables
// whose capture kind is trigger.
package capture

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/feed/trigger"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// sitesAtOnce bounds the sites that are worked on together.
const sitesAtOnce = 16

// Options say how capture is started or stopped.
type Options struct {
	// DryRun gives the SQL that each site needs, and runs none of it.
	DryRun bool
	// Force takes over a subscription, does without a journal, or drops unconsumed changes.
	Force bool
	// SetUp is true if MySQL has the control tables.
	SetUp bool
	// BatchRows is the deployment's batch_rows.
	BatchRows int
}

// Result is what came of a start or a stop at one site.
type Result struct {
	// Output is a line for each table or, for a dry run, the script.
	Output string
	Faults []*ccd.Problem
}

// Start subscribes the deployment, and creates or updates the change tables, triggers and views.
func Start(ctx context.Context, sites []*site.Site, options Options) ([]Result, error) {
	return change(ctx, sites, options, (*visit).start)
}

// Stop removes the deployment's subscription and, with the last one, the objects.
func Stop(ctx context.Context, sites []*site.Site, options Options) ([]Result, error) {
	return change(ctx, sites, options, (*visit).stop)
}

// visit is the work at one site.
type visit struct {
	Options
	site *site.Site
	conn *ibmi.Conn
	// printed holds the shared steps that a dry run has shown.
	printed []string
	output  strings.Builder
	tables  []Table
	faults  []*ccd.Problem
}

// tableWork is what a visit does for one table.
type tableWork func(*visit, context.Context, *ccd.Job) error

func triggerOf(j *ccd.Job) *trigger.Capture {
	capture, _ := j.Spec.Capture.(*trigger.Capture)
	return capture
}

func change(ctx context.Context, sites []*site.Site, options Options, do tableWork) (results []Result, err error) {
	access := site.ReadOnly
	if options.SetUp && !options.DryRun {
		access = site.Binding
	}
	visits, err := visitAll(ctx, sites, options, access, do)
	for _, v := range visits {
		results = append(results, Result{Output: v.output.String(), Faults: v.faults})
	}
	return results, err
}

// visitAll calls do for each table that triggers capture. A fault ends only its own table's work.
func visitAll(ctx context.Context, sites []*site.Site, options Options, access site.Access, do tableWork) ([]*visit, error) {
	var visits []*visit
	var running errgroup.Group
	running.SetLimit(sitesAtOnce)
	for _, s := range sites {
		s = s.WithJobs(func(j *ccd.Job) bool { return triggerOf(j) != nil })
		if len(s.Jobs) == 0 {
			continue
		}
		v := &visit{Options: options, site: s}
		visits = append(visits, v)
		running.Go(func() error {
			v.run(ctx, access, do)
			return nil
		})
	}
	if len(visits) == 0 {
		return nil, deploy.Invalidf("no chosen table has capture kind trigger; the other kinds install nothing")
	}
	return visits, running.Wait()
}

func (v *visit) run(ctx context.Context, access site.Access, do tableWork) {
	conn, err := v.site.SignOn(ctx, access)
	if err != nil {
		v.faults = append(v.faults, ccd.AsProblem(err))
		return
	}
	defer conn.Close()
	v.conn = conn
	for _, j := range v.site.Jobs {
		if p := ccd.AsProblem(do(v, ctx, j)); p != nil {
			p.Site = v.site.ID
			p.Table = j.Spec.Name
			v.faults = append(v.faults, p)
		}
	}
}

func (v *visit) start(ctx context.Context, j *ccd.Job) error {
	in, err := triggerOf(j).Survey(ctx, v.conn, j.Spec.Captured()[0], true)
	if err != nil {
		return err
	}
	steps, err := in.Start(ctx, v.BatchRows)
	if err != nil {
		return err
	}
	takenOver, err := v.own(ctx, j, in)
	if err != nil {
		return err
	}
	outcome := "started"
	if len(steps) == 0 {
		outcome = "already started"
	} else if in.Subscribed() {
		outcome = "brought up to date"
	}
	if takenOver {
		outcome += "; this MySQL now reads the subscription, and no other may"
	}
	if v.DryRun && !in.Subscribed() {
		v.output.WriteString("-- Once this script has run, capture start --force gives its subscription to this deployment.\n")
	}
	if err := v.runSteps(ctx, j, in, steps, outcome); err != nil {
		return err
	}
	if v.DryRun || in.Subscribed() {
		return nil
	}

	// A new subscriber needs the table reconciled. Storing that now lets load do it
	// at the operator's pace, where the first run would otherwise do it again.
	adopt, err := in.Adopt(ctx)
	if err != nil {
		return err
	}
	return j.Amend(ctx, func(p *ccd.Progress) {
		if why := adopt(p); why != "" {
			for _, t := range site.Mirrors(j) {
				p.Table(t.Name).Reconcile(why)
			}
		}
	})
}

// own records the subscription as this MySQL's. Unless forced, it refuses one that was started elsewhere.
func (v *visit) own(ctx context.Context, j *ccd.Job, in *trigger.Installation) (takenOver bool, err error) {
	if !v.SetUp && v.DryRun {
		return false, nil
	}
	if !v.SetUp {
		return false, &ccd.Problem{Class: ccd.Schema, What: "MySQL is not set up, so it cannot record the subscription", Remedy: "Run: setup"}
	}
	if !v.DryRun {
		if err := j.Inherit(ctx); err != nil {
			return false, err
		}
	}
	p, err := j.Progress(ctx)
	if err != nil {
		return false, err
	}
	foreign, err := in.CheckOwner(p, v.Force)
	if err != nil || v.DryRun {
		return false, err
	}
	return foreign, j.Amend(ctx, in.Own)
}

func (v *visit) stop(ctx context.Context, j *ccd.Job) error {
	in, err := triggerOf(j).Survey(ctx, v.conn, j.Spec.Captured()[0], false)
	if err != nil {
		return err
	}
	steps, err := in.Stop(v.Force)
	if err != nil {
		return err
	}
	outcome := "stopped"
	if len(steps) == 0 {
		outcome = "already stopped"
	} else if in.Subscribed() && len(in.Subscribers) > 1 {
		outcome = "stopped; the triggers stay for the other subscribers"
	}
	return v.runSteps(ctx, j, in, steps, outcome)
}

// runSteps runs the steps, or prints them.
func (v *visit) runSteps(ctx context.Context, j *ccd.Job, in *trigger.Installation, steps []trigger.Step, outcome string) error {
	if v.DryRun {
		v.print(j, steps)
		return nil
	}
	for _, step := range steps {
		if step.Arms && !v.Force {
			if p := ccd.AsProblem(in.CheckJournal(ctx)); p != nil {
				p.Remedy += ", and start again. If no program uses commitment control, --force goes on without it"
				return p
			}
		}
		if _, err := v.conn.Exec(ctx, step.Statement, step.Args); err != nil {
			p := ccd.AsProblem(err)
			p.Remedy = "Repeat the command; it goes on from here. If the profile may not do this, give the output of --dry-run to the site's administrator"
			return p
		}
	}
	fmt.Fprintf(&v.output, "site %s, table %s: %s\n", v.site.ID, j.Spec.Name, outcome)
	return nil
}

// print writes the steps as a script that can be run whole.
func (v *visit) print(j *ccd.Job, steps []trigger.Step) {
	fmt.Fprintf(&v.output, "-- Site %s, table %s: %d statements\n", v.site.ID, j.Spec.Name, len(steps))
	for _, step := range steps {
		if step.Shared {
			shared := triggerOf(j).Library + " " + step.Statement.Name
			if slices.Contains(v.printed, shared) {
				continue
			}
			v.printed = append(v.printed, shared)
		}
		if step.Arms {
			v.output.WriteString("-- Go on only if the change table is journaled, or no program uses commitment control.\n")
		}
		text, values := v.conn.Spell(step.Statement, step.Args)
		for _, value := range values {
			// Every marker is in a cast, and its value is a plain name or a number.
			text = strings.Replace(text, "CAST(? AS", fmt.Sprintf("CAST('%v' AS", value), 1)
		}
		v.output.WriteString(strings.TrimSpace(text) + ";\n\n")
	}
}
