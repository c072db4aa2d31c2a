package shape

import (
	"context"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/trace"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Finder is a unique key in MySQL by which a person may name a row.
type Finder struct {
	Columns   []string
	Spellings []Spelling
	// Find selects, as KeysFirst does, the key of the row whose columns hold :value0, :value1 and so on.
	Find *ccd.Statement
}

// Spelling is how a person types a column's values.
type Spelling uint8

// The spellings. Hex is for bytes.
const (
	Text Spelling = iota
	Number
	Date
	Hex
)

// Forms implements trace.Table.
func (t tracer) Forms() []trace.Form {
	r := t.start()
	forms := []trace.Form{r.sourceForm()}
	if !slices.ContainsFunc(r.Lookups, r.inKey) {
		forms = append(forms, r.mappedForm())
	}
	for _, f := range r.Finders {
		keys := func(ctx context.Context, typed []string) ([]trace.Key, error) { return t.start().findBy(ctx, f, typed) }
		forms = append(forms, trace.Form{Columns: f.Columns, Keys: keys, InMySQL: true})
	}
	return forms
}

func (r *run) keyColumn(i int) *ccd.Column { return &r.w.Table.Source.Columns[r.keyAt[i]] }

// sourceForm takes the source's key. A value may be spelled as in MySQL too, and so without its pad.
func (r *run) sourceForm() trace.Form {
	form := trace.Form{}
	for i := range r.keyAt {
		form.Columns = append(form.Columns, r.keyColumn(i).Name)
	}
	form.Keys = func(_ context.Context, typed []string) ([]trace.Key, error) {
		return slices.Concat(r.asAtSource(typed), r.asInMySQL(typed)), nil
	}
	return form
}

// mappedForm takes the same columns by their names in MySQL, in the order of its index.
func (r *run) mappedForm() trace.Form {
	var targets []string
	for i := range r.keyAt {
		targets = append(targets, r.keyColumn(i).Target)
	}
	form := trace.Form{Columns: targets}
	isOther := func(name string) bool { return !slices.Contains(targets, name) }
	for _, index := range slices.Backward(r.w.Table.Target.Unique) {
		if ours := slices.DeleteFunc(slices.Clone(index), isOther); len(ours) == len(targets) {
			form.Columns = ours
		}
	}
	form.Keys = func(_ context.Context, typed []string) ([]trace.Key, error) {
		inOrder := make([]string, len(targets))
		for i, name := range targets {
			inOrder[i] = typed[slices.Index(form.Columns, name)]
		}
		return slices.Concat(r.asInMySQL(inOrder), r.asAtSource(inOrder)), nil
	}
	return form
}

// typedCells gives nil if a binary column's value is not hexadecimal.
func (r *run) typedCells(typed []string) value.Image {
	cells := make(value.Image, len(typed))
	for i, text := range typed {
		cells[i].Text = text
		if r.keyColumn(i).Wire != ccd.Binary {
			continue
		}
		bytes, isHex := fromHex(text)
		if !isHex {
			return nil
		}
		cells[i].Text = bytes
	}
	return cells
}

// fromHex takes 0A1B, 0x0A1B and x'0A1B', the last also as a shell leaves it.
func fromHex(text string) (bytes string, ok bool) {
	digits := strings.TrimPrefix(strings.ToLower(text), "0x")
	decoded, err := hex.DecodeString(strings.Trim(strings.TrimPrefix(digits, "x"), "'"))
	return string(decoded), err == nil
}

func (r *run) asAtSource(typed []string) []trace.Key {
	cells := r.typedCells(typed)
	if cells == nil {
		return nil
	}
	_, mapped := r.storedKey(cells)
	if !mapped && !r.fitsSource(cells) {
		return nil
	}
	return []trace.Key{{Cells: cells, Unmapped: !mapped}}
}

// fitsSource reports whether the source can be asked for a key that the mapping refuses.
func (r *run) fitsSource(cells value.Image) bool {
	r.decoder.Reset(cells)
	for i := range cells {
		switch c := r.keyColumn(i); {
		case c.Wire == ccd.Text:
			r.decoder.Char(c.Length)
		case c.Type == "DECIMAL" || c.Type == "NUMERIC":
			r.decoder.Decimal(c.Length, c.Scale)
		case c.Type == "SMALLINT":
			r.decoder.Int16()
		case c.Type == "INTEGER":
			r.decoder.Int32()
		case c.Type == "BIGINT":
			r.decoder.Int64()
		case c.Type == "DATE":
			r.decoder.Date()
		default:
			return false
		}
	}
	_, err := r.decoder.Err()
	return err == nil
}

func (r *run) asInMySQL(typed []string) []trace.Key {
	cells := r.typedCells(typed)
	if cells == nil {
		return nil
	}
	if _, err := r.scanKey(cells); err != nil {
		return nil
	}
	return []trace.Key{{Cells: cells, FromMySQL: true}}
}

// findBy asks MySQL for the key of the row that has the typed values.
func (r *run) findBy(ctx context.Context, f Finder, typed []string) (keys []trace.Key, err error) {
	var literals value.Encoder
	for i, spelling := range f.Spellings {
		// MySQL would take 17A for the number 17.
		if !spelling.encode(&literals, typed[i]) {
			return nil, nil
		}
	}
	markers := f.Find.Markers()
	sql, _ := f.Find.Append(nil, &ccd.Filling{Value: func(text []byte, marker, _ int) []byte {
		if at, err := strconv.Atoi(strings.TrimPrefix(markers[marker], "value")); err == nil {
			return append(text, literals.Literal(at)...)
		}
		return append(text, r.w.Site.Literal...)
	}}, 0, 1)
	var selected []value.Image
	err = r.w.Target.Query(ctx, sql, func(cells value.Image) error {
		selected = append(selected, cells)
		return nil
	})
	if err != nil {
		return nil, err
	}
	found, err := r.identify(ctx, selected)
	for i, key := range found {
		cells := selected[i][:len(r.keyAt)]
		if key < 0 {
			cells = r.codec.sourceKey(key)
		}
		keys = append(keys, trace.Key{Cells: cells, FromMySQL: true})
	}
	return keys, err
}

// encode writes a typed value as a literal, and gives false if it is none of that spelling.
func (s Spelling) encode(e *value.Encoder, typed string) bool {
	switch s {
	case Number:
		number, err := value.ParseDecimal(typed)
		e.Decimal(number, 0)
		return err == nil
	case Date:
		date, err := value.ParseDate(typed)
		e.Date(date)
		return err == nil
	case Hex:
		bytes, isHex := fromHex(typed)
		e.Bytes(value.Bytes(bytes))
		return isHex
	}
	e.Text(typed)
	return true
}
