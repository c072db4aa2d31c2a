package dialect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
)

func truth(sql string) expr { return expr{sql: "(" + sql + ")", typ: boolean} }

func (p *parser) expr() expr {
	return p.chain("OR", func() expr { return p.chain("AND", p.negation) })
}

// condition parses a search condition.
func (p *parser) condition() string { return asCondition(p.expr()) }

func asCondition(e expr) string {
	if e.typ != boolean {
		panic(syntaxError("expected a predicate"))
	}
	return e.sql
}

// descend bounds the recursion that needs no parenthesis; call its result on the way out.
func (p *parser) descend() func() {
	if p.depth++; p.depth > 4*maxNesting {
		fail(-101, "54001", "the statement is too complex")
	}
	return func() { p.depth-- }
}

// chain joins operands as a balanced tree, since SQLite limits an expression's depth.
func (p *parser) chain(op string, operand func() expr) expr {
	operands := []expr{operand()}
	for p.accept(op) {
		operands = append(operands, operand())
	}
	return balance(op, operands)
}

func balance(op string, operands []expr) expr {
	if len(operands) == 1 {
		return operands[0]
	}
	half := len(operands) / 2
	return truth(asCondition(balance(op, operands[:half])) + " " + op + " " + asCondition(balance(op, operands[half:])))
}

func (p *parser) negation() expr {
	defer p.descend()()
	if p.accept("NOT") {
		return truth("NOT " + asCondition(p.negation()))
	}
	if p.accept("EXISTS") {
		return truth("EXISTS " + p.subquery().enclosed())
	}
	return p.predicate()
}

func (p *parser) predicate() expr {
	left := p.sum()
	if op := p.choose("=", "<>", "!=", "<=", ">=", "<", ">", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"); op != "" {
		return p.compare(left, op, p.sum())
	}
	if p.accept("IS NULL") {
		return truth(left.sql+" IS NULL").computedBy([]expr{left}, computeIsNull)
	}
	if op := p.choose("IS NOT NULL", "IS TRUE", "IS NOT TRUE", "IS FALSE", "IS NOT FALSE"); op != "" {
		return truth(left.sql + " " + op)
	}
	switch op := p.choose("BETWEEN", "NOT BETWEEN", "IN", "NOT IN", "LIKE", "NOT LIKE"); strings.TrimPrefix(op, "NOT ") {
	case "BETWEEN":
		low := p.sum()
		p.expect("AND")
		e := []expr{left, low, p.sum()}
		p.comparable(e)
		return truth(e[0].collated() + " " + op + " " + e[1].sql + " AND " + e[2].sql)
	case "IN":
		return p.membership(left, op)
	case "LIKE":
		sql := p.text(left).sql + " " + op + " " + p.convert(p.sum(), varchar, data.Widen).sql
		if p.accept("ESCAPE") {
			sql += " ESCAPE " + p.text(p.sum()).sql
		}
		return truth(sql)
	}
	return left
}

// members gives the parts of a row value, or the one expression.
func members(e expr) []expr {
	if e.row != nil {
		return slices.Clone(e.row)
	}
	return []expr{e}
}

func sameWidth(a, b int) {
	if a != b {
		fail(-216, "428C4", "the number of values on each side does not match")
	}
}

func (p *parser) compare(left expr, op string, right expr) expr {
	l, r := members(left), members(right)
	sameWidth(len(l), len(r))
	for i := range l {
		pair := []expr{l[i], r[i]}
		p.comparable(pair)
		l[i], r[i] = pair[0], pair[1]
	}
	e := truth("(" + join(l, expr.collated) + ") " + op + " (" + join(r, bare) + ")")
	if op == "=" && len(l) == 1 && l[0].class() == data.Text && r[0].class() == data.Text {
		return e.computedAs(computeEqualText, l[0], r[0])
	}
	return e
}

func (p *parser) membership(left expr, op string) expr {
	if !p.atSubquery() {
		e := append([]expr{left}, enclosed(p, p.sum)...)
		p.comparable(e)
		return truth(e[0].collated() + " " + op + " (" + join(e[1:], bare) + ")")
	}
	l, inner := members(left), p.nest(p.subquery())
	sameWidth(len(l), len(inner.items))
	for i := range l {
		pair := []expr{l[i], inner.items[i].expr}
		p.comparable(pair)
		l[i], inner.items[i].expr = pair[0], pair[1]
	}
	return truth("(" + join(l, expr.collated) + ") " + op + " (" + inner.sql() + ")")
}

func (p *parser) sum() expr {
	left := p.product()
	for {
		op := p.choose("+", "-")
		if op == "" {
			return left
		}
		right := p.product()
		if left.class().Datetime() {
			left = p.shift(left, op, right)
		} else {
			left = p.arithmetic(left, op[0], right)
		}
	}
}

func (p *parser) product() expr {
	left := p.signed()
	for {
		switch op := p.choose("*", "/", "||", "CONCAT"); op {
		case "":
			return left
		case "*", "/":
			left = p.arithmetic(left, op[0], p.signed())
		default:
			left = p.concat(left, p.signed())
		}
	}
}

func (p *parser) signed() expr {
	defer p.descend()()
	switch {
	case p.at("-") && p.ahead(1).kind == numeral:
		return numberLiteral(p.next().text + p.next().text)
	case p.accept("-"):
		e := p.signed()
		if e.constant && e.value == "Infinity" {
			return literal("-Infinity", e.typ)
		}
		return p.arithmetic(literal(int64(0), data.Type{Name: "SMALLINT"}), '-', e)
	case p.accept("+"):
		return p.signed()
	}
	return p.primary()
}

// text gives e as a string, casting numbers and datetimes as Db2 does by itself.
func (p *parser) text(e expr) expr {
	if e.class().Stringy() {
		return e
	}
	return p.convert(e, varchar, data.Cast)
}

func (p *parser) concat(a, b expr) expr {
	pair := []expr{p.text(a), p.text(b)}
	length := pair[0].typ.Length + pair[1].typ.Length
	t := varying(p.unify(pair))
	if t.Length > 0 {
		t.Length = length
	}
	return expr{sql: "(" + pair[0].sql + "||" + pair[1].sql + ")", typ: t}.computedAs(computeConcat, pair...)
}

func (p *parser) arithmetic(a expr, op byte, b expr) expr {
	t := common(a.typ, b.typ)
	if t.Class() == data.Text {
		t = decfloat
	}
	if !t.Class().Number() {
		fail(-402, "42819", "an operand of %c is not a number", op)
	}
	if a.class() == data.Untyped {
		a = p.convert(a, t, data.Assign)
	}
	if b.class() == data.Untyped {
		b = p.convert(b, t, data.Assign)
	}
	switch x, y := asDecimal(a.typ), asDecimal(b.typ); {
	case t.Class() == data.Integer:
		t = common(t, integer)
	case t.Class() != data.Decimal:
	case op == '*':
		t.Length, t.Scale = min(x.Length+y.Length, 63), min(x.Scale+y.Scale, 63)
	case op == '/':
		t.Length = max(x.Length, y.Length, 31)
		t.Scale = max(t.Length-x.Length+x.Scale-y.Scale, 0)
	default:
		t.Length = min(t.Length+1, 63)
	}
	return call(fmt.Sprintf("%c %#v", op, t), t, func(v []data.Value) (data.Value, error) {
		return data.Arithmetic(op, v[0], v[1], t)
	}, a, b)
}

// shift adds or subtracts a labelled duration, whose unit comes next.
func (p *parser) shift(at expr, op string, amount expr) expr {
	unit := strings.TrimSuffix(p.peek().text, "S")
	if !slices.Contains([]string{"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", "MICROSECOND"}, unit) {
		p.unexpected("a unit such as DAYS")
	}
	p.pos++
	t := at.typ
	return call(fmt.Sprintf("%s %s %#v", op, unit, t), t, func(v []data.Value) (data.Value, error) {
		n := int(v[1].(int64))
		if op == "-" {
			n = -n
		}
		return data.AddDuration(v[0].(string), t, n, unit)
	}, at, p.convert(amount, bigint, data.Cast))
}

func (p *parser) primary() expr {
	switch t := p.peek(); {
	case t.kind == numeral:
		return numberLiteral(p.next().text)
	case t.kind == quoted:
		return stringLiteral(p.next())
	case t.kind == marker:
		p.pos++
		return expr{sql: slot(t.n + 1), bound: t.n + 1}
	case p.atSubquery():
		q := p.subquery()
		if len(q.items) != 1 {
			fail(-412, "42823", "a subselect with more than one result column is not allowed here")
		}
		return expr{sql: q.enclosed(), typ: q.items[0].typ}
	case t.is("("):
		row := enclosed(p, p.expr)
		if len(row) == 1 {
			return row[0]
		}
		return expr{sql: "(" + join(row, bare) + ")", row: row}
	case p.accept("CASE"):
		return p.caseExpr()
	case p.accept("CAST ("):
		e := p.expr()
		p.expect("AS")
		to := p.dataType()
		p.expect(")")
		return p.cast(e, to)
	case (t.is("DATE") || t.is("TIME") || t.is("TIMESTAMP")) && p.ahead(1).kind == quoted:
		p.pos++
		return p.castFunction(t.text, []expr{stringLiteral(p.next())})
	case t.kind == word && p.ahead(1).is("(") && !strings.HasPrefix(t.text, "CURRENT_"):
		return p.function()
	}
	if e, ok := p.keywordValue(); ok {
		return e
	}
	return p.column()
}

// cast is CAST. Without a CCSID of its own, the result keeps a character source's.
func (p *parser) cast(e expr, to data.Type) expr {
	if to.Class() == data.Text && to.CCSID == 0 && !to.Graphic() && !e.typ.Graphic() {
		to.CCSID = e.typ.CCSID
	}
	e = p.convert(e, to, data.Cast)
	e.column = ""
	return e
}

// keywordValue parses NULL and its like, and the special registers.
func (p *parser) keywordValue() (expr, bool) {
	now := expr{sql: slot(0), typ: timestamp}
	name := p.choose("NULL", "TRUE", "FALSE", "CURRENT TIMESTAMP", "CURRENT_TIMESTAMP", "CURRENT DATE", "CURRENT_DATE",
		"CURRENT TIME", "CURRENT_TIME", "CURRENT SERVER", "CURRENT_SERVER")
	if name == "" && p.accept("NOW ( )") {
		return now, true
	}
	if name == "" && (p.accept("QSYS2 . JOB_NAME") || p.at("JOB_NAME") && !p.resolves("JOB_NAME") && p.accept("JOB_NAME")) {
		return literal(JobNumber(p.Job)+"/"+User+"/"+p.Job, data.Type{Name: "VARCHAR", Length: 28}), true
	}
	if name == "" && !p.resolves(p.peek().text) && !p.ahead(1).is(".") {
		name = p.choose("NAN", "SNAN", "INFINITY", "INF", "USER", "SESSION_USER", "SYSTEM_USER", "CURRENT USER", "CURRENT_USER")
	}
	switch name = strings.TrimLeft(strings.TrimPrefix(name, "CURRENT"), " _"); name {
	case "":
		return expr{}, false
	case "NULL":
		return literal(nil, data.Type{}), true
	case "TRUE":
		return literal(int64(1), boolean), true
	case "FALSE":
		return literal(int64(0), boolean), true
	case "TIMESTAMP":
		if p.at("(") {
			now = p.cast(now, checkedType(data.Type{Name: name, Length: enclosed(p, p.integer)[0]}))
		}
		return now, true
	case "DATE", "TIME":
		return p.cast(now, data.Type{Name: name}), true
	case "SERVER":
		return expr{sql: ServerName, typ: data.Type{Name: "VARCHAR", Length: 18}}, true
	case "USER", "SESSION_USER", "SYSTEM_USER":
		return literal(User, varchar), true
	}
	return p.cast(literal(name, varchar), decfloat), true
}

// ServerName is the SQLite text of a site's identity.
const ServerName = "(SELECT identity FROM sim_state)"

func (p *parser) caseExpr() expr {
	var subject expr
	simple := !p.at("WHEN")
	if simple {
		subject = p.expr()
	}
	var conditions, results []expr
	for p.expect("WHEN"); ; {
		if simple {
			conditions = append(conditions, p.compare(subject, "=", p.expr()))
		} else {
			conditions = append(conditions, p.expr())
		}
		asCondition(conditions[len(conditions)-1])
		p.expect("THEN")
		if results = append(results, p.expr()); !p.accept("WHEN") {
			break
		}
	}
	otherwise := literal(nil, data.Type{})
	if p.accept("ELSE") {
		otherwise = p.expr()
	}
	p.expect("END")
	results = append(results, otherwise)
	t, sql := p.unify(results), "(CASE"
	var parts []expr
	for i, c := range conditions {
		sql += " WHEN " + c.sql + " THEN " + results[i].sql
		parts = append(parts, c, results[i])
	}
	otherwise = results[len(conditions)]
	return expr{sql: sql + " ELSE " + otherwise.sql + " END)", typ: t}.computedBy(append(parts, otherwise), computeCase)
}
