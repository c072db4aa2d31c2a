package expr

import (
	"fmt"
	"math/big"
	"strings"
)

// integerTypes gives calc's cast and the digits of each size of integer.
var integerTypes = map[int]struct {
	method string
	digits int
}{16: {"SmallInt", 5}, 32: {"Integer", 10}, 64: {"BigInt", 19}}

func (c *compiler) number(n *node, user string) value { return c.as(Number, c.value(n), user) }

// count compiles a position or a length.
func (c *compiler) count(n *node, user string) value {
	v := c.number(n, user)
	if v.Places > 0 || v.Endless {
		c.fail("has %s where %s needs a whole number; write INT(%[1]s)", n.text, user)
	}
	return v
}

// bounded makes an integer that may have outgrown its type a bad row where it has.
func bounded(v value) value {
	t := integerTypes[v.Bits]
	if v.Bits == 0 || v.Whole < t.digits {
		return v
	}
	v.Whole = t.digits
	return v.then(v.Type, t.method)
}

// joined starts the type of what is worked out from two numbers. Two integers give an integer.
func joined(a, b value) Type {
	t := Type{Kind: Number, Quotient: a.Quotient || b.Quotient, Endless: a.Endless || b.Endless}
	t.Scale = max(a.Scale, b.Scale)
	t.Places = max(a.Places, b.Places)
	if a.Bits > 0 && b.Bits > 0 {
		t.Bits = max(32, a.Bits, b.Bits)
	}
	return t
}

func (c *compiler) arithmetic(n *node) value {
	a := c.number(n.args[0], n.word)
	if len(n.args) == 1 {
		if n.word == "+" {
			return a.then(a.Type, "Plus", numberConstant("0"))
		}
		t := joined(a, a)
		t.Whole = a.Whole
		return bounded(a.then(t, "Negate"))
	}
	b := c.number(n.args[1], n.word)
	t := joined(a, b)
	switch n.word {
	case "*":
		t.Whole = a.Whole + b.Whole
		t.Scale = a.Scale + b.Scale
		t.Places = max(0, a.Places+b.Places-zeros(a)-zeros(b))
		return bounded(a.then(t, "Times", b))
	case "/":
		if t.Bits > 0 {
			c.Cuts = append(c.Cuts, Division{n.text, b.from.text})
		}
		return c.divide(a, b)
	}
	t.Whole = max(a.Whole, b.Whole) + 1
	return bounded(a.then(t, map[string]string{"+": "Plus", "-": "Minus"}[n.word], b))
}

// zeros counts those that a whole constant ends with. Each takes a place off a product, as in PRICE * 100.
func zeros(v value) int {
	if !v.from.isNumber() || v.Places > 0 {
		return 0
	}
	whole, _, _ := strings.Cut(v.from.word, ".")
	return len(whole) - len(strings.TrimRight(whole, "0"))
}

// divisor gives a divisor that is a constant, or nil.
func (c *compiler) divisor(v value) *big.Rat {
	if !v.from.isNumber() {
		return nil
	}
	r, ok := new(big.Rat).SetString(v.from.word)
	if !ok || r.Sign() == 0 {
		c.fail("divides by %s; correct it", v.from.text)
		return nil
	}
	return r
}

func (c *compiler) divide(a, b value) value {
	t := joined(a, b)
	constant := c.divisor(b)
	t.Whole = a.Whole + b.Places
	if b.Endless {
		t.Whole = MaxDigits
	}
	if constant != nil && constant.IsInt() {
		t.Whole = max(1, a.Whole-(b.Whole-1))
	}
	if t.Bits > 0 {
		// As in Db2, the quotient of two integers is an integer.
		return a.then(t, "Over", b).then(t, integerTypes[t.Bits].method)
	}
	ends := false
	if constant != nil {
		var more int
		more, ends = constant.Inv(constant).FloatPrec()
		t.Places = a.Places + more
	}
	t.Quotient = true
	t.Endless = t.Endless || !ends
	t.Scale = max(t.Scale, t.Places)
	return a.then(t, "Over", b)
}

// statedWhole notes that the fraction of v, which has just been compiled, is dropped on purpose.
func (c *compiler) statedWhole(v value) {
	if last := len(c.Cuts) - 1; last >= 0 && c.Cuts[last].Text == v.from.text {
		c.Cuts = c.Cuts[:last]
	}
}

func (c *compiler) mod(n *node) value {
	a, b := c.number(n.args[0], n.word), c.number(n.args[1], n.word)
	c.divisor(b)
	t := joined(a, b)
	t.Whole = min(a.Whole, b.Whole)
	return a.then(t, "Mod", b)
}

func (c *compiler) abs(n *node) value {
	v := c.number(n.args[0], n.word)
	return bounded(v.then(v.Type, "Abs"))
}

// round compiles the functions that say how fractional digits are dropped.
func (c *compiler) round(n *node) value {
	v := c.number(n.args[0], n.word)
	places := 0
	if len(n.args) > 1 {
		places = c.wholeConstant(n.args[1], "the places of "+n.word, -MaxPlaces, MaxPlaces)
	}
	kept := max(0, places)
	t := Type{Kind: Number, Whole: v.Whole + 1, Scale: min(v.Scale, kept), Places: min(v.Places, kept), Bits: v.Bits}
	if v.Quotient {
		t.Scale, t.Places = kept, kept
	}
	switch n.word {
	case "ROUND":
		return bounded(v.then(t, "Round", plain("%d", places)))
	case "FLOOR":
		return bounded(v.then(t, "Floor"))
	case "CEIL", "CEILING":
		return bounded(v.then(t, "Ceiling"))
	}
	if places <= 0 {
		c.statedWhole(v)
	}
	t.Whole = max(1, v.Whole)
	return v.then(t, "Truncate", plain("%d", places))
}

// spelled checks that a number has a scale to be written with, and gives its precision.
func (c *compiler) spelled(v value) (precision int) {
	if v.Quotient {
		c.fail("makes text of %s, which has no fixed number of places; write ROUND(%[1]s, places)", v.from.text)
	}
	if v.Bits > 0 {
		return integerTypes[v.Bits].digits
	}
	return max(1, v.Whole+v.Scale)
}

func (c *compiler) digits(n *node) value {
	v := c.number(n.args[0], n.word)
	precision := c.spelled(v)
	c.Sizes = append(c.Sizes, precision, v.Scale)
	return v.then(Type{Kind: Text, Length: precision, Fixed: true}, "Digits", plain("%d, %d", precision, v.Scale))
}

// numberText spells a number, with room for a sign and, in a decimal, a point.
func (c *compiler) numberText(v value) value {
	length := c.spelled(v) + 1
	if v.Bits == 0 {
		length++
	}
	c.Sizes = append(c.Sizes, v.Scale)
	return v.then(Type{Kind: Text, Length: length}, "Text", plain("%d", v.Scale))
}

// Limit makes a bad row of each value with more than so many fractional digits.
func (c *Code) Limit(places int) {
	c.Result += fmt.Sprintf(".Exact(%d)", places)
	c.Scale, c.Places = places, places
	c.Endless = false
}
