package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// A masked column is two: the source's, in Columns, which is read as any other, and its
// mask, in Mapped. Row and every MySQL table have only the mask's type.

const (
	// hashDigits is the length of a hash. A narrower column of the shop's gets the first shortHashDigits,
	// and no other number, so that two columns can be joined whatever their widths.
	hashDigits      = 64
	shortHashDigits = 32

	asciiCCSID = 367
)

// Masked reports whether the column has a mask.
func (c *Column) Masked() bool { return c.rule.Mask != nil }

// HasMask reports whether any column has a mask, even one that is not read.
func (t *Table) HasMask() bool { return slices.ContainsFunc(t.all, (*Column).Masked) }

// NeedsMaskKey reports whether a value is hashed, or whether rows with a mask cannot be read again and so are kept sealed.
func (t *Table) NeedsMaskKey() bool {
	hashed := func(c *Column) bool { return c.Masked() && c.rule.Mask.Kind != "" }
	return slices.ContainsFunc(t.all, hashed) || t.HasMask() && t.config.Capture.Kind == "flatfile"
}

// Source is the source's column, of which c may be the mask.
func (c *Column) Source() *Column { return cmp.Or(c.clear, c) }

func (c *Column) isHash() bool { return c.clear != nil && c.clear.rule.Mask.Kind != "" }

func (c *Column) isConstant() bool { return c.clear != nil && c.clear.rule.Mask.Constant != nil }

func (c *Column) checkMask() error {
	m := c.rule.Mask
	if m == nil {
		return nil
	}
	switch {
	case m.Kind != "" && !strings.EqualFold(m.Kind, "hash"):
		return fmt.Errorf("mask %q is unknown; use hash, {last: 4} or {constant: x}", m.Kind)
	case m.Last > 0 && m.Constant != nil:
		return errors.New("its mask has both last and constant; keep one")
	case m.Kind == "" && m.Last == 0 && m.Constant == nil:
		return errors.New("its mask says nothing; use hash, {last: 4} with a number from 1, or {constant: x}")
	case c.Role != "":
		return errors.New("says where a record is, so it is in the key and cannot have a mask; remove the mask")
	case c.Key > 0:
		return errors.New("is in the key, and a mask cannot be undone to find the row again; name another key with key: [...], or use record_number")
	case c.excluded || m.Constant != nil:
	case m.Last > 0:
		return c.checkLast(m.Last)
	case c.kind == boolKind:
		return errors.New("has only two values, which their hashes would not hide; use a constant, or exclude the column")
	case c.kind == floatKind || c.is(catalog.DecFloat):
		return fmt.Errorf("a %s has no one spelling to take a hash of; use a constant, or exclude the column", c.Type)
	}
	return nil
}

func (c *Column) checkLast(n int) error {
	switch isText := c.kind == textKind && !c.is(catalog.DecFloat); {
	case !isText && (c.kind != c.stored || !c.isWhole()):
		return fmt.Errorf("last is for text and whole numbers, not %s; use hash or a constant", cmp.Or(c.conversion(), c.Declared()))
	case n >= c.precision():
		return fmt.Errorf("%s has no more than the %d characters that last would leave, so every value would be empty; give a smaller number, or use a constant", c.Declared(), n)
	}
	return nil
}

// masking gives what stands for a source column in Mapped: its mask, if it has one.
func (c *Column) masking() *Column {
	if !c.Masked() || c.kind == refusedKind {
		return c
	}
	m := c.rule.Mask
	result := *c
	if m.Constant == nil {
		result = Column{Field: c.Field, Position: c.Position, stored: textKind, kind: textKind, null: c.null}
		result.Column = catalog.Column{Name: c.Name, Label: c.Label, Type: catalog.VarChar, Length: cmp.Or(m.Last, hashDigits), CCSID: asciiCCSID, Nullable: c.needsNull()}
		result.rule.Target = c.rule.Target
		result.rule.Optional = c.rule.Optional
	}
	switch {
	case c.kind != textKind:
	case m.Last > 0:
		result.CCSID = c.ccsid()
	case m.Constant != nil:
		result.Length = max(c.Length, utf8.RuneCountInString(*m.Constant))
	}
	result.clear = c
	c.mask = &result
	return c.mask
}

// placeMask finds or makes the MySQL column of a mask, which has to hold all that the mask can give.
func (t *Table) placeMask(c *Column, name string) {
	var fresh bool
	c.Target, fresh = t.place(c.Name, c.mysqlColumn(name), ":"+c.Field, "name another under columns or exclude the column")
	c.Target.source = c
	c.clear.Target = c.Target
	have := c.Target
	if m := have.parsed; c.isHash() && !fresh && !t.isSetups() && m.isChar() && m.size >= shortHashDigits && m.size < hashDigits {
		t.warn(c.Name, "MySQL's %s.%s, %s, gets the first %d of its hash's %d digits, and so equals only LEFT(other, %[4]d) of a whole one; %[6]s",
			t.Target.Name, have.Name, have.Type, shortHashDigits, hashDigits, t.mendFor(c, "to take them all, "))
		c.Length = shortHashDigits
	}
	refusals := len(t.planner.Refusals)
	if !fresh {
		t.checkColumn(c)
	}
	if !c.isConstant() || len(t.planner.Refusals) > refusals || have.Value == "" {
		return
	}
	if err := c.checkConstant(); err != nil {
		t.refuse(c.Name, "its mask's constant for MySQL's %s.%s, %s, %v; correct the mask, or exclude the column", t.Target.Name, have.Name, have.Type, err)
	}
}

// constant is the text of a constant mask, with 1 and 0 for true and false.
func (c *Column) constant() string {
	text := *c.clear.rule.Mask.Constant
	if c.kind == textKind {
		return text
	}
	return cmp.Or(truthValues[strings.ToLower(text)], text)
}

// checkConstant sees that MySQL's column and the field of Row both hold the constant as it is.
func (c *Column) checkConstant() error {
	text := c.constant()
	if _, err := c.Target.literal(text); err != nil {
		return err
	}
	switch {
	case c.Target.parsed.name == "enum" && !slices.Contains(c.Target.members(), text):
		return errors.New("is not exactly one of its values")
	case c.kind == boolKind && text != "0" && text != "1":
		return errors.New("is neither true nor false")
	case c.kind == textKind:
		return nil
	}
	own := TargetColumn{parsed: parseMySQLType(c.mysqlColumn("").Type)}
	if _, err := own.literal(text); err != nil {
		return fmt.Errorf("is no value of %s", cmp.Or(c.clear.conversion(), c.Declared()))
	}
	return nil
}

// decodeMasked reads the source's value by its rules, and then its mask in its place.
func (c *Column) decodeMasked() string {
	clear, m := c.convert(), c.rule.Mask
	var step string
	switch {
	case m.Constant != nil:
		step = fmt.Sprintf("value.Constant(d, %s, %q)", clear, c.mask.constant())
	case m.Last > 0 && c.kind == textKind:
		step = fmt.Sprintf("d.Last(%s, %d)", clear, m.Last)
	case m.Last > 0:
		step = fmt.Sprintf("d.LastDigits(%s, %d)", clear, m.Last)
	case c.kind == bytesKind:
		step = fmt.Sprintf("d.HashBytes(%s, %d)", clear, c.mask.Length)
	case c.kind == textKind:
		step = fmt.Sprintf("d.Hash(%s, %d)", clear, c.mask.Length)
	default:
		step = fmt.Sprintf("d.Hash(%s.String(), %d)", clear, c.mask.Length)
	}
	return nullable(c.mask.null, step+"."+c.mask.scanCall())
}

// maskName says what a mask is, for people and for the digest. It is empty for any other column.
func (c *Column) maskName() string {
	switch {
	case c == nil || c.clear == nil:
		return ""
	case c.isConstant():
		return "the constant " + quoteText(*c.clear.rule.Mask.Constant)
	case c.isHash():
		return fmt.Sprintf("a hash of %d digits", c.Length)
	}
	return fmt.Sprintf("the last %d characters", c.Length)
}
