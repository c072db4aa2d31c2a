package sqlrep

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/sqlrep/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/ibmi"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

var shop = fixtures.Project("sqlrep", generated.Project(generated.Hooks{}))

func newShop(t *testing.T) *rig.Rig {
	t.Parallel()
	r := rig.Deployed(t, shop, rig.MySQL(t))
	r.SQL(`CREATE TABLE ASN.IBMSNAP_PRUNE_SET (APPLY_QUAL CHAR(18), SET_NAME CHAR(18), SYNCHTIME TIMESTAMP, SYNCHPOINT CHAR(10) FOR BIT DATA);
		INSERT INTO ASN.IBMSNAP_PRUNE_SET VALUES ('WEB', 'STOCK', NULL, X'00000000000000000000')`)
	return r
}

// order is a transaction of a header and its lines, of 1.00 each.
func order(id, lines int) string {
	script := fmt.Sprintf("BEGIN; INSERT INTO ORDHDR VALUES (%d, %d);", id, lines)
	for i := range lines {
		script += fmt.Sprintf("INSERT INTO ORDLIN VALUES (%d, 1);", 1000*id+i)
	}
	return script + "COMMIT;"
}

// quiet runs once, and fails if that reconciles.
func quiet(t *testing.T, r *rig.Rig, tables string) {
	t.Helper()
	if out := r.App(0, "run --once "+tables); strings.Contains(out, "reconciled") {
		t.Fatalf("a needless reconcile:\n%s", out)
	}
}

// drain reads a set to its end as the cycle does. It gives each batch's entries, and the most that were in hand at once.
func drain(t *testing.T, r *rig.Rig, set string, limit ccd.Limit) (batches [][]ccd.Entry, most int) {
	t.Helper()
	conn, err := ibmi.Connect(t.Context(), r.Site.Source(), time.Minute)
	rig.Must(t, err)
	defer conn.Close()
	jobs := shop.Jobs.Groups[0].Jobs
	spec := jobs[slices.IndexFunc(jobs, func(s *ccd.Spec) bool { return s.Name == set })]
	feed := spec.Capture.Open(spec.Tables, nil)
	for receipt := []byte(nil); ; {
		b, err := feed.Extract(t.Context(), conn, receipt, limit)
		rig.Must(t, err)
		var all []ccd.Entry
		for part := b.Entries; len(part) > 0; {
			if all, most, part = append(all, part...), max(most, len(part)), nil; b.Next != nil {
				part, err = b.Next(t.Context())
				rig.Must(t, err)
			}
		}
		if receipt = b.Receipt; receipt == nil {
			return batches, most
		}
		batches = append(batches, all)
	}
}

func sizes(batches [][]ccd.Entry) (n []int) {
	for _, b := range batches {
		n = append(n, len(b))
	}
	return n
}

func TestExample(t *testing.T) {
	r := newShop(t)
	r.Example("how-to/use-sql-replication.md", "yaml", "sql")
	r.Equal()
	if got := r.InMySQL("SELECT COUNT(*) FROM ordlin"); got != "2" {
		t.Errorf("MySQL has %s lines", got)
	}
	r.App(0, "status --json", "synchpoint 0000")
}

func TestBatchesEndWhereTransactionsDo(t *testing.T) {
	r := newShop(t)
	r.SQL(order(1, 1) + order(2, 2) + order(3, 2) + order(4, 22) + order(5, 1))
	batches, most := drain(t, r, "orders", ccd.Limit{Rows: 5})
	if got := sizes(batches); !slices.Equal(got, []int{5, 3, 23, 2}) || most != 5 {
		t.Errorf("batches of %v, with up to %d entries in hand", got, most)
	}
	all := slices.Concat(batches...)
	for i, e := range all[1:] {
		before, now := all[i].Origin, e.Origin
		if now.Commit < before.Commit || now.Intent <= before.Intent || (now.Commit == before.Commit) != (now.Transaction == before.Transaction) {
			t.Errorf("%+v follows %+v", now, before)
		}
		if now.User == "" || e.At.Date.Year < 2000 {
			t.Errorf("a change by %q at %v", now.User, e.At)
		}
	}
}

func TestBatchesByMinutes(t *testing.T) {
	r := newShop(t)
	start := time.Date(2026, 5, 1, 10, 0, 0, 0, time.UTC)
	for i, minute := range []int{0, 4, 5, 9, 60} {
		rig.Must(t, r.Site.FreezeClock(t.Context(), start.Add(time.Duration(minute)*time.Minute)))
		r.SQL(order(i+1, 1))
	}
	if batches, _ := drain(t, r, "orders", ccd.Limit{Rows: 100, Span: 5 * time.Minute}); !slices.Equal(sizes(batches), []int{4, 4, 2}) {
		t.Errorf("batches of %v", sizes(batches))
	}
}

func TestAReaderNeverSeesHalfATransaction(t *testing.T) {
	r := newShop(t)
	r.Settings = "batch_rows: 3"
	r.SQL(order(1, 1) + order(2, 20) + order(3, 2))
	next, seen := 4, map[string]bool{}
	sim.SetHook(r.Site.Path, func(ctx context.Context, statement string, _ bool) error {
		var headers, lines string
		err := r.DB.QueryRow("SELECT (SELECT COALESCE(SUM(amount), 0) FROM ordhdr), (SELECT COALESCE(SUM(amount), 0) FROM ordlin)").Scan(&headers, &lines)
		if seen[lines] = true; err != nil || headers != lines {
			t.Errorf("headers add up to %s and lines to %s: %v", headers, lines, err)
		}
		// An order arrives between the reads of the two tables.
		if strings.Contains(statement, "ordlin extract.sql") && next < 7 {
			next++
			return r.Site.Script(ctx, order(next, 2), nil)
		}
		return nil
	})
	defer sim.SetHook(r.Site.Path, nil)
	quiet(t, r, "--table ordhdr")
	quiet(t, r, "--table ordhdr")
	r.Equal()
	if len(seen) < 5 {
		t.Errorf("the reader saw only %d states", len(seen))
	}
}

func TestOnlyCommittedWorkArrivesInCommitOrder(t *testing.T) {
	r := newShop(t)
	early, undone := r.Site.Job("EARLY"), r.Site.Job("UNDONE")
	rig.Must(t, early.Script(t.Context(), "BEGIN; INSERT INTO ORDHDR VALUES (1, 0)", nil))
	rig.Must(t, undone.Script(t.Context(), "BEGIN; INSERT INTO ORDHDR VALUES (2, 0)", nil))
	r.SQL("INSERT INTO ORDHDR VALUES (3, 0)")
	r.AtSite("SELECT COUNT(*) FROM REPL.CD_ORDHDR", "3")
	quiet(t, r, "")
	if got := r.InMySQL("SELECT GROUP_CONCAT(id) FROM ordhdr"); got != "3" {
		t.Errorf("MySQL has orders %s", got)
	}
	rig.Must(t, early.Script(t.Context(), "COMMIT", nil))
	rig.Must(t, undone.Script(t.Context(), "ROLLBACK", nil))
	quiet(t, r, "")
	r.Equal()
}

func TestUpdates(t *testing.T) {
	r := newShop(t)
	for _, table := range []string{"ORDHDR", "STOCK", "PRICE", "TAX"} {
		r.SQL(strings.ReplaceAll("INSERT INTO ? VALUES (1, 1); UPDATE ? SET AMOUNT = 2; UPDATE ? SET ID = 2", "?", table))
	}
	for set, want := range map[string]string{
		"orders": "insert >1, update 1>1, update 1>2",
		"stock":  "insert >1, update 1>1, update 1>2",
		"prices": "insert >1, update 1>1, delete 1>, insert >2, insert >1, update 1>1, update 2>2",
	} {
		batches, _ := drain(t, r, set, ccd.Limit{Rows: 1})
		var got []string
		for _, e := range slices.Concat(batches...) {
			var old, key string
			if e.Before != nil {
				old = e.Before[0].Text
			}
			if e.After != nil {
				key = e.After[0].Text
			}
			got = append(got, fmt.Sprintf("%s %s>%s", e.Op, old, key))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("set %s: got %q, want %s", set, got, want)
		}
	}
}

func TestPrunesOnlyWhenTold(t *testing.T) {
	r := newShop(t)
	r.SQL(order(1, 1) + "INSERT INTO PRICE VALUES (1, 1); INSERT INTO TAX VALUES (1, 1); UPDATE PRICE SET AMOUNT = 2")
	quiet(t, r, "")
	quiet(t, r, "")
	r.Equal()
	r.AtSite("SELECT (SELECT COUNT(*) FROM REPL.PRICE), (SELECT COUNT(*) FROM REPL.TAX), COUNT(*) FROM REPL.CD_ORDHDR", "0 1 1")

	r.SQL("INSERT INTO PRICE VALUES (2, 1), (3, 1)")
	sim.SetHook(r.Site.Path, func(ctx context.Context, statement string, done bool) error {
		if done || !strings.Contains(statement, "prune.sql") {
			return nil
		}
		return r.Site.Script(ctx, "DELETE FROM REPL.PRICE WHERE ID = 2", nil)
	})
	defer sim.SetHook(r.Site.Path, nil)
	r.App(1, "run --once", "deleted 1 rows where 2 were applied")
}

func TestALogThatWasPrunedPastThePosition(t *testing.T) {
	for table, log := range map[string]string{"ORDHDR": "ASN.IBMSNAP_UOW", "TAX": "REPL.TAX"} {
		t.Run(table, func(t *testing.T) {
			r, only := newShop(t), "--table "+table
			insert := func(id int) string { return fmt.Sprintf("INSERT INTO %s VALUES (%d, 0);", table, id) }
			r.SQL(insert(1) + insert(2))
			quiet(t, r, only)
			// The position's own row stays, so nothing can be missing.
			r.SQL(fmt.Sprintf("DELETE FROM %[1]s WHERE IBMSNAP_COMMITSEQ = (SELECT MIN(IBMSNAP_COMMITSEQ) FROM %[1]s);", log) + insert(3))
			quiet(t, r, only)

			r.SQL(insert(4) + "DELETE FROM " + log + " WHERE 1 = 1")
			r.App(0, "run --once "+only, "pruned up to the set's position or past it")
			r.Equal()
			quiet(t, r, only)
			r.SQL(insert(5) + "DELETE FROM " + log + " WHERE 1 = 1;" + insert(6))
			r.App(0, "run --once "+only, "pruned up to the set's position or past it")
			r.Equal()
		})
	}
}

func TestALogThatWentBack(t *testing.T) {
	for _, table := range []string{"TAX", "PRICE"} {
		t.Run(table, func(t *testing.T) {
			r := newShop(t)
			r.Settings = "batch_rows: 1"
			row := func(position int, op string, amount int) string {
				return fmt.Sprintf("INSERT INTO REPL.%s (IBMSNAP_COMMITSEQ, IBMSNAP_INTENTSEQ, IBMSNAP_OPERATION, IBMSNAP_LOGMARKER, ID, AMOUNT) "+
					"VALUES (X'%020X', X'%020[2]X', '%s', CURRENT TIMESTAMP, 1, %d);", table, position, op, amount)
			}
			rig.Must(t, r.Site.ScriptUncaptured(t.Context(), "INSERT INTO "+table+" VALUES (1, 1);"+row(900, "I", 1), nil))
			quiet(t, r, "")
			// The new log's rows are older than the table, so a reconcile that began at once would be undone.
			rig.Must(t, r.Site.ScriptUncaptured(t.Context(), "DELETE FROM REPL."+table+" WHERE 1 = 1; UPDATE "+table+" SET AMOUNT = 9;"+
				row(1, "U", 2)+row(2, "U", 3)+row(3, "U", 4)+row(4, "U", 5), nil))
			r.App(0, "run --once", "has gone back")
			r.Equal()
			quiet(t, r, "")
		})
	}
}

func TestRowsThatLandBehindThePosition(t *testing.T) {
	r := newShop(t)
	r.SQL("INSERT INTO PRICE VALUES (1, 1); INSERT INTO PRICE VALUES (2, 1)")
	quiet(t, r, "")
	r.SQL("INSERT INTO TAX VALUES (1, 1); UPDATE REPL.TAX SET IBMSNAP_COMMITSEQ = X'00000000000000000001'")
	r.App(0, "run --once", "behind the set's position")
	r.Equal()
	quiet(t, r, "")
}

func TestAFullRefreshReconciles(t *testing.T) {
	r := newShop(t)
	r.SQL("INSERT INTO PRICE VALUES (1, 1), (2, 2), (3, 3)")
	quiet(t, r, "")
	rig.Must(t, r.Site.ScriptUncaptured(t.Context(), `DELETE FROM PRICE WHERE ID = 2;
		ALTER TABLE REPL.PRICE ALTER COLUMN IBMSNAP_LOGMARKER DROP NOT NULL;
		INSERT INTO REPL.PRICE (IBMSNAP_COMMITSEQ, IBMSNAP_INTENTSEQ, IBMSNAP_OPERATION, IBMSNAP_LOGMARKER, ID, AMOUNT)
		SELECT X'00000000000000000900', X'00000000000000000900', 'I', CAST(NULL AS TIMESTAMP), ID, AMOUNT FROM PRICE`, nil))
	r.App(0, "run --once")
	r.Equal()
}

func TestTheSynchpointHoldsBackCapture(t *testing.T) {
	r := newShop(t)
	const prune = "DELETE FROM ASN.IBMSNAP_UOW WHERE IBMSNAP_COMMITSEQ <= (SELECT MIN(SYNCHPOINT) FROM ASN.IBMSNAP_PRUNE_SET)"
	for id := range 3 {
		r.SQL(fmt.Sprintf("INSERT INTO STOCK VALUES (%d, 1); %s", id, prune))
		quiet(t, r, "--table stock")
		r.SQL(prune)
		r.AtSite("SELECT COUNT(*) FROM ASN.IBMSNAP_UOW", "1")
	}
	r.Equal()
	r.SQL("DELETE FROM ASN.IBMSNAP_PRUNE_SET WHERE 1 = 1; INSERT INTO STOCK VALUES (9, 1)")
	r.App(1, "run --once --table stock", "IBMSNAP_PRUNE_SET has no row")
}

func TestAnUnknownOperationStopsTheSet(t *testing.T) {
	r := newShop(t)
	r.SQL(order(1, 1) + order(2, 1) + "UPDATE REPL.CD_ORDLIN SET IBMSNAP_OPERATION = 'Z' WHERE ID = 2000")
	r.App(1, "run --once", `entry type ."Z.*table=ordlin`)
	if got := r.InMySQL("SELECT GROUP_CONCAT(id) FROM ordhdr"); got != "1" {
		t.Errorf("MySQL has orders %s", got)
	}
}

func TestARestoreRepeatsNothingInAHistory(t *testing.T) {
	const last = "IBMSNAP_COMMITSEQ = (SELECT MAX(IBMSNAP_COMMITSEQ) FROM ASN.IBMSNAP_UOW)"
	for name, c := range map[string]struct{ log, amount, history string }{
		"the log ends below the position": {"DELETE FROM ASN.IBMSNAP_UOW WHERE " + last, "1", "1=1,2=1,3=1,1=2"},
		"it has another commit there": {
			"UPDATE ASN.IBMSNAP_UOW SET IBMSNAP_LOGMARKER = '2099-01-01-00.00.00' WHERE " + last + "; UPDATE REPL.CD_STOCK SET AMOUNT = 9 WHERE AMOUNT = 2",
			"9", "1=1,2=1,3=1,1=2,1=9",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newShop(t)
			r.Settings = "batch_rows: 1"
			r.SQL("BEGIN; INSERT INTO STOCK VALUES (1, 1), (2, 1), (3, 1); COMMIT; UPDATE STOCK SET AMOUNT = 2 WHERE ID = 1")
			quiet(t, r, "--table stock")
			rig.Must(t, r.Site.ScriptUncaptured(t.Context(), c.log+"; UPDATE STOCK SET AMOUNT = "+c.amount+" WHERE ID = 1", nil))
			r.App(1, "run --once --table stock", "has gone back.*stock_history")
			if got := r.InMySQL("SELECT GROUP_CONCAT(AFTER_id, '=', ROUND(AFTER_amount) ORDER BY DM_ID) FROM stock_history"); got != c.history {
				t.Errorf("the history holds %s, want %s", got, c.history)
			}
			r.AtSite("SELECT COUNT(*) FROM STOCK WHERE ID = 1 AND AMOUNT = "+r.InMySQL("SELECT amount FROM stock WHERE id = 1"), "1")
		})
	}
}

func TestInvalidDecimalDataIsABadRow(t *testing.T) {
	r := newShop(t)
	r.Settings = "on_bad_row: reject"
	r.SQL(`INSERT INTO ORDHDR VALUES (1, 1), (2, X'00000000'), (3, 3);
		INSERT INTO PRICE VALUES (1, 1), (2, X'12344040'), (3, 3)`)
	r.App(1, "run --once")
	r.Want("SELECT id FROM ordhdr UNION ALL SELECT id FROM price ORDER BY 1", "1, 1, 3, 3")
	r.App(0, "rejects list", "ordhdr +AMOUNT.*invalid decimal data", "price +AMOUNT.*invalid decimal data")
	r.SQL("UPDATE ORDHDR SET AMOUNT = 2 WHERE ID = 2; DELETE FROM PRICE WHERE ID = 2")
	r.App(0, "rejects retry")
	r.App(0, "run --once")
	r.Equal()
}

func TestANarrowChangeTableStopsItsSet(t *testing.T) {
	r := newShop(t)
	r.SQL("ALTER TABLE REPL.CD_ORDLIN ALTER COLUMN AMOUNT SET DATA TYPE DECIMAL(7, 0)")
	r.App(1, "run --once", `CD_ORDLIN, so capture would cut.*Make it DECIMAL\(7, 2\) there`)
	r.SQL("ALTER TABLE REPL.CD_ORDLIN ALTER COLUMN AMOUNT SET DATA TYPE DECIMAL(7, 2);" + order(1, 1))
	r.App(0, "run --once")
	r.App(0, "verify --repair --settle 0s")
	r.Equal()
}
