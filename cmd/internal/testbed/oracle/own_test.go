package oracle

import (
	"strings"
	"testing"
)

func TestOnlyARowThatMovedMayLoseItsOwnColumns(t *testing.T) {
	row := func(serial string) OwnRow { return OwnRow{"1", "ITEM", serial} }
	before := OwnValues{row("stays"): "a", row("moves"): "b", row("moves too"): "c", row("goes"): "d", row("shifts"): "f"}
	after := OwnValues{row("stays"): "a", row("moves"): "b", row("moves too"): "d", row("comes"): "e", row("shifts"): "g"}
	moveOf := func(r OwnRow) (shifted, moved bool) {
		return r.Serial == "shifts", strings.HasPrefix(r.Serial, "moves")
	}
	var tally OwnTally
	if err := before.Judge(after, moveOf, &tally); err != nil || tally != (OwnTally{Stayed: 1, Moved: 2, Followed: 1, Shifted: 1}) {
		t.Errorf("got %+v, %v", tally, err)
	}
	after[row("stays")] = ""
	if err := before.Judge(after, moveOf, &tally); err == nil || !strings.Contains(err.Error(), "serial stays") {
		t.Errorf("got %v", err)
	}
}
