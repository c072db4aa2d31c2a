package ccd

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/hold"
)

// turn is one call of a Job.
type turn struct {
	*Job
	Result
	src Source
	// progress is the row as last read or committed.
	progress *Progress
	// unsaved is true if progress holds something that is not yet committed.
	unsaved bool
	// rejecting lets this attempt store bad rows, and skipping unknown entries too.
	rejecting, skipping bool
	// askingAgain is as Work.AskAgain.
	askingAgain bool
	// blocked says which changes wait untried, since the last attempt met a lock. It is zero if none do.
	blocked hold.Rows
	// asksParents is as in hold.Yield.
	asksParents bool
	// toRelease counts the waiting keys, once the turn has come to them.
	toRelease int64
	// sawQueued is true if a look ahead has found changes.
	sawQueued bool
	// head is as in probed, for the first attempt.
	head *queueHead
	// pollsEvery is zero unless the turn may keep applied rows in the queue.
	pollsEvery time.Duration
	// member is nil unless the turn may share its transactions.
	member *member
	// paused is for how long it has waited to do so.
	paused time.Duration
	// waits is nil outside a transaction.
	waits *siteWaits
	// open is what the open transaction has done.
	open uncommitted
}

// uncommitted counts only once its transaction has committed.
type uncommitted struct {
	changes  int
	rejected map[*Entry]bool
	written  []*Table
	// head is the source transaction of the first change, and stuck is true if a bad row of it was met.
	head  string
	stuck bool
	// divisible is as setTerms was given it, and whole is true if no change may wait aside for a lock in MySQL.
	divisible int
	whole     bool
	// firstCopy is as in Work.
	firstCopy bool
	// held is for how long it worked on the shop's tables.
	held time.Duration
}

// begin reads the progress row. Every attempt does so before it reads the
// source, so that what it commits is never older than what another has.
func (t *turn) begin(ctx context.Context) error {
	p, err := t.Progress(ctx)
	if err != nil {
		return err
	}
	return t.beginFrom(ctx, p)
}

// beginFrom is begin for a row that has been read already. An old read is
// safe: the turn commits only if the row is still at that version.
func (t *turn) beginFrom(ctx context.Context, p *Progress) error {
	t.progress = p
	if err := t.inherit(ctx); err != nil {
		return err
	}
	// If another process has found other columns, its look may be the later one.
	differs := p.Version > 0 && !slices.Equal(p.Lacks, t.lacks)
	if differs || t.driftCheckDue() || t.stopsNeedLook() || slices.ContainsFunc(t.Spec.Tables, t.hasOtherRoom) {
		warning, err := t.inspect(ctx, t.src)
		if err != nil {
			return err
		}
		t.warn(warning)
	}
	// Rows written while the site lacked a column, or had one, are wrong now.
	switched := !slices.Equal(p.Lacks, t.lacks) && p.hasWritten()
	if switched {
		t.startReconcile(Switched)
	}
	p.Lacks = t.lacks
	t.unsaved = switched || p.Rewound
	if p.FailedOver {
		t.warn(t.failoverWarning())
	}
	t.takePasses()
	if err := t.takeMappings(ctx); err != nil {
		return err
	}
	t.takeRooms()
	if err := t.saveStops(ctx); err != nil {
		return err
	}
	return t.takeNumberings(ctx)
}

// commit runs write in a transaction that holds the progress row at the version
// that begin read, and commits both.
func (t *turn) commit(ctx context.Context, write func(Tx) error) error {
	return t.commitAs(ctx, *t.progress, nil, write)
}

// commitAs is commit with a guess at the progress that write leaves. A wrong one only costs time.
// shared, if not nil, is tried first, and reports whether it has made the commit.
func (t *turn) commitAs(ctx context.Context, likely Progress, shared func() bool, write func(Tx) error) error {
	if err := t.inherit(ctx); err != nil {
		return err
	}
	t.waits = &siteWaits{}
	defer func() { t.waits = nil }()
	if shared != nil && shared() {
		return nil
	}
	if t.member != nil {
		// The earlier jobs may have this one's parents.
		started := time.Now()
		t.member.settle()
		t.member.lend(t)
		t.paused += time.Since(started)
	}
	return t.repeatForSite(func() error {
		err := t.commitOnce(ctx, &likely, write)
		if errors.Is(err, errStillBusy) {
			return t.commitOnce(ctx, &likely, write)
		}
		return err
	})
}

func (t *turn) commitOnce(ctx context.Context, likely *Progress, write func(Tx) error) error {
	t.open = uncommitted{}
	tx, err := t.Store.Begin(ctx, t.Site.ID, t.Spec.Name, likely)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := t.writeIn(ctx, tx, write); err != nil {
		return err
	}
	t.noteCommit()
	return nil
}

// writeIn runs write in a transaction that holds the progress row, and commits both.
func (t *turn) writeIn(ctx context.Context, tx Tx, write func(Tx) error) error {
	t.open = uncommitted{}
	t.waits.begin(tx, t.limit())
	t.setTerms(tx, 0)
	if write != nil {
		if err := write(tx); err != nil {
			return err
		}
	}
	if t.waits.tx != nil {
		t.open.held = t.waits.tx.Held()
	}
	t.progress.Version++
	return tx.Commit(ctx, t.progress, t.open.written)
}

// noteCommit is for a transaction that is known to be durable.
func (t *turn) noteCommit() {
	t.Rejects += len(t.open.rejected)
	t.unsaved = false
	t.version = new(t.progress.Version)
	t.countTries()
}

// failoverWarning tells of the commits that a new primary lacks.
func (t *turn) failoverWarning() *Problem {
	p := &Problem{Class: Notice, What: "another MySQL server has taken over, and lacks the last changes"}
	if t.HasTables {
		p.What += ", so the table is reconciled"
	}
	if history := t.historyWarning(Gap); history != nil {
		p.What += ". Its history lacks them for good"
		p.Remedy = history.Remedy
	}
	return p
}

// warn keeps the first warning of a turn, unless an alert follows.
func (t *turn) warn(p *Problem) {
	if p != nil && (t.Warning == nil || p.Class == Alert) {
		t.Warning = p
	}
}

// again asks for another turn, once a wait has passed.
func (t *turn) again(after time.Duration) {
	t.More = true
	t.After = after
}

func (t *turn) result(err error) (Result, error) {
	gaveWay := hold.GaveWay(err)
	err = t.waitOutLock(err)
	switch {
	case gaveWay:
		// The progress at hand was not committed, and a batch that comes in pieces has no count. But work is left.
		t.Waiting = t.toRelease
		if t.Waiting == 0 {
			t.Backlog = max(1, t.Backlog)
		}
	case Is(err, Stale):
		// Another process has the job in hand. Look again, but not at once.
		t.again(pairPoll)
		err = nil
	case err == nil:
		t.Stopped = AsProblem(t.place(t.progress.Stops(t.Spec).asError()))
		if p := t.progress.CaptureFault(); p != nil {
			p.Site = t.Site.ID
			t.Uncaptured = p
		}
		for _, table := range t.Spec.Tables {
			p := t.progress.Table(table.Name)
			t.Waiting += p.Waiting
			t.NeedsRepair = t.NeedsRepair || p.AwaitsRepair()
		}
		if t.Waiting > 0 && !t.progress.AwaitsLock() {
			t.Awaited = t.Spec.Awaited(t.progress)
		}
	}
	if t.Warning != nil {
		t.Warning = AsProblem(t.place(t.Warning))
	}
	return t.Result, t.place(err)
}
