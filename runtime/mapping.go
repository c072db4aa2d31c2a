package ccd

import (
	"context"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ccdgen/ccdgen/runtime/internal/mask"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Mapping names what decides a table's rows in MySQL, by meaning and not by
// text. Types are no part of it, so that widening a column reloads nothing.
//
// Progress rows store it: a change in how it is worked out reloads every fleet.
type Mapping struct {
	// Key stands for the key's columns, and Layout for what goes to which table and column.
	Key    uint64 `json:"key,string"`
	Layout uint64 `json:"layout,string"`
	// Rules is as in Table, and with a mask ends in a digest of its key.
	Rules string `json:"rules,omitempty"`
}

// Mapping gives the table's mapping.
func (t *Table) Mapping() Mapping {
	// Sums, since the order of columns and outputs means nothing.
	m := Mapping{Rules: t.keyedRules(), Layout: digest("source", t.Source.Library, t.Source.Name, strings.ToLower(t.Target.SiteColumn))}
	for _, c := range t.Source.Columns {
		if c.Key > 0 {
			m.Key += uint64(c.Key) * digest(c.Name)
		}
	}
	for _, c := range t.Source.Fields() {
		m.Layout += digest("column", c.Name, strings.ToLower(c.Target))
	}
	for _, output := range t.Outputs() {
		m.Layout += digest("output", output.Target.Name)
	}
	return m
}

func digest(words ...string) uint64 {
	sum := fnv.New64a()
	_, _ = sum.Write([]byte(strings.Join(words, "\x00"))) // a hash takes anything
	return sum.Sum64()
}

// isCopy is false for a history, which has nothing to load.
func (t *Table) isCopy() bool {
	_, is := t.Shape.(Copy)
	return is
}

// Remapped reports whether the table's rows were written under another mapping than it has now.
func (p *TableProgress) Remapped(t *Table) bool {
	if p.Mapping == (Mapping{}) {
		return false
	}
	stored := p.Mapping
	stored.Rules = asSeenBy(t, stored.Rules)
	ours := t.Mapping()
	// Code from an older generator names no rules. They are taken for the first that were stored.
	if !p.MappingChanged && (stored.Rules == "" || ours.Rules == "") {
		stored.Rules = ours.Rules
	}
	return stored != ours
}

// IsLoaded reports whether the table has had its load under its present mapping, or needs none.
func (p *TableProgress) IsLoaded(t *Table) bool { return !t.isCopy() || p.Loaded && !p.Remapped(t) }

// Complete reports whether, as far as is known, the job's tables lack only the changes that are on their way.
func (p *Progress) Complete(spec *Spec) bool {
	return p.CaptureFault() == nil && !slices.ContainsFunc(spec.Tables, func(t *Table) bool {
		part := p.Table(t.Name)
		return !part.IsLoaded(t) || part.NeedsRepair || t.isCopy() && part.Reconciling()
	})
}

func (j *Job) remapped(p *Progress) bool {
	return slices.ContainsFunc(j.Spec.Tables, func(t *Table) bool { return p.Table(t.Name).Remapped(t) })
}

// Targets names the job's MySQL tables, with commas between them.
func (s *Spec) Targets() string {
	var names []string
	for _, t := range s.Outputs() {
		names = append(names, t.Target.Name)
	}
	return strings.Join(names, ",")
}

// targetRecorder is a Store that knows which tables a job wrote at its last good turn.
type targetRecorder interface {
	// RecordedTargets is as Spec.Targets, or empty if it is not known.
	RecordedTargets(ctx context.Context, site, job string) (string, error)
}

var errSuperseded = &Problem{
	Class:  Schema,
	What:   "a program with another mapping has taken the table over since this one started",
	Remedy: "Stop whichever program is the wrong one. If that is the other, restart this one",
}

// takeMappings makes the progress row that of this program's mappings, before
// anything is written under them. Of two programs side by side, the later one
// keeps the table and the earlier one stops, so neither undoes the other's reconcile.
func (t *turn) takeMappings(ctx context.Context) error {
	if err := t.Spec.checkMaskKey(); err != nil {
		return err
	}
	written := t.progress.hasWritten()
	if t.hasLaterListing() {
		return t.superseded(ctx, t.Spec.Tables[0])
	}
	void := t.takeListings(written)
	changed := len(void) > 0
	var rekeyed []*Table
	for _, table := range t.Spec.Tables {
		part := t.progress.Table(table.Name)
		ours := table.Mapping()
		remapped := part.Remapped(table)
		if remapped && t.Site.knows(table).mapped && !t.progress.Rewound {
			return t.superseded(ctx, table)
		}
		if remapped && part.Mapping.Key != ours.Key {
			rekeyed = append(rekeyed, table)
		}
		if part.Mapping == (Mapping{}) && written {
			part.Unpaired = part.Waiting > 0
			var err error
			remapped, err = t.adopt(ctx, table)
			if err != nil {
				return err
			}
		}
		switch {
		case remapped:
			t.remap(table, written)
			changed = true
		case t.progress.Unpruned:
			// The next commit comes before the feed has seen whether the receipt is a newer program's.
		case part.Mapping.Rules == "" && part.Mapping != ours:
			part.Mapping = ours
			t.unsaved = t.unsaved || written
		}
	}
	if changed {
		err := t.commit(ctx, func(tx Tx) error {
			if err := forgetListings(ctx, tx, void); err != nil {
				return err
			}
			return t.forgetKeys(ctx, tx, rekeyed)
		})
		if err != nil {
			return err
		}
	}
	for _, table := range t.Spec.Tables {
		t.Site.learn(table, func(known *knownTable) { known.mapped = true })
	}
	return nil
}

// superseded blames another program, unless this turn read the row just before another of this process took the mapping up.
func (t *turn) superseded(ctx context.Context, table *Table) error {
	now, err := t.Progress(ctx)
	if err != nil {
		return err
	}
	if now.Version != t.progress.Version && !now.Table(table.Name).Remapped(table) {
		return &Problem{Class: Stale, What: "the job has moved on since its progress was read"}
	}
	p := *errSuperseded
	p.Table = table.Name
	if now.Table(table.Name).HasOtherMaskKey(table) {
		p.What = "a program with another " + mask.Variable + " has taken the table over since this one started"
	}
	return &p
}

// remap moves a table on to its present mapping.
func (t *turn) remap(table *Table, written bool) {
	part := t.progress.Table(table.Name)
	changed, differ := "its mapping", "mappings"
	if part.HasOtherMaskKey(table) {
		changed, differ = mask.Variable, "keys"
	}
	part.Mapping = table.Mapping()
	part.MappingChanged = true
	if !table.isCopy() || !written {
		return
	}
	t.unload(part, Remapped)
	notice := &Problem{
		Class: Notice, Table: table.Name, What: changed + " has changed, so it is reconciled",
		Remedy: "If this recurs, two programs with different " + differ + " take turns: stop one",
	}
	if part.Walk == nil {
		notice.What = changed + " has changed, so it is not loaded"
	}
	t.warn(notice)
}

// unload records that MySQL does not hold the table, and starts its reconcile where there can be one.
func (j *Job) unload(part *TableProgress, why Reason) {
	switch {
	case part.Walk != nil && part.Walk.Reason == Load:
		part.Reconcile(Load)
	case part.Walk != nil || j.HasTables:
		part.Reconcile(why)
	}
	part.Loaded = false
}

// adopt is for progress that names no mapping, as an older program stores it.
// The rows are taken to be of this one, unless they plainly are not.
func (t *turn) adopt(ctx context.Context, table *Table) (retargeted bool, err error) {
	if store, ok := t.Store.(targetRecorder); ok {
		recorded, err := store.RecordedTargets(ctx, t.Site.ID, t.Spec.Name)
		if err != nil || table.Retargeted(recorded) {
			return true, err
		}
	}
	part := t.progress.Table(table.Name)
	// A table whose key says where a record is has had no numbering yet, and so is reconciled anyway.
	if !part.Loaded || !t.HasTables || t.src == nil || table.Source.IsPlaced() {
		return false, nil
	}
	empty, err := t.hasEmptyOutput(ctx, table)
	if err != nil || !empty {
		return false, err
	}
	lacking, err := t.hasOlderRows(ctx, table)
	if lacking && err == nil {
		t.unload(part, Load)
		t.unsaved = true
	}
	return false, err
}

func (t *turn) hasEmptyOutput(ctx context.Context, table *Table) (bool, error) {
	for _, output := range table.Outputs() {
		if !output.isCopy() {
			continue
		}
		keys, err := output.Shape.(Copy).Keys(ctx, t.work(table, output, nil), nil, 1)
		if err != nil || len(keys) == 0 {
			return true, err
		}
	}
	return false, nil
}

// hasOlderRows reports whether the source has more rows than the head of its queue inserts.
func (t *turn) hasOlderRows(ctx context.Context, table *Table) (bool, error) {
	var rows int64
	err := t.src.Query(ctx, table.Count, Args{}, func(cells value.Image) (err error) {
		rows, err = strconv.ParseInt(strings.TrimSpace(cells[0].Text), 10, 64)
		return err
	})
	if err != nil || rows == 0 {
		return false, err
	}
	feed := t.Spec.Capture.Open(t.Spec.Captured(), t.lacks)
	head, err := feed.Extract(ctx, t.src, t.progress.Receipt, Limit{Rows: t.largest(), PairWait: time.Hour})
	if err != nil {
		return false, err
	}
	for entries := head.Entries; ; {
		for _, e := range t.Spec.ForListings(entries) {
			if e.Op == Insert && t.Spec.Tables[e.Table] == table {
				rows--
			}
		}
		if head.Next == nil {
			return rows > 0, nil
		}
		entries, err = head.Next(ctx)
		if err != nil || len(entries) == 0 {
			return rows > 0, err
		}
	}
}

// Retargeted reports whether the table has an output that an earlier Spec.Targets lacks. Empty is unknown.
func (t *Table) Retargeted(targets string) bool {
	isNew := func(output *Table) bool { return !strings.Contains(","+targets+",", ","+output.Target.Name+",") }
	return targets != "" && slices.ContainsFunc(t.Outputs(), isNew)
}

// forgetKeys drops the notes that name rows by an earlier key. The reconcile
// meets the rows that waited again, and being wary stands in for the marks.
func (t *turn) forgetKeys(ctx context.Context, tx Tx, tables []*Table) error {
	for _, table := range tables {
		t.progress.Table(table.Name).Waiting = 0
		if err := dropNotes(ctx, tx, table.Name, Waiting); err != nil {
			return err
		}
		if err := dropNotes(ctx, tx, table.Name, Marked); err != nil {
			return err
		}
		// A staging table keeps its marks under a name of its own.
		for _, output := range table.Outputs() {
			if err := dropNotes(ctx, tx, table.Name+"/"+output.Target.Name, Marked); err != nil {
				return err
			}
		}
	}
	return nil
}

func dropNotes(ctx context.Context, tx Tx, table string, note Note) error {
	const page = 1000
	for after := value.Image(nil); ; {
		keys, err := tx.Notes(ctx, table, note, after, page)
		if err != nil || len(keys) == 0 {
			return err
		}
		if _, err := tx.SetNotes(ctx, table, note, nil, keys); err != nil {
			return err
		}
		after = keys[len(keys)-1]
	}
}

// MarkLoaded records that MySQL holds the tables' rows under their present mappings.
// src is nil if the site has no tables to read.
func (j *Job) MarkLoaded(ctx context.Context, src Source, tables ...*Table) error {
	for {
		err := (&turn{Job: j, src: src}).markLoaded(ctx, tables)
		if !Is(err, Stale) {
			return j.place(err)
		}
	}
}

func (t *turn) markLoaded(ctx context.Context, tables []*Table) (err error) {
	t.progress, err = t.Progress(ctx)
	if err != nil {
		return err
	}
	if err := t.takeMappings(ctx); err != nil {
		return err
	}
	if t.src != nil {
		if _, err := t.inspect(ctx, t.src); err != nil {
			return err
		}
		t.takeRooms()
		if err := t.takeNumberings(ctx); err != nil {
			return err
		}
		if err := t.startTally(ctx); err != nil {
			return err
		}
	}
	for _, table := range tables {
		part := t.progress.Table(table.Name)
		part.Loaded = true
		// Whoever filled the table may have read rows that are newer than changes which are still queued.
		part.Wary = true
	}
	return t.commit(ctx, nil)
}

// MarkEmptied records that some MySQL tables have been made anew, and so lack whatever the job wrote to them.
func (j *Job) MarkEmptied(ctx context.Context, targets ...string) error {
	isEmptied := func(output *Table) bool { return output.isCopy() && slices.Contains(targets, output.Target.Name) }
	if !slices.ContainsFunc(j.Spec.Outputs(), isEmptied) {
		return nil
	}
	p, err := j.Progress(ctx)
	if err != nil || !p.hasWritten() {
		return err
	}
	return j.Amend(ctx, func(p *Progress) {
		for _, table := range j.Spec.Tables {
			// A new mapping is left to the program that takes it up.
			if part := p.Table(table.Name); slices.ContainsFunc(table.Outputs(), isEmptied) && !part.Remapped(table) {
				j.unload(part, Load)
			}
		}
	})
}
