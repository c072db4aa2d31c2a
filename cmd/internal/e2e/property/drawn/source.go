package drawn

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
)

var errRefused = errors.New("the application would not do that")

// commit runs a transaction at the site, unless it breaks a key that Db2 or the application keeps.
func (w *world) commit(statements []string, captured bool) {
	var records []record
	changed := int64(0)
	var states []sourceRows
	err := w.Site.Update(w.T.Context(), func(tx *site.Tx) error {
		tx.NoCapture = !captured
		orphans := w.count(tx, w.orphanQueries())
		states = append(states, w.readSource(tx))
		all := statements
		if len(statements) > 1 {
			all = slices.Concat([]string{"BEGIN"}, statements, []string{"COMMIT"})
		}
		for _, statement := range all {
			n, err := tx.Exec(statement)
			if err != nil {
				return err
			}
			if strings.HasPrefix(statement, "TRUNCATE") {
				n = 1
			}
			changed += n
			if n > 0 && w.count(tx, w.twinQueries()) > 0 {
				return errRefused
			}
			if n > 0 {
				states = append(states, w.readSource(tx))
			}
			if n > 0 && w.feed == flatFile {
				records = append(records, w.format(tx)...)
			}
		}
		if changed > 0 && !w.orphans && w.count(tx, w.orphanQueries()) > orphans {
			return errRefused
		}
		return nil
	})
	if errors.Is(err, errRefused) || slices.Contains([]string{"23505", "23502"}, sqlState(err)) {
		return
	}
	if err != nil {
		w.fail("the application's write fails", "%q: %v", statements, err)
		return
	}
	if changed > 0 {
		w.note("%s", strings.Join(statements, "; "))
		w.tally.add("commits")
		w.unsent = append(w.unsent, records...)
		for i := 1; i < len(states); i++ {
			w.noteEvents(states[i-1], states[i])
		}
		w.commits++
		w.sourceChanged()
	}
}

func sqlState(err error) string {
	var e interface{ SQLState() string }
	if errors.As(err, &e) {
		return e.SQLState()
	}
	return ""
}

// count adds up the rows of some queries.
func (w *world) count(tx *site.Tx, queries []string) (n int) {
	for _, query := range queries {
		rows, err := tx.Query(query)
		w.check(err)
		n += len(rows)
	}
	return n
}

// twinQueries find the rows that share a key which only the application keeps.
func (w *world) twinQueries() (queries []string) {
	for _, t := range w.tables {
		if t.primary == nil {
			queries = append(queries, "SELECT CODE FROM "+t.name+" GROUP BY CODE HAVING COUNT(*) > 1")
		}
		if w.code.blind && !w.twins {
			queries = append(queries, "SELECT CODE FROM "+t.name+" WHERE "+isTwin(t))
		}
		// A snapshot leaves out a unique key that allows NULL, and so the simulated site lacks it.
		if t.uniqueBin && t.nullBin {
			queries = append(queries, "SELECT BIN FROM "+t.name+" WHERE BIN IS NOT NULL GROUP BY BIN HAVING COUNT(*) > 1")
		}
	}
	return queries
}

// isTwin is true of a row whose key another may have in upper case.
func isTwin(t *table) string {
	return "CODE = 'a' AND EXISTS (SELECT 1 FROM " + t.name + " AS T WHERE T.CODE = 'A')"
}

// orphaned is true of the replicated rows whose parent is not replicated.
func (w *world) orphaned(t *table) string {
	parents := t.parent.inside(w.version)
	if t.byKind {
		parents += " AND P.KIND = " + t.name + ".KIND"
	}
	return fmt.Sprintf("%s AND REF IS NOT NULL AND REF NOT IN (SELECT P.%s FROM %s AS P WHERE %s)",
		t.inside(w.version), t.parentColumn, t.parent.name, parents)
}

func (w *world) orphanQueries() (queries []string) {
	for _, t := range w.listings() {
		if t.parent != nil {
			queries = append(queries, "SELECT CODE FROM "+t.name+" WHERE "+w.orphaned(t))
		}
	}
	return queries
}

// correctRows is a clerk who corrects every bad value.
func (w *world) correctRows() {
	for _, t := range w.tables {
		for _, s := range slices.Concat([]slip{badDate, badFlag, badQty}, badAmounts, w.misfits(t)) {
			where := s.column + " = " + s.bad
			if digits, isHex := strings.CutPrefix(s.bad, "X"); isHex {
				where = "HEX(" + s.column + ") = " + digits
			}
			if s.good == "" {
				w.deleteRows(t, where)
				continue
			}
			w.commit([]string{fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s", t.name, s.column, s.good, where)}, true)
		}
		if w.code.misfit != "" {
			w.deleteRows(t, "REF = "+w.code.misfit)
		}
		if w.twins {
			w.deleteRows(t, isTwin(t))
		}
	}
}

func (w *world) deleteRows(t *table, where string) {
	defer w.allowOrphans()()
	w.commit([]string{"DELETE FROM " + t.name + " WHERE " + where}, true)
}

// allowOrphans is for a clerk who deletes rows, which may have children of their own.
func (w *world) allowOrphans() (end func()) {
	allowed := w.orphans
	w.orphans = true
	return func() { w.orphans = allowed }
}

// seeToCodes has the shop add the kind that it lacks, and a clerk see to the other codes.
func (w *world) seeToCodes() {
	if w.missingKind == "wait" {
		w.DB.Script(w.T, addLateKind)
	}
	w.removeOrphans()
}

// removeOrphans is a clerk who sees to it that every row has its parent.
func (w *world) removeOrphans() {
	defer w.allowOrphans()()
	for before := -1; before != w.commits; {
		before = w.commits
		for _, t := range w.listings() {
			switch {
			case t.parent == nil:
			case t.nullRef:
				w.commit([]string{"UPDATE " + t.name + " SET REF = NULL WHERE " + w.orphaned(t)}, true)
			default:
				w.commit([]string{"DELETE FROM " + t.name + " WHERE " + w.orphaned(t)}, true)
			}
		}
	}
}
