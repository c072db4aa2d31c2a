package ccd

import (
	"context"
	"sync"

	"github.com/ccdgen/ccdgen/runtime/internal/hold"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Shape applies one table's changes to MySQL.
type Shape interface {
	// Apply writes the entries in w's transaction.
	Apply(ctx context.Context, w *Work, order Order, entries []Entry) error
}

// Copy is a Shape that can be compared with its source, and so loaded,
// verified and repaired. Its methods write nothing.
type Copy interface {
	Shape
	// Rows counts the site's rows.
	Rows(ctx context.Context, w *Work) (int64, error)
	// Keys gives up to limit of the site's keys, in MySQL's order and text: the
	// first ones, or those after the cursor, which is such a key.
	Keys(ctx context.Context, w *Work, cursor value.Image, limit int) ([]value.Image, error)
	// Compare gives the keys that Apply would have to change, for Current,
	// Sweep or doubted entries.
	Compare(ctx context.Context, w *Work, order Order, entries []Entry) ([]Difference, error)
}

// Difference is a key on which source and target disagree.
type Difference struct {
	Kind DifferenceKind
	Key  value.Image
	// Foreign is true of a key in MySQL that no source key gives, as '042' for a number.
	// Key is then in MySQL's spelling, by which the source would find another row.
	Foreign bool
	// Columns names the MySQL columns that differ, or the source column that cannot be read.
	Columns []string
	// State changes whenever either side's row does.
	State uint64
	// Again is the entry that compares the key afresh, under the same Order.
	Again Entry
}

// DifferenceKind says how the two sides disagree.
type DifferenceKind string

// The kinds of difference, from MySQL's side.
const (
	Missing    DifferenceKind = "missing"
	Extra      DifferenceKind = "extra"
	Different  DifferenceKind = "different"
	Unreadable DifferenceKind = "unreadable"
	// Locked is of a key whose row could not be compared, since another job at the source holds it.
	Locked DifferenceKind = "locked"
)

// Work is what a Shape has at hand for one table of one site.
type Work struct {
	Site   *Site
	Table  *Table
	Source Source
	// Lacks holds the fields of the optional columns that the site lacks.
	Lacks []string
	// Target is Tx, where there is one.
	Target Reader
	Tx     Tx
	// Progress is the table's part of the progress that Tx will commit.
	Progress *TableProgress
	// Reject is given each entry that cannot be applied. If it returns nil, the
	// entry has been stored, and the shape goes on without it. A Notice is always stored.
	Reject func(ctx context.Context, e *Entry, why *Problem) error
	// AskAgain is true if a bad row is about to stop the job. The shape then asks
	// the source whether the row has been corrected, before it gives it to Reject.
	AskAgain bool
	// Unsourced is true if the job's changes are records, whose reader may have no source to ask.
	Unsourced bool
	// Share, if not nil, gives the source's rows after a cursor of Table.Shared, and the next cursor.
	// It calls read for them unless another listing has just done so.
	Share func(cursor value.Image, read func() ([]Entry, value.Image, error)) ([]Entry, value.Image, error)
	// FirstCopy is true of a reconcile's rows if the target had none when that began.
	FirstCopy bool
	// Yield says what becomes of a change whose row another session in MySQL holds.
	Yield hold.Yield
	// Queued, if not nil, gives the table's changes that are still queued, and whether those are all. It leaves them there.
	Queued func(ctx context.Context) (entries []Entry, all bool)

	waits *siteWaits
}

// Site is one source machine.
type Site struct {
	ID string
	// Literal is the value of the site column, in MySQL's SQL.
	Literal []byte

	// known holds what this process has learned of each table there. It is no sync.Map,
	// whose generic code Go would compile again in each table's package.
	mu    sync.Mutex
	known map[*Table]knownTable
}

// knownTable is what a process has learned of a table at one site.
type knownTable struct {
	// mapped is true once it has seen the table's mapping in the site's progress.
	mapped bool
	// room is empty until the site has been inspected.
	room Room
}

func (s *Site) knows(table *Table) knownTable {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.known[table]
}

func (s *Site) learn(table *Table, change func(*knownTable)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known == nil {
		s.known = map[*Table]knownTable{}
	}
	known := s.known[table]
	change(&known)
	s.known[table] = known
}
