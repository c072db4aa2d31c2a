package lookups

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
)

// After a wait for a lock, a batch asks which parents are busy. A journal's tables take turns in it, and the shop's rows are locked meanwhile.
func TestForeignKeysAreReadOnceATransaction(t *testing.T) {
	eachFeed(t, []string{"journal"}, func(s *shop) {
		s.stocked()
		const items = 50
		for n := 1; n <= items; n++ {
			s.SQL(fmt.Sprintf(`INSERT INTO ITEM VALUES (%[1]d, 's%[1]d', 'n', 'TOOL', ''); INSERT INTO STOCK VALUES (%[1]d, 'A', 1, 0)`, n))
		}
		checkout := s.begin("UPDATE categories SET parent_id = NULL")

		// reads counts those of the open transaction, and most is the highest count.
		var reads, most atomic.Int64
		s.link.SetRule(func(statement string) proxy.Action {
			switch {
			case statement == "START TRANSACTION":
				reads.Store(0)
			case strings.Contains(statement, "KEY_COLUMN_USAGE WHERE TRUE"):
				_ = checkout.Rollback() // only the first has anything to end
				most.Store(max(most.Load(), reads.Add(1)))
			}
			return proxy.Action{}
		})
		s.change(0, `UPDATE STOCK SET QTY = 1 WHERE ITEMNO = 1`)
		if n := most.Load(); n < 1 || n > 2 {
			s.T.Errorf("a transaction read the foreign keys of its two tables %d times", n)
		}
	})
}
