// Package site reaches the sites of a deployment, chooses among them, and
// pauses, drains and retires them.
//
// A site's changes come from a database, from files in a folder, or from
// requests that it pushes; beside the last two it may name a database.
// Only newSource knows which. Everyone else works through Source, and asks it for what they need.
package site

import (
	"context"
	"errors"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/feed/flatfile"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
	"github.com/ccdgen/ccdgen/runtime/internal/reconcile"
)

// Site is a site of deploy.yaml, with the way to it and its jobs.
type Site struct {
	*deploy.Site
	Source
	Jobs []*ccd.Job
}

// Source is where a site's changes come from.
type Source interface {
	// Specs gives the jobs that the site runs.
	Specs() []*ccd.Spec
	// Address gives the source with its secrets filled in. They are read anew
	// each time, so a changed password needs no restart.
	Address() (string, error)
	// Open gives a session for the site's feeds, and refuses a retired site.
	// watch may be nil.
	Open(ctx context.Context, access Access, watch Watch) (ccd.Session, error)
	// Inspect is as in ccd.Job.
	Inspect(ctx context.Context, src ccd.Source, spec *ccd.Spec) (lacks []string, warning *ccd.Problem, err error)

	// Records opens the records that the site sends, or gives nil if it sends none.
	Records(ctx context.Context) (ccd.Session, error)
	// Database gives the way to the site's tables, or nil if they cannot be read.
	Database() *Database
	// RecordCheck gives the check of the records that the site sends, or nil if it sends none.
	RecordCheck() RecordCheck
	// PushKey gives the key that lets the site's requests in, or "" if none are.
	PushKey() (string, error)
}

// RecordCheck finds what would keep some jobs from reading a site's records. It changes nothing.
type RecordCheck func(ctx context.Context, jobs []*ccd.Job) []*ccd.Problem

// Access says what a session may do to MySQL.
type Access bool

const (
	// ReadOnly writes nothing but a refused sign-on, and works without the control tables.
	ReadOnly Access = false
	// Binding ties the site to its machine at first contact. Whoever writes or prunes needs it.
	Binding Access = true
)

const (
	filesScheme = "files:"
	pushScheme  = "push:"
)

// newSource is the one place that tells the kinds of site apart.
func newSource(set *Set, s *deploy.Site) Source {
	// A key that is not set must not hide the scheme from status, which needs no key.
	expanded, _ := s.ExpandedSource()
	has := func(scheme string) bool {
		return strings.HasPrefix(s.Entry.Source, scheme) || strings.HasPrefix(expanded, scheme)
	}
	e := entry{site: s, config: set.Config, target: set.Target}
	switch {
	case has(filesScheme):
		return &folderSource{newRecords(e)}
	case has(pushScheme):
		return &pushSource{newRecords(e), set}
	}
	return &sqlSource{&Database{entry: e, key: "source", setting: s.Entry.Source}}
}

// entry is what every kind of source starts from.
type entry struct {
	site   *deploy.Site
	config *deploy.Config
	target Target
}

// lookUp gives an address and what MySQL knows of the site. It refuses a retired site.
func (e entry) lookUp(ctx context.Context, addressOf func() (string, error)) (address string, known mysql.Binding, err error) {
	address, err = addressOf()
	if err != nil {
		return "", known, &ccd.Problem{Class: ccd.Schema, Err: err, Remedy: "Correct the site in " + e.config.Path}
	}
	if e.target.SetUp {
		known, err = e.target.Store.Binding(ctx, e.site.ID)
	}
	if known.Retired {
		err = &ccd.Problem{Class: ccd.Schema, What: "the site is retired", Remedy: "Remove it from " + e.config.Path + ", or run: site rebind " + e.site.ID}
	}
	return address, known, err
}

// HasTables reports whether the site's tables can be read, as a load or a verify must.
func (s *Site) HasTables() bool { return s.Database() != nil }

// SendsRecords reports whether the site's changes come in files or requests.
func (s *Site) SendsRecords() bool { return s.RecordCheck() != nil }

// HidesRecords reports whether the site's changes come in files or requests, and
// this deploy.yaml names only its database, as one does that is kept for load and verify.
func (s *Site) HidesRecords() bool { return !s.SendsRecords() && readsRecords(s.Group) }

// Receive gives the session in which a job applies one of the site's requests.
func (s *Site) Receive(ctx context.Context, request *flatfile.Request) (ccd.Session, error) {
	// The site may have been retired since its key was read.
	if _, err := s.Records(ctx); err != nil {
		return nil, err
	}
	if !s.HasTables() {
		return request, nil
	}
	return pairOnDemand(request, s.Database(), Binding, nil), nil
}

// checkAddresses fails if the site's source or database cannot even be spelled.
func (s *Site) checkAddresses() error {
	if _, err := s.Address(); err != nil || s.Entry.Database == "" {
		return err
	}
	if !s.SendsRecords() {
		return errors.New("database is for a source of files: or push:, and this source is a database already; remove one")
	}
	_, err := s.Database().address()
	return err
}

// SignOn connects to the site's database, and fails if it has none.
func (s *Site) SignOn(ctx context.Context, access Access) (*ibmi.Conn, error) {
	db := s.Database()
	if db == nil {
		return nil, noDatabase(s.ID)
	}
	return db.signOn(ctx, access)
}

func noDatabase(id string) error {
	p := flatfile.NoSource()
	p.Site = id
	return p
}

// WithJobs gives the same site, with only the jobs that keep chooses.
func (s *Site) WithJobs(keep func(*ccd.Job) bool) *Site {
	narrowed := *s
	narrowed.Jobs = slices.DeleteFunc(slices.Clone(s.Jobs), func(j *ccd.Job) bool { return !keep(j) })
	return &narrowed
}

// JobSpecs gives the spec of each of Jobs.
func (s *Site) JobSpecs() (specs []*ccd.Spec) {
	for _, j := range s.Jobs {
		specs = append(specs, j.Spec)
	}
	return specs
}

// Mirrors gives those of a job's tables that are meant to equal a source which can be read.
func Mirrors(j *ccd.Job) []*ccd.Table {
	return slices.DeleteFunc(slices.Clone(j.Spec.Tables), func(t *ccd.Table) bool { return !reconcile.Comparable(t) || t.WalkFirst == nil })
}
