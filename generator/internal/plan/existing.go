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
		t.refuse("", "MySQL's %s is a view, and ccdgen writes only to tables; name a new or an existing table under target, and run \"ccdgen introspect\"", g.Name)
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
			t.refuse("", "MySQL's %s.%s is NOT NULL with no default, and nothing is mapped to it; map a column, give it a value under constants, or run: %s",
				g.Name, c.Name, g.alter("ALTER COLUMN %s SET DEFAULT ...", c.SQL))
		}
	}
	t.findKey()
	t.checkUnique()
	for _, fk := range existing.ForeignKeys {
		t.checkForeignKey(fk)
	}
}

// checkColumn refuses an existing MySQL column that could change a value of c.
func (t *Table) checkColumn(c *Column) {
	g, have := t.Target, c.Target
	// The remedy keeps what is right about the column.
	want := c.mysqlColumn(have.Name)
	want.Nullable = have.Nullable || c.Key == 0 && c.storedNull()
	if c.kind == textKind && c.Key == 0 && c.repertoire() <= charsetRepertoires[charset(have.Collation)] {
		want.Collation = have.Collation
	}
	err := c.fits(have)
	if err == nil {
		want.Type = have.Type
	} else if m := have.parsed; m.name == "decimal" && c.kind == decimalKind {
		scale := max(m.scale, c.Scale)
		want.Type = fmt.Sprintf("decimal(%d,%d)", min(65, scale+max(m.size-m.scale, c.precision()-c.Scale)), scale)
	} else if m.isChar() && c.kind == textKind && m.size >= c.length() {
		want.Type = have.Type
	}
	modify := g.alter("MODIFY %s", definition(want, want.Collation))
	if have.AutoIncrement {
		modify += " AUTO_INCREMENT"
	} else if have.Default && !have.Nullable {
		modify += " (and repeat its DEFAULT)"
	}

	switch exact := strings.HasSuffix(have.Collation, "_bin"); {
	case err != nil:
		t.refuse(c.Name, "is %s, and MySQL's %s.%s, %s, %v; run: %s", cmp.Or(c.conversion(), c.Declared()), g.Name, have.Name, have.Type, err, modify)
	case want.Nullable && !have.Nullable:
		t.refuse(c.Name, "can be NULL, but MySQL's %s.%s is NOT NULL; run: %s", g.Name, have.Name, modify)
	case c.null && !have.Nullable:
		c.null = false
		t.warn(c.Name, "a zero or blank date will stop the job, because MySQL's %s.%s is NOT NULL", g.Name, have.Name)
	case c.Key == 0 || c.kind != textKind || g.waived:
	case !exact:
		t.refuse(c.Name, "is in the key, and the collation %s of MySQL's %s.%s takes different keys, such as 'ab' and 'AB', for one; accept that with waive: [collation], or run: %s",
			have.Collation, g.Name, have.Name, modify)
	case have.parsed.name != "char" && (strings.Contains(have.Collation, "_0900_") || strings.Contains(have.Collation, "_nopad_")):
		t.refuse(c.Name, "is in the key, and the collation %s of MySQL's %s.%s tells 'K' from 'K ', which Db2 does not; accept that with waive: [collation], or run: %s",
			have.Collation, g.Name, have.Name, modify)
	}
}

// conversion names what a rule turns the column into, or is empty.
func (c *Column) conversion() string {
	if c.kind == c.stored {
		return ""
	}
	return "a " + c.rule.Date + c.rule.Time + c.rule.Flag + map[kind]string{dateKind: " date", timeKind: " time", boolKind: " flag"}[c.kind]
}

// wantedKey is the site column and the key's, or nil after a refusal of the key.
func (t *Table) wantedKey() []*TargetColumn {
	var key []*TargetColumn
	for _, c := range t.Key {
		key = append(key, c.Target)
	}
	if len(key) == 0 || slices.ContainsFunc(key, func(c *TargetColumn) bool { return c == nil || c.Value == "" }) {
		return nil
	}
	if t.Target.Site != nil {
		return slices.Insert(key, 0, t.Target.Site)
	}
	return key
}

func (g *Target) columnsOf(index catalog.UniqueIndex) []*TargetColumn {
	columns := make([]*TargetColumn, len(index.Columns))
	for i, name := range index.Columns {
		// An expression has no column, and counts as a generated one.
		columns[i] = cmp.Or(g.column(name), &TargetColumn{TargetColumn: catalog.TargetColumn{Generated: true}})
	}
	return columns
}

func containsAll(set, members []*TargetColumn) bool {
	return !slices.ContainsFunc(members, func(c *TargetColumn) bool { return !slices.Contains(set, c) })
}

// findKey finds the unique key on the site, our key, and nothing else but constants.
func (t *Table) findKey() {
	g, wanted := t.Target, t.wantedKey()
	if wanted == nil {
		return
	}
	for i, index := range g.Unique {
		columns := g.columnsOf(index)
		if containsAll(columns, wanted) && containsAll(slices.Concat(wanted, g.Constants), columns) {
			g.Key, g.keyIndex = columns, i
			return
		}
	}
	t.refuse("", "MySQL's %s has no unique key on exactly (%s); run: %s",
		g.Name, list(namesOf(wanted)), g.alter("ADD UNIQUE KEY (%s)", mysqlNames(namesOf(wanted))))
}

func (t *Table) checkUnique() {
	g := t.Target
	for _, index := range g.Unique {
		columns := g.columnsOf(index)
		// A generated column may be made of ours.
		ours := slices.DeleteFunc(slices.Clone(columns), func(c *TargetColumn) bool { return c.Value == "" && !c.Generated })
		replace := func(names []string) string {
			keep := ""
			if len(columns) > 0 && columns[0].AutoIncrement && names[0] != index.Columns[0] {
				// MySQL refuses an AUTO_INCREMENT column that leads no key.
				keep = ", ADD KEY (" + mysqlName(columns[0].Name) + ")"
			}
			if index.Name == "PRIMARY" {
				return g.alter("DROP PRIMARY KEY, ADD PRIMARY KEY (%s)%s", mysqlNames(names), keep)
			}
			return g.alter("DROP KEY %s, ADD UNIQUE KEY %[1]s (%s)%s", mysqlName(index.Name), mysqlNames(names), keep)
		}
		switch {
		case len(columns) > 0 && len(ours) == 0:
		case index.Partial:
			t.refuse("", "the unique key %s of MySQL's %s is on a prefix or an expression, so different rows can collide; put it on whole columns: %s",
				index.Name, g.Name, replace(index.Columns))
		case g.Site == nil || slices.Contains(columns, g.Site):
		case len(ours) == 1 && ours[0].AutoIncrement && ours[0].source != nil && ours[0].source.Key == 0:
			t.refuse(ours[0].source.Name, "would overwrite the ids that MySQL gives in %s.%s, which is AUTO_INCREMENT, and one site's can collide with another's; list the column under exclude, or name another under columns",
				g.Name, ours[0].Name)
		default:
			t.refuse("", "the unique key %s of MySQL's %s lacks %s, so one site's row can collide with another's; run: %s",
				index.Name, g.Name, g.Site.Name, replace(append([]string{g.Site.Name}, index.Columns...)))
		}
	}
}

func (t *Table) checkForeignKey(fk catalog.ForeignKey) {
	g, replicated := t.Target, t.planner.replicated
	both := replicated[strings.ToLower(fk.Table)] != nil && replicated[strings.ToLower(fk.Parent)] != nil
	g.ForeignKeys = append(g.ForeignKeys, ForeignKey{fk.Name, both})
	if !both || !strings.EqualFold(fk.Table, g.Name) {
		return
	}
	for _, rule := range []string{fk.OnDelete, fk.OnUpdate} {
		if rule == "CASCADE" || strings.HasPrefix(rule, "SET") {
			t.refuse("", "the foreign key %s from MySQL's %s to %s has the rule %s, which would change replicated rows that the source did not; run: %s; %s",
				fk.Name, g.Name, fk.Parent, rule, g.alter("DROP FOREIGN KEY %s", mysqlName(fk.Name)),
				g.alter("ADD CONSTRAINT %s FOREIGN KEY (%s) REFERENCES %s (%s)",
					mysqlName(fk.Name), mysqlNames(fk.Columns), mysqlName(fk.Parent), mysqlNames(fk.ParentColumns)))
			return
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
