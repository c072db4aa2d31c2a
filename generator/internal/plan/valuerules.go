package plan

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// These are the rules decimals, trim, null_if and zone.

// isPlainText reports whether the source holds short text, which may stand for something else.
func (c *Column) isPlainText() bool {
	return c.stored == textKind && !c.isLOB() && !c.is(catalog.DecFloat)
}

func (c *Column) isWhole() bool {
	return c.stored == integerKind || c.stored == decimalKind && c.Scale == 0
}

// applyDecimals checks the rule, and changes the kind by it.
func (c *Column) applyDecimals() error {
	switch r := c.rule; {
	case r.Decimals == 0:
		return nil
	case r.Date+r.Time+r.Flag != "":
		return errors.New("has decimals beside date, time or flag; keep one")
	case !c.isPlainText() && !c.isWhole():
		return fmt.Errorf("decimals is for whole numbers and for digits in text, not %s; remove it", c.Declared())
	case r.Decimals > maxScale:
		return fmt.Errorf("decimals is %d, and MySQL holds %d fractional digits; correct it", r.Decimals, maxScale)
	case c.precision() > maxMySQLDigits:
		return fmt.Errorf("%s can hold more than MySQL's %d digits; remove decimals", c.Declared(), maxMySQLDigits)
	}
	c.kind = decimalKind
	return nil
}

func (c *Column) checkTrim() error {
	switch r := c.rule; {
	case r.Trim == "":
	case !slices.Contains([]string{"left", "right", "both"}, r.Trim):
		return fmt.Errorf("trim %q is unknown; use left, right or both", r.Trim)
	case c.stored != textKind || c.is(catalog.DecFloat):
		return fmt.Errorf("trim is for text, not %s; remove it", c.Declared())
	case c.Key > 0 && r.Trim == "both":
		return errors.New("is in the key, and trim: both cannot be undone to find the row again; use left for a right-justified key, or right for a left-justified one")
	case c.Key > 0 && r.Trim == "left" && r.Date+r.Time != "":
		return errors.New("is in the key, where the digits of a date or a time start the field; remove trim")
	}
	return nil
}

func (c *Column) trimsLeft() bool { return c.rule.Trim == "left" || c.rule.Trim == "both" }

func (c *Column) trimsRight() bool { return c.rule.Trim == "right" || c.rule.Trim == "both" }

func (c *Column) checkNullIf() error {
	switch {
	case c.rule.NullIf == nil:
		return nil
	case c.Key > 0:
		return errors.New("is in the key, which cannot be NULL; remove null_if")
	case c.stored == bytesKind || c.stored == boolKind:
		return fmt.Errorf("null_if is for text, numbers, dates and times, not %s; remove it", c.Declared())
	case len(*c.rule.NullIf) == 0:
		return errors.New("null_if lists no value; give one, or remove it")
	}
	for _, written := range *c.rule.NullIf {
		v, err := c.nullValue(written)
		if err != nil {
			return fmt.Errorf("%s cannot hold the null_if value %q; write it as the source holds it, before any other rule", c.Declared(), written)
		}
		if v.text == "" && c.rule.Blank == "zero" {
			return errors.New("blanks are zero by blank, and NULL by null_if; keep one")
		}
	}
	return nil
}

// nullValue is a value of null_if in its one spelling, and the Decoder's method that tests for it.
type nullValue struct{ method, text string }

var errNoValue = errors.New("is no value of the column")

func (c *Column) nullValue(written string) (nullValue, error) {
	text := strings.Trim(written, " ")
	number, err := value.ParseDecimal(text)
	isNumber := err == nil && !strings.Contains(text, ",")
	switch {
	case text == "":
		return nullValue{"NullIf", ""}, nil
	case c.stored == textKind:
		if !c.trimsLeft() && !c.isReadFromText() {
			text = strings.TrimRight(written, " ")
		}
		if utf8.RuneCountInString(text) > c.length() {
			return nullValue{}, errNoValue
		}
		if isNumber && (c.is(catalog.DecFloat) || c.kind != boolKind && c.isReadFromText()) {
			return nullValue{"NullIfNumber", number.String()}, nil
		}
		return nullValue{"NullIf", text}, nil
	case c.stored == floatKind:
		f, err := strconv.ParseFloat(text, c.floatBits())
		if math.IsNaN(f) || math.IsInf(f, 0) {
			err = errNoValue
		}
		return nullValue{"NullIfFloat", strconv.FormatFloat(f, 'g', -1, c.floatBits())}, err
	case c.stored == dateKind:
		day, err := value.ParseDate(text)
		return nullValue{"NullIf", day.String()}, err
	case c.stored == timeKind:
		clock, err := value.ParseTime(text)
		return nullValue{"NullIfTime", clock.String()}, err
	case c.stored == timestampKind:
		if day, err := value.ParseDate(text); err == nil {
			return nullValue{"NullIfTime", day.Midnight().String()}, nil
		}
		moment, err := value.ParseTimestamp(text)
		return nullValue{"NullIfTime", moment.String()}, err
	}
	whole, fraction, _ := strings.Cut(strings.TrimLeft(number.String(), "-0"), ".")
	if !isNumber || len(whole) > c.storedDigits()-c.Scale || len(fraction) > c.Scale {
		return nullValue{}, errNoValue
	}
	return nullValue{"NullIfNumber", number.String()}, nil
}

// isReadFromText reports whether the source's text stands for a number, a date, a time or a flag.
func (c *Column) isReadFromText() bool {
	return c.stored == textKind && (c.kind != textKind || c.isSpelled())
}

// nullValues gives the values of null_if in order, each once.
func (c *Column) nullValues() (values []nullValue) {
	if c.rule.NullIf == nil {
		return nil
	}
	for _, written := range *c.rule.NullIf {
		v, _ := c.nullValue(written) // checkNullIf has passed it
		values = append(values, v)
	}
	slices.SortFunc(values, func(a, b nullValue) int { return cmp.Or(cmp.Compare(a.method, b.method), cmp.Compare(a.text, b.text)) })
	return slices.Compact(values)
}

// nullSteps are the Decoder's steps for null_if, each with its full stop.
func (c *Column) nullSteps() (steps string) {
	arguments := map[string][]string{}
	for _, v := range c.nullValues() {
		argument := strconv.Quote(v.text)
		if v.method == "NullIfFloat" {
			argument = v.text
		}
		arguments[v.method] = append(arguments[v.method], argument)
	}
	if floats := arguments["NullIfFloat"]; floats != nil {
		arguments["NullIfFloat"] = slices.Insert(floats, 0, strconv.Itoa(c.floatBits()))
	}
	for _, method := range sortedKeys(arguments) {
		steps += method + "(" + list(arguments[method]) + ")."
	}
	return steps
}

// nullTexts spells the values of null_if for people and for the digest.
func (c *Column) nullTexts() (texts []string) {
	for _, v := range c.nullValues() {
		texts = append(texts, quoteText(v.text))
	}
	return texts
}

// checkValueRules is for the rules whose meaning depends on the MySQL column.
func (t *Table) checkValueRules() {
	t.checkZone("", t.config.Zone)
	for _, c := range slices.Concat(t.Mapped, slices.DeleteFunc(slices.Clone(t.Columns), func(c *Column) bool { return !c.excluded })) {
		c = c.Source()
		if c.kind == refusedKind {
			continue
		}
		if c.rule.Blank != "" && c.stored == textKind && !c.isReadFromText() {
			t.refuse(c.Name, "%v", c.misplacedBlank())
		}
		t.checkZone(c.Name, c.rule.Zone)
		switch {
		case c.rule.Zone == "" || c.zone != "":
		case c.kind != dateKind && c.kind != timestampKind:
			t.refuse(c.Name, "zone is for dates and timestamps, not %s; remove it", cmp.Or(c.conversion(), c.Declared()))
		default:
			t.warn(c.Name, "its zone has no effect, because only a MySQL TIMESTAMP takes one")
		}
	}
	// A group's waiver costs nothing in a table whose key does not need it.
	needs := func(c *Column) bool { return c.Target != nil && c.comparesUnlikeDb2() != "" }
	if slices.Contains(t.Group.waives, "collation") {
		t.Target.waived = slices.ContainsFunc(t.Key, needs)
	}
}

func (t *Table) checkZone(column, zone string) {
	if _, err := value.LoadZone(zone); zone != "" && err != nil {
		t.refuse(column, "zone %q is unknown; give a name such as Europe/Paris or UTC, or an offset such as +01:00", zone)
	}
}

// addValueRules adds the digest's lines for these rules, and for a conversion that a MySQL column asks for.
func (t *Table) addValueRules(add func(setting, name, value string)) {
	for _, c := range t.Mapped {
		add("mask", c.Name, c.maskName())
		c = c.Source()
		if c.rule.Decimals > 0 {
			add("decimals", c.Name, strconv.Itoa(c.rule.Decimals))
		}
		add("trim", c.Name, c.rule.Trim)
		add("null_if", c.Name, list(c.nullTexts()))
		add("zone", c.Name, c.zone)
		if c.from != noKind {
			add("into", c.Name, kindNames[c.kind])
		}
		// These two sizes show in MySQL's values, so a widening changes the rules.
		if _, places := c.digits(); c.isSpelled() && places > 0 {
			add("places in the text", c.Name, strconv.Itoa(places))
		}
		if c.IsPaddedKey() {
			add("padded length", c.Name, strconv.Itoa(c.Length))
		}
	}
}
