package scaffold

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// matchColumns gives each matched table a match for each of its columns. site is nil while none is chosen.
func (d *draft) matchColumns(site *string) {
	matched := slices.DeleteFunc(slices.Clone(d.Tables), func(t *table) bool { return t.existing == nil })
	for _, t := range matched {
		t.site = site
		t.prefix = t.fieldPrefix()
		var spellings []spelling
		for _, c := range t.Columns {
			spellings = append(spellings, columnSpelling(c.Name, c.SystemName, c.Label))
		}
		t.matches = matchNames(spellings, t.writable())
		t.guessColumns(t.matches, t.writable())
	}
	for _, t := range matched {
		d.guessLookups(t)
	}
}

// writable names the MySQL columns that a source column could go to.
func (t *table) writable() (mysql []string) {
	for _, c := range t.existing.Columns {
		if !c.Generated && !slices.ContainsFunc(t.added(), func(name string) bool { return strings.EqualFold(c.Name, name) }) {
			mysql = append(mysql, c.Name)
		}
	}
	return mysql
}

// added gives the MySQL columns that ccdgen fills, and the source does not have.
func (t *table) added() []string {
	added := []string{t.MemberColumn, t.RecordNumber}
	if t.site != nil {
		added = append(added, *t.site)
	}
	return slices.DeleteFunc(added, func(name string) bool { return name == "" })
}

func (t *table) mysqlColumn(name string) *catalog.TargetColumn { return columnOf(t.existing, name) }

func columnOf(t *catalog.TargetTable, name string) *catalog.TargetColumn {
	if i := slices.IndexFunc(t.Columns, func(c catalog.TargetColumn) bool { return strings.EqualFold(c.Name, name) }); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}

func (d *draft) mapColumns(t *table) {
	var needed []string
	for i, c := range t.Columns {
		reason := d.mapColumn(t, c, t.matches[i])
		switch {
		case reason == "":
		case slices.Contains(t.key(), c.Name):
			needed = append(needed, "key column "+c.Name+": "+reason)
			t.unplaced = append(t.unplaced, c.Name)
		default:
			t.Excluded = append(t.Excluded, exclusion{Column: c.Name, Reason: reason})
		}
	}
	t.LeftOut = cmp.Or(t.LeftOut, strings.Join(needed, ". Also, "))
}

// mapColumn gives a column its MySQL name, or else the reason why it has none.
func (d *draft) mapColumn(t *table, c catalog.Column, m match) (reason string) {
	const remedy = "map it under columns"
	target := t.mysqlColumn(m.name)
	switch {
	case len(m.doubtful) == 1 && m.guessed:
		return fmt.Sprintf("it and another column are equally likely for MySQL's %s; map one under columns", m.doubtful[0])
	case m.doubtful != nil:
		return fmt.Sprintf("its name does not decide whether it goes to %s; %s", strings.Join(m.doubtful, " or "), remedy)
	case m.name == "":
		return fmt.Sprintf("MySQL's %s has no column of a like name; %s, or add one", t.existing.Name, remedy)
	case target.AutoIncrement && !slices.Contains(t.key(), c.Name):
		return fmt.Sprintf("MySQL's %s.%s is AUTO_INCREMENT, and the source's values would overwrite the ids that MySQL gave; to keep them too, %s to another column",
			t.existing.Name, m.name, remedy)
	case neededRule(c, target.Type) != "":
		return fmt.Sprintf("MySQL's %s is %s, and the catalog does not say how to read it as one; %s as {target: %[1]s, %[4]s}",
			m.name, target.Type, remedy, neededRule(c, target.Type))
	case m.why != "" && impliedDecimals(c, target.Type) != "":
		return fmt.Sprintf("MySQL's %s is %s, and the catalog does not say whether this whole number has implied decimals; %s as {target: %[1]s, decimals: %[4]s}, or with as many as it has",
			m.name, target.Type, remedy, impliedDecimals(c, target.Type))
	}
	r := rename{Column: c.Name, Target: m.name, Guess: m.why}
	if parent := t.references[m.name]; parent != nil && m.why != "" && !d.fillsIDs(parent) {
		if r.Lookup = d.lookupFor(t, c, target); r.Lookup == nil {
			return fmt.Sprintf("MySQL's %s holds ids of %s, and it is not plain which column of that has this code; %s as {target: %[1]s, lookup: {table: %[2]s, by: COLUMN}}",
				m.name, parent.Name, remedy)
		}
	}
	if m.name != strings.ToLower(c.Name) || r.Guess != "" {
		t.Renamed = append(t.Renamed, r)
	}
	return ""
}

// fillsIDs reports whether a source's key goes to a table's AUTO_INCREMENT column, so that its ids are the source's own.
func (d *draft) fillsIDs(parent *catalog.TargetTable) bool {
	for _, p := range d.Tables {
		if p.existing != parent {
			continue
		}
		for i, m := range p.matches {
			if m.name != "" && p.mysqlColumn(m.name).AutoIncrement && slices.Contains(p.key(), p.Columns[i].Name) {
				return true
			}
		}
	}
	return false
}

func (t *table) excludes(column string) bool {
	return slices.ContainsFunc(t.Excluded, func(e exclusion) bool { return e.Column == column })
}

// Placed gives the entries under columns. A guess that generation has refused is none.
func (t *table) Placed() []rename {
	return slices.DeleteFunc(slices.Clone(t.Renamed), func(r rename) bool { return r.Guess != "" && t.excludes(r.Column) })
}

// LabelOf gives what a comment says of an excluded column before its reason.
func (t *table) LabelOf(column string) string {
	if c := t.Column(column); t.existing != nil && c != nil && c.Label != "" {
		return `"` + c.Label + `": `
	}
	return ""
}

// ownColumns lists the MySQL columns that ccdgen will not write.
func (t *table) ownColumns() (own []catalog.TargetColumn) {
	written := names{}
	for _, name := range slices.Concat(t.added(), t.Stamps.columns()) {
		written[strings.ToLower(name)] = true
	}
	for i, m := range t.matches {
		if name := t.Columns[i].Name; !t.excludes(name) && !slices.Contains(t.unplaced, name) {
			written[strings.ToLower(m.name)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(t.existing.Columns), func(c catalog.TargetColumn) bool { return written[strings.ToLower(c.Name)] })
}

// Remarks gives a comment for each MySQL column that needs a look or a value, and one for those that can do without.
func (t *table) Remarks() (comments []string) {
	if t.existing == nil {
		return nil
	}
	for _, m := range t.matches {
		if parent := t.references[m.name]; parent != nil && m.why == "" {
			comments = append(comments, fmt.Sprintf("MySQL's %s holds ids of %s. If the source's values are not those ids, give it a lookup", m.name, parent.Name))
		}
	}
	var others []string
	for _, c := range t.ownColumns() {
		if c.Nullable || c.Default {
			others = append(others, c.Name)
			continue
		}
		name := c.Name + " " + c.Type
		if comment := commentOf(&c); comment != "" {
			name += ` ("` + comment + `")`
		}
		comments = append(comments, fmt.Sprintf("MySQL's %s needs a value: give it one under columns, derive or constants", name))
	}
	if others != nil {
		comments = append(comments, "Nothing goes to MySQL's "+strings.Join(others, ", "))
	}
	return comments
}

// proposeWaiver accepts a shop's collation for a key of text. A table that its names
// alone have placed is taken for a copy of the source's, whose collation can be altered.
func (t *table) proposeWaiver() {
	guessed, caseBlind := t.Guess != "", false
	for i, m := range t.matches {
		if c := t.Columns[i]; m.name != "" && slices.Contains(t.key(), c.Name) {
			collation := t.mysqlColumn(m.name).Collation
			guessed = guessed || m.why != ""
			caseBlind = caseBlind || kindOf(c) == textKind && strings.HasSuffix(collation, "_ci")
		}
	}
	t.Waives = guessed && caseBlind
}
