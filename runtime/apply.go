package ccd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// applyBatch applies a batch and puts its receipt into the progress.
func (t *turn) applyBatch(ctx context.Context, tx Tx, b *Batch) (err error) {
	entries := b.Entries
	if b.Next != nil {
		t.inPieces()
	}
	for {
		// Shapes are told of a reconcile before they write what came with its cause.
		if b.Reconcile != "" {
			t.startReconcile(b.Reconcile, t.Spec.positionsOf(b.ReconcileTables)...)
			b.Warning = cmp.Or(b.Warning, t.historyWarning(b.Reconcile))
		}
		entries = t.placed(b, entries)
		if t.open.changes == 0 && len(entries) > 0 && b.Order == Logged {
			t.open.head = entries[0].transaction()
		}
		if err := t.apply(ctx, tx, b.Order, t.running(t.Spec.ForListings(entries))); err != nil {
			return err
		}
		t.open.changes += len(entries)
		if b.Next == nil {
			break
		}
		err = t.waits.await(func() (err error) {
			entries, err = b.Next(ctx)
			return err
		})
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			b.Next = nil
		}
	}
	t.progress.receive(b)
	return nil
}

// historyWarning is nil unless the job keeps a history, and the reconcile stands for changes that it will lack.
func (t *turn) historyWarning(why Reason) *Problem {
	isHistory := func(t *Table) bool {
		_, isCopy := t.Shape.(Copy)
		return !isCopy
	}
	if why != Cleared && why != Gap && why != Renumbered || !slices.ContainsFunc(t.Spec.Outputs(), isHistory) {
		return nil
	}
	return &Problem{
		Class:  Notice,
		What:   fmt.Sprintf("a %s names no rows, so the history lacks those changes", why),
		Remedy: "Reload the table wherever the history's export goes",
	}
}

// apply hands each table its entries. Those of tables that foreign keys join
// keep their order among each other; the rest go a table at a time.
func (t *turn) apply(ctx context.Context, tx Tx, order Order, entries []Entry) error {
	tables := t.Spec.Tables
	if len(tables) == 1 {
		return t.applyTo(ctx, tx, tables[0], order, entries)
	}
	byTable := make([][]Entry, len(tables))
	open := -1 // the joined table whose entries are being gathered
	for _, e := range entries {
		joined := tables[e.Table].isJoined()
		if joined && open >= 0 && open != e.Table {
			if err := t.applyTo(ctx, tx, tables[open], order, byTable[open]); err != nil {
				return err
			}
			byTable[open] = nil
		}
		if joined {
			open = e.Table
		}
		byTable[e.Table] = append(byTable[e.Table], e)
	}
	for i, table := range tables {
		if err := t.applyTo(ctx, tx, table, order, byTable[i]); err != nil {
			return err
		}
	}
	return nil
}

func (t *turn) applyTo(ctx context.Context, tx Tx, table *Table, order Order, entries []Entry) error {
	failed := func(err error) error {
		p := AsProblem(err)
		p.Table = table.Name
		return p
	}
	aside := false
	for i := range entries {
		var err error
		switch e := &entries[i]; {
		case e.RolledBack:
			err = tx.KeepRolledBack(ctx, table, e)
			aside = true
		case e.Op == Unknown:
			err = t.unknown(ctx, t.work(table, table, tx), e)
			aside = true
		}
		if err != nil {
			return failed(err)
		}
	}
	if aside {
		entries = slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.RolledBack || e.Op == Unknown })
	}
	if len(entries) == 0 {
		return nil
	}
	for _, output := range table.Outputs() {
		t.open.writes(output)
		if err := output.Shape.Apply(ctx, t.work(table, output, tx), order, entries); err != nil {
			return failed(err)
		}
	}
	return nil
}

// unknown stops the job, whatever the policy for bad rows: the entry may mean
// anything. If an operator skips it, only a reconcile can say what it did.
func (t *turn) unknown(ctx context.Context, w *Work, e *Entry) error {
	why := cmp.Or(e.Why, &Problem{
		Class:  Data,
		What:   fmt.Sprintf("the change table holds entry type %q, which cannot be applied", e.Code),
		Remedy: "If the site translates its codes, list them under entry_types in ccdgen.yaml",
	})
	if !t.skipping {
		return why
	}
	w.Progress.Reconcile(Gap)
	return w.Reject(ctx, e, why)
}

// work is for one output of a table. The outputs share its progress and its rejects.
func (t *turn) work(table, output *Table, tx Tx) *Work {
	w := &Work{Site: t.Site, Table: output, Source: t.src, Lacks: t.lacks, Target: t.Store, Tx: tx, Progress: t.progress.Table(table.Name)}
	if tx != nil {
		w.Target = tx
		w.Yield = t.yield()
		w.waits = t.waits
		if !t.unsourced() && !t.scans() {
			w.Queued = func(ctx context.Context) ([]Entry, bool) { return t.queued(ctx, table) }
		}
	}
	w.AskAgain = t.askingAgain
	w.FirstCopy = t.open.firstCopy
	w.Unsourced = t.unsourced()
	w.Reject = func(ctx context.Context, e *Entry, why *Problem) error {
		if o := e.Origin; o != nil && o.Line > 0 {
			why = AsProblem(why)
			why.What = fmt.Sprintf("%s, line %d: %s", o.File, o.Line, why.What)
		}
		inHead := t.open.head != "" && e.transaction() == t.open.head
		// A skip is for the source transaction that stopped the job, and no later one.
		beyondSkip := t.skipping && !t.Policy.RejectBadRows && t.open.head != "" && !inHead
		if why.Class != Notice && (!t.rejecting || beyondSkip) {
			t.open.stuck = inHead
			return why
		}
		if t.open.rejected == nil {
			t.open.rejected = map[*Entry]bool{}
		}
		t.open.rejected[e] = true
		return tx.Reject(ctx, table, e, why)
	}
	return w
}

// unsourced reports whether the job's changes are records that a site sends.
func (j *Job) unsourced() bool {
	_, is := j.Spec.Capture.(interface{ Unsourced() })
	return is
}

// transaction names the entry's source transaction, or is empty.
func (e *Entry) transaction() string {
	if e.Origin == nil || strings.Trim(e.Origin.Transaction, "0") == "" {
		return ""
	}
	return e.Origin.Transaction
}

func (u *uncommitted) writes(table *Table) {
	if !slices.Contains(u.written, table) {
		u.written = append(u.written, table)
	}
}
