package ibmi

import (
	"context"
	"regexp"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// Needs is what a feed asks of a site. A ccd.Capture states it with the method
//
//	Needs(tables []*ccd.Table, lacks []string) ibmi.Needs
//
// from which check makes its findings, and setup --print-source its script.
// SELECT on the application tables goes without saying.
type Needs struct {
	// Journaled is true if the application tables must be journaled with both images.
	Journaled bool
	// NumbersSuffice is true if a table by record number needs only after images.
	NumbersSuffice bool
	// Reads are the other tables that the feed selects from.
	Reads []Object
	// Wishes are those that it selects from if it may. Examine says what their lack costs.
	Wishes []Object
	// Queues are the tables that it selects and deletes from.
	Queues []Queue
	// Shared are those of Reads and Queues whose rows are the same for every
	// deployment, so that one who prunes them takes the others' changes.
	Shared []Object
	// Setup is what the site's administrator runs, and Undo takes it back. Both may be nil.
	Setup, Undo *ccd.Statement
	// Examine, if not nil, gives the feed's own findings and changes nothing.
	// A Notice or an Alert is a warning, and any other class a failure.
	Examine func(ctx context.Context, src ccd.Source) []*ccd.Problem
}

// needy is a ccd.Capture that says what it asks of a site.
type needy interface {
	Needs(tables []*ccd.Table, lacks []string) Needs
}

// NeedsOf gives what a job's feed asks of a site.
func NeedsOf(spec *ccd.Spec, lacks []string) (needs Needs) {
	if capture, ok := spec.Capture.(needy); ok {
		return capture.Needs(spec.Captured(), lacks)
	}
	for _, t := range spec.Capture.ChangeTables(spec.Captured()) {
		needs.Reads = append(needs.Reads, Object{Library: t.Library, Name: t.Name})
	}
	return needs
}

// Object names a table as ccdgen.yaml does. A site may have another name for its library.
type Object struct {
	Library, Name string
}

// Queue is a change table that is pruned.
type Queue struct {
	Object
	// Sequence is the identity column that orders it, or empty.
	Sequence string
}

// TrySelect fails unless the profile can read the table.
func (c *Conn) TrySelect(ctx context.Context, o Object) error {
	return c.TryNames(ctx, c.Library(o.Library), o.Name, nil)
}

// TryNames fails unless the profile can read a table, and the job knows it and its columns by these names.
func (c *Conn) TryNames(ctx context.Context, library, table string, columns []string) error {
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	text := "/* ccdgen check */ SELECT COUNT(*) FROM " + delimit(library) + "." + delimit(table) + " WHERE 1 = 0"
	for _, column := range columns {
		text += " AND " + delimit(column) + " IS NULL"
	}
	var n int64
	return c.failed(ctx, &ccd.Statement{Name: "SELECT"}, c.conn.QueryRowContext(ctx, text+" FOR READ ONLY WITH UR").Scan(&n))
}

// TryDelete fails unless the profile can delete from the table. Its DELETE
// matches no row. Only running one answers for group profiles, authorization
// lists and exit programs alike.
func (c *Conn) TryDelete(ctx context.Context, o Object) error {
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	_, err := c.conn.ExecContext(ctx, "/* ccdgen check */ DELETE FROM "+c.delimited(o)+" WHERE 1 = 0 WITH NC")
	return c.failed(ctx, &ccd.Statement{Name: "DELETE"}, err)
}

func (c *Conn) delimited(o Object) string {
	return delimit(c.Library(o.Library)) + "." + delimit(o.Name)
}

func delimit(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Script gives a statement without markers as a site with these libraries would get it.
func Script(s *ccd.Statement, libraries map[string]string) string {
	text, _ := (&Conn{options: Options{Libraries: libraries}}).Spell(s, ccd.Args{})
	return strings.TrimSpace(text)
}

var libraryMark = regexp.MustCompile(`/\*lib\*/((?:"[^"]*")+|[^.\s]+)`)

// InLibraries gives a file of statements with a site's own names for its libraries, and is otherwise as reviewed.
func InLibraries(sql string, libraries map[string]string) string {
	return libraryMark.ReplaceAllStringFunc(sql, func(marked string) string {
		const mark = "/*lib*/"
		return mark + spellLibrary(marked[len(mark):], libraries)
	})
}

// spellLibrary gives a site's name for a library, both as SQL spells them.
func spellLibrary(spelled string, libraries map[string]string) string {
	name := spelled
	if inner, quoted := strings.CutPrefix(spelled, `"`); quoted {
		name = strings.ReplaceAll(strings.TrimSuffix(inner, `"`), `""`, `"`)
	}
	if other, renamed := libraries[name]; renamed && other != name {
		return delimit(other)
	}
	return spelled
}

var ordinary = regexp.MustCompile(`^[A-Z$#@][A-Z0-9_$#@]*$`)

// Identifier spells a name for SQL, in quotes only if it needs them.
func Identifier(name string) string {
	if ordinary.MatchString(name) {
		return name
	}
	return delimit(name)
}
