package app

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urfave/cli/v2"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/monitor"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
)

// service is a run that goes on. It polls in terms: when its sites change, by a
// reload or for a standby, one fleet is stopped and the next is started.
type service struct {
	metrics *monitor.Metrics
	// watch has MySQL sessions of its own for the lease, for recording status and
	// for reading it, so that a busy process looks neither dead nor stale.
	watch  *mysql.Store
	loaded atomic.Pointer[loaded]
	// polling is nil between terms, and while there is no site to poll.
	polling atomic.Pointer[polling]
}

// loaded is the last good reading of deploy.yaml, and the sites that the flags choose from it.
type loaded struct {
	*deployment
	chosen []*site
}

type polling struct {
	sites    []*site
	recorder *monitor.Recorder
}

// errHandover ends a term that another follows.
var errHandover = errors.New("the sites have changed")

// wedged reports whether polls have stopped working, which no fault of a site or of MySQL explains.
func (s *service) wedged() bool {
	p, c := s.polling.Load(), s.loaded.Load().config
	return p != nil && p.recorder.Wedged(5*max(c.StallAfter, c.Timeout))
}

func (d *deployment) serve(c *cli.Context, sites []*site, hangUp <-chan os.Signal) error {
	ctx, s := c.Context, &service{metrics: monitor.NewMetrics()}
	d.service = s
	s.loaded.Store(&loaded{d, sites})

	var err error
	if s.watch, err = d.dial(ctx, 3); err != nil {
		return err
	}
	defer s.watch.Close()
	lease := s.takeLease(c)
	defer lease.release()
	stopListening, err := s.listen(c.String("listen"))
	if err != nil {
		return err
	}
	defer stopListening()

	stopPushes, err := s.listenForPushes()
	if err != nil {
		return err
	}
	defer stopPushes()

	standby := c.Bool("standby")
	d.log.Info("running", "sites", len(sites), "standby", standby, "interval", d.config.Interval, "code", d.codeHash())
	// covered is nil until a standby has learned what others poll.
	var covered map[string]bool
	var polled []*site
	endTerm := func() {}
	for {
		now := s.loaded.Load()
		wanted := slices.DeleteFunc(slices.Clone(now.chosen), func(s *site) bool { return standby && (covered == nil || covered[s.ID]) })
		if !slices.Equal(wanted, polled) {
			endTerm()
			if polled, endTerm = wanted, now.startTerm(ctx, wanted); standby {
				d.log.Info("standing in", "sites", len(wanted))
			}
		}
		select {
		case <-ctx.Done():
			endTerm()
			d.log.Info("stopped")
			return nil
		case covered = <-lease.covered:
		case <-hangUp:
			next, err := now.reload(c)
			if err != nil {
				d.log.Error("the reload was refused, and the old sites and settings stay", "error", err)
				continue
			}
			s.loaded.Store(next)
			d.log.Info("reloaded", "sites", len(next.chosen))
		}
	}
}

// startTerm polls the sites until ctx ends or end is called, which waits.
func (d *deployment) startTerm(ctx context.Context, sites []*site) (end func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	if len(sites) > 0 {
		running.Go(func() { d.poll(ctx, sites, d.config.StallAfter, (*ccd.Fleet).Run) })
		running.Go(func() { d.verifyOnSchedule(ctx, sites) })
		running.Go(func() { d.flowOnSchedule(ctx) })
	}
	return func() {
		cancel(errHandover)
		running.Wait()
	}
}

// reloadTimeout bounds a reload's one read of MySQL.
const reloadTimeout = 10 * time.Second

// reload reads deploy.yaml again. The result shares MySQL's sessions, and nothing else, with d.
func (d *deployment) reload(c *cli.Context) (*loaded, error) {
	next, err := d.load(c)
	if err != nil {
		return nil, err
	}
	if a, b := d.config, next.config; a.Target != b.Target || a.TargetConnections != b.TargetConnections || a.StateDir != b.StateDir || a.Listen != b.Listen || a.Push.Listen != b.Push.Listen {
		return nil, errors.New("a change of target, target_connections, state_dir or a listen address needs a restart")
	}
	next.log, next.store, next.attached, next.service = d.log, d.store, d.attached, d.service
	for _, s := range next.sites {
		next.addJobs(s)
	}
	limited, bounded := *c, context.CancelFunc(nil)
	limited.Context, bounded = context.WithTimeout(c.Context, reloadTimeout)
	defer bounded()
	sites, err := next.active(&limited)
	if err == nil {
		next.reception, err = next.newReception(sites)
	}
	return &loaded{next, sites}, err
}
