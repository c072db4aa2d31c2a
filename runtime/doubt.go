package ccd

import "time"

// Doubt spaces the reconciles of a table that may have lost changes to another
// consumer. A rollback or an IPL looks the same, so they must stay affordable.
type Doubt struct {
	// Owed is true until the next reconcile starts. Meanwhile the table is not fresh.
	Owed bool `json:"owed,omitempty"`
	// Rest is the time from the end of one to the start of the next, which is no sooner than NotBefore.
	Rest      time.Duration `json:"rest,omitempty"`
	NotBefore time.Time     `json:"not_before,omitzero"`
}

const (
	firstRest   = time.Minute
	longestRest = 6 * time.Hour
)

var (
	numbersMissing = Problem{
		Class: Notice,
		What:  "numbers have left the change table unread, so the table is reconciled",
		Remedy: "Stop any second consumer that prunes it, such as a test deployment or DataStage. After an IPL or a rollback, nothing is needed. " +
			"To keep other deployments out, and to have skipped numbers ignored, have the administrator run the output of: setup --print-source --claims",
	}
	claimRetaken = Problem{
		Class: Notice,
		What:  "another deployment may have had the claim on the change table, so the table is reconciled",
	}
)

// doubt makes a reconcile owed for each table that has had one, or is in the
// middle of one. The others are not loaded anyway. It gives the warning, if there is one.
func (t *turn) doubt(why Problem) (warning *Problem) {
	for _, table := range t.Spec.Tables {
		part := t.progress.Table(table.Name)
		if table.isCopy() && !part.awaitsFailoverRepair() && (part.Loaded || part.Walk != nil && part.Walk.Started) {
			part.doubt(time.Now())
			warning = &why
		}
	}
	if history := t.historyWarning(Gap); history != nil && t.progress.hasWritten() {
		history.What = "another consumer may have taken changes, which the history then lacks"
		history.Remedy = "If one has, stop it, and reload the table wherever the history's export goes"
		if warning == nil {
			return history
		}
		warning.What += ". Its history is not, and may lack those changes"
	}
	return warning
}

func (p *TableProgress) doubt(now time.Time) {
	calm := !p.Reconciling() && now.After(p.Doubt.NotBefore.Add(p.Doubt.Rest))
	if calm {
		p.Doubt = Doubt{}
	}
	p.Doubt.Owed = true
}

// reconcileDue never has a reconcile begin again, so even the largest table gets to its end.
// After a restore every site has a gap at once, so the operator chooses when to repair.
func (p *TableProgress) reconcileDue(now time.Time) bool {
	return p.Doubt.Owed && p.Walk == nil && !p.NeedsRepair && !now.Before(p.Doubt.NotBefore)
}

// startOwed starts the reconcile that is owed, if it is due.
func (p *TableProgress) startOwed(now time.Time) (started bool) {
	if !p.reconcileDue(now) {
		return false
	}
	p.Reconcile(Gap)
	p.Doubt.Rest = min(max(2*p.Doubt.Rest, firstRest), longestRest)
	return true
}

func (t *turn) startDueReconciles() (started bool) {
	for _, part := range t.progress.Tables {
		started = part.startOwed(time.Now()) || started
	}
	return started
}

// rest is for the end of a reconcile.
func (p *TableProgress) rest(now time.Time) {
	if p.Doubt.Rest > 0 {
		p.Doubt.NotBefore = now.Add(p.Doubt.Rest).UTC()
	}
}
