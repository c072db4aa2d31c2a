package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// A field that holds a code has no column in the mirror. Its Target stands for the
// other table's column, which decides its type, and leads into our column for the id.

// placeCode places a column that reaches the mirror only as a lookup's id. The name
// is that of the id's column. Other shapes hold the code, under the source's name.
func (t *Table) placeCode(c *Column, name, codeName string) {
	l := c.lookup
	if l.Table == nil {
		t.excuse(name, c)
		return
	}
	if c == l.Column {
		t.placeID(l, name)
	}
	at := slices.IndexFunc(l.By, func(m *Match) bool { return m.column == c })
	code := *l.By[at].Theirs
	code.Nullable = true
	code.source = c
	code.lookup = l
	c.Target = &code

	// A code that is too long or too large for that table is simply not found.
	number := c.kind == integerKind || c.kind == decimalKind
	text := c.kind == textKind && c.repertoire() <= charsetRepertoires[charset(code.Collation)]
	if number && code.class() == "number" || text && code.class() == "text" {
		code.TargetColumn = c.mysqlColumn(codeName)
		code.parsed = parseMySQLType(code.Type)
		return
	}
	// The values are matched exactly in Go, so that table's collation does no harm.
	other := *t
	other.Target = new(*l.Table)
	other.Target.waived = true
	other.checkColumn(c)
	code.Name = codeName
}

func (t *Table) placeID(l *Lookup, name string) {
	c, g := l.Column, t.Target
	wanted := catalog.TargetColumn{Name: name, Type: l.ID.Type, Nullable: c.Key == 0}
	if l.ID.Collation != "" {
		wanted.Collation = exactCollation
	}
	var fresh bool
	l.Into, fresh = t.place(c.Name, wanted, ":"+l.marker(), "name another under columns")
	l.Into.source = &Column{Column: c.Column, Field: l.marker(), Key: c.Key, Target: l.Into, kind: integerKind}
	l.Circular = l.Into.Nullable && t.planner.leadsTo(l.Table.Name, g.Name)
	if !fresh {
		t.checkID(l)
	}
}

// checkID compares an existing column for the ids with the one that they come from.
func (t *Table) checkID(l *Lookup) {
	c, g := l.Column, t.Target
	if l.Into.class() != l.ID.class() {
		t.refuse(c.Name, "looks up %s.%s, which is %s, but MySQL's %s.%s is %s; name another column under columns",
			l.Table.Name, l.ID.Name, l.ID.Type, g.Name, l.Into.Name, l.Into.Type)
		return
	}
	for _, fk := range g.linked {
		at := slices.Index(fk.Columns, l.Into.Name)
		if strings.EqualFold(fk.Table, g.Name) && at >= 0 && !l.sharesIDs(fk.Parent, fk.ParentColumns[at]) {
			t.refuse(c.Name, "looks up %s.%s, but the foreign key %s takes MySQL's %s.%s for %s.%s; name that table in the lookup, or another column under columns",
				l.Table.Name, l.ID.Name, fk.Name, g.Name, l.Into.Name, fk.Parent, fk.ParentColumns[at])
		}
	}
	if l.Into.holdsAllOf(l.ID) {
		return
	}
	remedy := "name a wider column under columns"
	if wider, ok := spelled(l.Into.TargetColumn).Widen(l.ID.Type); ok {
		remedy = t.modify(l.Into, wider)
	}
	t.warn(c.Name, "looks up %s.%s, which is %s, but MySQL's %s.%s is only %s, so a row whose id does not fit is a bad row; %s",
		l.Table.Name, l.ID.Name, l.ID.Type, g.Name, l.Into.Name, l.Into.Type, remedy)
}

// sharesIDs reports whether a column is the one for the ids, or joined to it by a foreign key.
func (l *Lookup) sharesIDs(table, column string) bool {
	ours := strings.ToLower(l.Table.Name + "." + l.ID.Name)
	theirs := strings.ToLower(table + "." + column)
	return ours == theirs || slices.ContainsFunc(l.Table.linked, func(fk catalog.ForeignKey) bool {
		for i := range fk.Columns {
			ends := []string{strings.ToLower(fk.Table + "." + fk.Columns[i]), strings.ToLower(fk.Parent + "." + fk.ParentColumns[i])}
			if slices.Contains(ends, ours) && slices.Contains(ends, theirs) {
				return true
			}
		}
		return false
	})
}

// holdsAllOf reports whether a column is as wide as one of its class. An id is taken not to be negative.
func (c *TargetColumn) holdsAllOf(id *TargetColumn) bool {
	have, want := c.parsed, id.parsed
	switch {
	case have.valueBits() > 0 && want.valueBits() > 0:
		// No table counts past a signed BIGINT.
		return have.valueBits() >= min(want.valueBits(), 63)
	case have.isChar() && want.isChar(), c.class() == "bytes":
		return have.size >= want.size
	}
	return true
}

// leadsTo reports whether a MySQL table is another, or refers to it by the lookups and foreign keys of replicated tables.
func (p *planner) leadsTo(from, to string) bool {
	reached := []string{strings.ToLower(from)}
	for i := 0; i < len(reached); i++ {
		for _, parent := range p.parentsOf(reached[i]) {
			if name := strings.ToLower(parent); !slices.Contains(reached, name) {
				reached = append(reached, name)
			}
		}
	}
	return slices.Contains(reached, strings.ToLower(to))
}

// parentsOf gives the tables that a table, in lower case, looks up or refers to. It has none unless it is replicated.
func (p *planner) parentsOf(table string) (parents []string) {
	for _, w := range p.writers[table] {
		parents = append(parents, w.config.LookupTables()...)
	}
	if p.writers[table] == nil || p.existing[table] == nil {
		return parents
	}
	for _, fk := range p.existing[table].ForeignKeys {
		if strings.EqualFold(fk.Table, table) {
			parents = append(parents, fk.Parent)
		}
	}
	return parents
}

// planUnlinking lets deleted rows let go of each other. MySQL deletes no row of a circle, not even one that refers to itself.
func (t *Table) planUnlinking() {
	g, m := t.Target, t.Mirror
	for _, l := range t.lookups {
		if l.Circular && m.SoftDelete == nil && slices.ContainsFunc(g.linked, l.covers) {
			m.Unlinked = append(m.Unlinked, Assignment{l.Into.SQL, "NULL"})
		}
	}
	if m.Unlinked != nil {
		m.Unlinked = append(m.Unlinked, g.touched()...)
	}
}

// checkLookups comes once every column has its place.
func (t *Table) checkLookups() {
	for _, l := range t.lookups {
		if l.Into == nil || slices.ContainsFunc(l.By, func(m *Match) bool { return m.column.Target == nil }) {
			continue // after a refusal
		}
		for _, m := range l.By {
			t.checkMatch(l, m)
		}
		if l.InKey() {
			t.checkKeyLookup(l)
		} else {
			t.checkNullID(l)
		}
	}
}

func (t *Table) checkMatch(l *Lookup, m *Match) {
	c := m.column
	ours := c.Target
	if m.Marker != c.Field && c.lookup.ID != nil {
		ours = c.lookup.ID
	}
	switch {
	case ours.class() != m.Theirs.class():
		t.refuse(c.Name, "goes to MySQL as %s, so it cannot also be matched with %s.%s, which is %s; exclude it, and derive its own column",
			ours.Type, l.Table.Name, m.Theirs.Name, m.Theirs.Type)
	case l.InKey() && c.Key == 0:
		t.refuse(c.Name, "is not in the key, but the key's %s is looked up by it; add it to key, or take it out of by", l.Column.Name)
	case !l.InKey() && c.Key > 0 && c.lookup == l:
		t.refuse(c.Name, "is in the key, so MySQL needs a column for it; take it out of exclude, and name one under columns")
	}
}

func (t *Table) checkKeyLookup(l *Lookup) {
	c, g := l.Column, t.Target
	switch {
	case l.OrNull:
		t.refuse(c.Name, "is in the key, which cannot be NULL; remove missing: null from its lookup")
	case strings.EqualFold(l.Table.Name, g.Name):
		t.refuse(c.Name, "is in the key, and looks up its own table, so no first row could be written; remove the lookup")
	}
	for _, m := range l.By {
		if code := m.column.Target; code.lookup == l {
			code.SQL = fmt.Sprintf("(SELECT %s FROM %s WHERE %s)", m.Theirs.SQL, l.Table.SQL, t.pointsAt(l))
		}
	}
	deletes := func(w *Table) bool { return w.config.OnDelete == nil }
	if slices.ContainsFunc(t.planner.writers[strings.ToLower(l.Table.Name)], deletes) && !g.Create && !slices.ContainsFunc(g.linked, l.covers) {
		t.warn(c.Name, "if a row of %s is deleted before its rows in %s, only a reconcile can find those; a foreign key on %s, or on_delete for %s, spares that",
			l.Table.Name, g.Name, l.Into.Name, l.Table.Name)
	}
}

// pointsAt is the condition on a lookup's table for the row whose id one of ours holds.
func (t *Table) pointsAt(l *Lookup) string {
	conditions := []string{fmt.Sprintf("%s = %s.%s", l.ID.SQL, t.Target.SQL, l.Into.SQL)}
	for _, c := range l.Table.columnsOf(l.Table.Unique[0]) {
		if c != l.ID {
			conditions = append(conditions, c.SQL+" = "+c.Value)
		}
	}
	return strings.Join(conditions, " AND ")
}

func (t *Table) checkNullID(l *Lookup) {
	c, g := l.Column, t.Target
	nullable := spelled(l.Into.TargetColumn)
	nullable.Nullable = true
	replicated := t.planner.replicated[strings.ToLower(l.Table.Name)] != nil
	switch {
	case l.OrNull && !l.Into.Nullable:
		t.refuse(c.Name, "its lookup has missing: null, but MySQL's %s.%s is NOT NULL; remove that, or %s", g.Name, l.Into.Name, t.modify(l.Into, nullable))
	case l.OrNull && replicated:
		t.warn(c.Name, "a row that arrives before its row in %s keeps its NULL until it next changes, or until verify --repair", l.Table.Name)
	case !l.Into.Nullable:
		for _, m := range l.By {
			if m.column.null && m.column.lookup == l {
				m.column.null = false
				t.warn(m.column.Name, "a NULL will be a bad row, because MySQL's %s.%s is NOT NULL", g.Name, l.Into.Name)
			}
		}
	}
}

// covers reports whether a row that the lookup has found meets a foreign key.
func (l *Lookup) covers(fk catalog.ForeignKey) bool {
	return l.Into != nil && strings.EqualFold(fk.Parent, l.Table.Name) &&
		slices.Contains(fk.Columns, l.Into.Name) && slices.Contains(fk.ParentColumns, l.ID.Name)
}

// Into gives the mirror's column for the field: its own, or the one for the id that it looks up.
func (c *Column) Into() *TargetColumn {
	if l := c.Target.lookup; l != nil {
		return cmp.Or(l.Into, c.Target)
	}
	return c.Target
}

// Scanned gives the fields that are read back from the table. Outside the key, an id is compared and not its code.
func (t *Table) Scanned() []*Column {
	return slices.DeleteFunc(slices.Clone(t.Mapped), func(c *Column) bool { return c.Key == 0 && c.Target.lookup != nil })
}

// tieLookups records each lookup between replicated tables at both ends. Rows wait for it as for a foreign key.
func (t *Table) tieLookups() {
	g := t.Target
	tie := func(child *Table, source, other string) {
		key := ForeignKey{Name: "lookup of " + child.Package + "." + source, Replicated: true, Other: other, Lookup: true}
		if !slices.ContainsFunc(g.Ties, func(k ForeignKey) bool { return k.Name == key.Name }) {
			g.Ties = append(g.Ties, key)
		}
	}
	for _, l := range t.lookups {
		if !slices.Contains(g.LooksUp, l.Table.Name) {
			g.LooksUp = append(g.LooksUp, l.Table.Name)
		}
	}
	for _, child := range t.planner.lookers {
		for _, source := range sortedKeys(child.config.Columns) {
			rule := child.config.Columns[source].Lookup
			if rule == nil || t.planner.replicated[strings.ToLower(rule.Table)] == nil {
				continue
			}
			if child == t {
				tie(child, source, t.planner.storedName(rule.Table))
			}
			if strings.EqualFold(rule.Table, g.Name) {
				tie(child, source, t.planner.storedName(child.config.Target))
			}
		}
	}
}

// storedName spells a table as MySQL does.
func (p *planner) storedName(name string) string {
	if existing := p.existing[strings.ToLower(name)]; existing != nil {
		return existing.Name
	}
	return name
}

// isLookedUp reports whether a lookup of a replicated table writes the ids that a foreign key is on.
func (p *planner) isLookedUp(fk catalog.ForeignKey) bool {
	return slices.ContainsFunc(p.writers[strings.ToLower(fk.Table)], func(child *Table) bool {
		return slices.ContainsFunc(child.config.LookupTables(), func(table string) bool { return strings.EqualFold(table, fk.Parent) })
	})
}
