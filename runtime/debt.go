package ccd

import "cmp"

// A prune that finds rows missing asks for a reconcile in its confirmation. If that is not committed, whoever
// finishes the prune finds nothing amiss. So the job remembers the debt, and its next mini-cycle commits it.

var missingInSlowPrune = Problem{Class: Notice, What: "rows left the change table while a slow prune was under way, so the table is reconciled"}

// owe takes a confirmation that may not have been committed. If its prune outlasted
// the lock, another process of ours may have taken the rows, so there is no alert.
func (t *turn) owe(confirmation *Batch, outlasted bool) {
	if confirmation == nil || confirmation.Reconcile == "" {
		return
	}
	t.debt = &Batch{Reconcile: confirmation.Reconcile, Warning: confirmation.Warning}
	if outlasted {
		t.debt.Warning = new(missingInSlowPrune)
	}
}

// takeDebt puts the reconcile into the progress at hand.
func (t *turn) takeDebt() {
	if t.debt == nil {
		return
	}
	t.startReconcile(t.debt.Reconcile)
	t.unsaved = true
	t.hasDebt = true
}

// settleDebt is for a commit of that progress.
func (t *turn) settleDebt() {
	if !t.hasDebt {
		return
	}
	warning := t.debt.Warning
	if warning == nil || warning.Class != Alert {
		warning = cmp.Or(t.historyWarning(t.debt.Reconcile), warning)
	}
	t.warn(warning)
	t.debt = nil
	t.hasDebt = false
}
