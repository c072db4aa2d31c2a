package render

import "github.com/ccdgen/ccdgen/generator/internal/plan"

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
		// The feed flatfile sends no SQL, so it has no files.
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
