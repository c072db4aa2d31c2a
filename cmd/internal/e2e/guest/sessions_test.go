package guest

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
)

var forgotten = proxy.Action{Instead: "DO 0"}

func TestAProxyThatKeepsNoAutocommitLosesNothingOfABatchThatFails(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		s := newStock(t, db, "identity", 3)
		link, dsn := db.Proxy(t)
		s.Target = dsn
		var failed atomic.Bool
		link.SetRule(func(statement string) proxy.Action {
			switch {
			case strings.HasPrefix(statement, "SET") && strings.Contains(statement, "autocommit"):
				return forgotten
			case strings.Contains(statement, "bin upsert.sql") && failed.CompareAndSwap(false, true):
				return proxy.Action{Refuse: 1105}
			}
			return proxy.Action{}
		})
		s.SQL("UPDATE BIN SET QTY = 5")
		s.App(0, "run --once")
		if !failed.Load() {
			t.Fatal("no batch failed")
		}
		s.Equal()
	})
}

func TestNothingIsWrittenInASessionThatHasLostASetting(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		s := newStock(t, db, "identity", 3)
		link, dsn := db.Proxy(t)
		s.Target = dsn
		s.SQL("UPDATE ITEM SET QTY = 5")
		for set, c := range map[string]struct{ instead, named string }{
			"SET SESSION sql_mode":    {"SET sql_mode = ''", "strict mode"},
			"SET NAMES":               {"SET NAMES latin1", "character set"},
			"SET SESSION TRANSACTION": {"DO 0", "isolation level"},
		} {
			link.SetRule(func(statement string) proxy.Action {
				if strings.HasPrefix(statement, set) {
					return proxy.Action{Instead: c.instead}
				}
				return proxy.Action{}
			})
			s.Says(1, "run --once", c.named, "proxy")
			s.Says(1, "check", c.named)
			s.Says(1, "status", c.named)
			s.Want("SELECT SUM(qty) FROM item", "0")
		}
		link.SetRule(nil)
		s.endsEqual()
	})
}

func TestASessionThatWasResetOnceIsReplaced(t *testing.T) {
	t.Parallel()
	db := rig.MySQL(t)
	s := newStock(t, db, "identity", 3)
	link, dsn := db.Proxy(t)
	s.Target = dsn
	var reset atomic.Bool
	link.SetRule(func(statement string) proxy.Action {
		// It is the last setting of a session for transactions.
		if strings.Contains(statement, " lock_wait_timeout") && reset.CompareAndSwap(false, true) {
			return proxy.Action{Instead: "SET sql_mode = ''"}
		}
		return proxy.Action{}
	})
	s.SQL("UPDATE ITEM SET QTY = 5")
	s.App(0, "run --once")
	if !reset.Load() {
		t.Fatal("no session was reset")
	}
	s.Equal()
}
