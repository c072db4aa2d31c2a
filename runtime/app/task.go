package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/monitor"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
)

func flowTask(name string) mysql.Task { return mysql.Task{Kind: monitor.Flow, Name: name} }

// report stores how a task has ended, for status. One that was interrupted, or
// that another process has in hand, has neither failed nor recovered.
func (d *deployment) report(ctx context.Context, task mysql.Task, outcome error) {
	var err error
	switch {
	case ctx.Err() != nil || ccd.Is(outcome, ccd.Stale):
	case outcome == nil:
		err = d.store.Recovered(ctx, task)
	default:
		p := ccd.AsProblem(outcome)
		p.Table, p.What = "", strings.ToValidUTF8(p.What, "?")
		p.Remedy = cmp.Or(p.Remedy, "Correct the cause, and run the "+task.Kind+" again")
		err = d.store.Failed(ctx, task, p)
	}
	if err != nil {
		d.log.Warn("status was not stored", task.Kind, task.Name, "error", err)
	}
}

// judgeTasks gives the status of each failing flow and export that concerns a job of the sites.
func (d *deployment) judgeTasks(ctx context.Context, sites []*site) (tasks []monitor.Status, err error) {
	failures, err := d.store.Failures(ctx)
	for _, f := range failures {
		concerns := func(t *ccd.Table) bool { return t.Name == f.Table }
		if f.Kind == monitor.Flow {
			at := slices.IndexFunc(d.config.Flows, func(c flowConfig) bool { return c.Name == f.Name })
			if at < 0 {
				continue
			}
			// A flow whose tables are misnamed concerns everyone.
			tables := d.flowTables(d.config.Flows[at].Tables, func(string, ...any) {})
			concerns = func(t *ccd.Table) bool { return len(tables) == 0 || slices.Contains(tables, t) }
		}
		chosen := slices.ContainsFunc(sites, func(s *site) bool {
			return cmp.Or(f.Site, s.ID) == s.ID &&
				slices.ContainsFunc(s.jobs, func(j *ccd.Job) bool { return slices.ContainsFunc(j.Spec.Outputs(), concerns) })
		})
		status := monitor.Status{Task: f.Kind + " " + f.Name, Site: f.Site, Table: f.Table}
		if status, shown := monitor.JudgeTask(status, f.Fault, f.At); chosen && shown {
			tasks = append(tasks, status)
		}
	}
	return tasks, err
}
