package workload

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ccdgen/ccdgen/generator/config"
)

// link finds the parents of t, by its foreign keys and its lookups.
func (t *table) link(tables []*table) error {
	if t.target == nil {
		return nil
	}
	for _, fk := range t.target.ForeignKeys {
		children := t.mappedTo(fk.Columns)
		holdsID := slices.ContainsFunc(children, func(i int) bool { return i >= 0 && t.columns[i].mapping.Lookup != nil })
		if fk.Table != t.target.Name || slices.Max(children) < 0 || holdsID {
			continue
		}
		switch parent := t.parentIn(tables, fk.Parent); {
		case parent == nil && !t.leaveNull(children):
			return fmt.Errorf("foreign key %s takes no NULL, and its parent %s is not another unfiltered table of the group, with one member", fk.Name, fk.Parent)
		case parent != nil && !t.refer(children, parent, fk.ParentColumns):
			return fmt.Errorf("foreign key %s refers to columns of %s that no source fills", fk.Name, fk.Parent)
		}
	}
	for i, c := range t.columns {
		if c.mapping.Lookup != nil {
			t.linkLookup(i, c.mapping.Lookup, t.parentIn(tables, c.mapping.Lookup.Table))
		}
	}
	return nil
}

// linkLookup takes a column's codes from the parent. Without one, they are NULL if they can be, and else may wait.
func (t *table) linkLookup(at int, lookup *config.Lookup, parent *table) {
	theirs := slices.Sorted(maps.Keys(lookup.By))
	var children []int
	for _, name := range theirs {
		source := cmp.Or(lookup.By[name], t.columns[at].Name)
		children = append(children, slices.IndexFunc(t.columns, func(c *column) bool { return c.isNamed(source) }))
	}
	if parent != nil && t.refer(children, parent, theirs) || t.leaveNull(children) {
		return
	}
	t.track(slices.DeleteFunc(children, func(i int) bool { return i < 0 }))
}

// parentIn gives the table that fills a MySQL table, or nil if the model cannot say which rows that has.
func (t *table) parentIn(tables []*table, target string) *table {
	i := slices.IndexFunc(tables, func(p *table) bool { return p.config.Target == target })
	if i < 0 || tables[i] == t || tables[i].config.Filter != "" || byMember(tables[i].config) {
		return nil
	}
	return tables[i]
}

// leaveNull makes one of the columns always NULL, which needs no parent. It is false if none can be.
func (t *table) leaveNull(columns []int) bool {
	i := slices.IndexFunc(columns, func(c int) bool { return c >= 0 && t.columns[c].nulls })
	if i >= 0 {
		t.columns[columns[i]].alwaysNull = true
	}
	return i >= 0
}

// refer makes columns take the values of a parent's MySQL columns. It is false if no source fills those alike.
func (t *table) refer(columns []int, parent *table, theirs []string) bool {
	ref := &reference{parent: parent}
	var key []int
	for j, p := range parent.mappedTo(theirs) {
		if p >= 0 && columns[j] >= 0 && parent.columns[p].isText() == t.columns[columns[j]].isText() {
			key = append(key, p)
			ref.columns = append(ref.columns, columns[j])
		}
	}
	if len(key) == 0 {
		return false
	}
	ref.key = parent.addUnique(key)
	t.track(ref.columns)
	t.references = append(t.references, ref)
	return true
}
