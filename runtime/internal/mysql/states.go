package mysql

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

// States reads what is known of the given sites, in their order. Receipts are left out.
func (s *Store) States(ctx context.Context, sites []string) ([]*outcome.SiteState, error) {
	pulses, err := readPulses(ctx, s.db)
	if err != nil {
		return nil, err
	}
	states, byID := make([]*outcome.SiteState, len(sites)), map[string]*outcome.SiteState{}
	passes := knot.Passes{}
	blank := func(site string) *outcome.SiteState {
		return &outcome.SiteState{
			SiteRecord: outcome.SiteRecord{Site: site},
			Passed:     func(codes []string) string { return passes.Stamp(site, codes) },
			Jobs:       map[string]outcome.JobRecord{}, Progress: map[string]*ccd.Progress{}, Rejects: map[string][]outcome.Rejects{},
		}
	}
	for i, site := range sites {
		states[i] = blank(site)
		byID[site] = states[i]
	}
	of := func(site string) *outcome.SiteState {
		if state := byID[site]; state != nil {
			return state
		}
		return blank(site)
	}
	reads := []struct {
		text string
		scan func(*sql.Rows) error
	}{{
		"SELECT site, " + age("polled_at") + ", " + age("quiet_until") + ", due_at IS NOT NULL, checks, " + clock + ", class, fault, remedy, code_hash FROM ccdgen_site",
		func(rows *sql.Rows) error {
			r, err := scanSite(rows, pulses)
			of(r.Site).SiteRecord = r
			return err
		},
	}, {
		"SELECT site, job, COALESCE(targets, ''), " + age("first_seen_at") + ", " + age("succeeded_at") + ", " + age("changed_at") + ", backlog, " + age("fresh_at") + ", " + age("stalled_at") +
			", class, fault, remedy, " + age("warned_at") + ", warning_class, warning, warning_remedy FROM ccdgen_status",
		func(rows *sql.Rows) error {
			var r outcome.JobRecord
			err := rows.Scan(&r.Site, &r.Job, &r.Targets, moment{&r.FirstSeen}, moment{&r.Succeeded}, moment{&r.Changed}, &r.Backlog, moment{&r.Fresh}, moment{&r.Stalled},
				&r.Fault.Class, &r.Fault.Text, &r.Fault.Remedy, moment{&r.Warned}, &r.Warning.Class, &r.Warning.Text, &r.Warning.Remedy)
			of(r.Site).Jobs[r.Job] = r
			return err
		},
	}, {
		"SELECT site, job, version, unpruned, state FROM ccdgen_progress",
		func(rows *sql.Rows) error {
			var site, job string
			var state []byte
			p := &ccd.Progress{}
			if err := rows.Scan(&site, &job, &p.Version, &p.Unpruned, &state); err != nil {
				return err
			}
			of(site).Progress[job] = p
			return json.Unmarshal(state, p)
		},
	}, {
		selectPasses, scanPassInto(passes),
	}, {
		"SELECT site FROM ccdgen_binding WHERE retired",
		func(rows *sql.Rows) error {
			var site string
			err := rows.Scan(&site)
			of(site).Retired = true
			return err
		},
	}}
	for _, read := range reads {
		if err := eachRow(ctx, s.db, read.scan, read.text); err != nil {
			return nil, err
		}
	}
	return states, s.countRejects(ctx, func(site string, r outcome.Rejects) {
		of(site).Rejects[r.Table] = append(of(site).Rejects[r.Table], r)
	})
}

func scanSite(rows *sql.Rows, pulses storedPulses) (r outcome.SiteRecord, err error) {
	var theirs int64
	var planned bool
	var checks map[string]check
	err = rows.Scan(&r.Site, moment{&r.Polled}, moment{&r.QuietUntil}, &planned, checksOf{&checks}, &theirs, &r.Fault.Class, &r.Fault.Text, &r.Fault.Remedy, &r.CodeHash)
	if err != nil {
		return r, err
	}
	at := func(stored int64) time.Time { return time.Now().Add(time.Duration(stored-theirs) * time.Millisecond) }
	if first := checks[wholeSite].First; first != 0 {
		r.FirstPolled = at(first)
	}
	delete(checks, wholeSite)
	r.Checks = make(map[string]outcome.Check, len(checks))
	for job, stored := range checks {
		c := outcome.Check{Clear: stored.Clear != nil && *stored.Clear}
		if idle := pulses.looked(stored); idle != 0 {
			c.Idle = at(idle)
		}
		if stored.Applied != 0 {
			c.Applied = at(stored.Applied)
		}
		if since := orZero(stored.Waiting); since != 0 {
			c.WaitingSince = at(since)
		}
		if since := orZero(stored.Behind); since != 0 {
			c.BehindSince = at(since)
		}
		if due := pulses.due(stored); planned && due != 0 {
			c.Due = at(due)
		}
		if mark := stored.Throttled; mark != nil && theirs < mark.Until {
			c.Throttled = mark.Why
		}
		r.Checks[job] = c
	}
	return r, nil
}
