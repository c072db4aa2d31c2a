package ccd

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// Role tells a field of a record from the two columns that say where the record
// is. Those are in the key, and come first in an image: the member, then the number.
type Role uint8

const (
	// MemberName is the member that holds the record, as CHAR(10).
	MemberName Role = iota + 1
	// RecordNumber is its relative record number, as BIGINT.
	RecordNumber
)

// Position gives the place in an image of the column with a role, or -1.
func (t *SourceTable) Position(role Role) int {
	for i := 0; i < len(t.Columns) && t.Columns[i].Role != 0; i++ {
		if t.Columns[i].Role == role {
			return i
		}
	}
	return -1
}

// Has reports whether the table has a column with a role.
func (t *SourceTable) Has(role Role) bool { return t.Position(role) >= 0 }

// IsPlaced reports whether the key says where a record is. It can then change with no change of the record.
func (t *SourceTable) IsPlaced() bool { return t.Has(MemberName) || t.Has(RecordNumber) }

// Takes reports whether a member is among those that are replicated.
func (t *SourceTable) Takes(member string) bool {
	member = strings.TrimRight(member, " ")
	return slices.ContainsFunc(t.Members, func(name string) bool {
		start, generic := strings.CutSuffix(name, "*")
		return name == member || generic && strings.HasPrefix(member, start)
	})
}

// LeavesOut reports whether a change is only of members that are not replicated.
func (t *SourceTable) LeavesOut(e *Entry) bool {
	at := t.Position(MemberName)
	isOther := func(image value.Image) bool {
		return image == nil || strings.TrimSpace(image[at].Text) != "" && !t.Takes(image[at].Text)
	}
	return at >= 0 && e.Op != Unknown && isOther(e.Before) && isOther(e.After)
}

// lacksPlace reports whether an image has no member or record number where the table needs one.
func (t *SourceTable) lacksPlace(image value.Image) bool {
	if image == nil {
		return false
	}
	if at := t.Position(MemberName); at >= 0 && strings.TrimSpace(image[at].Text) == "" {
		return true
	}
	at := t.Position(RecordNumber)
	if at < 0 {
		return false
	}
	number, _ := strconv.ParseInt(strings.TrimSpace(image[at].Text), 10, 64) // NULL is 0
	return number <= 0
}

// placed gives those of a batch's entries that have a place in MySQL. A change
// that does not say which record it is of would land on another, so a reconcile stands for it.
func (t *turn) placed(b *Batch, entries []Entry) []Entry {
	if !slices.ContainsFunc(t.Spec.Tables, func(table *Table) bool { return table.Source.IsPlaced() }) {
		return entries
	}
	captured := t.Spec.Captured()
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool {
		table := captured[e.Table]
		if table.Source.LeavesOut(&e) {
			return true
		}
		if e.Op == Unknown || !table.Source.lacksPlace(e.Before) && !table.Source.lacksPlace(e.After) {
			return false
		}
		t.startReconcile(Renumbered, t.Spec.positionsOf([]int{e.Table})...)
		// IBM does not say that the rows of a refresh have their numbers.
		if e.Op != Refresh {
			b.Warning = &Problem{
				Class: Alert, Table: table.Name, What: "a change names no record number or member, so the table is reconciled",
				Remedy: "Have capture fill those columns of the change table: in IBM CDC, map &CNTRRN and &MEMBER to them",
			}
		}
		return true
	})
}
