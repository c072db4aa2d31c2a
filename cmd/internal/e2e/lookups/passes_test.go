package lookups

import (
	"regexp"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

func TestADeleteIsNotLostWhenItsParentGaveUpItsCode(t *testing.T) {
	reusing(t, func(s *shop) {
		s.change(0, `INSERT INTO ITEM VALUES (1, 'saw', 'e1'), (2, 'axe', 'e2'); INSERT INTO STOCK VALUES ('saw', 5), ('axe', 7)`)
		s.SQL(`DELETE FROM ITEM WHERE ITEMNO = 1; INSERT INTO ITEM VALUES (3, 'saw', 'e3')`)
		s.App(0, "run --once")
		s.change(0, `DELETE FROM STOCK WHERE SKU = 'saw'`)
		s.Want("SELECT qty FROM stock", "7")
	})
}

func TestALoadSparesTheStockOfAProductOutsideItsWritersScope(t *testing.T) {
	reusing(t, func(s *shop) {
		s.change(0, `INSERT INTO ITEM VALUES (1, 'saw', 'e1'); INSERT INTO STOCK VALUES ('saw', 5)`)
		s.DB.Script(s.T, `INSERT INTO products (id, sku) VALUES (900, 'gift'); INSERT INTO stock VALUES (900, 99)`)
		s.App(0, "load")
		s.Want("SELECT qty FROM stock ORDER BY qty", "5, 99")
	})
}

func TestAnUpdateLeavesNoTwinWhenItsCodeHasPassedToAnotherParent(t *testing.T) {
	reusing(t, func(s *shop) {
		s.change(0, `INSERT INTO ITEM VALUES (1, 'saw', 'e1'); INSERT INTO STOCK VALUES ('saw', 5)`)
		s.SQL(`UPDATE ITEM SET SKU = 'old'; INSERT INTO ITEM VALUES (2, 'saw', 'e2')`)
		s.App(0, "run --once")
		s.SQL(`UPDATE STOCK SET QTY = 6`)
		s.App(0, "run --once")
		s.Want("SELECT qty FROM stock", "6")
	})
}

const stockBySKU = "SELECT sku, qty FROM stock JOIN products p ON p.id = product_id ORDER BY sku"

// inEitherOrder makes changes to two stocked items, and lets each table's job take them before the other's.
func inEitherOrder(t *testing.T, script, want string) {
	t.Parallel()
	for _, first := range []string{"STOCK", "ITEM"} {
		t.Run(first, func(t *testing.T) {
			reusing(t, func(s *shop) {
				s.change(0, `INSERT INTO ITEM VALUES (1, 'a', 'e1'), (2, 'b', 'e2'); INSERT INTO STOCK VALUES ('a', 5), ('b', 6)`)
				s.SQL(script)
				// It may leave rows waiting.
				s.Start(s.T.Context(), "run --once --table "+first).Wait()
				s.App(0, "run --once")
				s.Want(stockBySKU, want)
				s.App(0, "status")
			})
		})
	}
}

func TestStockFollowsACodeThatIsUsedAgain(t *testing.T) {
	inEitherOrder(t, `
		UPDATE ITEM SET SKU = 'n' WHERE SKU = 'a'; UPDATE STOCK SET SKU = 'n' WHERE SKU = 'a';
		INSERT INTO ITEM VALUES (3, 'a', 'e3'); INSERT INTO STOCK VALUES ('a', 1)`, "a 1, b 6, n 5")
}

func TestStockFollowsTwoItemsThatTradeCodes(t *testing.T) {
	inEitherOrder(t, `
		UPDATE ITEM SET SKU = 't' WHERE SKU = 'a'; UPDATE STOCK SET SKU = 't' WHERE SKU = 'a';
		UPDATE ITEM SET SKU = 'a' WHERE SKU = 'b'; UPDATE STOCK SET SKU = 'a' WHERE SKU = 'b';
		UPDATE ITEM SET SKU = 'b' WHERE SKU = 't'; UPDATE STOCK SET SKU = 'b' WHERE SKU = 't'`, "a 6, b 5")
}

func TestADeleteIsNotLostToACodeThatIsUsedAgain(t *testing.T) {
	inEitherOrder(t, `
		DELETE FROM STOCK WHERE SKU = 'a'; UPDATE ITEM SET SKU = 'n' WHERE SKU = 'a';
		UPDATE ITEM SET SKU = 'a' WHERE SKU = 'b'; UPDATE STOCK SET SKU = 'a' WHERE SKU = 'b'`, "a 6")
}

func TestADeleteIsNotLostWhenTheSourceEmptiesItsParentsCode(t *testing.T) {
	inEitherOrder(t, `DELETE FROM STOCK WHERE SKU = 'a'; UPDATE ITEM SET SKU = NULL WHERE SKU = 'a'`, "b 6")
}

func TestOtherSitesFollowACodeThatIsTakenLater(t *testing.T) {
	reusing(t, func(s *shop) {
		s.change(0, `INSERT INTO ITEM VALUES (1, 'a', 'e1')`)
		for _, id := range []string{"2", "3"} {
			s.Must(s.AddSite(id, "branch").Script(s.T.Context(), `INSERT INTO SHELF VALUES ('a', 5)`, nil))
		}
		s.App(0, "run --once")
		s.App(0, "load")

		// A code that only changes costs no reconcile.
		s.SQL(`UPDATE ITEM SET SKU = 'n'`)
		s.App(0, "run --once --site 1")
		s.App(0, "status --site 2", `shelf\s+ok`)

		s.SQL(`INSERT INTO ITEM VALUES (2, 'a', 'e2')`)
		s.App(0, "run --once --site 1")
		s.Says(0, "status --site 2", "reconciling")
		s.App(0, "run --once")
		s.App(0, "status")
		s.Want("SELECT site_id, itemno FROM shelves JOIN products p ON p.id = product_id ORDER BY 1", "2 2, 3 2")

		// The other sites have caught up before the first has written anything.
		s.change(0, `UPDATE ITEM SET SKU = CASE SKU WHEN 'a' THEN 'n' ELSE 'a' END`)
	})
}

func TestRowsOutsideTheKeyFollowACodeThatIsDeletedAndMadeAgain(t *testing.T) {
	reusing(t, func(s *shop) {
		s.change(0, `INSERT INTO TAG VALUES ('t'); INSERT INTO NOTE VALUES (1, 't', NULL)`)
		s.SQL(`DELETE FROM TAG`)
		s.App(0, "run --once")
		s.change(0, `INSERT INTO TAG VALUES ('t')`)
		s.Want("SELECT code FROM notes JOIN tags t ON t.id = tag_id", "t")
	})
}

func TestASiteOfFilesIsNotLoadedOnceACodeHasPassed(t *testing.T) {
	eachFeed(t, []string{"files"}, func(s *shop) {
		s.stocked()
		s.change(1, `UPDATE BIN SET CODE = 3 WHERE CODE = 1; INSERT INTO BIN VALUES ('A', 1)`, "has passed to another row", "load --declare --site 1")
		s.Says(1, "status --json --table stock", `"loaded": false`)
		s.DB.Script(s.T, `UPDATE stock SET bin_id = (SELECT id FROM bins WHERE code = 1)`)
		s.App(0, "load --declare --site 1")
		s.Says(1, "status --json --table stock", `"loaded": true`)
		s.change(0, `UPDATE STOCK SET QTY = QTY + 1`)
		s.Want(stock, "1 100 A 1 6, 2 200 A 1 8")
	})
}

func TestAPassIsNotLostWhenAnotherJobWritesTheWaitingRows(t *testing.T) {
	eachFeed(t, []string{"identity"}, func(s *shop) {
		s.stocked()
		s.change(1, `INSERT INTO ITEM VALUES (300, 'awl', 'Awl', 'NEW', ''); INSERT INTO STOCK VALUES (300, 'A', 2, 9)`)
		s.SQL(`UPDATE BIN SET CODE = 3 WHERE CODE = 1; INSERT INTO BIN VALUES ('A', 1); INSERT INTO CAT VALUES ('NEW', '')`)
		// ITEM's job writes the waiting stock with its own row, and so is the first to move STOCK's progress on.
		for _, table := range []string{"BIN", "CAT", "ITEM"} {
			s.App(0, "run --once --table "+table)
		}
		s.App(0, "run --once")
		s.App(0, "verify")
		s.App(0, "status")
	})
}

func TestNewParentsDoNotWaitForAnotherSitesNotes(t *testing.T) {
	reusing(t, func(s *shop) {
		other, err := s.DB.BeginTx(s.T.Context(), nil)
		s.Must(err)
		defer func() { s.Must(other.Rollback()) }()
		_, err = other.Exec(`INSERT INTO ccdgen_note (site, table_name, note, digest, source_key) VALUES ('2', 'shelf', 'waiting', 'x', '["a"]')`)
		s.Must(err)
		s.change(0, "INSERT INTO TAG VALUES "+rows(200, "'%d'"))
	})
}

func TestAPauseDoesNotSwallowTheAlertOfAPass(t *testing.T) {
	eachFeed(t, []string{"files"}, func(s *shop) {
		s.stocked()
		s.SQL(`UPDATE BIN SET CODE = 3 WHERE CODE = 1; INSERT INTO BIN VALUES ('A', 1)`)
		s.deliver()
		s.App(0, "run --once --table BIN")
		s.App(0, "pause --site 1")
		s.App(0, "resume --site 1")
		s.App(1, "run --once", "has passed to another row")
		s.Says(1, "status --json --table stock", `"loaded": false`)
	})
}

func TestAnotherJobDoesNotSwallowTheAlertOfAPass(t *testing.T) {
	eachFeed(t, []string{"files"}, func(s *shop) {
		s.stocked()
		s.change(1, `INSERT INTO ITEM VALUES (300, 'awl', 'Awl', 'NEW', ''); INSERT INTO STOCK VALUES (300, 'A', 2, 9)`)
		s.SQL(`UPDATE BIN SET CODE = 3 WHERE CODE = 1; INSERT INTO BIN VALUES ('A', 1); INSERT INTO CAT VALUES ('NEW', '')`)
		s.deliver()
		s.App(0, "run --once --table BIN")
		s.App(0, "run --once --table CAT")
		s.App(1, "run --once --table ITEM", "has passed to another row")
		s.Says(0, "status --json --table stock", `"loaded": false`)
	})
}

func TestAnOrdinaryHistoryPassesNoCode(t *testing.T) {
	reusing(t, func(s *shop) {
		s.quiet("INSERT INTO ITEM VALUES " + rows(1200, "%[1]d, 's%[1]d', 'e%[1]d'"))
		s.App(0, "load")
		s.change(0, `DELETE FROM ITEM WHERE ITEMNO <= 100`)
		s.change(0, "INSERT INTO ITEM VALUES "+rows(100, "%[1]d, 's%[1]d', 'f%[1]d'"))
		s.change(0, `UPDATE ITEM SET ITEMNO = ITEMNO + 5000 WHERE ITEMNO <= 50`)
		s.App(0, "load")
		s.Want("SELECT COUNT(*) FROM ccdgen_note WHERE site = ''", "0")
	})
}

func TestStatusPromisesNoReconcileAtASiteThatCannotBeRead(t *testing.T) {
	eachFeed(t, []string{"files"}, func(s *shop) {
		s.stocked()
		s.SQL(`UPDATE BIN SET CODE = 3 WHERE CODE = 1; INSERT INTO BIN VALUES ('A', 1)`)
		s.deliver()
		s.App(0, "run --once --table BIN")
		s.Says(1, "status --json --table stock", `"state": "alert"`, `"loaded": false`, "has passed to another row", "See that run polls the site")
		s.App(1, "run --once", "load --declare --site 1")
	})
}

func TestTheNotesOfCodesAreRemovedAsTheManualSays(t *testing.T) {
	const notes = "SELECT COUNT(*) FROM ccdgen_note WHERE note IN ('vacated', 'renumbered')"
	cleanUp := regexp.MustCompile("DELETE FROM ccdgen_note[^`]*").FindString(rig.ReadFile(t, "../../../../docs/reference/shop-tables.md"))
	reusing(t, func(s *shop) {
		s.change(0, `INSERT INTO TAG VALUES ('t'); INSERT INTO NOTE VALUES (1, 't', NULL)`)
		s.change(0, `INSERT INTO ITEM VALUES (1, 'a', 'e1'); INSERT INTO STOCK VALUES ('a', 5)`)

		// A note is needed while a row goes by its code, and verify then fails.
		s.SQL(`DELETE FROM TAG; UPDATE ITEM SET SKU = 'n'`)
		s.App(0, "run --once")
		s.App(1, "verify --table NOTE")
		s.App(1, "verify --table STOCK")
		s.change(0, `DELETE FROM NOTE; UPDATE STOCK SET SKU = 'n'`)
		s.Want(notes, "3")

		s.DB.Script(s.T, cleanUp)
		s.Want(notes, "0")
		s.App(0, "status")
		s.change(0, `INSERT INTO ITEM VALUES (2, 'a', 'e2'); INSERT INTO STOCK VALUES ('a', 6)`)
		s.Want(stockBySKU, "a 6, n 5")
	})
}
