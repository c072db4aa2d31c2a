package scaffold

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// kind is a family of types. It only rules out guesses: whether the values fit is for generation to say.
type kind int

const (
	otherKind kind = iota
	textKind
	numberKind
	momentKind
	timeKind
	bytesKind
)

func kindOf(c catalog.Column) kind {
	switch c.Type {
	case catalog.Char, catalog.VarChar, catalog.Graphic, catalog.VarGraphic, catalog.Clob, catalog.DBClob:
		return textKind
	case catalog.SmallInt, catalog.Integer, catalog.BigInt, catalog.Decimal, catalog.Numeric, catalog.Real, catalog.Double, catalog.Boolean:
		return numberKind
	case catalog.Date, catalog.Timestamp:
		return momentKind
	case catalog.Time:
		return timeKind
	case catalog.Binary, catalog.VarBinary, catalog.Blob:
		return bytesKind
	}
	return otherKind
}

var typeName = regexp.MustCompile(`^[a-z]*`)

func mysqlKind(mysqlType string) kind {
	switch typeName.FindString(mysqlType) {
	case "char", "varchar", "tinytext", "text", "mediumtext", "longtext", "enum":
		return textKind
	case "tinyint", "smallint", "mediumint", "int", "bigint", "decimal", "float", "double":
		return numberKind
	case "date", "datetime", "timestamp":
		return momentKind
	case "time":
		return timeKind
	case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob":
		return bytesKind
	}
	return otherKind
}

// canHold reports whether a MySQL column could take c, as it is or by a rule.
func canHold(c catalog.Column, target *catalog.TargetColumn) bool {
	ours, theirs := kindOf(c), mysqlKind(target.Type)
	switch {
	case theirs == momentKind && hasDigits(c):
		return c.Type == catalog.Integer || c.Length >= 5 && c.Length <= 8
	case neededRule(c, target.Type) != "":
		return true
	case strings.HasPrefix(target.Type, "enum"):
		return ours == theirs && c.Length > 2 // a code of a letter or two is hardly a member's name
	}
	return ours == theirs && ours != otherKind || ours == numberKind && theirs == textKind
}

func hasDigits(c catalog.Column) bool {
	return c.Scale == 0 && slices.Contains([]catalog.Type{catalog.Decimal, catalog.Numeric, catalog.Integer, catalog.Char}, c.Type)
}

// neededRule shows the rule without which c cannot go to a MySQL type, or is
// empty. It is never applied unasked: 010203 is a valid date in three layouts.
func neededRule(c catalog.Column, mysqlType string) string {
	switch {
	case hasDigits(c) && mysqlKind(mysqlType) == momentKind:
		return "date: " + dateLayout(c)
	case hasDigits(c) && mysqlType == "time":
		return "time: " + cmp.Or(map[int]string{4: "HHMM"}[c.Length], "HHMMSS")
	case c.Type == catalog.Char && c.Length == 1 && strings.HasPrefix(mysqlType, "tinyint"):
		return "flag: Y/N"
	}
	return ""
}

func dateLayout(c catalog.Column) string {
	// JD Edwards ends the name of a Julian date with a J.
	if c.Length == 6 && (strings.HasSuffix(systemName(c), "J") || phraseOf(c.Label).hasAny("julian")) {
		return "CYYDDD"
	}
	return cmp.Or(map[int]string{5: "YYDDD", 6: "YYMMDD", 7: "CYYMMDD"}[c.Length], "YYYYMMDD")
}

var fraction = regexp.MustCompile(`^decimal\(\d+,([1-9]\d*)\)`)

// impliedDecimals gives the decimal places that a MySQL type has and a whole number lacks, or "".
// Such a number would fit, and be wrong by a power of ten if its program implies a point.
func impliedDecimals(c catalog.Column, mysqlType string) string {
	if parts := fraction.FindStringSubmatch(mysqlType); parts != nil && hasDigits(c) {
		return parts[1]
	}
	return ""
}
