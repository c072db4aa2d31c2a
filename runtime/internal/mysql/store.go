// Package mysql is the target: its sessions, the control tables that hold
// progress, rejects and status, and the classes of its errors.
package mysql

import (
	"context"
	"database/sql"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// Options says how to reach MySQL.
type Options struct {
	// DSN is in go-sql-driver/mysql's form.
	DSN    string
	Access Access
	// Connections is the most sessions at work at once; see stuckAllowance.
	Connections int
	// Timeout bounds the wait for each reply, unless the DSN does.
	Timeout time.Duration
	// StateDir is where the versions of progress rows are also kept.
	StateDir string
}

// Store is one MySQL database. It implements ccd.Store.
type Store struct {
	// db serves single statements, and writers the transactions of jobs.
	db, writers *sql.DB
	// turns holds a token for each such transaction that is at work.
	turns chan struct{}

	// worker is the store by which the jobs write whose status this one records. roster is nil unless that is another.
	worker *Store
	roster atomic.Pointer[roster]

	link    *Link
	options Options
	// database is the DSN's, and installation is ccdgen_meta's, as Attach read it.
	database, installation string
	// replyTimeout is Options.Timeout, or what SetTimeout has made of it.
	replyTimeout atomic.Int64
	// renewed is when the sessions were last given up, or nil.
	renewed      atomic.Pointer[time.Time]
	maxStatement int
	// localInfile and logsStatements are the server's settings at the start.
	localInfile, logsStatements bool
	witness                     witness
	definitions                 definitions
	commits                     commits
	// failedLoads holds each siteJob that has lost a transaction to LOAD DATA, until it next commits.
	failedLoads sync.Map
}

// Open connects. It needs no control tables; see Attach.
func Open(ctx context.Context, o Options) (*Store, error) {
	link, err := NewLink(o.DSN, o.Access)
	if err != nil {
		return nil, err
	}
	if link.dsn.DBName == "" {
		return nil, ErrDSN
	}
	s := &Store{link: link, options: o, database: link.dsn.DBName}
	s.worker = s
	s.SetTimeout(o.Timeout)
	pool := func(waits string, kept, most int) *sql.DB {
		db := sql.OpenDB(pooled{s, waits})
		db.SetMaxOpenConns(most)
		db.SetMaxIdleConns(kept)
		db.SetConnMaxIdleTime(time.Minute)
		return db
	}
	readers := max(1, o.Connections/4)
	writers := max(1, o.Connections-readers)
	s.db = pool(usualWaits, readers, readers)
	s.writers = pool(briefWaits, writers, writers+stuckAllowance)
	s.turns = make(chan struct{}, writers)
	const settings = "SELECT VERSION(), @@max_allowed_packet, @@local_infile, @@log_bin AND @@binlog_format <> 'ROW'"
	var version string
	err = s.db.QueryRowContext(ctx, settings).Scan(&version, &s.maxStatement, &s.localInfile, &s.logsStatements)
	if err == nil {
		err = refuseOld(version)
	}
	if err != nil {
		s.Close()
		return nil, classify(err)
	}
	s.maxStatement -= 64 // for the packet's own header
	return s, nil
}

// Exposed reports whether the sessions go to another machine without TLS.
func (s *Store) Exposed() bool { return s.link.Exposed() }

// Close ends every session.
func (s *Store) Close() { _, _ = s.db.Close(), s.writers.Close() }

// MaxStatement implements ccd.Reader.
func (s *Store) MaxStatement() int { return s.maxStatement }

// Query implements ccd.Reader.
func (s *Store) Query(ctx context.Context, text []byte, each func(value.Image) error) error {
	return images(ctx, s.db, text, each)
}

// querier is the pool or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func images(ctx context.Context, q querier, text []byte, each func(value.Image) error) error {
	rows, err := q.QueryContext(ctx, string(text))
	if err != nil {
		return classify(err)
	}
	defer func() { _ = rows.Close() }()
	return classify(value.ScanRows(rows, each))
}

// eachRow calls scan at every row of one of our own queries.
func eachRow(ctx context.Context, q querier, scan func(*sql.Rows) error, text string, args ...any) error {
	rows, err := q.QueryContext(ctx, text, args...)
	if err != nil {
		return classify(err)
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return classify(err)
		}
	}
	return classify(rows.Err())
}

func (s *Store) exec(ctx context.Context, text string, args ...any) error {
	_, err := s.db.ExecContext(ctx, text, args...)
	return classify(err)
}
