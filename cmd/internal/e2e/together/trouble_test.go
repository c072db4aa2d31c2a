package together

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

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
		c.SQL(strings.ReplaceAll(insert(fmt.Sprint("L", i)), "#", "line"))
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
		for _, nth := range []int64{1, 2} {
			t.Run(fmt.Sprint(name, ",", nth), func(t *testing.T) {
				t.Parallel()
				c := newChain(t, rig.MySQL(t), 1)
				c.everywhere(insert("C") + "UPDATE # SET SKU = 'D' WHERE SKU = 'A';")
				var saves atomic.Int64
				var struck atomic.Bool
				c.link.SetRule(func(statement string) proxy.Action {
					if strings.Contains(statement, "INTO ccdgen_progress /* share */") {
						saves.Add(1)
					}
					if statement == "COMMIT" && saves.Load() == nth && struck.CompareAndSwap(false, true) {
						return action
					}
					return proxy.Action{}
				})
				c.App(0, "run --once")
				c.Equal()
				if !struck.Load() {
					t.Error("there was no such commit")
				}
			})
		}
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
