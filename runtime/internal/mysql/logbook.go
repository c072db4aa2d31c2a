package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

// Logbook stores the polls of one live run. It writes a site's row only when
// that would say something new, and leaves the passing of time to pulses, so that
// an idle fleet adds little to the binary log. It is for one goroutine.
type Logbook struct {
	store *Store
	// overdue is how long after its planned time a turn is late.
	overdue time.Duration

	pulses    map[time.Duration]*pulse
	followers map[jobID]follower
	// latest holds each site's last record, for a job that has to leave its pulse between polls.
	latest map[string]outcome.SiteRecord

	// viewReads is what ViewReadsPulses gave at viewTried.
	viewReads bool
	viewTried time.Time
	closing   bool
	// server is the one of the last record.
	server string
}

// follower is a job that follows a pulse.
type follower struct {
	pulse *pulse
	// check is from the last poll that saw it.
	check outcome.Check
}

// seen is when the job was last found idle, or waiting.
func (f follower) seen() time.Time { return cmp.Or(f.check.Waited, f.check.Idle) }

// isMissed reports whether the job has not been seen in time, so that it would hold the others back.
func (f follower) isMissed() bool {
	return time.Since(f.seen()) > f.pulse.bound || time.Now().After(f.check.Due)
}

// link is how a job's entry in ccdgen_site.checks names a pulse. The zero value names none.
type link struct{ pulse, waits int64 }

func (f follower) link() link {
	switch {
	case f.pulse == nil:
		return link{}
	case f.check.Waited.IsZero():
		return link{pulse: f.pulse.id}
	}
	return link{waits: f.pulse.id}
}

// viewTrialEvery is how soon a view that setup has renewed is noticed.
const viewTrialEvery = time.Minute

// NewLogbook is for a run whose turns are late when they are overdue by so much.
func (s *Store) NewLogbook(overdue time.Duration) *Logbook {
	b := &Logbook{store: s, overdue: overdue}
	b.forget()
	return b
}

// forget leaves the pulses as they are stored, which stays true. Each job joins a new one at its next poll.
func (b *Logbook) forget() {
	b.pulses = map[time.Duration]*pulse{}
	b.followers = map[jobID]follower{}
	b.latest = map[string]outcome.SiteRecord{}
}

// Close makes the next Record the last: it gives every job its own times again.
func (b *Logbook) Close() { b.closing = true }

// Record stores the outcomes of polls, as Store.RecordUnplanned does, and their plans.
// It is to be called every second, with no sites if need be.
func (b *Logbook) Record(ctx context.Context, sites []outcome.SiteRecord, jobs []outcome.JobRecord) error {
	if len(sites) == 0 && len(b.followers) == 0 {
		return nil
	}
	err := b.record(ctx, sites, jobs)
	if err != nil {
		// Who follows which pulse in MySQL is no longer known.
		b.forget()
	}
	return err
}

func (b *Logbook) record(ctx context.Context, sites []outcome.SiteRecord, jobs []outcome.JobRecord) error {
	e := newEntry(jobs, true)
	pulsing, err := b.mayPulse(ctx)
	if err != nil {
		return err
	}
	now, err := readClocks(ctx, b.store.db)
	if err != nil {
		return err
	}
	e.server = now.server
	if e.server != b.server {
		// What the followers were last seen to have is not known to hold there.
		b.forget()
		b.server = e.server
	}
	// A site is compared with what MySQL has, since any process may have changed that.
	var stored storedSites
	if pulsing {
		if stored, err = b.store.readStoredSites(ctx, sites, now); err != nil {
			return err
		}
	}

	before := maps.Clone(b.followers)
	maps.DeleteFunc(b.followers, func(id jobID, f follower) bool { return !pulsing || f.isMissed() || !b.store.vouches(e, id) })
	polled, written := map[string]bool{}, map[string]bool{}
	for _, r := range sites {
		polled[r.Site] = true
		b.latest[r.Site] = r
		if pulsing {
			b.follow(r, before, e)
		}
		if !pulsing || b.hasNews(r, e, stored) {
			written[r.Site] = true
		}
	}
	// left holds the pulses that a job has left. Their serial must show that.
	left := map[*pulse]bool{}
	for id, f := range before {
		if b.followers[id].link() != f.link() {
			written[id.site] = true
			left[f.pulse] = true
		}
	}
	for _, site := range slices.Sorted(maps.Keys(written)) {
		e.sites = append(e.sites, b.siteRecord(site, polled[site], before, e))
	}
	b.movePulses(e, left)
	return b.store.write(ctx, e)
}

// mayPulse reports whether everything that reads the records counts pulses: the view, and every live run.
func (b *Logbook) mayPulse(ctx context.Context) (bool, error) {
	if b.closing {
		return false, nil
	}
	if time.Since(b.viewTried) >= viewTrialEvery {
		reads, err := b.store.ViewReadsPulses(ctx)
		if err != nil {
			return false, err
		}
		b.viewReads = reads
		b.viewTried = time.Now()
	}
	if !b.viewReads {
		return false, nil
	}
	older, err := b.store.olderRunIsLive(ctx)
	return !older, err
}

// follow has a site's jobs join, keep or leave their pulses, by what its polls have found.
func (b *Logbook) follow(r outcome.SiteRecord, before map[jobID]follower, e *entry) {
	for job, c := range r.Checks {
		id := jobID{r.Site, job}
		_, hadTurn := e.turned[id]
		f := follower{pulse: before[id].pulse, check: c}
		switch {
		case r.Fault != (outcome.Fault{}) || !b.store.vouches(e, id):
			delete(b.followers, id)
		case c.Clear || !c.Waited.IsZero():
			f.pulse = b.pulseFor(f)
			b.followers[id] = f
			if f.pulse == nil || f.isMissed() {
				delete(b.followers, id)
			}
		case hadTurn:
			delete(b.followers, id)
		}
	}
}

// pulseFor gives the pulse that a job can follow, or nil.
func (b *Logbook) pulseFor(f follower) *pulse {
	within := f.check.Within
	if within <= 0 || within > longestBound {
		return nil
	}
	p := f.pulse
	if p == nil || !p.suits(within) {
		p = b.suitablePulse(within)
	}
	if f.seen().Before(p.idle) {
		return nil // the pulse says more than is known of this job
	}
	return p
}

// suitablePulse makes a pulse only if none will do, since each costs a write.
func (b *Logbook) suitablePulse(within time.Duration) *pulse {
	for _, bound := range slices.Sorted(maps.Keys(b.pulses)) {
		if b.pulses[bound].suits(within) {
			return b.pulses[bound]
		}
	}
	p := newPulse(boundFor(within))
	b.pulses[p.bound] = p
	return p
}

// hasNews reports whether a site's record says anything that its row and the pulses do not.
func (b *Logbook) hasNews(r outcome.SiteRecord, e *entry, stored storedSites) bool {
	row, known := stored.rows[r.Site]
	if !known || row.quiet || !r.QuietUntil.IsZero() || row.codeHash != r.CodeHash || row.faulty || r.Fault != (outcome.Fault{}) {
		return true
	}
	for job, c := range r.Checks {
		id := jobID{r.Site, job}
		was := row.checks[job]
		f, follows := b.followers[id]
		_, hadTurn := e.turned[id]
		var differs bool
		switch {
		case hadTurn || !row.planned && !c.Due.IsZero():
			differs = true
		case !follows:
			differs = !c.Idle.IsZero() || !stored.clocks.near(orZero(was.Due), c.Due)
		case f.link() != (link{orZero(was.Pulse), orZero(was.Waits)}) || orZero(was.Due) == 0:
			differs = true
		case c.Clear && c.Waited.IsZero():
			withdrawn := was.Idle == 0
			differs = was.Clear == nil || !*was.Clear || withdrawn != stored.incomplete[id]
		}
		if differs {
			return true
		}
	}
	return false
}

// siteRecord gives the record to write for a site, and notes its jobs' links in e.
// A job that leaves its pulse takes its last idle time with it.
func (b *Logbook) siteRecord(site string, polled bool, before map[jobID]follower, e *entry) outcome.SiteRecord {
	r := b.latest[site]
	r.Checks = maps.Clone(r.Checks)
	for job, c := range r.Checks {
		if !polled {
			// What is stored is not said again, lest it undo what another process has said since.
			c = outcome.Check{Due: c.Due}
			r.Polled = time.Time{}
		}
		id := jobID{site, job}
		now, follows := b.followers[id]
		was, followed := before[id]
		if follows || followed {
			e.links[id] = now.link()
		}
		if followed && e.links[id] != was.link() && c.Idle.IsZero() && !was.check.Idle.IsZero() {
			c.Idle = was.check.Idle
			c.Spec = was.check.Spec
		}
		r.Checks[job] = c
	}
	return r
}

// movePulses sets each pulse to what holds for all its followers, and notes in e those to write or remove.
func (b *Logbook) movePulses(e *entry, left map[*pulse]bool) {
	type times struct{ idle, due time.Time }
	earliest := map[*pulse]times{}
	for _, f := range b.followers {
		t, known := earliest[f.pulse]
		if !known || f.seen().Before(t.idle) {
			t.idle = f.seen()
		}
		if !known || f.check.Due.Before(t.due) {
			t.due = f.check.Due
		}
		earliest[f.pulse] = t
	}
	for bound, p := range b.pulses {
		t, followed := earliest[p]
		if !followed {
			delete(b.pulses, bound)
			if p.serial > 0 {
				e.ended = append(e.ended, p)
			}
			continue
		}
		// One follower that is slow must not make the others late before it has left.
		lapsing := time.Until(p.due) < pulseSlack
		if !left[p] && !lapsing && (t.idle.Equal(p.idle) || p.rests()) {
			continue
		}
		p.idle = t.idle
		p.due = t.due
		if soonest := time.Now().Add(b.overdue + pulseSlack); p.due.Before(soonest) {
			p.due = soonest
		}
		e.pulses = append(e.pulses, p)
	}
}

// storedSites is what MySQL has of some sites.
type storedSites struct {
	rows       map[string]storedSite
	incomplete map[jobID]bool
	clocks     clocks
}

type storedSite struct {
	planned, quiet, faulty bool
	codeHash               string
	checks                 map[string]check
}

func (s *Store) readStoredSites(ctx context.Context, sites []outcome.SiteRecord, now clocks) (stored storedSites, err error) {
	if len(sites) == 0 {
		return stored, nil
	}
	stored.clocks = now
	stored.rows = map[string]storedSite{}
	for sites := range slices.Chunk(sites, recordsPerStatement) {
		err := eachRow(ctx, s.db, func(rows *sql.Rows) error {
			var site string
			var row storedSite
			err := rows.Scan(&site, &row.planned, &row.quiet, &row.faulty, &row.codeHash, checksOf{&row.checks})
			stored.rows[site] = row
			return err
		}, "SELECT site, due_at IS NOT NULL, quiet_until IS NOT NULL, class <> '', code_hash, checks FROM ccdgen_site WHERE site IN ("+list("?", len(sites))+")",
			siteIDs(sites)...)
		if err != nil {
			return stored, err
		}
	}
	incomplete, err := incompleteJobs(ctx, s.db, sites)
	stored.incomplete = map[jobID]bool{}
	for _, id := range incomplete {
		stored.incomplete[id] = true
	}
	return stored, err
}
