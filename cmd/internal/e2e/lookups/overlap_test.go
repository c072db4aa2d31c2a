package lookups

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
)

// A job tries its waiting rows together with those of related jobs, which another process may write meanwhile.
func TestWaitingRowsThatGoWhileTheyAreRead(t *testing.T) {
	eachFeed(t, sourced[:1], func(s *shop) {
		s.stocked()
		s.change(1, "INSERT INTO ITEM VALUES (300, 'awl', 'Awl', 'NEW', ''); INSERT INTO STOCK VALUES (300, 'A', 1, 2)")

		var listed, gone atomic.Bool
		s.link.SetRule(func(statement string) proxy.Action {
			switch isOfItem := strings.Contains(statement, "table_name = 'item' AND note = 'waiting'"); {
			case isOfItem && strings.Contains(statement, "ORDER BY digest"):
				listed.Store(true)
			case isOfItem && listed.Load() && gone.CompareAndSwap(false, true):
				s.DB.Script(s.T, "UPDATE ccdgen_note SET note = 'gone' WHERE table_name = 'item' AND note = 'waiting'")
			case strings.HasPrefix(statement, "ROLLBACK") && gone.Load():
				s.DB.Script(s.T, "UPDATE ccdgen_note SET note = 'waiting' WHERE note = 'gone'")
			}
			return proxy.Action{}
		})
		s.App(1, "run --once")
		if !gone.Load() {
			s.T.Fatal("the waiting rows were not tried")
		}
		s.change(0, "INSERT INTO CAT VALUES ('NEW', '')")
	})
}
