package ccd

import (
	"context"
	"time"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// Store keeps the progress of jobs in the target database.
type Store interface {
	Reader
	// Progress reads the progress rows of some of a site's jobs. A job that has
	// none is at version 0.
	Progress(ctx context.Context, site string, jobs ...string) ([]*Progress, error)
	// Drift compares a table with what it was at generation.
	Drift(ctx context.Context, t *Table) (warning *Problem, err error)
	// Begin locks the row. It fails with class Stale unless the row is still at
	// likely.Version. If the rest of likely is what is then committed, that spares a statement.
	Begin(ctx context.Context, site, job string, likely *Progress) (Tx, error)
}

// Reader reads the target database.
type Reader interface {
	// Query calls each with every row. The image is each's to keep.
	Query(ctx context.Context, sql []byte, each func(value.Image) error) error
	// MaxStatement is the size in bytes that a statement may have.
	MaxStatement() int
}

// Tx is a transaction that holds one job's progress row. After an error of
// class Data, Conflict or Early only the statement has been undone.
type Tx interface {
	Reader
	Exec(ctx context.Context, sql []byte) error
	// Load runs a LOAD DATA statement, whose markers are :file and :site, on the
	// lines that data gives. It reports false, and has changed nothing, unless the
	// server allows it and takes each of the rows as it is.
	Load(ctx context.Context, s *Statement, site *Site, rows int, data func() []byte) (bool, error)
	// Merge is Load for rows that the table may hold.
	Merge(ctx context.Context, m *Merge, site *Site, rows int, data func() []byte) (bool, error)

	// Noted reports for each key whether it has the note.
	Noted(ctx context.Context, table string, note Note, keys []value.Image) ([]bool, error)
	// Notes gives up to limit keys that have the note, in a fixed order, after the key given.
	Notes(ctx context.Context, table string, note Note, after value.Image, limit int) ([]value.Image, error)
	// SetNotes adds the note to some keys and removes it from others. It gives
	// the change in the number of keys that have it.
	SetNotes(ctx context.Context, table string, note Note, add, remove []value.Image) (int64, error)
	// Reject stores an entry whole.
	Reject(ctx context.Context, t *Table, e *Entry, why *Problem) error
	// KeepRolledBack stores an entry of a transaction that the source rolled back.
	KeepRolledBack(ctx context.Context, t *Table, e *Entry) error
	// DropReject removes a stored reject.
	DropReject(ctx context.Context, id int64) error

	// Commit makes the writes and p durable together, unless one of the tables
	// has drifted. After an error, they may or may not be.
	Commit(ctx context.Context, p *Progress, written []*Table) error
	// Rollback does nothing after Commit.
	Rollback()
}

// Merge is the statements that write rows by way of a temporary table.
type Merge struct {
	// Create makes that table, Load fills it and Drop removes it.
	Create, Load, Drop *Statement
	// Update writes its rows over those with their keys, and Insert adds the others.
	Update, Insert *Statement
}

// Note is something that is remembered about a key.
type Note string

const (
	// Marked keys were written over while, in mid-statement, the source may have had two rows there.
	Marked Note = "marked"
	// Waiting keys break a foreign key until another job catches up.
	Waiting Note = "waiting"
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

	// Paused stops the job until PausedUntil or, if that is zero, until it is resumed.
	Paused      bool      `json:"paused,omitempty"`
	PausedUntil time.Time `json:"paused_until,omitzero"`
	// Note is that of the batch whose receipt this is.
	Note string `json:"note,omitempty"`
	// Lacks holds the optional columns that the site lacked at the last commit.
	Lacks  []string         `json:"lacks,omitempty"`
	Tables []*TableProgress `json:"tables,omitempty"`
}

// TableProgress is the part of Progress that belongs to one table.
type TableProgress struct {
	Name string `json:"name"`
	// Loaded is true once a walk has finished.
	Loaded bool `json:"loaded,omitempty"`
	// NeedsRepair is true from when MySQL is found to have gone back in time until a walk finishes.
	NeedsRepair bool `json:"needs_repair,omitempty"`
	// Wary is true from the start of a walk or a reject's retry until the queue
	// is next found empty after it. They write the future of queued changes, so
	// meanwhile every vacated key is re-read.
	Wary bool `json:"wary,omitempty"`
	// Waiting counts the keys with that note.
	Waiting int64 `json:"waiting,omitempty"`
	Walk    *Walk `json:"walk,omitempty"`
}

// Walk is the state of a reconcile: first the source's rows are written, and
// then the target's keys are swept.
type Walk struct {
	Reason Reason `json:"reason"`
	// Started is set by the first chunk, with Fresh if the target had no rows to sweep.
	Started  bool `json:"started,omitempty"`
	Fresh    bool `json:"fresh,omitempty"`
	Sweeping bool `json:"sweeping,omitempty"`
	// Cursor is the last key done, in the order of the side that is being walked.
	Cursor value.Image `json:"cursor,omitempty"`
	// Held counts the target's rows at the start.
	Held int64 `json:"held,omitempty"`
	// Rows counts the source rows walked, and Filtered those of them that the filter keeps out.
	Rows     int64 `json:"rows,omitempty"`
	Filtered int64 `json:"filtered,omitempty"`
	// Approved lets the sweep delete any share of the rows.
	Approved bool `json:"approved,omitempty"`
	// Rate, if not zero, is the most rows a second that any process walks.
	Rate int `json:"rate,omitempty"`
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
	Load      Reason = "load"
	Repair    Reason = "repair"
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

// Reconcile starts a walk from the beginning, in place of any under way.
func (t *TableProgress) Reconcile(why Reason) {
	walk := &Walk{Reason: why}
	if t.Walk != nil {
		walk.Rate = t.Walk.Rate
	}
	t.Walk, t.Wary = walk, true
}
