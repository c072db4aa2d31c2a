//go:build linux

package pgsite

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A token is a comment or blank, string, delimited name, number, marker, word or
// operator. Markers are $1 by the time the ODBC driver sends them.
var token = regexp.MustCompile(`(?s)\s+|--[^\n]*|/\*.*?\*/|[xXE]?'(?:[^']|'')*'|"(?:[^"]|"")*"|` +
	`(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\$\d+|[\pL_#@$£§][\pL\d_#@$£§]*|[<>=!|:]+|.`)

var (
	plainWord = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	anyWord   = regexp.MustCompile(`^(?:[\pL_#@£§]|\$\D)[\pL\d_#@$£§]*$`)
)

// numberTest matches a test of the bytes of a packed or zoned field. PostgreSQL's numbers have no such bytes, and are all valid.
var numberTest = regexp.MustCompile(`(?:LTRIM|REPLACE\(REPLACE)\(TRANSLATE\(HEX\(([^()]*)\)[^=]*= 'S?\.'(?: AND LENGTH\(TRIM\([^<]*<= \d+)?`)

// phrases are replaced wherever they stand.
var phrases = []struct {
	db2 []string
	pg  string
}{
	{strings.Fields("FOR READ ONLY"), ""},
	{strings.Fields("WAIT FOR OUTCOME"), ""},
	{strings.Fields("SKIP LOCKED DATA"), ""},
	{strings.Fields("USE CURRENTLY COMMITTED"), ""},
	{strings.Fields("WITH CS"), ""},
	{strings.Fields("WITH UR"), ""},
	{strings.Fields("WITH NC"), "/* WITH NC */"},
	{strings.Fields("CURRENT TIMESTAMP"), "localtimestamp"},
	{strings.Fields("CURRENT SERVER"), "upper(current_database())::varchar(18)"},
	{strings.Fields("COUNT_BIG"), "count"},
	{strings.Fields("CONCAT ("), "textcat ("},
}

// rewrite turns the queries, DML and table DDL of a script from Db2's dialect
// into PostgreSQL's. Other statements are the ODBC driver's own, and stay.
func rewrite(script string) string {
	var out []string
	script = numberTest.ReplaceAllString(script, "$1 IS NOT NULL")
	tokens := slices.DeleteFunc(token.FindAllString(script, -1), func(t string) bool {
		return strings.TrimSpace(t) == "" || strings.HasPrefix(t, "--") || strings.HasPrefix(t, "/*")
	})
	for _, statement := range split(tokens, ";") {
		switch {
		case len(statement) == 0:
		case slices.Contains([]string{"SELECT", "WITH", "VALUES", "(", "INSERT", "UPDATE", "DELETE"}, strings.ToUpper(statement[0])):
			out = append(out, expression(statement))
		case len(statement) > 2 && strings.EqualFold(statement[1], "TABLE") && slices.Contains([]string{"CREATE", "DROP"}, strings.ToUpper(statement[0])):
			out = append(out, define(statement))
		default:
			out = append(out, strings.Join(statement, " "))
		}
	}
	return strings.Join(out, ";\n")
}

func expression(tokens []string) string {
	var out []string
	for i := 0; i < len(tokens); {
		text, n := next(tokens[i:], i > 0 && tokens[i-1] == ".")
		out = append(out, text)
		i += n
	}
	return strings.Join(out, " ")
}

// next rewrites what tokens start with, and says how many tokens that was.
func next(tokens []string, qualified bool) (string, int) {
	t := tokens[0]
	switch {
	case len(t) > 1 && t[0] == '"':
		return name(strings.ReplaceAll(t[1:len(t)-1], `""`, `"`)), 1
	case strings.HasPrefix(t, "x'") || strings.HasPrefix(t, "X'"):
		return `'\x` + t[2:] + "::bytea", 1
	case !anyWord.MatchString(t):
		return t, 1
	case qualified || !plainWord.MatchString(t):
		return name(strings.ToUpper(t)), 1
	}
	for _, p := range phrases {
		if n := len(p.db2); len(tokens) >= n && slices.EqualFunc(tokens[:n], p.db2, strings.EqualFold) {
			return p.pg, n
		}
	}
	function := strings.ToUpper(t)
	if !slices.Contains([]string{"CAST", "RRN", "HEX", "CHAR"}, function) || len(tokens) < 2 || tokens[1] != "(" {
		return t, 1
	}
	inside := split(tokens[2:], ")")[0]
	n := len(inside) + 3
	switch function {
	case "RRN":
		return expression(inside) + "." + rrnColumn, n
	case "HEX":
		return "db2.hex(" + expression(inside) + ")", n
	case "CHAR":
		return "db2.chars(" + expression(split(inside, ",")[0]) + ")::varchar(64)", n
	}
	if parts := split(inside, "AS"); len(parts) == 2 && len(parts[1]) > 0 {
		return cast(expression(parts[0]), parts[1]), n
	}
	return t, 1 // PostgreSQL will report the syntax
}

// cast rewrites CAST(value AS typ). All text is UTF-8 here, so a CCSID means nothing.
func cast(value string, typ []string) string {
	base, size := strings.ToUpper(typ[0]), ""
	if len(typ) > 1 && typ[1] == "(" {
		size = "(" + strings.Join(split(typ[2:], ")")[0], "") + ")"
	}
	if last := strings.ToUpper(typ[len(typ)-1]); last == "DATA" || last == "65535" {
		base = "BINARY"
	}
	text := "db2.chars(" + value + ")"
	switch base {
	case "CHAR", "CHARACTER", "GRAPHIC":
		return text + "::char" + size
	case "VARCHAR", "VARGRAPHIC":
		return text + "::varchar" + size
	case "CLOB", "DBCLOB":
		return text
	case "BINARY", "VARBINARY", "BLOB":
		if strings.HasPrefix(value, "$") || strings.EqualFold(value, "NULL") {
			return value + "::bytea"
		}
		return "db2.bytes(" + value + ")"
	case "DATE":
		return text + "::date"
	case "TIME":
		return "db2.to_time(" + text + ")"
	case "TIMESTAMP":
		return "db2.to_timestamp(" + text + ")"
	case "DOUBLE":
		base = "float8"
	case "DECFLOAT":
		base, size = "numeric", ""
	case "BOOLEAN":
		base = "smallint"
	}
	return "CAST(" + value + " AS " + base + size + ")"
}

// split cuts tokens at each separator that is outside parentheses.
func split(tokens []string, separator string) [][]string {
	var parts [][]string
	depth, start := 0, 0
	for i, t := range tokens {
		switch {
		case depth == 0 && strings.EqualFold(t, separator):
			if parts, start = append(parts, tokens[start:i]), i+1; separator == ")" {
				return parts
			}
		case t == "(":
			depth++
		case t == ")":
			depth--
		}
	}
	return append(parts, tokens[start:])
}

// name maps a catalog name. Db2 folds plain names to upper case and PostgreSQL
// to lower; swapping the case keeps different names apart.
func name(db2 string) string {
	return quote(strings.Map(func(r rune) rune {
		if unicode.IsUpper(r) {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, db2))
}

func quote(s string) string { return `"` + strings.ReplaceAll(s, `"`, `""`) + `"` }
