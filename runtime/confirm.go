package ccd

import (
	"context"
	"hash/crc32"
	"maps"
	"sync"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/share"
)

// A prune that is repeated against a receipt's checksums deletes only rows that are applied, whenever it comes.
// So the first needs no lock in MySQL, and no transaction to confirm it. The job remembers that the rows are
// gone, and its next batch overwrites the receipt. If none comes soon, the fleet confirms it with the others.
// Until then any other process takes the receipt for unpruned, and repeats the prune.

const (
	// confirmEvery is how often a fleet confirms the prunes that are at least that old.
	confirmEvery = 5 * time.Second
	// lastConfirmation is how long it waits for MySQL as it stops.
	lastConfirmation = 2 * time.Second
)

// prunesUnlocked reports whether a committed batch may be pruned so.
func (t *turn) prunesUnlocked(b *Batch) bool {
	return b != nil && b.Order == Ordered && t.member != nil && !t.member.rivalled && t.isSteady(t.progress)
}

// confirmLater reports false if the prune has more to say than that it is done, which has to be committed now.
func (t *turn) confirmLater(confirmation *Batch) bool {
	p := t.progress
	hasNews := len(confirmation.Entries) > 0 || confirmation.Reconcile != "" || confirmation.Warning != nil || confirmation.Note != p.Note
	if hasNews || confirmation.Receipt == nil || confirmation.Prune {
		return false
	}
	t.pruned = &share.Confirmation{
		Job:     share.Job{Site: t.Site.ID, Name: t.Spec.Name, Version: p.Version},
		Pruned:  crc32.ChecksumIEEE(p.Receipt),
		Receipt: confirmation.Receipt,
	}
	p.receive(confirmation)
	t.member.gate.unconfirmed.add(t.Job)
	return true
}

// notePrune confirms, in a row that has just been read, the prune that the job has made since it wrote that row. It reports whether there was one.
func (j *Job) notePrune(p *Progress) bool {
	if j.pruned == nil || !p.Unpruned || !j.pruned.IsOf(p.Version, crc32.ChecksumIEEE(p.Receipt)) {
		return false
	}
	p.Receipt = j.pruned.Receipt
	p.Unpruned = false
	return true
}

// noteRivals looks whether another process has written one of the site's rows since the last poll.
// Two that repeat each other's prunes would find rows missing, so for a while each prunes under the lock.
func (p *Poller) noteRivals(progress []*Progress) (rivalled bool) {
	for i, j := range p.Jobs {
		if j.version != nil && *j.version != progress[i].Version {
			p.metRival = time.Now()
		}
		j.version = new(progress[i].Version)
	}
	return time.Since(p.metRival) < aloneFor
}

// unconfirmed holds each job's last prune, until the fleet has confirmed it.
type unconfirmed struct {
	mu     sync.Mutex
	prunes map[*Job]endedPrune
}

type endedPrune struct {
	*share.Confirmation
	at time.Time
}

func (u *unconfirmed) add(j *Job) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.prunes == nil {
		u.prunes = map[*Job]endedPrune{}
	}
	if u.prunes[j].Confirmation != j.pruned {
		u.prunes[j] = endedPrune{j.pruned, time.Now()}
	}
}

func (u *unconfirmed) olderThan(age time.Duration) map[*Job]endedPrune {
	u.mu.Lock()
	defer u.mu.Unlock()
	old := maps.Clone(u.prunes)
	maps.DeleteFunc(old, func(_ *Job, p endedPrune) bool { return time.Since(p.at) < age })
	return old
}

// drop keeps the prunes that their jobs have made since.
func (u *unconfirmed) drop(confirmed map[*Job]endedPrune) {
	u.mu.Lock()
	defer u.mu.Unlock()
	maps.DeleteFunc(u.prunes, func(j *Job, p endedPrune) bool { return confirmed[j].Confirmation == p.Confirmation })
}

// keepConfirming ends once done is closed, with a last confirmation of all.
func (gt *gate) keepConfirming(done <-chan struct{}) {
	tick := time.NewTicker(confirmEvery)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			gt.confirm(gt.ctx, confirmEvery)
		case <-done:
			// A hung site may have used up the time to stop.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(gt.ctx), lastConfirmation)
			gt.confirm(ctx, 0)
			cancel()
			return
		}
	}
}

// confirm reports no failure. The polls meet the same fault, and a prune that is never confirmed is only repeated.
func (gt *gate) confirm(ctx context.Context, age time.Duration) {
	old := gt.unconfirmed.olderThan(age)
	var all []share.Confirmation
	for _, p := range old {
		all = append(all, *p.Confirmation)
	}
	if len(all) > 0 && gt.store.Confirm(ctx, all) == nil {
		gt.unconfirmed.drop(old)
	}
}
