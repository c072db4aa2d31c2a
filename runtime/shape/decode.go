package shape

import (
	"context"
	"errors"
	"fmt"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// change is a decoded entry. Its fields are as in ccd.Change.
type change struct {
	Op       ccd.Op
	Old, Key keyID
	Row      tableRow
	Doubt    bool
	Entry    *ccd.Entry
}

// decodeAll leaves out the entries that were rejected or that the filter makes idle.
func (r *run) decodeAll(ctx context.Context, order ccd.Order, entries []ccd.Entry) ([]change, error) {
	if err := r.readKeyOnly(ctx, entries); err != nil {
		return nil, err
	}
	changes := make([]change, 0, len(entries))
	rows := r.codec.newRows(len(entries))
	for i := range entries {
		e := &entries[i]
		if e.Doubt && e.Before != nil && len(r.Lookups) == 0 && isStray(e.Before) {
			// Only the table's mirror can hold it.
			continue
		}
		if order == ccd.Sweep {
			key, err := r.scanKey(ccd.Pick(nil, e.Before, r.keyAt))
			if err != nil {
				return nil, err
			}
			changes = append(changes, change{Op: ccd.Delete, Old: key, Entry: e})
			continue
		}
		r.noteMovedTo(e)
		c, bad := r.decode(e, rows[i])
		if bad != nil && !isChange(e) && r.hasMisfitKey(e.Before) {
			var err error
			if c, bad, err = r.unlessGone(ctx, e, bad); err != nil {
				return nil, err
			}
		}
		if bad != nil && r.w.AskAgain {
			var err error
			if c, bad, err = r.corrected(ctx, e, entries[i+1:], bad); err != nil {
				return nil, err
			}
		}
		switch {
		case bad != nil:
			if err := r.w.Reject(ctx, e, bad); err != nil {
				return nil, err
			}
			r.rejected = append(r.rejected, e)
		case c.Op != idle:
			changes = append(changes, c)
		case order == ccd.Current:
			r.countFiltered()
		}
	}
	return changes, nil
}

// idle is the Op of a change that has no effect on MySQL.
const idle ccd.Op = ""

// countFiltered tells a reconcile's guard of a source row that MySQL is not meant to hold.
func (r *run) countFiltered() {
	if walk := r.w.Progress.Walk; walk != nil && r.w.Table.Name == r.w.Progress.Name {
		walk.Filtered++
	}
}

// wasFiltered reports whether the filter surely kept an entry's row out until now.
// A row that was read from the application table has no past: the sweep finds what has left the filter.
func (r *run) wasFiltered(e *ccd.Entry) bool {
	switch {
	case !r.codec.hasFilter() || e.Doubt:
		return false
	case r.order == ccd.Current:
		return true
	case !r.order.InOrder():
		return false
	case e.Before == nil:
		return e.Op == ccd.Insert
	}
	return e.WholeBefore && r.filters(e.Before)
}

// hadInvalidKey reports whether a change corrects or deletes a row whose key held
// invalid decimal data or did not fit, and so was never in MySQL.
func (r *run) hadInvalidKey(e *ccd.Entry) bool {
	if !isChange(e) || e.Before == nil {
		return false
	}
	return r.order != ccd.Unsourced && r.w.Table.Source.HasInvalidKey(e.Before) || r.hasMisfitKey(e.Before)
}

// filters reports whether the filter can read an image, and keeps it out.
func (r *run) filters(image value.Image) bool {
	if !r.codec.hasFilter() {
		return false
	}
	r.decoder.Reset(image)
	kept := r.codec.keep(&r.decoder)
	_, err := r.decoder.Err()
	return !kept && err == nil
}

// decode makes a change that enters the filter into an insert, and one that leaves
// it into a delete. The key of a row outside means nothing, since one inside may have it too.
func (r *run) decode(e *ccd.Entry, row tableRow) (c change, bad *ccd.Problem) {
	if e.KeyOnly {
		return r.decodeGone(e)
	}
	c = change{Op: e.Op, Doubt: e.Doubt, Entry: e}
	outside := r.wasFiltered(e)
	if e.Before != nil && !outside {
		c.Old, bad = r.decodeKey(e.Before)
	}
	if bad != nil {
		if !r.hadInvalidKey(e) {
			return r.unlessFiltered(c, row, bad)
		}
		outside = true
		c.Old, bad = 0, nil
	}
	kept := false
	if e.Op != ccd.Delete {
		kept, bad = r.decodeRow(e.After, row)
	}
	switch {
	case bad != nil:
	case kept:
		c.Key, c.Row = r.codec.keyOf(row), row
		if outside && e.Before != nil {
			c.Op = ccd.Insert
		}
	case outside:
		c.Op = idle
	case e.Before != nil:
		c.Op = ccd.Delete
	default:
		// A refresh says nothing of what was there, so the source is asked.
		c.Op, c.Doubt = ccd.Delete, r.order != ccd.Unsourced || c.Doubt
		if c.Old, bad = r.decodeKey(e.After); bad != nil {
			c.Op, bad = idle, nil
		}
	}
	return c, bad
}

// unlessFiltered is decode for a change whose old key cannot be read. That is no fault in a row outside the filter.
func (r *run) unlessFiltered(c change, row tableRow, bad *ccd.Problem) (change, *ccd.Problem) {
	if _, kept := r.decodeBefore(c.Entry); kept {
		return c, bad
	}
	c.Op = idle
	if c.Entry.Op == ccd.Delete {
		return c, nil
	}
	kept, bad := r.decodeRow(c.Entry.After, row)
	if kept {
		c.Op, c.Key, c.Row = ccd.Insert, r.codec.keyOf(row), row
	}
	return c, bad
}

func (r *run) decodeKey(image value.Image) (keyID, *ccd.Problem) {
	r.cells = ccd.Pick(r.cells[:0], image, r.keyAt)
	if len(r.Lookups) > 0 && isStray(r.cells) {
		return r.strayKey(r.cells), nil
	}
	r.decoder.Reset(r.cells)
	key := r.codec.decodeKey(&r.decoder)
	if i, err := r.decoder.Err(); err != nil {
		return key, r.badValue(r.keyAt[i], err)
	}
	return key, nil
}

// decodeRow is the whole Transform stage: filter, conversions, hook.
func (r *run) decodeRow(image value.Image, row tableRow) (kept bool, bad *ccd.Problem) {
	if r.codec.hasFilter() {
		r.decoder.Reset(image)
		kept := r.codec.keep(&r.decoder)
		if i, err := r.decoder.Err(); err != nil {
			return false, r.badValue(i, err)
		}
		if !kept {
			return false, nil
		}
	}
	r.decoder.Reset(image)
	r.codec.decode(&r.decoder, row)
	if i, err := r.decoder.Err(); err != nil {
		return false, r.badValue(i, err)
	}
	if r.codec.hasHook() {
		bad = r.hook(row)
	}
	return bad == nil, bad
}

func (r *run) hook(row tableRow) (bad *ccd.Problem) {
	fault := func(what string, err error) *ccd.Problem {
		return &ccd.Problem{Class: ccd.Data, What: what, Err: err, Remedy: "Correct the row at the source, or the hook"}
	}
	defer func() {
		if p := recover(); p != nil {
			// The panic's text may hold a row value.
			bad = fault(fmt.Sprintf("the hook panicked with a %T", p), nil)
		}
	}()
	key := r.codec.keyOf(row)
	if err := r.codec.hook(row); err != nil {
		return fault("the hook refused a row", errors.New(err.Error()))
	}
	if r.codec.keyOf(row) != key {
		return fault("the hook changed a row's key", nil)
	}
	r.rowText.Reset()
	r.codec.encode(&r.rowText, row)
	if i, rounds := r.rowText.Inexact(); rounds {
		bad = fault("the hook gave more fractional digits than MySQL holds, or text that its column cannot hold as it is", nil)
		bad.Column = r.fields[i].Name
	}
	return bad
}

// badValue blames the cell at a position: the source's, after those a derived one, or for -1 none.
func (r *run) badValue(column int, err error) *ccd.Problem {
	mend := "correct the row at the source"
	if r.order == ccd.Unsourced {
		mend = "correct the line"
	}
	remedy := "Give the column a rule in ccdgen.yaml (blank, null_if, date, flag, ccsid)"
	what, name := "a value ", ""
	switch source := &r.w.Table.Source; {
	case column < 0:
		what, remedy = "a value in the filter ", "Change the filter in ccdgen.yaml"
	case column < len(source.Columns):
		name = source.Columns[column].Name
	default:
		name = source.Derived[column-len(source.Columns)].Name
		remedy = "Change its expression under derive in ccdgen.yaml"
	}
	if fault, ok := errors.AsType[*value.Fault](err); ok {
		remedy = fault.Remedy
	}
	return &ccd.Problem{
		Class:  ccd.Data,
		Column: name,
		What:   what + err.Error(),
		Remedy: remedy + ", or " + mend,
	}
}
