package value

import (
	"encoding/hex"
	"errors"
	"hash"
	"strings"
)

// These are the steps of the rule mask. Each takes the value that d has just read, and has
// the next call read the mask in its place. A NULL is read again as NULL.

var errNoKey = errors.New("cannot be hashed, since there is no key")

// HashWith gives Hash its keyed function. It outlasts Reset.
func (d *Decoder) HashWith(keyed hash.Hash) { d.keyed = keyed }

// Hash masks text by the first so many hexadecimal digits of its keyed hash. Trailing blanks do not count.
func (d *Decoder) Hash(clear string, digits int) *Decoder {
	return d.HashBytes(Bytes(strings.TrimRight(clear, " ")), digits)
}

// HashBytes is Hash for a binary value, all of which counts.
func (d *Decoder) HashBytes(clear Bytes, digits int) *Decoder {
	if d.keyed == nil {
		d.check(errNoKey)
		return d.instead("")
	}
	d.keyed.Reset()
	d.keyed.Write([]byte(clear))
	return d.instead(hex.EncodeToString(d.keyed.Sum(nil))[:digits])
}

// Last masks text by its last n characters, or by none if it has no others. Pad and leading zeros hide nothing, so they do not count.
func (d *Decoder) Last(clear string, n int) *Decoder {
	telling := []rune(strings.TrimLeft(strings.TrimRight(clear, " "), " 0"))
	if len(telling) <= n {
		return d.instead("")
	}
	return d.instead(string(telling[len(telling)-n:]))
}

// LastDigits is Last for a whole number, whose sign does not count either.
func (d *Decoder) LastDigits(clear Decimal, n int) *Decoder { return d.Last(clear.whole, n) }

// Constant masks a value of any type by a text, spelled as MySQL does.
func Constant[T comparable](d *Decoder, _ T, text string) *Decoder { return d.instead(text) }

func (d *Decoder) instead(text string) *Decoder {
	d.steps = steps{absent: d.null, masked: true}
	d.mask = text
	d.null = false
	d.next--
	return d
}
