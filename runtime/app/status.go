package app

import (
	"cmp"
	"context"
	"time"

	"github.com/urfave/cli/v2"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/monitor"
)

func (p *program) statusCommand() *cli.Command {
	return &cli.Command{
		Name:        "status",
		Usage:       "show every job's state, worst first",
		Description: "It reads only MySQL and state_dir, and exits 1 if a job, a flow or an export needs attention.\n\nExample: app status --json",
		Flags:       append(selectionFlags(), shardFlag(), jsonFlag()),
		Action:      p.action(needSetup, (*deployment).status),
	}
}

func (d *deployment) status(c *cli.Context) error {
	sites, err := d.selected(c)
	if err != nil {
		return err
	}
	// Versions from state_dir come first, so that a commit in between cannot look like a restore.
	seen := map[*ccd.Job]int64{}
	for _, s := range sites {
		for _, j := range s.jobs {
			seen[j] = d.store.Seen(s.ID, j.Spec.Name)
		}
	}
	judged, err := d.judgeSites(c.Context, sites, seen)
	if err != nil {
		return err
	}
	tasks, err := d.judgeTasks(c.Context, sites)
	if err != nil {
		return err
	}
	statuses := append([]monitor.Status{}, tasks...)
	for _, s := range judged {
		for _, j := range s.Jobs {
			statuses = append(statuses, j.Status)
		}
	}
	monitor.WorstFirst(statuses)
	if c.Bool("json") {
		err = d.printJSON(statuses)
	} else {
		err = monitor.WriteTable(d.stdout, statuses)
	}
	if err == nil && len(statuses) > 0 && statuses[0].State.NeedsAttention() {
		return errAttention
	}
	return err
}

// judgeSites gives the status of the sites' jobs. A job below the version in seen has been restored.
func (d *deployment) judgeSites(ctx context.Context, sites []*site, seen map[*ccd.Job]int64) ([]monitor.Site, error) {
	states, err := d.states(ctx, sites)
	if err != nil {
		return nil, err
	}
	running, err := d.store.RunningSince(ctx)
	if err != nil {
		return nil, err
	}
	var judged []monitor.Site
	for i, s := range sites {
		state := states[i]
		limits := monitor.Limits{Silence: cmp.Or(s.config.ExpectChangesWithin, d.config.ExpectChangesWithin), Stall: d.config.StallAfter, Running: running}
		site := monitor.Site{ID: s.ID, Group: s.group.Name, Quiet: time.Now().Before(state.QuietUntil)}
		for _, j := range s.jobs {
			progress := cmp.Or(state.Progress[j.Spec.Name], &ccd.Progress{})
			state.Progress[j.Spec.Name], progress.Rewound = progress, progress.Version < seen[j]
			schedule := d.config.scheduleOf(s.group, j.Spec)
			limits.Every, limits.Manual = schedule.every, schedule.every == 0 && schedule.cron == nil
			site.Jobs = append(site.Jobs, monitor.Job{Status: s.judge(state, j.Spec, limits), Schedule: schedule.When, Steady: schedule.every > 0, Spec: j.Spec})
		}
		if len(site.Jobs) > 0 {
			judged = append(judged, site)
		}
	}
	return judged, nil
}
