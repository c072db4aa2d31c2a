package ibmi

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/remedy"
	"github.com/ccdgen/ccdgen/runtime/variant"
)

// Inspect compares a job's tables at the site with what they were at
// generation. It fails if a value could arrive wrong, warns of an added column,
// and gives what the site lacks: the fields of optional columns, and widenings to VARCHAR.
func Inspect(ctx context.Context, c ccd.Source, spec *ccd.Spec) (lacks []string, warning *ccd.Problem, err error) {
	return InspectFor(ctx, c, spec, &ccd.Site{})
}

// InspectFor is Inspect, and tells the site's jobs of the columns that it finds.
func InspectFor(ctx context.Context, c ccd.Source, spec *ccd.Spec, site *ccd.Site) (lacks []string, warning *ccd.Problem, err error) {
	lacks, warning, err = InspectColumns(ctx, c, spec, site)
	if err != nil {
		return nil, nil, err
	}
	unnamed, err := UnnamedMembers(ctx, c, spec.Captured())
	byNumber := func(t *ccd.Table) bool { return t.Source.Has(ccd.RecordNumber) }
	switch {
	case ccd.Is(err, ccd.Reconnect), err != nil && slices.ContainsFunc(spec.Tables, byNumber):
		return nil, nil, err
	case err != nil || len(unnamed) == 0:
		// No other table needs that view, and a profile need not be able to read it. check says if it cannot.
		return lacks, warning, nil
	}
	if at := slices.IndexFunc(unnamed, func(p *ccd.Problem) bool { return p.Class != ccd.Notice }); at >= 0 {
		return nil, nil, unnamed[at]
	}
	return lacks, unnamed[0], nil
}

// InspectColumns is InspectFor, less the look at members.
func InspectColumns(ctx context.Context, c ccd.Source, spec *ccd.Spec, site *ccd.Site) (lacks []string, warning *ccd.Problem, err error) {
	captured := spec.Captured()
	applications := slices.Clone(captured)
	for _, t := range spec.Tables {
		if t.Shared != nil {
			applications = append(applications, t)
		}
	}
	var tables []ccd.SourceTable
	for _, t := range applications {
		tables = append(tables, fieldsOf(t.Source))
	}
	tables = append(tables, spec.Capture.ChangeTables(captured)...)
	live, err := columns(ctx, c, tables)
	if err != nil {
		return nil, nil, err
	}
	for i, t := range tables {
		name, application := c.Library(t.Library)+"."+t.Name, i < len(applications)
		if len(live[i]) == 0 {
			return nil, nil, notAtSite(c, t)
		}
		var found []ccd.Column
		for _, want := range t.Columns {
			at := findColumn(live[i], want.Name)
			if at >= 0 {
				found = append(found, live[i][at].Column)
			}
			switch {
			case at < 0 && want.Optional:
				lacks = append(lacks, want.Field)
			case at < 0:
				return nil, nil, &ccd.Problem{Class: ccd.Schema, Column: want.Name, What: name + " has no such column", Remedy: cmp.Or(t.Remedy, remedy.Regenerate)}
			case application && !Fits(live[i][at].Column, want):
				what := fmt.Sprintf("it is %s in %s, and was %s at generation", spell(live[i][at].Column), name, spell(want))
				return nil, nil, &ccd.Problem{Class: ccd.Schema, Column: want.Name, What: what, Remedy: remedy.Regenerate}
			case application && want.Padded && live[i][at].Length < want.Length:
				return nil, nil, &ccd.Problem{
					Class: ccd.Schema, Column: want.Name,
					What:   fmt.Sprintf("it is only %s in %s, and this program takes keys that are padded to %d", spell(live[i][at].Column), name, want.Length),
					Remedy: "Widen the column at the site and pad its keys anew, or go back to a program that was generated for its length",
				}
			case application && isFixedFormOf(live[i][at].Column, want) && want.Key == 0:
				lacks = append(lacks, padded(&t, want.Field))
			}
		}
		if !application {
			// The first change tables are those of the job's tables, in their order.
			if of := i - len(applications); of < len(captured) {
				err = tooNarrow(name, t, live[i], tables[of], live[of])
			}
			if err != nil {
				return nil, nil, err
			}
			continue
		}
		site.NoteColumns(applications[i], found)
		if err := nullableKey(ctx, c, t, live[i]); err != nil {
			return nil, nil, err
		}
		added := slices.DeleteFunc(slices.Clone(live[i]), func(have liveColumn) bool {
			return slices.ContainsFunc(t.Excluded, have.isNamed) || slices.ContainsFunc(t.Columns, func(c ccd.Column) bool { return have.isNamed(c.Name) })
		})
		if len(added) == 0 {
			continue
		}
		if err := widenedKey(ctx, c, t, live[i], added); err != nil {
			return nil, nil, err
		}
		warning = cmp.Or(warning, &ccd.Problem{Class: ccd.Notice, Column: added[0].Name, What: "it was added to " + name + " and is not replicated", Remedy: remedy.Regenerate})
	}
	slices.Sort(lacks)
	return slices.Compact(lacks), warning, nil
}

// fieldsOf gives a table with only the columns that the catalog knows, and the key that they make by themselves.
func fieldsOf(t ccd.SourceTable) ccd.SourceTable {
	places := 0
	for places < len(t.Columns) && t.Columns[places].Role != 0 {
		places++
	}
	t.Columns = slices.Clone(t.Columns[places:])
	for i := range t.Columns {
		t.Columns[i].Key = max(0, t.Columns[i].Key-places)
	}
	return t
}

func notAtSite(c ccd.Source, t ccd.SourceTable) *ccd.Problem {
	p := &ccd.Problem{
		Class: ccd.Schema, What: c.Library(t.Library) + "." + t.Name + " is not at the site, or the profile may not see it",
		Remedy: cmp.Or(t.Remedy, "See the site's libraries in deploy.yaml, and the GRANTs from setup --print-source"),
	}
	if variant.Respellings(c.Library(t.Library), t.Name) != nil {
		p.Remedy += ". If the site's CCSID spells the name otherwise, check says so"
	}
	return p
}

// tooNarrow fails if a column of a change table holds less than the site's own application table does.
func tooNarrow(name string, changes ccd.SourceTable, liveChanges []liveColumn, application ccd.SourceTable, liveApplication []liveColumn) error {
	for _, column := range changes.Columns {
		of := slices.IndexFunc(application.Columns, func(c ccd.Column) bool { return c.Field == copiedField(column) })
		if of < 0 {
			continue
		}
		to, from := findColumn(liveChanges, column.Name), findColumn(liveApplication, application.Columns[of].Name)
		if to < 0 || from < 0 {
			continue
		}
		have, needed := liveChanges[to].Column, liveApplication[from].Column
		needed.Key = application.Columns[of].Key
		if Cuts(have, needed) {
			return &ccd.Problem{
				Class: ccd.Schema, Column: column.Name,
				What:   fmt.Sprintf("it is only %s in %s, so capture would cut its values", spell(have), name),
				Remedy: "Make it " + spell(needed) + " there, then run verify --repair. With triggers, run: capture start",
			}
		}
	}
	return nil
}

// copiedField is the Field of the application's column that a column is, or holds a copy of.
// The triggers mark the columns of an old row with a prefix that no Field has.
func copiedField(c ccd.Column) string { return strings.TrimPrefix(c.Field, "old_") }

func spell(c ccd.Column) string {
	switch c.Type {
	case "DECIMAL", "NUMERIC":
		return fmt.Sprintf("%s(%d, %d)", c.Type, c.Length, c.Scale)
	case "CHAR", "VARCHAR", "GRAPHIC", "VARGRAPHIC", "CLOB", "DBCLOB":
		return fmt.Sprintf("%s(%d) CCSID %d", c.Type, c.Length, c.CCSID)
	case "BINARY", "VARBINARY", "BLOB":
		return fmt.Sprintf("%s(%d)", c.Type, c.Length)
	case "TIMESTAMP":
		return fmt.Sprintf("%s(%d)", c.Type, c.Scale)
	}
	return c.Type
}
