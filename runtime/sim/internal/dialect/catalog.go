package dialect

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
)

// Catalog is a site's tables. It is shared and never changed in place.
type Catalog struct {
	// Library is where an operator's unqualified names are looked for first.
	Library string
	Tables  []*Table
	// Schemas are those that CREATE SCHEMA made. Any other library exists while a table names it.
	Schemas []string `json:",omitempty"`
	Aliases []Alias  `json:",omitempty"`
	// Level tells a site that keeps each member's records from one that an earlier ccdsim made.
	Level int `json:",omitempty"`
}

// Table is a Db2 table. In SQLite it is t<ID>, its columns are c<ordinal> and
// its RRN is the rowid, so no Db2 name ever reaches SQLite. A file has the ID of
// its first member, and In gives it under that of another.
type Table struct {
	ID                        int
	Library, Name, SystemName string
	Label                     string
	DDS                       bool
	// Members is how many a new file gets at least; those that MemberList lacks are named for it.
	Members int `json:",omitempty"`
	// MemberList is empty for a file without members, and nil for a view.
	MemberList []Member
	// ReuseDeleted is REUSEDLT, *YES or *NO, where that is not what the kind of file starts with.
	ReuseDeleted string `json:",omitempty"`
	Columns      []Column
	Keys         []Key
	// Unjournaled refuses a client's changes unless they are made WITH NC.
	Unjournaled bool
	// Denied refuses a client all access.
	Denied bool
	// System marks the catalog's own, read-only tables.
	System   bool
	Comment  string    `json:",omitempty"`
	Triggers []Trigger `json:",omitempty"`
	// Journal, as LIBRARY/NAME, is where the table's changes are recorded, if anywhere.
	Journal string `json:",omitempty"`
	// AfterOnly is IMAGES(*AFTER).
	AfterOnly bool `json:",omitempty"`
	// SlowClear makes a clear delete row by row.
	SlowClear bool `json:",omitempty"`
	// View is set for a view, which has no storage.
	View *Text `json:",omitempty"`
	// Source is the SQLite query that gives the rows of a system table without storage.
	Source string `json:"-"`
	// Parameters are a table function's. The machine turns its arguments into
	// Inputs values, which Source calls @0@, @1@ and so on.
	Parameters []Column `json:"-"`
	Inputs     int      `json:"-"`
}

// Text is Db2 SQL that the catalog keeps, and that is translated where it is used.
type Text struct {
	SQL     string
	Library string   // the default library when it was written
	Uses    []string // the tables and views that it names, as Table.String gives them
}

// Column is a column of a Table.
type Column struct {
	Name, SystemName string
	Type             data.Type
	Label            string `json:",omitempty"`
	Nullable         bool   `json:",omitempty"`
	Identity         bool   `json:",omitempty"`
	Hidden           bool   `json:",omitempty"`
	// Default is a Db2 expression, or TypeDefault. Without one a column defaults
	// to NULL if it can, and else by its type.
	Default string `json:",omitempty"`
	// Format is how the record spells a date or a time, such as MDY. It is empty for ISO.
	Format string `json:",omitempty"`
	// Computed is SQLite text that stands for a system column's live value. An
	// @ in it stands for the row's correlation name.
	Computed string `json:"-"`
}

// TypeDefault is the Default of a column that defaults by its type.
const TypeDefault = "DEFAULT"

// Key is an index, which is unique if its Kind is.
type Key struct {
	Name    string
	Kind    KeyKind
	Columns []string
}

// KeyKind says how a key was declared.
type KeyKind string

// The kinds of key.
const (
	Primary    KeyKind = "primary"
	Unique     KeyKind = "unique"
	Physical   KeyKind = "physical"
	Index      KeyKind = "index"
	Duplicates KeyKind = "duplicates"
	Keyed      KeyKind = "keyed" // a physical file's own key, without UNIQUE
)

// IsUnique reports whether keys of the kind refuse duplicates.
func (k KeyKind) IsUnique() bool { return k != Duplicates && k != Keyed }

// Storage is the table's name in SQLite.
func (t *Table) Storage() string { return "t" + strconv.Itoa(t.ID) }

// Undo names the SQLite table of the earlier states of rows that open transactions
// have changed: step, job, rrn, present, and then the columns.
func (t *Table) Undo() string { return "u" + strconv.Itoa(t.ID) }

func (t *Table) String() string { return t.Library + "." + t.Name }

// Ordinal finds a column by its SQL name or its system name, or gives -1.
func (t *Table) Ordinal(name string) int {
	if i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.SystemName == name })
}

// Clone gives a copy that can be changed.
func (t *Table) Clone() *Table {
	c := *t
	c.Columns, c.Keys, c.Triggers = slices.Clone(t.Columns), slices.Clone(t.Keys), slices.Clone(t.Triggers)
	c.MemberList = slices.Clone(t.MemberList)
	return &c
}

// Find finds a table by its SQL name or its system name, or gives nil.
func (c *Catalog) Find(library, name string) *Table {
	var bySystemName *Table
	for _, t := range c.Tables {
		if t.Library == library && t.Name == name {
			return t
		} else if t.Library == library && t.SystemName == name {
			bySystemName = t
		}
	}
	return bySystemName
}

// Libraries lists the libraries that exist, in order.
func (c *Catalog) Libraries() []string {
	names := slices.Clone(c.Schemas)
	for _, t := range c.Tables {
		names = append(names, t.Library)
	}
	names = slices.DeleteFunc(names, IsPrivate)
	slices.Sort(names)
	return slices.Compact(names)
}

// Search finds an unqualified name in the default library or else, as a library
// list does, in the job's QTEMP and then in the first library that has it.
func (c *Catalog) Search(name, temp string) *Table {
	if t := cmp.Or(c.Find(c.Library, name), c.Find(temp, name)); t != nil {
		return t
	}
	for _, t := range c.Tables {
		if !t.System && !IsPrivate(t.Library) && (t.Name == name || t.SystemName == name) {
			return t
		}
	}
	return nil
}
