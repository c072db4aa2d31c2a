package guest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	files "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/files/generated"
	viaIdentity "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/sources/generated/identity"
	viaJournal "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/sources/generated/journal"
	viaScan "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/sources/generated/scan"
	viaSQLRep "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/sources/generated/sqlrep"
	viaTimestamp "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/sources/generated/timestamp"
	viaTrigger "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/sources/generated/trigger"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fleet"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

func TestFiftyIdleStoresWriteUnderAKilobyteOfBinaryLogASecond(t *testing.T) {
	t.Parallel()
	const stores, rounds = 50, 4
	ctx := t.Context()
	db, private := rig.Private(t, server.MySQL, server.Logged())
	f := &fleet.Fleet{Binary: rig.Binary(t, "cmd/retail"), Dir: t.TempDir(), DB: db, Stores: stores}
	rig.Must(t, f.Create(ctx, "interval: 1s"))
	for _, command := range []string{"load", "pause --table stkprc"} {
		_, err := f.Run(ctx, strings.Fields(command)...)
		rig.Must(t, err)
	}
	p, err := f.Start(ctx)
	rig.Must(t, err)
	defer func() { _ = p.End(syscall.SIGKILL) }()

	// after gives the end of the log once there have been so many more rounds of polls.
	after := func(rounds int) int64 {
		var first float64
		rig.Await(t, "the stores are polled", func() bool {
			metrics, err := p.Metrics()
			rig.Must(t, err)
			polls := metrics[`ccdgen_polls_total{result="reached"}`]
			if first == 0 {
				first = polls
			}
			time.Sleep(200 * time.Millisecond)
			return polls >= first+float64(rounds*stores)
		})
		at, err := private.LogPosition(ctx)
		rig.Must(t, err)
		return at.Offset
	}
	// A machine that holds polls up for seconds has their sites written, so the best of a few stretches counts.
	var aRound int64
	end := after(2)
	for range 4 {
		start := end
		end = after(rounds)
		aRound = (end - start) / rounds
		t.Logf("%d bytes for a round of polls", aRound)
		if aRound < 1000 {
			break
		}
	}
	if aRound >= 1000 {
		t.Errorf("a round of polls, one a second, writes %d bytes", aRound)
	}
	fresh := db.Texts(t, "SELECT COUNT(*) FROM ccdgen_freshness WHERE lag_seconds < 8")
	if got, want := rig.Spell(fresh), fmt.Sprint(stores*(fleet.Tables-1)); got != want {
		t.Errorf("%s jobs are fresh, want %s", got, want)
	}
}

// sourcesBy holds the fixture sources by the name of its feed.
var sourcesBy = map[string]*ccd.Project{
	"identity": viaIdentity.Project(viaIdentity.Hooks{}), "timestamp": viaTimestamp.Project(viaTimestamp.Hooks{}),
	"trigger": viaTrigger.Project(viaTrigger.Hooks{}), "sqlrep": viaSQLRep.Project(viaSQLRep.Hooks{}),
	"journal": viaJournal.Project(viaJournal.Hooks{}), "scan": viaScan.Project(viaScan.Hooks{}),
}

// chain is a deployment of the fixture sources, whose stores are numbered from 1 and loaded.
type chain struct{ *rig.Rig }

func newChain(t *testing.T, db *rig.Database, feed string, stores int) chain {
	c := chain{rig.New(t, fixtures.Project("sources", sourcesBy[feed]), db)}
	c.Settings = "interval: 100ms\nverify_settle: 1ms\nlisten: 127.0.0.1:0\n"
	for n := range stores {
		id := fmt.Sprint(n + 1)
		c.AddStore(id, c.Path("sites", id+".db"), filepath.Join(c.Project.Dir, "schemas", feed+".yaml"))
	}
	c.App(0, "setup")
	if feed == "trigger" {
		c.App(0, "capture start")
	}
	c.App(0, "run --once")
	c.App(0, "load")
	return c
}

// freshAt gives the least freshness of the jobs that meet a condition, or "" if one has none.
func (c chain) freshAt(where string) string {
	return c.InMySQL("SELECT COALESCE(MIN(COALESCE(CAST(fresh_at AS CHAR), '')), '') FROM ccdgen_freshness WHERE " + where)
}

// freshens waits until the jobs are fresh as of now.
func (c chain) freshens(where string) {
	c.T.Helper()
	now := c.InMySQL("SELECT UTC_TIMESTAMP(6)")
	c.Await("jobs are fresh: "+where, func() bool { return c.freshAt(where) > now })
}

// stored sums up every control table that is not meant to change while nothing happens.
func (c chain) stored() string {
	return c.InMySQL("CHECKSUM TABLE ccdgen_site, ccdgen_status, ccdgen_progress, ccdgen_binding, ccdgen_note, ccdgen_failure")
}

// settles waits until the jobs grow fresher while only pulses and leases are written.
func (c chain) settles(where string) {
	c.T.Helper()
	c.Await("idle polls write no row of their own", func() bool {
		before := c.stored()
		c.freshens(where)
		return c.stored() == before
	})
}

func TestNoFeedWritesWhileIdle(t *testing.T) {
	t.Parallel()
	for feed := range sourcesBy {
		t.Run(feed, func(t *testing.T) {
			t.Parallel()
			c := newChain(t, rig.MySQL(t), feed, 1)
			c.Settings += "drift_interval: 300ms\n"
			c.Start(t.Context(), "run")
			c.SQL(`INSERT INTO ORD#HDR VALUES (1, 'A')`)
			c.settles("TRUE")
			c.Want("SELECT COUNT(*) FROM orders", "1")
			c.App(0, "status")
		})
	}
	t.Run("folder", func(t *testing.T) {
		t.Parallel()
		c := chain{rig.New(t, fixtures.Project("files", files.Project(files.Hooks{})), rig.MySQL(t))}
		c.Settings = "interval: 100ms\n"
		c.List("1", "store", "files:spool", "")
		c.Must(os.Mkdir(c.Path("spool"), 0o700))
		c.App(0, "setup")
		c.App(0, "load --declare")
		c.Start(t.Context(), "run")
		c.settles("TRUE")
	})
}

func TestAPulseSpeaksOnlyForJobsThatArePolled(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		t.Parallel()
		c := newChain(t, db, "identity", 3)
		c.Settings += "stall_after: 3s\n"
		run := c.Start(t.Context(), "run")
		c.settles("TRUE")

		c.Must(c.Sites["2"].SetFaults(t.Context(), site.Faults{Hung: true}))
		c.Must(c.Sites["3"].SetAuthorized(t.Context(), "APPLIB.ITEM", false))
		c.Must(c.Sites["3"].Script(t.Context(), "INSERT INTO ITEM (ITEM#, NAME) VALUES (X'42202020', X'42'); DELETE FROM ITEM", nil))
		c.App(0, "pause --site 1 --table item")
		stopped := c.InMySQL("SELECT UTC_TIMESTAMP(6)")
		const healthy = "site <> '2' AND job <> 'item'"
		c.freshens(healthy)
		c.Await("the hung site is late", func() bool {
			p := c.Start(t.Context(), "status --site 2")
			return p.Wait() == 1 && strings.Contains(p.Stdout(), "not polled")
		})
		c.freshens(healthy)
		c.Want("SELECT site, job FROM ccdgen_freshness WHERE NOT ("+healthy+") AND (fresh_at IS NULL OR fresh_at > '"+stopped+"')", "")
		c.App(0, "status --site 1", "paused")

		c.Must(c.Sites["2"].SetFaults(t.Context(), site.Faults{}))
		run.Stop()
		c.Want("SELECT COUNT(*) FROM ccdgen_pulse", "0")
	})
}

func TestAPulseHonoursWhatOthersWrite(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), "identity", 2)
	c.Start(t.Context(), "run")
	c.settles("TRUE")

	c.App(0, "load --site 1")
	c.freshens("TRUE")
	c.App(0, "site rebind 1")
	c.freshens("site = '2'")
	c.Want("SELECT COUNT(fresh_at) FROM ccdgen_freshness WHERE site = '1'", "0")
	c.App(0, "verify --repair --site 1")
	c.settles("TRUE")

	// MySQL goes back to when a site that has since hung followed the pulse.
	c.DB.Script(t, "CREATE TABLE old_pulse SELECT * FROM ccdgen_pulse; CREATE TABLE old_site SELECT * FROM ccdgen_site")
	c.Must(c.Sites["1"].SetFaults(t.Context(), site.Faults{Hung: true}))
	hung := c.InMySQL("SELECT UTC_TIMESTAMP(6)")
	c.freshens("site = '2'")
	c.DB.Script(t, "START TRANSACTION; REPLACE ccdgen_site SELECT * FROM old_site; REPLACE ccdgen_pulse SELECT * FROM old_pulse; COMMIT")
	c.freshens("site = '2'")
	c.Want("SELECT COUNT(*) FROM ccdgen_freshness WHERE site = '1' AND fresh_at > '"+hung+"'", "0")
	c.Must(c.Sites["1"].SetFaults(t.Context(), site.Faults{}))
}

// writesEveryPoll waits until the sites' own rows are fresh as of now, as 0.1.0 needs them.
func (c chain) writesEveryPoll() {
	c.T.Helper()
	for range 2 {
		now := c.InMySQL("SELECT UTC_TIMESTAMP(6)")
		c.Await("polls are written", func() bool { return c.InMySQL("SELECT MIN(polled_at) FROM ccdgen_site") > now })
	}
}

func TestPollsAreWrittenInFullBesideTheFirstRelease(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), "identity", 1)
	c.Start(t.Context(), "run")
	c.settles("TRUE")
	c.DB.Script(t, "INSERT INTO ccdgen_lease VALUES (REPEAT('A', 26), TRUE, '', '1', UTC_TIMESTAMP(), UTC_TIMESTAMP() + INTERVAL 1 HOUR)")
	c.writesEveryPoll()
	c.DB.Script(t, "DELETE FROM ccdgen_lease WHERE standby")
	c.settles("TRUE")
}

func TestTheViewOfTheFirstReleaseStaysTrueUntilSetupRenewsIt(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), "identity", 1)
	dump := rig.ReadFile(t, rig.Path("cmd/internal/e2e/upgrade/testdata/v1/mysql.sql"))
	view, _, _ := strings.Cut(dump[strings.Index(dump, "CREATE VIEW `ccdgen_freshness`"):], "\n")
	c.DB.Script(t, "DROP TABLE ccdgen_pulse; DROP VIEW ccdgen_freshness; "+view)
	const remedy = "Run setup as a user who also has DROP on the view"

	for _, step := range []string{"check", "setup"} {
		c.App(0, step, remedy)
		run := c.Start(t.Context(), "run")
		c.writesEveryPoll()
		c.freshens("TRUE")
		c.App(0, "status")
		run.Stop()
	}

	// The grants now go by table, and the new one has none.
	grants := "REVOKE SELECT, INSERT, UPDATE, DELETE ON * FROM %[1]s; GRANT DROP ON ccdgen_freshness TO %[1]s;"
	for _, table := range c.DB.Texts(t, "SHOW TABLES") {
		if table[0] != "ccdgen_pulse" {
			grants += "GRANT SELECT, INSERT, UPDATE, DELETE ON " + table[0] + " TO %[1]s;"
		}
	}
	c.DB.Script(t, fmt.Sprintf(grants, c.DB.Name))
	c.App(0, "check", remedy)
	c.App(0, "status")
	c.DB.Script(t, "GRANT SELECT, INSERT, UPDATE, DELETE ON ccdgen_pulse TO "+c.DB.Name)
	if said := c.App(0, "setup") + c.App(0, "check"); strings.Contains(said, remedy) {
		t.Error(said)
	}
	c.Start(t.Context(), "run")
	c.settles("TRUE")
}
