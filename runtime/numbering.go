package ccd

import (
	"context"
	"slices"
	"time"
)

// Numbering is what a site's catalog shows of the events that move a table's records:
// a reorganize, a clear, a restore, or a member that comes or goes. Not every feed tells of them.
// It is zero if the catalog shows no member.
type Numbering struct {
	// Digest changes with each such event, and with an IPL, which resets the counts of them.
	Digest  uint64 `json:"digest,string"`
	Members int    `json:"members"`
	Clears  int64  `json:"clears,omitempty"`
}

// numberingWatch is a job's last look at the catalog.
type numberingWatch struct {
	// seen has an item for each of Spec.Tables.
	seen []Numbering
	next time.Time
}

const (
	// lookEvery is the least time between two looks of an idle job.
	lookEvery = 5 * time.Second
	// lookShare spaces them so that a site's jobs spend at most one part in so many of their time on them.
	lookShare = 100
)

// watches reports whether the job has tables whose records can move unseen. A scan sees everything.
func (j *Job) watches() bool {
	isPlaced := func(t *Table) bool { return t.Source.IsPlaced() }
	return j.ReadNumberings != nil && !j.scans() && slices.ContainsFunc(j.Spec.Tables, isPlaced)
}

func (j *Job) lookDue() bool { return !time.Now().Before(j.watch.next) && j.watches() }

// takeNumberings stores each table's numbering, and reconciles those whose records have moved.
func (t *turn) takeNumberings(ctx context.Context) error {
	if !t.watches() {
		return nil
	}
	if t.lookDue() || t.needsLook() {
		if err := t.look(ctx); err != nil {
			return err
		}
	}
	written := t.progress.hasWritten()
	for i, table := range t.Spec.Tables {
		part := t.progress.Table(table.Name)
		now, was := t.watch.seen[i], part.Numbering
		// A file that is being replaced shows no member for a while.
		if now == was || now == (Numbering{}) {
			continue
		}
		part.Numbering = now
		t.unsaved = t.unsaved || written
		copied := part.Loaded || part.Walk != nil && part.Walk.Started
		if !written || was == (Numbering{}) && !copied {
			continue
		}
		why := Renumbered
		if now.Members < was.Members || now.Clears > was.Clears {
			why = Cleared
		}
		part.Reconcile(why)
		t.warn(t.historyWarning(why))
	}
	return nil
}

// needsLook reports whether the last look may be too old to go by: another process
// has stored another, or a reconcile is about to begin, and would be begun again.
func (t *turn) needsLook() bool {
	for i, table := range t.Spec.Tables {
		part := t.progress.Table(table.Name)
		seen := t.watch.seen[i]
		if seen != (Numbering{}) && (seen != part.Numbering || table == t.reconciling() && !part.Walk.Started) {
			return true
		}
	}
	return false
}

func (t *turn) look(ctx context.Context) error {
	started := time.Now()
	seen, err := t.ReadNumberings(ctx, t.src, t.Spec.Tables)
	if err != nil {
		return err
	}
	rest := time.Since(started) * lookShare * time.Duration(max(1, len(t.Siblings)))
	t.watch = numberingWatch{seen: seen, next: started.Add(min(max(rest, lookEvery), t.Policy.InspectEvery))}
	return nil
}
