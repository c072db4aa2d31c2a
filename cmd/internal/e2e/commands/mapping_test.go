package commands

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	first "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/remap/generated/first"
	second "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/remap/generated/second"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/remap/generated/second/memo"
	third "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/remap/generated/third"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

func firstMapping() *ccd.Project { return first.Project(first.Hooks{}) }

func secondMapping() *ccd.Project {
	return second.Project(second.Hooks{Memo: func(r *memo.Row) error {
		r.Note = strings.ToUpper(r.Note)
		return nil
	}})
}

// withoutRules makes a project look as the first release generated it.
func withoutRules(p *ccd.Project) *ccd.Project {
	for _, job := range p.Groups[0].Jobs {
		job.Tables[0].Rules = ""
	}
	return p
}

// remapShop is a deployment of the fixture remap.
type remapShop struct{ *rig.Rig }

// newRemapShop has rows from before capture began, and is not loaded.
func newRemapShop(t *testing.T, db *rig.Database) remapShop {
	s := remapShop{rig.Deployed(t, fixtures.Project("remap", firstMapping()), db)}
	s.Settings = "interval: 20ms\nverify_settle: 10ms\nlisten: 127.0.0.1:0\n"
	s.SQL(`INSERT INTO ITEM VALUES (1, 10, 'nut'), (2, 20, 'bolt'); INSERT INTO RATE VALUES (1, 1), (2, 2); INSERT INTO MEMO VALUES (1, 'hi');
		DELETE FROM CCDLIB.ITEM; DELETE FROM CCDLIB.RATE; DELETE FROM CCDLIB.MEMO`)
	return s
}

func loadedRemapShop(t *testing.T) remapShop {
	t.Parallel()
	s := newRemapShop(t, rig.MySQL(t))
	s.App(0, "load")
	s.App(0, "run --once")
	return s
}

func (s remapShop) deploy(p *ccd.Project) { s.Project.Jobs = p }

// reads checks a job's state, and whether the manual's query trusts it.
func (s remapShop) reads(job, state string, canTrust int) {
	s.T.Helper()
	s.App(0, "status --json --table "+job, `"state": "`+state+`"`)
	s.trusted(job, canTrust)
}

func (s remapShop) trusted(job string, want int) {
	s.T.Helper()
	s.Want(canTrust("S001", job), fmt.Sprint(want))
}

func canTrust(site, job string) string {
	return "SELECT COALESCE(MAX(lag_seconds) < 120, FALSE) AS can_trust FROM ccdgen_freshness WHERE site = '" + site + "' AND job = '" + job + "'"
}

// forgetMappings leaves the progress as the first release stores it.
func (s remapShop) forgetMappings() {
	s.DB.Script(s.T, "UPDATE ccdgen_progress SET state = JSON_REMOVE(state, '$.tables[0].mapping')")
}

func TestALoadedTableGetsANewTargetFilterAndHook(t *testing.T) {
	s := loadedRemapShop(t)
	before := s.App(0, "--version")
	s.deploy(secondMapping())
	s.App(0, "setup")
	s.App(0, "status --table item", "not loaded", "another mapping")
	s.trusted("item", 0)
	s.App(0, "run --once", "its mapping has changed, so it is reconciled")
	s.Want("SELECT name FROM products ORDER BY id", "nut, bolt")
	s.Want("SELECT id FROM rate", "2")
	s.Want("SELECT note FROM memo", "HI")
	s.reads("item", "ok", 1)
	if s.App(0, "--version") == before {
		t.Error("the code hash is the same")
	}

	// Rolling back is a change too: the first target has missed this.
	s.SQL("DELETE FROM ITEM WHERE ID = 1")
	s.App(0, "run --once")
	s.deploy(withoutRules(firstMapping()))
	s.App(0, "run --once")
	s.Equal()
}

func TestTheCodeHashCoversAHooksVersion(t *testing.T) {
	t.Parallel()
	r := rig.New(t, fixtures.Project("remap", firstMapping()), nil)
	before := r.App(0, "--version")
	r.Project.Jobs.Groups[0].Jobs[2] = secondMapping().Groups[0].Jobs[2]
	if r.App(0, "--version") == before {
		t.Error("the code hash is the same")
	}
}

func TestLoadAndRepairTakeUpANewMapping(t *testing.T) {
	s := loadedRemapShop(t)
	s.deploy(secondMapping())
	s.App(0, "setup")
	s.App(0, "load --table item")
	s.App(0, "verify --repair --table rate --table memo")
	for _, job := range []string{"item", "rate", "memo"} {
		s.reads(job, "ok", 1)
	}
	s.App(0, "verify")
}

func TestANewKeyAndNewShapes(t *testing.T) {
	s := loadedRemapShop(t)
	s.DB.Script(t, `INSERT INTO ccdgen_note VALUES ('S001', 'item', 'waiting', REPEAT('x', 16), '[]');
		UPDATE ccdgen_note SET digest = UNHEX(LEFT(SHA2(source_key, 256), 32));
		UPDATE ccdgen_progress SET state = JSON_SET(state, '$.tables[0].waiting', 1) WHERE job = 'item';
		ALTER TABLE item DROP PRIMARY KEY, ADD PRIMARY KEY (site_id, code)`)
	s.SQL("UPDATE ITEM SET CODE = 30 WHERE ID = 2")
	s.deploy(third.Project(third.Hooks{}))
	s.App(0, "setup")
	s.App(0, "run --once")
	s.Want("SELECT id, code FROM item ORDER BY id", "1 10, 2 30")
	s.Want("SELECT COUNT(*) FROM ccdgen_note WHERE table_name = 'item'", "0")
	s.Want("SELECT id FROM rate_R ORDER BY id", "1, 2")
	s.reads("item", "ok", 1)
}

func TestANarrowerFilterIsHeldUntilItIsApproved(t *testing.T) {
	s := loadedRemapShop(t)
	for id := 3; id < 200; id++ {
		s.SQL(fmt.Sprintf("INSERT INTO RATE VALUES (%d, 1)", id))
	}
	s.App(0, "run --once")
	s.deploy(secondMapping())
	s.App(0, "setup")
	out := s.App(1, "run --once", "the reconcile after a change of mapping would delete at least 198 of the site's 199 rows")
	s.Want("SELECT COUNT(*) FROM rate", "199")
	s.trusted("rate", 0)
	s.App(0, regexp.MustCompile(`run: (approve[^"\n]*)`).FindStringSubmatch(out)[1])
	s.App(0, "run --once")
	s.Want("SELECT id FROM rate", "2")
	s.reads("rate", "ok", 1)
}

func TestProgressWithoutAMappingIsAdopted(t *testing.T) {
	s := loadedRemapShop(t)
	s.forgetMappings()
	s.DB.Script(t, "UPDATE item SET name = 'untouched'; DELETE FROM rate")
	s.App(0, "run --once")
	s.Want("SELECT DISTINCT name FROM item", "untouched")
	s.Want("SELECT id FROM rate ORDER BY id", "1, 2")
	s.reads("item", "ok", 1)

	// The new target has a row of the site, but the job's record names the old one.
	s.forgetMappings()
	s.deploy(secondMapping())
	s.App(1, "run --once --table item")
	s.App(0, "setup")
	s.forgetMappings()
	s.DB.Script(t, `INSERT INTO products VALUES ('S001', 1, 10, 'old');
		UPDATE ccdgen_progress SET state = '{"tables":[{"name":"item","loaded":true}]}' WHERE job = 'item'`)
	s.App(0, "run --once --table item")
	s.Want("SELECT name FROM products ORDER BY id", "nut, bolt")
}

func TestTheEarlierOfTwoProgramsGivesWay(t *testing.T) {
	s := loadedRemapShop(t)
	earlier := s.Start(t.Context(), "run --table memo")
	s.SQL("INSERT INTO MEMO VALUES (2, 'one')")
	s.Await("the earlier program is at work", func() bool { return s.InMySQL("SELECT COUNT(*) FROM memo") == "2" })
	s.deploy(secondMapping())
	s.App(0, "load --table memo")
	s.SQL("INSERT INTO MEMO VALUES (3, 'two')")
	s.Await("it stops", func() bool { return strings.Contains(earlier.Output(), "another mapping has taken the table over") })
	s.Want("SELECT note FROM memo ORDER BY id", "HI, ONE")

	// As its remedy says, a restart takes the table back.
	s.deploy(firstMapping())
	s.Start(t.Context(), "run --table memo")
	s.Await("the first mapping is back", func() bool { return s.InMySQL("SELECT note FROM memo ORDER BY id") == "hi, one, two" })
}

func TestATableThatSetupMakesAgainIsLoadedAgain(t *testing.T) {
	s := loadedRemapShop(t)
	s.DB.Script(t, "DROP TABLE item")
	s.App(0, "setup", "created item")
	s.reads("item", "loading", 0)
	s.reads("rate", "ok", 1)
	s.App(0, "run --once")
	s.Equal()
}

func TestALoadTakesUpItsMappingThoughTheEarlierProgramEndsItsReconcile(t *testing.T) {
	s := loadedRemapShop(t)
	s.deploy(secondMapping())
	var link *proxy.Proxy
	link, s.Target = s.DB.Proxy(t)
	// The load's first commit stores its reconcile, and its second would take up the mapping.
	var commits atomic.Int64
	link.SetRule(func(statement string) proxy.Action {
		if strings.Contains(statement, "/* lock */") && commits.Add(1) == 2 {
			s.DB.Script(t, "UPDATE ccdgen_progress SET version = version + 1, state = JSON_REMOVE(state, '$.tables[0].walk') WHERE job = 'memo'")
		}
		return proxy.Action{}
	})
	s.App(0, "load --table memo")
	s.Want("SELECT note FROM memo", "HI")
}
