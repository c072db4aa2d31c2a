package ccd

import (
	"context"
	"hash/crc32"
	"slices"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/hold"
)

// A prune costs a site far more than fetching a few rows again. So a busy job keeps its applied rows
// in the queue for some polls, and prunes them together. Each receipt names them all, and each extract, which
// still starts at the head of the queue, knows them by their checksums. Any other process finishes the prune at once.

const (
	// A job is busy if its last batch was within busyPolls. It keeps rows for keepPolls, and at most for longestKeep.
	busyPolls   = 4
	keepPolls   = 6
	longestKeep = 15 * time.Second
)

// kept describes the applied rows that a job has left in its queue.
type kept struct {
	// version and receipt, a CRC-32, are those of the commit that names them.
	version int64
	receipt uint32
	// last is the highest of their numbers.
	rows, last int64
	until      time.Time
}

// keeps reports whether the unpruned rows of a progress row are those that the job has kept, all of them.
func (j *Job) keeps(p *Progress) bool {
	return j.kept != nil && p.Unpruned && p.Version == j.kept.version && crc32.ChecksumIEEE(p.Receipt) == j.kept.receipt
}

// canWait reports whether the probe has found the kept rows and no others, and their time is not up.
func (k *kept) canWait(head *queueHead) bool {
	return head != nil && head.rows == k.rows && head.last == k.last && time.Now().Before(k.until)
}

// keepBatch leaves a committed batch in the queue, with the rows that are kept already. It reports false if all are to be pruned now.
func (t *turn) keepBatch(b *Batch) bool {
	isBusy := time.Since(t.lastBatch) < busyPolls*t.pollsEvery
	if b.Numbers.Rows > 0 {
		t.lastBatch = time.Now()
	}
	k := kept{until: time.Now().Add(min(keepPolls*t.pollsEvery, longestKeep))}
	if t.kept != nil {
		k = *t.kept
	}
	k.version = t.progress.Version
	k.receipt = crc32.ChecksumIEEE(t.progress.Receipt)
	k.rows += b.Numbers.Rows
	k.last = max(k.last, b.Numbers.Last)

	isFew := b.Numbers.Rows > 0 && b.Backlog == 0 && k.rows < hold.FewRows
	hasTime := time.Until(k.until) > t.pollsEvery/2
	if t.pollsEvery == 0 || !isFew || !hasTime || !isBusy && t.kept == nil || !t.prunesUnlocked(b) || !t.isRepeatable(b) {
		return false
	}
	t.kept = &k
	return true
}

// isRepeatable reports whether applying a batch again would do no harm. That happens if
// the table's columns change before the prune, so that the checksums fit no more.
func (t *turn) isRepeatable(b *Batch) bool {
	if slices.ContainsFunc(t.Spec.Outputs(), func(table *Table) bool { return !table.isCopy() }) {
		return false
	}
	keyAt := t.Spec.Captured()[0].Source.KeyColumns()
	vacatesKey := func(e Entry) bool {
		return e.Before != nil && (e.After == nil || !slices.Equal(Pick(nil, e.Before, keyAt), Pick(nil, e.After, keyAt)))
	}
	return !slices.ContainsFunc(b.Entries, vacatesKey)
}

// keepingInterval is the time between a job's polls, or zero if it is to keep no rows.
func (p *Poller) keepingInterval(i int, head *queueHead) time.Duration {
	if p.run == nil || p.isLeaving || head == nil || len(p.Caps) > 0 {
		return 0
	}
	next := p.run.plans[i](time.Now())
	every := p.run.plans[i](next).Sub(next)
	if every > longestKeep/2 || time.Until(next) > every {
		return 0
	}
	if p.Quiet != nil {
		if from, _ := p.Quiet(time.Now()); time.Until(from) < longestKeep+2*every {
			return 0
		}
	}
	return every
}

// pruneKept is a run's last poll, for the jobs that keep rows.
func (p *Poller) pruneKept(ctx context.Context) {
	if p.session == nil || !slices.ContainsFunc(p.Jobs, func(j *Job) bool { return j.kept != nil }) {
		return
	}
	for i, j := range p.Jobs {
		if j.kept != nil {
			p.jobs[i].next = time.Time{}
		}
	}
	p.isLeaving = true
	poll := p.poll(ctx, nil)
	p.isLeaving = false
	p.report(poll, time.Time{})
}

// pruneBeforeRest is one try to leave a job that has just been paused with nothing unpruned, as
// it would be had it confirmed its last batch at once. If that fails, the prune waits for resume.
func (p *Poller) pruneBeforeRest(ctx context.Context, j *Job, progress *Progress) {
	kept, pruned := j.kept, j.pruned
	j.kept = nil
	j.pruned = nil
	if !progress.Unpruned || progress.Rewound {
		return
	}
	t := &turn{Job: j, progress: progress}
	switch receipt := crc32.ChecksumIEEE(progress.Receipt); {
	case pruned != nil && pruned.Pruned == receipt:
		progress.Receipt = pruned.Receipt
		progress.Unpruned = false
		_ = t.commit(ctx, nil)
	case kept != nil && kept.receipt == receipt && p.session != nil:
		t.src = p.session
		_ = t.finishPrune(ctx)
	}
}
