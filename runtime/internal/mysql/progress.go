package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/share"
)

// serverName tells one server from another, also behind a proxy. MariaDB has no server_uuid.
const serverName = "CONCAT_WS(' ', @@server_id, /*!80000 @@server_uuid */ /*M! @@hostname, @@port */)"

func readServer(ctx context.Context, q querier) (server string, err error) {
	err = eachRow(ctx, q, func(rows *sql.Rows) error { return rows.Scan(&server) }, "SELECT "+serverName)
	return server, err
}

// AddProgress makes the rows of those jobs that are at version 0, and may have none.
func (s *Store) AddProgress(ctx context.Context, jobs []share.Job) error {
	var args []any
	for _, job := range jobs {
		if job.Version == 0 {
			args = append(args, job.Site, job.Name)
		}
	}
	if args == nil {
		return nil
	}
	return s.exec(ctx, "INSERT INTO ccdgen_progress (site, job, version, unpruned, receipt, state)"+
		" VALUES "+list("(?, ?, 0, FALSE, '', '{}')", len(args)/2)+" ON DUPLICATE KEY UPDATE site = site", args...)
}

// Progress implements ccd.Store.
func (s *Store) Progress(ctx context.Context, site string, jobs ...string) ([]*ccd.Progress, error) {
	all := make([]share.Job, len(jobs))
	for i, job := range jobs {
		all[i] = share.Job{Site: site, Name: job}
	}
	return s.ProgressOf(ctx, all)
}

// ProgressOf is Progress for the jobs of any sites, in one statement.
func (s *Store) ProgressOf(ctx context.Context, jobs []share.Job) ([]*ccd.Progress, error) {
	// The witness is asked first, so that a commit in between cannot look like a restore.
	progress := make([]*ccd.Progress, len(jobs))
	seen := make([]sighting, len(jobs))
	for i, job := range jobs {
		progress[i] = &ccd.Progress{}
		seen[i] = s.witness.seen(jobID{job.Site, job.Name})
	}
	server, err := s.readProgress(ctx, jobs, progress)
	if err != nil {
		return progress, err
	}
	for i, p := range progress {
		if server == "" && p.Version < seen[i].version {
			if server, err = readServer(ctx, s.db); err != nil {
				return progress, err
			}
		}
		p.Rewound, p.FailedOver = s.witness.judge(jobID{jobs[i].Site, jobs[i].Name}, seen[i], sighting{p.Version, server})
	}
	return progress, nil
}

// readProgress fills in the rows that are there. It names the server, unless there is none.
func (s *Store) readProgress(ctx context.Context, jobs []share.Job, progress []*ccd.Progress) (server string, err error) {
	if len(jobs) == 0 {
		return "", nil
	}
	var args []any
	wanted := make(map[jobID]*ccd.Progress, len(jobs))
	for i, job := range jobs {
		wanted[jobID{job.Site, job.Name}] = progress[i]
		if i == 0 || job.Site != jobs[i-1].Site {
			args = append(args, job.Site)
		}
	}
	text := "SELECT job, version, unpruned, receipt, state, site, " + serverName + ", " + isPrimary + " FROM ccdgen_progress WHERE site IN (" + list("?", len(args)) + ")"
	if len(jobs) == 1 {
		text += " AND job = ?"
		args = append(args, jobs[0].Name)
	}
	primary := true
	err = eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var id jobID
		var state sql.RawBytes
		var row ccd.Progress
		if err := rows.Scan(&id.job, &row.Version, &row.Unpruned, &row.Receipt, &state, &id.site, &server, &primary); err != nil {
			return err
		}
		p := cmp.Or(wanted[id], &row)
		*p = row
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

// inJobs gives the condition for some jobs' rows in a control table, with its arguments.
func inJobs(jobs []jobID) (condition string, args []any) {
	if len(jobs) == 1 {
		// For a list of one, MariaDB would scan the table.
		return "site = ? AND job = ?", []any{jobs[0].site, jobs[0].job}
	}
	for _, id := range jobs {
		args = append(args, id.site, id.job)
	}
	return "(site, job) IN (" + list("(?, ?)", len(jobs)) + ")", args
}
