package liveaudit

import (
	"cmp"
	"context"
	"database/sql/driver"
	"slices"
	"strconv"
	"strings"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/feed/internal/queue"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// With a timestamp only, order and pairing are guesses: timestamps tie and run
// backwards, and RRNs are reused. An image is trusted only where no guess was
// needed, and every other key is re-read from the application table.

const tagsPerStatement = 1000

// stamped is one row of the extract: a change row, and the before image that it was paired with.
type stamped struct {
	at        value.Timestamp
	atText    string
	kind      kind
	code      string
	tag       string
	image     value.Image
	beforeTag string
	before    value.Image
}

func (f *feed) extractByTimestamp(ctx context.Context, src ccd.Source, last receipt, j *journaling, limit ccd.Limit) (*ccd.Batch, error) {
	span, err := f.nextSpan(ctx, src, limit.Rows)
	if err != nil {
		return nil, err
	}
	if span.rows == 0 {
		f.loneSince = nil
		return f.emptyQueue(last, limit), nil
	}
	f.unpairedSince = time.Time{}
	rows, err := f.readSpan(ctx, src, span)
	if err != nil {
		return nil, err
	}
	if span.rows >= int64(limit.Rows) && span.endsInBefore(rows) {
		// One more row may finish the pair. Apart, a key change would be a delete and an insert.
		limit.Rows++
		if span, err = f.nextSpan(ctx, src, limit.Rows); err != nil {
			return nil, err
		}
		if rows, err = f.readSpan(ctx, src, span); err != nil {
			return nil, err
		}
	}
	if len(rows) == 0 {
		return &ccd.Batch{Backlog: span.rows}, nil
	}
	b := &ccd.Batch{Order: ccd.Unordered, Lag: queue.Age(rows[0].at, span.now), Prune: true}

	// A pass goes on to the end of the table before it comes back to the low
	// RRNs, which new rows keep filling.
	full := span.rows >= int64(limit.Rows)
	if f.nextCursor = 0; full {
		f.nextCursor = span.last
	}
	read := len(rows)
	rows = f.withoutLone(rows, last, limit)
	lone := int64(read - len(rows))
	if len(rows) == 0 {
		// There is no prune to move the cursor on.
		f.cursor = f.nextCursor
		return &ccd.Batch{Backlog: span.rows, Pairing: true, Lag: b.Lag}, nil
	}
	if late := slices.IndexFunc(rows, func(row stamped) bool { return row.at.Sub(rows[0].at) >= limit.Span }); limit.Span > 0 && late > 0 {
		rows, f.nextCursor = rows[:late], f.cursor
	}
	for _, row := range rows {
		j.see(row.kind, row.at)
	}
	r := receipt{balance: last.balance}
	paired := f.account(&r, rows)

	// The count is taken after the read, so it shows any row that the read missed.
	// Only a batch that began at the head and was not cut can be the whole table.
	b.Backlog = span.rows
	if !full && f.cursor == 0 {
		count, err := ibmi.Count(ctx, src, f.ByTimestamp.Count)
		if err != nil {
			return nil, err
		}
		b.Backlog = max(count-int64(len(r.Tags)), int64(len(r.Tags))-count, lone)
		b.Pairing = lone > 0 && b.Backlog == lone
	}
	whole := b.Backlog == 0
	if whole {
		f.loneSince = nil
	}
	r.Unsure = !whole || !paired
	addStamped(b, rows, !whole || last.Unsure || !r.even())
	if r.Restart = b.Reconcile; !r.even() && whole {
		b.Backlog, b.Pairing = 1, true
	}
	b.Receipt = r.encode()
	return b, nil
}

// emptyQueue starts a reconcile if an image's partner has not come in time.
func (f *feed) emptyQueue(last receipt, limit ccd.Limit) *ccd.Batch {
	if last.even() {
		return &ccd.Batch{}
	}
	if !f.waited(limit) {
		return &ccd.Batch{Backlog: 1, Pairing: true}
	}
	f.unpairedSince = time.Time{}
	b := &ccd.Batch{Receipt: receipt{Unsure: true}.encode()}
	noteLoneImage(b)
	return b
}

// span is the bound of a mini-cycle. It is by RRN, because a bound by timestamp
// cannot cut a tie.
type span struct {
	first, last, rows int64
	now               value.Cell
}

// endsInBefore reports whether the span's last row is a before image without its partner.
func (s span) endsInBefore(rows []stamped) bool {
	return slices.ContainsFunc(rows, func(row stamped) bool { return row.kind == before && rrnOf(row.tag) == s.last })
}

func (f *feed) nextSpan(ctx context.Context, src ccd.Source, rows int) (s span, err error) {
	head, err := ibmi.Row(ctx, src, f.ByTimestamp.Bound, f.numbers("after", f.cursor, int64(rows)))
	if err != nil {
		return s, err
	}
	if head[0].Null && f.cursor > 0 {
		f.cursor = 0
		return f.nextSpan(ctx, src, rows)
	}
	s.now = head[3]
	for i, n := range []*int64{&s.first, &s.last, &s.rows} {
		if err == nil && !head[i].Null {
			*n, err = ibmi.Number(head[i])
		}
	}
	return s, err
}

// readSpan runs the three-part extract. Its parts see no common snapshot, so
// the result counts only if it holds each row of the control record's count once.
func (f *feed) readSpan(ctx context.Context, src ccd.Source, s span) ([]stamped, error) {
	var rows []stamped
	keyColumns := ibmi.KeyOf(&f.table.Source)
	tags, seen, control := 0, make(map[string]bool, s.rows), int64(-1)
	err := src.Query(ctx, f.ByTimestamp.Extract, f.numbers("first", s.first, s.last), func(cells value.Image) (err error) {
		if cells[0].Text == "1" {
			control, err = ibmi.Number(cells[2])
			return err
		}
		keys := cells[7 : 7+len(f.keyAt)]
		row := stamped{atText: cells[1].Text, tag: cells[4].Text, image: cells[7+len(keys):]}
		row.kind, row.code = f.kindOf(cells[3])
		if row.at, err = f.timestampOf(cells[1]); err != nil {
			return err
		}
		tags, seen[row.tag] = tags+1, true
		if !cells[6].Null {
			if err := ibmi.Unwrap(&f.table.Source, f.lacks, keyColumns, keys); err != nil {
				return err
			}
			row.beforeTag, row.before = cells[6].Text, ccd.DoubtKey(f.table, keys).Before
			tags, seen[row.beforeTag] = tags+1, true
		}
		if err := f.unwrap(row.image); err != nil {
			return err
		}
		row.kind = f.inReplicated(row.kind, row.image)
		rows = append(rows, row)
		return nil
	})
	if err == nil && (control != int64(tags) || tags != len(seen)) {
		err = &ccd.Problem{Class: ccd.Retry, What: "the change table changed while it was read"}
	}
	return rows, err
}

// account puts the rows into the receipt, and reports whether every image had a partner.
func (f *feed) account(r *receipt, rows []stamped) (paired bool) {
	paired = true
	for _, row := range rows {
		key := ccd.Pick(nil, row.image, f.keyAt)
		r.Tags = append(r.Tags, row.tag)
		switch {
		case row.before != nil:
			r.Tags = append(r.Tags, row.beforeTag)
			if old := ccd.Pick(nil, row.before, f.keyAt); !slices.Equal(old, key) {
				r.Keys = append(r.Keys, old)
			}
		case row.kind == before:
			paired, r.balance = false, r.plus(1, row.atText, key)
		case row.kind == after:
			paired, r.balance = false, r.plus(-1, row.atText, key)
		case row.kind == restored:
			// It ends a rolled-back update if it is all that is owed, and otherwise stands alone.
			if paired = false; r.plus(-1, row.atText, key).even() {
				r.balance = balance{}
			}
		case row.kind == unknown || row.kind >= cleared:
			continue
		}
		r.Keys = append(r.Keys, key)
	}
	if r.even() {
		r.balance = balance{}
	}
	return paired
}

// addStamped adds the rows to a batch. Those of a timestamp that holds more than one image
// or one pair are in doubt, and so is which belongs with which. A likely pair stays an update,
// so that children follow its key. Both its keys are re-read, so a wrong guess leaves no wrong row.
func addStamped(b *ccd.Batch, rows []stamped, doubtAll bool) {
	ofUpdates := map[string]int{}
	for _, row := range rows {
		if row.kind == before || isAfter(row.kind) {
			ofUpdates[row.atText]++
		}
	}
	for i, row := range rows {
		tied := i > 0 && rows[i-1].atText == row.atText || i+1 < len(rows) && rows[i+1].atText == row.atText
		switch {
		case row.before == nil:
			doubt := doubtAll || tied || row.kind == before || row.kind == after
			addSingle(b, row.kind, ccd.Entry{After: row.image, Code: row.code, Doubt: doubt, At: row.at})
		case ofUpdates[row.atText] > 1 && rrnOf(row.tag) != rrnOf(row.beforeTag)+1:
			addSingle(b, before, ccd.Entry{After: row.before, Doubt: true, At: row.at})
			addSingle(b, after, ccd.Entry{After: row.image, Doubt: true, At: row.at})
		default:
			b.Entries = append(b.Entries, ccd.Entry{Op: ccd.Update, Before: row.before, After: row.image, Doubt: doubtAll || tied, At: row.at})
		}
	}
}

func (f *feed) pruneTags(ctx context.Context, src ccd.Source, r receipt, resumed bool) (*ccd.Batch, error) {
	slices.SortFunc(r.Tags, func(a, b string) int { return cmp.Compare(rrnOf(a), rrnOf(b)) })
	var pruned int64
	for tags := range slices.Chunk(r.Tags, tagsPerStatement) {
		n, err := src.Exec(ctx, f.ByTimestamp.Prune, ccd.Args{Items: len(tags), Value: func(marker string, i int) driver.Value {
			switch marker {
			case "first":
				return rrnOf(tags[0])
			case "last":
				return rrnOf(tags[len(tags)-1])
			}
			return tags[i]
		}})
		if err != nil {
			return nil, err
		}
		pruned += n
	}
	f.cursor = f.nextCursor
	for _, tag := range r.Tags {
		delete(f.loneSince, tag)
	}

	b := &ccd.Batch{Order: ccd.Unordered}
	missing := !resumed && pruned != int64(len(r.Tags))
	if missing {
		noteMissing(b)
	}
	if resumed {
		// Even a tag can repeat, so this prune may have taken a new row for an
		// old one. Whatever that row said, it said of one of these keys.
		b.Reconcile = r.Restart
		for _, key := range r.Keys {
			// A key from before the table's key changed names nothing now, and the table is reconciled.
			if len(key) == len(f.keyAt) {
				b.Entries = append(b.Entries, ccd.DoubtKey(f.table, key))
			}
		}
	}
	b.Receipt = receipt{balance: r.balance, Unsure: r.Unsure || resumed || missing}.encode()
	return b, nil
}

func rrnOf(tag string) int64 {
	text, _, _ := strings.Cut(tag, "/")
	rrn, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 64) // 0 prunes nothing, which is noticed
	return rrn
}
