package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/monitor"
	"github.com/ccdgen/ccdgen/runtime/mysql"
	"github.com/ccdgen/ccdgen/runtime/value"
)

const (
	// stopGrace is how long a turn under way may go on after a signal, and
	// handoverGrace when the process goes on with other sites.
	stopGrace     = 5 * time.Second
	handoverGrace = time.Second
	// lastWords bounds each write to MySQL on the way out.
	lastWords = 2 * time.Second
)

func shardFlag() cli.Flag {
	return &cli.StringFlag{Name: "shard", Usage: "only part `I/N` of the sites, such as 0/2 or 1/2"}
}

func (p *program) runCommand() *cli.Command {
	return &cli.Command{
		Name:  "run",
		Usage: "carry changes from the sites into MySQL",
		Description: "It runs until SIGTERM or an interrupt. SIGHUP reloads the sites and settings.\n\n" +
			"Example: app run --once --site S001\nExample: app run --shard 0/2\nExample: app run --standby",
		Flags: append(selectionFlags(), shardFlag(),
			&cli.BoolFlag{Name: "once", Usage: "stop when every job has caught up or stopped"},
			&cli.BoolFlag{Name: "dry-run", Usage: "show what would be applied, and change nothing"},
			&cli.BoolFlag{Name: "standby", Usage: "poll only the sites that no other process does"},
			&cli.StringFlag{Name: "listen", Usage: "serve the page, metrics and health at `HOST:PORT`, or off", DefaultText: defaultListen},
			&cli.StringSliceFlag{Name: "debug-job", Usage: "log every turn of the job `SITE/TABLE` (repeats)"},
		),
		Action: func(c *cli.Context) error {
			once := func(d *deployment, c *cli.Context) error { return d.run(c, nil) }
			switch {
			case c.Bool("standby") && (c.Bool("once") || c.Bool("dry-run")):
				return usagef("--standby waits, so it goes with neither --once nor --dry-run")
			case !validListen(c.String("listen")):
				return usagef("--listen %s", listenRule)
			case c.Bool("dry-run"):
				return p.action(needMySQL, once)(c)
			case c.Bool("once"):
				return p.action(needSetup, once)(c)
			}
			return p.runWhenReachable(c)
		},
	}
}

// runWhenReachable starts a run that goes on, and waits for a MySQL that is away.
func (p *program) runWhenReachable(c *cli.Context) error {
	// Uncaught, a reload during the wait would end the process, and systemd would take that for a clean exit.
	hangUp := make(chan os.Signal, 1)
	signal.Notify(hangUp, syscall.SIGHUP)
	defer signal.Stop(hangUp)
	for wait := 250 * time.Millisecond; ; wait = min(2*wait, 10*time.Second) {
		err := p.action(needSetup, func(d *deployment, c *cli.Context) error { return d.run(c, hangUp) })(c)
		if !ccd.Is(err, ccd.Retry) {
			return err
		}
		p.logger(c).Error("cannot start yet", "error", err)
		select {
		case <-c.Done():
			return nil
		case <-hangUp: // every try reads the settings anew
		case <-time.After(wait):
		}
	}
}

func (d *deployment) run(c *cli.Context, hangUp <-chan os.Signal) error {
	sites, err := d.active(c)
	if err == nil {
		_, err = d.debugged()
	}
	var flows []*mysql.Flow
	if err == nil {
		flows, err = d.flows()
	}
	if err != nil {
		return err
	}
	if !c.Bool("once") && !c.Bool("dry-run") {
		return d.serve(c, sites, hangUp)
	}
	sites = slices.DeleteFunc(sites, func(s *site) bool {
		until := s.quietUntil(time.Now())
		if until.IsZero() || c.IsSet("site") {
			return false
		}
		d.log.Warn("skipped for its quiet hours", "site", s.ID, "until", until, "remedy", "To poll it all the same, name it with --site")
		return true
	})
	if c.Bool("dry-run") {
		return d.dryRun(c, sites)
	}
	// A site that is down does not hold back what the others have sent.
	if err = d.catchUp(c.Context, sites); !d.runDueFlows(c.Context, flows) && err == nil {
		return errAttention
	}
	return err
}

// catchUp works until every job of the sites has caught up or stopped.
func (d *deployment) catchUp(ctx context.Context, sites []*site) error {
	recorder := d.poll(ctx, sites, 0, (*ccd.Fleet).CatchUp)
	if ctx.Err() != nil {
		return errors.New("stopped before every job had caught up")
	}
	if recorder.Troubled() || recorder.Raised() {
		return errAttention
	}
	d.log.Info("caught up", "sites", len(sites))
	return nil
}

// poll drives a fleet of the sites, and records what happens. A turn is late overdue after its planned time.
func (d *deployment) poll(stop context.Context, sites []*site, overdue time.Duration, drive func(*ccd.Fleet, context.Context, <-chan struct{})) *monitor.Recorder {
	d.keepVersions()
	if err := d.store.ForgetDrift(stop, d.codeHash()); err != nil {
		// The polls meet the same fault, and log it.
		d.log.Debug("old notices of drift stay", "error", err)
	}
	ctx, cancel := withGrace(stop)
	defer cancel()
	debugged, _ := d.debugged() // run has refused a bad value, and a reload may remove a site
	recorder := &monitor.Recorder{Log: d.log, CodeHash: d.codeHash(), Overdue: overdue, Save: d.store.RecordUnplanned,
		Debug: func(site, job string) bool { return debugged[jobID{site, job}] }}
	fleet := d.newFleet(ctx, sites, recorder.Observe)
	if d.service != nil {
		recorder.Metrics, recorder.Save = d.service.metrics, d.service.watch.Record
		for i, p := range fleet.Pollers {
			// The feed of an unsourced site needs its session as it is, and sends no statement.
			if !sites[i].unsourced() {
				overhear(p, recorder)
			}
		}
		d.service.polling.Store(&polling{sites, recorder})
		defer d.service.polling.Store(nil)
	}
	done := make(chan struct{})
	var recording sync.WaitGroup
	recording.Go(func() { recorder.Run(ctx, done) })
	drive(fleet, ctx, stop.Done())
	close(done)
	recording.Wait()
	if ctx.Err() != nil {
		// A hung site has used up the grace, and the others still have something to say.
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), lastWords)
		defer cancel()
	}
	if err := recorder.Flush(ctx); err != nil {
		d.log.Warn("the last status was not stored", "error", err)
	}
	return recorder
}

// overhear tells the recorder of every statement that succeeds in the poller's sessions.
func overhear(p *ccd.Poller, recorder *monitor.Recorder) {
	connect := p.Connect
	p.Connect = func(ctx context.Context) (ccd.Session, error) {
		session, err := connect(ctx)
		if err != nil {
			return nil, err
		}
		return overheard{session, func() { recorder.Answered(p.Site.ID, p.Jobs) }}, nil
	}
}

// overheard is a session by which a long turn can be told from a hung one.
type overheard struct {
	ccd.Session
	answered func()
}

func (o overheard) note(err error) error {
	if err == nil {
		o.answered()
	}
	return err
}

func (o overheard) Query(ctx context.Context, s *ccd.Statement, args ccd.Args, each func(value.Image) error) error {
	return o.note(o.Session.Query(ctx, s, args, each))
}

func (o overheard) Exec(ctx context.Context, s *ccd.Statement, args ccd.Args) (int64, error) {
	n, err := o.Session.Exec(ctx, s, args)
	return n, o.note(err)
}

func (o overheard) Reread(ctx context.Context, t *ccd.Table, lacks []string, keys []value.Image, each func(value.Image) error) error {
	return o.note(o.Session.Reread(ctx, t, lacks, keys, each))
}

func (d *deployment) newFleet(ctx context.Context, sites []*site, observe func(*ccd.Poll)) *ccd.Fleet {
	c := d.config
	fleet := &ccd.Fleet{Interval: c.Interval, Hanging: c.TargetConnections / 4}
	var states []*ccd.SiteState
	if slices.ContainsFunc(c.Schedules, func(s scheduleConfig) bool { return s.cron != nil }) {
		states, _ = d.states(ctx, sites) // without them, a missed time is not made up for
	}
	hosts := map[string][]*ccd.Poller{}
	for i, s := range sites {
		p := &ccd.Poller{
			Site: &s.Site, Probe: s.group.Probe, Jobs: s.jobs, Store: d.store, Observe: observe, Rate: c.CatchUpRate,
			Connect: func(ctx context.Context) (ccd.Session, error) { return d.session(ctx, s, binding) },
			Schedule: func(j *ccd.Job) ccd.Schedule {
				var last time.Time
				if states != nil {
					last = monitor.Judge(states[i], j.Spec, monitor.Limits{}).LastSuccess
				}
				return c.scheduleOf(s.group, j.Spec).at(s, last)
			},
		}
		if s.quiet != nil {
			p.Quiet = s.quietAround
		}
		for _, j := range s.jobs {
			// Sites that start together must not all read their catalogs together ever after.
			j.Policy.InspectEvery = c.DriftInterval - c.DriftInterval/2/time.Duration(len(sites))*time.Duration(i)
			if limit := &j.Policy.Limit; c.CatchUpRate > 0 {
				limit.Rows = min(limit.Rows, c.CatchUpRate)
			}
		}
		if host := s.host(); host != "" {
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

// shareCap puts pollers under a cap, unless it has room for them all.
func shareCap(pollers []*ccd.Poller, sessions int) {
	if sessions > 0 && len(pollers) > sessions {
		shared := ccd.NewCap(sessions)
		for _, p := range pollers {
			p.Caps = append(p.Caps, shared)
		}
	}
}

var hostInDSN = regexp.MustCompile(`(?i)[:;] *(?:HOSTNAME|SYSTEM) *= *([^;]*)`)

// host names the site's machine, or is empty if that is not known.
func (s *site) host() string {
	var named string
	source, _ := expand(s.config.Source) // active has refused an unset variable
	if match := hostInDSN.FindStringSubmatch(source); match != nil {
		named = match[1]
	}
	return strings.ToLower(strings.TrimSpace(cmp.Or(s.config.Host, named)))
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
