package expr

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

var (
	momentKinds = map[string]Kind{"DATE": Date, "TIME": Time, "TIMESTAMP": Timestamp}

	// spellings says how a constant of each kind is written.
	spellings = map[Kind]string{
		Text: "text in single quotes", Number: "a number", Float: "a number", Truth: "TRUE or FALSE",
		Date: "a date such as '2024-01-31'", Time: "a time such as '23:59:59'", Timestamp: "a timestamp such as '2024-01-31 23:59:59.000000'",
	}

	db2Timestamp = regexp.MustCompile(`^(?:(\d{4}-\d\d-\d\d)[- T])?(\d\d)[.:](\d\d)[.:](\d\d)`)
)

func unquote(token string) string { return strings.ReplaceAll(token[1:len(token)-1], "''", "'") }

func (n *node) isText() bool { return n.form == literalForm && isQuoted(n.word) }

func (n *node) isNumber() bool { return n.form == literalForm && numberText.MatchString(n.word) }

func (n *node) isNull() bool { return n.form == literalForm && n.word == "NULL" }

// ownKind is the kind of a literal that nothing beside it decides.
func (n *node) ownKind() Kind {
	switch {
	case n.option != "":
		return momentKinds[n.option]
	case n.isText():
		return Text
	case n.isNumber():
		return Number
	case n.isNull():
		return Null
	}
	return Truth
}

func (c *compiler) literal(n *node) value {
	v, ok := c.literalAs(n.ownKind(), n)
	if !ok {
		c.fail("has %s; write %s", n.text, spellings[n.ownKind()])
	}
	return v
}

// literalAs reads a literal as a value of a kind, and reports whether it is one.
func (c *compiler) literalAs(k Kind, n *node) (v value, ok bool) {
	switch {
	case n.isNull():
		return null(Type{Kind: k}, n), true
	case k == Text && n.isText():
		text := unquote(n.word)
		c.Texts = append(c.Texts, text)
		v, ok = textConstant(text), true
	case k == Number && n.isNumber():
		v, ok = numberConstant(n.word), true
	case k == Float && n.isNumber():
		// calc holds a float by its shortest digits.
		f, err := strconv.ParseFloat(n.word, 64)
		v, ok = numberConstant(strconv.FormatFloat(f, 'f', -1, 64)), err == nil
		v.Type = Type{Kind: Float, Bits: 64}
	case k == Truth && n.ownKind() == Truth:
		v, ok = value{Type: Type{Kind: Truth}, code: "calc.TruthOf(" + strings.ToLower(n.word) + ")"}, true
	case k >= Date && n.isText():
		v, ok = momentConstant(k, unquote(n.word))
	}
	v.from = n
	return v, ok
}

func textConstant(text string) value {
	return value{Type: Type{Kind: Text, Length: utf8.RuneCountInString(text)}, code: fmt.Sprintf("calc.TextOf(%q)", text)}
}

// numberConstant is an INTEGER or a BIGINT if it has no point and fits one.
func numberConstant(digits string) value {
	whole, fraction, _ := strings.Cut(digits, ".")
	t := Type{Kind: Number, Whole: len(strings.TrimLeft(whole, "+-0")), Scale: len(fraction), Places: len(strings.TrimRight(fraction, "0"))}
	if t.Whole+t.Scale == 0 {
		t.Whole = 1
	}
	for _, bits := range []int{64, 32} {
		if _, err := strconv.ParseInt(digits, 10, bits); err == nil {
			t.Bits = bits
		}
	}
	return value{Type: t, code: fmt.Sprintf("calc.NumberOf(%q)", digits)}
}

func momentConstant(k Kind, text string) (value, bool) {
	iso := strings.TrimSpace(db2Timestamp.ReplaceAllString(text, "$1 $2:$3:$4"))
	layout := map[Kind]string{Date: time.DateOnly, Time: time.TimeOnly, Timestamp: time.DateTime}[k]
	at, err := time.Parse(layout, iso)
	ok := err == nil && at.Nanosecond()%1000 == 0

	t := Type{Kind: k}
	switch {
	case k == Time && iso == "24:00:00":
		ok = true
	case k == Timestamp:
		iso = at.Format(layout + ".000000")
		t.Scale = len(strings.TrimRight(iso[len(layout)+1:], "0"))
	default:
		iso = at.Format(layout)
	}
	return value{Type: t, code: fmt.Sprintf("calc.MomentOf(%q)", iso)}, ok
}

// wholeConstant reads an argument that has to be known at generation.
func (c *compiler) wholeConstant(n *node, what string, low, high int) int {
	i, err := strconv.Atoi(n.word)
	if !n.isNumber() || err != nil || i < low || i > high {
		c.fail("has %s as %s; write a whole number from %d to %d", n.text, what, low, high)
		return low
	}
	return i
}

// characters reads a text constant that is an option, such as what TRIM drops.
func (c *compiler) characters(n *node, what string, onlyOne bool) value {
	if !n.isText() || onlyOne && utf8.RuneCountInString(unquote(n.word)) != 1 {
		want := map[bool]string{false: "characters", true: "one character"}[onlyOne]
		c.fail("has %s as %s; write %s in single quotes", n.text, what, want)
		return value{}
	}
	return plain("%q", unquote(n.word))
}

// keyword reads an option that is a word, with or without quotes.
func (n *node) keyword() string {
	if n.isText() {
		return strings.ToUpper(unquote(n.word))
	}
	return strings.ToUpper(n.text)
}
