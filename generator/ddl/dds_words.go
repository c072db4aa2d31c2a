package ddl

import (
	"regexp"
	"slices"
	"strings"
)

// DDS that was typed on a PC, or pasted from a page, is often out of its columns. The
// words of a line still come in one order, so a member is read by them if every line
// has that order and every keyword is one of a physical or logical file.

var (
	// formType is the A of column 6, with what stands before it.
	formType = regexp.MustCompile(`^([\s\d.]*[Aa](\s|$)|.{5}[Aa]\s{4})`)
	// namedLine has a name type, a name, and then whatever else the line has.
	namedLine = regexp.MustCompile(`^(?i)(?:([RKSOJ])\s+)?([\pL$#@£§¥][\pL\d_$#@£§¥]*|\*NONE)(?:\s+|$)`)
	// fieldWords are the reference, length, type, decimals and usage, each of which may be missing.
	fieldWords = regexp.MustCompile(`^(?i)(R\b)?\s*([+-]?\d+)?\s*([A-Z])?\s*([+-]?\d{1,2})?\s*B?(?:\s|$)`)
	// startOfKeywords is no type or decimals that have strayed as far as the keywords.
	startOfKeywords = regexp.MustCompile(`^\s*($|\pL{3})`)
	joinLine        = regexp.MustCompile(`^[Jj]\s`)

	bareKeywords  = set(`ABSVAL ALL ALWNULL DESCEND DIGIT DYNSLT FCFO FIFO JDFTVAL LIFO NOALTSEQ SIGNED UNIQUE UNSIGNED VARLEN ZONE`)
	otherKeywords = set(`ALIAS ALTSEQ CCSID CHECK CHKMSGID CMP COLHDG COMP CONCAT DATFMT DATSEP DFT EDTCDE EDTWRD FLTPCN FORMAT
		JDUPSEQ JFILE JFLD JOIN JREF PFILE RANGE REF REFACCPTH REFFLD REFSHIFT RENAME SST TEXT TIMFMT TIMSEP TRNTBL VALUES`)
)

// entriesByWords gives nil unless the words of every line make sense.
func entriesByWords(source file) []*entry {
	lines := statementLines(source.path, source.text)
	// Without the form type, a line that starts with A is a field of that name.
	hasFormType := slices.ContainsFunc(lines, func(l sourceLine) bool {
		start := formType.FindString(l.text)
		return start != "" && strings.HasPrefix(upper(strings.Join(strings.Fields(l.text[len(start):]), " ")), "R ")
	})
	continued := false
	entries := collect(source.path, lines, maxFileSize, func(at place, text string) (*entry, string) {
		// Only its columns tell a lone length from decimals, or a type from a usage.
		if e, keywords := parseLine(at, text); !continued && e.isSizedField() && startOfKeywords.MatchString(keywords) {
			continued = goesOn(keywords)
			return e, strings.TrimSpace(keywords)
		}
		if hasFormType {
			text = text[len(formType.FindString(text)):]
		}
		text = strings.TrimSpace(text)
		e, keywords := &entry{at: at}, text
		if !continued {
			e, keywords = parseWords(at, text)
		}
		continued = goesOn(text)
		return e, keywords
	})
	unknown := func(k keyword) bool { return !bareKeywords[k.name] && !otherKeywords[k.name] }
	for _, e := range entries {
		if e.err != nil || e.lostLabel != nil || !e.sizeFits() || slices.ContainsFunc(e.keywords, unknown) {
			return nil
		}
	}
	return entries
}

func goesOn(line string) bool { return strings.HasSuffix(line, "+") || strings.HasSuffix(line, "-") }

// isSizedField reports whether a line's columns give a field with a length or decimals, and no fault.
// A 5 in the type's column may be the end of the length.
func (e *entry) isSizedField() bool {
	return e.err == nil && e.kind == "" && e.name != "" && (e.length != "" || e.reference && e.decimals != "") && e.sizeFits() && e.dataType != "5"
}

// parseWords gives a line's entry and its keywords. What fits nowhere else ends up among those.
func parseWords(at place, text string) (*entry, string) {
	e := &entry{at: at}
	m := namedLine.FindStringSubmatch(text)
	switch {
	case joinLine.MatchString(text):
		e.kind = "J"
		return e, text[1:]
	case m == nil:
		return e, text
	}
	kind, name, rest := upper(m[1]), upper(m[2]), text[len(m[0]):]
	if kind != "" {
		e.kind, e.name = kind, name
		return e, rest
	}
	size := fieldWords.FindStringSubmatch(rest)
	if size == nil || strings.TrimSpace(size[0]) == "" {
		if bareKeywords[name] || otherKeywords[name] {
			return e, text
		}
		e.name = name
		return e, rest
	}
	e.name, e.reference = name, size[1] != ""
	e.length, e.dataType, e.decimals = size[2], upper(size[3]), size[4]
	return e, rest[len(size[0]):]
}
