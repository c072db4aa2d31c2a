package value

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// These steps guard a MySQL column that holds only some of its source's values.
// All but Between take the value that d has just read, and give it back unchanged.

// Fault says what is wrong with a cell, where a remedy of its own is known.
type Fault struct {
	what string
	// Remedy is a sentence, without its full stop.
	Remedy string
	// Misfit is true of a value that is sound at the source, and that MySQL cannot be given.
	Misfit bool
}

func (f *Fault) Error() string { return f.what }

func misfit(what, remedy string) *Fault { return &Fault{what: what, Remedy: remedy, Misfit: true} }

const widen = "Widen the MySQL column as the warning of ccdgen generate says, and generate again"

var (
	errOutside  = misfit("is outside the range of its MySQL column", widen)
	errNegative = misfit("is negative, and its MySQL column is UNSIGNED", widen)
	errFraction = misfit("has more fractional digits than its MySQL column", widen)
	errTooLong  = misfit("is too long for its MySQL column", widen)
	errCharset  = misfit("has a character that its MySQL column's character set lacks", widen)
	errClock    = misfit("has a time of day, and its MySQL column is a DATE", widen)
	errMember   = misfit("is not one of the members of its MySQL ENUM", "Add the member in MySQL, and introspect and generate again")
)

// require makes the last cell bad unless it fits, or is NULL.
func (d *Decoder) require(fits bool, fault *Fault) {
	if !fits && !d.null {
		d.check(fault)
	}
}

// span is the range of an integer.
type span struct {
	given       bool
	least, most int64
}

// Between limits the integer in the next cell.
func (d *Decoder) Between(least, most int64) *Decoder { d.span = span{true, least, most}; return d }

func (d *Decoder) requireWithin(s span, n int64) {
	d.require(!s.given || s.least != 0 || n >= 0, errNegative)
	d.require(!s.given || s.least <= n && n <= s.most, errOutside)
}

// Signed is for an integer column of so many bits.
func (d *Decoder) Signed(v Decimal, bits int) Decimal {
	d.require(v.fraction == "", errFraction)
	_, err := strconv.ParseInt(v.String(), 10, bits)
	d.require(err == nil, errOutside)
	return v
}

// Unsigned is for an UNSIGNED integer column of so many bits.
func (d *Decoder) Unsigned(v Decimal, bits int) Decimal {
	d.NotNegative(v)
	d.require(v.fraction == "", errFraction)
	_, err := strconv.ParseUint(v.String(), 10, bits)
	d.require(err == nil, errOutside)
	return v
}

// NotNegative is for an UNSIGNED DECIMAL column.
func (d *Decoder) NotNegative(v Decimal) Decimal {
	d.require(!v.negative, errNegative)
	return v
}

// MaxDigits is for a DECIMAL(precision, scale) column.
func (d *Decoder) MaxDigits(v Decimal, precision, scale int) Decimal {
	d.require(len(v.whole) <= precision-scale, errOutside)
	d.require(len(v.fraction) <= scale, errFraction)
	return v
}

// MaxChars is for a CHAR or VARCHAR column.
func (d *Decoder) MaxChars(s string, length int) string {
	d.require(hasAtMost(s, length), errTooLong)
	return s
}

func hasAtMost(s string, characters int) bool {
	return len(s) <= characters || utf8.RuneCountInString(s) <= characters
}

// MaxBytes is for a TEXT column in UTF-8.
func (d *Decoder) MaxBytes(s string, length int) string {
	d.require(len(s) <= length, errTooLong)
	return s
}

// MaxBinary is for a VARBINARY or BLOB column.
func (d *Decoder) MaxBinary(b Bytes, length int) Bytes {
	d.require(len(b) <= length, errTooLong)
	return b
}

// ASCII is for a column in that character set.
func (d *Decoder) ASCII(s string) string {
	return d.without(s, func(r rune) bool { return r > unicode.MaxASCII })
}

// latin1Extras are what MySQL's latin1 has at 0x80 to 0x9F.
const latin1Extras = "€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ"

// Latin1 is for a column in MySQL's latin1, which is Windows-1252.
func (d *Decoder) Latin1(s string) string {
	return d.without(s, func(r rune) bool {
		return r > unicode.MaxASCII && (r < 0xA0 || r > unicode.MaxLatin1) && !strings.ContainsRune(latin1Extras, r)
	})
}

// BasicPlane is for a column in utf8mb3 or ucs2.
func (d *Decoder) BasicPlane(s string) string {
	return d.without(s, func(r rune) bool { return r > 0xFFFF })
}

func (d *Decoder) without(s string, lacks func(rune) bool) string {
	d.require(!strings.ContainsFunc(s, lacks), errCharset)
	return s
}

// OneOf is for an ENUM column. MySQL would take a member in another case too, and a number for its place.
func (d *Decoder) OneOf(s string, members ...string) string {
	d.require(slices.Contains(members, s), errMember)
	return s
}

// MaxFraction is for a DATETIME or TIMESTAMP column with so many fractional digits.
func (d *Decoder) MaxFraction(t Timestamp, precision int) Timestamp {
	d.require(t.Micro%int32(math.Pow10(6-precision)) == 0, errFraction)
	return t
}

// Day is for a DATE column, and gives the day of a timestamp at midnight.
func (d *Decoder) Day(t Timestamp) Date {
	d.require(t == t.Date.Midnight(), errClock)
	return t.Date
}

// Midnight is the start of the day.
func (d Date) Midnight() Timestamp { return Timestamp{Date: d} }
