package remedies

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	rekeyedjobs "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/remedies/rekeyed/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

// regenerated follows "ccdgen introspect and go generate" in a copy of the deployment's project, whose
// config has the site for its source. The new code is not compiled, so the test reads it.
func regenerated(r *rig.Rig, output string) *project {
	r.T.Helper()
	p := newProject(r.T, r.DB)
	p.take(r.Project)
	p.write("ccdgen.yaml", strings.Replace(p.read("ccdgen.yaml"), "    library: APPLIB\n", "    library: APPLIB\n    source: "+r.Site.Source()+"\n", 1))
	p.ccdgen(0, printed(r.T, output, `[Rr]un ccdgen (introspect(?: --target DSN)?) and (?:go|ccdgen) generate`))
	p.ccdgen(0, "generate")
	return p
}

func TestASiteThatHasDriftedIsReadAgain(t *testing.T) {
	t.Parallel()
	r := loaded(t, rig.MySQL(t))
	upgrade(r)
	r.Project = oldProgram
	r.SQL(insertNew)
	p := regenerated(r, r.App(1, "run --once"))

	// What the remedy has generated writes as the new program does, so that one is deployed for it.
	if p.generated("item")["apply.sql"] != rig.ReadFile(t, newProgram.Dir, "generated/item/apply.sql") {
		t.Fatalf("the new apply.sql is\n%s", p.generated("item")["apply.sql"])
	}
	r.Project = newProgram
	runAlters(t, r.DB, r.App(1, "setup"))
	r.App(0, "run --once")
	r.App(0, "verify --repair")
	r.Equal()
	survived(r)
}

func TestAJournaledFileThatHasChangedIsReadAgain(t *testing.T) {
	t.Parallel()
	r := journaled(t)
	r.SQL("ALTER TABLE ORDER_HEADER ADD COLUMN RUSH INT")
	p := regenerated(r, r.App(1, "run --once", "record format"))
	rig.Contains(t, p.generated("order_header")["apply.sql"], "rush")
	r.Want("SELECT id, note FROM order_header", "1 kept")
}

func TestATableThatIsRegisteredAgainIsReadAgain(t *testing.T) {
	t.Parallel()
	r := rig.Deployed(t, sqlrepShop, rig.MySQL(t))
	r.SQL("INSERT INTO ORDHDR VALUES (1, 1)")
	r.App(0, "run --once --table ordhdr")
	r.SQL("DROP TABLE REPL.CD_ORDHDR")
	output := r.App(1, "run --once --table ordhdr", "See that the table is registered")
	r.SQL(`CREATE TABLE REPL.CD_ORDHDR (IBMSNAP_INTENTSEQ CHAR(10) FOR BIT DATA NOT NULL,
		IBMSNAP_OPERATION CHAR(1) NOT NULL, IBMSNAP_UOWID CHAR(10) FOR BIT DATA NOT NULL, ID INT NOT NULL, XID INT, AMOUNT DECIMAL(7, 2))`)
	regenerated(r, output)
	r.App(0, "run --once --table ordhdr")
	r.Want("SELECT id, amount FROM ordhdr", "1 1.00")
}

func TestAFileWithAnotherColumnIsReadOnceTheDDLHasIt(t *testing.T) {
	t.Parallel()
	r := rig.New(t, filesShop, rig.MySQL(t))
	r.List("S001", "store", "files:spool", "")
	const record = `"2026-03-01 09:00:00","0","I","APP",,,,"1","Ann","7"` + "\n"
	file := r.Write("spool/STAFF.D2026060.T090000000", record)
	r.App(0, "setup")
	output := r.App(1, "run --once")

	p := newProject(t, r.DB)
	p.take(r.Project)
	p.write("store.sql", p.read("store.sql")+"ALTER TABLE APPLIB.STAFF ADD COLUMN GRADE INT;")
	p.ccdgen(0, printed(t, output, `run ccdgen (introspect) and`))
	p.ccdgen(0, printed(t, output, `and ccdgen (generate)`))
	rig.Contains(t, p.generated("staff")["apply.sql"], "grade")
	if rig.ReadFile(t, file) != record {
		t.Error("the file no longer waits for the new program")
	}
}

func TestAKeyThatIsNotUniqueGivesWayToAnother(t *testing.T) {
	t.Parallel()
	r := loaded(t, rig.MySQL(t))
	r.SQL("ALTER TABLE ITEM DROP PRIMARY KEY")
	uncaptured("INSERT INTO ITEM VALUES ('A', 'apricot', 2, 8)")(r)
	r.App(1, "verify", "Name a key that is unique")

	rekeyed := fixtures.Project("remedies/rekeyed", rekeyedjobs.Project(rekeyedjobs.Hooks{}))
	p := newProject(t, r.DB)
	p.take(oldProgram)
	p.ccdgen(0, "generate")
	p.take(rekeyed)
	summary := p.ccdgen(1, "diff --summary")
	runScript(t, r.DB, summary)
	r.Project = rekeyed
	r.App(0, printed(t, summary, "`(setup)` creates item"))
	r.App(0, printed(t, summary, "(?s)key changed.*filter changed.*`(run)` does it by itself")+" --once")
	r.Equal()
	r.Want("SELECT name, gone FROM item_old", "apple 7")
	r.Want("SELECT name, clicks FROM tag", "fruit 5")
}

func TestCollationsAreMendedAndReadAgain(t *testing.T) {
	t.Parallel()
	r := lax(t)
	output := r.App(0, "check")
	r.DB.Script(t, "ALTER TABLE item MODIFY sku VARCHAR(4) COLLATE utf8mb4_bin NOT NULL, MODIFY name VARCHAR(8) COLLATE utf8mb4_bin")
	for _, remedy := range []string{"Give the column utf8mb4_bin", "Convert the column to utf8mb4"} {
		job := regenerated(r, printed(t, output, "("+remedy+".*)")).generated("item")["job.go"]
		if strings.Contains(job, "_ci") {
			t.Errorf("the new program still expects an old collation:\n%s", job)
		}
	}
	r.Want("SELECT sku, name FROM item", "A café")
}

func TestGenerateRestoresSQLThatWasChangedByHand(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.take(oldProgram)
	p.ccdgen(0, "generate")
	before := p.generated("item")
	dir := filepath.Join(p.dir, "generated", "item")
	rig.WriteFile(t, filepath.Join(dir, "mine.go"), "package item\n")
	before["mine.go"] = "package item\n"

	rig.Must(t, os.Remove(filepath.Join(dir, "extract.sql")))
	rig.WriteFile(t, filepath.Join(dir, "apply.sql"), before["apply.sql"]+before["apply.sql"])
	for _, file := range []string{"extract.sql", "apply.sql"} {
		name := printed(t, before[file], `-- name: (\w+)`)
		rig.Contains(t, panicOf(func() { ccd.NamedSQL(os.DirFS(dir), file, name) }), "run go generate")
	}
	p.ccdgen(0, "generate")
	if !maps.Equal(before, p.generated("item")) {
		t.Error("the package is not as it was")
	}
}

func panicOf(f func()) (message string) {
	defer func() { message, _ = recover().(string) }()
	f()
	return ""
}
