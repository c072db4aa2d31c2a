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

// errHeld says that a merge would have to wait for another session.
var errHeld = errors.New("another session holds a row")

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
	return t.MergeOrFill(ctx, m, site, rows, data, nil)
}

// MergeOrFill is Merge, but has fill write the temporary table where LOAD DATA cannot. fill passes each of its statements to send.
func (t *tx) MergeOrFill(ctx context.Context, m *ccd.Merge, site *ccd.Site, rows int, data func() []byte, fill func(send func([]byte) error) error) (bool, error) {
	loads := t.mayLoad()
	// A log of statements would have to hold the temporary table too.
	if !loads && fill == nil || t.store.logsStatements {
		return false, nil
	}
	created := false
	merged, err := t.try(ctx, func() (err error) {
		if _, err := t.run(ctx, m.Create, site, ""); err != nil {
			return err
		}
		created = true
		if loads {
			err = t.load(ctx, m.Load, site, rows, data())
		} else {
			err = fill(func(text []byte) error {
				_, err := t.execOnShop(ctx, text)
				return err
			})
		}
		if err != nil {
			return err
		}
		if err := t.lockMerged(ctx, m.Lock, site, rows); err != nil {
			return err
		}
		// The count leaves out rows that are right already, as well as those that are missing.
		changed, err := t.run(ctx, m.Update, site, "")
		if err == nil && changed < int64(rows) {
			_, err = t.run(ctx, m.Insert, site, "")
		}
		return err
	})
	if created {
		if _, dropErr := t.run(ctx, m.Drop, site, ""); err == nil {
			err = classify(dropErr)
		}
	}
	return merged, err
}

// lockMerged locks the rows that a merge is about to change, and gives errHeld if another session has one.
func (t *tx) lockMerged(ctx context.Context, lock *ccd.Statement, site *ccd.Site, rows int) error {
	if lock == nil {
		return nil
	}
	text := filled(lock, site, "")
	locked, err := t.countOnShop(ctx, text)
	if err != nil || locked == rows {
		return err
	}
	there, err := t.countOnShop(ctx, bytes.TrimSuffix(text, []byte("FOR UPDATE SKIP LOCKED")))
	if err == nil && there > locked {
		return errHeld
	}
	return err
}

// countOnShop runs a generated count. Its errors are the driver's own.
func (t *tx) countOnShop(ctx context.Context, text []byte) (count int, err error) {
	err = t.onShop(ctx, func() error {
		return t.sql.send(func() error { return t.sql.conn.QueryRowContext(ctx, string(text)).Scan(&count) })
	})
	return count, err
}

// try reports whether write succeeded. A refusal, as when a setting or a
// privilege forbids it, is undone, and leaves the rows to the upsert.
func (t *tx) try(ctx context.Context, write func() error) (bool, error) {
	if err := t.Exec(ctx, []byte("SAVEPOINT bulk_load")); err != nil {
		return false, err
	}
	err := write()
	refusal, refused := errors.AsType[*gomysql.MySQLError](err)
	if !refused && !errors.Is(err, errMended) && !errors.Is(err, errHeld) || t.sql.lost != nil {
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
	added, err := t.run(ctx, s, site, "'Reader::"+name+"'")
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

// run runs a statement, and gives the rows that it changed. Its errors are the driver's own.
func (t *tx) run(ctx context.Context, s *ccd.Statement, site *ccd.Site, file string) (int64, error) {
	return t.execOnShop(ctx, filled(s, site, file))
}

// filled gives the text of a statement whose markers are :site and :file.
func filled(s *ccd.Statement, site *ccd.Site, file string) []byte {
	text, _ := s.Append(nil, &ccd.Filling{Value: func(text []byte, marker, _ int) []byte {
		if s.Markers()[marker] == "site" {
			return append(text, site.Literal...)
		}
		return append(text, file...)
	}}, 0, 1)
	return text
}
