package mysql

import (
	"context"
	"database/sql"
	"encoding/json"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// Inherit gives a job that has no progress row the first of the site's rows that was accepts.
// The row's version grows, which shuts out whoever has read it under its old name.
func (s *Store) Inherit(ctx context.Context, site, job string, was func(job string, p *ccd.Progress) bool) (found bool, err error) {
	var former string
	err = eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var name string
		var state []byte
		if err := rows.Scan(&name, &state); err != nil {
			return err
		}
		// Another job's damaged row is that job's to report.
		var p ccd.Progress
		if former == "" && json.Unmarshal(state, &p) == nil && was(name, &p) {
			former = name
		}
		return nil
	}, "SELECT job, state FROM ccdgen_progress WHERE site = ? AND job <> ? ORDER BY job", site, job)
	if err != nil || former == "" {
		return false, err
	}
	err = s.exec(ctx, "UPDATE ccdgen_progress SET job = ?, version = version + 1 WHERE site = ? AND job = ?", job, site, former)
	if ccd.Is(err, ccd.Conflict) {
		return true, nil // another process has given the job a row
	}
	if err != nil {
		return false, err
	}
	// The view of freshness would go on showing the old name, ever more behind.
	return true, s.exec(ctx, "DELETE FROM ccdgen_status WHERE site = ? AND job = ?", site, former)
}
