package trigger

import (
	"context"
	"math"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/internal/queue"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// CRTDUPOBJ and a restore into another library copy a table's triggers, which go on writing to
// its change table. No trigger can tell which table it is on, and the copy may be gone before
// the catalog is asked. So every batch is held against the table itself.

// nearRows, with four batches, is the longest queue that is read to its end to explain one batch.
const nearRows = 1000

// copies gives the warning for other tables whose triggers use the change table, or nil.
func (f *feed) copies(ctx context.Context, src ccd.Source) (*ccd.Problem, error) {
	rows, err := lookUp(ctx, src, copiesSQL, src.Library(f.Library), f.Table)
	var tables, drops []string
	for _, row := range rows {
		if row[0] != src.Library(f.table.Source.Library) || row[1] != f.table.Source.Name {
			tables = append(tables, row[0]+"."+row[1])
			drops = append(drops, "DROP TRIGGER "+ibmi.Identifier(row[2])+"."+ibmi.Identifier(row[3])+";")
		}
	}
	if err != nil || tables == nil {
		return nil, err
	}
	p := &ccd.Problem{
		Class:  ccd.Notice,
		What:   strings.Join(slices.Compact(tables), " and ") + " has triggers that write to " + f.Table + ", as a copy of the table does. Changes that the table itself does not show are left out",
		Remedy: "Have the administrator run: " + strings.Join(slices.Compact(drops), " ") + " Make copies with CRTDUPOBJ TRG(*NO)",
	}
	if queue.KeepsHistory(f.table) {
		p.What += ", but the history may take one that looks like its own"
	}
	return p, nil
}

// screen keeps a copy's changes out of a batch, which was made of the rows. bound is the queue's last number before it was read.
func (f *feed) screen(ctx context.Context, src ccd.Source, b *ccd.Batch, rows []row, bound int64, limit ccd.Limit) error {
	if len(b.Entries) == 0 {
		return nil
	}
	if f.table.LocksFirst == nil {
		// An older generator's re-read waits for locked records, which is worth it only beside a copy.
		if copied, err := f.copies(ctx, src); copied == nil {
			return unlessDenied(err)
		}
	}
	w, err := f.ask(ctx, src, b.Entries, rows)
	if err != nil || !slices.ContainsFunc(b.Entries, w.differs) {
		return err
	}
	copied, err := f.copies(ctx, src)
	hasNoCopy := copied == nil && err == nil
	if err := unlessDenied(err); err != nil {
		return err
	}
	s := &screening{witness: w, copied: copied != nil, history: queue.KeepsHistory(f.table)}

	// Beside a copy, a mirror takes only what the table shows now. Otherwise later changes may explain the rest.
	near := int64(4*limit.Rows + nearRows)
	switch {
	case s.copied && !s.history:
		s.sure = true
	case s.copied || b.Backlog <= near:
		later, err := f.laterChanges(ctx, src, w, rows)
		if err != nil {
			return err
		}
		if hasNoCopy {
			later = w.trustNewerThan(bound, later)
		}
		w.explain(later)
		s.sure = true
	}
	b.Entries = s.sift(b.Entries)
	if s.awaitsLock {
		return ibmi.LockedRows(nil)
	}
	if b.Warning == nil && s.copied {
		b.Warning = copied
	}
	if b.Warning == nil && s.keptStrange {
		b.Warning = &ccd.Problem{
			Class:  ccd.Notice,
			What:   "the history has taken changes that the table does not show. They may be of a copy that had its triggers",
			Remedy: "Make copies with CRTDUPOBJ TRG(*NO). After a TRUNCATE or a restore, run verify --repair",
		}
	}
	return nil
}

// unlessDenied lets a job go on without the catalog, since the table is asked in any case.
func unlessDenied(err error) error {
	if ccd.Is(err, ccd.Schema) {
		return nil
	}
	return err
}

// laterChanges gives the queued changes of the batch's keys that are not in it. It
// must follow the re-read, so that it has every change that the re-read shows.
func (f *feed) laterChanges(ctx context.Context, src ccd.Source, w *witness, rows []row) (later []ccd.Entry, err error) {
	taken := make(map[int64]bool, len(rows))
	for _, r := range rows {
		taken[r.Sequence] = true
	}
	err = f.scan(ctx, src, math.MaxInt64, math.MaxInt32, func(r row) {
		if e := f.entryOf(r); !taken[r.Sequence] && (w.of(e.Before) != nil || w.of(e.After) != nil) {
			w.partial[r.Sequence] = r.layout != f.layout
			later = append(later, e)
		}
	})
	return later, err
}

// screening decides on each change of one batch.
type screening struct {
	*witness
	// copied is true if the catalog shows a copy, and sure if no change that could explain another is unread.
	copied, sure bool
	history      bool
	// keptStrange is set if a history gets a change that nothing explains.
	keptStrange bool
	// awaitsLock is set if a lock hides whether a change is the table's or a copy's, which a history cannot correct later.
	awaitsLock bool
}

// sift gives the entries to apply. The keys of those that are left out or in
// doubt are re-read, so a mirror ends right even if a real change was mistaken.
func (s *screening) sift(entries []ccd.Entry) []ccd.Entry {
	explained := make([]bool, len(entries))
	if s.copied && !s.history {
		for i, e := range entries {
			explained[i] = !s.differs(e)
		}
	} else {
		explained = s.explain(entries)
	}
	kept := make([]ccd.Entry, 0, len(entries))
	var rereads []ccd.Entry
	for i, e := range entries {
		keep, reread := true, false
		switch {
		case !isChange(e):
		case explained[i]:
			e.Doubt = s.mayVacateRealRow(e)
			// A history would record a doubt, so its mirror has the key re-read instead.
			old := s.vacated(e)
			reread = !e.Doubt && old != nil && old.stays
		case s.makesInvalidKey(e):
			reread = true
		default:
			keep, reread = s.judge(&e)
		}
		if keep {
			kept = append(kept, e)
		}
		for _, k := range []*keyState{s.of(e.Before), s.of(e.After)} {
			if reread && k != nil && !k.reread && !s.table.Source.IsInvalidKey(k.key) {
				k.reread = true
				rereads = append(rereads, ccd.DoubtKey(s.table, k.key))
			}
		}
	}
	return append(kept, rereads...)
}

// mayVacateRealRow reports whether a change that could be real must still not delete a row that the table has.
// A copy that is emptied and filled from the table again looks just like the table's own delete and insert.
func (s *screening) mayVacateRealRow(e ccd.Entry) bool {
	old := s.vacated(e)
	switch {
	case old == nil || len(old.rows) == 0:
		return false
	case old.stays && !s.history:
		return true
	case e.Op == ccd.Update:
		return s.copied || !old.refilled
	}
	return s.copied || !s.history && s.shows(old, e.Before)
}

// judge decides on a change that nothing explains.
func (s *screening) judge(e *ccd.Entry) (keep, reread bool) {
	old, now := s.vacated(*e), s.of(e.After)
	locked := old != nil && old.locked || now != nil && now.locked
	sure := s.sure && !s.unsure && !locked
	switch {
	case s.history && s.copied && locked:
		s.awaitsLock = true
		return false, false
	case s.history && (!s.copied || !sure):
		// A TRUNCATE or a restore leaves real changes unexplained too, and a history must not lose those.
		s.keptStrange = s.keptStrange || sure
		e.Doubt = sure && e.Before != nil
		return true, true
	case s.history:
		return false, true
	case e.Op == ccd.Update && old == nil && len(now.rows) == 0 && !s.unsure:
		// A re-read would delete the row ahead of a later change that may only move it.
		return false, false
	case e.Op == ccd.Update && old != nil && len(old.rows) == 0 && len(now.rows) == 1 && !now.locked:
		// The row has moved, and takes what MySQL has added to it along.
		e.After = now.rows[0]
		return true, true
	}
	return false, true
}
