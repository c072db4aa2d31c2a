package mysql

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

// The view ccdgen_freshness shows the later of ccdgen_status.fresh_at and the
// job's idle time in ccdgen_site.checks, which a pulse may move on. The view
// cannot judge progress, so both are withdrawn while a job's tables are not complete.
//
// A commit that makes them incomplete withdraws both itself, and a record of
// polls reads the progress only once it holds the site's row. Whichever of the
// two comes second has the last word, and it is right.

// executor is a transaction.
type executor interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// withdraw takes back the freshness of some jobs, which are in the order of their sites.
func withdraw(ctx context.Context, tx executor, jobs []jobID) error {
	for jobs := range slices.Chunk(jobs, recordsPerStatement) {
		patches := map[string]map[string]json.RawMessage{}
		for _, id := range jobs {
			if patches[id.site] == nil {
				patches[id.site] = map[string]json.RawMessage{}
			}
			patches[id.site][id.job] = json.RawMessage(`{"idle":null}`)
		}
		var cases, sites []any
		for site, patch := range patches {
			text, err := json.Marshal(patch)
			if err != nil {
				return err
			}
			cases = append(cases, site, string(text))
			sites = append(sites, site)
		}
		patch := "UPDATE ccdgen_site SET checks = JSON_MERGE_PATCH(checks, CASE site" + strings.Repeat(" WHEN ? THEN ?", len(sites)) + " END)" +
			" WHERE site IN (" + list("?", len(sites)) + ")"
		if _, err := tx.ExecContext(ctx, patch, append(cases, sites...)...); err != nil {
			return err
		}
		isListed, args := inJobs(jobs)
		if _, err := tx.ExecContext(ctx, "UPDATE ccdgen_status SET fresh_at = NULL WHERE "+isListed, args...); err != nil {
			return err
		}
	}
	return nil
}

// withdrawIncomplete takes back what a record has said of the freshness of jobs whose tables are not complete.
func withdrawIncomplete(ctx context.Context, tx *sql.Tx, sites []outcome.SiteRecord) error {
	incomplete, err := incompleteJobs(ctx, tx, sites)
	if err != nil {
		return err
	}
	return withdraw(ctx, tx, incomplete)
}

func siteIDs(sites []outcome.SiteRecord) (ids []any) {
	for _, r := range sites {
		ids = append(ids, r.Site)
	}
	return ids
}

// incompleteJobs gives those of the jobs that polls have looked at whose tables are not complete.
func incompleteJobs(ctx context.Context, q querier, sites []outcome.SiteRecord) (incomplete []jobID, err error) {
	for sites := range slices.Chunk(sites, recordsPerStatement) {
		ids := siteIDs(sites)
		states := map[jobID][]byte{}
		err := eachRow(ctx, q, func(rows *sql.Rows) error {
			var id jobID
			var state []byte
			err := rows.Scan(&id.site, &id.job, &state)
			states[id] = state
			return err
		}, "SELECT site, job, state FROM ccdgen_progress WHERE site IN ("+list("?", len(ids))+")", ids...)
		if err != nil {
			return nil, err
		}
		for _, r := range sites {
			for job, check := range r.Checks {
				id := jobID{r.Site, job}
				if check.Spec != nil && !isComplete(states[id], check.Spec) {
					incomplete = append(incomplete, id)
				}
			}
		}
	}
	return incomplete, nil
}

// WithdrawIncomplete takes back the freshness of those of the sites' jobs whose
// tables are not complete, without waiting for their next poll.
func (s *Store) WithdrawIncomplete(ctx context.Context, sites []outcome.SiteRecord) error {
	for sites := range slices.Chunk(sites, recordsPerStatement) {
		tx, err := s.db.BeginTx(ctx, nil)
		if err != nil {
			return classify(err)
		}
		if err := withdrawIncomplete(ctx, tx, sites); err != nil {
			_ = tx.Rollback() // the first error says more
			return classify(err)
		}
		if err := tx.Commit(); err != nil {
			return classify(err)
		}
	}
	return nil
}

// isComplete judges the state of a progress row, which is nil if there is none.
func isComplete(state []byte, spec *ccd.Spec) bool {
	var p ccd.Progress
	return (state == nil || json.Unmarshal(state, &p) == nil) && p.Complete(spec)
}

// losesFreshness reports whether a commit may be the one that leaves a job's tables incomplete.
func losesFreshness(p *ccd.Progress) bool {
	return p.CaptureFault() != nil || slices.ContainsFunc(p.Tables, func(t *ccd.TableProgress) bool {
		return t.NeedsRepair || t.Doubt.Owed || t.Walk != nil && !t.Walk.Started
	})
}

// Refresh gives a job back the freshness of its last poll, if its tables have
// become complete since. So a load shows in the view without waiting for the next.
func (s *Store) Refresh(ctx context.Context, site string, spec *ccd.Spec) error {
	pulses, err := readPulses(ctx, s.db)
	if err != nil {
		return err
	}
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return classify(err)
	}
	defer func() { _ = tx.Rollback() }()
	var checks map[string]check
	err = eachRow(ctx, tx, func(rows *sql.Rows) error { return rows.Scan(checksOf{&checks}) },
		"SELECT checks FROM ccdgen_site WHERE site = ? FOR UPDATE", site)
	last := max(pulses.looked(checks[spec.Name]), checks[spec.Name].Applied)
	if err != nil || last == 0 {
		return err
	}
	var p ccd.Progress
	err = eachRow(ctx, tx, func(rows *sql.Rows) error {
		var state []byte
		if err := rows.Scan(&state); err != nil {
			return err
		}
		return json.Unmarshal(state, &p)
	}, "SELECT state FROM ccdgen_progress WHERE site = ? AND job = ?", site, spec.Name)
	waits := slices.ContainsFunc(p.Tables, func(t *ccd.TableProgress) bool { return t.Waiting > 0 })
	if err != nil || waits || !p.Complete(spec) {
		return err
	}
	const restore = "UPDATE ccdgen_status SET targets = ?, fresh_at = " + atMicros +
		" WHERE site = ? AND job = ?"
	if _, err := tx.ExecContext(ctx, restore, spec.Targets(), 1000*last, site, spec.Name); err != nil {
		return classify(err)
	}
	return classify(tx.Commit())
}

// RecordedTargets names the tables that a job wrote at its last good turn, as ccd.Spec.Targets does.
func (s *Store) RecordedTargets(ctx context.Context, site, job string) (targets string, err error) {
	err = eachRow(ctx, s.db, func(rows *sql.Rows) error { return rows.Scan(&targets) },
		"SELECT COALESCE(targets, '') FROM ccdgen_status WHERE site = ? AND job = ?", site, job)
	return targets, err
}
