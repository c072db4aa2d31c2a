package mysql

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// serverName tells one server from another, also behind a proxy. MariaDB has no server_uuid.
const serverName = "CONCAT_WS(' ', @@server_id, /*!80000 @@server_uuid */ /*M! @@hostname, @@port */)"

func readServer(ctx context.Context, q querier) (server string, err error) {
	err = eachRow(ctx, q, func(rows *sql.Rows) error { return rows.Scan(&server) }, "SELECT "+serverName)
	return server, err
}

// Progress implements ccd.Store.
func (s *Store) Progress(ctx context.Context, site string, jobs ...string) ([]*ccd.Progress, error) {
	// The witness is asked first, so that a commit in between cannot look like a restore.
	progress := make([]*ccd.Progress, len(jobs))
	seen := make([]sighting, len(jobs))
	for i, job := range jobs {
		progress[i] = &ccd.Progress{}
		seen[i] = s.witness.seen(jobID{site, job})
	}
	server, err := s.readProgress(ctx, site, jobs, progress)
	if err != nil {
		return progress, err
	}
	for i, p := range progress {
		id := jobID{site, jobs[i]}
		if server == "" && p.Version < seen[i].version {
			if server, err = readServer(ctx, s.db); err != nil {
				return progress, err
			}
		}
		p.Rewound, p.FailedOver = s.witness.judge(id, seen[i], sighting{p.Version, server})
	}
	return progress, nil
}

// readProgress fills in the rows that are there. It names the server, unless there is none.
func (s *Store) readProgress(ctx context.Context, site string, jobs []string, progress []*ccd.Progress) (server string, err error) {
	text := "SELECT job, version, unpruned, receipt, state, " + serverName + ", " + isPrimary + " FROM ccdgen_progress WHERE site = ?"
	args := []any{site}
	if len(jobs) == 1 {
		text += " AND job = ?"
		args = append(args, jobs[0])
	}
	primary := true
	err = eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var job string
		var state []byte
		p := &ccd.Progress{}
		if err := rows.Scan(&job, &p.Version, &p.Unpruned, &p.Receipt, &state, &server, &primary); err != nil {
			return err
		}
		if i := slices.Index(jobs, job); i >= 0 {
			progress[i] = p
		}
		return json.Unmarshal(state, p)
	}, text, args...)
	if !primary {
		// A job with nothing to write would not learn of a failover otherwise.
		s.leaveServer()
	}
	return server, err
}

var errOtherServer = &ccd.Problem{Class: ccd.Retry, What: "the address leads to several MySQL servers by turns", Remedy: "Point target at the primary server"}

// checkServer gives errOtherServer if the row was read on another server, and this one lacks
// nothing. A commit on one that does would raise its version, and so hide the loss.
func (t *tx) checkServer(ctx context.Context, seen sighting) error {
	var now sighting
	err := eachRow(ctx, t.sql, func(rows *sql.Rows) error { return rows.Scan(&now.version, &now.server) },
		"SELECT version, "+serverName+" FROM ccdgen_progress WHERE site = ? AND job = ?", t.site, t.job)
	if err != nil || seen.server == "" || seen.server == now.server {
		return err
	}
	if rewound, _ := t.store.witness.judge(jobID{t.site, t.job}, seen, now); rewound {
		return nil
	}
	return errOtherServer
}
