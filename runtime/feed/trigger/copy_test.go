package trigger

import (
	"context"
	"testing"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// unreadable is a table with a row that fails every re-read.
type unreadable struct{ ccd.Source }

func (unreadable) Reread(context.Context, *ccd.Table, []string, []value.Image, func(value.Image) error) error {
	return &ccd.Problem{Class: ccd.Data}
}

func TestAnInvalidKeyStaysInABatchThatCannotBeReRead(t *testing.T) {
	f := &feed{table: &ccd.Table{Source: ccd.SourceTable{Columns: []ccd.Column{{Name: "K", Key: 1, Wire: ccd.Text}}}}, keyAt: []int{0}}
	entries := []ccd.Entry{
		{Op: ccd.Insert, Code: "I", After: value.Image{{Text: value.Unconverted}}},
		{Op: ccd.Insert, Code: "I", After: value.Image{{Text: "A"}}},
	}
	w, err := f.ask(t.Context(), unreadable{}, entries, nil)
	if err != nil {
		t.Fatal(err)
	}
	kept := (&screening{witness: w, sure: true}).sift(entries)
	if len(kept) != 2 || kept[0].Op != ccd.Insert || kept[0].After[0].Text != value.Unconverted {
		t.Errorf("the batch is %v; want the invalid insert, and a re-read of the other", kept)
	}
}
