// Package record reads and writes the flat files of IBM CDC for DataStage.
//
// A record is DM_TIMESTAMP, DM_TXID, DM_OPERATION_TYPE and DM_USER, and then the
// row. In Single Record form it holds the before image and the after image, and
// its type is I, U or D. In Multiple Record form it holds one image, and an
// update is a B record and then an A record. Values stand in quotes, and NULL is
// an empty field without them, which encoding/csv cannot tell from "".
package record

import (
	"cmp"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// MaxBytes is the size of the largest record that is read or written.
const MaxBytes = 32 << 20

// leading counts the fields before the row.
const leading = 4

// Dialect is how a formatter spells records. The zero value is the usual one.
type Dialect struct {
	Form Form
	// Delimiter is a comma and Quote a double quote, unless they are set.
	Delimiter, Quote byte
	Escape           Escape
	// Unquoted lets a value stand without quotes.
	Unquoted bool
	// Null is the text that stands for NULL, without quotes.
	Null   string
	Binary Encoding
	// CRLF is true if the formatter ends lines so. Any line end is read, but only
	// the formatter's own leaves no doubt about line breaks inside values.
	CRLF bool
}

// Form says how a change is laid out in records.
type Form uint8

const (
	// Either reads the form that a file's first record has, and writes Single.
	Either Form = iota
	// Single is one record for a change.
	Single
	// Multiple is one record for an image.
	Multiple
)

// Escape says how a value holds a quote.
type Escape uint8

const (
	// Doubled quotes are as in CSV.
	Doubled Escape = iota
	// Backslash comes before a quote or itself, and spells \n, \r and \t.
	Backslash
	// Unescaped quotes are written as they are. A value ends at the first quote that another field or the line end follows.
	Unescaped
)

// Encoding says how a binary value is written.
type Encoding uint8

// The encodings of binary values.
const (
	Hex Encoding = iota
	Base64
	Raw
)

func (d Dialect) complete() Dialect {
	d.Delimiter, d.Quote = cmp.Or(d.Delimiter, ','), cmp.Or(d.Quote, '"')
	return d
}

func (d Dialect) lineEnd() string {
	if d.CRLF {
		return "\r\n"
	}
	return "\n"
}

// Column is one column of the source table, in table order.
type Column struct {
	Name string
	Kind Kind
}

// Kind says how a column's field becomes a cell.
type Kind uint8

const (
	// Text is taken as it stands. So are dates, times and floats.
	Text Kind = iota
	// Number is exact, and may have an exponent as in Java.
	Number
	// Binary is in the dialect's encoding.
	Binary
	// Skipped columns have a field in a record, but no cell in an image.
	Skipped
)

// Columns describes the columns of an image.
func Columns(source []ccd.Column) []Column {
	columns := make([]Column, len(source))
	for i, c := range source {
		switch columns[i].Name = c.Name; {
		case c.Wire == ccd.Binary:
			columns[i].Kind = Binary
		case c.Type == "DECIMAL" || c.Type == "NUMERIC" || c.Type == "SMALLINT" || c.Type == "INTEGER" || c.Type == "BIGINT":
			columns[i].Kind = Number
		}
	}
	return columns
}
