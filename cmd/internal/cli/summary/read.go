package summary

import (
	"cmp"
	"go/ast"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/runtime/alter"
)

// table is what a generated package says of itself.
type table struct {
	pkg           string
	library, name string
	columns       []column
	excluded      []string
	members       []string
	// target is the table of the leading shape, and also holds those of the others.
	target   target
	also     []target
	strategy string
	capture  string
	// derived names the MySQL columns that have an expression.
	derived []string
	// digest is empty in code of the first release, of whose rules only the filter is known.
	digest string
	rules  []rule
	// group is empty if project.go is damaged.
	group string
	// listed is true of each of several listings of one source table.
	listed bool
	// needsMaskKey is true if the program does not start without the masks' key.
	needsMaskKey bool
}

type column struct {
	catalog.Column
	key      int
	optional bool
	// isPlace is true of a record's member and number, which are no fields of the source.
	isPlace bool
	target  string
}

type target struct {
	name, siteColumn string
	columns          []catalog.TargetColumn
	own              []string
	// create names the file that creates the table. It is empty for a table of the user's.
	create string
	// primaryKey is set if create is.
	primaryKey []string
}

// ours reports whether ccdgen creates the table, and so decides its columns.
func (g *target) ours() bool { return g.create != "" }

const mirrorRole = "create.sql"

// role tells a package's MySQL tables apart, whatever they are named.
func (g *target) role() string { return cmp.Or(g.create, mirrorRole) }

func (g *target) isHistory() bool { return strings.HasPrefix(g.create, "history_") }

func (t *table) targets() []target { return slices.Concat([]target{t.target}, t.also) }

// readTables finds the tables in generated files, by package. The generated Go
// is the only record of what was generated, so there is none to keep in step.
// A package whose job.go is damaged is left out.
func readTables(files map[string][]byte) map[string]*table {
	tables := map[string]*table{}
	groups := readGroups(parse(files["project.go"]))
	for name, text := range files {
		if path.Base(name) != "job.go" {
			continue
		}
		pkg, job := path.Dir(name), parse(text)
		source := firstOf(job, "ccd.SourceTable")
		if !source.isSet() {
			continue
		}
		t := readSource(source)
		t.pkg, t.capture, t.group = pkg, readCapture(job), groups[pkg]
		t.digest, t.rules = readDigest(job), readRules(job)
		if t.digest == "" {
			t.rules = readFilter(parse(files[pkg+"/codec.go"]))
		}
		t.listed = t.capture == "" || files[pkg+"/listings.go"] != nil
		// A staging shape holds a Mirror too, which stands after the mirror's own.
		t.strategy = readStrategy(firstOf(job, "shape.Mirror"))
		t.target = readTarget(firstOf(job, "ccd.TargetTable"))
		for _, further := range literalsOf(parse(files[pkg+"/also.go"]), "ccd.TargetTable") {
			t.also = append(t.also, readTarget(further))
		}
		tables[pkg] = t
	}
	// Only the first listing of a source table has its capture.
	for _, pkg := range slices.Sorted(maps.Keys(tables)) {
		if t := tables[pkg]; t.capture == "" {
			t.capture = cmp.Or(listingOf(tables, t), t).capture
		}
	}
	return tables
}

// listingOf finds a table with a capture that has t's source, or gives nil.
func listingOf(tables map[string]*table, t *table) *table {
	for _, pkg := range slices.Sorted(maps.Keys(tables)) {
		if o := tables[pkg]; o.capture != "" && o.hasSourceOf(t) {
			return o
		}
	}
	return nil
}

func (t *table) hasSourceOf(other *table) bool {
	return t.group == other.group && t.library == other.library && t.name == other.name
}

// readGroups gives the group of each package.
func readGroups(project *ast.File) map[string]string {
	groups := map[string]string{}
	for _, group := range firstOf(project, "ccd.Project").field("Groups").items() {
		for node := range ast.Preorder(group.Expr) {
			if call, ok := node.(*ast.SelectorExpr); ok && call.Sel.Name == "Job" {
				groups[typeName(call.X)] = group.field("Name").text()
			}
		}
	}
	return groups
}

func readSource(source literal) *table {
	t := &table{
		library:  source.field("Library").text(),
		name:     source.field("Name").text(),
		excluded: source.field("Excluded").texts(),
		members:  source.field("Members").texts(),

		needsMaskKey: source.field("MaskKey").isSet(),
	}
	for _, c := range source.field("Columns").items() {
		t.columns = append(t.columns, column{
			Column: catalog.Column{
				Name:     c.field("Name").text(),
				Type:     catalog.Type(c.field("Type").text()),
				Length:   c.field("Length").number(),
				Scale:    c.field("Scale").number(),
				CCSID:    c.field("CCSID").number(),
				Nullable: c.field("Nullable").isSet(),
			},
			key:      c.field("Key").number(),
			optional: c.field("Optional").isSet(),
			isPlace:  c.field("Role").isSet(),
			target:   c.field("Target").text(),
		})
	}
	for _, c := range source.field("Derived").items() {
		t.derived = append(t.derived, c.field("Target").text())
	}
	return t
}

func readTarget(mysql literal) target {
	g := target{
		name:       mysql.field("Name").text(),
		siteColumn: mysql.field("SiteColumn").text(),
		own:        mysql.field("Own").texts(),
		create:     mysql.field("Create").file(),
	}
	if unique := mysql.field("Unique").items(); g.ours() && len(unique) > 0 {
		g.primaryKey = unique[0].texts()
	}
	for _, c := range mysql.field("Columns").items() {
		g.columns = append(g.columns, catalog.TargetColumn{
			Name:      c.field("Name").text(),
			Type:      c.field("Type").text(),
			Collation: alter.Respell(c.field("Collation").text()),
			Nullable:  c.field("Nullable").isSet(),
		})
	}
	return g
}

// readFilter gives the filter as the config has it, which is the indented line of keep's comment.
func readFilter(codec *ast.File) []rule {
	for _, decl := range codec.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Name.Name == "keep" {
			_, text, _ := strings.Cut(f.Doc.Text(), "\t")
			return []rule{{name: "filter", text: "(" + strings.TrimSpace(text) + ")"}}
		}
	}
	return nil
}

func readStrategy(mirror literal) string {
	if mirror.field("SourceOrder").isSet() {
		return "source order"
	}
	return "net effect"
}
