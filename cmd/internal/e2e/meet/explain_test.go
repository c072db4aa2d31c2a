package meet

import (
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

func TestExplainRepairsARowWhoseTwoKeysAreAlike(t *testing.T) {
	eachFeed(t, feeds[:1], listedTwice, func(s *store) {
		s.SQL("INSERT INTO ITEM VALUES ('9', 'R', 'nine', 9, 0)")
		s.App(0, "run --once")
		s.DB.Script(s.T, "DELETE FROM retired WHERE code = 9")
		s.App(0, "explain --table ITEM --key 9 --repair", "Repaired")
		s.Equal()
	})
}

func TestExplainSaysThatRowsOutsideTheFilterShareAKey(t *testing.T) {
	eachFeed(t, feeds[:1], listedTwice, func(s *store) {
		s.SQL("INSERT INTO ITEM VALUES ('D', 'A', 'drill', 1, 0)")
		s.App(0, "run --once")
		s.App(0, "explain --table retired --key 1", "Several rows outside the filter have this key")
	})
}

func TestExplainTellsListingsWithOneTargetApart(t *testing.T) {
	t.Parallel()
	r, _, _ := newChain(t, rig.MySQL(t))
	r.App(0, "explain --site WH --table prices --key A", `(?s)ITEM to prices \(\w+\): SKU=A.*ITEM to prices \(\w+\): SKU=A`)
	r.App(2, "explain --site 7 --table prices --key 7 --key retail --key A", "Leave out list, which ccdgen fills in")
}
