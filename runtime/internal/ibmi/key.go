package ibmi

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/remedy"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Paths selects the access paths over all rows of :library and :table: whether
// each is unique, its number of columns, and their names.
var Paths = ccd.SQL(files, "sql/paths.sql")

var primarySQL = ccd.SQL(files, "sql/primary.sql")

// PathColumns splits the names of an access path's columns. They may be system names.
func PathColumns(list string) (names []string) {
	for name := range strings.SplitSeq(list, ",") {
		names = append(names, strings.Trim(strings.TrimSuffix(strings.TrimSpace(name), " DESC"), `"`))
	}
	return names
}

// tableArgs binds :library and :table.
func tableArgs(c ccd.Source, t ccd.SourceTable) ccd.Args {
	return ccd.Args{Value: func(marker string, _ int) driver.Value {
		if marker == "library" {
			return c.Library(t.Library)
		}
		return t.Name
	}}
}

// nullableKey fails if a key column can now hold NULL, and could not at generation.
// Its walk then has no test for NULL, and would step over such a row unnoticed.
// A column of the primary key holds none, though the catalog may call it nullable.
func nullableKey(ctx context.Context, c ccd.Source, t ccd.SourceTable, live []liveColumn) error {
	var loose []liveColumn
	for _, at := range t.KeyColumns() {
		if have := live[findColumn(live, t.Columns[at].Name)]; have.Nullable && !t.Columns[at].Nullable {
			loose = append(loose, have)
		}
	}
	if len(loose) == 0 {
		return nil
	}
	err := c.Query(ctx, primarySQL, tableArgs(c, t), func(row value.Image) error {
		loose = slices.DeleteFunc(loose, func(have liveColumn) bool { return have.isNamed(strings.TrimRight(row[0].Text, " ")) })
		return nil
	})
	if err != nil || len(loose) == 0 {
		return err
	}
	return &ccd.Problem{
		Class: ccd.Schema, Column: loose[0].Name,
		What:   "it is in the key and can be NULL in " + c.Library(t.Library) + "." + t.Name + ", and could not at generation",
		Remedy: "Make it NOT NULL again. Or: " + remedy.Regenerate,
	}
}

// widenedKey fails if an added column has joined the table's key, since rows
// that differ only in it would become one. It goes by a key that it can see, and
// never by one that is missing: the profile may not see every logical file.
func widenedKey(ctx context.Context, c ccd.Source, t ccd.SourceTable, live, added []liveColumn) error {
	var ours []liveColumn
	for _, at := range t.KeyColumns() {
		ours = append(ours, live[findColumn(live, t.Columns[at].Name)])
	}
	if len(ours) == 0 {
		return nil // record numbers keep any rows apart
	}
	kept, joined := false, ""
	err := c.Query(ctx, Paths, tableArgs(c, t), func(row value.Image) error {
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
	return &ccd.Problem{Class: ccd.Schema, Column: joined, What: "it was added to the unique key of " + c.Library(t.Library) + "." + t.Name, Remedy: remedy.Regenerate}
}
