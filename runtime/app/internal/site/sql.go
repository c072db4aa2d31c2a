package site

import (
	"context"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// sqlSource is a site whose feeds read its database.
type sqlSource struct{ db *Database }

func (s *sqlSource) Specs() []*ccd.Spec       { return s.db.site.Group.Jobs }
func (s *sqlSource) Address() (string, error) { return s.db.address() }
func (s *sqlSource) Database() *Database      { return s.db }
func (s *sqlSource) RecordCheck() RecordCheck { return nil }
func (s *sqlSource) PushKey() (string, error) { return "", nil }

func (s *sqlSource) Records(context.Context) (ccd.Session, error) { return nil, nil }

func (s *sqlSource) Open(ctx context.Context, access Access, watch Watch) (ccd.Session, error) {
	if watch != nil {
		watch.Asking()
		// A sign-on is no progress of any job.
		defer watch.Answered(false)
	}
	conn, err := s.db.signOn(ctx, access)
	if err != nil {
		return nil, err
	}
	if watch == nil {
		return conn, nil
	}
	return monitored{conn, watch}, nil
}

func (s *sqlSource) Inspect(ctx context.Context, src ccd.Source, spec *ccd.Spec) ([]string, *ccd.Problem, error) {
	return ibmi.InspectFor(ctx, src, spec, s.db.site.Identity)
}

// Watch is told of each statement at a site, so that a long turn can be told from a hung one.
type Watch interface {
	Asking()
	Answered(succeeded bool)
}

// monitored is a session that has a Watch.
type monitored struct {
	ccd.Session
	watch Watch
}

func (m monitored) report(err error) error {
	m.watch.Answered(err == nil)
	return err
}

func (m monitored) Query(ctx context.Context, s *ccd.Statement, args ccd.Args, each func(value.Image) error) error {
	m.watch.Asking()
	return m.report(m.Session.Query(ctx, s, args, m.fetching(each)))
}

func (m monitored) Exec(ctx context.Context, s *ccd.Statement, args ccd.Args) (int64, error) {
	m.watch.Asking()
	n, err := m.Session.Exec(ctx, s, args)
	return n, m.report(err)
}

func (m monitored) Reread(ctx context.Context, t *ccd.Table, lacks []string, keys []value.Image, each func(value.Image) error) error {
	m.watch.Asking()
	return m.report(m.Session.Reread(ctx, t, lacks, keys, m.fetching(each)))
}

// fetching counts rows that come over a slow link as an answer.
func (m monitored) fetching(each func(value.Image) error) func(value.Image) error {
	asked := time.Now()
	return func(row value.Image) error {
		if time.Since(asked) >= time.Second {
			asked = time.Now()
			m.watch.Answered(true)
			m.watch.Asking()
		}
		return each(row)
	}
}
