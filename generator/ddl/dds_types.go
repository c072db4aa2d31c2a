package ddl

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

var ddsTypes = map[string]catalog.Type{
	"A": catalog.Char, "H": catalog.Char, "O": catalog.Char, "J": catalog.Char, "E": catalog.Char,
	"G": catalog.Graphic, "5": catalog.Binary, "P": catalog.Decimal, "S": catalog.Numeric, "B": catalog.Integer,
	"F": catalog.Real, "L": catalog.Date, "T": catalog.Time, "Z": catalog.Timestamp,
}

var varying = map[catalog.Type]catalog.Type{
	catalog.Char: catalog.VarChar, catalog.Graphic: catalog.VarGraphic, catalog.Binary: catalog.VarBinary,
}

// integerDigits is how many digits a binary field of each size can have.
var integerDigits = map[catalog.Type]int{catalog.SmallInt: 4, catalog.Integer: 9, catalog.BigInt: 18}

// fieldType sets c's type from the entry, over what a reference gave it.
func (e *entry) fieldType(c *catalog.Column, head *entry) error {
	letter := e.dataType
	switch {
	case letter != "":
	case e.decimals != "" && (!e.reference || c.CCSID != 0):
		letter = "P"
	case !e.reference:
		letter = "A"
	}
	if letter != "" && !restates(letter, c) {
		if c.Type = ddsTypes[letter]; c.Type == "" {
			return errors.New("column 35 holds " + strconv.Quote(letter) + ", which is no data type of a physical file")
		}
		c.CCSID, c.Format = sizes[c.Type].ccsid, ""
	}
	var lengthErr, scaleErr, ccsidErr error
	c.Length, lengthErr = adjusted(c.Length, e.length)
	c.Scale, scaleErr = adjusted(c.Scale, e.decimals)
	switch {
	case c.CCSID == 0:
	case letter == "H":
		c.CCSID = catalog.BitData
	case e.has("CCSID"):
		c.CCSID, ccsidErr = adjusted(0, e.argument("CCSID", 0))
	case head.has("CCSID") && c.CCSID == defaultCCSID:
		c.CCSID, ccsidErr = adjusted(0, head.argument("CCSID", 0))
	case letter == "O", letter == "J", letter == "E":
		c.CCSID = mixedCCSID
	}
	if errors.Join(lengthErr, scaleErr, ccsidErr) != nil {
		return errors.New("its length (columns 30-34), decimals (36-37) and CCSID must be numbers")
	}
	if e.has("VARLEN") {
		c.Type = cmp.Or(varying[c.Type], c.Type)
	}

	largest := sizes[c.Type].largest
	switch c.Type {
	case catalog.SmallInt, catalog.Integer, catalog.BigInt:
		largest = integerDigits[catalog.BigInt]
	case catalog.Decimal, catalog.Numeric:
	case catalog.Real, catalog.Double:
		c.Length, c.Scale = 0, 0
		if precision := e.argument("FLTPCN", 0); precision == "*DOUBLE" {
			c.Type = catalog.Double
		} else if precision == "*SINGLE" {
			c.Type = catalog.Real
		}
	case catalog.Date, catalog.Time: // SQL sees a date or a time; only the record image has the format
		c.Length, c.Scale = 0, 0
		c.Format = cmp.Or(e.argument("DATFMT", 0), e.argument("TIMFMT", 0), c.Format)
	case catalog.Timestamp:
		if c.Length = 0; letter != "" {
			c.Scale = 6
		}
	default:
		c.Scale = 0
	}
	if largest > 0 && (c.Length < 1 || c.Length > largest || c.Scale < 0 || c.Scale > c.Length) {
		return errors.New("it needs a length from 1 to " + strconv.Itoa(largest) + " in columns 30-34, and no more decimals than that")
	}
	if integerDigits[c.Type] > 0 {
		binaryField(c)
	}
	return nil
}

// restates reports whether a type letter only repeats the type that a reference gave
// c, which then keeps the VARLEN, CCSID or format that came with it.
func restates(letter string, c *catalog.Column) bool {
	switch t := ddsTypes[letter]; letter {
	case "A":
		return (c.Type == t || c.Type == varying[t]) && c.CCSID != catalog.BitData && c.CCSID != mixedCCSID
	case "G", "5":
		return c.Type == t || c.Type == varying[t]
	case "F":
		return c.Type == catalog.Double
	case "L", "T":
		return c.Type == t
	}
	return false
}

// binaryField picks the integer that holds c's digits. Only a scaled one keeps their number.
func binaryField(c *catalog.Column) {
	for _, c.Type = range []catalog.Type{catalog.SmallInt, catalog.Integer, catalog.BigInt} {
		if c.Length <= integerDigits[c.Type] {
			break
		}
	}
	if c.Scale == 0 {
		c.Length = 0
	}
}

// adjusted reads a number, or +n or -n on top of an inherited one.
func adjusted(inherited int, written string) (int, error) {
	switch {
	case written == "":
		return inherited, nil
	case written == "*HEX":
		return catalog.BitData, nil
	case !sizeNumber.MatchString(written): // 9 2 is not 92
		return 0, strconv.ErrSyntax
	case written[0] != '+' && written[0] != '-':
		inherited = 0
	}
	n, err := strconv.Atoi(strings.ReplaceAll(written, " ", ""))
	return inherited + n, err
}
