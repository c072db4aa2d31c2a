package dialect

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
)

// function parses a call of a built-in function.
func (p *parser) function() expr {
	name := p.next().text
	p.expect("(")
	switch name {
	case "RRN":
		return p.rrn()
	case "TRIM":
		return p.trimCall()
	case "COUNT", "COUNT_BIG", "SUM", "AVG", "MIN", "MAX", "ROW_NUMBER", "RANK", "DENSE_RANK", "LAG", "LEAD", "FIRST_VALUE", "LAST_VALUE":
		return p.aggregate(name)
	}
	args := []expr{p.expr()}
	// Datetimes are stored in the ISO format, which CHAR gives anyway.
	if name != "CHAR" && name != "VARCHAR" || !args[0].class().Datetime() || !p.accept(", ISO") {
		for p.accept(",") {
			args = append(args, p.expr())
		}
	}
	p.expect(")")
	switch name {
	case "COALESCE", "IFNULL", "VALUE", "NVL":
		arity(name, args, 2, 127)
		t := p.unify(args)
		return expr{sql: "coalesce(" + join(args, bare) + ")", typ: t}
	case "NULLIF", "LEAST", "GREATEST":
		arity(name, args, 2, 127)
		t := p.unify(args)
		return expr{sql: map[string]string{"NULLIF": "nullif(", "LEAST": "min(", "GREATEST": "max("}[name] + join(args, expr.collated) + ")", typ: t}
	case "CONCAT":
		arity(name, args, 2, 2)
		return p.concat(args[0], args[1])
	case "MOD":
		arity(name, args, 2, 2)
		return p.arithmetic(args[0], '%', args[1])
	}
	if args[0].bound > 0 && args[0].class() == data.Untyped {
		fail(-418, "42610", "a parameter marker in %s has no type: write CAST(? AS type)", name)
	}
	if _, isType := defaultLengths[cmp.Or(typeSynonyms[name], name)]; isType {
		return p.castFunction(cmp.Or(typeSynonyms[name], name), args)
	}
	return p.scalar(name, args)
}

func arity(name string, args []expr, least, most int) {
	if len(args) < least || len(args) > most {
		fail(-170, "42605", "the number of arguments of %s is not valid", name)
	}
}

// castFunction is a function that is named after its result's type: DATE(x), DECIMAL(x, 7, 2).
func (p *parser) castFunction(name string, args []expr) expr {
	arity(name, args, 1, 3)
	e, t := args[0], data.Type{Name: name, Length: defaultLengths[name]}
	if name == "TIMESTAMP" && len(args) == 2 && args[1].class() != data.Integer {
		day, clock := p.cast(e, data.Type{Name: "DATE"}), p.cast(args[1], data.Type{Name: "TIME"})
		return p.cast(expr{sql: "(" + day.sql + "||'-'||" + clock.sql + ")", typ: varchar}, timestamp)
	}
	if len(args) == 1 {
		switch text, _ := e.value.(string); {
		case t.Class().Stringy():
			t = varying(data.Type{Name: name})
			if width, ok := map[string]int{"SMALLINT": 6, "INTEGER": 11, "BIGINT": 20, "DECIMAL": e.typ.Length + 2, "NUMERIC": e.typ.Length + 2}[e.typ.Name]; ok && name == "CHAR" {
				t = data.Type{Name: name, Length: width}
			}
			return p.cast(e, t)
		case t.Class() == data.Decimal:
			t.Length = max(15, asDecimal(e.typ).Length)
		case name == "TIMESTAMP" && e.class() == data.Text && len(text) > 26:
			t.Length = 12
		}
	}
	for i, size := range []*int{&t.Length, &t.Scale}[:len(args)-1] {
		n, ok := args[i+1].value.(int64)
		if !ok || n < 0 {
			fail(-171, "42815", "argument %d of %s must be an integer constant", i+2, name)
		}
		*size = int(n)
	}
	return p.cast(e, checkedType(t))
}

func (p *parser) trimCall() expr {
	name := "TRIM"
	switch p.choose("LEADING", "TRAILING", "BOTH") {
	case "LEADING":
		name = "LTRIM"
	case "TRAILING":
		name = "RTRIM"
	}
	p.accept("FROM")
	args := []expr{p.expr()}
	if p.accept("FROM") {
		args = []expr{p.expr(), args[0]}
	}
	p.expect(")")
	return p.scalar(name, args)
}

// datetimeFields gives each field's place in a stored timestamp.
var datetimeFields = map[string][2]int{
	"YEAR": {1, 4}, "MONTH": {6, 2}, "DAY": {9, 2}, "HOUR": {12, 2}, "MINUTE": {15, 2}, "SECOND": {18, 2}, "MICROSECOND": {21, 6},
}

func (p *parser) scalar(name string, args []expr) expr {
	e := args[0]
	from := e.typ
	key := fmt.Sprintf("%s %#v", name, from)
	if field, ok := datetimeFields[name]; ok {
		if e.class() == data.Time {
			field[0] -= 11
		} else {
			e = p.cast(e, timestamp)
		}
		return expr{sql: fmt.Sprintf("CAST(substr(%s,%d,%d) AS INTEGER)", e.sql, field[0], field[1]), typ: integer}
	}
	switch name {
	case "HEX":
		arity(name, args, 1, 1)
		return call(key, varchar, func(v []data.Value) (data.Value, error) { return data.Hex(v[0], from), nil }, e)
	case "ABS":
		zero := literal(int64(0), integer)
		return expr{sql: "iif(" + p.compare(e, "<", zero).sql + "," + p.arithmetic(zero, '-', e).sql + "," + e.sql + ")", typ: from}
	case "DIGITS":
		t := asDecimal(from)
		if t.Name = "NUMERIC"; from.Name == "INTEGER" {
			t.Length = 10
		}
		return call(key, data.Type{Name: "CHAR", Length: t.Length}, func(v []data.Value) (data.Value, error) {
			digits := strings.TrimLeft(strings.NewReplacer("-", "", ".", "").Replace(v[0].(string)), "0")
			return strings.Repeat("0", t.Length-len(digits)) + digits, nil
		}, p.convert(e, t, data.Cast))
	case "LENGTH", "OCTET_LENGTH", "CHARACTER_LENGTH", "CHAR_LENGTH":
		arity(name, args, 1, 1)
		return call(key, integer, func(v []data.Value) (data.Value, error) { return int64(length(name, v[0], from)), nil }, e)
	}
	return p.stringFunction(name, p.text(e), args[1:])
}

func length(function string, v data.Value, t data.Type) int {
	s, _ := v.(string)
	if !t.Class().Stringy() {
		return t.Size()
	}
	if strings.HasPrefix(function, "CHAR") && t.Class() == data.Text {
		return utf8.RuneCountInString(s)
	}
	n := t.Units(s)
	if function == "OCTET_LENGTH" && t.Graphic() {
		return 2 * n
	}
	return n
}

var errSubstring = data.Errorf(-138, "22011", "an argument of a substring function is not valid")

func (p *parser) stringFunction(name string, s expr, rest []expr) expr {
	t := varying(s.typ)
	key, unbounded := fmt.Sprintf("%s %#v", name, t), t
	unbounded.Length = 0
	if trim, ok := map[string]func(string, string) string{"TRIM": strings.Trim, "STRIP": strings.Trim, "LTRIM": strings.TrimLeft, "RTRIM": strings.TrimRight}[name]; ok {
		arity(name, rest, 0, 1)
		if len(rest) == 0 && t.Class() == data.Text && name != "STRIP" {
			blanks := func(v []data.Value) (data.Value, error) { return trim(v[0].(string), " "), nil }
			return expr{sql: name + "(" + s.sql + ")", typ: t}.computedAs(blanks, s)
		}
		return call(key, t, func(v []data.Value) (data.Value, error) { return trim(v[0].(string), v[1].(string)), nil },
			s, p.convert(append(rest, literal(t.Pad(), t))[0], t, data.Widen))
	}
	if fold, ok := map[string]func(string) string{"UPPER": strings.ToUpper, "UCASE": strings.ToUpper, "LOWER": strings.ToLower, "LCASE": strings.ToLower}[name]; ok && t.Class() == data.Text {
		return call(key, t, func(v []data.Value) (data.Value, error) { return fold(v[0].(string)), nil }, s)
	}
	count := func(i int) expr { return p.convert(rest[i], bigint, data.Cast) }
	switch name {
	case "SUBSTR", "SUBSTRING":
		arity(name, rest, 1, 2)
		if len(rest) == 1 {
			return call(key, t, func(v []data.Value) (data.Value, error) { return substring(t, v) }, s, count(0))
		}
		return call(key, unbounded, func(v []data.Value) (data.Value, error) { return substring(t, v) }, s, count(0), count(1))
	case "LEFT", "RIGHT", "REPEAT":
		arity(name, rest, 1, 1)
		return call(key, unbounded, func(v []data.Value) (data.Value, error) { return measured(name, t, v[0].(string), int(v[1].(int64))) }, s, count(0))
	case "LPAD", "RPAD":
		arity(name, rest, 1, 2)
		return call(key, unbounded, func(v []data.Value) (data.Value, error) {
			width := int(v[1].(int64))
			if width < 0 || width > maxLengths["VARCHAR"] {
				return nil, errSubstring
			}
			text, n := t.Cut(v[0].(string), width)
			fill, _ := t.Cut(strings.Repeat(v[2].(string), width-n), width-n)
			if name == "LPAD" {
				return fill + text, nil
			}
			return text + fill, nil
		}, s, count(0), p.text(append(rest, literal(t.Pad(), t))[1]))
	case "REPLACE":
		arity(name, rest, 2, 2)
		return expr{sql: "replace(" + s.sql + "," + p.text(rest[0]).sql + "," + p.text(rest[1]).sql + ")", typ: unbounded}
	case "TRANSLATE":
		arity(name, rest, 2, 3)
		return call(key, t, func(v []data.Value) (data.Value, error) {
			return translate(v[0].(string), v[1].(string), v[2].(string), v[3].(string)), nil
		}, s, p.text(rest[0]), p.text(rest[1]), p.text(append(rest, literal(" ", varchar))[2]))
	case "LOCATE":
		arity(name, rest, 1, 1)
		return expr{sql: "instr(" + p.text(rest[0]).sql + "," + s.sql + ")", typ: integer}
	case "CHR":
		return expr{sql: "char(" + s.sql + ")", typ: varchar}
	}
	panic(data.Errorf(-204, "42704", "function %s not found", name))
}

// translate is TRANSLATE: each character that is in from becomes the one at its place in to, or else pad.
func translate(s, to, from, pad string) string {
	return strings.Map(func(r rune) rune {
		at := strings.IndexRune(from, r)
		if at < 0 {
			return r
		}
		place := utf8.RuneCountInString(from[:at])
		for _, other := range to {
			if place == 0 {
				return other
			}
			place--
		}
		r, _ = utf8.DecodeRuneInString(pad)
		return r
	}, s)
}

// substring is SUBSTR, which pads a result that reaches past the value's end.
func substring(t data.Type, v []data.Value) (data.Value, error) {
	s, start := v[0].(string), int(v[1].(int64))
	if start < 1 {
		return nil, errSubstring
	}
	head, _ := t.Cut(s, start-1)
	if len(v) == 2 {
		return s[len(head):], nil
	}
	want := int(v[2].(int64))
	if want < 0 || want > 1<<30 {
		return nil, errSubstring
	}
	s, n := t.Cut(s[len(head):], want)
	return s + strings.Repeat(t.Pad(), want-n), nil
}

// measured computes the functions of a string and a count.
func measured(name string, t data.Type, s string, n int) (data.Value, error) {
	if n < 0 || n > 1<<30 || name == "REPEAT" && n*len(s) > 1<<30 {
		return nil, errSubstring
	}
	if name == "REPEAT" {
		return strings.Repeat(s, n), nil
	}
	start := 1
	if have := t.Units(s); name == "RIGHT" && have > n {
		start += have - n
	}
	return substring(t, []data.Value{s, int64(start), int64(n)})
}

// aggregate parses an aggregate or a window function, after its "(".
func (p *parser) aggregate(name string) expr {
	quantifier := p.choose("DISTINCT", "ALL") + " "
	var args []expr
	if !p.accept("*") && !p.at(")") {
		args = list(p, p.expr)
	}
	p.expect(")")
	over := p.window()
	apply := func(function string, t data.Type) expr {
		return expr{sql: "(" + function + "(" + quantifier + join(args, expr.collated) + ")" + over + ")", typ: t}
	}
	switch name {
	case "COUNT", "COUNT_BIG":
		return apply("count", bigint)
	case "ROW_NUMBER", "RANK", "DENSE_RANK":
		return apply(name, bigint)
	case "MIN", "MAX":
		arity(name, args, 1, 127)
		return apply(name, p.unify(args))
	}
	arity(name, args, 1, 3)
	t := args[0].typ
	if name != "SUM" && name != "AVG" {
		if len(args) == 3 {
			args[2] = p.convert(args[2], t, data.Cast)
		}
		return apply(name, t)
	}
	var total expr
	switch t.Class() {
	case data.Integer:
		total = apply("sum", bigint)
	case data.Float:
		total = apply("sum", double)
	case data.Decimal, data.DecFloat:
		if t.Class() == data.Decimal {
			t = data.Type{Name: "DECIMAL", Length: max(t.Length, 31), Scale: t.Scale}
		}
		total = p.convert(apply("db2_sum", varchar), t, data.Cast)
	default:
		fail(-171, "42815", "the argument of %s is not a number", name)
	}
	if name == "AVG" {
		return p.arithmetic(total, '/', apply("count", bigint))
	}
	return total
}

// window parses an OVER clause, if one comes next.
func (p *parser) window() string {
	if !p.accept("OVER (") {
		return ""
	}
	sql := " OVER ("
	if p.accept("PARTITION BY") {
		sql += "PARTITION BY " + join(list(p, p.expr), expr.collated)
	}
	if p.accept("ORDER BY") {
		sql += " ORDER BY " + strings.Join(list(p, func() string {
			e := p.expr()
			return e.collated() + p.direction(e)
		}), ",")
	}
	if p.at("ROWS") || p.at("RANGE") {
		for p.peek().kind == word || p.peek().kind == numeral {
			sql += " " + p.next().text
		}
	}
	p.expect(")")
	return sql + ")"
}
