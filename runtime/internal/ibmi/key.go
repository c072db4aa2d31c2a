package ibmi

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Paths selects the access paths over all rows of :library and :table: whether
// each is unique, its number of columns, and their names.
var Paths = ccd.SQL(files, "sql/paths.sql")

// PathColumns splits the names of an access path's columns. They may be system names.
func PathColumns(list string) (names []string) {
	for name := range strings.SplitSeq(list, ",") {
		names = append(names, strings.Trim(strings.TrimSuffix(strings.TrimSpace(name), " DESC"), `"`))
	}
	return names
}

// widenedKey fails if an added column has joined the table's key, since rows
// that differ only in it would become one. It goes by a key that it can see, and
// never by one that is missing: the profile may not see every logical file.
func widenedKey(ctx context.Context, c ccd.Source, t ccd.SourceTable, live, added []liveColumn) error {
	var ours []liveColumn
	for _, at := range t.KeyColumns() {
		ours = append(ours, live[findColumn(live, t.Columns[at].Name)])
	}
	kept, joined := false, ""
	args := ccd.Args{Value: func(marker string, _ int) driver.Value {
		if marker == "library" {
			return c.Library(t.Library)
		}
		return t.Name
	}}
	err := c.Query(ctx, Paths, args, func(row value.Image) error {
		if !strings.HasPrefix(row[0].Text, "UNIQUE") {
			return nil
		}
		names := PathColumns(row[2].Text)
		kept = kept || !slices.ContainsFunc(names, func(name string) bool { return findColumn(ours, name) < 0 })
		for _, name := range names {
			if at := findColumn(added, name); at >= 0 {
				joined = added[at].Name
			}
		}
		return nil
	})
	if err != nil && !ccd.Is(err, ccd.Schema) {
		return err
	}
	if kept || joined == "" {
		return nil
	}
	return &ccd.Problem{Class: ccd.Schema, Column: joined, What: "it was added to the unique key of " + c.Library(t.Library) + "." + t.Name, Remedy: regenerate}
}
