package shape

import (
	"context"
	"slices"
	"strconv"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

func (r *run) countRows(ctx context.Context) (n int64, err error) {
	err = r.query(ctx, r.Count, make([]step, 1), 0, func(cells value.Image) (err error) {
		n, err = strconv.ParseInt(cells[0].Text, 10, 64)
		return err
	})
	return n, err
}

func (r *run) keysAfter(ctx context.Context, cursor value.Image, limit int) (keys []value.Image, err error) {
	statement, after := r.KeysFirst, make([]step, 1)
	if cursor != nil {
		statement = r.KeysNext
		if len(cursor) > len(r.keyAt) {
			// The index is in the order of the ids, whatever codes they have now.
			cursor = r.asStray(cursor)
		}
		if after[0].old, err = r.scanKey(cursor); err != nil {
			return nil, err
		}
	}
	keys, err = r.selectAll(ctx, statement, after, limit)
	if err != nil || !slices.ContainsFunc(r.Lookups, r.inKey) {
		return keys, err
	}
	found, err := r.identify(ctx, keys)
	for i, key := range found {
		if key < 0 {
			copy(keys[i], r.codec.sourceKey(key))
		}
	}
	return keys, err
}

func (r *run) compare(ctx context.Context, order ccd.Order, entries []ccd.Entry) ([]ccd.Difference, error) {
	var differences []ccd.Difference
	w := r.w
	reading := *w
	r.w = &reading
	r.order = order
	reading.Reject = func(_ context.Context, e *ccd.Entry, why *ccd.Problem) error {
		image := e.After
		if image == nil {
			image = e.Before
		}
		d := ccd.Difference{Kind: ccd.Unreadable, Key: r.spelledKey(image)}
		if d.Again = ccd.DoubtKey(w.Table, d.Key); why.Column != "" {
			d.Columns = []string{why.Column}
		}
		differences = append(differences, d)
		return nil
	}
	changes, err := r.decodeAll(ctx, order, entries)
	if err != nil {
		return nil, err
	}
	outcomes, _ := net(order, changes, nil, nil)
	if order == ccd.Current && len(outcomes) < len(changes) && len(twinsOf(changes)) > 0 {
		return nil, severalRows(ccd.Schema)
	}
	if err := r.settle(ctx, order, outcomes); err != nil {
		return nil, err
	}
	steps := make([]step, 0, len(outcomes))
	wanted := outcomes[:0]
	for _, o := range outcomes {
		switch found := r.atSource[o.key]; {
		case found.locked != nil:
			key := r.codec.sourceKey(o.key)
			differences = append(differences, ccd.Difference{Kind: ccd.Locked, Key: key, Again: ccd.DoubtKey(w.Table, key)})
		case order == ccd.Sweep && found.entry != nil:
		case found.bad != nil:
			_ = reading.Reject(ctx, found.entry, found.bad) // never fails
		default:
			steps = append(steps, step{old: o.key, key: o.key, row: o.row})
			wanted = append(wanted, o)
		}
	}
	current, err := r.readHeld(ctx, steps)
	if err != nil {
		return nil, err
	}
	for _, o := range wanted {
		if d, differs := r.difference(o.row, current[o.key]); differs {
			d.Key, d.Again = r.codec.sourceKey(o.key), *o.entry
			if d.Again.Doubt = true; order != ccd.Sweep {
				d.Again = ccd.DoubtKey(w.Table, d.Key)
			}
			if _, given := r.sourceKey(o.key); !given && order == ccd.Sweep {
				d.Key = ccd.Pick(nil, o.entry.Before, r.keyAt)
				d.Foreign = true
			}
			differences = append(differences, d)
		}
	}
	return differences, nil
}

func (r *run) changedKeys(entries []ccd.Entry) (keys []value.Image) {
	for i := range entries {
		for _, image := range []value.Image{entries[i].Before, entries[i].After} {
			if image != nil {
				keys = append(keys, r.spelledKey(image))
			}
		}
	}
	return keys
}

// spelledKey gives the key of an image in the one spelling that equal keys
// share or, if it cannot be read, as the source sent it.
func (r *run) spelledKey(image value.Image) value.Image {
	if key, bad := r.decodeKey(image); bad == nil {
		return r.codec.sourceKey(key)
	}
	return ccd.Pick(nil, image, r.keyAt)
}

func (r *run) difference(want tableRow, have *targetRow) (d ccd.Difference, differs bool) {
	switch {
	case want == nil && (have == nil || have.marked), want != nil && have != nil && have.intact && r.same(have.row, want):
		return d, false
	case have == nil || r.deleted(have):
		return ccd.Difference{Kind: ccd.Missing, State: r.codec.hash(want)}, true
	case want == nil:
		return ccd.Difference{Kind: ccd.Extra, State: r.codec.hash(have.row)}, true
	}
	d = ccd.Difference{Kind: ccd.Different, State: r.codec.hash(want) - r.codec.hash(have.row)}
	wanted, held := r.written(want), r.written(have.row)
	for i, field := range r.fields {
		if wanted[i] != held[i] && !slices.Contains(d.Columns, field.Target) {
			d.Columns = append(d.Columns, field.Target)
		}
	}
	if d.Columns == nil {
		d.Columns = r.constants()
	}
	return d, true
}

// constants names the columns that are written but come from no source column.
func (r *run) constants() (names []string) {
	t := r.w.Table
	for _, c := range t.Target.Columns {
		mapped := slices.ContainsFunc(r.fields, func(from *ccd.Column) bool { return from.Target == c.Name })
		if !mapped && c.Name != t.Target.SiteColumn {
			names = append(names, c.Name)
		}
	}
	return names
}
