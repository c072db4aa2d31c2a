// Package journal reads a site's changes from an IBM i journal, through
// QSYS2.DISPLAY_JOURNAL. It installs nothing at the site and removes nothing.
//
// The receipt holds a position, and where each transaction that is open there
// began. A transaction is applied whole when its commit is read; work outside
// commitment control, as soon as it is read. The source's row locks keep the two
// in order. Nothing but the receipt is needed to go on: a transaction that began
// in an earlier batch is read again, by its commit cycle.
package journal

import (
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// Capture is one table in a journal. Generated code fills it in.
type Capture struct {
	// Library and Name are the journal's.
	Library, Name string
	// ExcludeJobs names the jobs whose changes are left out. A name may end in *.
	ExcludeJobs []string
	// KeepRolledBack gives the changes that were rolled back too, marked as such.
	KeepRolledBack bool
	// StopAlone lets the journal's other tables go on while this one has a fault.
	StopAlone bool
	// Unread names the columns whose values no record image gives. If there are any, a changed row is read from the table.
	Unread []string
	// Format is every field of the record, and Read its decoder.
	Format []Field
	Read   func(*Record)
	// SQL is set for the first table of a journal, and serves them all.
	SQL *Statements

	// members holds the capture of each table, once they are joined.
	members []*Capture
	// alone holds the names of those that have StopAlone.
	alone map[string]bool
}

// Field is a field of a record, in the snapshot's terms.
type Field struct {
	Name, Type           string
	Length, Scale, CCSID int
	// Format is that of a date or a time, unless it is ISO.
	Format string
	// Optional is the column's name in Row, if a site may lack it.
	Optional string
}

// Statements are what the feed sends to a site. Their files describe them.
type Statements struct {
	Receivers, Entries, Transaction, Stamp, Format, Journaled, Settings, Release *ccd.Statement
}

// Join makes one job of the tables of a journal.
func Join(name string, members ...*ccd.Spec) *ccd.Spec {
	joined := *members[0].Capture.(*Capture)
	spec := &ccd.Spec{Name: name, Capture: &joined, Files: members[0].Files, Members: members}
	joined.alone = map[string]bool{}
	for _, m := range members {
		for _, t := range m.Tables {
			joined.alone[t.Name] = m.Capture.(*Capture).StopAlone
		}
		joined.members = append(joined.members, m.Capture.(*Capture))
		spec.Tables = append(spec.Tables, m.Tables...)
	}
	return spec
}

// ChangeTables implements ccd.Capture. A journal has none.
func (c *Capture) ChangeTables([]*ccd.Table) []ccd.SourceTable { return nil }

// StopsAlone reports whether the job goes on while the named table has a fault.
func (c *Capture) StopsAlone(table string) bool { return c.alone[table] }

// Statements implements ccd.Capture.
func (c *Capture) Statements([]string) []*ccd.Statement {
	s := c.SQL
	entries, transaction := s.reads(false)
	return []*ccd.Statement{s.Receivers, entries, transaction, s.Stamp, s.Format, s.Journaled}
}

// Open implements ccd.Capture, for a capture that Join made.
func (c *Capture) Open(tables []*ccd.Table, lacks []string) ccd.Feed { return c.open(tables, lacks) }

func (c *Capture) open(tables []*ccd.Table, lacks []string) *feed {
	return &feed{Capture: c, tables: tables, lacks: lacks, record: Record{lacks: lacks}}
}

func (c *Capture) excludes(job string) bool {
	return slices.ContainsFunc(c.ExcludeJobs, func(name string) bool {
		prefix, generic := strings.CutSuffix(name, "*")
		return job == name || generic && strings.HasPrefix(job, prefix)
	})
}
