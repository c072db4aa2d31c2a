package plan

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// A shop's column may be of another kind than its source, or hold only some of its
// values. The field then takes the column's kind, and the other values are bad rows.

// limit is one way in which a MySQL column holds only some values.
type limit struct {
	// bad names the other values.
	bad string
	// method is the Decoder's step that finds them, and arguments are what it takes
	// after the value. It is empty if reading the value does.
	method, arguments string
}

var kindNames = map[kind]string{textKind: "text", decimalKind: "a number", dateKind: "a date", timestampKind: "a timestamp"}

// ruled is the kind of the value after the column's rules, and before any conversion for MySQL.
func (c *Column) ruled() kind { return cmp.Or(c.from, c.kind) }

// convertFor gives the field the kind of a MySQL column, if it can be converted to that.
func (c *Column) convertFor(m mysqlType) {
	to := c.kind
	switch {
	case (c.kind == integerKind || c.kind == decimalKind) && (m.isText() || m.name == "enum"):
		to = textKind
	case c.kind == textKind && c.isPlainText() && m.isExact():
		to = decimalKind
	case c.kind == dateKind && (m.name == "datetime" || m.name == "timestamp"):
		to = timestampKind
	case c.kind == timestampKind && m.name == "date":
		to = dateKind
	}
	if to != c.kind {
		c.from = c.kind
		c.kind = to
	}
}

// limitsIn gives the limits of a MySQL column, and false if it can hold no value exactly.
func (c *Column) limitsIn(have *TargetColumn) ([]limit, bool) {
	switch m := have.parsed; {
	case c.kind == textKind && m.name == "enum":
		return c.enumLimits(have.members())
	case c.kind == textKind && m.isText():
		return c.textLimits(have)
	case c.kind == integerKind && m.isExact():
		return c.integerLimits(m), true
	case c.kind == decimalKind && m.isExact():
		return c.decimalLimits(m), true
	case c.kind == timestampKind && (m.name == "datetime" || m.name == "timestamp"):
		return c.timestampLimits(m), true
	case c.kind == dateKind && c.from == timestampKind:
		return []limit{{bad: "a time other than midnight", method: "Day"}}, true
	case c.kind == bytesKind && !c.isFixed() && m.name != "binary" && c.fits(have) == errNarrow:
		most := strconv.Itoa(max(m.size, mysqlBlobBytes[m.name]))
		return []limit{{"a value of more than " + most + " bytes", "MaxBinary", most}}, true
	}
	return nil, c.fits(have) == nil
}

var (
	enumMember  = regexp.MustCompile(`'((?:[^'\\]|\\.|'')*)'`)
	enumEscapes = strings.NewReplacer(`''`, `'`, `\\`, `\`, `\n`, "\n", `\r`, "\r", `\0`, "\x00")
)

// members gives an ENUM's values in order.
func (c *TargetColumn) members() (members []string) {
	for _, m := range enumMember.FindAllStringSubmatch(c.Type, -1) {
		members = append(members, enumEscapes.Replace(m[1]))
	}
	return members
}

// Rank is the column as ORDER BY sorts it, and RankOf the same of a value. An ENUM
// is sorted by the places of its members, though it is compared with a value as text.
func (c *TargetColumn) Rank() string {
	if c.parsed.name == "enum" {
		return c.SQL + " + 0"
	}
	return c.SQL
}

// RankOf is described with Rank.
func (c *TargetColumn) RankOf(marker string) string {
	if c.parsed.name != "enum" {
		return marker
	}
	arguments := []string{marker}
	for _, member := range c.members() {
		arguments = append(arguments, mysqlText(member))
	}
	return "FIELD(" + list(arguments) + ")"
}

func goTexts(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = strconv.Quote(text)
	}
	return list(quoted)
}

func (c *Column) enumLimits(members []string) ([]limit, bool) {
	canBe := func(member string) bool {
		if !c.isSpelled() {
			return utf8.RuneCountInString(member) <= c.length()
		}
		_, scale := c.digits()
		number, err := value.ParseDecimal(member)
		return err == nil && number.Text(scale) == member
	}
	return []limit{{"a value that is not exactly one of its members", "OneOf", goTexts(members)}}, slices.ContainsFunc(members, canBe)
}

// charsetSteps holds the narrower character sets whose characters the Decoder knows.
var charsetSteps = map[string]string{"ascii": "ASCII", "latin1": "Latin1", "utf8": "BasicPlane", "utf8mb3": "BasicPlane", "ucs2": "BasicPlane"}

func (c *Column) textLimits(have *TargetColumn) (limits []limit, some bool) {
	m, set := have.parsed, charset(have.Collation)
	bytes := mysqlTextBytes[m.name]
	characters := func(most int) limit {
		return limit{fmt.Sprintf("a value of more than %d characters", most), "MaxChars", strconv.Itoa(most)}
	}
	switch _, scale := c.digits(); {
	case m.size >= c.length() || bytes >= c.bytesIn(set):
	case m.isChar() && (m.size == 0 || c.isSpelled() && scale > 0 && m.size < len("0.")+scale):
		return nil, false
	case m.isChar():
		limits = append(limits, characters(m.size))
	case strings.HasPrefix(set, "utf8"):
		limits = append(limits, limit{fmt.Sprintf("a value of more than %d bytes", bytes), "MaxBytes", strconv.Itoa(bytes)})
	default:
		limits = append(limits, characters(bytes/(c.bytesIn(set)/c.length())))
	}
	if c.repertoire() <= charsetRepertoires[set] {
		return limits, true
	}
	return append(limits, limit{bad: "a character that " + set + " lacks", method: charsetSteps[set]}), charsetSteps[set] != ""
}

// span gives the whole numbers that the type holds, as far as an int64 does.
func (m mysqlType) span() (least, most int64) {
	switch whole := m.size - m.scale; {
	case m.name != "decimal":
		most = math.MaxInt64 >> max(0, 63-m.valueBits())
		least = -most - 1
	case whole < integerDigits[catalog.BigInt]:
		most = int64(math.Pow10(whole)) - 1
		least = -most
	default:
		least, most = math.MinInt64, math.MaxInt64
	}
	if m.unsigned {
		least = 0
	}
	return least, most
}

const negative = "a negative value"

func (c *Column) integerLimits(m mysqlType) []limit {
	least, most := m.span()
	bad := fmt.Sprintf("a value outside %d to %d", least, most)
	if holdsMost := most >= math.MaxInt64>>(64-integerBits[c.Type]); holdsMost && !m.unsigned {
		return nil
	} else if holdsMost {
		bad = negative
	}
	return []limit{{bad, "Between", fmt.Sprintf("%d, %d", least, most)}}
}

func (c *Column) decimalLimits(m mysqlType) (limits []limit) {
	precision, scale := c.digits()
	whole := precision - scale
	if c.from == textKind {
		whole, scale = c.Length, c.Length-1
		bad := "text that is not a number"
		if c.Key > 0 {
			scale = 0
			bad = "a key that is not " + justifications[c.justified()] + " digits"
		}
		limits = append(limits, limit{bad: bad})
	}

	var bad []string
	step := limit{method: "MaxDigits", arguments: fmt.Sprintf("%d, %d", m.size, m.scale)}
	if m.name == "decimal" {
		if whole > m.size-m.scale {
			bad = append(bad, fmt.Sprintf("a value of more than %d digits before the point", m.size-m.scale))
		}
	} else {
		step = limit{method: "Signed", arguments: strconv.Itoa(mysqlIntegerBits[m.name])}
		least, _ := m.span()
		most := strconv.FormatUint(math.MaxUint64>>(64-m.valueBits()), 10)
		if whole >= len(most) {
			bad = append(bad, fmt.Sprintf("a value outside %d to %s", least, most))
		}
	}
	switch {
	case scale > m.scale && m.scale == 0:
		bad = append(bad, "a value with a fraction")
	case scale > m.scale:
		bad = append(bad, fmt.Sprintf("a value of more than %d fractional digits", m.scale))
	}

	// The digits of a key have no sign.
	signed := m.unsigned && (c.Key == 0 || c.stored != textKind)
	if m.unsigned && m.name != "decimal" {
		step.method = "Unsigned"
		if signed {
			bad = slices.Insert(bad, 0, negative)
		}
	} else if signed {
		limits = append(limits, limit{bad: negative, method: "NotNegative"})
	}
	if step.bad = list(bad); bad != nil {
		limits = append(limits, step)
	}
	return limits
}

func (c *Column) timestampLimits(m mysqlType) (limits []limit) {
	if m.size < min(c.Scale, 6) {
		bad := fmt.Sprintf("a time of more than %d fractional digits", m.size)
		if m.size == 0 {
			bad = "a time with a fraction of a second"
		}
		limits = append(limits, limit{bad, "MaxFraction", strconv.Itoa(m.size)})
	}
	if m.name == "timestamp" {
		limits = append(limits, limit{"a time outside 1970 to 2038, a time that its zone skips", "UTC", strconv.Quote(c.zone)})
	}
	return limits
}

// justifications names in words each of value.Justified's constants.
var justifications = map[string]string{"ZeroFilled": "zero-filled", "RightJustified": "right-justified", "LeftJustified": "left-justified"}

// justified names the constant for how a key's digits stand in their text.
func (c *Column) justified() string {
	switch {
	case c.trimsLeft():
		return "RightJustified"
	case c.trimsRight():
		return "LeftJustified"
	}
	return "ZeroFilled"
}

// IsPaddedKey reports whether a key is found at the source again by padding it to the column's length.
func (c *Column) IsPaddedKey() bool {
	return c.Key > 0 && (c.trimsLeft() || c.hasDigits() && !c.trimsRight())
}

// keepsApart reports whether different values of the source are different in MySQL.
func (c *Column) keepsApart() bool {
	if c.clear != nil {
		return c.isHash() && c.clear.keepsApart()
	}
	return c.Key > 0 || c.Expression == nil && !c.trimsLeft() && (c.stored != textKind || c.rule.Decimals == 0 && c.from == noKind)
}

// isSetups reports whether an existing table is as setup makes one. It is meant to take every value.
func (t *Table) isSetups() bool {
	existing := t.planner.existing[strings.ToLower(t.Target.Name)]
	shops := func(c catalog.TargetColumn) bool {
		m := parseMySQLType(c.Type)
		return c.AutoIncrement || m.unsigned || m.name == "enum" || m.name == "timestamp" || c.Collation != "" && c.Collation != exactCollation
	}
	return existing != nil && existing.FromSetup && !slices.ContainsFunc(existing.Columns, shops)
}
