package oracle

import (
	"strings"
	"testing"
)

func TestOnlyARowThatMovedMayLoseItsOwnColumns(t *testing.T) {
	row := func(serial string) OwnRow { return OwnRow{"1", "ITEM", serial} }
	moves := map[string]Move{"follows": Paired, "may": Unpaired, "may too": Unpaired, "shifts": Shifted}
	moveOf := func(r OwnRow) Move { return moves[r.Serial] }
	before := OwnValues{row("stays"): "a", row("may"): "b", row("may too"): "c", row("goes"): "d", row("shifts"): "f", row("follows"): "h"}
	after := OwnValues{row("stays"): "a", row("may"): "b", row("may too"): "d", row("comes"): "e", row("shifts"): "g", row("follows"): "h"}
	var tally OwnTally
	want := OwnTally{Stayed: {1, 1}, Paired: {1, 1}, Unpaired: {2, 1}, Shifted: {1, 0}}
	if err := before.Judge(after, moveOf, &tally); err != nil || tally != want {
		t.Errorf("got %+v, %v", tally, err)
	}
	after[row("stays")] = ""
	if err := before.Judge(after, moveOf, &tally); err == nil || !strings.Contains(err.Error(), "serial stays") {
		t.Errorf("got %v", err)
	}
}
