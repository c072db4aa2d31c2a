// Package status judges the jobs, flows and exports of a deployment from what
// MySQL knows of them, and stores how a flow or an export has ended.
package status

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/internal/monitor"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

// Reader reads status. It reaches no site.
type Reader struct {
	Config *deploy.Config
	Target site.Target
	// Own holds the jobs that this process polls, and Unstored what it cannot record of them. Both may be zero.
	Own      map[JobID]bool
	Unstored monitor.Unstored
	// Added holds, by id, when a reload brought a site into this process. It stands in until the site has a record.
	Added map[string]time.Time
}

// JobID names a job at a site.
type JobID struct{ Site, Job string }

// WorstFirst gives the status of the sites' jobs, and of the failing flows and exports that concern them.
func (r Reader) WorstFirst(ctx context.Context, sites []*site.Site) ([]monitor.Status, error) {
	// Versions from state_dir come first, so that a commit in between cannot look like a restore.
	seen := map[*ccd.Job]int64{}
	for _, s := range sites {
		for _, j := range s.Jobs {
			seen[j] = r.Target.Store.Seen(s.ID, j.Spec.Name)
		}
	}
	fleet, err := r.read(ctx, sites, seen)
	if err != nil {
		return nil, err
	}
	return fleet.WorstFirst(), nil
}

// Fleet gives the same by site, for the page and the metrics. It does not look in state_dir.
func (r Reader) Fleet(ctx context.Context, sites []*site.Site) (monitor.Fleet, error) {
	return r.read(ctx, sites, nil)
}

func (r Reader) read(ctx context.Context, sites []*site.Site, seen map[*ccd.Job]int64) (monitor.Fleet, error) {
	states, err := r.Target.States(ctx, sites...)
	if err != nil {
		return monitor.Fleet{}, err
	}
	runs, err := r.Target.Store.Runs(ctx)
	if err != nil {
		return monitor.Fleet{}, err
	}
	var fleet monitor.Fleet
	for i, s := range sites {
		if len(s.Jobs) > 0 {
			fleet.Sites = append(fleet.Sites, r.judgeSite(s, states[i], runs, seen))
		}
	}
	failures, err := r.Target.Store.Failures(ctx)
	fleet.Tasks = judgeTasks(r.Config, sites, failures)
	return fleet, err
}

// judgeSite gives the status of a site's jobs. A job below its version in seen has been restored.
func (r Reader) judgeSite(s *site.Site, state *outcome.SiteState, runs mysql.Runs, seen map[*ccd.Job]int64) monitor.Site {
	c := r.Config
	limits := monitor.Limits{
		Silence: c.SilenceOf(s.Site), Stall: c.StallAfter, Interval: c.Interval,
		Running: runs.Since, ReadOnly: runs.ReadOnly, Unstored: r.Unstored.Fault,
	}
	if fault, known := r.Unstored.Sites[s.ID]; known {
		state.Fault = fault
	}
	if state.FirstPolled.IsZero() && len(state.Checks) == 0 {
		state.FirstPolled = r.Added[s.ID]
	}
	judged := monitor.Site{ID: s.ID, Group: s.Group.Name, Quiet: time.Now().Before(state.QuietUntil)}
	judged.Localize = func(sql string) string { return ibmi.InLibraries(sql, s.Libraries) }
	for _, j := range s.Jobs {
		progress := cmp.Or(state.Progress[j.Spec.Name], &ccd.Progress{})
		progress.Rewound = progress.Version < seen[j]
		state.Progress[j.Spec.Name] = progress

		schedule := c.ScheduleOf(s.Group, j.Spec)
		limits.Every = schedule.Every()
		limits.Next = schedule.At(s.Site, time.Time{}).Next
		limits.Manual = schedule.IsManual()
		own := r.Own[JobID{s.ID, j.Spec.Name}]
		limits.IsPolled = own || hasRun(runs.Tables[s.ID], j)
		judged.Jobs = append(judged.Jobs, monitor.Job{Status: judgeJob(s, state, j.Spec, limits), Schedule: schedule.When, Own: own, Spec: j.Spec})
	}
	return judged
}

// hasRun reports whether any of a site's runs, each with its --table flags, has the job.
func hasRun(runs [][]string, j *ccd.Job) bool {
	return slices.ContainsFunc(runs, func(tables []string) bool { return site.Selection{Tables: tables}.HasJob(j) })
}

// judgeJob is monitor.Judge, but sends nobody to load or repair a site whose tables cannot be read.
func judgeJob(s *site.Site, state *outcome.SiteState, spec *ccd.Spec, limits monitor.Limits) monitor.Status {
	if s.HasTables() {
		return monitor.Judge(state, spec, limits)
	}
	status := monitor.Judge(state, spec, limits)
	passed := monitor.HasNewPass(state, spec)
	status.Loaded = status.Loaded && !passed
	switch status.State {
	case monitor.Reconciling:
		if passed {
			status.State = monitor.Alerted
			status.Marks = []monitor.Mark{monitor.MarkAttention, monitor.MarkNotLoaded}
			status.Error = "a code that " + spec.Name + " looks up has passed to another row, or has gone before a change that names it. So its rows may hold the wrong id or have stayed behind, and the site cannot be read to mend them"
			status.Remedy = "See that run polls the site. Its alert then says how to correct them"
		}
	case monitor.NotLoaded:
		status.Remedy = "Give the site a database in deploy.yaml, and load it. Or, once MySQL holds all its rows, as after a refresh by CDC, run: load --declare --site " + s.ID
	case monitor.NeedsRepair:
		status.Remedy = "Move the files since the backup back from the archive, or send those requests again. Then run approve for the site"
	case monitor.Waiting:
		status.Error += ", or for another row to give up their value in a unique key"
		status.Remedy = "If this lasts, have the parent rows sent, or the delete or change of the row that has the value. Or give the site a database in deploy.yaml, and load it"
	case monitor.HasRejects:
		status.Remedy = "See rejects list. Have the rows sent again, then run rejects discard"
	}
	return status
}

// CodeHash names the generated SQL that a program runs, and its mappings.
func CodeHash(project *ccd.Project) string {
	sum := sha256.New()
	for _, group := range project.Groups {
		for _, spec := range group.Jobs {
			for _, file := range monitor.SQLFiles(spec) {
				sum.Write([]byte(file.Text))
			}
			for _, t := range spec.Tables {
				mapping := t.Mapping()
				mapping.Rules = t.Rules // the key of its masks is no part of the code
				sum.Write(fmt.Append(nil, mapping))
			}
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:6])
}
