package expr

import (
	"slices"
	"strings"
)

// Layouts holds those of a Date and of a Time that is held as digits. The first is taken if none is named.
var Layouts = map[Kind][]string{
	Date: {"YYYYMMDD", "CYYMMDD", "YYMMDD", "MMDDYY", "DDMMYY", "MMDDYYYY", "DDMMYYYY", "YYYYDDD", "CYYDDD", "YYDDD"},
	Time: {"HHMMSS", "HHMM"},
}

var momentMethods = map[Kind]string{Date: "Date", Time: "Time", Timestamp: "Timestamp"}

// toDateOrTime takes the layout from the options, or else from the column's rule.
func (c *compiler) toDateOrTime(k Kind, v value, options []*node) value {
	usual := Layouts[k][0]
	switch {
	case len(options) > 0:
		layout := options[0].keyword()
		if !slices.Contains(Layouts[k], layout) {
			c.fail("has %s as the layout of %s; use one of %s", options[0].text, k, strings.Join(Layouts[k], ", "))
		}
		return c.fromDigits(k, v, layout)
	case v.Kind == k:
		return value{Type: v.Type, code: v.code, from: v.from}
	case v.Kind == Null:
		return null(Type{Kind: k}, v.from)
	case v.Kind == Timestamp:
		return v.then(Type{Kind: k}, momentMethods[k])
	case v.column != nil && v.column.Holds == k:
		return c.fromDigits(k, c.underRules(v), v.column.Layout)
	case v.Kind == Text:
		return c.fromText(Type{Kind: k}, v)
	case v.Kind == Number && (v.Whole >= len(usual) || v.from.isNumber() && k == Time):
		return c.fromDigits(k, v, usual)
	case v.Kind == Number:
		c.fail("makes %s of %s and it has too few digits for %s; name its layout, as in %s(%s, '%s')",
			k, v.aside(), usual, strings.ToUpper(momentMethods[k]), v.from.text, Layouts[k][1])
	default:
		c.fail("makes %s of %s; use another column", k, v)
	}
	return null(Type{Kind: k}, v.from)
}

// underRules applies what the rules of a date or time column say of blanks and of values that stand for NULL.
func (c *compiler) underRules(v value) value {
	column := v.column
	if v.Kind == Text && column.Blank != "" {
		v = c.replaced(v, literal("''"), literal(map[string]string{"zero": "'0'", "null": "NULL"}[column.Blank]))
	}
	c.Nulls = append(c.Nulls, column.NullIf...)
	for _, none := range column.NullIf {
		switch {
		case v.Kind == Text:
			v = c.replaced(v, literal("'"+strings.ReplaceAll(none, "'", "''")+"'"), literal("NULL"))
		case none != "":
			v = c.replaced(v, literal(none), literal("NULL"))
		}
	}
	return v
}

func (c *compiler) fromDigits(k Kind, v value, layout string) value {
	if v.Kind != Text {
		v = c.as(Number, v, "a layout")
		if v.Places > 0 || v.Endless {
			c.fail("makes %s of %s, which has fractional digits; write BIGINT(%[2]s)", k, v.from.text)
		}
		v = v.then(Type{Kind: Text}, "Text", plain("0"))
	}
	return v.then(Type{Kind: k, Nullable: k == Date}, "Legacy"+momentMethods[k], plain("%q", layout))
}

// fromText reads a constant at generation, unless it is only digits.
func (c *compiler) fromText(t Type, v value) value {
	if v.from.isText() && strings.Trim(v.from.word, "'0123456789") != "" {
		constant, ok := c.literalAs(t.Kind, v.from)
		if !ok {
			c.fail("makes %s of %s; write %s", t.Kind, v.from.text, spellings[t.Kind])
		}
		return constant
	}
	t.Nullable = t.Kind != Time
	return v.then(t, momentMethods[t.Kind])
}

func (c *compiler) toTimestamp(n *node, v value, options []*node) value {
	const micro = 6
	isPrecision := len(options) > 0 && (n.form == castForm || v.Kind == Timestamp && options[0].isNumber())
	if len(options) > 0 && !isPrecision {
		date := c.toDateOrTime(Date, v, nil)
		return date.then(Type{Kind: Timestamp}, "At", c.toDateOrTime(Time, c.value(options[0]), nil))
	}

	t := Type{Kind: Timestamp}
	ruled := v.column != nil && v.column.Holds == Date
	switch {
	case v.Kind == Timestamp:
		v = value{Type: v.Type, code: v.code}
	case v.Kind == Text && !ruled:
		t.Scale = max(0, min(micro, v.Length-len("2024-01-31 23:59:59.")))
		v = c.fromText(t, v)
	case v.Kind == Number && !ruled && v.Places == 0 && !v.Endless && v.Whole >= len(digitFormats[Timestamp]):
		t.Nullable = true
		v = v.then(Type{Kind: Text}, "Digits", plain("%d, 0", len(digitFormats[Timestamp]))).then(t, "Timestamp")
	default:
		midnight, _ := momentConstant(Time, "00:00:00")
		v = c.toDateOrTime(Date, v, nil).then(t, "At", midnight)
	}
	if !isPrecision {
		return v
	}
	precision := min(micro, c.wholeConstant(options[0], "the precision of "+n.word, 0, 12))
	return v.then(Type{Kind: Timestamp, Scale: precision}, "Timestamp", plain("%d", precision))
}

// field compiles YEAR, HOUR and their like.
func (c *compiler) field(n *node) value {
	layout := map[string]string{"YEAR": "YYYY", "MONTH": "MM", "DAY": "DD", "HOUR": "hh", "MINUTE": "mm", "SECOND": "ss"}[n.word]
	k := Time
	if strings.Contains(digitFormats[Date], layout) {
		k = Date
	}
	v := format(c.toDateOrTime(k, c.value(n.args[0]), nil), layout)
	return v.then(Type{Kind: Number, Bits: 32, Whole: len(layout)}, "Number")
}
