package value

import (
	"slices"
	"strconv"
	"strings"
)

// These are the steps of the rules trim, null_if and decimals. Those that give
// the Decoder back hold for the next cell only.

var (
	errDigits = misfit("is not digits", "Name the value under null_if in ccdgen.yaml")
	errPlain  = misfit("is not a number, which its MySQL column needs", "Name the value under null_if in ccdgen.yaml")
)

// TrimLeft drops the leading blanks of the next cell.
func (d *Decoder) TrimLeft() *Decoder { d.left = true; return d }

// peek gives the next cell's text without its pad.
func (d *Decoder) peek() string {
	s := d.image[d.next].Text
	if d.left {
		return trimBlanks(s)
	}
	return strings.TrimRight(s, " ")
}

// NullIf makes the next cell NULL if, without its pad, it is one of the texts.
func (d *Decoder) NullIf(texts ...string) *Decoder {
	d.absent = d.absent || slices.Contains(texts, d.peek())
	return d
}

// NullIfNumber is NullIf by value. Blanks count as 0 after BlankAsZero, as a trigger stores them so.
func (d *Decoder) NullIfNumber(numbers ...string) *Decoder {
	s := d.peek()
	if s == "" && d.blank == blankIsZero {
		s = "0"
	}
	v, err := ParseDecimal(s)
	equal := func(number string) bool { return MustDecimal(number) == v }
	d.absent = d.absent || err == nil && slices.ContainsFunc(numbers, equal)
	return d
}

// NullIfFloat is NullIfNumber for a float of 32 or 64 bits.
func (d *Decoder) NullIfFloat(bits int, numbers ...float64) *Decoder {
	f, err := strconv.ParseFloat(trimBlanks(d.peek()), bits)
	equal := func(number float64) bool { return number == f || bits == 32 && float32(number) == float32(f) }
	d.absent = d.absent || err == nil && slices.ContainsFunc(numbers, equal)
	return d
}

// NullIfTime is NullIf for times and timestamps, which are given as their String spells them.
func (d *Decoder) NullIfTime(times ...string) *Decoder {
	var spelled [len("2006-01-02 15:04:05.000000")]byte
	if t, err := ParseTime(d.peek()); err == nil {
		d.absent = d.absent || slices.Contains(times, string(t.appendTo(spelled[:0], ':')))
	}
	if t, err := ParseTimestamp(d.peek()); err == nil {
		d.absent = d.absent || slices.Contains(times, string(t.appendTo(spelled[:0], ' ', ':')))
	}
	return d
}

// Digits reads text that holds a whole number, with or without a sign.
func (d *Decoder) Digits() Decimal { return d.numberIn(".,", errDigits) }

// Number reads text that holds a number. A comma is bad, as it may stand between thousands.
func (d *Decoder) Number() Decimal { return d.numberIn(",", errPlain) }

func (d *Decoder) numberIn(forbidden string, fault error) Decimal {
	s, ok := d.takeFilled()
	if !ok {
		return Decimal{}
	}
	v, err := ParseDecimal(s)
	if err != nil || strings.ContainsAny(s, forbidden) {
		d.check(fault)
	}
	return v
}

// Implied moves the point of d to the left by so many places.
func (d Decimal) Implied(places int) Decimal {
	whole := d.whole
	if short := places - len(whole); short > 0 {
		whole = strings.Repeat("0", short) + whole
	}
	point := len(whole) - places
	d.whole = whole[:point]
	d.fraction = strings.TrimRight(whole[point:]+d.fraction, "0")
	return d
}

// Unimplied is the inverse of Implied, on a number's text. It gives any other text back.
func Unimplied(number string, places int) string {
	d, err := ParseDecimal(number)
	if err != nil {
		return number
	}
	fraction := d.fraction + strings.Repeat("0", max(0, places-len(d.fraction)))
	d.whole = strings.TrimLeft(d.whole+fraction[:places], "0")
	d.fraction = fraction[places:]
	return d.String()
}

// Text spells d with at least so many fractional digits, as in "0.50".
func (d Decimal) Text(scale int) string {
	d.fraction += strings.Repeat("0", max(0, scale-len(d.fraction)))
	return d.String()
}
