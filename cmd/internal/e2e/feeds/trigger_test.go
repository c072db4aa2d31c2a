package feeds

import (
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	shopjobs "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/trigger/shop/generated"
	widerjobs "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/trigger/wider/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

var (
	triggerShop = fixtures.Project("trigger/shop", shopjobs.Project(shopjobs.Hooks{}))
	wider       = fixtures.Project("trigger/wider", widerjobs.Project(widerjobs.Hooks{}))
)

const (
	objects  = "SELECT TABLE_NAME FROM QSYS2.SYSTABLES WHERE TABLE_SCHEMA = 'CCDLIB' ORDER BY 1"
	triggers = "SELECT COUNT(*) FROM QSYS2.SYSTRIGGERS"
	queues   = "SELECT CDC_SUBSCRIBER, COUNT(*) FROM CCDLIB.CDC_ITEM GROUP BY CDC_SUBSCRIBER ORDER BY 1"
)

// started gives a deployment that has loaded the empty table.
func started(t *testing.T) *rig.Rig {
	t.Parallel()
	r := rig.Deployed(t, triggerShop, rig.MySQL(t))
	r.App(0, "capture start", "item: started")
	r.App(0, "run --once")
	return r
}

func TestExample(t *testing.T) {
	t.Parallel()
	r := rig.Deployed(t, triggerShop, rig.MySQL(t))
	r.SQL("INSERT INTO ITEM VALUES ('OLD', 'before', 1)")
	r.Example("how-to/use-triggers.md", "yaml", "sql")
	r.Equal()
	if got := r.InMySQL("SELECT COUNT(*) FROM item"); got != "2" {
		t.Errorf("MySQL has %s rows", got)
	}

	rig.Contains(t, rig.Section(t, "how-to/use-triggers.md", "Stop capture"), "./app capture stop\n")
	r.App(0, "capture stop")
	r.AtSite(triggers, "0")
}

func TestNothingRunsBeforeStart(t *testing.T) {
	t.Parallel()
	r := rig.Deployed(t, triggerShop, rig.MySQL(t))
	r.App(1, "run --once", "capture start")
	r.App(1, "check", "capture has not been started")
	r.App(1, "capture status", `S001 +item +stopped`)
	r.App(0, "capture stop", "already stopped")
	r.App(2, "capture start --table nothing")
	r.AtSite(objects, "")
}

func TestLoadIsNotRepeatedByTheFirstRun(t *testing.T) {
	t.Parallel()
	r := rig.Deployed(t, triggerShop, rig.MySQL(t))
	r.SQL("INSERT INTO ITEM VALUES ('A', 'a', 1)")
	r.App(0, "capture start")
	r.App(0, "load")
	r.Equal()
	r.DB.Script(t, "UPDATE item SET qty = 7")
	r.App(0, "run --once")
	r.App(1, "verify --settle 0s --wait 1s", "different")
}

func TestStartAndStopAreSafeToRepeat(t *testing.T) {
	r := started(t)
	r.AtSite(objects, "CDC_ITEM, CDC_SUBSCRIBERS, HCDC_ITEM, VCDC_ITEM, VCL_ITEM")
	r.SQL("INSERT INTO ITEM VALUES ('A', 'a', 1)")
	r.App(0, "capture start", "already started")
	r.App(0, "capture status --json", `"state": "capturing"`, `"queued": 1`)

	r.App(1, "capture stop", "1 changes have not been consumed", "--force")
	r.App(1, "capture stop --dry-run", "not been consumed")
	r.AtSite(queues, "ccdgen 1")
	r.App(0, "run --once")
	r.Equal()
	r.App(0, "capture stop", "item: stopped")
	r.App(0, "capture stop", "already stopped")
	r.AtSite(objects, "")
	r.AtSite(triggers, "0")
}

func TestDryRunIsAScriptForTheAdministrator(t *testing.T) {
	t.Parallel()
	r := rig.Deployed(t, triggerShop, rig.MySQL(t))
	r.SQL("INSERT INTO ITEM VALUES ('A', 'a', 1)")
	script := r.App(0, "capture start --dry-run", "CREATE OR REPLACE TRIGGER")
	r.AtSite(objects, "")
	r.SQL(script + "INSERT INTO ITEM VALUES ('B', 'b', 2)")
	r.App(1, "run --once", "capture start --force")
	r.App(0, "capture start --force", "already started")
	r.App(0, "capture start --dry-run", ": 0 statements")
	r.App(0, "run --once")
	r.Equal()

	script = r.App(0, "capture stop --dry-run")
	r.AtSite(triggers, "3")
	r.SQL(script)
	r.AtSite(objects, "")
	r.AtSite(triggers, "0")
}

func TestSubscribersAreIndependent(t *testing.T) {
	fast := started(t)
	fast.SQL("INSERT INTO ITEM VALUES ('A', 'a', 1)")

	slow := fast.Beside(triggerShop, "slow")
	if script := slow.App(0, "capture start --dry-run"); strings.Contains(script, "CREATE") {
		t.Errorf("a second subscriber disturbs the first:\n%s", script)
	}
	slow.App(0, "capture start")
	slow.App(0, "run --once")
	fast.SQL("INSERT INTO ITEM VALUES ('B', 'b', 2), ('C', 'c', 3); UPDATE ITEM SET SKU = 'D' WHERE SKU = 'A'")
	fast.App(0, "run --once")
	fast.Equal()
	fast.AtSite(queues, "slow 3")
	fast.App(0, "capture status", `ccdgen +0`, `slow +3 +20`)

	fast.SQL("DELETE FROM ITEM WHERE SKU = 'B'")
	fast.App(0, "capture stop --force", "triggers stay")
	fast.SQL("UPDATE ITEM SET QTY = 9 WHERE SKU = 'C'")
	fast.AtSite(queues, "slow 5")
	fast.App(1, "run --once", "ccdgen is not in CDC_SUBSCRIBERS")
	slow.App(0, "run --once")
	slow.Equal()

	fast.App(0, "capture start")
	fast.App(0, "run --once")
	fast.Equal()
	fast.App(0, "capture stop")
	slow.App(0, "capture stop")
	slow.AtSite(objects, "")
}

func TestASubscriptionBelongsToTheMySQLThatStartedIt(t *testing.T) {
	t.Parallel()
	const refusal = "not started from this MySQL"
	first := rig.Deployed(t, triggerShop, rig.MySQL(t))
	first.App(0, "capture start")
	first.App(0, "capture start", "already started")
	first.SQL("INSERT INTO ITEM VALUES ('A', 'a', 1)")

	second := first.Beside(triggerShop, "ccdgen")
	second.App(1, "capture start", refusal)
	second.App(1, "run --once", refusal)
	first.AtSite(queues, "ccdgen 1")
	first.App(0, "run --once")
	first.Equal()

	// The name is free again, and whoever had it before has no right to the next subscription.
	first.App(0, "capture stop")
	second.App(0, "capture start")
	second.SQL("INSERT INTO ITEM VALUES ('B', 'b', 2)")
	first.App(1, "run --once", refusal)
	first.App(1, "capture start", refusal)
	first.AtSite(queues, "ccdgen 1")

	first.App(0, "capture start --force", "now reads the subscription")
	first.App(0, "run --once")
	first.Equal()
}

func TestStartLeavesANewerReceiptAlone(t *testing.T) {
	r := started(t)
	const receipt = "SELECT HEX(receipt) FROM ccdgen_progress WHERE receipt <> ''"
	format := func(n string) {
		r.DB.Script(t, "UPDATE ccdgen_progress SET receipt = CONCAT(CHAR("+n+"), SUBSTRING(receipt, 2)) WHERE receipt <> ''")
	}
	format("17")
	newer := r.InMySQL(receipt)
	refused := func() {
		t.Helper()
		for _, flags := range []string{"", "--force", "--dry-run"} {
			if out := r.App(1, "capture start "+flags, "receipt has format 17.*Deploy the newer program"); strings.Contains(out, "--force") {
				t.Errorf("it advises force:\n%s", out)
			}
		}
		if got := r.InMySQL(receipt); got != newer {
			t.Fatalf("the receipt %s has become %s", newer, got)
		}
	}
	refused()
	r.App(0, "capture stop")
	refused()
	r.AtSite(objects, "")

	// The receipt of another feed, from before a change of capture kind, is replaced.
	format("32")
	r.App(0, "capture start")
	r.SQL("INSERT INTO ITEM VALUES ('A', 'a', 1)")
	r.App(0, "run --once")
	r.Equal()
}

func TestViews(t *testing.T) {
	t.Parallel()
	r := rig.Deployed(t, triggerShop, rig.MySQL(t))
	r.Settings = "batch_rows: 2"
	r.SQL("INSERT INTO ITEM VALUES ('X', 'x', 0)")
	r.App(0, "capture start")
	r.SQL(`INSERT INTO ITEM VALUES ('A', 'a', 1), ('B', 'b', 1); UPDATE ITEM SET QTY = 2 WHERE SKU = 'A';
		DELETE FROM ITEM WHERE SKU = 'B'; UPDATE ITEM SET SKU = 'Y' WHERE SKU = 'X'`)
	r.AtSite("SELECT CDC_OP, SKU, QTY FROM CCDLIB.VCDC_ITEM ORDER BY SKU", "U A 2, D B 1, D X 0, U Y 0")
	r.AtSite("SELECT CDC_OP, SKU FROM CCDLIB.VCL_ITEM ORDER BY CDC_SEQ", "I A, I B")
	r.AtSite("SELECT CDC_OP, SKU, COALESCE(CDC_OLD_QTY, -1) FROM CCDLIB.HCDC_ITEM ORDER BY CDC_SEQ", "I A -1, I B -1, U A 1, D B -1, U Y 0")
	r.App(0, "run --once")
	r.AtSite("SELECT COUNT(*) FROM CCDLIB.VCL_ITEM", "0")
}

func TestStartAfterASchemaChangeKeepsQueuedChanges(t *testing.T) {
	old := started(t)
	r := old.Beside(wider, "ccdgen")
	r.App(1, "capture start", "BIN")
	r.SQL(`INSERT INTO ITEM VALUES ('A', 'a', 1), ('B', 'b', 2), ('C', 'c', 3);
		ALTER TABLE ITEM ADD COLUMN BIN INT NOT NULL DEFAULT 7; ALTER TABLE ITEM ADD COLUMN COLOR CHAR(4) DEFAULT 'red';
		ALTER TABLE ITEM ALTER COLUMN NAME SET DATA TYPE VARCHAR(20);
		UPDATE ITEM SET SKU = 'D' WHERE SKU = 'A'; DELETE FROM ITEM WHERE SKU = 'B'`)
	r.App(1, "run --once", "capture start")
	r.App(1, "capture status", "lacks 6 columns, and 2 are too narrow")
	r.App(0, "capture start --force", "brought up to date")
	r.AtSite(queues, "ccdgen 5")
	r.SQL("INSERT INTO ITEM VALUES ('E', 'longer than eight', 5, 8, 'blue')")
	r.App(0, "run --once", "another version of the triggers")
	const rows = "SELECT GROUP_CONCAT(CONCAT_WS(' ', sku, name, bin, color, note) ORDER BY sku) FROM item"
	if got := r.InMySQL(rows); got != "C c 7 red,D a 7 red,E longer than eight 8 blue" {
		t.Errorf("MySQL has %s", got)
	}

	// The optional column arrives. Until the next start, the triggers leave it out.
	r.SQL("ALTER TABLE ITEM ADD COLUMN NOTE CHAR(4)")
	r.App(0, "run --once")
	r.SQL("UPDATE ITEM SET NOTE = 'new' WHERE SKU = 'C'")
	r.App(0, "run --once")
	r.Equal()
	r.App(0, "capture start", "brought up to date")
	r.SQL("UPDATE ITEM SET NOTE = 'next' WHERE SKU = 'D'")
	r.AtSite("SELECT NOTE FROM CCDLIB.CDC_ITEM", "next")
	r.App(0, "run --once")
	r.Equal()
}

func TestStartRefusesATypeThatQueuedChangesMayNotSurvive(t *testing.T) {
	r := started(t)
	r.SQL("ALTER TABLE CCDLIB.CDC_ITEM ALTER COLUMN QTY SET DATA TYPE DECIMAL(5, 2)")
	r.App(1, "capture start", "column QTY.*capture stop")
	r.App(0, "capture stop")
	r.App(0, "capture start")
}

func TestObjectsOfOthersAreLeftAlone(t *testing.T) {
	for _, name := range []string{"CDC_ITEM", "CDC_SUBSCRIBERS", "VCL_ITEM"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.Deployed(t, triggerShop, rig.MySQL(t))
			r.SQL("CREATE TABLE CCDLIB." + name + " (SKU CHAR(4))")
			r.App(1, "capture start", name+" exists and is not ccdgen's")
			r.App(1, "capture stop --force", name+" exists and is not ccdgen's")
			r.AtSite(objects, name)
		})
	}
}

func TestTheChangeTableMustBeJournaled(t *testing.T) {
	r := started(t)
	r.App(0, "check")
	rig.Must(t, r.Site.SetJournaled(t.Context(), "CCDLIB.CDC_ITEM", false))
	r.App(1, "check", "commitment control", `STRJRNPF FILE\(CCDLIB/CDC_ITEM\)`)
	r.SQL("DROP TRIGGER CCDLIB.CDC_ITEM_I")
	r.App(1, "capture start", "STRJRNPF", "--force")
	r.AtSite(triggers, "2")
	r.App(0, "capture start --force")

	// A table that has no journal cannot be under commitment control.
	rig.Must(t, r.Site.SetJournaled(t.Context(), "ITEM", false))
	r.App(0, "check")
}
