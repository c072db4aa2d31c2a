package value

import (
	"cmp"
	"errors"
	"strings"
)

// Decimal is an exact number. Equal numbers are ==, whatever their scale. The
// zero value is 0.
type Decimal struct {
	// whole has no leading zeros and fraction no trailing ones; 0 is not negative.
	whole, fraction string
	negative        bool
}

var errNumber = errors.New("is not a number")

// ParseDecimal reads digits with an optional sign, a decimal point or comma,
// and blanks around them.
func ParseDecimal(text string) (Decimal, error) {
	s := trimBlanks(text)
	negative := false
	if s != "" && (s[0] == '-' || s[0] == '+') {
		negative, s = s[0] == '-', s[1:]
	}
	n := countDigits(s)
	whole, fraction := s[:n], s[n:]
	if fraction != "" && (fraction[0] == '.' || fraction[0] == ',') {
		fraction = fraction[1:]
	}
	if countDigits(fraction) != len(fraction) || whole == "" && fraction == "" {
		return Decimal{}, errNumber
	}
	d := Decimal{whole: strings.TrimLeft(whole, "0"), fraction: strings.TrimRight(fraction, "0")}
	d.negative = negative && d != Decimal{}
	return d, nil
}

// MustDecimal is ParseDecimal for constants. It panics on bad text.
func MustDecimal(text string) Decimal {
	d, err := ParseDecimal(text)
	if err != nil {
		panic("value: " + text + " " + err.Error())
	}
	return d
}

// String gives the shortest plain form, as in "-0.5".
func (d Decimal) String() string { return string(d.appendTo(nil)) }

func (d Decimal) appendTo(b []byte) []byte {
	if d.negative {
		b = append(b, '-')
	}
	b = append(b, cmp.Or(d.whole, "0")...)
	if d.fraction != "" {
		b = append(append(b, '.'), d.fraction...)
	}
	return b
}

// Compare returns -1, 0 or 1 as d is less than, equal to or greater than e.
func (d Decimal) Compare(e Decimal) int {
	sign := 1
	if d.negative {
		sign = -1
	}
	if d.negative != e.negative {
		return sign
	}
	return sign * cmp.Or(
		cmp.Compare(len(d.whole), len(e.whole)),
		cmp.Compare(d.whole, e.whole),
		cmp.Compare(d.fraction, e.fraction))
}

func countDigits(s string) int {
	n := 0
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return n
}

func trimBlanks(s string) string {
	if s != "" && s[0] != ' ' && s[len(s)-1] != ' ' {
		return s
	}
	return strings.Trim(s, " ")
}
