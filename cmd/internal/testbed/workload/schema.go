package workload

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// table is a source table or one of its members, its constraints on both sides, and the model of its rows.
type table struct {
	name        string // as SQL
	createAlias string // of a member, which name then is the alias of
	config      config.Table
	source      *catalog.Table
	target      *catalog.TargetTable // nil if the generator makes it
	mix         mix
	columns     []*column
	// tracked and free divide the positions of columns.
	tracked, free []int
	uniques       []*unique // the first, if there is one, is the key
	references    []*reference

	rows []row
	// inserted counts the rows that have been.
	inserted int
	// departed holds a few rows that were deleted or got a new key. Their keys come back.
	departed []row
	// newKeys is true while no former value may come back.
	newKeys bool
}

// unique is a unique key, with the values in use and the number of children of each.
type unique struct {
	columns  []int
	children map[string]int
	// former holds every value that a row has left. It stays empty unless the table has a serial.
	former map[string]bool
}

// reference is a foreign key between two tables of the group. columns is in the order of key's.
type reference struct {
	columns []int
	parent  *table
	key     *unique
}

func newTables(ctx context.Context, at *site.Site, s Schema) ([]*table, error) {
	if len(s.Group.Tables) == 0 {
		return nil, fmt.Errorf("group %s has no tables", s.Group.Name)
	}
	var tables []*table
	for _, listings := range site.Listings(*s.Group) {
		cfg := listings[0]
		members, err := membersToChange(ctx, at, s, cfg)
		if err != nil {
			return nil, fmt.Errorf("table %s: %w", cfg.Name, err)
		}
		shared := map[int]map[string]int{}
		for _, member := range members {
			t, err := newListedTable(s, listings, shared)
			if err != nil {
				return nil, fmt.Errorf("table %s: %w", cfg.Name, err)
			}
			if member != "" {
				t.useMember(member, len(members), len(tables))
			}
			tables = append(tables, t)
		}
	}
	for _, t := range tables {
		if err := t.link(tables); err != nil {
			return nil, fmt.Errorf("table %s: %w", t.config.Name, err)
		}
	}
	for _, t := range tables {
		for i, c := range t.columns {
			switch {
			case c.serial:
			case c.tracked:
				t.tracked = append(t.tracked, i)
			default:
				t.free = append(t.free, i)
			}
		}
	}
	return tables, nil
}

// newListedTable is newTable for the first listing, with rows that the others can take too.
func newListedTable(s Schema, listings []config.Table, shared map[int]map[string]int) (*table, error) {
	t, err := newTable(s, listings[0], shared)
	if err != nil {
		return nil, err
	}
	for _, cfg := range listings[1:] {
		other, err := newTable(s, cfg, map[int]map[string]int{})
		if err != nil {
			return nil, err
		}
		for i, theirs := range other.columns {
			ours := t.columns[i]
			if ours.mapping.Date+ours.mapping.Time+ours.mapping.Flag == "" {
				own := ours.mapping
				ours.mapping = theirs.mapping
				ours.mapping.Target = own.Target
				ours.mapping.Lookup = cmp.Or(own.Lookup, theirs.mapping.Lookup)
			}
			ours.nulls = ours.nulls && theirs.nulls
			ours.zeroDates = ours.zeroDates && theirs.zeroDates
			ours.favorites = append(ours.favorites, theirs.favorites...)
		}
		for _, u := range other.uniques {
			t.addUnique(u.columns)
		}
	}
	return t, nil
}

// newTable models one member. shared holds, by their place, the values of the MySQL indexes that span all members.
func newTable(s Schema, cfg config.Table, shared map[int]map[string]int) (*table, error) {
	t := &table{config: cfg, source: s.Source.Table(cfg.Library, cfg.Name)}
	if t.source == nil {
		return nil, fmt.Errorf("it is not in the snapshot")
	}
	t.name = delimit(t.source.Library) + "." + delimit(t.source.Name)
	t.mix = cmp.Or(retailMixes[cfg.Library+"."+cfg.Name], evenMix)
	if s.Target != nil {
		t.target = s.Target.Table(cfg.Target)
	}
	for _, source := range t.source.Columns {
		if c := t.newColumn(s, source); c.writable() {
			t.columns = append(t.columns, c)
		}
	}

	keys := t.source.Keys
	if len(cfg.Key) > 0 {
		keys = append([]catalog.Key{{Columns: cfg.Key}}, keys...)
	}
	if len(keys) == 0 && cfg.RecordNumber == "" {
		return nil, fmt.Errorf("it has no key; set key or record_number")
	}
	if len(t.columns) == 0 {
		return nil, fmt.Errorf("it has no column that can be written")
	}
	for n, key := range keys {
		var positions []int
		for _, name := range key.Columns {
			positions = append(positions, slices.IndexFunc(t.columns, func(c *column) bool { return c.isNamed(name) }))
		}
		if !slices.Contains(positions, -1) {
			t.addUnique(positions)
		} else if n == 0 && cfg.RecordNumber == "" {
			return nil, fmt.Errorf("its key %v has a column that cannot be written", key.Columns)
		}
	}
	if t.target != nil {
		t.addTargetUniques(shared)
	}
	return t, nil
}

func (t *table) addTargetUniques(shared map[int]map[string]int) {
	for n, index := range t.target.Unique {
		holds := func(name string) bool {
			return slices.ContainsFunc(index.Columns, func(column string) bool { return strings.EqualFold(column, name) })
		}
		// What is left out is the site, the member, a constant, or a column that MySQL fills.
		positions := slices.DeleteFunc(t.mappedTo(index.Columns), func(i int) bool { return i < 0 })
		if len(positions) == 0 || holds(t.config.RecordNumber) {
			continue
		}
		u := t.addUnique(positions)
		if holds(cmp.Or(t.config.MemberColumn, "member_name")) {
			continue
		}
		if shared[n] == nil {
			shared[n] = u.children
		}
		u.children = shared[n]
	}
}

func (c *column) isNamed(name string) bool { return c.Name == name || c.SystemName == name }

func (t *table) newColumn(s Schema, source catalog.Column) *column {
	c := &column{Column: source, nulls: source.Nullable, zeroDates: true, serial: source.Name == s.Serial}
	var ok bool
	if c.mapping, ok = t.config.Columns[c.Name]; !ok {
		c.mapping = t.config.Columns[c.SystemName]
	}
	c.mapping.Target = cmp.Or(c.mapping.Target, strings.ToLower(c.Name))
	if slices.ContainsFunc(t.config.Exclude, c.isNamed) {
		c.mapping.Target = ""
	}
	c.nulls = c.nulls || c.mapping.NullIf != nil
	if target := columnOf(t.target, c.mapping.Target); target != nil {
		c.nulls = c.nulls && target.Nullable
		c.zeroDates = target.Nullable
		if c.mapping.Lookup == nil {
			c.narrowTo(target.Type)
		}
	}
	if code := codeColumn(s, c); code != nil {
		c.narrowTo(code.Type)
	}
	if t.mix != evenMix {
		c.favorites = strings.Fields(retailValues[c.Name])
	}
	if len(c.favorites) == 0 {
		c.favorites = c.filterValues(t.config.Filter)
	}
	return c
}

// columnOf gives nil if there is no such table or column.
func columnOf(t *catalog.TargetTable, name string) *catalog.TargetColumn {
	for i := 0; t != nil && i < len(t.Columns); i++ {
		if strings.EqualFold(t.Columns[i].Name, name) {
			return &t.Columns[i]
		}
	}
	return nil
}

// codeColumn gives the MySQL column in which a column's lookup seeks its value, or nil.
func codeColumn(s Schema, c *column) *catalog.TargetColumn {
	if c.mapping.Lookup == nil || s.Target == nil {
		return nil
	}
	for theirs, ours := range c.mapping.Lookup.By {
		if ours == "" || c.isNamed(ours) {
			return columnOf(s.Target.Table(c.mapping.Lookup.Table), theirs)
		}
	}
	return nil
}

var (
	filterToken   = regexp.MustCompile(`'(?:[^']|'')*'|"(?:[^"]|"")*"|[\pL\d_#$@.-]+`)
	filterKeyword = regexp.MustCompile(`(?i)^(IN|IS|NOT|NULL|BETWEEN|AND|OR|LIKE)$`)
	wholeNumber   = regexp.MustCompile(`^-?\d+$`)
)

// filterValues gives the literals that follow the column in a filter and that it can hold.
func (c *column) filterValues(filter string) []string {
	if c.mapping.Date+c.mapping.Time+c.mapping.Flag != "" {
		return nil
	}
	var values []string
	ours := false
	for _, token := range filterToken.FindAllString(filter, -1) {
		switch {
		case token[0] == '\'':
			if text := strings.ReplaceAll(token[1:len(token)-1], "''", "'"); ours && c.isText() && len(text) <= c.Length {
				values = append(values, text)
			}
		case wholeNumber.MatchString(token):
			if ours && len(token) <= c.wholeDigits() {
				values = append(values, token)
			}
		case !filterKeyword.MatchString(token):
			ours = c.isNamed(config.Name(token))
		}
	}
	return values
}

// mappedTo gives the position of the source column of each MySQL column, or -1.
func (t *table) mappedTo(names []string) []int {
	var positions []int
	for _, name := range names {
		positions = append(positions, slices.IndexFunc(t.columns, func(c *column) bool { return strings.EqualFold(c.mapping.Target, name) }))
	}
	return positions
}

func (t *table) addUnique(positions []int) *unique {
	for _, u := range t.uniques {
		if slices.Equal(u.columns, positions) {
			return u
		}
	}
	t.track(positions)
	t.uniques = append(t.uniques, &unique{columns: positions, children: map[string]int{}, former: map[string]bool{}})
	return t.uniques[len(t.uniques)-1]
}

func (t *table) track(positions []int) {
	for _, i := range positions {
		c := t.columns[i]
		c.tracked, c.nulls, c.zeroDates = true, false, false
	}
}
