package fleet

import (
	"fmt"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
)

func (f *fixture) freshAt(site int, job string) (at string) {
	f.t.Helper()
	f.must(f.DB.QueryRowContext(f.t.Context(), "SELECT COALESCE(MAX(CAST(fresh_at AS CHAR)), '') FROM ccdgen_freshness WHERE site = ? AND job = ?", site, job).Scan(&at))
	return at
}

// freshens waits until a job's freshness has moved on twice, so that a whole poll has been recorded.
func (f *fixture) freshens(site int, job string) {
	f.t.Helper()
	for range 2 {
		before := f.freshAt(site, job)
		f.eventually(job+" is fresher", func() bool { return f.freshAt(site, job) > before })
	}
}

func TestIdlePollsFreshenOnlyTheJobsTheyLookAt(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		t.Parallel()
		f := fixtureOn(t, db, 1, `interval: 100ms
schedules:
  - {table: cusmst, when: manual}
  - {table: dlvrun, when: "@yearly"}`)
		f.run("setup")
		f.run("run", "--once")
		f.run("pause", "--table", "stkprc")
		still := map[string]string{"cusmst": "", "dlvrun": "", "stkprc": ""}
		for job := range still {
			still[job] = f.freshAt(1, job)
		}
		before := f.status()
		f.start()
		f.freshens(1, "stkbal")

		const rows = "SELECT SUM(CRC32(CONCAT_WS(',', job, succeeded_at, fresh_at))) + (SELECT COALESCE(SUM(version), 0) FROM ccdgen_progress) FROM ccdgen_status"
		written := f.count(rows)
		f.freshens(1, "stkbal")
		if f.count(rows) != written {
			t.Error("idle polls wrote a job's row")
		}
		after := f.status()
		for job, at := range still {
			if moved := after["1/"+job].LastSuccess.Sub(before["1/"+job].LastSuccess); at == "" || f.freshAt(1, job) != at || moved > time.Second {
				t.Errorf("%s was fresh at %q, is now at %q, and its last success moved by %v", job, at, f.freshAt(1, job), moved)
			}
		}
		if f.count("SELECT COUNT(*) FROM ccdgen_freshness WHERE targets <> '' AND lag_seconds BETWEEN 0 AND 300") != Tables {
			t.Error("the view lacks a job")
		}
	})
}

func TestFaultsShowEverywhereAndClear(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	f := newFixture(t, 2, "interval: 100ms\nstall_after: 3s")
	f.must(f.store(1).SetFaults(ctx, site.Faults{Down: true}))
	f.must(f.store(2).SetAuthorized(ctx, "CCDLIB.STKBAL", false))
	p := f.start()
	if s := f.becomes("1/stkbal", "unreachable"); s.Remedy == "" || s.LagSeconds != nil || s.CodeHash == "" {
		t.Errorf("got %+v", s)
	}
	f.becomes("2/stkbal", "stopped")
	f.freshens(2, "cusmst")
	if at := f.freshAt(2, "stkbal"); at != "" {
		t.Errorf("the stopped job is fresh at %s", at)
	}
	f.reports(p, `ccdgen_site_attention{site="1",state="unreachable"}`, 1)
	f.reports(p, `ccdgen_jobs{state="stopped",table="stkbal"}`, 1)
	f.answers(p, "healthz", 503)
	f.answers(p, "readyz", 200)

	f.must(f.store(2).SetFaults(ctx, site.Faults{Down: true}))
	f.answers(p, "readyz", 503)
	f.answers(p, "livez", 200)

	// The faults go while no process runs.
	_ = p.End(syscall.SIGKILL)
	f.must(f.store(2).SetAuthorized(ctx, "CCDLIB.STKBAL", true))
	for n := range 2 {
		f.must(f.store(n+1).SetFaults(ctx, site.Faults{}))
	}
	p = f.start()
	f.becomes("1/stkbal", "ok")
	f.becomes("2/stkbal", "ok")
	f.answers(p, "healthz", 200)

	f.must(f.store(1).SetFaults(ctx, site.Faults{Hung: true}))
	f.becomes("1/stkbal", "not polled")
	f.answers(p, "healthz", 503)
	_ = p.End(syscall.SIGKILL)
	f.becomes("2/stkbal", "not polled")
}

func TestTurnsWithoutProgressAreAStall(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, "interval: 100ms\nstall_after: 2s\npair_wait: 1h")
	s := f.store(1)
	f.must(s.Workload.Fill(t.Context(), 70))
	// A before image whose partner never comes holds the head of the queue.
	f.must(s.Script(t.Context(), `DELETE FROM CCDLIB.STKBAL WHERE AUD_SEQ > (SELECT MIN(AUD_SEQ) FROM CCDLIB.STKBAL);
		UPDATE CCDLIB.STKBAL SET AUD_ENTTYP = 'UB'`, nil))
	p := f.start()
	f.becomes("1/stkbal", "stalled")
	f.reports(p, `ccdgen_jobs{state="stalled",table="stkbal"}`, 1)
	f.answers(p, "healthz", 503)
	if at := f.freshAt(1, "stkbal"); at != "" {
		t.Errorf("the stalled job is fresh at %s", at)
	}
	f.must(s.Script(t.Context(), "UPDATE CCDLIB.STKBAL SET AUD_ENTTYP = 'PT'", nil))
	f.becomes("1/stkbal", "ok")
}

func TestQuietHoursRaiseNothing(t *testing.T) {
	t.Parallel()
	zone, err := time.LoadLocation("Asia/Kolkata")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now().In(zone)
	f := newFixture(t, 1, fmt.Sprintf("interval: 100ms\ntime_zone: %s\nquiet_hours: %s-%s", zone, now.Add(-time.Hour).Format("15:04"), now.Add(time.Hour).Format("15:04")))
	f.must(f.store(1).SetFaults(t.Context(), site.Faults{Down: true}))
	f.run("run", "--once")
	if _, err := f.Run(t.Context(), "run", "--once", "--site", "1"); err == nil {
		t.Error("a site that is named was not polled")
	}
	p := f.start()
	f.becomes("1/stkbal", "quiet")
	f.reports(p, `ccdgen_site_quiet{site="1"}`, 1)
	f.answers(p, "healthz", 200)
	if polls := f.metrics(p)[`ccdgen_polls_total{result="failed"}`]; polls > 0 {
		t.Errorf("%v polls in quiet hours", polls)
	}
}

func TestStatusNoticesARestore(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, "")
	f.must(f.store(1).Workload.Fill(t.Context(), 70))
	f.run("run", "--once")
	f.DB.Script(t, "UPDATE ccdgen_progress SET version = 1 WHERE job = 'stkbal'; DELETE FROM ccdgen_progress WHERE job = 'cusmst'")
	status := f.status()
	if a, b, c := status["1/stkbal"].State, status["1/cusmst"].State, status["1/stkprc"].State; a != "needs repair" || b != a || c == a {
		t.Errorf("got %s, %s and %s", a, b, c)
	}
}

func TestOutlivesMySQL(t *testing.T) {
	t.Parallel()
	db := rig.MySQL(t)
	f := fixtureOn(t, db, 1, "interval: 100ms")
	link, dsn := db.Proxy(t)
	f.DSN = dsn
	away := func(string) proxy.Action { return proxy.Action{Cut: true} }

	// It is away at the start too, for one try.
	link.SetRule(func(statement string) proxy.Action {
		link.SetRule(nil)
		return away(statement)
	})
	p := f.start()
	if !strings.Contains(p.Log(), "cannot start yet") {
		t.Error("the first try did not fail")
	}
	f.answers(p, "readyz", 200)
	link.SetRule(away)
	f.reports(p, "ccdgen_mysql_up", 0)
	f.answers(p, "readyz", 503)
	f.answers(p, "livez", 200)
	f.must(f.store(1).Workload.Run(t.Context(), 50))
	link.SetRule(nil)
	f.endsEqual()
	f.answers(p, "healthz", 200)
}

func TestAMissingOrDeadRunStaysNotPolled(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2, "interval: 100ms\nstall_after: 1s")
	f.run("run", "--once")
	f.run("status")
	p := f.start("--site", "1")
	f.freshens(1, "stkbal")
	f.becomes("2/stkbal", "not polled")
	_ = p.End(syscall.SIGKILL)
	f.run("run", "--once")
	f.becomes("1/stkbal", "not polled")

	f.must(f.Deploy(2, "stall_after: 1s\nschedules:\n  - {group: store, when: manual}"))
	f.run("status")
}

func TestAPollThatWorksMovesItsDueTimeOn(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, "")
	f.Options = "?latency=1s"
	f.must(f.Deploy(1, "target_connections: 6"))
	f.must(f.store(1).Workload.Fill(t.Context(), 70))
	f.start()
	f.eventually("the site is recorded", func() bool { return f.count("SELECT COUNT(*) FROM ccdgen_site") > 0 })
	if f.count("SELECT COUNT(*) FROM ccdgen_site WHERE polled_at IS NULL AND due_at > UTC_TIMESTAMP()") != 1 {
		t.Error("nothing was heard of the first poll until it ended")
	}
}

func TestNewCodeTakesBackANoticeOfDrift(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, "")
	f.run("run", "--once")
	var table string
	f.must(f.DB.QueryRowContext(t.Context(), "SELECT SUBSTRING_INDEX(targets, ',', 1) FROM ccdgen_status WHERE job = 'stkbal'").Scan(&table))
	const drift, undrift = "ADD COLUMN extra INT NULL", "DROP COLUMN extra"
	for _, c := range []struct {
		alter, hash string
		warned      bool
	}{{drift, "code_hash", true}, {undrift, "code_hash", true}, {drift, "'old'", true}, {undrift, "'old'", false}} {
		f.DB.Script(t, "ALTER TABLE "+table+" "+c.alter+"; UPDATE ccdgen_site SET code_hash = "+c.hash)
		f.run("run", "--once")
		if warning := f.status()["1/stkbal"].Warning; (warning != "") != c.warned {
			t.Errorf("%+v: the warning is %q", c, warning)
		}
	}
}

func TestAReloadWhileMySQLIsAwayAtTheStart(t *testing.T) {
	t.Parallel()
	db := rig.MySQL(t)
	f := fixtureOn(t, db, 1, "")
	link, dsn := db.Proxy(t)
	f.DSN = dsn
	var back atomic.Bool
	link.SetRule(func(string) proxy.Action { return proxy.Action{Cut: !back.Load()} })

	p := f.App().Start(t.Context(), "run")
	defer func() { _ = p.End(syscall.SIGKILL) }()
	f.eventually("run waits", func() bool { return strings.Contains(p.Log(), "cannot start yet") })
	f.must(p.Signal(syscall.SIGHUP))
	back.Store(true)
	f.freshens(1, "stkbal")
	f.must(p.End(syscall.SIGTERM))
}
