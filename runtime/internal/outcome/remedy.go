package outcome

import (
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// WaitRemedy adds to a remedy for the waiting rows of some tables the ways to end the wait of a delete, which no missing parent explains.
func WaitRemedy(remedy string, tables ...*ccd.Table) string {
	var keys []ccd.ForeignKey
	for _, t := range tables {
		keys = append(keys, t.Target.ForeignKeys...)
	}
	if slices.ContainsFunc(keys, func(k ccd.ForeignKey) bool { return k.Lookup }) {
		remedy += ". If a delete waits for rows whose code now leads to another row, verify --repair of their table gives them its id"
	}
	if slices.ContainsFunc(keys, func(k ccd.ForeignKey) bool { return k.HeldByMarked }) {
		remedy += ". Rows that on_delete has marked never leave their parent: give its table an on_delete too"
	}
	return remedy
}
