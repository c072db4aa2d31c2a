package explain

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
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
		fitting[0].found.notes = fitting[0].lead.inCapitals(ctx, q.Keys)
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

// chooseIn takes the source's key in any of the tables before one of MySQL's, and of those first the named table's.
func chooseIn(ctx context.Context, tables []*table, q Question) (choice, error) {
	var first, named []*table
	for _, t := range tables {
		if f, err := t.find(ctx, q.Keys, sourceKeyOnly); err == nil && f.exists() {
			first = append(first, t)
		}
		if strings.EqualFold(t.Target.Name, q.Table) {
			named = append(named, t)
		}
	}
	c := choice{tables: tables}
	var misfit error
	for _, rank := range [][]*table{first, named, tables} {
		for _, t := range rank {
			f, err := t.find(ctx, q.Keys, anyKey)
			switch {
			case deploy.IsInvalid(err):
				misfit = cmp.Or(misfit, err)
			case err != nil:
				return c, err
			case c.lead == nil || f.exists() && !c.found.exists():
				c.lead = t
				c.found = f
			case f.exists() && f.row != c.found.row:
				c.rival = t
				c.found.notes = append(c.found.notes, "In "+t.Target.Name+", the same values name the row "+f.row+".")
			}
		}
		if c.found.exists() {
			break
		}
	}
	if c.lead == nil {
		return c, misfit
	}
	return c, nil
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
	// A key need only be unique inside a filter, so it may be another row's here.
	row, _, err := t.readRow(ctx, found.key)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(t.columnsOf(row), other.contradicts) {
		return t.unreached(other), nil
	}
	return t.explain(ctx, found, mend)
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
