package oracle

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"os"
	"strings"
)

// A mask comes after a column's other rules and before its hook, and leaves NULL alone:
//
//   - A hash is HMAC-SHA-256 in hex, under CCDGEN_MASK_KEY. A column narrower than its 64 digits has the first 32.
//   - It is taken of text without trailing blanks, of a number in its shortest form, and of a timestamp with six fractional digits.
//   - The last characters are none unless more than so many follow the value's sign, leading blanks and leading zeros.
//   - A constant is a value of the MySQL column's type.

// mask is what a masked column knows of its clear value.
type mask struct {
	clear *column
	// digits is how many of a hash's MySQL holds.
	digits int
	key    []byte
}

// applyMasks turns each masked column into one of the kind that MySQL holds.
func (t *table) applyMasks(ctx context.Context, target *sql.DB) error {
	for _, c := range t.columns {
		rule := c.mapping.Mask
		if rule == nil {
			continue
		}
		clear, err := newColumn(c.source, c.mapping)
		if err != nil {
			return err
		}
		c.mask = &mask{clear: clear, digits: 2 * sha256.Size}
		if rule.Constant == nil || c.intoText() {
			c.kind = kindText
		}
		if rule.Kind != "hash" {
			continue
		}
		c.mask.key = []byte(strings.TrimSpace(os.Getenv("CCDGEN_MASK_KEY")))
		if len(c.mask.key) == 0 {
			return errors.New("it holds a hash, and CCDGEN_MASK_KEY is not set")
		}
		const query = "SELECT CHARACTER_MAXIMUM_LENGTH FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ? AND COLUMN_NAME = ?"
		var width int64
		if err := target.QueryRowContext(ctx, query, t.Target, c.mapping.Target).Scan(&width); err != nil {
			return err
		}
		if width < int64(c.mask.digits) {
			c.mask.digits /= 2
		}
	}
	return nil
}

// expectMasked is expect for a column with a mask.
func (c *column) expectMasked(value string) (string, bool) {
	cell, ok := c.mask.clear.expect(value)
	if !ok || cell == null {
		return cell, ok
	}
	switch rule := c.mapping.Mask; {
	case rule.Constant != nil:
		cell = c.constantCell(*rule.Constant)
	case rule.Last > 0:
		cell = c.mask.last(cell, rule.Last)
	default:
		cell = c.mask.hash(cell)
	}
	if c.hook != nil {
		cell = c.cell(c.hook(cell))
	}
	return cell, true
}

func (c *column) constantCell(text string) string {
	switch word := strings.ToLower(text); {
	case c.into == "char":
		return strings.TrimRight(text, " ")
	case c.intoNumber() && word == "true":
		return "1"
	case c.intoNumber() && word == "false":
		return "0"
	case c.into == "date" && c.kind == kindTimestamp:
		return text + " 00:00:00"
	}
	return c.cell(text)
}

func (m *mask) last(cell string, n int) string {
	if m.clear.kind == kindNumber {
		cell = strings.TrimPrefix(cell, "-")
	}
	telling := []rune(strings.TrimLeft(strings.TrimRight(cell, " "), " 0"))
	if len(telling) <= n {
		return ""
	}
	return string(telling[len(telling)-n:])
}

func (m *mask) hash(cell string) string {
	text := []byte(cell)
	switch m.clear.kind {
	case kindText:
		text = []byte(strings.TrimRight(cell, " "))
	case kindBytes:
		text, _ = hex.DecodeString(cell) // cell has made it
	case kindTimestamp:
		whole, fraction, _ := strings.Cut(cell, ".")
		text = []byte(whole + "." + (fraction + "000000")[:6])
	}
	sum := hmac.New(sha256.New, m.key)
	sum.Write(text)
	return hex.EncodeToString(sum.Sum(nil))[:m.digits]
}
