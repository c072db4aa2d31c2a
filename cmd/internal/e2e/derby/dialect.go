package derby

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// spellings are the Db2 for i forms that Derby lacks and that can be left out or
// respelled without changing a statement's structure. Matches of the group
// "keep" protect strings, delimited names and comments.
var spellings = []struct {
	name    string
	pattern *regexp.Regexp
	derby   string
}{
	{"WAIT FOR OUTCOME", outsideQuotes(`\bWAIT\s+FOR\s+OUTCOME\b`), ""},
	{"SKIP LOCKED DATA", outsideQuotes(`\bSKIP\s+LOCKED\s+DATA\b`), ""},
	{"WITH NC", outsideQuotes(`\bWITH\s+NC\b`), ""},
	{"CCSID", outsideQuotes(`\bCCSID\s+\d+`), ""},
	{"TIMESTAMP(p)", outsideQuotes(`\bAS\s+TIMESTAMP\(\d+\)`), "AS TIMESTAMP"},
	{"CHAR(x, ISO)", outsideQuotes(`,\s*ISO\s*\)`), ")"},
	{"GRAPHIC", outsideQuotes(`\bAS\s+(?:VAR)?GRAPHIC\b`), "AS VARCHAR"},
	{"COUNT_BIG", outsideQuotes(`\bCOUNT_BIG\b`), "COUNT"},
	// Derby's numbers are always valid, so other tests stand in, and the rest of the statement is tried.
	{"the HEX test of a packed number", outsideQuotes(`\bLTRIM\(TRANSLATE\(HEX\((?P<number>[^()]*)\)[^()]*\)\) \|\| '\.' = 'S\.'(?: AND LENGTH\(TRIM\([^()]*\([^()]*\)\)\) <= \d+)?`), "${number} IS NOT NULL"},
	{"the HEX test of a zoned number", outsideQuotes(`\bREPLACE\(REPLACE\(TRANSLATE\(HEX\((?P<number>[^()]*)\)[^=]*= '\.'`), "${number} IS NOT NULL"},
	{"the HEX test for blanks", outsideQuotes(`\bREPLACE\(HEX\((?P<number>[^()]*)\), '40', ''\) = ''`), "${number} IS NULL"},
	{"the HEX of an invalid number", outsideQuotes(`\bWHEN HEX\([^()]*\) IS NULL THEN 'NULL' ELSE 'x' \|\| HEX\([^()]*\)`), "ELSE 'NULL'"},
	{"names with # $ @", outsideQuotes(`(?P<name>[\pL\d_]*[#$@][\pL\d_#$@]*)`), `"${name}"`},
}

func outsideQuotes(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?is)(?P<keep>'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/)|` + pattern)
}

// respell returns the text for Derby, and the names of the spellings it changed.
func respell(text string) (string, []string) {
	var changed []string
	for _, s := range spellings {
		before := text
		text = s.pattern.ReplaceAllStringFunc(text, func(match string) string {
			if s.pattern.FindStringSubmatch(match)[1] != "" {
				return match
			}
			return s.pattern.ReplaceAllString(match, s.derby)
		})
		if text != before {
			changed = append(changed, s.name)
		}
	}
	return text, changed
}

func createTable(t catalog.Table) string {
	columns := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		columns[i] = quote(c.Name) + " " + derbyType(c)
	}
	return fmt.Sprintf("CREATE TABLE %s.%s (%s)", quote(t.Library), quote(t.Name), strings.Join(columns, ", "))
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// derbyType returns the nearest type within Derby's limits.
func derbyType(c catalog.Column) string {
	const maxChar, maxVarChar, maxDigits = 254, 32672, 31
	switch c.Type {
	case catalog.Char, catalog.Graphic, catalog.Binary, catalog.VarChar, catalog.VarGraphic, catalog.VarBinary:
		typ := fmt.Sprintf("CHAR(%d)", min(c.Length, maxVarChar))
		if strings.HasPrefix(string(c.Type), "VAR") || c.Length > maxChar {
			typ = "VAR" + typ
		}
		if c.CCSID == catalog.BitData || c.Type == catalog.Binary || c.Type == catalog.VarBinary {
			typ += " FOR BIT DATA"
		}
		return typ
	case catalog.Decimal, catalog.Numeric:
		return fmt.Sprintf("%s(%d, %d)", c.Type, min(c.Length, maxDigits), min(c.Scale, maxDigits))
	case catalog.DecFloat:
		return "DECIMAL(31, 10)"
	case catalog.DBClob:
		return "CLOB"
	}
	return string(c.Type)
}
