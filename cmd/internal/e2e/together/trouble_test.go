package together

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
)

// The row of stock is refused at the commit, and that of shelf while its job writes.
func TestABadRowHoldsUpNoOtherJob(t *testing.T) {
	t.Parallel()
	for _, table := range []string{"stock", "shelf"} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			c := newChain(t, rig.MySQL(t), 3)
			c.DB.Script(t, "ALTER TABLE "+table+" ADD CONSTRAINT few CHECK (site_id <> 2 OR sku <> 'C')")
			c.everywhere("DELETE FROM # WHERE SKU = 'A';" + insert("C"))
			mysql := c.watchMySQL()
			c.App(1, "run --once", "site=2 table="+table)
			c.wantShared(mysql)
			c.allHave(11, "sku = 'C'")
			c.allHave(0, "sku = 'A'")

			c.DB.Script(t, "ALTER TABLE "+table+" DROP CHECK few")
			c.endsEqual()
		})
	}
}

func TestAHeldRowHoldsUpNoOtherChange(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), 2)
	shop, err := c.DB.BeginTx(t.Context(), nil)
	c.Must(err)
	_, err = shop.ExecContext(t.Context(), "DO (SELECT qty FROM stock WHERE site_id = 1 AND sku = 'A' FOR UPDATE)")
	c.Must(err)
	c.everywhere("UPDATE # SET QTY = 1;")
	mysql := c.watchMySQL()
	run := c.Start(t.Context(), "run --once")
	c.allHave(15, "qty = 1")
	c.wantShared(mysql)
	c.Must(shop.Commit())
	c.Must(run.Expect(0))
	c.Equal()
}

func TestANarrowedColumnIsFoundBeforeASharedCommit(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), 1)
	c.everywhere("UPDATE # SET PRICE = 2.75;")
	// By then stock has been looked at, and its batch waits for the others.
	c.onceBefore("1", "shelf extract.sql", func() {
		c.DB.Script(t, "UPDATE stock SET price = 0; ALTER TABLE stock MODIFY price DECIMAL(9, 0) NOT NULL")
	})
	c.App(1, "run --once", "stock in MySQL has it as")
	c.Want("SELECT DISTINCT price FROM stock", "0")
	c.allHave(6, "price = 2.75")
}

func TestAPruneThatHangsHoldsUpNoOtherSite(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), 3)
	c.Settings += "timeout: 1h\n"
	goOn := make(chan struct{})
	release := sync.OnceFunc(func() { close(goOn) })
	defer release()
	c.onceBefore("2", "sale prune.sql", func() { <-goOn })
	c.everywhere(insert("C"))
	mysql := c.watchMySQL()
	run := c.Start(t.Context(), "run")
	c.allHave(12, "sku = 'C'")
	c.wantShared(mysql)
	c.at("1", insert("D"))
	c.allHave(4, "sku = 'D'")
	c.comesTo("SELECT DISTINCT site FROM ccdgen_progress WHERE unpruned", "2")

	release()
	c.comesTo("SELECT SUM(unpruned) FROM ccdgen_progress", "0")
	run.Stop()
	c.endsEqual()
	if strings.Contains(run.Log(), "reconciled") {
		t.Errorf("nothing was missing, yet:\n%s", run.Log())
	}
}

func TestAPruneThatTimesOutFailsNoOtherJobOfItsSite(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), 1)
	c.Settings += "timeout: 2s\n"
	c.hang("1", "stock prune.sql")
	c.everywhere(insert("C"))
	// The batch of line is too large to share.
	for i := range 100 {
		c.SQL(insertInto("line", fmt.Sprint("L", i)))
	}
	run := c.Start(t.Context(), "run")
	c.comesTo("SELECT job FROM ccdgen_status WHERE class <> ''", "stock")
	c.comesTo("SELECT job FROM ccdgen_progress WHERE unpruned", "stock")
	run.Stop()
	for _, table := range tables[1:] {
		if strings.Contains(run.Log(), "table="+table) {
			t.Errorf("%s is blamed:\n%s", table, run.Log())
		}
	}
}

func TestASecondConsumerIsNoticedInASharedPrune(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), 1)
	c.everywhere(insert("C"))
	c.onceBefore("1", "sale prune.sql", func() { c.SQL("UPDATE SALE SET QTY = 5; DELETE FROM CCDLIB.SALE") })
	c.App(1, "run --once", "second consumer")
	c.Equal()
}

// A command raises the version while the prune is late, so the confirmation that would tell of the loss is refused.
func TestALatePruneThatIsOvertakenStillRepairsWhatItFoundMissing(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), 1)
	c.everywhere(insert("C"))
	c.onceBefore("1", "sale prune.sql", func() {
		c.SQL("UPDATE SALE SET QTY = 5; DELETE FROM CCDLIB.SALE")
		c.DB.Script(t, "UPDATE ccdgen_progress SET version = version + 1 WHERE job = 'sale'")
	})
	c.App(0, "run --once", "while a slow prune was under way")
	c.Equal()
}

func TestAPauseDuringALatePruneLosesNoRepair(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), 1)
	c.everywhere(insert("C"))
	c.onceBefore("1", "sale prune.sql", func() {
		c.SQL("UPDATE SALE SET QTY = 5; DELETE FROM CCDLIB.SALE")
		c.App(0, "pause --table sale")
	})
	c.Says(0, "run --once", "while a slow prune was under way")
	c.App(0, "resume --table sale")
	c.endsEqual()
}

func TestALostReplyToASharedCommitLosesNothing(t *testing.T) {
	t.Parallel()
	for name, action := range map[string]proxy.Action{"committed": {DropReply: true}, "not committed": {Cut: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newChain(t, rig.MySQL(t), 1)
			c.everywhere(insert("C") + "UPDATE # SET SKU = 'D' WHERE SKU = 'A';")
			for _, after := range []string{"INTO ccdgen_progress /* share */", "INTO ccdgen_progress /* confirm */"} {
				var armed, struck atomic.Bool
				c.link.SetRule(func(statement string) proxy.Action {
					if strings.Contains(statement, after) {
						armed.Store(true)
					}
					if statement == "COMMIT" && armed.Load() && struck.CompareAndSwap(false, true) {
						return action
					}
					return proxy.Action{}
				})
				c.App(0, "run --once")
				c.Equal()
				if !struck.Load() {
					t.Errorf("there was no commit after %s", after)
				}
				c.everywhere("UPDATE # SET QTY = QTY + 1;")
			}
			c.endsEqual()
		})
	}
}

func TestASecondConsumersAlertOutlastsALostConfirmation(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), 1)
	c.everywhere(insert("C"))
	var cuts atomic.Int64
	c.onceBefore("1", "sale prune.sql", func() {
		c.SQL("UPDATE SALE SET QTY = 5; DELETE FROM CCDLIB.SALE")
		cuts.Store(5)
	})
	c.link.SetRule(func(statement string) proxy.Action {
		return proxy.Action{Cut: statement == "COMMIT" && cuts.Add(-1) >= 0}
	})
	c.App(1, "run --once", "second consumer")
	c.Equal()
}

func TestAPruneThatAnotherProcessHasFinishedStartsNoReconcile(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), 1)
	c.everywhere(insert("C"))
	var drained atomic.Bool
	c.before("1", func(statement string) {
		if strings.Contains(statement, "sale prune.sql") && drained.CompareAndSwap(false, true) {
			c.App(0, "pause --drain --table sale")
		}
	})
	c.App(0, "run --once")
	c.Want(`SELECT COUNT(*) FROM ccdgen_progress WHERE unpruned OR state LIKE '%"walk"%'`, "0")
	c.Want("SELECT COUNT(*) FROM ccdgen_status WHERE warning <> ''", "0")
	c.Equal()
}

func TestAJobPrunesUnderTheLockOnceItHasMetAnotherProcess(t *testing.T) {
	t.Parallel()
	k := startKeeper(t)
	k.betweenPolls("")
	k.betweenPolls("")
	var isFree atomic.Value
	k.onceBefore("1", "stock prune.sql", func() {
		isFree.Store(k.InMySQL("SELECT COUNT(*) FROM ccdgen_progress WHERE site = '1' AND job = 'stock' FOR UPDATE SKIP LOCKED"))
	})
	mysql := k.watchMySQL()
	k.DB.Script(t, "UPDATE ccdgen_progress SET version = version + 1 WHERE job = 'sale'")
	k.Await("two polls", func() bool { return mysql.count("SELECT job, version") > 1 })
	k.SQL(insertInto("stock", "X"))
	k.Await("a prune", func() bool { return isFree.Load() != nil })
	k.run.Stop()
	if isFree.Load() != "0" {
		t.Error("the progress row was not locked")
	}
}

func TestANewTriggerOnOneOfASharedTransactionsTablesIsFound(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		c := newChain(t, db, 1)
		c.everywhere("UPDATE # SET QTY = 1 WHERE SKU = 'A'; UPDATE # SET QTY = 2 WHERE SKU = 'A';")
		c.onceBefore("1", "shelf extract.sql", func() {
			c.DB.Script(t, "CREATE TABLE seen (qty INT); CREATE TRIGGER sees AFTER UPDATE ON line FOR EACH ROW INSERT INTO seen VALUES (NEW.qty)")
			// The last look at triggers is trusted for a quarter of a second.
			time.Sleep(300 * time.Millisecond)
		})
		c.App(0, "run --once")
		c.Want("SELECT qty FROM seen ORDER BY qty", "1, 2")
	})
}

// New rows have taken some of the numbers and timestamps of those that the other process has pruned.
func TestAnOvertakenPruneThatDeletesOtherRowsStartsAReconcile(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), 1)
	c.SQL(insertInto("sale", "C") + insertInto("sale", "D"))
	first, err := c.Sites["1"].Query(t.Context(), "SELECT AUD_SEQ, CHAR(AUD_TS) FROM CCDLIB.SALE WHERE SKU = 'C'")
	c.Must(err)
	var overtaken atomic.Bool
	c.before("1", func(statement string) {
		if strings.Contains(statement, "sale prune.sql") && overtaken.CompareAndSwap(false, true) {
			c.App(0, "run --once")
			c.SQL(insertInto("sale", "E") + "UPDATE CCDLIB.SALE SET AUD_SEQ = " + first[0][0] + ", AUD_TS = '" + first[0][1] + "'")
		}
	})
	c.App(0, "run --once", "while a slow prune was under way")
	c.Equal()
}

func TestAPauseLeavesNoPruneUnconfirmed(t *testing.T) {
	t.Parallel()
	k := startKeeper(t)
	k.betweenPolls("DELETE FROM STOCK WHERE SKU = 'A'")
	k.betweenPolls("")
	k.App(0, "pause")
	k.comesTo("SELECT SUM(unpruned) FROM ccdgen_progress", "0")
	k.run.Stop()
}
