package explain

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/internal/trace"
)

// choice is one row of one source table. The flags are read once, in lead, so that all of its MySQL tables are asked about that row.
type choice struct {
	tables []*table
	lead   *table
	found  found
	// rival is a table in which the flags name another row just as well, or nil.
	rival *table
}

// mayExist is false only if the source could be read, and neither side has the row.
func (c choice) mayExist() bool { return c.found.exists() || c.lead.reached.away != nil }

// choose gives the row of each source table that has one. If none has, it gives the first table whose key the flags fit.
func choose(ctx context.Context, tables []*table, q Question) ([]choice, error) {
	var fitting []choice
	var misfit error
	for _, listings := range bySource(tables) {
		c, err := chooseIn(ctx, listings, q)
		switch {
		case deploy.IsInvalid(err):
			misfit = cmp.Or(misfit, err)
		case err != nil:
			return nil, err
		default:
			fitting = append(fitting, c)
		}
	}
	existing := slices.DeleteFunc(slices.Clone(fitting), func(c choice) bool { return !c.mayExist() })
	switch {
	case len(existing) > 1 && q.Repair:
		return nil, deploy.Invalidf("%s and %s may each have such a row; name one of them with --table", existing[0].lead.Source.Name, existing[1].lead.Source.Name)
	case len(existing) == 1 && existing[0].rival != nil && q.Repair:
		return nil, deploy.Invalidf("that key names one row in %s and another in %s; name its columns, or the MySQL table", existing[0].lead.Target.Name, existing[0].rival.Target.Name)
	case len(existing) > 0:
		return existing, nil
	case len(fitting) > 0:
		fitting[0].found.notes = fitting[0].lead.nearMisses(ctx, q.Keys, fitting[0].found)
		return fitting[:1], nil
	}
	return nil, misfit
}

func bySource(tables []*table) (groups [][]*table) {
	for _, t := range tables {
		at := slices.IndexFunc(groups, func(group []*table) bool { return group[0].sourceName() == t.sourceName() })
		if at < 0 {
			groups = append(groups, []*table{t})
		} else {
			groups[at] = append(groups[at], t)
		}
	}
	return groups
}

// match is what the flags name in one table.
type match struct {
	table *table
	found found
	rank  rank
}

// rank says how well flags fit a table. The lowest wins.
type rank int

const (
	bySourceKey rank = iota
	inNamedTable
	inOtherTable
	noRowInNamedTable
	noRowInOtherTable
)

// chooseIn takes the source's key in any of the tables before one of MySQL's, and of those first the named table's.
func chooseIn(ctx context.Context, tables []*table, q Question) (choice, error) {
	var matches []match
	var misfit error
	for _, t := range tables {
		f, err := t.find(ctx, q.Keys, anyKey)
		switch {
		case deploy.IsInvalid(err):
			misfit = cmp.Or(misfit, err)
		case err != nil:
			return choice{}, err
		default:
			matches = append(matches, match{table: t, found: f})
		}
	}
	if matches == nil {
		return choice{}, misfit
	}
	if len(matches) > 1 {
		for i, m := range matches {
			matches[i].rank = m.rankFor(ctx, q)
		}
		slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.rank, b.rank) })
	}

	best := matches[0]
	c := choice{tables: tables, lead: best.table, found: best.found}
	for _, m := range matches[1:] {
		if m.rank == best.rank && m.found.exists() && !m.isRowOf(best) {
			c.rival = m.table
			c.found.notes = append(c.found.notes, "In "+m.table.Target.Name+", the same values name the row "+m.keyText()+".")
		}
	}
	return c, nil
}

func (m match) rankFor(ctx context.Context, q Question) rank {
	named := strings.EqualFold(m.table.Target.Name, q.Table)
	if !m.found.exists() {
		if named {
			return noRowInNamedTable
		}
		return noRowInOtherTable
	}
	if f, err := m.table.find(ctx, q.Keys, sourceKeyOnly); err == nil && f.exists() {
		return bySourceKey
	}
	if named {
		return inNamedTable
	}
	return inOtherTable
}

func (m match) keyText() string { return keyText(m.table.keyOf(m.found.row)) }

// isRowOf reports whether the other match's source row has this one's key.
func (m match) isRowOf(other match) bool {
	if m.keyText() == other.keyText() {
		return true
	}
	own, _ := m.table.flagsFor(m.table.outline(m.found.row))
	others, known := m.table.flagsFor(other.table.outline(other.found.row))
	return known && slices.Equal(own, others)
}

// explain gives a report for each table, in their order.
func (c choice) explain(ctx context.Context, mend bool) ([]*Report, error) {
	lead, err := c.lead.explain(ctx, c.found, mend)
	if err != nil {
		return nil, err
	}
	var reports []*Report
	for _, t := range c.tables {
		report := lead
		if t != c.lead {
			if report, err = t.explainSame(ctx, lead, mend); err != nil {
				return nil, err
			}
		}
		reports = append(reports, report)
	}
	return reports, nil
}

// explainSame explains the source row of another table's report.
func (t *table) explainSame(ctx context.Context, other *Report, mend bool) (*Report, error) {
	flags, known := t.flagsFor(other)
	if !known {
		return t.unreached(other), nil
	}
	found, err := t.find(ctx, flags, sourceKeyOnly)
	if deploy.IsInvalid(err) {
		return t.unreached(other), nil
	}
	if err != nil {
		return nil, err
	}
	if t.isAnothers(found.row, other) {
		return t.unreached(other), nil
	}
	return t.explain(ctx, found, mend)
}

// isAnothers reports whether the key led to another source row than the report's, since it need only be unique inside a filter.
// If all the rows with the key are outside the filter, the answer for one is the answer for all.
func (t *table) isAnothers(row *trace.Row, r *Report) bool {
	return !row.OneOfSeveral && slices.ContainsFunc(t.columnsOf(row), r.contradicts)
}

// contradicts reports whether a column is of the report's key, and has another value at the source.
func (r *Report) contradicts(c Column) bool {
	return c.AtSource != nil && slices.ContainsFunc(r.Columns, func(own Column) bool {
		inKey := slices.ContainsFunc(r.Key, func(part KeyPart) bool { return part.Column == own.Source })
		return inKey && own.Source == c.Source && own.AtSource != nil && *own.AtSource != *c.AtSource
	})
}

// flagsFor gives the table's key for the source row of a report, unless that does not show one of its columns.
func (t *table) flagsFor(r *Report) (flags []string, known bool) {
	cells := slices.Clone(r.Key)
	for _, c := range r.Columns {
		if c.AtSource != nil && !t.isMasked(c.Source) && !r.oneOfSeveral {
			cells = append(cells, KeyPart{c.Source, *c.AtSource})
		}
	}
	for _, column := range t.Source.KeyColumns() {
		name := t.Source.Columns[column].Name
		at := slices.IndexFunc(cells, func(part KeyPart) bool { return part.Column == name && !part.Value.Null })
		if at < 0 {
			return nil, false
		}
		flags = append(flags, name+"="+cells[at].Value.Text)
	}
	return flags, !r.foreign
}
