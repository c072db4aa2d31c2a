package dialect

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
)

// A name is bytes, which a site keeps as CCSID 37 spells them. A job in another CCSID has other characters for some.
const storedCCSID = 37

var ordinaryName = regexp.MustCompile(`^[\w#$@]+$`)

// asStored gives a job's statement with its names as the site keeps them.
func asStored(text string, ccsid int) (string, error) {
	var out strings.Builder
	for at := 0; ; {
		t, next, err := scan(text, at)
		if err != nil || t.kind == end {
			return out.String() + text[at:], err
		}
		written := text[t.offset:next]
		switch t.kind {
		case word:
			if written = data.Respell(written, ccsid, storedCCSID); !ordinaryName.MatchString(written) {
				return "", syntaxError("token %s is not valid in CCSID %d", t.text, ccsid)
			}
		case delimited:
			written = `"` + strings.ReplaceAll(data.Respell(t.text, ccsid, storedCCSID), `"`, `""`) + `"`
		}
		out.WriteString(text[at:t.offset] + written)
		at = next
	}
}

// holdsNames tells the catalog's columns and parameters that name objects, members or columns.
var holdsNames = regexp.MustCompile(`NAME|SCHEMA|LIBRARY|MEMBER|^OBJECT$|^TABLE_PARTITION$|^DBK`)

// respelled gives a column or a parameter of the catalog in another CCSID's characters, if it holds names.
func respelled(e expr, name string, from, to int) expr {
	if from == 0 || to == 0 || e.class() != data.Text || !holdsNames.MatchString(name) {
		return e
	}
	out := call("respell "+strconv.Itoa(from)+" "+strconv.Itoa(to), e.typ, func(args []data.Value) (data.Value, error) {
		return data.Respell(args[0].(string), from, to), nil
	}, e)
	out.column = e.column
	return out
}
