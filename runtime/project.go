package ccd

import (
	"io/fs"

	"github.com/ccdgen/ccdgen/runtime/internal/mask"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Contract is the version of the agreement between generated code and the
// runtime. Code that was generated for a newer one is refused.
const Contract = 1

// Project is everything that one ccdgen.yaml generated.
type Project struct {
	Contract int
	Groups   []*Group
}

// Group is a kind of site.
type Group struct {
	Name string
	// SiteType is the MySQL type of the site column, spelled as TargetColumn.Type.
	// It is empty for a group of one site, whose tables have no such column.
	SiteType string
	// Probe gives the names of the jobs whose change table is not empty. It is nil if no job has one. Two more
	// columns may follow: the table's highest sequence, which is NULL if it is empty after all and 0 if not known, and the site's clock.
	Probe *Statement
	// MoreProbes do the same for the jobs that one statement has no room for.
	MoreProbes []*Statement
	Jobs       []*Spec
	// Neighbours are the other writers of its MySQL tables whose rows only a site's id tells from its own.
	Neighbours []Neighbour
}

// Neighbour is another writer of a MySQL table, and what it puts in the column that holds a group's site ids.
type Neighbour struct {
	Table, Column string
	// Group is the writer's. It puts its own sites' ids there if BySite, and otherwise Constant.
	Group    string
	BySite   bool
	Constant string
}

// Spec describes a job: one feed, its tables, one progress row.
type Spec struct {
	Name    string
	Capture Capture
	Tables  []*Table
	// Files holds the job's .sql files.
	Files fs.FS
	// Members are the jobs that this one was joined from, or its further listings.
	Members []*Spec
}

// Table is one replicated table.
//
// Its statements select an image: one value for each of Columns, in order. Their
// markers are :limit and the Field of each key column.
type Table struct {
	// Name is the name of the generated package.
	Name   string
	Source SourceTable
	Target TargetTable
	Shape  Shape
	// Also holds further shapes of the same source table, each with a Target of
	// its own. They are written in the same transaction. A mirror is never among them.
	Also []*Table
	// Shared is nil unless the source table is listed several times. It is then what the feed
	// reads for all of them, whose Listings names them, and cells has the place of each of Source.Columns in its images.
	Shared   *Table
	Listings []string
	cells    []int
	// Rules is a digest of what decides the rows and cannot be seen here: conversions,
	// filter, constants, scope, shapes and the hook's version. An older generator left it empty.
	Rules string

	// Reread selects the images of a list of keys.
	Reread *Statement
	// WalkFirst selects the first :limit images in key order, and WalkNext those after a key.
	WalkFirst, WalkNext *Statement
	// LocksFirst and LocksNext select their keys, locked or not, less a list of keys. They are
	// nil if an older generator wrote the statements above, which then wait for locks.
	LocksFirst, LocksNext *Statement
	// Count counts the rows.
	Count *Statement
	// UseMember is nil unless the table is read by member. It makes the alias by which
	// the statements above read one member. They then leave out the member's own cell.
	UseMember *Statement
}

// SourceTable is a table on the IBM i, as it was at generation.
type SourceTable struct {
	Library, Name string
	// Columns are the columns that are read.
	Columns []Column
	// Derived are the fields of Row that are worked out from Columns. No image has them.
	// Each has a Field and a Target, which is its Name too.
	Derived []Column
	// Excluded names the others, so that they do not look newly added.
	Excluded []string
	// Members is nil if the config says nothing of members. Otherwise it is *FIRST
	// alone, or the names of those that are replicated, each of which may end in *.
	Members []string
	// Remedy, if not empty, says what to do when a site lacks the table or one of its columns.
	Remedy string
	// KeyRepeats is true if the source does not enforce the key.
	KeyRepeats bool
	// HasMask is true if a column has a mask, even one that is not read.
	HasMask bool
	// MaskKey is nil unless a mask is a hash, or the table has one and comes by files or requests.
	MaskKey *mask.Key
}

// Column is a source column. Type, Length, Scale and CCSID are the snapshot's.
type Column struct {
	Name string
	// Field is the column's name in Row, in Key and as a marker.
	Field         string
	Type          string
	Length, Scale int
	CCSID         int
	Nullable      bool
	Wire          Wire
	// MarksNull is true if statements select a true NULL as the word NULL. A NULL that
	// arrives is then a value that the source could not convert.
	MarksNull bool
	// Key is the column's place in the key, from 1, or 0.
	Key int
	// Optional lets a site lack the column.
	Optional bool
	// Target is the MySQL column. It is empty if only the filter or an expression reads the column.
	Target string
	// Role is zero for a field of the record.
	Role Role
	// Masked is true if the column's cells must not be stored, nor a digest of them that has no key.
	Masked bool
	// Padded is true of a key that is found again by padding it to Length, so no site's may be shorter.
	Padded bool
}

// Wire says how a column is selected and bound.
type Wire uint8

const (
	// Plain values are numbers, dates and times, as they are or as text.
	Plain Wire = iota
	// Text is selected with a full stop added. The driver can deliver an empty
	// string as NULL and cut a long one, and the full stop shows both.
	Text
	// Binary values are bytes.
	Binary
)

// TargetTable is a MySQL table, as it was at generation.
type TargetTable struct {
	Name string
	// SiteColumn is empty in a group of one site.
	SiteColumn string
	// Columns are the columns that we write: the site's, the mapped ones, the constants and the stamps.
	Columns []TargetColumn
	// Own names the other columns.
	Own []string
	// Unique holds the columns of each unique key.
	Unique [][]string
	// ForeignKeys holds those from and to the table. A lookup between replicated tables counts as one.
	ForeignKeys []ForeignKey
	// LooksUp names the tables that its lookups read.
	LooksUp []string
	// Codes names what they go by in the replicated ones.
	Codes    []string
	Triggers []string
	// Create is nil if the table existed at generation.
	Create *Statement
}

// TargetColumn is a MySQL column.
type TargetColumn struct {
	Name string
	// Type is in lower case, without an integer's display width.
	Type      string
	Collation string
	Nullable  bool
}

// ForeignKey is a MySQL foreign key.
type ForeignKey struct {
	Name string
	// Joins is what it is known by, whatever its name: "child (a, b) to parent (c, d)". An older generator left it empty.
	Joins string
	// Replicated is true if both ends are replicated, so that a row which
	// breaks it may only be early.
	Replicated bool
	// Other is the MySQL table at the other end of such a key.
	Other string
	// MayCascade is true if nothing that is written to its parent sets its rules off.
	MayCascade bool
	// Lookup is true if it stands for a lookup, and is no key of MySQL's.
	Lookup bool
	// HeldByMarked is true if a child that on_delete has marked can keep its parent's delete waiting.
	HeldByMarked bool
}

// Outputs gives t and its further shapes.
func (t *Table) Outputs() []*Table { return append([]*Table{t}, t.Also...) }

// Outputs gives every table that the job writes.
func (s *Spec) Outputs() (tables []*Table) {
	for _, t := range s.Tables {
		tables = append(tables, t.Outputs()...)
	}
	return tables
}

// Fields gives the fields of Row, in order: the columns that go to MySQL, and then the derived ones.
func (t *SourceTable) Fields() []*Column {
	fields := make([]*Column, 0, len(t.Columns)+len(t.Derived))
	for i := range t.Columns {
		if t.Columns[i].Target != "" {
			fields = append(fields, &t.Columns[i])
		}
	}
	for i := range t.Derived {
		fields = append(fields, &t.Derived[i])
	}
	return fields
}

// KeyColumns gives the positions of the key's columns in an image, in key order.
func (t *SourceTable) KeyColumns() []int {
	var positions []int
	for i, c := range t.Columns {
		if c.Key > 0 {
			positions = append(positions, make([]int, max(0, c.Key-len(positions)))...)
			positions[c.Key-1] = i
		}
	}
	return positions
}

// Pick appends the cells at the given positions of image to key.
func Pick(key, image value.Image, positions []int) value.Image {
	for _, i := range positions {
		key = append(key, image[i])
	}
	return key
}
