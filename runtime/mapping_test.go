package ccd

import (
	"context"
	"testing"
)

func mappedTable() *Table {
	return &Table{
		Rules:  "a",
		Source: SourceTable{Library: "APPLIB", Name: "ITEM", Columns: []Column{{Name: "ID", Key: 1, Target: "id"}, {Name: "QTY", Length: 7, Target: "qty"}}},
		Target: TargetTable{Name: "item", SiteColumn: "site_id"},
	}
}

// If this fails, an upgrade would reconcile every table of every deployment.
func TestAMappingStaysTheSameFromReleaseToRelease(t *testing.T) {
	if got, want := mappedTable().Mapping(), (Mapping{Key: 0x9240e07b5b8d640, Layout: 0x69a603e686a43a73, Rules: "a"}); got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func TestWhatCountsAsAnotherMapping(t *testing.T) {
	for name, c := range map[string]struct {
		change        func(*Table)
		changedBefore bool
		remapped      bool
	}{
		"a wider column":      {func(t *Table) { t.Source.Columns[1].Length = 9 }, false, false},
		"columns reordered":   {func(t *Table) { t.Source.Columns[0], t.Source.Columns[1] = t.Source.Columns[1], t.Source.Columns[0] }, false, false},
		"another target":      {func(t *Table) { t.Target.Name = "products" }, false, true},
		"another column":      {func(t *Table) { t.Source.Columns[1].Target = "stock" }, false, true},
		"a longer key":        {func(t *Table) { t.Source.Columns[1].Key = 2 }, false, true},
		"a further output":    {func(t *Table) { t.Also = []*Table{{Target: TargetTable{Name: "item_R"}}} }, false, true},
		"other rules":         {func(t *Table) { t.Rules = "b" }, false, true},
		"older code":          {func(t *Table) { t.Rules = "" }, false, false},
		"back to older code":  {func(t *Table) { t.Rules = "" }, true, true},
		"older code, changed": {func(t *Table) { t.Rules, t.Target.Name = "", "products" }, false, true},
	} {
		table := mappedTable()
		stored := TableProgress{Mapping: table.Mapping(), MappingChanged: c.changedBefore}
		c.change(table)
		if got := stored.Remapped(table); got != c.remapped {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

// storeAt holds one progress row, at a version.
type storeAt struct {
	Store
	version int64
}

func (s storeAt) Progress(context.Context, string, ...string) ([]*Progress, error) {
	return []*Progress{{Version: s.version}}, nil
}

func TestAnOldReadOfTheMappingIsNoTakeover(t *testing.T) {
	for version, want := range map[int64]Class{1: Schema, 2: Stale} {
		table := mappedTable()
		job := &Job{Site: &Site{}, Spec: &Spec{Tables: []*Table{table}}, Store: storeAt{version: version}}
		job.Site.learn(table, func(known *knownTable) { known.mapped = true })
		read := &Progress{Version: 1, Tables: []*TableProgress{{Mapping: Mapping{Rules: "earlier"}}}}
		if err := (&turn{Job: job, progress: read}).takeMappings(t.Context()); !Is(err, want) {
			t.Errorf("with the row at version %d: got %v", version, err)
		}
	}
}
