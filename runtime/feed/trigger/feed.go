package trigger

import (
	"context"
	"database/sql/driver"
	"math"
	"slices"
	"strings"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/internal/queue"
	"github.com/ccdgen/ccdgen/runtime/feed/internal/stored"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

const (
	// The formats after receiptFormat, up to lastFormat, are this feed's in newer programs.
	receiptFormat = 16
	lastFormat    = 31
	// lookEvery is the longest that an empty queue is taken for an idle table
	// without a look at the subscription and the triggers.
	lookEvery = 30 * time.Second
	// interrupted is the epoch of capture that was seen not to work.
	interrupted = "interrupted"
)

// receipt names the rows of the last batch until they are pruned.
type receipt struct {
	queue.Taken
	owner
	// Epoch names the subscription and the triggers. Changes may have been missed between two epochs.
	Epoch string `json:"epoch,omitempty"`
	// Owed is the reconcile for a new epoch. It starts once the rows up to
	// Until are applied: older than the gap, they would undo what it writes.
	Owed  ccd.Reason `json:"owed,omitempty"`
	Until int64      `json:"until,omitempty"`
}

func (r receipt) encode() []byte { return stored.Encode(receiptFormat, r) }

func readReceipt(text []byte) (receipt, error) { return stored.Decode[receipt](receiptFormat, text) }

// feed is one subscriber's queue at one site.
type feed struct {
	*Capture
	table *ccd.Table
	lacks []string
	// layout is CDC_LAYOUT in a row that holds all that this program reads.
	layout string
	// keyAt and beforeAt are the places in an image of the key and of Before.
	keyAt, beforeAt []int
	looked          time.Time
}

// head is the state of a subscription at the start of a mini-cycle.
type head struct {
	// fault says why capture does not work.
	fault *ccd.Problem
	subscription
	epoch string
	// bound is 0 for an empty queue.
	bound int64
	now   value.Cell
}

func (f *feed) args(src ccd.Source, bound int64, limit int) ccd.Args {
	return ccd.Args{Lacks: f.lacks, Value: func(marker string, _ int) driver.Value {
		switch marker {
		case "bound":
			return bound
		case "limit":
			return int64(limit)
		}
		return src.Subscriber()
	}}
}

// look reads the triggers before the bound, so that the bound is above every row of an earlier epoch.
func (f *feed) look(ctx context.Context, src ccd.Source) (h head, err error) {
	live, err := f.liveTriggers(ctx, src)
	if err != nil {
		return h, err
	}
	if h.fault = f.silent(src, live); h.fault != nil {
		return h, nil
	}
	h.fault = notSubscribed(src)
	err = src.Query(ctx, f.Bound, f.args(src, 0, 0), func(cells value.Image) (err error) {
		h.subscription = subscription{token: cells[2].Text, started: strings.TrimRight(cells[3].Text, " ")}
		h.fault, h.now, h.epoch = nil, cells[1], h.token+" "+h.started
		if !cells[0].Null {
			h.bound, err = ibmi.Number(cells[0])
		}
		return err
	})
	for _, t := range live {
		h.epoch += " " + t.created
	}
	return h, err
}

// row is a row of the change table.
type row struct {
	queue.Row
	at               value.Timestamp
	op, layout, user string
	image, before    value.Image
}

// scan reads the first rows of the queue, up to a sequence number.
func (f *feed) scan(ctx context.Context, src ccd.Source, bound int64, limit int, each func(row)) error {
	summer := queue.Summer{Masked: queue.MaskedOf(f.table)}
	for i, at := range f.beforeAt {
		if f.table.Source.Columns[at].Masked {
			summer.Masked = append(summer.Masked, len(f.Columns)+i)
		}
	}
	return src.Query(ctx, f.Capture.Extract, f.args(src, bound, limit), func(cells value.Image) (err error) {
		text := func(i int) string { return strings.TrimRight(cells[i].Text, " ") }
		end := 5 + len(f.Columns)
		r := row{Row: queue.Row{Stamp: text(1)}, op: text(2), layout: text(3), user: text(4), image: cells[5:end:end], before: cells[end:]}
		if r.Sequence, err = ibmi.Number(cells[0]); err != nil {
			return err
		}
		if r.at, err = value.ParseTimestamp(r.Stamp); err != nil {
			return &ccd.Problem{Class: ccd.Schema, Column: "CDC_TS", What: "a change row has no valid timestamp", Remedy: "Run check"}
		}
		if err = ibmi.Unwrap(&f.table.Source, f.lacks, f.Columns, r.image); err != nil {
			return err
		}
		if err = ibmi.Unwrap(&f.table.Source, f.lacks, f.Before, r.before); err != nil {
			return err
		}
		r.Sum = summer.Sum(r.Stamp, r.op, cells[5:])
		each(r)
		return nil
	})
}

// Extract implements ccd.Feed.
func (f *feed) Extract(ctx context.Context, src ccd.Source, text []byte, limit ccd.Limit) (*ccd.Batch, error) {
	last, err := readReceipt(text)
	if err != nil {
		return nil, err
	}
	h, err := f.look(ctx, src)
	switch {
	case err != nil:
		return nil, err
	case h.fault != nil && (last.Epoch == "" || last.Epoch == interrupted):
		return nil, h.fault
	case h.fault != nil:
		// A trigger that is enabled again leaves no trace, so the gap is stored before the job stops.
		return &ccd.Batch{Receipt: receipt{owner: last.owner, Epoch: interrupted}.encode(), Backlog: 1}, nil
	case !last.owns(h.subscription):
		return nil, notOwned(src)
	}
	f.looked = time.Now()
	next := receipt{owner: owner{Started: h.started}, Epoch: h.epoch, Owed: last.Owed, Until: last.Until}
	if last.Epoch == "" {
		next.Owed, next.Until = ccd.Load, h.bound
	} else if last.Epoch != h.epoch {
		next.Owed, next.Until = ccd.Gap, h.bound
	}

	var rows []row
	if h.bound > 0 {
		if err := f.scan(ctx, src, h.bound, limit.Rows+1, func(r row) { rows = append(rows, r) }); err != nil {
			return nil, err
		}
	}
	if len(rows) == 0 && next.Owed == "" {
		return &ccd.Batch{}, nil
	}
	n := min(len(rows), limit.Rows)
	if late := slices.IndexFunc(rows[:n], func(r row) bool { return r.at.Sub(rows[0].at) >= limit.Span }); limit.Span > 0 && late > 0 {
		n = late
	}
	b := &ccd.Batch{Entries: make([]ccd.Entry, 0, n), Prune: n > 0}
	if n > 0 {
		b.Lag = queue.Age(rows[0].at, h.now)
	}
	if n < len(rows) {
		// Other subscribers' rows take their share of the numbers.
		step := max(1, (rows[n].Sequence-rows[0].Sequence)/int64(n))
		b.Backlog = (h.bound-rows[n].Sequence)/step + 1
	}
	for _, r := range rows[:n] {
		f.add(b, r)
		next.Add(r.Row)
	}
	if err := f.screen(ctx, src, b, rows[:n], h.bound, limit); err != nil {
		return nil, err
	}
	if next.Owed != "" && (n == len(rows) || rows[n].Sequence > next.Until) {
		if b.Reconcile, next.Owed, next.Until = next.Owed, "", 0; b.Reconcile == ccd.Gap {
			b.Warning = &ccd.Problem{Class: ccd.Notice, What: "capture was interrupted or its triggers were replaced, so the table is reconciled"}
		}
	}
	b.Receipt = next.encode()
	return b, nil
}

// entryOf gives a change row as it stands.
func (f *feed) entryOf(r row) ccd.Entry {
	e := ccd.Entry{After: r.image, Code: r.op, At: r.at, Sequence: r.Sequence, Origin: &ccd.Origin{User: r.user}}
	current := r.layout == f.layout
	switch r.op {
	case "I":
		e.Op = ccd.Insert
	case "D":
		e.Op, e.Before, e.After, e.WholeBefore = ccd.Delete, r.image, nil, current
	case "U":
		e.Op, e.Before, e.WholeBefore = ccd.Update, f.oldImage(r.before), current && len(r.before) == len(r.image)
	default:
		e.Op = ccd.Unknown
	}
	return e
}

// add adds to a batch what a change row means.
func (f *feed) add(b *ccd.Batch, r row) {
	e := f.entryOf(r)
	if r.layout == f.layout || e.Op == ccd.Unknown {
		b.Entries = append(b.Entries, e)
		return
	}

	// Other triggers than this program's wrote the row, or a number in it was
	// invalid. Columns may be NULL that were not, so the table itself is asked.
	ours := strings.HasPrefix(r.layout, f.layout)
	if !ours && b.Warning == nil {
		b.Warning = &ccd.Problem{
			Class: ccd.Notice, What: "changes were captured by another version of the triggers, so their rows are read again",
			Remedy: "If this lasts, run: capture start",
		}
	}
	if ours && f.lacksKey(e.Before) {
		// The old key was invalid, so MySQL never held it.
		if e.After == nil {
			return
		}
		e.Op, e.Before = ccd.Insert, nil
	}
	if f.lacksKey(e.Before) || f.lacksKey(e.After) {
		// The row cannot be asked for. A reconcile meets it, if it is still there.
		b.Reconcile = ccd.Gap
		return
	}
	if !f.hasHole(e.After) && !strings.HasSuffix(r.layout, "N") {
		b.Entries = append(b.Entries, e)
	} else if e.Before != nil {
		b.Entries = append(b.Entries, ccd.DoubtKey(f.table, ccd.Pick(nil, e.Before, f.keyAt)))
	}
	if e.After != nil {
		b.Entries = append(b.Entries, ccd.DoubtKey(f.table, ccd.Pick(nil, e.After, f.keyAt)))
	}
}

// lacksKey reports whether the triggers left NULL in the key of an image.
func (f *feed) lacksKey(image value.Image) bool {
	return image != nil && slices.ContainsFunc(f.keyAt, func(at int) bool { return image[at].Null })
}

func (f *feed) oldImage(cells value.Image) value.Image {
	if len(cells) == len(f.Columns) {
		return cells
	}
	image := slices.Repeat(value.Image{{Null: true}}, len(f.Columns))
	for i, at := range f.beforeAt {
		image[at] = cells[i]
	}
	return image
}

// hasHole reports whether an image has NULL where the table cannot.
func (f *feed) hasHole(image value.Image) bool {
	for i, cell := range image {
		if c := &f.table.Source.Columns[i]; cell.Null && !c.Nullable && !c.Optional {
			return true
		}
	}
	return false
}

// Prune implements ccd.Feed.
func (f *feed) Prune(ctx context.Context, src ccd.Source, text []byte, resumed bool) (*ccd.Batch, error) {
	r, err := readReceipt(text)
	if err != nil {
		return nil, err
	}
	taken, foreign := r.Taken, false
	if resumed && len(taken.Runs) > 0 {
		taken, foreign, err = taken.Left(func(bound int64, each func(queue.Row)) error {
			return f.scan(ctx, src, bound, math.MaxInt32, func(r row) { each(r.Row) })
		})
		if err != nil {
			return nil, err
		}
	}
	pruned, err := taken.Prune(ctx, src, f.Capture.Prune)
	if err != nil {
		return nil, err
	}
	// The prune that was interrupted may have been deleting still.
	all := pruned == int64(taken.Rows()) || resumed
	r.Taken = queue.Taken{}
	b := &ccd.Batch{Receipt: r.encode(), Numbers: ccd.Numbers{Rows: pruned}}
	if foreign || !all {
		b.Reconcile = ccd.Gap
	}
	if !all {
		b.Warning = &ccd.Problem{
			Class:  ccd.Alert,
			What:   "rows left the change table before they were pruned, so the table is reconciled",
			Remedy: "Stop any second consumer that prunes it, and give each deployment a subscriber of its own in deploy.yaml. After a capture stop, nothing is needed",
		}
	}
	return b, nil
}

// Settled implements ccd.Feed. The queue of a table whose triggers are gone is empty too.
func (f *feed) Settled(text []byte) bool {
	r, err := readReceipt(text)
	return err == nil && r.Owed == "" && r.Epoch != interrupted && r.Epoch != "" && time.Since(f.looked) < lookEvery
}
