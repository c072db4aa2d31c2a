package render

import "github.com/ccdgen/ccdgen/generator/plan"

type rootData struct {
	*plan.Project
	Import string
}

type tableData struct {
	*plan.Table
	File string
}

func projectPages(p *plan.Project, importPath string) []page {
	pages := []page{{"project.go", "root/project.go", rootData{p, importPath}}}
	for _, g := range p.Groups {
		if len(g.Queued()) > 0 {
			pages = append(pages, page{"probe_" + g.Name + ".sql", "root/probe.sql", g})
		}
	}
	for _, t := range p.Tables {
		f := folder{table: t}
		f.addTable()
		if t.LiveAudit != nil {
			f.addLiveAudit(t.LiveAudit)
		}
		if t.Trigger != nil {
			f.addTrigger(t.Trigger)
		}
		if t.Journal != nil {
			f.addJournal(t.Journal)
		}
		if t.SQLRep != nil {
			f.addSQLRep(t.SQLRep)
		}
		if t.FlatFile != nil {
			f.addFlatFile(t.FlatFile)
		}
		if t.Mirror != nil {
			f.addMirror(t.Mirror)
		}
		if t.Staging != nil {
			f.addStaging(t.Staging)
		}
		if t.History != nil {
			f.addHistory(t.History)
		}
		pages = append(pages, f.pages...)
	}
	return pages
}

// folder collects the files of one table's package.
type folder struct {
	table *plan.Table
	pages []page
}

// add adds files whose template has their name after a prefix.
func (f *folder) add(prefix string, files ...string) {
	for _, file := range files {
		f.addAs(prefix+file, file)
	}
}

func (f *folder) addAs(template, file string) {
	f.pages = append(f.pages, page{f.table.Package + "/" + file, template, tableData{f.table, file}})
}

func (f *folder) addTable() {
	f.add("table/", "row.go", "codec.go", "job.go", "reread.sql", "walk_first.sql", "walk_next.sql", "count_source.sql")
	if f.table.Also != nil {
		f.add("table/", "also.go")
	}
}

func (f *folder) addLiveAudit(a *plan.LiveAudit) {
	const dir = "feed/liveaudit/"
	f.add(dir, "ccd_create.sql", "ccd_setup.sql", "ccd_undo.sql")
	if a.BySequence {
		f.add(dir+"sequence_", "bound.sql", "extract.sql", "prune.sql")
	}
	if a.ByTimestamp {
		f.add(dir, "count_changes.sql")
		for _, step := range []string{"bound", "extract", "prune"} {
			f.addAs(dir+"timestamp_"+step+".sql", step+a.TimestampSuffix()+".sql")
		}
	}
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
