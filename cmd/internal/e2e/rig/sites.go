package rig

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	_ "github.com/ccdgen/ccdgen/runtime/sim" // sim: sources
)

// AddSite makes a simulated site of one of the project's groups, and lists it.
func (r *Rig) AddSite(id, group string) *site.Site {
	r.T.Helper()
	s, err := site.CreateFromProject(r.Path("sites", id+".db"), r.Project.Dir, group)
	r.Must(err)
	return r.Adopt(id, group, s)
}

// AddStore is AddSite for a project with a config for each feed. The site is in file, and captures as that config says.
func (r *Rig) AddStore(id, file, configPath string) *site.Site {
	r.T.Helper()
	s, err := CreateStore(file, configPath)
	r.Must(err)
	return r.Adopt(id, "store", s)
}

// CreateStore makes a site of the first group of a config, which is named store.
func CreateStore(file, configPath string) (*site.Site, error) {
	cfg, err := config.Load(configPath)
	if err != nil {
		return nil, err
	}
	snapshot, err := catalog.ReadSource(filepath.Join(cfg.Dir, "store.json"))
	if err != nil {
		return nil, err
	}
	return site.CreateGroup(file, cfg.Groups[0], snapshot.Tables)
}

// Adopt lists a site that the test has made, in place of any that has the id. It is closed when the test ends.
func (r *Rig) Adopt(id, group string, s *site.Site) *site.Site {
	t := r.T
	t.Cleanup(func() { Must(t, s.Close()) })
	if r.Site == r.Sites[id] {
		r.Site = s
	}
	r.Sites[id] = s
	r.List(id, group, s.Source(), "")
	return s
}

// SQL runs a script at the first site, with capture.
func (r *Rig) SQL(script string) {
	r.T.Helper()
	r.Must(r.Site.Script(r.T.Context(), script, nil))
}

// AtSite checks a query's rows at the first site. They are written as "A 1, B 2", without pad.
func (r *Rig) AtSite(query, want string) {
	r.T.Helper()
	rows, err := r.Site.Query(r.T.Context(), query)
	r.Must(err)
	for i, row := range rows {
		rows[i] = strings.Fields(strings.Join(row, " "))
	}
	if got := Spell(rows); got != want {
		r.T.Fatalf("%s\ngot  %s\nwant %s", query, got, want)
	}
}

// Equal asks the oracle whether MySQL equals the sites that have the ids, or else
// all simulated ones, with nothing left queued.
func (r *Rig) Equal(ids ...string) {
	r.T.Helper()
	var judge *oracle.Oracle
	var err error
	if r.Project.Oracle != nil {
		judge, err = r.Project.Oracle(r.Project.Dir)
	} else {
		judge, err = oracle.Load(r.Project.Config())
	}
	r.Must(err)
	var sources []Source
	for _, e := range r.Entries {
		if s := r.Sites[e.ID]; s != nil && (ids == nil || slices.Contains(ids, e.ID)) {
			sources = append(sources, Source{ID: e.ID, Group: e.Group, Path: s.Path, Subscriber: r.Subscriber})
		}
	}
	if len(sources) < max(1, len(ids)) {
		r.T.Fatalf("the oracle has %d sites to judge, and was asked about %v", len(sources), ids)
	}
	r.Must(Judge(r.T.Context(), judge, r.DB, sources...))
}

// Source is a simulated site for the oracle to read.
type Source struct {
	ID, Group, Path, Subscriber string
}

// Judge fails unless MySQL equals the sources, and their change tables are empty.
func Judge(ctx context.Context, judge *oracle.Oracle, target *Database, sources ...Source) (err error) {
	var sites []oracle.Site
	defer func() {
		for _, s := range sites {
			err = errors.Join(err, s.DB.Close())
		}
	}()
	for _, s := range sources {
		db, err := sql.Open("ccdsim", s.Path+"?mapping=error")
		if err != nil {
			return err
		}
		sites = append(sites, oracle.Site{ID: s.ID, Group: s.Group, DB: db, Subscriber: s.Subscriber})
	}
	return judge.Check(ctx, target.DB, sites...)
}
