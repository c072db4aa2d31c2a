package explain

import (
	"testing"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/reconcile"
	"github.com/ccdgen/ccdgen/runtime/internal/trace"
	"github.com/ccdgen/ccdgen/runtime/value"
)

func TestARepairInsertsNoRowThatAnUnreadChangeMayMove(t *testing.T) {
	for _, c := range []struct {
		kind ccd.DifferenceKind
		own  []string
		left bool
	}{
		{ccd.Missing, []string{"id"}, true},
		{ccd.Missing, nil, false},
		{ccd.Different, []string{"id"}, false},
	} {
		products := &table{Table: &ccd.Table{Target: ccd.TargetTable{Own: c.own}}}
		why := products.leftToJob(&sighting{row: &trace.Row{Kind: c.kind}, ahead: reconcile.Ahead{Unread: true}})
		if (why != "") != c.left {
			t.Errorf("%s, with own columns %v: got %q", c.kind, c.own, why)
		}
	}
}

func TestRowsOutsideTheFilterAnswerForEachOther(t *testing.T) {
	items := &ccd.Table{}
	items.Source.Columns = []ccd.Column{{Name: "SKU", Target: "sku", Key: 1}}
	traced := &table{Table: items, job: &ccd.Job{Spec: &ccd.Spec{}}}
	asked := value.Cell{Text: "A"}
	report := &Report{Key: []KeyPart{{"SKU", asked}}, Columns: []Column{{Source: "SKU", AtSource: &asked}}}
	for _, several := range []bool{false, true} {
		row := &trace.Row{Source: value.Image{{Text: "B"}}, Fields: []trace.Field{{}}, Filtered: several, OneOfSeveral: several}
		if got := traced.isAnothers(row, report); got == several {
			t.Errorf("one of several is %v: got %v", several, got)
		}
	}
}
