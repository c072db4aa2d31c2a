package ccd

import "github.com/ccdgen/ccdgen/runtime/internal/share"

// A shared transaction locks the progress rows of its jobs, each at the version that the
// job has read. Then the jobs write, one by one, while their sites' polls wait. It asks nothing of any site.

// pass takes a site's offers through a shared transaction, and sets their outcomes.
func (gt *gate) pass(offers []*offer) {
	var jobs []share.Job
	for _, o := range offers {
		o.tx = nil
		o.outcome = goesAlone
		jobs = append(jobs, share.Job{Site: o.turn.Site.ID, Name: o.turn.Spec.Name, Version: o.turn.progress.Version})
	}
	// That may wait for a lock, so it is the site's own affair.
	if gt.store.AddProgress(gt.ctx, jobs) == nil {
		gt.writes.await(&request{jobs: jobs, offers: offers})
	}
}

// commit leads a shared transaction.
func (gt *gate) commit(g *group) {
	tx := gt.lock(g)
	if tx == nil {
		return
	}
	defer tx.Rollback()
	var written []*offer
	for _, r := range g.requests {
		if tx.IsFull() {
			setOutcome(r.offers, leftOver)
			continue
		}
		for _, o := range r.offers {
			wrote, err := o.writeShared(gt.ctx)
			if err != nil {
				return
			}
			if !wrote {
				// The site's later jobs may have this one's children, and stay behind it.
				break
			}
			written = append(written, o)
		}
	}
	if tx.Commit(gt.ctx) == nil {
		setOutcome(written, committed)
	}
}

func setOutcome(offers []*offer, outcome outcome) {
	for _, o := range offers {
		o.outcome = outcome
	}
}

// lock gives nil if there is nothing to share, as for a job that is alone anyway.
func (gt *gate) lock(g *group) share.Tx {
	if len(g.jobs) < 2 {
		return nil
	}
	tx, parts, err := gt.store.BeginShared(gt.ctx, g.jobs)
	if err != nil {
		return nil
	}
	for _, r := range g.requests {
		for _, o := range r.offers {
			o.tx = parts[0]
			parts = parts[1:]
		}
	}
	return tx
}
