package guest

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
)

const behind = "SELECT (SELECT GROUP_CONCAT(id) FROM item WHERE qty = 0), (SELECT GROUP_CONCAT(id) FROM bin WHERE qty = 0)"

func TestARowThatTheShopHoldsWaitsAndTheOthersGoOn(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		feed   string
		flavor server.Flavor
	}{{"identity", server.MySQL}, {"identity", server.MariaDB}, {"timestamp", server.MySQL}} {
		t.Run(c.feed+","+string(c.flavor), func(t *testing.T) {
			t.Parallel()
			s := newStock(t, rig.Shared(t, c.flavor), c.feed, 1000)
			shop := s.shopBegins("UPDATE item SET note = 'sale' WHERE id = 500",
				"SELECT * FROM bin WHERE aisle = 'A' AND id = 500 LOCK IN SHARE MODE")
			s.SQL("UPDATE ITEM SET QTY = 1; UPDATE BIN SET QTY = 1")
			changed := s.InMySQL("SELECT UTC_TIMESTAMP(6)")
			run := s.Start(t.Context(), "run")
			s.comesTo(behind, "500 500")
			s.statusSays("another session in MySQL to unlock them")
			s.Want("SELECT COUNT(*) FROM ccdgen_freshness WHERE job = 'item' AND fresh_at > '"+changed+"'", "0")

			// A later change of the row waits too, and the queue does not.
			s.SQL("UPDATE ITEM SET QTY = 2 WHERE ID >= 500")
			s.comesTo("SELECT COUNT(*) FROM item WHERE qty = 2", "500")
			shop.does("UPDATE item SET note = 'sale' WHERE id = 1", "COMMIT")
			s.comesTo(behind, "NULL NULL")
			run.Stop()
			s.endsEqual()
			s.Want("SELECT id, qty FROM item WHERE note = 'sale' ORDER BY id", "1 1, 500 2")
		})
	}
}

// The shop asks for a row of our batch while it holds another. Had we waited for that one, MySQL would roll the shop back.
func TestTheShopLosesNoDeadlock(t *testing.T) {
	t.Parallel()
	for _, feed := range []string{"identity", "journal"} {
		t.Run(feed, func(t *testing.T) {
			t.Parallel()
			db := rig.MySQL(t)
			s := newStock(t, db, feed, 1000)
			link, dsn := db.Proxy(t)
			s.Target = dsn
			shop := s.shopBegins("UPDATE item SET note = 'a' WHERE id = 1000")
			s.SQL("BEGIN; UPDATE ITEM SET QTY = 1; COMMIT")
			writing := make(chan struct{})
			begun := sync.OnceFunc(func() { close(writing) })
			link.SetRule(func(statement string) proxy.Action {
				if strings.Contains(statement, "ccdgen item ") {
					begun()
				}
				return proxy.Action{}
			})
			run := s.Start(t.Context(), "run --once")
			<-writing
			for id := range 30 {
				shop.does("UPDATE item SET note = 'b' WHERE id = "+strconv.Itoa(1+30*id), "DO SLEEP(0.01)")
			}
			shop.does("COMMIT")
			s.Must(run.Expect(0))
			s.Equal()
		})
	}
}

func TestASourceTransactionGivesWayWhole(t *testing.T) {
	t.Parallel()
	s := newStock(t, rig.MySQL(t), "journal", 20)
	s.Settings += "batch_rows: 8\n"
	shop := s.shopBegins("SELECT * FROM item WHERE id = 10 FOR UPDATE")
	s.SQL("BEGIN; UPDATE ITEM SET QTY = 7 WHERE ID = 20; COMMIT")
	s.SQL("BEGIN; UPDATE BIN SET QTY = 1; UPDATE ITEM SET QTY = 1 WHERE ID < 20; COMMIT")
	run := s.Start(t.Context(), "run")
	s.comesTo("SELECT qty FROM item WHERE id = 20", "7")
	s.statusSays("behind")
	shop.does("UPDATE item SET note = 'a' WHERE id = 1", "SELECT * FROM bin FOR UPDATE")
	s.Want("SELECT (SELECT SUM(qty) FROM item), (SELECT SUM(qty) FROM bin)", "7 0")
	shop.does("COMMIT")
	s.comesTo(behind, "NULL NULL")
	run.Stop()
	s.endsEqual()
}

// No read shows a row that the shop has inserted and not committed, so our own insert meets its lock.
func TestAChangeThatMeetsAnotherLockWaitsAlone(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		s := newStock(t, db, "identity", 6)
		shop := s.shopBegins("INSERT INTO item (id, qty) VALUES (7, 0)")
		s.SQL("UPDATE ITEM SET QTY = 1 WHERE ID < 4; INSERT INTO ITEM VALUES (7, 1); UPDATE ITEM SET QTY = 1 WHERE ID IN (4, 5, 6)")
		run := s.Start(t.Context(), "run")
		s.comesTo("SELECT COUNT(*), SUM(qty) FROM item", "6 6")
		s.statusSays("another session in MySQL to unlock them")
		shop.does("ROLLBACK")
		s.comesTo("SELECT COUNT(*), SUM(qty) FROM item", "7 7")
		run.Stop()
		s.endsEqual()
	})
}

func TestAKeyChangeOfAHeldRowStaysAnUpdate(t *testing.T) {
	t.Parallel()
	s := newStock(t, rig.MySQL(t), "identity", 3)
	shop := s.shopBegins("UPDATE item SET note = 'mine' WHERE id = 2")
	s.SQL("UPDATE ITEM SET ID = 20 WHERE ID = 2; UPDATE ITEM SET QTY = 4; UPDATE ITEM SET QTY = 6 WHERE ID = 20")
	run := s.Start(t.Context(), "run --once")
	s.comesTo("SELECT id, qty FROM item ORDER BY id", "1 4, 2 0, 3 4")
	shop.does("COMMIT")
	s.Must(run.Expect(0))
	s.Want("SELECT id, qty, note FROM item WHERE id > 3", "20 6 mine")
	s.Equal()
}

func TestALoadAndAScanPassOverAHeldRow(t *testing.T) {
	t.Parallel()
	for feed, command := range map[string]string{"identity": "load", "scan": "run --once"} {
		t.Run(feed, func(t *testing.T) {
			t.Parallel()
			s := newStock(t, rig.MySQL(t), feed, 9)
			shop := s.shopBegins("SELECT * FROM item WHERE id = 5 FOR UPDATE")
			s.Must(s.Site.ScriptUncaptured(t.Context(), "UPDATE ITEM SET QTY = 1; UPDATE BIN SET QTY = 1", nil))
			run := s.Start(t.Context(), command)
			s.comesTo(behind, "5 NULL")
			shop.does("COMMIT")
			s.Must(run.Expect(0))
			s.Equal()
		})
	}
}

func TestAStagingTableGivesWayWithoutFailing(t *testing.T) {
	t.Parallel()
	db := rig.MySQL(t)
	s := newStock(t, db, "identity", 1)
	s.SQL("INSERT INTO STAGED VALUES (1, 0)")
	s.App(0, "run --once")
	rollbacks := s.countSent("ROLLBACK")
	shop := s.shopBegins("SELECT * FROM staged_R FOR UPDATE")
	s.SQL("UPDATE STAGED SET QTY = 1")
	run := s.Start(t.Context(), "run --once")
	s.Await("the batch to give way again and again", func() bool { return rollbacks.Load() > 4 })
	shop.does("COMMIT")
	s.Must(run.Expect(0))
	s.Want("SELECT qty FROM staged_R", "1")
}

// Each row takes MySQL 4 ms, so that the whole queue in one transaction would hold its first row for four seconds.
func TestASlowTableIsWrittenInShortTransactions(t *testing.T) {
	t.Parallel()
	db := rig.MySQL(t)
	s := newStock(t, db, "identity", 1000)
	// The rows of a merge could not be counted here.
	db.Script(t, "REVOKE CREATE TEMPORARY TABLES ON "+db.Name+".* FROM "+db.Name)
	link, dsn := db.Proxy(t)
	s.Target = dsn
	var most atomic.Int64
	link.SetRule(func(statement string) proxy.Action {
		if strings.Contains(statement, "bin lock.sql") {
			return proxy.Action{Delay: time.Duration(strings.Count(statement, "'A'")) * 4 * time.Millisecond}
		}
		if statement != "COMMIT" {
			return proxy.Action{}
		}
		return proxy.Action{Answered: func() bool {
			var written int64
			_ = db.QueryRow("SELECT SUM(qty) FROM bin").Scan(&written)
			most.CompareAndSwap(0, written)
			return true
		}}
	})
	s.SQL("UPDATE BIN SET QTY = 1")
	s.App(0, "run --once")
	s.Equal()
	if first := most.Load(); first == 0 || first > 250 {
		t.Errorf("the first transaction wrote %d rows", first)
	}
}

// rereadWhileHolding queues a batch that has to ask the site once it has locked its rows, and gives the site a fault just then.
func (s *stock) rereadWhileHolding(fault site.Faults) (tries *atomic.Int64) {
	link, dsn := s.DB.Proxy(s.T)
	s.Target = dsn
	s.DB.Script(s.T, "INSERT INTO item (id, qty) VALUES (9, 0)")
	s.SQL("UPDATE ITEM SET QTY = 1; INSERT INTO ITEM VALUES (9, 1); DELETE FROM ITEM WHERE ID = 9")
	tries = new(atomic.Int64)
	link.SetRule(func(statement string) proxy.Action {
		if strings.Contains(statement, "item lock.sql") && tries.Add(1) == 1 {
			_ = s.Site.SetFaults(s.T.Context(), fault)
		}
		return proxy.Action{}
	})
	return tries
}

func TestNoLockIsHeldWhileARereadHangs(t *testing.T) {
	t.Parallel()
	s := newStock(t, rig.MySQL(t), "identity", 3)
	tries := s.rereadWhileHolding(site.Faults{Hung: true})
	run := s.Start(t.Context(), "run --once")
	s.Await("the batch to begin", func() bool { return tries.Load() > 0 })
	s.DB.Script(t, "SET lock_wait_timeout = 20; ALTER TABLE item ADD INDEX (qty)")
	s.shopBegins("UPDATE item SET note = 'a'", "COMMIT")

	s.Must(s.Site.SetFaults(t.Context(), site.Faults{}))
	s.Must(run.Expect(0))
	s.Equal()
}

func TestASlowSitesAnswerServesTheNextTry(t *testing.T) {
	t.Parallel()
	s := newStock(t, rig.MySQL(t), "identity", 3)
	tries := s.rereadWhileHolding(site.Faults{Latency: 600 * time.Millisecond})
	run := s.Start(t.Context(), "run --once --table item")
	s.comesTo("SELECT id, qty FROM item ORDER BY id", "1 1, 2 1, 3 1")
	if n := tries.Load(); n != 2 {
		t.Errorf("the batch was written %d times, want once to ask and once with the answer", n)
	}
	s.Must(s.Site.SetFaults(t.Context(), site.Faults{}))
	s.Must(run.Expect(0))
	s.Equal()
}

func TestManyChangesThatMeetALockHoldUpNoUpdate(t *testing.T) {
	t.Parallel()
	for _, table := range []string{"item", "bin"} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			s := newStock(t, rig.MySQL(t), "identity", 3)
			tries := s.countSent(table+" insert.sql", table+" upsert.sql")
			last := map[string]string{"item": "id = 99", "bin": "aisle = 'A' AND id = 99"}[table]
			shop := s.shopBegins("SELECT * FROM " + table + " WHERE " + last + " FOR UPDATE")
			aisle := map[string]string{"bin": "'A', "}[table]
			for id := 100; id < 160; id++ {
				s.SQL(fmt.Sprintf("INSERT INTO %s VALUES (%s%d, 1)", table, aisle, id))
			}
			s.SQL("INSERT INTO " + table + " VALUES (" + aisle + "160, 1); UPDATE " + table + " SET QTY = 9 WHERE ID = 1")
			run := s.Start(t.Context(), "run")
			s.comesTo("SELECT qty FROM "+table+" WHERE id = 1", "9")
			if n := tries.Load(); n > 20 {
				t.Errorf("the update came after %d tries", n)
			}
			shop.does("COMMIT")
			s.comesTo("SELECT COUNT(*) FROM "+table, "64")
			run.Stop()
			s.endsEqual()
		})
	}
}
