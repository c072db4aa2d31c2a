package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/trigger"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// capturesAtOnce bounds the sites that are worked on together.
const capturesAtOnce = 16

func (p *program) captureCommand() *cli.Command {
	flags := func(force string) []cli.Flag {
		return append(selectionFlags(),
			&cli.BoolFlag{Name: "dry-run", Usage: "print the SQL that each site needs, and run none of it"},
			&cli.BoolFlag{Name: "force", Usage: force})
	}
	return &cli.Command{
		Name:        "capture",
		Usage:       "install, remove and inspect the triggers of tables whose capture kind is trigger",
		Description: "Example: app capture start",
		Subcommands: []*cli.Command{{
			Name:  "start",
			Usage: "subscribe this deployment, and create or update the change tables, triggers and views",
			Description: "It is safe to repeat, and keeps queued changes. A delete trigger makes CLRPFM fail.\n\n" +
				"Example: app capture start --site S001 --dry-run",
			Flags:  flags("take over a subscription that this MySQL did not start, and create triggers even if a journaled table's change table is not journaled"),
			Action: p.action(needMySQL, func(d *deployment, c *cli.Context) error { return d.changeCapture(c, (*capturing).start) }),
		}, {
			Name:        "stop",
			Usage:       "remove this deployment's subscription and, with the last one, the objects",
			Description: "It is safe to repeat.\n\nExample: app capture stop --site S001 --table ITEM",
			Flags:       flags("drop changes that have not been consumed"),
			Action:      p.action(needMySQL, func(d *deployment, c *cli.Context) error { return d.changeCapture(c, (*capturing).stop) }),
		}, {
			Name:        "status",
			Usage:       "show each table's subscribers, their queues, and what keeps capture from working",
			Description: "It exits 1 unless every table is captured for this deployment.\n\nExample: app capture status --json",
			Flags:       append(selectionFlags(), jsonFlag()),
			Action:      p.action(needMySQL, (*deployment).captureStatus),
		}},
	}
}

// capturing is one capture command's work at one site.
type capturing struct {
	*deployment
	site          *site
	conn          *ibmi.Conn
	dryRun, force bool
	// printed holds the shared steps that a dry run has shown.
	printed []string
	output  strings.Builder
	tables  []capturedTable
	faults  []*ccd.Problem
}

func triggerOf(j *ccd.Job) *trigger.Capture {
	capture, _ := j.Spec.Capture.(*trigger.Capture)
	return capture
}

// eachCapture calls do for each chosen table that triggers capture. A fault ends only its own table's work.
func (d *deployment) eachCapture(c *cli.Context, mode access, do func(*capturing, context.Context, *ccd.Job) error) ([]*capturing, error) {
	sites, err := d.active(c)
	if err != nil {
		return nil, err
	}
	var all []*capturing
	var running errgroup.Group
	running.SetLimit(capturesAtOnce)
	for _, s := range sites {
		if s.jobs = slices.DeleteFunc(s.jobs, func(j *ccd.Job) bool { return triggerOf(j) == nil }); len(s.jobs) == 0 {
			continue
		}
		w := &capturing{deployment: d, site: s, dryRun: c.Bool("dry-run"), force: c.Bool("force")}
		all = append(all, w)
		running.Go(func() error {
			w.visit(c.Context, mode, do)
			return nil
		})
	}
	if len(all) == 0 {
		return nil, usagef("no chosen table has capture kind trigger; the other kinds install nothing")
	}
	return all, running.Wait()
}

func (w *capturing) visit(ctx context.Context, mode access, do func(*capturing, context.Context, *ccd.Job) error) {
	var err error
	if w.conn, err = w.connect(ctx, w.site, mode); err != nil {
		w.faults = append(w.faults, ccd.AsProblem(err))
		return
	}
	defer w.conn.Close()
	for _, j := range w.site.jobs {
		if p := ccd.AsProblem(do(w, ctx, j)); p != nil {
			p.Site, p.Table = w.site.ID, j.Spec.Name
			w.faults = append(w.faults, p)
		}
	}
}

func (d *deployment) changeCapture(c *cli.Context, do func(*capturing, context.Context, *ccd.Job) error) error {
	mode := readOnly
	if d.attached && !c.Bool("dry-run") {
		mode = binding
	}
	sites, err := d.eachCapture(c, mode, do)
	for _, w := range sites {
		d.printf("%s", &w.output)
		for _, p := range w.faults {
			_, _ = fmt.Fprintln(d.stderr, p)
			err = errAttention
		}
	}
	return err
}

func (w *capturing) start(ctx context.Context, j *ccd.Job) error {
	in, err := triggerOf(j).Survey(ctx, w.conn, j.Spec.Tables[0], true)
	if err != nil {
		return err
	}
	steps, err := in.Start(ctx, w.config.BatchRows)
	if err != nil {
		return err
	}
	takenOver, err := w.own(ctx, j, in)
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
	if w.dryRun && !in.Subscribed() {
		w.output.WriteString("-- Once this script has run, capture start --force gives its subscription to this deployment.\n")
	}
	if err := w.take(ctx, j, in, steps, outcome); err != nil || w.dryRun || in.Subscribed() {
		return err
	}

	// A new subscriber needs the table walked. Storing that now lets load do it
	// at the operator's pace, where the first run would otherwise do it again.
	adopt, err := in.Adopt(ctx)
	if err != nil {
		return err
	}
	return j.Amend(ctx, func(p *ccd.Progress) {
		if why := adopt(p); why != "" {
			for _, t := range copies(j) {
				p.Table(t.Name).Reconcile(why)
			}
		}
	})
}

// own records the subscription as this MySQL's. Unless forced, it refuses one that was started elsewhere.
func (w *capturing) own(ctx context.Context, j *ccd.Job, in *trigger.Installation) (takenOver bool, err error) {
	if !w.attached && w.dryRun {
		return false, nil
	}
	if !w.attached {
		return false, &ccd.Problem{Class: ccd.Schema, What: "MySQL is not set up, so it cannot record the subscription", Remedy: "Run: setup"}
	}
	p, err := j.Progress(ctx)
	if err != nil {
		return false, err
	}
	foreign, err := in.CheckOwner(p, w.force)
	if err != nil || w.dryRun {
		return false, err
	}
	return foreign, j.Amend(ctx, in.Own)
}

func (w *capturing) stop(ctx context.Context, j *ccd.Job) error {
	in, err := triggerOf(j).Survey(ctx, w.conn, j.Spec.Tables[0], false)
	if err != nil {
		return err
	}
	steps, err := in.Stop(w.force)
	if err != nil {
		return err
	}
	outcome := "stopped"
	if len(steps) == 0 {
		outcome = "already stopped"
	} else if in.Subscribed() && len(in.Subscribers) > 1 {
		outcome = "stopped; the triggers stay for the other subscribers"
	}
	return w.take(ctx, j, in, steps, outcome)
}

// take runs the steps, or prints them.
func (w *capturing) take(ctx context.Context, j *ccd.Job, in *trigger.Installation, steps []trigger.Step, outcome string) error {
	if w.dryRun {
		w.print(j, steps)
		return nil
	}
	for _, step := range steps {
		if step.Arms && !w.force {
			if p := ccd.AsProblem(in.CheckJournal(ctx)); p != nil {
				p.Remedy += ", and start again. If no program uses commitment control, --force goes on without it"
				return p
			}
		}
		if _, err := w.conn.Exec(ctx, step.Statement, step.Args); err != nil {
			p := ccd.AsProblem(err)
			p.Remedy = "Repeat the command; it goes on from here. If the profile may not do this, give the output of --dry-run to the site's administrator"
			return p
		}
	}
	fmt.Fprintf(&w.output, "site %s, table %s: %s\n", w.site.ID, j.Spec.Name, outcome)
	return nil
}

// print writes the steps as a script that can be run whole.
func (w *capturing) print(j *ccd.Job, steps []trigger.Step) {
	fmt.Fprintf(&w.output, "-- Site %s, table %s: %d statements\n", w.site.ID, j.Spec.Name, len(steps))
	for _, step := range steps {
		if shared := triggerOf(j).Library + " " + step.Statement.Name; step.Shared {
			if slices.Contains(w.printed, shared) {
				continue
			}
			w.printed = append(w.printed, shared)
		}
		if step.Arms {
			w.output.WriteString("-- Go on only if the change table is journaled, or no program uses commitment control.\n")
		}
		text, values := w.conn.Spell(step.Statement, step.Args)
		for _, v := range values {
			// Every marker is in a cast, and its value is a plain name or a number.
			text = strings.Replace(text, "CAST(? AS", fmt.Sprintf("CAST('%v' AS", v), 1)
		}
		w.output.WriteString(strings.TrimSpace(text) + ";\n\n")
	}
}
