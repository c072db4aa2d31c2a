package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// LiveAudit is the plan of a table's change table. In its SQL, that table is C.
type LiveAudit struct {
	Library, Name string
	// SQL is the change table in Db2's SQL, and Index the index on its sequence.
	SQL, Index string
	// Timestamp, EntryType and Sequence are the audit columns. Without a
	// sequence in the configuration, Sequence is the one that Setup would add.
	Timestamp, EntryType, Sequence *Column
	// RecordNumber and Member name the audit columns for &CNTRRN and &MEMBER, if the table needs them.
	RecordNumber, Member string
	// BySequence and ByTimestamp say which forms are generated.
	BySequence, ByTimestamp bool
	// Indexed is true if the snapshot shows an index on the sequence.
	Indexed bool
	// Codes are the site's translations of entry types.
	Codes []Code
	// Columns and Key are the table's, with the types that the change table gives them.
	Columns, Key []*Column
}

// Code is a translated entry type.
type Code struct {
	Site, IBM string
}

// The timestamp form names its own columns with this prefix.
const extractPrefix = "CCDGEN_"

var entryTypes = strings.Fields("PT PX RR UB UP DL BR UR DR FD FB FI FP CR RS RE MD AY AZ RC RZ JM EJ RG")

func (t *Table) planLiveAudit() {
	capture := t.config.Capture
	a := &LiveAudit{
		Library:     capture.Library,
		Name:        capture.Table,
		BySequence:  capture.Sequence != "",
		ByTimestamp: capture.Sequence == "" || capture.SequenceOptional,
	}
	t.LiveAudit = a
	known := t.site.tables[qualifiedName{a.Library, a.Name}]
	if known != nil {
		a.Name = known.Name
	}
	a.SQL, a.Index = db2Table(a.Library, a.Name), db2Table(a.Library, a.Name+"_SEQ")
	t.Queue = a.SQL
	if !t.claimChangeTable(qualifiedName{a.Library, a.Name}) {
		return
	}
	t.planCodes()
	t.planAuditColumns(known)

	for _, c := range t.Columns {
		a.Columns = append(a.Columns, t.changeColumn(c, known))
	}
	for _, c := range t.Key {
		a.Key = append(a.Key, a.Columns[c.Position])
	}
	reserved := 64 + 2*a.EntryType.Length
	if a.ByTimestamp {
		reserved += 2 * a.TagLength()
		for _, c := range a.Key {
			reserved += c.width()
		}
	}
	t.fitExtract(a.Columns, reserved)
}

func (t *Table) planCodes() {
	codes := t.config.Capture.EntryTypes
	for _, site := range sortedKeys(codes) {
		switch ibm := codes[site]; {
		case !slices.Contains(entryTypes, ibm):
			t.refuse("", "entry_types translates %q to %q, which is not one of IBM's; use one of %s", site, ibm, list(entryTypes))
		case site == "" || site != strings.TrimSpace(site) || hasControl(site):
			t.refuse("", "entry_types has the code %q; write it without blanks around it", site)
		default:
			t.LiveAudit.Codes = append(t.LiveAudit.Codes, Code{site, ibm})
		}
	}
}

func (t *Table) planAuditColumns(known *catalog.Table) {
	a, capture := t.LiveAudit, t.config.Capture
	codeLength := 2
	for _, code := range a.Codes {
		codeLength = max(codeLength, len([]rune(code.Site)))
	}
	a.Timestamp = t.auditColumn(known, "timestamp", true,
		catalog.Column{Name: capture.Timestamp, Type: catalog.Timestamp, Scale: 6})
	a.EntryType = t.auditColumn(known, "entry_type", true,
		catalog.Column{Name: capture.EntryType, Type: catalog.Char, Length: codeLength, CCSID: 37})
	a.Sequence = t.auditColumn(known, "sequence", !a.ByTimestamp,
		catalog.Column{Name: cmp.Or(capture.Sequence, "AUD_SEQ"), Type: catalog.BigInt, Identity: true})

	if !a.Timestamp.is(catalog.Timestamp) {
		t.refuse("", "%s in its change table is %s; name a TIMESTAMP column in capture.timestamp", a.Timestamp.Name, a.Timestamp.Declared())
	}
	if !a.EntryType.is(catalog.Char, catalog.VarChar) {
		t.refuse("", "%s in its change table is %s; name a CHAR or VARCHAR column in capture.entry_type", a.EntryType.Name, a.EntryType.Declared())
	}
	if a.BySequence && !a.Sequence.Identity {
		t.refuse("", "%s in its change table is not an identity column, so it gives no safe order; set sequence: none, or name a new column and run: %s",
			a.Sequence.Name, a.alter("ADD COLUMN CCD_SEQ BIGINT GENERATED ALWAYS AS IDENTITY (ORDER)"))
	}
	audit := []string{a.Timestamp.Name, a.EntryType.Name, capture.Sequence}
	if t.ByRecordNumber() {
		audit = append(audit, capture.RecordNumber)
	}
	if t.ByMember() {
		audit = append(audit, capture.Member)
	}
	for _, c := range t.Columns {
		if slices.Contains(audit, c.Name) {
			t.refuse(c.Name, "has the name of an audit column of the change table; name another in capture, or exclude the column")
		}
		if a.ByTimestamp && strings.HasPrefix(c.Name, extractPrefix) {
			t.refuse(c.Name, "names that start with %s are the extract's own; exclude the column, or give the change table a sequence", extractPrefix)
		}
	}
	a.Indexed = known != nil && slices.ContainsFunc(known.Keys, func(k catalog.Key) bool {
		return slices.Equal(k.Columns, []string{a.Sequence.Name})
	})
}

// auditColumn gives the snapshot's column, or the one that the generated DDL makes.
func (t *Table) auditColumn(known *catalog.Table, setting string, required bool, column catalog.Column) *Column {
	if known != nil {
		definition := db2Name(column.Name) + " " + declared(column)
		if column.Identity {
			definition += " GENERATED ALWAYS AS IDENTITY (ORDER)"
		}
		if found := known.Column(column.Name); found != nil {
			column = *found
		} else if required {
			t.refuse("", "its change table has no column %s; correct capture.%s, or run: %s",
				column.Name, setting, t.LiveAudit.alter("ADD COLUMN "+definition))
		}
	}
	return &Column{Column: column, SQL: db2Name(column.Name)}
}

func (a *LiveAudit) alter(change string) string {
	return fmt.Sprintf("ALTER TABLE %s.%s %s", db2Name(a.Library), db2Name(a.Name), change)
}

// retype advises a type for the change table's column that holds c, and the changes that are queued.
func (a *LiveAudit) retype(c *Column, found *catalog.Column) string {
	const maxDigits = 63
	queued := &Column{Column: *found, rule: c.rule}
	queued.stored, _ = queued.storedKind() // a type that cannot be read has no kind
	both := *c
	switch {
	case c.stored != queued.stored:
	case c.stored == decimalKind:
		both.Scale = max(c.Scale, queued.Scale)
		both.Length = both.Scale + max(c.precision()-c.Scale, queued.precision()-queued.Scale)
	case c.stored == textKind:
		both.Length = max(c.Length, queued.Length)
	}
	set := "ALTER COLUMN " + c.SQL + " SET DATA TYPE "
	if queued.fitsIn(&both.Column) && (c.stored != decimalKind || both.Length <= maxDigits) {
		return "run: " + a.alter(set+both.Declared())
	}
	return "while the change table is empty, run: " + a.alter(set+c.Declared())
}

// changeColumn gives c as the change table stores it.
func (t *Table) changeColumn(c *Column, known *catalog.Table) *Column {
	a := t.LiveAudit
	switch capture := t.config.Capture; c.Role {
	case numberRole:
		held := t.auditColumn(known, "record_number", true, c.changeTableColumn(capture.RecordNumber))
		a.RecordNumber = held.Name
		return t.placeColumn(c, held.Column)
	case memberRole:
		held := t.auditColumn(known, "member", true, c.changeTableColumn(capture.Member))
		a.Member = held.Name
		return t.placeColumn(c, held.Column)
	}
	copied := *c
	if known == nil || c.kind == refusedKind {
		return &copied
	}
	switch found := known.Column(c.Name); {
	case found == nil && c.Optional():
	case found == nil:
		t.refuse(c.Name, "is not in the change table; exclude it, or capture it after: %s", a.alter("ADD COLUMN "+c.SQL+" "+c.Declared()))
	case !c.fitsIn(found):
		t.refuse(c.Name, "is %s, which the change table's %s cannot hold unchanged; %s",
			c.Declared(), declared(*found), a.retype(c, found))
	case c.Nullable && !found.Nullable:
		t.refuse(c.Name, "can be NULL, but not in the change table; run: %s", a.alter("ALTER COLUMN "+c.SQL+" DROP NOT NULL"))
	default:
		copied.Column = *found
	}
	return &copied
}

// SelectSequence reads the sequence as an integer.
func (a *LiveAudit) SelectSequence() string {
	if integerBits[a.Sequence.Type] == 0 {
		return cast("C."+a.Sequence.SQL, "BIGINT")
	}
	return "C." + a.Sequence.SQL
}

// SelectEntryType reads the entry type as text.
func (a *LiveAudit) SelectEntryType() string {
	c := a.EntryType
	if c.CCSID == catalog.BitData {
		return c.relabel("C."+c.SQL, c.CCSID, 37)
	}
	return "C." + c.SQL
}

// TimestampType is the type that a timestamp is bound as.
func (a *LiveAudit) TimestampType() string {
	return fmt.Sprintf("TIMESTAMP(%d)", max(a.Timestamp.Scale, 6))
}

// BeforeCodes lists the entry types of before images, in SQL.
func (a *LiveAudit) BeforeCodes() string { return a.codesOf("UB", "BR") }

// AfterCodes lists the entry types of after images, in SQL.
func (a *LiveAudit) AfterCodes() string { return a.codesOf("UP", "UR") }

func (a *LiveAudit) codesOf(ibm ...string) string {
	var quoted []string
	for _, code := range ibm {
		if !slices.ContainsFunc(a.Codes, func(c Code) bool { return c.Site == code }) {
			quoted = append(quoted, quoteText(code))
		}
	}
	for _, code := range a.Codes {
		if slices.Contains(ibm, code.IBM) {
			quoted = append(quoted, quoteText(code.Site))
		}
	}
	return cmp.Or(list(quoted), cast("NULL", "CHAR(2)"))
}

// Tag gives the pieces of a row's tag, which slashes join. HEX cannot fail on
// bad data, and keeps a slash in a key from being taken for one of those.
func (a *LiveAudit) Tag() []string {
	pieces := []string{cast("RRN(C)", "VARCHAR(15)"), "COALESCE(" + cast("C."+a.Timestamp.SQL, timestampText) + ", '')"}
	for _, c := range append([]*Column{a.EntryType}, a.Key...) {
		x := "C." + c.SQL
		if c.is(catalog.Boolean) {
			x = cast(x, "SMALLINT")
		}
		pieces = append(pieces, "COALESCE(HEX("+x+"), '')")
	}
	return pieces
}

// TagLength is more than any tag needs: one that was cut would never be pruned.
func (a *LiveAudit) TagLength() int {
	length := len("999999999999999/") + 32
	for _, c := range append([]*Column{a.EntryType}, a.Key...) {
		length += 1 + 2*max(3*c.Length+2, 32)
	}
	return length
}

// TimestampSuffix tells the timestamp form's files from the sequence form's, where there are both.
func (a *LiveAudit) TimestampSuffix() string {
	if a.BySequence {
		return "_by_timestamp"
	}
	return ""
}

// QueueBound is the sequence whose highest value the probe selects, or empty if some site may have none.
func (t *Table) QueueBound() string {
	if a := t.LiveAudit; a != nil && !a.ByTimestamp {
		return a.SelectSequence()
	}
	return ""
}
