package mysql

import (
	"context"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/internal/remedy"
)

// The shop's routine changes of a table stop no mirror that has the statements for them. It asks what is
// new before it writes, and the commit, which holds the table's metadata lock, sees that this is still true.

// adapts reports whether a table can be written in a way that suits its Novelties.
func adapts(t *ccd.Table) bool {
	shape, says := t.Shape.(interface{ Adapts() bool })
	return says && shape.Adapts()
}

// Novelties gives what the last look at a table found.
func (t *tx) Novelties(ctx context.Context, table *ccd.Table) (knot.Novelties, error) {
	if assumed, asked := t.assumed[table]; asked {
		return assumed, nil
	}
	last := t.store.definitions.last(table)
	if last.text == "" {
		var err error
		if last, err = t.store.drift(ctx, t.sql, table); err != nil {
			return knot.Novelties{}, err
		}
	}
	if t.assumed == nil {
		t.assumed = map[*ccd.Table]knot.Novelties{}
	}
	t.assumed[table] = last.novelties
	return last.novelties, nil
}

// checkDrift fails if a table that some jobs have written has drifted, or was not written in the way that it now
// needs. Our writes hold each table's metadata lock, so what is checked here is what was written to.
func (w *writer) checkDrift(ctx context.Context, jobs ...*tx) error {
	var tables []*ccd.Table
	for _, job := range jobs {
		for _, table := range job.written {
			if !slices.Contains(tables, table) {
				tables = append(tables, table)
			}
		}
	}
	if err := w.store.renewTriggers(ctx, w, tables); err != nil {
		return err
	}
	for _, table := range tables {
		now, err := w.store.drift(ctx, w, table)
		if err != nil {
			return err
		}
		for _, job := range jobs {
			if err := job.checkAssumed(table, now); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tx) checkAssumed(table *ccd.Table, now passedDefinition) error {
	assumed, asked := t.assumed[table]
	if !asked {
		return nil
	}
	regained := slices.ContainsFunc(assumed.Dropped, func(name string) bool { return !slices.Contains(now.novelties.Dropped, name) })
	if regained || now.novelties.Trigger && !assumed.Trigger || now.novelties.Unique != "" && assumed.Unique == "" {
		return &ccd.Problem{Class: ccd.Retry, Table: table.Name, What: table.Target.Name + " was altered in MySQL while a batch was written"}
	}
	return nil
}

func (l *liveTable) novelties(t *ccd.Table) knot.Novelties {
	found := knot.Novelties{Trigger: len(l.Triggers) > 0 && len(t.Target.Triggers) == 0}
	if keys := l.newUnique(t); len(keys) > 0 {
		found.Unique = listed(keys[0])
	}
	for _, was := range t.Target.ForeignKeys {
		if isInOurDatabase(was) && !slices.ContainsFunc(l.keys, func(k knot.ForeignKey) bool { return isSameKey(was, k) }) {
			found.Dropped = append(found.Dropped, was.Name)
		}
	}
	return found
}

// newUnique leaves out a key that holds the columns of a known one, since rows that differ in those differ in it.
func (l *liveTable) newUnique(t *ccd.Table) [][]string {
	return slices.DeleteFunc(slices.Clone(l.Unique), func(columns []string) bool {
		return slices.ContainsFunc(t.Target.Unique, func(known []string) bool {
			return sameColumns(known)(columns) || len(known) > 0 && holdsAll(columns, known) && slices.ContainsFunc(l.Unique, sameColumns(known))
		})
	})
}

func listed(columns []string) string { return "(" + strings.Join(columns, ", ") + ")" }

// notice gives what the operator should know of a table that goes on, or nil.
func (l *liveTable) notice(t *ccd.Table) *ccd.Problem {
	p := &ccd.Problem{Class: ccd.Notice, Table: t.Name, Remedy: remedy.RegenerateTarget}
	if columns := l.novelties(t).Unique; columns != "" {
		p.What = t.Target.Name + " in MySQL has a new unique key on " + columns + ", and its job will stop if two rows clash on that"
		return p
	}
	for _, k := range l.keys {
		if k.Was == "" && k.Replicated {
			p.What = t.Target.Name + " in MySQL has the new foreign key " + k.Name + " between replicated tables, and rows that wait for each other by it cannot be untied"
			return p
		}
	}
	for _, c := range l.Columns {
		if isMirror(t) && findColumn(t.Target.Columns, c.Name) == nil && !containsFold(t.Target.Own, c.Name) {
			p.Column = c.Name
			p.What = "it was added to " + t.Target.Name + " in MySQL, and may not follow a row whose key changes"
			return p
		}
	}
	return nil
}

// unsafeNovelty says what a table has gained that its shape cannot be written with, or gives "".
func (l *liveTable) unsafeNovelty(t *ccd.Table) string {
	// A staging or a history table is written in one way only, and loses no row that a child could refer to.
	onlyGrows := !isMirror(t)
	for _, columns := range l.newUnique(t) {
		// By a key that lacks the site's column, one site's rows would stand in another's way.
		joinsSites := t.Target.SiteColumn != "" && !containsFold(columns, t.Target.SiteColumn)
		if joinsSites || !adapts(t) {
			return "has a new unique key on " + listed(columns)
		}
	}
	for _, k := range l.keys {
		mayCascade := slices.ContainsFunc(t.Target.ForeignKeys, func(was ccd.ForeignKey) bool { return was.Name == k.Was && was.MayCascade })
		switch {
		case k.Replicated && (k.OnDelete || k.OnUpdate) && !mayCascade:
			return "has a cascade on the foreign key " + k.Name + ", which would remove replicated rows"
		case k.Was == "" && !adapts(t) && (k.FromUs || !onlyGrows):
			return "has the new foreign key " + k.Name
		}
	}
	if l.novelties(t).Trigger && !adapts(t) && !onlyGrows {
		return "has the new trigger " + l.Triggers[0]
	}
	return ""
}

func holdsAll(names, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(name string) bool { return !containsFold(names, name) })
}
