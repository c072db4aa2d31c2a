package drawn

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
)

// What may become of a row's id and stamps depends on what the source has done with
// the row. So a shop's history notes that for each code, from one rest to the next.

// event is a set of the things that have happened to the rows with one code.
type event uint8

const (
	came event = 1 << iota
	went
	// renumbered is for both the code that a row had and the one that it has.
	renumbered
	changed
)

// subject is a value of CODE or BIN in a listing.
type subject struct {
	listing      *table
	column, code string
}

// subjectOf takes a code as either side spells it.
func (w *world) subjectOf(t *table, column, code string) subject {
	code = strings.TrimRight(strings.TrimLeft(code, " 0"), " ")
	if w.code.blind && column == "CODE" {
		code = strings.ToUpper(code)
	}
	return subject{t, column, code}
}

// sourceRows holds the rows inside each listing's filter, by record number.
type sourceRows map[*table]map[string][]string

// readSource gives nil in a plain project.
func (w *world) readSource(tx *site.Tx) sourceRows {
	if !w.isShop {
		return nil
	}
	// AMT may hold invalid decimal data.
	selected := strings.Replace(list(w.columns()), "AMT", "HEX(AMT)", 1)
	all := sourceRows{}
	for _, t := range w.listings() {
		rows, err := tx.Query(fmt.Sprintf("SELECT %s, RRN(A) FROM %s AS A WHERE %s", selected, t.name, t.inside(w.version)))
		w.check(err)
		all[t] = map[string][]string{}
		for _, r := range rows {
			all[t][r[len(r)-1]] = r
		}
	}
	return all
}

// noteEvents notes what one statement, or a change of filter, has done.
func (w *world) noteEvents(before, after sourceRows) {
	for t := range after {
		for number, r := range before[t] {
			w.noteChange(t, r, after[t][number])
		}
		for number, r := range after[t] {
			if before[t][number] == nil {
				w.noteChange(t, nil, r)
			}
		}
	}
}

func (w *world) noteChange(t *table, before, after []string) {
	cell := func(r []string, column string) string { return r[slices.Index(w.columns(), column)] }
	differs := func(column string) bool { return cell(before, column) != cell(after, column) }
	naming := slices.Clone(t.identity())
	if slices.ContainsFunc(w.tables, func(child *table) bool { return child.parent == t && child.byKind }) {
		naming = append(naming, "KIND")
	}
	for _, column := range []string{"CODE", "BIN"} {
		var e event
		switch {
		case before == nil:
			e = came
		case after == nil:
			e = went
		case differs(column) || slices.ContainsFunc(naming, differs):
			e = renumbered
		case slices.Equal(before, after):
			continue
		default:
			e = changed
		}
		for _, r := range [][]string{before, after} {
			if r != nil {
				w.events[w.subjectOf(t, column, cell(r, column))] |= e
			}
		}
	}
}

// eventsOf gives all that has happened in a listing.
func (w *world) eventsOf(t *table) (all event) {
	for s, e := range w.events {
		if s.listing == t {
			all |= e
		}
	}
	return all
}

// unsettling gives the events in a listing's parent after which a code may lead to another row, or to none.
func (w *world) unsettling(t *table) event {
	switch {
	case t.parent.deleted.rule == "":
		return went | renumbered
	case t.parentColumn == "BIN" || t.byKind || w.code.blind:
		// A new row takes the value from a marked one, or revives that with another.
		return came | went | renumbered
	}
	return renumbered
}

// isParked reports whether a code is none of the application's, but what a marked row was given when it gave its own up.
func (w *world) isParked(t *table, code string) bool {
	for n := range bins {
		if w.subjectOf(t, "BIN", strings.Trim(w.code.spell(n), "'")) == w.subjectOf(t, "BIN", code) {
			return false
		}
	}
	return t.deleted.rule != ""
}

// mayBeRevived reports whether the key of the row that had a BIN at the last rest has returned, and may have brought another.
func (w *world) mayBeRevived(t *table, bin string) bool {
	return slices.ContainsFunc(w.atRest.rows[t], func(r heldRow) bool {
		hadIt := w.subjectOf(t, "BIN", r["bin"]) == w.subjectOf(t, "BIN", bin)
		return hadIt && w.events[w.subjectOf(t, "CODE", r["code"])]&(came|renumbered) != 0
	})
}

// mayBeReplaced reports whether the id in a listing's key may have had to be written again, which makes another row.
func (w *world) mayBeReplaced(t *table) bool {
	return t.isKeyedByReference() && w.eventsOf(t.parent)&w.unsettling(t) != 0
}

// isOnlyVerifys reports whether a difference may be due to a change of the row that a lookup
// found, or did not find. A job need not see that, and verify must.
func (w *world) isOnlyVerifys(t *table, d oracle.Difference) bool {
	return slices.ContainsFunc(d.Links, func(link oracle.Link) bool {
		// A code that has passed to another row takes its rows along.
		if link.Column != "REF" || link.Finds && !link.Null {
			return false
		}
		if w.mayBeReplaced(t.parent) || t.parentColumn == "BIN" && w.mayBeRevived(t.parent, link.Code) {
			return true
		}
		causes := w.unsettling(t)
		if link.Dangles || w.isParked(t.parent, link.Code) {
			return w.eventsOf(t.parent)&causes != 0
		}
		if link.Null && t.mappings[0].orNull {
			causes |= came
		}
		return w.events[w.subjectOf(t.parent, t.parentColumn, link.Code)]&causes != 0
	})
}
