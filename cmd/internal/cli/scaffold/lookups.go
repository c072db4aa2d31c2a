package scaffold

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// lookup is a proposed rule: the id of the row of Table whose By has the source's code.
type lookup struct {
	Table, By string
	// NullIf is the code that stands for no row, in YAML. It is empty if there is none.
	NullIf string
}

// parentsOf gives, by column, the tables that a MySQL table refers to: by a
// foreign key or, as many applications declare none, by a name such as brand_id.
func parentsOf(t *catalog.TargetTable, bySubject map[string][]string) map[string]string {
	parents := map[string]string{}
	for _, c := range t.Columns {
		stem, isID := strings.CutSuffix(strings.ToLower(c.Name), "_id")
		if tables := bySubject[subjectOf(stem).String()]; isID && len(tables) == 1 && tables[0] != t.Name {
			parents[c.Name] = tables[0]
		}
	}
	for _, fk := range t.ForeignKeys {
		if fk.Table == t.Name && len(fk.Columns) == 1 {
			parents[fk.Columns[0]] = fk.Parent
		}
	}
	return parents
}

func tablesBySubject(mysql []string) map[string][]string {
	prefix := tablePrefix(mysql)
	tables := map[string][]string{}
	for _, name := range mysql {
		subject := subjectOf(strings.TrimPrefix(name, prefix)).String()
		tables[subject] = append(tables[subject], name)
	}
	return tables
}

// holdsOwnIDs reports whether a column holds ids that MySQL gave to another table's rows, which no source can know.
func holdsOwnIDs(t *catalog.TargetTable, column string, parent *catalog.TargetTable) bool {
	id := slices.IndexFunc(parent.Columns, func(c catalog.TargetColumn) bool { return c.AutoIncrement })
	if id < 0 {
		return false
	}
	for _, fk := range t.ForeignKeys {
		if fk.Table == t.Name && slices.Equal(fk.Columns, []string{column}) {
			return fk.ParentColumns[0] == parent.Columns[id].Name
		}
	}
	return mysqlKind(columnOf(t, column).Type) == numberKind
}

// siteName matches the usual names of a site column.
var siteName = regexp.MustCompile(`(?i)^(site|store|branch|shop)_?(id|no|number|code)$`)

// codeColumns gives the columns that are unique by themselves, or at a site, apart from MySQL's own ids.
// While the site column is not chosen yet, one with a usual name stands for it.
func codeColumns(t *catalog.TargetTable, site *string) (columns []string) {
	isSite := func(name string) bool {
		if site == nil {
			return siteName.MatchString(name)
		}
		return strings.EqualFold(name, *site)
	}
	for _, index := range t.Unique {
		rest := slices.DeleteFunc(slices.Clone(index.Columns), isSite)
		if !index.Partial && len(rest) == 1 && !columnOf(t, rest[0]).AutoIncrement && !slices.Contains(columns, rest[0]) {
			columns = append(columns, rest[0])
		}
	}
	return columns
}

// guessLookups places the codes of other tables' rows in the columns for their ids.
// It comes after every table's other columns, which show what a parent is found by.
func (d *draft) guessLookups(t *table) {
	var mysql []string
	for _, name := range t.writable() {
		if t.references[name] != nil {
			mysql = append(mysql, name)
		}
	}
	twins := evidence{
		ours: func(i int) (clues []clue) {
			for _, name := range mysql {
				if twin, _ := d.twinOf(t, t.Columns[i], t.references[name]); twin != "" {
					clues = append(clues, clue{t.references[name].Name, "it is like " + twin})
				}
			}
			return clues
		},
		theirs: func(name string) []string { return []string{t.references[name].Name} },
	}
	read := func(text string) phrase { return phraseOf(text).without(identifiers...) }
	named := evidence{
		ours:   func(i int) []clue { return cluesOf(t.sayings(t.Columns[i]), read) },
		theirs: func(name string) []string { return []string{read(name).String()} },
	}
	// A table's own key is no reference to another of its rows.
	canWork := func(i int, name string) bool {
		isOwnKey := t.references[name].Name == t.existing.Name && slices.Contains(t.key(), t.Columns[i].Name)
		return !isOwnKey && t.Columns[i].Scale == 0
	}
	guess(t.matches, mysql, canWork, named, twins)
}

// twinOf finds the field that c repeats, in the source table that goes to a parent: LIITM repeats IMITM.
// It gives that field, and its column of the parent.
func (d *draft) twinOf(t *table, c catalog.Column, parent *catalog.TargetTable) (twin, column string) {
	for _, p := range d.Tables {
		if p.existing != parent || p == t {
			continue
		}
		for i, theirs := range p.Columns {
			alike := p.stem(theirs) == t.stem(c) || c.Label != "" && theirs.Label == c.Label
			// Many tables have a CODE or an ID of their own.
			tellsNothing := len(phraseOf(t.stem(c)).without(identifiers...)) == 0 && len(phraseOf(c.Label).without(identifiers...)) == 0
			if alike && !tellsNothing && theirs.FullType() == c.FullType() && slices.Contains(codeColumns(parent, t.site), p.matches[i].name) {
				return p.Name + "." + theirs.Name, p.matches[i].name
			}
		}
	}
	return "", ""
}

// lookupFor gives the lookup that fills a column of ids from c, or nil if it is not plain what the parent is found by.
func (d *draft) lookupFor(t *table, c catalog.Column, into *catalog.TargetColumn) *lookup {
	parent := t.references[into.Name]
	l := &lookup{Table: parent.Name}
	if _, l.By = d.twinOf(t, c, parent); l.By == "" {
		l.By = d.foundBy(c, parent, t.site)
	}
	if l.By == "" {
		return nil
	}
	// A field that cannot be NULL says "none" with blanks or a zero, for which the row would wait for ever.
	if into.Nullable && !c.Nullable && !slices.Contains(t.key(), c.Name) {
		l.NullIf = map[kind]string{textKind: "''", numberKind: "0"}[kindOf(c)]
	}
	return l
}

// foundBy gives the parent's column that holds codes of c's kind: that of its source's key, or else its only one.
func (d *draft) foundBy(c catalog.Column, parent *catalog.TargetTable, site *string) string {
	codes := codeColumns(parent, site)
	for _, p := range d.Tables {
		if p.existing != parent || len(p.key()) != 1 {
			continue
		}
		for i, key := range p.Columns {
			if key.Name == p.key()[0] && key.FullType() == c.FullType() && slices.Contains(codes, p.matches[i].name) {
				return p.matches[i].name
			}
		}
	}
	codes = slices.DeleteFunc(codes, func(name string) bool { return mysqlKind(columnOf(parent, name).Type) != kindOf(c) })
	if len(codes) != 1 {
		return ""
	}
	// A unique name or slug is no code.
	if !outsideID.MatchString(codes[0]) && !phraseOf(codes[0]).hasAny(identifiers...) {
		return ""
	}
	return codes[0]
}
