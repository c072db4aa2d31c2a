package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// These are the Go expressions of a column's codec. In them, d is a
// *value.Decoder and e a *value.Encoder.

// GoType is the type of the column's field.
func (c *Column) GoType() string {
	name := "string"
	switch c.kind {
	case bytesKind:
		name = "value.Bytes"
	case integerKind:
		name = fmt.Sprintf("int%d", integerBits[c.Type])
	case decimalKind:
		name = "value.Decimal"
	case floatKind:
		name = fmt.Sprintf("float%d", c.floatBits())
	case boolKind:
		name = "bool"
	case dateKind:
		name = "value.Date"
	case timeKind:
		name = "value.Time"
	case timestampKind:
		name = "value.Timestamp"
	}
	if c.null {
		return "value.Null[" + name + "]"
	}
	return name
}

func (c *Column) floatBits() int {
	if c.is(catalog.Real) {
		return 32
	}
	return 64
}

// RowUsesValue reports whether a field of Row has a type of package value.
func (t *Table) RowUsesValue() bool {
	return slices.ContainsFunc(t.Mapped, func(c *Column) bool {
		return c.null || !slices.Contains([]kind{textKind, integerKind, floatKind, boolKind}, c.kind)
	})
}

// CodecUsesStrings reports whether a SourceKey expression calls package strings.
func (t *Table) CodecUsesStrings() bool {
	return slices.ContainsFunc(t.Key, func(c *Column) bool { return c.stored == timeKind })
}

// CodecUsesStrconv reports whether a SourceKey expression calls package strconv.
func (t *Table) CodecUsesStrconv() bool {
	return slices.ContainsFunc(t.Key, func(c *Column) bool { return c.kind == integerKind })
}

func nullable(null bool, read string) string {
	if null {
		return "value.Nullable(d, " + read + ")"
	}
	return read
}

var blankRules = map[string]string{"zero": "BlankAsZero().", "null": "BlankAsNull()."}

// Decode reads the field from a source image: by its rules, then as its MySQL
// column's kind, and last within that column's limits or as its mask.
func (c *Column) Decode() string {
	if c.mask != nil {
		return c.decodeMasked()
	}
	return nullable(c.null, c.convert())
}

// convert is Decode for a value that is not NULL and has no mask.
func (c *Column) convert() string {
	read := "d." + c.firstSteps() + c.readCall()
	if c.rule.Decimals > 0 {
		read += fmt.Sprintf(".Implied(%d)", c.rule.Decimals)
	}
	switch _, scale := c.digits(); {
	case c.isSpelled():
		read += fmt.Sprintf(".Text(%d)", scale)
	case c.from == dateKind:
		read += ".Midnight()"
	}
	for _, l := range c.limits {
		switch {
		case l.method == "" || c.kind == integerKind:
		case l.arguments == "":
			read = fmt.Sprintf("d.%s(%s)", l.method, read)
		default:
			read = fmt.Sprintf("d.%s(%s, %s)", l.method, read, l.arguments)
		}
	}
	return read
}

// firstSteps tell the Decoder how to take the next cell. Each ends with its full stop.
func (c *Column) firstSteps() (steps string) {
	if c.rule.Date == "" {
		steps = blankRules[c.rule.Blank]
	}
	if c.Key == 0 && (c.trimsLeft() || c.isReadFromText() && c.rule.NullIf != nil) {
		steps += "TrimLeft()."
	}
	steps += c.nullSteps()
	if c.kind == integerKind && c.limits != nil {
		steps += c.limits[0].method + "(" + c.limits[0].arguments + ")."
	}
	return steps
}

// hasDigits reports whether the source's text is read as a number.
func (c *Column) hasDigits() bool {
	return c.stored == textKind && (c.rule.Decimals > 0 || c.from == textKind)
}

// readCall is the Decoder's method that takes the cell.
func (c *Column) readCall() string {
	switch r := c.rule; {
	case r.Date != "":
		return fmt.Sprintf("LegacyDate(%q)", r.Date)
	case r.Time != "":
		return fmt.Sprintf("LegacyTime(%q)", r.Time)
	case r.Flag != "":
		yes, no := c.flag()
		return fmt.Sprintf("Flag(%q, %q)", yes, no)
	case c.hasDigits() && c.Key > 0:
		return fmt.Sprintf("KeyDigits(value.%s, %d)", c.justified(), c.Length)
	case c.hasDigits() && r.Decimals > 0:
		return "Digits()"
	case c.hasDigits():
		return "Number()"
	case c.stored == textKind && c.Key > 0 && c.trimsLeft():
		return fmt.Sprintf("KeyTrimLeft(%d)", c.Length)
	case c.stored == textKind:
		return c.textCall(c.isFixed() || c.is(catalog.DecFloat) || c.trimsRight(), c.length())
	case c.stored == timestampKind && c.Key > 0:
		return fmt.Sprintf("KeyTimestamp(%d)", c.Scale)
	case c.stored == integerKind && (c.kind != integerKind || c.Masked()):
		return c.call(decimalKind, c.storedDigits(), 0)
	}
	return c.call(c.stored, c.precision(), c.Scale)
}

// Scan reads the field back from MySQL, whose column may hold more than the source's.
func (c *Column) Scan() string { return nullable(c.null, "d."+c.scanCall()) }

func (c *Column) scanCall() string {
	switch c.kind {
	case textKind:
		return c.textCall(false, 0)
	case timestampKind:
		return c.call(c.kind, 0, 6)
	}
	return c.call(c.kind, maxMySQLDigits+maxScale, maxScale)
}

// textCall drops trailing blanks wherever Db2 or MySQL ignores them: in pad,
// in a key, and in a MySQL CHAR or ENUM.
func (c *Column) textCall(padded bool, length int) string {
	if padded || c.Key > 0 || c.matched || c.Target.parsed.name == "char" || c.Target.parsed.name == "enum" {
		return fmt.Sprintf("Char(%d)", length)
	}
	return fmt.Sprintf("VarChar(%d)", length)
}

// call is the Decoder's method for a kind other than text.
func (c *Column) call(k kind, precision, scale int) string {
	switch k {
	case integerKind:
		return fmt.Sprintf("Int%d()", integerBits[c.Type])
	case decimalKind:
		return fmt.Sprintf("Decimal(%d, %d)", precision, scale)
	case floatKind:
		return fmt.Sprintf("Float%d()", c.floatBits())
	case boolKind:
		return "Bool()"
	case dateKind:
		return "Date()"
	case timeKind:
		return "Time()"
	case timestampKind:
		return fmt.Sprintf("Timestamp(%d)", scale)
	}
	return "Bytes()"
}

// Encode writes the field of the named row or key as a MySQL literal.
func (c *Column) Encode(of string) string {
	e, v := "e.", of+"."+c.Field
	if c.null {
		e, v = "e.NullUnless("+v+".Valid).", v+".V"
	}
	switch c.kind {
	case bytesKind:
		return e + "Bytes(" + v + ")"
	case integerKind:
		return e + "Int(" + c.widen("int64", v) + ")"
	case decimalKind:
		return fmt.Sprintf("%sDecimal(%s, %d)", e, v, c.Target.parsed.scale)
	case floatKind:
		return e + "Float(" + c.widen("float64", v) + ")"
	case boolKind:
		return e + "Bool(" + v + ")"
	case dateKind:
		return e + "Date(" + v + ")"
	case timeKind:
		return e + "Time(" + v + ")"
	case timestampKind:
		return fmt.Sprintf("%sTimestamp(%s, %d)", e, v, c.Target.parsed.size)
	}
	// MySQL would take another spelling of a member, and cut trailing blanks, without an error.
	switch m := c.Target.parsed; {
	case m.name == "enum":
		return e + "OneOf(" + v + ", " + goTexts(c.Target.members()) + ")"
	case m.isChar() && m.size < c.length():
		return fmt.Sprintf("%sMaxChars(%s, %d)", e, v, m.size)
	}
	return e + "Text(" + v + ")"
}

func (c *Column) widen(to, v string) string {
	if c.is(catalog.BigInt, catalog.Double) {
		return v
	}
	return to + "(" + v + ")"
}

// SourceKey is the field of the key k as text that Db2 can cast to the column's type.
func (c *Column) SourceKey() string {
	v := "k." + c.Field
	if c.zone != "" {
		v += fmt.Sprintf(".In(%q)", c.zone)
	}
	switch c.from {
	case dateKind:
		v += ".Date"
	case timestampKind:
		v += ".Midnight()"
	}
	if layout := c.rule.Date + c.rule.Time; layout != "" {
		return fmt.Sprintf("%s.Legacy(%q)", v, layout)
	}
	text := c.keyText(v)
	if c.rule.Decimals > 0 {
		text = fmt.Sprintf("value.Unimplied(%s, %d)", text, c.rule.Decimals)
	}
	if c.hasDigits() || c.trimsLeft() {
		text = fmt.Sprintf("value.%s.Pad(%s, %d)", c.justified(), text, c.Length)
	}
	return text
}

// keyText spells v, which is the key's field or, for a date or a timestamp, the source's value.
func (c *Column) keyText(v string) string {
	k := c.kind
	if c.from == dateKind || c.from == timestampKind {
		k = c.from
	}
	switch k {
	case bytesKind:
		return "string(" + v + ")"
	case integerKind:
		return "strconv.FormatInt(" + c.widen("int64", v) + ", 10)"
	case boolKind:
		return `map[bool]string{false: "0", true: "1"}[` + v + "]"
	case decimalKind, dateKind:
		return v + ".String()"
	case timeKind:
		return "strings.ReplaceAll(" + v + `.String(), ":", ".")`
	case timestampKind:
		return v + ".Db2()"
	}
	return v
}

// Rules says in words how the field differs from the column.
func (c *Column) Rules() string {
	var rules []string
	add := func(given bool, format string, args ...any) {
		if given {
			rules = append(rules, fmt.Sprintf(format, args...))
		}
	}
	r := c.Source().rule
	add(r.CCSID != 0, "read as CCSID %d", r.CCSID)
	add(r.Date != "", "a %s date", r.Date)
	add(r.Time != "", "a %s time", r.Time)
	add(r.Flag != "", "a %s flag", r.Flag)
	add(r.Blank != "", "%s if blank", r.Blank)
	add(r.Trim != "", "trimmed (%s)", r.Trim)
	add(r.NullIf != nil, "NULL if %s", strings.Join(c.Source().nullTexts(), " or "))
	add(r.Decimals > 0, "with %d implied decimals", r.Decimals)
	add(c.from != noKind, "as %s", kindNames[c.kind])
	add(c.zone != "", "in UTC from %s", c.zone)
	add(c.clear != nil, "masked by %s", c.maskName())
	add(r.Optional, "NULL at a site that lacks it")
	return list(rules)
}
