package data

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/ccdgen/ccdgen/runtime/internal/ebcdic"
)

// wideBlank is the character of the double-byte blank.
const wideBlank = "\u3000"

// codePage is an EBCDIC code page with its way back, from text to codes.
type codePage struct {
	*ebcdic.Page
	codes map[string]uint16
	ascii [utf8.RuneSelf]uint16 // the common part of codes; zero where that must be asked
	// pairs is true if a code can stand for two code points.
	pairs bool
}

var pages sync.Map // CCSID to *codePage

// page gives a code page; an unknown CCSID reads as 37.
func page(ccsid int) *codePage {
	if p, ok := pages.Load(ccsid); ok {
		return p.(*codePage)
	}
	p := &codePage{Page: ebcdic.Of(ccsid), codes: map[string]uint16{}}
	if p.Page == nil {
		p.Page = ebcdic.Of(37)
	}
	for code, text := range p.Texts() {
		// Of two codes for one character, converters write a single byte, or else the later: the ideograph and not the radical.
		if earlier, taken := p.codes[text]; taken && earlier <= 0xFF || text == "" {
			continue
		}
		p.codes[text] = uint16(code)
		p.pairs = p.pairs || utf8.RuneCountInString(text) > 1
		if len(text) == 1 {
			p.ascii[text[0]] = uint16(code)
		}
	}
	if !p.Single {
		// Every text type is stored with the same pad.
		p.ascii[' '] = ebcdic.DoubleBlank
	}
	pages.Store(ccsid, p)
	return p
}

// page gives the code page of a text type, or nil for Unicode.
func (t Type) page() *codePage {
	if t.Class() != Text || t.CCSID == 1208 || t.CCSID == 1200 || t.CCSID == 13488 {
		return nil
	}
	if p := page(t.CCSID); p.Single != t.Graphic() {
		return p
	}
	if t.Graphic() {
		return nil
	}
	return page(37)
}

// DoubleBytes reports whether the type is text in a mixed or double-byte EBCDIC CCSID.
func (t Type) DoubleBytes() bool {
	p := t.page()
	return p != nil && p.Double
}

// next reads the first character of s, and gives its code and its size in s.
// If the page lacks it, the code is the substitute's.
func (p *codePage) next(s string) (code uint16, size int, has bool) {
	if s[0] < utf8.RuneSelf && p.ascii[s[0]] != 0 {
		return p.ascii[s[0]], 1, true
	}
	_, size = utf8.DecodeRuneInString(s)
	if p.pairs {
		_, second := utf8.DecodeRuneInString(s[size:])
		if code, has = p.codes[s[:size+second]]; has {
			return code, size + second, true
		}
	}
	if code, has = p.codes[s[:size]]; has {
		return code, size, true
	}
	if p.Single {
		return ebcdic.Substitute, size, false
	}
	return ebcdic.DoubleSubstitute, size, false
}

// appendText adds the bytes of s, with shifts around the double-byte runs of mixed text. If distinct, a
// character that the page lacks becomes x'FF' and its code point, which keeps it apart from every other.
func (p *codePage) appendText(out []byte, s string, distinct bool) []byte {
	shifted := false
	for s != "" {
		code, size, has := p.next(s)
		double := code > 0xFF
		switch {
		case !p.Mixed() || double == shifted:
		case double:
			out = append(out, ebcdic.ShiftOut)
		default:
			out = append(out, ebcdic.ShiftIn)
		}
		shifted = double
		switch {
		case distinct && !has:
			r, _ := utf8.DecodeRuneInString(s)
			out = append(out, 0xFF, byte(r>>16), byte(r>>8), byte(r))
		case double:
			out = append(out, byte(code>>8), byte(code))
		default:
			out = append(out, byte(code))
		}
		s = s[size:]
	}
	if shifted && p.Mixed() {
		out = append(out, ebcdic.ShiftIn)
	}
	return out
}

// cut is Type.Cut for double bytes. Mixed text counts bytes, with both shifts of each run, and graphic text counts codes.
func (p *codePage) cut(s string, limit int) (string, int) {
	n, shifted := 0, false
	for at := 0; at < len(s); {
		code, size, _ := p.next(s[at:])
		width := 1
		switch {
		case !p.Mixed() || code <= 0xFF:
		case shifted:
			width = 2
		default:
			width = 4
		}
		if n+width > limit {
			return s[:at], n
		}
		at, n, shifted = at+size, n+width, code > 0xFF
	}
	return s, n
}

// representable gives s as the page holds it, with substitutes for what it lacks.
func (p *codePage) representable(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	for s != "" {
		code, size, _ := p.next(s)
		out.WriteString(p.Texts()[code])
		s = s[size:]
	}
	return out.String()
}

// storedPad turns the double-byte blanks that end a GRAPHIC into the pad that every text type is stored with.
func (t Type) storedPad(s string) string {
	if t.Name != "GRAPHIC" || !t.DoubleBytes() {
		return s
	}
	text := strings.TrimRight(s, " "+wideBlank)
	return text + strings.Repeat(" ", utf8.RuneCountInString(s[len(text):]))
}

// Respell gives the characters that a name's bytes in one single-byte CCSID are in another.
// A character that the first lacks stays.
func Respell(name string, from, to int) string {
	codes, texts := page(from).codes, page(to).Texts()
	var out strings.Builder
	for _, char := range name {
		if code, has := codes[string(char)]; has && code <= 0xFF {
			out.WriteString(texts[code])
		} else {
			out.WriteRune(char)
		}
	}
	return out.String()
}

// IsJobCCSID reports whether a job can run in a CCSID.
func IsJobCCSID(ccsid int) bool {
	p := ebcdic.Of(ccsid)
	return p != nil && p.Single
}
