package guest

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	lookupsidentity "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/lookups/generated/identity"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
)

// What the shop keeps with its rows ends as it would have without the lock.
func TestAChangeThatNeedsAHeldRowsKeyWaitsForIt(t *testing.T) {
	t.Parallel()
	const deleted, moved = "DELETE FROM ITEM WHERE ID = 2", "UPDATE ITEM SET ID = 20 WHERE ID = 2"
	for name, c := range map[string]struct{ first, then, want string }{
		"delete,move":   {deleted, "UPDATE ITEM SET ID = 2 WHERE ID = 1", "2 0 of1 of1"},
		"delete,insert": {deleted, "INSERT INTO ITEM VALUES (2, 7)", "1 0 of1 of1, 2 7 NULL NULL"},
		"move,move":     {moved + "; UPDATE ITEM SET QTY = 5 WHERE ID = 20", "UPDATE ITEM SET ID = 2 WHERE ID = 1", "2 0 of1 of1, 20 5 of2 of2"},
		"move,insert":   {moved, "INSERT INTO ITEM VALUES (2, 7); UPDATE ITEM SET ID = 21 WHERE ID = 20", "1 0 of1 of1, 2 7 NULL NULL, 21 0 of2 of2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStock(t, rig.MySQL(t), "identity", 3)
			s.DB.Script(t, `CREATE TABLE review (item INT, text VARCHAR(9), FOREIGN KEY (item) REFERENCES item (id) ON UPDATE CASCADE ON DELETE CASCADE);
				UPDATE item SET note = CONCAT('of', id); INSERT INTO review SELECT id, note FROM item`)
			shop := s.shopBegins("SELECT * FROM item WHERE id = 2 FOR UPDATE")
			s.SQL(c.first + "; UPDATE ITEM SET QTY = 9 WHERE ID = 3;" + c.then)
			run := s.Start(t.Context(), "run --once --table item")
			s.comesTo("SELECT qty FROM item WHERE id = 3", "9")
			shop.does("DO SLEEP(0.5)", "COMMIT")
			s.Must(run.Expect(0))
			s.Equal()
			s.Want("SELECT id, qty, note, text FROM item LEFT JOIN review ON item = id WHERE id <> 3 ORDER BY id", c.want)
		})
	}
}

// Each row has a number of its own as its QTY, which a child in the shop has too. Keys are used again and again.
func TestRandomLocksOfTheShopLoseNothing(t *testing.T) {
	t.Parallel()
	const rows, keys = 10, 14
	for seed, feed := range []string{"identity", "journal"} {
		t.Run(feed, func(t *testing.T) {
			t.Parallel()
			s := newStock(t, rig.MySQL(t), feed, rows)
			s.SQL("UPDATE ITEM SET QTY = ID; UPDATE BIN SET QTY = ID")
			s.App(0, "run --once")
			s.DB.Script(t, `CREATE TABLE review (item INT, qty INT, FOREIGN KEY (item) REFERENCES item (id) ON UPDATE CASCADE ON DELETE CASCADE);
				INSERT INTO review SELECT id, qty FROM item`)
			s.Settings += "batch_rows: 7\n"

			random := rand.New(rand.NewPCG(uint64(seed), 0))
			taken := map[int]bool{}
			for key := range rows {
				taken[key+1] = true
			}
			for round := range 8 {
				shop := s.shopBegins()
				for _, table := range []string{"item", "bin"} {
					shop.does(fmt.Sprintf("SELECT * FROM %s WHERE id %% 4 = %d FOR SHARE", table, random.IntN(4)))
				}
				for range 10 {
					from, to := 1+random.IntN(keys), 1+random.IntN(keys)
					var change string
					switch {
					case taken[to] && random.IntN(12) == 0:
						change = fmt.Sprintf("DELETE FROM %%s WHERE ID = %d;", to)
						taken[to] = false
					case taken[from] && !taken[to]:
						change = fmt.Sprintf("UPDATE %%s SET ID = %d WHERE ID = %d;", to, from)
						taken[from], taken[to] = false, true
					default:
						continue
					}
					s.SQL(fmt.Sprintf(change, "ITEM") + fmt.Sprintf(change, "BIN"))
				}
				run := s.Start(t.Context(), "run --once")
				shop.does("DO SLEEP(0.4)", "COMMIT")
				s.Must(run.Expect(0))
				s.Equal()
				if astray := s.InMySQL("SELECT id FROM item LEFT JOIN review ON item = id WHERE NOT review.qty <=> item.qty"); astray != "" {
					t.Fatalf("round %d: the rows %s have lost their children, or have another's", round, astray)
				}
			}
		})
	}
}

func TestTheChildrenOfAHeldParentWaitTogether(t *testing.T) {
	inEachOffice(t, func(o *office) {
		s := &stock{o.Rig}
		o.DB.Script(o.T, "INSERT INTO region VALUES (1), (2)")
		o.App(0, "load")
		batches := s.countSent("dept held.sql")
		shop := s.shopBegins("SELECT * FROM region WHERE id = 1 FOR UPDATE")
		for i := range 40 {
			o.SQL(fmt.Sprintf("INSERT INTO DEPT VALUES (%d, 'C%[1]d', NULL, 1)", i))
		}
		o.SQL("INSERT INTO DEPT VALUES (99, 'C99', NULL, 2)")
		run := o.Start(o.T.Context(), "run --once")
		s.comesTo("SELECT COUNT(*) FROM dept", "1")
		if n := batches.Load(); n > 10 {
			o.T.Errorf("the row behind them took %d tries", n)
		}
		shop.does("COMMIT")
		o.Must(run.Expect(0))
		o.Equal()
	})
}

func TestALookedUpRowThatIsHeldHoldsOnlyItsOwnChanges(t *testing.T) {
	t.Parallel()
	project := fixtures.Project("lookups", lookupsidentity.Project(lookupsidentity.Hooks{}))
	path := filepath.Join(project.Dir, "schemas", "identity.yaml")
	project.Oracle = func(string) (*oracle.Oracle, error) { return oracle.Load(path) }
	s := &stock{rig.New(t, project, rig.MySQL(t))}
	s.Must(s.DB.CreateOwnTables(t.Context(), project.Dir))
	s.AddStore("1", s.Path("site.db"), path)
	s.App(0, "setup")
	s.SQL(`INSERT INTO ITEM VALUES (1, 'a', 'a', NULL, ''), (2, 'b', 'b', NULL, ''); INSERT INTO BIN VALUES ('A', 1), ('A', 2);
		INSERT INTO STOCK VALUES (1, 'A', 1, 0), (1, 'A', 2, 0), (2, 'A', 1, 0)`)
	s.App(0, "run --once")

	shop := s.shopBegins("UPDATE products SET views = 1 WHERE site_id = 1 AND erp_id = 1")
	s.SQL("DELETE FROM STOCK WHERE ITEMNO = 1 AND BIN = 2; UPDATE STOCK SET QTY = ITEMNO")
	run := s.Start(t.Context(), "run --once")
	s.comesTo("SELECT COUNT(*), SUM(qty) FROM stock", "3 2")
	shop.does("COMMIT")
	s.Must(run.Expect(0))
	s.Equal()
}

// A reconcile leaves a waiting key alone, so the row that was kept with it may be older than the source's.
func TestAKeyChangeThatWaitedForALockEndsAsTheSourceHasIt(t *testing.T) {
	t.Parallel()
	s := newStock(t, rig.MySQL(t), "identity", 3)
	shop := s.shopBegins("SELECT * FROM item WHERE id = 2 FOR UPDATE")
	s.SQL("UPDATE ITEM SET ID = 20 WHERE ID = 2; UPDATE ITEM SET QTY = 9 WHERE ID = 3; INSERT INTO ITEM VALUES (2, 7)")
	s.Must(s.Site.ScriptUncaptured(t.Context(), "UPDATE ITEM SET QTY = 5 WHERE ID = 20", nil))
	run := s.Start(t.Context(), "run --once --table item")
	s.comesTo("SELECT qty FROM item WHERE id = 3", "9")
	shop.does("COMMIT")
	s.Must(run.Expect(0))
	s.Equal()
}

func TestARowWhoseKeyChangeWaitsIsNotDeletedForItsUniqueValue(t *testing.T) {
	t.Parallel()
	o := newOffice(t, rig.MySQL(t))
	o.App(0, "load")
	o.arrives("INSERT INTO DEPT VALUES (1, 'A', NULL, NULL), (2, 'B', NULL, NULL)")
	o.DB.Script(t, "INSERT INTO web_page VALUES (1, 1)")
	o.waits("UPDATE DEPT SET ID = 10, CODE = 'X', REGION = 7 WHERE ID = 1")
	o.waits("UPDATE DEPT SET CODE = 'A' WHERE ID = 2")
	o.DB.Script(t, "INSERT INTO region VALUES (7)")
	o.App(0, "run --once")
	o.Equal()
	o.Want("SELECT dept FROM web_page", "10")
}
