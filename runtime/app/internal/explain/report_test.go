package explain

import (
	"testing"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/trace"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// No reconcile masks a row that is marked as deleted.
func TestAMarkedRowFromBeforeTheMaskIsWithheld(t *testing.T) {
	cards := &ccd.Table{}
	cards.Source.Columns = []ccd.Column{{Name: "CARD", Target: "card", Masked: true}}
	traced := &table{Table: cards, job: &ccd.Job{Spec: &ccd.Spec{Tables: []*ccd.Table{cards}}}}
	number := value.Cell{Text: "4111111111111234"}
	row := &trace.Row{
		Source: value.Image{number}, Kind: ccd.Missing, Held: true, Marked: true,
		Fields: []trace.Field{{Mapped: &value.Cell{Text: "1234"}, Held: &number}},
	}
	if got := traced.columnsOf(row)[0]; got.AtSource.Text != masked || got.Mapped.Text != "1234" || got.InMySQL.Text != masked {
		t.Errorf("got %v, %v and %v", got.AtSource, got.Mapped, got.InMySQL)
	}
}

func TestAMappedNumberIsSpelledAsMySQLWould(t *testing.T) {
	for _, c := range []struct{ target, mapped, want string }{
		{"decimal(9,2)", "20", "20.00"},
		{"decimal(9,2) unsigned", "12.5", "12.50"},
		{"decimal(9,2)", "-0.25", "-0.25"},
		{"decimal(9,0)", "20", "20"},
		{"varchar(9)", "20", "20"},
	} {
		prices := &ccd.Table{}
		prices.Source.Columns = []ccd.Column{{Name: "PRICE", Target: "price"}}
		prices.Target.Columns = []ccd.TargetColumn{{Name: "price", Type: c.target}}
		traced := &table{Table: prices, job: &ccd.Job{Spec: &ccd.Spec{}}}
		row := &trace.Row{Fields: []trace.Field{{Mapped: &value.Cell{Text: c.mapped}}}}
		if got := traced.columnsOf(row)[0].Mapped.Text; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
