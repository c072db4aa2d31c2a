package shape

import (
	"cmp"
	"context"
	"encoding/binary"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Staging keeps the last state of every key, with the change that led to it. A
// deleted row stays, marked D. Generated code fills it in.
//
// It is a Mirror whose statements do not see those rows, and whose Upsert also
// stands for Delete. Upsert's further markers are :snap.commit, :snap.intent,
// :snap.operation and :snap.logmarker.
type Staging[K, R comparable] struct {
	Mirror[K, R]
	Flow FlowStatements
	// Follows is true if the table has a mirror too, which then keeps the counts of a walk.
	Follows bool
}

// FlowStatements are what a flow runs on a staging table, for all sites at once.
// Every write of a row drops its claim, so Done passes over what has changed since Claim.
type FlowStatements struct {
	// Pending selects the number of unprocessed rows.
	Pending *ccd.Statement
	// Claim claims a limited number of those that are not yet claimed.
	Claim *ccd.Statement
	// Newest selects the greatest IBMSNAP_LOGMARKER of the claimed rows.
	Newest *ccd.Statement
	// Done marks the claimed rows as processed.
	Done *ccd.Statement
}

// FlowStatements gives s.Flow to a caller that knows neither K nor R.
func (s *Staging[K, R]) FlowStatements() FlowStatements { return s.Flow }

// Apply implements ccd.Shape.
func (s *Staging[K, R]) Apply(ctx context.Context, w *ccd.Work, order ccd.Order, entries []ccd.Entry) error {
	return s.start(w).applyStaged(ctx, s.Follows, order, entries)
}

func (r *run) applyStaged(ctx context.Context, follows bool, order ccd.Order, entries []ccd.Entry) error {
	w := r.w
	own := *w
	own.Tx = ownNotes{w.Tx, "/" + w.Table.Target.Name}
	if follows && w.Progress.Walk != nil {
		progress, walk := *w.Progress, *w.Progress.Walk
		own.Progress, progress.Walk = &progress, &walk
	}
	r.w = &own
	r.causes = map[keyID]cause{}
	return r.apply(ctx, order, entries)
}

// ownNotes keeps a staging table's marks apart from those of a mirror of the
// same table, which has removed its own by the time that they are needed here.
type ownNotes struct {
	ccd.Tx
	suffix string
}

func (n ownNotes) Noted(ctx context.Context, table string, note ccd.Note, keys []value.Image) ([]bool, error) {
	return n.Tx.Noted(ctx, table+n.suffix, note, keys)
}

func (n ownNotes) Notes(ctx context.Context, table string, note ccd.Note, after value.Image, limit int) ([]value.Image, error) {
	return n.Tx.Notes(ctx, table+n.suffix, note, after, limit)
}

func (n ownNotes) SetNotes(ctx context.Context, table string, note ccd.Note, add, remove []value.Image) (int64, error) {
	return n.Tx.SetNotes(ctx, table+n.suffix, note, add, remove)
}

// cause is the last change of a batch to touch a key. It stamps the key's row
// even if the row's values come from a re-read.
type cause struct {
	entry *ccd.Entry
	// arrived is true if the change brought a row to the key.
	arrived bool
	// last is the last row that the batch shows at the key, or nil.
	last tableRow
}

// isChange reports whether an entry of a feed's batch stands for something that
// happened at the source, and does not only ask for a key to be re-read.
func isChange(e *ccd.Entry) bool { return !e.Doubt || e.At != value.Timestamp{} }

func (r *run) findCauses(order ccd.Order, changes []change) {
	if r.causes == nil || !order.InOrder() && order != ccd.Unordered {
		return
	}
	for i := range changes {
		c := &changes[i]
		if !isChange(c.Entry) {
			continue
		}
		if vacates(c) {
			before, _ := r.decodeBefore(c.Entry)
			r.causes[c.Old] = cause{entry: c.Entry, last: cmp.Or(before, r.causes[c.Old].last)}
		}
		if c.Row != nil {
			r.causes[c.Key] = cause{entry: c.Entry, last: c.Row, arrived: c.Op != ccd.Update || vacates(c)}
		}
	}
}

// stage writes steps of one verb to a staging table.
func (r *run) stage(ctx context.Context, steps []step) error {
	var unknown []keyID
	for _, s := range steps {
		if c := r.causes[s.key]; s.row == nil && c.last == nil || c.entry == nil && !s.fresh {
			unknown = append(unknown, s.key)
		}
	}
	current, err := r.read(ctx, unknown)
	if err != nil {
		return err
	}
	writes := make([]step, 0, len(steps))
	for _, s := range steps {
		c, now := r.causes[s.key], current[s.key]
		switch s.gone = s.row == nil; {
		case s.gone && c.last != nil:
			s.row = c.last
		case s.gone && now != nil:
			s.row = now.row
		case s.gone:
			continue
		case now != nil && now.intact && r.codec.equal(now.row, s.row):
			// A walk must not make a flow process the whole table again.
			continue
		}
		writes = append(writes, s)
	}
	return r.send(ctx, r.Upsert, writes, 0, func(sql []byte) error { return r.w.Tx.Exec(ctx, sql) })
}

// stampMarkers are in the order of the literals that stamp writes.
var stampMarkers = []string{"snap.commit", "snap.intent", "snap.operation", "snap.logmarker"}

// stamp writes the IBMSNAP_ values of a step.
func (r *run) stamp(e *value.Encoder, s step) {
	c := r.causes[s.key]
	entry := cmp.Or(c.entry, &ccd.Entry{Op: ccd.Refresh})
	// A feed with no log positions has its sequence, in a position's ten bytes.
	sequence := value.Bytes(binary.BigEndian.AppendUint64(make([]byte, 2, 10), uint64(entry.Sequence)))
	origin := cmp.Or(entry.Origin, &ccd.Origin{})
	e.Bytes(cmp.Or(origin.Commit, sequence))
	e.Bytes(cmp.Or(origin.Intent, sequence))
	switch {
	case s.gone:
		e.Text("D")
	case c.arrived || c.entry == nil:
		e.Text("I")
	default:
		e.Text("U")
	}
	refreshed := entry.Op == ccd.Refresh && !entry.Doubt
	e.NullUnless(!refreshed && entry.At != value.Timestamp{}).Timestamp(entry.At, 6)
}
