package introspect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// part is a table, or something in one, put in words. Snapshots are equal if their parts are.
type part struct {
	name, description string
	parts             []part
}

// DiffSource says how now differs from a snapshot, a line for each difference.
func DiffSource(snapshot, now *catalog.Source) []string {
	return diff("", sourceParts(snapshot, snapshot), sourceParts(now, snapshot))
}

// DiffTarget says how now differs from a snapshot, a line for each difference.
func DiffTarget(snapshot, now *catalog.Target) []string {
	return diff("", targetParts(snapshot, snapshot), targetParts(now, snapshot))
}

func diff(prefix string, old, now []part) []string {
	var lines []string
	index := func(parts []part, name string) int {
		return slices.IndexFunc(parts, func(p part) bool { return p.name == name })
	}
	last, moved := -1, false
	for _, was := range old {
		i := index(now, was.name)
		if i < 0 {
			lines = append(lines, prefix+was.name+" is gone")
			continue
		}
		if was.description != now[i].description {
			lines = append(lines, fmt.Sprintf("%s%s was %s, and is now %s", prefix, was.name, was.description, now[i].description))
		}
		if strings.HasPrefix(was.name, "column ") {
			last, moved = i, moved || i < last
		}
		lines = append(lines, diff(prefix+was.name+": ", was.parts, now[i].parts)...)
	}
	for _, p := range now {
		if index(old, p.name) < 0 {
			lines = append(lines, prefix+p.name+" is new"+when(p.description != "", ": "+p.description))
		}
	}
	if moved {
		lines = append(lines, prefix+"the columns are in another order")
	}
	return lines
}

func when(condition bool, words string) string {
	if condition {
		return words
	}
	return ""
}

func list(names []string) string { return "(" + strings.Join(names, ", ") + ")" }

func naming(systemName, label string) string {
	return when(systemName != "", " with system name "+systemName) + when(label != "", fmt.Sprintf(" labelled %q", label))
}

func kindOf(t catalog.Table) string {
	switch {
	case t.View && t.DDS:
		return "a logical file"
	case t.View:
		return "a view"
	case t.DDS:
		return "a physical file"
	}
	return "an SQL table"
}

// sourceParts leaves out a key that allows duplicates unless the snapshot has one, since an older snapshot records none.
func sourceParts(s, snapshot *catalog.Source) []part {
	var tables []part
	for _, t := range s.Tables {
		p := part{name: "table " + t.Library + "." + t.Name, description: kindOf(t) +
			when(t.Members > 0, fmt.Sprintf(" of %d members", t.Members)) + naming(t.SystemName, t.Label)}
		for _, c := range t.Columns {
			p.parts = append(p.parts, part{name: "column " + c.Name, description: c.FullType() + when(c.Format != "", " in format *"+c.Format) +
				when(!c.Nullable, " NOT NULL") + when(c.Identity, " AS IDENTITY") + when(c.Hidden, " IMPLICITLY HIDDEN") +
				naming(c.SystemName, c.Label)})
		}
		for _, k := range t.Keys {
			p.parts = append(p.parts, part{name: string(k.Kind) + " key " + list(k.Columns)})
		}
		if was := snapshot.Table(t.Library, t.Name); len(t.Keyed) > 0 && was != nil && len(was.Keyed) > 0 {
			p.parts = append(p.parts, part{name: "the key that allows duplicates", description: list(t.Keyed)})
		}
		if t.Journal != (catalog.Journal{}) {
			p.parts = append(p.parts, part{name: "the journal", description: t.Journal.Library + "/" + t.Journal.Name})
		}
		tables = append(tables, p)
	}
	return tables
}

// targetParts leaves out what an older snapshot does not record.
func targetParts(target, snapshot *catalog.Target) []part {
	detailed := snapshot.Detailed
	hasReads := slices.ContainsFunc(snapshot.Tables, func(t catalog.TargetTable) bool {
		return slices.ContainsFunc(t.Columns, func(c catalog.TargetColumn) bool { return c.Reads != "" })
	})
	var tables []part
	for _, t := range target.Tables {
		p := part{name: "table " + t.Name, description: t.Engine}
		for _, c := range t.Columns {
			p.parts = append(p.parts, part{name: "column " + c.Name, description: c.Type +
				when(c.Collation != "", " COLLATE "+c.Collation) + when(!c.Nullable, " NOT NULL") +
				when(c.AutoIncrement, " AUTO_INCREMENT") + when(c.Generated, " GENERATED") +
				when(hasReads && c.Reads != "", " from "+c.Reads) + when(c.Default, " with a default") +
				when(detailed && c.Attributes != "", " ("+c.Attributes+")")})
		}
		for _, u := range t.Unique {
			p.parts = append(p.parts, part{name: "unique key " + u.Name, description: list(u.Columns) + when(u.Partial, " in part") +
				when(detailed && u.Partial, " "+list(u.Parts))})
		}
		for _, k := range t.ForeignKeys {
			p.parts = append(p.parts, part{name: "foreign key " + k.Table + "." + k.Name, description: fmt.Sprintf(
				"%s REFERENCES %s %s ON DELETE %s ON UPDATE %s", list(k.Columns), k.Parent, list(k.ParentColumns), k.OnDelete, k.OnUpdate)})
		}
		for _, name := range t.Triggers {
			p.parts = append(p.parts, part{name: "trigger " + name})
		}
		tables = append(tables, p)
	}
	return tables
}
