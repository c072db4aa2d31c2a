package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// KeyCheck is a statement that does for one end of a foreign key what MySQL
// would, when rows that wait for each other are written unchecked.
type KeyCheck struct {
	// Statement is its name in apply.sql, and Name the foreign key's.
	Statement, Name string
	// Child and Parent are the quoted tables.
	Child, Parent string
	Columns       []JoinedColumn
}

// JoinedColumn is a column of a foreign key, quoted, at both ends.
type JoinedColumn struct {
	Child, Parent string
	// Value is what we write at our end. It is empty for one of the table's own columns.
	Value string
}

func (t *Table) checkForeignKey(fk catalog.ForeignKey) {
	g, replicated := t.Target, t.planner.replicated
	both := replicated[strings.ToLower(fk.Table)] != nil && replicated[strings.ToLower(fk.Parent)] != nil
	other := fk.Table
	if strings.EqualFold(other, g.Name) {
		other = fk.Parent
	}
	keeps, stays := t.planner.spares(fk)
	key := ForeignKey{Name: fk.Name, Replicated: both, Other: other, definition: fk}
	rule := ""
	switch {
	case cascades(fk.OnDelete) && !keeps:
		rule = fk.OnDelete
	case cascades(fk.OnUpdate) && !stays:
		rule = fk.OnUpdate
	default:
		key.MayCascade = both && (cascades(fk.OnDelete) || cascades(fk.OnUpdate) || keeps && stays)
	}
	marks := func(w *Table) bool { return w.config.OnDelete != nil }
	key.HeldByMarked = both && !keeps && slices.ContainsFunc(t.planner.writers[strings.ToLower(fk.Table)], marks)
	g.ForeignKeys = append(g.ForeignKeys, key)
	if !both || !strings.EqualFold(fk.Table, g.Name) {
		return
	}
	if rule == "" {
		if marks(t) && !keeps {
			t.warn("", "its marked rows keep their foreign key %s, so a delete of their row in %s will wait for ever; give %[2]s an on_delete too", fk.Name, fk.Parent)
		}
		return
	}
	cause := fmt.Sprintf("the foreign key %s from MySQL's %s to %s has the rule %s, which would change replicated rows that the source did not;", fk.Name, g.Name, fk.Parent, rule)
	if stays || !cascades(fk.OnUpdate) {
		cause += " give " + fk.Parent + " an on_delete, or"
	}
	t.refuse("", "%s run: %s; %s", cause, g.alter("DROP FOREIGN KEY %s", mysqlName(fk.Name)),
		g.alter("ADD CONSTRAINT %s FOREIGN KEY (%s) REFERENCES %s (%s)",
			mysqlName(fk.Name), mysqlNames(fk.Columns), mysqlName(fk.Parent), mysqlNames(fk.ParentColumns)))
}

func cascades(rule string) bool { return rule == "CASCADE" || strings.HasPrefix(rule, "SET") }

// spares reports whether we never delete a foreign key's parents, and whether we never change the values that it refers to.
func (p *planner) spares(fk catalog.ForeignKey) (keeps, stays bool) {
	writers := p.writers[strings.ToLower(fk.Parent)]
	keeps = !slices.ContainsFunc(writers, func(w *Table) bool { return w.config.OnDelete == nil })
	stays = p.isLookedUp(fk) && len(fk.ParentColumns) == 1
	for _, w := range writers {
		stays = stays && !w.mayWrite(fk.ParentColumns[0])
	}
	return keeps, stays
}

// mayWrite reports, before the table is planned, whether it could write a MySQL column.
func (t *Table) mayWrite(column string) bool {
	names := slices.Concat(sortedKeys(t.config.Derive), []string{t.config.RecordNumber, t.config.MemberColumn})
	for _, rule := range t.config.Columns {
		names = append(names, rule.Target)
	}
	if source := t.site.tables[qualifiedName{t.config.Library, t.config.Name}]; source != nil {
		for _, c := range source.Columns {
			if t.config.Columns[c.Name].Target == "" && !slices.Contains(t.config.Exclude, c.Name) {
				names = append(names, c.Name)
			}
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, column) })
}

// planForeignKeys lets the table's rows go unchecked, if every key that this
// skips can be checked from the values that we write.
func (t *Table) planForeignKeys() {
	g, m := t.Target, t.Mirror
	checkable := true
	tied := false
	shared := false
	hasParent := false
	inGroup := func(other *Table) bool { return other.Group == t.Group }
	lookedUp := false
	for _, key := range g.ForeignKeys {
		fk := key.definition
		children, parents := t.planner.writers[strings.ToLower(fk.Table)], t.planner.writers[strings.ToLower(fk.Parent)]
		// A row whose lookup finds nothing is not written, checked or not.
		if slices.Contains(children, t) && !slices.ContainsFunc(t.lookups, func(l *Lookup) bool { return l.covers(fk) }) {
			check, own, known := g.keyCheck(fk, fk.Columns)
			// We never change a key that is only of the table's own columns and the site's.
			mapped := func(name string) bool { return g.column(name) != nil && g.column(name).source != nil }
			if own == 0 || slices.ContainsFunc(fk.Columns, mapped) {
				m.Parents = addCheck(m.Parents, "parent", check)
				checkable = checkable && own == 0
			}
			checkable = checkable && known
			tied = tied || slices.ContainsFunc(parents, inGroup)
			hasParent = hasParent || parents != nil
		}
		if slices.Contains(parents, t) {
			check, own, known := g.keyCheck(fk, fk.ParentColumns)
			if children != nil && own == 0 {
				m.Children = addCheck(m.Children, "children", check)
			} else {
				m.Guards = addCheck(m.Guards, "guard", check)
			}
			checkable = checkable && known
			tied = tied || slices.ContainsFunc(children, inGroup)
			// Children that hold an id need not move when the row's key does.
			byID := t.planner.isLookedUp(fk) && own > 0
			shared = shared || !byID && slices.ContainsFunc(children, func(other *Table) bool { return !inGroup(other) })
			lookedUp = lookedUp || byID
		}
	}
	// Other sites' children move one by one, and need the old row and the new one meanwhile.
	// Any other table may have children that we cannot see.
	m.Carries = !shared
	// Deleting the old row would take the shop's rows with it.
	m.Lingers = (shared && m.Guards == nil || lookedUp) && slices.ContainsFunc(m.Rivals, func(r *Rival) bool { return r.Parked != nil })
	// A parent at another site ties no rows, but its check finds a thousand orphans in a few statements.
	if !checkable || !tied && (!hasParent || m.Guards != nil) {
		m.Parents, m.Children, m.Guards = nil, nil, nil
	}
}

// keyCheck counts the table's own columns among ours. known is false if one is generated, or depends on the time zone.
func (g *Target) keyCheck(fk catalog.ForeignKey, ours []string) (check KeyCheck, own int, known bool) {
	check = KeyCheck{Name: fk.Name, Child: mysqlTable(fk.Table), Parent: mysqlTable(fk.Parent)}
	known = !slices.ContainsFunc(g.Key, func(c *TargetColumn) bool { return c.parsed.name == "timestamp" })
	for i, name := range ours {
		c := g.column(name)
		if c == nil || len(fk.Columns) != len(fk.ParentColumns) {
			return check, 0, false
		}
		check.Columns = append(check.Columns, JoinedColumn{mysqlName(fk.Columns[i]), mysqlName(fk.ParentColumns[i]), c.Value})
		known = known && !c.Generated && c.parsed.name != "timestamp"
		if c.Value == "" {
			own++
		}
	}
	return check, own, known
}

func addCheck(checks []KeyCheck, kind string, check KeyCheck) []KeyCheck {
	check.Statement = fmt.Sprintf("%s_%d", kind, len(checks)+1)
	return append(checks, check)
}

// mysqlTable quotes a table of a snapshot's foreign key, where one in another database is DATABASE.TABLE.
func mysqlTable(name string) string {
	if database, table, qualified := strings.Cut(name, "."); qualified {
		return mysqlName(database) + "." + mysqlName(table)
	}
	return mysqlName(name)
}

// uniqueAtSource reports whether the source has a unique key within each on which two of our rows can collide.
func (t *Table) uniqueAtSource() bool {
	keptBySource := func(rival []*TargetColumn) bool {
		return slices.ContainsFunc(t.Source.Keys, func(key catalog.Key) bool {
			return !slices.ContainsFunc(key.Columns, func(name string) bool {
				return !slices.ContainsFunc(rival, func(c *TargetColumn) bool { return c.source != nil && c.source.Name == name && c.source.keepsApart() })
			})
		})
	}
	unkept := slices.ContainsFunc(t.Mirror.Rivals, func(r *Rival) bool { return r.Held != nil && !keptBySource(r.columns) })
	return len(t.Mirror.Rivals) > 0 && !t.Target.waived && !unkept
}
