package expr

import (
	"cmp"
	"slices"
)

var (
	truth = Type{Kind: Truth}

	comparingMethods = map[string]string{"=": "Equal", "<>": "NotEqual", "<": "Less", "<=": "AtMost", ">": "Greater", ">=": "AtLeast"}
)

func (c *compiler) condition(n *node) value { return c.as(Truth, c.value(n), "it") }

func (c *compiler) operator(n *node) value {
	switch n.word {
	case "AND", "OR":
		var terms []value
		for _, term := range n.args {
			terms = append(terms, c.condition(term))
		}
		return across(truth, map[string]string{"AND": "All", "OR": "Any"}[n.word], terms)
	case "NOT":
		return c.condition(n.args[0]).then(truth, "Not")
	case "IS NULL":
		return c.isNull(n.args[0])
	case "IN":
		subject := c.named(c.side(n.args[0]))
		var terms []value
		for _, item := range n.args[1:] {
			terms = append(terms, c.compare(subject, "=", c.side(item)))
		}
		return across(truth, "Any", terms)
	case "BETWEEN":
		subject := c.named(c.side(n.args[0]))
		low := c.compare(subject, ">=", c.side(n.args[1]))
		high := c.compare(subject, "<=", c.side(n.args[2]))
		return across(truth, "All", []value{low, high})
	case "LIKE":
		return c.like(n)
	case "||":
		return c.concat(n)
	case "+", "-", "*", "/":
		return c.arithmetic(n)
	}
	return c.compare(c.side(n.args[0]), n.word, c.side(n.args[1]))
}

func (c *compiler) isNull(n *node) value {
	if n.form == literalForm {
		c.fail("asks whether a constant is NULL; name a column")
	}
	v := c.value(n)
	if n.form == nameForm {
		c.Tested = append(c.Tested, v.code)
	}
	return value{Type: truth, code: v.code + ".IsNull()"}
}

// side compiles one side of a comparison. A literal waits, as the other side decides its kind.
func (c *compiler) side(n *node) value {
	if n.form == literalForm {
		return value{from: n}
	}
	return c.value(n)
}

func (c *compiler) compare(left value, operator string, right value) value {
	known, other := &left, &right
	if left.from.form == literalForm {
		known, other = other, known
	}
	ordering := operator != "=" && operator != "<>"
	switch {
	case left.from.isNull() || right.from.isNull() || known.Kind == Null:
		c.fail("compares with NULL, which is never true; use IS NULL")
	case known.from.form == literalForm:
		c.fail("compares two constants; name a column")
	case known.Kind == Opaque:
		c.fail("compares %s; only IS NULL can test it", known)
	case ordering && (known.Kind == Text || known.Kind == Truth):
		c.fail("orders %s, and the order of %s depends on the machine; use =, <> or IN", known.from.text, known.Kind)
	case other.from.form == literalForm:
		v, ok := c.literalAs(known.Kind, other.from)
		if !ok {
			c.fail("compares %s with %s; write %s", known.aside(), other.from.text, spellings[known.Kind])
		}
		*other = v
	case other.Kind != known.Kind:
		c.fail("compares %s with %s; compare like with like", known.aside(), other)
	}
	return left.then(truth, comparingMethods[operator], right)
}

func (c *compiler) choice(n *node) value {
	last := len(n.args) - 1
	var subject value
	if n.args[0] != nil {
		subject = c.named(c.side(n.args[0]))
	}
	var tests, results []value
	for pair := range slices.Chunk(n.args[1:last], 2) {
		if n.args[0] == nil {
			tests = append(tests, c.as(Truth, c.value(pair[0]), "WHEN"))
		} else {
			tests = append(tests, c.compare(subject, "=", c.side(pair[0])))
		}
		results = append(results, c.value(pair[1]))
	}
	return c.choose(tests, append(results, c.value(n.args[last])))
}

// choose gives the result of the first test that is true, or else the last result.
func (c *compiler) choose(tests, results []value) value {
	v := c.unite(results, "CASE")
	v.code = v.GoType() + "Case{}"
	for i, test := range tests {
		v.code += ".\nWhen(" + test.code + ", " + results[i].code + ")"
	}
	v.code += ".\nElse(" + results[len(tests)].code + ")"
	return v
}

func (c *compiler) coalesce(n *node) value {
	choices := c.values(n.args)
	v := c.unite(choices, n.word)
	v.Nullable = !slices.ContainsFunc(choices, func(v value) bool { return !v.Nullable })
	v.code = choices[0].code
	for _, next := range choices[1:] {
		v.code += ".IfNull(" + next.code + ")"
	}
	// It is still a date in digits after COALESCE(D, 0).
	v.column = choices[0].column.ifRuled()
	return v
}

func (column *Column) ifRuled() *Column {
	if column == nil || column.Layout == "" {
		return nil
	}
	return column
}

func (c *compiler) nullIf(n *node) value {
	return c.replaced(c.value(n.args[0]), n.args[1], literal("NULL"))
}

// replaced is v, but for one value of it that gives way to another.
func (c *compiler) replaced(v value, old, with *node) value {
	v = c.named(v)
	result := c.choose([]value{c.compare(v, "=", c.side(old))}, []value{c.value(with), v})
	result.from = &node{form: caseForm, text: v.from.text}
	result.column = v.column.ifRuled()
	return result
}

// unite brings values to one kind, and gives the type that holds them all.
func (c *compiler) unite(values []value, user string) (united value) {
	lead := leading(values)
	if lead.Kind == Null {
		c.fail("has a %s that gives only NULL; write CAST(NULL AS type)", user)
	}
	t := Type{Kind: lead.Kind, Fixed: lead.Kind == Text}
	decimal := false
	for i, v := range values {
		isNull := v.Kind == Null
		v = c.alike(lead, v, user)
		values[i] = v
		t.Nullable = t.Nullable || v.Nullable
		if isNull {
			continue
		}
		t.Fixed = t.Fixed && v.Fixed
		t.Length = max(t.Length, v.Length)
		t.Whole = max(t.Whole, v.Whole)
		t.Scale = max(t.Scale, v.Scale)
		t.Places = max(t.Places, v.Places)
		t.Bits = max(t.Bits, v.Bits)
		t.Quotient = t.Quotient || v.Quotient
		t.Endless = t.Endless || v.Endless
		decimal = decimal || v.Bits == 0
		united.padded = united.padded || v.padded
	}
	if decimal {
		t.Bits = 0
	}
	for i, v := range values {
		if t.Fixed && v.Fixed && v.Length < t.Length {
			values[i] = v.then(t, "Char", plain("%d", t.Length))
		}
	}
	united.Type = t
	return united
}

// leading gives the value whose kind the others have to take.
func leading(values []value) value {
	rank := func(v value) int {
		switch {
		case v.Kind == Null:
			return 0
		case v.Kind == Truth: // it can be a number
			return 1
		case v.from.form == literalForm && v.from.option == "": // it can be a date or a float
			return 2
		}
		return 3
	}
	return slices.MaxFunc(values, func(a, b value) int { return cmp.Compare(rank(a), rank(b)) })
}

func (c *compiler) alike(lead, v value, user string) value {
	if v.Kind == lead.Kind || v.Kind == Null || v.Kind == Truth && lead.Kind == Number {
		return c.as(lead.Kind, v, user)
	}
	if v.from.form == literalForm {
		if adapted, ok := c.literalAs(lead.Kind, v.from); ok {
			return adapted
		}
	}
	c.fail("has a %s that gives both %s and %s; make them alike, with CAST if need be", user, lead.aside(), v)
	return v
}
