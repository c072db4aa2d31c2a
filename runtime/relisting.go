package ccd

import (
	"context"
	"slices"
)

// These follow a ccdgen.yaml in which listings have come, gone or changed places.

// heir is a Store that can give a job the progress row that it had under another name.
type heir interface {
	// Inherit renames the first of the site's rows that was accepts, and reports whether there was one.
	Inherit(ctx context.Context, site, job string, was func(job string, p *Progress) bool) (bool, error)
}

// inherit is for a job that has no progress row. A job is named for its first listing,
// so its receipt may be under the name of another. If it is, the turn starts again from that.
func (t *turn) inherit(ctx context.Context) error {
	store, ok := t.Store.(heir)
	if !ok || t.inherited || t.progress.Version > 0 || t.Spec.Name != t.Spec.Tables[0].Name {
		t.inherited = true
		return nil
	}
	found, err := store.Inherit(ctx, t.Site.ID, t.Spec.Name, t.wasNamed)
	if err != nil {
		return err
	}
	t.inherited = true
	if found {
		return &Problem{Class: Stale, What: "the job has taken over its progress under an earlier name"}
	}
	return nil
}

// Inherit is for a command that reads the job's receipt before it writes. Every turn does it by itself.
func (j *Job) Inherit(ctx context.Context) error {
	p, err := j.Progress(ctx)
	if err != nil {
		return err
	}
	err = (&turn{Job: j, progress: p}).inherit(ctx)
	if Is(err, Stale) {
		return nil
	}
	return j.place(err)
}

// wasNamed reports whether a progress row is that of this job's source table, under another first listing.
func (j *Job) wasNamed(job string, p *Progress) bool {
	runs := slices.ContainsFunc(j.Siblings, func(s *Spec) bool { return s.Name == job })
	forListing := slices.ContainsFunc(p.Tables, func(part *TableProgress) bool { return part.Name == job })
	holdsOurs := slices.ContainsFunc(p.Tables, func(part *TableProgress) bool {
		return j.Spec.has(part.Name) && (part.Listed || j.Spec.hasListings())
	})
	return !runs && forListing && holdsOurs
}

// hasLaterListing reports whether a program with a further listing has taken the job over since
// this one started. Going on would prune changes that its listing has not had.
func (t *turn) hasLaterListing() bool {
	isOthers := func(part *TableProgress) bool { return part.Listed && !t.Spec.has(part.Name) }
	return slices.ContainsFunc(t.progress.Tables, isOthers) && t.Site.knows(t.Spec.Tables[0]).mapped && !t.progress.Rewound
}

// takeListings forgets the listings that have gone, which would pass for loaded if they came
// back, and loads those that are new. It gives the names of the tables whose notes are void.
func (t *turn) takeListings(written bool) (void []string) {
	hasListings := t.Spec.hasListings()
	isGone := func(part *TableProgress) bool { return !t.Spec.has(part.Name) && (part.Listed || hasListings) }
	for _, part := range t.progress.Tables {
		if isGone(part) {
			void = append(void, part.Name)
		}
	}
	if void != nil {
		t.progress.Tables = slices.DeleteFunc(t.progress.Tables, isGone)
	}

	var added []*Table
	for _, table := range t.Spec.Tables {
		if written && t.isNewListing(table) {
			added = append(added, table)
		}
	}
	for _, table := range added {
		part := t.progress.Table(table.Name)
		part.Mapping = table.Mapping()
		part.Waiting = 0
		void = append(void, table.Name)
		if table.isCopy() {
			t.unload(part, Load)
		}
	}
	for _, table := range t.Spec.Tables {
		part := t.progress.Table(table.Name)
		listed := table.Shared != nil
		t.unsaved = t.unsaved || written && part.Listed != listed
		part.Listed = listed
	}
	return void
}

func forgetListings(ctx context.Context, tx Tx, names []string) error {
	for _, name := range names {
		for _, note := range []Note{Waiting, Marked} {
			if err := dropNotes(ctx, tx, name, note); err != nil {
				return err
			}
		}
	}
	return nil
}

// isNewListing reports whether the job may have taken changes without the table. Of listings that
// are not known as such, one may be the table as it was alone. If several seem so, an older program has run since.
func (t *turn) isNewListing(table *Table) bool {
	if table.Shared == nil || t.progress.Table(table.Name).Listed {
		return false
	}
	hasRun := func(name string) bool {
		part := t.progress.Table(name)
		return part.Mapping != Mapping{} || part.Loaded
	}
	otherHasRun := slices.ContainsFunc(table.Shared.Listings, func(name string) bool { return name != table.Name && hasRun(name) })
	return otherHasRun || !hasRun(table.Name)
}
