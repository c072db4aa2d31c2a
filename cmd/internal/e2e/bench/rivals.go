package main

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	gomysql "github.com/go-sql-driver/mysql"
	"golang.org/x/sync/errgroup"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

const (
	replicaName = "MySQL's replica applier"
	batchedName = "the replica, batched log"
)

// loadData is the ceiling: one LOAD DATA a site, all at once, of text that is ready in memory.
func (l *lab) loadData(w *work) runner {
	return runner{"LOAD DATA", func(ctx context.Context) (func() error, error) {
		for _, s := range w.streams {
			var text bytes.Buffer
			for _, c := range s.changes {
				fmt.Fprintf(&text, "%d\t%s\n", s.site, strings.Join(c.after[:], "\t"))
			}
			gomysql.RegisterReaderHandler(fmt.Sprint("site", s.site), func() io.Reader { return &text })
		}
		return func() error {
			var group errgroup.Group
			for _, s := range w.streams {
				group.Go(func() error {
					_, err := l.db.ExecContext(ctx, fmt.Sprintf("LOAD DATA LOCAL INFILE 'Reader::site%d' INTO TABLE %s (site_id, %s)", s.site, s.table, columns))
					return err
				})
			}
			return group.Wait()
		}, nil
	}}
}

// primary makes the binary log for the replica applier. It is idle while that is timed.
type primary struct {
	*server.Server
	db *sql.DB
}

func (p *primary) close() error {
	return errors.Join(p.db.Close(), p.Close())
}

// applier commits some changes of one site's table.
type applier func(ctx context.Context, db *sql.DB, site int, table string, changes []change) error

// applyAtOnce writes inserts and updates by one statement, which gives a replica the log that it applies fastest.
func applyAtOnce(ctx context.Context, db *sql.DB, site int, table string, changes []change) error {
	var rows, assignments []string
	for _, c := range changes {
		rows = append(rows, c.after.literal(site))
	}
	for column := range strings.SplitSeq(columns, ", ") {
		assignments = append(assignments, column+" = new."+column)
	}
	_, err := db.ExecContext(ctx, "INSERT INTO "+table+" (site_id, "+columns+") VALUES "+strings.Join(rows, ",")+
		" AS new ON DUPLICATE KEY UPDATE "+strings.Join(assignments, ","))
	return err
}

// record runs the work on the primary, in the article's transactions, and gives
// its stretch of the log. The sites take turns, so that the workers have
// independent transactions to run at once.
func (l *lab) record(ctx context.Context, name string, w *work, apply applier) (from, to server.LogPosition, err error) {
	// The last round's threads would otherwise apply this before it is timed.
	if _, err := l.db.ExecContext(ctx, "STOP REPLICA"); err != nil {
		return from, to, err
	}
	if l.primaries[name] == nil {
		s, err := server.Start(ctx, l.mysql.Program, server.Options{Durable: true, Flags: []string{"--server-id=1"}})
		if err != nil {
			return from, to, err
		}
		_, db, err := openShop(ctx, s)
		if err != nil {
			return from, to, errors.Join(err, s.Close())
		}
		l.primaries[name] = &primary{s, db}
	}
	p := l.primaries[name]
	if _, err := p.db.ExecContext(ctx, "TRUNCATE TABLE "+w.streams[0].table); err != nil {
		return from, to, err
	}
	if err := w.fill(ctx, p.db); err != nil {
		return from, to, err
	}
	from, err = p.LogPosition(ctx)
	for at := 0; at < len(w.streams[0].changes) && err == nil; at += articleCommit {
		for _, s := range w.streams {
			err = errors.Join(err, apply(ctx, p.db, s.site, s.table, s.changes[at:min(len(s.changes), at+articleCommit)]))
		}
	}
	if err == nil {
		to, err = p.LogPosition(ctx)
	}
	return from, to, err
}

// replica is MySQL's own applier, draining a relay log that has all arrived.
func (l *lab) replica(name string, w *work, apply applier) runner {
	var from, to server.LogPosition
	return runner{name, func(ctx context.Context) (run func() error, err error) {
		if to.File == "" {
			if from, to, err = l.record(ctx, name, w, apply); err != nil {
				return nil, err
			}
		}
		replica, err := l.mysql.Follow(ctx, l.primaries[name].Server, from)
		if err != nil {
			return nil, err
		}
		if err := replica.StartReceiver(ctx); err != nil {
			return nil, err
		}
		err = replica.AwaitReceived(ctx, to)
		return func() error {
			// On an open session, so that no sign-on is timed.
			if _, err := l.db.ExecContext(ctx, "START REPLICA SQL_THREAD"); err != nil {
				return err
			}
			// SOURCE_POS_WAIT would add up to a checkpoint period, so the workers' own commits are counted.
			return l.awaitWorkers(ctx, to)
		}, err
	}}
}

// awaitWorkers waits for the last transaction. They commit in the primary's order.
func (l *lab) awaitWorkers(ctx context.Context, to server.LogPosition) error {
	return await(ctx, func() (done bool, err error) {
		const last = "SELECT COUNT(*) > 0 FROM mysql.slave_worker_info WHERE Master_log_name = ? AND Master_log_pos >= ?"
		err = l.db.QueryRowContext(ctx, last, to.File, to.Offset).Scan(&done)
		return done, err
	})
}

func await(ctx context.Context, reached func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	for {
		if done, err := reached(); done || err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		time.Sleep(10 * time.Millisecond)
	}
}
