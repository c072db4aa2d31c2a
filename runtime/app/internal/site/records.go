package site

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/flatfile"
)

// records is what a folder and pushes have in common: the site sends CDC's
// records, and its tables can be read only if it names a database.
type records struct {
	entry
	// db is nil if it names none.
	db *Database
}

func newRecords(e entry) records {
	r := records{entry: e}
	if setting := e.site.Entry.Database; setting != "" {
		r.db = &Database{entry: e, key: "database", setting: setting}
	}
	return r
}

func (r records) Database() *Database { return r.db }

// open is Source.Open, for the source that holds r.
func (r records) open(ctx context.Context, source Source, access Access, watch Watch) (ccd.Session, error) {
	sent, err := source.Records(ctx)
	if err != nil || r.db == nil {
		return sent, err
	}
	return pairOnDemand(sent, r.db, access, watch), nil
}

// Inspect has no catalog to ask without a database. Each record's count of fields shows drift instead.
func (records) Inspect(ctx context.Context, src ccd.Source, spec *ccd.Spec) ([]string, *ccd.Problem, error) {
	if p, ok := src.(paired); ok {
		return p.inspect(ctx, spec)
	}
	return nil, nil, nil
}

// readsRecords reports whether a group has a table of capture kind flatfile.
func readsRecords(group *ccd.Group) bool {
	return slices.ContainsFunc(group.Jobs, func(spec *ccd.Spec) bool {
		_, is := spec.Capture.(*flatfile.Capture)
		return is
	})
}

// setting gives what follows the scheme in the site's source.
func (r records) setting(scheme string) (string, error) {
	source, err := r.site.ExpandedSource()
	if err != nil {
		return "", err
	}
	if !readsRecords(r.site.Group) {
		return "", fmt.Errorf("a source of files: or push: is for a group of capture kind flatfile, which %s is not", r.site.Group.Name)
	}
	return strings.TrimPrefix(source, scheme), nil
}

// problems is what a RecordCheck has found.
type problems []*ccd.Problem

// add takes err, unless it is nil, as a problem of a table or, with none, of the site.
func (list *problems) add(table string, err error) {
	if p := ccd.AsProblem(err); p != nil {
		p.Site = ""
		p.Table = table
		*list = append(*list, p)
	}
}
