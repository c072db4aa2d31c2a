package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/progress"
	"github.com/ccdgen/ccdgen/runtime/internal/hold"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/internal/monitor"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Reason is one cause, and the next step.
type Reason struct {
	// Cause is one of those below, or a state of the job.
	Cause string `json:"cause"`
	Text  string `json:"text"`
	Next  string `json:"next,omitempty"`
}

const (
	causeUnread     = "source not read"
	causeLocked     = "locked"
	causeFiltered   = "filtered out"
	causeBad        = "bad row"
	causeRejected   = "rejected"
	causeWaiting    = "waiting"
	causeQueued     = "queued"
	causeNotScanned = "not scanned"
	causeUncaptured = "not captured"
	causeChanged    = "changed elsewhere"
	causeUnknown    = "unknown"
)

const mendIt = "To write the source's row now, add --repair"

// flags names the job for another command.
func (t *table) flags() string {
	return "--site " + shellWord(t.job.Site.ID) + " --table " + shellWord(t.Name)
}

// reasons gives the causes, the one to act on first.
func (t *table) reasons(seen *sighting) []Reason {
	known := t.knowsSource(seen)
	if seen.sent && seen.row.Kind == "" {
		return slices.Concat(t.filtered(seen), t.rejected(seen), t.queued(seen), t.unseen(seen))
	}
	if known && seen.row.Kind == "" {
		return slices.Concat(t.filtered(seen), t.staleRejects(seen))
	}
	reasons := t.causes(seen)
	if reasons == nil && known {
		reasons = []Reason{t.unexplained(seen)}
	}
	return slices.Concat(reasons, t.filtered(seen), t.unasked(seen))
}

// isUnexplained reports whether the rows differ, and nothing that ccdgen knows of is the cause.
func (t *table) isUnexplained(seen *sighting) bool {
	return t.knowsSource(seen) && seen.row.Kind != "" && t.causes(seen) == nil
}

func (t *table) causes(seen *sighting) []Reason {
	reasons := slices.Concat(t.unread(seen), t.rejected(seen), t.bad(seen), t.waiting(seen), t.queued(seen))
	if reasons == nil {
		reasons = slices.Concat(t.incomplete(seen), t.unseen(seen), t.lacking(seen))
	}
	// Several may name the job's obstacle, or the lookup.
	var distinct []Reason
	for _, r := range reasons {
		if !slices.Contains(distinct, r) {
			distinct = append(distinct, r)
		}
	}
	return distinct
}

func (t *table) unread(seen *sighting) []Reason {
	switch {
	case seen.away != nil:
		return []Reason{{causeUnread, "The source's row could not be read: " + seen.away.Fault() + ".", cmp.Or(seen.away.Remedy, "Ask again")}}
	case seen.row.Locked:
		return []Reason{{causeLocked, "A program at the source holds a lock on the row.", ccd.LockRemedy}}
	}
	return nil
}

// unasked is for a site that has no database.
func (t *table) unasked(seen *sighting) []Reason {
	if t.link.Site().HasTables() || seen.sent || seen.away != nil {
		return nil
	}
	text := "The site only sends its changes, so its row cannot be read."
	if t.causes(seen) == nil {
		text += " Every change of this row that it has sent is applied."
	}
	return []Reason{{causeUnknown, text, "To compare the rows, give the site a database in deploy.yaml"}}
}

func (t *table) filtered(seen *sighting) []Reason {
	if !seen.row.Filtered {
		return nil
	}
	rule := "filter"
	if seen.row.Source == nil {
		rule = "list of members"
	}
	return []Reason{{causeFiltered, "The table's " + rule + " keeps this row out of MySQL.", "If it belongs there, change the " + rule + " in ccdgen.yaml"}}
}

func (t *table) rejected(seen *sighting) (reasons []Reason) {
	for _, r := range seen.rejects {
		why := &ccd.Problem{Column: r.Column, What: r.Reason}
		next := fmt.Sprintf("Correct the cause, then run: rejects retry %d", r.ID)
		if !t.link.Site().HasTables() {
			next = fmt.Sprintf("Have the row sent again, then run: rejects discard %d", r.ID)
		}
		reasons = append(reasons, Reason{causeRejected, fmt.Sprintf("A change of this row is stored as reject %d: %s.", r.ID, why.Fault()), next})
	}
	return reasons
}

func (t *table) staleRejects(seen *sighting) (reasons []Reason) {
	for i, r := range t.rejected(seen) {
		r.Next = fmt.Sprintf("The row is right now. To settle the reject, run: rejects retry %d", seen.rejects[i].ID)
		reasons = append(reasons, r)
	}
	return reasons
}

func (t *table) bad(seen *sighting) []Reason {
	bad := seen.row.Bad
	if bad == nil || seen.rejects != nil {
		return nil
	}
	return append([]Reason{{causeBad, "The source's row cannot be mapped: " + bad.Fault() + ".", bad.Remedy}}, t.obstacle(seen)...)
}

func (t *table) waiting(seen *sighting) []Reason {
	if seen.waiting == nil {
		return nil
	}
	own := &ccd.Progress{Tables: []*ccd.TableProgress{seen.progress.Table(t.Name)}}
	awaited := t.job.Spec.Awaited(own)
	next := "If this lasts, explain the parent row. This one is written when that is"
	switch {
	case seen.row.Lacking != nil:
		return slices.Concat(t.lacking(seen), t.obstacle(seen))
	case seen.row.Locked:
		return nil
	case own.AwaitsMySQL():
		next = hold.LockRemedy
	case own.Tables[0].Awaits == knot.Causes{Queued: true}:
		next = t.pollNow()
	case own.AwaitsLock():
		awaited = "a lock at the source to end"
		next = "The next poll writes it"
	case seen.row.Kind == ccd.Extra && t.knowsSource(seen):
		next = t.job.Spec.WaitRemedy("If this lasts, explain the rows that refer to this one. It goes when they have left it")
	}
	return append([]Reason{{causeWaiting, "The row waits for " + awaited + ".", next}}, t.obstacle(seen)...)
}

func (t *table) lacking(seen *sighting) []Reason {
	if seen.row.Lacking == nil {
		return nil
	}
	parents := strings.Join(seen.row.Lacking, " and ")
	return []Reason{{causeWaiting, "The row's lookup finds nothing in " + parents + ".", "See that " + parents + " has a row with its code, spelled exactly as at the source"}}
}

func (t *table) queued(seen *sighting) []Reason {
	entries := seen.ahead.Entries
	if len(entries) == 0 {
		return nil
	}
	text := "The site has " + progress.HowMany(len(entries), "change") + " of this row queued"
	if at := entries[0].At; at != (value.Timestamp{}) {
		text += ", since " + at.String() + " by its clock"
	}
	if seen.ahead.Applied {
		text += ". Some may be applied already, and only await their prune"
	}
	queued := Reason{Cause: causeQueued, Text: text + "."}
	obstacle := t.obstacle(seen)
	if obstacle == nil {
		queued.Next = t.pollNow()
	}
	return slices.Concat(obstacle, []Reason{queued}, t.lacking(seen))
}

func (t *table) pollNow() string {
	return "Wait for the job's next poll or, to poll now, run: run --once " + t.flags()
}

// obstacle says what keeps the job from its turns, if anything does.
func (t *table) obstacle(seen *sighting) []Reason {
	job := seen.job
	switch {
	case seen.progress.IsPaused():
		return []Reason{{string(monitor.Paused), "The job is paused.", "To go on, run: resume " + t.flags()}}
	case job.State == monitor.Quiet:
		return []Reason{{string(job.State), "The site is in its quiet hours.", t.pollNow()}}
	case job.State == monitor.Throttled:
		return []Reason{{string(job.State), "The job is throttled: " + job.Throttled + ".", "Wait, or mend the cause"}}
	case job.State.IsStuck():
		return []Reason{{string(job.State), "The job applies nothing: " + job.Error + ".", job.Remedy}}
	}
	return nil
}

// incomplete says why any of the table's rows may be wrong.
func (t *table) incomplete(seen *sighting) []Reason {
	part := seen.progress.Table(t.Name)
	listing := t.job.Spec.Tables[t.position]
	load := "For the whole table, run: load " + t.flags() + ". " + mendIt
	if !t.link.Site().HasTables() {
		load = "Give the site a database in deploy.yaml, and load it"
	}
	uncaptured := cmp.Or(seen.ahead.Uncaptured, seen.progress.CaptureFault())
	switch {
	case seen.job.State == monitor.NeedsRepair:
		return []Reason{{string(monitor.NeedsRepair), seen.job.Error + ".", seen.job.Remedy}}
	case part.Walk != nil && part.Walk.Reason == ccd.Load:
		return append(t.obstacle(seen), Reason{string(monitor.Loading), "A load of the table has not finished.", load})
	case part.Reconciling() || seen.ahead.Reconcile != "":
		return append(t.obstacle(seen), Reason{string(monitor.Reconciling), "A reconcile of the table is due, or under way.", t.pollNow()})
	case uncaptured != nil:
		return []Reason{{causeUncaptured, uncaptured.Fault() + ".", uncaptured.Remedy}}
	case part.Remapped(listing):
		return []Reason{{string(monitor.NotLoaded), "The table's rows were written under another mapping, or another key for its masks.", load}}
	case !part.IsLoaded(listing) && !t.scans():
		return []Reason{{string(monitor.NotLoaded), "The table was never loaded at this site, so MySQL has only the rows that changed since capture began.", load}}
	}
	return nil
}

func (t *table) scans() bool {
	_, scans := t.job.Spec.Capture.(interface{ Scans() })
	return scans
}

// unseen says why a change of the row could be on its way unnoticed.
func (t *table) unseen(seen *sighting) []Reason {
	r := Reason{Cause: causeUnknown, Next: t.pollNow()}
	switch {
	case t.scans():
		r.Cause = causeNotScanned
		r.Text = "One of the two rows has changed since the last scan. The next scan writes the source's."
	case t.link.Site().HidesRecords():
		r.Text = "The site's files or requests are not named in this deploy.yaml, so a change may be among them."
		r.Next = "Ask again with the deploy.yaml of run"
	case seen.blind != nil:
		r.Text = "The queue could not be read: " + seen.blind.Fault() + "."
		r.Next = cmp.Or(seen.blind.Remedy, "Ask again")
	case seen.ahead.Unread:
		r.Text = "More is queued than can be read at once, and a change of this row may be among it."
	case seen.ahead.Unnamed:
		r.Text = "A change is queued that does not show its row, and it may be of this one."
	default:
		return nil
	}
	obstacle := t.obstacle(seen)
	if obstacle != nil {
		r.Next = ""
	}
	return append(obstacle, r)
}

func (t *table) unexplained(seen *sighting) Reason {
	switch {
	case !seen.lasting:
		return Reason{causeUnknown, "The rows changed at every look.", "Ask again"}
	case seen.row.Foreign:
		return Reason{causeChanged, "No key of the source leads to this row, so another program has written it, or the row that it looked up is gone.", "To remove all such rows, run: verify --repair " + t.flags()}
	case t.link.Site().SendsRecords():
		return Reason{causeChanged, "No change of this row has arrived. Either the site has yet to send it, or MySQL's row was changed behind our back.", mendIt}
	}
	return Reason{causeChanged, "No change of this row is on its way. Either MySQL's row was changed behind our back, or capture has not recorded a change at the source.", mendIt}
}
