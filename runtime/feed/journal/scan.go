package journal

import (
	"cmp"
	"context"
	"slices"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// readsPerBatch bounds a turn on a journal that is busy with other tables.
const readsPerBatch = 16

// scan makes one batch. It moves receipt on as it reads.
type scan struct {
	*feed
	src     ccd.Source
	chain   chain
	now     value.Timestamp
	started time.Time
	limit   ccd.Limit
	receipt *receipt
	batch   *ccd.Batch

	// place is the last that has been read.
	place int64
	// unchecked is true until the entry at the receipt's position has been compared with its stamp.
	unchecked bool
	// short is as in cursor.
	short bool
	// latest is the last entry that was passed.
	latest *entry
	// used counts the entries read, and those to be read again, against the limit.
	used  int
	first value.Timestamp
	// ready is what to apply after batch.Entries, in order.
	ready []part
	// unsure is of the change that is being decoded.
	unsure unsure
}

// part is a transaction that is read again, and the changes that follow it.
type part struct {
	replay *replay
	then   []ccd.Entry
}

func (s *scan) cursor(first, last, cycle int64) *cursor {
	return &cursor{feed: s.feed, src: s.src, chain: s.chain, next: first, end: last, cycle: cycle}
}

// run reads up to the end that the chain had, or until the batch is full.
func (s *scan) run(ctx context.Context) error {
	c := s.cursor(s.place+1, s.chain.end(), 0)
	c.window = min(s.reach, largestWindow)
	c.back = s.receipt.back()
	for reads := 0; !c.done(); reads++ {
		if reads == readsPerBatch || 2*s.used > s.limit.Rows {
			return nil
		}
		entries, err := c.read(ctx, s.limit.Rows-s.used)
		if err != nil {
			return err
		}
		if s.unchecked && c.behind != s.receipt.Stamp {
			return errPutBack
		}
		s.unchecked = false
		s.reach = c.window
		for i := range entries {
			e := &entries[i]
			if e.place <= s.receipt.Since {
				continue // it was in the cache when reading began
			}
			event := s.eventOf(e)
			// An event has a batch to itself, since a batch has one reason to reconcile.
			if s.used > 0 && (event != noEvent || s.full(e)) {
				return nil
			}
			s.place, s.latest = e.place, e
			switch {
			case event == standby:
				return s.takeStandby(ctx)
			case event != noEvent:
				return s.takeEvent(ctx, e, event)
			case e.code == "C":
				s.end(e)
			case e.code == "R" && e.kind != "IL":
				err = s.takeRow(ctx, e)
			}
			if err != nil {
				return err
			}
		}
		s.place = c.next - 1
		if passed := c.newest; passed.place == s.place {
			s.latest = &passed
		}
	}
	s.short = c.short
	if !s.short {
		s.unseen = unseen{}
	} else if err := s.awaitCache(ctx); err != nil {
		return err
	}
	if !s.batch.Unwritten {
		s.awaitHalves()
	}
	return nil
}

func (s *scan) full(next *entry) bool {
	return s.used >= s.limit.Rows || s.limit.Span > 0 && next.at.Sub(s.first) >= s.limit.Span
}

func (s *scan) use(e *entry, n int) {
	if s.used == 0 {
		s.first, s.batch.Lag = e.at, max(0, s.now.Sub(e.at))
	}
	s.used += n
}

// tail is where the next changes go.
func (s *scan) tail() *[]ccd.Entry {
	if len(s.ready) == 0 {
		return &s.batch.Entries
	}
	return &s.ready[len(s.ready)-1].then
}

func (s *scan) takeRow(ctx context.Context, e *entry) error {
	s.use(e, 1)
	if e.cycle != 0 {
		t := s.transactionOf(e)
		if len(t.entries) == t.Count {
			t.entries = append(t.entries, *e)
		}
		t.Last, t.Count, t.Undoes = e.place, t.Count+1, t.Undoes || e.undoes()
		return nil
	}

	var before *entry
	if at := slices.IndexFunc(s.receipt.Halves, func(h *half) bool { return h.Slot == e.slot }); at >= 0 {
		h := s.receipt.Halves[at]
		s.receipt.Halves = slices.Delete(s.receipt.Halves, at, at+1)
		if before = h.entry; before == nil && h.Place >= s.chain.start() {
			again, err := s.cursor(h.Place, h.Place, 0).read(ctx, 1)
			if err != nil {
				return err
			}
			if len(again) == 1 {
				before = &again[0]
			}
		}
		if before == nil || !e.isAfter() {
			s.lone(e.table)
			before = nil
		}
	}
	if e.isBefore() {
		s.receipt.Halves = append(s.receipt.Halves, &half{Slot: e.slot, Place: e.place, entry: e})
	} else {
		*s.tail() = s.appendChange(*s.tail(), before, e, e.place, false)
	}
	return nil
}

// awaitHalves gives up on the oldest before image once it has waited its time at the journal's end.
func (s *scan) awaitHalves() {
	if len(s.receipt.Halves) == 0 {
		return
	}
	h := s.receipt.Halves[0]
	if h.Place != s.awaited {
		s.awaited, s.awaitedSince = h.Place, time.Now()
	}
	if time.Since(s.awaitedSince) >= s.limit.PairWait {
		s.receipt.Halves = s.receipt.Halves[1:]
		if table, ours := s.site.byObject[withoutMember(h.Slot.Object)]; ours {
			s.lone(table)
		}
	}
}

func (s *scan) reconcile(why ccd.Reason, tables ...int) {
	b := s.batch
	if b.Reconcile == "" || b.Reconcile == ccd.Unnamed || why == ccd.Gap {
		b.Reconcile = why
	}
	for _, table := range tables {
		if !slices.Contains(b.ReconcileTables, table) {
			b.ReconcileTables = append(b.ReconcileTables, table)
		}
	}
}

func (s *scan) warn(p *ccd.Problem) {
	if s.batch.Warning == nil || p.Class == ccd.Alert {
		s.batch.Warning = p
	}
}

func (s *scan) gap(what string) {
	s.reconcile(ccd.Gap, s.every()...)
	s.warn(&ccd.Problem{
		Class: ccd.Alert, What: "journal " + s.journal() + " has a gap: " + what + ", so its tables are reconciled",
		Remedy: "Keep receivers until status no longer shows them as needed",
	})
}

func (s *scan) lone(table int) {
	s.reconcile(ccd.LoneImage, table)
	s.warn(&ccd.Problem{
		Class: ccd.Notice, Table: s.tables[table].Name,
		What:   "a change lacks one of its images, so the table is reconciled",
		Remedy: "If this recurs, journal the table with IMAGES(*BOTH)",
	})
}

const neededNote = "oldest receiver still needed: "

// finish completes the receipt and the batch.
func (s *scan) finish() *ccd.Batch {
	r, b := s.receipt, s.batch
	// A receiver that has been read to its end is left at once, so that it can be deleted.
	in := s.chain.holding(s.place + 1)
	r.Receiver, r.Base, r.Sequence = in.receiverID, in.base, s.place-in.base
	for i := range r.Files {
		r.Files[i].Member = cmp.Or(r.Files[i].Member, s.site.files[i].first)
	}
	oldest := s.place + 1
	for _, t := range r.Open {
		oldest = min(oldest, t.First)
	}
	for _, h := range r.Halves {
		oldest = min(oldest, h.Place)
	}
	r.Needed = s.chain.holding(oldest).String()

	b.Receipt, b.Note = r.encode(), neededNote+r.Needed
	b.Stopped = s.site.faults()
	if !s.short {
		b.Backlog = s.chain.end() - s.place
	}
	if b.Backlog == 0 && (len(r.Halves) > 0 || b.Unwritten) {
		b.Backlog, b.Pairing = 1, true
	}
	if len(s.ready) > 0 {
		b.Next = s.next
	}
	return b
}

// next is ccd.Batch.Next.
func (s *scan) next(ctx context.Context) (changes []ccd.Entry, err error) {
	for len(s.ready) > 0 && 2*len(changes) < s.limit.Rows {
		p := s.ready[0]
		if p.replay.done {
			changes, s.ready = append(changes, p.then...), s.ready[1:]
		} else if changes, err = p.replay.step(ctx, changes); err != nil {
			return nil, err
		}
	}
	// An entry that cannot be read moves its file's Until.
	s.batch.Receipt = s.receipt.encode()
	return changes, nil
}
