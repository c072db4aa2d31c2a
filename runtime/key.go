package ccd

import (
	"strings"
	"unicode/utf8"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// HasInvalidKey reports whether a packed or zoned field of an image's key holds blanks or other
// invalid data, or a part cannot be converted. MySQL never held such a key, and the source cannot be asked for it.
func (t *SourceTable) HasInvalidKey(image value.Image) bool {
	return t.IsInvalidKey(Pick(nil, image, t.KeyColumns()))
}

// IsInvalidKey is HasInvalidKey for a key's own cells.
func (t *SourceTable) IsInvalidKey(key value.Image) bool {
	for i := range t.Columns {
		c := &t.Columns[i]
		if c.Key > 0 && c.Wire != Binary && isNoText(key[c.Key-1].Text) {
			return true
		}
		if c.Key == 0 || c.Type != "DECIMAL" && c.Type != "NUMERIC" || key[c.Key-1].Null {
			continue
		}
		if text := key[c.Key-1].Text; strings.TrimSpace(text) == "" || strings.HasPrefix(text, "x'") {
			return true
		}
	}
	return false
}

// isNoText is true of value.Unconverted, and of a journal's bytes that spell nothing.
func isNoText(text string) bool {
	return !utf8.ValidString(text) && !strings.HasPrefix(text, StrayMark)
}

// StrayMark starts a cell of a key that holds the id of a looked-up row, since no code leads to that row. No text starts so, as it is not UTF-8.
const StrayMark = "\xffid "
