package guest

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

// pair is a deployment whose target is an address that leads to a primary, which has a replica.
type pair struct {
	*stock
	address *proxy.Proxy
	replica *server.Replica
}

func newPair(t *testing.T, flavor server.Flavor, feed string) *pair {
	t.Helper()
	db, primary := rig.Private(t, flavor, server.Logged())
	replica, err := server.StartReplica(t.Context(), primary)
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, replica.Close()) })
	p := &pair{stock: newStock(t, db, feed, 5), replica: replica}
	p.address, p.Target = db.Proxy(t)
	p.Must(replica.CatchUp(t.Context()))
	return p
}

// failOver leaves the open connections with the old primary, as a change of DNS does.
func (p *pair) failOver() {
	p.T.Helper()
	p.Must(p.replica.Promote(p.T.Context()))
	p.Must(p.address.Redirect(p.replica.Addr()))
	p.DB = p.DB.On(p.T, p.replica.Server)
}

func TestAfterAFailoverTheNewPrimaryIsWritten(t *testing.T) {
	t.Parallel()
	p := newPair(t, server.MySQL, "timestamp")
	run := p.Start(t.Context(), "run")
	p.SQL("UPDATE ITEM SET QTY = 1")
	p.comesTo("SELECT SUM(qty) FROM item", "5")
	p.Must(p.replica.Primary.SetReadOnly(t.Context(), true))
	p.SQL("UPDATE ITEM SET QTY = 2")
	p.Await("the log to name the cause", func() bool { return strings.Contains(run.Log(), "read-only") })
	p.Must(p.replica.CatchUp(t.Context()))

	p.failOver()
	p.comesTo("SELECT SUM(qty) FROM item", "10")
	run.Stop()
	p.endsEqual()
	if strings.Contains(run.Log(), "taken over") {
		t.Errorf("nothing was lost, yet:\n%s", run.Log())
	}
}

func TestCommitsThatTheNewPrimaryLacksAreRepaired(t *testing.T) {
	t.Parallel()
	t.Run("while run goes on", func(t *testing.T) {
		t.Parallel()
		p := newPair(t, server.MariaDB, "timestamp")
		run := p.Start(t.Context(), "run")
		p.Must(p.replica.StopReceiver(t.Context()))
		p.SQL("UPDATE ITEM SET QTY = 1; DELETE FROM ITEM WHERE ID = 5")
		p.comesTo("SELECT COUNT(*), SUM(qty) FROM item", "4 4")
		p.comesTo("SELECT SUM(unpruned) FROM ccdgen_progress", "0")

		p.failOver()
		p.comesTo("SELECT COUNT(*), SUM(qty) FROM item", "4 4")
		run.Stop()
		rig.Contains(t, run.Log(), "another MySQL server has taken over")
		p.endsEqual()
	})
	t.Run("between two runs", func(t *testing.T) {
		t.Parallel()
		p := newPair(t, server.MySQL, "timestamp")
		p.Must(p.replica.StopReceiver(t.Context()))
		p.SQL("UPDATE BIN SET QTY = 1; DELETE FROM BIN WHERE ID = 5")
		p.App(0, "run --once")

		p.failOver()
		p.Want("SELECT COUNT(*), SUM(qty) FROM bin", "5 0")
		p.Says(1, "status", "needs repair")
		p.Says(0, "run --once", "another MySQL server has taken over")
		p.Equal()
		p.App(0, "status")
	})
}

func TestNobodyIsSentToARepairThatARefreshHasOnlyRestarted(t *testing.T) {
	t.Parallel()
	p := newPair(t, server.MariaDB, "timestamp")
	p.Must(p.replica.StopReceiver(t.Context()))
	p.SQL("UPDATE BIN SET QTY = 1")
	p.App(0, "run --once")
	p.Must(p.Site.Refresh(t.Context(), "BIN"))

	p.failOver()
	p.Settings += "\nbatch_rows: 2"
	if log := p.Says(0, "run --once", "taken over").Output(); strings.Contains(log, "verify --repair") {
		t.Error(log)
	}
	p.Equal()
}

// One process reads the version on the old primary, and is slow. Its commits on the new one would raise the version to where the other left it.
func TestAProcessThatReadBeforeTheFailoverHidesNoLoss(t *testing.T) {
	t.Parallel()
	p := newPair(t, server.MariaDB, "timestamp")
	p.Must(p.replica.StopReceiver(t.Context()))
	read, goOn := make(chan struct{}), make(chan struct{})
	var held atomic.Bool
	p.address.SetRule(func(statement string) proxy.Action {
		if !strings.HasPrefix(statement, "SELECT job, version, unpruned, receipt") || !held.CompareAndSwap(false, true) {
			return proxy.Action{}
		}
		return proxy.Action{Answered: func() bool {
			close(read)
			<-goOn
			return true
		}}
	})
	slow := p.Start(t.Context(), "run --once --table bin")
	<-read
	p.SQL("UPDATE BIN SET QTY = 1 WHERE ID = 1")
	p.App(0, "run --once --table bin")
	p.SQL("UPDATE BIN SET QTY = 2 WHERE ID = 2")

	p.failOver()
	close(goOn)
	slow.Wait()
	p.endsEqual()
}

// loseAChange has the primary alone get an update of every item.
func (p *pair) loseAChange() {
	p.T.Helper()
	p.Must(p.replica.StopReceiver(p.T.Context()))
	p.SQL("UPDATE ITEM SET QTY = 1")
	p.comesTo("SELECT SUM(qty), (SELECT SUM(unpruned) FROM ccdgen_progress) FROM item", "5 0")
}

func TestAFailbackToAServerThatWasNotRebuiltIsRepaired(t *testing.T) {
	t.Parallel()
	p := newPair(t, server.MariaDB, "timestamp")
	first := p.DB
	p.Must(p.replica.StopReceiver(t.Context()))
	for range 6 {
		p.SQL("UPDATE ITEM SET QTY = QTY + 1")
		p.App(0, "run --once")
	}
	p.failOver()
	p.SQL("UPDATE ITEM SET QTY = 78")
	p.App(0, "run --once")

	p.Must(p.replica.Primary.SetReadOnly(t.Context(), false))
	p.Must(p.address.Redirect(first.Addr))
	p.DB = first
	p.Says(0, "run --once", "another MySQL server has taken over")
	p.Equal()
}

func TestTheViewVouchesForNothingThatTheNewPrimaryLacks(t *testing.T) {
	t.Parallel()
	p := newPair(t, server.MariaDB, "identity")
	run := p.Start(t.Context(), "run")
	changed := p.InMySQL("SELECT UTC_TIMESTAMP(6)")
	p.loseAChange()
	lost := p.InMySQL("SELECT UTC_TIMESTAMP(6)")
	p.comesTo("SELECT fresh_at > '"+lost+"' FROM ccdgen_freshness WHERE job = 'item'", "1")

	// The polls are held up, and the status is not.
	goOn := make(chan struct{})
	p.address.SetRule(func(statement string) proxy.Action {
		if strings.HasPrefix(statement, "SELECT job, version, unpruned, receipt") {
			<-goOn
		}
		return proxy.Action{}
	})
	release := sync.OnceFunc(func() { close(goOn) })
	defer release()
	p.failOver()
	const written = "SELECT checks FROM ccdgen_site"
	replicated := p.InMySQL(written)
	p.address.CutAll()
	p.Await("status on the new primary", func() bool { return p.InMySQL(written) != replicated })
	p.Want("SELECT COUNT(*) FROM ccdgen_freshness WHERE job = 'item' AND fresh_at > '"+lost+"'", "0")

	release()
	p.comesTo("SELECT SUM(qty), (SELECT fresh_at > '"+changed+"' FROM ccdgen_freshness WHERE job = 'item') FROM item", "5 1")
	run.Stop()
}

func TestAFailoverBlamesNoSecondConsumer(t *testing.T) {
	t.Parallel()
	p := newPair(t, server.MariaDB, "identity")
	p.SQL("UPDATE ITEM SET QTY = 7")
	p.App(0, "run --once")
	p.Settings += "throttle: {query: SELECT COUNT(*) FROM maintenance}\n"
	p.DB.Script(t, "CREATE TABLE maintenance SELECT 1 AS x")
	p.Must(p.replica.CatchUp(t.Context()))
	run := p.Start(t.Context(), "run")
	p.loseAChange()

	p.failOver()
	p.Await("the failover to be noticed", func() bool { return strings.Contains(run.Log(), "taken over") })
	p.SQL("UPDATE ITEM SET QTY = 2 WHERE ID = 1")
	p.comesTo("SELECT qty FROM item WHERE id = 1", "2")
	p.DB.Script(t, "DELETE FROM maintenance")
	p.comesTo("SELECT SUM(qty) FROM item", "6")
	run.Stop()
	if strings.Contains(run.Log(), "second consumer") {
		t.Errorf("nobody else has pruned, yet:\n%s", run.Log())
	}
	p.endsEqual()
}

// Nothing ends the old primary's sessions, and timeout is an hour.
func TestAPrimaryThatHangsIsLeft(t *testing.T) {
	t.Parallel()
	p := newPair(t, server.MariaDB, "timestamp")
	p.Settings += "timeout: 1h\n"
	run := p.Start(t.Context(), "run")
	p.SQL("UPDATE ITEM SET QTY = 1")
	p.comesTo("SELECT SUM(qty) FROM item", "5")
	p.Must(p.replica.CatchUp(t.Context()))

	p.failOver()
	p.Must(p.replica.Primary.Freeze())
	p.SQL("UPDATE ITEM SET QTY = 2")
	p.comesTo("SELECT SUM(qty) FROM item", "10")
	p.replica.Primary.Kill()
	run.Stop()
	p.endsEqual()
}

// hangAt has the old primary hang at the first statement that stops accepts, and gives a channel that is closed then.
func (p *pair) hangAt(stops func(statement string) bool) <-chan struct{} {
	met := make(chan struct{})
	var hung atomic.Bool
	p.address.SetRule(func(statement string) proxy.Action {
		if stops(statement) && hung.CompareAndSwap(false, true) {
			close(met)
			<-p.T.Context().Done()
		}
		return proxy.Action{}
	})
	return met
}

func TestACommitOfStatusThatHangsIsLeft(t *testing.T) {
	t.Parallel()
	p := newPair(t, server.MariaDB, "timestamp")
	p.Settings += "timeout: 1h\n"
	run := p.Start(t.Context(), "run")
	var recording atomic.Bool
	<-p.hangAt(func(statement string) bool {
		if strings.HasPrefix(statement, "INSERT INTO ccdgen_site") {
			recording.Store(true)
		}
		return recording.Load() && statement == "COMMIT"
	})
	p.Must(p.replica.CatchUp(t.Context()))

	p.failOver()
	p.Must(p.replica.Primary.Freeze())
	moved := p.InMySQL("SELECT UTC_TIMESTAMP(6)")
	p.comesTo("SELECT MIN(fresh_at) > '"+moved+"' FROM ccdgen_freshness", "1")
	p.replica.Primary.Kill()
	run.Stop()
}

func TestATransactionThatOutwaitsTheTakeoverIsLeft(t *testing.T) {
	t.Parallel()
	p := newPair(t, server.MariaDB, "identity")
	p.Settings += "timeout: 1h\n"
	pruning, goOn := make(chan struct{}), make(chan struct{})
	var held atomic.Bool
	sim.SetHook(p.Site.Path, func(_ context.Context, statement string, done bool) error {
		if !done && strings.Contains(statement, "item prune.sql") && held.CompareAndSwap(false, true) {
			close(pruning)
			<-goOn
		}
		return nil
	})
	defer sim.SetHook(p.Site.Path, nil)
	run := p.Start(t.Context(), "run")
	p.SQL("UPDATE ITEM SET QTY = 1")
	<-pruning
	p.Must(p.replica.CatchUp(t.Context()))

	p.failOver()
	p.Must(p.replica.Primary.Freeze())
	moved := p.InMySQL("SELECT UTC_TIMESTAMP(6)")
	// By the second renewal there, the old sessions have had their last chance.
	p.comesTo("SELECT MAX(expires_at) > '"+moved+"' + INTERVAL 17 SECOND FROM ccdgen_lease", "1")
	close(goOn)
	p.SQL("UPDATE ITEM SET QTY = 2")
	p.comesTo("SELECT SUM(qty) FROM item", "10")
	p.replica.Primary.Kill()
	run.Stop()
	p.endsEqual()
}

func TestACommitThatTheOldPrimaryNeverAnsweredHidesNoFailback(t *testing.T) {
	t.Parallel()
	p := newPair(t, server.MariaDB, "timestamp")
	first := p.DB
	p.Must(p.replica.StopReceiver(t.Context()))
	p.SQL("UPDATE ITEM SET QTY = 1")
	p.App(0, "run --once")
	p.DB.Script(t, "UPDATE ccdgen_progress SET version = version + 1 WHERE job = 'item'")
	p.failOver()
	p.App(0, "pause --table item")

	p.Must(p.replica.Primary.SetReadOnly(t.Context(), false))
	p.Must(p.address.Redirect(first.Addr))
	p.DB = first
	p.Says(1, "status", "needs repair")
}

func TestACleanSwitchoverTakesNoFreshnessBack(t *testing.T) {
	t.Parallel()
	p := newPair(t, server.MariaDB, "identity")
	run := p.Start(t.Context(), "run")
	later := p.InMySQL("SELECT UTC_TIMESTAMP(6) + INTERVAL 3 SECOND")
	fresh := "SELECT MIN(fresh_at) > '" + later + "' FROM ccdgen_freshness"
	p.comesTo(fresh, "1")

	// The polls are held up, and the status is not.
	goOn := make(chan struct{})
	var renewals atomic.Int64
	p.address.SetRule(func(statement string) proxy.Action {
		switch {
		case strings.HasPrefix(statement, "SELECT job, version, unpruned, receipt"):
			<-goOn
		case strings.Contains(statement, "INSERT INTO ccdgen_lease"):
			renewals.Add(1)
		}
		return proxy.Action{}
	})
	release := sync.OnceFunc(func() { close(goOn) })
	defer release()
	p.Must(p.replica.CatchUp(t.Context()))
	p.failOver()
	p.address.CutAll()
	p.Await("two renewals of the lease", func() bool { return renewals.Load() >= 2 })
	p.Want(fresh, "1")
	release()
	run.Stop()
}
