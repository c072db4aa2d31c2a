package ccd

import (
	"context"
	"slices"

	"github.com/ccdgen/ccdgen/runtime/internal/knot"
)

// When a code passes from one looked-up row to another, no order of two jobs' changes leaves each row with
// the right id. The writer of that table changes a token as it commits, and each job that finds a new one reconciles.

// passedOn is the reason for that reconcile.
const passedOn Reason = "reuse of a looked-up code"

// readPasses asks MySQL nothing unless one of the jobs looks up a replicated table.
func readPasses(ctx context.Context, store Store, site string, jobs ...*Job) (knot.Passes, error) {
	var names []string
	for _, j := range jobs {
		for _, t := range j.Spec.Tables {
			names = append(names, t.Target.Codes...)
		}
	}
	reader, knows := store.(knot.PassReader)
	if !knows || len(names) == 0 {
		return nil, nil
	}
	slices.Sort(names)
	return reader.Passes(ctx, knot.CodesAt(site, slices.Compact(names)))
}

// notePasses has p owe a reconcile for each table with a new token. Both commit together, or the next read finds it new again.
func (j *Job) notePasses(p *Progress, passes knot.Passes) {
	for _, t := range j.Spec.Tables {
		if t.Target.Codes == nil {
			continue
		}
		part := p.Table(t.Name)
		stamp := passes.Stamp(j.Site.ID, t.Target.Codes)
		if stamp == part.Passed {
			continue
		}
		switch {
		case part.Walk != nil:
			part.Again = part.Again || part.Walk.Started
		case !part.Loaded:
		case j.HasTables:
			part.Reconcile(passedOn)
			p.PassedTo = append(p.PassedTo, t.Name)
		default:
			// The token stays new until a turn has raised the alert, so a command such as pause cannot take it up unseen.
			p.PassedTo = append(p.PassedTo, t.Name)
			continue
		}
		part.Passed = stamp
	}
}

// takePasses has the turn commit what notePasses has found.
func (t *turn) takePasses() {
	for _, table := range t.progress.PassedTo {
		t.unsaved = true
		if t.HasTables {
			continue
		}
		t.progress.Table(table).Loaded = false
		t.warn(&Problem{
			Class: Alert, Table: table,
			What:   "a code that it looks up has passed to another row, or has gone before a change that names it. So its rows may hold the wrong id or have stayed behind, and the site cannot be read to mend them",
			Remedy: "Give the site a database in deploy.yaml, and load it. Or, once you have corrected those rows in MySQL, run: load --declare --site " + t.Site.ID,
		})
	}
}

// hasNewPasses reports whether a job of the site has yet to learn of a pass.
func (p *Poller) hasNewPasses(ctx context.Context) bool {
	passes, err := readPasses(ctx, p.Store, p.Site.ID, p.Jobs...)
	if err != nil || passes == nil {
		// A poll reports the fault.
		return err != nil
	}
	return slices.ContainsFunc(p.Jobs, func(j *Job) bool {
		progress, err := j.Progress(ctx)
		return err != nil || progress.PassedTo != nil
	})
}
