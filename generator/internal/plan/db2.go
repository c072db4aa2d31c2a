package plan

import (
	"fmt"
	"slices"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// Values are selected as text in a fixed format, and text in a cast that is
// wider than the column, because ODBC drivers turn decimals into floats, put
// dates in a time zone and size their buffers by characters.
//
// A value that Db2 for i cannot convert may arrive as NULL, with no warning. So a true
// NULL is selected as a word, and the runtime takes any NULL that arrives for a bad value.

const (
	// nullWord is no number or date, and lacks the full stop of a text.
	nullWord = "'NULL'"
	// maxSelectList is Db2 for i's 32,766 bytes, less what it sets aside in a
	// row that has varying columns and large objects.
	maxSelectList = 32766 - 100
	maxVarChar    = 32739
	// lobWidth is what a large object takes of a row.
	lobWidth = 32
	// timestampText holds a timestamp with 12 fractional digits.
	timestampText = "CHAR(32)"
)

// Declared is the column's type in Db2's DDL.
func (c *Column) Declared() string { return declared(c.Column) }

func declared(c catalog.Column) string {
	switch c.Type {
	case catalog.Char, catalog.VarChar, catalog.Graphic, catalog.VarGraphic, catalog.Clob, catalog.DBClob:
		return stringType(c.Type, c.Length, c.CCSID)
	case catalog.Binary, catalog.VarBinary, catalog.Blob, catalog.DecFloat:
		return fmt.Sprintf("%s(%d)", c.Type, c.Length)
	case catalog.Decimal, catalog.Numeric:
		return fmt.Sprintf("%s(%d, %d)", c.Type, c.Length, c.Scale)
	case catalog.Timestamp:
		return fmt.Sprintf("TIMESTAMP(%d)", c.Scale)
	}
	if c.Scale > 0 { // SQL cannot declare a scaled binary
		return fmt.Sprintf("DECIMAL(%d, %d)", c.Length, c.Scale)
	}
	return string(c.Type)
}

func stringType(t catalog.Type, length, ccsid int) string {
	switch {
	case ccsid == 0:
		return fmt.Sprintf("%s(%d)", t, length)
	case ccsid == catalog.BitData && (t == catalog.Char || t == catalog.VarChar):
		return fmt.Sprintf("%s(%d) FOR BIT DATA", t, length)
	}
	return fmt.Sprintf("%s(%d) CCSID %d", t, length, ccsid)
}

func cast(expression, to string) string { return "CAST(" + expression + " AS " + to + ")" }

// relabel gives the bytes of a string another CCSID. Going through bit data
// keeps Db2 from converting them.
func (c *Column) relabel(expression string, from, to int) string {
	if from == to {
		return expression
	}
	if from != catalog.BitData && to != catalog.BitData {
		expression = cast(expression, stringType(c.Type, c.Length, catalog.BitData))
	}
	return cast(expression, stringType(c.Type, c.Length, to))
}

// Wire names the runtime's constant for how the column is selected and bound.
func (c *Column) Wire() string {
	switch {
	case c.stored == textKind && !c.is(catalog.DecFloat):
		return "Text"
	case c.stored == bytesKind:
		return "Binary"
	}
	return "Plain"
}

// utf8Bytes is the most bytes that a text value takes in UTF-8.
func (c *Column) utf8Bytes() int {
	if c.ccsid() == 1208 || c.is(catalog.DecFloat) {
		return c.length()
	}
	if c.isGraphic() && (c.ccsid() == 16684 || c.ccsid() == 4933) {
		// One code can be a character outside the Basic Multilingual Plane, or in 16684 two inside it.
		return 6 * c.Length
	}
	return 3 * c.Length
}

// wireType is the type that the column is cast to, and the bytes that it takes of a row.
func (c *Column) wireType() (name string, width int) {
	const overhead = 3 // a length and the full stop
	if c.Role == numberRole {
		return "BIGINT", 8
	}
	lob := c.lob || c.isLOB()
	switch c.stored {
	case textKind:
		switch {
		case c.is(catalog.DecFloat):
			return stringType(catalog.VarChar, decFloatLength, 0), decFloatLength + overhead
		case lob:
			return stringType(catalog.Clob, max(c.utf8Bytes(), 2*c.Length), 1208), lobWidth
		case c.isGraphic():
			return stringType(catalog.VarChar, c.utf8Bytes(), 1208), c.utf8Bytes() + overhead
		}
		// Without its CCSID the cast might take the job's, and lose characters.
		return stringType(catalog.VarChar, 2*c.Length, c.ccsid()), 2*c.Length + overhead
	case bytesKind:
		if lob {
			return stringType(catalog.Blob, c.Length, 0), lobWidth
		}
		return stringType(c.Type, c.Length, c.ccsid()), c.Length + overhead
	case decimalKind:
		// A sign, a leading zero and a point. A scaled binary can hold more than it declares.
		width = max(c.Length, integerDigits[c.Type]) + 3
		return stringType(catalog.Char, width, 0), width
	case floatKind:
		return "DOUBLE", 8
	case boolKind:
		return "SMALLINT", 2
	case dateKind:
		return "CHAR(10)", 10
	case timeKind:
		return "CHAR(8)", 8
	case timestampKind:
		return timestampText, 32
	}
	if c.MarksNull() {
		return "CHAR(20)", 20
	}
	return string(c.Type), integerBits[c.Type] / 8
}

// MarksNull reports whether the column's NULL is selected as nullWord. That of the others
// needs no mark, since their values are selected as they are stored.
func (c *Column) MarksNull() bool {
	switch c.stored {
	case textKind, decimalKind, dateKind, timeKind, timestampKind:
		return c.Role != numberRole
	}
	return c.stored == integerKind && c.inView && c.Nullable
}

// width is the bytes that the column takes of a select list.
func (c *Column) width() int {
	if c.MarksNull() && c.Wire() == "Plain" && !c.mayBeInvalid() {
		return c.valueWidth() + 2 // beside nullWord, it has a length
	}
	return c.valueWidth()
}

func (c *Column) valueWidth() int {
	_, width := c.wireType()
	if c.mayBeInvalid() {
		return max(width, c.invalidWidth())
	}
	return width
}

// SelectNull stands in for the column in a select list.
func (c *Column) SelectNull() string {
	name, _ := c.wireType()
	return cast("NULL", name)
}

// Of is the column of the table with the given correlation name.
func (c *Column) Of(table string) string {
	if c.Role == numberRole && c.SQL == "" {
		return "RRN(" + table + ")"
	}
	return table + "." + c.SQL
}

// Select reads the column of the table with the given correlation name.
func (c *Column) Select(table string) string {
	if c.Role == numberRole {
		return cast(c.Of(table), "BIGINT")
	}
	expression, lacking := c.selectStored(c.Of(table)), c.SelectNull()
	if c.MarksNull() {
		expression, lacking = c.selectMarked(c.Of(table)), nullWord
	}
	if c.rule.Optional {
		return fmt.Sprintf("/*optional %s else %s*/%s/*end*/", c.Field, lacking, expression)
	}
	return expression
}

// selectMarked gives x, or nullWord for NULL.
func (c *Column) selectMarked(x string) string {
	if c.mayBeInvalid() {
		to, _ := c.wireType()
		return c.selectNumber(x, to)
	}
	return fmt.Sprintf("CASE WHEN %s IS NULL THEN %s ELSE %s END", x, nullWord, c.selectStored(x))
}

func (c *Column) selectStored(x string) string {
	to, _ := c.wireType()
	x = c.relabel(x, c.CCSID, c.ccsid())
	switch {
	case c.Wire() == "Text" && c.isFixed():
		return cast("RTRIM("+x+")", to) + " || '.'"
	case c.Wire() == "Text":
		return cast(x, to) + " || '.'"
	case c.stored == integerKind && !c.MarksNull(), c.stored == bytesKind && !c.lob:
		return x
	case c.stored == dateKind, c.stored == timeKind:
		return "CHAR(" + x + ", ISO)"
	}
	return cast(x, to)
}

// Bind is the column's marker, typed like the column so that Db2 uses its index.
func (c *Column) Bind() string {
	marker := ":" + c.Field
	switch {
	case c.ccsid() != c.CCSID:
		return c.relabel(cast(marker, stringType(c.Type, c.Length, c.ccsid())), c.ccsid(), c.CCSID)
	case c.is(catalog.Boolean):
		return cast(cast(marker, "SMALLINT"), "BOOLEAN")
	case c.is(catalog.Numeric):
		return cast(marker, fmt.Sprintf("DECIMAL(%d, %d)", c.Length, c.Scale))
	}
	return cast(marker, c.Declared())
}

// fitSelectList turns the widest strings into large objects until an image,
// and reserved bytes beside it, fit in a select list. It reports whether they do.
func fitSelectList(columns []*Column, reserved int) bool {
	total := reserved + len(columns)/8 // a bit for each NULL
	for _, c := range columns {
		total += c.width()
	}
	widest := slices.SortedStableFunc(slices.Values(columns), func(a, b *Column) int { return b.width() - a.width() })
	for _, c := range widest {
		width := c.width()
		if (total > maxSelectList || width > maxVarChar) && width > lobWidth && c.Key == 0 && c.Wire() != "Plain" {
			c.lob, total = true, total-width+lobWidth
		}
	}
	return total <= maxSelectList
}
