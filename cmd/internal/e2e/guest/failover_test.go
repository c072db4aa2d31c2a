package guest

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// pair is a deployment whose target is an address that leads to a primary, which has a replica.
type pair struct {
	*stock
	address *proxy.Proxy
	replica *server.Replica
}

func newPair(t *testing.T, flavor server.Flavor) *pair {
	t.Helper()
	db, primary := rig.Private(t, flavor, server.Logged())
	replica, err := server.StartReplica(t.Context(), primary)
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, replica.Close()) })
	p := &pair{stock: newStock(t, db, "timestamp", 5), replica: replica}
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
	p := newPair(t, server.MySQL)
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
		p := newPair(t, server.MariaDB)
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
		p := newPair(t, server.MySQL)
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

// One process reads the version on the old primary, and is slow. Its commits on the new one would raise the version to where the other left it.
func TestAProcessThatReadBeforeTheFailoverHidesNoLoss(t *testing.T) {
	t.Parallel()
	p := newPair(t, server.MariaDB)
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
