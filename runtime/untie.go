package ccd

import (
	"context"
	"errors"
	"slices"

	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// waitingTable is a table that has waiting keys, and the page of them that is being tried.
type waitingTable struct {
	turn  *turn
	table *Table
	// after is the key before the page. last is its last key, or nil if no page follows.
	after, last value.Image
}

// waiter is a Shape whose keys can wait.
type waiter interface {
	Waiting(ctx context.Context, w *Work, keys []value.Image, behind bool) (knot.Table, error)
}

// joiner is a Tx that can move other jobs of its site on too.
type joiner interface {
	Join(ctx context.Context, job string, p *Progress) error
}

func (t *turn) waitingTables() (tables []*waitingTable) {
	for _, table := range t.Spec.Tables {
		if _, waits := table.Shape.(waiter); waits && t.progress.Table(table.Name).Waiting > 0 && t.progress.Table(table.Name).Stopped == nil {
			tables = append(tables, &waitingTable{turn: t, table: table})
		}
	}
	return tables
}

// turnPage reports false if there is no further page.
func (w *waitingTable) turnPage() bool {
	w.after = w.last
	return w.last != nil
}

func (w *waitingTable) stoppedBy(err error) bool {
	p := AsProblem(err)
	return p != nil && p.Stops() && p.Table == w.table.Name
}

// pageRows is the most waiting keys of a table in one transaction. Rows that wait
// for each other must meet in one, so it does not shrink with the batches.
func (j *Job) pageRows() int {
	const pageBytes = 64 << 20
	rows := 100_000
	for _, t := range j.Spec.Tables {
		rows = min(rows, pageBytes/t.Source.Width())
	}
	return max(1, rows)
}

// releasePage writes a page of each table's waiting keys in one transaction,
// which moves every one of their jobs on from the version that it read first.
func (t *turn) releasePage(ctx context.Context, tables []*waitingTable, rows int) (size int, err error) {
	turns := []*turn{t}
	if err := t.begin(ctx); err != nil {
		return rows, err
	}
	for _, w := range tables {
		if slices.Contains(turns, w.turn) {
			continue
		}
		turns = append(turns, w.turn)
		w.turn.rejecting = t.Policy.RejectBadRows
		if err := w.turn.begin(ctx); err != nil {
			return rows, w.place(err)
		}
	}
	waiting := func() (keys int64) {
		for _, each := range turns {
			keys += each.keysWaiting()
		}
		return keys
	}
	before := waiting()
	awaited := t.Spec.Awaited(t.progress)
	var rewinds []func()
	for _, other := range turns[1:] {
		rewinds = append(rewinds, other.progress.mark())
	}
	err = t.commit(ctx, func(tx Tx) (err error) {
		if err := t.queueFor(ctx, tx, &t.yielding.forKeys); err != nil {
			return err
		}
		for i, other := range turns[1:] {
			rewinds[i]()
			other.waits = t.waits
			other.blocked = t.blocked
			other.asksParents = t.asksParents
		}
		size, err = t.untie(ctx, tx, tables, rows)
		if err != nil {
			return err
		}
		if waiting() == before && len(t.open.written) == 0 && t.Spec.Awaited(t.progress) == awaited {
			return errStillWaiting
		}
		return join(ctx, tx, turns[1:])
	})
	if errors.Is(err, errStillWaiting) {
		t.noteCommit()
		return size, nil
	}
	if err != nil {
		return size, err
	}
	t.Released += max(0, before-waiting())
	// Their own turns will not find those passes new.
	for _, other := range turns[1:] {
		if other.progress.PassedTo != nil {
			t.warn(other.Warning)
		}
	}
	return size, nil
}

func join(ctx context.Context, tx Tx, others []*turn) error {
	for _, other := range others {
		joining, ok := tx.(joiner)
		if !ok {
			return errStillWaiting
		}
		other.progress.Version++
		if err := joining.Join(ctx, other.Spec.Name, other.progress); err != nil {
			return err
		}
	}
	return nil
}

// untie writes those of a page of waiting keys that can be written, and gives the size of the largest page.
func (t *turn) untie(ctx context.Context, tx Tx, tables []*waitingTable, rows int) (size int, err error) {
	var pending []knot.Table
	isPage := t.open.divisible == 0
	if isPage {
		// Until its keys are known.
		t.setTerms(tx, 1)
	}
	for _, w := range tables {
		keys, err := tx.Notes(ctx, w.table.Name, Waiting, w.after, rows)
		if err != nil {
			return rows, err
		}
		if w.after == nil && len(keys) < rows {
			// These are all, whichever job noted or released them.
			w.turn.progress.Table(w.table.Name).Waiting = int64(len(keys))
		}
		size = max(size, len(keys))
		w.last = nil
		if len(keys) == rows {
			w.last = keys[rows-1]
		}
		table, err := w.table.Shape.(waiter).Waiting(ctx, w.turn.work(w.table, w.table, tx), keys, w.turn != t)
		if err != nil {
			return size, w.place(err)
		}
		pending = append(pending, placedTable{table, w})
	}
	if isPage {
		t.setPageTerms(tx, size, pending)
	}
	if err := knot.Untie(ctx, tx.Exec, pending); err != nil {
		return size, err
	}
	for i, table := range pending {
		released, err := table.Release(ctx)
		if err != nil {
			return size, err
		}
		if released > 0 {
			t.open.writes(tables[i].table)
		}
	}
	return size, nil
}

// setPageTerms keeps a page from being divided, if that could part rows that wait for each other.
func (t *turn) setPageTerms(tx Tx, keys int, pending []knot.Table) {
	if knot.HasTies(pending) {
		keys = 1
	}
	t.setTerms(tx, keys)
}

func (w *waitingTable) place(err error) error {
	p := AsProblem(err)
	if p == nil {
		return nil
	}
	p.Table = w.table.Name
	return p
}

// placedTable names its table in errors.
type placedTable struct {
	knot.Table
	at *waitingTable
}

func (p placedTable) Write(ctx context.Context, rows []*knot.Row) ([]*knot.Row, error) {
	refused, err := p.Table.Write(ctx, rows)
	return refused, p.at.place(err)
}

func (p placedTable) Detach(ctx context.Context, rows []*knot.Row) error {
	return p.at.place(p.Table.Detach(ctx, rows))
}

func (p placedTable) Broken(ctx context.Context) ([]*knot.Row, error) {
	broken, err := p.Table.Broken(ctx)
	return broken, p.at.place(err)
}
