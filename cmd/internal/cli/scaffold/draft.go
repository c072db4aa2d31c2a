package scaffold

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/generator/introspect"
	"github.com/ccdgen/ccdgen/runtime/mysql"
)

const (
	defaultLibrary       = "APPLIB"
	defaultChangeLibrary = "CCDLIB"
	defaultSiteColumn    = "site_id"
	defaultRecordNumber  = "rrn"
	defaultMemberColumn  = "member_name"
)

// draft is what the templates are filled from.
type draft struct {
	Module, Library string
	Capture, Shape  string
	NoSequence      bool
	// DDL holds paths below schemas/.
	DDL           []string
	Encoding      string
	Tables        []*table
	ChangeLibrary string
	// Site has no name in a group of one site.
	Site config.SiteColumn
	// Source and Target are the addresses for the config. Neither holds a password.
	Source, Target string
	// Access has paths from the module's folder.
	Access mysql.Access

	// mysql holds the existing tables that were matched and those that they refer to, and is nil if MySQL was not read.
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
	// AuditNumber and AuditMember are its columns for the record number and the member.
	AuditNumber, AuditMember string
	Renamed                  []rename
	Excluded                 []exclusion
	// RecordNumber and MemberColumn are the MySQL columns for them, if the table needs those.
	RecordNumber, MemberColumn string
	// LeftOut says why the entry is commented out.
	LeftOut  string
	NeedsKey bool
	// Guess is the reason for a Target that is only a guess, and Doubt names the tables among which none was chosen.
	Guess, Doubt string
	Stamps       stamps
	// Waives is true if the key's collation is accepted.
	Waives bool

	// skipped is set if the table is left out as a matter of course, and counts under that heading.
	skipped heading
	// keyRefused is what generation had against the table when it went by its unique key.
	keyRefused string
	// uncaptured is true if a live site lacks the change table.
	uncaptured bool
	// unjournaled is true if a live site names no journal for it, and its capture needs one.
	unjournaled bool
	// existing is the MySQL table that was matched, and refused what generation first had against it.
	existing *catalog.TargetTable
	refused  []string
	// references gives the table whose own ids a column of existing holds.
	references map[string]*catalog.TargetTable
	// matches has one for each column, given the site column. That is nil while none is chosen.
	matches []match
	site    *string
	// prefix starts the names of the file's fields, or is empty.
	prefix string
	// unplaced names the key's columns that go nowhere.
	unplaced []string
}

type rename struct {
	Column, Target string
	// Guess is the reason, if the names do not settle it.
	Guess  string
	Lookup *lookup
}

type exclusion struct {
	Column, Reason string
	// refused is true if generation gave the reason.
	refused bool
}

func newDraft(o Options, in input) *draft {
	d := &draft{Module: modulePath(o.Dir), Capture: o.Capture, Shape: o.Shape, NoSequence: o.NoSequence, Encoding: o.Encoding,
		ChangeLibrary: o.ChangeLibrary, Site: config.SiteColumn{Name: cmp.Or(o.SiteColumn, defaultSiteColumn), Type: "VARCHAR(32)"}}
	d.Access = accessFrom(o.Dir, o.Access)
	if strings.EqualFold(o.SiteColumn, "none") {
		d.Site = config.SiteColumn{}
	}
	source := &catalog.Source{Tables: in.tables}
	source.Sort()
	d.Library = cmp.Or(in.library, groupLibrary(source.Tables, o.ChangeLibrary))
	targets, changeTables := names{}, names{}
	for _, found := range source.Tables {
		if d.isChangeTable(source, &found) {
			continue
		}
		t := &table{Table: found}
		d.Tables = append(d.Tables, t)
		if in.references[introspect.Name{Library: t.Library, Table: t.Name}] {
			t.LeftOut, t.skipped = "it seems to be a field reference file, which holds no data", onlyFields
		}
		d.identifyRows(t)
		// Tables of two libraries can share a name; their MySQL and change tables cannot.
		t.Target = targets.claimInMySQL(strings.ToLower(t.Name), strings.ToLower(t.Library))
		if o.Capture != "journal" && o.Capture != "scan" {
			t.ChangeTable = changeTables.claim(t.Name, t.Library)
		}
		if o.Capture != "liveaudit" {
			continue
		}
		t.renameAuditColumns(o.NoSequence)
		if t.ChangeTable == "" {
			t.uncaptured = !d.adoptChangeTable(t, source) && o.Source != nil
		}
	}
	return d
}

// identifyRows adds the member and the record number, where a table's key does not tell its rows apart.
func (d *draft) identifyRows(t *table) {
	if t.Members > 1 {
		t.MemberColumn = t.freeColumn(defaultMemberColumn, d.Site.Name)
	}
	switch {
	case t.View && d.Capture != "scan":
		t.LeftOut, t.skipped = "it is a view, which only capture kind scan reads, by a key that you give it", unscanned
		t.NeedsKey = true
	case len(t.Keys) > 0:
	case t.View:
		t.LeftOut, t.NeedsKey = "it is a view, which has neither a unique key nor record numbers; give it a key", true
	default:
		t.RecordNumber = t.freeColumn(defaultRecordNumber, d.Site.Name)
	}
}

// key gives the source columns that identify a row. There are none if the record number does.
func (t *table) key() []string {
	if t.RecordNumber != "" || len(t.Keys) == 0 {
		return nil
	}
	return t.Keys[0].Columns
}

// groupLibrary is also the library of DDL that names none, so the default wins if it is
// in use. Otherwise it is the one that holds the most tables, change tables apart.
func groupLibrary(tables []catalog.Table, changeLibrary string) string {
	counts, best := map[string]int{}, defaultLibrary
	for _, t := range tables {
		if t.Library == defaultLibrary {
			return defaultLibrary
		}
		if counts[t.Library]++; t.Library != changeLibrary && counts[t.Library] > counts[best] {
			best = t.Library
		}
	}
	return best
}

// target is the name of the MySQL table.
func (t *table) target() string { return cmp.Or(t.Target, strings.ToLower(t.Name)) }

func (d *draft) uncaptured() int {
	return len(slices.DeleteFunc(d.replicated(), func(t *table) bool { return !t.uncaptured }))
}

func (d *draft) replicated() []*table {
	return slices.DeleteFunc(slices.Clone(d.Tables), func(t *table) bool { return t.LeftOut != "" })
}
