package shapes

import "testing"

func TestHistoryExample(t *testing.T) {
	eachShop(t, func(r *shop) { r.Example("how-to/keep-a-history.md") })
}

func TestHistoryHoldsOnlyChanges(t *testing.T) {
	eachShop(t, func(r *shop) {
		const history = "SELECT DM_ID, DM_OPERATION_ID, DM_OPERATION_TYPE, BEFORE_sku, BEFORE_amount, AFTER_sku, AFTER_amount FROM price_history ORDER BY DM_ID"
		r.replicate(`INSERT INTO PRICE VALUES ('A', NULL);
			INSERT INTO CCDLIB.PRICE (SKU, AMOUNT, AUD_TS, AUD_ENTTYP) VALUES ('R', 1, CURRENT TIMESTAMP, 'RR'),
				('L', 2, CURRENT TIMESTAMP, 'UP'), ('M', 3, CURRENT TIMESTAMP, 'UB'), (NULL, NULL, CURRENT TIMESTAMP, 'CR');`)
		r.App(0, "load --table price", "skipped")
		r.App(0, "check")
		r.App(0, "run --dry-run")
		r.App(0, "status", `price +ok`)
		r.App(0, "verify --settle 0s", `price .* skipped`, `offer_log .* skipped`)
		r.Want(history, "1 0 I NULL NULL A NULL, 2 0 I NULL NULL R 1.00, 3 1 A NULL NULL L 2.00, 4 1 B M 3.00 NULL NULL")

		// An id is not used again after its row is gone.
		r.DB.Script(r.T, "TRUNCATE TABLE price_history")
		r.replicate("DELETE FROM PRICE")
		r.Want(history, "5 2 D A NULL NULL NULL")

		r.DB.Script(r.T, "ALTER TABLE offer_log DROP COLUMN AFTER_ends")
		r.App(1, "run --once", "offer_log in MySQL has no such column")
	})
}

func TestMappingAppliesToEveryShape(t *testing.T) {
	eachShop(t, func(r *shop) {
		r.replicate(`INSERT INTO OFFER VALUES (1, 'sale', 1261231, 'N', 5);
			UPDATE OFFER SET SHOWN = 'Y'; UPDATE OFFER SET TITLE = 'it''s on', ENDS = 0; UPDATE OFFER SET SHOWN = 'N';
			INSERT INTO OFFER VALUES (2, 'hidden', 0, 'N', 5); DELETE FROM OFFER WHERE ID = 2;`)
		r.Want("SELECT DM_OPERATION_TYPE, channel, BEFORE_headline, BEFORE_ends, AFTER_headline, AFTER_ends FROM offer_log ORDER BY DM_ID",
			"I web NULL NULL SALE 2026-12-31, U web SALE 2026-12-31 IT'S ON NULL, D web IT'S ON NULL NULL NULL")
		r.Want("SELECT id, headline, channel, IBMSNAP_OPERATION FROM offer_R", "1 IT'S ON web D")
		r.Want("SELECT COUNT(*) FROM offer", "0")
	})
}

func TestBadRowReachesNoShapeAndItsCorrectionDoes(t *testing.T) {
	eachShop(t, func(r *shop) {
		r.SQL("INSERT INTO OFFER VALUES (1, 'a', 0, 'Y', 0), (2, 'b', 1261399, 'Y', 0), (3, 'c', 0, 'Y', 0)")
		r.App(1, "run --once", "ENDS")
		r.Want("SELECT AFTER_id FROM offer_log", "1")
		r.Settings = quick + "on_bad_row: reject\n"
		r.SQL("UPDATE OFFER SET ENDS = 0 WHERE ID = 2")
		r.Start(r.T.Context(), "run --once").Wait()
		r.Want("SELECT COUNT(*) FROM ccdgen_reject", "1")
		r.Want("SELECT DM_ID, BEFORE_id, BEFORE_headline, AFTER_headline FROM offer_log ORDER BY DM_ID", "1 NULL NULL A, 2 NULL NULL C, 3 2 NULL B")
		r.Want("SELECT id FROM offer_R ORDER BY id", "1, 2, 3")
	})
}
