package shapes

import (
	"strings"
	"testing"
)

const (
	stock = "SELECT sku, qty, IBMSNAP_OPERATION, IBMSNAP_LOGMARKER IS NULL, LOAD_STATUS FROM stock_R ORDER BY sku"
	flows = "flows: [{name: mart, steps: [one.sql, two.sql], tables: [stock]}]\n"
)

func TestStagingExample(t *testing.T) {
	eachShop(t, func(r *shop) { r.Example("how-to/stage-rows.md") })
}

func TestStagingIsLoadedVerifiedAndPurged(t *testing.T) {
	eachShop(t, func(r *shop) {
		r.SQL("INSERT INTO STOCK VALUES ('A', 1), ('B', 2), ('C', 3); DELETE FROM CCDLIB.STOCK;")
		r.App(0, "load")
		r.Want(stock, "A 1 I 1 -1, B 2 I 1 -1, C 3 I 1 -1")
		r.replicate("UPDATE STOCK SET QTY = 5 WHERE SKU = 'A'; UPDATE STOCK SET SKU = 'E' WHERE SKU = 'B';")
		r.Want(stock, "A 5 U 0 -1, B 2 D 0 -1, C 3 I 1 -1, E 2 I 0 -1")
		r.Want("SELECT sku FROM stock_R ORDER BY IBMSNAP_COMMITSEQ, IBMSNAP_INTENTSEQ, sku", "C, A, B, E")
		r.App(0, "verify --settle 0s", `stock .* equal`)

		// A walk leaves alone the rows that are right.
		r.DB.Script(r.T, "UPDATE stock_R SET LOAD_STATUS = 1; UPDATE stock_R SET IBMSNAP_OPERATION = 'D' WHERE sku = 'E';")
		r.App(1, "verify --settle 0s", `stock +missing +SKU="E"`)
		r.App(0, "load --restart")
		r.Want(stock, "A 5 U 0 1, B 2 D 0 1, C 3 I 1 1, E 2 I 1 -1")

		r.replicate("TRUNCATE TABLE STOCK; INSERT INTO STOCK VALUES ('B', 9);")
		r.Want(stock, "A 5 D 1 -1, B 9 I 0 -1, C 3 D 1 -1, E 2 D 1 -1")
		r.App(0, "site retire S001 --purge", "marked 1 row of stock_R", "offer_R", "offer_log is no mirror")
		r.Want("SELECT DISTINCT IBMSNAP_OPERATION FROM stock_R", "D")
	})
}

func TestStagingBesideAMirrorIsVerifiedAndSwept(t *testing.T) {
	eachShop(t, func(r *shop) {
		const revive, staged = "UPDATE offer_R SET IBMSNAP_OPERATION = 'U' WHERE id > 1", "SELECT id, IBMSNAP_OPERATION FROM offer_R ORDER BY id"
		r.Settings = quick + "batch_rows: 2\n"
		r.replicate("INSERT INTO OFFER VALUES (1, 'a', 0, 'Y', 0), (2, 'b', 0, 'Y', 0), (3, 'c', 0, 'Y', 0); DELETE FROM OFFER WHERE ID > 1;")
		r.DB.Script(r.T, revive)
		r.App(1, "verify --settle 0s --table offer", `offer_R +extra +ID=3`, `offer .* equal`)
		r.App(0, "verify --settle 0s --table offer --repair", `offer_R .* repaired`)
		r.Want(staged, "1 I, 2 D, 3 D")
		r.DB.Script(r.T, revive)
		r.App(0, "load --restart --table offer")
		r.Want(staged, "1 I, 2 D, 3 D")
		r.Want("SELECT COUNT(*) FROM offer_log", "5")
	})
}

func (r *shop) withFlow(second string) {
	r.Settings = quick + flows
	r.DB.Script(r.T, "CREATE TABLE mart (sku CHAR(8), qty INT)")
	r.Write("one.sql", "\uFEFF-- As Notepad saves it?\r\nINSERT INTO mart SELECT sku, qty FROM stock_R WHERE LOAD_STATUS = -1;\r\n-- The end.\r\n")
	r.Write("two.sql", second)
}

func TestFlowIsAllOrNothing(t *testing.T) {
	eachShop(t, func(r *shop) {
		r.replicate("INSERT INTO STOCK VALUES ('A', 1)")
		r.withFlow("DO 1; SELECT nothing FROM mart;")
		r.App(1, "run --once", `two.sql: Unknown column 'nothing'`)
		for _, step := range []string{"COMMIT", "DO 1; CREATE TABLE made (a INT)"} {
			r.Write("two.sql", step)
			r.App(1, "flow", "two.sql: a statement would end the flow's transaction")
		}
		r.Write("two.sql", "\xff\xfeD\x00O\x00")
		r.App(2, "flow", "two.sql is not in UTF-8")
		r.Want("SELECT COUNT(*) FROM mart", "0")
		r.Want(stock, "A 1 I 0 -1")

		r.Write("two.sql", `CREATE TEMPORARY TABLE t (n INT); INSERT INTO t SELECT COUNT(*) FROM stock_R
			WHERE IBMSNAP_LOGMARKER > @time_cut_off_previous AND IBMSNAP_LOGMARKER <= @time_cut_off; INSERT INTO mart SELECT 'window', n FROM t`)
		if !strings.Contains(r.InMySQL("SELECT VERSION()"), "MariaDB") {
			const grant = "GRANT SESSION_VARIABLES_ADMIN ON *.* TO "
			r.Says(1, "flow mart", "two.sql: MySQL allows no temporary table", grant+"ACCOUNT")
			r.DB.Script(r.T, grant+r.DB.Name)
		}
		r.App(0, "flow mart", "processed 1 row")
		r.App(0, "flow", "processed 0 rows")
		r.Want("SELECT * FROM mart ORDER BY qty, sku", "window 0, A 1, window 1")
		r.Want(stock, "A 1 I 0 1")

		r.App(2, "flow other", `no flow "other"`)
		r.Settings = quick + "flows: [{name: a, steps: [one.sql]}, {name: b, steps: [one.sql], tables: [stock_r, price]}]\n"
		r.App(2, "run --once", "stock_R belongs to flow a", `no staging table "price"`)
	})
}

func TestRowThatChangesDuringAFlowIsNotMarkedDone(t *testing.T) {
	eachShop(t, func(r *shop) {
		r.replicate("INSERT INTO STOCK VALUES ('A', 1), ('B', 1), ('C', 1)")
		r.withFlow("DO GET_LOCK(CONCAT(DATABASE(), ' reached'), 0); DO GET_LOCK(DATABASE(), 120)")
		gate, err := r.DB.Conn(r.T.Context())
		r.Must(err)
		defer func() { r.Must(gate.Close()) }()
		_, err = gate.ExecContext(r.T.Context(), "DO GET_LOCK(DATABASE(), 0)")
		r.Must(err)
		flow := r.Start(r.T.Context(), "flow")
		r.Await("the flow", func() bool { return r.InMySQL("SELECT IS_FREE_LOCK(CONCAT(DATABASE(), ' reached'))") == "0" })

		// Replication goes on meanwhile. A ends with the values that it had.
		r.Settings = quick
		r.replicate("UPDATE STOCK SET QTY = 2 WHERE SKU = 'A'; UPDATE STOCK SET QTY = 1 WHERE SKU = 'A'; DELETE FROM STOCK WHERE SKU = 'B'; INSERT INTO STOCK VALUES ('N', 1);")
		_, err = gate.ExecContext(r.T.Context(), "DO RELEASE_LOCK(DATABASE())")
		r.Must(err)
		r.Must(flow.Expect(0))
		r.Want(stock, "A 1 U 0 -1, B 1 D 0 -1, C 1 I 0 1, N 1 I 0 -1")

		// A run that goes on takes up the rest.
		r.Settings = quick + flows
		run := r.Start(r.T.Context(), "run --listen off")
		r.Await("the next flow", func() bool { return r.InMySQL("SELECT MIN(LOAD_STATUS) FROM stock_R") == "1" })
		run.Stop()
		r.Want("SELECT sku FROM mart ORDER BY sku", "A, A, B, B, C, N")
	})
}
