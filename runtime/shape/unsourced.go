package shape

import (
	"context"
	"slices"
	"strconv"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/mask"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// overlap is a mark where there is no source to ask: a row has landed on a key
// that the target held. Either the held row has yet to move on, later in the same
// statement, or it was stale.
type overlap struct {
	key keyID
	// scope is the first of scopesOf the change that landed. No other change sees the mark.
	scope string
	kind  overlapKind
}

// overlapKind says whether a before image can tell the two rows apart. Its text is stored.
type overlapKind string

const (
	// unlike rows differ, or the one that landed was not in MySQL.
	unlike overlapKind = "false"
	// twins are equal. A statement that moves rows by updates never takes one away by a delete.
	twins        overlapKind = "true"
	twinsUpdated overlapKind = "updated"
)

// afterDelete is the note whose one key is the lastDelete of the last batch.
const afterDelete ccd.Note = "deleted"

// lastDelete is a delete that may be the first half of a move.
type lastDelete struct {
	// scope is empty if the last change was no delete.
	scope string
	// unheld is true if MySQL had no row to delete.
	unheld bool
	// twin is the deleted row, if it has to come back should an insert follow.
	twin value.Image
}

// sealedTwin is the kind of note whose twin is one cell, sealed by the key of the table's masks.
const sealedTwin = "sealed twin"

func lastDeleteOf(note value.Image, key *mask.Key) lastDelete {
	d := lastDelete{scope: note[0].Text}
	if len(note) > 1 {
		d.unheld = note[1].Text == "unheld"
		d.twin = note[2:]
	}
	if len(note) > 2 && note[1].Text == sealedTwin {
		d.twin = key.Open([]byte(note[2].Text))
	}
	return d
}

func (d lastDelete) notes(key *mask.Key) []value.Image {
	switch {
	case d.scope == "":
		return nil
	case d.unheld:
		return []value.Image{{{Text: d.scope}, {Text: "unheld"}}}
	case d.twin != nil && key != nil:
		return []value.Image{{{Text: d.scope}, {Text: sealedTwin}, {Text: string(key.Seal(d.twin))}}}
	case d.twin != nil:
		return []value.Image{append(value.Image{{Text: d.scope}, {Text: "twin"}}, d.twin...)}
	}
	return []value.Image{{{Text: d.scope}}}
}

// leadsTo reports whether an entry is the second half of the move.
func (d lastDelete) leadsTo(e *ccd.Entry) bool {
	return e.Op == ccd.Insert && d.scope != "" && slices.Contains(scopesOf(e), d.scope)
}

// scopesOf names what holds a change's statement: its transaction or, failing
// that, its hour or the one before. One statement's rows can have different times.
func scopesOf(e *ccd.Entry) []string {
	if o := e.Origin; o != nil && o.Transaction != "" && o.Transaction != "0" {
		return []string{"transaction " + o.Transaction}
	}
	hour := int(e.At.Sub(value.Timestamp{Date: value.Date{Year: 1970, Month: 1, Day: 1}}) / time.Hour)
	return []string{strconv.Itoa(hour), strconv.Itoa(hour - 1)}
}

// overlapsAt gives the marks that a change which vacates a key could see.
func overlapsAt(c *change) (marks []overlap) {
	for _, scope := range scopesOf(c.Entry) {
		for _, kind := range []overlapKind{unlike, twins, twinsUpdated} {
			marks = append(marks, overlap{c.Old, scope, kind})
		}
	}
	return marks
}

func (r *run) overlapKeys(marks []overlap) []value.Image {
	images := make([]value.Image, len(marks))
	for i, m := range marks {
		images[i] = append(r.codec.sourceKey(m.key), value.Cell{Text: m.scope}, value.Cell{Text: string(m.kind)})
	}
	return images
}

// storedOverlaps gives the marks of earlier batches that the changes could see.
func (r *run) storedOverlaps(ctx context.Context, changes []change) (stored []overlap, err error) {
	if some, err := r.w.Tx.Notes(ctx, r.w.Table.Name, ccd.Marked, nil, 1); err != nil || len(some) == 0 {
		return nil, err
	}
	var asked []overlap
	for i := range changes {
		if vacates(&changes[i]) {
			asked = append(asked, overlapsAt(&changes[i])...)
		}
	}
	noted, err := r.w.Tx.Noted(ctx, r.w.Table.Name, ccd.Marked, r.overlapKeys(asked))
	for i, is := range noted {
		if is {
			stored = append(stored, asked[i])
		}
	}
	return stored, err
}

// contested gives the rows that the target holds wherever a mark could be made or used.
func (r *run) contested(ctx context.Context, entries []ccd.Entry, changeOf map[*ccd.Entry]*change, stored []overlap) (map[keyID]tableRow, error) {
	var keys []keyID
	for _, m := range stored {
		keys = append(keys, m.key)
	}
	for i := range entries {
		switch e, c := &entries[i], changeOf[&entries[i]]; {
		case c == nil:
		case e.Op == ccd.Update && c.Op == ccd.Insert:
			keys = append(keys, c.Key)
		case e.Op == ccd.Update && c.Row != nil && c.Old != c.Key:
			keys = append(keys, c.Old, c.Key)
		case e.Op == ccd.Delete && (i+1 == len(entries) || entries[i+1].Op == ccd.Insert):
			keys = append(keys, c.Old)
		case e.Op == ccd.Insert && (i == 0 || entries[i-1].Op == ccd.Delete):
			keys = append(keys, c.Key)
		}
	}
	held, err := r.read(ctx, keys)
	rows := make(map[keyID]tableRow, len(entries))
	for key, t := range held {
		if !r.deleted(t) {
			rows[key] = t.row
		}
	}
	// What waits is what the table would hold.
	for key, a := range r.aside {
		if found, known := r.keptRow(a); known {
			rows[key] = found.row
		}
	}
	if err != nil || len(r.Lookups) == 0 {
		return rows, err
	}
	return rows, r.lookUpBefores(ctx, entries, rows)
}

// lookUpBefores finds the ids of the waiting rows and the before images that a batch's rows are compared with.
func (r *run) lookUpBefores(ctx context.Context, entries []ccd.Entry, waiting map[keyID]tableRow) error {
	var steps []step
	for key, row := range waiting {
		if r.found.stored[row] == nil {
			steps = append(steps, step{old: key, row: row})
		}
	}
	for i := range entries {
		if entries[i].Before == nil {
			continue
		}
		if row, _ := r.decodeBefore(&entries[i]); row != nil {
			steps = append(steps, step{old: r.codec.keyOf(row), row: row})
		}
	}
	return r.lookUp(ctx, steps)
}

// findSurvivors fills r.survives for Unsourced entries, and stores the marks that they leave.
// A row moves by an update, or by a delete that an insert follows at once.
func (r *run) findSurvivors(ctx context.Context, entries []ccd.Entry, changes []change) ([]change, error) {
	changeOf := make(map[*ccd.Entry]*change, len(changes))
	for i := range changes {
		changeOf[changes[i].Entry] = &changes[i]
	}
	stored, err := r.storedOverlaps(ctx, changes)
	if err != nil {
		return nil, err
	}
	rows, err := r.contested(ctx, entries, changeOf, stored)
	if err != nil {
		return nil, err
	}
	tail, err := r.w.Tx.Notes(ctx, r.w.Table.Name, afterDelete, nil, 1)
	if err != nil {
		return nil, err
	}
	s := &shifts{run: r, rows: rows, open: map[overlap]bool{}}
	for _, m := range stored {
		s.open[m] = true
	}
	if len(tail) > 0 {
		s.deleted = lastDeleteOf(tail[0], r.w.Table.Source.MaskKey)
	}
	restored := s.restoreTwin(&entries[0])
	r.survives = map[*ccd.Entry]bool{}
	for i := range entries {
		var next *ccd.Entry
		if i+1 < len(entries) {
			next = &entries[i+1]
		}
		s.follow(&entries[i], changeOf[&entries[i]], next)
	}
	if err := s.askSource(ctx); err != nil {
		return nil, err
	}
	return append(restored, changes...), s.save(ctx, tail)
}

// shifts follows the rows of a batch from key to key.
type shifts struct {
	*run
	// rows holds what is at each contested key, and open the marks, as of the change in hand.
	rows    map[keyID]tableRow
	open    map[overlap]bool
	deleted lastDelete
	// doubts holds the changes that vacate a marked key, if there is a source to ask.
	doubts []*change
}

// restoreTwin gives the change that brings back the row which the last batch deleted, if that proves to be half of a move.
func (s *shifts) restoreTwin(first *ccd.Entry) []change {
	if !s.deleted.leadsTo(first) || len(s.deleted.twin) != len(first.After) {
		return nil
	}
	e := &ccd.Entry{Op: ccd.Insert, After: s.deleted.twin, At: first.At, Sequence: first.Sequence, Origin: first.Origin}
	c, bad := s.decode(e, s.codec.newRow())
	if bad != nil || c.Row == nil {
		return nil
	}
	s.rows[c.Key] = c.Row
	return []change{c}
}

// follow takes one entry. Its change is nil if the filter keeps the row out, which can be moved too.
func (s *shifts) follow(e *ccd.Entry, c *change, next *ccd.Entry) {
	before := s.deleted
	s.deleted = lastDelete{}
	if e.Op == ccd.Delete {
		s.deleted = lastDelete{scope: scopesOf(e)[0], unheld: c != nil && s.rows[c.Old] == nil}
	}
	if c == nil {
		return
	}
	// A move that is only being repeated finds no row to move, and so has no twin.
	moves, unheld, kind := before.leadsTo(e), before.unheld, twins
	if e.Op == ccd.Update {
		moves = c.Op == ccd.Insert || vacates(c)
		unheld, kind = c.Op != ccd.Insert && s.rows[c.Old] == nil, twinsUpdated
	}
	if vacates(c) {
		if s.outlives(c, next) || s.mayBeLoaded(c) {
			s.survives[e] = true
		} else {
			delete(s.rows, c.Old)
		}
	}
	if c.Row == nil {
		return
	}
	there := s.rows[c.Key]
	if unheld || there == nil || !s.same(there, c.Row) {
		kind = unlike
	}
	// A reconcile may copy the other row before that moves on.
	if moves && (there != nil || s.w.Progress.Walk != nil) {
		s.open[overlap{c.Key, scopesOf(e)[0], kind}] = true
	}
	s.rows[c.Key] = c.Row
}

// outlives reports whether the row that leaves a key is another than the one
// that is held there. It uses up the key's marks.
func (s *shifts) outlives(c *change, next *ccd.Entry) (stays bool) {
	if len(s.open) == 0 {
		return false
	}
	held := s.rows[c.Old]
	for _, m := range overlapsAt(c) {
		if !s.open[m] {
			continue
		}
		s.open[m] = false
		before, _ := s.decodeBefore(c.Entry)
		switch {
		case held == nil:
		case s.canAsk():
			// A row that differs proves nothing here: a load or a re-read may have left it newer, or older.
			s.doubts = append(s.doubts, c)
			stays = true
		case before == nil || !s.same(before, held):
			stays = true
		case m.kind == unlike:
		case c.Entry.Op != ccd.Delete:
			stays = true
		case m.kind == twins && next == nil:
			s.deleted.twin = c.Entry.Before
		case m.kind == twins:
			stays = stays || s.deleted.leadsTo(next)
		}
	}
	return stays
}

// mayBeLoaded puts a change in doubt if the row at the key that it vacates is another than its own.
// A load between two changes of one statement brings such a row, and leaves no mark.
func (s *shifts) mayBeLoaded(c *change) bool {
	held := s.rows[c.Old]
	if held == nil || !s.w.Progress.Wary || !s.canAsk() {
		return false
	}
	if before, _ := s.decodeBefore(c.Entry); before != nil && s.same(before, held) {
		return false
	}
	s.doubts = append(s.doubts, c)
	return true
}

// askSource settles what the records cannot: after a load, a row may have landed on its own future.
// If the source has the key by a later change, that change is still to come.
func (s *shifts) askSource(ctx context.Context) error {
	if len(s.doubts) == 0 {
		return nil
	}
	keys := make([]keyID, len(s.doubts))
	for i, c := range s.doubts {
		keys[i] = c.Old
	}
	err := s.reread(ctx, keys)
	for _, c := range s.doubts {
		s.survives[c.Entry] = s.atSource[c.Old].entry != nil
	}
	return err
}

func (s *shifts) save(ctx context.Context, tail []value.Image) error {
	var mark, unmark []overlap
	for m, is := range s.open {
		if is {
			mark = append(mark, m)
		} else {
			unmark = append(unmark, m)
		}
	}
	if _, err := s.w.Tx.SetNotes(ctx, s.w.Table.Name, ccd.Marked, s.overlapKeys(mark), s.overlapKeys(unmark)); err != nil {
		return err
	}
	_, err := s.w.Tx.SetNotes(ctx, s.w.Table.Name, afterDelete, s.deleted.notes(s.w.Table.Source.MaskKey), tail)
	return err
}
