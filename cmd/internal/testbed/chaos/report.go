package chaos

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/workload"
	"github.com/ccdgen/ccdgen/generator/config"
)

// Fault is a kind of fault. One is counted when it meets something, not when it is set up.
type Fault int

const (
	processKilled Fault = iota
	processFrozen
	mysqlRestarted
	mysqlKilled
	failedOver
	commitsLost
	shopHeldRows
	linksCut
	statementCut
	statementReplyDropped
	statementDelayed
	commitCut
	commitReplyDropped
	commitDelayed
	siteDown
	siteHung
	failedBefore
	failedAfter
	halfDeleted
	poisoned
	recordsLocked
	clockChanged
	refreshed
	reorganized
	ReceiverChanged
	JournalCached
	fileReorganized
	fileReorganizedLive
	memberAdded
	memberRenamed
	memberCleared
	memberRemoved
	faultKinds
)

// String describes the fault, with what it must meet to be counted.
func (f Fault) String() string {
	return [faultKinds]string{
		processKilled:         "kill -9 of a process at work",
		processFrozen:         "process at work frozen, then let go on",
		mysqlRestarted:        "MySQL in use restarted",
		mysqlKilled:           "kill -9 of MySQL in use",
		failedOver:            "failover of MySQL in use",
		commitsLost:           "failover to a replica that lacks commits",
		shopHeldRows:          "rows locked by the shop, with a process at work",
		linksCut:              "all of a process's links to MySQL cut",
		statementCut:          "MySQL statement cut off",
		statementReplyDropped: "MySQL statement's reply dropped",
		statementDelayed:      "MySQL statement delayed",
		commitCut:             "COMMIT cut off",
		commitReplyDropped:    "COMMIT's reply dropped",
		commitDelayed:         "COMMIT delayed",
		siteDown:              "site down when called",
		siteHung:              "site hung when called",
		failedBefore:          "site link broken before a statement",
		failedAfter:           "site link broken after a statement",
		halfDeleted:           "DELETE failed half done",
		poisoned:              "site connection spoiled by SQL0443",
		JournalCached:         "changes made into a journal's cache",
		recordsLocked:         "records locked, with changes just made or a refresh",
		clockChanged:          "site clock set or stopped between changes",
		refreshed:             "refresh of a table with rows",
		reorganized:           "reorganize of a change table with rows",
		ReceiverChanged:       "journal receiver changed, or its sequence reset",
		fileReorganized:       "reorganize of a file by record number, with rows",
		fileReorganizedLive:   "the same with ALWCANCEL(*YES)",
		memberAdded:           "member added",
		memberRenamed:         "member with rows renamed",
		memberCleared:         "member with rows cleared",
		memberRemoved:         "member with rows removed",
	}[f]
}

// MovesRecords reports whether only a table by record number or by member can have the fault.
func (f Fault) MovesRecords() bool { return slices.Contains(fileChores, f) }

// Counts holds a number for each Fault.
type Counts [faultKinds]int

// Total adds up the kinds.
func (c Counts) Total() (n int) {
	for _, count := range c {
		n += count
	}
	return n
}

type tally [faultKinds]atomic.Int64

func (t *tally) add(f Fault) { t[f].Add(1) }

func (t *tally) snapshot() (c Counts) {
	for f := range t {
		c[f] = int(t[f].Load())
	}
	return c
}

// Report is what a run that passed went through.
type Report struct {
	Faults  Counts
	Changes workload.Counts
	// Queued counts the change rows that were left when the faults of a round stopped.
	// It is -1 if a feed has no change table to count.
	Queued int
	// Rows counts the source rows that the last round compared.
	Rows int
	// Numbered, ByMember and Scanned count those of them that are replicated so. A row can be in each.
	Numbered, ByMember, Scanned int
	// Own adds up the rounds.
	Own oracle.OwnTally
	// Draining is the part of Elapsed from the end of faults to the end of replication.
	Elapsed, Draining time.Duration
}

// countRows puts the rows of a verdict into the report.
func (r *run) countRows(verdict *oracle.Report, report *Report) {
	report.Rows, report.Numbered, report.ByMember, report.Scanned = 0, 0, 0, 0
	for _, judged := range verdict.Tables {
		group := r.sites[slices.IndexFunc(r.sites, func(s *liveSite) bool { return s.Group == judged.Group })].group
		t := group.Tables[slices.IndexFunc(group.Tables, func(t config.Table) bool { return t.Name == judged.Source && t.Target == judged.Target })]
		report.Rows += judged.Rows
		if t.RecordNumber != "" {
			report.Numbered += judged.Rows
		}
		if isByMember(t) {
			report.ByMember += judged.Rows
		}
		if isScanned(t) {
			report.Scanned += judged.Rows
		}
	}
}

// changeRows is the least number of change rows that the changes made.
func changeRows(c workload.Counts) int { return c.Total() + c.Updates + c.KeyUpdates }

// Applied is the share of the changes that were applied and pruned while faults
// went on, or -1. It errs low: a refresh's rows count as queued, but not as made.
func (r *Report) Applied() float64 {
	if r.Queued < 0 {
		return -1
	}
	return max(0, 1-float64(r.Queued)/float64(changeRows(r.Changes)))
}

// String gives the faults by kind, and the totals.
func (r *Report) String() string {
	var b strings.Builder
	for f, n := range r.Faults {
		if n > 0 || !Fault(f).MovesRecords() {
			fmt.Fprintf(&b, "%9d  %v\n", n, Fault(f))
		}
	}
	fmt.Fprintf(&b, "%9d  faults in all\n%9d  changes: %v\n", r.Faults.Total(), r.Changes.Total(), r.Changes)
	if share := r.Applied(); share >= 0 {
		fmt.Fprintf(&b, "%7.1f %%  of them applied and pruned before the faults stopped\n", 100*share)
	}
	if r.Changes.Twins > 0 {
		fmt.Fprintf(&b, "%9d  of the inserts were duplicates of a row of a table without a key\n", r.Changes.Twins)
	}
	fmt.Fprintf(&b, "%9d  rows compared at the end\n", r.Rows)
	if r.Numbered+r.ByMember+r.Scanned > 0 {
		fmt.Fprintf(&b, "%9d  of them by record number\n%9d  of them by member\n%9d  of them by scan\n", r.Numbered, r.ByMember, r.Scanned)
	}
	if own := r.Own; own[oracle.Stayed].Rows > 0 {
		fmt.Fprintf(&b, "%9d  times a row kept its key through a round, and with it the shop's own columns\n", own[oracle.Stayed].Rows)
		fmt.Fprintf(&b, "%9d  times one went to a free key, and %d times those followed\n", own[oracle.Paired].Rows, own[oracle.Paired].Kept)
		fmt.Fprintf(&b, "%9d  times one did so by scan, by timestamp or among reused keys, and %d times they followed\n", own[oracle.Unpaired].Rows, own[oracle.Unpaired].Kept)
		fmt.Fprintf(&b, "%9d  times one was in a swap or a shift\n", own[oracle.Shifted].Rows)
	}
	fmt.Fprintf(&b, "%7.0f s  in all, %.0f s of them to catch up after faults", r.Elapsed.Seconds(), r.Draining.Seconds())
	return b.String()
}
