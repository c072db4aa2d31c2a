package workload

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// narrowing is what a MySQL column that takes only some values leaves of a source column's. Its zero leaves all.
type narrowing struct {
	members []string // of an ENUM
	// characters is the longest text, and digits the most digits before the point.
	characters, digits int
	unsigned           bool
	// numeric is true if text is read as a number.
	numeric bool
}

var (
	mysqlType  = regexp.MustCompile(`^(\w+)(?:\((\d+)(?:,(\d+))?\))?`)
	enumMember = regexp.MustCompile(`'((?:[^']|'')*)'`)
	// integerDigits is how many digits always fit.
	integerDigits = map[string]int{"tinyint": 2, "smallint": 4, "mediumint": 6, "int": 9, "bigint": 18}
)

// narrowTo keeps the column's values within a MySQL type.
func (c *column) narrowTo(target string) {
	parts := mysqlType.FindStringSubmatch(target)
	if parts == nil || c.mapping.Mask != nil {
		return
	}
	size, _ := strconv.Atoi(parts[2])
	scale, _ := strconv.Atoi(parts[3])
	switch name := parts[1]; {
	case name == "enum":
		for _, member := range enumMember.FindAllStringSubmatch(target, -1) {
			if len(member[1]) <= c.Length {
				c.members = append(c.members, strings.ReplaceAll(member[1], "''", "'"))
			}
		}
	case strings.HasSuffix(name, "char"):
		c.characters = size
	case name == "decimal" || integerDigits[name] > 0:
		c.digits = cmp.Or(integerDigits[name], size-scale) + c.mapping.Decimals
		c.unsigned = strings.Contains(target, "unsigned")
		c.numeric = c.isText()
	}
}

// fitting gives the smaller of a size and a limit, where 0 is no limit.
func fitting(size, limit int) int { return min(size, cmp.Or(limit, size)) }

// asStored cuts text to its MySQL column, and fills it as a column with that trim is filled.
func (c *column) asStored(text string) string {
	letters := []rune(text)
	letters = letters[:fitting(len(letters), c.characters)]
	lacking := c.Length - len(letters)
	switch {
	case c.Type != catalog.Char || c.mapping.Trim == "right" || !c.tracked:
		return string(letters)
	case c.mapping.Trim == "left":
		return strings.Repeat(" ", lacking) + string(letters)
	case c.numeric:
		return strings.Repeat("0", lacking) + string(letters)
	}
	return string(letters)
}

// none is the value that becomes NULL in MySQL.
func (c *column) none() string {
	if c.mapping.NullIf != nil && len(*c.mapping.NullIf) > 0 && !c.Nullable {
		return (*c.mapping.NullIf)[0]
	}
	return null
}
