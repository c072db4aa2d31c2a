package alter

import (
	"regexp"
	"strings"
)

// The servers spell one definition in several ways. Whatever compares two goes by MySQL 8.4's.

var (
	// displayWidth is shown by MariaDB, and by MySQL before 8.0.19.
	displayWidth = regexp.MustCompile(`^((?:tiny|small|medium|big)?int|year)\(\d+\)`)
	// storageNote is MariaDB's remark on a column that is compressed, or has an older format.
	storageNote = regexp.MustCompile(` /\*[^']*\*/$`)
	// oldUTF8 is what MySQL called utf8mb3 before 8.0.30: alone, in a collation's name, or before a text.
	oldUTF8 = regexp.MustCompile(`^(_?utf8)(_\w+)?$`)
)

// Respelled gives the column in the spelling that all servers' descriptions of it share.
func (c Column) Respelled() Column {
	c.Type = displayWidth.ReplaceAllString(c.Type, "$1")
	c.Type = storageNote.ReplaceAllString(c.Type, "")
	if c.Type == "geometrycollection" {
		c.Type = "geomcollection"
	}
	c.Collation = Respell(c.Collation)
	c.Attributes = Respell(c.Attributes)
	return c
}

// Respell does that for the character sets and collations in a piece of SQL. It leaves what is quoted alone.
func Respell(sql string) string {
	if !strings.Contains(sql, "utf8") {
		return sql
	}
	return piece.ReplaceAllStringFunc(sql, func(word string) string { return oldUTF8.ReplaceAllString(word, "${1}mb3$2") })
}
