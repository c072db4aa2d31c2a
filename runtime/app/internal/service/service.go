package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/app/internal/push"
	"github.com/ccdgen/ccdgen/runtime/app/internal/repair"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/app/internal/status"
	"github.com/ccdgen/ccdgen/runtime/internal/monitor"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
)

// service is a run that goes on. It polls in terms: when its sites change, by a
// reload or for a standby, one fleet is stopped and the next is started.
type service struct {
	log     *slog.Logger
	metrics *monitor.Metrics
	// statusStore has MySQL sessions of its own for the lease, for recording status
	// and for reading it, so that a busy process looks neither dead nor stale.
	statusStore *mysql.Store
	// current is the last good reading of deploy.yaml.
	current atomic.Pointer[Run]
	// polling is nil between terms, and while there is no site to poll.
	polling atomic.Pointer[polling]
}

const statusSessions = 3

// MostSessions is how many MySQL sessions a live run may open.
func MostSessions(c *deploy.Config) int {
	sessions := c.TargetConnections + statusSessions
	if c.Throttle.Query != "" {
		sessions++
	}
	return sessions
}

type polling struct {
	sites    []*site.Site
	recorder *monitor.Recorder
}

// errHandover ends a term that another follows.
var errHandover = errors.New("the sites have changed")

// Serve polls until ctx ends. At each signal from reload it reads deploy.yaml again.
func (r *Run) Serve(ctx context.Context, reload <-chan os.Signal) error {
	config := r.set.Config
	statusStore, err := site.Dial(ctx, config, statusSessions)
	if err != nil {
		return err
	}
	defer statusStore.Close()
	statusStore.Serves(r.set.Target.Store)
	s := &service{log: r.log, metrics: monitor.NewMetrics(), statusStore: statusStore}
	s.current.Store(r)
	defer func() { s.current.Load().set.Throttle.Close() }()

	lease := newLease(statusStore, r.options)
	release := s.holdLease(ctx, lease)
	defer release()

	stopListening, err := s.listen(r.options.Listen)
	if err != nil {
		return err
	}
	defer stopListening()

	stopPushes, err := s.listenForPushes()
	if err != nil {
		return err
	}
	defer stopPushes()

	s.log.Info("running", "sites", len(r.chosen), "standby", r.options.Standby, "interval", config.Interval, "code", status.CodeHash(config.Project))
	s.runTerms(ctx, lease.covered, reload)
	s.log.Info("stopped")
	return nil
}

// runTerms starts a new term whenever the sites to poll have changed, until ctx ends.
func (s *service) runTerms(ctx context.Context, coverage <-chan map[string]bool, reload <-chan os.Signal) {
	// covered is nil until a standby has learned what others poll.
	var covered map[string]bool
	var polled []*site.Site
	endTerm := func() {}
	for {
		r := s.current.Load()
		wanted := r.sitesToPoll(covered)
		if !slices.Equal(wanted, polled) {
			endTerm()
			polled = wanted
			endTerm = s.startTerm(ctx, r, wanted)
			if r.options.Standby {
				s.log.Info("standing in", "sites", len(wanted))
			}
		}
		select {
		case <-ctx.Done():
			endTerm()
			return
		case covered = <-coverage:
		case <-reload:
			s.reload(ctx)
		}
	}
}

// sitesToPoll gives the chosen sites or, for a standby, those that it knows nobody else to poll.
func (r *Run) sitesToPoll(covered map[string]bool) []*site.Site {
	if !r.options.Standby {
		return r.chosen
	}
	if covered == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.chosen), func(s *site.Site) bool { return covered[s.ID] })
}

// startTerm polls the sites until ctx ends or end is called, which waits.
func (s *service) startTerm(ctx context.Context, r *Run, sites []*site.Site) (end func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	if len(sites) > 0 {
		running.Go(func() { r.poll(ctx, sites, s) })
		running.Go(func() { repair.VerifyOnSchedule(ctx, r.set, r.log, sites) })
		running.Go(func() { r.flowRunner().runOnSchedule(ctx, r.set.Config) })
	}
	return func() {
		cancel(errHandover)
		running.Wait()
	}
}

// hung reports whether polls have stopped working, which no fault of a site or of MySQL explains.
func (s *service) hung() bool {
	p := s.polling.Load()
	c := s.current.Load().set.Config
	return p != nil && p.recorder.Wedged(5*max(c.StallAfter, c.Timeout))
}

func (s *service) reload(ctx context.Context) {
	next, err := s.current.Load().reread(ctx)
	if err != nil {
		s.log.Error("the reload was refused, and the old sites and settings stay", "error", err)
		return
	}
	// All else of a reading is used by the term that follows, or read from current. MySQL's sessions outlast both.
	for _, store := range []*mysql.Store{next.set.Target.Store, s.statusStore} {
		if store != nil {
			store.SetTimeout(next.set.Config.Timeout)
		}
	}
	s.current.Swap(next).set.Throttle.Close()
	next.set.Config.LogWarnings(s.log)
	s.log.Info("reloaded", "sites", len(next.chosen))
}

// reloadTimeout bounds a reload's one read of MySQL.
const reloadTimeout = 10 * time.Second

// reread reads deploy.yaml again. The result shares MySQL's sessions, but no site or job, with r.
func (r *Run) reread(ctx context.Context) (_ *Run, err error) {
	old := r.set.Config
	config, err := deploy.Load(old.Path, old.Project)
	if err != nil {
		return nil, err
	}
	if keys := old.ChangedForRestart(config); len(keys) > 0 {
		return nil, fmt.Errorf("a change of %s needs a restart", strings.Join(keys, ", "))
	}
	if _, err := config.ReadFlows(); err != nil {
		return nil, err
	}
	set := site.NewSet(config, r.set.Target)
	set.Throttle.TellLog(r.log)
	defer func() {
		if err != nil {
			set.Throttle.Close()
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, reloadTimeout)
	defer cancel()
	chosen, err := set.Active(ctx, r.options.Selection)
	if err != nil {
		return nil, err
	}
	senders, err := push.NewSenders(config, set.Target.Store, chosen)
	if err != nil {
		return nil, err
	}
	return &Run{options: r.options, log: r.log, set: set, chosen: chosen, senders: senders, added: r.addedIn(set)}, nil
}

// addedIn gives Run.added for the next reading of deploy.yaml.
func (r *Run) addedIn(next *site.Set) map[string]time.Time {
	added := map[string]time.Time{}
	for _, s := range next.All {
		added[s.ID] = r.added[s.ID]
		if r.set.Find(s.ID) == nil {
			added[s.ID] = time.Now()
		}
	}
	return added
}

// listenForPushes serves the sites that push, unless that is off.
func (s *service) listenForPushes() (stop func(), err error) {
	r := s.current.Load()
	r.senders, err = push.NewSenders(r.set.Config, r.set.Target.Store, r.chosen)
	if err != nil {
		return nil, err
	}
	if r.senders == nil {
		return func() {}, nil
	}
	server := &push.Server{
		Senders: func() *push.Senders { return s.current.Load().senders },
		Observe: s.observePush, Log: s.log, StopTimeout: shutdownTimeout,
	}
	return server.Listen()
}

func (s *service) observePush(request *ccd.Poll) {
	if p := s.polling.Load(); p != nil {
		p.recorder.Observe(request)
	}
}
