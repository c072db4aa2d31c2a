package ddl

import (
	"slices"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// atQuery sees AS, after the names of the columns if they are given.
func (p *parser) atQuery() bool {
	trial := *p
	trial.skipGroup()
	return trial.at("AS")
}

// pick is an item of a select list: a column under its new name, or every column.
type pick struct {
	column, name string
	all          bool
}

// fromQuery reads (names) AS (SELECT columns FROM table), the way in which SQL
// uses a field reference file. It reports false for any other query, which would
// need Db2 to type it.
func (s *schema) fromQuery(p *parser, t *table) bool {
	var names []catalog.Column
	if p.at("(") {
		p.list(func() {
			c := catalog.Column{Name: p.name()}
			if p.acceptAny("FOR COLUMN", "FOR") {
				c.SystemName = p.name()
			}
			names = append(names, c)
			p.skipTo(",", ")")
		})
	}
	var columns []catalog.Column
	if picks := p.selectList(); picks != nil {
		from := s.table(p)
		if from == nil {
			return false
		}
		if p.accept("AS") || !p.atEndOfFrom() && p.ahead(0).isName() {
			p.next() // a correlation name
		}
		if p.atEndOfFrom() && !slices.ContainsFunc(p.tokens, func(t token) bool { return t.is("UNION") }) {
			columns = from.picked(picks)
		}
		if !t.View {
			s.noteReference(from.Name, t.Name, false)
		}
	}
	if columns == nil {
		return false
	}
	if names != nil && len(names) != len(columns) {
		p.failAt(t.at, "table %s names %d columns, and its query has %d", t, len(names), len(columns))
		return false
	}
	for i, c := range names {
		columns[i].Name, columns[i].SystemName = c.Name, c.SystemName
	}
	p.skipTo("INCLUDING", "EXCLUDING", "USING TYPE")
	p.copyColumns(t, columns)
	return true
}

func (p *parser) atEndOfFrom() bool {
	return p.done() || p.atAny(")", "WHERE", "ORDER BY", "FETCH", "LIMIT", "WITH", "RCDFMT")
}

// selectList reads as far as the table's name. It gives nil if an item is not a plain column.
func (p *parser) selectList() (picks []pick) {
	if !p.acceptAny("AS ( SELECT", "AS SELECT") {
		return nil
	}
	p.acceptAny("ALL", "DISTINCT")
	for more := true; more; more = p.accept(",") {
		for p.ahead(0).isName() && p.ahead(1).is(".") { // there is one table, so a qualifier says nothing
			p.pos += 2
		}
		if p.accept("*") {
			picks = append(picks, pick{all: true})
			continue
		}
		column := p.next()
		name := column
		if p.accept("AS") || !p.at("FROM") && p.ahead(0).isName() {
			name = p.next()
		}
		if !column.isName() || !name.isName() || name.text == "" {
			return nil
		}
		picks = append(picks, pick{column: column.text, name: name.text})
	}
	if !p.accept("FROM") || !p.ahead(0).isName() || p.at("TABLE (") {
		return nil
	}
	return picks
}

// picked gives nil if a pick is no column of t, such as CURRENT DATE.
func (t *table) picked(picks []pick) (columns []catalog.Column) {
	for _, p := range picks {
		switch c := t.column(p.column); {
		case len(columns) > maxColumns: // addColumn refuses them
		case p.all:
			columns = append(columns, slices.DeleteFunc(slices.Clone(t.Columns), func(c catalog.Column) bool { return c.Hidden })...)
		case c == nil:
			return nil
		default:
			copied := *c
			if p.name != p.column {
				copied.Name, copied.SystemName = p.name, ""
			}
			columns = append(columns, copied)
		}
	}
	return columns
}
