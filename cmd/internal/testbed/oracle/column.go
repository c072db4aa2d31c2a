package oracle

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// A cell is the one spelling that equal values have on both sides.
// null is not valid UTF-8, and bytes are spelled in hex, so it is no value's.
const null = "\xffNULL"

// kind is what a column means once it is mapped.
type kind int

const (
	kindText kind = iota
	kindBytes
	kindNumber
	kindReal
	kindDouble
	kindBool
	kindDate
	kindTime
	kindTimestamp
)

var kinds = map[catalog.Type]kind{
	catalog.Char: kindText, catalog.VarChar: kindText, catalog.Graphic: kindText, catalog.VarGraphic: kindText,
	catalog.Clob: kindText, catalog.DBClob: kindText,
	catalog.Binary: kindBytes, catalog.VarBinary: kindBytes, catalog.Blob: kindBytes, catalog.RowID: kindBytes,
	catalog.SmallInt: kindNumber, catalog.Integer: kindNumber, catalog.BigInt: kindNumber,
	catalog.Decimal: kindNumber, catalog.Numeric: kindNumber, catalog.DecFloat: kindNumber,
	catalog.Real: kindReal, catalog.Double: kindDouble, catalog.Boolean: kindBool,
	catalog.Date: kindDate, catalog.Time: kindTime, catalog.Timestamp: kindTimestamp,
}

type column struct {
	source  catalog.Column
	mapping config.Column
	kind    kind
	inKey   bool
	hook    func(string) string
	mask    *mask
	// into is the name of its type in MySQL or, for a code, that of the column which it must match.
	into string
	// onlyMatched is true if another column's lookup goes by it, and MySQL has no column for it.
	onlyMatched bool
	// expression is empty unless the column is derived.
	expression string
	// date and time are nil unless it joins a legacy date and a legacy time.
	date, time *column
}

func newColumn(source catalog.Column, mapping config.Column) (*column, error) {
	k, ok := kinds[source.Type]
	switch {
	case !ok:
		return nil, fmt.Errorf("column %s is of type %s, which has no mapping", source.Name, source.Type)
	case mapping.Date != "":
		k = kindDate
	case mapping.Time != "":
		k = kindTime
	case mapping.Flag != "":
		k = kindBool
	case mapping.Decimals > 0:
		k = kindNumber
	case k == kindText && (mapping.CCSID == catalog.BitData || mapping.CCSID == 0 && source.CCSID == catalog.BitData):
		k = kindBytes
	}
	return &column{source: source, mapping: mapping, kind: k}, nil
}

// sourceExpression selects the column in a form that no driver rounds or moves to a time zone.
func (c *column) sourceExpression(member string) string {
	s, name := c.source, "A."+delimit(c.source.Name)
	if c.expression != "" {
		return c.derivedExpression()
	}
	switch s.Name {
	case memberName:
		return "'" + strings.ReplaceAll(member, "'", "''") + "'"
	case recordNumber:
		return "RRN(A)"
	}
	switch s.Type {
	case catalog.Decimal, catalog.Numeric:
		text := fmt.Sprintf("CAST(%s AS CHAR(%d))", name, s.Length+3)
		if c.mapping.Blank == "" && c.mapping.Date == "" && c.mapping.NullIf == nil {
			return text
		}
		return fmt.Sprintf("CASE WHEN REPLACE(HEX(%s), '40', '') = '' THEN ' ' ELSE %s END", name, text)
	case catalog.DecFloat:
		return "CAST(" + name + " AS VARCHAR(42))"
	case catalog.SmallInt, catalog.Integer, catalog.BigInt:
		if s.Scale > 0 {
			return fmt.Sprintf("CAST(%s AS CHAR(%d))", name, s.Length+3)
		}
	case catalog.Real:
		return "CAST(" + name + " AS DOUBLE)"
	case catalog.Boolean:
		return "CAST(" + name + " AS SMALLINT)"
	case catalog.Date, catalog.Time:
		return "CHAR(" + name + ", ISO)"
	case catalog.Timestamp:
		return "CAST(" + name + " AS CHAR(32))"
	case catalog.Char, catalog.VarChar:
		if ccsid := c.mapping.CCSID; ccsid == catalog.BitData {
			return fmt.Sprintf("CAST(%s AS %s(%d) FOR BIT DATA)", name, s.Type, s.Length)
		} else if ccsid != 0 {
			return fmt.Sprintf("CAST(%s AS %s(%d) CCSID %d)", name, s.Type, s.Length, ccsid)
		}
	}
	return name
}

func (c *column) targetExpression() string {
	name := backquote(c.mapping.Target)
	switch {
	case c.onlyMatched:
		return "NULL"
	case c.mapping.Lookup != nil:
		return asText(c.mapping.Target)
	case c.into == "timestamp":
		return "UNIX_TIMESTAMP(" + name + ")"
	}
	switch c.kind {
	case kindBytes:
		return name
	case kindBool, kindReal, kindDouble:
		// As a double: MySQL prints a FLOAT with six digits, and a BIT as a byte.
		return name + " + 0e0"
	}
	return asText(c.mapping.Target)
}

func asText(name string) string { return "CAST(" + backquote(name) + " AS CHAR CHARACTER SET utf8mb4)" }

func delimit(name string) string   { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
func backquote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// expect gives the cell that MySQL should hold for a source value, or false if no rule maps it.
func (c *column) expect(value string) (string, bool) {
	if c.mask != nil {
		return c.expectMasked(value)
	}
	if c.standsForNull(value) {
		return null, true
	}
	cell, ok := c.mapped(c.trimmed(value))
	if ok && cell != null && c.into == "timestamp" {
		cell, ok = c.instant(cell)
	}
	if ok && cell != null && c.hook != nil {
		cell = c.cell(c.hook(cell))
	}
	return cell, ok
}

func (c *column) mapped(value string) (string, bool) {
	if c.date != nil {
		return c.joinedTimestamp(value)
	}
	if c.kind == kindText && (c.source.Type == catalog.Char || c.source.Type == catalog.Graphic) {
		value = strings.TrimRight(value, " ")
	}
	if c.kind == kindText || c.kind == kindBytes {
		return c.cell(value), true
	}

	value = strings.Trim(value, " ")
	m := c.mapping
	if yes, no, isFlag := strings.Cut(m.Flag, "/"); isFlag {
		if value != "" && kinds[c.source.Type] == kindNumber {
			value = numberCell(value)
		}
		switch value {
		case strings.Trim(yes, " "):
			return "1", true
		case strings.Trim(no, " "):
			return "0", true
		}
	}
	switch {
	case m.Date != "":
		return legacyDate(value, m.Date)
	case value == "" && m.Blank == "null":
		return null, true
	case value == "" && m.Blank == "zero":
		value = "0"
	case value == "" || m.Flag != "":
		return "", false
	}
	switch {
	case m.Time != "":
		return legacyTime(value, m.Time)
	case c.kind == kindTime:
		value = strings.ReplaceAll(value, ".", ":")
	case c.kind == kindTimestamp:
		return timestamp(value)
	case c.kind == kindNumber:
		return c.exactNumber(value)
	}
	return c.cell(value), true
}

// cell spells a value that is in MySQL's form.
func (c *column) cell(value string) string {
	switch c.kind {
	case kindText:
		if c.inKey && c.source.Type != catalog.Char && c.source.Type != catalog.Graphic {
			return strings.TrimRight(value, " ")
		}
	case kindBytes:
		return hex.EncodeToString([]byte(value))
	case kindNumber, kindBool:
		if c.isSpelled() {
			return value
		}
		return numberCell(value)
	case kindReal, kindDouble:
		if f, err := strconv.ParseFloat(value, 64); err == nil {
			if c.kind == kindReal {
				f = float64(float32(f))
			}
			if f == 0 {
				return "0"
			}
			return strconv.FormatFloat(f, 'g', -1, 64)
		}
	case kindDate:
		return strings.TrimSuffix(trimFraction(value), " 00:00:00")
	case kindTime, kindTimestamp:
		if c.into == "date" {
			return value + " 00:00:00"
		}
		return trimFraction(value)
	}
	return value
}

func trimFraction(value string) string {
	if strings.Contains(value, ".") {
		return strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
	}
	return value
}

// numberCell keeps what is no number, such as a DECFLOAT's NaN, as it is.
func numberCell(value string) string {
	if n, err := strconv.ParseInt(value, 10, 64); err == nil {
		return strconv.FormatInt(n, 10)
	}
	r, ok := new(big.Rat).SetString(strings.Replace(value, ",", ".", 1))
	if !ok {
		return value
	}
	digits, _ := r.FloatPrec()
	return r.FloatString(digits)
}

var db2Timestamp = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)-(\d\d)\.(\d\d)\.(\d\d)(\.\d{1,6})?\d*$`)

func timestamp(value string) (string, bool) {
	m := db2Timestamp.FindStringSubmatch(value)
	if m == nil {
		return "", false
	}
	if m[2] == "24" {
		return m[1] + " 23:59:59.999999", true
	}
	return trimFraction(m[1] + " " + m[2] + ":" + m[3] + ":" + m[4] + m[5]), true
}

// legacyFields deals the digits of a number to the letters of a layout, from the right.
func legacyFields(value, layout string) (map[byte]int, bool) {
	n, err := strconv.ParseUint(strings.TrimRight(value, ".,"), 10, 64)
	digits := fmt.Sprintf("%0*d", len(layout), n)
	if err != nil || len(digits) != len(layout) {
		return nil, false
	}
	fields := map[byte]int{}
	for i := range len(layout) {
		fields[layout[i]] = 10*fields[layout[i]] + int(digits[i]-'0')
	}
	return fields, true
}

func legacyDate(value, layout string) (string, bool) {
	if strings.Trim(value, "0.,") == "" {
		return null, true
	}
	f, ok := legacyFields(value, layout)
	if !ok {
		return "", false
	}
	year := f['Y']
	switch {
	case strings.Contains(layout, "YYYY"):
	case layout[0] == 'C':
		year += 100 * (19 + f['C'])
	case year < 40:
		year += 2000
	default:
		year += 1900
	}
	format, text := time.DateOnly, fmt.Sprintf("%04d-%02d-%02d", year, f['M'], f['D'])
	if !strings.Contains(layout, "M") {
		format, text = "2006-002", fmt.Sprintf("%04d-%03d", year, f['D'])
	}
	day, err := time.Parse(format, text)
	return day.Format(time.DateOnly), err == nil && year > 0
}

func legacyTime(value, layout string) (string, bool) {
	f, ok := legacyFields(value, layout)
	text := fmt.Sprintf("%02d:%02d:%02d", f['H'], f['M'], f['S'])
	return text, ok && f['M'] < 60 && f['S'] < 60 && text <= "24:00:00"
}
