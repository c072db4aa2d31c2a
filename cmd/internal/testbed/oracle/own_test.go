package oracle

import (
	"maps"
	"strings"
	"testing"
)

func TestOnlySomeMovesMayCostARowItsOwnColumns(t *testing.T) {
	row := func(serial string) OwnRow { return OwnRow{"1", "ITEM", serial} }
	moves := map[string]Move{"follows": Followed, "may": Unpromised, "may too": Unpromised, "shifts": Shifted}
	moveOf := func(r OwnRow) Move { return moves[r.Serial] }
	before := OwnValues{row("stays"): "a", row("may"): "b", row("may too"): "c", row("goes"): "d", row("shifts"): "f", row("follows"): "h"}
	after := OwnValues{row("stays"): "a", row("may"): "b", row("may too"): "d", row("comes"): "e", row("shifts"): "g", row("follows"): "h"}
	var tally OwnTally
	want := OwnTally{Stayed: {1, 1}, Followed: {1, 1}, Unpromised: {2, 1}, Shifted: {1, 0}}
	if err := before.Judge(after, moveOf, &tally); err != nil || tally != want {
		t.Errorf("got %+v, %v", tally, err)
	}
	for _, serial := range []string{"stays", "follows"} {
		wrong := maps.Clone(after)
		wrong[row(serial)] = ""
		if err := before.Judge(wrong, moveOf, &tally); err == nil || !strings.Contains(err.Error(), "serial "+serial) {
			t.Errorf("%s: got %v", serial, err)
		}
	}
}
