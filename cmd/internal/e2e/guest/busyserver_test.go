package guest

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
)

// Checkouts overlap on one product, as their order lines' foreign keys make them do. The row is free only for one who queues.
func TestARowThatIsAlwaysHeldIsWrittenInTheEnd(t *testing.T) {
	t.Parallel()
	for _, feed := range []string{"identity", "journal"} {
		t.Run(feed, func(t *testing.T) {
			t.Parallel()
			s := newStock(t, rig.MySQL(t), feed, 3)
			const share = "SELECT * FROM item WHERE id = 2 LOCK IN SHARE MODE"
			first, second := s.shopBegins(share), s.shopBegins()
			s.SQL("UPDATE ITEM SET QTY = 1")
			run := s.Start(t.Context(), "run")
			for s.InMySQL("SELECT SUM(qty) FROM item") != "3" && !strings.Contains(run.Log(), "ERROR") {
				var ending sync.WaitGroup
				ending.Go(func() {
					time.Sleep(100 * time.Millisecond)
					_, _ = first.conn.ExecContext(t.Context(), "COMMIT AND CHAIN")
				})
				second.does("SET innodb_lock_wait_timeout = 60", share)
				ending.Wait()
				first, second = second, first
			}
			run.Stop()
			s.Equal()
		})
	}
}

// newBusyServer is one on which a session of the shop always waits for another, in a table that is not ours.
func newBusyServer(t *testing.T, rows int) *stock {
	db, _ := rig.Private(t, server.MariaDB, server.Options{})
	s := newStock(t, db, "identity", rows)
	s.DB.Script(t, "CREATE TABLE cart (id INT PRIMARY KEY); INSERT INTO cart VALUES (1)")
	s.shopBegins("SELECT * FROM cart FOR UPDATE")
	go func() {
		_ = server.RunScript(t.Context(), db.DSN, "SET innodb_lock_wait_timeout = 1000; SELECT * FROM cart FOR UPDATE")
	}()
	return s
}

func TestSlowWorkOnABusyServerEndsInShortTransactions(t *testing.T) {
	t.Parallel()
	s := newBusyServer(t, 600)
	s.DB.Script(t, `CREATE TRIGGER slow_update BEFORE UPDATE ON item FOR EACH ROW SET @x = SLEEP(0.05);
		CREATE TRIGGER slow_delete BEFORE DELETE ON item FOR EACH ROW SET @x = SLEEP(0.002)`)
	t.Run("a few rows", func(t *testing.T) {
		prunes := s.countSent("unpruned = 0")
		s.SQL("UPDATE ITEM SET QTY = 1 WHERE ID <= 40")
		s.App(0, "run --once --table item")
		s.Equal()
		if prunes.Load() < 2 {
			t.Error("two seconds of writes were one transaction")
		}
	})
	t.Run("a purge", func(*testing.T) {
		s.App(0, "site retire 1 --purge")
		s.Want("SELECT COUNT(*) FROM item", "0")
	})
}

func TestARepairOutlastsAShortLock(t *testing.T) {
	t.Parallel()
	s := newStock(t, rig.MySQL(t), "identity", 3)
	s.Must(s.Site.ScriptUncaptured(t.Context(), "INSERT INTO ITEM VALUES (7, 1); UPDATE ITEM SET QTY = 1", nil))
	tries := s.countSent("item insert.sql")
	shop := s.shopBegins("INSERT INTO item (id, qty) VALUES (7, 0)")
	run := s.Start(t.Context(), "verify --repair --table item")
	s.Await("a second try", func() bool { return tries.Load() > 1 })
	shop.does("ROLLBACK")
	s.Must(run.Expect(0))
	s.Equal()
}

// Each row holds the unique value that the one before it needs, and is re-read for that. Few of those fit one try.
func TestALongChainOfRereadsPassesASlowLink(t *testing.T) {
	t.Parallel()
	o := newOffice(t, rig.MySQL(t))
	var rows []string
	for i := range 12 {
		rows = append(rows, fmt.Sprintf("(%d0101, %[1]d0101)", 1900+i))
	}
	o.arrives("INSERT INTO SHIFT VALUES " + strings.Join(rows, ", "))
	o.SQL("UPDATE SHIFT SET ENDS = ENDS + 10000")
	link, dsn := o.DB.Proxy(t)
	o.Target = dsn
	link.SetRule(func(statement string) proxy.Action {
		switch {
		case strings.Contains(statement, "shift lock.sql"):
			_ = o.Site.SetFaults(t.Context(), site.Faults{Latency: 260 * time.Millisecond})
		case statement == "COMMIT":
			_ = o.Site.SetFaults(t.Context(), site.Faults{})
		}
		return proxy.Action{}
	})
	o.App(0, "run --once --table shift")
	o.Equal()
}

func TestARepeatHasTheBatchAsItWasRead(t *testing.T) {
	t.Parallel()
	s := newStock(t, rig.MySQL(t), "identity", 1)
	s.SQL("INSERT INTO MOVE VALUES (1, 0), (2, 0)")
	s.App(0, "run --once")
	s.SQL("UPDATE MOVE SET QTY = 1 WHERE ID = 1; INSERT INTO MOVE VALUES (3, 3)")
	// A change with no record number is left out of the batch.
	s.Must(s.Site.ScriptUncaptured(t.Context(), "UPDATE CCDLIB.MOVE SET AUD_RRN = 0 WHERE ID = 3", nil))
	link, dsn := s.DB.Proxy(t)
	s.Target = dsn
	link.SetRule(func(statement string) proxy.Action {
		switch {
		case strings.Contains(statement, "move upsert.sql"):
			_ = s.Site.SetFaults(t.Context(), site.Faults{Latency: 550 * time.Millisecond})
		case statement == "COMMIT":
			_ = s.Site.SetFaults(t.Context(), site.Faults{})
		}
		return proxy.Action{}
	})
	s.Says(1, "run --once --table move", "names no record number")
	s.Want("SELECT id, qty FROM move ORDER BY id", "1 1, 2 0, 3 3")
}
