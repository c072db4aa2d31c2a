package shape

import (
	"bytes"
	"context"
	"slices"

	"github.com/ccdgen/ccdgen/runtime/value"
)

const (
	// rowsWorthLoading and rowsWorthMerging are where each makes up for its extra statements.
	rowsWorthLoading = 100
	rowsWorthMerging = 300
	// rowsPerMerge keeps the temporary table within the session's max_heap_table_size.
	rowsPerMerge = 10000
)

// stream writes many rows by LOAD DATA, which MySQL takes much faster than a
// list of values. It gives the steps that it has not written.
func (r *run) stream(ctx context.Context, v verb, steps []step) ([]step, error) {
	if v == insert && r.Load != nil && len(steps) >= rowsWorthLoading {
		loaded, err := r.w.Tx.Load(ctx, r.Load, r.w.Site, len(steps), func() []byte { return r.lines(steps) })
		if loaded || err != nil {
			return nil, err
		}
	}
	for (v == update || v == insert && !r.SourceOrder) && r.Merge != nil && len(steps) >= rowsWorthMerging {
		some := steps[:min(len(steps), rowsPerMerge)]
		merged, err := r.w.Tx.Merge(ctx, r.Merge, r.w.Site, len(some), func() []byte { return r.lines(some) })
		if !merged || err != nil {
			return steps, err
		}
		steps = steps[len(some):]
	}
	return steps, nil
}

// lines gives rows as LOAD DATA reads them. They are sorted by the text of their
// keys, which is near enough to the index's order that MySQL finds its pages at hand.
func (r *run) lines(steps []step) []byte {
	type line struct{ key, text []byte }
	fields, lines := value.Encoder{Fields: true}, make([]line, len(steps))
	var keys, text []byte
	keep := func(all []byte) (grown, last []byte) {
		if last = fields.Line(); all == nil {
			all = make([]byte, 0, len(last)*len(steps)*5/4)
		}
		grown = append(all, last...)
		fields.Reset()
		return grown, grown[len(all):]
	}
	for i := range steps {
		r.codec.encodeKey(&fields, steps[i].key)
		keys, lines[i].key = keep(keys)
		r.codec.encode(&fields, steps[i].row)
		text, lines[i].text = keep(text)
	}
	byKey := func(a, b line) int { return bytes.Compare(a.key, b.key) }
	if slices.IsSortedFunc(lines, byKey) {
		return text
	}
	slices.SortFunc(lines, byKey)
	sorted := make([]byte, 0, len(text))
	for _, l := range lines {
		sorted = append(sorted, l.text...)
	}
	return sorted
}
