package monitor

import (
	"slices"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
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
	// Since is when a state that needs attention, or lateness, began. It is zero if that is not known.
	Since time.Time `json:"since,omitzero"`
	// Marks has at least one item for a job, the worst first.
	Marks []Mark `json:"marks,omitempty"`
	// LagSeconds is how far MySQL may be behind the site. It is nil if that has never been known.
	LagSeconds *float64 `json:"lag_seconds"`
	// LateSeconds is how much of that is more than the job's schedule explains.
	LateSeconds float64 `json:"late_seconds,omitempty"`
	// Backlog is nil if nobody has been able to look, and the last look found none.
	Backlog *int64 `json:"backlog"`
	// BacklogStale is true if it may have grown unseen.
	BacklogStale  bool              `json:"backlog_stale,omitempty"`
	LastSuccess   time.Time         `json:"last_success,omitzero"`
	Loaded        bool              `json:"loaded"`
	Rejects       int64             `json:"rejects"`
	RejectReasons []outcome.Rejects `json:"reject_reasons,omitempty"`
	Error         string            `json:"error,omitempty"`
	Warning       string            `json:"warning,omitempty"`
	Remedy        string            `json:"remedy,omitempty"`
	Note          string            `json:"note,omitempty"`
	// Throttled says why some of its work waits, even if its state is a worse one.
	Throttled string `json:"throttled,omitempty"`
	CodeHash  string `json:"code_hash,omitempty"`

	// unpolled is true if the job's turn is overdue, even if its state is the fault that its last turn met.
	unpolled bool
	// judgedLag is what it adds to its site's lag, or nil. A job that runs seldom counts only from when it was due.
	judgedLag *float64
}

// JudgeTask completes the status of a task from its failure. It gives false for an alert that has lapsed.
func JudgeTask(s Status, fault outcome.Fault, at time.Time) (Status, bool) {
	s.State = Failing
	s.Since = rounded(at)
	s.Error = s.name() + ": " + fault.Text
	s.Remedy = fault.Remedy
	s.Backlog = new(int64)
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

// rounded leaves out the jitter that a time takes from being read by its age.
func rounded(t time.Time) time.Time { return t.UTC().Round(time.Second) }

// WorstFirst sorts by state, and otherwise keeps the order.
func WorstFirst(statuses []Status) {
	slices.SortStableFunc(statuses, func(a, b Status) int { return a.State.rank() - b.State.rank() })
}
