package dialect

import (
	"slices"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
)

// Each callback costs SQLite a copy of its arguments and of its result. So where a query's result column
// is made of stored columns alone, SQLite only fetches those, and a formula computes the column from them.
// A value that cannot be computed then fails the fetch of its row.

// mostColumns is SQLite's limit on a result.
const mostColumns = 2000

// formula computes an expression outside SQLite. It holds only while the expression's text is sql.
type formula struct {
	sql     string
	compile func(*layout) compute
}

// compute gives a value from a fetched row. It may write to scratch.
type compute func(fetched, scratch []data.Value) (data.Value, error)

// layout is what a query's formulas need.
type layout struct {
	// fetched holds SQLite's result columns.
	fetched []item
	scratch int
	// mappingNulls is as in Options.
	mappingNulls bool
}

// formula gives nil if only SQLite can compute the expression.
func (e expr) formula() *formula {
	switch {
	case e.constant:
		return &formula{e.sql, func(*layout) compute {
			return func(_, _ []data.Value) (data.Value, error) { return e.value, nil }
		}}
	case e.computed != nil && e.computed.sql == e.sql:
		return e.computed
	}
	return nil
}

// fetchable marks a stored column.
func (e expr) fetchable() expr {
	stored := item{expr: e}
	e.computed = &formula{e.sql, func(l *layout) compute {
		at := slices.IndexFunc(l.fetched, func(it item) bool { return it.sql == stored.sql })
		if at < 0 {
			at = len(l.fetched)
			l.fetched = append(l.fetched, stored)
		}
		return func(fetched, _ []data.Value) (data.Value, error) { return fetched[at], nil }
	}}
	return e
}

// computedBy gives e a formula, if each of its operands has one.
func (e expr) computedBy(operands []expr, combine func(*layout, []compute) compute) expr {
	formulas := make([]*formula, len(operands))
	for i, operand := range operands {
		formulas[i] = operand.formula()
		if formulas[i] == nil {
			return e
		}
	}
	e.computed = &formula{e.sql, func(l *layout) compute {
		computes := make([]compute, len(formulas))
		for i, f := range formulas {
			computes[i] = f.compile(l)
		}
		return combine(l, computes)
	}}
	return e
}

// computedAs is computedBy for an operation that gives NULL if an operand is.
func (e expr) computedAs(f callback, operands ...expr) expr {
	return e.computedBy(operands, func(l *layout, computes []compute) compute {
		first, mappingNulls := l.scratch, l.mappingNulls
		l.scratch += len(computes)
		return func(fetched, scratch []data.Value) (v data.Value, err error) {
			args := scratch[first : first+len(computes)]
			for i, operand := range computes {
				if args[i], err = operand(fetched, scratch); err != nil {
					return nil, err
				}
			}
			if slices.Contains(args, nil) {
				return nil, nil
			}
			if v, err = f(args); mappingNulls && data.IsMappingError(err) {
				return nil, nil
			}
			return v, err
		}
	})
}

// asTruth spells a condition's outcome as SQLite does.
func asTruth(holds bool) data.Value {
	if holds {
		return int64(1)
	}
	return int64(0)
}

func computeIsNull(_ *layout, operand []compute) compute {
	return func(fetched, scratch []data.Value) (data.Value, error) {
		v, err := operand[0](fetched, scratch)
		return asTruth(v == nil), err
	}
}

// computeCase takes each condition and its result, and then the result for none.
func computeCase(_ *layout, parts []compute) compute {
	return func(fetched, scratch []data.Value) (data.Value, error) {
		for i := 0; i+1 < len(parts); i += 2 {
			holds, err := parts[i](fetched, scratch)
			if err != nil {
				return nil, err
			}
			if holds == int64(1) {
				return parts[i+1](fetched, scratch)
			}
		}
		return parts[len(parts)-1](fetched, scratch)
	}
}

func computeConcat(v []data.Value) (data.Value, error) { return v[0].(string) + v[1].(string), nil }

func computeEqualText(v []data.Value) (data.Value, error) {
	return asTruth(data.CompareText(v[0].(string), v[1].(string)) == 0), nil
}

// allowForOrdinals leaves every result column to SQLite if it may take one of the keys for a column's number.
func (s subselect) allowForOrdinals(keys ...expr) {
	if !slices.ContainsFunc(keys, func(e expr) bool { return e.constant }) {
		return
	}
	for i := range s.items {
		s.items[i].computed = nil
	}
}

// plainSelect is a query of one SELECT, in parts.
type plainSelect struct {
	// rest is as in subselect, and tail is its ORDER BY and its limit.
	with, rest, tail string
}

// Reading is the cheapest way to a query's rows. SQL takes the query's own arguments.
type Reading struct {
	SQL string
	// Fetched is the width of its rows, and Scratch the room that Result needs.
	Fetched, Scratch int
	// computes has an item for each result column: nil, if that is fetched as it is.
	computes []compute
}

// reading keeps each result column in its place, where an ORDER BY may name it.
func (p *parser) reading(q fullselect) Reading {
	whole := Reading{SQL: finish(q.sql, nil).SQL, Fetched: len(q.items), computes: make([]compute, len(q.items))}
	if q.plain == nil {
		return whole
	}
	computes := make([]compute, len(q.items))
	l := &layout{fetched: slices.Clone(q.items), mappingNulls: p.MappingNulls}
	formulas := make([]*formula, len(q.items))
	for i, it := range q.items {
		if it.column == "" && !it.constant {
			formulas[i] = it.formula()
		}
		if formulas[i] != nil {
			l.fetched[i].expr = literal(nil, data.Type{})
		}
	}
	for i, f := range formulas {
		if f != nil {
			computes[i] = f.compile(l)
		}
	}
	if len(l.fetched) > mostColumns {
		return whole
	}
	sql := q.plain.with + subselect{items: l.fetched, rest: q.plain.rest}.sql() + q.plain.tail
	return Reading{SQL: finish(sql, nil).SQL, Fetched: len(l.fetched), Scratch: l.scratch, computes: computes}
}

// Result gives a result column of a fetched row.
func (r *Reading) Result(column int, fetched, scratch []data.Value) (data.Value, error) {
	if r.computes[column] == nil {
		return fetched[column], nil
	}
	return r.computes[column](fetched, scratch)
}
