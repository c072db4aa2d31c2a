package monitor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/hold"
	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

var (
	needsRepair = &ccd.Problem{
		What:   "MySQL has gone back to an earlier state, and the changes since then are pruned: the table needs repair",
		Remedy: "Run verify --repair",
	}
	// needsResend is needsRepair at a site that has no database to verify against.
	needsResend = &ccd.Problem{What: needsRepair.What, Remedy: "status says how to have them sent again"}

	waiting = &ccd.Problem{
		What:   "rows wait for a foreign key to be met, for a lookup to find their row, or for a lock at the source",
		Remedy: "If this lasts, see that the other table's job runs and that the source has the parent rows. status says if it is a lock",
	}
)

// facts is what is known of one job at one site.
type facts struct {
	Limits
	site     *outcome.SiteState
	spec     *ccd.Spec
	job      outcome.JobRecord
	check    outcome.Check
	progress *ccd.Progress

	// fresh is when MySQL last held every captured change, and succeeded when a poll last ended well. Either may be zero.
	fresh, succeeded time.Time
	// The rest is of all the job's tables together.
	loaded, reconciling, remapped, otherKey bool
	waiting                                 int64
	walk                                    *ccd.Walk
	owedAt                                  time.Time
	stops                                   ccd.Stops
	rejects                                 []outcome.Rejects
}

func factsOf(site *outcome.SiteState, spec *ccd.Spec, limits Limits) *facts {
	f := &facts{
		Limits: limits, site: site, spec: spec, job: site.Jobs[spec.Name], check: site.Checks[spec.Name],
		progress: cmp.Or(site.Progress[spec.Name], &ccd.Progress{}), loaded: true, reconciling: HasNewPass(site, spec),
	}
	f.quietUntil = site.QuietUntil
	if !f.Running.IsZero() {
		// A reload may have added the site.
		f.Running = later(f.Running, site.FirstPolled)
	}
	f.fresh = later(later(f.job.Fresh, f.check.Applied), f.check.Idle)
	f.succeeded = later(f.job.Succeeded, f.check.Idle)
	f.stops = f.progress.Stops(spec)
	for _, t := range spec.Tables {
		f.addTable(t)
	}
	// A walk may have been started, and have stopped, since the job was idle.
	if f.check.Clear && f.walk == nil {
		f.job.Fault = outcome.Fault{}
		f.job.Backlog = 0
		f.job.Stalled = time.Time{}
		f.check.BehindSince = time.Time{}
	}
	return f
}

func (f *facts) addTable(t *ccd.Table) {
	p := f.progress.Table(t.Name)
	if _, isCopy := t.Shape.(ccd.Copy); isCopy {
		// Progress that an older program stored names no mapping, but the job's record names its targets.
		f.remapped = f.remapped || p.Remapped(t) || p.Mapping == (ccd.Mapping{}) && t.Retargeted(f.job.Targets)
		f.otherKey = f.otherKey || p.HasOtherMaskKey(t)
	}
	f.loaded = f.loaded && p.IsLoaded(t) && !f.remapped && !p.IsUnread()
	if p.Walk == nil && p.Doubt.Owed {
		f.owedAt = later(f.owedAt, p.Doubt.NotBefore)
	}
	f.reconciling = f.reconciling || p.Reconciling()
	f.waiting += p.Waiting
	f.walk = cmp.Or(f.walk, p.Walk)
	for _, r := range f.site.Rejects[t.Name] {
		r.Since = rounded(r.Since)
		f.rejects = append(f.rejects, r)
	}
}

// verdict is a state, with its cause and when that began.
type verdict struct {
	state        State
	text, remedy string
	since        time.Time
}

// Judge gives a job's status. The page, status, health and metrics all go by it.
func Judge(site *outcome.SiteState, spec *ccd.Spec, limits Limits) Status {
	f := factsOf(site, spec, limits)
	v := f.verdict()
	s := Status{
		Site: site.Site, Table: spec.Name, StoppedTables: slices.Sorted(maps.Keys(f.stops)),
		State: v.state, Error: v.text, Remedy: v.remedy, Marks: f.marks(v.state),
		LastSuccess: f.succeeded.UTC().Truncate(time.Millisecond), Loaded: f.loaded, RejectReasons: f.rejects,
		Note: f.progress.Note, Throttled: f.check.Throttled, CodeHash: site.CodeHash,
	}
	for _, t := range spec.Tables {
		if len(spec.Tables) > 1 || t.Name != spec.Name {
			s.Tables = append(s.Tables, t.Name)
		}
	}
	for _, r := range f.rejects {
		s.Rejects += r.Rows
	}
	if f.isWarned() {
		s.Warning = f.job.Warning.Text
		s.Remedy = cmp.Or(s.Remedy, f.job.Warning.Remedy)
	}
	if v.since.IsZero() && slices.Contains(s.Marks, MarkLate) {
		v.since = f.missedSince(cmp.Or(f.check.BehindSince, f.fresh))
	}
	s.Since = rounded(v.since)
	isMeasured := v.state.seesQueue() && !f.succeeded.IsZero() && !f.isLate()
	if isMeasured || f.job.Backlog > 0 {
		s.Backlog = &f.job.Backlog
	}
	// Between two turns that are far apart, the figure of the last one stands.
	s.BacklogStale = !isMeasured || f.isOld()
	// A process that is there plans its next try, and so moves the time on.
	s.unpolled = v.state.IsStuck() && f.isUnpolled() && f.unwritable() == outcome.Fault{}
	f.addLag(&s)
	return s
}

func (f *facts) isWarned() bool { return time.Since(f.job.Warned) < alertLife }

func (f *facts) verdict() verdict {
	fault := f.job.Fault
	since := f.missedSince(f.succeeded)
	if f.site.Fault.Class != "" && f.site.Fault.Class != noAnswer.Class {
		fault = f.site.Fault
		since = f.siteFaultSince()
	}
	switch {
	case f.site.Retired:
		return verdict{state: Retired}
	case f.progress.Rewound || slices.ContainsFunc(f.progress.Tables, (*ccd.TableProgress).AwaitsRepair):
		return verdict{NeedsRepair, needsRepair.What, needsRepair.Remedy, f.missedSince(f.fresh)}
	case f.progress.IsPaused():
		return verdict{state: Paused, remedy: "Run resume"}
	case time.Now().Before(f.site.QuietUntil) && slices.Contains([]State{"", Unreachable, Failing}, stateOf(fault.Class)):
		return verdict{state: Quiet}
	case fault.Class != "":
		return verdict{stateOf(fault.Class), fault.Text, fault.Remedy, since}
	}
	for _, judge := range []func() verdict{f.unheard, f.trouble, f.waits, f.work, f.late, f.unready} {
		if v := judge(); v.state != "" {
			return v
		}
	}
	return verdict{state: OK}
}

// trouble is what goes wrong although the job takes its turns.
func (f *facts) trouble() verdict {
	stalled := later(f.job.Stalled, f.job.Succeeded)
	silent := lastChange(f.site).Add(f.Silence)
	switch {
	case len(f.stops) > 0:
		return verdict{Stopped, f.stops.Problem().Fault(), f.stops.Problem().Remedy, f.missedSince(f.fresh)}
	case f.Stall > 0 && !f.job.Stalled.IsZero() && time.Since(stalled) > f.Stall:
		return verdict{Stalled, "the job has work and takes its turns, but makes no progress", "Run it with --debug-job, and look at the head of its change table", stalled}
	case f.progress.CaptureFault() != nil:
		return verdict{Alerted, f.progress.Uncaptured.What, f.progress.Uncaptured.Remedy, f.missedSince(f.fresh)}
	case f.isWarned() && f.job.Warning.Class == ccd.Alert.String():
		return verdict{state: Alerted, since: f.job.Warned}
	case f.check.Throttled != "" && len(f.rejects) == 0:
		// That explains a silence, and rows that wait for their parents.
		return verdict{state: Throttled}
	case f.Silence > 0 && !f.job.FirstSeen.IsZero() && time.Since(silent) > changeRenewal(f.Silence):
		return verdict{Silent, fmt.Sprintf("no change has come from the site for over %s", f.Silence), "See that capture is running there", silent}
	case len(f.rejects) > 0:
		return verdict{state: HasRejects, remedy: rejectsRemedy, since: f.rejects[0].Since}
	}
	return verdict{}
}

const rejectsRemedy = "See rejects list, then rejects retry"

func (f *facts) waits() verdict {
	if f.waiting == 0 || f.waitsBriefly() {
		return verdict{}
	}
	v := verdict{Waiting, "rows wait for " + f.spec.Awaited(f.progress), waitingRemedy(f.spec, f.progress), f.missedSince(f.fresh)}
	switch {
	case f.progress.AwaitsLock():
		v.text = "rows of " + f.spec.Name + " are locked at the source, and wait to be read"
		v.remedy = ccd.LockRemedy
	case f.progress.AwaitsMySQL():
		v.remedy = hold.LockRemedy
	case !f.loaded && f.walk == nil:
		v.remedy = "Run load, since their parents may be from before capture began"
	}
	return v
}

// work is what the job is busy with.
func (f *facts) work() verdict {
	switch {
	case f.walk != nil && f.walk.Reason == ccd.Load:
		return verdict{state: Loading}
	case time.Now().Before(f.owedAt):
		return verdict{
			state:  Reconciling,
			text:   "table " + f.spec.Name + " may have lost changes again, and is reconciled at " + f.owedAt.UTC().Format(time.RFC3339),
			remedy: "Stop any second consumer of its change table. To reconcile it now, run: verify --repair --site " + f.site.Site + " --table " + f.spec.Name,
		}
	case f.reconciling:
		return verdict{state: Reconciling}
	case f.job.Backlog > 0 || f.waiting > 0:
		return verdict{state: Behind}
	}
	return verdict{}
}

// unready is what has yet to be done for the first time.
func (f *facts) unready() verdict {
	switch {
	case f.otherKey:
		return verdict{state: NotLoaded, remedy: "The rows were masked under another CCDGEN_MASK_KEY than this program has. Set the deployment's key or, if it is meant to change, run load"}
	case f.remapped:
		return verdict{state: NotLoaded, remedy: "The rows were written under another mapping than this program's. Run load"}
	case !f.loaded:
		return verdict{state: NotLoaded, remedy: "Run load, to copy the rows from before capture began"}
	case f.succeeded.IsZero() && f.IsPolled:
		return verdict{state: NotStarted}
	case f.succeeded.IsZero():
		return verdict{state: NotStarted, remedy: "Start run"}
	}
	return verdict{}
}

// HasNewPass reports whether a job has yet to learn that a code which it looks up has passed to another row.
func HasNewPass(site *outcome.SiteState, spec *ccd.Spec) bool {
	progress := cmp.Or(site.Progress[spec.Name], &ccd.Progress{})
	return slices.ContainsFunc(spec.Tables, func(t *ccd.Table) bool {
		p := progress.Table(t.Name)
		return p.Loaded && t.Target.Codes != nil && site.Passed != nil && p.Passed != site.Passed(t.Target.Codes)
	})
}

func waitingRemedy(spec *ccd.Spec, progress *ccd.Progress) string {
	remedy := waiting.Remedy
	if slices.ContainsFunc(progress.Tables, func(t *ccd.TableProgress) bool { return t.Awaits.Lookups != "" }) {
		remedy = "If this lasts, see that each code has its row in that table, spelled exactly as at the source. verify lists the keys"
	}
	return spec.WaitRemedy(remedy)
}

// lastChange is when any of the site's jobs last applied a change, or first ran. It may be up to changeRenewal early.
func lastChange(site *outcome.SiteState) (last time.Time) {
	for _, job := range site.Jobs {
		if at := cmp.Or(job.Changed, job.FirstSeen); at.After(last) {
			last = at
		}
	}
	return last
}

func later(a, b time.Time) time.Time {
	if a.Before(b) {
		return b
	}
	return a
}
