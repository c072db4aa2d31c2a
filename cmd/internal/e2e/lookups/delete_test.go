package lookups

import "testing"

func TestADeletedRowIsMarkedAndItsKeyRevivesIt(t *testing.T) {
	eachFeed(t, everyFeed, func(s *shop) {
		s.stocked()
		s.DB.Script(s.T, `UPDATE products SET views = 9`)
		s.change(0, `UPDATE ITEM SET NAME = 'Last' WHERE ITEMNO = 100; DELETE FROM ITEM WHERE ITEMNO = 100`)
		s.Want(products, "1 100 saw Last TOOL 1, 2 200 axe Axe TOOL 0")

		// A deleted item is still found.
		s.change(0, `UPDATE STOCK SET QTY = 0 WHERE ITEMNO = 100`)
		s.change(0, `INSERT INTO ITEM VALUES (100, 'saw', 'Last', 'TOOL', '')`)
		s.change(0, `DELETE FROM ITEM; INSERT INTO ITEM VALUES (100, 'saw', 'Again', NULL, '')`)
		s.Want(products, "1 100 saw Again NULL 0, 2 200 axe Axe TOOL 1")
		s.Want("SELECT views FROM products", "9, 9")
		s.Want(stock, "1 100 A 1 0, 2 200 A 1 7")
	})
}

func TestSweepsMarkOnceAndRepairRevives(t *testing.T) {
	eachFeed(t, sourced, func(s *shop) {
		s.stocked()
		s.quiet(`DELETE FROM ITEM WHERE ITEMNO = 100`)
		s.DB.Script(s.T, `UPDATE products SET deleted_at = NOW() WHERE erp_id = 200`)
		s.App(1, "verify", `extra\s+ITEMNO=100`, `missing\s+ITEMNO=200`)
		s.App(0, "verify --repair")
		s.Want(products, "1 100 saw Saw TOOL 1, 2 200 axe Axe TOOL 0")

		s.DB.Script(s.T, `UPDATE products SET deleted_at = '2001-01-01' WHERE erp_id = 100`)
		s.App(0, "load")
		s.App(0, "verify")
		s.Want("SELECT YEAR(deleted_at) FROM products ORDER BY id", "2001, NULL")
	})
}

func TestADeletedRowGivesUpAUniqueValueThatIsUsedAgain(t *testing.T) {
	eachFeed(t, everyFeed, func(s *shop) {
		s.change(0, "INSERT INTO ITEM VALUES "+rows(40, "%[1]d, 's%[1]d', 'old', NULL, ''"))
		s.change(0, `DELETE FROM ITEM`)
		s.change(0, "INSERT INTO ITEM VALUES "+rows(40, "100 + %[1]d, 's%[1]d', 'new', NULL, ''"))
		s.Want("SELECT name, LEFT(sku, 1), deleted_at IS NULL, COUNT(*) FROM products GROUP BY 1, 2, 3 ORDER BY 1", "new s 1 40, old ~ 0 40")

		s.change(0, `DELETE FROM ITEM WHERE ITEMNO = 101; INSERT INTO ITEM VALUES (1, 's1', 'back', NULL, '')`)
		s.Want("SELECT id, erp_id, name FROM products WHERE sku = 's1'", "1 1 back")
	})
}

func TestAKeyChangeOntoADeletedKeyRevivesThatRow(t *testing.T) {
	eachFeed(t, everyFeed, func(s *shop) {
		s.stocked()
		s.change(0, `DELETE FROM ITEM WHERE ITEMNO = 200`)
		s.change(0, `UPDATE ITEM SET ITEMNO = 200`)
		s.Want("SELECT id, erp_id, name, sku = 'saw', deleted_at IS NULL FROM products ORDER BY id", "1 100 Saw 0 0, 2 200 Saw 1 1")
	})
}

func TestAKeyChangeOntoADeletedKeyInAnotherCaseRevivesThatRow(t *testing.T) {
	eachFeed(t, everyFeed, func(s *shop) {
		s.change(0, `INSERT INTO PRICE VALUES ('a', 1), ('b', 2)`)
		s.DB.Script(s.T, `UPDATE prices SET note = code`)
		s.change(0, `DELETE FROM PRICE WHERE CODE = 'a'`)
		s.change(0, `UPDATE PRICE SET CODE = 'A'`)
		s.Want("SELECT code, amt, active, note FROM prices ORDER BY code", "A 2.00 1 a, b 2.00 0 b")
	})
}

func TestSetMarksARowAndItsDefaultRevivesIt(t *testing.T) {
	const prices = "SELECT code, amt, active, note FROM prices ORDER BY code"
	eachFeed(t, everyFeed, func(s *shop) {
		s.change(0, `INSERT INTO PRICE VALUES ('a', 1), ('b', 2)`)
		s.DB.Script(s.T, `UPDATE prices SET note = code, created_at = '2001-01-01'`)
		s.change(0, `DELETE FROM PRICE`)
		s.Want(prices, "a 1.00 0 a, b 2.00 0 b")

		// MySQL takes b and B for one key.
		s.change(0, `INSERT INTO PRICE VALUES ('a', 1), ('B', 3)`)
		s.change(0, `UPDATE PRICE SET AMT = AMT + 1`)
		s.Want(prices, "a 2.00 1 a, B 4.00 1 b")
		s.Want("SELECT YEAR(created_at) FROM prices", "2001, 2001")
	})
}

func TestALiveRowMayLookDeleted(t *testing.T) {
	const offers = "SELECT id, active FROM offers ORDER BY id"
	eachFeed(t, sourced, func(s *shop) {
		s.change(0, `INSERT INTO OFFER (ID, LIVE) VALUES (1, 'Y'), (2, 'N'), (3, 'Y')`)
		s.Want(offers, "1 1, 2 0, 3 1")
		// The source now has as many rows as MySQL has active ones.
		s.change(0, `DELETE FROM OFFER WHERE ID = 3`)
		s.Want(offers, "1 1, 2 0, 3 0")
		s.change(0, `INSERT INTO OFFER (ID, LIVE) VALUES (3, 'Y'); DELETE FROM OFFER WHERE ID = 2`)
		s.Want(offers, "1 1, 2 0, 3 1")
	})
}
