package ddl

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// ddsFile is the source of a physical or logical file.
type ddsFile struct {
	name, label string
	head        entry // the file-level keywords
	entries     []entry
	needs       string // a file that it refers to, while that is not defined
}

// entry is a record format, field, key field or select/omit line, with its keywords.
type entry struct {
	at        place
	kind      string // column 17: R, K, S, O, J, or empty for a field
	name      string
	reference bool
	length    string
	dataType  string
	decimals  string
	keywords  map[string][]string // strings are without their quotes, the rest is in upper case
}

func (e *entry) has(keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(k string) bool { return e.keywords[k] != nil })
}

// argument gives a keyword's i-th argument, or "".
func (e *entry) argument(keyword string, i int) string {
	if args := e.keywords[keyword]; i < len(args) {
		return args[i]
	}
	return ""
}

var errNoDDS = errors.New("the file holds no DDS statement")

var ddsComment = regexp.MustCompile(`^(.{6}\*|\s*[Aa]?\*|\s*//)`)

// parseDDS reads the fixed columns. The file's name gives the object's name and
// its text: ITEM-Item_master.PF.
func parseDDS(source file) (*ddsFile, error) {
	base, _, _ := strings.Cut(filepath.Base(source.path), ".")
	name, label, _ := strings.Cut(base, "-")
	name, label = strings.TrimSpace(name), strings.TrimSpace(label)
	f := &ddsFile{name: strings.ToUpper(name), label: strings.ReplaceAll(label, "_", " "), head: entry{at: place{source.path, 1}}}
	if name == "" || leadingName(name) != name {
		return nil, f.head.at.errorf("the file's name must be that of the physical or logical file, as in ITEM.PF or ITEM-Item_master.PF")
	}

	current := &f.head
	var keywords strings.Builder
	var continued byte // + or -, if the last line ended in one
	finish := func() (err error) {
		current.keywords, err = parseKeywords(current.at, keywords.String())
		keywords.Reset()
		return err
	}
	for i, line := range strings.Split(aligned(source.text), "\n") {
		at := place{source.path, i + 1}
		line = strings.TrimRight(strings.ReplaceAll(line, "\u00a0", " "), " \t\x1a")
		if line == "" || ddsComment.MatchString(line) {
			continue
		}
		e, text, err := parseLine(at, line)
		if err != nil {
			return nil, err
		}
		if e.name != "" || e.kind != "" {
			if err := finish(); err != nil {
				return nil, err
			}
			f.entries = append(f.entries, e)
			current, continued = &f.entries[len(f.entries)-1], 0
		}
		if continued == '+' {
			text = strings.TrimLeft(text, " ")
		}
		if continued = 0; strings.HasSuffix(text, "+") || strings.HasSuffix(text, "-") {
			text, continued = text[:len(text)-1], text[len(text)-1]
		} else {
			text += " "
		}
		keywords.WriteString(text)
	}
	if err := finish(); err != nil {
		return nil, err
	}
	if len(f.entries) == 0 && len(f.head.keywords) == 0 {
		return nil, f.head.at.errorf("%w", errNoDDS)
	}
	if len(f.entries) == 0 || f.entries[0].kind != "R" {
		return nil, f.head.at.errorf("DDS must start with a record format, which has R in column 17")
	}
	return f, nil
}

// parseLine gives a line's entry, and the text of its keyword columns.
func parseLine(at place, line string) (entry, string, error) {
	runes := []rune(line)
	columns := func(from, to int) string { return string(runes[min(from-1, len(runes)):min(to, len(runes))]) }
	field := func(from, to int) string { return strings.ToUpper(strings.TrimSpace(columns(from, to))) }
	e := entry{
		at: at, kind: field(17, 17), name: field(19, 28), reference: field(29, 29) == "R",
		length: field(30, 34), dataType: field(35, 35), decimals: field(36, 37),
	}
	switch {
	case strings.ContainsRune(columns(6, 80), utf8.RuneError):
		return e, "", at.errorf(notUTF8)
	case strings.Contains(columns(1, 44), "\t"):
		return e, "", at.errorf("DDS is read by column, and this line holds a tab; replace tabs with spaces")
	case field(7, 16) != "", field(18, 18) != "", field(39, 44) != "",
		!strings.Contains("RKSOJ", e.kind), !strings.Contains("R", field(29, 29)),
		e.name != "*NONE" && leadingName(e.name) != e.name, e.name == "" && field(29, 37) != "":
		return e, "", at.errorf("not a line of a physical or logical file: the name type belongs in column 17, " +
			"the name in 19, the length in 30-34, the type in 35, decimals in 36-37 and keywords from 45")
	}
	return e, strings.TrimRight(columns(45, 80), " "), nil
}

func parseKeywords(at place, text string) (map[string][]string, error) {
	keywords := map[string][]string{}
	keyword, depth := "", 0
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		n := 1
		switch text[0] {
		case '(':
			depth++
		case ')':
			depth--
		case '\'':
			s, size, ok := unquote(text)
			if !ok {
				return nil, at.errorf("a string has no closing quote; keywords end at column 80, and go on after a + or -")
			}
			keywords[keyword], n = append(keywords[keyword], s), size
		default:
			if n = strings.IndexAny(text, " \t()'"); n < 0 {
				n = len(text)
			}
			if w := strings.ToUpper(text[:n]); depth == 0 {
				keyword, keywords[w] = w, []string{}
			} else {
				keywords[keyword] = append(keywords[keyword], w)
			}
		}
		text = text[n:]
	}
	if depth != 0 {
		return nil, at.errorf("the parentheses of the keywords do not match; keywords end at column 80")
	}
	return keywords, nil
}
