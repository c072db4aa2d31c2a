package shape

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

const (
	// statementBytes is where a list of rows is cut. Longer statements are no faster.
	statementBytes = 512 << 10
	// rowsPerStatement keeps what MySQL has parsed within the processor's cache. Thousands of rows take twice as long each to parse.
	// Narrow rows go by valuesPerStatement instead.
	rowsPerStatement   = 250
	valuesPerStatement = 4000
	// keysPerStatement keeps a list of keys within what MySQL's optimizer turns into ranges.
	keysPerStatement = 1000
)

// binding says where a marker's value is found.
type binding struct {
	from origin
	at   int
}

type origin uint8

const (
	fromSite origin = iota
	fromNumber
	fromItem
	fromRow
	fromKey
	fromStamp
	fromRowID
	fromKeyID
	fromOwnID
)

func (r *run) bind(s *ccd.Statement, hasRow bool) ([]binding, error) {
	bindings := make([]binding, len(s.Markers()))
	for i, marker := range s.Markers() {
		field, old := strings.CutPrefix(marker, "old.")
		b := binding{fromKey, r.keyFieldAt(field)}
		if hasRow && !old {
			b = binding{fromRow, r.fieldAt(field)}
		}
		switch at := r.lookupAt(field); {
		case at >= 0 && b.from == fromRow:
			b = binding{fromRowID, at}
		case at >= 0:
			b = binding{fromKeyID, at}
		case marker == "site":
			b.from = fromSite
		case marker == "limit" || marker == "n":
			b.from = fromNumber
		case marker == "id":
			b.from = fromOwnID
		case marker == "item":
			b.from = fromItem
		case slices.Contains(stampMarkers, marker):
			b = binding{fromStamp, slices.Index(stampMarkers, marker)}
		case b.at < 0:
			return nil, unknownMarker(s, marker)
		}
		bindings[i] = b
	}
	return bindings, nil
}

func unknownMarker(s *ccd.Statement, marker string) error {
	return &ccd.Problem{Class: ccd.Schema, What: s.Name + " has the unknown marker :" + marker, Remedy: "Run go generate"}
}

func tooLong(bytes int) error {
	return &ccd.Problem{
		Class:  ccd.Data,
		What:   fmt.Sprintf("one row needs a statement of %d bytes, which is over max_allowed_packet", bytes),
		Remedy: "Raise max_allowed_packet in MySQL and restart the deployment",
	}
}

// send fills a statement in with steps and passes it to do, as often as it
// takes to keep each within the limits. A step with no row stands for its old key.
func (r *run) send(ctx context.Context, s *ccd.Statement, steps []step, number int, do func(sql []byte) error) error {
	if len(steps) == 0 {
		return nil
	}
	filling, err := r.filling(ctx, s, steps, number)
	if err != nil {
		return err
	}
	limit := r.w.Target.MaxStatement()
	most := keysPerStatement
	if steps[0].row != nil {
		most = max(rowsPerStatement, valuesPerStatement/max(1, len(s.Markers())))
	}
	for next := 0; next < len(steps); {
		end := min(len(steps), next+most)
		if r.sql, next = s.Append(r.sql[:0], filling, next, end); len(r.sql) > limit {
			return tooLong(len(r.sql))
		}
		if err := do(r.sql); err != nil {
			return err
		}
	}
	return nil
}

// deferrer is a Tx that can send a list of rows later, with those of other sites. It then fails whole if one is refused.
type deferrer interface {
	Defers(s *ccd.Statement) bool
	Defer(s *ccd.Statement, rows [][]string)
}

// canDefer is true of the upsert of a plain table in which no other job looks rows up.
func (r *run) canDefer(s *ccd.Statement) bool {
	return s == r.Upsert && !r.SourceOrder && len(r.Codes) == 0
}

// sendLater hands tx the literals of each step.
func (r *run) sendLater(ctx context.Context, tx deferrer, s *ccd.Statement, steps []step) error {
	filling, err := r.filling(ctx, s, steps, 0)
	if err != nil {
		return err
	}
	rows := make([][]string, len(steps))
	for i := range rows {
		rows[i] = make([]string, len(s.Markers()))
		for marker := range rows[i] {
			r.sql = filling.Value(r.sql[:0], marker, i)
			rows[i][marker] = string(r.sql)
		}
	}
	tx.Defer(s, rows)
	return nil
}

// filling gives the values of a statement for at least one step.
func (r *run) filling(ctx context.Context, s *ccd.Statement, steps []step, number int) (*ccd.Filling, error) {
	bindings, err := r.bind(s, steps[0].row != nil)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(bindings, func(b binding) bool { return b.from == fromRowID || b.from == fromKeyID }) {
		if err := r.lookUp(ctx, steps); err != nil {
			return nil, err
		}
	}
	var stamp value.Encoder
	rowOf, keyOf, stampOf := -1, -1, -1
	return &ccd.Filling{MaxBytes: min(r.w.Target.MaxStatement(), statementBytes), Value: func(text []byte, marker, item int) []byte {
		switch b := bindings[marker]; b.from {
		case fromSite:
			return append(text, r.w.Site.Literal...)
		case fromNumber:
			return strconv.AppendInt(text, int64(number), 10)
		case fromItem:
			return strconv.AppendInt(text, int64(item), 10)
		case fromOwnID:
			return append(text, steps[item].ownID...)
		case fromRowID:
			return append(text, cmp.Or(r.idOf(steps[item].row, b.at), nullID)...)
		case fromKeyID:
			// No row has a key whose code is not found.
			return append(text, cmp.Or(r.found.ofKey[steps[item].old][b.at], nullID)...)
		case fromStamp:
			if stampOf != item {
				stampOf = item
				stamp.Reset()
				r.stamp(&stamp, steps[item])
			}
			return append(text, stamp.Literal(b.at)...)
		case fromRow:
			if len(r.instead) > 0 && r.instead[steps[item].row][b.at] != "" {
				return append(text, r.instead[steps[item].row][b.at]...)
			}
			if rowOf != item {
				rowOf = item
				r.rowText.Reset()
				r.codec.encode(&r.rowText, steps[item].row)
			}
			return append(text, r.rowText.Literal(b.at)...)
		default:
			if keyOf != item {
				keyOf = item
				r.keyed.Reset()
				r.codec.encodeKey(&r.keyed, steps[item].old)
			}
			return append(text, r.keyed.Literal(b.at)...)
		}
	}}, nil
}

func keySteps(keys []keyID) []step {
	steps := make([]step, len(keys))
	for i, key := range keys {
		steps[i].old = key
	}
	return steps
}
