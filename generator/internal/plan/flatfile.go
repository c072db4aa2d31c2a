package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// FlatFile is the plan of capture kind flatfile.
type FlatFile struct {
	// Name is how the names of the table's files start.
	Name string
	// Fields names every column of the source, since a record holds them all.
	Fields []string
	// Dialect holds the fields of a flatfile.Dialect that are not the default, in Go.
	Dialect []string
}

// dialectWord is a word that a setting may have, and the field that it sets.
type dialectWord struct{ word, field string }

func (t *Table) fileName() string { return cmp.Or(t.config.Capture.FlatFile.Name, t.config.Name) }

func (t *Table) planFlatFile() {
	f := &FlatFile{Name: t.fileName()}
	t.FlatFile = f
	for _, c := range t.all {
		f.Fields = append(f.Fields, c.Name)
		if c.Optional() {
			t.refuse(c.Name, "is optional, but a record does not name its fields; give the sites that lack it a group of their own")
		}
		if c.rule.CCSID != 0 {
			t.refuse(c.Name, "has a ccsid, but CDC has converted its text before it reaches a file; set the encoding in CDC's mapping instead")
		}
	}
	if strings.ContainsAny(f.Name, `/\`) || hasControl(f.Name) {
		t.refuse("", "%q cannot start the name of a file; give flatfile a name", f.Name)
	}
	earlier := t.earlier()
	if i := slices.IndexFunc(earlier, func(o *Table) bool { return o.FlatFile != nil && strings.EqualFold(o.FlatFile.Name, f.Name) }); i >= 0 {
		t.refuse("", "its files would be named %s, like those of %s; give flatfile a name for each table", f.Name, earlier[i].Name())
	}
	if i := slices.IndexFunc(t.Group.Tables, func(o *Table) bool { return o.Feed() != t.Feed() }); i >= 0 {
		t.refuse("", "is captured in flat files and %s is not, but a site has one source; give them a group each", t.Group.Tables[i].config.Name)
	}
	t.planDialect()
}

func (t *Table) planDialect() {
	s := t.config.Capture.FlatFile
	set := func(field string) { t.FlatFile.Dialect = append(t.FlatFile.Dialect, field) }
	choose := func(setting, given string, choices ...dialectWord) {
		var words []string
		for _, c := range choices {
			if words = append(words, c.word); c.word == given && c.field != "" {
				set(c.field)
			}
		}
		if given != "" && !slices.Contains(words, given) {
			t.refuse("", "%s %q of flatfile is not one of %s", setting, given, list(words))
		}
	}
	character := func(setting, given, usual, field string) string {
		if given == "tab" || given == `\t` {
			given = "\t"
		}
		switch {
		case given == "" || given == usual:
			return usual
		case len(given) != 1 || given[0] > '~' || strings.ContainsAny(strings.ToLower(given), "\x00\r\n\\abcdefghijklmnopqrstuvwxyz0123456789"):
			t.refuse("", "%s %q of flatfile must be one ASCII character, and no letter, digit, backslash or line end", setting, given)
		default:
			set(field + ": " + strconv.QuoteRune(rune(given[0])))
		}
		return given
	}
	choose("records", s.Records, dialectWord{"either", ""}, dialectWord{"single", "Form: flatfile.Single"}, dialectWord{"multiple", "Form: flatfile.Multiple"})
	delimiter, quote := character("delimiter", s.Delimiter, ",", "Delimiter"), character("quote", s.Quote, `"`, "Quote")
	if delimiter == quote {
		t.refuse("", "delimiter and quote of flatfile are the same; change one")
	}
	choose("escape", s.Escape, dialectWord{"double", ""}, dialectWord{"backslash", "Escape: flatfile.Backslash"}, dialectWord{"none", "Escape: flatfile.Unescaped"})
	if s.Unquoted {
		set("Unquoted: true")
	}
	if strings.ContainsAny(s.NullText, delimiter+quote+"\r\n") {
		t.refuse("", "null_text of flatfile holds the delimiter, the quote or a line end; take that out")
	} else if s.NullText != "" {
		set("Null: " + strconv.Quote(s.NullText))
	}
	choose("binary", s.Binary, dialectWord{"hex", ""}, dialectWord{"base64", "Binary: flatfile.Base64"}, dialectWord{"raw", "Binary: flatfile.Raw"})
	choose("line_end", s.LineEnd, dialectWord{"lf", ""}, dialectWord{"crlf", "CRLF: true"})
}
