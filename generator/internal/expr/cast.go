package expr

import (
	"cmp"
	"strings"
)

var (
	integerBits = map[string]int{"SMALLINT": 16, "INT": 32, "INTEGER": 32, "BIGINT": 64}

	// formats holds the layouts for calc's Format. The empty one is the default.
	formats = map[Kind]map[string]string{
		Date:      {"": "YYYY-MM-DD", "ISO": "YYYY-MM-DD", "JIS": "YYYY-MM-DD", "USA": "MM/DD/YYYY", "EUR": "DD.MM.YYYY"},
		Time:      {"": "hh:mm:ss", "JIS": "hh:mm:ss", "ISO": "hh.mm.ss", "EUR": "hh.mm.ss"},
		Timestamp: {"": "YYYY-MM-DD-hh.mm.ss", "ISO": "YYYY-MM-DD hh:mm:ss"},
	}
	digitFormats = map[Kind]string{Date: "YYYYMMDD", Time: "hhmmss", Timestamp: "YYYYMMDDhhmmss"}
)

// cast compiles CAST, and the functions that are named for a type.
func (c *compiler) cast(n *node) value {
	v, options := c.value(n.args[0]), n.args[1:]
	most := 1
	switch n.word {
	case "SMALLINT", "INT", "INTEGER", "BIGINT":
		most = 0
		c.statedWhole(v)
		v = c.toInteger(v, integerBits[n.word])
	case "DEC", "DECIMAL", "NUMERIC", "ZONED":
		most = 2
		v = c.toDecimal(n, v, options)
	case "CHAR", "CHARACTER", "VARCHAR", "VARCHARACTER":
		v = c.toText(n, v, options)
	case "DATE", "TIME":
		v = c.toDateOrTime(momentKinds[n.word], v, options)
	case "TIMESTAMP", "DATETIME":
		v = c.toTimestamp(n, v, options)
	default:
		c.fail("casts to %s; use SMALLINT, INTEGER, BIGINT, DECIMAL, CHAR, VARCHAR, DATE, TIME or TIMESTAMP", n.word)
	}
	if len(options) > most {
		c.fail("has %s, with more sizes than %s has; correct it", n.text, n.word)
	}
	return v
}

// toNumber gives a number whose type the caller sets.
func (c *compiler) toNumber(v value) value {
	if layout := digitFormats[v.Kind]; layout != "" {
		v = format(v, layout)
	}
	switch v.Kind {
	case Text:
		return v.then(Type{Kind: Number, Whole: v.Length}, "Number")
	case Float:
		v.Type = Type{Kind: Number, Whole: MaxDigits, Nullable: v.Nullable}
	}
	return c.as(Number, v, "a cast")
}

func (c *compiler) toInteger(v value, bits int) value {
	v = c.toNumber(v)
	return v.then(Type{Kind: Number, Bits: bits, Whole: max(1, min(v.Whole, integerTypes[bits].digits))}, integerTypes[bits].method)
}

func (c *compiler) toDecimal(n *node, v value, sizes []*node) value {
	// These defaults are Db2's.
	precision, scale := 5, 0
	v = c.toNumber(v)
	if n.form == callForm {
		precision = cmp.Or(map[int]int{16: 5, 32: 11, 64: 19}[v.Bits], 15)
	}
	if len(sizes) > 0 {
		precision = c.wholeConstant(sizes[0], "the digits of "+n.word, 1, MaxDigits)
	}
	if len(sizes) > 1 {
		scale = c.wholeConstant(sizes[1], "the places of "+n.word, 0, min(precision, MaxPlaces))
	}
	return v.then(Type{Kind: Number, Whole: precision - scale, Scale: scale, Places: scale}, "Decimal", plain("%d, %d", precision, scale))
}

func (c *compiler) toText(n *node, v value, options []*node) value {
	cuts := v.Kind == Text
	switch {
	case v.Kind == Number || v.Kind == Truth:
		v = c.numberText(c.as(Number, v, n.word))
	case v.Kind >= Date && len(options) > 0 && !options[0].isNumber():
		v = c.momentText(v, options[0].keyword())
		options = nil
	case v.Kind >= Date:
		v = c.momentText(v, "")
	default:
		v = c.as(Text, v, n.word)
	}
	t := Type{Kind: Text, Length: v.Length, Fixed: !strings.HasPrefix(n.word, "VAR")}
	padded := v.padded || t.Fixed && !v.Fixed
	if len(options) > 0 {
		t.Length = c.wholeConstant(options[0], "the length of "+n.word, 1, maxLength)
		padded = v.padded && !t.Fixed
	}
	if !cuts && t.Length < v.Length {
		v = v.then(t, "Within", plain("%d", t.Length))
	}
	switch {
	case t.Fixed && (!v.Fixed || t.Length != v.Length || !cuts):
		v = v.then(t, "Char", plain("%d", t.Length))
	case t.Length < v.Length:
		v = v.then(t, "VarChar", plain("%d", t.Length))
	}
	t.Nullable = v.Nullable
	return value{Type: t, code: v.code, padded: padded}
}

func format(v value, layout string) value {
	return v.then(Type{Kind: Text, Length: len(layout), Fixed: true}, "Format", plain("%q", layout))
}

func (c *compiler) momentText(v value, name string) value {
	layout := formats[v.Kind][name]
	if layout == "" {
		c.fail("has %s as the format of %s; write ISO, or leave it out", name, v.Kind)
	}
	if v.Kind == Timestamp {
		c.Sizes = append(c.Sizes, v.Scale)
		layout += strings.TrimSuffix("."+strings.Repeat("f", v.Scale), ".")
	}
	return format(v, layout)
}
