package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

// recordsPerStatement keeps records with long faults within a packet of 1 MiB.
const recordsPerStatement = 200

// check is a outcome.Check in ccdgen_site.checks. As a JSON merge patch, a field
// that is left out keeps its value. A Due of zero is none.
type check struct {
	// Idle is for the freshness view, and is removed while the job's tables are not complete.
	Idle int64 `json:"idle,omitempty"`
	// Looked is Idle, and Applied is ccdgen_status.fresh_at, as they are for status: never removed.
	Looked  int64 `json:"looked,omitempty"`
	Applied int64 `json:"applied,omitempty"`

	Clear *bool  `json:"clear,omitempty"`
	Due   *int64 `json:"due,omitempty"`

	// Pulse, unless zero, is the pulse that moves Idle, Looked and Due on. Waits is one that moves only Due.
	Pulse *int64 `json:"pulse,omitempty"`
	Waits *int64 `json:"waits,omitempty"`
	// Waiting and Behind are outcome.JobRecord's WaitingSince and BehindSince, or zero.
	Waiting *int64 `json:"waiting,omitempty"`
	Behind  *int64 `json:"behind,omitempty"`
	// Throttled is only read.
	Throttled *throttled `json:"throttled,omitempty"`

	// First is outcome.SiteRecord.FirstPolled, and only wholeSite has it.
	First int64 `json:"first,omitempty"`
}

// wholeSite names the entry of ccdgen_site.checks that is no job's. It is stored once.
const wholeSite = "(site)"

// newChecks is what a record adds to a row's checks.
const (
	wholeSitePath = `'$."` + wholeSite + `"'`
	newChecks     = "IF(JSON_CONTAINS_PATH(checks, 'one', " + wholeSitePath + "), JSON_REMOVE(VALUES(checks), " + wholeSitePath + "), VALUES(checks))"
)

// checksOf scans ccdgen_site.checks.
type checksOf struct{ checks *map[string]check }

// Scan implements sql.Scanner.
func (c checksOf) Scan(v any) error {
	text, _ := v.([]byte)
	return json.Unmarshal(text, c.checks)
}

// entry is what one transaction records.
type entry struct {
	sites  []outcome.SiteRecord
	jobs   []outcome.JobRecord
	turned map[jobID]outcome.JobRecord
	// server is the one that it is meant for.
	server string
	// plans is false if every Due is to stay as it is.
	plans bool
	// links holds the jobs that follow a pulse, or leave one.
	links         map[jobID]link
	pulses, ended []*pulse
}

func newEntry(jobs []outcome.JobRecord, plans bool) *entry {
	e := &entry{jobs: jobs, turned: map[jobID]outcome.JobRecord{}, plans: plans, links: map[jobID]link{}}
	for _, j := range jobs {
		e.turned[jobID{j.Site, j.Job}] = j
	}
	return e
}

// RecordUnplanned stores the outcomes of polls. A zero time leaves the stored one, but
// for Stalled and QuietUntil; and a site that was not Polled keeps its fault.
// The site of every job must be among sites.
//
// It is for a process that plans no further poll, and leaves every Due as it is,
// so that it cannot hide the death of one that did.
func (s *Store) RecordUnplanned(ctx context.Context, sites []outcome.SiteRecord, jobs []outcome.JobRecord) (err error) {
	e := newEntry(jobs, false)
	e.sites = sites
	if len(sites) == 0 {
		return nil
	}
	if e.server, err = readServer(ctx, s.db); err != nil {
		return err
	}
	return s.write(ctx, e)
}

// vouches is false until a job's version has been found whole on the entry's server, which after a failover may lack what a poll has seen.
func (s *Store) vouches(e *entry, id jobID) bool {
	checked := s.worker.witness.seen(id).server
	return checked == "" || checked == e.server
}

// dropUnchecked takes out what the entry says of the freshness of the jobs that it cannot vouch for.
func (s *Store) dropUnchecked(e *entry) {
	e.jobs = slices.Clone(e.jobs)
	for i, j := range e.jobs {
		if id := (jobID{j.Site, j.Job}); !s.vouches(e, id) {
			e.jobs[i].Fresh = time.Time{}
			e.turned[id] = e.jobs[i]
		}
	}
	e.sites = slices.Clone(e.sites)
	for i, r := range e.sites {
		e.sites[i].Checks = maps.Clone(r.Checks)
		for job, c := range r.Checks {
			if !s.vouches(e, jobID{r.Site, job}) {
				c.Idle = time.Time{}
				e.sites[i].Checks[job] = c
			}
		}
	}
}

func (s *Store) write(ctx context.Context, e *entry) error {
	if len(e.sites)+len(e.pulses)+len(e.ended) == 0 {
		return nil
	}
	// One transaction, so that an earlier idle poll never vouches for a job that has since failed.
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return classify(err)
	}
	defer func() { _ = tx.Rollback() }()
	clocks, err := readClocks(ctx, tx)
	if err != nil {
		return classify(err)
	}
	if clocks.server != e.server {
		return errOtherServer
	}
	s.dropUnchecked(e)
	if err := recordSites(ctx, tx, clocks, e); err != nil {
		return classify(err)
	}
	if err := recordJobs(ctx, tx, clocks, e.jobs); err != nil {
		return classify(err)
	}
	if err := withdrawIncomplete(ctx, tx, e.sites); err != nil {
		return classify(err)
	}
	for _, p := range e.pulses {
		if err := p.write(ctx, tx, clocks); err != nil {
			return classify(err)
		}
	}
	for _, p := range e.ended {
		if err := p.remove(ctx, tx, clocks); err != nil {
			return classify(err)
		}
	}
	return classify(tx.Commit())
}

func recordSites(ctx context.Context, tx *sql.Tx, clocks clocks, e *entry) error {
	if len(e.sites) == 0 {
		return nil
	}
	setDue := ""
	if e.plans {
		setDue = "due_at = VALUES(due_at), "
	}
	// A site of many jobs has a long record.
	widest := len(slices.MaxFunc(e.sites, func(a, b outcome.SiteRecord) int { return len(a.Checks) - len(b.Checks) }).Checks)
	for sites := range slices.Chunk(e.sites, max(1, recordsPerStatement/(1+widest/16))) {
		var args []any
		for _, r := range sites {
			var due time.Time
			checks := make(map[string]check, len(r.Checks))
			for job, c := range r.Checks {
				var stored check
				if !c.Idle.IsZero() {
					stored.Idle = clocks.millis(c.Idle)
					stored.Looked = stored.Idle
				}
				turn, hadTurn := e.turned[jobID{r.Site, job}]
				if !turn.Fresh.IsZero() {
					stored.Applied = clocks.millis(turn.Fresh)
				}
				if hadTurn {
					stored.Waiting = new(int64)
					stored.Behind = new(int64)
				}
				if !turn.WaitingSince.IsZero() {
					stored.Waiting = new(clocks.millis(turn.WaitingSince))
				}
				if !turn.BehindSince.IsZero() {
					stored.Behind = new(clocks.millis(turn.BehindSince))
				}
				if c.Clear || hadTurn {
					stored.Clear = &c.Clear
				}
				switch {
				case !e.plans:
				case c.Due.IsZero():
					stored.Due = new(int64)
				default:
					if stored.Due = new(clocks.millis(c.Due)); due.IsZero() || c.Due.Before(due) {
						due = c.Due
					}
				}
				if l, linked := e.links[jobID{r.Site, job}]; linked {
					stored.Pulse = &l.pulse
					stored.Waits = &l.waits
				}
				checks[job] = stored
			}
			if e.plans {
				checks[wholeSite] = check{First: clocks.millis(cmp.Or(r.Polled, time.Now()))}
			}
			text, err := json.Marshal(checks)
			if err != nil {
				return err
			}
			args = append(args, r.Site, ageOf(r.Polled), ageOf(due), ageOf(r.QuietUntil), string(text), r.Fault.Class, r.Fault.Text, r.Fault.Remedy, r.CodeHash)
		}
		const polled = "%[1]s = IF(VALUES(polled_at) IS NULL, %[1]s, VALUES(%[1]s)), "
		_, err := tx.ExecContext(ctx, "INSERT INTO ccdgen_site (site, polled_at, due_at, quiet_until, checks, class, fault, remedy, code_hash) VALUES "+
			list(fmt.Sprintf("(?, %[1]s, %[1]s, %[1]s, ?, ?, ?, ?, ?)", ago), len(sites))+" ON DUPLICATE KEY UPDATE "+
			fmt.Sprintf(polled, "class")+fmt.Sprintf(polled, "fault")+fmt.Sprintf(polled, "remedy")+fmt.Sprintf(polled, "polled_at")+
			setDue+"quiet_until = VALUES(quiet_until), checks = JSON_MERGE_PATCH(checks, "+newChecks+"), code_hash = VALUES(code_hash)",
			args...)
		if err != nil {
			return err
		}
	}
	return nil
}

func recordJobs(ctx context.Context, tx *sql.Tx, clocks clocks, jobs []outcome.JobRecord) error {
	for jobs := range slices.Chunk(jobs, recordsPerStatement) {
		var args []any
		for _, j := range jobs {
			args = append(args, j.Site, j.Job, j.Targets, ageOf(j.Succeeded), ageOf(j.Changed), clocks.micros(j.Fresh), ageOf(j.Stalled), j.Backlog,
				j.Fault.Class, j.Fault.Text, j.Fault.Remedy, ageOf(j.Warned), j.Warning.Class, j.Warning.Text, j.Warning.Remedy)
		}
		// A notice does not replace an alert of the last day.
		const newer = "VALUES(warned_at) IS NOT NULL AND (VALUES(warning_class) = 'alert' OR warning_class <> 'alert'" +
			" OR warned_at < UTC_TIMESTAMP(6) - INTERVAL 1 DAY)"
		const latest = "%[1]s = COALESCE(GREATEST(VALUES(%[1]s), %[1]s), VALUES(%[1]s), %[1]s), "
		_, err := tx.ExecContext(ctx, "INSERT INTO ccdgen_status (site, job, targets, first_seen_at, succeeded_at, changed_at, fresh_at, stalled_at, backlog,"+
			" class, fault, remedy, warned_at, warning_class, warning, warning_remedy) VALUES "+
			list(fmt.Sprintf("(?, ?, ?, UTC_TIMESTAMP(6), %[1]s, %[1]s, %[2]s, %[1]s, ?, ?, ?, ?, %[1]s, ?, ?, ?)", ago, atMicros), len(jobs))+
			" ON DUPLICATE KEY UPDATE "+fmt.Sprintf(latest, "succeeded_at")+fmt.Sprintf(latest, "changed_at")+fmt.Sprintf(latest, "fresh_at")+
			// A program that cannot write its targets must not lend them the freshness of earlier ones.
			"targets = IF(VALUES(class) = '' OR targets IS NULL, VALUES(targets), targets),"+
			" stalled_at = VALUES(stalled_at), backlog = VALUES(backlog),"+
			" class = VALUES(class), fault = VALUES(fault), remedy = VALUES(remedy),"+
			fmt.Sprintf(" warning = IF(%[1]s, VALUES(warning), warning), warning_remedy = IF(%[1]s, VALUES(warning_remedy), warning_remedy),"+
				" warning_class = IF(%[1]s, VALUES(warning_class), warning_class), warned_at = IF(%[1]s, VALUES(warned_at), warned_at)", newer),
			args...)
		if err != nil {
			return err
		}
	}
	return nil
}
