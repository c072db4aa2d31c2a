package catalog

import (
	"slices"

	"github.com/ccdgen/ccdgen/runtime/alter"
)

// Target is the snapshot of the MySQL tables that exist already.
type Target struct {
	Version int `json:"version"`
	// Detailed is false in a snapshot that was taken before Attributes, Display, Parts and FromSetup were recorded.
	Detailed bool          `json:"detailed,omitempty"`
	Tables   []TargetTable `json:"tables"`
}

// TargetTable is a MySQL table.
type TargetTable struct {
	Name   string `json:"name"`
	Engine string `json:"engine"`
	// FromSetup is true if the table has the options that setup gives one: utf8mb4_bin, and ROW_FORMAT=DYNAMIC by name.
	FromSetup bool           `json:"from_setup,omitempty"`
	Columns   []TargetColumn `json:"columns"`
	// Unique holds the unique keys: PRIMARY first, the others by name.
	Unique []UniqueIndex `json:"unique,omitempty"`
	// ForeignKeys holds those from this table and those to it.
	ForeignKeys []ForeignKey `json:"foreign_keys,omitempty"`
	Triggers    []string     `json:"triggers,omitempty"`
}

// TargetColumn is a MySQL column.
type TargetColumn struct {
	Name string `json:"name"`
	// Type is COLUMN_TYPE, in lower case but for an ENUM's members, and without an integer's display width:
	// "varchar(30)", "int unsigned", "decimal(9,2)", "datetime(6)".
	Type      string `json:"type"`
	Collation string `json:"collation,omitempty"`
	Nullable  bool   `json:"nullable,omitempty"`
	// Default is true when an INSERT may leave the column out though it is NOT NULL.
	Default       bool `json:"default,omitempty"`
	AutoIncrement bool `json:"auto_increment,omitempty"`
	Generated     bool `json:"generated,omitempty"`
	// Reads names the columns in a generated one's expression, each in backquotes. An older snapshot lacks it.
	Reads string `json:"reads,omitempty"`
	// Display is the type with its display width, where clients go by that: "tinyint(1)", or one with ZEROFILL.
	Display string `json:"display,omitempty"`
	// Attributes is the rest of the definition, which a MODIFY has to repeat: "DEFAULT 1 COMMENT 'x'".
	Attributes string `json:"attributes,omitempty"`
}

// UniqueIndex is a MySQL primary or unique key.
type UniqueIndex struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	// Partial is true when the index holds a prefix of a column, or an expression.
	Partial bool `json:"partial,omitempty"`
	// Parts spells such an index in SQL: "`site_id`", "`name`(10)", "(lower(`name`))".
	Parts []string `json:"parts,omitempty"`
}

// ForeignKey is a MySQL foreign key. The rules are spelled as in SQL.
type ForeignKey struct {
	Name          string   `json:"name"`
	Table         string   `json:"table"`
	Columns       []string `json:"columns"`
	Parent        string   `json:"parent"`
	ParentColumns []string `json:"parent_columns"`
	OnDelete      string   `json:"on_delete"`
	OnUpdate      string   `json:"on_update"`
}

// Normalize gives t the one form that a table has in a snapshot, whichever server described it.
func (t *TargetTable) Normalize() {
	for i := range t.Columns {
		c := &t.Columns[i]
		same := alter.Column{Type: c.Type, Collation: c.Collation, Attributes: c.Attributes}.Respelled()
		c.Type = same.Type
		c.Collation = same.Collation
		c.Attributes = same.Attributes
	}
	for _, u := range t.Unique {
		for i, part := range u.Parts {
			u.Parts[i] = alter.Respell(part)
		}
	}
}

// Table finds a table by name.
func (t *Target) Table(name string) *TargetTable {
	i := slices.IndexFunc(t.Tables, func(t TargetTable) bool { return t.Name == name })
	if i < 0 {
		return nil
	}
	return &t.Tables[i]
}
