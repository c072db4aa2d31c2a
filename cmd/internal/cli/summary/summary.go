// Package summary says in words how two generations differ, and gives the
// ALTERs that take MySQL from the one to the other.
package summary

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// Entry is what changed for one table.
type Entry struct {
	// Title names the table.
	Title   string
	Changes []string
	// Alters holds MySQL statements, in the order to run them.
	Alters []string
	// StopsOld is true if the program of the earlier generation cannot run after them.
	StopsOld bool
}

// Compare describes the tables that differ between two sets of generated
// files, each keyed by its path below the output folder.
func Compare(before, after map[string][]byte, mysql *catalog.Target) []Entry {
	old, now := readTables(before), readTables(after)
	earlier := maps.Clone(old)
	var entries []Entry
	for _, pkg := range slices.Sorted(maps.Keys(now)) {
		t := now[pkg]
		e := Entry{Title: t.title()}
		switch was := claim(old, now, t); {
		case was != nil:
			e.Changes = describe(was, t)
			e.alterAll(was, t, mysql)
			names := differingFiles(before, after, pkg)
			if len(e.Changes) == 0 && len(names) > 0 && !onlyLayoutChanged(before, after, pkg) {
				e.notef("columns, key, filter, strategy and capture are the same; see the plain diff of %s", strings.Join(names, ", "))
			}
			if len(e.Changes) > 0 {
				e.Changes = append(e.Changes, repair(was, t)...)
			}
		case hasGo(before, pkg):
			e.Changes = []string{"its Go on disk is damaged, so there is nothing to compare with"}
		default:
			e.Changes = added(t, earlier, now, mysql)
		}
		if len(e.Changes) > 0 {
			entries = append(entries, e)
		}
	}
	for _, pkg := range slices.Sorted(maps.Keys(old)) {
		entries = append(entries, Entry{Title: old[pkg].title(), Changes: removed(old[pkg], now)})
	}
	return entries
}

// claim takes from old the table that t was. A package is named after its
// table unless the config names it, so either may have been renamed.
func claim(old, now map[string]*table, t *table) *table {
	was := old[t.pkg]
	for _, pkg := range slices.Sorted(maps.Keys(old)) {
		if o := old[pkg]; was == nil && now[pkg] == nil && o.mayBecome(t) {
			was = o
		}
	}
	if was != nil {
		delete(old, was.pkg)
	}
	return was
}

// mayBecome tells a renamed package from another writer or listing of the same source table.
func (t *table) mayBecome(other *table) bool {
	sameSource := t.library == other.library && t.name == other.name
	return sameSource && (t.target.name == other.target.name || t.group == other.group && !t.listed && !other.listed)
}

// Columns describes how a group's snapshot differs from the columns that were
// generated. It serves when generation is refused, and there is no "after".
func Columns(before map[string][]byte, g *config.Group, snapshot *catalog.Source) []Entry {
	old := readTables(before)
	var entries []Entry
	for _, pkg := range slices.Sorted(maps.Keys(old)) {
		was := old[pkg]
		source := snapshot.Table(was.library, was.name)
		i := slices.IndexFunc(g.Tables, func(t config.Table) bool {
			return t.Target == was.target.name && snapshot.Table(t.Library, t.Name) == source
		})
		if source == nil || i < 0 {
			continue
		}
		now := *was
		now.columns = slices.DeleteFunc(slices.Clone(was.columns), func(c column) bool { return !c.isPlace })
		now.excluded = nil
		for _, c := range source.Columns {
			known, read := was.column(c.Name)
			excluded := slices.ContainsFunc(g.Tables[i].Exclude, func(name string) bool { return name == c.Name || name == c.SystemName })
			if excluded && (!read || known.target != "") {
				now.excluded = append(now.excluded, c.Name)
				continue
			}
			known.Column = c
			now.columns = append(now.columns, known)
		}
		if changes := describeColumns(was, &now); len(changes) > 0 {
			entries = append(entries, Entry{Title: was.title(), Changes: changes})
		}
	}
	return entries
}

func describe(was, now *table) []string {
	var changes []string
	compare := func(what, a, b string) {
		if a != b {
			changes = append(changes, fmt.Sprintf("%s changed from %s to %s", what, cmp.Or(a, "none"), cmp.Or(b, "none")))
		}
	}
	compare("package", was.pkg, now.pkg)
	compare("source table", was.library+"."+was.name, now.library+"."+now.name)
	compare("MySQL table", was.target.name, now.target.name)
	compare("site column", was.target.siteColumn, now.target.siteColumn)
	changes = append(changes, describeColumns(was, now)...)
	compare("key", keyText(was), keyText(now))
	compare("the list of members", strings.Join(was.members, ", "), strings.Join(now.members, ", "))
	changes = append(changes, describeRules(was, now)...)
	for _, c := range now.target.columns {
		if old, ok := was.target.column(c.Name); ok {
			compare("MySQL column "+c.Name, definition(old), definition(c))
		}
	}
	compare("the list of MySQL's own columns", strings.Join(was.target.own, ", "), strings.Join(now.target.own, ", "))
	compare("strategy", was.strategy, now.strategy)
	compare("capture", was.capture, now.capture)
	return changes
}

func describeColumns(was, now *table) []string {
	var changes []string
	for _, c := range now.columns {
		add := func(format string, args ...any) {
			changes = append(changes, "column "+c.Name+" "+fmt.Sprintf(format, args...))
		}
		old, ok := was.column(c.Name)
		if !ok && c.isPlace {
			add("added to the key; each site's change table, if it has one, needs a column for it")
			continue
		}
		if !ok {
			add("added: %s", c.sqlType())
			continue
		}
		if old.sqlType() != c.sqlType() {
			add("changed from %s to %s", old.sqlType(), c.sqlType())
		}
		if old.target != c.target {
			add("goes to %s in MySQL, and went to %s", cmp.Or(c.target, "nothing"), cmp.Or(old.target, "nothing"))
		}
		if c.optional && !old.optional {
			add("is optional now")
		}
		if old.optional && !c.optional {
			add("is no longer optional: every site must have it")
		}
	}
	for _, c := range was.columns {
		switch _, ok := now.column(c.Name); {
		case ok:
		case slices.Contains(now.excluded, c.Name):
			changes = append(changes, "column "+c.Name+" is excluded now")
		default:
			changes = append(changes, "column "+c.Name+" removed")
		}
	}
	for _, name := range now.excluded {
		if _, ok := was.column(name); !ok && !slices.Contains(was.excluded, name) {
			changes = append(changes, "column "+name+" added, and excluded")
		}
	}
	return changes
}

func (t *table) title() string {
	return fmt.Sprintf("%s (%s.%s -> %s)", t.pkg, t.library, t.name, t.target.name)
}

func (t *table) column(name string) (column, bool) {
	i := slices.IndexFunc(t.columns, func(c column) bool { return c.Name == name })
	if i < 0 {
		return column{}, false
	}
	return t.columns[i], true
}

func (t *table) key() []column {
	key := slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return c.key == 0 })
	slices.SortFunc(key, func(a, b column) int { return a.key - b.key })
	return key
}

func keyText(t *table) string {
	var names []string
	for _, c := range t.key() {
		names = append(names, c.Name)
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func (c column) sqlType() string {
	if c.Nullable {
		return c.FullType()
	}
	return c.FullType() + " NOT NULL"
}

func hasGo(files map[string][]byte, pkg string) bool {
	for name := range files {
		if path.Dir(name) == pkg && path.Ext(name) == ".go" {
			return true
		}
	}
	return false
}

func differingFiles(before, after map[string][]byte, pkg string) []string {
	names := map[string]bool{}
	for _, files := range []map[string][]byte{before, after} {
		for name := range files {
			if path.Dir(name) == pkg && !bytes.Equal(before[name], after[name]) {
				names[path.Base(name)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}
