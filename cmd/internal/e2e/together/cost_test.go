package together

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
)

func TestAStoresTablesShareOneTransactionAndOneConfirmation(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		c := newChain(t, db, 1)
		c.everywhere(insert("C") + "UPDATE # SET QTY = 1 WHERE SKU = 'A'; DELETE FROM # WHERE SKU = 'B'; UPDATE # SET SKU = 'D' WHERE SKU = 'A';")
		mysql := c.watchMySQL()
		c.App(0, "run --once")
		c.Equal()
		shared, alone := mysql.count("INTO ccdgen_progress /* share */"), mysql.count("UPDATE ccdgen_progress")
		confirmations := mysql.count("INTO ccdgen_progress /* confirm */")
		if shared != 1 || confirmations != 1 || alone != 0 {
			t.Errorf("there were %d shared transactions, %d confirmations, and %d statements of others", shared, confirmations, alone)
		}
		c.Want("SELECT SUM(unpruned) FROM ccdgen_progress", "0")
	})
}

// Forty stores also read their progress together.
func TestStoresThatAreReadyTogetherShareStatements(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), 40)
	c.everywhere(insert("C"))
	rows := regexp.MustCompile(`'C'`)
	sites := regexp.MustCompile(`site IN \('\d+', '`)
	var severalRows, severalReads atomic.Bool
	c.link.SetRule(func(statement string) proxy.Action {
		if strings.Contains(statement, "stock upsert.sql") && len(rows.FindAllString(statement, 2)) == 2 {
			severalRows.Store(true)
		}
		if strings.HasPrefix(statement, "SELECT job, version") && sites.MatchString(statement) {
			severalReads.Store(true)
		}
		return proxy.Action{}
	})
	c.App(0, "run --once")
	c.Equal()
	if !severalRows.Load() || !severalReads.Load() {
		t.Errorf("several stores had their rows in one statement: %v; and their progress: %v", severalRows.Load(), severalReads.Load())
	}
}

func TestTheProbeBoundsAJobThatHasCaughtUp(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), 1)
	site := &sent{}
	c.before("1", site.add)
	run := c.Start(t.Context(), "run")
	c.Await("a few polls", func() bool { return site.count("probe") > 3 })
	bounds := site.count("bound.sql")

	c.everywhere(insert("C"))
	c.allHave(4, "sku = 'C'")
	run.Stop()
	if more := site.count("bound.sql") - bounds; more != 0 {
		t.Errorf("%d more bounds were asked for", more)
	}
	c.endsEqual()
}

func TestAChangeBetweenTheProbeAndTheExtractIsLeftForTheNextPoll(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), 1)
	run := c.Start(t.Context(), "run")
	c.everywhere(insert("C"))
	c.allHave(4, "sku = 'C'")
	mysql := c.watchMySQL()
	c.onceBefore("1", "shelf extract.sql", func() { c.SQL("UPDATE SHELF SET DESCR = 'second'") })
	c.SQL("UPDATE SHELF SET DESCR = 'first'")
	c.allHave(3, "descr = 'second'")
	run.Stop()
	if mysql.count("'first'") == 0 {
		t.Error("the first batch was read past its bound")
	}
	c.endsEqual()
}

func TestABusyJobCostsOneCommitABatch(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), 1)
	run := c.Start(t.Context(), "run")
	c.everywhere(insert("C"))
	c.allHave(4, "sku = 'C'")
	c.Await("its status", func() bool {
		return c.InMySQL("SELECT COUNT(*) FROM ccdgen_status WHERE changed_at > first_seen_at") != "0"
	})
	const version = "SELECT version FROM ccdgen_progress WHERE job = 'stock'"
	before, err := strconv.Atoi(c.InMySQL(version))
	c.Must(err)
	mysql := c.watchMySQL()

	const batches = 12
	for i := range batches {
		// A delete has its batch pruned at once.
		c.SQL("DELETE FROM STOCK WHERE SKU LIKE 'N%';" + insertInto("stock", fmt.Sprint("N", i)))
		c.comesTo("SELECT MAX(sku) FROM stock", fmt.Sprint("N", i))
		time.Sleep(200 * time.Millisecond)
	}
	records := mysql.count("INSERT INTO ccdgen_status (site, job, targets, first_seen_at, succeeded_at", "'stock'")
	run.Stop()
	if after, _ := strconv.Atoi(c.InMySQL(version)); after-before < batches || after-before > batches+batches/2 || records > 1 {
		t.Errorf("%d batches made %d commits and %d records of status", batches, after-before, records)
	}
	c.endsEqual()
}
