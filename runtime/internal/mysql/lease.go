package mysql

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

// Lease says that a process polls some sites, or stands ready to. It excludes no
// one and protects no data, which the progress row's version does: it only
// lets a standby leave those sites alone.
type Lease struct {
	// Holder is from NewHolder.
	Holder  string
	Standby bool
	// Jobs is empty if the process runs all of the sites' jobs. Otherwise it
	// is the same for processes that run the same ones.
	Jobs  string
	Sites []string
}

// pulseMark begins the holder of a process that reads pulses. No holder of 0.1.0 has this character.
const pulseMark = "1"

// NewHolder gives 26 characters that no other process has.
func NewHolder() string { return pulseMark + rand.Text()[:25] }

// olderRunIsLive reports whether a process holds a lease whose page and metrics would not count pulses.
func (s *Store) olderRunIsLive(ctx context.Context) (live bool, err error) {
	err = eachRow(ctx, s.db, func(rows *sql.Rows) error { return rows.Scan(&live) },
		"SELECT COUNT(*) > 0 FROM ccdgen_lease WHERE expires_at > UTC_TIMESTAMP(6) AND holder NOT LIKE '"+pulseMark+"%'")
	return live, err
}

// Renew makes the lease last for another span, by MySQL's clock. It takes a writer's session, since a record of status may hang on the other.
func (s *Store) Renew(ctx context.Context, l *Lease, span time.Duration) error {
	_, err := s.writers.ExecContext(ctx, "INSERT INTO ccdgen_lease (holder, standby, jobs, sites, taken_at, expires_at)"+
		" VALUES (?, ?, ?, ?, UTC_TIMESTAMP(6), UTC_TIMESTAMP(6) + INTERVAL ? MICROSECOND)"+
		" ON DUPLICATE KEY UPDATE sites = VALUES(sites), expires_at = VALUES(expires_at)",
		l.Holder, l.Standby, l.Jobs, strings.Join(l.Sites, "\n"), span.Microseconds())
	if r := s.roster.Load(); r != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		r.suspectHang()
	}
	return classify(err)
}

// Covered gives the sites that a standby leaves to others: to every live
// process that is not a standby, and to the standbys that were there first.
func (s *Store) Covered(ctx context.Context, l *Lease) (map[string]bool, error) {
	covered := map[string]bool{}
	return covered, eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var sites string
		err := rows.Scan(&sites)
		for site := range strings.SplitSeq(sites, "\n") {
			covered[site] = true
		}
		return err
	}, "SELECT other.sites FROM ccdgen_lease other JOIN ccdgen_lease own ON own.holder = ?"+
		" WHERE other.expires_at > UTC_TIMESTAMP(6) AND other.jobs IN ('', own.jobs)"+
		" AND (other.standby, other.taken_at, other.holder) < (own.standby, own.taken_at, own.holder)", l.Holder)
}

// Release ends the lease now, and removes those that have long run out.
func (s *Store) Release(ctx context.Context, l *Lease) error {
	return s.exec(ctx, "DELETE FROM ccdgen_lease WHERE holder = ? OR expires_at < UTC_TIMESTAMP(6) - INTERVAL 1 HOUR", l.Holder)
}

// Runs is what MySQL knows of the live runs.
type Runs struct {
	// Since is when the oldest began, or zero if there is none.
	Since time.Time
	// Tables holds, by site, the names to which each run there keeps. One that has every job has none.
	Tables map[string][][]string
	// ReadOnly is set if none can write there.
	ReadOnly outcome.Fault
}

// Runs reads the live leases.
func (s *Store) Runs(ctx context.Context) (Runs, error) {
	runs := Runs{Tables: map[string][][]string{}}
	err := eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var tables, sites string
		err := rows.Scan(moment{&runs.Since}, &tables, &sites)
		for site := range strings.SplitSeq(sites, "\n") {
			runs.Tables[site] = append(runs.Tables[site], strings.Fields(tables))
		}
		return err
	}, "SELECT "+age("taken_at")+", jobs, sites FROM ccdgen_lease WHERE expires_at > UTC_TIMESTAMP(6) ORDER BY taken_at DESC")
	if err != nil {
		return runs, err
	}
	return runs, eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var writable bool
		err := rows.Scan(&writable)
		if !writable {
			runs.ReadOnly = outcome.FaultOf(errReadOnly)
		}
		return err
	}, "SELECT "+isPrimary)
}
