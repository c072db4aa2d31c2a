// Package catalog is the snapshot model: what ccdgen knows of IBM i and MySQL
// tables, and the JSON files that keep it between introspect and generate.
package catalog

import (
	"fmt"
	"slices"
)

// Source is the snapshot of one group: its application and change tables.
type Source struct {
	Version int     `json:"version"`
	Tables  []Table `json:"tables"`
}

// Table is an SQL table or a DDS physical file. Names are as the catalog holds
// them: upper case unless they were delimited.
type Table struct {
	Library    string `json:"library"`
	Name       string `json:"name"`
	SystemName string `json:"system_name,omitempty"` // empty when equal to Name, or made up by the system
	Label      string `json:"label,omitempty"`
	// DDS marks a physical file, whose numeric fields are not validated on write.
	DDS bool `json:"dds,omitempty"`
	// View marks a view or a logical file, which has no records of its own.
	View bool `json:"view,omitempty"`
	// Members is set only when there are several. SQL reads the first.
	Members int `json:"members,omitempty"`
	// Journal is the journal that the catalog names for the table, if any.
	Journal Journal  `json:"journal,omitzero"`
	Columns []Column `json:"columns"`
	// Keys holds the unique keys that cover every row, best first.
	Keys []Key `json:"keys,omitempty"`
	// Keyed holds the key fields of a physical file whose key allows duplicates.
	Keyed []string `json:"keyed,omitempty"`
}

// Journal names a journal.
type Journal struct {
	Library string `json:"library"`
	Name    string `json:"name"`
}

// Column is one column, in table order.
type Column struct {
	Name       string `json:"name"`
	SystemName string `json:"system_name,omitempty"` // as Table.SystemName
	Type       Type   `json:"type"`
	// Length counts bytes for character and binary types and characters for
	// graphic ones. It is the precision of DECIMAL, NUMERIC and DECFLOAT (16 or
	// 34) and of an integer that has a scale, and otherwise zero.
	Length int `json:"length,omitempty"`
	// Scale is the number of fractional digits of a number or a TIMESTAMP.
	Scale int `json:"scale,omitempty"`
	// Format is how a physical file's record spells a date (USA, EUR, JIS, MDY,
	// DMY, YMD, JUL) or a time (USA, EUR, JIS, HMS). It is empty for ISO.
	Format string `json:"format,omitempty"`
	// CCSID is set for character and graphic types; see BitData.
	CCSID    int    `json:"ccsid,omitempty"`
	Nullable bool   `json:"nullable,omitempty"`
	Identity bool   `json:"identity,omitempty"`
	Hidden   bool   `json:"hidden,omitempty"`
	Label    string `json:"label,omitempty"`
}

// FullType is the column's type with its size and CCSID, for people to read.
func (c *Column) FullType() string {
	text := string(c.Type)
	switch {
	case c.Type == Timestamp:
		text += fmt.Sprintf("(%d)", c.Scale)
	case c.Scale > 0:
		text += fmt.Sprintf("(%d, %d)", c.Length, c.Scale)
	case c.Length > 0:
		text += fmt.Sprintf("(%d)", c.Length)
	}
	if c.CCSID != 0 {
		text += fmt.Sprintf(" CCSID %d", c.CCSID)
	}
	return text
}

// BitData is the CCSID of FOR BIT DATA columns.
const BitData = 65535

// Type is a Db2 for i type in its SQL spelling. A type that is not listed here
// keeps the catalog's spelling, so that a refusal can name it.
type Type string

// The Db2 for i types.
const (
	Char       Type = "CHAR"
	VarChar    Type = "VARCHAR"
	Graphic    Type = "GRAPHIC"
	VarGraphic Type = "VARGRAPHIC"
	Binary     Type = "BINARY"
	VarBinary  Type = "VARBINARY"
	SmallInt   Type = "SMALLINT"
	Integer    Type = "INTEGER"
	BigInt     Type = "BIGINT"
	Decimal    Type = "DECIMAL" // packed
	Numeric    Type = "NUMERIC" // zoned
	Real       Type = "REAL"
	Double     Type = "DOUBLE"
	DecFloat   Type = "DECFLOAT"
	Date       Type = "DATE"
	Time       Type = "TIME"
	Timestamp  Type = "TIMESTAMP"
	Boolean    Type = "BOOLEAN"
	Clob       Type = "CLOB"
	DBClob     Type = "DBCLOB"
	Blob       Type = "BLOB"
	RowID      Type = "ROWID"
	DataLink   Type = "DATALINK"
	XML        Type = "XML"
	Distinct   Type = "DISTINCT"
)

// Key is a unique key. Columns holds SQL names.
type Key struct {
	Kind    KeyKind  `json:"kind"`
	Columns []string `json:"columns"`
}

// KeyKind says where a unique key comes from.
type KeyKind string

// The kinds of key, in order of preference.
const (
	PrimaryKey  KeyKind = "primary"
	UniqueKey   KeyKind = "unique"
	PhysicalKey KeyKind = "physical"
	IndexKey    KeyKind = "index" // a unique index or logical file
)

// Table finds a table by its SQL name or, failing that, its system name.
func (s *Source) Table(library, name string) *Table {
	i := slices.IndexFunc(s.Tables, func(t Table) bool { return t.Library == library && t.Name == name })
	if i < 0 {
		i = slices.IndexFunc(s.Tables, func(t Table) bool { return t.Library == library && t.SystemName == name })
	}
	if i < 0 || name == "" {
		return nil
	}
	return &s.Tables[i]
}

// Column finds a column by its SQL name or, failing that, its system name.
func (t *Table) Column(name string) *Column {
	i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
	if i < 0 {
		i = slices.IndexFunc(t.Columns, func(c Column) bool { return c.SystemName == name })
	}
	if i < 0 || name == "" {
		return nil
	}
	return &t.Columns[i]
}
