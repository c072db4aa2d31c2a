package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// A record's member and its relative record number are columns like any other, but that
// the source has no field for them. They lead the table's columns and its key.

// The roles of those columns, as the runtime names them.
const (
	memberRole = "MemberName"
	numberRole = "RecordNumber"
)

// The feeds that can tell a change's record number, and its member.
var (
	numberFeeds = []string{"journal", "liveaudit", "sqlrep", "scan"}
	memberFeeds = []string{"journal", "liveaudit", "scan"}
)

var memberPattern = regexp.MustCompile(`^(?:[^\s"'*?]{1,10}|[^\s"'*?]{0,9}\*)$`)

// listPlaces gives those of the two columns that the configuration asks for.
func (t *Table) listPlaces(fields nameSet) (places []*Column) {
	c := t.config
	t.listMembers()
	if t.ByMember() {
		places = append(places, &Column{
			Column: catalog.Column{Name: "*MEMBER", Type: catalog.Char, Length: 10, CCSID: 37},
			Field:  fields.claim("Member", "MemberName"),
			Role:   memberRole,
			rule:   config.Column{Target: cmp.Or(c.MemberColumn, "member_name")},
		})
	} else if c.MemberColumn != "" {
		t.refuse("", "member_column has no effect unless members is all or a list; set that, or remove it")
	}
	if c.RecordNumber != "" {
		t.checkRecordNumber()
		places = append(places, &Column{
			Column: catalog.Column{Name: "*RRN", Type: catalog.BigInt},
			Field:  fields.claim("RRN", "RecordNumber"),
			Role:   numberRole,
			rule:   config.Column{Target: c.RecordNumber},
		})
	}
	return places
}

func (t *Table) listMembers() {
	c := t.config
	switch {
	case len(c.Members) == 0 && t.Source.Members > 1 && c.RecordNumber != "":
		t.refuse("", "has %d members, each with its own record numbers; set members to all, to a list, or to first", t.Source.Members)
	case len(c.Members) == 0 && t.Source.Members > 1:
		t.warn("", "has %d members, and only the first is replicated; set members to all or to a list, or to first and capture only that member", t.Source.Members)
	case slices.Equal(c.Members, []string{"FIRST"}):
		t.Members = []string{"*FIRST"}
	case slices.Equal(c.Members, []string{"ALL"}):
		t.Members = []string{"*"}
	case len(c.Members) > 0:
		t.Members = slices.Sorted(slices.Values(c.Members))
	}
	if !t.ByMember() {
		return
	}
	for _, name := range t.Members {
		if !memberPattern.MatchString(name) || hasControl(name) {
			t.refuse("", "members holds %q, which is no member's name; write all, first, or names of up to 10 characters, which may end in *", name)
		}
	}
	if t.Source.View {
		t.refuse("", "is a view, which has no members of its own; remove members")
	}
	if !slices.Contains(memberFeeds, c.Capture.Kind) {
		t.refuse("", "capture kind %s cannot tell which member a change is of; use one that can: %s", c.Capture.Kind, list(memberFeeds))
	}
}

// ByMember reports whether the table is read a member at a time, with the member in its key.
func (t *Table) ByMember() bool { return t.Members != nil && t.Members[0] != "*FIRST" }

// ByRecordNumber reports whether the relative record number identifies a row.
func (t *Table) ByRecordNumber() bool { return t.config.RecordNumber != "" }

func (t *Table) checkRecordNumber() {
	c := t.config
	if len(c.Key) > 0 {
		t.refuse("", "has both key and record_number, and only one can identify a row; remove the other")
	}
	if t.Source.View {
		t.refuse("", "is a view, which has no record numbers of its own; name the columns that identify a row with key: [...]")
	}
	if !slices.Contains(numberFeeds, c.Capture.Kind) {
		t.refuse("", "capture kind %s cannot know a record's number; name a key with key: [...], or use a kind that can: %s", c.Capture.Kind, list(numberFeeds))
	}
}

// refuseKeyless says what can identify the rows of a table that has no unique key.
func (t *Table) refuseKeyless() {
	const named = "has no unique key on NOT NULL columns; name the columns that identify a row with key: [...]"
	switch {
	case t.Source.View:
		t.refuse("", named)
	case slices.Contains(numberFeeds, t.config.Capture.Kind):
		t.refuse("", named+", or replicate it by record number with record_number: rrn")
	default:
		t.refuse("", named+". Capture kind %s cannot know a record's number, as these can: %s", t.config.Capture.Kind, list(numberFeeds))
	}
}

// checkRenumbering refuses a MySQL table that keeps anything with a row. After a
// renumbering the row holds another record, and that would stay behind.
func (t *Table) checkRenumbering() {
	g := t.Target
	if !t.ByRecordNumber() || g.renumberingWaived {
		return
	}
	var kept []string
	for _, c := range g.Own {
		if !c.Generated {
			kept = append(kept, "its column "+c.Name)
		}
	}
	for _, fk := range g.linked {
		if strings.EqualFold(fk.Parent, g.Name) {
			kept = append(kept, "the rows of "+fk.Table+" that refer to it")
		}
	}
	if len(kept) > 0 {
		t.refuse("", "a reorganize moves records to other numbers, and in MySQL's %s these would stay with the number: %s; name a key with key: [...], or accept that with waive: [renumbering]",
			g.Name, list(kept))
	}
}

// planIndex gives a table by record number an ordinary index on its DDS key, or on as much of it as MySQL takes.
func (t *Table) planIndex() {
	g := t.Target
	if !t.ByRecordNumber() || !g.Create {
		return
	}
	var index []*TargetColumn
	bytes := 0
	if g.Site != nil {
		index = append(index, g.Site)
		bytes = g.Site.dataBytes()
	}
	for _, name := range t.Source.Keyed {
		at := slices.IndexFunc(t.Mapped, func(c *Column) bool { return c == t.findColumn(name) })
		if at < 0 || t.Mapped[at].Target == nil {
			return
		}
		c := t.Mapped[at].Target
		bytes += c.dataBytes()
		if c.isLOB() || bytes > maxKeyBytes || len(index) == maxKeyColumns || slices.Contains(index, c) {
			return
		}
		index = append(index, c)
		g.Index = index
	}
}

// Read gives the columns that the table's own statements select, and ReadKey
// those of them that are in the key. The member is known from the alias.
func (t *Table) Read() []*Column { return withoutMember(t.Columns) }

// ReadKey is as Read.
func (t *Table) ReadKey() []*Column { return withoutMember(t.Key) }

func withoutMember(columns []*Column) []*Column {
	if len(columns) > 0 && columns[0].Role == memberRole {
		return columns[1:]
	}
	return columns
}

// From is what the table's own statements read: the table, or the alias of one of its members.
// No two members share an alias, so a plan that Db2 has kept never reads the wrong one.
func (t *Table) From() string {
	if t.ByMember() {
		return `QTEMP./*member*/"ccdgen ` + t.Package + ` *"`
	}
	return t.SQL
}

// placeColumn gives a record's number or member as a change table holds it, in the column found.
func (t *Table) placeColumn(c *Column, found catalog.Column) *Column {
	held := &Column{Column: found}
	isWhole := integerBits[held.Type] > 0 || held.is(catalog.Decimal, catalog.Numeric)
	switch {
	case c.Role == numberRole && (!isWhole || held.Scale > 0 || held.precision() < maxNumberDigits):
		t.refuse("", "%s in its change table is %s, which cannot hold every record number; make it DECIMAL(15, 0)", held.Name, held.Declared())
	case c.Role == memberRole && (!held.is(catalog.Char, catalog.VarChar) || held.Length < c.Length || held.CCSID == catalog.BitData):
		t.refuse("", "%s in its change table is %s, which cannot hold a member's name as text; make it CHAR(10)", held.Name, held.Declared())
	}
	copied := *c
	copied.Column = found
	copied.SQL = db2Name(found.Name)
	return &copied
}

// maxNumberDigits is what the greatest record number, 4,294,967,288, has.
const maxNumberDigits = 10

// changeTableColumn is the column that a new change table gets for a record's number or member.
func (c *Column) changeTableColumn(name string) catalog.Column {
	if c.Role == numberRole {
		return catalog.Column{Name: name, Type: catalog.Decimal, Length: 15}
	}
	return catalog.Column{Name: name, Type: c.Type, Length: c.Length, CCSID: c.CCSID}
}
