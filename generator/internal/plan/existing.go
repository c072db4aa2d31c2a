package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// checkExisting refuses what could make an existing table lose or mix rows.
func (t *Table) checkExisting(existing *catalog.TargetTable) {
	g := t.Target
	if existing.Engine == "VIEW" {
		t.refuse("", "MySQL's %s is a view, and ccdgen writes only to tables; name a new or an existing table under target, and run \"ccdgen introspect --target DSN\"", g.Name)
		return
	}
	if !strings.EqualFold(existing.Engine, "InnoDB") {
		t.refuse("", "MySQL's %s is not an InnoDB table, so rows and receipts cannot commit together; run: %s", g.Name, g.alter("ENGINE=InnoDB"))
	}
	for _, column := range existing.Columns {
		c := g.column(column.Name)
		if c.Value != "" {
			continue
		}
		g.Own = append(g.Own, c)
		if !c.Nullable && !c.Default && !c.AutoIncrement && !c.Generated {
			t.refuse("", "MySQL's %s.%s is NOT NULL with no default, and nothing is mapped to it; map a column, give it a value under constants, or %s",
				g.Name, c.Name, t.relax(c))
		}
	}
	t.findKey(existing.FromSetup)
	t.checkUnique()
	for _, fk := range existing.ForeignKeys {
		t.checkForeignKey(fk)
	}
}

// wantedKey is the site column and the key's, or nil after a refusal of the key.
func (t *Table) wantedKey() []*TargetColumn {
	var key []*TargetColumn
	for _, c := range t.Key {
		if c.Target == nil {
			return nil
		}
		// Several columns may look up one id.
		if !slices.Contains(key, c.Into()) {
			key = append(key, c.Into())
		}
	}
	if len(key) == 0 || slices.ContainsFunc(key, func(c *TargetColumn) bool { return c.Value == "" }) {
		return nil
	}
	if t.Target.Site != nil {
		return slices.Insert(key, 0, t.Target.Site)
	}
	return key
}

func (g *Target) columnsOf(index catalog.UniqueIndex) []*TargetColumn {
	// An expression has no column, and counts as a generated one.
	expression := &TargetColumn{TargetColumn: catalog.TargetColumn{Generated: true}}
	var columns []*TargetColumn
	for _, name := range index.Columns {
		columns = append(columns, cmp.Or(g.column(name), expression))
	}
	if len(index.Parts) > len(columns) || len(columns) == 0 {
		columns = append(columns, expression)
	}
	return columns
}

func containsAll(set, members []*TargetColumn) bool {
	return !slices.ContainsFunc(members, func(c *TargetColumn) bool { return !slices.Contains(set, c) })
}

// findKey finds the unique key on the site, our key, and nothing else but constants.
func (t *Table) findKey(fromSetup bool) {
	g, wanted := t.Target, t.wantedKey()
	if wanted == nil {
		return
	}
	for i, index := range g.Unique {
		columns := g.columnsOf(index)
		if !index.Partial && containsAll(columns, wanted) && containsAll(slices.Concat(wanted, g.Constants), columns) {
			g.Key, g.keyIndex = columns, i
			return
		}
	}
	remedy := "run: " + g.alter("ADD UNIQUE KEY (%s)", mysqlNames(namesOf(wanted)))
	// A key that lacks only the site, or setup's key of an earlier generation, would go on refusing rows.
	shorter := slices.IndexFunc(g.Unique, func(index catalog.UniqueIndex) bool {
		columns := g.columnsOf(index)
		outgrown := fromSetup && index.Name == "PRIMARY" || containsAll(append(columns, g.Site), wanted)
		return outgrown && !index.Partial && containsAll(wanted, columns)
	})
	if shorter >= 0 && g.referrer(g.Unique[shorter]) == "" {
		g.outgrown = g.Unique[shorter].Name
		remedy = t.extend(g.Unique[shorter], wanted)
	}
	if shorter < 0 && fromSetup && len(g.Unique) > 0 && len(g.Own) == 0 && len(g.linked) == 0 && len(g.Triggers) == 0 {
		// The primary key would go on refusing rows, and the rows under it may collide under the new one.
		remedy = fmt.Sprintf("for setup to make the table anew, run: RENAME TABLE %s TO %s", mysqlName(g.Name), mysqlName(fmt.Sprintf("%.60s_old", g.Name)))
	}
	t.refuse("", "MySQL's %s has no unique key on exactly (%s); %s", g.Name, list(namesOf(wanted)), remedy)
}

func (t *Table) checkUnique() {
	g := t.Target
	for _, index := range g.Unique {
		columns := g.columnsOf(index)
		// A generated column may be made of ours.
		ours := slices.DeleteFunc(slices.Clone(columns), func(c *TargetColumn) bool { return (c.Value == "" || c.stamp) && !c.Generated })
		if len(ours) == 0 || index.Name == g.outgrown {
			continue
		}
		if index.Partial && !g.partialWaived {
			t.refuse("", "the unique key %s of MySQL's %s is on a prefix or an expression, so different rows can collide; accept that with waive: [partial_keys], and a row that does is a bad row",
				index.Name, g.Name)
		}
		switch {
		case g.Site == nil || slices.Contains(columns, g.Site):
		case len(ours) == 1 && ours[0].AutoIncrement && ours[0].source != nil && ours[0].source.Key == 0:
			t.refuse(ours[0].source.Name, "would overwrite the ids that MySQL gives in %s.%s, which is AUTO_INCREMENT, and one site's can collide with another's; list the column under exclude, or name another under columns",
				g.Name, ours[0].Name)
		default:
			t.refuse("", "the unique key %s of MySQL's %s lacks %s, so one site's row can collide with another's; %s",
				index.Name, g.Name, g.Site.Name, t.extend(index, []*TargetColumn{g.Site}))
		}
	}
}

func namesOf(columns []*TargetColumn) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}
