// Package collation says which texts MySQL may take for equal. ccdgen and a
// deployment both ask it of the values that keep the writers of a table apart.
package collation

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// letters are those that the collations take for others, and that have no accent to drop.
var letters = strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ð", "d", "ħ", "h", "ı", "i", "ς", "σ")

// Fold gives a text without its case, accents, width and trailing blanks. A column's collation
// can be altered at any time, so values that fold alike never count as apart.
func Fold(text string) string {
	bare := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Mn, unicode.Cf) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text))
	return strings.TrimRight(letters.Replace(bare), " ")
}
