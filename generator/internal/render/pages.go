package render

import (
	"slices"

	"github.com/ccdgen/ccdgen/generator/internal/plan"
)

// The files that hold named statements.
const (
	extractFile   = "extract.sql"
	applyFile     = "apply.sql"
	pruneFile     = "prune.sql"
	reconcileFile = "reconcile.sql"
	captureFile   = "capture.sql"
)

type rootData struct {
	*plan.Project
	Import string
}

type tableData struct {
	*plan.Table
	// Tag is what the server's logs call the statement: its name and ".sql".
	// DBAs filter by it, so it does not depend on the file that holds the statement.
	Tag string
	// Event is set for the statements of one trigger, and Part for those of one table of a history.
	Event plan.Event
	Part  *plan.HistoryPart
	// Check is set for the statement of one foreign key.
	Check plan.KeyCheck
	// Lookup is set for the statement of one lookup.
	Lookup *plan.Lookup
	// Finder is set for the statement of one way to name a row.
	Finder *plan.Finder
	// Rival is set for the statements of one unique key, Free for one of those, and Code for that of one code.
	Rival *plan.Rival
	Free  plan.Free
	Code  *plan.LookupCode
}

func projectPages(p *plan.Project, importPath string) []page {
	pages := []page{{path: "project.go", template: "root/project.go", data: rootData{p, importPath}}}
	for _, g := range p.Groups {
		for _, probe := range g.Probes() {
			pages = append(pages, page{path: probe.File, template: "root/probe.sql", data: probe})
		}
	}
	for _, t := range p.Tables {
		f := folder{table: t}
		f.addGo()
		f.addSharedFeed()
		f.addCreates()
		f.addApply()
		f.addReconcile()
		pages = append(pages, f.pages...)
	}
	return pages
}

// folder collects the files of one table's package.
type folder struct {
	table *plan.Table
	pages []page
}

func (f *folder) data() tableData { return tableData{Table: f.table} }

// addFile adds a file that one template fills.
func (f *folder) addFile(file, template string, data tableData) {
	data.Tag = file
	f.pages = append(f.pages, page{path: f.table.Package + "/" + file, template: template, data: data})
}

// addFiles adds files whose templates have their names, in dir.
func (f *folder) addFiles(dir string, files ...string) {
	for _, file := range files {
		f.addFile(file, dir+file, f.data())
	}
}

// addStatement adds a statement to the end of a file. A file exists from its first statement on.
func (f *folder) addStatement(file, name, template string, data tableData) {
	if data.Tag == "" {
		data.Tag = name + ".sql"
	}
	path := f.table.Package + "/" + file
	at := slices.IndexFunc(f.pages, func(p page) bool { return p.path == path })
	if at < 0 {
		at = len(f.pages)
		f.addFile(file, "heading/"+file, f.data())
	}
	f.pages[at].statements = append(f.pages[at].statements, statement{name, template, data})
}

// addStatements adds statements whose templates have their names, after a prefix.
func (f *folder) addStatements(file, prefix string, names ...string) {
	for _, name := range names {
		f.addStatement(file, name, prefix+name, f.data())
	}
}

// addGo adds the Go. An upgrade must remove none of these files: "go generate ./..."
// lists them before it runs ccdgen, and fails on one that has gone.
func (f *folder) addGo() {
	f.addFiles("table/", "row.go", "codec.go", "job.go")
	if f.table.Also != nil {
		f.addFiles("table/", "also.go")
	}
}
