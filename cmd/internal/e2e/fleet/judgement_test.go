package fleet

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
)

// The page, status, health and metrics must say the same in each of these.

func TestPausedAndUnloadedAreCountedApartFromProblems(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 3, "interval: 200ms\nstate_dir: elsewhere")
	f.DB.Script(t, "DELETE FROM ccdgen_progress WHERE site = '2'")
	f.must(f.Deploy(3, "interval: 200ms"))
	f.run("pause", "--site", "1", "--table", "stkbal")
	f.must(f.store(1).Workload.Fill(t.Context(), 300))
	p := f.start()
	b := openBrowser(t, p.URL)
	b.becomes("all('.tile').map((node) => node.ariaLabel)", "1: paused,2: not loaded,3: on time")
	b.becomes(total("rows queued, not known for 1 job"), "unknown")
	b.want("["+total("need attention")+","+total("paused")+","+total("not loaded")+"]", "0,1,1")
	b.want("one('#problems').innerText", "")
	rig.Contains(t, b.text("#notices"), "Run resume", "Run load")

	if s := f.status()["1/stkbal"]; s.Backlog != nil || !slices.Equal(s.Marks, []string{"paused"}) {
		t.Errorf("got %+v", s)
	}
	rig.Contains(t, f.run("status"), " ?  ", "paused: 1, not loaded: 1")
	f.answers(p, "healthz", 200)
	f.reports(p, `ccdgen_sites_marked{mark="paused"}`, 1)
	f.reports(p, `ccdgen_sites_marked{mark="not loaded"}`, 1)
	if rows, has := f.metrics(p)[`ccdgen_site_backlog_rows{site="1"}`]; has && rows == 0 {
		t.Error("the metrics take the paused table's backlog for 0")
	}
}

// With these, only a judgement that needs no time limit can end the tests' waits.
const patient = "interval: 200ms\nstall_after: 1h\ntimeout: 1h"

func TestAHungStoreIsMarkedAndHasAHistory(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2, patient)
	p := f.start()
	b := openBrowser(t, p.URL+"#site=2")
	f.freshens(2, "stkbal")
	before := time.Now().Add(-5 * time.Second)
	f.must(f.store(2).SetFaults(t.Context(), site.Faults{Hung: true}))

	s := f.becomes("2/stkbal", "no answer")
	if s.Since.Before(before.Add(-time.Minute)) || time.Since(s.Since) < 3*time.Second || s.Backlog != nil {
		t.Errorf("it hangs since about %v, and has %+v", before, s)
	}
	f.reports(p, `ccdgen_site_attention{site="2",state="no answer"}`, 1)
	f.answers(p, "healthz", 503)
	f.answers(p, "readyz", 200)
	b.shows("#problems", "the site has not answered")
	for _, place := range []string{"#problems", "#detail"} {
		b.await(fmt.Sprintf("Math.abs(Date.parse(one('%s time').dateTime) / 1000 - %d) < 3", place, s.Since.Unix()))
	}
	b.shows(tileOf("2"), "no answer")

	f.must(f.store(2).SetFaults(t.Context(), site.Faults{}))
	f.becomes("2/stkbal", "ok")
	f.answers(p, "healthz", 200)
	for _, chart := range []string{"#history", "#detail"} {
		// It has risen and fallen.
		b.await(`((lags) => Number(lags[1]) + 2 < Number(lags[2]))(one('` + chart + ` figcaption').innerText.match(/: (\d+) s, and at most (\d+) s/))`)
		b.want("one('"+chart+" path').getBBox().height > 0", "true")
	}
}

func TestAReadOnlyMySQLIsNamedThoughNothingCanBeWritten(t *testing.T) {
	t.Parallel()
	db, mysql := rig.Private(t, server.MySQL, server.Options{})
	f := fixtureOn(t, db, 2, patient)
	p := f.start()
	b := openBrowser(t, p.URL)
	f.freshens(1, "stkbal")
	f.must(mysql.SetReadOnly(t.Context(), true))
	f.must(f.store(2).SetFaults(t.Context(), site.Faults{Down: true}))

	// The server judges a mark and its lag at one moment, so a slow machine cannot part them.
	const isOverlooked = `all('.tile [data-mark="on time"]').some((node) => !/lag \d s$/.test(node.title))`
	isMarked := "all('" + tileOf("1") + " i').every((node) => node.title.includes(': failing,'))"
	b.await(isMarked + " || " + isOverlooked)
	if b.value(isMarked) != "true" {
		t.Fatalf("a job is on time after 10 s with no write: %s", b.value("all('.tile i').map((node) => node.title)"))
	}
	b.shows(tileOf("1"), "failing")
	b.shows("#problems", "MySQL is read-only")
	b.shows(tileOf("2"), "unreachable")
	f.reports(p, `ccdgen_site_attention{site="1",state="failing"}`, 1)
	f.answers(p, "healthz", 503)
	if s := f.becomes("1/stkbal", "failing"); s.Error != "MySQL is read-only" {
		t.Errorf("got %+v", s)
	}
	if page := b.text("main"); strings.Contains(page, "Start run") {
		t.Errorf("the process that runs says:\n%s", page)
	}

	f.must(mysql.SetReadOnly(t.Context(), false))
	f.must(f.store(2).SetFaults(t.Context(), site.Faults{}))
	b.becomes(total("need attention"), "0")
	f.becomes("1/stkbal", "ok")
}

func TestAStoreThatIsBehindShowsSinceWhen(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, patient+"\ncatch_up_rate: 1")
	// The changes are an hour old, and take longer to apply than any wait of the test.
	rows := make([]string, 500)
	for i := range rows {
		rows[i] = fmt.Sprintf("('ABC', '%d')", i)
	}
	f.must(f.store(1).Script(t.Context(), "INSERT INTO STRLIB.STKBAL (LINECODE, ITEM#) VALUES "+strings.Join(rows, ", "), nil))
	began := time.Now().Add(-time.Hour)
	f.must(f.store(1).Script(t.Context(), "UPDATE CCDLIB.STKBAL SET AUD_TS = CURRENT TIMESTAMP - 1 HOUR", nil))
	b := openBrowser(t, f.start().URL+"#site=1")

	b.shows("#notices", "changes are applied, but later than the schedule allows")
	b.shows(tileOf("1"), "late 6")
	// It gains half an hour, which does not move the time at which it fell behind.
	f.must(f.store(1).Script(t.Context(), "UPDATE CCDLIB.STKBAL SET AUD_TS = CURRENT TIMESTAMP - 30 MINUTES", nil))
	b.shows(tileOf("1"), "late 30")
	b.want(total("need attention"), "0")
	for _, place := range []string{"#notices .cause", `.job[aria-label="stkbal"]`} {
		b.shows(place, "behind")
		shown := fmt.Sprintf("one('%s time')", place)
		since, err := time.Parse(time.RFC3339, b.value(shown+".dateTime"))
		f.must(err)
		if since.Sub(began).Abs() > time.Minute {
			t.Errorf("%s is behind since %v, want %v", place, since, began)
		}
		b.want(fmt.Sprintf("one('%s .since').innerText.endsWith(new Date(%s.dateTime).toLocaleTimeString())", place, shown), "true")
	}
}

func TestLagIsJudgedAgainstEachJobsSchedule(t *testing.T) {
	t.Parallel()
	later := time.Now().UTC().Add(6 * time.Hour).Format("4 15")
	f := newFixture(t, 2, "interval: 200ms\ntime_zone: UTC\nschedules:\n  - {table: cusmst, when: \""+later+" * * *\"}")
	f.run("run", "--once")
	// Store 1 had its nightly turn, and store 2 has missed one.
	f.DB.Script(t, `UPDATE ccdgen_site SET checks = '{}';
		UPDATE ccdgen_status SET fresh_at = UTC_TIMESTAMP() - INTERVAL IF(site = '1', 17, 20) HOUR, succeeded_at = fresh_at`)
	p := f.start("--site", "1")
	b := openBrowser(t, p.URL+"#filter=1")
	b.becomes("one('.tile').ariaLabel", "1: on time")
	f.eventually("the lag is that of the others", func() bool {
		lag, has := f.metrics(p)[`ccdgen_site_lag_seconds{site="1"}`]
		return has && lag < 3600
	})
	status := f.status()
	if s := status["1/cusmst"]; *s.LagSeconds < 16*3600 || !slices.Equal(s.Marks, []string{"on time"}) {
		t.Errorf("got %+v", s)
	}
	b.filter("2 cusmst")
	b.becomes("one('.tile').ariaLabel", "2: late 18 h")
	b.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "forced-colors", "value": "active"}}}, nil)
	rig.Contains(t, b.text(tileOf("2")), ">", "late 18 h")

	f.run("site", "retire", "2")
	b.await(total("longest lag") + ".endsWith(' s')")
}

func TestRejectsShowTheirTableCountAndReason(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2, "interval: 200ms\non_bad_row: reject")
	f.must(f.store(1).Script(t.Context(), badDate+", ('ABC', 'secret2', 1269999)", nil))
	f.must(f.store(2).Script(t.Context(), badDate, nil))
	p := f.start()
	b := openBrowser(t, p.URL+"#site=1")
	b.shows("#problems", "2 sites · stkbal · 3 rows")
	b.shows("#detail", "2 rows of stkbal rejected: column SBSLDT: a value is")
	b.want("all('#problems strong').length", "1")
	status, _ := f.Run(t.Context(), "status")
	rig.Contains(t, status, "site 1: 2 rejected: table stkbal: column SBSLDT")
	if said := status + b.text("body"); strings.Contains(said, "secret") || strings.Contains(said, "1269999") {
		t.Errorf("a row's value shows:\n%s", said)
	}
}

func TestOnlyAChildThatGoesOnWaitingRaisesAnAlarm(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, "interval: 1h\nschedules: [{group: store, when: 200ms}]")
	p := f.start()
	b := openBrowser(t, p.URL)
	f.must(f.store(1).Script(t.Context(), "INSERT INTO STRLIB.ORDDTL (ORDER#, ODSEQ#) VALUES (1, 1)", nil))
	// The deployment's interval gives its parent an hour.
	f.eventually("the child waits", func() bool { return f.count("SELECT COUNT(*) FROM ccdgen_note WHERE note = 'waiting'") == 1 })
	f.becomes("1/orddtl", "behind")
	b.refreshes()
	b.want(total("need attention"), "0")
	f.answers(p, "healthz", 200)

	f.must(f.Deploy(1, "target_connections: 6\ninterval: 200ms"))
	f.must(p.Signal(syscall.SIGHUP))
	f.becomes("1/orddtl", "waiting")
	b.shows("#problems", "store_order_line_order")
	f.answers(p, "healthz", 503)
}

func TestARunOfOneTableSeesItsStoreHang(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, patient)
	p := f.start("--table", "store_stock")
	f.freshens(1, "stkbal")
	f.must(f.store(1).SetFaults(t.Context(), site.Faults{Hung: true}))
	f.becomes("1/stkbal", "no answer")
	f.answers(p, "healthz", 503)
	f.must(f.store(1).SetFaults(t.Context(), site.Faults{}))
}
