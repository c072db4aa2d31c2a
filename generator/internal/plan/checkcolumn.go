package plan

import (
	"cmp"
	"fmt"
	"strings"
)

// checkColumn suits c to its existing MySQL column. It warns of the values that will
// be bad rows, and refuses a column that could change a value or take none.
func (t *Table) checkColumn(c *Column) {
	g, have := t.Target, c.Target
	is := fmt.Sprintf("is %s, and MySQL's %s.%s, %s,", cmp.Or(c.maskName(), c.conversion(), c.Declared()), g.Name, have.Name, have.Type)
	unconverted := *c
	// A hash and the last characters are text that has to fit whole, and a constant is checked by itself.
	mustFit := c.clear != nil && !c.isConstant()
	if !mustFit {
		c.convertFor(have.parsed)
	}
	if c.kind == timestampKind && have.parsed.name == "timestamp" {
		c.zone = cmp.Or(c.rule.Zone, t.config.Zone)
	}
	limits, some := c.limitsIn(have)
	if c.isConstant() {
		limits = nil
	}
	takesAll := c.from == noKind && t.isSetups()
	lacksNull := c.needsNull() && !have.Nullable

	switch {
	case !some || (takesAll || mustFit) && limits != nil:
		t.refuse(c.Name, "%s %v; %s%s", is, c.fits(have), c.byRule(), t.mend(c))
	case lacksNull && (takesAll || c.rule.Optional):
		t.refuse(c.Name, "can be NULL, but MySQL's %s.%s is NOT NULL; %s", g.Name, have.Name, t.mend(c))
	case have.parsed.name == "timestamp" && c.zone == "":
		t.refuse(c.Name, "%s needs the time zone that the source's times are in; give the column, its table or its group one, as in zone: Europe/Paris, or %s", is, t.mend(c))
	case t.collationFault(c) != "":
		t.refuse(c.Name, "is in the key, and the collation %s of MySQL's %s.%s %s; accept that with waive: [collation] on the table or its group, or %s",
			have.Collation, g.Name, have.Name, t.collationFault(c), t.mend(c))
	default:
		c.limits = limits
		t.warnOfLimits(c, &unconverted, is)
		c.null = c.null && have.Nullable
	}
}

// byRule starts the remedy of a column that may only lack a rule or an expression. It is empty for any other.
func (c *Column) byRule() string {
	if c.Expression != nil || c.clear != nil || c.conversion() != "" {
		return ""
	}
	m := c.Target.parsed
	hasDigits := c.isWhole() || c.isPlainText()
	var rule, function string
	switch {
	case hasDigits && m.name == "time":
		rule, function = "time: HHMMSS", "TIME"
	case hasDigits && m.name == "date":
		rule, function = "date: YYYYMMDD", "DATE"
	case hasDigits && (m.name == "datetime" || m.name == "timestamp"):
		rule, function = "date: YYYYMMDD", "TIMESTAMP"
	case c.Key == 0 && m.isText() && (c.kind == dateKind || c.kind == timeKind || c.kind == timestampKind):
		return fmt.Sprintf("to make text of it, exclude it and write CHAR(%s) under derive; as it is, ", c.Name)
	default:
		return ""
	}
	advice := "if it holds digits, give it a rule such as " + rule
	if c.Key == 0 && c.isPlainText() {
		advice += fmt.Sprintf("; if it has separators too, exclude it and write %s(%s) under derive", function, c.Name)
	}
	return advice + "; as it is, "
}

func (t *Table) warnOfLimits(c, unconverted *Column, is string) {
	have := c.Target
	var bad []string
	for _, l := range c.limits {
		bad = append(bad, l.bad)
	}
	switch {
	case c.needsNull() && !have.Nullable:
		bad = append(bad, "NULL")
	case c.null && !have.Nullable:
		t.warn(c.Name, "a zero or blank date will stop the job, because MySQL's %s.%s is NOT NULL", t.Target.Name, have.Name)
	}
	if bad == nil {
		return
	}
	// No number takes every text, and no date every timestamp.
	whole := c
	if c.from == textKind || c.from == timestampKind {
		whole = unconverted
	}
	t.warn(c.Name, "%s takes only some values. These will be bad rows: %s; %s", is, list(bad), t.mendFor(whole, "to take them all, "))
}

func (c *Column) needsNull() bool { return c.Key == 0 && (c.storedNull() || c.rule.NullIf != nil) }

// collationFault says how MySQL would compare a key column unlike Db2, unless that is waived. Otherwise it is empty.
func (t *Table) collationFault(c *Column) string {
	if t.Target.waived {
		return ""
	}
	return c.comparesUnlikeDb2()
}

// comparesUnlikeDb2 is collationFault, waived or not. No collation takes two numbers, or two members of an ENUM, for one.
func (c *Column) comparesUnlikeDb2() string {
	have := c.Target
	switch {
	case c.Key == 0 || c.ruled() != textKind || !have.parsed.isText():
	case !strings.HasSuffix(have.Collation, "_bin"):
		return "takes different keys, such as 'ab' and 'AB', for one"
	case have.parsed.name != "char" && (strings.Contains(have.Collation, "_0900_") || strings.Contains(have.Collation, "_nopad_")):
		return "tells 'K' from 'K ', which Db2 does not"
	}
	return ""
}

// conversion names what a rule turns the column into, or is empty.
func (c *Column) conversion() string {
	switch r := c.rule; {
	case r.Decimals > 0:
		return fmt.Sprintf("%s with %d decimals", c.Declared(), r.Decimals)
	case r.Date != "":
		return "a " + r.Date + " date"
	case r.Time != "":
		return "a " + r.Time + " time"
	case r.Flag != "":
		return "a " + r.Flag + " flag"
	}
	return ""
}
