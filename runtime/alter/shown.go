package alter

import (
	"regexp"
	"slices"
	"strings"
)

// Shown is what SHOW CREATE TABLE gives. It is the one place in which both servers
// spell a default, a comment or a key's expression so that they can read it again.
type Shown string

var (
	// piece matches a text, a name, a word, or any other character.
	piece = regexp.MustCompile(`(?s)` + textPattern + `|` + namePattern + `|\w+|.`)
	// columnHead matches what stands between a column's name and its attributes.
	columnHead = regexp.MustCompile(`^\w+(?:\((?:` + textPattern + `|[\d,])*\))?` +
		`(?: unsigned| zerofill| CHARACTER SET \w+| COLLATE \w+| NOT NULL| NULL| DEFAULT NULL)* ?`)
	quotedNumber = regexp.MustCompile(`^DEFAULT '(-?[\d.]+)'`)
	leadingName  = regexp.MustCompile(`(?s)^(` + namePattern + `|[^ ]+) (.*)`)
)

// Attributes gives what a column's definition holds besides its type, collation and
// nullability. The two servers' spellings of common defaults come out alike.
func (s Shown) Attributes(column string) string {
	for _, item := range items(string(s)) {
		name, definition := cutName(item)
		if name != column {
			continue
		}
		t := parse(definition)
		attributes := definition[len(columnHead.FindString(definition)):]
		switch {
		case t.isExact(), t.isFloat(), t.name == "year":
			return quotedNumber.ReplaceAllString(attributes, "DEFAULT $1")
		case t.isDay():
			return respellClock(attributes, strings.TrimPrefix(typeText.FindString(definition), t.name))
		}
		return attributes
	}
	return ""
}

// Reads names the columns in a generated column's expression, in the same way for both servers.
func (s Shown) Reads(column string) string {
	for _, item := range items(string(s)) {
		if name, definition := cutName(item); name == column {
			names := Names(definition)
			slices.Sort(names)
			for i, name := range names {
				names[i] = "`" + strings.ReplaceAll(name, "`", "``") + "`"
			}
			return strings.Join(slices.Compact(names), ", ")
		}
	}
	return ""
}

// Names gives the quoted names in a piece of SQL.
func Names(sql string) (names []string) {
	for _, p := range piece.FindAllString(sql, -1) {
		if len(p) > 1 && (p[0] == '`' || p[0] == '"') {
			name, _ := cutName(p + " ")
			names = append(names, name)
		}
	}
	return names
}

// KeyParts gives the parts of a unique key in SQL: columns, prefixes and expressions.
func (s Shown) KeyParts(key string) []string {
	for _, item := range items(string(s)) {
		if parts, primary := strings.CutPrefix(item, "PRIMARY KEY "); primary && key == "PRIMARY" {
			return items(parts)
		}
		if rest, unique := strings.CutPrefix(item, "UNIQUE KEY "); unique {
			if name, parts := cutName(rest); name == key {
				return items(parts)
			}
		}
	}
	return nil
}

// items splits the first list in parentheses at its commas.
func items(text string) []string {
	var all []string
	var item strings.Builder
	depth := 0
	for _, p := range piece.FindAllString(text, -1) {
		switch {
		case depth == 1 && (p == "," || p == ")"):
			all = append(all, strings.TrimSpace(item.String()))
			item.Reset()
		case depth > 0:
			item.WriteString(p)
		}
		switch p {
		case "(":
			depth++
		case ")":
			depth--
			if depth == 0 {
				return all
			}
		}
	}
	return all
}

// cutName takes the name off a definition, in whichever quotes the session shows it.
func cutName(definition string) (name, rest string) {
	m := leadingName.FindStringSubmatch(definition)
	if m == nil {
		return "", ""
	}
	name, rest = m[1], m[2]
	if mark := name[:1]; len(name) > 1 && (mark == "`" || mark == `"`) {
		name = strings.ReplaceAll(name[1:len(name)-1], mark+mark, mark)
	}
	return name, rest
}
