package oracle

import (
	"strings"
	"testing"
)

func TestOnlyARowThatMovedMayLoseItsOwnColumns(t *testing.T) {
	row := func(serial string) OwnRow { return OwnRow{"1", "ITEM", serial} }
	before := OwnValues{row("stays"): "a", row("moves"): "b", row("moves too"): "c", row("goes"): "d"}
	after := OwnValues{row("stays"): "a", row("moves"): "b", row("moves too"): "d", row("comes"): "e"}
	hasMoved := func(r OwnRow) bool { return strings.HasPrefix(r.Serial, "moves") }
	var tally OwnTally
	if err := before.Judge(after, hasMoved, &tally); err != nil || tally != (OwnTally{Stayed: 1, Moved: 2, Followed: 1}) {
		t.Errorf("got %+v, %v", tally, err)
	}
	after[row("stays")] = ""
	if err := before.Judge(after, hasMoved, &tally); err == nil || !strings.Contains(err.Error(), "serial stays") {
		t.Errorf("got %v", err)
	}
}
