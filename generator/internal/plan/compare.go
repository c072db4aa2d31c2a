package plan

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// A filter sees a column as the source holds it: a legacy date is its digits,
// and a flag its text. All exact numbers are compared as decimals.

func variable(c *Column) string { return "col" + c.Field }

func comparedAs(c *Column) kind {
	if c.stored == integerKind {
		return decimalKind
	}
	return c.stored
}

func (p *filterParser) nullable(c *Column) bool { return c.storedNull() || p.tested[c] }

// read is the statement that reads c into its variable.
func (p *filterParser) read(c *Column) string {
	blank := blankRules[c.rule.Blank]
	if c.rule.Date != "" {
		blank = cmp.Or(blank, blankRules["zero"])
	}
	call := blank + c.call(comparedAs(c), max(c.Length, integerDigits[c.Type]), c.Scale)
	if c.stored == textKind {
		call = fmt.Sprintf("Char(%d)", c.length())
	}
	return variable(c) + " := " + nullable(p.nullable(c), fmt.Sprintf("d.At(%d).%s", c.Position, call))
}

var (
	goOperators       = map[string]string{"=": "==", "<>": "!="}
	oppositeOperators = map[string]string{"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
)

func (p *filterParser) compare(left operand, operator string, right operand) (condition, error) {
	operator = cmp.Or(goOperators[operator], operator)
	c := cmp.Or(left.column, right.column)
	if c == nil {
		return condition{}, errors.New("compares two constants; name a column")
	}
	k, ordering := comparedAs(c), operator != "==" && operator != "!="
	switch {
	case k == bytesKind || c.is(catalog.DecFloat):
		return condition{}, fmt.Errorf("compares %s, which is %s; only IS NULL can test it", c.Name, c.Declared())
	case ordering && (k == textKind || k == boolKind):
		return condition{}, fmt.Errorf("orders %s, and the order of %s depends on the machine; use =, <> or IN", c.Name, c.Type)
	}

	var values [2]string
	var valid []expression
	for i, o := range []operand{left, right} {
		var err error
		if values[i], err = p.value(o, c); err != nil {
			return condition{}, err
		}
		if o.column != nil && p.nullable(o.column) {
			valid = append(valid, term(variable(o.column)+".Valid"))
		}
	}
	test := func(operator string) expression {
		e := term(values[0] + " " + operator + " " + values[1])
		if k == decimalKind && ordering {
			e = term(fmt.Sprintf("%s.Compare(%s) %s 0", values[0], values[1], operator))
		}
		for _, v := range valid {
			e = v.and(e)
		}
		return e
	}
	return condition{test(operator), test(oppositeOperators[operator])}, nil
}

// value is an operand in Go, for a comparison with the column c.
func (p *filterParser) value(o operand, c *Column) (string, error) {
	if o.column == nil {
		return literalFor(c, o.literal)
	}
	if comparedAs(o.column) != comparedAs(c) || o.column.is(catalog.DecFloat) {
		return "", fmt.Errorf("compares %s, which is %s, with %s, which is %s; compare like with like", c.Name, c.Declared(), o.column.Name, o.column.Declared())
	}
	v := variable(o.column)
	if p.nullable(o.column) {
		v += ".V"
	}
	switch c.stored {
	case dateKind, timeKind, timestampKind:
		return v + ".String()", nil // of a fixed width, so it sorts by time
	case floatKind:
		return o.column.widen("float64", v), nil
	}
	return v, nil
}

var db2Timestamp = regexp.MustCompile(`^(?:(\d{4}-\d\d-\d\d)[- T])?(\d\d)[.:](\d\d)[.:](\d\d)`)

// literalFor spells a filter's literal in Go, as a value of the column c.
func literalFor(c *Column, literal string) (string, error) {
	quoted := literal[0] == '\''
	text := strings.ToLower(literal)
	if quoted {
		text = strings.TrimRight(strings.ReplaceAll(literal[1:len(literal)-1], "''", "'"), " ")
	}
	truth := !quoted && truthValues[text] != ""
	iso := strings.TrimSpace(db2Timestamp.ReplaceAllString(text, "$1 $2:$3:$4"))
	civil := func(layout, canonical string) (string, bool) {
		t, err := time.Parse(layout, iso)
		return strconv.Quote(t.Format(canonical)), err == nil && quoted && t.Nanosecond()%1000 == 0
	}

	var value, want string
	var ok bool
	switch comparedAs(c) {
	case textKind:
		value, ok, want = strconv.Quote(text), quoted, "text in single quotes"
	case decimalKind:
		value, ok, want = fmt.Sprintf("value.MustDecimal(%q)", text), !quoted && !truth, "a number"
	case floatKind:
		f, err := strconv.ParseFloat(text, 64)
		value, ok, want = strconv.FormatFloat(f, 'g', -1, 64), !quoted && err == nil, "a number"
	case boolKind:
		value, ok, want = text, truth, "TRUE or FALSE"
	case dateKind:
		value, ok = civil(time.DateOnly, time.DateOnly)
		want = "a date such as '2024-01-31'"
	case timeKind:
		if value, ok = civil(time.TimeOnly, time.TimeOnly); iso == "24:00:00" {
			value, ok = strconv.Quote(iso), true
		}
		want = "a time such as '23:59:59'"
	case timestampKind:
		value, ok = civil(time.DateTime, time.DateTime+".000000")
		want = "a timestamp such as '2024-01-31 23:59:59.000000'"
	}
	if !ok {
		return "", fmt.Errorf("compares %s, which is %s, with %s; write %s", c.Name, c.Declared(), literal, want)
	}
	return value, nil
}
