package journal

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/ccdgen/ccdgen/runtime/internal/ebcdic"
)

// Char reads text in UTF-8 or a single-byte or mixed EBCDIC CCSID, without its pad.
// Like RTRIM, it keeps the double-byte blanks of mixed text.
func (r *Record) Char(length, ccsid int) {
	if field, ok := r.take(r.siteLength(length)); ok {
		pad := ebcdicBlank
		if ccsid == ccsidUTF8 {
			pad = " "
		}
		r.addText(strings.TrimRight(field, pad), ccsid)
	}
}

// VarChar is Char for a field of varying length, which has no pad.
func (r *Record) VarChar(length, ccsid int) {
	if r.fixedAtSite() {
		r.Char(length, ccsid)
		return
	}
	field, ok := r.take(2 + r.siteLength(length))
	if !ok {
		return
	}
	if text, fits := varying(field, 1); fits {
		r.addText(text, ccsid)
	} else {
		r.addBadText(field)
	}
}

func (r *Record) addText(field string, ccsid int) {
	if ccsid == ccsidUTF8 {
		r.add(append(r.text, field...))
		return
	}
	text, verdict := ebcdic.Of(ccsid).Decode(r.text, field)
	if verdict != ebcdic.Sure {
		r.unsure = append(r.unsure, len(r.cells))
	}
	if verdict > ebcdic.Disputed {
		r.addBadText(field)
		return
	}
	r.add(text)
}

// DoubleByte reads a GRAPHIC in a double-byte EBCDIC CCSID, without its pad.
func (r *Record) DoubleByte(length, ccsid int) {
	if field, ok := r.take(2 * r.siteLength(length)); ok {
		r.addText(trimUnits(field, ebcdicBlank+ebcdicBlank), ccsid)
	}
}

// VarDoubleByte is DoubleByte for a field of varying length, which has no pad.
func (r *Record) VarDoubleByte(length, ccsid int) {
	if r.fixedAtSite() {
		r.DoubleByte(length, ccsid)
		return
	}
	field, ok := r.take(2 + 2*r.siteLength(length))
	if !ok {
		return
	}
	if text, fits := varying(field, 2); fits {
		r.addText(text, ccsid)
	} else {
		r.addBadText(field)
	}
}

// trimUnits removes a pad of two bytes.
func trimUnits(field, pad string) string {
	for strings.HasSuffix(field, pad) {
		field = field[:len(field)-len(pad)]
	}
	return field
}

// Graphic reads UTF-16 text, without its pad.
func (r *Record) Graphic(length int) {
	if field, ok := r.take(2 * r.siteLength(length)); ok {
		r.addUTF16(trimUnits(field, "\x00 "))
	}
}

// VarGraphic is Graphic for a field of varying length, which has no pad.
func (r *Record) VarGraphic(length int) {
	if r.fixedAtSite() {
		r.Graphic(length)
		return
	}
	field, ok := r.take(2 + 2*r.siteLength(length))
	if !ok {
		return
	}
	if text, fits := varying(field, 2); fits {
		r.addUTF16(text)
	} else {
		r.addBadText(field)
	}
}

func (r *Record) addUTF16(field string) {
	text := r.text
	for i := 0; i < len(field); i += 2 {
		char := rune(bigEndian(field[i : i+2]))
		if utf16.IsSurrogate(char) {
			i += 2
			if char = utf16.DecodeRune(char, rune(bigEndian(field[i:min(i+2, len(field))]))); char == utf8.RuneError {
				r.addBadText(field)
				return
			}
		}
		text = utf8.AppendRune(text, char)
	}
	r.add(text)
}
