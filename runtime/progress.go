package ccd

import (
	"slices"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Progress is a job's progress row. Every writer reads it before it reads the
// source, and commits only if Version is unchanged, adding one.
type Progress struct {
	Version int64  `json:"-"`
	Receipt []byte `json:"-"`
	// Unpruned is true from the commit of a receipt until its prune is confirmed.
	Unpruned bool `json:"-"`
	// Rewound is true if Version is below one that was seen before: MySQL has
	// been restored, and has lost changes that are pruned.
	Rewound bool `json:"-"`
	// FailedOver is true if that is because another server has taken over. Nobody is at hand then, so the repair starts by itself.
	FailedOver bool `json:"-"`
	// PassedTo names the tables that look up a code which has passed to another row since this was stored.
	PassedTo []string `json:"-"`

	// Paused stops the job until PausedUntil or, if that is zero, until it is resumed.
	Paused      bool      `json:"paused,omitempty"`
	PausedUntil time.Time `json:"paused_until,omitzero"`
	// Note is that of the batch whose receipt this is.
	Note string `json:"note,omitempty"`
	// Lacks holds the optional columns that the site lacked at the last commit.
	Lacks  []string         `json:"lacks,omitempty"`
	Tables []*TableProgress `json:"tables,omitempty"`
	// Claim is the stamp of the job's claim on its change tables, if it has one.
	Claim string `json:"claim,omitempty"`
	Tally Tally  `json:"tally,omitzero"`
	// Uncaptured is zero unless the last extract found that the site records none of a table's changes.
	Uncaptured Stop `json:"uncaptured,omitzero"`
}

// TableProgress is the part of Progress that belongs to one table.
type TableProgress struct {
	Name string `json:"name"`
	// Mapping is the one that the rows are written under. It is zero if an older
	// program stored the row. MappingChanged is true unless it is the first.
	Mapping        Mapping `json:"mapping,omitzero"`
	MappingChanged bool    `json:"mapping_changed,omitempty"`
	// Loaded is true once a reconcile under that mapping has finished, or has been shown not to be needed.
	Loaded bool `json:"loaded,omitempty"`
	// NeedsRepair is true from when MySQL is found to have gone back in time until a reconcile finishes.
	NeedsRepair bool `json:"needs_repair,omitempty"`
	// Wary is true from the start of a reconcile or a reject's retry until the queue
	// is next found empty after it. Both write the source's current rows, which may be
	// newer than changes that are still queued, so meanwhile every vacated key is re-read.
	Wary bool `json:"wary,omitempty"`
	// Waiting counts the keys with that note.
	Waiting int64 `json:"waiting,omitempty"`
	// Awaits says why, of a table with lookups.
	Awaits knot.Causes `json:"awaits,omitzero"`
	// Locked is true while some of those may wait for a lock at the source, and Unread if a reconcile has passed them over.
	Locked bool `json:"locked,omitempty"`
	Unread bool `json:"unread,omitempty"`
	// Unpaired is true while keys wait that an older program noted, without saying which were key changes.
	Unpaired bool  `json:"unpaired,omitempty"`
	Walk     *Walk `json:"walk,omitempty"`
	Doubt    Doubt `json:"doubt,omitzero"`
	Room     Room  `json:"room,omitempty"`
	// Narrowed is true while changes from before a column was narrowed may be queued.
	Narrowed bool `json:"narrowed,omitempty"`
	// Numbering is the one that the rows are written under.
	Numbering Numbering `json:"numbering,omitzero"`
	// Again is true if another reconcile is to follow the one under way.
	Again bool `json:"again,omitempty"`
	// Passed stands for the last codes that have passed between the rows that it looks up, of those that it has taken up.
	Passed string `json:"passed,omitempty"`
	// GivenUp stands for the codes that those rows had given up when a change last failed to find its row.
	GivenUp string `json:"given_up,omitempty"`
	// Stopped is set while the table has stopped alone. Its reconcile waits meanwhile.
	Stopped *Stop `json:"stopped,omitempty"`
	// Listed is true if the table's source is listed several times. An older program drops it, which shows that one has run.
	Listed bool `json:"listed,omitempty"`
}

// Walk is the state of a reconcile: first the source's rows are written, and
// then the target's keys are swept.
type Walk struct {
	Reason Reason `json:"reason"`
	// Started is set by the first chunk, with Fresh if the target had no rows to sweep.
	Started  bool `json:"started,omitempty"`
	Fresh    bool `json:"fresh,omitempty"`
	Sweeping bool `json:"sweeping,omitempty"`
	// Cursor is the last key done, in the order of the side that is being read.
	Cursor value.Image `json:"cursor,omitempty"`
	// Held counts the target's rows at the start.
	Held int64 `json:"held,omitempty"`
	// Rows counts the source rows read, and Filtered those of them that the filter keeps out.
	Rows     int64 `json:"rows,omitempty"`
	Filtered int64 `json:"filtered,omitempty"`
	// Differed is true once a scan has found a row that MySQL does not have as it is.
	Differed bool `json:"differed,omitempty"`
	// Approved lets the sweep delete any share of the rows.
	Approved bool `json:"approved,omitempty"`
	// Rate, if not zero, is the most rows a second that any process reads.
	Rate int `json:"rate,omitempty"`
	// Repairs is true if it makes up for a failover, whatever else has started it again since.
	Repairs bool `json:"repairs,omitempty"`
}

// Reason is why a reconcile was started.
type Reason string

// The reasons for a reconcile.
const (
	Cleared   Reason = "clear"
	Refreshed Reason = "refresh"
	LoneImage Reason = "lone image"
	Gap       Reason = "gap"
	Switched  Reason = "new column"
	Remapped  Reason = "change of mapping"
	Load      Reason = "load"
	Repair    Reason = "repair"
	// Renumbered is for a table whose records may have moved to other numbers or members.
	Renumbered Reason = "renumbering"
	// Scan writes only the rows that differ.
	Scan Reason = "scan"

	failover Reason = "failover"
)

// IsPaused reports whether an operator has the job paused now.
func (p *Progress) IsPaused() bool {
	return p.Paused && (p.PausedUntil.IsZero() || time.Now().Before(p.PausedUntil))
}

// Table gives the named table's part, which it adds if need be.
func (p *Progress) Table(name string) *TableProgress {
	for _, t := range p.Tables {
		if t.Name == name {
			return t
		}
	}
	p.Tables = append(p.Tables, &TableProgress{Name: name})
	return p.Tables[len(p.Tables)-1]
}

// Reconcile starts a reconcile from the beginning, in place of any under way.
func (t *TableProgress) Reconcile(why Reason) {
	restarted := &Walk{Reason: why}
	if t.Walk != nil {
		restarted.Rate = t.Walk.Rate
		restarted.Repairs = t.Walk.Repairs
		restarted.Held = max(t.Walk.Held, t.Walk.Rows-t.Walk.Filtered)
	}
	// A clear stays the cause of its deletes, and a load stays a load.
	if t.Walk != nil && why == Renumbered {
		restarted.Reason = t.Walk.Reason
	}
	t.Walk = restarted
	t.Wary = true
	t.Doubt.Owed = false
	t.Again = false
}

// AwaitsRepair reports whether the table needs a repair that nothing has started by itself.
func (t *TableProgress) AwaitsRepair() bool {
	return t.NeedsRepair && (t.Walk == nil || !t.Walk.Repairs)
}

// awaitsFailoverRepair is true if a reconcile is about to make up for all that the table lacks.
func (t *TableProgress) awaitsFailoverRepair() bool {
	return t.Walk != nil && t.Walk.Reason == failover && !t.Walk.Started
}

// IsUnread reports whether a reconcile has yet to read rows that were locked. The table is not loaded until it has.
func (t *TableProgress) IsUnread() bool { return t.Unread && t.Waiting > 0 }

// Reconciling reports whether a reconcile is under way or owed.
func (t *TableProgress) Reconciling() bool { return t.Walk != nil || t.Doubt.Owed }

// receive takes a batch's receipt, if it has one.
func (p *Progress) receive(b *Batch) {
	if b.Receipt == nil {
		return
	}
	p.Receipt = b.Receipt
	p.Unpruned = b.Prune
	p.Note = b.Note
}

// hasWritten reports whether the job may have put a row into MySQL.
func (p *Progress) hasWritten() bool {
	return len(p.Receipt) > 0 || slices.ContainsFunc(p.Tables, func(t *TableProgress) bool {
		return t.Loaded || t.Walk != nil && t.Walk.Started
	})
}
