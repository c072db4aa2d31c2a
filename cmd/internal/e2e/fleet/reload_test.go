package fleet

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
)

func TestAReloadAppliesTheTimeoutToMySQL(t *testing.T) {
	t.Parallel()
	const settings = "target_connections: 6\ninterval: 100ms\ntimeout: "
	f := newFixture(t, 1, "")
	f.must(f.Deploy(1, settings+"1h"))
	p := f.start()
	f.reports(p, sitesPolled, 1)
	f.must(f.store(1).Workload.Run(t.Context(), 20))
	f.endsEqual()

	f.must(f.Deploy(1, settings+"500ms"))
	f.must(p.Signal(syscall.SIGHUP))
	f.eventually("the reload", func() bool { return strings.Contains(p.Log(), "msg=reloaded") })

	// A poll's read waits for this lock for as long as the timeout lets it.
	locker, err := f.DB.Conn(t.Context())
	f.must(err)
	defer func() { f.must(locker.Close()) }()
	before := len(p.Log())
	_, err = locker.ExecContext(t.Context(), "LOCK TABLES ccdgen_progress WRITE")
	f.must(err)
	f.eventually("a poll gives up on MySQL", func() bool { return strings.Contains(p.Log()[before:], "MySQL") })
	_, err = locker.ExecContext(t.Context(), "UNLOCK TABLES")
	f.must(err)

	f.must(f.store(1).Workload.Run(t.Context(), 20))
	f.endsEqual()
	f.must(p.End(syscall.SIGTERM))
}

func TestASiteThatAReloadAddsIsJudgedFromThen(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		t.Parallel()
		const settings = "target_connections: 6\ninterval: 200ms\nstall_after: 10m"
		f := fixtureOn(t, db, 2, "")
		f.must(f.store(2).SetFaults(t.Context(), site.Faults{Down: true}))
		f.must(f.Deploy(1, settings))
		p := f.start()
		f.becomes("1/stkbal", "ok")
		f.DB.Script(t, "UPDATE ccdgen_lease SET taken_at = taken_at - INTERVAL 1 DAY")

		f.must(f.Deploy(2, settings))
		f.must(p.Signal(syscall.SIGHUP))
		f.eventually("the site is unreachable", func() bool {
			metrics := f.metrics(p)
			if metrics[`ccdgen_site_attention{site="2",state="not polled"}`] > 0 {
				t.Fatal("the new site is not polled before it was due")
			}
			return metrics[`ccdgen_site_attention{site="2",state="unreachable"}`] > 0
		})
		if since := f.status()["2/stkbal"].Since; time.Since(since) > time.Hour {
			t.Errorf("it is down since %v", since)
		}

		// Later polls leave the time as it is.
		const first = `'$."(site)".first'`
		f.DB.Script(t, "UPDATE ccdgen_site SET polled_at = NULL, checks = JSON_REPLACE(checks, "+first+", 1000 * (UNIX_TIMESTAMP() - 7200))")
		f.must(p.Signal(syscall.SIGHUP))
		f.eventually("another poll", func() bool { return f.count("SELECT COUNT(polled_at) FROM ccdgen_site WHERE site = '2'") == 1 })
		if since := f.status()["2/stkbal"].Since; time.Since(since).Round(time.Hour) != 2*time.Hour {
			t.Errorf("after another reload, it is down since %v", since)
		}
	})
}

func TestAReloadDoesNotHideAMissingShard(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2, "")
	f.must(f.Deploy(2, "target_connections: 6\ninterval: 200ms\nstall_after: 10m"))
	p := f.start("--site", "1")
	f.becomes("1/stkbal", "ok")
	f.DB.Script(t, "UPDATE ccdgen_lease SET taken_at = taken_at - INTERVAL 1 DAY")
	f.must(p.Signal(syscall.SIGHUP))
	f.eventually("the reload", func() bool { return strings.Contains(p.Log(), "msg=reloaded") })
	f.eventually("the page to say that nobody polls the other site", func() bool {
		_, page, err := p.Get("site.json?id=2")
		return err == nil && strings.Contains(page, `"state":"not polled"`)
	})
}
