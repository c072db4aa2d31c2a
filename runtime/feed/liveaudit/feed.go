package liveaudit

import (
	"cmp"
	"context"
	"database/sql/driver"
	"slices"
	"strings"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/internal/queue"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// sequenceField stands for the identity column among the columns that a site lacks.
const sequenceField = "sequence"

// ChangeTables implements ccd.Capture.
func (c *Capture) ChangeTables(tables []*ccd.Table) []ccd.SourceTable {
	t := ccd.SourceTable{Library: c.Library, Name: c.Table, Columns: slices.Clone(tables[0].Source.Columns)}
	if at := t.Position(ccd.RecordNumber); at >= 0 {
		t.Columns[at].Name = c.RecordNumber
	}
	if at := t.Position(ccd.MemberName); at >= 0 {
		t.Columns[at].Name = c.Member
	}
	t.Columns = append(t.Columns, ccd.Column{Name: c.Timestamp}, ccd.Column{Name: c.EntryType})
	if c.BySequence != nil {
		t.Columns = append(t.Columns, ccd.Column{Name: c.Sequence, Field: sequenceField, Optional: c.ByTimestamp != nil})
	}
	return []ccd.SourceTable{t}
}

// Statements implements ccd.Capture.
func (c *Capture) Statements(lacks []string) []*ccd.Statement {
	if s := c.BySequence; c.hasSequence(lacks) {
		return []*ccd.Statement{s.Bound, s.Extract, s.Prune}
	}
	t := c.ByTimestamp
	return []*ccd.Statement{t.Bound, t.Extract, t.Count, t.Prune}
}

func (c *Capture) hasSequence(lacks []string) bool {
	return c.BySequence != nil && !slices.Contains(lacks, sequenceField)
}

// Open implements ccd.Capture.
func (c *Capture) Open(tables []*ccd.Table, lacks []string) ccd.Feed {
	return &feed{Capture: c, table: tables[0], lacks: lacks, keyAt: tables[0].Source.KeyColumns()}
}

// feed is one site's change table. What it remembers outside its receipts only
// saves time, and may be lost at any moment.
type feed struct {
	*Capture
	table *ccd.Table
	lacks []string
	keyAt []int

	// unpairedSince is when an image was first seen waiting for its partner.
	unpairedSince time.Time
	// loneSince is the same, by tag, for the images that are left in a timestamp-only table.
	loneSince map[string]time.Time
	// cursor is the last RRN read in this pass over a timestamp-only table, and
	// nextCursor what it becomes once the batch in hand is pruned.
	cursor, nextCursor int64
	// asked is when the catalog last showed the table without a journal, and file its system name.
	asked time.Time
	file  string
}

// Extract implements ccd.Feed.
func (f *feed) Extract(ctx context.Context, src ccd.Source, stored []byte, limit ccd.Limit) (*ccd.Batch, error) {
	return f.ExtractUpTo(ctx, src, stored, limit, nil, false)
}

// ExtractUpTo is Extract with the row of BySequence.Bound, unless that is nil. If kept, the rows of stored are still queued.
func (f *feed) ExtractUpTo(ctx context.Context, src ccd.Source, stored []byte, limit ccd.Limit, head value.Image, kept bool) (*ccd.Batch, error) {
	last, err := readReceipt(stored)
	if err != nil {
		return nil, err
	}
	var b *ccd.Batch
	j := journaling{ended: last.Ended}
	switch {
	case f.hasSequence(f.lacks) && kept:
		b, err = f.extractBySequence(ctx, src, last.Taken, &j, limit, head)
	case f.hasSequence(f.lacks):
		b, err = f.extractBySequence(ctx, src, queue.Taken{}, &j, limit, head)
	default:
		b, err = f.extractByTimestamp(ctx, src, last, &j, limit)
	}
	if err != nil {
		return nil, err
	}
	return b, f.reportJournaling(ctx, src, b, last, j)
}

// Prune implements ccd.Feed.
func (f *feed) Prune(ctx context.Context, src ccd.Source, stored []byte, resumed bool) (*ccd.Batch, error) {
	r, err := readReceipt(stored)
	if err != nil {
		return nil, err
	}
	b, err := f.prune(ctx, src, r, resumed)
	if err != nil || r.Ended == "" {
		return b, err
	}
	return b, setEnded(b, r.Ended)
}

func (f *feed) prune(ctx context.Context, src ccd.Source, r receipt, resumed bool) (*ccd.Batch, error) {
	switch {
	case len(r.Runs) > 0 && f.hasSequence(f.lacks):
		return f.pruneRuns(ctx, src, r, resumed)
	case len(r.Tags) > 0 && f.ByTimestamp != nil:
		return f.pruneTags(ctx, src, r, resumed)
	}
	// The receipt is of a form that this table no longer has. Its rows are
	// applied again, and the reconcile mends what that may disturb.
	return &ccd.Batch{Receipt: receipt{Unsure: true}.encode(), Reconcile: ccd.Gap}, nil
}

// Settled implements ccd.Feed.
func (f *feed) Settled(stored []byte) bool {
	r, err := readReceipt(stored)
	return err == nil && r.even()
}

// waited reports whether an unpaired image has had its time.
func (f *feed) waited(limit ccd.Limit) bool {
	if f.unpairedSince.IsZero() {
		f.unpairedSince = time.Now()
	}
	return time.Since(f.unpairedSince) >= limit.PairWait
}

// kind is what an entry type means.
type kind uint8

const (
	unknown kind = iota
	inserted
	refreshed
	deleted
	before
	after
	// restored is an after image that may stand alone, for a delete that was rolled back.
	restored
	cleared
	refreshing
	renumbered
	journalEnded
	journalStarted
	noChange
)

func (f *feed) kindOf(cell value.Cell) (kind, string) {
	code := strings.TrimRight(cell.Text, " ")
	meaning := code
	if i := slices.IndexFunc(f.Codes, func(c Code) bool { return c.Site == code }); i >= 0 {
		meaning = f.Codes[i].IBM
	}
	switch meaning {
	case "PT", "PX":
		return inserted, code
	case "RR", "FI":
		return refreshed, code
	case "DL", "DR", "FD":
		return deleted, code
	case "UB", "BR":
		return before, code
	case "UP":
		return after, code
	case "UR":
		return restored, code
	case "CR", "MD", "AY", "AZ", "RC", "RZ":
		// The last four enclose journaled changes that were applied or removed, which have no rows of their own.
		return cleared, code
	case "RS":
		return refreshing, code
	case "RG":
		if f.table.Source.Has(ccd.RecordNumber) {
			return renumbered, code
		}
		return noChange, code
	case "EJ":
		return journalEnded, code
	case "JM":
		return journalStarted, code
	case "FB", "FP", "RE":
		return noChange, code
	}
	return unknown, code
}

// inReplicated gives a row's kind. An event of a member that is not replicated is none of the table's. It stands as
// a change of that member, which is passed over like any other, and shows that a member has had that name.
func (f *feed) inReplicated(k kind, image value.Image) kind {
	isEvent := k == cleared || k == refreshing || k == renumbered || k == journalEnded
	if isEvent && f.table.Source.LeavesOut(&ccd.Entry{Before: image}) {
		return deleted
	}
	return k
}

// addSingle adds to a batch what one row means when it has no partner. e has the row as After.
func addSingle(b *ccd.Batch, k kind, e ccd.Entry) {
	switch k {
	case inserted, restored:
		e.Op = ccd.Insert
	case refreshed, after:
		e.Op = ccd.Refresh
	case deleted, before:
		e.Op, e.Before, e.After = ccd.Delete, e.After, nil
	case unknown:
		e.Op = ccd.Unknown
	case cleared:
		b.Reconcile = ccd.Cleared
	case refreshing:
		b.Reconcile = ccd.Refreshed
	case renumbered:
		b.Reconcile = cmp.Or(b.Reconcile, ccd.Renumbered)
	case journalEnded:
		b.Reconcile = cmp.Or(b.Reconcile, ccd.Gap)
	}
	if e.Op != "" {
		b.Entries = append(b.Entries, e)
	}
}

func noteLoneImage(b *ccd.Batch) {
	if b.Reconcile == "" {
		b.Reconcile = ccd.LoneImage
	}
	b.Warning = &ccd.Problem{
		Class:  ccd.Notice,
		What:   "an update has only one of its two images, so the table is reconciled",
		Remedy: "If this recurs, journal the table with IMAGES(*BOTH)",
	}
}

// noteMissing records that a prune did not find every row that was applied.
// Whoever removed those may have removed rows that were never read.
func noteMissing(b *ccd.Batch) {
	b.Reconcile = ccd.Gap
	b.Warning = &ccd.Problem{
		Class:  ccd.Alert,
		What:   "rows left the change table before they were pruned, so the table is reconciled",
		Remedy: "Stop any second consumer that prunes it, such as DataStage. If it was re-created or reorganized, nothing is needed",
	}
}

// timestampOf reads an audit timestamp.
func (f *feed) timestampOf(cell value.Cell) (value.Timestamp, error) {
	t, err := value.ParseTimestamp(cell.Text)
	if err != nil {
		return t, &ccd.Problem{
			Class: ccd.Schema, Column: f.Timestamp, What: "a change row has no valid timestamp",
			Remedy: "Map &TIMSTAMP to this column in IBM CDC, and fill it in the rows that lack it",
		}
	}
	return t, nil
}

// numbers binds a to the marker named first, and b to the other.
func (f *feed) numbers(first string, a, b int64) ccd.Args {
	return ccd.Args{Lacks: f.lacks, Value: func(marker string, _ int) driver.Value {
		if marker == first {
			return a
		}
		return b
	}}
}

func (f *feed) unwrap(image value.Image) error {
	return ibmi.Unwrap(&f.table.Source, f.lacks, f.table.Source.Columns, image)
}
