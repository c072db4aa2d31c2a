package mysql

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"
	"strconv"
	"sync/atomic"

	gomysql "github.com/go-sql-driver/mysql"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// loads numbers the readers, which the driver keeps in one table for the process.
var loads atomic.Int64

// errMended says that LOAD DATA did not take the rows as they were.
var errMended = errors.New("a row was skipped or changed")

// siteJob names a job.
type siteJob struct{ site, job string }

func (t *tx) mayLoad() bool {
	_, failed := t.store.failedLoads.Load(siteJob{t.site, t.job})
	return t.store.localInfile && !failed
}

func (t *tx) Load(ctx context.Context, s *ccd.Statement, site *ccd.Site, rows int, data func() []byte) (bool, error) {
	if !t.mayLoad() {
		return false, nil
	}
	return t.try(ctx, func() error { return t.load(ctx, s, site, rows, data()) })
}

func (t *tx) Merge(ctx context.Context, m *ccd.Merge, site *ccd.Site, rows int, data func() []byte) (bool, error) {
	// A log of statements would have to hold the temporary table too.
	if !t.mayLoad() || t.store.logsStatements {
		return false, nil
	}
	created := false
	merged, err := t.try(ctx, func() error {
		if _, err := t.fill(ctx, m.Create, site, ""); err != nil {
			return err
		}
		created = true
		if err := t.load(ctx, m.Load, site, rows, data()); err != nil {
			return err
		}
		// The count leaves out rows that are right already, as well as those that are missing.
		changed, err := t.fill(ctx, m.Update, site, "")
		if err == nil && changed < int64(rows) {
			_, err = t.fill(ctx, m.Insert, site, "")
		}
		return err
	})
	if created {
		if _, dropErr := t.fill(ctx, m.Drop, site, ""); err == nil {
			err = classify(dropErr)
		}
	}
	return merged, err
}

// try reports whether write succeeded. A refusal, as when a setting or a
// privilege forbids it, is undone, and leaves the rows to the upsert.
func (t *tx) try(ctx context.Context, write func() error) (bool, error) {
	if err := t.Exec(ctx, []byte("SAVEPOINT bulk_load")); err != nil {
		return false, err
	}
	err := write()
	refusal, refused := errors.AsType[*gomysql.MySQLError](err)
	if !refused && !errors.Is(err, errMended) || t.sql.lost != nil {
		return err == nil, classify(err)
	}
	undoErr := t.Exec(ctx, []byte("ROLLBACK TO SAVEPOINT bulk_load"))
	if undoErr == nil || !refused {
		return false, undoErr
	}
	// The transaction is gone: the driver closes a session whose upload ends in an error.
	// The job repeats it with statements, which can find the row.
	t.store.failedLoads.Store(siteJob{t.site, t.job}, true)
	p := ccd.AsProblem(classify(refusal))
	p.Class = ccd.Retry
	return false, p
}

func (t *tx) load(ctx context.Context, s *ccd.Statement, site *ccd.Site, rows int, lines []byte) error {
	name := "ccdgen" + strconv.FormatInt(loads.Add(1), 10)
	gomysql.RegisterReaderHandler(name, func() io.Reader { return bytes.NewReader(lines) })
	defer gomysql.DeregisterReaderHandler(name)
	added, err := t.fill(ctx, s, site, "'Reader::"+name+"'")
	if err != nil {
		return err
	}
	// With LOCAL, the server skips a duplicate and mends a bad value, and only warns.
	var warnings int64
	err = eachRow(ctx, t.sql, func(rows *sql.Rows) error { return rows.Scan(&warnings) }, "SELECT @@warning_count")
	if err == nil && (added != int64(rows) || warnings > 0) {
		err = errMended
	}
	return err
}

// fill runs a statement whose markers are :site and :file, and gives the rows
// that it changed. Its errors are the driver's own.
func (t *tx) fill(ctx context.Context, s *ccd.Statement, site *ccd.Site, file string) (int64, error) {
	text, _ := s.Append(nil, &ccd.Filling{Value: func(text []byte, marker, _ int) []byte {
		if s.Markers()[marker] == "site" {
			return append(text, site.Literal...)
		}
		return append(text, file...)
	}}, 0, 1)
	return t.execOnShop(ctx, text)
}
