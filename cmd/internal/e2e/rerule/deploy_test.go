package rerule

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	after "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/rerule/generated/after"
	before "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/rerule/generated/before"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

// Each row of VAL has a value for one rule, so that no rule's repair hides that of another.
const (
	sourceRows = `INSERT INTO VAL (K, BORN) VALUES (1, 10203); INSERT INTO VAL (K, LIVE) VALUES (2, 'Y'); INSERT INTO VAL (K, PRICE) VALUES (3, 1500);
		INSERT INTO VAL (K, CODE) VALUES (4, '  A'); INSERT INTO VAL (K, QTY) VALUES (5, 0); INSERT INTO VAL (K, SEEN) VALUES (6, '2024-05-06-12.00.00');
		INSERT INTO VAL (K, NAME) VALUES (7, 'Ab'); INSERT INTO VAL (K, BRAND) VALUES (8, 'AC');
		INSERT INTO CON VALUES (1); INSERT INTO CKEY VALUES (1); INSERT INTO FIL VALUES (1), (2); INSERT INTO SCO VALUES (1);
		INSERT INTO STA VALUES (1, 0), (2, 0); INSERT INTO DEL VALUES (1), (2), (3); INSERT INTO MARK VALUES (1), (2); INSERT INTO PAD VALUES ('  A');
		INSERT INTO LST VALUES (1); INSERT INTO WRA VALUES (1); INSERT INTO WRB VALUES (2); INSERT INTO REN VALUES (1);
		INSERT INTO CARD VALUES (1, '11112222'), (2, '33334444')`
	values       = "SELECT CONCAT('<', CONCAT_WS('', born, live, price, code, qty, UNIX_TIMESTAMP(seen), title, brand_id), '>') FROM val ORDER BY k"
	valuesBefore = "<2001-02-03>, <1>, <15.000>, <  A>, <0>, <1714996800>, <AB>, <1>"
	valuesAfter  = "<2003-02-01>, <0>, <1.500>, <A>, <>, <1714964400>, <ab>, <2>"
)

func TestMain(m *testing.M) {
	if err := os.Setenv("CCDGEN_MASK_KEY", strings.Repeat("k", 32)); err != nil {
		panic(err)
	}
	m.Run()
}

func generated(t *testing.T, name string) map[string][]byte {
	return generate(t, rig.ReadFile(t, input(name+".yaml")))
}

func deployed(t *testing.T, db *rig.Database, p *ccd.Project) *rig.Rig {
	r := rig.New(t, fixtures.Project("rerule", p), db)
	r.Settings = "verify_settle: 1ms\n"
	r.Must(db.CreateOwnTables(t.Context(), r.Project.Dir))
	return r
}

// loaded gives a store that a program has loaded. It captures every table of after.yaml.
func loaded(t *testing.T, db *rig.Database, p *ccd.Project) *rig.Rig {
	r := deployed(t, db, p)
	machine := r.AddStore("1", r.Path("site.db"), input("after.yaml"))
	r.Must(machine.ScriptUncaptured(t.Context(), sourceRows, nil))
	r.App(0, "setup")
	r.App(0, "load")
	r.SQL("DELETE FROM DEL WHERE K = 1; DELETE FROM MARK WHERE K = 1; DELETE FROM CARD WHERE K = 1")
	r.App(0, "run --once")
	r.Want(values, valuesBefore)
	return r
}

// deploy runs another program once, which must reconcile just the tables that the summary says it does.
func deploy(r *rig.Rig, p *ccd.Project, said map[string]string) {
	r.T.Helper()
	r.Project.Jobs = p
	r.App(0, "setup")
	out := r.App(0, "run --once")
	for _, job := range p.Groups[0].Jobs {
		for _, table := range job.Tables {
			notice := regexp.MustCompile(`its mapping has changed.* table=` + table.Name + ` `)
			if notice.MatchString(out) != strings.Contains(said[table.Name], byRun) {
				r.T.Errorf("of %s the summary says\n%s\nand run says\n%s", table.Name, said[table.Name], out)
			}
		}
	}
}

func TestRowsFollowTheRulesAsTheSummarySays(t *testing.T) {
	t.Parallel()
	old, now := generated(t, "before"), generated(t, "after")
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		r := loaded(t, db, before.Project(before.Hooks{}))
		db.Script(t, "INSERT INTO sco VALUES (15)")
		said := summarize(t, old, now)
		// holds checks a claim of the summary, and the rows that it speaks of.
		holds := func(pkg, claim, query, rows string) {
			t.Helper()
			rig.Contains(t, said[pkg], claim)
			r.Want(query, rows)
		}
		const (
			stamps = "SELECT k, created_at IS NOT NULL, updated_at IS NOT NULL FROM sta ORDER BY k"
			marks  = "SELECT k, deleted_at IS NOT NULL, active FROM mark ORDER BY k"
			cards  = "SELECT pan FROM card ORDER BY k"
			met    = "SELECT k, origin FROM met ORDER BY k"
		)

		deploy(r, after.Project(after.Hooks{}), said)
		holds("val", byRun, values, valuesAfter)
		holds("con_table", byRun, "SELECT owner FROM con", "jde")
		holds("ckey", "the rows with the old value stay", "SELECT list FROM ckey ORDER BY list", "1, 2")
		holds("fil", "deletes the rows that fail it", "SELECT k FROM fil", "2")
		holds("sco", "deletes those that come into it", "SELECT k FROM sco", "1")
		holds("del", "do not come back", "SELECT k FROM del ORDER BY k", "2, 3")
		holds("mark", "nothing clears a mark", marks, "1 1 0, 2 0 1")
		holds("card", "masks the live rows, but any old column that is kept, a history, rejects and rows marked as deleted keep", cards, "11112222, 4444")
		holds("pad", "inserts another, with a new id", "SELECT id > 1, k FROM pad", "1 A")
		holds("lst_archive", "listing added; `setup` creates its MySQL table, and `run` fills it", "SELECT k FROM archive", "1")
		holds("wrb", "it writes met beside wra", met, "1 1")
		rig.Contains(t, said["renamed"], "is not loaded: run `load`")
		r.App(0, "status --table renamed", "not loaded")
		r.App(0, "load --table renamed --table wrb")
		holds("wrb", "`load` fills", met, "1 1, 2 2")
		r.SQL("UPDATE STA SET V = 1 WHERE K = 2; DELETE FROM DEL WHERE K = 2; INSERT INTO SCO VALUES (12)")
		r.App(0, "run --once")
		holds("sta", "when one of its values next changes", stamps, "1 0 0, 2 0 1")
		r.Want("SELECT k FROM del WHERE deleted_at IS NOT NULL", "2")
		r.App(0, "verify")

		said = summarize(t, now, old)
		r.SQL("DELETE FROM SCO WHERE K = 12")
		deploy(r, before.Project(before.Hooks{}), said)
		holds("val", byRun, values, valuesBefore)
		holds("con_table", byRun, "SELECT owner FROM con", "erp")
		holds("fil", byRun, "SELECT k FROM fil ORDER BY k", "1, 2")
		holds("sco", "rows that leave it stay", "SELECT k FROM sco ORDER BY k", "1, 12")
		holds("card", "from the last 4 characters to none", cards, "11112222, 33334444")
		holds("del", "deletes for good", "SELECT k FROM del", "3")
		holds("lst_archive", "listing removed; its MySQL table stays", "SELECT k FROM archive", "1")
		holds("wrb", "its rows stay in met", met, "1 1, 2 2")
		r.App(1, "verify --table wra", `extra\s+K=2`)
		r.App(0, "verify --repair --table wra")
		holds("wra", "`verify --repair` removes them", met, "1 1")
		r.App(0, "verify")
	})
}

func TestCodeOfTheFirstReleaseNeedsARepairByHand(t *testing.T) {
	t.Parallel()
	released, files := before.Project(before.Hooks{}), generated(t, "before")
	for _, job := range released.Groups[0].Jobs {
		job.Tables[0].Rules = ""
	}
	files["val/job.go"] = regexp.MustCompile(`(?m)^(\t+Rules:|//\t).*\n`).ReplaceAll(files["val/job.go"], nil)
	said := summarize(t, files, generated(t, "after"))["val"]
	rig.Contains(t, said, "`run` may miss a change", "run `verify --repair`")
	if strings.Contains(said, "date of column") {
		t.Errorf("the earlier date rule is not known, and the summary is\n%s", said)
	}

	r := loaded(t, rig.MySQL(t), released)
	r.Project.Jobs = after.Project(after.Hooks{})
	r.App(0, "run --once --table val")
	r.Want(values, valuesBefore)
	r.App(0, "verify --repair --table val")
	r.Want(values, valuesAfter)
}

func TestASiteOfFilesNeedsARefresh(t *testing.T) {
	t.Parallel()
	const filed = "SELECT k, mark FROM filed ORDER BY k"
	const refresh = `"2026-03-01 09:00:00","0","I","APP","0"` + "\n" + `"2026-03-01 09:00:00","0","I","APP","1"` + "\n"
	r := deployed(t, rig.MySQL(t), before.Project(before.Hooks{}))
	r.Must(os.Mkdir(r.Path("spool"), 0o700))
	r.List("2", "depot", "files:spool", "")
	r.App(0, "setup")
	r.App(0, "load --declare")
	r.Write("spool/FIL.D2026060.T090000000", refresh)
	r.App(0, "run --once")

	rig.Contains(t, summarize(t, generated(t, "before"), generated(t, "after"))["filed"], "rewrites rows and removes none, then run `load --declare`")
	r.Project.Jobs = after.Project(after.Hooks{})
	r.App(0, "run --once")
	r.App(0, "status", "not loaded")
	r.Want(filed, "0 a, 1 a")
	r.Write("spool/FIL.D2026061.T090000000", strings.ReplaceAll(refresh, "03-01", "03-02"))
	r.App(0, "run --once")
	r.App(0, "load --declare")
	r.App(0, "status --json", `"state": "ok"`)
	r.Want(filed, "0 a, 1 b")
}
