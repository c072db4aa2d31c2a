package plan

import (
	"reflect"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/config"
)

// A source table may be listed several times in a group. Each listing is planned as if it stood
// alone, but for its feed. That is planned once, for a table that has all the columns that they read.

// gatherListings gives each table of a group the listings of its source.
func (g *Group) gatherListings() {
	type source struct {
		table   qualifiedName
		capture qualifiedName
	}
	byName := map[qualifiedName]*Table{}
	byCapture := map[source]*Table{}
	for _, t := range g.Tables {
		c := t.config
		name := qualifiedName{c.Library, c.Name}
		// Under its SQL name and its system name, a table is two unless both name one change table.
		id := source{name, qualifiedName{c.Capture.Library, c.Capture.Table}}
		if known := t.site.tables[name]; known != nil {
			id.table = qualifiedName{known.Library, known.Name}
		}
		t.first = t
		if first := byName[name]; first != nil {
			t.first = first
		} else if first := byCapture[id]; first != nil {
			t.first = first
		}
		byName[name] = t.first
		byCapture[id] = t.first
		t.first.listings = append(t.first.listings, t)
	}
}

// Leads reports whether the table is the first listing of its source, whose package has the feed.
func (t *Table) Leads() bool { return t.first == t }

// First is the first listing of the table's source.
func (t *Table) First() *Table { return t.first }

// Listings gives all listings of the table's source if it has several, and otherwise nil.
func (t *Table) Listings() []*Table {
	if len(t.first.listings) == 1 {
		return nil
	}
	return t.first.listings
}

// Captured is the table that the feed reads: t, or what it shares with its other listings.
func (t *Table) Captured() *Table {
	if t.first.shared != nil {
		return t.first.shared
	}
	return t
}

// earlier gives the group's tables that stand before the first listing of t's source.
func (t *Table) earlier() []*Table { return t.Group.Tables[:slices.Index(t.Group.Tables, t.first)] }

// planListings plans the one feed of several listings.
func (t *Table) planListings() {
	for _, other := range t.listings[1:] {
		t.checkAgreement(other)
	}
	s := t.newShared()
	t.shared = s
	s.planFeed()
	for _, l := range t.listings {
		l.Queue, l.Set = s.Queue, s.Set
		l.LiveAudit, l.Trigger, l.Journal, l.SQLRep, l.FlatFile = s.LiveAudit, s.Trigger, s.Journal, s.SQLRep, s.FlatFile
		// Its own re-reads must fit as well, which they do if the shared columns have.
		fitSelectList(l.Columns, 0)
	}
}

// checkAgreement refuses what would have the source read in two ways.
func (t *Table) checkAgreement(other *Table) {
	const readOnce = "is also listed on line %d, and is read once for both, "
	line := t.config.Line
	if !reflect.DeepEqual(t.config.Capture, other.config.Capture) {
		other.refuse("", readOnce+"but their capture settings differ; give both the same capture", line)
	}
	if t.ByRecordNumber() != other.ByRecordNumber() {
		other.refuse("", readOnce+"but only one has record_number; give it to both or to neither", line)
	}
	if !slices.Equal(t.Members, other.Members) {
		other.refuse("", readOnce+"but their members differ; give both the same members", line)
	}
	earlier := t.listings[:slices.Index(t.listings, other)]
	for _, c := range other.Columns {
		if reader, same := readerOf(earlier, c.Name); reader != nil && !t.readsAlike(c, same) {
			other.refuse(c.Name, readOnce+"but they differ in the column's ccsid, optional or blank; give it the same in both", reader.config.Line)
		}
	}
}

// readerOf finds the first of some listings that reads a column.
func readerOf(listings []*Table, name string) (*Table, *Column) {
	for _, l := range listings {
		if at := slices.IndexFunc(l.Columns, func(c *Column) bool { return c.Name == name }); at >= 0 {
			return l, l.Columns[at]
		}
	}
	return nil, nil
}

// readsAlike reports whether the feed gives two listings the same cell. Only a trigger applies blank itself.
func (t *Table) readsAlike(a, b *Column) bool {
	blanksDiffer := t.Feed() == "trigger" && a.mayBeInvalid() && a.rule.Blank != b.rule.Blank
	return a.ccsid() == b.ccsid() && a.Optional() == b.Optional() && !blanksDiffer
}

// newShared makes the table that the feed reads. It has no target, and stands on the line of the first listing.
func (t *Table) newShared() *Table {
	settings := *t.config
	s := &Table{
		Group: t.Group, Package: t.Package, Source: t.Source, SQL: t.SQL, Members: t.Members,
		config: &settings, planner: t.planner, site: t.site, first: t,
	}
	for _, l := range t.listings {
		if l.Filter != nil {
			s.Filter = l.Filter
		}
		if l.config.History.Target != "" {
			settings.History = l.config.History
		}
	}
	for _, c := range t.all {
		if reader, read := readerOf(t.listings, c.Name); reader != nil {
			c = read
		}
		copied := c.asStored()
		for _, l := range t.listings {
			if listed := l.findColumn(c.Name); listed != nil && listed.Masked() {
				copied.rule.Mask = listed.rule.Mask
			}
		}
		s.all = append(s.all, copied)
		if c.kind == noKind {
			s.Excluded = append(s.Excluded, c.Name)
			continue
		}
		copied.Position = len(s.Columns)
		s.Columns = append(s.Columns, copied)
	}
	for _, name := range t.sharedKey() {
		if _, c := readerOf([]*Table{s}, name); c != nil {
			s.Key = append(s.Key, c)
			c.Key = len(s.Key)
		}
	}
	return s
}

// asStored gives a column with only the rules that decide how it is selected.
func (c *Column) asStored() *Column {
	plain := &Column{Column: c.Column, SQL: c.SQL, Field: c.Field, Role: c.Role, inView: c.inView, stored: c.stored, kind: c.stored}
	plain.rule = config.Column{CCSID: c.rule.CCSID, Optional: c.rule.Optional, Blank: c.rule.Blank}
	if c.kind == refusedKind {
		plain.kind = refusedKind
	}
	return plain
}

// sharedKey names the columns that the feed must give in every image: those of all the listings' keys.
// A scan only needs an order to read in.
func (t *Table) sharedKey() []string {
	if t.Scans() {
		return t.keyNames()
	}
	var all []string
	for _, c := range t.all {
		if slices.ContainsFunc(t.listings, func(l *Table) bool { return slices.Contains(l.keyNames(), c.Name) }) {
			all = append(all, c.Name)
		}
	}
	for _, l := range t.listings {
		if len(l.Key) == len(all) {
			return l.keyNames()
		}
	}
	return all
}

func (t *Table) keyNames() []string {
	var names []string
	for _, c := range t.Key {
		names = append(names, c.Name)
	}
	return names
}

// taggedKey is for Rules. A receipt of the timestamp form names rows by the shared key,
// so a table is reconciled when another listing changes that, as when its own key changes.
func (t *Table) taggedKey() string {
	shared := t.Captured().keyNames()
	if t.LiveAudit == nil || !t.LiveAudit.ByTimestamp || slices.Equal(shared, t.keyNames()) {
		return ""
	}
	return strings.Join(shared, " ")
}
