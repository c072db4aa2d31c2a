package shape

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// pending is the writes that some waiting keys stand for. It implements knot.Table.
type pending struct {
	*run
	// notes holds the waiting keys as they are stored, less those whose row is not known.
	notes []note
	// leftToQueue counts the waiting keys that are not in notes since a queued change names them.
	leftToQueue int
	// was holds MySQL's rows from before any write.
	was    map[keyID]*targetRow
	rows   []*knot.Row
	stepOf map[*knot.Row]step
	// rowOf is by both keys of a step.
	rowOf map[keyID]*knot.Row

	// refused holds the keys that MySQL refused in this Write, and unchecked the rows that it did not check since Reset.
	refused   map[keyID]bool
	unchecked map[*knot.Row]bool
	// untried holds those of refused that were not sent.
	untried map[keyID]bool
	// parentless holds the rows that were written since Reset with NULL for a parent in a circle.
	parentless map[*knot.Row]bool
	// detached holds the rows that have let go of their parents since Reset, and blamed the keys of those that were rejected.
	detached map[*knot.Row]bool
	blamed   map[keyID]bool
	// passesNoMove is true if the whole queue was seen, and no key change there names a key that is written.
	passesNoMove bool
	// clashed is true if a row was refused by a unique key that is new in MySQL.
	clashed bool
	// newStandIns holds, by the old key, the new one of each key change that splitShared has split.
	newStandIns map[keyID]keyID
	// keyless holds the rows whose key lacked an id before any write, and codesBefore what the lookups had found by then.
	keyless     map[*knot.Row]bool
	codesBefore []map[string]id
}

type note struct {
	stored value.Image
	key    keyID
	// obsolete is true if the table's key has changed since, which starts a reconcile.
	obsolete bool
	// wasHeld and standIn are the note's Held and StandIn.
	wasHeld bool
	standIn value.Image
}

func (r *run) findPending(ctx context.Context, keys []value.Image, behind bool) (knot.Table, error) {
	p := &pending{run: r, stepOf: map[*knot.Row]step{}, rowOf: map[keyID]*knot.Row{}, newStandIns: map[keyID]keyID{}}
	p.order = ccd.Unordered
	p.knot = p
	if err := p.adapt(ctx); err != nil {
		return nil, err
	}
	aside, err := p.asideTx().Aside(ctx, r.w.Table.Name, keys)
	if err != nil {
		return nil, err
	}
	if slices.Contains(aside, nil) {
		// The table is another job's, whose progress row is locked only at the end.
		return nil, &ccd.Problem{Class: ccd.Stale, What: "another process has written rows that waited"}
	}
	if aside, err = p.wholeMoves(ctx, aside); err != nil {
		return nil, err
	}
	origins, err := p.findRows(ctx, aside)
	if err != nil {
		return nil, err
	}
	p.leaveLocked(origins)
	p.leaveToQueue(ctx, aside)
	if behind {
		p.keepMoves(origins)
	}
	steps, err := p.wanted(ctx, origins)
	if err != nil {
		return nil, err
	}
	if p.was, err = p.readHeld(ctx, steps); err != nil {
		return nil, err
	}
	if err := p.pairByUniqueKey(ctx, steps, origins); err != nil {
		return nil, err
	}
	if err := p.noticeWaitingGivenUp(ctx, steps, origins); err != nil {
		return nil, err
	}
	if err := p.splitShared(ctx, origins); err != nil {
		return nil, err
	}
	originOf := func(key keyID) (keyID, bool) {
		origin, moved := origins[key]
		return origin, moved
	}
	steps = p.arrange(steps, p.was, originOf)
	if err := p.replaceStandIns(ctx, steps); err != nil {
		return nil, err
	}
	if err := p.lockSteps(ctx, steps); err != nil {
		return nil, err
	}
	if p.w.Yield.AsksParents {
		if err := p.askParents(ctx, slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return p.held[s.key] })); err != nil {
			return nil, err
		}
	}
	for _, s := range steps {
		if s.row == nil && !p.held[s.old] {
			continue
		}
		if s.old != s.key {
			s.entry = p.asMove(s.old, s.entry)
		}
		row := &knot.Row{}
		p.rows = append(p.rows, row)
		p.stepOf[row] = s
		p.rowOf[s.old] = row
		p.rowOf[s.key] = row
	}
	p.noteKeyless()
	if err := p.link(ctx); err != nil {
		return nil, err
	}
	p.markGivers()
	return p, nil
}

// findRows fills p.notes and p.atSource, and gives where MySQL holds the rows that wait to be moved.
func (p *pending) findRows(ctx context.Context, aside []*knot.Aside) (origins map[keyID]keyID, err error) {
	origins = map[keyID]keyID{}
	var asked []keyID
	for _, a := range aside {
		key, readable := p.storedKey(a.Key)
		kept, known := p.keptRow(a)
		switch {
		case !readable:
		case p.canAsk():
			asked = append(asked, key)
		case known:
			p.atSource[key] = kept
		default:
			continue
		}
		p.notes = append(p.notes, note{stored: a.Key, key: key, obsolete: !readable, wasHeld: a.Held, standIn: a.StandIn})
		if origin, moved := p.storedKey(a.From); moved {
			origins[key] = origin
		}
	}
	if len(asked) == 0 {
		return origins, nil
	}
	return origins, p.rereadUnlocked(ctx, asked)
}

func (r *run) storedKey(cells value.Image) (key keyID, ok bool) {
	if len(cells) != len(r.keyAt) {
		return key, false
	}
	key, bad := r.decodeKey(ccd.DoubtKey(r.w.Table, cells).Before)
	return key, bad == nil
}

// wanted gives a step for each key but those whose rows are bad, which it rejects.
// The row of a key change that is rejected stays where it is.
func (p *pending) wanted(ctx context.Context, origins map[keyID]keyID) (steps []step, err error) {
	stays := map[keyID]bool{}
	for _, n := range p.notes {
		found := p.atSource[n.key]
		switch {
		case n.obsolete:
		case found.bad != nil:
			if origin, moved := origins[n.key]; moved {
				stays[origin] = true
				found.entry = p.asMove(origin, found.entry)
			}
			if err := p.w.Reject(ctx, found.entry, found.bad); err != nil {
				return nil, err
			}
		case found.row != nil:
			steps = append(steps, step{old: n.key, key: n.key, row: found.row, entry: found.entry})
		default:
			steps = append(steps, step{old: n.key, key: n.key, entry: new(ccd.DoubtKey(p.w.Table, n.stored))})
		}
	}
	return slices.DeleteFunc(steps, func(s step) bool { return s.row == nil && stays[s.key] }), nil
}

func (p *pending) Rows() []*knot.Row { return p.rows }

func (p *pending) Reset() {
	p.holdOnly(p.was)
	p.unchecked = map[*knot.Row]bool{}
	p.parentless = map[*knot.Row]bool{}
	p.detached = map[*knot.Row]bool{}
	p.blamed = map[keyID]bool{}
	p.instead = map[tableRow]literals{}
}

func (p *pending) Write(ctx context.Context, rows []*knot.Row) (refused []*knot.Row, err error) {
	p.refused = map[keyID]bool{}
	p.untried = map[keyID]bool{}
	if len(rows) == 0 {
		return nil, nil
	}
	if err := p.completeKeys(ctx, rows); err != nil {
		return nil, err
	}
	if err := p.lookUpAgain(ctx); err != nil {
		return nil, err
	}
	if err := p.unlink(ctx, rows); err != nil {
		return nil, err
	}
	// Tied rows go apart from the others, so that each kind can go in bulk.
	for _, tied := range []bool{true, false} {
		var steps []step
		for _, row := range rows {
			if row.Tied == tied {
				steps = append(steps, p.stepOf[row])
			}
		}
		if err := p.writeAll(ctx, p.planSteps(steps)); err != nil {
			return nil, err
		}
	}
	for _, row := range rows {
		if key := p.stepOf[row].key; p.refused[key] {
			row.Untried = p.untried[key] && !p.detached[row]
			refused = append(refused, row)
		}
	}
	return refused, nil
}

func (p *pending) Release(ctx context.Context) (int64, error) {
	p.noticeWaitingStrays()
	if err := p.savePasses(ctx); err != nil {
		return 0, err
	}
	// One page may not be all that wait.
	if int64(len(p.notes)+p.leftToQueue) >= p.w.Progress.Waiting {
		p.w.Progress.Awaits = knot.Causes{Queued: p.leftToQueue > 0}
	}
	for _, row := range p.rows {
		if row.Stays {
			p.noteCause(p.stepOf[row])
		}
	}
	if err := p.noteStandIns(ctx); err != nil {
		return 0, err
	}
	var done []value.Image
	for _, n := range p.notes {
		if row := p.rowOf[n.key]; n.obsolete || row == nil || !row.Stays {
			done = append(done, n.stored)
		}
	}
	if p.clashed && len(done) == 0 {
		// No row has given up a value, so another try would end alike.
		return 0, p.clashOnNewKey()
	}
	change, err := p.w.Tx.SetNotes(ctx, p.w.Table.Name, ccd.Waiting, nil, done)
	if err == nil {
		err = p.countWaiting(ctx, change)
	}
	p.w.Progress.Unpaired = p.w.Progress.Unpaired && p.w.Progress.Waiting > 0
	// What was re-read may be newer than changes that are still queued. Only key changes suffer from that.
	if change != 0 && p.canAsk() && !p.passesNoMove {
		p.w.Progress.Wary = true
	}
	return -change, err
}
