package preflight

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// checksAtOnce bounds the open sessions, each of which can hold a thread.
const checksAtOnce = 64

// Run checks MySQL and the sites together. target's Tables are filled in from
// the sites' jobs. With sharedNames, machines may have the same name.
func Run(ctx context.Context, target *Target, chosen []*site.Site, sharedNames bool) (*Report, error) {
	var sites []*Site
	for _, s := range chosen {
		sites = append(sites, siteToCheck(s))
		for _, j := range s.Jobs {
			if !slices.Contains(target.Tables, j.Spec.Tables[0]) {
				target.Tables = append(target.Tables, j.Spec.Outputs()...)
			}
		}
	}

	var checks errgroup.Group
	checks.SetLimit(checksAtOnce)
	start := func(check func(context.Context)) {
		checks.Go(func() error {
			if ctx.Err() == nil {
				check(ctx)
			}
			return ctx.Err()
		})
	}
	start(func(ctx context.Context) {
		target.Check(ctx)
		target.checkMaskKey(ctx, chosen)
		target.checkThrottle(ctx)
	})
	for _, s := range sites {
		start(s.Check)
	}
	if checks.Wait() != nil {
		return nil, errors.New("stopped before every check was made")
	}
	return Conclude(target, sites, sharedNames), nil
}

func siteToCheck(s *site.Site) *Site {
	checked := &Site{ID: s.ID, Group: s.Group, Specs: s.JobSpecs(), Libraries: s.LibrariesText()}
	if s.HasTables() {
		checked.Owner = s.Database().Owner()
		checked.Connect = func(ctx context.Context) (*ibmi.Conn, error) { return s.SignOn(ctx, site.ReadOnly) }
	}
	if check := s.RecordCheck(); check != nil {
		checked.Records = func(ctx context.Context) []*ccd.Problem { return check(ctx, s.Jobs) }
	}
	return checked
}
