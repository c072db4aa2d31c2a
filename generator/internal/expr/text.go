package expr

import (
	"slices"
	"strconv"
)

// sides gives calc's method for each way to name a side in TRIM and STRIP.
var sides = map[string]string{
	"BOTH": "Trim", "B": "Trim", "LEADING": "TrimLeft", "L": "TrimLeft", "TRAILING": "TrimRight", "T": "TrimRight",
}

func varying(length int) Type { return Type{Kind: Text, Length: length} }

func (c *compiler) text(n *node, user string) value { return c.as(Text, c.value(n), user) }

// showingPad notes that the pad of v shows in the result.
func (c *compiler) showingPad(v value) value {
	if v.padded {
		c.Sizes = append(c.Sizes, v.Length)
	}
	return v
}

// paddedText is text for an operator or function in whose result the pad shows.
func (c *compiler) paddedText(n *node, user string) value { return c.showingPad(c.text(n, user)) }

func (v value) withPad(padded bool) value {
	v.padded = padded
	return v
}

func (c *compiler) concat(n *node) value {
	nodes := n.args
	if n.form == operatorForm {
		nodes = nil
		left := n
		for ; left.form == operatorForm && left.word == "||"; left = left.args[0] {
			nodes = append(nodes, left.args[1])
		}
		nodes = append(nodes, left)
		slices.Reverse(nodes)
	}
	t := Type{Kind: Text, Fixed: true}
	var parts []value
	for _, part := range nodes {
		v := c.text(part, n.word)
		t.Length += v.Length
		t.Fixed = t.Fixed && v.Fixed
		parts = append(parts, v)
	}
	last := len(parts) - 1
	for _, v := range parts[:last] {
		c.showingPad(v)
	}
	return across(t, "Concat", parts).withPad(parts[last].padded)
}

func (c *compiler) like(n *node) value {
	v, pattern := c.paddedText(n.args[0], "LIKE"), c.paddedText(n.args[1], "LIKE")
	escape := plain(`""`)
	if len(n.args) > 2 {
		escape = c.characters(n.args[2], "the ESCAPE", true)
	}
	return v.then(truth, "Like", pattern, escape)
}

func (c *compiler) changeCase(n *node) value {
	v := c.text(n.args[0], n.word)
	method := "Lower"
	if n.word[0] == 'U' {
		method = "Upper"
	}
	return v.then(v.Type, method).withPad(v.padded)
}

func (c *compiler) length(n *node) value {
	v := c.paddedText(n.args[0], n.word)
	return v.then(counted(v), "Length")
}

// counted is the type of a position in v.
func counted(v value) Type { return Type{Kind: Number, Bits: 32, Whole: len(strconv.Itoa(v.Length))} }

func (c *compiler) position(n *node) value {
	v, part := c.paddedText(n.args[0], n.word), c.paddedText(n.args[1], n.word)
	if n.word == "LOCATE" {
		v, part = part, v
	}
	return v.then(counted(v), "Position", part)
}

func (c *compiler) trim(n *node) value {
	v := c.text(n.args[0], n.word)
	options := n.args[1:]
	side := map[string]string{"LTRIM": "L", "RTRIM": "T", "STRIP": "B", "TRIM": "B"}[n.word]
	if n.option != "" {
		side = n.option
	}
	if n.word == "STRIP" && len(options) > 0 {
		side = options[0].keyword()
		options = options[1:]
	}
	method := sides[side]
	if method == "" {
		c.fail("has %s as the side of STRIP; write LEADING, TRAILING or BOTH", side)
	}
	blank := plain(`" "`)
	characters := blank
	if len(options) > 0 {
		characters = c.characters(options[0], "what "+n.word+" drops", n.word == "TRIM" || n.word == "STRIP")
	}
	keepsPad := method == "TrimLeft" || characters.code != blank.code
	return v.then(varying(v.Length), method, characters).withPad(v.padded && keepsPad)
}

func (c *compiler) substr(n *node) value {
	v, start := c.text(n.args[0], n.word), c.count(n.args[1], n.word)
	size := plain("%d", v.Length)
	t := varying(v.Length)
	if n.args[1].isNumber() {
		t.Length -= c.wholeConstant(n.args[1], "the start of SUBSTR in "+v.from.text, 1, v.Length+1) - 1
		t.Fixed = v.Fixed
	}
	if len(n.args) == 2 {
		return v.then(t, "SubstrFrom", start, size).withPad(v.padded)
	}
	t.Fixed = n.args[2].isNumber()
	if t.Fixed {
		t.Length = c.wholeConstant(n.args[2], "the length of SUBSTR in "+v.from.text, 0, t.Length)
	}
	return v.then(t, "Substr", start, c.count(n.args[2], n.word), size)
}

func (c *compiler) substring(n *node) value {
	v, start := c.text(n.args[0], n.word), c.count(n.args[1], n.word)
	t := varying(v.Length)
	if len(n.args) == 2 {
		return v.then(t, "SubstringFrom", start).withPad(v.padded)
	}
	if n.args[2].isNumber() {
		t.Length = min(t.Length, c.wholeConstant(n.args[2], "the length of SUBSTRING", 0, maxLength))
	}
	return v.then(t, "Substring", start, c.count(n.args[2], n.word)).withPad(v.padded)
}

// end compiles LEFT and RIGHT.
func (c *compiler) end(n *node) value {
	v := c.text(n.args[0], n.word)
	method := "Left"
	if n.word == "RIGHT" {
		method = "Right"
		c.showingPad(v)
	}
	t := varying(v.Length)
	if n.args[1].isNumber() {
		t.Length = c.wholeConstant(n.args[1], "the length of "+n.word, 0, maxLength)
	}
	return v.then(t, method, c.count(n.args[1], n.word), plain("%d", t.Length))
}

// pad compiles LPAD and RPAD.
func (c *compiler) pad(n *node) value {
	v := c.paddedText(n.args[0], n.word)
	length := c.wholeConstant(n.args[1], "the length of "+n.word, 0, maxLength)
	with := textConstant(" ")
	if len(n.args) > 2 {
		with = c.paddedText(n.args[2], n.word)
	}
	return v.then(varying(length), map[string]string{"LPAD": "PadLeft", "RPAD": "PadRight"}[n.word], plain("%d", length), with)
}

func (c *compiler) replace(n *node) value {
	v, old := c.text(n.args[0], n.word), c.paddedText(n.args[1], n.word)
	with := textConstant("")
	if len(n.args) > 2 {
		with = c.paddedText(n.args[2], n.word)
	}
	shortest := 1
	if n.args[1].isText() {
		shortest = max(1, old.Length)
	}
	if !n.args[1].isText() || slices.Contains([]byte(n.args[1].word), ' ') && with.Length > 0 {
		c.showingPad(v)
	}
	growth := min(int64(v.Length/shortest)*int64(max(0, with.Length-shortest)), maxLength+1)
	return v.then(varying(v.Length+int(growth)), "Replace", old, with).withPad(v.padded)
}
