package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/generator/internal/expr"
)

// Column is a source column and what becomes of it.
type Column struct {
	catalog.Column
	// SQL is its name in Db2's SQL, and Field its name in Go and as a marker.
	SQL, Field string
	// Position is its place in an image, from 0. Key is its place in the key, from 1, or 0.
	Position, Key int
	// Target is nil if only the filter or an expression reads the column.
	Target *TargetColumn
	// Expression is nil unless the column is derived. Its type is then that of the result.
	Expression *Expression
	// Role is empty for a field of the record.
	Role string

	rule     config.Column
	excluded bool
	// lookup is set if the mirror holds only an id for the column, and matched if any lookup goes by it.
	lookup  *Lookup
	matched bool
	// mask stands for the column in Mapped if it has one, and clear leads from there back.
	mask, clear *Column
	// checked is true in a table that only our triggers write, whose numbers are all valid.
	checked bool
	// inView is true in a view, which may compute the value at each read.
	inView bool
	// stored is the kind of the source's value, and kind that of Row's field.
	// They differ for legacy dates and times, flags, decimals, and a MySQL column of another kind.
	stored, kind kind
	// from is the kind that is converted for such a column, or noKind.
	from kind
	// limits are the ways in which its MySQL column holds only some values.
	limits []limit
	// zone is that of a value which goes to a MySQL TIMESTAMP.
	zone string
	// null is true if Row's field can be NULL.
	null bool
	// lob is true if the column is selected as a large object, to keep the select list short.
	lob bool
}

type kind uint8

const (
	noKind kind = iota // not read
	refusedKind
	textKind
	bytesKind
	integerKind
	decimalKind
	floatKind
	boolKind
	dateKind
	timeKind
	timestampKind
)

const (
	maxLOB         = 1 << 20
	maxScale       = 30
	maxMySQLDigits = 65
	// decFloatLength holds a sign, 34 digits, a point and the longest exponent.
	decFloatLength = 42
)

var (
	dateLayouts = expr.Layouts[expr.Date]
	timeLayouts = expr.Layouts[expr.Time]

	integerBits   = map[catalog.Type]int{catalog.SmallInt: 16, catalog.Integer: 32, catalog.BigInt: 64}
	integerDigits = map[catalog.Type]int{catalog.SmallInt: 5, catalog.Integer: 10, catalog.BigInt: 19}
)

func (c *Column) is(types ...catalog.Type) bool { return slices.Contains(types, c.Type) }

func (c *Column) isLOB() bool { return c.is(catalog.Clob, catalog.DBClob, catalog.Blob) }

func (c *Column) isGraphic() bool { return c.is(catalog.Graphic, catalog.VarGraphic, catalog.DBClob) }

func (c *Column) isFixed() bool { return c.is(catalog.Char, catalog.Graphic, catalog.Binary) }

// ccsid is the CCSID that the column's bytes are really in.
func (c *Column) ccsid() int { return cmp.Or(c.rule.CCSID, c.CCSID) }

// Optional reports whether a site may lack the column.
func (c *Column) Optional() bool { return c.rule.Optional }

// length is the most characters or bytes of a value.
func (c *Column) length() int {
	if c.is(catalog.DecFloat) {
		return decFloatLength
	}
	if c.isSpelled() {
		precision, scale := c.digits()
		return len("-") + max(1, precision-scale) + min(scale, len(".")) + scale
	}
	return c.Length
}

// precision is the most digits of a number.
func (c *Column) precision() int { return cmp.Or(c.Length, integerDigits[c.Type]) }

// isSpelled reports whether the field is a number as text.
func (c *Column) isSpelled() bool { return c.kind == textKind && c.from != noKind }

// storedDigits is the most digits that the source's number can have.
func (c *Column) storedDigits() int {
	if c.stored == integerKind {
		return integerDigits[c.Type]
	}
	return c.precision()
}

// digits gives the DECIMAL that holds a number's field.
func (c *Column) digits() (precision, scale int) {
	const anyInteger = 20
	switch places := c.rule.Decimals; {
	case c.from == textKind && c.Target.parsed.name == "decimal":
		return c.Target.parsed.size, c.Target.parsed.scale
	case c.from == textKind:
		return anyInteger, 0
	case places > 0:
		return max(c.storedDigits(), places), places
	}
	return c.storedDigits(), c.Scale
}

// decide settles the column's kind, or says why it cannot be replicated.
func (c *Column) decide() error {
	if hasControl(c.Name) {
		return errors.New("its name holds a control character; exclude or rename it")
	}
	var err error
	if c.stored, err = c.storedKind(); err != nil {
		return err
	}
	c.kind = c.stored
	for _, check := range []func() error{c.checkCCSID, c.applyConversion, c.applyDecimals, c.checkBlank, c.checkTrim, c.checkNullIf, c.checkKey, c.checkMask} {
		if err := check(); err != nil {
			return err
		}
	}
	c.null = c.needsNull() || c.Key == 0 && c.rule.Date != ""
	return nil
}

// storedNull reports whether the source can give NULL.
func (c *Column) storedNull() bool { return c.Nullable || c.rule.Optional || c.rule.Blank == "null" }

func (c *Column) storedKind() (kind, error) {
	if c.isLOB() && c.Length > maxLOB {
		return 0, fmt.Errorf("%s(%d) is longer than the limit of %d for a large object; exclude the column", c.Type, c.Length, maxLOB)
	}
	switch c.Type {
	case catalog.Char, catalog.VarChar:
		if c.ccsid() == catalog.BitData {
			return bytesKind, nil
		}
		return textKind, nil
	case catalog.Graphic, catalog.VarGraphic, catalog.Clob, catalog.DBClob:
		if c.ccsid() == catalog.BitData {
			return 0, fmt.Errorf("%s under CCSID 65535 cannot be read as text; give the real one with ccsid, or exclude the column", c.Type)
		}
		return textKind, nil
	case catalog.DecFloat:
		return textKind, nil
	case catalog.Binary, catalog.VarBinary, catalog.Blob:
		return bytesKind, nil
	case catalog.SmallInt, catalog.Integer, catalog.BigInt:
		if c.Scale == 0 {
			return integerKind, nil
		}
		return decimalKind, nil
	case catalog.Decimal, catalog.Numeric:
		if c.Scale > maxScale {
			return 0, fmt.Errorf("%s has more than the %d fractional digits that MySQL holds; exclude the column", c.Declared(), maxScale)
		}
		return decimalKind, nil
	case catalog.Real, catalog.Double:
		return floatKind, nil
	case catalog.Boolean:
		return boolKind, nil
	case catalog.Date:
		return dateKind, nil
	case catalog.Time:
		return timeKind, nil
	case catalog.Timestamp:
		return timestampKind, nil
	}
	return 0, fmt.Errorf("type %s is not supported; exclude the column", c.Type)
}

func (c *Column) checkCCSID() error {
	switch id := c.rule.CCSID; {
	case id == 0:
	case id > catalog.BitData:
		return fmt.Errorf("ccsid %d is not a CCSID; give one from 1 to 65535", id)
	case c.is(catalog.Char, catalog.VarChar):
		if id == 1200 || id == 13488 {
			return fmt.Errorf("ccsid %d is for graphic columns, not %s; give a single-byte or mixed one, or 1208", id, c.Type)
		}
	case !c.is(catalog.Graphic, catalog.VarGraphic) || c.CCSID != catalog.BitData:
		return fmt.Errorf("ccsid is for CHAR, VARCHAR, and graphic columns under CCSID 65535, not %s; remove it", c.Declared())
	}
	return nil
}

// applyConversion checks a date, time or flag rule, and changes the kind by it.
func (c *Column) applyConversion() error {
	r := c.rule
	given := r.Date + r.Time + r.Flag
	if given == "" {
		return nil
	}
	if given != cmp.Or(r.Date, r.Time, r.Flag) {
		return errors.New("has more than one of date, time and flag; keep one")
	}
	text := c.isPlainText()
	if !text && !c.isWhole() {
		return fmt.Errorf("date, time and flag are for text and whole numbers, not %s; remove the rule", c.Declared())
	}
	if r.Flag != "" {
		c.kind = boolKind
		return c.checkFlag(text)
	}
	layouts := dateLayouts
	if c.kind = dateKind; r.Time != "" {
		layouts, c.kind = timeLayouts, timeKind
	}
	if !slices.Contains(layouts, given) {
		return fmt.Errorf("layout %s is unknown; use one of %s", given, list(layouts))
	}
	if len(given) > c.precision() && c.stored != integerKind {
		return fmt.Errorf("layout %s does not fit in %s; choose a shorter one", given, c.Declared())
	}
	return nil
}

// flag gives the texts for true and false.
func (c *Column) flag() (yes, no string) {
	yes, no, _ = strings.Cut(c.rule.Flag, "/")
	return strings.TrimSpace(yes), strings.TrimSpace(no)
}

func (c *Column) checkFlag(text bool) error {
	yes, no := c.flag()
	if strings.Count(c.rule.Flag, "/") != 1 || yes == no {
		return fmt.Errorf("flag %q is not two different values; write true first, as in Y/N", c.rule.Flag)
	}
	for _, s := range []string{yes, no} {
		n, err := strconv.Atoi(s)
		number := err == nil && strconv.Itoa(n) == s
		if !text && !number || len([]rune(strings.TrimPrefix(s, "-"))) > c.precision() {
			return fmt.Errorf("%s cannot hold the flag value %q; correct the flag", c.Declared(), s)
		}
	}
	return nil
}

func (c *Column) checkBlank() error {
	switch r := c.rule; {
	case r.Blank == "":
	case r.Blank != "zero" && r.Blank != "null":
		return fmt.Errorf("blank rule %q is unknown; use zero or null", r.Blank)
	case !c.is(catalog.Decimal, catalog.Numeric) && !c.isPlainText():
		return c.misplacedBlank()
	}
	return nil
}

func (c *Column) misplacedBlank() error {
	return fmt.Errorf("blank is for DECIMAL, NUMERIC, and text that is read as a number, a date, a time or a flag, not %s; remove it", c.Declared())
}

// checkKey refuses whatever could make two source keys one, or leave a key
// unable to find its row at the source again.
func (c *Column) checkKey() error {
	switch {
	case c.Key == 0:
	case c.stored == floatKind || c.is(catalog.DecFloat) || c.isLOB():
		return fmt.Errorf("a %s column cannot be in the key; name another key with key: [...]", c.Type)
	case c.rule.Optional || c.rule.Blank != "" || c.rule.Flag != "":
		return errors.New("is in the key, which cannot have an optional, blank or flag rule; remove the rule")
	}
	return nil
}
