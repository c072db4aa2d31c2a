package dialect

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
)

// item is a result column.
type item struct {
	expr
	name string
}

// subselect is one SELECT. It stays in parts until the types of a UNION are known.
type subselect struct {
	distinct bool
	items    []item
	rest     string // from FROM on
	scope    *scope
}

// fullselect is a finished query, whose columns are c0, c1 and so on.
type fullselect struct {
	sql   string
	items []item
	// plain is nil if the query has several branches, or DISTINCT.
	plain *plainSelect
}

func (q fullselect) enclosed() string { return "(" + q.sql + ")" }

func (s subselect) sql() string {
	parts := make([]string, len(s.items))
	for i, it := range s.items {
		parts[i] = it.collated() + " AS c" + strconv.Itoa(i)
	}
	if s.distinct {
		return "SELECT DISTINCT " + strings.Join(parts, ",") + s.rest
	}
	return "SELECT " + strings.Join(parts, ",") + s.rest
}

func (p *parser) atSubquery() bool {
	if !p.at("(") {
		return false
	}
	t := p.ahead(1)
	if t.is("(") {
		// ((SELECT ...) UNION ...) is a query, and ((SELECT ...) + 1) is not.
		after := p.tokens[t.n+1]
		return after.is("UNION") || after.is("EXCEPT") || after.is("INTERSECT")
	}
	return t.is("SELECT") || t.is("WITH") || t.is("VALUES")
}

func (p *parser) subquery() fullselect {
	p.expect("(")
	q := p.query(nil)
	p.expect(")")
	return q
}

// nest makes a query usable as one branch of another.
func (p *parser) nest(q fullselect) subselect {
	r := p.derived(q.items, nil)
	return subselect{items: r.visible(), rest: " FROM " + q.enclosed() + " AS " + r.alias}
}

// query parses a fullselect. first, if any, is told the columns of the first
// branch, which the later ones of a recursive table expression refer to.
func (p *parser) query(first func([]item)) fullselect {
	defer func(ctes []*relation, s *scope) { p.ctes, p.scope = ctes, s }(p.ctes, p.scope)
	with := p.with()
	sql := with
	branches, operators := []subselect{p.subselect()}, []string{""}
	if first != nil {
		first(branches[0].items)
	}
	for {
		op := p.choose("UNION ALL", "UNION DISTINCT", "UNION", "EXCEPT", "INTERSECT")
		if op == "" {
			break
		}
		branches, operators = append(branches, p.subselect()), append(operators, " "+strings.TrimSuffix(op, " DISTINCT")+" ")
	}
	result := branches[0]
	if len(branches) > 1 {
		result = subselect{items: p.merge(branches)}
	}
	for i, b := range branches {
		sql += operators[i] + b.sql()
	}
	tail := ""
	if p.accept("ORDER BY") {
		tail = " ORDER BY " + strings.Join(list(p, func() string { return p.sortKey(result) }), ",")
	}
	tail += p.limit()
	q := fullselect{sql: sql + tail, items: result.items}
	if result.scope != nil && !result.distinct {
		q.plain = &plainSelect{with: with, rest: result.rest, tail: tail}
	}
	return q
}

// merge brings the branches of a set operation to common types, and gives the result's columns.
func (p *parser) merge(branches []subselect) []item {
	items := make([]item, len(branches[0].items))
	for i := range items {
		column := make([]expr, len(branches))
		items[i].name = branches[0].items[i].name
		for j, b := range branches {
			if len(b.items) != len(items) {
				fail(-421, "42826", "the branches of a UNION have different numbers of columns")
			}
			column[j] = b.items[i].expr
		}
		items[i].typ = p.unify(column)
		for j, b := range branches {
			b.items[i].expr = column[j]
		}
	}
	return items
}

func (p *parser) with() string {
	if !p.accept("WITH") {
		return ""
	}
	p.accept("RECURSIVE")
	return "WITH " + strings.Join(list(p, func() string {
		name := p.name()
		var names []string
		if p.at("(") {
			names = enclosed(p, p.name)
		}
		p.expect("AS (")
		cte := &relation{}
		p.aliases++
		storage := "w" + strconv.Itoa(p.aliases)
		define := func(items []item) {
			*cte = *p.derived(items, names)
			cte.name, cte.alias = name, storage
		}
		p.ctes = append(slices.Clip(p.ctes), cte)
		q := p.query(define)
		p.expect(")")
		define(q.items)
		return storage + " AS " + q.enclosed()
	}), ",") + " "
}

func (p *parser) subselect() subselect {
	if p.at("(") {
		return p.nest(p.subquery())
	}
	if p.accept("VALUES") {
		return p.values()
	}
	p.expect("SELECT")
	s := subselect{distinct: p.choose("DISTINCT", "ALL") == "DISTINCT", scope: &scope{outer: p.scope}}
	p.scope = s.scope
	defer func() { p.scope = s.scope.outer }()

	// The select list is typed by the FROM clause, so that is read first.
	start := p.pos
	for !p.at("FROM") || p.pos > start && p.tokens[p.pos-1].is("DISTINCT") {
		if p.peek().kind == end || p.at(")") || p.at("UNION") {
			p.unexpected("FROM")
		}
		p.skip()
	}
	p.pos++
	s.rest = " FROM " + strings.Join(list(p, p.joined), ",")
	resume := p.pos
	p.pos = start
	s.items = slices.Concat(list(p, p.selectItem)...)
	p.expect("FROM")
	p.pos = resume
	if p.querying && p.MappingNulls {
		for i, it := range s.items {
			s.items[i].sql = orNull(it.sql)
			if f := it.formula(); f != nil {
				s.items[i].computed = &formula{s.items[i].sql, f.compile}
			}
		}
	}

	if p.accept("WHERE") {
		s.rest += " WHERE " + p.condition()
	}
	if p.accept("GROUP BY") {
		keys := list(p, p.expr)
		s.allowForOrdinals(keys...)
		s.rest += " GROUP BY " + join(keys, expr.collated)
	}
	if p.accept("HAVING") {
		s.rest += " HAVING " + p.condition()
	}
	return s
}

func (p *parser) values() subselect {
	rows := list(p, func() (row subselect) {
		for _, e := range members(p.expr()) {
			row.items = append(row.items, item{expr: e})
		}
		return row
	})
	s := subselect{items: p.merge(rows)}
	texts := make([]string, len(rows))
	for i, row := range rows {
		exprs := make([]expr, len(row.items))
		for j, it := range row.items {
			exprs[j] = it.expr
		}
		texts[i] = "(" + join(exprs, bare) + ")"
	}
	for i := range s.items {
		s.items[i].sql = "column" + strconv.Itoa(i+1)
	}
	s.rest = " FROM (VALUES " + strings.Join(texts, ",") + ")"
	return s
}

func (p *parser) selectItem() []item {
	qualified := p.atName() && p.ahead(1).is(".") && p.ahead(2).is("*")
	if !qualified && !p.at("*") {
		e := p.expr()
		if name := p.correlation(); name != "" {
			return []item{{e, name}}
		}
		return []item{{e, e.column}}
	}
	name := p.next().text
	if qualified {
		p.pos += 2
	}
	var items []item
	for _, r := range p.scope.relations {
		if !qualified || r.name == name {
			items = append(items, r.visible()...)
		}
	}
	if items == nil {
		fail(-5001, "42703", "column qualifier %s is undefined", name)
	}
	return items
}

// sortKey parses an ordinal, a result column's name or an expression.
func (p *parser) sortKey(s subselect) string {
	t, after, i := p.peek(), p.ahead(1), -1
	alone := after.kind != symbol || after.is(",") || after.is(")")
	switch {
	case alone && t.kind == numeral:
		if i = p.integer() - 1; i < 0 || i >= len(s.items) {
			fail(-125, "42805", "ORDER BY column number is not valid")
		}
	case alone && p.atName() && !t.is("CASE"):
		if i = slices.IndexFunc(s.items, func(it item) bool { return it.name == t.text }); i >= 0 {
			p.pos++
		}
	}
	if i >= 0 && s.scope != nil && s.items[i].rowid != "" {
		return s.items[i].rowid + p.direction(s.items[i].expr)
	}
	if i >= 0 {
		// SQLite cannot sort by what it does not compute.
		s.items[i].computed = nil
		return strconv.Itoa(i+1) + p.direction(s.items[i].expr)
	}
	if s.scope == nil {
		fail(-208, "42707", "ORDER BY names no column of the result")
	}
	p.scope = s.scope
	e := p.expr().asRowid()
	s.allowForOrdinals(e)
	return e.collated() + p.direction(e)
}

// direction parses ASC or DESC. In Db2 NULL is the highest value; where none can
// occur that goes unsaid, since SQLite would no longer read in index order.
func (p *parser) direction(e expr) string {
	order, nulls := " ASC", " NULLS LAST"
	if p.choose("ASC", "DESC") == "DESC" {
		order, nulls = " DESC", " NULLS FIRST"
	}
	if written := p.choose("NULLS FIRST", "NULLS LAST"); written != "" {
		nulls = " " + written
	}
	if e.notNull {
		return order
	}
	return order + nulls
}

func (p *parser) limit() string {
	count := func() string { return p.convert(p.sum(), bigint, data.Assign).sql }
	limit, offset := "", ""
	if p.accept("LIMIT") {
		limit = count()
	}
	if p.accept("OFFSET") {
		offset = " OFFSET " + count()
		p.accept("ROWS", "ROW")
	}
	if p.accept("FETCH FIRST", "FETCH NEXT") {
		if limit = "1"; !p.at("ROW") && !p.at("ROWS") {
			limit = count()
		}
		p.expect("ROWS ONLY", "ROW ONLY")
	}
	switch {
	case limit != "":
		// SQLite compiles a statement anew for each value of a bare marker here.
		return " LIMIT 0+" + limit + offset
	case offset != "":
		return " LIMIT -1" + offset
	}
	return ""
}
