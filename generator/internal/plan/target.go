package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/runtime/alter"
)

// Target is the MySQL table of a source table.
type Target struct {
	// Name and SQL are its name, plain and quoted.
	Name, SQL string
	// Create is true if setup makes the table, by the statement in CreateFile.
	Create     bool
	CreateFile string
	// Columns are the columns that we write: Site, the mapped ones, Constants and the stamps.
	Columns   []*TargetColumn
	Site      *TargetColumn
	Constants []*TargetColumn
	// Updated, born and deleted are the stamps of a row's last change, its insert and its delete. Each may be nil.
	Updated, born, deleted *Stamp
	// Own are the other columns.
	Own []*TargetColumn
	// Key is the unique key that rows are found by, in the index's order.
	Key         []*TargetColumn
	Unique      []catalog.UniqueIndex
	ForeignKeys []ForeignKey
	Triggers    []string
	// LooksUp names the tables of its lookups, and Ties holds the lookups between it and replicated tables.
	LooksUp []string
	Ties    []ForeignKey
	// Codes names what its lookups go by in replicated tables.
	Codes []string
	// Index is an ordinary index that setup makes, or nil.
	Index []*TargetColumn

	// byName is keyed by lower case, because MySQL ignores the case of column names.
	byName map[string]*TargetColumn
	// keyIndex is Key's place in Unique.
	keyIndex int
	// outgrown names a unique key that a refusal has extended to the key already.
	outgrown string
	// scope is the configured condition on one line, or empty.
	scope string
	// givenScope is that before other writers have narrowed it, and scoped holds the columns that it names.
	givenScope string
	narrowed   []string
	scoped     []*TargetColumn
	// common is nil unless the table has several writers. It has the columns of all.
	common *Target
	// waived is true if the user accepts keys that MySQL takes for equal and Db2 does not.
	waived bool
	// partialWaived is true if the user accepts unique keys on prefixes and expressions.
	partialWaived bool
	// renumberingWaived is true if the user accepts that own columns and children stay with a record number.
	renumberingWaived bool
	// linked holds the foreign keys from and to an existing table.
	linked []catalog.ForeignKey
}

// TargetColumn is a MySQL column.
type TargetColumn struct {
	catalog.TargetColumn
	// SQL is its quoted name.
	SQL string
	// Value is the marker or literal that we write. It is empty for the table's own columns.
	Value string

	// source is nil unless the column is mapped.
	source *Column
	parsed mysqlType
	stamp  bool
	// lookup is set if the column is another table's, which holds the field's codes.
	lookup *Lookup
}

// ForeignKey is a foreign key from or to the table.
type ForeignKey struct {
	Name string
	// Replicated is true if both its tables are.
	Replicated bool
	// Other is the table at the other end.
	Other string
	// MayCascade is true if its rules cannot be set off by what we write.
	MayCascade bool
	// Lookup and HeldByMarked are as in the runtime.
	Lookup, HeldByMarked bool

	definition catalog.ForeignKey
}

// Joins is as in the runtime. It is empty for a lookup.
func (k ForeignKey) Joins() string {
	if k.Lookup {
		return ""
	}
	fk := k.definition
	return fk.Table + " (" + strings.Join(fk.Columns, ", ") + ") to " + fk.Parent + " (" + strings.Join(fk.ParentColumns, ", ") + ")"
}

func (g *Target) add(column catalog.TargetColumn) *TargetColumn {
	c := &TargetColumn{TargetColumn: column, SQL: mysqlName(column.Name), parsed: parseMySQLType(column.Type)}
	g.byName[strings.ToLower(c.Name)] = c
	return c
}

func (g *Target) column(name string) *TargetColumn { return g.byName[strings.ToLower(name)] }

func (g *Target) alter(format string, args ...any) string {
	return "ALTER TABLE " + g.SQL + " " + fmt.Sprintf(format, args...)
}

// Definition is the column in a CREATE or ALTER TABLE.
func (c *TargetColumn) Definition() string {
	return alter.Column{Name: c.Name, Type: c.Type, Nullable: c.Nullable}.Definition()
}

// Read selects the column in a form that the codec reads back exactly.
func (c *TargetColumn) Read() string {
	switch {
	case c.parsed.name == "float":
		return c.SQL + " + 0e0" // a FLOAT is sent with only six digits
	case c.parsed.name == "time" && c.parsed.size > 0:
		return cast(c.SQL, "TIME")
	}
	return c.SQL
}

func (t *Table) planTarget() {
	g := &Target{Name: t.config.Target, CreateFile: "create.sql", byName: map[string]*TargetColumn{}}
	t.Target = g
	// Without a mirror, the columns are only named and typed here, for the other shapes to copy.
	mirrored := t.config.Shape == "mirror"
	var existing *catalog.TargetTable
	if mirrored {
		existing = t.planner.existing[strings.ToLower(g.Name)]
	}
	if g.Create = existing == nil; !g.Create {
		g.Name, g.Unique, g.Triggers = existing.Name, existing.Unique, existing.Triggers
		g.linked = existing.ForeignKeys
		for _, c := range existing.Columns {
			g.add(c)
		}
	}
	g.SQL = mysqlName(g.Name)
	t.checkTableName(g.Name, "target")
	for _, name := range t.config.Waive {
		switch name {
		case "collation":
			g.waived = true
		case "partial_keys":
			g.partialWaived = true
		case "renumbering":
			g.renumberingWaived = true
		default:
			t.refuse("", "%q cannot be waived; only collation, partial_keys and renumbering can", name)
		}
	}

	t.placeSite()
	t.placeColumns()
	t.checkLookups()
	t.placeConstants()
	t.placeStamps()
	switch {
	case !mirrored:
		return
	case g.Create:
		t.planCreate()
	default:
		t.checkExisting(existing)
		t.checkRenumbering()
	}
	t.planScope()
	if !g.Create && existing.FromSetup {
		g.Create = t.canCreateAgain()
	}
	t.planIndex()
	t.tieLookups()
}

func (t *Table) checkTableName(name, setting string) {
	if err := checkMySQLName(name); err != nil {
		t.refuse("", "the MySQL name %q %v; choose another with %s", name, err, setting)
	}
	if strings.HasPrefix(strings.ToLower(name), "ccdgen_") {
		t.refuse("", "MySQL names that start with ccdgen_ are kept for ccdgen's own tables; choose another with %s", setting)
	}
}

// place finds or makes the column that takes a value. If the table lacks it or
// we cannot write it, that is refused and fresh is true, so that planning goes
// on as if the remedy had been followed.
func (t *Table) place(source string, wanted catalog.TargetColumn, value, remedy string) (c *TargetColumn, fresh bool) {
	g := t.Target
	c = g.column(wanted.Name)
	switch fresh = true; {
	case c == nil && g.Create:
		if err := checkMySQLName(wanted.Name); err != nil {
			t.refuse(source, "the MySQL column name %q %v; choose another", wanted.Name, err)
		}
	case c == nil && slices.ContainsFunc(t.Key, func(k *Column) bool { return k.Name == source }):
		// The rows that are there would all get the same key.
		t.refuse(source, "MySQL's %s has no column %s, which is in the key; name another under columns, or %s, or while the table is empty, run: %s",
			g.Name, wanted.Name, anotherTarget, g.alter("%s", spelled(wanted).Add()))
	case c == nil:
		t.refuse(source, "MySQL's %s has no column %s; %s, or run: %s",
			g.Name, wanted.Name, remedy, g.alter("%s", spelled(wanted).Add()))
	case c.Value != "":
		t.refuse(source, "two values would go to MySQL's %s.%s; %s", g.Name, c.Name, remedy)
		return &TargetColumn{TargetColumn: wanted}, true
	case c.Generated:
		t.refuse(source, "MySQL's %s.%s is a generated column, which cannot be written; %s", g.Name, c.Name, remedy)
	case hasControl(c.Name):
		t.refuse(source, "the MySQL column name %q holds a control character; rename it", c.Name)
	default:
		fresh = false
	}
	if c == nil {
		c = g.add(wanted)
	}
	c.Value = value
	g.Columns = append(g.Columns, c)
	return c, fresh
}

func (t *Table) placeSite() {
	site, g := t.Group.Site, t.Target
	if site == nil {
		return
	}
	var fresh bool
	if g.Site, fresh = t.place("", *site, ":site", "correct the group's site_column"); fresh || site.Type == "" {
		return
	}
	want, have := parseMySQLType(site.Type), g.Site.parsed
	holds := want.isChar() && have.isChar() && have.size >= want.size ||
		want.valueBits() > 0 && have.valueBits() >= want.valueBits() && (want.unsigned || !have.unsigned)
	if !holds {
		remedy := "name another column as site_column"
		if wider, ok := spelled(g.Site.TargetColumn).Widen(site.Type); ok {
			remedy = t.modify(g.Site, wider)
		}
		t.refuse("", "the group's site_column is %s, but MySQL's %s.%s is %s; give site_column that type, or %s",
			site.Type, g.Name, g.Site.Name, g.Site.Type, remedy)
	}
}

func (t *Table) placeColumns() {
	// Names from the configuration go first, so that a default one gives way.
	names := nameSet{}
	if site := t.Group.Site; site != nil {
		names.claim(site.Name)
	}
	for name := range t.config.Constants {
		names[strings.ToLower(name)] = true
	}
	stamps := t.config.Stamps
	names[strings.ToLower(stamps.Created)] = true
	names[strings.ToLower(stamps.Updated)] = true
	for _, c := range t.Mapped {
		names[strings.ToLower(c.rule.Target)] = true
	}
	for _, c := range t.Mapped {
		name := c.rule.Target
		if name == "" {
			name = names.claim(defaultColumn(c.Name))
		}
		if c.Expression != nil && c.kind != refusedKind {
			t.placeDerived(c)
			continue
		}
		if c.kind == refusedKind {
			t.excuse(name, c)
			continue
		}
		if c.clear != nil {
			t.placeMask(c, name)
			continue
		}
		if c.lookup != nil {
			codeName := name
			if c.rule.Target != "" {
				codeName = names.claim(defaultColumn(c.Name))
			}
			t.placeCode(c, name, codeName)
			continue
		}
		var fresh bool
		c.Target, fresh = t.place(c.Name, c.mysqlColumn(name), ":"+c.Field, "name another under columns or exclude the column")
		if c.Target.source = c; !fresh {
			t.checkColumn(c)
		}
	}
}

// excuse keeps the MySQL column of a refused column from being refused as well, for having no value.
func (t *Table) excuse(name string, c *Column) {
	if existing := t.Target.column(name); existing != nil {
		existing.Value = ":" + c.Field
	}
}

// defaultColumn is the source's name in lower case, cut to leave room for a number.
func defaultColumn(source string) string {
	name := []rune(strings.ToLower(source))
	if len(name) > maxMySQLName {
		return string(name[:maxMySQLName-8]) + "_" + fingerprint(source)
	}
	return string(name)
}

// KeyIndex is the quoted name of Key's index.
func (g *Target) KeyIndex() string { return mysqlName(g.Unique[g.keyIndex].Name) }

// Fixed gives the columns that have one value in all of a site's rows.
func (g *Target) Fixed() []*TargetColumn {
	return slices.DeleteFunc(slices.Clone(g.Columns), func(c *TargetColumn) bool { return c.source != nil })
}
