// Package service polls the sites: once, until they have caught up, or as a
// service that holds a lease, reloads deploy.yaml, listens, and runs verifies
// and flows on their schedules.
package service

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/app/internal/push"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/app/internal/status"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
)

// Options say what a run polls, and how.
type Options struct {
	Selection site.Selection
	// DebugJobs names, as SITE/TABLE, the jobs whose every turn is logged.
	DebugJobs []string
	// Standby polls only the sites that no other process does. It is for Serve, as is Listen.
	Standby bool
	// Listen, if not empty, takes the place of deploy.yaml's.
	Listen string
}

// Run is one reading of deploy.yaml, and the sites that the options choose from it.
type Run struct {
	options Options
	log     *slog.Logger
	set     *site.Set
	chosen  []*site.Site
	// flows are for Once. A service reads them afresh each time.
	flows []*mysql.Flow
	// senders is nil unless this is a service, and push is on.
	senders *push.Senders
	// added holds, by id, when a reload brought a site in.
	added map[string]time.Time
}

// Prepare chooses the sites, and refuses bad options or flows before any work starts.
func Prepare(ctx context.Context, set *site.Set, log *slog.Logger, options Options) (*Run, error) {
	chosen, err := set.Active(ctx, options.Selection)
	if err != nil {
		return nil, err
	}
	if _, err := debuggedJobs(set, options.DebugJobs); err != nil {
		return nil, err
	}
	flows, err := set.Config.ReadFlows()
	if err != nil {
		return nil, err
	}
	return &Run{options: options, log: log, set: set, chosen: chosen, flows: flows}, nil
}

// SitesDue gives the chosen sites, less those in their quiet hours that were not asked for by name.
func (r *Run) SitesDue(now time.Time) (sites []*site.Site) {
	for _, s := range r.chosen {
		until := s.QuietUntil(now)
		if until.IsZero() || r.options.Selection.NamesSites() {
			sites = append(sites, s)
			continue
		}
		r.log.Warn("skipped for its quiet hours", "site", s.ID, "until", until, "remedy", "To poll it all the same, name it with --site")
	}
	return sites
}

// Once works until every job has caught up or stopped, and then runs the flows
// that have rows waiting. It reports whether all is well, and has logged what is not.
func (r *Run) Once(ctx context.Context) (well bool, err error) {
	caughtUp, err := r.catchUp(ctx, r.SitesDue(time.Now()))
	// A site that is down does not hold back what the others have sent.
	flowed := r.flowRunner().runDue(ctx, r.flows)
	return caughtUp && flowed, err
}

func (r *Run) catchUp(ctx context.Context, sites []*site.Site) (well bool, err error) {
	recorder := r.poll(ctx, sites, nil)
	if ctx.Err() != nil {
		return false, errors.New("stopped before every job had caught up")
	}
	if recorder.Troubled() || recorder.Raised() {
		return false, nil
	}
	r.log.Info("caught up", "sites", len(sites))
	return true, nil
}

func (r *Run) flowRunner() Flows { return Flows{Store: r.set.Target.Store, Log: r.log} }

// SkipRow stores the row that has stopped a site's one job as a reject, and
// lets the job catch up. It reports false if the job has stopped again.
func SkipRow(ctx context.Context, set *site.Set, log *slog.Logger, s *site.Site) bool {
	s.Jobs[0].SkipNext()
	r := &Run{log: log, set: set}
	// The reject that was asked for needs no attention here.
	return !r.poll(ctx, []*site.Site{s}, nil).Troubled()
}

// debuggedJobs finds the jobs that are named as SITE/TABLE. At a name of none
// it fails, and gives those before it.
func debuggedJobs(set *site.Set, names []string) (map[status.JobID]bool, error) {
	jobs := map[status.JobID]bool{}
	for _, name := range names {
		named := jobsNamed(set, name)
		if len(named) == 0 {
			return jobs, deploy.Invalidf("--debug-job %q is not SITE/TABLE for a job that status lists", name)
		}
		for _, id := range named {
			jobs[id] = true
		}
	}
	return jobs, nil
}

func jobsNamed(set *site.Set, name string) (jobs []status.JobID) {
	// A site's id may hold a slash.
	slash := strings.LastIndex(name, "/")
	if slash < 0 {
		return nil
	}
	s := set.Find(name[:slash])
	if s == nil {
		return nil
	}
	for _, j := range s.Jobs {
		if deploy.IsNamed(j.Spec, name[slash+1:]) {
			jobs = append(jobs, status.JobID{Site: s.ID, Job: j.Spec.Name})
		}
	}
	return jobs
}
