package ccd

import (
	"strconv"
	"strings"
)

// Room lists the sizes of a table's replicated columns at its site, two numbers for each:
// its characters or digits before the point, and its digits after it. An ALTER
// that narrows a column cuts its values, and no feed but a journal captures that.
type Room string

// NoteColumns tells the site's jobs what a table's replicated columns are there now.
func (s *Site) NoteColumns(table *Table, live []Column) {
	var sizes []string
	for _, c := range live {
		whole := c.Length
		if c.Type == "DECIMAL" || c.Type == "NUMERIC" {
			whole -= c.Scale
		}
		sizes = append(sizes, strconv.Itoa(whole), strconv.Itoa(c.Scale))
	}
	s.learn(table, func(known *knownTable) { known.room = Room(strings.Join(sizes, " ")) })
}

// hasShrunk reports whether any size is smaller than it was. Another number
// of columns comes with another mapping, which is reconciled anyway.
func (r Room) hasShrunk(was Room) bool {
	sizes, before := strings.Fields(string(r)), strings.Fields(string(was))
	if len(sizes) != len(before) {
		return false
	}
	for i := range sizes {
		now, _ := strconv.Atoi(sizes[i])
		then, _ := strconv.Atoi(before[i])
		if now < then {
			return true
		}
	}
	return false
}

// hasOtherRoom reports whether this process's last look at a table differs from the one that is stored.
func (t *turn) hasOtherRoom(table *Table) bool {
	now, was := t.Site.knows(table).room, t.progress.Table(table.Name).Room
	return now != "" && was != "" && now != was
}

// takeRooms stores each table's room, and reconciles those that have been narrowed.
func (t *turn) takeRooms() {
	// As with a mapping, nothing is changed before the feed has seen an unpruned receipt.
	if t.progress.Unpruned {
		return
	}
	written := t.progress.hasWritten()
	for _, table := range t.Spec.Tables {
		part := t.progress.Table(table.Name)
		now := t.Site.knows(table).room
		if now == "" || now == part.Room {
			continue
		}
		if now.hasShrunk(part.Room) && table.isCopy() && written {
			part.Narrowed = true
			part.Reconcile(narrowed)
		}
		part.Room = now
		t.unsaved = t.unsaved || written
	}
}

// outlastUncut has a narrowed table's reconcile begin again after each batch
// until the queue is empty. Changes from before the ALTER put uncut values back.
func (t *turn) outlastUncut(part *TableProgress, b *Batch) {
	if !part.Narrowed {
		return
	}
	if t.open.changes > 0 && t.HasTables {
		part.Reconcile(narrowed)
	}
	part.Narrowed = b.Backlog > 0
}

const narrowed Reason = "narrower column"
