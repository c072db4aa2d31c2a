package ibmi

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/remedy"
)

// Inspect compares a job's tables at the site with what they were at
// generation. It fails if a value could arrive wrong, warns of an added column,
// and gives the fields of the optional columns that the site lacks.
func Inspect(ctx context.Context, c ccd.Source, spec *ccd.Spec) (lacks []string, warning *ccd.Problem, err error) {
	var tables []ccd.SourceTable
	for _, t := range spec.Tables {
		tables = append(tables, t.Source)
	}
	tables = append(tables, spec.Capture.ChangeTables(spec.Tables)...)
	live, err := columns(ctx, c, tables)
	if err != nil {
		return nil, nil, err
	}
	for i, t := range tables {
		name, application := c.Library(t.Library)+"."+t.Name, i < len(spec.Tables)
		if len(live[i]) == 0 {
			return nil, nil, &ccd.Problem{
				Class: ccd.Schema, What: name + " is not at the site, or the profile may not see it",
				Remedy: cmp.Or(t.Remedy, "See the site's libraries in deploy.yaml, and the GRANTs from setup --print-source"),
			}
		}
		for _, want := range t.Columns {
			at := findColumn(live[i], want.Name)
			switch {
			case at < 0 && want.Optional:
				lacks = append(lacks, want.Field)
			case at < 0:
				return nil, nil, &ccd.Problem{Class: ccd.Schema, Column: want.Name, What: name + " has no such column", Remedy: cmp.Or(t.Remedy, remedy.Regenerate)}
			case application && !fits(live[i][at].Column, want):
				what := fmt.Sprintf("it is %s in %s, and was %s at generation", spell(live[i][at].Column), name, spell(want))
				return nil, nil, &ccd.Problem{Class: ccd.Schema, Column: want.Name, What: what, Remedy: remedy.Regenerate}
			case !application && len(spec.Tables) == 1 && cuts(live[i][at].Column, live[0]):
				what := fmt.Sprintf("it is only %s in %s, so capture would cut its values", spell(live[i][at].Column), name)
				return nil, nil, &ccd.Problem{Class: ccd.Schema, Column: want.Name, What: what, Remedy: cmp.Or(t.Remedy, "Widen it there, then run verify --repair")}
			}
		}
		if !application {
			continue
		}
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

// cuts reports whether a change table's column holds less than its namesake in the application table.
func cuts(have ccd.Column, application []liveColumn) bool {
	at := findColumn(application, have.Name)
	if at < 0 || application[at].Type != have.Type {
		return false
	}
	want := application[at].Column
	return have.Scale < want.Scale || have.Type != "TIMESTAMP" && have.Length-have.Scale < want.Length-want.Scale
}

const bitData = 65535

// fits reports whether the statements and the MySQL column that were generated for want serve have.
func fits(have, want ccd.Column) bool {
	if have.Type != want.Type || have.Scale != want.Scale {
		return false
	}
	switch want.Type {
	case "CHAR", "VARCHAR", "GRAPHIC", "VARGRAPHIC", "CLOB", "DBCLOB":
		if want.CCSID == bitData {
			return have.CCSID == bitData && have.Length == want.Length
		}
		return have.CCSID != bitData && have.Length <= want.Length
	case "DECIMAL", "NUMERIC", "BINARY":
		// The test for blanks, and BINARY's padding, depend on the exact length.
		return have.Length == want.Length
	case "VARBINARY", "BLOB":
		return have.Length <= want.Length
	}
	return true
}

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
