// Package value holds the exact values that rows are made of, and carries them
// from a source's text to MySQL's literals without a float or a time zone.
package value

import (
	"encoding/hex"
	"encoding/json"
	"unicode/utf8"
)

// Cell is one column as a database sent it: text, or the bytes of a binary column.
type Cell struct {
	Text string
	Null bool
}

// Unconverted is the Text of a cell whose value the source could not convert.
// It is not UTF-8, so it is no text, number or date.
const Unconverted = "\xffunconverted"

// Image is a row that has not been decoded. It can hold values that no typed row can.
type Image []Cell

// Bytes is a binary value. It is a string so that rows and keys stay comparable.
type Bytes string

// Null is a value of a nullable column. V is the zero value unless Valid.
type Null[T comparable] struct {
	V     T
	Valid bool
}

// Some is the non-NULL value v.
func Some[T comparable](v T) Null[T] { return Null[T]{V: v, Valid: true} }

type hexCell struct {
	Hex string `json:"hex"`
}

// MarshalJSON writes null, a string or, for bytes that are not UTF-8, {"hex": "..."}.
func (c Cell) MarshalJSON() ([]byte, error) {
	switch {
	case c.Null:
		return []byte("null"), nil
	case utf8.ValidString(c.Text):
		return json.Marshal(c.Text)
	}
	return json.Marshal(hexCell{hex.EncodeToString([]byte(c.Text))})
}

// UnmarshalJSON reads what MarshalJSON writes.
func (c *Cell) UnmarshalJSON(data []byte) error {
	*c = Cell{Null: string(data) == "null"}
	if c.Null || data[0] == '"' {
		return json.Unmarshal(data, &c.Text)
	}
	var h hexCell
	if err := json.Unmarshal(data, &h); err != nil {
		return err
	}
	raw, err := hex.DecodeString(h.Hex)
	c.Text = string(raw)
	return err
}
