package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// alterAll adds what takes each MySQL table that ccdgen created to its new form.
// A table of the user's needs nothing: generation has checked it against its snapshot.
func (e *Entry) alterAll(was, now *table) {
	before := was.targets()
	for i, g := range now.targets() {
		at := slices.IndexFunc(before, func(old target) bool { return old.role() == g.role() })
		switch {
		case !g.ours():
		case at < 0 && slices.ContainsFunc(before, func(old target) bool { return old.name == g.name }):
			e.notef("MySQL table %s has another shape now; rename the one that is there, and `setup` creates the new one", g.name)
		case at < 0:
			e.notef("MySQL table %s is new; `setup` creates it", g.name)
		case !before[at].ours():
			e.notef("the MySQL table is not in mysql.json, so `setup` creates it")
		default:
			e.alter(&before[at], &g, renames(was, now, &before[at], &g), i == 0)
		}
	}
	for _, old := range before {
		if !slices.ContainsFunc(now.targets(), func(g target) bool { return g.role() == old.role() || g.name == old.name }) {
			e.notef("MySQL table %s is no longer written, and stays as it is", old.name)
		}
	}
}

func (e *Entry) notef(format string, args ...any) {
	e.Changes = append(e.Changes, fmt.Sprintf(format, args...))
}

// alter adds one table's statements, and what they mean for its rows. The
// entry's title names the table that leads; any other is named in each note.
func (e *Entry) alter(was, now *target, renamed map[string]string, leads bool) {
	where, fill := "", "; `verify --repair` fills it in the rows that are there"
	if !leads {
		where, fill = " of "+now.name, ""
	}
	if now.isHistory() {
		fill = ", and NULL in the changes that are there"
	}
	var clauses []string
	kept := map[string]bool{}
	for i, c := range now.columns {
		old, ok := was.column(renamed[c.Name])
		kept[old.Name] = true
		switch {
		case !ok:
			place := "FIRST"
			if i > 0 {
				place = "AFTER " + quote(now.columns[i-1].Name)
			}
			clauses = append(clauses, fmt.Sprintf("ADD COLUMN %s %s%s %s", quote(c.Name), definition(c), filler(c), place))
			e.notef("MySQL column %s%s is new%s", c.Name, where, fill)
		case old.Name != c.Name:
			clauses = append(clauses, fmt.Sprintf("CHANGE COLUMN %s %s %s", quote(old.Name), quote(c.Name), definition(c)))
		case old != c:
			clauses = append(clauses, fmt.Sprintf("MODIFY COLUMN %s %s", quote(c.Name), definition(c)))
		}
	}
	for _, c := range was.columns {
		if !kept[c.Name] {
			clauses = append(clauses, "DROP COLUMN "+quote(c.Name))
			e.notef("MySQL column %s%s is no longer written; the ALTER drops it, values and all", c.Name, where)
		}
	}
	if !slices.EqualFunc(was.primaryKey, now.primaryKey, func(old, name string) bool { return renamed[name] == old }) {
		var key []string
		for _, name := range now.primaryKey {
			key = append(key, quote(name))
		}
		clauses = append(clauses, "DROP PRIMARY KEY", "ADD PRIMARY KEY ("+strings.Join(key, ", ")+")")
	}

	if was.name != now.name {
		e.Alters = append(e.Alters, fmt.Sprintf("RENAME TABLE %s TO %s;", quote(was.name), quote(now.name)))
		if !leads {
			e.notef("MySQL table changed from %s to %s", was.name, now.name)
		}
	}
	if len(clauses) > 0 {
		e.Alters = append(e.Alters, fmt.Sprintf("ALTER TABLE %s\n  %s;", quote(now.name), strings.Join(clauses, ",\n  ")))
	}
}

// renames gives, for each column of to, the name that it has in from. A column
// follows its source, so that a rename keeps its values.
func renames(was, now *table, from, to *target) map[string]string {
	prefixes := []string{""}
	if to.isHistory() {
		prefixes = []string{"BEFORE_", "AFTER_"}
	}
	names := map[string]string{to.siteColumn: from.siteColumn}
	followed := map[string]bool{from.siteColumn: true}
	for _, c := range now.columns {
		if old, ok := was.column(c.Name); ok && c.target != "" && old.target != "" {
			for _, prefix := range prefixes {
				names[prefix+c.target], followed[prefix+old.target] = prefix+old.target, true
			}
		}
	}
	for _, c := range to.columns {
		if names[c.Name] == "" && !followed[c.Name] {
			names[c.Name] = c.Name
		}
	}
	return names
}

func (g *target) column(name string) (catalog.TargetColumn, bool) {
	i := slices.IndexFunc(g.columns, func(c catalog.TargetColumn) bool { return c.Name == name })
	if i < 0 {
		return catalog.TargetColumn{}, false
	}
	return g.columns[i], true
}

func definition(c catalog.TargetColumn) string {
	text := c.Type
	if c.Collation != "" {
		text += " COLLATE " + c.Collation
	}
	if c.Nullable {
		return text + " NULL"
	}
	return text + " NOT NULL"
}

// filler gives rows that are there a date: strict mode refuses MySQL's own zero.
func filler(c catalog.TargetColumn) string {
	if !c.Nullable && strings.HasPrefix(c.Type, "date") {
		return " DEFAULT '0001-01-01'"
	}
	return ""
}

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
