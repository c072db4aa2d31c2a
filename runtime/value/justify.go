package value

import (
	"strings"
	"unicode/utf8"
)

// Justified is how a key's value stands in its text field. MySQL gets the value
// without its pad, so a key is bad unless padding it again gives the field back.
// Otherwise '042' and ' 42' would be one row, and neither could be re-read.
type Justified uint8

// The ways in which a field is padded.
const (
	ZeroFilled Justified = iota
	RightJustified
	LeftJustified
)

// Pad gives the field of so many characters that holds s, less any trailing blanks.
func (j Justified) Pad(s string, length int) string {
	short := max(0, length-utf8.RuneCountInString(s))
	switch {
	case j == ZeroFilled:
		return strings.Repeat("0", short) + s
	case j == RightJustified && s != "":
		return strings.Repeat(" ", short) + s
	}
	return s
}

const intoText = "Map the key to a text column, with no trim or decimals, in ccdgen.yaml"

var (
	errKeyDigits = misfit("is in the key, and is not digits that are padded in one way", intoText)
	errKeyRight  = misfit("is in the key, and is not right-justified as trim: left says", "Take trim off the column in ccdgen.yaml")

	// errPadded is by the way in which the key is padded.
	errPadded = [...]*Fault{
		ZeroFilled:     misfit("is in the key, and is zero-filled", "If all its keys are, take trim off the column in ccdgen.yaml"),
		RightJustified: misfit("is in the key, and is right-justified", "If all its keys are, give the column trim: left in ccdgen.yaml"),
		LeftJustified:  misfit("is in the key, and is left-justified", "If all its keys are, give the column trim: right in ccdgen.yaml"),
	}
)

// KeyDigits reads a key's digits from a text field of the given length.
func (d *Decoder) KeyDigits(padded Justified, length int) Decimal {
	field := d.Char(length)
	digits := strings.TrimLeft(field, " ")
	if digits == "" || countDigits(digits) != len(digits) {
		d.require(false, errKeyDigits)
		return Decimal{}
	}
	v := Decimal{whole: strings.TrimLeft(digits, "0")}
	if padded.Pad(v.String(), length) == field {
		return v
	}
	fault := errKeyDigits
	for other := range errPadded {
		if Justified(other).Pad(v.String(), length) == field {
			fault = errPadded[other]
		}
	}
	d.check(fault)
	return v
}

// KeyTrimLeft reads a key's text, which is right-justified in a field of the given length.
func (d *Decoder) KeyTrimLeft(length int) string {
	field := d.Char(length)
	s := strings.TrimLeft(field, " ")
	d.require(RightJustified.Pad(s, length) == field, errKeyRight)
	return s
}
