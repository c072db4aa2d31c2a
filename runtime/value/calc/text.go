package calc

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// Text is a string of characters. Positions and lengths count characters, from 1.
type Text struct {
	state
	s string
	// pad counts further blanks after s, which most uses never spell out.
	pad int
}

var errRange = errors.New("is cut at a position or to a length that its text does not have")

// TextOf is a constant.
func TextOf(s string) Text { return Text{s: s} }

func (t Text) padded() string { return t.s + strings.Repeat(" ", t.pad) }

func (t Text) unpadded() string { return strings.TrimRight(t.s, " ") }

func (t Text) length() int { return utf8.RuneCountInString(t.s) + t.pad }

// part gives the characters from one offset up to another, or as many of them as there are.
func (t Text) part(from, to int) Text {
	all := []rune(t.padded())
	to = max(0, min(to, len(all)))
	from = max(0, min(from, to))
	return Text{state: t.state, s: string(all[from:to])}
}

// Equal is =. Trailing blanks do not count.
func (t Text) Equal(u Text) Truth { return Truth{t.with(u.state), t.unpadded() == u.unpadded()} }

// NotEqual is <>.
func (t Text) NotEqual(u Text) Truth { return t.Equal(u).Not() }

// Concat is ||.
func Concat(parts ...Text) (t Text) {
	var b strings.Builder
	for _, p := range parts {
		t.state = t.with(p.state)
		b.WriteString(p.padded())
	}
	t.s = b.String()
	return t
}

// Length is LENGTH.
func (t Text) Length() Number { return fromInt(t.state, t.length()) }

// Upper is UPPER. As in an EBCDIC code page, the micro sign has no capital.
func (t Text) Upper() Text {
	t.s = strings.Map(func(r rune) rune {
		if r == 'µ' {
			return r
		}
		return unicode.ToUpper(r)
	}, t.s)
	return t
}

// Lower is LOWER.
func (t Text) Lower() Text { return Text{t.state, strings.ToLower(t.s), t.pad} }

// Trim drops any of the characters from both ends.
func (t Text) Trim(characters string) Text { return t.TrimRight(characters).TrimLeft(characters) }

// TrimLeft drops any of the characters from the start.
func (t Text) TrimLeft(characters string) Text {
	return Text{state: t.state, s: strings.TrimLeft(t.padded(), characters)}
}

// TrimRight drops any of the characters from the end.
func (t Text) TrimRight(characters string) Text {
	if strings.Contains(characters, " ") {
		t.pad = 0
	}
	return Text{state: t.state, s: strings.TrimRight(t.padded(), characters)}
}

// VarChar is a cast to VARCHAR, which cuts longer text.
func (t Text) VarChar(length int) Text { return t.part(0, length) }

// Char is a cast to CHAR, which cuts longer text and pads shorter.
func (t Text) Char(length int) Text {
	t = t.VarChar(length)
	t.pad = length - t.length()
	return t
}

// Within is t, or a fault if it is longer than length. A cast cuts no number and no date.
func (t Text) Within(length int) Text {
	if !t.absent() && t.length() > length {
		return Text{state: failed(errRoom)}
	}
	return t
}

// Substr is SUBSTR of text whose type has the given size. The part has to lie within that size, and is padded.
func (t Text) Substr(start, length Number, size int) Text {
	if s := t.with(start.state).with(length.state); s.absent() {
		return Text{state: s}
	}
	from, n := start.count()-1, length.count()
	if from < 0 || n < 0 || from+n > size {
		return Text{state: failed(errRange)}
	}
	return t.part(from, from+n).Char(n)
}

// SubstrFrom is Substr up to the end.
func (t Text) SubstrFrom(start Number, size int) Text {
	return t.Substr(start, fromInt(state{}, max(0, t.length()-start.count()+1)), size)
}

// Substring is SUBSTRING, which gives as much of the part as there is.
func (t Text) Substring(start, length Number) Text {
	t.state = t.with(start.state).with(length.state)
	from, n := start.count()-1, length.count()
	if n < 0 && !t.absent() {
		return Text{state: failed(errRange)}
	}
	return t.part(from, from+n)
}

// SubstringFrom is Substring up to the end.
func (t Text) SubstringFrom(start Number) Text {
	t.state = t.with(start.state)
	return t.part(start.count()-1, t.length())
}

// Left is LEFT, for a length of up to size. Shorter text is padded.
func (t Text) Left(length Number, size int) Text { return t.Substr(NumberOf("1"), length, size) }

// Right is RIGHT, for a length of up to size. Shorter text is padded.
func (t Text) Right(length Number, size int) Text {
	return t.part(t.length()-length.count(), t.length()).Left(length, size)
}

// PadLeft is LPAD. Longer text is cut.
func (t Text) PadLeft(length int, with Text) Text {
	return Concat(with.repeat(length-t.length()), t).VarChar(length)
}

// PadRight is RPAD. Longer text is cut.
func (t Text) PadRight(length int, with Text) Text {
	return Concat(t, with.repeat(length-t.length())).VarChar(length)
}

// repeat gives t over and over, up to a length.
func (t Text) repeat(length int) Text {
	times := max(0, length)/max(1, t.length()) + 1
	return Text{state: t.state, s: strings.Repeat(t.padded(), times)}.part(0, length)
}

// Replace is REPLACE.
func (t Text) Replace(old, with Text) Text {
	t.state = t.with(old.state).with(with.state)
	if t.absent() || old.length() == 0 {
		return t
	}
	return TextOf(strings.ReplaceAll(t.padded(), old.padded(), with.padded()))
}

// Position is POSSTR: where part first stands in t, or 0.
func (t Text) Position(part Text) Number {
	s := t.with(part.state)
	before, _, found := strings.Cut(t.padded(), part.padded())
	if !found {
		return Number{state: s}
	}
	return fromInt(s, utf8.RuneCountInString(before)+1)
}

// Number reads digits with a sign and a point. A comma is refused, as it may separate thousands.
func (t Text) Number() Number {
	n, err := value.ParseDecimal(t.s)
	return Number{state: t.state, read: n}.failUnless(err == nil && !strings.Contains(t.s, ","), errNumber)
}

// Put makes t the next cell of d, which has the given position.
func (t Text) Put(d *value.Decoder, at int) { t.put(d, at, t.s) }
