package value

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// Encoder writes values as MySQL literals, one a call. They mean the same with
// and without NO_BACKSLASH_ESCAPES.
type Encoder struct {
	// Fields makes it write a Line of LOAD DATA's default format instead.
	Fields bool

	buf     []byte
	ends    []int
	null    bool // for the next value only
	inexact int  // one more than the position of the first value that MySQL would round
}

// Reset forgets the literals and keeps the memory.
func (e *Encoder) Reset() { e.buf, e.ends, e.null, e.inexact = e.buf[:0], e.ends[:0], false, 0 }

// Line gives the fields, with the line's end. It is valid until the next Reset.
func (e *Encoder) Line() []byte {
	e.buf[len(e.buf)-1] = '\n'
	return e.buf
}

// Literal gives the i-th literal. It is valid until the next Reset.
func (e *Encoder) Literal(i int) []byte {
	if i == 0 {
		return e.buf[:e.ends[0]]
	}
	return e.buf[e.ends[i-1]:e.ends[i]]
}

// Inexact gives the position of the first value that MySQL would round or change, if any.
func (e *Encoder) Inexact() (int, bool) { return e.inexact - 1, e.inexact > 0 }

// NullUnless makes the next value NULL if it is not valid.
func (e *Encoder) NullUnless(valid bool) *Encoder { e.null = !valid; return e }

// end closes the literal that b ends with.
func (e *Encoder) end(b []byte) {
	if e.null {
		null := "NULL"
		if e.Fields {
			null = `\N`
		}
		b, e.null = append(b[:len(e.buf)], null...), false
	}
	if e.Fields {
		e.buf = append(b, '\t')
		return
	}
	e.buf, e.ends = b, append(e.ends, len(b))
}

func (e *Encoder) rounds(rounds bool) {
	if rounds && !e.null && e.inexact == 0 {
		e.inexact = len(e.ends) + 1
	}
}

// Text writes a string.
func (e *Encoder) Text(s string) {
	if e.Fields {
		e.field(s)
		return
	}
	if strings.IndexByte(s, '\\') >= 0 {
		e.end(appendHex(append(e.buf, "_utf8mb4 "...), s))
		return
	}
	b := append(e.buf, '\'')
	for i := strings.IndexByte(s, '\''); i >= 0; i = strings.IndexByte(s, '\'') {
		b, s = append(append(b, s[:i+1]...), '\''), s[i+1:]
	}
	e.end(append(append(b, s...), '\''))
}

// OneOf writes a string for an ENUM column.
func (e *Encoder) OneOf(s string, members ...string) {
	e.rounds(!slices.Contains(members, s))
	e.Text(s)
}

// MaxChars writes a string for a column of the given length.
func (e *Encoder) MaxChars(s string, length int) {
	e.rounds(!hasAtMost(s, length))
	e.Text(s)
}

// Bytes writes a binary value.
func (e *Encoder) Bytes(v Bytes) {
	if e.Fields {
		e.field(string(v))
		return
	}
	e.end(appendHex(e.buf, string(v)))
}

func (e *Encoder) field(s string) {
	b, plain := e.buf, 0
	for i := range len(s) {
		if c := s[i]; c == '\\' || c == '\t' || c == '\n' {
			b, plain = append(append(b, s[plain:i]...), '\\'), i
		}
	}
	e.end(append(b, s[plain:]...))
}

// quote opens or closes the literal of a date or a time.
func (e *Encoder) quote(b []byte) []byte {
	if e.Fields {
		return b
	}
	return append(b, '\'')
}

func appendHex(b []byte, s string) []byte {
	return append(hex.AppendEncode(append(b, "X'"...), []byte(s)), '\'')
}

// Int writes an integer.
func (e *Encoder) Int(v int64) { e.end(strconv.AppendInt(e.buf, v, 10)) }

// Decimal writes a number for a column of the given scale.
func (e *Encoder) Decimal(v Decimal, scale int) {
	e.rounds(len(v.fraction) > scale)
	e.end(v.appendTo(e.buf))
}

// Float writes a float with the digits that give it back exactly.
func (e *Encoder) Float(v float64) { e.end(strconv.AppendFloat(e.buf, v, 'e', -1, 64)) }

// Bool writes 1 or 0.
func (e *Encoder) Bool(v bool) {
	if v {
		e.Int(1)
	} else {
		e.Int(0)
	}
}

// Date writes a date.
func (e *Encoder) Date(v Date) { e.end(e.quote(v.appendTo(e.quote(e.buf)))) }

// Time writes a time of day.
func (e *Encoder) Time(v Time) { e.end(e.quote(v.appendTo(e.quote(e.buf), ':'))) }

// Timestamp writes a timestamp for a column with the given fractional digits.
func (e *Encoder) Timestamp(v Timestamp, precision int) {
	b := v.appendTo(e.quote(e.buf), ' ', ':')
	for _, digit := range b[len(b)-6+min(precision, 6):] {
		e.rounds(digit != '0')
	}
	e.end(e.quote(b))
}
