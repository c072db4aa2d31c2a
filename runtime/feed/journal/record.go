package journal

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// Record reads the fields of a record image in order, one a call, into the cells
// that a SELECT of the row would give.
//
// A field that holds no value of its type gives a cell that holds its bytes and
// that value.Decoder refuses. So it is a bad row like any other, and is stored whole.
type Record struct {
	data string
	// nulls is the null value indicators in hex, two digits a field.
	nulls string
	lacks []string
	// resized holds, for each of the site's fields, nil or how it differs from the generated one.
	resized []*Field

	// at counts the bytes that the fields so far take, and field the fields.
	at, field int
	// open is true if more may follow them, and broken if a cell could not show its fault.
	open, broken bool
	// The cells share text, which makes a row one allocation.
	text  []byte
	cells []cellEnd
	// unsure lists the cells whose text a SELECT might give otherwise.
	unsure []int
}

type cellEnd struct {
	end  int
	null bool
}

const (
	ebcdicBlank = "\x40"
	ccsidUTF8   = 1208
	// notText starts the cell of a text field that cannot be read. No UTF-8 has it.
	notText = 0xFF
	// noSign stands for the sign of a number that is invalid elsewhere.
	noSign = 0
)

// Decode gives the image that a generated decoder reads from an entry's
// ENTRY_DATA and HEX(NULL_VALUE_INDICATORS), or false if the record is not of its format.
func Decode(read func(*Record), data, nulls string) (value.Image, bool) {
	return new(Record).decode(read, data, nulls)
}

// decode is Decode, with the buffers of the last record.
func (r *Record) decode(read func(*Record), data, nulls string) (value.Image, bool) {
	*r = Record{data: data, nulls: nulls, lacks: r.lacks, resized: r.resized, text: r.text[:0], cells: r.cells[:0], unsure: r.unsure[:0]}
	read(r)
	if r.broken || r.at > len(data) || r.at < len(data) && !r.open {
		return nil, false
	}
	text, image, start := string(r.text), make(value.Image, len(r.cells)), 0
	for i, c := range r.cells {
		image[i], start = value.Cell{Text: text[start:c.end], Null: c.null}, c.end
	}
	return image, true
}

// take gives the next field's bytes. If there is no value, it adds the cell itself.
func (r *Record) take(size int) (string, bool) {
	null := 2*r.field+1 < len(r.nulls) && r.nulls[2*r.field+1] == '1'
	r.advance(size)
	if null || r.at > len(r.data) {
		r.cells = append(r.cells, cellEnd{len(r.text), true})
		return "", false
	}
	return r.data[r.at-size : r.at], true
}

// add ends a cell. text is r.text with the cell appended.
func (r *Record) add(text []byte) {
	r.text, r.cells = text, append(r.cells, cellEnd{end: len(text)})
}

// addBad adds a number, a date or a time that is none.
func (r *Record) addBad(field string) { r.add(fmt.Appendf(r.text, "x'%X'", field)) }

func (r *Record) addBadText(field string) { r.add(append(append(r.text, notText), field...)) }

// Skip passes over a field that is not replicated.
func (r *Record) Skip(size int) { r.advance(r.siteSize(size)) }

func (r *Record) advance(size int) { r.at, r.field = r.at+size, r.field+1 }

// SkipRest passes over all further fields, whose size is not known.
func (r *Record) SkipRest() { r.open = true }

// Has reports whether the site has an optional column. If not, it adds a NULL.
func (r *Record) Has(field string) bool {
	lacks := slices.Contains(r.lacks, field)
	if lacks {
		r.cells = append(r.cells, cellEnd{len(r.text), true})
	}
	return !lacks
}

// Packed reads a DECIMAL: two digits a byte, and the sign last.
func (r *Record) Packed(precision, scale int) {
	precision, scale = r.siteLength(precision), r.siteScale(scale)
	field, ok := r.take(precision/2 + 1)
	if !ok {
		return
	}
	digits := make([]byte, 0, 64)
	for i := range len(field) {
		digits = append(digits, field[i]>>4, field[i]&0xF)
	}
	sign := digits[len(digits)-1]
	if precision%2 == 0 && digits[0] != 0 {
		sign = noSign
	}
	r.addDecimal(field, digits[:len(digits)-1], sign, scale)
}

// Zoned reads a NUMERIC: a digit a byte, and the sign in the last one's zone.
// The other zones must be F, as in a SELECT: a blank is no zero.
func (r *Record) Zoned(precision, scale int) {
	precision, scale = r.siteLength(precision), r.siteScale(scale)
	field, ok := r.take(precision)
	if !ok {
		return
	}
	digits := make([]byte, 0, 64)
	sign := field[len(field)-1] >> 4
	for i := range len(field) {
		digits = append(digits, field[i]&0xF)
		if i < len(field)-1 && field[i]>>4 != 0xF {
			sign = noSign
		}
	}
	r.addDecimal(field, digits, sign, scale)
}

func (r *Record) addDecimal(field string, digits []byte, sign byte, scale int) {
	switch {
	case sign >= 0xA && slices.Max(digits) <= 9:
		r.addDigits(digits, sign == 0xB || sign == 0xD, scale)
	case strings.Trim(field, ebcdicBlank) == "":
		// The column's blank rule decides.
		r.add(append(r.text, ' '))
	default:
		r.addBad(field)
	}
}

// addDigits takes digits from 0 to 9, at least scale of them.
func (r *Record) addDigits(digits []byte, negative bool, scale int) {
	for len(digits) > scale && digits[0] == 0 {
		digits = digits[1:]
	}
	text := r.text
	if negative && len(digits) > 0 && slices.Max(digits) > 0 {
		text = append(text, '-')
	}
	if len(digits) == scale {
		text = append(text, '0')
	}
	for i, digit := range digits {
		if i == len(digits)-scale {
			text = append(text, '.')
		}
		text = append(text, '0'+digit)
	}
	r.add(text)
}

func bigEndian(field string) (n uint64) {
	for i := range len(field) {
		n = n<<8 | uint64(field[i])
	}
	return n
}

// Integer reads a binary number of 2, 4 or 8 bytes.
func (r *Record) Integer(size, scale int) {
	size, scale = r.siteSize(size), r.siteScale(scale)
	field, ok := r.take(size)
	if !ok {
		return
	}
	n := int64(bigEndian(field)) << (64 - 8*size) >> (64 - 8*size)
	rest := uint64(n)
	if n < 0 {
		rest = -rest
	}
	var digits [20]byte
	for i := len(digits) - 1; rest > 0; i, rest = i-1, rest/10 {
		digits[i] = byte(rest % 10)
	}
	r.addDigits(digits[:], n < 0, scale)
}

// Float reads an IEEE 754 number of 4 or 8 bytes.
func (r *Record) Float(size int) {
	size = r.siteSize(size)
	field, ok := r.take(size)
	if !ok {
		return
	}
	f := math.Float64frombits(bigEndian(field))
	if size == 4 {
		f = float64(math.Float32frombits(uint32(bigEndian(field))))
	}
	r.add(strconv.AppendFloat(r.text, f, 'g', -1, 64))
}

// Boolean reads a BOOLEAN, which is a zoned 0 or 1.
func (r *Record) Boolean() { r.Zoned(1, 0) }

// Binary reads bytes.
func (r *Record) Binary(length int) {
	if field, ok := r.take(r.siteLength(length)); ok {
		r.add(append(r.text, field...))
	}
}

// varying gives the value in a field that starts with its length, in units of so many bytes.
func varying(field string, unit int) (string, bool) {
	if end := 2 + unit*int(bigEndian(field[:2])); end <= len(field) {
		return field[2:end], true
	}
	return "", false
}

// VarBinary reads bytes of varying length.
func (r *Record) VarBinary(length int) {
	if field, ok := r.take(2 + r.siteLength(length)); ok {
		bytes, fits := varying(field, 1)
		r.broken = r.broken || !fits
		r.add(append(r.text, bytes...))
	}
}
