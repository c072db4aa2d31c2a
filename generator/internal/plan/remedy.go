package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/runtime/alter"
)

// These are the remedies that change a table of the user's. Each keeps its values, and
// whatever its columns and keys have beyond the fault. A statement ends its remedy.

const (
	anotherTarget = "give the table another target, which setup creates"
	newSnapshot   = `run "ccdgen introspect" with --target, since this mysql.json is too old to write the ALTER TABLE from`
)

func spelled(c catalog.TargetColumn) alter.Column {
	return alter.Column{Name: c.Name, Type: cmp.Or(c.Display, c.Type), Collation: c.Collation, Nullable: c.Nullable, Attributes: c.Attributes}
}

// mend advises one change for all the faults of a column's place in MySQL.
func (t *Table) mend(c *Column) string { return t.mendFor(c, "") }

// mendFor is mend, with some words ahead of a change of the column itself.
func (t *Table) mendFor(c *Column, purpose string) string {
	have := c.Target
	mended := spelled(have.TargetColumn)
	if c.kind == textKind && have.Collation != "" {
		// An ENUM in the key needs no exact collation, and the text that takes its place does.
		asText := *c
		asText.Target = &TargetColumn{TargetColumn: have.TargetColumn, parsed: have.parsed}
		if have.parsed.name == "enum" {
			asText.Target.parsed.name = "varchar"
		}
		inexact := t.collationFault(&asText) != ""
		if inexact || c.repertoire() > charsetRepertoires[charset(have.Collation)] {
			mended = mended.InUnicode()
		}
		if inexact {
			mended.Collation = exactCollation
		}
	}
	if !c.fitsColumn(mended) {
		mended, _ = mended.Widen(c.mysqlColumn(have.Name).Type)
	}
	if !t.Target.rowHolds(have, mended) && c.Key == 0 && (c.kind == textKind || c.kind == bytesKind) {
		mended, _ = mended.Widen(c.mysqlLOB())
	}
	if !c.fitsColumn(mended) {
		return "no type holds the values of both, so " + t.moveAside(c)
	}
	if c.needsNull() && !have.Nullable {
		if t.Target.inPrimaryKey(have) || have.AutoIncrement {
			return "it cannot be made to take NULL, so " + t.moveAside(c)
		}
		mended.Nullable = true
	}
	return purpose + t.modify(have, mended)
}

// rowHolds reports whether mending one column leaves a row within MySQL's limit. A row that
// seems past it already has narrower characters than rowBytes counts, and is given the benefit.
func (g *Target) rowHolds(have *TargetColumn, mended alter.Column) bool {
	total := (len(g.byName) + 7) / 8 // a bit for each NULL
	for _, c := range g.byName {
		total += c.rowBytes()
	}
	wider := TargetColumn{parsed: parseMySQLType(mended.Type)}
	return total > maxRowBytes || total-have.rowBytes()+wider.rowBytes() <= maxRowBytes
}

func (c *Column) fitsColumn(m alter.Column) bool {
	return c.fits(&TargetColumn{TargetColumn: catalog.TargetColumn{Collation: m.Collation}, parsed: parseMySQLType(m.Type)}) == nil
}

// modify advises a new definition for a column.
func (t *Table) modify(have *TargetColumn, mended alter.Column) string {
	g := t.Target
	was := spelled(have.TargetColumn)
	if key := g.foreignKeyOn(have); key != "" && (mended.Type != was.Type || mended.Collation != was.Collation) {
		kind := strings.ToUpper(mended.Type)
		if mended.Collation != "" {
			kind += " in " + mended.Collation
		}
		return fmt.Sprintf("make it %s at both ends of the foreign key %s, which MySQL allows only while that key is off", kind, key)
	}
	if !t.planner.detailed {
		return newSnapshot
	}
	if !isIndexable(mended) && isIndexable(was) {
		return "cut any index on it to a prefix, such as (768), and run: " + g.alter("%s", mended.Modify())
	}
	return "run: " + g.alter("%s", mended.Modify())
}

// moveAside advises another place for a column, and leaves the user's as it is.
func (t *Table) moveAside(c *Column) string {
	g := t.Target
	if c.Key > 0 {
		return anotherTarget
	}
	name := c.Target.Name
	for n := 2; g.column(name) != nil; n++ {
		name = fmt.Sprintf("%.*s_%d", maxMySQLName-4, c.Target.Name, n)
	}
	if c.Expression != nil {
		return fmt.Sprintf("cast its expression, or name it %q under derive and run: %s", name, g.alter("%s", spelled(c.mysqlColumn(name)).Add()))
	}
	return fmt.Sprintf("exclude the column, or give it the target %q under columns and run: %s", name, g.alter("%s", spelled(c.mysqlColumn(name)).Add()))
}

// relax advises how rows can be inserted without a NOT NULL column of the table's own.
func (t *Table) relax(c *TargetColumn) string {
	g := t.Target
	column := spelled(c.TargetColumn)
	unique := slices.ContainsFunc(g.Unique, func(index catalog.UniqueIndex) bool { return slices.Contains(g.columnsOf(index), c) })
	switch {
	case g.inPrimaryKey(c):
		return anotherTarget
	case unique || g.foreignKeyOn(c) != "":
		// One default for all rows would collide, or name no parent.
		column.Nullable = true
		return t.modify(c, column)
	case !t.planner.detailed && strings.HasPrefix(column.Relax(), "MODIFY"):
		return newSnapshot
	}
	return "run: " + g.alter("%s", column.Relax())
}

// extend advises further columns for a unique key, which keeps its own parts as they are.
func (t *Table) extend(index catalog.UniqueIndex, columns []*TargetColumn) string {
	g := t.Target
	if key := g.referrer(index); key != "" {
		return fmt.Sprintf("the foreign key %s needs it as it is, so %s", key, anotherTarget)
	}
	if index.Partial && !t.planner.detailed {
		return newSnapshot
	}
	old := index.Parts
	if !index.Partial {
		for _, name := range index.Columns {
			old = append(old, mysqlName(name))
		}
	}
	var parts []string
	for _, c := range columns {
		parts = append(parts, c.SQL)
	}
	for _, part := range old {
		if !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}

	clauses := []string{"DROP KEY " + mysqlName(index.Name), "ADD UNIQUE KEY " + mysqlName(index.Name) + " (" + list(parts) + ")"}
	if index.Name == "PRIMARY" {
		clauses = []string{"DROP PRIMARY KEY", "ADD PRIMARY KEY (" + list(parts) + ")"}
		if slices.ContainsFunc(columns, func(c *TargetColumn) bool { return c.Nullable }) {
			clauses[1] = "ADD UNIQUE KEY (" + list(parts) + ")"
		}
	}
	if !slices.Equal(parts[:len(old)], old) {
		// Queries, foreign keys and AUTO_INCREMENT go on needing an index that starts as this one did.
		clauses = append(clauses, "ADD KEY ("+list(old)+")")
	}
	return "run: " + g.alter("%s", list(clauses))
}

func (g *Target) inPrimaryKey(c *TargetColumn) bool {
	return len(g.Unique) > 0 && g.Unique[0].Name == "PRIMARY" && slices.Contains(g.columnsOf(g.Unique[0]), c)
}

// foreignKeyOn names a foreign key that has the column at either end, or is empty.
func (g *Target) foreignKeyOn(c *TargetColumn) string {
	isColumn := func(name string) bool { return strings.EqualFold(name, c.Name) }
	for _, fk := range g.linked {
		from := fk.Table == g.Name && slices.ContainsFunc(fk.Columns, isColumn)
		to := fk.Parent == g.Name && slices.ContainsFunc(fk.ParentColumns, isColumn)
		if from || to {
			return fk.Name
		}
	}
	return ""
}

// referrer names a foreign key that refers to the unique key, or is empty.
func (g *Target) referrer(index catalog.UniqueIndex) string {
	for _, fk := range g.linked {
		if fk.Parent == g.Name && slices.EqualFunc(fk.ParentColumns, index.Columns, strings.EqualFold) {
			return fk.Name
		}
	}
	return ""
}

// isIndexable reports whether an index can hold the whole of a column in any character set.
func isIndexable(c alter.Column) bool {
	const mostCharacters = 768
	column := TargetColumn{parsed: parseMySQLType(c.Type)}
	return !column.isLOB() && column.parsed.size <= mostCharacters
}
