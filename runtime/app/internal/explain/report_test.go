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
