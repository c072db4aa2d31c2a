package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/generator/internal/expr"
)

// An expression sees a column as the source holds it: a legacy date is its
// digits, a flag its text, and no value has been trimmed, shifted or made NULL.

// Expression is a filter or a derived column, compiled to Go.
type Expression struct {
	// Text is the expression as it was written, on one line.
	Text string

	code *expr.Code
	// used holds the columns in the order of their first use, and reader is calc's function for them.
	used   []*Column
	reader string
}

// errRefused stands for a refusal that has been reported with its column.
var errRefused = errors.New("refused")

// compileFilter has the filter's columns read.
func (t *Table) compileFilter() {
	text := strings.TrimSpace(t.config.Filter)
	if text == "" {
		return
	}
	e := &Expression{Text: OneLine(text), reader: "Require"}
	var err error
	e.code, err = expr.Condition(text, func(name string) (expr.Column, error) {
		return t.use(e, t.column(config.Name(name), "filter"))
	})
	switch {
	case errors.Is(err, errRefused):
	case err != nil:
		t.refuse("", "its filter %v", err)
	case len(e.used) == 0:
		t.refuse("", "its filter is the same for every row; name a column")
	default:
		t.Filter = e
	}
}

// use has a column read for an expression. c is nil after a refusal.
func (t *Table) use(e *Expression, c *Column) (expr.Column, error) {
	if c == nil || !t.read(c) {
		return expr.Column{}, errRefused
	}
	if !slices.Contains(e.used, c) {
		e.used = append(e.used, c)
	}
	column := expr.Column{
		Type: c.storedType(), Declared: c.Declared(), Variable: variable(c),
		Layout: c.rule.Date + c.rule.Time, Blank: c.rule.Blank,
	}
	if c.rule.Date != "" {
		column.Holds = expr.Date
	}
	if c.rule.Time != "" {
		column.Holds = expr.Time
	}
	for _, v := range c.nullValues() {
		column.NullIf = append(column.NullIf, v.text)
	}
	return column, nil
}

func variable(c *Column) string { return "col" + c.Field }

// storedType is the column's type in an expression.
func (c *Column) storedType() expr.Type {
	t := expr.Type{Kind: expr.Opaque, Nullable: c.storedNull()}
	switch c.stored {
	case textKind:
		if !c.is(catalog.DecFloat) {
			t.Kind, t.Length, t.Fixed = expr.Text, c.Length, c.isFixed()
		}
	case integerKind:
		t.Kind, t.Whole, t.Bits = expr.Number, integerDigits[c.Type], integerBits[c.Type]
	case decimalKind:
		t.Kind, t.Whole = expr.Number, max(c.Length, integerDigits[c.Type])-c.Scale
		t.Scale, t.Places = c.Scale, c.Scale
	case floatKind:
		t.Kind, t.Bits = expr.Float, c.floatBits()
	case boolKind:
		t.Kind = expr.Truth
	case dateKind:
		t.Kind = expr.Date
	case timeKind:
		t.Kind = expr.Time
	case timestampKind:
		t.Kind, t.Scale = expr.Timestamp, min(c.Scale, 6)
	}
	return t
}

// Steps are the statements ahead of Result. They need the columns to have their places in the image.
func (e *Expression) Steps() (steps []string) {
	for _, c := range e.used {
		steps = append(steps, fmt.Sprintf("%s := calc.%s(d, %d).%s", variable(c), e.reader, c.Position, e.read(c)))
	}
	return append(steps, e.code.Steps...)
}

// read is the methods of calc.Column that give c.
func (e *Expression) read(c *Column) (call string) {
	if c.storedNull() || slices.Contains(e.code.Tested, variable(c)) {
		call = "Nullable()."
	}
	switch t := c.storedType(); {
	case t.Kind == expr.Opaque:
		return call + "Bytes()"
	case t.Kind == expr.Text && t.Fixed:
		return call + fmt.Sprintf("Char(%d)", t.Length)
	case t.Kind == expr.Text:
		return call + fmt.Sprintf("VarChar(%d)", t.Length)
	case t.Kind == expr.Number:
		blank := blankRules[c.rule.Blank]
		if c.rule.Date != "" {
			blank = cmp.Or(blank, blankRules["zero"])
		}
		return call + blank + c.call(decimalKind, max(c.Length, t.Whole+t.Scale), t.Scale)
	}
	return call + c.call(c.stored, 0, c.Scale)
}

// Result is the expression in Go, and GoType its type.
func (e *Expression) Result() string { return e.code.Result }

// GoType is described with Result.
func (e *Expression) GoType() string { return e.code.GoType() }

// ReaderOf names what reads a column that does not go to MySQL.
func (t *Table) ReaderOf(c *Column) string {
	if slices.ContainsFunc(t.Derived, func(d *Column) bool { return slices.Contains(d.Expression.used, c) }) {
		return "an expression"
	}
	return "the filter"
}
