package preflight

import (
	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// needy is a ccd.Capture that says what it asks of a site.
type needy interface {
	Needs(tables []*ccd.Table, lacks []string) ibmi.Needs
}

func needsOf(spec *ccd.Spec, lacks []string) (needs ibmi.Needs) {
	if capture, ok := spec.Capture.(needy); ok {
		return capture.Needs(spec.Tables, lacks)
	}
	for _, t := range spec.Capture.ChangeTables(spec.Tables) {
		needs.Reads = append(needs.Reads, objectOf(t))
	}
	return needs
}

func objectOf(t ccd.SourceTable) ibmi.Object { return ibmi.Object{Library: t.Library, Name: t.Name} }

// readsOf gives the tables of a job that are only selected from.
func readsOf(spec *ccd.Spec, needs ibmi.Needs) (reads []ibmi.Object) {
	for _, t := range spec.Tables {
		reads = append(reads, objectOf(t.Source))
	}
	return append(reads, needs.Reads...)
}
