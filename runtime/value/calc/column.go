package calc

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// Column is a cell of a source image that is about to be read. Its methods are as in value.Decoder.
type Column struct {
	from *value.Decoder
	at   int

	required, nullable, blankIsZero, blankIsNull bool
}

// Read reads a cell for a derived column. A bad one matters only if the result depends on it.
func Read(d *value.Decoder, at int) Column { return Column{from: d, at: at} }

// Require reads a cell for a filter. A bad one makes a bad row, whatever the rest of the filter says.
func Require(d *value.Decoder, at int) Column { return Column{from: d, at: at, required: true} }

// Nullable lets the cell be NULL.
func (c Column) Nullable() Column {
	c.nullable = true
	return c
}

// BlankAsZero reads blanks in a number as zero.
func (c Column) BlankAsZero() Column {
	c.blankIsZero = true
	return c
}

// BlankAsNull reads blanks in a number as NULL.
func (c Column) BlankAsNull() Column {
	c.blankIsNull = true
	return c
}

// open gives the cell a decoder of its own, which keeps its fault.
func (c Column) open() (d value.Decoder) {
	d.Reset(c.from.Cell(c.at))
	if c.blankIsZero {
		d.BlankAsZero()
	}
	if c.blankIsNull {
		d.BlankAsNull()
	}
	return d
}

// outcome gives the state of what d has read.
func (c Column) outcome(d *value.Decoder) state {
	null := c.nullable && !value.Nullable(d, true).Valid
	_, err := d.Err()
	if err == nil {
		return state{null: null}
	}
	if c.required {
		c.from.Refuse(c.at, err)
	}
	return state{fault: &fault{err, c.at}}
}

// Char reads text, and pads it to its length whether or not the feed did.
func (c Column) Char(length int) Text {
	d := c.open()
	s := d.Char(length)
	return Text{c.outcome(&d), s, max(0, length-utf8.RuneCountInString(s))}
}

// VarChar reads text with the trailing blanks that it has.
func (c Column) VarChar(length int) Text {
	t := c.Char(length)
	cell := c.from.Cell(c.at)[0].Text
	t.pad = min(t.pad, len(cell)-len(strings.TrimRight(cell, " ")))
	return t
}

// Bytes reads a value of which only IsNull is asked.
func (c Column) Bytes() Text {
	d := c.open()
	d.Bytes()
	return Text{state: c.outcome(&d)}
}

// Decimal reads an exact number.
func (c Column) Decimal(precision, scale int) Number {
	d := c.open()
	n := d.Decimal(precision, scale)
	return Number{state: c.outcome(&d), read: n}
}

// Float32 reads a REAL, as the DOUBLE of the same value.
func (c Column) Float32() Number {
	d := c.open()
	f := d.Float32()
	return fromFloat(c.outcome(&d), float64(f))
}

// Float64 reads a DOUBLE.
func (c Column) Float64() Number {
	d := c.open()
	f := d.Float64()
	return fromFloat(c.outcome(&d), f)
}

// fromFloat takes the shortest digits that give f back, which are in the same order as the floats.
func fromFloat(s state, f float64) Number {
	return Number{state: s, read: value.MustDecimal(strconv.FormatFloat(f, 'f', -1, 64))}
}

// Bool reads a BOOLEAN.
func (c Column) Bool() Truth {
	d := c.open()
	yes := d.Bool()
	return Truth{c.outcome(&d), yes}
}

// Date reads a DATE.
func (c Column) Date() Moment {
	d := c.open()
	date := d.Date()
	return Moment{c.outcome(&d), date.String()}
}

// Time reads a TIME.
func (c Column) Time() Moment {
	d := c.open()
	clock := d.Time()
	return Moment{c.outcome(&d), clock.String()}
}

// Timestamp reads a TIMESTAMP.
func (c Column) Timestamp(precision int) Moment {
	d := c.open()
	stamp := d.Timestamp(precision)
	return Moment{c.outcome(&d), stamp.String()}
}
