package ddl

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// entry is a record format, field, key field or select/omit line, with its keywords.
type entry struct {
	at        place
	kind      string // column 17: R, K, S, O, J, or empty for a field
	name      string
	reference bool
	length    string
	dataType  string
	decimals  string
	keywords  []keyword
	// err is a fault in its lines.
	err error
	// lostLabel is a fault that costs only keywords such as TEXT and COLHDG.
	lostLabel error
}

// keyword holds strings without their quotes, and the rest in upper case.
type keyword struct {
	name      string
	arguments []string
}

func (e *entry) has(names ...string) bool {
	return slices.ContainsFunc(e.keywords, func(k keyword) bool { return slices.Contains(names, k.name) })
}

func (e *entry) arguments(name string) []string {
	for _, k := range slices.Backward(e.keywords) {
		if k.name == name {
			return k.arguments
		}
	}
	return nil
}

// argument gives a keyword's i-th argument, or "".
func (e *entry) argument(name string, i int) string {
	if args := e.arguments(name); i < len(args) {
		return args[i]
	}
	return ""
}

var errNoDDS = errors.New("the file holds no DDS statement")

// keywordWidth is that of columns 45 to 80.
const keywordWidth = 80 - 44

var (
	// ddsComment does not reach the keywords, where a line may go on with *LIBL/NAME.
	ddsComment = regexp.MustCompile(`^(.{6}\*|\s{0,43}[Aa]?\*|\s*//)`)
	// markedLine has an A in column 6 and blanks as far as the name type.
	markedLine = regexp.MustCompile(`^.{5}[Aa] {10}`)
	// numberedMark is a change mark such as *01, before a line whose name type and name would be in their places.
	numberedMark = regexp.MustCompile(`^\*\d.{3}[Aa ] {10}`)
	sizeNumber   = regexp.MustCompile(`^([+-] *\d+|\d*)$`)
	// definingKeyword bears on a column or a key.
	definingKeyword = regexp.MustCompile(`(?i)\b(ABSVAL|ALWNULL|DIGIT|UNIQUE|VARLEN|ZONE)\b|` +
		`\b(ALIAS|CCSID|CONCAT|DATFMT|FLTPCN|FORMAT|JFILE|JREF|PFILE|REF|REFACCPTH|REFFLD|RENAME|SST|TIMFMT|TRNTBL) *[(+-]`)
)

// parseDDS reads a member. It reads on after a fault, since other files may refer
// to the fields that are sound, and gives the first one.
func parseDDS(source file, inFolder bool) (*ddsFile, error) {
	name, label := memberName(source.path)
	entries, misfit := parseEntries(source, inFolder)
	doubted := doubtfulMark(source)
	source.text = ""
	f := &ddsFile{file: source, name: upper(name), label: label, head: entries[0], misfit: misfit, doubted: doubted}
	f.group(entries[1:])

	if name == "" || leadingName(name) != name {
		return f, f.head.at.errorf("the file's name must be that of the physical or logical file, as in ITEM.PF or ITEM-Item_master.PF")
	}
	for _, e := range entries {
		if e.err != nil {
			return f, e.err
		}
		if e.lostLabel != nil && !inFolder {
			return f, e.lostLabel
		}
		f.lostLabel = cmp.Or(f.lostLabel, e.lostLabel)
	}
	if len(entries) == 1 && len(f.head.keywords) == 0 {
		return f, f.head.at.errorf("%w", errNoDDS)
	}
	if len(entries) == 1 || entries[1].kind != "R" {
		return f, f.head.at.errorf("DDS must start with a record format, which has R in column 17")
	}
	return f, nil
}

// sourceLine is a line that is neither empty nor a comment.
type sourceLine struct {
	at   place
	text string
}

func statementLines(path, text string) (lines []sourceLine) {
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimRight(strings.Map(blanked, line), " \t")
		if line != "" && !isComment(line) {
			lines = append(lines, sourceLine{place{path, i + 1}, line})
		}
	}
	return lines
}

// isComment goes by column 7. An asterisk elsewhere starts a comment too, but
// not in a change mark, such as *01, before a line that is in its columns.
func isComment(line string) bool {
	if !ddsComment.MatchString(line) {
		return false
	}
	e, _ := parseLine(place{}, line)
	return e.err != nil || !e.sizeFits() || !markedLine.MatchString(line)
}

// doubtfulMark tells of the first line whose start may be a change mark, or may have been meant to make it a comment.
func doubtfulMark(source file) error {
	for i, line := range strings.Split(aligned(source.text), "\n") {
		line = strings.TrimRight(strings.Map(blanked, line), " \t")
		at := place{source.path, i + 1}
		switch comment := isComment(line); {
		case !comment && ddsComment.MatchString(line) && !numberedMark.MatchString(line):
			return at.errorf("this line is read, since only an asterisk in column 7 makes a comment of it")
		case comment && numberedMark.MatchString(line):
			return at.errorf("this line is taken for a comment; if it is none, put its A in column 6 and the rest in their columns")
		}
	}
	return nil
}

// parseEntries reads by column and, where that fails for a member of a folder, by words.
// misfit is then the fault that the columns have.
func parseEntries(source file, inFolder bool) (entries []*entry, misfit error) {
	entries = collect(source.path, statementLines(source.path, aligned(source.text)), keywordWidth, parseLine)
	for i, e := range entries {
		switch {
		case misfit != nil:
		case e.err != nil, !e.sizeFits(), i == 1 && e.kind != "R":
			misfit = e.at.errorf("this line is out of the columns of DDS, so the member is read by its words; compare its fields with the real file's")
		}
	}
	if misfit != nil && inFolder {
		if byWords := entriesByWords(source); len(byWords) > 1 && byWords[1].kind == "R" {
			return byWords, misfit
		}
	}
	return entries, nil
}

// collect gives the file-level keywords as the first entry. width is that of a line's keywords.
func collect(path string, source []sourceLine, width int, parse func(place, string) (*entry, string)) []*entry {
	entries := []*entry{{at: place{path, 1}}}
	var lines []string // the last entry's keywords
	finish := func() {
		entries[len(entries)-1].readKeywords(lines, width)
		lines = lines[:0]
	}
	for _, line := range source {
		e, keywords := parse(line.at, line.text)
		if e.name != "" || e.kind != "" {
			finish()
			entries = append(entries, e)
		}
		last := entries[len(entries)-1]
		if last.err == nil && e.err != nil {
			last.err, last.at = e.err, e.at
		}
		lines = append(lines, keywords)
	}
	finish()
	return entries
}

// sizeFits reports whether the length, type and decimals are each what their columns take.
func (e *entry) sizeFits() bool {
	if e.dataType == "5" && e.decimals != "" {
		return false // the end of a length, and no binary string
	}
	return sizeNumber.MatchString(e.length) && sizeNumber.MatchString(e.decimals) && (e.dataType == "" || ddsTypes[e.dataType] != "")
}

// blanked turns into a blank what shows as one, such as the bytes that colour a line in SEU.
func blanked(r rune) rune {
	if r == '\u00a0' || r != '\t' && unicode.IsControl(r) {
		return ' '
	}
	return r
}

// upper keeps the letters that stand for $, # and @ in national code pages, such as à.
func upper(s string) string {
	return strings.Map(func(r rune) rune {
		if r == 'à' {
			return r
		}
		return unicode.ToUpper(r)
	}, s)
}

// parseLine gives a line's entry, and its text from column 45.
func parseLine(at place, line string) (*entry, string) {
	runes := []rune(line)
	columns := func(from, to int) string { return string(runes[min(from-1, len(runes)):min(to, len(runes))]) }
	field := func(from, to int) string { return upper(strings.TrimSpace(columns(from, to))) }
	e := &entry{
		at: at, kind: field(17, 17), name: field(19, 28), reference: field(29, 29) == "R",
		length: field(30, 34), dataType: field(35, 35), decimals: field(36, 37),
	}
	switch {
	case !isText(columns(7, 44)):
		e.err = at.errorf("%w", errNotUTF8)
	case strings.Contains(columns(1, 44), "\t"):
		e.err = at.errorf("DDS is read by column, and this line holds a tab; replace tabs with spaces")
	case field(7, 16) != "", field(18, 18) != "", field(39, 44) != "", !strings.Contains("BIN", field(38, 38)),
		!strings.Contains("RKSOJ", e.kind), !strings.Contains("R", field(29, 29)),
		e.name != "*NONE" && leadingName(e.name) != e.name, e.name == "" && field(29, 37) != "":
		e.err = at.errorf("not a line of a physical or logical file: the name type belongs in column 17, " +
			"the name in 19, the length in 30-34, the type in 35, decimals in 36-37 and keywords from 45")
	}
	if e.err != nil && e.kind != "R" {
		e.kind = "" // the fields after it are still fields
	}
	return e, columns(45, len(runes))
}

// readKeywords reads up to column 80, after which a line holds a comment or a date. Where
// that cuts a keyword in two, as when an editor has widened a label, it reads whole lines.
// If they are still unsound, it does without the lines that say nothing of a column or a key.
func (e *entry) readKeywords(lines []string, width int) {
	var fault, err error
	if e.keywords, fault = parseKeywords(e.at, joined(lines, width)); fault == nil {
		return
	}
	if e.keywords, err = parseKeywords(e.at, joined(lines, maxFileSize)); err == nil {
		return
	}
	defining := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !definingKeyword.MatchString(line) })
	if e.keywords, err = parseKeywords(e.at, joined(defining, width)); err == nil {
		e.lostLabel = fault
		return
	}
	e.err = cmp.Or(e.err, fault)
}

// joined cuts lines to a width, and goes on after a + or a -.
func joined(lines []string, width int) string {
	var b strings.Builder
	var continued byte
	for _, text := range lines {
		if len(text) > width {
			runes := []rune(text)
			text = strings.TrimRight(string(runes[:min(width, len(runes))]), " ")
		}
		if continued == '+' {
			text = strings.TrimLeft(text, " ")
		}
		continued = 0
		if strings.HasSuffix(text, "+") || strings.HasSuffix(text, "-") {
			text, continued = text[:len(text)-1], text[len(text)-1]
		} else {
			text += " "
		}
		b.WriteString(text)
	}
	return b.String()
}

func parseKeywords(at place, text string) ([]keyword, error) {
	var keywords []keyword
	addArgument := func(argument string) {
		if last := len(keywords) - 1; last >= 0 {
			keywords[last].arguments = append(keywords[last].arguments, argument)
		}
	}
	depth := 0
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
			if next, _ := utf8.DecodeRuneInString(text[size:]); unicode.IsLetter(next) && depth > 0 {
				return nil, at.errorf("a string holds an apostrophe; write it twice")
			}
			addArgument(s)
			n = size
		default:
			if n = strings.IndexAny(text, " \t()'"); n < 0 {
				n = len(text)
			}
			switch w := upper(text[:n]); {
			case !isText(w):
				return nil, at.errorf("%w", errNotUTF8)
			case depth == 0:
				keywords = append(keywords, keyword{name: w})
			default:
				addArgument(w)
			}
		}
		text = text[n:]
	}
	if depth != 0 {
		return nil, at.errorf("the parentheses of the keywords do not match; keywords end at column 80")
	}
	return keywords, nil
}
