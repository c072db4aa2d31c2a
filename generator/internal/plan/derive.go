package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/generator/internal/expr"
)

// derives reports whether derive names a MySQL column.
func (t *Table) derives(name string) bool {
	return slices.ContainsFunc(sortedKeys(t.config.Derive), func(derived string) bool { return strings.EqualFold(derived, name) })
}

// compileDerived has the columns of each expression read, and gives the table a column for its result.
func (t *Table) compileDerived() {
	fields := nameSet{}
	for _, c := range t.all {
		if !c.excluded {
			fields.claim(c.Field)
		}
	}
	for _, name := range sortedKeys(t.config.Derive) {
		field := exported(name)
		text := strings.TrimSpace(t.config.Derive[name])
		c := &Column{
			Column:     catalog.Column{Name: name},
			Field:      fields.claim(field, field+"Derived"),
			Expression: &Expression{Text: OneLine(text), reader: "Read"},
			rule:       config.Column{Target: name},
			kind:       refusedKind,
		}
		t.Derived = append(t.Derived, c)
		switch err := t.compileValue(c.Expression, text); {
		case errors.Is(err, errRefused):
		case err != nil:
			t.refuse(name, "its expression under derive %v", err)
		default:
			c.kind = noKind
			t.warnOfCuts(c)
		}
	}
}

// warnOfCuts points out the one place where Db2's meaning drops digits unasked.
func (t *Table) warnOfCuts(c *Column) {
	for _, d := range c.Expression.code.Cuts {
		t.warn(c.Name, "its expression divides two integers, which drops the fraction as in Db2; %s",
			OneLine(fmt.Sprintf("write DECIMAL(%s) in place of the divisor to keep it, or INT(%s) if that is meant", d.Divisor, d.Text)))
	}
}

var (
	// lostQuotes matches what would be read as a number or a difference, though it was surely text.
	lostQuotes = regexp.MustCompile(`^(?:0\d+|\d{4}-\d\d-\d\d|)$`)
	// prose matches what may have been text, if it is no expression.
	prose = regexp.MustCompile(`^[\pL\pN"][^'()|*+=<>]*$`)
)

func (t *Table) compileValue(e *Expression, text string) (err error) {
	asText := fmt.Sprintf("if it is text, YAML has taken its quotes off, so write %q", quoteText(strings.Trim(text, `"`)))
	if lostQuotes.MatchString(text) {
		return fmt.Errorf("would not give %s as it is written; %s", quoteText(text), asText)
	}
	e.code, err = expr.Value(text, func(written string) (expr.Column, error) {
		name := config.Name(written)
		c := t.findColumn(name)
		switch {
		case c == nil && t.derives(name) && len(name) < len(text):
			return expr.Column{}, fmt.Errorf("names %s, which is derived itself; repeat its expression", written)
		case c == nil:
			return expr.Column{}, fmt.Errorf("names %s, but the table has no such column; correct the name, or put text in single quotes", name)
		case c.rule.Mask != nil:
			return expr.Column{}, fmt.Errorf("reads %s, and would give away what its mask hides; read another column, or take the expression out", c.Name)
		}
		return t.use(e, c)
	})
	switch {
	case err != nil && len(e.used) == 0 && prose.MatchString(text) && !strings.Contains(text, "--"):
		return fmt.Errorf("%w; %s", err, asText)
	case err == nil && e.code.Kind == expr.Opaque:
		return errors.New("gives a binary or DECFLOAT value, which only IS NULL can read; map the column under columns")
	}
	return err
}

// placeDerived settles a derived column's type, which its MySQL column has a say in, and places it.
func (t *Table) placeDerived(c *Column) {
	have := t.Target.column(c.Name)
	if !t.checkDerivedKey(c) || !t.settlePlaces(c, have) {
		c.kind = refusedKind
		if have != nil {
			have.Value = ":" + c.Field
		}
		return
	}
	c.Column = c.Expression.resultColumn(c.Name)
	if !t.read(c) {
		return
	}
	var fresh bool
	c.Target, fresh = t.place(c.Name, c.mysqlColumn(c.Name), ":"+c.Field, "correct the name under derive")
	c.Target.source = c
	if fresh {
		return
	}
	// From here on it is spelled as MySQL does.
	c.Name = c.Target.Name
	refusals, warnings := len(t.planner.Refusals), len(t.planner.Warnings)
	t.checkColumn(c)
	if len(t.planner.Refusals) > refusals {
		return
	}
	code := c.Expression.code
	if t.checkOutcomes(c) && code.Closed && (c.Target.Nullable || !code.Nullable) {
		// Its type has values that do not fit, and none of them can come about.
		t.planner.Warnings = t.planner.Warnings[:warnings]
	}
}

// checkDerivedKey refuses a derived column that takes the MySQL column of one in the key.
func (t *Table) checkDerivedKey(c *Column) bool {
	at := slices.IndexFunc(t.Key, func(k *Column) bool {
		return strings.EqualFold(k.rule.Target, c.Name) || k.rule.Target == "" && strings.EqualFold(defaultColumn(k.Name), c.Name)
	})
	if at >= 0 {
		t.refuse(c.Name, "is derived, so it cannot take the place of the key's %s, by which a row is found at the source again; derive it under another name, or give %[1]s another target under columns",
			t.Key[at].Name)
	}
	return at < 0
}

// settlePlaces sees that no fractional digit is dropped unless the expression says how. have is nil for a new column.
func (t *Table) settlePlaces(c *Column, have *TargetColumn) bool {
	e := c.Expression
	code := e.code
	if code.Kind != expr.Number {
		return true
	}
	const usual = 2
	room, advised, holder := expr.MaxPlaces, usual, "MySQL"
	exact := have != nil && have.parsed.isExact()
	if exact {
		room, advised = have.parsed.scale, have.parsed.scale
		holder = fmt.Sprintf("MySQL's %s.%s, %s,", t.Target.Name, have.Name, have.Type)
	}
	remedy := fmt.Sprintf("say how to drop them, as in ROUND(%s, %d) or with TRUNCATE", e.Text, advised)
	switch {
	case !code.Endless && code.Places <= room:
		code.Scale = min(code.Scale, room)
	case code.Quotient && exact:
		t.warn(c.Name, "its quotient can have more fractional digits than %s holds, and each that has will be a bad row; %s", holder, remedy)
		code.Limit(room)
	case code.Endless:
		t.refuse(c.Name, "its quotient can have fractional digits without end; %s", remedy)
		return false
	default:
		t.refuse(c.Name, "its expression gives %d fractional digits, and %s holds %d; %s", code.Places, holder, room, remedy)
		return false
	}
	return true
}

// checkOutcomes refuses a constant that the expression can give and its MySQL column cannot hold.
func (t *Table) checkOutcomes(c *Column) bool {
	have := c.Target
	for _, text := range c.Expression.code.Outcomes {
		_, err := have.literal(text)
		if have.parsed.name == "enum" && !slices.Contains(have.members(), text) {
			err = errors.New("is not exactly one of its values")
		}
		if err != nil {
			t.refuse(c.Name, "its expression can give %s, which for MySQL's %s.%s, %s, %v; correct it under derive", quoteText(text), t.Target.Name, have.Name, have.Type, err)
			return false
		}
	}
	return true
}

// resultColumn is the source column that would hold the result. Text is a CHAR, so it loses its trailing pad.
func (e *Expression) resultColumn(name string) catalog.Column {
	code := e.code
	column := catalog.Column{Name: name, Nullable: code.Nullable}
	switch code.Kind {
	case expr.Text:
		column.Type, column.Length, column.CCSID = catalog.Char, max(1, code.Length), e.ccsid()
	case expr.Number:
		column.Type = map[int]catalog.Type{0: catalog.Decimal, 16: catalog.SmallInt, 32: catalog.Integer, 64: catalog.BigInt}[code.Bits]
		if code.Bits == 0 {
			column.Length, column.Scale = max(1, min(code.Whole+code.Scale, expr.MaxDigits)), code.Scale
		}
	case expr.Float:
		column.Type = map[int]catalog.Type{32: catalog.Real, 64: catalog.Double}[code.Bits]
	case expr.Truth:
		column.Type = catalog.Boolean
	case expr.Date:
		column.Type = catalog.Date
	case expr.Time:
		column.Type = catalog.Time
	case expr.Timestamp:
		column.Type, column.Scale = catalog.Timestamp, code.Scale
	}
	return column
}

// ccsid is one that has every character of the expression's columns and constants.
func (e *Expression) ccsid() int {
	widest := asciiRepertoire
	for _, c := range e.used {
		if c.stored == textKind {
			widest = max(widest, c.repertoire())
		}
	}
	for _, r := range strings.Join(e.code.Texts, "") {
		switch {
		case r > 0xFFFF:
			widest = unicodeRepertoire
		case r > unicode.MaxLatin1:
			widest = max(widest, planeRepertoire)
		case r > unicode.MaxASCII:
			widest = max(widest, latin1Repertoire)
		}
	}
	return [...]int{asciiRepertoire: 367, latin1Repertoire: 1252, otherRepertoire: 13488, planeRepertoire: 13488, unicodeRepertoire: 1200}[widest]
}
