package ccd

import (
	"context"
	"database/sql/driver"
	"time"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// Source is a connection to one site.
type Source interface {
	// Query calls each with every row. The image is each's to keep.
	Query(ctx context.Context, s *Statement, args Args, each func(value.Image) error) error
	// Exec gives the number of rows that the statement changed.
	Exec(ctx context.Context, s *Statement, args Args) (int64, error)
	// Library gives the site's name for a library, both as the catalog spells them.
	Library(name string) string
	// Subscriber is the name by which a site that serves several deployments knows this one.
	Subscriber() string
	// Reread calls each with the present image of every key that the table has.
	// It passes over those that are locked, and then ends with an error that names them.
	Reread(ctx context.Context, t *Table, lacks []string, keys []value.Image, each func(value.Image) error) error
}

// Args are the values of a source statement.
type Args struct {
	// Items is the length of its list.
	Items int
	Value func(marker string, item int) driver.Value
	// Lacks is as in Filling.
	Lacks []string
	// Member is the one that a statement of a table with UseMember is about.
	Member string
	// Ending is as in Filling.
	Ending string
	// Journal names the one that the statement displays, if any. Such statements are spaced out.
	Journal string
}

// Capture is the generated description of a feed.
type Capture interface {
	// ChangeTables describes what the feed reads at a site, for finding drift.
	ChangeTables(tables []*Table) []SourceTable
	// Statements gives every statement that the feed sends to a site.
	Statements(lacks []string) []*Statement
	// Open makes the feed of one site. It does no I/O.
	Open(tables []*Table, lacks []string) Feed
}

// Feed yields one site's changes. Only the feed can read its receipts; before
// the first batch, the receipt is empty.
type Feed interface {
	// Extract reads the next batch. It changes nothing at the source.
	Extract(ctx context.Context, src Source, receipt []byte, limit Limit) (*Batch, error)
	// Prune removes exactly the rows of a receipt that has been committed.
	// With resumed, an earlier prune of it may have removed any of them. The
	// result is committed as the confirmation.
	Prune(ctx context.Context, src Source, receipt []byte, resumed bool) (*Batch, error)
	// Settled reports whether, after this receipt, an empty queue means that
	// there is nothing to do.
	Settled(receipt []byte) bool
}

// Limit bounds a mini-cycle.
type Limit struct {
	Rows int
	// Span is the most source time that a batch covers, or zero.
	Span time.Duration
	// PairWait is how long a before image at the end of a queue waits for its after image.
	PairWait time.Duration
}

// Batch is what one transaction makes durable.
type Batch struct {
	Entries []Entry
	Order   Order
	// Next, if not nil, gives further entries for the same transaction until it
	// gives none, so that a batch can be larger than memory. It may change the
	// fields below, which are read after it.
	Next func(ctx context.Context) ([]Entry, error)
	// Receipt is committed with the entries. If it is nil, there is nothing to commit.
	Receipt []byte
	// Prune is true if the receipt names rows to remove from the source.
	Prune bool
	// Reconcile is set if the entries alone may leave the target wrong.
	Reconcile Reason
	// ReconcileTables keeps it to some positions in Spec.Captured. Empty is all.
	ReconcileTables []int
	// Note is what status says of the receipt, such as the oldest log still needed.
	Note string
	// Warning is for the operator.
	Warning *Problem
	// Stopped holds the fault of each table that has stopped alone, whose changes the batch may have passed over.
	Stopped []*Problem
	// Uncaptured is set in each extract for as long as the site records none of a table's changes.
	Uncaptured *Problem

	// Numbers is zero unless the queue numbers its rows one by one. A confirmation has only Rows, those that its prune deleted.
	Numbers Numbers
	// Backlog estimates the rows left in the queue. It is zero only if none was seen.
	Backlog int64
	// Pairing is true if all that is left is an image that waits for its partner, or is Unwritten.
	Pairing bool
	// Unwritten is true if the source may hold changes that no read returns yet, as a journal's cache does.
	Unwritten bool
	// AsOf, if not zero, is the time up to which a Backlog of zero holds. Later changes may be unwritten.
	AsOf time.Time
	// Lag is the age of the batch's first change, by the source's clock.
	Lag time.Duration
}

// Order says how far a batch's entries can be trusted.
type Order uint8

const (
	// Ordered entries are in the source's order.
	Ordered Order = iota
	// Logged entries are Ordered, and whole source transactions. A re-read could
	// show part of a later one, so only marked keys are re-read.
	Logged
	// Unsourced entries are Ordered, and have no source to ask. A marked row is kept instead.
	Unsourced
	// Unordered entries are in a guessed order, so a key in more than one is re-read.
	Unordered
	// Current entries have just been read from the application table.
	Current
	// Sweep entries name keys that the target holds, in its own text. Those
	// that the source lacks are deleted.
	Sweep
)

// InOrder reports whether entries are the source's changes, each once and in its order.
func (o Order) InOrder() bool { return o <= Unsourced }

// Entry is one change as raw images, each with a cell for every column.
type Entry struct {
	// Table is a position in Spec.Captured as a feed gives it, and in Spec.Tables after Spec.ForListings.
	Table         int
	Op            Op
	Before, After value.Image
	// WholeBefore is true if all of Before is sure to be filled, and not only the key.
	WholeBefore bool
	// RolledBack entries reach no shape. They are only kept, for audit.
	RolledBack bool
	// Doubt asks for the entry's keys to be re-read from the application table.
	// If it is a DoubtKey, After may name the key to which its row is thought to have moved.
	Doubt bool
	// KeyOnly is true if After holds only the key, and the rest has to be re-read. A history cannot take that.
	KeyOnly bool
	// Code is the source's entry type. An Unknown entry always has it.
	Code string
	// Why, if not nil, says why an Unknown entry cannot be applied.
	Why *Problem

	// At is when the change was made, and Sequence its number in the feed. Both
	// are zero for a row that was read from the application table.
	At       value.Timestamp
	Sequence int64
	// Origin is nil if the feed knows no more.
	Origin *Origin
}

// Origin is what a log knows of a change. Any field may be empty.
type Origin struct {
	Transaction, User string
	// Commit and Intent are the log positions of the commit and of the change. They sort as bytes.
	Commit, Intent value.Bytes
	// File and Line say where the change stands, for the message of a bad row.
	File string
	Line int
}

// Op is the kind of a change.
type Op string

// The kinds of change. Their texts are stored in rejects.
const (
	Insert  Op = "insert"
	Update  Op = "update"
	Delete  Op = "delete"
	Refresh Op = "refresh" // an upsert that says nothing of what was there before
	Unknown Op = "unknown" // stops the job
)

// Change is a decoded Entry. Two keys are the same key exactly if they are ==.
type Change[K, R comparable] struct {
	Op Op
	// Old is the key before, for Update and Delete; Key and Row are the state after.
	Old, Key K
	Row      *R
	Doubt    bool
	Entry    *Entry
}

// DoubtKey is the entry that has the given key re-read.
func DoubtKey(t *Table, key value.Image) Entry {
	before := make(value.Image, len(t.Source.Columns))
	for i, c := range t.Source.Columns {
		before[i].Null = true
		if c.Key > 0 {
			before[i] = key[c.Key-1]
		}
	}
	return Entry{Op: Delete, Before: before, Doubt: true}
}
