// Package ebcdic holds the EBCDIC code pages: single-byte, double-byte, and mixed.
// The tables are ICU's, written by ./fromicu. Each is unpacked when it is first used.
// The tests in cmd/internal/e2e/jt400 compare every code with IBM's Toolbox for Java.
package ebcdic

import (
	"compress/gzip"
	"embed"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sync"
	"unicode/utf8"
)

// The bytes that start and end a run of double-byte codes in mixed text.
const (
	ShiftOut = 0x0E
	ShiftIn  = 0x0F
)

// The codes that fill a field, and those that stand for a character that a page lacks.
const (
	Blank            = 0x40
	DoubleBlank      = 0x4040
	Substitute       = 0x3F
	DoubleSubstitute = 0xFEFE
)

type definition struct {
	ccsid int
	// single has a character for each byte, and U+FFFD for none. It is empty in a double-byte CCSID.
	single string
	// double names the file of the double-byte codes, or is 0.
	double int
}

// Page is a code page. A code is a byte, or two bytes from x'4040' up.
type Page struct {
	// Single and Double say which codes it has. A mixed page has both.
	Single, Double bool
	// texts has the text of each code: none, one code point, or two.
	texts    []string
	disputed []uint16
}

var pages [len(definitions)]struct {
	once sync.Once
	Page
}

// Of gives the page of a CCSID, or nil if there is no table for it.
func Of(ccsid int) *Page {
	for i := range definitions {
		if definitions[i].ccsid == ccsid {
			p := &pages[i]
			p.once.Do(func() { p.unpack(definitions[i]) })
			return &p.Page
		}
	}
	return nil
}

// Mixed reports whether the page's text shifts between single and double bytes.
func (p *Page) Mixed() bool { return p.Single && p.Double }

// Texts gives the text of each code, by code. The caller must not change it.
func (p *Page) Texts() []string { return p.texts }

func (p *Page) unpack(d definition) {
	p.Single = d.single != ""
	p.Double = d.double != 0
	p.texts = make([]string, 1<<8)
	if p.Double {
		p.texts = make([]string, 1<<16)
		readDoubles(d.double, p.texts[DoubleBlank:DoubleSubstitute+1])
		// Converters give U+FFFD or U+001A for it.
		p.dispute(DoubleSubstitute, "\ufffd")
	}
	for code, char := range []rune(d.single) {
		if char != utf8.RuneError {
			p.texts[code] = string(char)
		}
	}
	if p.Mixed() {
		p.texts[ShiftOut], p.texts[ShiftIn] = "", ""
	}

	// At these codes IBM's own converters differ, and which of them a SELECT meets depends on the driver.
	// The text is that of two out of ICU, glibc and the Toolbox.
	switch {
	case d.ccsid == 1026, d.ccsid == 1155:
		p.dispute(0x9A, "ª") // ICU has the lira sign
	case d.double == 300:
		// Minus, broken bar, wave dash, dash and double bar. The Toolbox has the look-alikes that Windows uses.
		p.disputed = append(p.disputed, 0x4260, 0x426A, 0x43A1, 0x444A, 0x447C)
	case d.double == 837:
		p.disputed = append(p.disputed, 0x4345) // the middle dot, which the Toolbox takes from CCSID 1388
	}
}

func (p *Page) dispute(code uint16, text string) {
	p.texts[code] = text
	p.disputed = append(p.disputed, code)
}

//go:embed double/*.gz
var doubles embed.FS

// readDoubles fills in texts from a file. That has a byte for each, which counts its
// code points, and then each code point as a varint of its distance from the last.
func readDoubles(ccsid int, texts []string) {
	file := must(doubles.Open(fmt.Sprintf("double/%d.gz", ccsid)))
	data := must(io.ReadAll(must(gzip.NewReader(file))))
	counts, steps := data[:len(texts)], data[len(texts):]
	var char rune
	for i, count := range counts {
		for range count {
			step, size := binary.Varint(steps)
			steps = steps[size:]
			char += rune(step)
			texts[i] += string(char)
		}
	}
}

// must is for reading the files that are part of the program.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Verdict says how far decoded text can be trusted. Each is worse than the one before.
type Verdict int

// The verdicts.
const (
	Sure      Verdict = iota
	Disputed          // converters differ on a character, and the text has the likeliest
	Unmapped          // a code has no character, and the text has a substitute
	Malformed         // the shifts do not pair, or a character is cut in two; the text is incomplete
)

// Decode appends the UTF-8 of a field's bytes to text. Characters stay in their stored order, in Arabic and Hebrew too.
func (p *Page) Decode(text []byte, field string) ([]byte, Verdict) {
	verdict := Sure
	mixed, double := p.Mixed(), !p.Single
	for i := 0; i < len(field); i++ {
		code := uint16(field[i])
		if mixed && (code == ShiftOut || code == ShiftIn) {
			if double == (code == ShiftOut) {
				return text, Malformed
			}
			double = !double
			continue
		}
		if double {
			i++
			if i == len(field) || mixed && field[i] == ShiftIn {
				return text, Malformed
			}
			code = code<<8 | uint16(field[i])
		}
		switch char := p.texts[code]; {
		case double && (char == "" || code < DoubleBlank):
			text, verdict = append(text, "\ufffd"...), Unmapped
		case len(char) == 1:
			text = append(text, char[0])
		case char == "":
			text, verdict = append(text, '\x1a'), Unmapped
		case slices.Contains(p.disputed, code):
			text, verdict = append(text, char...), max(verdict, Disputed)
		default:
			text = append(text, char...)
		}
	}
	if mixed && double {
		return text, Malformed
	}
	return text, verdict
}
