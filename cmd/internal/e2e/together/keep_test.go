package together

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
)

// keeper is a live run of one store, whose job stock has left applied rows in its queue.
type keeper struct {
	*chain
	run *rig.Process
	// site lists the store's statements, and atProbe holds what is to be done before its next probe.
	site    *sent
	atProbe atomic.Pointer[func()]
}

func newKeeper(t *testing.T) *keeper {
	t.Helper()
	k := startKeeper(t)
	for i := 0; k.queued() == 0; i++ {
		if i == 20 {
			t.Fatal("no row was kept")
		}
		k.betweenPolls(insertInto("stock", fmt.Sprint("K", i)))
		k.betweenPolls("")
	}
	return k
}

// startKeeper is newKeeper before any row is kept.
func startKeeper(t *testing.T) *keeper {
	t.Helper()
	k := &keeper{chain: newChain(t, rig.MySQL(t), 1), site: &sent{}}
	k.Settings = "interval: 1s\nlisten: 127.0.0.1:0\n"
	k.before("1", func(statement string) {
		k.site.add(statement)
		if !strings.Contains(statement, "probe") {
			return
		}
		if do := k.atProbe.Swap(nil); do != nil {
			(*do)()
		}
	})
	k.run = k.Start(t.Context(), "run")
	return k
}

// betweenPolls runs a script once the poll under way has ended, and before the next asks anything.
func (k *keeper) betweenPolls(script string) {
	k.T.Helper()
	done := make(chan error)
	k.atProbe.Store(new(func() { done <- k.Sites["1"].Script(context.Background(), script, nil) }))
	k.Must(<-done)
}

func (k *keeper) queued() int {
	k.T.Helper()
	rows, err := k.Sites["1"].Query(k.T.Context(), "SELECT AUD_SEQ FROM CCDLIB.STOCK")
	k.Must(err)
	return len(rows)
}

func TestKeptRowsAreAppliedOnceAndPrunedTogether(t *testing.T) {
	t.Parallel()
	k := newKeeper(t)
	mysql := k.watchMySQL()
	prunes := k.site.count("stock prune.sql")
	k.betweenPolls(insertInto("stock", "X"))
	k.betweenPolls("UPDATE STOCK SET QTY = 7 WHERE SKU = 'X'")
	k.comesTo("SELECT qty FROM stock WHERE sku = 'X'", "7")
	k.Await("an empty queue", func() bool { return k.queued() == 0 })
	k.comesTo("SELECT SUM(unpruned) FROM ccdgen_progress", "0")
	k.run.Stop()
	prunes = k.site.count("stock prune.sql") - prunes
	if again, writes := mysql.count("stock upsert.sql", "'K"), mysql.count("stock upsert.sql"); again > 0 || writes != 2 || prunes != 1 {
		t.Errorf("three batches took %d prunes; the last two took %d writes, %d of them with a row of the first", prunes, writes, again)
	}
	k.endsEqual()
}

func TestARunThatStopsPrunesWhatItHasKept(t *testing.T) {
	t.Parallel()
	k := newKeeper(t)
	k.run.Stop()
	if n := k.queued(); n > 0 {
		t.Errorf("%d rows are left", n)
	}
	k.Want("SELECT SUM(unpruned) FROM ccdgen_progress", "0")
}

func TestAPausedJobPrunesWhatItHasKept(t *testing.T) {
	t.Parallel()
	k := newKeeper(t)
	k.App(0, "pause")
	k.SQL(insertInto("stock", "LATER"))
	k.comesTo("SELECT SUM(unpruned) FROM ccdgen_progress", "0")
	k.run.Stop()
	if n := k.queued(); n != 1 {
		t.Errorf("%d rows are left, and one is not applied", n)
	}
}

func TestADeleteIsNeverKept(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"DELETE FROM STOCK WHERE SKU = 'A'", "UPDATE STOCK SET SKU = 'Z' WHERE SKU = 'A'"} {
		k := newKeeper(t)
		k.betweenPolls(script)
		k.betweenPolls("")
		if n := k.queued(); n > 0 {
			t.Errorf("%s: %d rows are left", script, n)
		}
		k.run.Stop()
	}
}

func TestASecondConsumerThatTakesKeptRowsIsNoticed(t *testing.T) {
	t.Parallel()
	k := newKeeper(t)
	k.betweenPolls("UPDATE STOCK SET QTY = 5; DELETE FROM CCDLIB.STOCK")
	k.comesTo("SELECT MIN(qty) FROM stock", "5")
	k.run.Stop()
	rig.Contains(t, k.run.Log(), "second consumer")
	k.Equal()
}

// The probe cannot tell it from the kept row: it has its number and its timestamp.
func TestARowThatTakesAKeptRowsNumberIsNotPrunedForIt(t *testing.T) {
	t.Parallel()
	k := newKeeper(t)
	mysql := k.watchMySQL()
	k.betweenPolls("UPDATE CCDLIB.STOCK SET DESCR = 'other'")
	k.Await("its write", func() bool { return mysql.count("'other'") > 0 })
	k.run.Stop()
}

func TestALateRowBeforeTheKeptOnesIsAppliedAtOnce(t *testing.T) {
	t.Parallel()
	k := newKeeper(t)
	const late = "UPDATE CCDLIB.STOCK SET AUD_SEQ = 1 WHERE SKU = 'LATE'"
	k.betweenPolls(insertInto("stock", "LATE") + late)
	k.betweenPolls("")
	k.betweenPolls("")
	k.Want("SELECT COUNT(*) FROM stock WHERE sku = 'LATE'", "1")
	k.run.Stop()
	if strings.Contains(k.run.Log(), "second consumer") {
		t.Errorf("nothing was missing, yet:\n%s", k.run.Log())
	}
	k.Equal()
}

func TestAnotherProcessFinishesThePruneOfKeptRows(t *testing.T) {
	t.Parallel()
	k := newKeeper(t)
	mysql := k.watchMySQL()
	k.App(0, "pause --drain --table stock")
	if n, again := k.queued(), mysql.count("stock upsert.sql"); n > 0 || again > 0 {
		t.Errorf("%d rows are left, and %d writes were repeated", n, again)
	}
	k.App(0, "resume --table stock")
	k.run.Stop()
	k.endsEqual()
}

// A confirmation that came late must not pass for that of a later batch, whose rows would then be applied again.
func TestAConfirmationPassesOverALaterReceipt(t *testing.T) {
	t.Parallel()
	c := newChain(t, rig.MySQL(t), 1)
	c.everywhere(insert("C"))
	c.link.SetRule(func(statement string) proxy.Action {
		if strings.HasPrefix(statement, "SELECT /* confirm */") {
			c.DB.Script(t, "UPDATE ccdgen_progress SET version = version + 1 WHERE job = 'sale';"+
				"UPDATE ccdgen_progress SET receipt = CONCAT(receipt, 'x') WHERE job = 'line'")
		}
		return proxy.Action{}
	})
	c.App(0, "run --once")
	c.Want("SELECT job FROM ccdgen_progress WHERE unpruned ORDER BY job", "line, sale")
}

func TestExplainDoesNotCallAKeptRowQueued(t *testing.T) {
	t.Parallel()
	k := newKeeper(t)
	k.Settings += "verify_settle: 1ms\n"
	// The run stands still meanwhile.
	resume := make(chan struct{})
	stands := make(chan struct{})
	k.atProbe.Store(new(func() {
		close(stands)
		<-resume
	}))
	<-stands
	defer close(resume)
	kept, err := k.Sites["1"].Query(t.Context(), "SELECT SKU FROM CCDLIB.STOCK")
	k.Must(err)
	k.DB.Script(t, "UPDATE stock SET qty = 77")
	k.App(1, "explain --table stock --key "+kept[0][0], "\nchanged elsewhere: ")
}
