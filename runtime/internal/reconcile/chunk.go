// Package reconcile makes a site's table in MySQL equal to its source. A load, a
// repair and what follows a clear or a refresh are the same reconcile, and a
// verify is one with a comparison in place of each write.
//
// It never merges the two sides by order, since EBCDIC and MySQL sort text
// differently. It reads the source in the source's order and writes each row,
// then sweeps the target in the target's order and asks the source for each key.
package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Reconciler reads the chunks of reconciles.
type Reconciler struct {
	// MaxDeleteShare is the largest share of a site's rows in a table that a
	// reconcile deletes without approval.
	MaxDeleteShare float64
	// HoldClears applies that share after a clear or a refresh too.
	HoldClears bool
}

// fewRows is how many rows a reconcile may always delete, unless clears are held.
// Any share of a tiny table is a large one.
const fewRows = 100

// NextChunk is for ccd.Job.
func (r Reconciler) NextChunk(ctx context.Context, w *ccd.Work, rows int) (ccd.Order, []ccd.Entry, error) {
	if w.Progress.Walk.Reason == ccd.Scan {
		return r.nextDifferences(ctx, w, rows)
	}
	return r.nextRows(ctx, w, rows)
}

func (r Reconciler) nextRows(ctx context.Context, w *ccd.Work, rows int) (ccd.Order, []ccd.Entry, error) {
	state := w.Progress.Walk
	target, ok := w.Table.Shape.(ccd.Copy)
	if !ok {
		w.Progress.Walk = nil
		return ccd.Current, nil, nil
	}
	if !state.Started {
		if err := start(ctx, w, target); err != nil {
			return 0, nil, err
		}
	}
	if !state.Sweeping {
		entries, cursor, err := sharedChunk(ctx, w, state.Cursor, rows)
		state.Rows += int64(len(entries))
		state.Cursor = cursor
		state.Sweeping = cursor == nil
		if state.Sweeping && state.Fresh {
			w.Progress.Walk = nil
		}
		return ccd.Current, entries, err
	}

	if state.Cursor == nil {
		err := r.guard(ctx, w, target)
		if err != nil || !state.Sweeping {
			return ccd.Current, nil, err
		}
	}
	entries, cursor, err := sweepChunk(ctx, w, state.Cursor, rows)
	state.Cursor = cursor
	if cursor == nil {
		w.Progress.Walk = nil
	}
	return ccd.Sweep, entries, err
}

// start notes what MySQL has before the first chunk is written.
func start(ctx context.Context, w *ccd.Work, target ccd.Copy) error {
	state := w.Progress.Walk
	first, _, err := sweepChunk(ctx, w, nil, 1)
	if err != nil {
		return err
	}
	state.Started = true
	state.Fresh = len(first) == 0
	held, err := target.Rows(ctx, w)
	// A reconcile that was cut short may have left rows under their old numbers and their new ones.
	if state.Held > 0 && rowsMayMove(w) {
		held = min(held, state.Held)
	}
	state.Held = held
	return err
}

// guard holds a sweep that would empty most of a table. An empty source is as
// often a wrong library, or a restore under way, as the truth.
func (r Reconciler) guard(ctx context.Context, w *ccd.Work, target ccd.Copy) error {
	state := w.Progress.Walk
	ordered := state.Reason == ccd.Cleared || state.Reason == ccd.Refreshed
	if r.MaxDeleteShare >= 1 || ordered && !r.HoldClears {
		return nil
	}
	inMySQL, err := target.Rows(ctx, w)
	if err != nil {
		return err
	}
	// Counted afresh, so that a hold ends by itself when the source is filled again.
	atSource, err := ibmi.CountRows(ctx, w.Source, w.Table)
	if err != nil {
		return err
	}
	if atSource > 2*state.Rows {
		// Most of its rows have come since they were looked for, perhaps by a restore that nothing captured.
		state.Sweeping = false
		state.Rows = 0
		state.Filtered = 0
		return nil
	}
	if rowsMayMove(w) {
		// A row that has only moved to another number or member is not lost.
		inMySQL = min(inMySQL, state.Held)
	}
	extra := inMySQL - max(0, atSource-state.Filtered)
	// The share is of the rows from before the reconcile, which may have added as many again.
	before := min(inMySQL, max(state.Held, extra))
	if state.Approved || r.allows(extra, before) {
		return nil
	}
	return &ccd.Problem{
		Class:  ccd.Held,
		What:   fmt.Sprintf("the reconcile after a %s would delete at least %d of the site's %d rows", state.Reason, extra, before),
		Remedy: fmt.Sprintf("If the source is right, run: approve --site %s --table %s", w.Site.ID, w.Table.Name),
	}
}

// rowsMayMove reports whether a reconcile may find a table's rows under other numbers or members.
func rowsMayMove(w *ccd.Work) bool {
	return w.Table.Source.Has(ccd.RecordNumber) || w.Progress.Walk.Reason == ccd.Renumbered
}

// allows reports whether so many of a site's rows may be deleted without approval.
func (r Reconciler) allows(extra, rows int64) bool {
	return float64(extra) <= r.MaxDeleteShare*float64(rows) || extra < fewRows && !r.HoldClears
}

// sharedChunk is sourceChunk, with one read for the listings that are scanned together.
func sharedChunk(ctx context.Context, w *ccd.Work, cursor value.Image, rows int) ([]ccd.Entry, value.Image, error) {
	if w.Share == nil {
		return sourceChunk(ctx, w, cursor, rows)
	}
	whole := *w
	whole.Table = w.Table.Shared
	return w.Share(cursor, func() ([]ccd.Entry, value.Image, error) { return sourceChunk(ctx, &whole, cursor, rows) })
}

// sourceChunk reads the rows after a cursor. The first cursor and the last are nil.
// A row that could not be read with the others is given as a key in doubt.
func sourceChunk(ctx context.Context, w *ccd.Work, cursor value.Image, rows int) (entries []ccd.Entry, next value.Image, err error) {
	source := &w.Table.Source
	c, err := ibmi.Walk(ctx, w.Source, w.Table, w.Lacks, cursor, rows)
	switch {
	case err != nil:
		return nil, nil, err
	case c.Last == nil:
	case source.IsInvalidKey(c.Last):
		// The next chunk could not start from this key, so this one has to reach past it.
		return sourceChunk(ctx, w, cursor, 2*rows)
	case slices.ContainsFunc(c.Last, func(cell value.Cell) bool { return cell.Null }):
		// No key is greater than NULL, so the reconcile would end here unnoticed.
		return nil, nil, &ccd.Problem{Class: ccd.Schema, What: "a row's key holds NULL", Remedy: "Correct the row at the source, or name another key in ccdgen.yaml"}
	case !source.Has(ccd.RecordNumber):
		if err := takeWholeKey(ctx, w, &c); err != nil {
			return nil, nil, err
		}
	}
	entries = make([]ccd.Entry, 0, len(c.Rows)+len(c.Unread))
	for _, row := range c.Rows {
		entries = append(entries, ccd.Entry{Op: ccd.Refresh, After: row})
	}
	for _, key := range c.Unread {
		entries = append(entries, ccd.DoubtKey(w.Table, key))
	}
	return entries, c.Last, nil
}

// takeWholeKey ends a chunk with every row of its last key, since the next chunk
// starts after them all. A key that ccdgen.yaml names may be unique only inside the filter.
func takeWholeKey(ctx context.Context, w *ccd.Work, c *ibmi.Chunk) error {
	sameCell := func(a, b value.Cell) bool { return strings.TrimRight(a.Text, " ") == strings.TrimRight(b.Text, " ") }
	isLast := func(key value.Image) bool { return slices.EqualFunc(key, c.Last, sameCell) }
	if slices.ContainsFunc(c.Unread, isLast) {
		return nil
	}
	var rows []value.Image
	err := w.Source.Reread(ctx, w.Table, w.Lacks, []value.Image{c.Last}, func(image value.Image) error {
		rows = append(rows, image)
		return nil
	})
	if _, locked := errors.AsType[*knot.Locked](err); locked {
		c.Unread = append(c.Unread, c.Last)
	} else if err != nil || len(rows) < 2 {
		return err
	}
	keyAt := w.Table.Source.KeyColumns()
	for len(c.Rows) > 0 && isLast(ccd.Pick(nil, c.Rows[len(c.Rows)-1], keyAt)) {
		c.Rows = c.Rows[:len(c.Rows)-1]
	}
	c.Rows = append(c.Rows, rows...)
	return nil
}

// sweepChunk is targetChunk over a table and then over its second copy, if it has
// one: a staging table may hold a key that the mirror lacks. A cursor in the second
// starts with a NULL, which no key does.
func sweepChunk(ctx context.Context, w *ccd.Work, cursor value.Image, rows int) (entries []ccd.Entry, next value.Image, err error) {
	at := slices.IndexFunc(w.Table.Also, Comparable)
	inSecond := value.Image{{Null: true}}
	if len(cursor) == 0 || !cursor[0].Null {
		entries, next, err = targetChunk(ctx, w, w.Table.Shape.(ccd.Copy), cursor, rows)
		if err != nil || next != nil || at < 0 {
			return entries, next, err
		}
		if len(entries) > 0 {
			return entries, inSecond, nil
		}
		cursor = inSecond
	}
	if at < 0 {
		return nil, nil, nil // the second copy was taken out of the project in mid-sweep
	}
	second := *w
	second.Table = w.Table.Also[at]
	cursor = cursor[1:]
	if len(cursor) == 0 {
		cursor = nil
	}
	entries, next, err = targetChunk(ctx, &second, second.Table.Shape.(ccd.Copy), cursor, rows)
	if next != nil {
		next = append(inSecond, next...)
	}
	return entries, next, err
}

// targetChunk is sourceChunk for MySQL's keys.
func targetChunk(ctx context.Context, w *ccd.Work, target ccd.Copy, cursor value.Image, rows int) (entries []ccd.Entry, next value.Image, err error) {
	keys, err := target.Keys(ctx, w, cursor, rows)
	for _, key := range keys {
		entries = append(entries, ccd.DoubtKey(w.Table, key))
	}
	if len(keys) == rows {
		next = keys[rows-1]
	}
	return entries, next, err
}
