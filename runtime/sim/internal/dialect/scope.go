package dialect

import (
	"slices"
	"strconv"
	"strings"
)

// scope holds the tables whose columns an expression can name.
type scope struct {
	outer     *scope
	relations []*relation
}

// relation is a table, a table expression or a derived table in a FROM clause.
type relation struct {
	library, name string // as the statement calls it
	alias         string // in SQLite
	table         *Table // nil unless it is a real table
	columns       []Column
	outerJoined   bool
	ccsid         int // unless zero, this is of the catalog, and spells names in that CCSID
	firstSlot     int // if positive, this is a trigger's row, whose values are bound from here on
}

func (r *relation) named(library, name string) bool {
	return r.name == name && (library == "" || library == r.library)
}

func (r *relation) column(i int) expr {
	return respelled(r.stored(i), r.columns[i].Name, storedCCSID, r.ccsid)
}

func (r *relation) stored(i int) expr {
	c := r.columns[i]
	if r.firstSlot > 0 {
		return expr{sql: slot(r.firstSlot + i), typ: c.Type, bound: r.firstSlot + i}
	}
	if c.Computed != "" {
		return expr{sql: strings.ReplaceAll(c.Computed, "@", r.alias), typ: c.Type, column: c.Name}
	}
	e := expr{sql: r.alias + ".c" + strconv.Itoa(i), typ: c.Type, column: c.Name, notNull: !c.Nullable && !r.outerJoined}
	if r.table == nil || r.table.View != nil || r.table.Source != "" {
		// Reading it may be a computation, and fail.
		return e
	}
	return e.fetchable()
}

// visible gives the columns that * stands for.
func (r *relation) visible() []item {
	var items []item
	for i, c := range r.columns {
		if !c.Hidden {
			items = append(items, item{r.column(i), c.Name})
		}
	}
	return items
}

func (p *parser) newAlias() string {
	p.aliases++
	return "a" + strconv.Itoa(p.aliases)
}

// derived describes a query's result as a table, under new column names if there are any.
func (p *parser) derived(items []item, names []string) *relation {
	if names != nil && len(names) != len(items) {
		fail(-158, "42811", "the number of column names is not that of the result's columns")
	}
	r := &relation{alias: p.newAlias()}
	for i, it := range items {
		if names != nil {
			it.name = names[i]
		}
		r.columns = append(r.columns, Column{Name: it.name, Type: it.typ, Nullable: true})
	}
	return r
}

// clauseWords cannot be a correlation name without AS.
var clauseWords = strings.Fields(`FROM WHERE GROUP HAVING ORDER FETCH LIMIT OFFSET FOR WITH UNION EXCEPT INTERSECT ON USING
	JOIN INNER LEFT RIGHT FULL CROSS EXCEPTION SET OPTIMIZE WAIT SKIP USE OVERRIDING`)

// correlation parses an optional name for a table or a result column.
func (p *parser) correlation() string {
	if p.accept("AS") || p.peek().kind == delimited || p.atName() && !slices.Contains(clauseWords, p.peek().text) {
		return p.name()
	}
	return ""
}

// enter adds a real table, whose name has just been read, to the scope.
func (p *parser) enter(t *Table) *relation {
	r := &relation{library: t.Library, name: p.tokens[p.pos-1].text, alias: p.newAlias(), table: t, columns: t.Columns}
	if t.System {
		r.ccsid = p.CatalogCCSID
	}
	if p.tokens[p.pos-2].is(".") || p.tokens[p.pos-2].is("/") {
		// An alias may be in another library than its file.
		r.library = p.Own(p.tokens[p.pos-3].text)
	}
	if name := p.correlation(); name != "" {
		r.library, r.name = "", name
	}
	p.scope.relations = append(p.scope.relations, r)
	return r
}

func (p *parser) tableReference() string {
	var r *relation
	var sql string
	cte := -1
	for i, c := range p.ctes {
		if p.atName() && c.name == p.peek().text && !p.ahead(1).is(".") {
			cte = i
		}
	}
	switch {
	case cte >= 0:
		r, sql = &relation{name: p.name(), alias: p.newAlias(), columns: p.ctes[cte].columns}, p.ctes[cte].alias
		if name := p.correlation(); name != "" {
			r.name = name
		}
	case p.at("TABLE (") && (p.ahead(3).is(".") || p.ahead(3).is("/")):
		return p.tableFunction()
	case p.at("("), p.at("TABLE ("):
		p.accept("TABLE")
		q := p.subquery()
		name := p.correlation()
		var names []string
		if p.at("(") {
			names = enclosed(p, p.name)
		}
		r, sql = p.derived(q.items, names), q.enclosed()
		r.name = name
	default:
		t := p.table()
		return p.source(t) + " AS " + p.enter(t).alias
	}
	p.scope.relations = append(p.scope.relations, r)
	return sql + " AS " + r.alias
}

func (p *parser) joined() string {
	sql := p.tableReference()
	for {
		kind := p.choose("JOIN", "INNER JOIN", "LEFT JOIN", "LEFT OUTER JOIN", "RIGHT JOIN", "RIGHT OUTER JOIN", "FULL JOIN", "FULL OUTER JOIN", "CROSS JOIN")
		if kind == "" {
			return sql
		}
		sql += " " + kind + " " + p.tableReference()
		for i, r := range p.scope.relations {
			last := i == len(p.scope.relations)-1
			r.outerJoined = r.outerJoined || kind[0] == 'F' || kind[0] == 'L' && last || kind[0] == 'R' && !last
		}
		if kind != "CROSS JOIN" {
			p.expect("ON")
			sql += " ON " + p.condition()
		}
	}
}

// lookup finds a column in the innermost scope that has it.
func (p *parser) lookup(library, table, name string) (found []expr) {
	for s := p.scope; s != nil && found == nil; s = s.outer {
		for _, r := range s.relations {
			if (table != "" || r.firstSlot > 0) && !r.named(library, table) {
				continue
			}
			if i := (&Table{Columns: r.columns}).Ordinal(name); i >= 0 {
				found = append(found, r.column(i))
			}
		}
	}
	return found
}

func (p *parser) resolves(name string) bool { return p.lookup("", "", name) != nil }

func (p *parser) column() expr {
	if !p.atName() || p.at("FROM") {
		p.unexpected("an expression")
	}
	library, table, name := "", "", p.name()
	for library == "" && p.accept(".") {
		library, table, name = p.Own(table), name, p.name()
	}
	found := p.lookup(library, table, name)
	switch {
	case len(found) > 1:
		fail(-203, "42702", "name %s is ambiguous", name)
	case len(found) == 0 && table != "":
		fail(-205, "42703", "column %s not in table %s", name, table)
	case len(found) == 0:
		fail(-206, "42703", "column %s not found", name)
	}
	return found[0]
}
