package ccd

import (
	"bytes"
	"cmp"
	"context"
)

// A prune that finds rows missing asks for a reconcile in its confirmation. If that is not committed, whoever
// finishes the prune finds nothing amiss. So the job commits the reconcile apart, before it does anything else.

// debt is such a confirmation, with the version at which it was to be committed.
type debt struct {
	confirmation *Batch
	version      int64
	// receipt is the one that was pruned.
	receipt []byte
	// tooLate is true if the prune had no lock, found no row at all, and was overtaken by the time it ended.
	tooLate bool
}

var missingInOvertakenPrune = Problem{Class: Notice, What: "rows left the change table while a slow prune was under way, so the table is reconciled"}

// payDebt works on a paused job too.
func (t *turn) payDebt(ctx context.Context) error {
	d := t.debt
	if d == nil {
		return nil
	}
	overtaken, explained := false, false
	err := t.Amend(ctx, func(p *Progress) {
		// Any other process raises the version before it prunes, and again when it confirms.
		confirmed := p.Version == d.version+1 && !p.Unpruned
		overtaken = p.Version != d.version && !confirmed
		// One that has finished the prune has taken those rows. Under the lock, it would have shut this one out.
		unfinished := p.Unpruned && bytes.Equal(p.Receipt, d.receipt)
		explained = overtaken && d.tooLate && p.Version > d.version && !unfinished
		if explained {
			return
		}
		for _, table := range t.Spec.Tables {
			p.Table(table.Name).reconcileFor(d.confirmation.Reconcile)
		}
	})
	if err != nil {
		return err
	}
	t.debt = nil
	history := t.historyWarning(d.confirmation.Reconcile)
	switch {
	case explained:
	case overtaken:
		// That process may be the one that took the rows, so there is no alert.
		t.warn(cmp.Or(history, new(missingInOvertakenPrune)))
	default:
		t.warn(cmp.Or(d.confirmation.Warning, history))
	}
	return nil
}
