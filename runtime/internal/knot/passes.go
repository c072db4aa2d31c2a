package knot

import (
	"context"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// A code passes when one row of a looked-up table gives it up and another takes it. The rows
// that found it may then hold the wrong id, and their jobs, at any site and in any process, must learn of that.

// Code names the columns that lookups go by in one table. Site is empty unless only that site's lookups can find the rows.
type Code struct{ Site, Name string }

// GivenUp gives the name of a second Code, whose token changes when a value of the named one is given up.
func GivenUp(name string) string { return name + " given up" }

// Passes holds, for each Code of which a value has ever passed, a token that changes whenever one does.
type Passes map[Code]string

// Stamp changes whenever a value of one of the named codes passes, as a site sees them. It is empty if none has.
func (p Passes) Stamp(site string, names []string) string {
	var tokens []string
	for _, code := range CodesAt(site, names) {
		if token := p[code]; token != "" {
			tokens = append(tokens, token)
		}
	}
	slices.Sort(tokens)
	return strings.Join(tokens, " ")
}

// CodesAt gives the codes under which a site's lookups may find rows.
func CodesAt(site string, names []string) (codes []Code) {
	for _, name := range names {
		codes = append(codes, Code{Name: name}, Code{Site: site, Name: name})
	}
	return codes
}

// PassReader is a store that knows of passes.
type PassReader interface {
	Passes(ctx context.Context, codes []Code) (Passes, error)
}

// Holder is a value of a code, and the id of the row that has it or had it.
type Holder struct {
	Value, ID value.Image
	// Renumbered is true if the row has gone on to another value, and FormerCodes is to know that.
	Renumbered bool
}

// PassWriter is a transaction that can record them.
type PassWriter interface {
	PassReader
	// Vacate remembers the values of a code that have been given up, and forgets
	// those that have been taken. It reports whether it remembered any of the latter.
	Vacate(ctx context.Context, name string, givenUp []Holder, taken []value.Image) (passed bool, err error)
	// FormerCodes gives the value that each row was last renumbered from, or nil if there is none, or another row has had it since.
	FormerCodes(ctx context.Context, name string, ids []value.Cell) ([]value.Image, error)
	// Pass changes a code's token.
	Pass(ctx context.Context, code Code) error
}
