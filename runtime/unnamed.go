package ccd

import "slices"

// Unnamed is the reason for the reconcile that stands for a change whose key the feed cannot read.
const Unnamed Reason = "change with no key"

// reconcileFor is Reconcile, except that a table which is reconciled at every change gets to
// the end of each pass. Another then follows, for the rows that had been passed.
func (t *TableProgress) reconcileFor(why Reason) {
	switch {
	case why != Unnamed || t.Walk == nil:
		t.Reconcile(why)
	case t.Walk.Started:
		t.Again = true
	}
}

// reconciling gives a table that is being reconciled, or nil. Those that may never be done come last, and take turns.
func (t *turn) reconciling() (last *Table) {
	var urgent []*Table
	var waiting []int
	for i, table := range t.Spec.Tables {
		switch part := t.progress.Table(table.Name); {
		case part.Walk == nil || part.Stopped != nil:
		case part.Walk.Reason != Unnamed && (part.Walk.Reason != LoneImage || !t.Spec.stopsAlone(table.Name)):
			urgent = append(urgent, table)
		case part.Walk.Started:
			last = table
		default:
			waiting = append(waiting, i)
		}
	}
	if len(urgent) > 0 {
		return firstLookedUp(urgent)
	}
	if last == nil && len(waiting) > 0 {
		next, _ := slices.BinarySearch(waiting, t.reconciledLast+1)
		last = t.Spec.Tables[waiting[next%len(waiting)]]
	}
	return last
}

// firstLookedUp gives the first table that looks up none of the others, or in a circle the first of all.
func firstLookedUp(tables []*Table) *Table {
	for _, table := range tables {
		isParent := func(other *Table) bool {
			return other != table && slices.Contains(table.Target.LooksUp, other.Target.Name)
		}
		if len(table.Target.LooksUp) == 0 || !slices.ContainsFunc(tables, isParent) {
			return table
		}
	}
	return tables[0]
}
