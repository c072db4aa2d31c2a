package config

import "slices"

// Lookup finds the primary key of a row in another MySQL table.
type Lookup struct {
	Table string `yaml:"table"`
	// By gives the source column that each column of that table must equal. A plain
	// name stands for {NAME: ""}, where the empty one is the column that has the lookup.
	By map[string]string `yaml:"by"`
	// Where gives fixed values to further columns of that table.
	Where map[string]string `yaml:"where"`
	// Site is the column of that table which holds the site's id.
	Site string `yaml:"site"`
	// Missing says what becomes of a row that finds nothing: "wait", the default, or "null".
	Missing string `yaml:"missing"`
}

// Mask hides a value. A plain word is its Kind.
type Mask struct {
	// Kind is "hash", or empty if one of the others is given.
	Kind string `yaml:"-"`
	// Last is how many characters are left at the end.
	Last     int     `yaml:"last"`
	Constant *string `yaml:"constant"`
}

// Stamps names the MySQL columns for the times at which a row was made and last changed.
type Stamps struct {
	Created string `yaml:"created"`
	Updated string `yaml:"updated"`
}

// OnDelete marks a row in place of deleting it.
type OnDelete struct {
	// Stamp is the MySQL column for the time of the delete.
	Stamp string `yaml:"stamp"`
	// Set gives the values of a deleted row, by MySQL column.
	Set map[string]string `yaml:"set"`
}

// LookupTables names the MySQL tables that the table's columns look up, in order.
func (t *Table) LookupTables() (tables []string) {
	for _, c := range t.Columns {
		if c.Lookup != nil && c.Lookup.Table != "" {
			tables = append(tables, c.Lookup.Table)
		}
	}
	slices.Sort(tables)
	return slices.Compact(tables)
}
