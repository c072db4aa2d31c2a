package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// mysqlType is a MySQL column type, taken apart.
type mysqlType struct {
	name string
	// size is a length, a precision or the digits of fractional seconds.
	size, scale int
	unsigned    bool
}

var (
	mysqlTypeText = regexp.MustCompile(`^([a-z]+)(?: *\( *(\d{1,9}) *(?:, *(\d{1,9}) *)?\))?( +unsigned)?`)

	mysqlIntegerBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}
	// mysqlIntegerDigits is how many nines each holds with a sign.
	mysqlIntegerDigits = map[string]int{"tinyint": 2, "smallint": 4, "mediumint": 6, "int": 9, "bigint": 18}
	mysqlTextBytes     = map[string]int{"tinytext": 1<<8 - 1, "text": 1<<16 - 1, "mediumtext": 1<<24 - 1, "longtext": 1<<31 - 1}
	mysqlBlobBytes     = map[string]int{"tinyblob": 1<<8 - 1, "blob": 1<<16 - 1, "mediumblob": 1<<24 - 1, "longblob": 1<<31 - 1}
)

func parseMySQLType(text string) mysqlType {
	m := mysqlTypeText.FindStringSubmatch(text)
	if m == nil {
		return mysqlType{}
	}
	// Digits that are absent give 0.
	size, _ := strconv.Atoi(m[2])
	scale, _ := strconv.Atoi(m[3])
	return mysqlType{name: m[1], size: size, scale: scale, unsigned: m[4] != ""}
}

func (m mysqlType) isChar() bool { return m.name == "char" || m.name == "varchar" }

func (m mysqlType) isText() bool { return m.isChar() || mysqlTextBytes[m.name] > 0 }

func (m mysqlType) isExact() bool { return m.name == "decimal" || m.valueBits() > 0 }

// valueBits is the number of bits of an integer, less its sign. It is below 1 for other types.
func (m mysqlType) valueBits() int {
	if m.unsigned {
		return mysqlIntegerBits[m.name]
	}
	return mysqlIntegerBits[m.name] - 1
}

const (
	exactCollation = "utf8mb4_bin"
	maxMySQLChars  = 16383 // of a VARCHAR in utf8mb4
	maxMySQLFixed  = 255
)

// siteColumn spells a configured site column as MySQL's catalog will. After an
// error, the column still has its name.
func siteColumn(c *config.SiteColumn) (*catalog.TargetColumn, error) {
	column := &catalog.TargetColumn{Name: c.Name}
	if err := checkMySQLName(c.Name); err != nil {
		return column, fmt.Errorf("site_column %q %w; choose another name", c.Name, err)
	}
	text := strings.Replace(strings.ToLower(strings.TrimSpace(c.Type)), "integer", "int", 1)
	switch m := parseMySQLType(text); {
	case mysqlTypeText.FindString(text) != text || m.scale > 0:
	case m.valueBits() > 0 && m.unsigned:
		column.Type = m.name + " unsigned"
	case m.valueBits() > 0:
		column.Type = m.name
	case m.isChar() && !m.unsigned && m.size > 0 && m.size <= maxMySQLFixed:
		column.Type, column.Collation = fmt.Sprintf("%s(%d)", m.name, m.size), exactCollation
	}
	if column.Type == "" {
		return column, fmt.Errorf("site_column type %q is not supported; use an integer type, or CHAR(n) or VARCHAR(n) with n up to 255", c.Type)
	}
	return column, nil
}

// mysqlColumn is the column that we would create for c.
func (c *Column) mysqlColumn(name string) catalog.TargetColumn {
	column := catalog.TargetColumn{Name: name, Nullable: c.null}
	switch c.kind {
	case textKind:
		column.Type, column.Collation = fmt.Sprintf("varchar(%d)", c.length()), exactCollation
	case bytesKind:
		column.Type = fmt.Sprintf("varbinary(%d)", c.Length)
		if c.isFixed() && c.Length <= maxMySQLFixed {
			column.Type = fmt.Sprintf("binary(%d)", c.Length)
		}
	case integerKind:
		column.Type = strings.Replace(strings.ToLower(string(c.Type)), "integer", "int", 1)
	case decimalKind:
		precision, scale := c.digits()
		column.Type = fmt.Sprintf("decimal(%d,%d)", precision, scale)
	case floatKind:
		if column.Type = "double"; c.is(catalog.Real) {
			column.Type = "float"
		}
	case boolKind:
		column.Type = "tinyint"
	case dateKind:
		column.Type = "date"
	case timeKind:
		column.Type = "time"
	case timestampKind:
		if column.Type = "datetime"; c.Scale > 0 {
			column.Type = fmt.Sprintf("datetime(%d)", min(c.Scale, 6))
		}
	}
	if c.isLOB() || c.kind == textKind && c.Length > maxMySQLChars {
		column.Type = c.mysqlLOB()
	}
	return column
}

// mysqlLOB is the TEXT or BLOB type that holds c.
func (c *Column) mysqlLOB() string {
	name, bytes := "blob", c.Length
	if c.kind == textKind {
		name, bytes = "text", c.utf8Bytes()
	}
	if bytes > mysqlTextBytes["text"] {
		return "medium" + name
	}
	return name
}

var (
	errNarrow       = errors.New("is too narrow for it")
	errIncompatible = errors.New("cannot hold it exactly")
)

// fits says why a MySQL column cannot hold every value of c and give it back unchanged.
func (c *Column) fits(column *TargetColumn) error {
	m := column.parsed
	var compatible, wide bool
	switch c.kind {
	case textKind:
		compatible = m.isText()
		wide = m.size >= c.length() || mysqlTextBytes[m.name] >= c.bytesIn(charset(column.Collation))
	case bytesKind:
		// BINARY pads with zeros.
		compatible = m.name == "varbinary" || mysqlBlobBytes[m.name] > 0 || m.name == "binary" && c.isFixed() && m.size <= c.Length
		wide = max(m.size, mysqlBlobBytes[m.name]) >= c.Length
	case integerKind, decimalKind:
		if m.unsigned {
			return errors.New("cannot hold its negative values")
		}
		compatible = m.isExact()
		wide = c.fitsNumber(m)
	case floatKind:
		// FLOAT(M,D) rounds.
		compatible = (m.name == "float" || m.name == "double") && m.size == 0 && !m.unsigned
		wide = m.name == "double" || c.is(catalog.Real)
	case boolKind:
		compatible, wide = m.valueBits() > 0 || m.name == "decimal" && m.scale == 0, true
	case dateKind:
		compatible, wide = m.name == "date", true
	case timeKind:
		compatible, wide = m.name == "time", true
	case timestampKind:
		if m.name == "timestamp" {
			return errors.New("shifts it by the session's time zone and ends in 2038")
		}
		compatible, wide = m.name == "datetime", m.size >= min(c.Scale, 6)
	}
	switch {
	case !compatible:
		return errIncompatible
	case !wide:
		return errNarrow
	case c.kind == textKind && c.repertoire() > charsetRepertoires[charset(column.Collation)]:
		return fmt.Errorf("is in %s, which lacks some of its characters", charset(column.Collation))
	}
	return nil
}

func (c *Column) fitsNumber(m mysqlType) bool {
	precision, scale := c.digits()
	switch {
	case m.name == "decimal":
		return m.scale >= scale && m.size-m.scale >= precision-scale
	case c.kind == integerKind:
		return mysqlIntegerBits[m.name] >= integerBits[c.Type]
	}
	return scale == 0 && mysqlIntegerDigits[m.name] >= precision
}

// bytesIn is the most bytes that a text value takes in a MySQL character set.
func (c *Column) bytesIn(set string) int {
	switch {
	case strings.HasPrefix(set, "utf8") && c.isSpelled():
		return c.length()
	case strings.HasPrefix(set, "utf8"):
		return c.utf8Bytes()
	case charsetRepertoires[set] <= latin1Repertoire:
		return c.length()
	}
	return 4 * c.length()
}

// repertoire is a set of characters. Each holds those before it.
type repertoire uint8

const (
	asciiRepertoire repertoire = iota
	latin1Repertoire
	otherRepertoire // some part of the Basic Multilingual Plane
	planeRepertoire // all of it
	unicodeRepertoire
)

// MySQL's latin1 is Windows-1252, so it has the euro sign of CCSIDs 1140 to 1149.
var (
	latin1CCSIDs       = []int{37, 273, 277, 278, 280, 284, 285, 297, 500, 819, 871, 1047, 1140, 1141, 1142, 1143, 1144, 1145, 1146, 1147, 1148, 1149, 1252}
	unicodeCCSIDs      = []int{1200, 1208, 1371, 1377, 1388, 1390, 1399, 4933, 16684}
	charsetRepertoires = map[string]repertoire{
		"latin1": latin1Repertoire,
		"utf8":   planeRepertoire, "utf8mb3": planeRepertoire, "ucs2": planeRepertoire,
		"utf8mb4": unicodeRepertoire, "utf16": unicodeRepertoire, "utf16le": unicodeRepertoire, "utf32": unicodeRepertoire,
	}
)

func (c *Column) repertoire() repertoire {
	switch id := c.ccsid(); {
	case c.is(catalog.DecFloat), c.isSpelled(), id == 367:
		return asciiRepertoire
	case slices.Contains(latin1CCSIDs, id):
		return latin1Repertoire
	case slices.Contains(unicodeCCSIDs, id):
		return unicodeRepertoire
	case id == 13488:
		return planeRepertoire
	}
	return otherRepertoire
}

func charset(collation string) string {
	set, _, _ := strings.Cut(collation, "_")
	return set
}
