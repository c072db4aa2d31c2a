package shape

import (
	"cmp"
	"context"
	"strconv"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// History adds a row for each change. Generated code fills it in.
//
// A site's rows are numbered from 1 with no gaps, under the lock of its job's
// progress row. So they commit in that order, and a reader that has seen one
// number has seen all below it.
type History[K, R comparable] struct {
	Codec Codec[K, R]
	// Hook is as in Mirror. It is given both images.
	Hook func(*R) error
	// Fields names every column of the source in its order, the excluded ones too.
	Fields []string
	// Last selects the site's greatest id, or 0.
	Last *ccd.Statement
	// Parts has an item for each MySQL table that holds some of the columns.
	Parts []HistoryPart
}

// HistoryPart is one table of a history. All have a row for each id.
type HistoryPart struct {
	// Insert adds a list of changes. Its markers are :site, :before.Field,
	// :after.Field and those in changeMarkers.
	Insert *ccd.Statement
	// Select gives the first :limit rows after :id. A row is the id, in the first
	// part then the time, transaction, type and user, and then each column before and after.
	Select *ccd.Statement
}

// Continued is the shape of a history's further tables, which History writes.
type Continued struct{}

// Apply implements ccd.Shape.
func (Continued) Apply(context.Context, *ccd.Work, ccd.Order, []ccd.Entry) error { return nil }

// changeMarkers are in the order of the literals that event.encode writes.
var changeMarkers = []string{"id", "operation", "at", "transaction", "type", "user"}

// The values of DM_OPERATION_TYPE. The last two are images that came without their partner.
const (
	inserted   = "I"
	updated    = "U"
	deleted    = "D"
	loneBefore = "B"
	loneAfter  = "A"
)

// operationIDs gives DM_OPERATION_ID.
var operationIDs = map[string]int64{inserted: 0, updated: 1, loneBefore: 1, loneAfter: 1, deleted: 2}

// event is a row of a history.
type event struct {
	entry         *ccd.Entry
	kind          string
	before, after tableRow
	// old is set in place of before if only the key is known.
	old *keyID
}

func (v *event) encode(e *value.Encoder, id int64) {
	origin := cmp.Or(v.entry.Origin, &ccd.Origin{})
	e.Int(id)
	e.Int(operationIDs[v.kind])
	e.NullUnless(v.entry.At != value.Timestamp{}).Timestamp(v.entry.At, 6)
	e.NullUnless(origin.Transaction != "").Text(origin.Transaction)
	e.Text(v.kind)
	e.NullUnless(origin.User != "").Text(origin.User)
}

// Apply implements ccd.Shape. Rows that were read from the application table are no changes.
func (h *History[K, R]) Apply(ctx context.Context, w *ccd.Work, order ccd.Order, entries []ccd.Entry) error {
	return newRun(&settings{}, typed(&h.Codec, h.Hook), w).applyHistory(ctx, h.Last, h.Parts, order, entries)
}

func (r *run) applyHistory(ctx context.Context, selectLast *ccd.Statement, parts []HistoryPart, order ccd.Order, entries []ccd.Entry) error {
	if !order.InOrder() {
		return nil
	}
	w := r.w
	r.order = order
	events := make([]event, 0, len(entries))
	for i := range entries {
		if !isChange(&entries[i]) {
			continue
		}
		v, bad := r.eventOf(&entries[i])
		if bad != nil {
			if err := r.rejectEvent(ctx, v.entry, bad); err != nil {
				return err
			}
		} else if v.kind != "" {
			events = append(events, v)
		}
	}
	if len(events) == 0 {
		return nil
	}

	// The note outlasts the rows, which their owner may delete: an id is never used twice.
	noted, err := w.Tx.Notes(ctx, w.Table.Name, LastIssued, nil, 1)
	if err != nil {
		return err
	}
	first, err := lastID(ctx, selectLast, w.Tx, w.Site)
	if err != nil {
		return err
	}
	for _, note := range noted {
		id, err := strconv.ParseInt(note[0].Text, 10, 64)
		if err != nil {
			return err
		}
		first = max(first, id)
	}
	last, err := r.record(ctx, parts, events, first)
	if err != nil || last == first {
		return err
	}
	_, err = w.Tx.SetNotes(ctx, w.Table.Name, LastIssued, []value.Image{{{Text: strconv.FormatInt(last, 10)}}}, noted)
	return err
}

// rejectEvent stores a change whose row has been corrected since as a reject,
// whatever the policy. A history cannot take other values in its place.
func (r *run) rejectEvent(ctx context.Context, e *ccd.Entry, bad *ccd.Problem) error {
	_, still, err := r.corrected(ctx, e, nil, bad)
	if err != nil {
		return err
	}
	if still == nil {
		bad.Class = ccd.Notice
		bad.Remedy = "The source's row has been corrected, and only the history lacks this change"
	}
	return r.w.Reject(ctx, e, bad)
}

// LastIssued is the note whose one key is the last id that a history gave out.
const LastIssued ccd.Note = "last id"

// eventOf gives an event of no kind for a row that the filter keeps out both
// before and after. One that enters the filter is inserted, and one that leaves it deleted.
func (r *run) eventOf(e *ccd.Entry) (v event, bad *ccd.Problem) {
	v.entry = e
	var was, is bool
	if e.Before != nil {
		if v.before, was = r.decodeBefore(e); was && v.before == nil {
			v.old = new(keyID)
			if *v.old, bad = r.decodeKey(e.Before); bad != nil {
				return v, bad
			}
		}
	}
	if e.Op != ccd.Delete {
		row := r.codec.newRow()
		if is, bad = r.decodeRow(e.After, row); is {
			v.after = row
		}
	}
	switch {
	case was && is:
		v.kind = updated
	case was && e.Doubt:
		v.kind = loneBefore
	case was:
		v.kind = deleted
	case is && e.Doubt:
		v.kind = loneAfter
	case is:
		v.kind = inserted
	}
	return v, bad
}

// decodeBefore gives an entry's old row, and false if the filter kept it out.
// The row is nil if only its key is known. That is so for old values that cannot
// be read, too: the change that corrects a bad row must not be one itself.
func (r *run) decodeBefore(e *ccd.Entry) (row tableRow, kept bool) {
	filled := 0
	for _, cell := range e.Before {
		if !cell.Null {
			filled++
		}
	}
	if e.Before == nil || !e.WholeBefore && filled <= len(r.keyAt) && len(r.keyAt) < len(e.Before) {
		return nil, true
	}
	row = r.codec.newRow()
	if kept, bad := r.decodeRow(e.Before, row); !kept {
		return nil, bad != nil
	}
	return row, true
}

// record adds events after an id, and gives the last id that it used. If MySQL
// refuses one of them, they are halved until the fault lands on the one that has it.
func (r *run) record(ctx context.Context, parts []HistoryPart, events []event, after int64) (int64, error) {
	tx := r.w.Tx
	if err := tx.Exec(ctx, []byte("SAVEPOINT history")); err != nil {
		return after, err
	}
	var refusal error
	for _, part := range parts {
		if refusal = r.insertEvents(ctx, part.Insert, events, after); refusal != nil {
			break
		}
	}
	if !ccd.Is(refusal, ccd.Data) {
		return after + int64(len(events)), refusal
	}
	err := tx.Exec(ctx, []byte("ROLLBACK TO SAVEPOINT history"))
	if err == nil && len(events) == 1 {
		return after, r.w.Reject(ctx, events[0].entry, ccd.AsProblem(refusal))
	}
	if err == nil {
		after, err = r.record(ctx, parts, events[:len(events)/2], after)
	}
	if err == nil {
		after, err = r.record(ctx, parts, events[len(events)/2:], after)
	}
	return after, err
}

// imageMarker is where the value of a marker of HistoryPart.Insert is found.
type imageMarker struct {
	change, before, after bool
	// at is a position among changeMarkers or the mapped columns, and key is Column.Key.
	at, key int
}

func (r *run) bindImages(s *ccd.Statement) ([]imageMarker, error) {
	known := map[string]imageMarker{"site": {}}
	for at, marker := range changeMarkers {
		known[marker] = imageMarker{change: true, at: at}
	}
	for at, c := range r.fields {
		known["before."+c.Field] = imageMarker{before: true, at: at, key: c.Key}
		known["after."+c.Field] = imageMarker{after: true, at: at}
	}
	markers := make([]imageMarker, len(s.Markers()))
	for i, marker := range s.Markers() {
		var ok bool
		if markers[i], ok = known[marker]; !ok {
			return nil, unknownMarker(s, marker)
		}
	}
	return markers, nil
}

func (r *run) insertEvents(ctx context.Context, s *ccd.Statement, events []event, afterID int64) error {
	markers, err := r.bindImages(s)
	if err != nil {
		return err
	}
	var change, before, after value.Encoder
	encoded := -1
	encode := func(item int) {
		v := &events[item]
		change.Reset()
		before.Reset()
		after.Reset()
		v.encode(&change, afterID+1+int64(item))
		if v.before != nil {
			r.codec.encode(&before, v.before)
		} else if v.old != nil {
			r.codec.encodeKey(&before, *v.old)
		}
		if v.after != nil {
			r.codec.encode(&after, v.after)
		}
		encoded = item
	}
	limit := r.w.Target.MaxStatement()
	filling := ccd.Filling{MaxBytes: min(limit, statementBytes), Value: func(text []byte, marker, item int) []byte {
		if item != encoded {
			encode(item)
		}
		switch m, v := markers[marker], &events[item]; {
		case m.change:
			return append(text, change.Literal(m.at)...)
		case m.before && v.before != nil:
			return append(text, before.Literal(m.at)...)
		case m.before && v.old != nil && m.key > 0:
			return append(text, before.Literal(m.key-1)...)
		case m.after && v.after != nil:
			return append(text, after.Literal(m.at)...)
		case m.before || m.after:
			return append(text, "NULL"...)
		}
		return append(text, r.w.Site.Literal...)
	}}
	for next := 0; next < len(events); {
		if r.sql, next = s.Append(r.sql[:0], &filling, next, len(events)); len(r.sql) > limit {
			return tooLong(len(r.sql))
		}
		if err := r.w.Tx.Exec(ctx, r.sql); err != nil {
			return err
		}
	}
	return nil
}
