package plan

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// Trigger is the plan of the objects that capture a table's changes. In their
// SQL the change table is C, the subscribers are S, and a trigger's rows N and O.
type Trigger struct {
	Library, Name string
	// Schema, SQL and Subscribers are the library, the change table and
	// CDC_SUBSCRIBERS in Db2's SQL, and Literal is Name as a constant.
	Schema, SQL, Subscribers, Literal string
	// Latest, Consumed and History are the views.
	Latest, Consumed, History Db2Object
	// KeepsHistory is true if History is created.
	KeepsHistory bool
	Events       []Event

	// Columns hold the new row, or the deleted one. Before hold an update's
	// old row if WholeBefore, and otherwise its old key.
	Columns, Before []*CapturedColumn
	WholeBefore     bool
	// Key pairs each key column with its old value.
	Key []CapturedKey
	// Layout tells the rows of these triggers from those of another version.
	Layout string
	// TestsNumbers is true if the table has a packed or zoned column.
	TestsNumbers bool
}

// Db2Object is a view or a trigger.
type Db2Object struct {
	Name, SQL string
}

// Event is one trigger.
type Event struct {
	Db2Object
	// Verb is INSERT, UPDATE or DELETE, and Code its first letter.
	Verb, Code, Referencing string
	// Columns are those that it fills, each from one of Values.
	Columns, Values []string
	// Layout is the expression for CDC_LAYOUT. It ends in N or O if a number of that row was invalid.
	Layout string
}

// CapturedColumn is a column of the change table.
type CapturedColumn struct {
	*Column
	// Mark names the column where a statement may leave it out.
	Mark string
	// of is the application's column.
	of *Column
}

// CapturedKey is a key column in the change table, in Db2's SQL.
type CapturedKey struct {
	New, Old string
}

const (
	subscribersTable = "CDC_SUBSCRIBERS"
	beforePrefix     = "CDC_OLD_"
	maxDb2Name       = 128
	maxDb2Columns    = 8000
	// maxOptional is what CDC_LAYOUT has room for beside Layout and the mark for an invalid number.
	maxOptional = 21
)

var controlColumns = wordSet("CDC_SEQ CDC_SUBSCRIBER CDC_TS CDC_OP CDC_USER CDC_LAYOUT CDC_PLACE")

func (t *Table) planTrigger() {
	capture := t.config.Capture
	object := func(name string) Db2Object { return Db2Object{name, db2Table(capture.Library, name)} }
	base := strings.TrimPrefix(capture.Table, "CDC_")
	g := &Trigger{
		Library: capture.Library, Name: capture.Table, Literal: quoteText(capture.Table),
		Schema: "/*lib*/" + db2Name(capture.Library), SQL: object(capture.Table).SQL, Subscribers: object(subscribersTable).SQL,
		Latest: object("VCDC_" + base), Consumed: object("VCL_" + base), History: object("HCDC_" + base),
		KeepsHistory: capture.Trigger.History,
	}
	t.Trigger, t.Queue = g, g.SQL
	if g.Name == subscribersTable || len(g.Latest.Name) > maxDb2Name-2 || hasControl(g.Library+g.Name) {
		t.refuse("", "its change table cannot be named %s; name another with capture: {table: ...}", g.Name)
		return
	}
	for _, name := range []string{g.Name, g.Latest.Name, g.Consumed.Name, g.History.Name} {
		if !t.claimChangeTable(qualifiedName{g.Library, name}) {
			return
		}
	}
	t.warn("", "once capture has started, its delete trigger makes CLRPFM and CPYF MBROPT(*REPLACE) fail, and a TRUNCATE that ignores triggers is not captured; have such jobs use DELETE")
	if !t.planCapturedColumns() {
		return
	}
	g.Layout = layoutOf(t.Key, "") + layoutOf(t.Columns, fmt.Sprint(g.WholeBefore))
	g.TestsNumbers = slices.ContainsFunc(t.Columns, (*Column).mayBeInvalid)
	for _, verb := range []string{"INSERT", "UPDATE", "DELETE"} {
		g.Events = append(g.Events, g.event(object(g.Name+"_"+verb[:1]), verb))
	}
}

// planCapturedColumns keeps a whole old row only where something reads it: it doubles what an update writes.
func (t *Table) planCapturedColumns() bool {
	g, optional := t.Trigger, 0
	for _, c := range t.Columns {
		if controlColumns[c.Name] || strings.HasPrefix(c.Name, beforePrefix) {
			t.refuse(c.Name, "has a name that the change table needs for itself; exclude the column")
		}
		if c.Optional() {
			optional++
		}
	}
	if optional > maxOptional {
		t.refuse("", "has %d optional columns, and triggers allow %d; drop the rule from those that every site has", optional, maxOptional)
	}
	wanted := g.KeepsHistory || t.needsWholeBefore()
	fits := wanted && t.captureColumns(true)
	if !fits && !t.captureColumns(false) || !fitSelectList(t.Columns, 0) {
		t.refuse("", "its %d columns do not fit in the 32,766 bytes of a change table's row; exclude some", len(t.Columns))
		return false
	}
	if wanted && !fits {
		t.warn("", "two of its rows do not fit in one row of the change table, so an update keeps only its old key; exclude columns to keep the old values too")
	}
	return true
}

// captureColumns lays out the change table, and reports whether its row fits.
func (t *Table) captureColumns(whole bool) bool {
	g := t.Trigger
	g.Columns, g.Before, g.WholeBefore, g.Key = nil, nil, whole, make([]CapturedKey, len(t.Key))
	var all []*Column
	size := controlBytes
	add := func(list *[]*CapturedColumn, c *Column, name, mark string) {
		copied := *c
		copied.Name, copied.SQL, copied.checked = name, db2Name(name), true
		*list, all = append(*list, &CapturedColumn{&copied, mark, c}), append(all, &copied)
		size += copied.storedBytes()
	}
	for _, c := range t.Columns {
		add(&g.Columns, c, c.Name, c.Field)
		if !whole && c.Key == 0 {
			continue
		}
		old := beforePrefix + c.Name
		if len(old) > maxDb2Name {
			old = beforePrefix + fingerprint(c.Name) + fingerprint(old)
		}
		if add(&g.Before, c, old, "old_"+c.Field); c.Key > 0 && c.Key <= len(g.Key) {
			g.Key[c.Key-1] = CapturedKey{c.SQL, db2Name(old)}
		}
	}
	return size+len(all)/8 <= maxSelectList && len(all)+len(controlColumns) <= maxDb2Columns && fitSelectList(all, controlBytes)
}

// storedBytes is the most that the column takes of a table's row.
func (c *Column) storedBytes() int {
	const lengthPrefix = 2
	switch {
	case c.isLOB():
		return 2 * lobWidth
	case c.isGraphic():
		return 2*c.Length + lengthPrefix
	case c.stored == textKind || c.stored == bytesKind:
		return c.length() + lengthPrefix
	}
	return c.valueWidth()
}

func layoutOf(columns []*Column, more string) string {
	sum := crc32.NewIEEE()
	for _, c := range columns {
		_, _ = fmt.Fprintln(sum, c.Name, c.Declared(), c.Optional(), c.rule.Blank, more) // a hash never fails
	}
	return fmt.Sprintf("%04x", sum.Sum32()&0xFFFF)
}

func (g *Trigger) event(name Db2Object, verb string) Event {
	e := Event{Db2Object: name, Verb: verb, Code: verb[:1], Layout: quoteText(g.Layout)}
	var marks string
	fill := func(columns []*CapturedColumn, row string) {
		var tests []string
		for _, c := range columns {
			value, invalid := c.read(row)
			e.Columns, e.Values = append(e.Columns, c.SQL), append(e.Values, value)
			if invalid != "" {
				tests = append(tests, invalid)
			}
		}
		if len(tests) > 0 {
			marks += "\n    WHEN " + strings.Join(tests, "\n      OR ") + " THEN " + quoteText(row)
		}
	}
	switch verb {
	case "INSERT":
		e.Referencing = "NEW AS N"
		fill(g.Columns, "N")
	case "UPDATE":
		e.Referencing = "OLD AS O NEW AS N"
		fill(g.Columns, "N")
		fill(g.Before, "O")
	default:
		e.Referencing = "OLD AS O"
		fill(g.Columns, "O")
	}
	for _, c := range g.Columns {
		if c.Optional() {
			e.Layout += " || " + c.ifPresent("'+'", "'-'")
		}
	}
	if marks != "" {
		e.Layout += " || CASE" + marks + "\n    ELSE '' END"
	}
	return e
}

// read gives the column's value in a trigger. An invalid number would fail the
// application's own write, so it is stored as NULL or, if blank, by its rule.
// invalid is the test for one that no rule covers. Its row is read from the table again.
func (c *CapturedColumn) read(row string) (value, invalid string) {
	of := c.of
	field, null := row+"."+of.SQL, cast("NULL", of.Declared())
	if !of.mayBeInvalid() {
		return c.ifPresent(field, null), ""
	}
	readable := of.isNumber(field)
	value = "CASE WHEN " + readable + " THEN " + field
	if of.rule.Blank == "zero" {
		value += " WHEN " + isBlank(field) + " THEN 0"
	}
	value += " ELSE " + null + " END"
	if of.rule.Blank != "" {
		readable += " OR " + isBlank(field)
	}
	return c.ifPresent(value, null), c.ifPresent("NOT ("+readable+")", "1 = 0")
}

func (c *CapturedColumn) ifPresent(text, otherwise string) string {
	if !c.Optional() {
		return text
	}
	return fmt.Sprintf("/*optional %s else %s*/%s/*end*/", c.Field, otherwise, text)
}

// Stored gives the column's type as the catalog shows it once Declared has made it.
func (c *CapturedColumn) Stored() catalog.Column {
	stored := c.Column.Column
	if integerBits[c.Type] > 0 && c.Scale > 0 {
		stored.Type = catalog.Decimal
	}
	return stored
}

// All gives the change table's columns, less the control columns.
func (g *Trigger) All() []*CapturedColumn { return slices.Concat(g.Columns, g.Before) }

// Vacated gives each column's value in the row that stands for an update's old key.
func (g *Trigger) Vacated() []string {
	values := make([]string, len(g.Columns))
	for i, c := range g.Columns {
		values[i] = cast("NULL", c.Declared())
	}
	for _, c := range g.Before {
		values[c.Position] = "C." + c.SQL
	}
	return values
}
