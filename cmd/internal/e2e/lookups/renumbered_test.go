package lookups

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
)

// A change names its row by the parent's code. In these tests the parent's job is ahead, and MySQL has that code no more.

const (
	stockByItem  = "SELECT p.erp_id, b.code, qty FROM stock s JOIN products p ON p.id = product_id JOIN bins b ON b.id = bin_id ORDER BY 1, 2"
	renumberItem = "UPDATE ITEM SET ITEMNO = 101 WHERE ITEMNO = 100"
	// renumberProduct stands for the items' job in another process.
	renumberProduct = "UPDATE products SET erp_id = 101 WHERE id = 1"
)

// take lets the job of one table take what the site has captured. It may leave rows waiting.
func (s *shop) take(table, script string) {
	s.T.Helper()
	s.capture(script)
	s.Start(s.T.Context(), "run --once --table "+table).Wait()
}

// renumberTheOther leaves the token that goes with renumberProduct.
func (s *shop) renumberTheOther() {
	s.T.Helper()
	s.change(0, `UPDATE ITEM SET ITEMNO = 201 WHERE ITEMNO = 200; UPDATE STOCK SET ITEMNO = 201 WHERE ITEMNO = 200`)
	s.DB.Script(s.T, `UPDATE ccdgen_progress SET state = JSON_REMOVE(state, '$.tables[0].given_up') WHERE job = 'stock'`)
}

func TestNoRowIsLeftBehindAParentThatIsRenumberedFirst(t *testing.T) {
	for name, c := range map[string]struct {
		history func(*shop)
		want    string
	}{
		"a key change": {func(s *shop) {
			s.take("ITEM", `UPDATE STOCK SET ITEMNO = 200, BIN = 2 WHERE ITEMNO = 100;`+renumberItem)
		}, "200 1 7, 200 2 5"},
		"a key change that waits": {func(s *shop) {
			s.take("STOCK", `INSERT INTO ITEM VALUES (300, 'awl', 'Awl', 'TOOL', ''); UPDATE STOCK SET ITEMNO = 300 WHERE ITEMNO = 100`)
			s.take("ITEM", renumberItem)
		}, "200 1 7, 300 1 5"},
		"a key change onto a deleted row": {func(s *shop) {
			s.SQL(`UPDATE STOCK SET QTY = 6 WHERE ITEMNO = 100; DELETE FROM STOCK WHERE ITEMNO = 200`)
			s.take("ITEM", `UPDATE STOCK SET ITEMNO = 200 WHERE ITEMNO = 100;`+renumberItem)
		}, "200 1 6"},
		"a delete of a row that was copied ahead of its insert": {func(s *shop) {
			s.SQL(`INSERT INTO STOCK VALUES (100, 'A', 2, 1)`)
			s.Start(s.T.Context(), "explain --site 1 --table stock --key ITEMNO=100 --key AISLE=A --key BIN=2 --repair").Wait()
			s.Want(stockByItem, "100 1 5, 100 2 1, 200 1 7")
			s.take("ITEM", `DELETE FROM STOCK WHERE BIN = 2; UPDATE STOCK SET ITEMNO = 101 WHERE ITEMNO = 100;`+renumberItem)
		}, "101 1 5, 200 1 7"},
		"a key change onto a row that waits to leave": {func(s *shop) {
			s.take("STOCK", `INSERT INTO ITEM VALUES (300, 'awl', 'Awl', 'TOOL', ''); UPDATE STOCK SET ITEMNO = 300 WHERE ITEMNO = 200`)
			s.take("ITEM", `UPDATE STOCK SET ITEMNO = 200 WHERE ITEMNO = 100;`+renumberItem)
		}, "200 1 5, 300 1 7"},
		"a key change to the item that once had its number": {func(s *shop) {
			s.change(0, `UPDATE ITEM SET ITEMNO = 300 WHERE ITEMNO = 100; UPDATE STOCK SET ITEMNO = 300 WHERE ITEMNO = 100`)
			s.change(0, `UPDATE ITEM SET ITEMNO = 100 WHERE ITEMNO = 200; UPDATE STOCK SET ITEMNO = 100 WHERE ITEMNO = 200`)
			s.take("STOCK", `INSERT INTO ITEM VALUES (400, 'awl', 'Awl', 'TOOL', ''); UPDATE STOCK SET ITEMNO = 400 WHERE ITEMNO = 300`)
			s.take("ITEM", `UPDATE STOCK SET ITEMNO = 300 WHERE ITEMNO = 100;`+renumberItem)
		}, "300 1 7, 400 1 5"},
		"a key change that waited for the shop's lock": {func(s *shop) {
			checkout := s.begin("UPDATE stock SET qty = qty WHERE id = 1")
			s.SQL(`UPDATE STOCK SET ITEMNO = 200, BIN = 2 WHERE ITEMNO = 100`)
			run := s.Start(s.T.Context(), "run --once --table STOCK")
			s.Await("the change to wait", func() bool { return len(s.DB.Texts(s.T, "SELECT 1 FROM ccdgen_note WHERE note = 'waiting'")) > 0 })
			run.Stop()
			s.Must(checkout.Rollback())
			s.take("ITEM", `DELETE FROM STOCK WHERE BIN = 2;`+renumberItem)
		}, "200 1 7"},
		"a delete whose parent is renumbered during its batch": {func(s *shop) {
			s.renumberTheOther()
			tx := s.begin(renumberProduct)
			commit := func() { _ = tx.Commit() } // only the first has anything to end
			s.link.SetRule(func(statement string) proxy.Action {
				if strings.Contains(statement, "ccdgen stock lock.sql") {
					commit()
				}
				return proxy.Action{}
			})
			s.take("STOCK", `DELETE FROM STOCK WHERE ITEMNO = 100;`+renumberItem)
			commit()
		}, "201 1 7"},
		"a parent that is renumbered during the last chunk of a load": {func(s *shop) {
			s.renumberTheOther()
			s.quiet(`DELETE FROM STOCK WHERE ITEMNO = 100;` + renumberItem)
			s.DB.Script(s.T, `UPDATE ccdgen_progress SET state = JSON_REMOVE(state, '$.tables[0].loaded') WHERE job = 'stock'`)
			var lists atomic.Int64
			s.link.SetRule(func(statement string) proxy.Action {
				// The first list is to see whether the table is empty, and the second is the sweep's.
				if strings.Contains(statement, "keys_first") {
					lists.Add(1)
				}
				if lists.Load() >= 2 && statement == "START TRANSACTION" {
					_, _ = s.DB.Exec(renumberProduct) // the rows at the end show a failure
				}
				return proxy.Action{}
			})
			s.DB.Script(s.T, `CREATE TABLE rates (rate TEXT)`)
			_, err := s.DB.Exec(`CREATE TRIGGER rates AFTER UPDATE ON ccdgen_progress FOR EACH ROW
				INSERT INTO rates SELECT JSON_EXTRACT(NEW.state, '$.tables[0].walk.rate') FROM DUAL WHERE JSON_CONTAINS_PATH(NEW.state, 'one', '$.tables[0].walk')`)
			s.Must(err)
			s.App(0, "load --table STOCK --rate 500")
			// The second sweep keeps to the limit too.
			s.Want("SELECT DISTINCT rate FROM rates", "500")
		}, "201 1 7"},
		"a shift across two batches": {func(s *shop) {
			s.change(0, `INSERT INTO ITEM VALUES (300, 'awl', 'Awl', 'TOOL', '')`)
			s.Settings += "batch_rows: 2\n"
			s.take("ITEM", `UPDATE STOCK SET ITEMNO = ITEMNO + 100;`+renumberItem)
		}, "200 1 5, 300 1 7"},
		"a shift onto another parent's row": {func(s *shop) {
			s.change(0, `INSERT INTO ITEM VALUES (300, 'awl', 'Awl', 'TOOL', '')`)
			s.take("ITEM", `UPDATE STOCK SET ITEMNO = ITEMNO + 100;`+renumberItem)
		}, "200 1 5, 300 1 7"},
	} {
		t.Run(name, func(t *testing.T) {
			eachFeed(t, ownQueues, func(s *shop) {
				s.stocked()
				c.history(s)
				s.App(0, "run --once")
				s.Want(stockByItem, c.want)
				s.App(0, "status")
			})
		})
	}
}

func TestARetriedDeleteIsNotLostToARenumberedParent(t *testing.T) {
	eachFeed(t, []string{"identity"}, func(s *shop) {
		s.stocked()
		s.DB.Script(s.T, `CREATE TABLE picks (stock_id BIGINT UNSIGNED, FOREIGN KEY (stock_id) REFERENCES stock (id)); INSERT INTO picks VALUES (1)`)
		s.take("STOCK", `DELETE FROM STOCK WHERE ITEMNO = 100`)
		s.App(0, "rejects skip --site 1 --table stock")
		s.take("ITEM", renumberItem)
		s.DB.Script(s.T, `DROP TABLE picks`)
		s.App(0, "rejects retry")
		s.App(0, "run --once")
		s.Want(stockByItem, "200 1 7")
	})
}

func TestASiteOfFilesSaysThatARowMayBeLeftBehind(t *testing.T) {
	eachFeed(t, []string{"files"}, func(s *shop) {
		s.stocked()
		s.take("ITEM", `DELETE FROM STOCK WHERE ITEMNO = 100;`+renumberItem)
		s.App(1, "run --once", "load --declare --site 1")
		s.Says(1, "status --json --table stock", `"loaded": false`)
		s.DB.Script(s.T, `DELETE FROM stock WHERE qty = 5`)
		s.App(0, "load --declare --site 1")
		s.change(0, `UPDATE STOCK SET QTY = QTY + 1`)
		s.Want(stockByItem, "200 1 8")
	})
}

func TestRowsThatComeAndGoBeforeTheirParentsCostOneReconcileAtMost(t *testing.T) {
	eachFeed(t, ownQueues, func(s *shop) {
		s.stocked()
		reconciles := func(script string) bool {
			s.take("ITEM", script)
			return walked.MatchString(s.Says(0, "run --once --debug").Output())
		}
		for i, step := range []struct {
			script string
			want   bool
		}{
			{comeAndGo(900), false},
			{renumberItem + `; UPDATE STOCK SET ITEMNO = 101 WHERE ITEMNO = 100`, false},
			{comeAndGo(901), true},
			{comeAndGo(902), false},
		} {
			if got := reconciles(step.script); got != step.want {
				s.T.Errorf("step %d: reconciled is %t", i, got)
			}
		}
	})
}

var walked = regexp.MustCompile(`table=stock .*reconciled=[1-9]`)

func comeAndGo(item int) string {
	return fmt.Sprintf(`INSERT INTO STOCK VALUES (%[1]d, 'A', 1, 1); DELETE FROM STOCK WHERE ITEMNO = %[1]d`, item)
}
