package value

import (
	"errors"
	"hash"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Decoder reads the cells of an Image in order, one a call. After a bad cell it
// goes on, and Err reports the first. No error holds a value.
type Decoder struct {
	image Image
	next  int
	steps
	null bool // the last cell was NULL, and Nullable has not claimed it
	bad  int
	err  error

	copied bool // Put has made image ours

	keyed hash.Hash // see HashWith
	mask  string    // the next cell's text, if that is masked
}

// steps says how the next cell is taken, and holds for that one only.
type steps struct {
	blank blankRule
	// left drops its leading blanks, and absent makes it NULL.
	left, absent bool
	masked       bool
	span         span
}

type blankRule uint8

const (
	blankIsBad blankRule = iota
	blankIsZero
	blankIsNull
)

var (
	errNull  = &Fault{what: "is NULL, or a zero date, where MySQL or the key needs a value", Remedy: "If the column is not in the key, let it take NULL in MySQL and generate again"}
	errText  = errors.New("is not valid text in its CCSID")
	errLong  = errors.New("is longer than its declared length")
	errRange = errors.New("has more digits than its declared type")
	errBlank = errors.New("holds blanks instead of a value")
	errData  = errors.New("is not a number: its field holds invalid decimal data")
	errFlag  = errors.New("is neither of its flag's two values")
	errExact = errors.New("is a key at hour 24 or finer than a microsecond, which MySQL cannot hold")

	errUnconverted = &Fault{what: "could not be converted by the source, which sent NULL in its place", Remedy: "If its text is in another CCSID, give the column a ccsid rule in ccdgen.yaml"}
)

// Reset starts on an image.
func (d *Decoder) Reset(image Image) { *d = Decoder{image: image, keyed: d.keyed} }

// Err gives the position of the first bad cell and what is wrong with it.
func (d *Decoder) Err() (int, error) {
	d.refuseNull()
	return d.bad, d.err
}

// At makes cell i the next one.
func (d *Decoder) At(i int) *Decoder {
	d.refuseNull()
	d.next = i
	return d
}

// Skip passes over a cell.
func (d *Decoder) Skip() { d.At(d.next + 1) }

// BlankAsZero reads blanks in the next cell as zero or false.
func (d *Decoder) BlankAsZero() *Decoder { d.blank = blankIsZero; return d }

// BlankAsNull reads blanks in the next cell as NULL.
func (d *Decoder) BlankAsNull() *Decoder { d.blank = blankIsNull; return d }

// Nullable wraps the value that d has just read. Without it, NULL is an error.
func Nullable[T comparable](d *Decoder, v T) Null[T] {
	if d.null {
		d.null = false
		return Null[T]{}
	}
	return Some(v)
}

func (d *Decoder) check(err error) {
	if err == nil || d.err != nil {
		return
	}
	d.bad, d.err = d.next-1, err
	if d.bad >= 0 && d.image[d.bad].Text == Unconverted {
		d.err = errUnconverted
	}
}

func (d *Decoder) refuseNull() {
	if d.null {
		d.null = false
		d.check(errNull)
	}
}

func (d *Decoder) take() (string, bool) {
	d.refuseNull()
	c := d.image[d.next]
	d.next++
	if d.masked {
		c = Cell{Text: d.mask}
	}
	if d.absent {
		c = Cell{Null: true}
	}
	if d.left {
		c.Text = strings.TrimLeft(c.Text, " ")
	}
	d.null = c.Null
	d.steps = steps{}
	return c.Text, !c.Null
}

// takeFilled takes a cell that blanks are no value of. It gives false, and the
// caller its zero value, for NULL and for blanks.
func (d *Decoder) takeFilled() (string, bool) {
	rule := d.blank
	s, ok := d.take()
	if s = trimBlanks(s); !ok || s != "" {
		return s, ok
	}
	d.null = rule == blankIsNull
	if rule == blankIsBad {
		d.check(errBlank)
	}
	return "", false
}

// Char reads text of at most length characters, without its trailing pad.
// A length of 0 is no limit.
func (d *Decoder) Char(length int) string {
	s, _ := d.take()
	return d.text(strings.TrimRight(s, " "), length)
}

// VarChar is Char, but keeps trailing blanks.
func (d *Decoder) VarChar(length int) string {
	s, _ := d.take()
	return d.text(s, length)
}

func (d *Decoder) text(s string, length int) string {
	if !utf8.ValidString(s) {
		d.check(errText)
	} else if length > 0 && len(s) > length && utf8.RuneCountInString(s) > length {
		d.check(errLong)
	}
	return s
}

// Bytes reads a binary value.
func (d *Decoder) Bytes() Bytes {
	s, _ := d.take()
	return Bytes(s)
}

// Int16 reads a SMALLINT.
func (d *Decoder) Int16() int16 { return int16(d.integer(16)) }

// Int32 reads an INTEGER.
func (d *Decoder) Int32() int32 { return int32(d.integer(32)) }

// Int64 reads a BIGINT.
func (d *Decoder) Int64() int64 { return d.integer(64) }

func (d *Decoder) integer(bits int) int64 {
	within := d.span
	n := d.anyInteger(bits)
	d.requireWithin(within, n)
	return n
}

func (d *Decoder) anyInteger(bits int) int64 {
	s, ok := d.takeFilled()
	if !ok {
		return 0
	}
	n, err := strconv.ParseInt(s, 10, bits)
	if err == nil {
		return n
	}
	// A DECIMAL column in MySQL gives an integer back as 7.00.
	v, err := ParseDecimal(s)
	d.check(err)
	if n, err = strconv.ParseInt(v.String(), 10, bits); err != nil {
		d.check(errRange)
	}
	return n
}

// Decimal reads a number that fits DECIMAL(precision, scale). A field that
// holds none arrives as its bytes, as in x'0000'.
func (d *Decoder) Decimal(precision, scale int) Decimal {
	s, ok := d.takeFilled()
	if !ok {
		return Decimal{}
	}
	v, err := ParseDecimal(s)
	if err != nil && strings.HasPrefix(s, "x'") {
		err = errData
	}
	d.check(err)
	if len(v.whole) > precision-scale || len(v.fraction) > scale {
		d.check(errRange)
	}
	return v
}

// Float32 reads a REAL.
func (d *Decoder) Float32() float32 { return float32(d.float(32)) }

// Float64 reads a DOUBLE. MySQL has no NaN or infinity, so they are bad.
func (d *Decoder) Float64() float64 { return d.float(64) }

func (d *Decoder) float(bits int) float64 {
	s, ok := d.takeFilled()
	if !ok {
		return 0
	}
	f, err := strconv.ParseFloat(s, bits)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		d.check(errNumber)
		return 0
	}
	return f
}

// Bool reads 1 or 0.
func (d *Decoder) Bool() bool { return d.Flag("1", "0") }

// Flag reads one of two texts. Either may be empty, which stands for blanks.
func (d *Decoder) Flag(yes, no string) bool {
	if yes == "" || no == "" {
		d.blank = blankIsZero
	}
	s, ok := d.takeFilled()
	if ok && s != yes && s != no {
		d.check(errFlag)
	}
	return s == yes && !d.null
}

// Date reads a DATE.
func (d *Decoder) Date() Date { return parse(d, ParseDate) }

// Time reads a TIME.
func (d *Decoder) Time() Time { return parse(d, ParseTime) }

// Timestamp reads a TIMESTAMP(precision), by the rules of ParseTimestamp.
func (d *Decoder) Timestamp(precision int) Timestamp {
	t := parse(d, ParseTimestamp)
	if precision < 6 {
		t.Micro -= t.Micro % int32(math.Pow10(6-precision))
	}
	return t
}

// KeyTimestamp is Timestamp for a key, which has to arrive unchanged: a changed
// one would not find its row at the source again.
func (d *Decoder) KeyTimestamp(precision int) Timestamp {
	t := d.Timestamp(precision)
	s := trimBlanks(d.image[d.next-1].Text)
	if len(s) >= 19 && (s[11:13] == "24" || len(strings.TrimRight(s[19:], "0")) > min(precision, 6)+1) {
		d.check(errExact)
	}
	return t
}

// LegacyDate reads digits in a layout such as CYYMMDD. Zero and blanks are NULL.
func (d *Decoder) LegacyDate(layout string) Date {
	s, ok := d.take()
	if !ok {
		return Date{}
	}
	date, none, err := parseLegacyDate(s, layout)
	d.null = none
	d.check(err)
	return date
}

// LegacyTime reads digits in the layout HHMMSS or HHMM. Zero is midnight.
func (d *Decoder) LegacyTime(layout string) Time {
	return parse(d, func(s string) (Time, error) { return parseLegacyTime(s, layout) })
}

func parse[T comparable](d *Decoder, read func(string) (T, error)) (v T) {
	if s, ok := d.takeFilled(); ok {
		var err error
		v, err = read(s)
		d.check(err)
	}
	return v
}
