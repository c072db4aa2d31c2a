package preflight

import (
	"context"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// OldView is for a freshness view that setup has yet to renew, or may not.
var OldView = &ccd.Problem{
	Class:  ccd.Notice,
	What:   "the view ccdgen_freshness does not read ccdgen_pulse, or this user may not write that, so every poll writes its site's row to the binary log",
	Remedy: "Run setup as a user who also has DROP on the view. If grants go by table, give ccdgen_pulse those of ccdgen_site",
}

func (t *Target) viewIsCurrent(ctx context.Context) {
	reads, err := t.Store.ViewReadsPulses(ctx)
	switch {
	case err != nil:
		t.unchecked("", ccd.AsProblem(err).Fault(), mendFirst)
	case !reads:
		t.add(Warning, "", OldView.What, OldView.Remedy)
	}
}
