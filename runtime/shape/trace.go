package shape

import (
	"context"
	"errors"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/internal/trace"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// tracer implements trace.Table. Each call has a run of its own, since a run remembers what it has looked up.
type tracer struct{ start func() *run }

func (t tracer) Spelled(image value.Image) value.Image { return t.start().spelledKey(image) }

func (t tracer) Kept(note *knot.Aside) (image value.Image, known bool) {
	found, known := t.start().keptRow(note)
	if found.entry == nil {
		return nil, known
	}
	return found.entry.After, known
}

func (t tracer) Row(ctx context.Context, named trace.Key) (*trace.Row, error) {
	r := t.start()
	r.order = ccd.Current
	row := &trace.Row{Key: named.Cells, Fields: make([]trace.Field, len(r.fields))}
	if named.Unmapped {
		_, err := r.traceSource(ctx, row)
		return row, err
	}

	key, _ := r.storedKey(named.Cells)
	if named.FromMySQL {
		var err error
		if key, err = r.scanKey(named.Cells); err != nil {
			return nil, err
		}
	}
	var want tableRow
	if spelled, atSource := r.sourceKey(key); atSource {
		var err error
		row.Key = spelled
		if want, err = r.traceSource(ctx, row); err != nil {
			return nil, err
		}
	} else {
		row.Foreign = true
	}

	current, err := r.readHeld(ctx, []step{{old: key, key: key, row: want}})
	if err != nil {
		return nil, err
	}
	r.traceMapped(row, want)
	r.traceHeld(row, want, current[key])
	return row, nil
}

// traceSource reads the source's row, and gives what the mapping makes of it, or nil.
func (r *run) traceSource(ctx context.Context, row *trace.Row) (want tableRow, err error) {
	if r.w.Table.Source.LeavesOut(new(ccd.DoubtKey(r.w.Table, row.Key))) {
		row.Filtered = true
		return nil, nil
	}
	var inside, outside []value.Image
	err = r.w.Reread(ctx, []value.Image{row.Key}, func(image value.Image) error {
		switch {
		case r.filters(image):
			outside = append(outside, image)
		case r.isAt(image, row.Key):
			inside = append(inside, image)
		}
		return nil
	})
	_, row.Locked = errors.AsType[*knot.Locked](err)
	switch {
	case row.Locked:
		row.Kind = ccd.Locked
		return nil, nil
	case err != nil:
		return nil, err
	case len(inside) > 0:
		row.Source = inside[0]
	case len(outside) > 0:
		row.Source = outside[0]
		row.OneOfSeveral = len(outside) > 1
		row.Filtered = true
		return nil, nil
	default:
		return nil, nil
	}

	want = r.codec.newRow()
	_, row.Bad = r.decodeRow(row.Source, want)
	if len(inside) > 1 {
		row.Bad = severalRows(ccd.Data)
	}
	if row.Bad != nil {
		row.Kind = ccd.Unreadable
		return nil, nil
	}
	return want, nil
}

// isAt is false of a row that the source only takes for the key, by its sort sequence.
func (r *run) isAt(image, key value.Image) bool {
	has, bad := r.decodeKey(image)
	return bad != nil || slices.Equal(r.codec.sourceKey(has), key)
}

func (r *run) traceMapped(row *trace.Row, want tableRow) {
	if want == nil {
		return
	}
	for i, literal := range r.written(want) {
		if id(literal) != notFound {
			row.Fields[i].Mapped = new(cellOf(literal))
		}
	}
	for i, l := range r.Lookups {
		if r.idOf(want, i) == notFound && !slices.Contains(row.Lacking, l.Table) {
			row.Lacking = append(row.Lacking, l.Table)
		}
	}
}

// traceHeld shows MySQL's own text, since it may hold what no Row can.
func (r *run) traceHeld(row *trace.Row, want tableRow, have *targetRow) {
	d, _ := r.difference(want, have)
	row.State = d.State
	if row.Kind == "" {
		row.Kind = d.Kind
	}
	if have == nil {
		return
	}
	row.Held = true
	row.Marked = r.deleted(have) || have.marked && want == nil
	row.ConstantsDiffer = d.Kind == ccd.Different && have.cells[len(have.cells)-1].Text != "1"
	for i, cell := range r.fieldsIn(have.cells) {
		f := &row.Fields[i]
		f.Held = &cell
		if d.Kind == ccd.Different {
			f.Differs = f.Mapped == nil || f.Mapped.Null != cell.Null || slices.Contains(d.Columns, r.fields[i].Target)
		}
	}
}

// fieldsIn gives each field's cell in a row of Read. The fields of a code all give its id.
func (r *run) fieldsIn(selected value.Image) value.Image {
	cells, next := make(value.Image, len(r.fields)), 0
	for i, field := range r.fields {
		lookup := r.lookupInto(field)
		if field.Key > 0 || lookup < 0 {
			cells[i] = selected[next]
			next++
		}
		if lookup >= 0 {
			cells[i] = r.idsIn(selected)[lookup]
		}
	}
	return cells
}

// cellOf gives the value of a literal that a value.Encoder has written.
func cellOf(literal string) value.Cell {
	literal = strings.TrimPrefix(literal, "_utf8mb4 ")
	switch {
	case id(literal) == nullID:
		return value.Cell{Null: true}
	case literal[0] == 'X':
		bytes, _ := fromHex(literal)
		return value.Cell{Text: bytes}
	case literal[0] == '\'':
		return value.Cell{Text: strings.ReplaceAll(literal[1:len(literal)-1], "''", "'")}
	}
	return value.Cell{Text: literal}
}
