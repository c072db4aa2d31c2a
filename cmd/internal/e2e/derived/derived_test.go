package derived

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	files "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/derived/generated/files"
	journal "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/derived/generated/journal"
	liveaudit "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/derived/generated/liveaudit"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/derived/generated/liveaudit/shelf"
	scan "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/derived/generated/scan"
	sqlrep "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/derived/generated/sqlrep"
	trigger "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/derived/generated/trigger"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

func newShop(t *testing.T, db *rig.Database, jobs *ccd.Project) *rig.Rig {
	r := rig.New(t, fixtures.Project("derived", jobs), db)
	r.Must(db.CreateOwnTables(t.Context(), r.Project.Dir))
	r.Settings = "verify_settle: 1ms\n"
	return r
}

// deployed is a shop that has been set up, whose site captures as the named config says.
func deployed(t *testing.T, db *rig.Database, name string, jobs *ccd.Project) *rig.Rig {
	r := newShop(t, db, jobs)
	r.AddStore("1", r.Path("site.db"), filepath.Join(r.Project.Dir, "schemas", name+".yaml"))
	r.App(0, "setup")
	if name == "trigger" {
		r.App(0, "capture start")
	}
	r.App(0, "run --once")
	return r
}

const (
	products = "SELECT erp_id, name, slug, state, price, unit_price, is_packed, changed_at FROM products ORDER BY erp_id"
	bolt     = "1 Bolt M6 bolt--m6 active 12.35 4.12 1 2024-02-29 09:30:05"
)

func TestEachFeedGivesTheSameValues(t *testing.T) {
	t.Parallel()
	for name, jobs := range map[string]*ccd.Project{
		"ccdgen": liveaudit.Project(liveaudit.Hooks{}), "journal": journal.Project(journal.Hooks{}), "scan": scan.Project(scan.Hooks{}),
		"trigger": trigger.Project(trigger.Hooks{}), "sqlrep": sqlrep.Project(sqlrep.Hooks{}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := deployed(t, rig.MySQL(t), name, jobs)
			r.SQL(`INSERT INTO ITEM VALUES (1, 'Bolt', 'M6', 'S', 123500, 3, 124060, 93005), (2, 'Nut', '', 'S', 100, 1, 0, 0),
				(3, 'tester', '', '', 1, 0, 0, 0)`)
			r.App(0, "run --once")
			r.Want(products, bolt+", 2 Nut nut--- active 0.01 0.01 0 NULL")

			r.SQL("UPDATE ITEM SET STKT = 'O' WHERE ITM = 2; UPDATE ITEM SET DSC1 = 'Test' WHERE ITM = 1")
			r.App(0, "run --once")
			r.Want(products, "2 Nut nut--- obsolete 0.01 0.01 0 NULL")
			r.App(0, "verify")
		})
	}
}

func TestAFileNeedsNoPad(t *testing.T) {
	t.Parallel()
	r := newShop(t, rig.MySQL(t), files.Project(files.Hooks{}))
	r.List("1", "store", "files:spool", "")
	r.Write("spool/ITEM.D2026060.T090000000.R000001",
		`"2026-03-01 09:00:00","0","I","APP",,,,,,,,,"1","Bolt","M6","S","123500","3","124060","93005"`+"\n")
	r.App(0, "setup")
	r.App(0, "run --once")
	r.Want(products, bolt)
}

func TestLoadVerifyAndRepairShareTheExpressions(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		r := deployed(t, db, "ccdgen", liveaudit.Project(liveaudit.Hooks{}))
		r.Must(r.Site.ScriptUncaptured(t.Context(), `INSERT INTO ITEM VALUES (1, 'Bolt', 'M6', 'S', 123500, 3, 124060, 93005);
			INSERT INTO ITEM (ITM, DSC1, PACK) VALUES (2, 'A', 1), (3, 'B', 1)`, nil))
		r.App(0, "load")
		r.App(0, "verify")
		r.App(0, "check")

		db.Script(t, "UPDATE products SET unit_price = 4.11 WHERE erp_id = 1")
		r.App(1, "verify", "unit_price")
		r.App(0, "verify --repair")

		// The two trade their values of a second unique key.
		r.SQL("UPDATE ITEM SET DSC1 = CASE ITM WHEN 2 THEN 'B' ELSE 'A' END WHERE ITM > 1")
		r.App(0, "run --once")
		r.Want(products, bolt+", 2 B b----- active 0.00 0.00 0 NULL, 3 A a----- active 0.00 0.00 0 NULL")

		db.Script(t, "ALTER TABLE products DROP COLUMN unit_price")
		r.App(1, "check", "unit_price")
	})
}

func TestABadRowNamesItsColumnAndNoValue(t *testing.T) {
	t.Parallel()
	r := deployed(t, rig.MySQL(t), "ccdgen", liveaudit.Project(liveaudit.Hooks{}))
	for _, c := range []struct{ change, says string }{
		{"PACK = 0", "divided by zero.*column=unit_price"},
		{"PACK = NULL", "is NULL.*column=unit_price"},
		{"UPRC = 7654321", "more fractional digits.*column=price"},
		{"UPRC = 765432100000000", "outside the range.*column=price"},
		{"UPMJ = 123765", "not a valid date.*column=changed_at"},
		{"DSC2 = '765432'", "column=name"},
		{"ITM = 99", "in the filter is divided by zero"},
	} {
		r.SQL("INSERT INTO ITEM (ITM, DSC1, PACK) VALUES (1, 'Washer', 1); UPDATE ITEM SET " + c.change)
		if out := r.App(1, "run --once", c.says); strings.Contains(out, "7654") || strings.Contains(out, "Washer") {
			t.Errorf("a value shows in %s", out)
		}
		r.SQL("DELETE FROM ITEM")
		r.App(0, "run --once")
	}

	r.Settings += "on_bad_row: reject\n"
	r.SQL("INSERT INTO ITEM (ITM, DSC1, UPRC, PACK) VALUES (1, 'Washer', 10000, 0)")
	r.App(1, "run --once")
	r.App(0, "rejects list", "unit_price")
	r.Must(r.Site.ScriptUncaptured(t.Context(), "UPDATE ITEM SET PACK = 3", nil))
	r.App(0, "rejects retry")
	r.Want("SELECT name, unit_price FROM products", "Washer 0.33")
}

func TestEachShapeAndAHookGetTheDerivedColumns(t *testing.T) {
	t.Parallel()
	r := deployed(t, rig.MySQL(t), "ccdgen", liveaudit.Project(liveaudit.Hooks{Shelf: func(row *shelf.Row) error {
		row.Label = strings.ReplaceAll(row.Label, " ", "_")
		return nil
	}}))
	r.SQL("INSERT INTO SHELF VALUES (1, 'A', 7, 'COLD'); UPDATE SHELF SET AISLE = 'BB'")
	r.App(0, "run --once")
	r.Want("SELECT label, ZONE FROM shelf", "BB_007 cold")
	r.Want("SELECT label, ZONE FROM shelf_staging", "BB_007 cold")
	r.Want("SELECT BEFORE_label, AFTER_label FROM shelf_history ORDER BY DM_ID", "NULL A__007, A__007 BB_007")
	r.App(0, "verify")

	r.App(0, "export --dir out --table shelf")
	names, err := filepath.Glob(r.Path("out", "1", "SHELF.D*"))
	if err != nil || len(names) != 1 {
		t.Fatal(names, err)
	}
	records, err := os.ReadFile(names[0])
	r.Must(err)
	rig.Contains(t, string(records), `"1",,"7",,"cold","A__007","1",,"7",,"cold","BB_007"`+"\n")
}
