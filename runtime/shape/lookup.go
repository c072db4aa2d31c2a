package shape

import (
	"context"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Lookup turns a code into the id of the row that has it in another MySQL table.
// Row and Key hold the code, and the marker :id_Field stands for the id.
type Lookup struct {
	Table string
	Field string
	// By holds the markers of the values that must match. One may be an earlier lookup's id.
	By []string
	// Find selects, for a list of those values, the id and then the values.
	Find *ccd.Statement
	// Scan writes a row of Find as literals.
	Scan func(*value.Decoder, *value.Encoder)
	// Code names the other table's Code, if that is replicated and the id is in the key. InCode gives the place there of each of By.
	Code   string
	InCode []int
	// OrNull is true if a row that finds nothing gets NULL, and does not wait.
	OrNull bool
	// Circular is true if Table is the table itself or refers back to it, and the id can be NULL, so that rows can refer to each other.
	Circular bool
}

const (
	idPrefix = "id_"
	// codesPerStatement keeps a list within what MySQL's optimizer turns into ranges.
	codesPerStatement = 10000
)

// id is the literal of a row's id.
type id string

const (
	notFound id = ""
	nullID   id = "NULL"
)

// found is what the lookups of one run have found. Each []id has one for every Lookup.
type found struct {
	// ofCode is by Lookup, and then by the literals of a code.
	ofCode []map[string]id
	ofRow  map[tableRow][]id
	ofKey  map[keyID][]id
	// stored holds the ids of the rows that were read from MySQL.
	stored map[tableRow][]id
	// cellOf holds MySQL's own text of each id that a lookup with a Code has found.
	cellOf map[parentID]value.Cell
}

func newFound(lookups int) found {
	f := found{ofRow: map[tableRow][]id{}, ofKey: map[keyID][]id{}, stored: map[tableRow][]id{}, cellOf: map[parentID]value.Cell{}}
	for range lookups {
		f.ofCode = append(f.ofCode, map[string]id{})
	}
	return f
}

// lookupAt gives the place of the Lookup whose id a marker stands for, or -1.
func (r *run) lookupAt(marker string) int {
	field, isID := strings.CutPrefix(marker, idPrefix)
	return slices.IndexFunc(r.Lookups, func(l Lookup) bool { return isID && l.Field == field })
}

func (r *run) inKey(l Lookup) bool { return r.keyFieldAt(l.Field) >= 0 }

// seeker is a row or, if that is nil, a key, whose ids are being looked up.
type seeker struct {
	row tableRow
	key keyID
	ids []id
}

// lookUp finds the ids of the steps' rows and old keys. It costs a statement for each Lookup with codes that are new to this run.
func (r *run) lookUp(ctx context.Context, steps []step) error {
	if len(r.Lookups) == 0 {
		return nil
	}
	var seekers []seeker
	keyed := slices.ContainsFunc(r.Lookups, r.inKey)
	for _, s := range steps {
		if s.row != nil && r.found.ofRow[s.row] == nil {
			r.found.ofRow[s.row] = make([]id, len(r.Lookups))
			seekers = append(seekers, seeker{row: s.row, ids: r.found.ofRow[s.row]})
		}
		if keyed && r.found.ofKey[s.old] == nil {
			r.found.ofKey[s.old] = make([]id, len(r.Lookups))
			seekers = append(seekers, seeker{key: s.old, ids: r.found.ofKey[s.old]})
		}
	}
	for i := 0; i < len(r.Lookups) && len(seekers) > 0; i++ {
		if err := r.seek(ctx, i, seekers); err != nil {
			return err
		}
	}
	return nil
}

// lookUpChanges is lookUp for every row and key of a batch.
func (r *run) lookUpChanges(ctx context.Context, changes []change) error {
	if len(r.Lookups) == 0 {
		return nil
	}
	steps := make([]step, 0, len(changes))
	for _, c := range changes {
		if c.Row != nil {
			steps = append(steps, step{old: c.Key, row: c.Row})
		}
		if vacates(&c) {
			steps = append(steps, step{old: c.Old})
		}
	}
	return r.lookUp(ctx, steps)
}

// lookUpAgain is for when this transaction may have added or taken back rows that lookups find.
// The ids in keys stay as they are, since which keys MySQL holds was read by them.
func (r *run) lookUpAgain(ctx context.Context) error {
	var seekers []seeker
	for row, ids := range r.found.ofRow {
		seekers = append(seekers, seeker{row: row, ids: ids})
	}
	for i, l := range r.Lookups {
		if r.inKey(l) {
			continue
		}
		clear(r.found.ofCode[i])
		if err := r.seek(ctx, i, seekers); err != nil {
			return err
		}
	}
	return nil
}

// seek fills in the seekers' ids for one Lookup.
func (r *run) seek(ctx context.Context, at int, seekers []seeker) error {
	l, known := r.Lookups[at], r.found.ofCode[at]
	codes := make([]string, len(seekers))
	var asked [][]string
	for i, s := range seekers {
		if s.row == nil && !r.inKey(l) {
			continue
		}
		values := r.codeOf(l, s)
		codes[i] = joined(values)
		if _, seen := known[codes[i]]; seen {
			continue
		}
		known[codes[i]] = notFound
		switch {
		case slices.Contains(values, string(nullID)):
			known[codes[i]] = nullID
		case !slices.Contains(values, string(notFound)):
			asked = append(asked, values)
		}
	}
	err := r.find(ctx, l, asked, known)
	for i, s := range seekers {
		s.ids[at] = known[codes[i]]
	}
	return err
}

// codeOf gives the literals that a row or a key looks up.
func (r *run) codeOf(l Lookup, s seeker) []string {
	placeOf := r.fieldAt
	r.rowText.Reset()
	if s.row != nil {
		r.codec.encode(&r.rowText, s.row)
	} else {
		placeOf = r.keyFieldAt
		r.codec.encodeKey(&r.rowText, s.key)
	}
	values := make([]string, len(l.By))
	for i, marker := range l.By {
		if earlier := r.lookupAt(marker); earlier >= 0 {
			values[i] = string(s.ids[earlier])
		} else {
			values[i] = string(r.rowText.Literal(placeOf(marker)))
		}
	}
	return values
}

// joined makes one text of several literals, each of which shows where it ends.
func joined(literals []string) string { return strings.Join(literals, ", ") }

// find asks MySQL for codes. Its collation may give rows that are only alike, so they are matched here, by Db2's equality.
func (r *run) find(ctx context.Context, l Lookup, asked [][]string, known map[string]id) error {
	markers := l.Find.Markers()
	filling := ccd.Filling{MaxBytes: min(r.w.Target.MaxStatement(), statementBytes), Value: func(text []byte, marker, item int) []byte {
		if at := slices.Index(l.By, markers[marker]); at >= 0 {
			return append(text, asked[item][at]...)
		}
		return append(text, r.w.Site.Literal...)
	}}
	take := func(cells value.Image) error {
		literals := r.scanFound(l, cells)
		code := joined(literals[1:])
		was, wanted := known[code]
		if was != notFound && was != id(literals[0]) {
			return &ccd.Problem{
				Class:  ccd.Schema,
				What:   "several rows of " + l.Table + " have the code that a row looks up",
				Remedy: "Give that table its unique key on the lookup's columns again",
			}
		}
		if wanted {
			known[code] = id(literals[0])
		}
		if l.Code != "" {
			r.found.cellOf[parentID{l.Table, id(literals[0])}] = cells[0]
		}
		return nil
	}
	for next := 0; next < len(asked); {
		r.sql, next = l.Find.Append(r.sql[:0], &filling, next, min(len(asked), next+codesPerStatement))
		if err := r.findFree(ctx, l, r.sql, take); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) scanFound(l Lookup, cells value.Image) []string {
	r.decoder.Reset(cells)
	r.keyed.Reset()
	l.Scan(&r.decoder, &r.keyed)
	literals := make([]string, len(cells))
	for i := range literals {
		literals[i] = string(r.keyed.Literal(i))
	}
	return literals
}

// storedID gives the id that one of our rows holds.
func (r *run) storedID(l Lookup, cell value.Cell) id {
	if cell.Null {
		return nullID
	}
	cells := make(value.Image, 1+len(l.By))
	cells[0] = cell
	return id(r.scanFound(l, cells)[0])
}

// idOf gives what a row holds in MySQL, or is to hold, for one Lookup.
func (r *run) idOf(row tableRow, at int) id {
	if ids := r.found.stored[row]; ids != nil {
		return ids[at]
	}
	ids := r.found.ofRow[row]
	if ids == nil {
		// A row that was decoded anew has the codes of one that was looked up.
		ids = make([]id, len(r.Lookups))
		for i, l := range r.Lookups {
			ids[i] = r.found.ofCode[i][joined(r.codeOf(l, seeker{row: row, ids: ids}))]
		}
	}
	if ids[at] == notFound && r.Lookups[at].OrNull {
		return nullID
	}
	return ids[at]
}

// lacksParent gives the fault of a step whose row has to wait for a lookup, or nil.
func (r *run) lacksParent(s step) error {
	if s.row == nil {
		return nil
	}
	for i, l := range r.Lookups {
		switch {
		case r.found.ofRow[s.row][i] != notFound:
		case l.Circular && r.knot != nil && r.knot.putsOff(s):
		case l.OrNull && !l.Circular:
		default:
			return &ccd.Problem{Class: ccd.Early, What: "the row's lookup finds nothing in " + l.Table}
		}
	}
	return nil
}

// mayFindLater reports whether a row would get NULL for a parent that may be on its way, in a circle.
func (r *run) mayFindLater(row tableRow) bool {
	for i, l := range r.Lookups {
		if l.Circular && r.found.ofRow[row][i] == notFound {
			return true
		}
	}
	return false
}

// written gives the literal that MySQL gets for each field of a row. The fields of a code all give its id.
func (r *run) written(row tableRow) []string {
	r.rowText.Reset()
	r.codec.encode(&r.rowText, row)
	literals := make([]string, len(r.fields))
	for i := range literals {
		literals[i] = string(r.rowText.Literal(i))
	}
	for i, field := range r.fields {
		if at := r.lookupInto(field); at >= 0 {
			literals[i] = string(r.idOf(row, at))
		}
	}
	return literals
}

// lookupInto gives the place of the Lookup whose id is all that MySQL holds of a field, or -1.
func (r *run) lookupInto(field *ccd.Column) int {
	return slices.IndexFunc(r.Lookups, func(l Lookup) bool { return r.fields[r.fieldAt(l.Field)].Target == field.Target })
}

// same reports whether two rows are alike in MySQL.
func (r *run) same(a, b tableRow) bool {
	if len(r.Lookups) == 0 || r.found.stored[a] == nil && r.found.stored[b] == nil {
		return r.codec.equal(a, b)
	}
	return slices.Equal(r.written(a), r.written(b))
}
