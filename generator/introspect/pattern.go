package introspect

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/config"
)

// Pattern names tables as LIBRARY.TABLE, where * stands for any text and ? for one character.
type Pattern struct{ library, table string }

var patternForm = regexp.MustCompile(`^\s*("(?:[^"]|"")+"|[^"./\s]+)[./]("(?:[^"]|"")+"|[^"./\s]+)\s*$`)

// ParsePattern reads LIBRARY.TABLE or LIBRARY/TABLE. Names are read as in the
// config, and *ALL is *, as in CL.
func ParsePattern(written string) (Pattern, error) {
	parts := patternForm.FindStringSubmatch(written)
	if parts == nil || strings.Contains(written, "%") {
		return Pattern{}, fmt.Errorf("%q is not a table pattern; write LIBRARY.TABLE, with * for any text and ? for one character, as in STRLIB.*", written)
	}
	name := func(part string) string {
		if strings.EqualFold(part, "*ALL") {
			return "*"
		}
		return config.Name(part)
	}
	return Pattern{name(parts[1]), name(parts[2])}, nil
}

// String gives the pattern as LIBRARY.TABLE.
func (p Pattern) String() string { return p.library + "." + p.table }

// Matcher gives a test of whether a table's name fits. An empty library fits any pattern.
func (p Pattern) Matcher() func(library, table string) bool {
	libraries, tables := wildcard(p.library), wildcard(p.table)
	return func(library, table string) bool {
		return (library == "" || libraries.MatchString(library)) && tables.MatchString(table)
	}
}

// IBM's own libraries start with Q, SYS or #, but QGPL holds users' files.
var ibmLibrary = regexp.MustCompile(`^(Q|SYS|#|INFORMATION_SCHEMA$)`)

func wildcard(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?s)^` + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern)) + `$`)
}

// Find lists the tables, physical files and views that fit, by their SQL or system
// name. A pattern that starts with a wildcard passes over IBM's libraries.
//
// Logical files repeat the rows of physical ones, and the views whose names start with
// SYS are a schema's catalog. Those are listed only if nothing else fits.
func (p Pattern) Find(ctx context.Context, db *sql.DB) ([]Name, error) {
	libraries, tables := wildcard(p.library), wildcard(p.table)
	open := strings.IndexAny(p.library, "*?") == 0
	var names, lesser []Name
	var library, name, systemName, kind text
	// LIKE also takes a name's own _ for a wildcard, so it only narrows the search.
	like := strings.NewReplacer("*", "%", "?", "_").Replace(p.library)
	err := query(ctx, db, "db2-tables", []any{like}, []any{&library, &name, &systemName, &kind}, func() {
		switch {
		case !libraries.MatchString(string(library)):
		case open && library != "QGPL" && ibmLibrary.MatchString(string(library)):
		case !tables.MatchString(string(name)) && !tables.MatchString(string(systemName)):
		case kind == "L" || kind == "V" && strings.HasPrefix(string(name), "SYS"):
			lesser = append(lesser, Name{string(library), string(name)})
		default:
			names = append(names, Name{string(library), string(name)})
		}
	})
	if len(names) == 0 {
		names = lesser
	}
	slices.SortFunc(names, func(a, b Name) int { return cmp.Or(cmp.Compare(a.Library, b.Library), cmp.Compare(a.Table, b.Table)) })
	return names, err
}
