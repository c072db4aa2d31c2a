package app

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/urfave/cli/v2"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
	"github.com/ccdgen/ccdgen/runtime/shape"
)

// flowConfig is an item of deploy.yaml's flows.
type flowConfig struct {
	Name  string   `yaml:"name"`
	Steps []string `yaml:"steps"`
	// Tables are the staging tables whose rows the flow marks as processed. Empty is all.
	Tables []string `yaml:"tables"`
}

type staged interface{ FlowStatements() shape.FlowStatements }

// flowTries is how often a flow is run before a deadlock with replication counts as its failure.
const flowTries = 3

func (p *program) flowCommand() *cli.Command {
	return &cli.Command{
		Name:      "flow",
		Usage:     "run your SQL over the staging tables, and mark their rows as processed",
		ArgsUsage: "[NAME...]",
		Description: "It runs the named flows of deploy.yaml, or all, each in one transaction. run does the same\n" +
			"after replication, whenever rows wait.\n\nExample: app flow mart",
		Action: p.action(needSetup, (*deployment).flow),
	}
}

func (d *deployment) flow(c *cli.Context) error {
	flows, err := d.flows()
	if err != nil {
		return err
	}
	if len(flows) == 0 {
		return usagef("%s has no flows; list them under flows, each with a name and steps", d.config.path)
	}
	names := c.Args().Slice()
	for _, name := range names {
		if !slices.ContainsFunc(flows, func(f *mysql.Flow) bool { return f.Name == name }) {
			return usagef("%s has no flow %q", d.config.path, name)
		}
	}
	for _, f := range flows {
		if len(names) > 0 && !slices.Contains(names, f.Name) {
			continue
		}
		r, err := d.runFlow(c.Context, f)
		if d.report(c.Context, flowTask(f.Name), err); err != nil {
			return fmt.Errorf("flow %s: %w", f.Name, err)
		}
		d.printf("%s: processed %s, up to %s\n", f.Name, howMany(r.Rows, "row"), r.CutOff)
	}
	return nil
}

func (d *deployment) runFlow(ctx context.Context, f *mysql.Flow) (r mysql.FlowResult, err error) {
	for range flowTries {
		if r, err = d.store.RunFlow(ctx, f); !ccd.Is(err, ccd.Retry) || ctx.Err() != nil {
			break
		}
	}
	return r, err
}

// runDueFlows runs the flows that have rows waiting, and reports whether all went well.
func (d *deployment) runDueFlows(ctx context.Context, flows []*mysql.Flow) bool {
	for _, f := range flows {
		var r mysql.FlowResult
		due, err := d.store.HasPending(ctx, f)
		if due {
			r, err = d.runFlow(ctx, f)
		}
		switch d.report(ctx, flowTask(f.Name), err); {
		case ctx.Err() != nil:
			return false
		case ccd.Is(err, ccd.Stale):
			d.log.Info("flow left to another process", "flow", f.Name)
		case err != nil:
			// A later flow may build on this one.
			d.log.Error("flow failed, and its rows stay unprocessed", "flow", f.Name, "error", err)
			return false
		case due:
			d.log.Info("flow done", "flow", f.Name, "rows", r.Rows, "time_cut_off", r.CutOff)
		}
	}
	return true
}

// flowOnSchedule looks for waiting rows once an interval, and ever less often while a flow fails.
func (d *deployment) flowOnSchedule(ctx context.Context) {
	wait := d.config.Interval
	for len(d.config.Flows) > 0 && rest(ctx, wait) == nil {
		// The files are read afresh, so that a corrected one takes effect.
		flows, err := d.flows()
		if err != nil {
			d.log.Error("the flows cannot be read", "error", err)
			// The others wait for the first, as after any failure of it.
			d.report(ctx, flowTask(d.config.Flows[0].Name), &ccd.Problem{Class: ccd.Schema, What: "the flows cannot be read", Err: err, Remedy: "Correct the file"})
		}
		if wait = min(2*wait, time.Minute); err == nil && d.runDueFlows(ctx, flows) {
			wait = 0
		}
		wait = max(wait, d.config.Interval)
	}
}

// flows reads the flows' files and finds their tables.
func (d *deployment) flows() (flows []*mysql.Flow, err error) {
	var faults []string
	owners := map[*ccd.Table]string{}
	for i, c := range d.config.Flows {
		fault := func(format string, args ...any) {
			faults = append(faults, d.config.at("flows."+strconv.Itoa(i))+": flow "+c.Name+": "+fmt.Sprintf(format, args...))
		}
		switch {
		case !plainName.MatchString(c.Name):
			fault("its name must be 1 to 32 letters, digits, _ or -")
		case slices.ContainsFunc(flows, func(f *mysql.Flow) bool { return f.Name == c.Name }):
			fault("another flow has that name")
		case len(c.Steps) == 0:
			fault("steps is missing; list its SQL files")
		}
		f := &mysql.Flow{Name: c.Name}
		for _, file := range c.Steps {
			text, err := readText(d.config.resolve(file))
			sql := strings.TrimSpace(text)
			switch {
			case err != nil:
				fault("%v", err)
			case !utf8.ValidString(sql) || strings.ContainsRune(sql, 0):
				fault("%s is not in UTF-8; save it so", file)
			case sql == "":
				fault("%s is empty", file)
			}
			f.Steps = append(f.Steps, mysql.FlowStep{File: file, SQL: sql})
		}
		for _, t := range d.flowTables(c.Tables, fault) {
			if owner, taken := owners[t]; taken {
				fault("%s belongs to flow %s, and a row is processed only once; give each flow its own tables", t.Target.Name, owner)
			}
			owners[t] = c.Name
			f.Tables = append(f.Tables, mysql.FlowTable(t.Shape.(staged).FlowStatements()))
		}
		flows = append(flows, f)
	}
	if len(faults) > 0 {
		return nil, refuseAt(faults)
	}
	return flows, nil
}

func (d *deployment) flowTables(names []string, fault func(string, ...any)) (tables []*ccd.Table) {
	named := func(t *ccd.Table, name string) bool {
		return isNamed(&ccd.Spec{Name: t.Name, Tables: []*ccd.Table{t}}, name)
	}
	for _, group := range d.project.Groups {
		for _, spec := range group.Jobs {
			for _, t := range spec.Outputs() {
				_, ok := t.Shape.(staged)
				if ok && (len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return named(t, name) })) {
					tables = append(tables, t)
				}
			}
		}
	}
	for _, name := range names {
		if !slices.ContainsFunc(tables, func(t *ccd.Table) bool { return named(t, name) }) {
			fault("there is no staging table %q", name)
		}
	}
	if len(names)+len(tables) == 0 {
		fault("no table has the shape staging; give it to one in ccdgen.yaml")
	}
	return tables
}
