package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/generator/introspect"
)

// propose gives each table its MySQL names: those of an existing table that is
// named like it, or else its own. Whether the types and keys fit is for generation to say.
func (d *draft) propose(ctx context.Context, o Options) error {
	if o.Target != nil {
		if err := d.matchTables(ctx, o.Target); err != nil {
			return err
		}
		d.chooseSite(o.SiteColumn)
	}
	for _, t := range d.Tables {
		if t.existing != nil && t.RecordNumber != "" && t.mysqlColumn(t.RecordNumber) == nil {
			t.LeftOut = cmp.Or(t.LeftOut, "it has no unique key on NOT NULL columns, and its MySQL table has no column "+t.RecordNumber+" for the record number")
			t.RecordNumber, t.NeedsKey = "", t.skipped == heading{}
		}
		if t.existing != nil {
			t.mapColumns(d.Site.Name)
		} else {
			t.renameClashes(d.Site.Name)
		}
	}
	return nil
}

func (d *draft) matchTables(ctx context.Context, target *Database) error {
	db, err := target.open(ctx, "--target")
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	all, views, err := introspect.TargetNames(ctx, db)
	if err != nil {
		return ReadError{"--target", err}
	}
	all = slices.DeleteFunc(all, func(name string) bool { return strings.HasPrefix(name, "ccdgen_") })
	var spellings []spelling
	for _, t := range d.Tables {
		spellings = append(spellings, tableSpelling(t))
	}
	matches := matchNames(spellings, all)
	var matched []string
	for _, m := range matches {
		matched = append(matched, m.name)
	}
	if d.mysql, err = introspect.Target(ctx, db, matched); err != nil {
		return ReadError{"--target", err}
	}
	d.unused = slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(matched, name) })

	for i, t := range d.Tables {
		m := matches[i]
		// A table that setup would create must not land in one that is another's.
		if m.name == "" && m.doubtful == nil && slices.ContainsFunc(all, func(name string) bool { return strings.EqualFold(name, t.target()) }) {
			m.doubtful = []string{t.target()}
		}
		switch t.existing = d.mysql.Table(m.name); {
		case m.doubtful != nil:
			t.LeftOut = cmp.Or(t.LeftOut, fmt.Sprintf("its name does not decide whether it goes to MySQL's %s; uncomment it in %s with \"target: NAME\", and run \"ccdgen introspect\"",
				strings.Join(m.doubtful, " or "), configFile))
		case m.name == "" && slices.ContainsFunc(views, func(name string) bool { return strings.EqualFold(name, t.target()) }):
			t.LeftOut = cmp.Or(t.LeftOut, fmt.Sprintf("MySQL's %s is a view, and ccdgen writes only to tables; uncomment it in %s with \"target: NAME\" for a new or an existing table, and run \"ccdgen introspect\"",
				t.target(), configFile))
		case m.name == strings.ToLower(t.Name):
			t.Target = ""
		case m.name != "":
			t.Target = m.name
		}
	}
	return nil
}

// matchColumns gives a match for each of t's columns.
func (t *table) matchColumns(site string) []match {
	var spellings []spelling
	for _, c := range t.Columns {
		spellings = append(spellings, columnSpelling(c.Name, c.SystemName, c.Label))
	}
	var mysql []string
	for _, c := range t.existing.Columns {
		if !c.Generated && !slices.ContainsFunc(t.added(site), func(name string) bool { return strings.EqualFold(c.Name, name) }) {
			mysql = append(mysql, c.Name)
		}
	}
	return matchNames(spellings, mysql)
}

// added gives the MySQL columns that ccdgen fills, and the source does not have. Some may be empty.
func (t *table) added(site string) []string { return []string{site, t.MemberColumn, t.RecordNumber} }

func (t *table) mysqlColumn(name string) *catalog.TargetColumn {
	if i := slices.IndexFunc(t.existing.Columns, func(c catalog.TargetColumn) bool { return strings.EqualFold(c.Name, name) }); i >= 0 {
		return &t.existing.Columns[i]
	}
	return nil
}

func (t *table) mapColumns(site string) {
	var needed []string
	for i, m := range t.matchColumns(site) {
		c, reason := t.Columns[i], ""
		isKey := slices.Contains(t.key(), c.Name)
		remedy := "map it under columns"
		switch {
		case m.doubtful != nil:
			reason = fmt.Sprintf("its name does not decide whether it goes to %s; %s", strings.Join(m.doubtful, " or "), remedy)
		case m.name == "":
			reason = fmt.Sprintf("MySQL's %s has no column of a like name; %s, or add one", t.existing.Name, remedy)
		case !isKey && t.mysqlColumn(m.name).AutoIncrement:
			reason = fmt.Sprintf("MySQL's %s.%s is AUTO_INCREMENT, and the source's values would overwrite the ids that MySQL gave; to keep them too, %s to another column",
				t.existing.Name, m.name, remedy)
		case neededRule(c, t.mysqlColumn(m.name).Type) != "":
			reason = fmt.Sprintf("MySQL's %s is %s, and the catalog does not say how to read it as one; %s as {target: %[1]s, %[4]s}",
				m.name, t.mysqlColumn(m.name).Type, remedy, neededRule(c, t.mysqlColumn(m.name).Type))
		case m.name != strings.ToLower(c.Name):
			t.Renamed = append(t.Renamed, rename{c.Name, m.name})
		}
		switch {
		case reason == "":
		case isKey:
			needed = append(needed, "key column "+c.Name+": "+reason)
		default:
			t.Excluded = append(t.Excluded, exclusion{Column: c.Name, Reason: reason})
		}
	}
	t.LeftOut = cmp.Or(t.LeftOut, strings.Join(needed, ". Also, "))
}

// neededRule shows the rule without which c cannot go to a MySQL type, or is
// empty. It is never applied unasked: 010203 is a valid date in three layouts.
func neededRule(c catalog.Column, mysqlType string) string {
	digits := c.Scale == 0 && slices.Contains([]catalog.Type{catalog.Decimal, catalog.Numeric, catalog.Integer, catalog.Char}, c.Type)
	switch {
	case digits && mysqlType == "date":
		return "date: " + cmp.Or(map[int]string{5: "YYDDD", 6: "YYMMDD", 7: "CYYMMDD"}[c.Length], "YYYYMMDD")
	case digits && mysqlType == "time":
		return "time: " + cmp.Or(map[int]string{4: "HHMM"}[c.Length], "HHMMSS")
	case c.Type == catalog.Char && c.Length == 1 && strings.HasPrefix(mysqlType, "tinyint"):
		return "flag: Y/N"
	}
	return ""
}

var siteType = regexp.MustCompile(`^((tiny|small|medium|big)?int( unsigned)?|(var)?char\(\d+\))$`)

// chooseSite takes the site column, and its type, from the matched tables.
// Without a name, it is the one that most of them add to their source's key.
func (d *draft) chooseSite(name string) {
	if name == "" {
		votes, best := map[string]int{}, 0
		for _, t := range d.Tables {
			if extra, ok := t.addedToKey(); ok {
				if votes[extra]++; votes[extra] > best {
					d.Site.Name, best = extra, votes[extra]
				}
			}
		}
	}
	for _, t := range d.Tables {
		if t.existing == nil {
			continue
		}
		if c := t.mysqlColumn(d.Site.Name); c != nil && siteType.MatchString(c.Type) {
			d.Site = config.SiteColumn{Name: c.Name, Type: strings.ToUpper(c.Type)}
			return
		}
	}
}

// addedToKey finds a MySQL key that is the source's, or that and one column
// which could hold a site's id, and gives that column.
func (t *table) addedToKey() (column string, ok bool) {
	if t.existing == nil || t.NeedsKey || t.RecordNumber != "" && t.mysqlColumn(t.RecordNumber) == nil {
		return "", false
	}
	key := slices.DeleteFunc(t.added(""), func(name string) bool { return name == "" })
	for i, m := range t.matchColumns("") {
		if slices.Contains(t.key(), t.Columns[i].Name) {
			key = append(key, m.name)
		}
	}
	for _, index := range t.existing.Unique {
		extra := slices.DeleteFunc(slices.Clone(index.Columns), func(name string) bool { return slices.Contains(key, name) })
		switch {
		case len(index.Columns)-len(extra) != len(key):
		case len(extra) == 0:
			return "", true
		case len(extra) == 1 && siteType.MatchString(t.mysqlColumn(extra[0]).Type) && !t.mysqlColumn(extra[0]).AutoIncrement:
			return extra[0], true
		}
	}
	return "", false
}

// matches describes the proposal, for the user to check.
func (d *draft) matches() []string {
	if d.mysql == nil {
		return nil
	}
	var lines []string
	add := func(indent, format string, args ...any) {
		lines = append(lines, indent+oneLine(fmt.Sprintf(format, args...)))
	}
	for _, t := range d.Tables {
		if t.existing == nil {
			continue
		}
		state := fmt.Sprintf("%d of %d columns", len(t.Columns)-len(t.Excluded), len(t.Columns))
		if t.LeftOut != "" {
			state = "left out"
		}
		add("", "%s.%s -> %s: %s", t.Library, t.Name, t.existing.Name, state)
		for _, r := range t.Renamed {
			add("  ", "%s -> %s", r.Column, r.Target)
		}
		if own := t.ownColumns(d.Site.Name); len(own) > 0 {
			add("  ", "nothing goes to: %s", strings.Join(own, ", "))
		}
	}
	if len(d.unused) > 0 {
		add("", "MySQL tables that nothing goes to: %s", strings.Join(d.unused, ", "))
	}
	if d.Site.Name == "" {
		add("", "There is no site column, so the group has one site; --site-column names one")
	} else {
		add("", "The site's id goes to %s %s; --site-column names another, or none", d.Site.Name, d.Site.Type)
	}
	return lines
}

// ownColumns lists the MySQL columns that ccdgen will not write.
func (t *table) ownColumns(site string) []string {
	written := names{}
	for _, name := range t.added(site) {
		written[strings.ToLower(name)] = true
	}
	for i, m := range t.matchColumns(site) {
		if !slices.ContainsFunc(t.Excluded, func(e exclusion) bool { return e.Column == t.Columns[i].Name }) {
			written[strings.ToLower(m.name)] = true
		}
	}
	var own []string
	for _, c := range t.existing.Columns {
		if !written[strings.ToLower(c.Name)] {
			own = append(own, c.Name)
		}
	}
	return own
}
