package sqlrep

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/internal/queue"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// feed is one set at one site. All that it must remember is in its receipts.
type feed struct {
	set
	tables    []*ccd.Table
	lacks     []string
	control   control
	handshake handshake
}

// reading is one mini-cycle.
type reading struct {
	*feed
	batch *ccd.Batch
	log   *merge
	limit ccd.Limit
	// from is the receipt at the start, and to what it becomes.
	from, to  *receipt
	capturing capturing
}

// Extract implements ccd.Feed.
func (f *feed) Extract(ctx context.Context, src ccd.Source, text []byte, limit ccd.Limit) (*ccd.Batch, error) {
	from, joined, err := f.readReceipt(text)
	if err != nil {
		return nil, err
	}
	b := &ccd.Batch{Order: ccd.Logged}
	c, err := f.lookAtCapture(ctx, src, b, from, limit.PairWait)
	if err != nil {
		return nil, err
	}
	noted := c.noteFirstStarts(from, joined)
	// The bound comes before the changes, and is one for all tables. Commits are written in
	// order, so every table is complete up to the newest that any has.
	e, err := f.measure(ctx, src, from.Position)
	if err != nil {
		return nil, err
	}
	if len(joined) > 0 {
		reconcile(b, ccd.Load, joined...)
	}
	if f.wentBack(from, e) {
		from = from.restarted(e.newest)
	}
	if e.newest <= value.Bytes(from.Position) {
		f.judge(b, from, e)
		f.followStarts(b, from, c)
		if b.Reconcile != "" || b.Prune || noted {
			b.Receipt, b.Note = from.encode(), from.note()
		}
		return b, nil
	}

	to := *from
	to.Members = slices.Clone(from.Members)
	r := &reading{feed: f, batch: b, limit: limit, from: from, to: &to, capturing: c, log: f.merge(src, value.Bytes(from.Position), e.newest, limit.Rows)}
	changes, open, err := r.read(ctx)
	if err != nil {
		return nil, err
	}
	if len(changes) > 0 && changes[0].Op != ccd.Refresh {
		b.Lag = queue.Age(changes[0].At, e.now)
	}
	if len(changes) > 0 && c.registrations == nil {
		b.Uncaptured = nil // the register cannot be read, but these show that Capture works
	}
	if b.Entries = r.accept(changes); open {
		b.Backlog, b.Next = 1, r.rest
		return b, nil
	}
	return b, r.finish(ctx)
}

// read gives as many whole transactions as the limit has room for. If the first
// is larger by itself, it gives the start of that one, and open is true.
func (r *reading) read(ctx context.Context) (changes []change, open bool, err error) {
	whole := 0 // the changes before the last transaction
	for {
		c, err := r.log.first(ctx)
		if err != nil || c == nil {
			return changes, false, err
		}
		next, n := &c.page[0], len(changes)
		if n > 0 && next.commit != changes[n-1].commit {
			whole = n
		}
		late := whole == n && n > 0 && r.limit.Span > 0 && next.At.Sub(changes[0].At) >= r.limit.Span
		switch {
		case !late && n < r.limit.Rows:
			changes = append(changes, c.take())
		case whole == 0:
			return changes, true, nil
		default:
			r.batch.Backlog = int64(n - whole)
			for _, c := range r.log.cursors {
				r.batch.Backlog += int64(len(c.page))
			}
			return changes[:whole], false, nil
		}
	}
}

// rest gives more of a transaction that is larger than the limit.
func (r *reading) rest(ctx context.Context) ([]ccd.Entry, error) {
	var entries []ccd.Entry
	for len(entries) < r.limit.Rows {
		c, err := r.log.first(ctx)
		if err != nil {
			return nil, err
		}
		if c == nil {
			r.batch.Backlog = 0
		}
		if c == nil || c.page[0].commit != value.Bytes(r.to.Position) {
			break
		}
		entries = append(entries, r.accept([]change{c.take()})...)
	}
	if len(entries) == 0 {
		return nil, r.finish(ctx)
	}
	return entries, nil
}

// accept puts changes into the receipt. It leaves out those that were applied
// before the log went back, which a history must not get twice.
func (r *reading) accept(changes []change) []ccd.Entry {
	entries := make([]ccd.Entry, 0, len(changes))
	var commit value.Bytes
	var at string
	for i, c := range changes {
		if c.commit != commit {
			commit, r.to.Position = c.commit, []byte(c.commit)
		}
		if c.At == (value.Timestamp{}) {
			at = ""
		} else if i == 0 || c.At != changes[i-1].At {
			at = c.At.Db2()
		}
		m := &r.to.Members[c.Table]
		r.to.Latest, m.Latest = max(r.to.Latest, at), max(m.Latest, at)
		if m.Last = r.to.Position; r.set[c.Table].Prune != nil {
			m.Unpruned += c.rows
		}
		// A full refresh replaces a CCD table's rows, and says nothing of those that are gone.
		if c.Op == ccd.Refresh && !slices.Contains(r.batch.ReconcileTables, c.Table) {
			reconcile(r.batch, ccd.Refreshed, c.Table)
		}
		if at == "" || at > m.Repeats || commit > value.Bytes(r.to.Until) {
			entries = append(entries, c.Entry)
		}
	}
	return entries
}

// finish makes the receipt. The log is measured again after the read, since it may have been pruned meanwhile.
func (r *reading) finish(ctx context.Context) error {
	b, to := r.batch, r.to
	if b.Backlog == 0 {
		// Commits of other sets' tables move the position too, so that it is not pruned from under a quiet set.
		to.Position = []byte(r.log.bound)
	}
	reached, err := r.measure(ctx, r.log.src, to.Position)
	if err != nil {
		return err
	}
	e, err := r.measure(ctx, r.log.src, r.from.Position)
	if err != nil {
		return err
	}
	if e.rewritten(r.from) {
		return &ccd.Problem{Class: ccd.Retry, What: "the log went back while it was read"}
	}
	r.judge(b, r.from, e)
	for i, m := range r.from.Members {
		if value.Bytes(m.Last) > value.Bytes(to.Members[i].Last) {
			to.Members[i].Last = m.Last
		}
		to.Members[i].Marker = reached.marker(i)
		b.Prune = b.Prune || to.Members[i].Unpruned > 0
	}
	if to.Until != nil && value.Bytes(to.Position) >= value.Bytes(to.Until) {
		reconcile(b, ccd.Gap)
		to.Until, b.Warning = nil, r.readAgain()
	}
	r.followStarts(b, to, r.capturing)
	to.Previous, to.Lost = r.from.Position, false
	b.Receipt, b.Note = to.encode(), to.note()
	b.Prune = b.Prune || r.set[0].Synchpoint != nil && len(to.Previous) > 0
	return nil
}

func (r *receipt) note() string {
	if len(r.Position) == 0 {
		return ""
	}
	return fmt.Sprintf("synchpoint %X", r.Position)
}

// Prune implements ccd.Feed.
func (f *feed) Prune(ctx context.Context, src ccd.Source, text []byte, resumed bool) (*ccd.Batch, error) {
	r, _, err := f.readReceipt(text)
	if err != nil {
		return nil, err
	}
	b := &ccd.Batch{Note: r.note()}
	upTo := func(position []byte) ccd.Args {
		return ccd.Args{Value: func(marker string, _ int) driver.Value {
			if marker == "latest" {
				return cmp.Or(r.Latest, "0001-01-01-00.00.00.000000")
			}
			return position
		}}
	}
	for i, c := range f.set {
		m := &r.Members[i]
		if m.Unpruned > 0 && c.Prune != nil {
			n, err := src.Exec(ctx, c.Prune, upTo(r.Position))
			if err != nil {
				return nil, err
			}
			if m.Last = nil; n > m.Unpruned || n < m.Unpruned && !resumed {
				reconcile(b, ccd.Gap, i)
				b.Warning = &ccd.Problem{
					Class: ccd.Alert, Table: m.Name,
					What:   fmt.Sprintf("a prune deleted %d rows where %d were applied, so the table is reconciled", n, m.Unpruned),
					Remedy: "Turn sqlrep.prune off if anything else reads or prunes the change table. If it has just been turned on, nothing is needed",
				}
			}
		}
		m.Unpruned = 0
	}
	if s := f.set[0].Synchpoint; s != nil && len(r.Previous) > 0 {
		n, err := src.Exec(ctx, s, upTo(r.Previous))
		if err != nil {
			return nil, err
		}
		if n == 0 {
			b.Warning = &ccd.Problem{
				Class: ccd.Alert, What: "IBMSNAP_PRUNE_SET has no row for the set, so Capture may prune changes that have not been read",
				Remedy: "Define a subscription set with this set's name and sqlrep.apply_qualifier",
			}
		}
	}
	if r.Signal {
		if err := f.signal(ctx, src); err != nil {
			return nil, err
		}
		r.Signal = false
	}
	b.Receipt = r.encode()
	return b, nil
}

// Settled implements ccd.Feed. No probe can tell whether a log has moved.
func (f *feed) Settled([]byte) bool { return false }
