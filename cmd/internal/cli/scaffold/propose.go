package scaffold

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/generator/introspect"
)

// propose gives each table its MySQL names: those of an existing table that is
// named or labelled like it, or else its own. Whether the types and keys fit is for generation to say.
func (d *draft) propose(ctx context.Context, o Options) error {
	if o.Target != nil {
		if err := d.matchTables(ctx, o.Target); err != nil {
			return err
		}
		d.matchColumns(nil)
		d.chooseSite(o.SiteColumn)
		d.matchColumns(&d.Site.Name)
	}
	for _, t := range d.Tables {
		if t.existing != nil && t.RecordNumber != "" && t.mysqlColumn(t.RecordNumber) == nil {
			t.LeftOut = cmp.Or(t.LeftOut, "it has no unique key on NOT NULL columns, and its MySQL table has no column "+t.RecordNumber+" for the record number")
			t.RecordNumber, t.NeedsKey = "", t.skipped == heading{}
		}
		if t.existing != nil {
			d.mapColumns(t)
			t.proposeStamps()
			t.proposeWaiver()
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
	comments, err := tableComments(ctx, db)
	if err != nil {
		return ReadError{"--target", err}
	}
	matches := matchNames(spellings, all)
	d.guessTables(matches, all, comments)
	bySubject := tablesBySubject(all)
	var matched []string
	for _, m := range matches {
		matched = append(matched, m.name)
	}
	if d.mysql, err = readWithParents(ctx, db, matched, bySubject); err != nil {
		return ReadError{"--target", err}
	}
	d.unused = slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(matched, name) })

	for i, t := range d.Tables {
		m := matches[i]
		if m.guessed && m.doubtful != nil {
			t.Doubt = strings.Join(m.doubtful, " or ")
			m = match{}
		}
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
			t.Target, t.Guess = m.name, m.why
		}
		if t.existing != nil {
			d.findReferences(t, bySubject)
		}
	}
	return nil
}

// readWithParents reads the matched tables, and those that a lookup could need.
func readWithParents(ctx context.Context, db *sql.DB, matched []string, bySubject map[string][]string) (*catalog.Target, error) {
	mysql, err := introspect.Target(ctx, db, matched)
	if err != nil {
		return nil, err
	}
	var parents []string
	for i := range mysql.Tables {
		for _, parent := range parentsOf(&mysql.Tables[i], bySubject) {
			if mysql.Table(parent) == nil {
				parents = append(parents, parent)
			}
		}
	}
	if parents == nil {
		return mysql, nil
	}
	return introspect.Target(ctx, db, slices.Concat(matched, parents))
}

func (d *draft) findReferences(t *table, bySubject map[string][]string) {
	t.references = map[string]*catalog.TargetTable{}
	for column, name := range parentsOf(t.existing, bySubject) {
		if parent := d.mysql.Table(name); parent != nil && holdsOwnIDs(t.existing, column, parent) {
			t.references[column] = parent
		}
	}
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
	key := t.added()
	for i, m := range t.matches {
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
			// Beside a guess, a column such as currency_id is more likely one that could not be placed.
			if t.Guess == "" || siteName.MatchString(extra[0]) {
				return extra[0], true
			}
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
		add("", "%s.%s -> %s: %s%s", t.Library, t.Name, t.existing.Name, state, guessNote(t.Guess))
		for _, r := range t.Placed() {
			target := r.Target
			if l := r.Lookup; l != nil {
				target += ", looked up by " + l.Table + "." + l.By
			}
			add("  ", "%s -> %s%s", r.Column, target, guessNote(r.Guess))
		}
		if s := t.Stamps; s.Created+s.Updated != "" {
			add("  ", "stamps: %s %s", s.Created, s.Updated)
		}
		if s := t.Stamps; s.Deleted+s.Flag != "" {
			add("  ", "a deleted row is marked in: %s %s", s.Deleted, s.Flag)
		}
		var own []string
		for _, c := range t.ownColumns() {
			own = append(own, c.Name)
		}
		if len(own) > 0 {
			add("  ", "nothing goes to: %s", strings.Join(own, ", "))
		}
	}
	if len(d.unused) > 0 {
		add("", "MySQL tables that nothing goes to: %s", strings.Join(d.unused, ", "))
	}
	if slices.ContainsFunc(d.replicated(), func(t *table) bool { return t.Guess != "" }) {
		add("", "Check each guess before the first load, which removes from a MySQL table the rows that its source lacks")
	}
	if d.Site.Name == "" {
		add("", "There is no site column, so the group has one site; --site-column names one")
	} else {
		add("", "The site's id goes to %s %s; --site-column names another, or none", d.Site.Name, d.Site.Type)
	}
	return lines
}

func guessNote(why string) string {
	if why == "" {
		return ""
	}
	return " (a guess)"
}
