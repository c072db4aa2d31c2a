package ccd

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Statement is a generated .sql file, or one named statement of one. What runs
// is its text, less the lines that hold only a -- comment and the closing
// semicolon, with these marks filled in:
//
//	:Name                                 a value; also :old.Name
//	/*each SEP*/ text /*end*/             text once for each item of a list, joined by SEP
//	/*lib*/NAME                           a library, whose name can differ by site
//	/*member*/"TEXT*"                     that name, with a member's in place of the *
//	/*optional Field else ALT*/ x /*end*/ x, or ALT at a site that lacks the column
//	/*locks*/CLAUSES                      those to the statement's end, or others that meet locks in another way
//
// A statement has at most one list, and marks do not nest, except that values
// may stand in a list. Quoted text and other comments are left alone.
type Statement struct {
	// Name leads a reader to the text: "create.sql" for a whole file, and
	// "apply.sql (upsert)" for a named statement.
	Name string

	text             string
	once             sync.Once
	markers          []string
	head, item, tail []part
	separator        string
}

type part struct {
	kind       partKind
	text       string
	marker     int
	field, alt string
}

type partKind uint8

const (
	textPart partKind = iota
	valuePart
	libraryPart
	memberPart
	optionalPart
	endingPart
)

// SQL is the statement in an embedded file. It panics if there is none, which
// means that generated files were removed by hand.
func SQL(files fs.FS, name string) *Statement {
	text, err := fs.ReadFile(files, name)
	if err != nil {
		panic("ccdgen: " + err.Error() + "; run go generate")
	}
	return &Statement{Name: name, text: string(text)}
}

// nameMark starts a named statement. The generator lets no other line start so.
const nameMark = "\n-- name: "

// NamedSQL is the statement that follows the line "-- name: NAME" in an
// embedded file, up to the next such line. It panics unless there is exactly
// one, which means that the file was changed by hand.
func NamedSQL(files fs.FS, file, name string) *Statement {
	// A checkout on Windows may have changed the line ends.
	all := "\n" + strings.ReplaceAll(SQL(files, file).text, "\r\n", "\n")
	start := nameMark + name + "\n"
	if strings.Count(all, start) != 1 {
		panic("ccdgen: " + file + " must have one statement named " + name + ", and has been changed by hand; run go generate")
	}
	_, rest, _ := strings.Cut(all, start)
	text, _, _ := strings.Cut(rest, nameMark)
	// The clone lets go of the rest of the file.
	return &Statement{Name: file + " (" + name + ")", text: strings.Clone(text)}
}

// MergeSQL is the statements of an embedded file, in the order of their use. It
// serves code that was generated with a file for each statement.
func MergeSQL(files fs.FS, name string) *Merge {
	text, at := SQL(files, name).text, 0
	var all []*Statement
	for _, m := range closing.FindAllStringIndex(text, -1) {
		if text[m[0]] == ';' {
			all, at = append(all, &Statement{Name: name, text: text[at:m[1]]}), m[1]
		}
	}
	if len(all) != 5 {
		panic("ccdgen: " + name + " has been changed by hand; run go generate")
	}
	return &Merge{Create: all[0], Load: all[1], Update: all[2], Insert: all[3], Drop: all[4]}
}

// closing finds semicolons, and what may hide one.
var closing = regexp.MustCompile(`(?m)^[ \t]*--.*|` + quoted + `|/\*(?s:.*?)\*/|;`)

// InLibrary gives the statement with a library, as SQL spells it, in place of each /*lib*/LIBRARY.
func (s *Statement) InLibrary(library string) *Statement {
	return &Statement{Name: s.Name, text: strings.ReplaceAll(s.text, "/*lib*/LIBRARY.", "/*lib*/"+library+".")}
}

// Text is the statement as it was reviewed, with its comments.
func (s *Statement) Text() string { return s.text }

const quoted = `'[^']*'|"[^"]*"|` + "`[^`]*`"

var token = regexp.MustCompile(`(?m)^[ \t]*--.*\n?|` + quoted +
	`|/\*lib\*/(?:(?:"[^"]*")+|[^.\s]+)` +
	`|/\*member\*/"[^"]*\*"` +
	`|/\*locks\*/[A-Z ]+` +
	`|/\*optional (\w+) else (.*?)\*/((?:` + quoted + `|[^'"])*?)/\*end\*/` +
	`|/\*(?s:.*?)\*/|:[A-Za-z]\w*(?:\.\w+)?`)

func (s *Statement) parse() {
	// A checkout on Windows may have changed the line ends.
	text := strings.TrimSuffix(strings.TrimSpace(strings.ReplaceAll(s.text, "\r\n", "\n")), ";")
	parts, at := &s.head, 0
	addText := func(text string) {
		if n := len(*parts); n > 0 && (*parts)[n-1].kind == textPart {
			(*parts)[n-1].text += text
		} else if text != "" {
			*parts = append(*parts, part{text: text})
		}
	}
	for _, m := range token.FindAllStringSubmatchIndex(text, -1) {
		addText(text[at:m[0]])
		at = m[1]
		switch t := text[m[0]:m[1]]; {
		case strings.HasPrefix(strings.TrimLeft(t, " \t"), "--"):
		case m[2] >= 0:
			*parts = append(*parts, part{kind: optionalPart, field: text[m[2]:m[3]], alt: text[m[4]:m[5]], text: text[m[6]:m[7]]})
		case strings.HasPrefix(t, "/*lib*/"):
			*parts = append(*parts, part{kind: libraryPart, text: t[len("/*lib*/"):]})
		case strings.HasPrefix(t, `/*member*/"`):
			*parts = append(*parts, part{kind: memberPart, text: t[len("/*member*/") : len(t)-len(`*"`)]})
		case strings.HasPrefix(t, "/*locks*/"):
			*parts = append(*parts, part{kind: endingPart, text: t[len("/*locks*/"):]})
		case strings.HasPrefix(t, "/*each "):
			parts, s.separator = &s.item, t[len("/*each "):len(t)-len("*/")]
		case t == "/*end*/":
			parts = &s.tail
		case t[0] == ':':
			if !slices.Contains(s.markers, t[1:]) {
				s.markers = append(s.markers, t[1:])
			}
			*parts = append(*parts, part{kind: valuePart, marker: slices.Index(s.markers, t[1:])})
		default:
			addText(t)
		}
	}
	addText(text[at:])
}

// Markers gives the names of the statement's values, each once.
func (s *Statement) Markers() []string {
	s.once.Do(s.parse)
	return s.markers
}

// Filling supplies what a statement leaves open.
type Filling struct {
	// Value appends the value of Markers()[marker] for an item of the list.
	// Outside the list, item is the first.
	Value func(text []byte, marker, item int) []byte
	// Library gives a site's name for a library, both as SQL spells them.
	Library func(name string) string
	// Member is a member's name, as the catalog spells it.
	Member string
	// Lacks holds the fields of the optional columns that the site lacks.
	Lacks []string
	// Ending, if not empty, stands for the clauses after /*locks*/.
	Ending string
	// MaxBytes, if not zero, ends the list early, but never before its first item.
	MaxBytes int
}

// Append appends the statement for the items from first to before end, and
// gives the first item that it left out.
func (s *Statement) Append(text []byte, f *Filling, first, end int) ([]byte, int) {
	s.once.Do(s.parse)
	text = f.fill(text, s.head, first)
	if s.item == nil {
		return text, first + 1
	}
	// A site's values are gathered in the order of their markers, so its tail is filled last.
	var tail []byte
	if f.MaxBytes > 0 {
		tail = f.fill(nil, s.tail, first)
	}
	item := first
	for ; item < end; item++ {
		before := len(text)
		if item > first {
			text = append(text, s.separator...)
		}
		text = f.fill(text, s.item, item)
		if f.MaxBytes > 0 && item > first && len(text)+len(tail) > f.MaxBytes {
			text = text[:before]
			break
		}
	}
	return f.fill(text, s.tail, first), item
}

func (f *Filling) fill(text []byte, parts []part, item int) []byte {
	for i := range parts {
		switch p := &parts[i]; {
		case p.kind == valuePart:
			text = f.Value(text, p.marker, item)
		case p.kind == libraryPart && f.Library != nil:
			text = append(text, f.Library(p.text)...)
		case p.kind == memberPart:
			// A name that needs quotes has them in the catalog, and none can hold one.
			text = append(text, p.text+strings.ReplaceAll(f.Member, `"`, "")+`"`...)
		case p.kind == endingPart && f.Ending != "":
			text = append(text, f.Ending...)
		case p.kind == optionalPart && slices.Contains(f.Lacks, p.field):
			text = append(text, p.alt...)
		default:
			text = append(text, p.text...)
		}
	}
	return text
}
