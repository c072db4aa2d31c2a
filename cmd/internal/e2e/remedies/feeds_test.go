package remedies

import (
	"os"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	filesjobs "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/files/generated"
	journaljobs "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/journal/shop/generated"
	sqlrepjobs "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/sqlrep/generated"
	triggerjobs "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/trigger/shop/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

var (
	triggerShop = fixtures.Project("trigger/shop", triggerjobs.Project(triggerjobs.Hooks{}))
	sqlrepShop  = fixtures.Project("sqlrep", sqlrepjobs.Project(sqlrepjobs.Hooks{}))
	filesShop   = fixtures.Project("files", filesjobs.Project(filesjobs.Hooks{}))
)

func TestRemediesOfTriggers(t *testing.T) {
	deploy := func(t *testing.T) *rig.Rig {
		r := rig.New(t, triggerShop, rig.MySQL(t))
		r.AddSite("S001", "store")
		r.SQL("INSERT INTO ITEM VALUES ('A', 'a', 1)")
		return r
	}
	setUp := app(0, "setup")
	started := then(setUp, app(0, "capture start"), app(0, "run --once"))
	change := atSite("UPDATE ITEM SET QTY = 2")
	kept := func(r *rig.Rig) { r.AtSite("SELECT SKU, NAME FROM ITEM", "A a") }
	followFaults(t, deploy, kept, []fault{
		{name: "not-started", cause: setUp, shownBy: "check", remedy: `has not been started\s+Remedy: Run: (` + words + `)`},
		{
			name: "trigger-is-gone", cause: then(started, atSite("DROP TRIGGER CCDLIB.CDC_ITEM_U"), change),
			shownBy: "run --once", remedy: `Run: (` + words + `)\. The table is then reconciled`,
		},
		{
			name: "other-triggers", cause: then(started, change, uncaptured("UPDATE CCDLIB.CDC_ITEM SET CDC_LAYOUT = 'other'")),
			shownBy: "run --once", remedy: `If this lasts, run: (` + words + `)`,
		},
		{
			name: "mysql-was-lost", cause: then(started, change, inMySQL("DELETE FROM ccdgen_progress"), setting("state_dir: other")),
			shownBy: "run --once", remedy: `loss of MySQL, run: (` + words + `)`,
		},
		{
			name: "change-table-not-journaled", cause: then(started, cl("ENDJRNPF FILE(CCDLIB/CDC_ITEM)")),
			shownBy: "check", remedy: `Run (STRJRNPF FILE\(CCDLIB.*)`,
		},
		{
			name: "change-table-retyped", cause: then(started, change, atSite("ALTER TABLE CCDLIB.CDC_ITEM ALTER COLUMN QTY SET DATA TYPE DECIMAL(5, 2)")),
			byHand:  app(0, "capture stop --force"),
			shownBy: "capture start", remedy: `Run (capture stop) for every subscriber, with --force if changes are queued, and then (` + words + `)`,
		},
	})
}

// journaled gives a deployment that reads a journal, and has an order.
func journaled(t *testing.T) *rig.Rig {
	r := rig.New(t, fixtures.Project("journal/shop", journaljobs.Project(journaljobs.Hooks{})), rig.MySQL(t))
	r.AddSite("1", "store")
	r.SQL("INSERT INTO ORDER_HEADER VALUES (1, 1, 'kept')")
	r.App(0, "setup")
	r.App(0, "run --once")
	return r
}

func TestRemediesOfAJournal(t *testing.T) {
	standby := cl("CHGJRN JRN(APPLIB/QSQJRN) JRNSTATE(*STANDBY)")
	change := atSite("UPDATE ORDER_HEADER SET TOTAL = 2")
	minimize := cl("CHGJRN JRN(APPLIB/QSQJRN) JRNRCV(*GEN) MINENTDTA(*FILE)")
	emptyReceipt := inMySQL("UPDATE ccdgen_progress SET receipt = ''")
	kept := func(r *rig.Rig) { r.Want("SELECT id, note FROM order_header", "1 kept") }
	followFaults(t, journaled, kept, []fault{
		{name: "on-standby", cause: then(standby, change), gap: true, shownBy: "run --once", remedy: `Run (CHGJRN [^.]*)\. Its tables are then reconciled`},
		{name: "check-finds-standby", cause: then(standby, change), gap: true, shownBy: "check", remedy: `Run (CHGJRN \S* JRNSTATE\S*\))`},
		{name: "receivers-are-deleted", cause: then(cl("CHGJRN JRN(APPLIB/QSQJRN) DLTRCV(*YES)"), change), shownBy: "check", remedy: `Run (CHGJRN .*)`},
		{
			name: "journaling-was-ended", cause: then(cl("ENDJRNPF FILE(APPLIB/ORDER_HEADER)"), change),
			shownBy: "run --once", remedy: `Run (STRJRNPF [^,]*), or`,
		},
		{name: "journal-minimizes", cause: minimize, shownBy: "check", remedy: `Run (CHGJRN .*)`},
		{
			name: "entry-is-minimized", cause: then(minimize, change),
			shownBy: "run --once", remedy: `Run (CHGJRN [^.]*)\..* run: (` + words + `)`,
		},
		{
			name:    "entry-of-another-format",
			cause:   then(uncaptured("ALTER TABLE ORDER_HEADER ADD COLUMN RUSH INT"), change, uncaptured("ALTER TABLE ORDER_HEADER DROP COLUMN RUSH")),
			shownBy: "run --once", remedy: `If the file has changed, run (ccdgen introspect) and go generate.* run: (` + words + `)`,
		},
		{
			name: "receipt-is-damaged", cause: then(change, inMySQL("UPDATE ccdgen_progress SET receipt = LEFT(receipt, 3)")), byHand: emptyReceipt,
			shownBy: "run --once", remedy: `Empty the receipt column.*, then run (` + words + `)`,
		},
		{
			name: "receipt-of-another-feed", cause: then(change, inMySQL("UPDATE ccdgen_progress SET receipt = X'01'")), byHand: emptyReceipt,
			shownBy: "run --once", remedy: `empty the receipt column.*, then run (` + words + `)`,
		},
	})
}

func TestCheckAndCaptureAskForSetup(t *testing.T) {
	t.Parallel()
	r := rig.New(t, triggerShop, rig.MySQL(t))
	r.AddSite("S001", "store")
	r.App(1, "check", `control tables are not there yet\s+Remedy: Run setup\n`, `some tables are not there yet\s+Remedy: Run setup\n`)
	r.App(0, printed(t, r.App(1, "capture start"), `Run:? (setup)`))
	r.App(0, "capture start")
	if output := r.App(0, "check"); strings.Contains(output, "setup\n") {
		t.Errorf("check still says\n%s", output)
	}

	r.SQL("INSERT INTO ITEM VALUES ('A', 'a', 1)")
	r.App(0, printed(t, r.App(1, "capture stop"), `Run (run --once) first`))
	r.Equal()
	r.App(0, "capture stop")
	r.AtSite("SELECT SKU FROM ITEM", "A")
}

func TestARowThatIsSentAgainSettlesItsReject(t *testing.T) {
	t.Parallel()
	r := rig.New(t, filesShop, rig.MySQL(t))
	r.Settings = "on_bad_row: reject"
	r.List("S001", "store", "files:spool", "")
	r.Must(os.Mkdir(r.Path("spool"), 0o700))
	r.App(0, "setup")
	hire := func(id, name string) string {
		return `"2026-03-01 09:00:00","0","I","APP",,,"` + id + `","` + name + "\"\n"
	}
	r.Write("spool/STAFF.D2026060.T090000000", hire("1", "Ann")+hire("2", strings.Repeat("x", 21)))
	r.App(1, "run --once")

	status := say(r, "status")
	list := r.App(0, printed(t, status, `See (rejects list)\. Have the rows sent again`))
	r.Write("spool/STAFF.D2026060.T100000000", hire("2", "Bob"))
	say(r, "run --once")
	r.App(0, printed(t, status, `then run (rejects discard)`)+" "+printed(t, list, `(?m)^(\d+) `))
	r.App(0, "status")
	r.Want("SELECT id, name FROM staff ORDER BY id", "1 Ann, 2 Bob")
}

func TestSetupCreatesAHistoryThatIsGone(t *testing.T) {
	t.Parallel()
	r := rig.Deployed(t, sqlrepShop, rig.MySQL(t))
	r.SQL(`CREATE TABLE ASN.IBMSNAP_PRUNE_SET (APPLY_QUAL CHAR(18), SET_NAME CHAR(18), SYNCHTIME TIMESTAMP, SYNCHPOINT CHAR(10) FOR BIT DATA);
		INSERT INTO ASN.IBMSNAP_PRUNE_SET VALUES ('WEB', 'STOCK', NULL, X'00000000000000000000'); INSERT INTO STOCK VALUES (1, 1)`)
	r.App(0, "run --once")
	r.DB.Script(t, "DROP TABLE stock_history")
	r.SQL("INSERT INTO STOCK VALUES (2, 2)")
	r.App(0, printed(t, r.App(1, "run --once"), `Or run (setup), which creates it empty`))
	r.App(0, "run --once")
	r.Want("SELECT id FROM stock ORDER BY id", "1, 2")
	r.Want("SELECT COUNT(*) FROM stock_history", "1")
}
