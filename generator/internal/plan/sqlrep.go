package plan

import (
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// SQLRep is the plan of a CD or CCD table. In its SQL that table is C, and IBMSNAP_UOW is U.
type SQLRep struct {
	Library, Name, SQL string
	// Schema is the library of the control tables. UOW and PruneSet are two of them in Db2's SQL.
	Schema, UOW, PruneSet string
	// Join is the column that joins a CD table to IBMSNAP_UOW. It is empty for a CCD table.
	Join string
	// Log is the correlation name of the table that has the commits, and LogSQL that table.
	Log, LogSQL string
	// Transaction and User select what the tables know of a change's origin.
	Transaction, User string

	// Columns hold the new row, or the deleted one. Before hold an update's old
	// row, or only its key, or nothing.
	Columns, Before []*Column
	DeleteInsert    bool
	Prune           bool
	// ApplyQualifier and SetName are constants that name the set's row in IBMSNAP_PRUNE_SET, or empty.
	ApplyQualifier, SetName string
}

const (
	commitSeq      = "IBMSNAP_COMMITSEQ"
	uowID          = "IBMSNAP_UOWID"
	capturedNumber = "IBMQSQ_RRN"
	// maxSetName is the length of SET_NAME and APPLY_QUAL.
	maxSetName = 18
)

func (t *Table) planSQLRep() {
	capture, c := t.config.Capture, t.config.Capture.SQLRep
	r := &SQLRep{
		Library: capture.Library, Name: capture.Table, Schema: c.Schema, Prune: c.Prune, DeleteInsert: c.Updates == "delete_insert",
		UOW: db2Table(c.Schema, "IBMSNAP_UOW"), PruneSet: db2Table(c.Schema, "IBMSNAP_PRUNE_SET"),
	}
	known := t.site.tables[qualifiedName{r.Library, r.Name}]
	if known != nil {
		r.Name = known.Name
	}
	r.SQL = db2Table(r.Library, r.Name)
	t.SQLRep, t.Set = r, c.Set
	if c.ApplyQualifier != "" {
		r.ApplyQualifier, r.SetName = quoteText(c.ApplyQualifier), quoteText(strings.ToUpper(c.Set))
	}
	if !t.checkSQLRepSettings() || !t.claimChangeTable(qualifiedName{r.Library, r.Name}) {
		return
	}
	t.planSnapColumns(known)

	whole := t.needsWholeBefore() && !slices.ContainsFunc(t.Columns, func(column *Column) bool {
		return column.isLOB() || column.Role == "" && known != nil && known.Column(c.BeforePrefix+column.Name) == nil
	})
	for _, column := range t.Columns {
		if column.isLOB() {
			t.refuse(column.Name, "is a large object, which Capture does not copy into a change table; exclude the column")
			continue
		}
		if column.Role != "" {
			t.addSnapNumber(column, known)
			continue
		}
		r.Columns = append(r.Columns, t.snapColumn(column, column.Name, known, "register it, or exclude it"))
		if c.Updates == "before_image" && (whole || column.Key > 0) {
			name := c.BeforePrefix + column.Name
			if t.Source.Column(name) != nil {
				t.refuse(column.Name, "its before image %s has the name of another column; give the registration's sqlrep.before_prefix", name)
			}
			r.Before = append(r.Before, t.snapColumn(column, name, known,
				"correct sqlrep.before_prefix, or set sqlrep.updates to delete_insert or after_image, as the table is registered"))
		}
	}
	t.fitExtract(r.All(), controlBytes)
}

func (t *Table) checkSQLRepSettings() bool {
	c, before := t.config.Capture.SQLRep, len(t.planner.Refusals)
	if c.Type != "cd" && c.Type != "ccd" {
		t.refuse("", "sqlrep.type %q is unknown; use cd or ccd", c.Type)
	}
	switch c.Updates {
	case "before_image", "delete_insert":
	case "after_image":
		if t.ByRecordNumber() {
			break
		}
		t.warn("", "with updates: after_image, a change of key leaves the old row in MySQL until a repair; register it with before images if its keys can change")
	default:
		t.refuse("", "sqlrep.updates %q is unknown; use before_image, delete_insert or after_image", c.Updates)
	}
	if !packageName.MatchString(c.Set) || len(c.Set) > maxSetName {
		t.refuse("", "sqlrep.set %q must be a lower-case letter and then up to %d lower-case letters, digits or _", c.Set, maxSetName-1)
	}
	if len(c.ApplyQualifier) > maxSetName || hasControl(c.ApplyQualifier+c.Schema+c.BeforePrefix) {
		t.refuse("", "sqlrep.apply_qualifier has up to %d characters, and no name may hold a control character", maxSetName)
	}
	if c.ApplyQualifier != "" && c.Type == "ccd" {
		t.refuse("", "sqlrep.apply_qualifier holds back the pruning of CD tables, and nothing prunes a CCD table for you; remove it")
	}
	inSet := func(other *Table) bool {
		return other.config.Capture.Kind == "sqlrep" && other.config.Capture.SQLRep.Set == c.Set
	}
	for _, other := range t.Group.Tables {
		if !inSet(other) && (other.Package == c.Set || other.Set == c.Set) {
			t.refuse("", "sqlrep.set %q is also the name of the job of %s; choose another", c.Set, other.config.Name)
		}
	}
	first := t.Group.Tables[slices.IndexFunc(t.Group.Tables, inSet)].config
	if s := first.Capture.SQLRep; s.Type != c.Type || s.Schema != c.Schema || s.ApplyQualifier != c.ApplyQualifier {
		t.refuse("", "its sqlrep type, schema or apply_qualifier differs from that of %s, so the two have no common position; give it another sqlrep.set", first.Name)
	}
	return len(t.planner.Refusals) == before
}

// planSnapColumns goes by the snapshot where it has the change table, since releases differ in their IBMSNAP columns.
func (t *Table) planSnapColumns(known *catalog.Table) {
	r := t.SQLRep
	has := func(name string) bool { return known != nil && known.Column(name) != nil }
	user := func(table string) string { return cast(table+".IBMSNAP_AUTHID", "VARCHAR(384) CCSID 1208") }
	needed := []string{"IBMSNAP_INTENTSEQ", "IBMSNAP_OPERATION"}
	if t.config.Capture.SQLRep.Type == "cd" {
		if r.Join = uowID; known != nil && !has(uowID) {
			r.Join = commitSeq
		}
		r.Log, r.LogSQL, r.Transaction, r.User = "U", r.UOW, "U."+uowID, user("U")
		needed = append(needed, r.Join)
	} else {
		r.Log, r.LogSQL, r.Transaction, r.User = "C", r.SQL, "C."+commitSeq, cast("NULL", "VARCHAR(1)")
		if has(uowID) {
			r.Transaction = "C." + uowID
		}
		if has("IBMSNAP_AUTHID") {
			r.User = user("C")
		}
		needed = append(needed, commitSeq, "IBMSNAP_LOGMARKER")
	}
	if known == nil {
		return
	}
	for _, name := range needed {
		if !has(name) {
			t.refuse("", "its change table %s.%s has no column %s; correct capture.table or sqlrep.type", r.Library, r.Name, name)
		}
	}
	if slices.ContainsFunc(known.Keys, func(k catalog.Key) bool {
		return !slices.ContainsFunc(k.Columns, func(name string) bool { return strings.HasPrefix(name, "IBMSNAP_") })
	}) {
		t.refuse("", "its change table %s.%s is condensed, so it overwrites changes before they are read; name a CD table or a noncondensed CCD table", r.Library, r.Name)
	}
}

// addSnapNumber reads the record number, which no update changes, for both images.
func (t *Table) addSnapNumber(c *Column, known *catalog.Table) {
	r := t.SQLRep
	column := c.changeTableColumn(capturedNumber)
	switch {
	case known == nil || c.Role != numberRole:
	case known.Column(capturedNumber) == nil:
		t.refuse("", "its change table %s.%s has no column %s, so it cannot know a record's number; register the table with CAPRRN(*YES), or use a capture kind that can: journal, liveaudit, scan",
			r.Library, r.Name, capturedNumber)
	default:
		column = *known.Column(capturedNumber)
	}
	held := t.placeColumn(c, column)
	r.Columns = append(r.Columns, held)
	if t.config.Capture.SQLRep.Updates == "before_image" {
		r.Before = append(r.Before, held)
	}
}

// snapColumn gives c as the change table stores it under a name.
func (t *Table) snapColumn(c *Column, name string, known *catalog.Table, remedy string) *Column {
	copied := *c
	if known != nil && c.kind != refusedKind {
		switch found := known.Column(name); {
		case found == nil && c.Optional():
		case found == nil:
			t.refuse(c.Name, "the change table has no column %s; %s", name, remedy)
		case !c.fitsIn(found):
			t.refuse(c.Name, "is %s, which the change table's %s %s cannot hold unchanged; register the table again", c.Declared(), name, declared(*found))
		default:
			copied.Column, name = *found, found.Name
		}
	}
	copied.Name, copied.SQL = name, db2Name(name)
	return &copied
}

// All gives the columns that an extract reads, less the IBMSNAP columns.
func (r *SQLRep) All() []*Column { return slices.Concat(r.Columns, r.Before) }
