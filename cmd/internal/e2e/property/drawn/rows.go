package drawn

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// The oracle judges one moment. These checks compare two: what a command has done to ids and stamps.

// heldRow is a row in MySQL, by column.
type heldRow map[string]string

func (r heldRow) String() string {
	var cells []string
	for _, column := range slices.Sorted(maps.Keys(r)) {
		cells = append(cells, column+"="+r[column])
	}
	return "{" + list(cells) + "}"
}

// heldRows is what MySQL held of our site at one time.
type heldRows struct {
	at   time.Time
	rows map[*table][]heldRow
}

func (w *world) readHeld() heldRows {
	held := heldRows{at: time.Now(), rows: map[*table][]heldRow{}}
	for _, t := range w.listings() {
		for _, r := range w.named(w.T, t.mappings[0].target, w.id) {
			if r["origin"] == t.origin {
				held.rows[t] = append(held.rows[t], r)
			}
		}
	}
	return held
}

// values gives a row less its stamps.
func (r heldRow) values() heldRow {
	values := maps.Clone(r)
	delete(values, "created_at")
	delete(values, "updated_at")
	return values
}

// find gives the row that agrees with r in some columns, or nil.
func (r heldRow) find(among []heldRow, columns ...string) heldRow {
	for _, other := range among {
		if !slices.ContainsFunc(columns, func(c string) bool { return other[c] != r[c] }) {
			return other
		}
	}
	return nil
}

// checkRows compares MySQL with what it held at the last check.
func (w *world) checkRows() {
	if !w.isShop {
		return
	}
	before := w.held
	w.held = w.readHeld()
	for _, t := range w.listings() {
		was, now := before.rows[t], w.held.rows[t]
		if w.isAtRest && len(w.events) == 0 {
			w.tally.add("checks of a table at rest")
			if !slices.EqualFunc(was, now, maps.Equal) {
				w.fail("a table at rest has changed", "%s, from\n%v\nto\n%v", t.job(), was, now)
			}
		}
		for _, r := range was {
			w.checkRow(t, r, now)
		}
		for _, r := range now {
			w.checkClock(t, r, was, before.at)
		}
	}
}

// checkRow checks what has become of a row.
func (w *world) checkRow(t *table, r heldRow, now []heldRow) {
	events := w.events[w.subjectOf(t, "CODE", r["code"])]
	if t.parent != nil && (w.eventsOf(t.parent)&(w.unsettling(t)|came) != 0 || w.mayBeReplaced(t.parent)) {
		// Its id may have been written again.
		events |= changed
	}
	if w.mayBeReplaced(t) {
		events |= renumbered
	}
	soft := t.deleted.rule != ""
	stays := events&renumbered == 0 && (soft || events&went == 0)

	var after heldRow
	switch {
	case t.surrogate:
		after = r.find(now, "id")
	case stays:
		after = w.atKey(t, r, now)
	}
	fail := func(kind string) { w.fail(kind, "in %s, from\n%v\nto\n%v", t.job(), r, after) }
	switch {
	case after == nil && (stays || soft && t.surrogate):
		fail("a row is lost")
	case after == nil:
	case stays && w.atKey(t, r, []heldRow{after}) == nil:
		fail("an id has gone to another key")
	case t.stampType == "":
	case after["created_at"] != r["created_at"]:
		fail("created_at has moved")
	case !maps.Equal(r.values(), after.values()) && after["updated_at"] == r["updated_at"]:
		fail("a value has changed, and updated_at has not")
	case maps.Equal(r.values(), after.values()) && after["updated_at"] != r["updated_at"] && events == 0:
		fail("updated_at has moved, and no value has")
	default:
		w.tally.add("checks of stamps")
	}
	if soft && stays && after != nil && r.isMarked() && !after.isMarked() {
		w.tally.add("revivals")
	}
}

func (r heldRow) isMarked() bool {
	return r["active"] == "0" || r["deleted_at"] != "" && r["deleted_at"] != "NULL"
}

// atKey gives the row that MySQL takes to have r's key, or nil.
func (w *world) atKey(t *table, r heldRow, among []heldRow) heldRow {
	code := w.subjectOf(t, "CODE", r["code"])
	among = slices.DeleteFunc(slices.Clone(among), func(other heldRow) bool { return w.subjectOf(t, "CODE", other["code"]) != code })
	if exact := r.find(among, w.keyOf(t)...); exact != nil || !t.own {
		return exact
	}
	return r.find(among, slices.DeleteFunc(w.keyOf(t), func(c string) bool { return c == "code" })...)
}

// checkClock checks that each of a row's stamps is an old one, or a time in UTC since the last check.
func (w *world) checkClock(t *table, r heldRow, before []heldRow, since time.Time) {
	for _, column := range []string{"created_at", "updated_at", "deleted_at"} {
		stamp, has := r[column]
		if !has || column == "deleted_at" && stamp == "NULL" || r.find(before, column) != nil {
			continue
		}
		at, err := time.Parse(time.DateTime, stamp)
		// The slack is for a clock that is being set.
		if err != nil || at.Before(since.Add(-time.Minute)) || at.After(time.Now().Add(time.Minute)) {
			w.fail("a stamp is not the time in UTC", "%s of %s, at %s\n%v", column, t.job(), time.Now().UTC(), r)
		}
	}
}

// rewrite is the args of a rest at which the application writes every row as it is.
const rewrite = "rewrite"

// rest begins a time in which no row changes, and does something that must then leave MySQL as it is.
func (w *world) rest(args string) {
	clear(w.events)
	w.isAtRest = true
	w.atRest = w.held
	if args != rewrite {
		w.command(args)
		return
	}
	for _, t := range w.tables {
		w.commit([]string{fmt.Sprintf("UPDATE %s SET QTY = QTY", t.name)}, true)
	}
	w.deliver()
	w.command(runOnce)
}
