package mysql

import (
	"context"
	"database/sql"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
	"github.com/ccdgen/ccdgen/runtime/internal/remedy"
)

// A reconcile or a verify runs beside the job's polls, so each of the methods below
// touches only its own part of the job's status, and takes back only what it
// said itself, which it knows by these openings. Stored rows hold them, so they cannot change.
const (
	reconcileOpening = "the walk stopped: "
	verifyOpening    = "verify: "
)

const blankStatus = "INSERT INTO ccdgen_status (site, job, first_seen_at, backlog, class, fault, remedy, warning_class, warning, warning_remedy)" +
	" VALUES (?, ?, UTC_TIMESTAMP(6), 0, '', '', '', '', '', '') ON DUPLICATE KEY UPDATE site = site"

func (s *Store) changeStatus(ctx context.Context, site, job, set string, args ...any) error {
	if err := s.exec(ctx, blankStatus, site, job); err != nil {
		return err
	}
	return s.exec(ctx, "UPDATE ccdgen_status SET "+set+" WHERE site = ? AND job = ?", append(args, site, job)...)
}

// RecordReconcile shows in the job's status why its reconcile stopped. With nil it takes that back, and any hold.
func (s *Store) RecordReconcile(ctx context.Context, site, job string, why *ccd.Problem) error {
	if why == nil {
		return s.exec(ctx, "UPDATE ccdgen_status SET class = '', fault = '', remedy = '' WHERE site = ? AND job = ? AND (class = ? OR fault LIKE ?)",
			site, job, ccd.Held.String(), reconcileOpening+"%")
	}
	f := outcome.FaultOf(why)
	return s.changeStatus(ctx, site, job, "class = ?, fault = ?, remedy = ?", f.Class, reconcileOpening+f.Text, f.Remedy)
}

// RecordVerify raises an alert in the job's status for what a verify found. With nil it takes that back.
func (s *Store) RecordVerify(ctx context.Context, site, job string, found *ccd.Problem) error {
	if found == nil {
		return s.exec(ctx, "UPDATE ccdgen_status SET warned_at = NULL, warning_class = '', warning = '', warning_remedy = ''"+
			" WHERE site = ? AND job = ? AND warning LIKE ?", site, job, verifyOpening+"%")
	}
	return s.changeStatus(ctx, site, job, "warned_at = UTC_TIMESTAMP(6), warning_class = ?, warning = ?, warning_remedy = ?",
		ccd.Alert.String(), verifyOpening+found.Fault(), found.Remedy)
}

// ForgetDrift takes back the notices of drift at sites that other code polled last.
// Drift that is still there is noticed again at the job's first turn.
func (s *Store) ForgetDrift(ctx context.Context, codeHash string) error {
	const drift = " warning_class = ? AND warning_remedy IN (?, ?)"
	// Read first, so that a start locks no row that it does not change.
	var stale []jobID
	err := eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var site, job string
		err := rows.Scan(&site, &job)
		stale = append(stale, jobID{site, job})
		return err
	}, "SELECT site, job FROM ccdgen_status JOIN ccdgen_site USING (site) WHERE code_hash <> ? AND"+drift, codeHash, ccd.Notice.String(), remedy.Regenerate, remedy.RegenerateTarget)
	for i := 0; err == nil && i < len(stale); i++ {
		err = s.exec(ctx, "UPDATE ccdgen_status SET warned_at = NULL, warning_class = '', warning = '', warning_remedy = '' WHERE site = ? AND job = ? AND"+drift,
			stale[i].site, stale[i].job, ccd.Notice.String(), remedy.Regenerate, remedy.RegenerateTarget)
	}
	return err
}
