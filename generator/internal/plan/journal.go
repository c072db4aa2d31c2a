package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// Journal is the plan of capture kind journal.
type Journal struct {
	// Library and Name are the journal's.
	Library, Name  string
	ExcludeJobs    []string
	KeepRolledBack bool
	StopAlone      bool
	// Unread names the columns that are read from the table, since no record image gives them.
	Unread []string
	// First is true for the table whose package holds the journal's SQL.
	First bool
	// Fields are all of the record's, replicated or not.
	Fields []RecordField
	// Length is the record's, or 0 if it is not known.
	Length int
	// ImageSize is set for the first table: the length of the journal's longest record, or 0 if one fits no cast.
	ImageSize int
}

// longestCast leaves room for an entry's other columns in a row of 32,766 bytes. Its null indicators may take 16,000.
const longestCast = 16000

// RecordField is a field of a record image. Of its Length and CCSID, only what
// the decoder depends on is set.
type RecordField struct {
	catalog.Column
	// Call is the method of journal.Record that reads it. It is empty after SkipRest.
	Call string
	// Optional is the field's name in Row, if a site may lack it.
	Optional string
}

var (
	// journalCCSIDs are those that journal.Record reads in CHAR and VARCHAR.
	journalCCSIDs = []int{
		37, 273, 277, 278, 280, 284, 285, 297, 500, 871, 1047, 1140, 1141, 1142, 1143, 1144, 1145, 1146, 1147, 1148, 1149, 1208,
		420, 424, 838, 870, 875, 1025, 1026, 1112, 1122, 1123, 1130, 1153, 1154, 1155, 1156, 1157, 1158, 1160, 1164, 4971,
		930, 933, 935, 937, 939, 1364, 1388, 1399, 5026, 5035, // mixed
		290, 833, 836, 1027, 5123, 13121, 13124, 28709, // their single-byte halves
	}
	// doubleByteCCSIDs are the EBCDIC ones that it reads in GRAPHIC and VARGRAPHIC.
	doubleByteCCSIDs = []int{300, 834, 835, 837, 4396, 4930, 4933, 16684}

	recordDates = map[string]string{
		"": "YYYY-MM-DD", "JIS": "YYYY-MM-DD", "USA": "MM/DD/YYYY", "EUR": "DD.MM.YYYY",
		"MDY": "MM/DD/YY", "DMY": "DD/MM/YY", "YMD": "YY/MM/DD", "JUL": "YY/DDD",
	}

	// objectName takes any letter, since $, # and @ are letters in some CCSIDs.
	objectName = regexp.MustCompile(`^[\pL$#@£§][\pL0-9$#@£§_.]{0,9}$`)
)

func (t *Table) planJournal() {
	settings := t.config.Capture.Journal
	j := &Journal{ExcludeJobs: settings.ExcludeJobs, KeepRolledBack: settings.KeepRolledBack}
	// No reconcile could give a history the changes that the job has passed over.
	j.StopAlone = settings.StopAlone && t.config.History.Target == ""
	j.Library, j.Name = t.config.JournalFor(t.Source.Journal.Library, t.Source.Journal.Name)
	// No package has a full stop in its name, so no other job can have this one.
	t.Journal, t.Set = j, t.Group.Name+"."+strings.ToLower(j.Library+"."+j.Name)
	j.First = !slices.ContainsFunc(t.earlier(), func(other *Table) bool { return other.Set == t.Set })

	if !objectName.MatchString(j.Name) || j.Library != t.Source.Library && !objectName.MatchString(j.Library) {
		t.refuse("", "journal %s/%s is not named by two system names of up to 10 characters; give library and name apart", j.Library, j.Name)
	}
	for _, job := range j.ExcludeJobs {
		if !objectName.MatchString(strings.TrimSuffix(job, "*")) {
			t.refuse("", "%q in exclude_jobs is no job name; give the name alone, without number and user, or its start and *", job)
		}
	}
	if t.Source.View {
		t.refuse("", "is a view or a logical file, which has no journal entries of its own; name the table that holds the data, or use capture kind scan")
	}
	if !fitSelectList(t.Columns, 0) {
		t.refuse("", "its columns are too wide for one select list; exclude some")
	}
	t.planRecord()
	t.planImageSize()
}

// planImageSize makes the cast in the journal's SQL hold this table's records too.
func (t *Table) planImageSize() {
	size := t.Journal.Length
	if size > longestCast {
		size = 0
	}
	if t.Journal.First {
		t.Journal.ImageSize = size
		return
	}
	earlier := t.earlier()
	first := earlier[slices.IndexFunc(earlier, func(other *Table) bool { return other.Set == t.Set })].Journal
	if size == 0 || first.ImageSize > 0 && size > first.ImageSize {
		first.ImageSize = size
	}
}

func (t *Table) planRecord() {
	j := t.Journal
	// unsized is the first field whose size in the record is not known.
	var unsized *Column
	for _, c := range t.all {
		if c.Role != "" {
			continue // the entry has it, and not the record
		}
		f := RecordField{Column: c.Column}
		size, call, problem := c.inRecord()
		read := c.kind != noKind
		if unsized != nil {
			size = 0
			problem = fmt.Sprintf("follows %s %s, whose size in a journal entry is not documented, so it cannot be found there", unsized.Type, unsized.Name)
		}
		switch {
		case c.kind == refusedKind:
		case read && problem != "":
			f.Call = fmt.Sprintf("Unread(%d)", size)
			t.readFromTable(c, problem)
		case read:
			f.Call = call
		case unsized != nil && !unsized.Optional():
		case size == 0:
			f.Call = "SkipRest()"
		default:
			f.Call = fmt.Sprintf("Skip(%d)", size)
		}
		if read && c.Optional() {
			f.Optional = c.Field
		}
		if size == 0 && unsized == nil {
			unsized = c
		}
		if !read {
			f.CCSID = 0
		}
		if own, _, _ := c.inRecord(); own == 0 || integerBits[c.Type] > 0 || c.is(catalog.DecFloat) {
			f.Length = 0
		}
		j.Fields, j.Length = append(j.Fields, f), j.Length+size
	}
	if unsized != nil {
		j.Length = 0
	}
}

// readFromTable is for a column whose value no record image gives, for the reason why.
func (t *Table) readFromTable(c *Column, why string) {
	t.Journal.Unread = append(t.Journal.Unread, c.Name)
	switch {
	case t.config.History.Target != "":
		t.refuse(c.Name, "%s, and a history cannot take the table's later value for it; exclude the column, or use another capture kind", why)
	case c.Key > 0:
		t.warn(c.Name, "%s; it is in the key, so every change reconciles the whole table; to spare that, give the table record_number", why)
	}
}

// inRecord gives the bytes that the column takes of a record image, or 0 if that
// is not known, and either the call that reads it or why none does.
func (c *Column) inRecord() (size int, call, problem string) {
	varying := ""
	if c.is(catalog.VarChar, catalog.VarBinary, catalog.VarGraphic) {
		size, varying = 2, "Var"
	}
	undecoded := fmt.Sprintf("%s cannot be decoded from a journal entry", c.Type)
	switch c.Type {
	case catalog.Char, catalog.VarChar, catalog.Binary, catalog.VarBinary:
		size += c.Length
		switch {
		case c.is(catalog.Binary, catalog.VarBinary) || c.ccsid() == catalog.BitData:
			return size, fmt.Sprintf("%sBinary(%d)", varying, c.Length), ""
		case slices.Contains(journalCCSIDs, c.ccsid()):
			return size, fmt.Sprintf("%sChar(%d, %d)", varying, c.Length, c.ccsid()), ""
		}
		return size, "", fmt.Sprintf("CCSID %d cannot be decoded from a journal entry", c.ccsid())
	case catalog.Graphic, catalog.VarGraphic:
		size += 2 * c.Length
		switch {
		case c.ccsid() == 1200 || c.ccsid() == 13488:
			return size, fmt.Sprintf("%sGraphic(%d)", varying, c.Length), ""
		case slices.Contains(doubleByteCCSIDs, c.ccsid()):
			return size, fmt.Sprintf("%sDoubleByte(%d, %d)", varying, c.Length, c.ccsid()), ""
		}
		return size, "", fmt.Sprintf("graphic CCSID %d cannot be decoded from a journal entry", c.ccsid())
	case catalog.SmallInt, catalog.Integer, catalog.BigInt:
		size = integerBits[c.Type] / 8
		return size, fmt.Sprintf("Integer(%d, %d)", size, c.Scale), ""
	case catalog.Decimal:
		return c.Length/2 + 1, fmt.Sprintf("Packed(%d, %d)", c.Length, c.Scale), ""
	case catalog.Numeric:
		return c.Length, fmt.Sprintf("Zoned(%d, %d)", c.Length, c.Scale), ""
	case catalog.Real:
		return 4, "Float(4)", ""
	case catalog.Double:
		return 8, "Float(8)", ""
	case catalog.Boolean:
		return 1, "Boolean()", ""
	case catalog.Date:
		if layout := recordDates[c.Format]; layout != "" {
			return len(layout), fmt.Sprintf("Date(%q)", layout), ""
		}
		return 0, "", fmt.Sprintf("date format *%s cannot be decoded from a journal entry", c.Format)
	case catalog.Time:
		if c.Format == "USA" {
			return 8, "", "time format *USA has no seconds in a journal entry"
		}
		return 8, "Time()", ""
	case catalog.Timestamp:
		return 19 + min(c.Scale, 1) + c.Scale, fmt.Sprintf("Timestamp(%d)", c.Scale), ""
	case catalog.DecFloat:
		if c.Length == 16 {
			return 8, "", undecoded
		}
		return 16, "", undecoded
	}
	return 0, "", undecoded
}
