package service

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploytest"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/app/internal/status"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
)

// A source needs a driver of its scheme, though no test here signs on.
func init() { sql.Register("ccdsim", struct{ driver.Driver }{}) }

const twoStores = `time_zone: UTC
sites:
  - {id: A, group: store, source: 'sim:a.db', quiet_hours: 01:00-02:00}
  - {id: B/2, group: store, source: 'sim:b.db'}
`

func prepare(t *testing.T, yaml string, options Options) (*Run, error) {
	return Prepare(t.Context(), site.NewSet(deploytest.Load(t, yaml), site.Target{}), slog.New(slog.DiscardHandler), options)
}

func mustPrepare(t *testing.T, yaml string, options Options) *Run {
	t.Helper()
	r, err := prepare(t, yaml, options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func ids(sites []*site.Site) string {
	var list []string
	for _, s := range sites {
		list = append(list, s.ID)
	}
	return strings.Join(list, " ")
}

func TestQuietHoursYieldToANamedSite(t *testing.T) {
	night := time.Date(2030, 1, 1, 1, 30, 0, 0, time.UTC)
	all := mustPrepare(t, twoStores, Options{})
	named := mustPrepare(t, twoStores, Options{Selection: site.Selection{Sites: []string{"A"}}})
	got := []string{ids(all.SitesDue(night)), ids(all.SitesDue(night.Add(time.Hour))), ids(named.SitesDue(night))}
	if fmt.Sprintf("%q", got) != `["B/2" "A B/2" "A"]` {
		t.Errorf("got %q", got)
	}
}

func TestADebuggedJobMustExist(t *testing.T) {
	jobs, err := debuggedJobs(mustPrepare(t, twoStores, Options{}).set, []string{"B/2/T_ITEM"})
	if err != nil || len(jobs) != 1 || !jobs[status.JobID{Site: "B/2", Job: "item"}] {
		t.Errorf("got %v, %v", jobs, err)
	}
	for _, name := range []string{"item", "/item", "A/", "A/till", "B/item"} {
		if _, err := prepare(t, twoStores, Options{DebugJobs: []string{name}}); !deploy.IsInvalid(err) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAStandbyPollsOnlyWhatItKnowsToBeUncovered(t *testing.T) {
	standby := mustPrepare(t, twoStores, Options{Standby: true})
	active := mustPrepare(t, twoStores, Options{})
	got := []string{ids(standby.sitesToPoll(nil)), ids(standby.sitesToPoll(map[string]bool{"A": true})), ids(standby.sitesToPoll(map[string]bool{})), ids(active.sitesToPoll(nil))}
	if fmt.Sprintf("%q", got) != `["" "B/2" "A B/2" "A B/2"]` {
		t.Errorf("got %q", got)
	}
}

func TestARefusedReloadKeepsTheOldSites(t *testing.T) {
	const third = twoStores + "  - {id: C, group: store, source: 'sim:c.db'}\n"
	for yaml, want := range map[string]string{
		"target: x\n" + third:                                                "A B/2 C",
		"target: y\n" + third:                                                "A B/2",
		"target: x\nstate_dir: other\n" + third:                              "A B/2",
		"target: x\nlisten: off\n" + third:                                   "A B/2",
		"target: x\ntarget_connections: 4\n" + third:                         "A B/2",
		"target: x\nintervall: 1s\n" + third:                                 "A B/2",
		"target: x\nflows: [{name: a, steps: [none.sql]}]\n" + third:         "A B/2",
		"target: x\n" + strings.Replace(third, "c.db", "${CCDGEN_UNSET}", 1): "A B/2",
	} {
		r := mustPrepare(t, twoStores, Options{})
		s := &service{log: r.log}
		s.current.Store(r)
		deploytest.Write(t, "deploy.yaml", yaml)
		s.reload(t.Context())
		if got := ids(s.current.Load().chosen); got != want {
			t.Errorf("%q: got %s, want %s", yaml, got, want)
		}
	}
}

func TestATurnGetsItsGrace(t *testing.T) {
	for cause, want := range map[error]time.Duration{context.Canceled: stopGrace, errHandover: handoverGrace} {
		synctest.Test(t, func(t *testing.T) {
			stop, end := context.WithCancelCause(t.Context())
			ctx, cancel := withGrace(stop)
			defer cancel()
			stopped := time.Now()
			end(cause)
			<-ctx.Done()
			if got := time.Since(stopped); got != want {
				t.Errorf("%v: got %v", cause, got)
			}
		})
	}
}

// leaseTable counts what is asked of it. Each answer of Covered names the renewal that it followed.
type leaseTable struct {
	looks               int
	renewals, witnessed int
	released            bool
	err                 error
}

func (l *leaseTable) Renew(context.Context, *mysql.Lease, time.Duration) error {
	l.renewals++
	return l.err
}

func (l *leaseTable) Covered(context.Context, *mysql.Lease) (map[string]bool, error) {
	l.looks++
	return map[string]bool{fmt.Sprint(l.looks): true}, l.err
}

func (l *leaseTable) Release(ctx context.Context, _ *mysql.Lease) error {
	l.released = ctx.Err() == nil
	return nil
}

func (l *leaseTable) KeepVersions() error { return nil }

func (l *leaseTable) Witness(context.Context) error {
	l.witnessed++
	return nil
}

func TestAStandbyLetsOthersRenewFirst(t *testing.T) {
	table := &leaseTable{}
	l := newLease(table, Options{Standby: true})
	beats := func(n int) {
		for range n {
			if err := l.beat(t.Context(), nil, table); !errors.Is(err, table.err) {
				t.Fatal(err)
			}
		}
	}
	for _, when := range []string{"at the start", "when MySQL is back"} {
		beats(settleBeats)
		if len(l.covered) > 0 {
			t.Errorf("%s, it has looked too soon", when)
		}
		beats(2)
		if len(l.covered) != 1 || !(<-l.covered)[fmt.Sprint(table.looks)] {
			t.Errorf("%s, it does not have the latest answer", when)
		}
		table.err = errors.New("MySQL is away")
		beats(1)
		table.err = nil
	}
	if table.witnessed != 2 {
		t.Errorf("versions were noted %d times", table.witnessed)
	}
}

func TestALeaseIsRenewedUntilItIsReleased(t *testing.T) {
	r := mustPrepare(t, twoStores, Options{Selection: site.Selection{Tables: []string{"stock", "ITEM"}}})
	synctest.Test(t, func(t *testing.T) {
		s := &service{log: r.log}
		s.current.Store(r)
		table := &leaseTable{}
		l := newLease(table, r.options)
		ctx, signal := context.WithCancel(t.Context())
		release := s.holdLease(ctx, l)
		time.Sleep(5*renewBeats*heartbeat + heartbeat/2)
		signal()
		release()
		if table.renewals != 6 || !table.released || len(l.covered) > 0 || l.row.Jobs != "item stock" || fmt.Sprint(l.row.Sites) != "[A B/2]" {
			t.Errorf("got %+v for %+v", table, l.row)
		}
	})
}

// flowLog runs flows that always have rows waiting.
type flowLog struct {
	// errs holds the outcomes of the next runs. After them, runs succeed.
	errs []error
	ran  func(name string)
}

func (f *flowLog) HasPending(context.Context, *mysql.Flow) (bool, error)  { return true, nil }
func (f *flowLog) Failed(context.Context, mysql.Task, *ccd.Problem) error { return nil }
func (f *flowLog) Recovered(context.Context, mysql.Task) error            { return nil }

func (f *flowLog) RunFlow(_ context.Context, flow *mysql.Flow) (_ mysql.FlowResult, err error) {
	f.ran(flow.Name)
	if len(f.errs) > 0 {
		err = f.errs[0]
		f.errs = f.errs[1:]
	}
	return mysql.FlowResult{}, err
}

var (
	errDeadlock = &ccd.Problem{Class: ccd.Retry}
	errBadSQL   = &ccd.Problem{Class: ccd.Schema}
)

func TestAFailedFlowHoldsBackTheNext(t *testing.T) {
	for _, c := range []struct {
		errs []error
		want string
	}{
		{[]error{errDeadlock, errDeadlock}, "aaab true"},
		{[]error{errDeadlock, errDeadlock, errDeadlock}, "aaa false"},
		{[]error{errBadSQL}, "a false"},
		{[]error{&ccd.Problem{Class: ccd.Stale}}, "ab true"},
	} {
		var ran string
		flows := Flows{Store: &flowLog{errs: c.errs, ran: func(name string) { ran += name }}, Log: slog.New(slog.DiscardHandler)}
		well := flows.runDue(t.Context(), []*mysql.Flow{{Name: "a"}, {Name: "b"}})
		if got := fmt.Sprint(ran, " ", well); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestAFailingFlowIsTriedEverLessOften(t *testing.T) {
	c := deploytest.Load(t, twoStores+"interval: 20s\nflows: [{name: a, steps: [a.sql]}]")
	deploytest.Write(t, "a.sql", "DO 1")
	synctest.Test(t, func(t *testing.T) {
		var times []time.Duration
		began := time.Now()
		store := &flowLog{errs: []error{errBadSQL, errBadSQL, errBadSQL}, ran: func(string) { times = append(times, time.Since(began)) }}
		ctx, cancel := context.WithTimeout(t.Context(), 210*time.Second)
		defer cancel()
		Flows{Store: store, Log: slog.New(slog.DiscardHandler)}.runOnSchedule(ctx, c)
		if got := fmt.Sprint(times); got != "[5s 45s 1m45s 2m45s 3m5s 3m25s]" {
			t.Error(got)
		}
	})
}

func TestFlowsRunThoughTheProcessLivesForLessThanAnInterval(t *testing.T) {
	c := deploytest.Load(t, twoStores+"interval: 24h\nflows: [{name: a, steps: [a.sql]}]")
	deploytest.Write(t, "a.sql", "DO 1")
	synctest.Test(t, func(t *testing.T) {
		runs := 0
		ctx, cancel := context.WithTimeout(t.Context(), 23*time.Hour)
		defer cancel()
		Flows{Store: &flowLog{ran: func(string) { runs++ }}, Log: slog.New(slog.DiscardHandler)}.runOnSchedule(ctx, c)
		if runs != 1 {
			t.Errorf("the flow ran %d times", runs)
		}
	})
}
