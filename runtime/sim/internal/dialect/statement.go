package dialect

import (
	"slices"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
)

func (p *parser) statement() *Statement {
	var s *Statement
	switch {
	case p.accept("INSERT INTO"):
		s = p.insert()
	case p.accept("UPDATE"):
		s = p.update()
	case p.accept("DELETE FROM"):
		s = &Statement{Kind: Delete, Table: p.target()}
		p.affected(s, p.enter(s.Table), nil)
	case p.accept("TRUNCATE TABLE", "TRUNCATE"):
		s = &Statement{Kind: Truncate, Table: p.target()}
		for option := "-"; option != ""; s.IgnoreTriggers = s.IgnoreTriggers || option == "IGNORE DELETE TRIGGERS" {
			option = p.choose("DROP STORAGE", "REUSE STORAGE", "IGNORE DELETE TRIGGERS", "RESTRICT WHEN DELETE TRIGGERS", "CONTINUE IDENTITY", "IMMEDIATE")
		}
	case p.accept("COMMIT"):
		p.accept("WORK")
		p.accept("HOLD")
		return &Statement{Kind: Commit}
	case p.Operator && (p.at("BEGIN") || p.at("START") || p.at("SET TRANSACTION") || p.at("ROLLBACK") || p.at("SAVEPOINT") || p.at("RELEASE")):
		return p.transaction()
	case p.accept("CALL"):
		return p.command()
	case p.accept("LABEL ON"):
		return p.describe(false)
	case p.accept("COMMENT ON"):
		return p.describe(true)
	case p.accept("GRANT", "REVOKE", "LOCK TABLE"):
		return p.ignore()
	case p.accept("SET SCHEMA", "SET CURRENT SCHEMA"):
		if p.accept("="); p.peek().kind == quoted {
			return &Statement{Kind: SetLibrary, Name: p.next().text}
		}
		return &Statement{Kind: SetLibrary, Name: p.name()}
	case p.accept("CREATE ALIAS"):
		return p.createAlias(false)
	case p.accept("CREATE OR REPLACE ALIAS"):
		return p.createAlias(true)
	case p.accept("DROP ALIAS"):
		return p.dropAlias()
	case p.at("CREATE"), p.at("ALTER"), p.at("DROP"):
		return p.definition()
	case p.Operator && p.at("SELECT") && p.endsWith("FOR UPDATE"):
		s = p.forUpdate()
	case p.at("SELECT"), p.at("WITH"), p.at("VALUES"), p.at("("):
		p.querying = true
		q := p.query(nil)
		s = &Statement{Kind: Select, Query: finish(q.sql, q.items)}
		s.Query.Reading = p.reading(q)
	default:
		p.unexpected("SELECT, INSERT, UPDATE, DELETE, TRUNCATE, CREATE, ALTER or DROP")
	}
	p.closingClauses(s)
	return s
}

// closingClauses drops what concerns only plans, and the locks that meetLocks has seen to.
func (p *parser) closingClauses(s *Statement) {
	p.accept("FOR READ ONLY", "FOR FETCH ONLY")
	if p.accept("OPTIMIZE FOR") {
		p.next()
		p.expect("ROWS", "ROW")
	}
	level := p.choose("WITH NC", "WITH NONE", "WITH UR", "WITH CS", "WITH RS", "WITH RR")
	s.NoCommit = level == "WITH NC" || level == "WITH NONE"
	p.accept("WAIT FOR OUTCOME", "USE CURRENTLY COMMITTED", "SKIP LOCKED DATA")
}

// target parses the name of the table whose rows a statement changes.
func (p *parser) target() *Table { return p.changed(notSystem(p.table())) }

// targetFile parses the name of the table whose definition a statement changes.
func (p *parser) targetFile() *Table { return p.changed(p.wholeFile()) }

func (p *parser) changed(t *Table) *Table {
	if t.View != nil {
		fail(-150, "42807", "view %s is read-only", t)
	}
	p.scope = &scope{outer: p.transition}
	return t
}

func notSystem(t *Table) *Table {
	if t.System {
		fail(-607, "42832", "operation not allowed on system table %s", t)
	}
	return t
}

func (p *parser) ordinal(t *Table) int {
	name := p.name()
	if p.accept(".") {
		name = p.name()
	}
	i := t.Ordinal(name)
	if i < 0 {
		fail(-205, "42703", "column %s not in table %s", name, t)
	}
	return i
}

func noRepeats(t *Table, ordinals []int) {
	for i, n := range ordinals {
		if slices.Contains(ordinals[:i], n) {
			fail(-121, "42701", "column %s is assigned twice", t.Columns[n].Name)
		}
	}
}

// assigned parses a value for a column, or DEFAULT, for which it gives nil.
func (p *parser) assigned(c Column) *expr {
	if p.accept("DEFAULT") {
		return nil
	}
	// A number with an exponent keeps its digits on its way to an exact column.
	if t, after := p.peek(), p.ahead(1); t.kind == numeral && c.Type.Class() == data.DecFloat && (after.is(",") || after.is(")")) {
		return new(literal(p.next().text, varchar))
	}
	e := p.expr()
	if e.class() == data.Untyped {
		e = p.convert(e, c.Type, data.Assign)
	}
	return &e
}

func (p *parser) insert() *Statement {
	t := p.target()
	s := &Statement{Kind: Insert, Table: t}
	if p.at("(") && !p.atSubquery() {
		s.Targets = enclosed(p, func() int { return p.ordinal(t) })
		noRepeats(t, s.Targets)
	} else {
		for i, c := range t.Columns {
			if !c.Hidden {
				s.Targets = append(s.Targets, i)
			}
		}
	}
	p.accept("OVERRIDING SYSTEM VALUE")
	if p.accept("VALUES") {
		s.Rows = list(p, func() []Cell { return p.valuesRow(s) })
		return s
	}
	q := p.query(nil)
	s.Query = finish(q.sql, q.items)
	if len(q.items) != len(s.Targets) {
		wrongCount(s)
	}
	return s
}

func wrongCount(s *Statement) {
	fail(-117, "42802", "the statement must give %d values for each row of %s", len(s.Targets), s.Table)
}

func (p *parser) valuesRow(s *Statement) []Cell {
	n := 0
	cell := func() Cell {
		if n++; n > len(s.Targets) {
			wrongCount(s)
		}
		switch e := p.assigned(s.Table.Columns[s.Targets[n-1]]); {
		case e == nil:
			return Cell{Default: true}
		case e.constant, e.bound > 0:
			return Cell{Value: e.value, Bound: e.bound, Type: e.typ}
		default:
			return Cell{Query: finish("SELECT "+e.sql, nil), Type: e.typ}
		}
	}
	var row []Cell
	if p.at("(") {
		row = enclosed(p, cell)
	} else {
		row = []Cell{cell()}
	}
	if n != len(s.Targets) {
		wrongCount(s)
	}
	return row
}

func (p *parser) update() *Statement {
	t := p.target()
	s := &Statement{Kind: Update, Table: t}
	r := p.enter(t)
	p.accept("OVERRIDING SYSTEM VALUE")
	p.expect("SET")
	var values []item
	assign := func(ordinal int) {
		if e := p.assigned(t.Columns[ordinal]); e == nil {
			s.Defaults = append(s.Defaults, ordinal)
		} else {
			s.Targets, values = append(s.Targets, ordinal), append(values, item{expr: *e})
		}
	}
	for more := true; more; more = p.accept(",") {
		if !p.at("(") {
			ordinal := p.ordinal(t)
			p.expect("=")
			assign(ordinal)
			continue
		}
		before := "= ("
		for _, ordinal := range enclosed(p, func() int { return p.ordinal(t) }) {
			p.expect(before)
			assign(ordinal)
			before = ","
		}
		p.expect(")")
	}
	noRepeats(t, slices.Concat(s.Targets, s.Defaults))
	p.affected(s, r, values)
	return s
}

// affected parses the WHERE clause of an UPDATE or a DELETE, and makes the query that finds its rows.
func (p *parser) affected(s *Statement, r *relation, values []item) {
	found := subselect{items: []item{{expr: expr{sql: r.alias + ".rowid", typ: bigint}}}, rest: " FROM " + s.Table.Storage() + " AS " + r.alias}
	if s.Kind == Update || p.Operator || s.Table.Triggers != nil || s.Table.Journal != "" {
		for i := range r.columns {
			found.items = append(found.items, item{expr: r.column(i)})
		}
	}
	found.items = append(found.items, values...)
	if p.accept("WHERE") {
		found.rest += " WHERE " + p.condition()
	}
	s.Query = finish(found.sql(), found.items)
}
