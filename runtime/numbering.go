package ccd

import (
	"context"
	"slices"
	"strings"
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
	// members holds the names of a table's members, if they have been read since.
	members map[*Table][]string
}

const (
	// lookEvery is the least time between two looks of an idle job.
	lookEvery = 5 * time.Second
	// lookShare spaces them so that a site's jobs spend at most one part in so many of their time on them.
	lookShare = 100
)

// watches reports whether the job has tables whose records can move unseen.
func (j *Job) watches() bool {
	isPlaced := func(t *Table) bool { return t.Source.IsPlaced() }
	return j.ReadNumberings != nil && slices.ContainsFunc(j.Spec.Tables, isPlaced)
}

func (j *Job) lookDue() bool { return !time.Now().Before(j.watch.next) && j.watches() }

// takeNumberings stores each table's numbering, and reconciles those whose records have moved.
func (t *turn) takeNumberings(ctx context.Context) error {
	if !t.watches() {
		return nil
	}
	if t.lookDue() || t.hasOtherNumbering() {
		if err := t.lookAtAll(ctx); err != nil {
			return err
		}
	} else if next := t.reconciling(); next != nil && !t.progress.Table(next.Name).Walk.Started {
		// A feed may have told of the event already, and a later look would have the reconcile begin again.
		if _, err := t.hasMoved(ctx, next); err != nil {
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
		if now.Members > was.Members && was.Members > 0 {
			t.inspected = time.Time{} // the next turn sees whether the config allows for the new member
		}
		part.Numbering = now
		t.unsaved = t.unsaved || written
		copied := part.Loaded || part.Walk != nil && part.Walk.Started
		// A scan finds what has moved by itself, and no event lets it past the guard against large deletes.
		if !written || was == (Numbering{}) && !copied || t.scans() && (part.Walk == nil || part.Walk.Reason == Scan) {
			continue
		}
		why := Renumbered
		if !t.scans() && (now.Members < was.Members || now.Clears > was.Clears) {
			why = Cleared
		}
		part.Reconcile(why)
		t.warn(t.historyWarning(why))
	}
	return nil
}

// hasOtherNumbering reports whether this process's last look differs from the one that is stored, which may be the later.
func (t *turn) hasOtherNumbering() bool {
	for i, table := range t.Spec.Tables {
		if seen := t.watch.seen[i]; seen != (Numbering{}) && seen != t.progress.Table(table.Name).Numbering {
			return true
		}
	}
	return false
}

func (t *turn) lookAtAll(ctx context.Context) error {
	started := time.Now()
	seen, err := t.ReadNumberings(ctx, t.src, t.Spec.Tables)
	if err != nil {
		return err
	}
	rest := time.Since(started) * lookShare * time.Duration(max(1, len(t.Siblings)))
	t.watch = numberingWatch{seen: seen, members: map[*Table][]string{}, next: started.Add(min(max(rest, lookEvery), t.Policy.InspectEvery))}
	return nil
}

// hasMoved looks at one table, and reports whether its numbering is another than its rows are written under.
func (t *turn) hasMoved(ctx context.Context, table *Table) (bool, error) {
	if !t.watches() || !table.Source.IsPlaced() {
		return false, nil
	}
	seen, err := t.ReadNumberings(ctx, t.src, []*Table{table})
	if err != nil {
		return false, err
	}
	t.watch.seen[slices.Index(t.Spec.Tables, table)] = seen[0]
	return seen[0] != Numbering{} && seen[0] != t.progress.Table(table.Name).Numbering, nil
}

// refuseIfMoved keeps a reconcile from ending if the records have moved since it began. The next turn begins it again.
func (t *turn) refuseIfMoved(ctx context.Context, table *Table) error {
	moved, err := t.hasMoved(ctx, table)
	if moved {
		return &Problem{Class: Stale, What: "the table's records have moved since its reconcile began"}
	}
	return err
}

// noticeRenames reconciles a table if a change names a member that the file lacked at the last look.
// That member may have been renamed and given its name back, which leaves the numbering as it was.
func (t *turn) noticeRenames(ctx context.Context, b *Batch) error {
	// A log tells of renames itself.
	if t.ReadMembers == nil || !t.watches() || b.Order == Logged {
		return nil
	}
	captured := t.Spec.Captured()
	for _, table := range t.Spec.Tables {
		named := membersNamed(b.Entries, slices.Index(captured, table.captured()), table.Source.Position(MemberName))
		isUnknown := func(name string) bool { return !slices.Contains(t.watch.members[table], name) }
		if !slices.ContainsFunc(named, isUnknown) {
			continue
		}
		present, err := t.ReadMembers(ctx, t.src, table)
		if err != nil {
			return err
		}
		t.watch.members[table] = present
		// It may still have the other name now, and its own again by the next look.
		moved, err := t.hasMoved(ctx, table)
		if err != nil {
			return err
		}
		switch part := t.progress.Table(table.Name); {
		case !moved && !slices.ContainsFunc(named, isUnknown):
			continue
		case moved || part.Walk == nil:
			part.Reconcile(Renumbered)
		default:
			// Work members come and go all day, and must not keep a reconcile from its end.
			part.reconcileFor(Unnamed)
		}
		t.unsaved = true
		t.warn(t.historyWarning(Renumbered))
	}
	return nil
}

// membersNamed lists the members that a table's entries are of. at is their place in an image, or -1.
func membersNamed(entries []Entry, table, at int) (names []string) {
	for i := 0; at >= 0 && i < len(entries); i++ {
		image := entries[i].After
		if image == nil {
			image = entries[i].Before
		}
		if entries[i].Table != table || entries[i].Op == Unknown || image == nil {
			continue
		}
		name := strings.TrimRight(image[at].Text, " ")
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
