package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// Output is a further MySQL table of a source table.
type Output struct {
	// Shape is the Go expression of its shape.
	Shape  string
	Target *Target
}

func (t *Table) planShapes() {
	c := t.config
	if c.Shape == "mirror" {
		t.planMirror()
	} else if strings.TrimSpace(c.Scope) != "" {
		t.refuse("", "scope is for a mirror, as the tables of other shapes hold only ccdgen's rows; remove it")
	}
	if a := t.LiveAudit; c.History.Target != "" && a != nil && a.ByTimestamp {
		t.refuse("", "a history needs its changes in order and each once, which a timestamp alone cannot give; add an identity column to every site's change table and name it under sequence, without sequence_optional")
	}
	if t.wantedKey() == nil || slices.ContainsFunc(t.Mapped, func(c *Column) bool { return c.Target == nil }) {
		return // after a refusal
	}
	var outputs []Output
	if c.Staging.Target != "" {
		t.planStaging()
		outputs = append(outputs, Output{"applyStaging(hook)", t.Staging.Table.Target})
	}
	if c.History.Target != "" {
		t.planHistory()
		shape := "applyHistory(hook)"
		for _, part := range t.History.Parts {
			outputs, shape = append(outputs, Output{shape, part.Target}), "shape.Continued{}"
		}
	}
	if t.Mirror == nil {
		t.Target, outputs = outputs[0].Target, outputs[1:]
	}
	t.Also = append(t.Also, outputs...)
}

// newOutput starts a table whose layout is ours alone, with the site column. Its file of DDL starts with prefix.
func (t *Table) newOutput(name, setting, prefix string) *Target {
	g := &Target{Name: name, SQL: mysqlName(name), Create: true, CreateFile: prefix + "_create.sql", byName: map[string]*TargetColumn{}}
	// The leading shape's name is checked already.
	if leads := t.config.Shape == prefix; !leads {
		t.checkTableName(name, setting)
		if other := t.planner.replicated[strings.ToLower(name)]; other != nil {
			t.refuse("", "its %s table %s is also a target of %s on line %d; choose another name with %[1]s", setting, name, other.config.Name, other.config.Line)
		} else {
			t.planner.replicated[strings.ToLower(name)] = t
		}
	}
	if site := t.Group.Site; site != nil {
		g.Site = t.put(g, "", *site, ":site")
	}
	return g
}

// put adds a column to an output.
func (t *Table) put(g *Target, source string, column catalog.TargetColumn, value string) *TargetColumn {
	if g.column(column.Name) != nil {
		t.refuse(source, "MySQL's %s has a column %s for another purpose; choose another name under columns, constants or site_column", g.Name, column.Name)
	}
	c := g.add(column)
	c.Value, g.Columns = value, append(g.Columns, c)
	return c
}

// putConstants adds the constants as text, whatever a mirror holds them in.
func (t *Table) putConstants(g *Target) {
	for _, name := range sortedKeys(t.config.Constants) {
		text := t.config.Constants[name]
		g.Constants = append(g.Constants, t.put(g, "", constantColumn(name, text), mysqlText(text)))
	}
}

func exactText(name string, length int) catalog.TargetColumn {
	return catalog.TargetColumn{Name: name, Type: fmt.Sprintf("varchar(%d)", length), Collation: exactCollation}
}

// copyColumn is the column as an output holds it. A hook may fill all the room
// that a mirror has, so it gets as much.
func (c *Column) copyColumn(name string) catalog.TargetColumn {
	column, have := c.mysqlColumn(name), c.Target
	text := c.kind == textKind && c.Key == 0
	switch m := have.parsed; {
	case m.name == "timestamp":
		// It holds UTC as it stands, whatever the session's zone.
		column.Type = strings.Replace(have.Type, "timestamp", "datetime", 1)
	case text && m.name == "enum":
		wider, _ := spelled(have.TargetColumn).Widen(column.Type)
		column.Type = wider.Type
	case c.kind == decimalKind && m.name == "decimal", c.kind == timestampKind, text && have.isLOB():
		column.Type = have.Type
	case text && m.isChar() && m.size > c.length() && m.size <= maxMySQLChars:
		column.Type = fmt.Sprintf("varchar(%d)", m.size)
	}
	return column
}

// checkOutput gives the remedy for a table that the snapshot shows to lack
// columns. All else about it is checked when the deployment runs.
func (t *Table) checkOutput(g *Target, setting, hallmark string) {
	existing := t.planner.existing[strings.ToLower(g.Name)]
	if existing == nil {
		return
	}
	has := map[string]bool{}
	for _, c := range existing.Columns {
		has[strings.ToLower(c.Name)] = true
	}
	if !has[strings.ToLower(hallmark)] {
		t.refuse("", "MySQL's %s exists and is no %s table; choose another name with %[2]s", g.Name, setting)
		return
	}
	for _, c := range g.Columns {
		if !has[strings.ToLower(c.Name)] {
			t.refuse("", "MySQL's %s has no column %s; run: %s", g.Name, c.Name, g.alter("%s", spelled(c.TargetColumn).Add()))
		}
	}
}
