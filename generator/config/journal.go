package config

import (
	"cmp"
	"slices"
)

// Journal holds the settings of capture kind journal.
type Journal struct {
	Library string `yaml:"library"` // default: the snapshot's, or else the table's
	Name    string `yaml:"name"`    // default: the snapshot's, or else QSQJRN
	// ExcludeJobs names the jobs whose changes are left out. A name may end in *.
	ExcludeJobs []string `yaml:"exclude_jobs"`
	// KeepRolledBack stores the changes that were rolled back, for audit.
	KeepRolledBack bool `yaml:"keep_rolled_back"`
	// StopAlone lets the journal's other tables go on while one of them is stopped.
	StopAlone bool `yaml:"stop_alone"`
}

// JournalOf is JournalFor, for a table whose snapshot names no journal.
func (t *Table) JournalOf() (library, name string) {
	return cmp.Or(t.Capture.Journal.Library, t.Library), cmp.Or(t.Capture.Journal.Name, "QSQJRN")
}

// JournalFor gives the library and the name of the journal that a table is read
// from. It is the one in the table's snapshot, unless the config names another library or name.
func (t *Table) JournalFor(snapshotLibrary, snapshotName string) (library, name string) {
	library = cmp.Or(t.Capture.Journal.Library, snapshotLibrary)
	name = cmp.Or(t.Capture.Journal.Name, snapshotName)
	if snapshotName == "" || library != snapshotLibrary || name != snapshotName {
		return t.JournalOf()
	}
	return library, name
}

func (l *loader) inheritJournal(c *Capture, parent Capture) {
	j := &c.Journal
	j.Library = cmp.Or(Name(j.Library), parent.Journal.Library)
	j.Name = cmp.Or(Name(j.Name), parent.Journal.Name)
	l.completeNames(j.ExcludeJobs, "exclude_jobs")
	if j.ExcludeJobs == nil {
		j.ExcludeJobs = slices.Clone(parent.Journal.ExcludeJobs)
	}
	if _, given := l.lines[&j.KeepRolledBack]; !given {
		j.KeepRolledBack = parent.Journal.KeepRolledBack
	}
	if _, given := l.lines[&j.StopAlone]; !given {
		j.StopAlone = parent.Journal.StopAlone
	}
}
