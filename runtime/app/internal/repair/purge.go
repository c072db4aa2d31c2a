package repair

import (
	"context"
	"fmt"
	"io"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/app/internal/progress"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
	"github.com/ccdgen/ccdgen/runtime/internal/reconcile"
)

// Purge deletes a retired site's rejects, for whose sake a sweep would spare rows, and then
// its rows, children first. It writes a line for each table to out.
func Purge(ctx context.Context, store *mysql.Store, s *site.Site, out io.Writer) error {
	keys, err := readForeignKeys(ctx, store, []*site.Site{s})
	if err != nil {
		return err
	}
	if err := store.PurgeRejects(ctx, s.ID); err != nil {
		return err
	}
	for _, j := range slices.Backward(keys.parentsFirst(s.Jobs)) {
		for _, t := range j.Spec.Outputs() {
			outcome, err := purgeTable(ctx, j, t)
			if p := ccd.AsProblem(err); p != nil {
				p.Site = s.ID
				p.Table = t.Name
				return p
			}
			_, _ = fmt.Fprintf(out, "%s %s: %s\n", s.ID, t.Name, outcome)
		}
		if err := reconcile.Forget(ctx, j); err != nil {
			return err
		}
	}
	return nil
}

func purgeTable(ctx context.Context, j *ccd.Job, t *ccd.Table) (outcome string, err error) {
	if !reconcile.Comparable(t) {
		return t.Target.Name + " is no mirror, and is left as it is", nil
	}
	deleted, left, err := reconcile.Purge(ctx, j, t)
	remedy := "The site can stay retired as it is. To finish, point those at other rows or at NULL, and run: site retire --purge " + j.Site.ID
	switch p := ccd.AsProblem(err); {
	case p != nil && p.Constraint != "":
		return "", &ccd.Problem{What: "other rows refer to the site's, by " + knot.Called(p.Constraint), Remedy: remedy}
	case err != nil:
		return "", err
	case left > 0:
		return "", &ccd.Problem{What: "other rows refer to " + progress.HowMany(left, "row") + " of the site's", Remedy: remedy}
	case deploy.IsStaging(t):
		return fmt.Sprintf("marked %s of %s as deleted, for its flow", progress.HowMany(deleted, "row"), t.Target.Name), nil
	}
	if shape, says := t.Shape.(interface{ Marks() bool }); says && shape.Marks() {
		return fmt.Sprintf("marked %s of %s as deleted", progress.HowMany(deleted, "row"), t.Target.Name), nil
	}
	return fmt.Sprintf("deleted %s from %s", progress.HowMany(deleted, "row"), t.Target.Name), nil
}
