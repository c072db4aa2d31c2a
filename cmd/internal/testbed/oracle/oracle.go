// Package oracle judges whether MySQL equals its sources and the change tables
// are empty, for any project.
//
// It must be able to catch the faults of the generator and the runtime, so it
// shares only the config and the snapshots with them. It reads both sides with
// its own SELECTs, leaves filters and derived columns to the source and scopes to MySQL,
// and maps values by its own reading of these rules:
//
//   - A MySQL name is the source's in lower case, unless the config gives one.
//   - Trailing blanks of CHAR and GRAPHIC, and of text in a key, are pad.
//   - A timestamp is cut to six digits, and hour 24 is 23:59:59.999999 of its day.
//   - The key is the member, if the table has members, and then the record number or the key columns.
//   - A two-digit year is one of 1940 to 2039.
//   - A legacy date of zero or blanks is NULL. A legacy time of zero is midnight.
//   - null_if is tested first. Then trim and decimals apply.
//   - A number in a text column has all its fractional digits, and no leading zeros.
//   - A TIMESTAMP column holds the instant at which the zone's clocks first showed the value.
//   - A lookup gives the id of the row in MySQL that has exactly the code, marked or not.
//   - Under on_delete, a row that the source lacks has every mark, and one that it has none.
//
// Both sides must be at rest, and one table of all sites must fit in memory.
package oracle

import (
	"cmp"
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// Oracle judges one project.
type Oracle struct {
	// tables are those that it judges, and all those of the project.
	tables, all []*table
}

// Only gives the judge of one table, by its place among all that the config lists.
func (o *Oracle) Only(i int) *Oracle { return &Oracle{tables: o.all[i : i+1], all: o.all} }

// Site is a source.
type Site struct {
	ID, Group string
	DB        *sql.DB
	// Subscriber is the deployment's name for triggers, if it is not the default.
	Subscriber string
}

type table struct {
	config.Table
	group   *config.Group
	source  *catalog.Table
	changes *catalog.Table // nil unless the snapshot has the change table
	columns []*column
	key     []int // positions in columns
	lookups []*lookup
	// others are the further writers of its MySQL table.
	others []*table
	// repeats is true of a source table's further listings.
	repeats bool
}

// Load reads a ccdgen.yaml and the snapshots of its groups, less those that are left out.
func Load(configPath string, leftOut ...string) (*Oracle, error) {
	cfg, err := config.Load(configPath)
	if err != nil {
		return nil, err
	}
	cfg.Groups = slices.DeleteFunc(cfg.Groups, func(g config.Group) bool { return slices.Contains(leftOut, g.Name) })
	sources := map[string]*catalog.Source{}
	for _, g := range cfg.Groups {
		if sources[g.Name], err = catalog.ReadSource(filepath.Join(cfg.Dir, g.Name+".json")); err != nil {
			return nil, err
		}
	}
	return New(cfg, sources)
}

// New takes a loaded config and the snapshot of each group, by name.
func New(cfg *config.Config, sources map[string]*catalog.Source) (*Oracle, error) {
	o := &Oracle{}
	for i := range cfg.Groups {
		g := &cfg.Groups[i]
		if sources[g.Name] == nil {
			return nil, fmt.Errorf("group %s has no snapshot", g.Name)
		}
		for _, t := range g.Tables {
			resolved, err := newTable(g, t, sources[g.Name].Table(t.Library, t.Name))
			if err != nil {
				return nil, fmt.Errorf("table %s of group %s: %w", t.Name, g.Name, err)
			}
			resolved.changes = sources[g.Name].Table(t.Capture.Library, t.Capture.Table)
			o.add(resolved)
		}
	}
	return o, nil
}

func (o *Oracle) add(t *table) {
	for _, earlier := range o.tables {
		t.repeats = t.repeats || earlier.group == t.group && earlier.source == t.source && earlier.Capture.Table == t.Capture.Table
		if strings.EqualFold(earlier.Target, t.Target) {
			earlier.others = append(earlier.others, t)
			t.others = append(t.others, earlier)
		}
	}
	o.tables = append(o.tables, t)
	o.all = o.tables
}

// ownRows gives the conditions that leave out the rows of the table's other writers, by the constants in which they differ.
func (t *table) ownRows() (conditions []string, args []any) {
	isSite := func(of *table, column string) bool {
		return of.group.SiteColumn != nil && strings.EqualFold(of.group.SiteColumn.Name, column)
	}
	for _, other := range t.others {
		for column, ours := range t.Constants {
			if theirs, has := other.Constants[column]; has && theirs != ours || isSite(other, column) {
				conditions = append(conditions, backquote(column)+" <=> ?")
				args = append(args, ours)
			}
		}
		for column, theirs := range other.Constants {
			if isSite(t, column) {
				conditions = append(conditions, "NOT ("+backquote(column)+" <=> ?)")
				args = append(args, theirs)
			}
		}
	}
	return conditions, args
}

func newTable(g *config.Group, cfg config.Table, source *catalog.Table) (*table, error) {
	if source == nil {
		return nil, fmt.Errorf("it is not in the snapshot")
	}
	if cfg.Shape != "mirror" {
		return nil, fmt.Errorf("only a mirror can equal its source, and this is a %s", cfg.Shape)
	}
	t := &table{Table: cfg, group: g, source: source}
	t.addPlaces()
	for _, c := range source.Columns {
		excluded := slices.ContainsFunc(cfg.Exclude, func(name string) bool { return isNamed(c, name) })
		if excluded && !t.isLookedUpBy(c.Name, c.SystemName) {
			continue
		}
		mapping, ok := cfg.Columns[c.Name]
		if !ok {
			mapping = cfg.Columns[c.SystemName]
		}
		mapping.Target = cmp.Or(mapping.Target, strings.ToLower(c.Name))
		resolved, err := newColumn(c, mapping)
		if err != nil {
			return nil, err
		}
		if excluded {
			resolved.mapping.Target = ""
		}
		t.columns = append(t.columns, resolved)
	}
	t.addDerived()

	key := cfg.Key
	if len(key) == 0 && cfg.RecordNumber == "" {
		if len(source.Keys) == 0 {
			return nil, fmt.Errorf("it has no key")
		}
		key = source.Keys[0].Columns
	}
	for _, name := range key {
		i := t.find(name)
		if i < 0 {
			return nil, fmt.Errorf("key column %s is missing or excluded", name)
		}
		t.columns[i].inKey = true
		t.key = append(t.key, i)
	}
	return t, nil
}

func isNamed(c catalog.Column, name string) bool { return c.Name == name || c.SystemName == name }

func (t *table) find(name string) int {
	return slices.IndexFunc(t.columns, func(c *column) bool { return isNamed(c.source, name) })
}

// Hook tells the oracle that the deployment passes a source column through f.
// It gives f the mapped value as text, and does not call it for NULL.
func (o *Oracle) Hook(group, tableName, columnName string, f func(string) string) error {
	for _, t := range o.tables {
		if i := t.find(columnName); t.group.Name == group && t.Name == tableName && i >= 0 {
			t.columns[i].hook = f
			return nil
		}
	}
	return fmt.Errorf("group %s replicates no column %s.%s", group, tableName, columnName)
}
