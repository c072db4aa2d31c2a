package shape

import (
	"context"
	"fmt"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Code is some columns of the table by which lookups find its rows.
// When a value passes from one row to another, the tables that have those lookups are reconciled.
type Code struct {
	// Name is as in their TargetTable.Codes.
	Name string
	// Read selects, for a list of keys, the Width columns and then the primary key.
	Read  *ccd.Statement
	Width int
	// BySite is true if only the lookups of the row's own site can find it.
	BySite bool
	// InKey is true if a row keeps all that Read selects for as long as it keeps its key.
	InKey bool
	// Guarded is true if foreign keys let no row be deleted that a lookup has found.
	Guarded bool
	// Keyed is true if some table has the id that it finds in its key.
	Keyed bool
}

// codeWatch is what a run has done to one Code. It compares the rows before their first write
// with the rows at its end, so nothing that was parked or rolled back in between counts.
type codeWatch struct {
	keys    []keyID
	written map[keyID]bool
	before  codeHolders
}

// codeHolders is by the spelling of a value.
type codeHolders map[string]knot.Holder

// watchCodes comes before each write that may change a code.
func (r *run) watchCodes(ctx context.Context, v verb, steps []step) error {
	for i, code := range r.Codes {
		if code.InKey && (v == update || v == remove && r.Keeps) {
			continue
		}
		watch := &r.watches[i]
		var unread []keyID
		for _, s := range steps {
			if watch.add(s.old) && v != insert {
				unread = append(unread, s.old)
			}
			watch.add(s.key)
		}
		if _, err := r.readCodes(ctx, code, unread, watch.before); err != nil {
			return err
		}
	}
	return nil
}

// add reports whether the key is new.
func (w *codeWatch) add(key keyID) bool {
	if w.written[key] {
		return false
	}
	if w.written == nil {
		w.written = map[keyID]bool{}
		w.before = codeHolders{}
	}
	w.written[key] = true
	w.keys = append(w.keys, key)
	return true
}

// readCodes adds the rows at some keys to holders, and gives the ids of all, even those without a value.
func (r *run) readCodes(ctx context.Context, code Code, keys []keyID, holders codeHolders) (ids map[string]bool, err error) {
	ids = map[string]bool{}
	err = r.query(ctx, code.Read, keySteps(keys), 0, func(cells value.Image) error {
		holder := knot.Holder{Value: cells[:code.Width], ID: cells[code.Width:]}
		ids[spelling(holder.ID)] = true
		if !slices.ContainsFunc(holder.Value, func(c value.Cell) bool { return c.Null }) {
			holders[spelling(holder.Value)] = holder
		}
		return nil
	})
	return ids, err
}

func spelling(cells value.Image) string {
	texts := make([]string, len(cells))
	for i, c := range cells {
		texts[i] = c.Text
	}
	return fmt.Sprintf("%q", texts)
}

// savePasses records, in the transaction of the rows, the codes that were given up and those that have passed.
func (r *run) savePasses(ctx context.Context) error {
	tx, records := r.w.Tx.(knot.PassWriter)
	if !records {
		return nil
	}
	for i, code := range r.Codes {
		if err := r.saveCode(ctx, tx, code, &r.watches[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) saveCode(ctx context.Context, tx knot.PassWriter, code Code, watch *codeWatch) error {
	after := codeHolders{}
	ids, err := r.readCodes(ctx, code, watch.keys, after)
	if err != nil {
		return err
	}
	// What another writer's marked row gave up was not watched.
	passed := r.freed && !code.InKey
	var givenUp []knot.Holder
	for spelled, was := range watch.before {
		now, held := after[spelled]
		stays := ids[spelling(was.ID)]
		switch {
		case code.Guarded && !stays:
		case held:
			passed = passed || spelling(now.ID) != spelling(was.ID)
		default:
			was.Renumbered = code.Keyed && stays
			givenUp = append(givenUp, was)
		}
	}
	var taken []value.Image
	for spelled, now := range after {
		if _, held := watch.before[spelled]; !held {
			taken = append(taken, now.Value)
		}
	}
	reused, err := tx.Vacate(ctx, code.Name, givenUp, taken)
	if err != nil {
		return err
	}
	site := ""
	if code.BySite {
		site = r.w.Site.ID
	}
	if passed || reused {
		err = tx.Pass(ctx, knot.Code{Site: site, Name: code.Name})
	}
	if err == nil && code.Keyed && len(givenUp) > 0 {
		err = tx.Pass(ctx, knot.Code{Site: site, Name: knot.GivenUp(code.Name)})
	}
	return err
}
