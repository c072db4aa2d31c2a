package render

import "github.com/ccdgen/ccdgen/generator/internal/plan"

// historyData is for the files of one table of a history.
type historyData struct {
	tableData
	Part *plan.HistoryPart
}

func (f *folder) addMirror(m *plan.Mirror) {
	const dir = "shape/mirror/"
	if f.table.Target.Create {
		f.add("table/", "create.sql")
	}
	f.add(dir, "delete.sql", "read.sql", "keys_first.sql", "keys_next.sql", "count_target.sql")
	if m.Guard != nil {
		f.add(dir, "upsert.sql")
	}
	if m.Loads {
		f.add(dir, "load.sql")
	}
	if len(m.Merged) > 0 {
		f.add(dir, "merge.sql")
	}
	if m.SourceOrder {
		f.add(dir, "held.sql", "insert.sql", "update.sql")
	}
	if m.Rivals != nil {
		f.add(dir, "holders.sql")
	}
	if m.Parked != nil {
		f.add(dir, "park.sql")
	}
}

func (f *folder) addStaging(s *plan.Staging) {
	add := func(dir string, files ...string) {
		for _, file := range files {
			name := "staging_" + file
			f.pages = append(f.pages, page{f.table.Package + "/" + name, dir + file, tableData{s.Table, name}})
		}
	}
	add("shape/mirror/", "read.sql", "held.sql", "keys_first.sql", "keys_next.sql", "count_target.sql")
	add("shape/staging/", "create.sql", "upsert.sql", "pending.sql", "claim.sql", "newest.sql", "done.sql")
}

func (f *folder) addHistory(h *plan.History) {
	for i, part := range h.Parts {
		files := []string{"create.sql", "insert.sql", "select.sql"}
		if i == 0 {
			files = append(files, "last.sql")
		}
		for _, file := range files {
			name := part.Prefix + "_" + file
			f.pages = append(f.pages, page{f.table.Package + "/" + name, "shape/history/" + file, historyData{tableData{f.table, name}, part}})
		}
	}
}
