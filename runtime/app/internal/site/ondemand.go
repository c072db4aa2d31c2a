package site

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// onDemand is a session at the database of a site that sends records. It signs
// on only when it is asked something, so the records flow while the database is down.
type onDemand struct {
	db     *Database
	access Access
	conn   *ibmi.Conn
	// inspected holds the jobs whose tables have been found as they were at generation.
	inspected []*ccd.Spec
}

// ready signs on if need be. Before the first read of a job's table it looks for drift, which could cut a value.
func (d *onDemand) ready(ctx context.Context, isRead func(*ccd.Table) bool) (err error) {
	if d.conn != nil && d.conn.Broken() {
		d.Close()
	}
	if d.conn == nil {
		d.conn, err = d.db.signOnUnlessDown(ctx, d.access)
		if err != nil {
			return err
		}
	}
	for _, spec := range d.db.site.Group.Jobs {
		if !slices.ContainsFunc(spec.Tables, isRead) || slices.Contains(d.inspected, spec) {
			continue
		}
		if _, _, err := ibmi.Inspect(ctx, d.conn, spec); err != nil {
			return err
		}
		d.inspected = append(d.inspected, spec)
	}
	return nil
}

func (d *onDemand) Query(ctx context.Context, s *ccd.Statement, args ccd.Args, each func(value.Image) error) error {
	isRead := func(t *ccd.Table) bool { return s == t.WalkFirst || s == t.WalkNext }
	if err := d.ready(ctx, isRead); err != nil {
		return err
	}
	return d.conn.Query(ctx, s, args, each)
}

func (d *onDemand) Reread(ctx context.Context, t *ccd.Table, lacks []string, keys []value.Image, each func(value.Image) error) error {
	if len(keys) == 0 {
		return nil
	}
	isRead := func(other *ccd.Table) bool { return other.Name == t.Name }
	if err := d.ready(ctx, isRead); err != nil {
		return err
	}
	return d.conn.Reread(ctx, t, lacks, keys, each)
}

// Exec is refused, since the database is only ever read.
func (d *onDemand) Exec(context.Context, *ccd.Statement, ccd.Args) (int64, error) {
	return 0, &ccd.Problem{Class: ccd.Schema, What: "the database of a site that sends records is only read"}
}

func (d *onDemand) Library(name string) string {
	if other, ok := d.db.site.Libraries[name]; ok {
		return other
	}
	return name
}

func (d *onDemand) Subscriber() string { return d.db.config.Subscriber }

// Broken is false, since the next question signs on anew.
func (d *onDemand) Broken() bool { return false }

func (d *onDemand) Close() {
	if d.conn != nil {
		d.conn.Close()
	}
	d.conn = nil
	d.inspected = nil
}

// paired is a site's records and its tables as one session. A feed reads the first, and all else the second.
type paired struct {
	// Session reads the tables.
	ccd.Session
	// records is a folder or a request. Neither needs closing.
	records ccd.Session
	inspect func(context.Context, *ccd.Spec) (lacks []string, warning *ccd.Problem, err error)
}

// Records is how the flatfile feeds find theirs.
func (p paired) Records() ccd.Source { return p.records }

// pairOnDemand is for turns that may never read a table. watch is as in Source.Open.
func pairOnDemand(records ccd.Session, db *Database, access Access, watch Watch) paired {
	tables := &onDemand{db: db, access: access}
	p := paired{Session: tables, records: records}
	if watch != nil {
		p.Session = monitored{tables, watch}
	}
	// A job's check for drift must not need the database, so it is put off until the table is next read.
	p.inspect = func(context.Context, *ccd.Spec) ([]string, *ccd.Problem, error) {
		tables.inspected = nil
		return nil, nil, nil
	}
	return p
}

// pairSignedOn is for a command that is there to read the tables.
func pairSignedOn(records ccd.Session, conn *ibmi.Conn) paired {
	inspect := func(ctx context.Context, spec *ccd.Spec) ([]string, *ccd.Problem, error) {
		return ibmi.Inspect(ctx, conn, spec)
	}
	return paired{Session: conn, records: records, inspect: inspect}
}
