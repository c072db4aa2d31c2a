package shape

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

func (r *run) query(ctx context.Context, s *ccd.Statement, steps []step, number int, each func(value.Image) error) error {
	return r.send(ctx, s, steps, number, func(sql []byte) error { return r.w.Target.Query(ctx, sql, each) })
}

// selectAll gives the rows of a statement, for a caller that has to ask MySQL more about them.
func (r *run) selectAll(ctx context.Context, s *ccd.Statement, steps []step, number int) (rows []value.Image, err error) {
	err = r.query(ctx, s, steps, number, func(cells value.Image) error {
		rows = append(rows, cells)
		return nil
	})
	return rows, err
}

func (r *run) selectKeys(ctx context.Context, s *ccd.Statement, steps []step) ([]keyID, error) {
	rows, err := r.selectAll(ctx, s, steps, 0)
	if err != nil {
		return nil, err
	}
	return r.identify(ctx, rows)
}

func (r *run) scanKey(cells value.Image) (keyID, error) {
	if len(r.Lookups) > 0 && isStray(cells) {
		return r.strayKey(cells), nil
	}
	r.decoder.Reset(cells)
	key := r.codec.scanKey(&r.decoder)
	if i, err := r.decoder.Err(); err != nil {
		return key, &ccd.Problem{
			Class:  ccd.Schema,
			Column: r.w.Table.Source.Columns[r.keyAt[i]].Target,
			What:   "a key in MySQL " + err.Error(),
			Remedy: "If that row is your own, leave it out with a scope in ccdgen.yaml. If not, correct its key",
		}
	}
	return key, nil
}

// heldOf gives those of the keys that the target holds, by Db2's equality and not by MySQL's.
func (r *run) heldOf(ctx context.Context, keys []keyID) (map[keyID]bool, error) {
	held := make(map[keyID]bool, len(keys))
	if r.Held == nil {
		rows, err := r.read(ctx, keys)
		for key := range rows {
			held[key] = true
		}
		return held, err
	}
	found, err := r.selectKeys(ctx, r.Held, keySteps(keys))
	for _, key := range found {
		held[key] = true
	}
	return held, err
}

// targetRow is a row as MySQL holds it.
type targetRow struct {
	row tableRow
	// cells are as Read selected them.
	cells value.Image
	// intact is false if a constant has another value, a value is none that a Row can hold, or the row is to be revived.
	intact bool
	// marked is true if the row looks deleted.
	marked bool
}

// deleted reports whether the row is surely marked as deleted.
func (r *run) deleted(t *targetRow) bool { return t != nil && t.marked && !r.MarksLive }

func (r *run) read(ctx context.Context, keys []keyID) (map[keyID]*targetRow, error) {
	rows := make(map[keyID]*targetRow, len(keys))
	if !slices.ContainsFunc(r.Lookups, r.inKey) {
		return rows, r.query(ctx, r.Read, keySteps(keys), 0, func(cells value.Image) error {
			t := r.scanRow(cells)
			rows[r.codec.keyOf(t.row)] = t
			return nil
		})
	}
	selected, err := r.selectAll(ctx, r.Read, keySteps(keys), 0)
	if err != nil {
		return nil, err
	}
	keyCells := make([]value.Image, len(selected))
	for i, cells := range selected {
		keyCells[i] = r.keyIn(cells)
	}
	found, err := r.identify(ctx, keyCells)
	for i, key := range found {
		rows[key] = r.scanRow(selected[i])
	}
	return rows, err
}

// idsIn gives the cells of the Lookups' ids in a row of Read.
func (r *run) idsIn(cells value.Image) value.Image {
	end := len(cells) - 1
	if r.Keeps {
		end--
	}
	return cells[end-len(r.Lookups) : end]
}

// keyIn gives a row of Read as Held would select it.
func (r *run) keyIn(cells value.Image) value.Image {
	key, next := make(value.Image, len(r.keyAt)), 0
	for _, field := range r.fields {
		if field.Key > 0 {
			key[field.Key-1] = cells[next]
		}
		// Outside the key, no code is selected.
		if field.Key > 0 || r.lookupInto(field) < 0 {
			next++
		}
	}
	for i, cell := range r.idsIn(cells) {
		if r.inKey(r.Lookups[i]) {
			key = append(key, cell)
		}
	}
	return key
}

func (r *run) scanRow(cells value.Image) *targetRow {
	t := &targetRow{row: r.codec.newRow(), cells: cells}
	r.decoder.Reset(cells)
	r.codec.scan(&r.decoder, t.row)
	_, err := r.decoder.Err()
	t.marked = r.Keeps && cells[len(cells)-2].Text == "1"
	t.intact = err == nil && cells[len(cells)-1].Text == "1" && !r.deleted(t)
	for i, cell := range r.idsIn(cells) {
		r.found.stored[t.row] = append(r.found.stored[t.row], r.storedID(r.Lookups[i], cell))
	}
	return t
}
