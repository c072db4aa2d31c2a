package service

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/app/internal/status"
	"github.com/ccdgen/ccdgen/runtime/internal/monitor"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

const (
	// stopGrace is how long a turn under way may go on after a signal, and
	// handoverGrace when the process goes on with other sites.
	stopGrace     = 5 * time.Second
	handoverGrace = time.Second
	// shutdownTimeout bounds each write to MySQL on the way out.
	shutdownTimeout = 2 * time.Second
)

// poll drives a fleet of the sites, and records what happens. For a service it
// goes on until stop ends, and with none until every job has caught up or stopped.
func (r *Run) poll(stop context.Context, sites []*site.Site, s *service) *monitor.Recorder {
	target := r.set.Target
	codeHash := status.CodeHash(r.set.Config.Project)
	target.KeepVersions(r.log)
	if err := target.Store.ForgetDrift(stop, codeHash); err != nil {
		// The polls meet the same fault, and log it.
		r.log.Debug("old notices of drift stay", "error", err)
	}
	ctx, cancel := withGrace(stop)
	defer cancel()

	debugged, _ := debuggedJobs(r.set, r.options.DebugJobs) // Prepare has refused a bad name, and a reload may remove a site
	recorder := &monitor.Recorder{
		Log: r.log, CodeHash: codeHash, Save: target.Store.RecordUnplanned, Silences: map[string]time.Duration{},
		Debug: func(site, job string) bool { return debugged[status.JobID{Site: site, Job: job}] },
	}
	for _, s := range sites {
		recorder.Silences[s.ID] = r.set.Config.SilenceOf(s.Site)
	}
	plan := fleetPlan{set: r.set, observe: recorder.Observe}
	drive := (*ccd.Fleet).CatchUp
	var logbook *mysql.Logbook
	if s != nil {
		logbook = s.statusStore.NewLogbook(r.set.Config.StallAfter)
		recorder.Overdue = r.set.Config.StallAfter
		recorder.Metrics = s.metrics
		recorder.Save = logbook.Record
		recorder.Pace = r.set.Config.JournalInterval
		plan.recorder = recorder
		drive = (*ccd.Fleet).Run
	}
	fleet := plan.newFleet(ctx, sites)
	if s != nil {
		s.polling.Store(&polling{sites, recorder})
		defer s.polling.Store(nil)
	}

	done := make(chan struct{})
	var recording sync.WaitGroup
	recording.Go(func() { recorder.Run(ctx, done) })
	drive(fleet, ctx, stop.Done())
	close(done)
	recording.Wait()
	if logbook != nil {
		logbook.Close()
	}
	r.flush(ctx, recorder)
	return recorder
}

func (r *Run) flush(ctx context.Context, recorder *monitor.Recorder) {
	if ctx.Err() != nil {
		// A hung site has used up the grace, and the others still have something to say.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
		defer cancel()
	}
	if err := recorder.Flush(ctx); err != nil {
		r.log.Warn("the last status was not stored", "error", err)
	}
}

// withGrace gives a context that ends a little after stop does.
func withGrace(stop context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(stop))
	forget := context.AfterFunc(stop, func() {
		grace := stopGrace
		if errors.Is(context.Cause(stop), errHandover) {
			grace = handoverGrace
		}
		time.AfterFunc(grace, cancel)
	})
	return ctx, func() {
		forget()
		cancel()
	}
}

// fleetPlan is what the pollers of a fleet have in common.
type fleetPlan struct {
	set     *site.Set
	observe func(*ccd.Poll)
	// recorder, if not nil, is told of every statement at a site.
	recorder *monitor.Recorder
}

// siteWatch implements site.Watch.
type siteWatch struct {
	recorder *monitor.Recorder
	site     *site.Site
}

func (w siteWatch) Asking()                 { w.recorder.Asking(w.site.ID) }
func (w siteWatch) Answered(succeeded bool) { w.recorder.Answered(w.site.ID, w.site.Jobs, succeeded) }

func (f fleetPlan) newFleet(ctx context.Context, sites []*site.Site) *ccd.Fleet {
	c := f.set.Config
	fleet := &ccd.Fleet{Interval: c.Interval, Hanging: c.TargetConnections / 4}
	var states []*outcome.SiteState
	if slices.ContainsFunc(c.Schedules, deploy.Schedule.IsCron) {
		states, _ = f.set.Target.States(ctx, sites...) // without them, a missed time is not made up for
	}
	hosts := map[string][]*ccd.Poller{}
	for i, s := range sites {
		var state *outcome.SiteState
		if states != nil {
			state = states[i]
		}
		p := f.newPoller(s, state)
		for _, j := range s.Jobs {
			// Sites that start together must not all read their catalogs together ever after.
			j.Policy.InspectEvery = c.DriftInterval - c.DriftInterval/2/time.Duration(len(sites))*time.Duration(i)
			if c.CatchUpRate > 0 {
				j.Policy.Limit.Rows = min(j.Policy.Limit.Rows, c.CatchUpRate)
			}
		}
		if host := s.Host(); host != "" {
			hosts[host] = append(hosts[host], p)
		}
		fleet.Pollers = append(fleet.Pollers, p)
	}
	for _, pollers := range hosts {
		shareCap(pollers, c.HostConnections)
	}
	shareCap(fleet.Pollers, c.SourceConnections)
	return fleet
}

// newPoller takes from state, unless that is nil, when each job last ran.
func (f fleetPlan) newPoller(s *site.Site, state *outcome.SiteState) *ccd.Poller {
	c := f.set.Config
	p := &ccd.Poller{Site: s.Identity, Probe: s.Group.Probe, MoreProbes: s.Group.MoreProbes, Jobs: s.Jobs, Store: f.set.Target.Store, Observe: f.observe, Rate: c.CatchUpRate}
	var watch site.Watch
	if f.recorder != nil {
		watch = siteWatch{f.recorder, s}
	}
	p.Connect = func(ctx context.Context) (ccd.Session, error) { return s.Open(ctx, site.Binding, watch) }
	p.Schedule = func(j *ccd.Job) ccd.Schedule {
		var last time.Time
		if state != nil {
			last = monitor.Judge(state, j.Spec, monitor.Limits{}).LastSuccess
		}
		return c.ScheduleOf(s.Group, j.Spec).At(s.Site, last)
	}
	if s.HasQuietHours() {
		p.Quiet = s.QuietAround
	}
	return p
}

// shareCap puts pollers under a cap, unless it has room for them all.
func shareCap(pollers []*ccd.Poller, sessions int) {
	if sessions > 0 && len(pollers) > sessions {
		shared := ccd.NewCap(sessions)
		for _, p := range pollers {
			p.Caps = append(p.Caps, shared)
		}
	}
}
