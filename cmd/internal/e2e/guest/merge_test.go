package guest

import (
	"fmt"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

func TestAMergeWaitsForNoRowOfTheShops(t *testing.T) {
	t.Parallel()
	for _, flavor := range rig.Flavors {
		for _, loads := range []bool{true, false} {
			t.Run(fmt.Sprint(flavor, ",local_infile=", loads), func(t *testing.T) {
				t.Parallel()
				if loads {
					mergeBesideTheShop(t, rig.Shared(t, flavor))
					return
				}
				db, _ := rig.Private(t, flavor, server.Options{Flags: []string{"--local-infile=OFF"}})
				mergeBesideTheShop(t, db)
			})
		}
	}
}

func mergeBesideTheShop(t *testing.T, db *rig.Database) {
	s := newStock(t, db, "identity", 600)
	s.Settings += "shop_wait: 1h\n"
	slow := s.countSent("bin upsert.sql", "bin lock.sql")

	// A row that MySQL lacks is not one that is held.
	s.DB.Script(t, "DELETE FROM bin WHERE id = 7")
	s.SQL("UPDATE BIN SET QTY = 1; UPDATE ITEM SET QTY = 1")
	s.endsEqual()
	if n := slow.Load(); n > 0 {
		t.Errorf("%d statements locked or wrote the rows by list", n)
	}

	shop := s.shopBegins("SELECT * FROM bin WHERE aisle = 'A' AND id = 300 FOR UPDATE")
	s.SQL("UPDATE BIN SET QTY = 2")
	run := s.Start(t.Context(), "run --once")
	s.comesTo("SELECT GROUP_CONCAT(id) FROM bin WHERE qty = 1", "300")
	shop.does("COMMIT")
	s.Must(run.Expect(0))
	s.Equal()
}
