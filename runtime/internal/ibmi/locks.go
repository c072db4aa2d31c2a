package ibmi

import (
	"context"
	"errors"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// A program holds a row's lock for as long as an edit screen is open, so rows are read
// with SKIP LOCKED DATA. Two more reads find what that has passed over. An uncommitted
// one shows the locked rows. A committed one, which keeps clear of those, shows the rows
// whose delete may yet be rolled back. No value is ever taken from an uncommitted read.
const (
	uncommitted = "WITH UR"
	committed   = "WITH CS USE CURRENTLY COMMITTED"
)

// Endings gives the clauses that may stand for those after /*locks*/.
func Endings() []string { return []string{uncommitted, committed} }

const (
	// lookAhead is how far past a chunk locks are looked for, since rows may go between its reads.
	lookAhead = 20
	// mostPassed is the most locked rows that a chunk reaches past.
	mostPassed = 100
)

// reader reads one member of a table.
type reader struct {
	src    ccd.Source
	table  *ccd.Table
	lacks  []string
	member string
}

// rows runs a statement of the table that selects images.
func (r reader) rows(ctx context.Context, s *ccd.Statement, ending string, keys []value.Image, limit int) (rows []value.Image, err error) {
	err = images(ctx, r.src, r.table, s, r.args(ending, keys, limit), r.table.Source.Columns, func(image value.Image) error {
		rows = append(rows, image)
		return nil
	})
	return rows, err
}

// keys runs a statement of the table that selects keys.
func (r reader) keys(ctx context.Context, s *ccd.Statement, ending string, keys []value.Image, limit int) (found []value.Image, err error) {
	err = images(ctx, r.src, r.table, s, r.args(ending, keys, limit), KeyOf(&r.table.Source), func(key value.Image) error {
		found = append(found, key)
		return nil
	})
	return found, err
}

func (r reader) args(ending string, keys []value.Image, limit int) ccd.Args {
	args := KeyArgs(r.table, keys, limit)
	args.Lacks = r.lacks
	args.Member = r.member
	args.Ending = ending
	return args
}

// byKey groups rows by their keys. A key that the source does not enforce may have several.
func (r reader) byKey(rows []value.Image) map[string][]value.Image {
	keyAt := r.table.Source.KeyColumns()
	groups := make(map[string][]value.Image, len(rows))
	var key value.Image
	for _, row := range rows {
		key = ccd.Pick(key[:0], row, keyAt)
		name := Identity(key)
		groups[name] = append(groups[name], row)
	}
	return groups
}

// reread gives the committed rows of some keys, and a row of each that is locked.
func (r reader) reread(ctx context.Context, keys []value.Image) (rows, locked []value.Image, err error) {
	rows, locked, err = r.rereadOnce(ctx, keys)
	if err == nil && len(locked) > 0 {
		// Most locks last only as long as one write.
		return r.rereadOnce(ctx, keys)
	}
	return rows, locked, err
}

// rereadGone is reread for keys that are likely to be gone, as after a large delete. It then takes a statement less.
func (r reader) rereadGone(ctx context.Context, keys []value.Image) (rows, locked []value.Image, err error) {
	if r.table.LocksFirst == nil {
		return r.reread(ctx, keys)
	}
	visible, err := r.rows(ctx, r.table.Reread, uncommitted, keys, 0)
	if err != nil {
		return nil, nil, err
	}
	if len(visible) > 0 {
		return r.reread(ctx, keys)
	}
	rows, err = r.rows(ctx, r.table.Reread, committed, keys, 0)
	return rows, nil, err
}

func (r reader) rereadOnce(ctx context.Context, keys []value.Image) (rows, locked []value.Image, err error) {
	t := r.table
	isAll := func(found int) bool { return found >= len(keys) && !t.Source.KeyRepeats }
	rows, err = r.rows(ctx, t.Reread, "", keys, 0)
	if err != nil || t.LocksFirst == nil || isAll(len(rows)) {
		return rows, nil, err
	}
	visible, err := r.rows(ctx, t.Reread, uncommitted, keys, 0)
	if err != nil {
		return nil, nil, err
	}
	unlocked := r.byKey(rows)
	for name, group := range r.byKey(visible) {
		if len(group) > len(unlocked[name]) {
			locked = append(locked, group[0])
			delete(unlocked, name)
		}
	}
	switch {
	case len(locked) == 0:
		rows, err = r.rows(ctx, t.Reread, committed, keys, 0)
		return rows, nil, err
	case len(keys) == 1:
		return nil, locked, nil
	case isAll(len(unlocked) + len(locked)):
		return slices.DeleteFunc(rows, func(row value.Image) bool { return unlocked[r.nameOfRow(row)] == nil }), locked, nil
	}
	// The committed read must not name a locked key, and only the source knows which of these they are.
	rows, locked, err = r.rereadOnce(ctx, keys[:len(keys)/2])
	if err != nil {
		return nil, nil, err
	}
	moreRows, moreLocked, err := r.rereadOnce(ctx, keys[len(keys)/2:])
	return append(rows, moreRows...), append(locked, moreLocked...), err
}

func (r reader) nameOfRow(row value.Image) string {
	return Identity(ccd.Pick(nil, row, r.table.Source.KeyColumns()))
}

// LockedRows is the error of a read that has passed over some rows.
func LockedRows(rows []value.Image) *ccd.Problem {
	return &ccd.Problem{Class: ccd.Retry, What: "the source is busy", Remedy: ccd.LockRemedy, Err: &knot.Locked{Rows: rows}}
}

// RowsLockedIn gives the rows of such an error, which may be uncommitted. ok is false for any other error.
func RowsLockedIn(err error) (rows []value.Image, ok bool) {
	if locked, ok := errors.AsType[*knot.Locked](err); ok {
		return locked.Rows, true
	}
	return nil, false
}

// Chunk is a stretch of a table in key order.
type Chunk struct {
	Rows []value.Image
	// Unread holds the other keys of the stretch, which have to be re-read: their rows were locked, or changed meanwhile.
	Unread []value.Image
	// Last is the key that the next chunk follows, or nil at the table's end.
	Last value.Image
}

// chunk reads up to limit rows after a key, or from the start. Every row that stays committed meanwhile is in Rows or Unread.
func (r reader) chunk(ctx context.Context, after value.Image, limit int) (c Chunk, err error) {
	t := r.table
	walk, locks := t.WalkNext, t.LocksNext
	if after == nil {
		walk, locks = t.WalkFirst, t.LocksFirst
		after = slices.Repeat(value.Image{{Null: true}}, len(t.Source.KeyColumns()))
	}
	start := []value.Image{after}
	if locks == nil {
		// An older generator's statement waits for locks.
		c.Rows, err = r.rows(ctx, walk, "", start, limit)
		if len(c.Rows) >= limit {
			c.Last = ccd.Pick(nil, c.Rows[len(c.Rows)-1], t.Source.KeyColumns())
		}
		return c, err
	}

	rows, err := r.rows(ctx, walk, "", start, limit+lookAhead)
	if err != nil {
		return c, err
	}
	visible, err := r.keys(ctx, locks, "", start, limit+lookAhead)
	if err != nil {
		return c, err
	}
	// Where no row is locked or changing, all three reads agree, and no key has to be looked up.
	// The rows of a repeated key cannot be told apart by their order.
	var unlocked map[string][]value.Image
	var passed []value.Image
	free, whole := len(visible), true
	if t.Source.KeyRepeats || !r.startWith(rows, visible) {
		unlocked = r.byKey(rows)
		passed, free, whole = passedOver(visible, unlocked)
	}
	if slices.ContainsFunc(passed, t.Source.IsInvalidKey) {
		return c, LockedRows(nil) // no statement can name it
	}
	if len(visible) == limit+lookAhead || !whole {
		// Further rows may be locked.
		limit = max(1, min(limit, free))
	}
	sure, err := r.keys(ctx, locks, committed, append(start, passed...), limit)
	if err != nil {
		return c, err
	}
	if len(sure) == limit {
		c.Last = sure[limit-1]
		passed = upTo(c.Last, passed, visible)
	}
	c.Unread = passed
	switch {
	case unlocked != nil:
		c.take(sure, unlocked)
	case r.startWith(rows, sure):
		c.Rows = rows[:len(sure)]
	default:
		c.take(sure, r.byKey(rows))
	}
	return c, nil
}

// startWith reports whether the first rows have just these keys, in this order.
func (r reader) startWith(rows, keys []value.Image) bool {
	keyAt := r.table.Source.KeyColumns()
	var own value.Image
	return len(rows) >= len(keys) && slices.EqualFunc(rows[:len(keys)], keys, func(row, key value.Image) bool {
		own = ccd.Pick(own[:0], row, keyAt)
		return slices.Equal(own, key)
	})
}

// passedOver gives the first of the visible keys that have a row which was not read, and counts the free rows among them.
// It takes those keys out of unlocked. whole is false if there are more.
func passedOver(visible []value.Image, unlocked map[string][]value.Image) (passed []value.Image, free int, whole bool) {
	seen := make(map[string]int, len(visible))
	isPassed := map[string]bool{}
	for _, key := range visible {
		name := Identity(key)
		seen[name]++
		switch {
		case isPassed[name]:
		case seen[name] <= len(unlocked[name]):
			free++
		case len(passed) == min(mostPassed, keyMarkers/len(key)-1):
			return passed, free, false
		default:
			free -= seen[name] - 1
			isPassed[name] = true
			passed = append(passed, key)
			delete(unlocked, name)
		}
	}
	return passed, free, true
}

// upTo leaves out the passed keys that are known to come after a chunk's last.
func upTo(last value.Image, passed, visible []value.Image) []value.Image {
	end := slices.IndexFunc(visible, func(key value.Image) bool { return slices.Equal(key, last) })
	if end < 0 || len(passed) == 0 {
		return passed
	}
	later := map[string]bool{}
	for _, key := range visible[end:] {
		later[Identity(key)] = true
	}
	return slices.DeleteFunc(passed, func(key value.Image) bool { return later[Identity(key)] })
}

// take adds the rows of the keys that are surely in the stretch.
func (c *Chunk) take(sure []value.Image, unlocked map[string][]value.Image) {
	names := make([]string, len(sure))
	wanted := make(map[string]int, len(sure))
	for i, key := range sure {
		names[i] = Identity(key)
		wanted[names[i]]++
	}
	c.Rows = make([]value.Image, 0, len(sure))
	for i, name := range names {
		switch rows := unlocked[name]; {
		case wanted[name] == 0:
		case len(rows) >= wanted[name]:
			c.Rows = append(c.Rows, rows...)
		default:
			c.Unread = append(c.Unread, sure[i])
		}
		wanted[name] = 0
	}
}
