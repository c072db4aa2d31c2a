package ccd

import (
	"context"
	"slices"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/hold"
	"github.com/ccdgen/ccdgen/runtime/internal/share"
)

// Job is one Spec at one site. It is for one goroutine, but any number of
// processes may run the same job: the progress row's version decides between them.
type Job struct {
	Site   *Site
	Spec   *Spec
	Store  Store
	Policy Policy
	// Inspect compares the site's tables with what they were at generation.
	Inspect func(ctx context.Context, src Source, spec *Spec) (lacks []string, warning *Problem, err error)
	// NextChunk reads the next rows of w's reconcile, and moves its cursor past them.
	NextChunk func(ctx context.Context, w *Work, rows int) (Order, []Entry, error)
	// ReadNumberings, if not nil, gives an item for each table. It is zero unless the table's key says where a record is.
	ReadNumberings func(ctx context.Context, src Source, tables []*Table) ([]Numbering, error)
	// ReadMembers, if not nil, names all members of a table's file, also those that are not replicated.
	ReadMembers func(ctx context.Context, src Source, table *Table) ([]string, error)
	// HasTables is true if the site's tables can be read, so that a new mapping can start a reconcile.
	HasTables bool
	// Guard, if not nil, watches for another consumer of the change tables.
	Guard Guard
	// Siblings are all of the site's jobs. Their waiting rows may be written together with this one's.
	Siblings []*Spec
	// Throttle, if not nil, says why work of so many rows has to wait, or gives "". A job that does not wait asks with 0.
	Throttle func(ctx context.Context, j *Job, rows int64) (why string)

	feed      Feed
	lacks     []string
	inspected time.Time
	// countDue is true from a check for drift until the queue's numbers have been counted.
	countDue bool
	// batchRows and chunkRows are the sizes of the next mini-cycle and the next chunk of a reconcile.
	batchRows, chunkRows int
	// nextChunkAt is when a throttled reconcile may go on.
	nextChunkAt time.Time
	// reconciledLast is the position in Spec.Tables of the table whose reconcile ended last.
	reconciledLast int
	// caughtUp is true if the last mini-cycle emptied the queue, and no reconcile is under way.
	caughtUp bool
	// settling is true if, at the last mini-cycle, a table waited only for an empty queue. It was last read before readAhead.
	settling  bool
	readAhead time.Time
	// troubled is when one of its transactions last failed.
	troubled time.Time
	// debt is nil unless a reconcile has yet to be committed.
	debt *debt
	// kept is nil unless it has left applied rows in its queue. lastBatch is when it last read new ones.
	kept      *kept
	lastBatch time.Time
	// pruned is its last prune that was not confirmed at once, or nil.
	pruned *share.Confirmation
	// version is that of its progress row, as last polled or committed. It is nil before that.
	version *int64
	// skipNext lets the next row that stops the job be stored as a reject.
	skipNext bool
	// inherited is true once the job has a progress row, or has looked for one under another name.
	inherited bool
	waiting   waitingState
	burst     burst
	yielding  yielding
	watch     numberingWatch
	scan      scanState
	// stops is as last inspected or committed. While there are any, the next inspection is at lookAgain.
	stops     Stops
	lookAgain time.Time
}

// Policy is how a deployment runs its jobs.
type Policy struct {
	// Limit is the largest mini-cycle.
	Limit Limit
	// Bytes lowers Limit.Rows for tables whose rows can be wide.
	Bytes int
	// RejectBadRows stores a row that cannot be applied, instead of stopping its job.
	RejectBadRows bool
	// ReturnBadRows is for a pushed request: a bad row goes back to its sender,
	// and does not wait at the head of a queue, where an operator could skip it.
	ReturnBadRows bool
	// PruneTimeout bounds how long a prune holds the progress row's lock.
	PruneTimeout time.Duration
	// ShopWait is how long another session in MySQL may have to wait for a transaction. It is at least 1.5 seconds.
	ShopWait time.Duration
	// InspectEvery is the time between checks for drift.
	InspectEvery time.Duration
}

// DefaultPolicy is the policy of a deployment that sets nothing.
func DefaultPolicy() Policy {
	return Policy{
		Limit:        Limit{Rows: 20000, PairWait: 10 * time.Second},
		Bytes:        16 << 20,
		PruneTimeout: time.Minute,
		ShopWait:     hold.DefaultLimit,
		InspectEvery: 5 * time.Minute,
	}
}

// Result is what a turn did and what it left.
type Result struct {
	// Changes counts the changes applied, Walked the rows of a reconcile, and Rejects the rows stored instead.
	Changes, Walked, Rejects int
	// Released counts the waiting keys that went through, and Waiting those left.
	Released, Waiting int64
	// Awaited says what those wait for. It is empty if that may be a lock at the source.
	Awaited string
	// Backlog and Lag are as in Batch.
	Backlog int64
	Lag     time.Duration
	// AsOf, if not zero, is when a scan of several turns began, or is as in Batch. Even after the turn, MySQL may lack later changes.
	AsOf time.Time
	// More is true if another turn has work to do, once After has passed.
	More  bool
	After time.Duration
	// Paused is true if the job did nothing because an operator paused it.
	Paused bool
	// Throttled says why the rest of its work has to wait, if it does.
	Throttled string
	// NeedsRepair is as TableProgress.AwaitsRepair.
	NeedsRepair bool
	Warning     *Problem
	// Stopped is as Stops.Problem.
	Stopped *Problem
	// Uncaptured is as Progress.CaptureFault.
	Uncaptured *Problem
}

// pairPoll is how often a queue is read while an image waits for its partner.
const pairPoll = 100 * time.Millisecond

// Due reports whether the job has work even if its queue is empty.
func (j *Job) Due(p *Progress) bool { return j.driftCheckDue() || j.lookDue() || j.unfinished(p) }

func (j *Job) driftCheckDue() bool { return time.Since(j.inspected) >= j.Policy.InspectEvery }

// unfinished reports whether earlier turns have left work that is in no queue.
func (j *Job) unfinished(p *Progress) bool {
	if j.feed == nil || j.debt != nil || p.Unpruned && !j.keeps(p) || p.Rewound || p.PassedTo != nil || p.CaptureFault() != nil || !j.feed.Settled(p.Receipt) {
		return true
	}
	return slices.ContainsFunc(p.Tables, func(t *TableProgress) bool {
		return t.Walk != nil || t.Wary || t.Waiting > 0 || t.NeedsRepair || t.reconcileDue(time.Now())
	})
}

// Step takes one turn: a mini-cycle, then a chunk of any reconcile or scan, and, once the
// queue is drained, another try for the keys that wait.
func (j *Job) Step(ctx context.Context, src Source) (Result, error) {
	return (&turn{Job: j, src: src}).step(ctx, nil)
}

// step is Step for a poll, which has read the progress row already.
func (t *turn) step(ctx context.Context, polled *Progress) (Result, error) {
	j := t.Job
	if t.holdsChanges(ctx, j.burst.ahead) {
		// The site is not read for what would only be dropped.
		t.Backlog = j.burst.backlog
		t.heedThrottle(ctx)
		return t.Result, nil
	}
	err := t.attempt(ctx, &j.batchRows, func(ctx context.Context, rows int) (int, error) {
		size, err := t.cycle(ctx, polled, rows)
		polled = nil // the attempt has changed it, so the next reads the row anew
		t.head = nil
		return size, err
	})
	reconciling := err == nil && !t.Paused && t.reconciling() != nil
	j.caughtUp = t.Backlog == 0 && !reconciling
	if reconciling {
		j.scan.abandon()
	}
	if reconciling && !t.holdsReconcile(ctx) {
		err = t.attempt(ctx, &j.chunkRows, t.reconcileChunk)
	}
	if err == nil && !t.Paused && j.scans() && t.reconciling() == nil {
		err = t.scanOn(ctx)
	}
	if err == nil && !t.Paused && t.Backlog == 0 {
		err = t.releaseIfDue(ctx)
		// One more look at an empty queue ends the wariness of what was read ahead.
		if err == nil && !t.More && slices.ContainsFunc(t.progress.Tables, (*TableProgress).isAhead) {
			t.again(0)
		}
		// A delete that has lost its row starts a reconcile.
		if err == nil && !reconciling && t.reconciling() != nil {
			t.again(0)
		}
	}
	t.noteBurst()
	t.heedThrottle(ctx)
	return t.result(err)
}

// Walk takes a turn that only advances a reconcile. It neither applies nor prunes
// changes, and works on a paused job too.
func (j *Job) Walk(ctx context.Context, src Source) (Result, error) {
	t := &turn{Job: j, src: src}
	var err error
	if t.holdsReconcile(ctx) {
		// Another process may have finished it.
		err = t.begin(ctx)
		if err == nil && t.reconciling() == nil {
			t.Throttled = ""
		}
	} else {
		err = t.attempt(ctx, &j.chunkRows, t.reconcileChunk)
	}
	t.heedThrottle(ctx)
	return t.result(err)
}

// Release takes a turn that only tries the waiting keys again.
func (j *Job) Release(ctx context.Context, src Source) (Result, error) {
	t := &turn{Job: j, src: src}
	err := t.begin(ctx)
	if err == nil {
		err = t.release(ctx)
	}
	return t.result(err)
}

// SkipNext lets the next row that would stop the job be stored as a reject.
func (j *Job) SkipNext() { j.skipNext = true }

// Amend changes the job's progress row, as one more writer under its version.
func (j *Job) Amend(ctx context.Context, change func(*Progress)) error {
	for {
		p, err := j.Progress(ctx)
		if err != nil {
			return err
		}
		change(p)
		t := &turn{Job: j, progress: p}
		err = t.commit(ctx, nil)
		if !Is(err, Stale) {
			return j.place(err)
		}
	}
}

// Progress reads the job's progress row. If MySQL has been restored, the result
// says that every table needs repair. If a looked-up code has passed to another row, it owes a reconcile.
func (j *Job) Progress(ctx context.Context) (*Progress, error) {
	rows, err := j.Store.Progress(ctx, j.Site.ID, j.Spec.Name)
	if err != nil {
		return nil, j.place(err)
	}
	passes, err := readPasses(ctx, j.Store, j.Site.ID, j)
	if err != nil {
		return nil, j.place(err)
	}
	j.notePasses(rows[0], passes)
	j.notePrune(rows[0])
	return j.noteRestore(rows[0]), nil
}

// noteRestore gives p a part for each table, all in need of repair if MySQL has been restored.
func (j *Job) noteRestore(p *Progress) *Progress {
	for _, t := range j.Spec.Tables {
		part := p.Table(t.Name)
		if !p.Rewound {
			continue
		}
		part.NeedsRepair = true
		byItself := p.FailedOver && j.HasTables
		switch {
		case part.Walk != nil:
			// A reconcile from before the backup has passed rows that are wrong again.
			part.Reconcile(part.Walk.Reason)
		case byItself:
			part.Reconcile(failover)
		default:
			continue
		}
		part.Walk.Repairs = byItself
	}
	return p
}

// Retry re-reads the keys of a stored reject, writes what the source has now,
// and removes the reject, all or nothing. So it never brings back an old value.
// Reject 0 is none.
func (j *Job) Retry(ctx context.Context, src Source, reject int64, entries []Entry) error {
	t := &turn{Job: j, src: src}
	return j.place(t.commitPatiently(ctx, func(tx Tx) error {
		if err := t.apply(ctx, tx, Unordered, entries); err != nil {
			return err
		}
		for _, e := range entries {
			t.progress.Table(j.Spec.Tables[e.Table].Name).Wary = true
		}
		return tx.DropReject(ctx, reject)
	}))
}

// inspect looks for drift on both sides, and opens the feed in the form that the site allows.
func (j *Job) inspect(ctx context.Context, src Source) (warning *Problem, err error) {
	// Until it passes, every turn starts here again.
	j.inspected = time.Time{}
	// What it finds is taken up only once nothing is unpruned.
	j.kept = nil
	started, stops := time.Now(), Stops{}
	lacks, warning, err := j.inspectSource(ctx, src, stops)
	if err != nil {
		return nil, err
	}
	for _, t := range j.Spec.Outputs() {
		added, err := j.Store.Drift(ctx, t)
		if err := stops.take(j.Spec, t.Name, err); err != nil {
			return nil, err
		}
		if warning == nil {
			warning = added
		}
	}
	if j.Guard != nil {
		if err := j.Guard.Inspect(ctx, src, lacks); err != nil {
			return nil, err
		}
		j.countDue = true
	}
	if j.feed == nil || !slices.Equal(lacks, j.lacks) {
		j.feed = j.Spec.Capture.Open(j.Spec.Captured(), lacks)
		j.lacks = lacks
	}
	if err := j.finishStops(ctx, src, stops, started); err != nil {
		return nil, err
	}
	j.inspected = time.Now()
	return warning, nil
}

// Width estimates the most bytes that an image of the table takes.
func (t *SourceTable) Width() int {
	const cell = 32
	width := 0
	for _, c := range t.Columns {
		width += cell + c.Length
	}
	return width
}

// place adds the site and the table to an error.
func (j *Job) place(err error) error {
	p := AsProblem(err)
	if p == nil {
		return nil
	}
	p.Site = j.Site.ID
	if p.Table == "" {
		p.Table = j.Spec.Name
	}
	return p
}
