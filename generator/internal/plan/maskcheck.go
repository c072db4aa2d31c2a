package plan

import (
	"slices"
	"strings"
)

// These look at what else in a project meets a masked column, once every table has its columns.

func (t *Table) checkMasks() {
	for _, c := range t.all {
		if !c.Masked() {
			continue
		}
		t.warnOfClearListings(c)
		if c.mask != nil && c.mask.Target != nil {
			t.checkUniqueMask(c.mask)
			t.warnOfOtherWriters(c.mask)
			t.warnOfForeignKeys(c.mask)
		}
	}
	for _, l := range t.lookups {
		t.checkLookupByMask(l)
	}
}

// warnOfClearListings names each other listing of the source table, in any group, that reads the column without a mask.
func (t *Table) warnOfClearListings(c *Column) {
	for _, other := range t.planner.Tables {
		if other.Source == nil || other.Name() != t.Name() {
			continue
		}
		if _, same := readerOf([]*Table{other}, c.Name); same != nil && !same.Masked() {
			other.warn(c.Name, "has a mask on line %d and none here, so its clear value can reach MySQL from here; give it a mask here too, even if it is excluded", t.config.Line)
		}
	}
}

// checkUniqueMask refuses a unique key on which rows would collide only because of a mask.
func (t *Table) checkUniqueMask(c *Column) {
	g := t.Target
	if c.isHash() {
		return
	}
	for _, index := range g.Unique {
		columns := g.columnsOf(index)
		if slices.Contains(columns, c.Target) && !containsAll(columns, t.wantedKey()) {
			t.refuse(c.Name, "is masked by %s, so different rows would collide on the unique key %s of MySQL's %s; use mask: hash, or give the column another target",
				c.maskName(), index.Name, g.Name)
		}
	}
}

// writtenTo gives the column that a table writes to one of its MySQL table, or nil.
func (t *Table) writtenTo(name string) *Column {
	if t.Target == nil || t.Target.column(name) == nil {
		return nil
	}
	return t.Target.column(name).source
}

func (t *Table) warnOfOtherWriters(c *Column) {
	for _, other := range t.planner.writers[strings.ToLower(t.Target.Name)] {
		if theirs := other.writtenTo(c.Target.Name); theirs != nil && theirs.clear == nil {
			other.warn(theirs.Name, "goes in clear to MySQL's %s.%s, which the table on line %d masks; give it the same mask", t.Target.Name, c.Target.Name, t.config.Line)
		}
	}
}

// warnOfForeignKeys finds a foreign key between a mask and a column that is not known to hold the same.
func (t *Table) warnOfForeignKeys(c *Column) {
	for _, fk := range t.Target.linked {
		at := slices.IndexFunc(fk.Columns, func(name string) bool { return strings.EqualFold(name, c.Target.Name) })
		if fk.Table != t.Target.Name || at < 0 || at >= len(fk.ParentColumns) || c.isConstant() {
			continue
		}
		masksAlike := func(w *Table) bool { return w.writtenTo(fk.ParentColumns[at]).maskName() == c.maskName() }
		if !slices.ContainsFunc(t.planner.writers[strings.ToLower(fk.Parent)], masksAlike) {
			t.warn(c.Name, "is masked by %s, so the foreign key %s finds no parent unless %s.%s holds the same; mask both alike, or give the column another target",
				c.maskName(), fk.Name, fk.Parent, fk.ParentColumns[at])
		}
	}
}

// checkLookupByMask refuses a lookup that would look for clear values among masks.
func (t *Table) checkLookupByMask(l *Lookup) {
	for _, m := range l.By {
		masks := func(w *Table) bool { return w.writtenTo(m.Theirs.Name).maskName() != "" }
		if slices.ContainsFunc(t.planner.writers[strings.ToLower(l.Table.Name)], masks) {
			t.refuse(l.Column.Name, "its lookup goes by %s.%s, which is masked, so it would send the clear value to MySQL and find nothing; go by another column, or take the lookup out and give this column the same mask",
				l.Table.Name, m.Theirs.Name)
		}
	}
}
