package lookups

import (
	"fmt"
	"testing"
)

func TestARowWaitsForItsLookupAndThenArrives(t *testing.T) {
	eachFeed(t, everyFeed, func(s *shop) {
		s.stocked()
		s.change(1, `INSERT INTO STOCK VALUES (300, 'A', 1, 1), (100, 'A', 2, 2); INSERT INTO ITEM VALUES (300, 'nail', 'Nail', 'FIX', '')`)
		s.Says(1, "status", "waiting", "a lookup to find their row in")
		s.Want("SELECT qty FROM stock ORDER BY qty", "2, 5, 7")

		s.change(0, `UPDATE STOCK SET QTY = 9 WHERE ITEMNO = 300; INSERT INTO CAT VALUES ('FIX', 'TOOL')`)
		s.Want("SELECT erp_id, c.code, qty FROM stock JOIN products p ON p.id = product_id JOIN categories c ON c.id = category_id ORDER BY qty",
			"100 TOOL 2, 100 TOOL 5, 200 TOOL 7, 300 FIX 9")
		s.App(0, "status")
	})
}

func TestAWaitingRowThatIsDeletedWaitsNoMore(t *testing.T) {
	eachFeed(t, everyFeed, func(s *shop) {
		s.stocked()
		s.change(1, `INSERT INTO STOCK VALUES (300, 'A', 1, 1)`)
		reads := s.count("stock keys_first")
		s.SQL(`DELETE FROM STOCK WHERE ITEMNO = 300`)
		if s.feed == "files" {
			s.deliver()
		}
		s.App(0, "run --once")
		if reads.Load() > 0 {
			s.T.Error("the table was reconciled")
		}
		s.Want(stock, "1 100 A 1 5, 2 200 A 1 7")
	})
}

func TestACodeMustBeExactlyTheSame(t *testing.T) {
	eachFeed(t, everyFeed, func(s *shop) {
		s.stocked()
		s.change(1, `UPDATE ITEM SET CAT = 'tool', NAME = 'Later' WHERE ITEMNO = 100`)
		s.Want(products, "1 100 saw Saw TOOL 0, 2 200 axe Axe TOOL 0")
		s.change(0, `UPDATE ITEM SET CAT = NULL WHERE ITEMNO = 100`)
		s.Want(products, "1 100 saw Later NULL 0, 2 200 axe Axe TOOL 0")
	})
}

func TestMissingNullWritesNullAndVerifySeesTheRowThatCameLater(t *testing.T) {
	eachFeed(t, sourced, func(s *shop) {
		s.DB.Script(s.T, `INSERT INTO brands VALUES ('b-1', 'maker', 'ACME'), ('b-2', 'label', 'ZED')`)
		s.change(0, `INSERT INTO ITEM VALUES (1, 'a', 'A', NULL, 'ACME'), (2, 'b', 'B', NULL, 'ZED')`)
		s.Want("SELECT brand_id FROM products ORDER BY erp_id", "b-1, NULL")

		s.DB.Script(s.T, `INSERT INTO brands VALUES ('b-3', 'maker', 'ZED'); UPDATE brands SET code = 'GONE' WHERE id = 'b-1'`)
		s.App(1, "verify", `different\s+ITEMNO=1 \(brand_id\)`, `different\s+ITEMNO=2 \(brand_id\)`)
		s.App(0, "verify --repair")
		s.Want("SELECT brand_id FROM products ORDER BY erp_id", "NULL, b-3")
	})
}

func TestALookupGoesByAnothersID(t *testing.T) {
	eachFeed(t, sourced, func(s *shop) {
		s.stocked()
		s.DB.Script(s.T, `INSERT INTO sizes VALUES (11, 1, 'XL'), (12, 2, 'XL')`)
		s.change(0, `INSERT INTO OFFER VALUES (1, 'Y', 200, 'XL'), (2, 'Y', 100, NULL), (3, 'Y', NULL, 'XL')`)
		s.Want("SELECT product_id, size_id FROM offers ORDER BY id", "2 12, 1 NULL, NULL NULL")
	})
}

func TestRowsOfOneTableReferToEachOther(t *testing.T) {
	eachFeed(t, everyFeed, func(s *shop) {
		s.change(1, `INSERT INTO CAT VALUES ('A', 'B'), ('B', 'C'), ('C', ''), ('ME', 'ME'), ('P', 'Q'), ('Q', 'P'), ('X', 'Y'), ('Y', 'Z')`)
		s.Want(tree, "A B, B C, C NULL, ME ME, P Q, Q P")
		s.change(0, `INSERT INTO CAT VALUES ('Z', 'X')`)
		s.Want(tree, "A B, B C, C NULL, ME ME, P Q, Q P, X Y, Y Z, Z X")
	})
}

func TestStockFollowsItsRenumberedItemInEitherOrder(t *testing.T) {
	const item, itsStock = `UPDATE ITEM SET ITEMNO = %d WHERE ITEMNO = %d;`, `UPDATE STOCK SET ITEMNO = %d, QTY = QTY + 1 WHERE ITEMNO = %d;`
	eachFeed(t, everyFeed, func(s *shop) {
		s.stocked()
		s.change(1, fmt.Sprintf(itsStock, 101, 100))
		s.Want(stock, "1 100 A 1 5, 2 200 A 1 7")
		s.change(0, fmt.Sprintf(item, 101, 100))
		s.change(0, fmt.Sprintf(item+itsStock, 201, 200, 201, 200))
		s.change(0, `UPDATE STOCK SET BIN = 2 WHERE ITEMNO = 101`)
		s.Want(stock, "1 101 A 2 6, 2 201 A 1 8")
		s.Want(products, "1 101 saw Saw TOOL 0, 2 201 axe Axe TOOL 0")
	})
}

func TestADeleteIsNotLostWhenItsParentWentFirst(t *testing.T) {
	for name, parent := range map[string]string{
		"deleted":    `DELETE FROM BIN WHERE CODE = 2`,
		"renumbered": `UPDATE BIN SET CODE = 3 WHERE CODE = 2`,
		"replaced":   `UPDATE BIN SET CODE = 3 WHERE CODE = 2; INSERT INTO BIN VALUES ('A', 2)`,
	} {
		t.Run(name, func(t *testing.T) {
			eachFeed(t, sourced, func(s *shop) {
				s.stocked()
				s.change(0, `INSERT INTO STOCK VALUES (100, 'A', 2, 1)`)
				s.SQL(parent)
				s.App(0, "run --once")
				s.change(0, `DELETE FROM STOCK WHERE BIN = 2`)
				s.Want(stock, "1 100 A 1 5, 2 200 A 1 7")
			})
		})
	}
}

func TestASweepGoesByIDsAndSparesTheStockOfTheShopsOwnProducts(t *testing.T) {
	eachFeed(t, sourced, func(s *shop) {
		s.Settings += "batch_rows: 2\n"
		s.stocked()
		s.DB.Script(s.T, `INSERT INTO products (id, site_id, sku, name) VALUES (50, 1, 'own', 'Own');
			INSERT INTO stock (site_id, product_id, bin_id, qty, updated_at) VALUES
				(1, 50, 1, 50, NOW()), (1, 1, 2, 1, NOW()), (1, 1, 97, 1, NOW()), (1, 1, 98, 1, NOW()), (1, 2, 99, 1, NOW())`)
		s.App(1, "verify", `extra\s+ITEMNO=100 AISLE="A" BIN=2\n`, `extra\s+ITEMNO=\(id 2\) AISLE=\(id 99\) BIN=\(id 99\)`)
		s.App(0, "verify --repair")
		s.Want("SELECT qty FROM stock ORDER BY qty", "5, 7, 50")

		s.DB.Script(s.T, `INSERT INTO stock (site_id, product_id, bin_id, qty, updated_at) VALUES (1, 1, 97, 1, NOW()), (1, 1, 98, 1, NOW()), (1, 2, 2, 1, NOW())`)
		s.App(0, "load")
		s.Want("SELECT qty FROM stock ORDER BY qty", "5, 7, 50")
	})
}

func TestLoadTakesParentsFirstAndTheDryRunAgrees(t *testing.T) {
	eachFeed(t, sourced, func(s *shop) {
		s.quiet(`INSERT INTO CAT VALUES ('A', 'B'), ('B', ''); INSERT INTO BIN VALUES ('A', 1);
			INSERT INTO ITEM VALUES (1, 'a', 'A', 'A', ''); INSERT INTO STOCK VALUES (1, 'A', 1, 4)`)
		s.App(1, "verify", `missing\s+ITEMNO=1 AISLE="A" BIN=1`)
		notes := s.count("INTO ccdgen_note")
		s.App(0, "load --table bin --table stock --table item --table cat")
		s.Want(stock, "1 1 A 1 4")
		if notes.Load() > 1 {
			s.T.Errorf("rows of %d tables waited, and only a category has to", notes.Load())
		}
		s.SQL(`UPDATE STOCK SET QTY = 5; INSERT INTO STOCK VALUES (9, 'A', 1, 1)`)
		s.App(0, "run --once --dry-run", `ITEMNO=1 AISLE="A" BIN=1 \(qty\)`)
		s.Want(stock, "1 1 A 1 4")
	})
}

func TestLoadSaysHowToEndAWaitForALookup(t *testing.T) {
	eachFeed(t, sourced[:1], func(s *shop) {
		s.stocked()
		s.quiet(`INSERT INTO OFFER VALUES (1, 'Y', 200, 'XL')`)
		s.Says(1, "load --table offer", "a lookup to find their row in", "add the missing rows to it")
		s.DB.Script(s.T, `INSERT INTO sizes VALUES (12, 2, 'XL')`)
		s.App(0, "load --table offer")
		s.Want("SELECT product_id, size_id FROM offers", "2 12")
	})
}

func TestALookupCostsAStatementABatch(t *testing.T) {
	eachFeed(t, everyFeed, func(s *shop) {
		s.stocked()
		s.change(0, "INSERT INTO ITEM VALUES "+rows(600, "1000 + %[1]d, 's%[1]d', 'n', 'TOOL', ''"))
		for _, script := range []string{"INSERT INTO STOCK VALUES " + rows(600, "1000 + %d, 'A', 1, 0"), "UPDATE STOCK SET QTY = QTY + 1", "DELETE FROM STOCK WHERE ITEMNO > 1000"} {
			s.SQL(script)
			if s.feed == "files" {
				s.deliver()
			}
			counts := s.countEach("/* ccdgen stock ", "/* ccdgen stock lookup_")
			s.App(0, "run --once")
			// Two lookups, each at most twice, and what reads and writes the three shapes. Each of two lists of rows is cut in three.
			statements, lookups := counts[0].Load(), counts[1].Load()
			if statements > 12+2*2 || lookups > 4 {
				s.T.Errorf("%.20s took %d statements, %d of them lookups", script, statements, lookups)
			}
		}
		s.change(0, `INSERT INTO STOCK VALUES (100, 'A', 2, 0)`)
		s.Want(stock, "1 100 A 1 6, 2 200 A 1 8, 603 100 A 2 0")
	})
}

func TestALookupThatFindsSeveralRowsStops(t *testing.T) {
	eachFeed(t, sourced, func(s *shop) {
		s.DB.Script(s.T, `ALTER TABLE brands DROP KEY brands_code; INSERT INTO brands VALUES ('b-1', 'maker', 'ACME'), ('b-2', 'maker', 'ACME')`)
		s.change(1, `INSERT INTO ITEM VALUES (1, 'a', 'A', NULL, 'ACME')`, "several rows of brands")
		s.DB.Script(s.T, `DELETE FROM brands WHERE id = 'b-1'; ALTER TABLE brands ADD UNIQUE KEY brands_code (kind, code)`)
		s.App(0, "run --once")
		s.Want("SELECT brand_id FROM products", "b-2")
	})
}
