package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

const (
	defaultLibrary       = "APPLIB"
	defaultChangeLibrary = "CCDLIB"
	defaultSiteColumn    = "site_id"
)

// draft is what the templates are filled from.
type draft struct {
	Module, Library string
	Capture, Shape  string
	NoSequence      bool
	// DDL holds paths below schemas/.
	DDL           []string
	Tables        []*table
	ChangeLibrary string
	// Site has no name in a group of one site.
	Site config.SiteColumn
	// Source and Target are the addresses for the config. Neither holds a password.
	Source, Target string

	// mysql holds the existing tables that were matched, and is nil if MySQL was not read.
	mysql *catalog.Target
	// unused names the others.
	unused []string
}

var cannotHoldS001 = regexp.MustCompile(`INT|\([0-3]\)`)

// SiteID is an id that the site column can hold.
func (d *draft) SiteID() string {
	if cannotHoldS001.MatchString(d.Site.Type) {
		return "1"
	}
	return "S001"
}

// table is an entry of the config. Its optional fields are empty for the default.
type table struct {
	catalog.Table
	Target, ChangeTable string
	// Timestamp, EntryType and Sequence are what the change table, if it was seen, has in place of the group's.
	Timestamp, EntryType, Sequence string
	Renamed                        []rename
	Excluded                       []exclusion
	// LeftOut says why the entry is commented out.
	LeftOut  string
	NeedsKey bool

	// uncaptured is true if a live site lacks the change table.
	uncaptured bool
	// existing is the MySQL table that was matched, and refused what generation first had against it.
	existing *catalog.TargetTable
	refused  []string
}

type rename struct{ Column, Target string }

type exclusion struct {
	Column, Reason string
	// refused is true if generation gave the reason.
	refused bool
}

func newDraft(o Options, tables []catalog.Table) *draft {
	d := &draft{Module: modulePath(o.Dir), Capture: o.Capture, Shape: o.Shape, NoSequence: o.NoSequence,
		ChangeLibrary: o.ChangeLibrary, Site: config.SiteColumn{Name: cmp.Or(o.SiteColumn, defaultSiteColumn), Type: "VARCHAR(32)"}}
	if strings.EqualFold(o.SiteColumn, "none") {
		d.Site = config.SiteColumn{}
	}
	source := &catalog.Source{Tables: tables}
	source.Sort()
	targets, changeTables := names{}, names{}
	for _, found := range source.Tables {
		if d.isChangeTable(source, &found) {
			continue
		}
		t := &table{Table: found}
		d.Tables = append(d.Tables, t)
		if len(t.Keys) == 0 {
			t.LeftOut, t.NeedsKey = "it has no unique key on NOT NULL columns", true
		}
		// Tables of two libraries can share a name; their MySQL and change tables cannot.
		t.Target = targets.claim(strings.ToLower(t.Name), strings.ToLower(t.Library))
		t.ChangeTable = changeTables.claim(t.Name, t.Library)
		if t.ChangeTable == "" && o.Capture == "liveaudit" {
			t.uncaptured = !d.adoptChangeTable(t, source) && o.Source != nil
		}
	}
	d.Library = groupLibrary(d.Tables)
	return d
}

// groupLibrary is also the library of DDL that names none, so the default
// wins if it is in use. Otherwise it is the one that holds the most tables.
func groupLibrary(tables []*table) string {
	if len(tables) == 0 || slices.ContainsFunc(tables, func(t *table) bool { return t.Library == defaultLibrary }) {
		return defaultLibrary
	}
	counts, best := map[string]int{}, tables[0].Library
	for _, t := range tables {
		if counts[t.Library]++; counts[t.Library] > counts[best] {
			best = t.Library
		}
	}
	return best
}

// renameClashes moves a column out of the way of the site's, or of an earlier
// one whose name differs only in case.
func (t *table) renameClashes(site string) {
	targets := names{strings.ToLower(site): true}
	var clashes []string
	for _, c := range t.Columns {
		if targets[strings.ToLower(c.Name)] {
			clashes = append(clashes, c.Name)
		}
		targets[strings.ToLower(c.Name)] = true
	}
	for _, name := range clashes {
		t.Renamed = append(t.Renamed, rename{name, targets.claim(strings.ToLower(name), "source")})
	}
}

// names is a set of names that are taken.
type names map[string]bool

// claim takes name and gives "", or takes and gives a name with the prefix if name is taken.
func (taken names) claim(name, prefix string) string {
	if !taken[name] {
		taken[name] = true
		return ""
	}
	free := prefix + "_" + name
	for n := 2; taken[free]; n++ {
		free = prefix + "_" + name + "_" + strconv.Itoa(n)
	}
	taken[free] = true
	return free
}

// target is the name of the MySQL table.
func (t *table) target() string { return cmp.Or(t.Target, strings.ToLower(t.Name)) }

func (d *draft) uncaptured() int {
	return len(slices.DeleteFunc(d.replicated(), func(t *table) bool { return !t.uncaptured }))
}

func (d *draft) replicated() []*table {
	return slices.DeleteFunc(slices.Clone(d.Tables), func(t *table) bool { return t.LeftOut != "" })
}

// warnings names everything that is not replicated as the defaults would have it.
func (d *draft) warnings() []string {
	var warnings []string
	for _, t := range d.Tables {
		add := func(format string, args ...any) {
			warnings = append(warnings, oneLine(fmt.Sprintf("table %s.%s ", t.Library, t.Name)+fmt.Sprintf(format, args...)))
		}
		switch {
		case t.NeedsKey:
			add("is left out: %s. To replicate it, uncomment it in %s, name the columns that identify a row in \"key: [COLUMN, ...]\", and run \"ccdgen introspect\"", t.LeftOut, configFile)
			continue
		case t.LeftOut != "" && t.existing != nil:
			add("is left out: %s. Then uncomment it in %s, and run \"ccdgen introspect\"", t.LeftOut, configFile)
			continue
		case t.LeftOut != "":
			add("is left out: %s", t.LeftOut)
			continue
		}
		switch {
		case t.existing != nil:
		case d.mysql != nil:
			add("matches no MySQL table, so \"setup\" will create %s. To use one that exists, give it \"target: NAME\" in %s, and run \"ccdgen introspect\"", t.target(), configFile)
		case t.Target != "":
			add("is written to the MySQL table %s, since another table has its name", t.Target)
		}
		if t.uncaptured {
			add("has no change table %s.%s; \"setup --print-source\" prints the SQL that creates it", d.ChangeLibrary, t.Name)
		}
		if t.ChangeTable != "" && t.ChangeTable != t.SystemName {
			add("is read from the change table %s.%s, since another table has its name", d.ChangeLibrary, t.ChangeTable)
		}
		if t.Sequence == "none" {
			add("is read by timestamp, since its change table has no identity column")
		}
		for _, r := range t.Renamed {
			if t.existing == nil {
				add("has a column %s, which becomes %s in MySQL", r.Column, r.Target)
			}
		}
		for _, e := range t.Excluded {
			add("is replicated without its column %s: %s", e.Column, e.Reason)
		}
	}
	if missing := d.uncaptured(); missing > 0 && missing == len(d.replicated()) {
		warnings = append(warnings, fmt.Sprintf("%s holds none of the change tables; if they are elsewhere, start again with --change-library", d.ChangeLibrary))
	}
	if len(d.replicated()) == 0 {
		warnings = append(warnings, "no table is replicated yet; the module builds, and has no jobs")
	}
	return warnings
}
