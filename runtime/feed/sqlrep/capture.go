// Package sqlrep reads the CD and CCD tables of Db2 SQL Replication.
//
// They are a log, in the order of IBMSNAP_COMMITSEQ and IBMSNAP_INTENTSEQ. The
// tables of a set share one position, the last commit that MySQL holds, and a
// batch ends only where a source transaction does.
package sqlrep

import (
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// Capture is one CD or CCD table. Generated code fills it in, and Join makes a job of it.
type Capture struct {
	Library, Table string
	// JoinOn is the column that joins a CD table to IBMSNAP_UOW in the library
	// Schema. Both are empty for a CCD table.
	Schema, JoinOn string
	// Before names the before-image columns that are read, in table order: one
	// for each column, one for each key column, or none.
	Before []string
	// DeleteInsert is true if an update is captured as a delete and an insert.
	DeleteInsert bool

	// Bound selects the highest commit, the highest up to :position, the current
	// timestamp, and the time of the commit at :position. For a CD table, the
	// commits are those of IBMSNAP_UOW.
	Bound *ccd.Statement
	// Extract selects, in order, the first :limit changes after :commit, :intent
	// and :operation and up to the commit :bound. Its columns are those three, the
	// commit's time, the transaction, the user, the image, and Before.
	Extract *ccd.Statement
	// Prune deletes the changes up to :position that are no later than :latest.
	// It is nil if others read the table.
	Prune *ccd.Statement
	// Synchpoint, if not nil, lets Capture prune up to :position.
	Synchpoint *ccd.Statement
}

// Join makes one job of the jobs of a set's tables, each of which has a *Capture.
func Join(name string, members ...*ccd.Spec) *ccd.Spec {
	spec := &ccd.Spec{Name: name, Files: members[0].Files, Members: members}
	var all set
	for _, m := range members {
		all, spec.Tables = append(all, m.Capture.(*Capture)), append(spec.Tables, m.Tables...)
	}
	spec.Capture = all
	return spec
}

// ChangeTables implements ccd.Capture, for a set of one.
func (c *Capture) ChangeTables(tables []*ccd.Table) []ccd.SourceTable {
	return set{c}.ChangeTables(tables)
}

// Statements implements ccd.Capture, for a set of one.
func (c *Capture) Statements(lacks []string) []*ccd.Statement { return set{c}.Statements(lacks) }

// Open implements ccd.Capture, for a set of one.
func (c *Capture) Open(tables []*ccd.Table, lacks []string) ccd.Feed {
	return set{c}.Open(tables, lacks)
}

// MissesReorganizes says that a reorganize or a clear leaves no row in the change table.
func (*Capture) MissesReorganizes() {}

func (set) MissesReorganizes() {}

// beforeAt gives the place in an image of each of Before.
func (c *Capture) beforeAt(t *ccd.Table) (places []int) {
	for i, column := range t.Source.Columns {
		if len(c.Before) == len(t.Source.Columns) || len(c.Before) > 0 && column.Key > 0 {
			places = append(places, i)
		}
	}
	return places
}

// beforeColumns describes Before.
func (c *Capture) beforeColumns(t *ccd.Table) (columns []ccd.Column) {
	for i, at := range c.beforeAt(t) {
		columns = append(columns, t.Source.Columns[at])
		columns[i].Name = c.Before[i]
	}
	return columns
}

// set is the change tables of a job, in the order of its tables. They are all CD tables or all CCD tables.
type set []*Capture

const uowTable = "IBMSNAP_UOW"

// logs gives the members whose Bound tells of a log of its own.
func (s set) logs() set {
	if s[0].JoinOn != "" {
		return s[:1]
	}
	return s
}

func snap(names ...string) (columns []ccd.Column) {
	for _, name := range names {
		columns = append(columns, ccd.Column{Name: "IBMSNAP_" + name})
	}
	return columns
}

func (s set) ChangeTables(tables []*ccd.Table) (all []ccd.SourceTable) {
	const remedy = "See that the table is registered as capture in ccdgen.yaml says, and that the profile may see it; then run ccdgen introspect and go generate"
	for i, c := range s {
		own := snap("COMMITSEQ", "LOGMARKER")
		if c.JoinOn != "" {
			own = []ccd.Column{{Name: c.JoinOn}}
		}
		columns := slices.Concat(own, snap("INTENTSEQ", "OPERATION"), tables[i].Source.Columns, c.beforeColumns(tables[i]))
		for at := range columns {
			if columns[at].Role == ccd.RecordNumber {
				columns[at].Name = "IBMQSQ_RRN"
			}
		}
		all = append(all, ccd.SourceTable{Library: c.Library, Name: c.Table, Columns: columns, Remedy: remedy})
	}
	if s[0].JoinOn != "" {
		all = append(all, ccd.SourceTable{Library: s[0].Schema, Name: uowTable, Columns: snap("UOWID", "COMMITSEQ", "LOGMARKER", "AUTHID")})
	}
	return all
}

func (s set) Statements([]string) (all []*ccd.Statement) {
	for _, c := range s {
		all = append(all, c.Bound, c.Extract, c.Prune)
	}
	return slices.DeleteFunc(append(all, s[0].Synchpoint), func(s *ccd.Statement) bool { return s == nil })
}

func (s set) Open(tables []*ccd.Table, lacks []string) ccd.Feed {
	return s.open(tables, lacks)
}

func (s set) open(tables []*ccd.Table, lacks []string) *feed {
	return &feed{set: s, tables: tables, lacks: lacks, control: controlIn(s[0].Schema)}
}

// Needs says what the feed asks of a site. Capture fills the change tables from the journal.
func (s set) Needs(tables []*ccd.Table, lacks []string) ibmi.Needs {
	needs := ibmi.Needs{Journaled: s[0].JoinOn != ""}
	for _, c := range s {
		o := ibmi.Object{Library: c.Library, Name: c.Table}
		needs.Shared = append(needs.Shared, o)
		if c.Prune != nil {
			needs.Queues = append(needs.Queues, ibmi.Queue{Object: o})
		} else {
			needs.Reads = append(needs.Reads, o)
		}
	}
	if s[0].JoinOn != "" {
		needs.Reads = append(needs.Reads, ibmi.Object{Library: s[0].Schema, Name: uowTable})
		needs.Wishes = []ibmi.Object{{Library: s[0].Schema, Name: registerTable}, {Library: s[0].Schema, Name: subscriptionsTable}}
		needs.Examine = s.open(tables, lacks).examine
	}
	return needs
}
