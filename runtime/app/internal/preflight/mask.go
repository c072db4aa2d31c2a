package preflight

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/internal/mask"
)

func needsMaskKey(t *ccd.Table) bool { return t.Source.MaskKey != nil }

// checkMaskKey sees that there is a key, and that it is the one which the sites' rows were written under.
func (t *Target) checkMaskKey(ctx context.Context, sites []*site.Site) {
	if t.NoMaskKey == nil && !slices.ContainsFunc(t.Tables, needsMaskKey) {
		return
	}
	t.run("masks", func() {
		switch {
		case t.NoMaskKey != nil:
			t.problem("", t.NoMaskKey)
		case t.Err != nil:
			t.unchecked("", "there is no session", mendFirst)
		case t.SetUp:
			for _, s := range sites {
				for _, j := range s.Jobs {
					t.compareMaskKey(ctx, j)
				}
			}
		}
	})
}

func (t *Target) compareMaskKey(ctx context.Context, j *ccd.Job) {
	if !slices.ContainsFunc(j.Spec.Tables, needsMaskKey) {
		return
	}
	p, err := j.Progress(ctx)
	if err != nil {
		t.problem("", err)
		return
	}
	for _, table := range j.Spec.Tables {
		if p.Table(table.Name).HasOtherMaskKey(table) {
			t.add(Warning, table.Name, "its rows were written under another "+mask.Variable+", so this program would reconcile it",
				"Unless the key is meant to change, set the variable to the deployment's key")
		}
	}
}
