package lookups

import (
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	reuse "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/reuse/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// reusing runs a test on each server, with a loaded shop whose unique values pass from row to row.
func reusing(t *testing.T, test func(*shop)) {
	t.Parallel()
	for _, flavor := range []server.Flavor{server.MySQL, server.MariaDB} {
		t.Run(string(flavor), func(t *testing.T) {
			t.Parallel()
			test(newReusing(t, rig.Shared(t, flavor)))
		})
	}
}

func newReusing(t *testing.T, db *rig.Database) *shop {
	s := &shop{Rig: rig.New(t, fixtures.Project("reuse", reuse.Project(reuse.Hooks{})), db)}
	s.Must(db.CreateOwnTables(t.Context(), s.Project.Dir))
	s.Settings = "verify_settle: 1ms\n"
	s.AddSite("1", "store")
	s.App(0, "setup")
	s.App(0, "run --once")
	s.App(0, "load")
	return s
}

func TestRowsTradeAUniqueValueBesideALookedUpID(t *testing.T) {
	reusing(t, func(s *shop) {
		s.change(0, `INSERT INTO CAT VALUES ('A'); INSERT INTO PAGE VALUES (1, 'A', 'x', 'p1'), (2, 'A', 'y', 'p2')`)
		s.change(0, `UPDATE PAGE SET SLUG = CASE ID WHEN 1 THEN 'y' ELSE 'x' END`)
	})
}

func TestAMarkedRowWithALookedUpIDInAUniqueKeyGivesUpAnotherValue(t *testing.T) {
	reusing(t, func(s *shop) {
		s.change(0, `INSERT INTO CAT VALUES ('A'); INSERT INTO PAGE VALUES (1, 'A', 'x', 'p1')`)
		s.change(0, `DELETE FROM PAGE; INSERT INTO PAGE VALUES (2, 'A', 'y', 'p1')`)
	})
}

func TestAMarkedRowGivesUpOnlyTheValueThatIsTaken(t *testing.T) {
	reusing(t, func(s *shop) {
		s.change(0, `INSERT INTO ITEM VALUES (1, 'saw', 'e1')`)
		s.change(0, `DELETE FROM ITEM; INSERT INTO ITEM VALUES (2, 'axe', 'e1')`)
		s.Want("SELECT sku, ean FROM products WHERE itemno = 1", "saw NULL")
	})
}

func TestAKeyReturnsWhileALiveRowHasItsOldValue(t *testing.T) {
	reusing(t, func(s *shop) {
		s.change(0, `INSERT INTO CUST VALUES (1, 'a')`)
		s.change(0, `DELETE FROM CUST; INSERT INTO CUST VALUES (2, 'a')`)
		s.change(0, `INSERT INTO CUST VALUES (1, 'b')`)
	})
}

func TestRowsTradeAValueThatIsUniqueAmongLiveRows(t *testing.T) {
	reusing(t, func(s *shop) {
		s.change(0, `INSERT INTO CUST VALUES (1, 'a'), (2, 'b')`)
		s.change(0, `UPDATE CUST SET MAIL = CASE ID WHEN 1 THEN 'b' ELSE 'a' END`)
	})
}

func TestRowsWithOneValueAreMarkedInOneSecond(t *testing.T) {
	reusing(t, func(s *shop) {
		s.change(0, `INSERT INTO VEND VALUES (1, 'a'), (2, 'a')`)
		s.change(0, `DELETE FROM VEND`)
		s.Want("SELECT mail, deleted_at IS NULL FROM vendors", "a 0, a 0")
	})
}

func TestAMarkedRowGivesUpItsValueToAnotherWriter(t *testing.T) {
	reusing(t, func(s *shop) {
		s.change(0, `INSERT INTO STAFF VALUES (1, 'a')`)
		s.change(0, `DELETE FROM STAFF`)
		s.change(0, `INSERT INTO AGENT VALUES (1, 'a')`)
	})
}

func TestAKeyChangesOntoAMarkedKeyInAnotherCase(t *testing.T) {
	reusing(t, func(s *shop) {
		s.change(0, `INSERT INTO CAT VALUES ('x'), ('y')`)
		s.change(0, `DELETE FROM CAT WHERE CODE = 'x'`)
		s.change(0, `UPDATE CAT SET CODE = 'X'`)
	})
}

func TestRowsTradeAUniqueLookedUpID(t *testing.T) {
	reusing(t, func(s *shop) {
		s.change(0, `INSERT INTO CAT VALUES ('A'), ('B'); INSERT INTO BANNER VALUES (1, 'A'), (2, 'B')`)
		s.change(0, `UPDATE BANNER SET CAT = CASE ID WHEN 1 THEN 'B' ELSE 'A' END`)
	})
}

func TestRowsTradeTwoUniqueValuesAtOnce(t *testing.T) {
	reusing(t, func(s *shop) {
		s.change(0, `INSERT INTO ITEM VALUES (1, 'a', 'e1'), (2, 'b', 'e2')`)
		s.change(0, `UPDATE ITEM SET SKU = CASE ITEMNO WHEN 1 THEN 'b' ELSE 'a' END, EAN = CASE ITEMNO WHEN 1 THEN 'e2' ELSE 'e1' END`)
	})
}

func TestAValueThatIsUniqueWithItsFlagIsDeletedTwiceAndReturns(t *testing.T) {
	reusing(t, func(s *shop) {
		s.change(0, `INSERT INTO MEMBER VALUES (1, 'a')`)
		s.change(0, `DELETE FROM MEMBER; INSERT INTO MEMBER VALUES (2, 'a')`)
		s.change(0, `DELETE FROM MEMBER; INSERT INTO MEMBER VALUES (3, 'a')`)
		s.change(0, `INSERT INTO MEMBER VALUES (1, 'b'), (2, 'c')`)
		s.Want("SELECT mail, active FROM members ORDER BY id", "b 1, c 1, a 1")
	})
}

func TestACheckThatRefusesAParkedValueIsNamedAsTheCause(t *testing.T) {
	reusing(t, func(s *shop) {
		s.DB.Script(s.T, `ALTER TABLE pages ADD CONSTRAINT pages_path CHECK (path LIKE 'p%')`)
		s.change(0, `INSERT INTO CAT VALUES ('A'); INSERT INTO PAGE VALUES (1, 'A', 'x', 'p1')`)
		s.change(1, `DELETE FROM PAGE; INSERT INTO PAGE VALUES (2, 'A', 'y', 'p1')`, "refused the spare one", "Have the CHECK or trigger accept")
		s.DB.Script(s.T, `ALTER TABLE pages DROP CONSTRAINT pages_path; ALTER TABLE pages ADD CHECK (path LIKE 'p%' OR path LIKE '~%')`)
		s.App(0, "run --once")
		s.App(0, "verify")
	})
}

func TestAPurgeSaysWhichRowsItOnlyMarked(t *testing.T) {
	reusing(t, func(s *shop) {
		s.change(0, `INSERT INTO CAT VALUES ('A'); INSERT INTO TAG VALUES ('t')`)
		s.Says(0, "site retire --purge 1", "marked 1 row of categories as deleted", "deleted 1 row from tags")
	})
}

func TestWaitingRowsNameTheirTableAndUseUpNoIDs(t *testing.T) {
	reusing(t, func(s *shop) {
		s.change(1, `INSERT INTO NOTE VALUES (1, 't', NULL), (2, 't', 'A')`, "rows wait for a lookup to find their row in tags\"")
		s.Says(1, "verify --table note --wait 0s", "to find their row in tags", "See that the other table has their rows")
		s.change(1, `INSERT INTO TAG VALUES ('t')`)
		s.App(1, "status", `rows wait for a lookup to find their row in categories\. `)
		s.Want("SELECT id, num FROM notes", "1 1")
		s.change(0, `INSERT INTO CAT VALUES ('A')`)
	})
}
