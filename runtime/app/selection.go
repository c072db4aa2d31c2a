package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/flatfile"
)

// selectionFlags choose sites and tables for selected.
func selectionFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "site", Usage: "only the site with this `ID` (repeats)"},
		&cli.StringSliceFlag{Name: "table", Usage: "only the table with this `NAME`, at the source or in MySQL (repeats)"},
	}
}

// selected gives the sites that the flags choose, each with only the chosen jobs.
func (d *deployment) selected(c *cli.Context) ([]*site, error) {
	ids, names := c.StringSlice("site"), c.StringSlice("table")
	var sites []*site
	for _, s := range d.sites {
		if len(ids) == 0 || slices.Contains(ids, s.ID) {
			chosen := *s
			chosen.jobs = slices.DeleteFunc(slices.Clone(s.jobs), func(j *ccd.Job) bool {
				return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return isNamed(j.Spec, name) })
			})
			sites = append(sites, &chosen)
		}
	}
	for _, id := range ids {
		if !slices.ContainsFunc(sites, func(s *site) bool { return s.ID == id }) {
			return nil, usagef("%s has no site %q", d.config.path, id)
		}
	}
	for _, name := range names {
		has := func(s *site) bool {
			return slices.ContainsFunc(s.jobs, func(j *ccd.Job) bool { return isNamed(j.Spec, name) })
		}
		if !slices.ContainsFunc(sites, has) {
			return nil, usagef("no chosen site has a table %q; status lists them", name)
		}
	}
	part, err := parseShard(c.String("shard"))
	return slices.DeleteFunc(sites, func(s *site) bool { return len(s.jobs) == 0 || !part.has(s.ID) }), err
}

func isNamed(spec *ccd.Spec, name string) bool {
	return strings.EqualFold(spec.Name, name) || slices.ContainsFunc(spec.Outputs(), func(t *ccd.Table) bool {
		return strings.EqualFold(t.Name, name) || strings.EqualFold(t.Source.Name, name) || strings.EqualFold(t.Target.Name, name)
	})
}

// active is selected less the retired sites. It fails if the source of one cannot even be spelled.
func (d *deployment) active(c *cli.Context) ([]*site, error) {
	sites, err := d.selected(c)
	if err != nil {
		return nil, err
	}
	if d.attached {
		states, err := d.states(c.Context, sites)
		if err != nil {
			return nil, err
		}
		all := sites
		sites = nil
		for i, s := range all {
			if !states[i].Retired {
				sites = append(sites, s)
			}
		}
	}
	var faults []string
	for _, s := range sites {
		if _, err := d.address(s); err != nil {
			faults = append(faults, fmt.Sprintf("%s: site %s: %v", s.config.at, s.ID, err))
		}
	}
	if len(faults) > 0 {
		return nil, refuseAt(faults)
	}
	return sites, nil
}

// unretired is selected less the retired sites. Unlike active, it needs no site's password.
func (d *deployment) unretired(c *cli.Context) (sites []*site, err error) {
	chosen, err := d.selected(c)
	if err != nil {
		return nil, err
	}
	states, err := d.states(c.Context, chosen)
	for i, state := range states {
		if !state.Retired {
			sites = append(sites, chosen[i])
		} else if c.IsSet("site") {
			return nil, retiredProblem(state.Site)
		}
	}
	return sites, err
}

// workedOn is active, but refuses a retired site that was asked for by name.
func (d *deployment) workedOn(c *cli.Context) ([]*site, error) {
	sites, err := d.active(c)
	if err != nil {
		return nil, err
	}
	chosen, err := d.selected(c)
	if err != nil {
		return nil, err
	}
	for _, s := range chosen {
		if c.IsSet("site") && !slices.ContainsFunc(sites, func(active *site) bool { return active.ID == s.ID }) {
			return nil, retiredProblem(s.ID)
		}
	}
	return d.sourced(sites, c.IsSet("site"))
}

// sourced leaves out the sites that have no tables to read. It fails if one of
// them was asked for by name, or if no other is left.
func (d *deployment) sourced(sites []*site, named bool) ([]*site, error) {
	at := slices.IndexFunc(sites, (*site).unsourced)
	if at < 0 {
		return sites, nil
	}
	others := slices.DeleteFunc(slices.Clone(sites), (*site).unsourced)
	if named || len(others) == 0 {
		p := flatfile.NoSource()
		p.Site = sites[at].ID
		return nil, p
	}
	d.log.Warn("the sites that only send records are left out, since there is no source to ask", "sites", len(sites)-len(others))
	return others, nil
}

func retiredProblem(id string) error {
	return &ccd.Problem{Class: ccd.Schema, Site: id, What: "the site is retired", Remedy: "To bring it back, run: site rebind " + id}
}

func (d *deployment) refuseRetired(ctx context.Context, id string) error {
	known, err := d.store.Binding(ctx, id)
	if err == nil && known.Retired {
		return retiredProblem(id)
	}
	return err
}
