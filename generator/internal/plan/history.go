package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// History is the plan of a table that has a row for each change.
type History struct {
	// Fields names every column of the source, as a flat file's record has them.
	Fields []string
	// Parts has more than one item if the two images do not fit in one InnoDB row.
	Parts []*HistoryPart
}

// HistoryPart is one MySQL table of a history.
type HistoryPart struct {
	Target *Target
	// Prefix starts the names of its statements.
	Prefix string
	// Selected are the columns that are read back, in the order of shape.HistoryPart.
	Selected []*TargetColumn

	used room
}

// room is what columns take of each limit on a table, with their text in TEXT columns if that helps.
type room struct{ columns, row, page, definition int }

// maxDefinitionBytes is what MariaDB has for the names and types of a table's columns, less a margin.
const maxDefinitionBytes = 60_000

func (r room) with(columns ...*TargetColumn) room {
	const perDefinition = 18
	for _, c := range columns {
		least := *c
		if s := c.source; s != nil && (s.kind == textKind || s.kind == bytesKind) {
			least.parsed = parseMySQLType(s.mysqlLOB())
		}
		r.columns++
		r.row += min(c.rowBytes(), least.rowBytes())
		r.page += min(c.pageBytes(), least.pageBytes())
		r.definition += perDefinition + len(c.Name)
	}
	return r
}

func (r room) fits() bool {
	nulls := (r.columns + 7) / 8
	return r.columns <= maxMySQLColumns && r.row+nulls <= maxRowBytes && r.page+nulls <= maxPageBytes && r.definition <= maxDefinitionBytes
}

// planHistory fills one table after another in the source's order, so that a
// column which is added to the source moves no other.
func (t *Table) planHistory() {
	t.History = &History{}
	for _, c := range slices.Concat(t.all, t.Derived) {
		t.History.Fields = append(t.History.Fields, c.Name)
	}
	part := t.addHistoryPart()
	for _, original := range t.Mapped {
		// No column of a history is in its key.
		c := *original
		pair := []*TargetColumn{c.imageColumn("BEFORE_", ":before."), c.imageColumn("AFTER_", ":after.")}
		if c.Key = 0; !part.used.with(pair...).fits() {
			part = t.addHistoryPart()
		}
		part.used = part.used.with(pair...)
		for _, column := range pair {
			added := t.put(part.Target, c.Name, column.TargetColumn, column.Value)
			added.source, part.Selected = &c, append(part.Selected, added)
		}
	}
	for _, part := range t.History.Parts {
		g := part.Target
		// All of the before image stands ahead of the after image.
		rank := func(c *TargetColumn) int {
			switch {
			case c.source == nil:
				return 0
			case strings.HasPrefix(c.Name, "BEFORE_"):
				return 1
			}
			return 2
		}
		slices.SortStableFunc(g.Columns, func(a, b *TargetColumn) int { return rank(a) - rank(b) })
		if !g.fitRow() {
			t.refuse("", "a full row of %s would pass InnoDB's limits; exclude some columns", g.Name)
		}
		t.checkOutput(g, "history", "DM_ID")
	}
}

// imageColumn is c in one image. It can be NULL, as a change may lack that image.
func (c *Column) imageColumn(prefix, marker string) *TargetColumn {
	name := []rune(prefix + c.Target.Name)
	if len(name) > maxMySQLName {
		name = append(name[:maxMySQLName-5], []rune("_"+fingerprint(c.Target.Name))...)
	}
	column := c.copyColumn(string(name))
	column.Nullable = true
	return &TargetColumn{TargetColumn: column, Value: marker + c.Field, source: c, parsed: parseMySQLType(column.Type)}
}

func (t *Table) addHistoryPart() *HistoryPart {
	name, prefix, first := t.config.History.Target, "history", len(t.History.Parts) == 0
	if !first {
		suffix := fmt.Sprint("_", len(t.History.Parts)+1)
		name, prefix = name+suffix, prefix+suffix
	}
	g := t.newOutput(name, "history", prefix)
	id := t.put(g, "", catalog.TargetColumn{Name: "DM_ID", Type: "bigint"}, ":id")
	g.Key = slices.Clone(g.Columns)
	g.Unique = []catalog.UniqueIndex{{Name: "PRIMARY", Columns: namesOf(g.Key)}}
	part := &HistoryPart{Target: g, Prefix: prefix, Selected: []*TargetColumn{id}}
	if first {
		const maxOrigin = 128
		optional := func(name string) catalog.TargetColumn {
			column := exactText(name, maxOrigin)
			column.Nullable = true
			return column
		}
		t.put(g, "", catalog.TargetColumn{Name: "DM_OPERATION_ID", Type: "tinyint"}, ":operation")
		part.Selected = append(part.Selected,
			t.put(g, "", catalog.TargetColumn{Name: "DM_TIMESTAMP", Type: "datetime(6)", Nullable: true}, ":at"),
			t.put(g, "", optional("DM_TXID"), ":transaction"),
			t.put(g, "", exactText("DM_OPERATION_TYPE", 1), ":type"),
			t.put(g, "", optional("DM_USER"), ":user"))
		t.putConstants(g)
	}
	part.used = room{}.with(g.Columns...)
	t.History.Parts = append(t.History.Parts, part)
	return part
}
