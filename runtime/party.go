package ccd

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/hold"
	"github.com/ccdgen/ccdgen/runtime/internal/share"
)

// A store's few changes fall on several tables, and a transaction for each would cost far more than the
// rows do. So a turn with a small batch pauses before its commit, and the poll goes on to the next job. The paused
// turns then commit together. Only one of a site's turns runs at a time.

const (
	// aloneFor is how long a job keeps to transactions of its own, after one has failed.
	aloneFor = time.Minute
	// mostTries is how many shared transactions a poll waits for, before what is left goes alone.
	mostTries = 6
)

// party holds the turns of one poll.
type party struct {
	gate *gate
	// rivalled is true if another process seems to work on the site's jobs too.
	rivalled bool
	// session gives the site's, a new one if the last has broken.
	session func() (Source, error)
	paused  []*offer
	// settling is true while those go on.
	settling bool
	// err ends the poll: the site cannot be reached any more, or a turn was cut short.
	err error
}

// member is how a turn reaches its party.
type member struct {
	*party
	pause  func(*offer) bool
	resume func() (*offer, bool)
}

// offer is a transaction that may be part of a shared one.
type offer struct {
	turn  *turn
	write func(Tx) error
	// tx is nil unless the shared transaction holds the job's progress row.
	tx      Tx
	outcome outcome
}

// outcome is what a shared transaction has made of an offer.
type outcome uint8

const (
	// goesAlone stands for any failure. The job finds out for itself what it was.
	goesAlone outcome = iota
	// leftOver offers found it full, and may join the next.
	leftOver
	committed
)

// take runs a turn to its end or, if it shares, as far as its first pause.
func (p *party) take(t *turn, shares bool, run func() error) {
	finish := func() {
		if err := run(); p.err == nil {
			p.err = err
		}
	}
	if !shares {
		p.settle()
	}
	p.lend(t)
	if p.err != nil {
		return
	}
	if !shares {
		finish()
		return
	}
	t.member = &member{party: p}
	t.member.resume, _ = iter.Pull(func(pause func(*offer) bool) {
		t.member.pause = pause
		finish()
	})
	p.goOn(t)
}

// lend gives a turn a sound session. If there is none, it keeps the old one, on which it fails.
func (p *party) lend(t *turn) {
	if p.err != nil {
		return
	}
	src, err := p.session()
	p.err = err
	if err == nil {
		t.src = src
	}
}

func (p *party) goOn(t *turn) {
	p.lend(t)
	if o, paused := t.member.resume(); paused {
		p.paused = append(p.paused, o)
	}
}

// settle takes every paused turn to its end, in their order.
func (p *party) settle() {
	if p.settling {
		return
	}
	p.settling = true
	for tries := 1; len(p.paused) > 0; tries++ {
		offers := p.paused
		p.paused = nil
		p.gate.pass(offers)
		for _, o := range offers {
			if o.outcome == leftOver && tries < mostTries {
				p.paused = append(p.paused, o)
				continue
			}
			p.goOn(o.turn)
		}
	}
	p.settling = false
}

// isSteady reports whether a job has nothing on hand but the flow of changes.
func (j *Job) isSteady(p *Progress) bool {
	hasMore := func(t *TableProgress) bool {
		return t.Reconciling() || t.NeedsRepair || t.Waiting > 0 || t.Stopped != nil
	}
	return !p.Rewound && p.CaptureFault() == nil && time.Since(j.troubled) >= aloneFor && !slices.ContainsFunc(p.Tables, hasMore)
}

// sharesBatch reports whether a batch is the small end of a queue, whose order is known.
func (t *turn) sharesBatch(b *Batch) bool {
	isSmall := b.Next == nil && b.Backlog <= 0 && len(b.Entries) < hold.FewRows
	return t.member != nil && isSmall && b.Order <= Logged && b.Reconcile == "" && t.isSteady(t.progress)
}

// rehearse has a transaction ask its site now what it would ask before its first statement. No
// shared one waits for an answer. It reports false if the site has given an error.
func (t *turn) rehearse(b *Batch, write func(Tx) error) bool {
	if !slices.ContainsFunc(b.Entries, func(e Entry) bool { return e.Op != Insert || e.Doubt || e.KeyOnly }) {
		return true
	}
	rewind := t.progress.mark()
	defer rewind()
	tx := t.member.gate.store.Rehearse(t.Site.ID, t.Spec.Name)
	t.open = uncommitted{}
	t.waits.begin(tx, t.limit())
	_ = write(tx) // it fails at its first statement
	return !slices.ContainsFunc(t.waits.answers, func(a answer) bool { return a.err != nil })
}

// share pauses the turn until write has been through the gate, and reports whether it was committed.
// If not, the progress is as before. A commit whose reply was lost then shows as another process's would.
func (t *turn) share(write func(Tx) error) bool {
	rewind := t.progress.mark()
	o := &offer{turn: t, write: write}
	started := time.Now()
	t.member.pause(o)
	t.paused += time.Since(started)
	if o.outcome != committed {
		rewind()
		return false
	}
	t.noteCommit()
	return true
}

// writeShared writes the job's part, while its turn is paused. It gives an error only if the whole has to be rolled back.
func (o *offer) writeShared(ctx context.Context) (written bool, err error) {
	if o.tx == nil {
		return false, nil
	}
	t := o.turn
	o.tx.(share.Part).Begin()
	defer o.tx.Rollback()
	t.waits.shared = true
	t.waits.refused = false
	defer func() { t.waits.shared = false }()
	err = t.writeIn(ctx, o.tx, func(tx Tx) error {
		if err := o.write(tx); err != nil || !t.waits.refused {
			return err
		}
		return errAsksSite
	})
	if err == nil {
		return true, nil
	}
	t.troubled = time.Now()
	// After these MySQL has undone no more than a statement, or else takes no further one.
	if Is(err, Data) || errors.Is(err, errAsksSite) || errors.Is(err, hold.ErrLocked) {
		return false, nil
	}
	return false, err
}
