package shape

import (
	"bytes"
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

const (
	// rowsWorthLoading and rowsWorthMerging are where each makes up for its extra statements.
	rowsWorthLoading = 100
	rowsWorthMerging = 300
	// rowsPerMerge keeps the temporary table within the session's max_heap_table_size.
	rowsPerMerge = 10000
)

// stream writes many rows by LOAD DATA or a merge, which MySQL takes much faster than
// an upsert. It gives the steps that it has not written.
func (r *run) stream(ctx context.Context, v verb, steps []step) ([]step, error) {
	if v == insert && r.Load != nil && len(steps) >= rowsWorthLoading {
		loaded, err := r.w.Tx.Load(ctx, r.Load, r.w.Site, len(steps), func() []byte { return r.lines(steps) })
		if loaded || err != nil {
			return nil, err
		}
	}
	if r.Merge == nil || v != update && (v != insert || r.SourceOrder) {
		return steps, nil
	}
	m := *r.Merge
	// The rows are locked already.
	m.Lock = nil
	if v == insert {
		// It would only add to what the upsert of a new row costs.
		m.Fill = nil
	}
	return r.merge(ctx, &m, steps)
}

// filler is a Tx that can merge without LOAD DATA.
type filler interface {
	MergeOrFill(ctx context.Context, m *ccd.Merge, site *ccd.Site, rows int, data func() []byte, fill func(send func([]byte) error) error) (bool, error)
}

// merge writes rows by way of a temporary table. It gives the steps that it has not written.
func (r *run) merge(ctx context.Context, m *ccd.Merge, steps []step) ([]step, error) {
	for len(steps) >= rowsWorthMerging {
		some := steps[:min(len(steps), rowsPerMerge)]
		merged, err := r.mergeOnce(ctx, m, some)
		if !merged || err != nil {
			return steps, err
		}
		steps = steps[len(some):]
	}
	return steps, nil
}

func (r *run) mergeOnce(ctx context.Context, m *ccd.Merge, steps []step) (bool, error) {
	lines := func() []byte { return r.lines(steps) }
	tx, fills := r.w.Tx.(filler)
	if !fills || m.Fill == nil {
		return r.w.Tx.Merge(ctx, m, r.w.Site, len(steps), lines)
	}
	fill := func(send func([]byte) error) error { return r.send(ctx, m.Fill, r.inKeyOrder(steps), 0, send) }
	return tx.MergeOrFill(ctx, m, r.w.Site, len(steps), lines, fill)
}

// mergeFree writes the updates of a net effect ahead of its other steps, if no other session holds one
// of their rows. A merge locks them for half of what a list of keys costs. It gives the steps that are left.
func (r *run) mergeFree(ctx context.Context, steps []step) ([]step, error) {
	if len(steps) < rowsWorthMerging || r.Merge == nil || r.Merge.Lock == nil || r.held != nil || r.Codes != nil {
		return steps, nil
	}
	isUpdate := func(s step) bool { return r.verbOf(s) == update && r.aside[s.key] == nil && !r.isBusy(s) }
	updates := slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return !isUpdate(s) })
	left, err := r.merge(ctx, r.Merge, updates)
	if len(left) == len(updates) {
		return steps, err
	}
	return append(slices.DeleteFunc(steps, isUpdate), left...), err
}

// inKeyOrder gives steps sorted by the text of their keys, which is near enough to the index's order that MySQL finds its pages at hand.
func (r *run) inKeyOrder(steps []step) []step {
	type place struct {
		key []byte
		at  int
	}
	fields := value.Encoder{Fields: true}
	places := make([]place, len(steps))
	var keys []byte
	for i := range steps {
		r.codec.encodeKey(&fields, steps[i].key)
		start := len(keys)
		keys = appendLine(keys, &fields, len(steps))
		places[i] = place{keys[start:], i}
	}
	byKey := func(a, b place) int { return bytes.Compare(a.key, b.key) }
	if slices.IsSortedFunc(places, byKey) {
		return steps
	}
	slices.SortFunc(places, byKey)
	sorted := make([]step, len(steps))
	for i, p := range places {
		sorted[i] = steps[p.at]
	}
	return sorted
}

// lines gives rows as LOAD DATA reads them.
func (r *run) lines(steps []step) (text []byte) {
	fields := value.Encoder{Fields: true}
	for _, s := range r.inKeyOrder(steps) {
		r.codec.encode(&fields, s.row)
		text = appendLine(text, &fields, len(steps))
	}
	return text
}

// appendLine takes the line out of fields. With the first, it makes room for so many.
func appendLine(text []byte, fields *value.Encoder, lines int) []byte {
	line := fields.Line()
	if text == nil {
		text = make([]byte, 0, len(line)*lines*5/4)
	}
	text = append(text, line...)
	fields.Reset()
	return text
}
