package ccd

import (
	"sync/atomic"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/share"
)

// A shared transaction locks the progress rows of its jobs, each at the version that the job has
// read. Then either the sites prune, all at once, or nothing is asked of them. Then the jobs write, one by one.

const (
	// prunesWait is how long one waits for its sites' prunes. A later prune goes on without the lock, as if MySQL had been lost.
	prunesWait = 500 * time.Millisecond
	// quickPrune is the longest that a job's last prune may have taken, if its next is to be shared.
	// A site starts none after that long, and leaves the rest to the next transaction.
	quickPrune = prunesWait / 2
)

// sharedCommit is the state of a group of offers.
type sharedCommit struct {
	// locked is closed once each offer has its part, or is known to have none.
	locked chan struct{}
	// pruning is true while the progress rows are held for the sites' prunes.
	pruning atomic.Bool
}

// pass takes a site's offers through a shared transaction, and sets their outcomes.
func (gt *gate) pass(l *lane, offers []*offer) {
	r := &request{offers: offers, ready: make(chan struct{})}
	for _, o := range offers {
		o.tx = nil
		o.outcome = goesAlone
		r.jobs = append(r.jobs, share.Job{Site: o.turn.Site.ID, Name: o.turn.Spec.Name, Version: o.turn.progress.Version})
	}
	// That may wait for a lock, so it is the site's own affair.
	if gt.store.AddProgress(gt.ctx, r.jobs) != nil {
		return
	}
	g := l.join(r)
	<-g.locked
	started := time.Now()
	for _, o := range offers {
		if o.tx == nil || o.prune == nil || !g.pruning.Load() || time.Since(started) >= quickPrune {
			continue
		}
		o.pruneErr = o.prune()
		if o.pruneErr != nil {
			// The session may be broken.
			break
		}
		o.prune = nil
	}
	close(r.ready)
	<-g.ended

	for _, o := range offers {
		if o.tx != nil && o.pruneErr == nil && (r.late || o.prune != nil) {
			o.outcome = leftOver
		}
	}
}

// commit leads a shared transaction.
func (gt *gate) commit(g *group) {
	tx := gt.lock(g)
	close(g.locked)
	if tx == nil {
		return
	}
	defer tx.Rollback()
	var written []*offer
	for _, r := range g.awaitSites() {
		if tx.IsFull() {
			r.late = true
			continue
		}
		for _, o := range r.offers {
			if o.tx == nil || o.prune != nil {
				// The site's later jobs may have this one's children, and stay behind it.
				break
			}
			wrote, err := o.writeShared(gt.ctx)
			if err != nil {
				return
			}
			if !wrote {
				break
			}
			written = append(written, o)
		}
	}
	if tx.Commit(gt.ctx) != nil {
		return
	}
	for _, o := range written {
		o.outcome = committed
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
	g.pruning.Store(true)
	return tx
}

// awaitSites gives the requests that are ready in time. No prune starts after it.
func (g *group) awaitSites() (ready []*request) {
	defer g.pruning.Store(false)
	late := make(chan struct{})
	timer := time.AfterFunc(prunesWait, func() { close(late) })
	defer timer.Stop()
	for _, r := range g.requests {
		select {
		case <-r.ready:
		case <-late:
		}
		r.late = !isClosed(r.ready)
		if !r.late {
			ready = append(ready, r)
		}
	}
	return ready
}
