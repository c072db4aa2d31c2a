package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/runtime/alter"
)

// alterAll adds what takes each MySQL table that ccdgen created to its new form.
// A mirror that is in the snapshot needs nothing: generation has checked it against that.
func (e *Entry) alterAll(was, now *table, snapshot *catalog.Target) {
	before := was.targets()
	for i, g := range now.targets() {
		at := slices.IndexFunc(before, func(old target) bool { return old.role() == g.role() })
		known := snapshot.Table(g.name)
		switch {
		case !g.ours(), known != nil && g.role() == mirrorRole:
		case at < 0 && slices.ContainsFunc(before, func(old target) bool { return old.name == g.name }):
			e.notef("MySQL table %s has another shape now; rename the one that is there, and `setup` creates the new one", g.name)
		case at < 0:
			e.notef("MySQL table %s is new; `setup` creates it", g.name)
		case !before[at].ours():
			e.notef("the MySQL table is not in mysql.json, so `setup` creates it")
		case known != nil:
			e.alter(g.asIn(known, &before[at]), &g, renames(now, now, &g, &g), i == 0)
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

// asIn gives a staging or a history table as the snapshot has it, with any ALTERs
// that have been run already. Columns that the user added are left out.
func (g *target) asIn(known *catalog.TargetTable, was *target) *target {
	table := &target{name: known.Name}
	for _, c := range known.Columns {
		_, written := g.column(c.Name)
		_, wasWritten := was.column(c.Name)
		if written || wasWritten {
			table.columns = append(table.columns, c)
		}
	}
	if len(known.Unique) > 0 {
		table.primaryKey = known.Unique[0].Columns
	}
	return table
}

func (e *Entry) notef(format string, args ...any) {
	e.Changes = append(e.Changes, fmt.Sprintf(format, args...))
}

// alter adds one table's statements, and what they mean for its rows. The
// entry's title names the table that leads; any other is named in each note.
func (e *Entry) alter(was, now *target, renamed map[string]string, leads bool) {
	a := alteration{was: was, now: now, kept: map[string]bool{}}
	if !leads {
		a.where = " of " + now.name
	}
	for i, c := range now.columns {
		a.place(i, renamed[c.Name])
	}
	if slices.ContainsFunc(was.primaryKey, func(old string) bool { return !a.staysInKey(old, renamed) }) {
		e.setAside(was, now)
		return
	}
	for _, c := range was.columns {
		if !a.kept[c.Name] {
			a.retire(c)
		}
	}
	if !slices.EqualFunc(was.primaryKey, now.primaryKey, func(old, name string) bool { return renamed[name] == old }) {
		var key []string
		for _, name := range now.primaryKey {
			key = append(key, quote(name))
		}
		a.clauses = append(a.clauses, "DROP PRIMARY KEY", "ADD PRIMARY KEY ("+strings.Join(key, ", ")+")")
		a.stopsOld = true
	}

	e.Changes = append(e.Changes, a.notes...)
	e.StopsOld = e.StopsOld || a.stopsOld || was.name != now.name
	if was.name != now.name {
		e.Alters = append(e.Alters, fmt.Sprintf("RENAME TABLE %s TO %s;", quote(was.name), quote(now.name)))
		if !leads {
			e.notef("MySQL table changed from %s to %s", was.name, now.name)
		}
	}
	if len(a.clauses) > 0 {
		e.Alters = append(e.Alters, fmt.Sprintf("ALTER TABLE %s\n  %s;", quote(now.name), strings.Join(a.clauses, ",\n  ")))
	}
}

// setAside keeps a table whose rows could collide under the new key, and has it made anew.
func (e *Entry) setAside(was, now *target) {
	kept := was.name
	if was.name == now.name {
		kept = oldName(was.name)
		e.Alters = append(e.Alters, fmt.Sprintf("RENAME TABLE %s TO %s;", quote(was.name), quote(kept)))
		e.StopsOld = true
	}
	e.notef("the rows of MySQL table %s do not suit the new key, and are kept in %s; `setup` creates %s", was.name, kept, now.name)
}

// alteration gathers the clauses for one table. None drops a column or narrows one.
type alteration struct {
	was, now *target
	// where names the table in a note, if the entry's title does not.
	where string
	// kept holds the columns of was that are still written.
	kept           map[string]bool
	clauses, notes []string
	stopsOld       bool
}

// place makes the old column of that name into the column at i, or else adds that.
func (a *alteration) place(i int, name string) {
	c := a.now.columns[i]
	old, found := a.was.column(name)
	mended, ok := spelled(old).ToHold(c.Type)
	if !found || !ok {
		a.add(i)
		return
	}
	a.kept[old.Name] = true
	mended.Name = c.Name
	mended.Nullable = c.Nullable || old.Nullable && !slices.Contains(a.now.primaryKey, c.Name)
	switch {
	case mended.Name != old.Name:
		a.clauses = append(a.clauses, "CHANGE COLUMN "+quote(old.Name)+" "+mended.Definition())
		a.stopsOld = true
	case mended != spelled(old):
		a.clauses = append(a.clauses, mended.Modify())
		a.stopsOld = a.stopsOld || !alter.Holds(mended.Type, old.Type)
	}
}

func (a *alteration) add(i int) {
	c := a.now.columns[i]
	place := " FIRST"
	if i > 0 {
		place = " AFTER " + quote(a.now.columns[i-1].Name)
	}
	a.clauses = append(a.clauses, spelled(c).Add()+place)
	fill := ""
	if a.now.isHistory() {
		fill = ", and NULL in the changes that are there"
	}
	a.notes = append(a.notes, fmt.Sprintf("MySQL column %s%s is new%s", c.Name, a.where, fill))
}

// retire lets a column that is no longer written take NULL, under another name if a new column needs its own.
func (a *alteration) retire(c catalog.TargetColumn) {
	retired := spelled(c)
	retired.Nullable = true
	note := fmt.Sprintf("MySQL column %s%s is no longer written, and keeps its values", c.Name, a.where)
	taken := slices.ContainsFunc(a.now.columns, func(other catalog.TargetColumn) bool { return strings.EqualFold(other.Name, c.Name) })
	switch {
	case taken:
		retired.Name = oldName(c.Name)
		a.clauses = append(a.clauses, "CHANGE COLUMN "+quote(c.Name)+" "+retired.Definition())
		a.stopsOld = true
		note = fmt.Sprintf("the values that MySQL column %s%s has are kept in %s", c.Name, a.where, retired.Name)
	case !c.Nullable:
		a.clauses = append(a.clauses, retired.Modify())
	}
	a.notes = append(a.notes, note)
}

// staysInKey reports whether a column of the old primary key is in the new one, with its values.
func (a *alteration) staysInKey(old string, renamed map[string]string) bool {
	return a.kept[old] && slices.ContainsFunc(a.now.primaryKey, func(name string) bool { return renamed[name] == old })
}

// oldName is the name under which a table or a column is kept, within MySQL's 64 characters.
func oldName(name string) string { return fmt.Sprintf("%.60s_old", name) }

func spelled(c catalog.TargetColumn) alter.Column {
	return alter.Column{Name: c.Name, Type: c.Type, Collation: c.Collation, Nullable: c.Nullable, Attributes: c.Attributes}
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

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
