package data

import (
	"cmp"
	"encoding/binary"
	"math"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/ccdgen/ccdgen/runtime/internal/ebcdic"
)

// encode gives the bytes of text under its type's CCSID. Characters that it lacks stay apart.
func encode(s string, t Type) string {
	if p := t.page(); p != nil {
		return string(p.appendText(nil, s, true))
	}
	if !t.Graphic() {
		return s
	}
	var out []byte
	for _, u := range utf16.Encode([]rune(s)) {
		out = binary.BigEndian.AppendUint16(out, u)
	}
	return string(out)
}

// decode reads bytes as text under the type's CCSID.
func decode(s string, t Type) (string, error) {
	switch p := t.page(); {
	case p != nil:
		if text, verdict := p.Decode(nil, s); verdict != ebcdic.Malformed {
			return string(text), nil
		}
	case t.Graphic() && len(s)%2 == 0:
		units := make([]uint16, len(s)/2)
		for i := range units {
			units[i] = uint16(s[2*i])<<8 | uint16(s[2*i+1])
		}
		return string(utf16.Decode(units)), nil
	case !t.Graphic() && utf8.ValidString(s):
		return s, nil
	}
	return "", Errorf(-330, "22021", "character conversion cannot be performed")
}

// Pad is the byte that fills the type's fixed-length values.
func (t Type) Pad() string {
	switch t.Class() {
	case Bits:
		return "\x40"
	case Binary:
		return "\x00"
	}
	return " "
}

// CountsBytes reports whether the type's lengths count the stored bytes.
func (t Type) CountsBytes() bool { return t.Class() != Text || t.CCSID == 1208 && !t.Graphic() }

// Cut gives the longest prefix of s that is at most limit units of the type
// long, and its length in those units. It splits no character.
func (t Type) Cut(s string, limit int) (string, int) {
	if t.CountsBytes() {
		n := min(limit, len(s))
		for t.Class() == Text && n > 0 && n < len(s) && !utf8.RuneStart(s[n]) {
			n--
		}
		return s[:n], n
	}
	if t.DoubleBytes() {
		return t.page().cut(s, limit)
	}
	n, graphic := 0, t.Graphic()
	for i, r := range s {
		width := 1
		if graphic && r > 0xFFFF {
			width = 2
		}
		if n+width > limit {
			return s[:i], n
		}
		n += width
	}
	return s, n
}

// Units gives the length of s in the units of the type.
func (t Type) Units(s string) int {
	_, n := t.Cut(s, math.MaxInt)
	return n
}

var latinWeights = func() (w [256]rune) {
	for b := range w {
		w[charmap.CodePage037.DecodeByte(byte(b))] = rune(b)
	}
	return w
}()

// nextWeight reads one character's place in the order; past the end it is a blank's.
func nextWeight(s string) (rune, string) {
	if s == "" {
		return 0x40, ""
	}
	r, n := utf8.DecodeRuneInString(s)
	if r < 256 {
		r = latinWeights[r]
	}
	return r, s[n:]
}

// CompareText orders blank-padded text by CCSID 37, which covers exactly the
// first 256 code points, and all later characters after them by code point.
func CompareText(a, b string) int {
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] && a[i] < utf8.RuneSelf {
		i++
	}
	a, b = a[i:], b[i:]
	for a != "" || b != "" {
		var x, y rune
		x, a = nextWeight(a)
		y, b = nextWeight(b)
		if x != y {
			return cmp.Compare(x, y)
		}
	}
	return 0
}

// CompareBits orders FOR BIT DATA, which Db2 pads with x'40'.
func CompareBits(a, b string) int {
	if len(a) < len(b) {
		return -CompareBits(b, a)
	}
	return strings.Compare(a, b+strings.Repeat("\x40", len(a)-len(b)))
}
