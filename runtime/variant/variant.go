// Package variant knows the three characters of an IBM i name that go by the job's CCSID.
// A name is kept as bytes, and those that are #, $ and @ in CCSID 37 are Æ, Å and Ø in 277.
// It serves ccdgen's own commands. A deployment has no use for it.
package variant

import (
	"slices"
	"strings"
)

// spelling has the characters of x'7B', x'5B' and x'7C'.
type spelling struct {
	ccsid int
	chars string
}

// spellings has one CCSID for each way to spell them. A euro twin is like its elder, and 500 like 37.
var spellings = []spelling{
	{37, "#$@"}, {273, "#$§"}, {277, "ÆÅØ"}, {278, "ÄÅÖ"}, {280, "£$§"}, {284, "Ñ$@"},
	{285, "#£@"}, {297, "£$à"}, {871, "#$Ð"}, {1026, "ÖİŞ"}, {5026, "#¥@"},
}

// used counts the spelling's characters that are in a text.
func (s spelling) used(text string) (n int) {
	for _, char := range s.chars {
		if strings.ContainsRune(text, char) {
			n++
		}
	}
	return n
}

// Respelling turns names as one job spells them into those of another.
type Respelling struct {
	// CCSID is the first job's.
	CCSID    int
	from, to []rune
}

// Of gives a name as the other job spells it.
func (r Respelling) Of(name string) string {
	return strings.Map(func(char rune) rune {
		if at := slices.Index(r.from, char); at >= 0 {
			return r.to[at]
		}
		return char
	}, name)
}

// Respellings gives each way in which another job may spell some names, and none if all spell them alike.
// Those come first whose CCSID accounts for most of the names' characters.
func Respellings(names ...string) (all []Respelling) {
	text := strings.Join(names, "")
	likeliest := slices.SortedStableFunc(slices.Values(spellings), func(a, b spelling) int { return b.used(text) - a.used(text) })
	for _, from := range likeliest {
		if from.used(text) == 0 {
			break
		}
		for _, to := range spellings {
			if r := (Respelling{from.ccsid, []rune(from.chars), []rune(to.chars)}); r.Of(text) != text {
				all = append(all, r)
			}
		}
	}
	return all
}

// Alike reports whether two names are the same bytes, each in some job.
func Alike(a, b string) bool {
	return a == b || slices.ContainsFunc(Respellings(a), func(r Respelling) bool { return r.Of(a) == b })
}
