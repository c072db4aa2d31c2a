package mysql

import (
	"fmt"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/alter"
	"github.com/ccdgen/ccdgen/runtime/internal/remedy"
)

// isMirror tells a mirror, which is generated to suit its table, from a staging
// or a history table, whose layout no snapshot changes.
func isMirror(t *ccd.Table) bool {
	return t.Target.Create == nil || t.Target.Create.Name == "create.sql"
}

// missingTable says who can create a table that MySQL lacks.
func missingTable(t *ccd.Table) *ccd.Problem {
	p := &ccd.Problem{Class: ccd.Schema, Table: t.Name, What: "its table is not in MySQL"}
	switch {
	case t.Target.Create == nil:
		p.What += ", and setup does not create " + t.Target.Name + ", because mysql.json lists it as one of your own"
		p.Remedy = "Create or restore it. Or, to have it created, let introspect read this database: " + remedy.RegenerateTarget
	case isMirror(t):
		p.Remedy = "Restore it. Or run setup, then verify --repair --table " + t.Name
	default:
		p.Remedy = "Restore it. Or run setup, which creates it empty"
	}
	return p
}

// driftRemedy gives the ALTER that makes a table's columns fit this program, if there is one.
// The program is the last to know it once generate has replaced the old files.
func driftRemedy(t *ccd.Table, live liveTable, shown alter.Shown) string {
	otherwise := "Undo the change"
	if isMirror(t) {
		otherwise += ". Or: " + remedy.RegenerateTarget
	}
	var clauses []string
	added := false
	for _, want := range t.Target.Columns {
		have := findColumn(live.Columns, want.Name)
		if have == nil {
			clauses = append(clauses, spelled(want, "").Add())
			added = true
			continue
		}
		was := spelled(*have, shown)
		mended, ok := was.ToHold(want.Type)
		mended.Nullable = have.Nullable || want.Nullable
		if !ok {
			return otherwise
		}
		if mended != was {
			clauses = append(clauses, mended.Modify())
		}
	}
	for _, c := range live.unfilled(t) {
		clauses = append(clauses, spelled(c, shown).Relax())
	}
	if clauses == nil {
		return otherwise
	}
	// The rows that are there would collide under another key, and setup can make its own table anew.
	if t.Target.Create != nil && len(live.keys) == 0 && !slices.ContainsFunc(live.Unique, sameColumns(t.Target.Unique[0])) {
		aside := quote(fmt.Sprintf("%.60s_old", t.Target.Name))
		return "Its key has changed, so set it aside and then run setup. In MySQL, run: RENAME TABLE " + quote(t.Target.Name) + " TO " + aside
	}
	advice := "Alter the table to suit this program"
	if added && isMirror(t) {
		advice += ", and then fill the new columns with verify --repair --table " + t.Name
	}
	return advice + ". In MySQL, run: ALTER TABLE " + quote(t.Target.Name) + " " + strings.Join(clauses, ", ")
}

func spelled(c ccd.TargetColumn, shown alter.Shown) alter.Column {
	return alter.Column{Name: c.Name, Type: c.Type, Collation: c.Collation, Nullable: c.Nullable, Attributes: shown.Attributes(c.Name)}
}

// unfilled gives the columns for whose lack MySQL would refuse every new row. A trigger may fill them.
func (t *liveTable) unfilled(table *ccd.Table) []ccd.TargetColumn {
	return slices.DeleteFunc(slices.Clone(t.required), func(c ccd.TargetColumn) bool {
		return len(t.Triggers) > 0 || findColumn(table.Target.Columns, c.Name) != nil
	})
}
