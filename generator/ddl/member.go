package ddl

import (
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// A source member that was copied off an IBM i often has a name that says
// nothing of its type, such as ITEM.MBR, so its text decides.

var (
	// sourceExtensions are those of the files that are always read in a folder.
	sourceExtensions = set("SQL DDL TABLE INDEX SQLT SQLTAB SQLIDX PFSQL LFSQL VIEW SQLVIEW SQLV PF LF PF38 LF38 DDS")
	// memberExtensions are those that any member may have, or that other kinds of file have too.
	memberExtensions = set("MBR TXT SRC FILE PHY PFSRC LFSRC PFDDS LFDDS DDSPF DDSLF DB2 TAB TBL SQLTBL SQLTABLE SQLINDEX CST SQLCST SQLALT")
	ddsExtensions    = set("PF LF PF38 LF38 DDS")

	recordLine = regexp.MustCompile(`(?m)^.{5}[Aa ] {10}[Rr] \S`)
	// movedRecordLine finds column 6 in source that was indented, or cut out of a listing.
	movedRecordLine = regexp.MustCompile(`(?m)^([ \d.]*)[Aa] {10}[Rr] \S`)
	// A member that was copied whole has its sequence number and date before column 1.
	sequenceAndDate = regexp.MustCompile(`(?m)^\d{12}`)

	scriptStart = regexp.MustCompile(`(?is)^(\s|--[^\n]*|/\*.*?\*/)*((CREATE|ALTER|DROP|SET|BEGIN|CONNECT)\s|CL:)`)
	ourVerb     = regexp.MustCompile(`(?im)^\s*(CREATE\s+(OR\s+REPLACE\s+)?TABLE|CREATE\s+UNIQUE|ALTER\s+TABLE)\s`)

	deviceName = regexp.MustCompile(`(?i)\.(dspf|prtf|icff)(\.\w+)?$`)
	// deviceLine has a keyword that only screens and reports take, or a constant at a position.
	deviceLine = regexp.MustCompile(`(?im)^.{6}[^*\n].{37}(DSPSIZ\(|C[AF]\d\d|SFL|WINDOW\(|OVERLAY|INDARA|DSPATR\(|COLOR\(|SPACE[AB]\(|SKIP[AB]\()` +
		`|^.{6}[^*\n].{9} {22}[ \d+]{5}\d'`)
)

// namePrefix is what a copy may have before the member's name: LIB.QDDSSRC., or its place in an order, as 01_.
var namePrefix = regexp.MustCompile(`^(?i)(([^.-]+\.)?Q[A-Z]*SRC\.|\d+[-_ ]+)([^.]+\.)`)

// memberName gives the object's name and its text from a file's name: ITEM-Item_master.PF.
func memberName(path string) (name, label string) {
	base := filepath.Base(path)
	if m := namePrefix.FindStringSubmatch(base); m != nil && !ddsExtensions[upper(strings.TrimSuffix(m[3], "."))] {
		base = base[len(m[1]):]
	}
	base, _, _ = strings.Cut(base, ".")
	name, label, _ = strings.Cut(base, "-")
	return strings.TrimSpace(name), strings.ReplaceAll(strings.TrimSpace(label), "_", " ")
}

// aligned gives DDS with each character in its proper column.
func aligned(text string) string {
	if recordLine.MatchString(text) {
		return text
	}
	m := movedRecordLine.FindStringSubmatch(text)
	if m == nil {
		return text
	}
	const margin = 5
	var b strings.Builder
	for line := range strings.Lines(text) {
		for range m[1] {
			if _, size := utf8.DecodeRuneInString(line); line != "\n" {
				line = line[size:]
			}
		}
		b.WriteString(strings.Repeat(" ", margin) + line)
	}
	return b.String()
}

// isScript tells a script of table definitions from a program that has SQL in it.
func (f file) isScript() bool { return scriptStart.MatchString(f.text) && ourVerb.MatchString(f.text) }

func (f file) isDDS() bool {
	ext := extension(f.path)
	if sourceExtensions[ext] && !ddsExtensions[ext] {
		return false
	}
	if ddsExtensions[ext] {
		return !scriptStart.MatchString(f.text) // an index or a view is often kept as a member of type LF
	}
	return !f.isScript() && recordLine.MatchString(aligned(f.text))
}

// isDevice recognises the DDS of a screen or a report.
func (f file) isDevice() bool {
	ext := extension(f.path)
	return deviceName.MatchString(f.path) || (ext == "DDS" || !sourceExtensions[ext]) && f.isDDS() && deviceLine.MatchString(aligned(f.text))
}

// isSource reports whether a file in a folder may define a table or a key.
func isSource(path string, other encoding.Encoding) bool {
	ext := extension(path)
	if ext != "DDS" && ext != "" && !memberExtensions[ext] {
		return sourceExtensions[ext]
	}
	text, err := readText(path, other)
	if err != nil {
		return ext == "DDS" // Read reports the error
	}
	f := file{path: path, text: text}
	return !f.isDevice() && (f.isDDS() || f.isScript())
}

// withoutSequenceNumbers goes by the first line, so that a long number in an INSERT stays.
func withoutSequenceNumbers(text string) string {
	first, _, _ := strings.Cut(strings.TrimLeft(text, "\n"), "\n")
	if !sequenceAndDate.MatchString(first) {
		return text
	}
	return sequenceAndDate.ReplaceAllString(text, "")
}
