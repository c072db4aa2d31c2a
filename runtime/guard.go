package ccd

import (
	"cmp"
	"context"
	"time"
)

// Guard asks a site whether a job has its change tables to itself. Whoever
// else prunes them takes changes that the job will never see.
type Guard interface {
	// Inspect looks whether the site can hold claims.
	Inspect(ctx context.Context, src Source, lacks []string) error
	// Claim takes the change tables that the job prunes, if they are free. It
	// fails if another deployment has any that the job reads.
	Claim(ctx context.Context, src Source) (Claim, error)
	// NextNumber gives the catalog's estimate of the next change row's number, or 0 if it has none.
	NextNumber(ctx context.Context, src Source) (int64, error)
}

// Claim is a job's hold on its change tables. It is zero if the site keeps none.
type Claim struct {
	// Stamp changes whenever the claim is taken.
	Stamp string
	// New is true if it was free until now.
	New bool
}

// extract reads the next batch, and puts the job's tables in doubt if another
// consumer may have taken changes from before it.
func (t *turn) extract(ctx context.Context, limit Limit) (*Batch, error) {
	p := t.progress
	if t.Guard == nil {
		return t.readQueue(ctx, limit)
	}
	// The number comes first: if the queue is empty afterwards, all below it have gone.
	var next int64
	if t.countDue && p.Claim == "" {
		var err error
		next, err = t.Guard.NextNumber(ctx, t.src)
		if err != nil {
			return nil, err
		}
	}
	b, err := t.readQueue(ctx, limit)
	if err != nil {
		return nil, err
	}
	// The claim comes last: whoever takes it over later reconciles what this batch holds.
	claim, err := t.Guard.Claim(ctx, t.src)
	if err != nil {
		return nil, err
	}

	tally := p.Tally
	missing := false
	switch {
	case b.Numbers.Rows > 0:
		missing = p.Tally.read(b.Numbers)
	case b.isEmpty():
		missing = p.Tally.foundEmpty(next)
	}
	held := claim.Stamp != "" && claim.Stamp == p.Claim
	retaken := claim.Stamp != "" && !held && (p.Claim != "" || !claim.New)
	switch {
	case retaken:
		b.Warning = cmp.Or(b.Warning, t.doubt(claimRetaken))
	case missing && !held:
		b.Warning = cmp.Or(b.Warning, t.doubt(numbersMissing))
	}

	started := t.startDueReconciles()
	changed := p.Tally != tally || p.Claim != claim.Stamp
	t.unsaved = t.unsaved || started || changed && (p.hasWritten() || claim.Stamp != "")
	p.Claim = claim.Stamp
	// What the count has found may yet fail to commit, so it is made until it finds nothing new.
	t.countDue = t.countDue && b.isEmpty() && t.unsaved
	return b, nil
}

// isEmpty reports whether the queue held no row at all.
func (b *Batch) isEmpty() bool { return b.Backlog == 0 && len(b.Entries) == 0 && b.Numbers.Rows == 0 }

// startTally is for the start of a reconcile, which makes up for every number before the head of the queue.
func (t *turn) startTally(ctx context.Context) error {
	if t.Guard == nil {
		return nil
	}
	next, err := t.Guard.NextNumber(ctx, t.src)
	if err != nil || next == 0 {
		return err
	}
	head, err := t.feed.Extract(ctx, t.src, t.progress.Receipt, Limit{Rows: 1, PairWait: time.Hour})
	tally := &t.progress.Tally
	switch {
	case err != nil:
		// A load goes on even if the queue cannot be read.
	case head.isEmpty():
		tally.foundEmpty(next)
	case head.Numbers.First > tally.expected():
		tally.Next = head.Numbers.First
	}
	return nil
}
