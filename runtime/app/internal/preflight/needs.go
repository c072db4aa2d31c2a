package preflight

import (
	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

func objectOf(t ccd.SourceTable) ibmi.Object { return ibmi.Object{Library: t.Library, Name: t.Name} }

// readsOf gives the tables of a job that are only selected from.
func readsOf(spec *ccd.Spec, needs ibmi.Needs) (reads []ibmi.Object) {
	for _, t := range spec.Captured() {
		reads = append(reads, objectOf(t.Source))
	}
	return append(reads, needs.Reads...)
}
