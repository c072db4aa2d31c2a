package site

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/app/internal/throttle"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
	"github.com/ccdgen/ccdgen/runtime/internal/reconcile"
)

// Set is the sites of one reading of deploy.yaml, with jobs that write to one MySQL.
type Set struct {
	Config *deploy.Config
	Target Target
	All    []*Site
	// Throttle is nil if none is set. Whoever has run a job closes it.
	Throttle *throttle.Throttle
}

// NewSet makes every site and its jobs. It reaches none of them.
func NewSet(c *deploy.Config, target Target) *Set {
	set := &Set{Config: c, Target: target, Throttle: throttle.New(c, target.Store)}
	for _, s := range c.Sites {
		set.All = append(set.All, set.NewSite(s))
	}
	return set
}

// NewSite makes a site and its jobs afresh. They share no state with those in
// All, and so another goroutine may use them.
func (set *Set) NewSite(configured *deploy.Site) *Site {
	s := &Site{Site: configured, Source: newSource(set, configured)}
	specs := s.Specs()
	for _, spec := range specs {
		j := &ccd.Job{
			Site: s.Identity, Spec: spec, Store: set.Target.Store, Policy: set.Config.Policy(),
			Inspect: s.Inspect, NextChunk: set.Reconciler().NextChunk, HasTables: s.HasTables(), Siblings: specs,
		}
		if set.Throttle != nil {
			j.Throttle = set.Throttle.Hold
		}
		if !s.SendsRecords() {
			j.Guard = s.guard(spec)
			j.ReadNumberings = ibmi.ReadNumberings
			j.ReadMembers = ibmi.ReadMembers
		}
		if _, misses := spec.Capture.(interface{ MissesReorganizes() }); misses {
			j.ReadNumberings = ibmi.ReadNumberingsSinceIPL
		}
		s.Jobs = append(s.Jobs, j)
	}
	return s
}

// Reconciler gives what reads a reconcile's chunks, under the deployment's guard against large deletes.
func (set *Set) Reconciler() reconcile.Reconciler {
	return reconcile.Reconciler{MaxDeleteShare: set.Config.MaxDeleteShare, HoldClears: set.Config.OnClear == "hold"}
}

// Find gives the site with an id, or nil.
func (set *Set) Find(id string) *Site { return find(set.All, id) }

func find(sites []*Site, id string) *Site {
	for _, s := range sites {
		if s.ID == id {
			return s
		}
	}
	return nil
}

// Selection chooses sites and tables. The zero value chooses all.
type Selection struct {
	Sites, Tables []string
	// Shard is as deploy.ParseShard reads it.
	Shard string
}

// NamesSites reports whether the sites were asked for by name.
func (sel Selection) NamesSites() bool { return len(sel.Sites) > 0 }

// HasJob reports whether the chosen tables take in a job.
func (sel Selection) HasJob(j *ccd.Job) bool {
	return len(sel.Tables) == 0 || slices.ContainsFunc(sel.Tables, func(name string) bool { return deploy.IsNamed(j.Spec, name) })
}

// Selected gives the chosen sites, each with only the chosen jobs.
func (set *Set) Selected(sel Selection) ([]*Site, error) {
	var sites []*Site
	for _, s := range set.All {
		if !sel.NamesSites() || slices.Contains(sel.Sites, s.ID) {
			sites = append(sites, s.WithJobs(sel.HasJob))
		}
	}
	for _, id := range sel.Sites {
		if find(sites, id) == nil {
			return nil, deploy.Invalidf("%s has no site %q", set.Config.Path, id)
		}
	}
	for _, name := range sel.Tables {
		has := func(s *Site) bool {
			return slices.ContainsFunc(s.Jobs, func(j *ccd.Job) bool { return deploy.IsNamed(j.Spec, name) })
		}
		if !slices.ContainsFunc(sites, has) {
			return nil, deploy.Invalidf("no chosen site has a table %q; status lists them", name)
		}
	}
	shard, err := deploy.ParseShard(sel.Shard)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(sites, func(s *Site) bool { return len(s.Jobs) == 0 || !shard.Has(s.ID) }), nil
}

// splitRetired is Selected, with the retired sites apart.
func (set *Set) splitRetired(ctx context.Context, sel Selection) (live, retired []*Site, err error) {
	sites, err := set.Selected(sel)
	if err != nil || !set.Target.SetUp {
		return sites, nil, err
	}
	states, err := set.Target.States(ctx, sites...)
	if err != nil {
		return nil, nil, err
	}
	for i, s := range sites {
		if states[i].Retired {
			retired = append(retired, s)
		} else {
			live = append(live, s)
		}
	}
	return live, retired, nil
}

// Active is Selected less the retired sites. It fails if the source of one, or a replica, cannot even be spelled.
func (set *Set) Active(ctx context.Context, sel Selection) ([]*Site, error) {
	live, _, err := set.splitRetired(ctx, sel)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkAddresses(live), set.Throttle.Validate()); err != nil {
		return nil, err
	}
	return live, nil
}

func checkAddresses(sites []*Site) error {
	var faults []string
	for _, s := range sites {
		if err := s.checkAddresses(); err != nil {
			faults = append(faults, fmt.Sprintf("%s: site %s: %v", s.Entry.At, s.ID, err))
		}
	}
	return deploy.Faults(faults)
}

// Unretired is Selected less the retired sites, and refuses one that was asked
// for by name. Unlike Active, it needs no site's password.
func (set *Set) Unretired(ctx context.Context, sel Selection) ([]*Site, error) {
	live, retired, err := set.splitRetired(ctx, sel)
	if err != nil {
		return nil, err
	}
	if sel.NamesSites() && len(retired) > 0 {
		return nil, retiredProblem(retired[0].ID)
	}
	return live, nil
}

// Readable is Active less the sites that have no tables to read. It fails if
// such a site or a retired one was asked for by name, or if no other is left.
func (set *Set) Readable(ctx context.Context, sel Selection, log *slog.Logger) ([]*Site, error) {
	live, retired, err := set.splitRetired(ctx, sel)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkAddresses(live), set.Throttle.Validate()); err != nil {
		return nil, err
	}
	if sel.NamesSites() && len(retired) > 0 {
		return nil, retiredProblem(retired[0].ID)
	}
	var readable, others []*Site
	for _, s := range live {
		if s.HasTables() {
			readable = append(readable, s)
		} else {
			others = append(others, s)
		}
	}
	if len(others) == 0 {
		return readable, nil
	}
	if sel.NamesSites() || len(readable) == 0 {
		return nil, noDatabase(others[0].ID)
	}
	log.Warn("the sites that only send records are left out, since there is no source to ask",
		"sites", len(others), "remedy", "Give each the key database in "+set.Config.Path)
	return readable, nil
}

// WithdrawFreshness stops the freshness view from trusting rows that were written under another mapping.
func (set *Set) WithdrawFreshness(ctx context.Context) error {
	var records []outcome.SiteRecord
	for _, s := range set.All {
		checks := map[string]outcome.Check{}
		for _, j := range s.Jobs {
			checks[j.Spec.Name] = outcome.Check{Spec: j.Spec}
		}
		records = append(records, outcome.SiteRecord{Site: s.ID, Checks: checks})
	}
	return set.Target.Store.WithdrawIncomplete(ctx, records)
}
