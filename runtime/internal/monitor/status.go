package monitor

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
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
	waiting = &ccd.Problem{
		What:   "rows wait for a foreign key to be met, for a lookup to find their row, or for a lock at the source",
		Remedy: "If this lasts, see that the other table's job runs and that the source has the parent rows. status says if it is a lock",
	}
)

// alertLife is how long a warning is shown.
const alertLife = 24 * time.Hour

// The kinds of task: work beside the jobs, which has a Status only while it needs attention.
const (
	Flow   = "flow"
	Export = "export"
)

// Status is the condition of one job at one site, or of a task.
type Status struct {
	// Task is a kind and a name, such as "flow mart", or empty for a job. A flow has no site and no table.
	Task  string `json:"task,omitempty"`
	Site  string `json:"site"`
	Table string `json:"table"`
	// Tables names the job's tables, unless it has one and bears its name.
	Tables []string `json:"tables,omitempty"`
	// StoppedTables names those of them that have stopped alone.
	StoppedTables []string `json:"stopped_tables,omitempty"`
	State         State    `json:"state"`
	// LagSeconds is how far MySQL may be behind the site. It is nil if that has never been known.
	LagSeconds  *float64  `json:"lag_seconds"`
	Backlog     int64     `json:"backlog"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	Loaded      bool      `json:"loaded"`
	Rejects     int64     `json:"rejects"`
	Error       string    `json:"error,omitempty"`
	Warning     string    `json:"warning,omitempty"`
	Remedy      string    `json:"remedy,omitempty"`
	Note        string    `json:"note,omitempty"`
	// Throttled says why some of its work waits, even if its state is a worse one.
	Throttled string `json:"throttled,omitempty"`
	CodeHash  string `json:"code_hash,omitempty"`

	// unpolled is true if the job's turn is overdue, even if its state is the fault that its last turn met.
	unpolled bool
}

// Limits say how long a job may go without doing something. Zero is for ever.
type Limits struct {
	// Silence is for any change from the site, and Stall for progress while there is work.
	Silence, Stall time.Duration
	// Every is the job's interval, if it has one. A Manual job is never late.
	Every  time.Duration
	Manual bool
	// Running is when the oldest live run began, or zero if there is none.
	Running time.Time
}

// late reports whether a job's turn is overdue.
func (l Limits) late(check outcome.Check, succeeded time.Time) bool {
	due := check.Due
	if due.IsZero() && l.Every > 0 && l.Stall > 0 && !l.Running.IsZero() {
		// The deployment runs live, yet no process has ever planned this job: its shard is missing.
		due = later(l.Running, succeeded.Add(l.Every)).Add(l.Stall)
	}
	return !l.Manual && !due.IsZero() && time.Now().After(due)
}

// Judge gives a job's status.
func Judge(site *outcome.SiteState, spec *ccd.Spec, limits Limits) Status {
	job, check, progress := site.Jobs[spec.Name], site.Checks[spec.Name], cmp.Or(site.Progress[spec.Name], &ccd.Progress{})
	s := Status{Site: site.Site, Table: spec.Name, LastSuccess: later(job.Succeeded, check.Idle), Loaded: true, Note: progress.Note, CodeHash: site.CodeHash}
	var all ccd.TableProgress
	reconciling, remapped, otherKey := HasNewPass(site, spec), false, false
	var owedAt time.Time
	for _, t := range spec.Tables {
		if len(spec.Tables) > 1 || t.Name != spec.Name {
			s.Tables = append(s.Tables, t.Name)
		}
		p := progress.Table(t.Name)
		s.Rejects += site.Rejects[t.Name]
		if _, isCopy := t.Shape.(ccd.Copy); isCopy {
			// Progress that an older program stored names no mapping, but the job's record names its targets.
			remapped = remapped || p.Remapped(t) || p.Mapping == (ccd.Mapping{}) && t.Retargeted(job.Targets)
			otherKey = otherKey || p.HasOtherMaskKey(t)
		}
		s.Loaded = s.Loaded && p.IsLoaded(t) && !remapped && !p.IsUnread()
		if p.Walk == nil && p.Doubt.Owed {
			owedAt = later(owedAt, p.Doubt.NotBefore)
		}
		reconciling = reconciling || p.Reconciling()
		all.Waiting, all.Walk = all.Waiting+p.Waiting, cmp.Or(all.Walk, p.Walk)
	}
	stops := progress.Stops(spec)
	s.StoppedTables = slices.Sorted(maps.Keys(stops))
	// A walk may have been started, and have stopped, since the job was idle.
	if check.Clear && all.Walk == nil {
		job.Fault, job.Backlog, job.Stalled = outcome.Fault{}, 0, time.Time{}
	}
	s.Backlog = job.Backlog
	s.Throttled = check.Throttled
	if since := later(later(job.Fresh, check.Applied), check.Idle); !since.IsZero() {
		s.LagSeconds = new(max(0, time.Since(since)).Round(time.Millisecond).Seconds())
	}
	s.LastSuccess = s.LastSuccess.UTC().Truncate(time.Millisecond)
	warned := time.Since(job.Warned) < alertLife
	if warned {
		s.Warning, s.Remedy = job.Warning.Text, job.Warning.Remedy
	}
	is := func(state State, text, remedy string) Status {
		s.State, s.Error, s.Remedy = state, text, cmp.Or(remedy, s.Remedy)
		return s
	}
	switch fault := cmp.Or(site.Fault, job.Fault); {
	case site.Retired:
		return is(Retired, "", "")
	case progress.Rewound || slices.ContainsFunc(progress.Tables, (*ccd.TableProgress).AwaitsRepair):
		return is(NeedsRepair, needsRepair.What, needsRepair.Remedy)
	case progress.IsPaused():
		return is(Paused, "", "Run resume")
	case time.Now().Before(site.QuietUntil) && slices.Contains([]State{"", Unreachable, Failing}, stateOf(fault.Class)):
		return is(Quiet, "", "")
	case fault.Class != "":
		// A process that is there plans its next try, and so moves the time on.
		s.unpolled = limits.late(check, s.LastSuccess)
		return is(stateOf(fault.Class), fault.Text, fault.Remedy)
	case limits.late(check, s.LastSuccess):
		s.unpolled = true
		return is(NotPolled, "no process has polled the site when it was due", "Start run or its missing shard, or see why it hangs")
	case len(stops) > 0:
		return is(Stopped, stops.Problem().Fault(), stops.Problem().Remedy)
	case limits.Stall > 0 && !job.Stalled.IsZero() && time.Since(later(job.Stalled, job.Succeeded)) > limits.Stall:
		return is(Stalled, "the job has work and takes its turns, but makes no progress", "Run it with --debug-job, and look at the head of its change table")
	case progress.CaptureFault() != nil:
		return is(Alerted, progress.Uncaptured.What, progress.Uncaptured.Remedy)
	case warned && job.Warning.Class == ccd.Alert.String():
		return is(Alerted, "", "")
	case s.Throttled != "" && s.Rejects == 0:
		// That explains a silence, and rows that wait for their parents.
		return is(Throttled, "", "")
	case limits.Silence > 0 && !job.FirstSeen.IsZero() && time.Since(lastChange(site)) > limits.Silence+changeRenewal(limits.Silence):
		return is(Silent, fmt.Sprintf("no change has come from the site for over %s", limits.Silence), "See that capture is running there")
	case s.Rejects > 0:
		return is(HasRejects, "", "See rejects list, then rejects retry")
	case progress.AwaitsLock():
		return is(Waiting, "rows of "+spec.Name+" are locked at the source, and wait to be read", ccd.LockRemedy)
	case progress.AwaitsMySQL():
		return is(Waiting, "rows wait for "+spec.Awaited(progress), hold.LockRemedy)
	case all.Waiting > 0 && !s.Loaded && all.Walk == nil:
		return is(Waiting, "rows wait for "+spec.Awaited(progress), "Run load, since their parents may be from before capture began")
	case all.Waiting > 0:
		return is(Waiting, "rows wait for "+spec.Awaited(progress), waitingRemedy(spec, progress))
	case all.Walk != nil && all.Walk.Reason == ccd.Load:
		return is(Loading, "", "")
	case time.Now().Before(owedAt):
		what := "table " + spec.Name + " may have lost changes again, and is reconciled at " + owedAt.UTC().Format(time.RFC3339)
		return is(Reconciling, what, "Stop any second consumer of its change table. To reconcile it now, run: verify --repair --site "+site.Site+" --table "+spec.Name)
	case reconciling:
		return is(Reconciling, "", "")
	case job.Backlog > 0:
		return is(Behind, "", "")
	case otherKey:
		return is(NotLoaded, "", "The rows were masked under another CCDGEN_MASK_KEY than this program has. Set the deployment's key or, if it is meant to change, run load")
	case remapped:
		return is(NotLoaded, "", "The rows were written under another mapping than this program's. Run load")
	case !s.Loaded:
		return is(NotLoaded, "", "Run load, to copy the rows from before capture began")
	case s.LastSuccess.IsZero():
		return is(NotStarted, "", "Start run")
	}
	return is(OK, "", "")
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
	var keys []ccd.ForeignKey
	for _, t := range spec.Tables {
		keys = append(keys, t.Target.ForeignKeys...)
	}
	if slices.ContainsFunc(keys, func(k ccd.ForeignKey) bool { return k.Lookup }) {
		remedy += ". If a delete waits for rows whose code now leads to another row, verify --repair of their table gives them its id"
	}
	if slices.ContainsFunc(keys, func(k ccd.ForeignKey) bool { return k.HeldByMarked }) {
		remedy += ". Rows that on_delete has marked never leave their parent: give its table an on_delete too"
	}
	return remedy
}

// JudgeTask completes the status of a task from its failure. It gives false for an alert that has lapsed.
func JudgeTask(s Status, fault outcome.Fault, at time.Time) (Status, bool) {
	s.State, s.Error, s.Remedy = Failing, s.name()+": "+fault.Text, fault.Remedy
	if fault.Class == ccd.Alert.String() {
		s.State = Alerted
	}
	return s, s.State != Alerted || time.Since(at) < alertLife
}

func (s Status) name() string {
	if s.Task == "" || s.Table == "" {
		return s.Task + s.Table
	}
	return s.Task + " of " + s.Table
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

// WorstFirst sorts by state, and otherwise keeps the order.
func WorstFirst(statuses []Status) {
	slices.SortStableFunc(statuses, func(a, b Status) int { return a.State.rank() - b.State.rank() })
}

// WriteTable prints statuses for a person: a line each, and then what is wrong.
func WriteTable(out io.Writer, statuses []Status) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	line := func(format string, args ...any) { _, _ = fmt.Fprintf(w, format+"\n", args...) } // Flush reports the error
	line("SITE\tTABLE\tSTATE\tLAG\tBACKLOG\tREJECTS\tLAST SUCCESS\tCODE")
	var notes []string
	noted := map[string]bool{}
	for _, s := range statuses {
		lag, last := "-", "never"
		if s.LagSeconds != nil {
			lag = (time.Duration(*s.LagSeconds) * time.Second).String()
		}
		if !s.LastSuccess.IsZero() {
			last = s.LastSuccess.Format(time.RFC3339)
		}
		if s.Task != "" {
			line("%s\t%s\t%s\t-\t-\t-\t-\t-", cmp.Or(s.Site, "-"), s.name(), s.State)
		} else {
			line("%s\t%s\t%s\t%s\t%d\t%d\t%s\t%s", s.Site, s.Table, s.State, lag, s.Backlog, s.Rejects, last, cmp.Or(s.CodeHash, "-"))
		}
		note := string(s.State) + ": " + s.Remedy
		if text := cmp.Or(s.Error, s.Warning); text != "" {
			note = (&ccd.Problem{Site: s.Site, What: text, Remedy: s.Remedy}).Error()
		}
		if (s.Remedy != "" || s.Error != "") && !noted[note] {
			notes, noted[note] = append(notes, note), true
		}
		if note := "throttled: " + s.Throttled; s.Throttled != "" && !noted[note] {
			notes, noted[note] = append(notes, note), true
		}
		if s.Note != "" {
			notes = append(notes, fmt.Sprintf("site %s: table %s: %s", s.Site, s.Table, s.Note))
		}
	}
	for _, note := range notes {
		line("\n%s", note)
	}
	return w.Flush()
}
