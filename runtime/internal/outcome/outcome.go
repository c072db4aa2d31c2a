// Package outcome holds what is kept in MySQL of polls and turns.
package outcome

import (
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// SiteRecord is what is kept in MySQL of a site's polls, so that status works
// from any machine. Times are by MySQL's clock, and zero if they never were.
type SiteRecord struct {
	Site string
	// Polled is the start of the last poll, and Fault what that met.
	Polled     time.Time
	Fault      Fault
	QuietUntil time.Time
	CodeHash   string
	// FirstPolled is when a live run first had the site. It is only read.
	FirstPolled time.Time
	// Checks goes by the name of the job. It is part of the site's record so
	// that an idle poll writes one row, however many tables the site has.
	Checks map[string]Check
}

// Check is what polls know of a job without giving it a turn.
type Check struct {
	// Spec is the job, if a poll has looked at it since its record was last stored. It is not stored.
	Spec *ccd.Spec
	// Idle is when the job was last found with nothing to do.
	Idle time.Time
	// Applied is JobRecord.Fresh, which is withdrawn there while the job's tables are not complete. It is only read.
	Applied time.Time
	// Clear is true if Idle was after its last recorded turn, whose fault and
	// backlog have therefore gone.
	Clear bool
	// Due is when its next turn is overdue. It is zero if none is planned.
	Due time.Time
	// Waited is when it was last found paused or throttled, if that was after Idle and its last recorded turn. It is not stored.
	Waited time.Time
	// WaitingSince and BehindSince are those of its last recorded turn. They are only read.
	WaitingSince, BehindSince time.Time
	// Throttled says why some process waits with its work. It is only read.
	Throttled string
	// Within is how long after Idle or Waited the next such finding is expected. It is not stored.
	Within time.Duration
}

// JobRecord is what is kept of a job's turns.
type JobRecord struct {
	Site, Job string
	// Targets names the job's MySQL tables, with commas between them.
	Targets string
	// Succeeded is the last turn that moved the job on, and Changed the last that applied a change, of those that were recorded.
	FirstSeen, Succeeded, Changed time.Time
	// Fresh is a time before which every captured change is in MySQL.
	Fresh time.Time
	// Stalled is since when turns have had work and done none, without a fault.
	Stalled time.Time
	// BehindSince is the Fresh at which it stopped keeping up with its queue, and is stored with the Check.
	BehindSince time.Time
	// WaitingSince is since when some of the same rows have waited, and is stored with the Check. Waiting counts those that do, and is not stored.
	WaitingSince time.Time
	Waiting      int64
	Backlog      int64
	Fault        Fault
	Warned       time.Time
	Warning      Fault
}

// Fault is a Problem as it is stored. The zero value is none.
type Fault struct {
	Class, Text, Remedy string
}

// FaultOf gives the stored form of p, which may be nil.
func FaultOf(p *ccd.Problem) Fault {
	if p == nil {
		return Fault{}
	}
	return Fault{p.Class.String(), p.Fault(), p.Remedy}
}

// SiteState is everything that MySQL knows of one site.
type SiteState struct {
	SiteRecord
	Retired bool
	// Jobs, Progress and Rejects go by the name of the job or, for Rejects, of the table.
	Jobs     map[string]JobRecord
	Progress map[string]*ccd.Progress
	Rejects  map[string][]Rejects
	// Passed gives what TableProgress.Passed is to be for a table with those codes. It may be nil.
	Passed func(codes []string) string
}

// Rejects is a site's stored rejects of one table that have one reason.
type Rejects struct {
	Table  string `json:"table"`
	Column string `json:"column,omitempty"`
	// Reason is empty for those that are too old and too many to be read.
	Reason string    `json:"reason"`
	Rows   int64     `json:"rows"`
	Since  time.Time `json:"since,omitzero"`
}
