package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// Lookup is the plan of writing, in place of a code, the id of the row that has it in another table.
type Lookup struct {
	// Statement is its name in apply.sql.
	Statement string
	// Column has the rule, and Into is the column of our table that takes the id.
	Column *Column
	Into   *TargetColumn
	// Table is the other table, and ID its column that holds the id.
	Table *Target
	ID    *TargetColumn
	// By holds the values that must match, and Where the other conditions on that table.
	By    []*Match
	Where []Assignment
	// These are as in the runtime's shape.Lookup.
	OrNull, Circular bool
	Code             string
	InCode           []int

	rule *config.Lookup
	// unique names the columns of the unique key by which it finds one row at most.
	unique []string
}

// Match is one of the columns that a lookup goes by.
type Match struct {
	// Theirs is the other table's column, and Marker stands for our value.
	Theirs *TargetColumn
	Marker string

	column *Column
}

// InKey reports whether the id is part of the key.
func (l *Lookup) InKey() bool { return l.Column.Key > 0 }

func (l *Lookup) marker() string { return "id_" + l.Column.Field }

// listLookups finds each lookup's table and columns. It comes before the key is
// chosen, since an excluded column that a lookup needs is read after all.
func (t *Table) listLookups() {
	for _, c := range t.all {
		switch {
		case c.rule.Lookup == nil:
		case c.excluded:
			t.refuse(c.Name, "has a lookup, and is excluded; take it out of exclude")
		case t.config.Shape != "mirror":
			t.refuse(c.Name, "has a lookup, which only a mirror can wait for; add mirror to shape, or remove the lookup")
		default:
			t.listLookup(c)
		}
	}
	// One that needs another's id goes after it.
	var ordered []*Lookup
	for len(t.lookups) > 0 {
		next := slices.IndexFunc(t.lookups, func(l *Lookup) bool { return !slices.ContainsFunc(t.lookups, l.needs) })
		if next < 0 {
			t.refuse(t.lookups[0].Column.Name, "its lookup and another each need the other's id; take one of the columns out of by")
			next = 0
		}
		ordered = append(ordered, t.lookups[next])
		t.lookups = slices.Delete(t.lookups, next, next+1)
	}
	t.lookups = ordered
	for i, l := range t.lookups {
		l.Statement = fmt.Sprintf("lookup_%d", i+1)
	}
}

func (l *Lookup) needs(other *Lookup) bool {
	return slices.ContainsFunc(l.By, func(m *Match) bool { return m.Marker == other.marker() })
}

func (t *Table) listLookup(c *Column) {
	rule := c.rule.Lookup
	l := &Lookup{Column: c, rule: rule, OrNull: strings.EqualFold(rule.Missing, "null")}
	// Until it is planned, the column counts as refused.
	c.lookup = l
	if rule.Missing != "" && !l.OrNull && !strings.EqualFold(rule.Missing, "wait") {
		t.refuse(c.Name, "its lookup has missing: %s; use wait or null", rule.Missing)
	}
	if rule.Table == "" || len(rule.By) == 0 {
		t.refuse(c.Name, "its lookup needs a table, and a column of it to go by, as in {table: categories, by: code}")
		return
	}
	existing := t.planner.existing[strings.ToLower(rule.Table)]
	if t.planner.isYetToBeMade(rule.Table) {
		t.refuse(c.Name, "looks up %s, which setup is to create, and so with no id; create it yourself, with an id as its primary key and a unique key on the code, and run \"ccdgen introspect --target DSN\"", rule.Table)
		return
	}
	if existing == nil {
		t.refuse(c.Name, "looks up %s, which is not in mysql.json; check the name and run \"ccdgen introspect --target DSN\"", rule.Table)
		return
	}
	other := &Target{Name: existing.Name, SQL: mysqlName(existing.Name), Unique: existing.Unique, linked: existing.ForeignKeys, byName: map[string]*TargetColumn{}}
	for _, column := range existing.Columns {
		other.add(column)
	}
	refused := len(t.planner.Refusals)
	t.matchColumns(l, other)
	t.limitLookup(l, other)
	if len(t.planner.Refusals) > refused || !t.findLookupKeys(l, other) {
		return
	}
	l.Table = other
	t.lookups = append(t.lookups, l)
	for _, m := range l.By {
		m.column.matched = true
		if m.column.lookup == nil && !t.hasOwnColumn(m.column) {
			m.column.lookup = l
			m.column.excluded = false
		}
	}
}

// isYetToBeMade reports whether a MySQL table is a target that the snapshot lacks.
func (p *planner) isYetToBeMade(table string) bool {
	name := strings.ToLower(table)
	return p.writers[name] != nil && (p.existing[name] == nil || p.laidOut[name])
}

// hasOwnColumn reports whether a column that a lookup goes by is written to MySQL as well.
func (t *Table) hasOwnColumn(c *Column) bool {
	existing := t.planner.existing[strings.ToLower(t.config.Target)]
	named := func(column catalog.TargetColumn) bool { return strings.EqualFold(column.Name, defaultColumn(c.Name)) }
	return !c.excluded && (c.rule.Target != "" || existing == nil || slices.ContainsFunc(existing.Columns, named))
}

// theirs finds a column of a lookup's table.
func (t *Table) theirs(l *Lookup, other *Target, name string) *TargetColumn {
	column := other.column(name)
	switch {
	case column == nil:
		t.refuse(l.Column.Name, "its lookup names %s, but MySQL's %s has no such column; correct the name or run \"ccdgen introspect --target DSN\"", name, other.Name)
	case column.Value != "":
		t.refuse(l.Column.Name, "its lookup names %s twice; keep one", name)
	default:
		return column
	}
	return nil
}

func (t *Table) matchColumns(l *Lookup, other *Target) {
	own := false
	for _, name := range sortedKeys(l.rule.By) {
		m := &Match{Theirs: t.theirs(l, other, name), column: l.Column}
		if source := l.rule.By[name]; source != "" {
			m.column = t.column(config.Name(source), "a lookup's by")
		}
		own = own || m.column == l.Column || m.column == nil
		if m.Theirs == nil || m.column == nil {
			continue
		}
		m.Marker = m.column.Field
		if m.column != l.Column && t.holdsID(other, m) {
			m.Marker = "id_" + m.column.Field
		}
		m.Theirs.Value = ":" + m.Marker
		l.By = append(l.By, m)
		switch {
		case m.column.rule.Mask != nil:
			t.refuse(m.column.Name, "has a mask, and a lookup would send its clear value to MySQL; remove one of the two")
		case m.Theirs.class() == "":
			t.refuse(l.Column.Name, "its lookup goes by %s.%s, and a %s cannot be matched exactly; go by a text, number or date column", other.Name, m.Theirs.Name, m.Theirs.Type)
		}
	}
	if !own {
		t.refuse(l.Column.Name, "has a lookup whose by does not name it; put the lookup on one of the columns that by names")
	}
}

// holdsID reports whether a column of a lookup's table holds the ids that our column looks up, and not its codes.
func (t *Table) holdsID(other *Target, m *Match) bool {
	rule := m.column.rule.Lookup
	if rule == nil {
		return false
	}
	for _, writer := range t.planner.writers[strings.ToLower(other.Name)] {
		for name, theirs := range writer.config.Columns {
			if strings.EqualFold(cmp.Or(theirs.Target, name), m.Theirs.Name) {
				return theirs.Lookup != nil
			}
		}
	}
	return strings.EqualFold(m.column.rule.Target, m.Theirs.Name) || slices.ContainsFunc(other.linked, func(fk catalog.ForeignKey) bool {
		return fk.Table == other.Name && strings.EqualFold(fk.Parent, rule.Table) && slices.Contains(fk.Columns, m.Theirs.Name)
	})
}

// limitLookup takes the lookup's site and its fixed values.
func (t *Table) limitLookup(l *Lookup, other *Target) {
	switch {
	case l.rule.Site == "":
	case t.Group.Site == nil:
		t.refuse(l.Column.Name, "its lookup has a site, but the group has no site_column; give the value under where")
	default:
		l.limit(t.theirs(l, other, l.rule.Site), ":site")
	}
	for _, name := range sortedKeys(l.rule.Where) {
		column := t.theirs(l, other, name)
		if column == nil {
			continue
		}
		literal, err := column.literal(l.rule.Where[name])
		if err != nil {
			t.refuse(l.Column.Name, "its lookup's value for MySQL's %s.%s, %s, %v; correct it under where", other.Name, column.Name, column.Type, err)
		}
		l.limit(column, literal)
	}
}

func (l *Lookup) limit(column *TargetColumn, value string) {
	if column != nil {
		column.Value = value
		l.Where = append(l.Where, Assignment{column.SQL, value})
	}
}

// implied gives the value that a lookup takes for a column of its table without being told: the
// site's id if its rows are our sites', or the constant that its only writer gives it. It is empty if there is none.
func (t *Table) implied(other *Target, column *TargetColumn) string {
	writers := t.planner.writers[strings.ToLower(other.Name)]
	ours := len(writers) == 0 || slices.ContainsFunc(writers, func(w *Table) bool { return w.Group == t.Group })
	if site := t.Group.Site; site != nil && ours && strings.EqualFold(site.Name, column.Name) {
		return ":site"
	}
	if len(writers) != 1 {
		return ""
	}
	for name, text := range writers[0].config.Constants {
		// A marked row, which has to be found too, has lost a constant that on_delete sets.
		if literal, err := column.literal(text); err == nil && strings.EqualFold(name, column.Name) && !writers[0].marks(column) {
			return literal
		}
	}
	return ""
}

// findLookupKeys finds the unique key by which a lookup finds one row at most, and the column of that row's id.
func (t *Table) findLookupKeys(l *Lookup, other *Target) bool {
	unset := func(c *TargetColumn) bool { return c.Value == "" }
	open := func(c *TargetColumn) bool { return unset(c) && t.implied(other, c) == "" }
	serves := func(index catalog.UniqueIndex) bool {
		return !index.Partial && !slices.ContainsFunc(other.columnsOf(index), open)
	}
	at := slices.IndexFunc(other.Unique, serves)
	if at < 0 {
		t.refuseLooseLookup(l, other)
		return false
	}
	l.unique = other.Unique[at].Columns
	for _, c := range other.columnsOf(other.Unique[at]) {
		if unset(c) {
			l.limit(c, t.implied(other, c))
		}
	}

	var ids []*TargetColumn
	if other.Unique[0].Name == "PRIMARY" {
		ids = slices.DeleteFunc(other.columnsOf(other.Unique[0]), l.isFixed)
	}
	if len(ids) != 1 || ids[0].class() == "" {
		t.refuse(l.Column.Name, "looks up %s, which has no primary key of one column to write; remove the lookup, and map the column as it is", other.Name)
		return false
	}
	l.ID = ids[0]
	return true
}

func (l *Lookup) isFixed(c *TargetColumn) bool {
	return slices.ContainsFunc(l.Where, func(a Assignment) bool { return a.SQL == c.SQL })
}

func (t *Table) refuseLooseLookup(l *Lookup, other *Target) {
	var given []string
	for _, column := range sortedKeys(other.byName) {
		if c := other.byName[column]; c.Value != "" {
			given = append(given, c.Name)
		}
	}
	cause := fmt.Sprintf("its lookup could find several rows, as MySQL's %s has no unique key within (%s);", other.Name, list(given))
	for _, index := range other.Unique {
		rest := slices.DeleteFunc(other.columnsOf(index), func(c *TargetColumn) bool { return c.Value != "" })
		if !index.Partial && len(rest) < len(index.Columns) {
			cause += fmt.Sprintf(" give the lookup %s too, under by, where or site, or", list(namesOf(rest)))
			break
		}
	}
	t.refuse(l.Column.Name, "%s run: %s", cause, other.alter("ADD UNIQUE KEY (%s)", mysqlNames(given)))
}

// class is the same for two MySQL types whose equal values have equal literals. It is empty if a type's may not.
func (c *TargetColumn) class() string {
	switch m := c.parsed; {
	case m.isText() || m.name == "enum" || m.name == "uuid":
		return "text"
	case m.valueBits() > 0 || m.name == "decimal":
		return "number"
	case m.name == "binary" || m.name == "varbinary":
		return "bytes"
	case m.name == "date" || m.name == "time" || m.name == "datetime":
		return m.name
	}
	return ""
}

// Literal is the Go statement that reads a value of the column from d, and writes it to e.
func (c *TargetColumn) Literal() string {
	return map[string]string{
		"text":     "e.Text(d.Char(0))",
		"number":   "e.Decimal(d.Decimal(95, 30), 30)",
		"bytes":    "e.Bytes(d.Bytes())",
		"date":     "e.Date(d.Date())",
		"time":     "e.Time(d.Time())",
		"datetime": "e.Timestamp(d.Timestamp(6), 6)",
	}[c.class()]
}

// lookupRules adds the lookups to the digest of a table's rules.
func (t *Table) lookupRules(add func(setting, name, value string)) {
	for _, l := range t.lookups {
		terms := []string{l.Table.SQL + "." + l.ID.SQL, fmt.Sprint(l.OrNull)}
		for _, m := range l.By {
			terms = append(terms, m.Theirs.SQL+" = "+m.column.Name)
		}
		for _, a := range l.Where {
			terms = append(terms, a.SQL+" = "+a.Value)
		}
		slices.Sort(terms)
		add("lookup", l.Column.Name, list(terms))
	}
}
