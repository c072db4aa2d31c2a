// Package expr compiles the SQL of filters and derived columns to Go, on the
// types of package calc. It checks every type, and follows Db2's meaning.
//
// Its errors go after a subject, as in "its filter ...", and end with a remedy.
package expr

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a family of types.
type Kind uint8

// The kinds. Null is that of the word NULL alone, and Opaque that of a column of which only IS NULL can be asked.
const (
	Null Kind = iota
	Opaque
	Text
	Number
	Float
	Truth
	Date
	Time
	Timestamp
)

// Type is what is known of a value at generation.
type Type struct {
	Kind     Kind
	Nullable bool
	// Length is the most characters of text, and Fixed is true if it always has so many.
	Length int
	Fixed  bool
	// Whole is the most digits of a number before its point. Scale is the number
	// of fractional digits that a number or a timestamp is spelled with.
	Whole, Scale int
	// Places is the most fractional digits of a number, less those that are surely zero.
	Places int
	// Bits is the size of an integer or a float. It is 0 for a decimal.
	Bits int
	// Quotient is true if Places comes from a division, and Endless if that may never come out.
	Quotient, Endless bool
}

// Column is a source column.
type Column struct {
	Type
	// Declared is its type for people to read, and Variable its name in Go.
	Declared, Variable string
	// Holds is Date or Time if it has that rule. Layout, Blank and NullIf are then as in its rules.
	Holds         Kind
	Layout, Blank string
	NullIf        []string
}

// Columns finds a column by its name as it is written. Its error is passed on.
type Columns func(name string) (Column, error)

// Code is a compiled expression.
type Code struct {
	Type
	// Steps are statements that come after the columns' variables are set, and Result is the Go expression.
	Steps  []string
	Result string
	// Tested holds the variables of the columns that are asked whether they are NULL.
	Tested []string
	// Texts holds the text constants.
	Texts []string
	// Outcomes holds the constants that can be the whole result. Closed is true if nothing else can, but NULL.
	Outcomes []string
	Closed   bool
	// Cuts holds each division of two integers whose fraction is dropped, though nothing around it says so.
	Cuts []Division

	// Words are the tokens, with a number's sign joined to it and each CASE in parentheses.
	Words []string
	// Sizes holds the sizes of types that show in the result, as a CHAR's pad does in the middle of it.
	Sizes []int
	// Nulls holds the values of Column.NullIf that it goes by.
	Nulls []string
}

// Division is one as it was written, and its right side.
type Division struct{ Text, Divisor string }

// GoType is the type of Result.
func (t Type) GoType() string { return "calc." + t.goName() }

func (t Type) goName() string {
	switch t.Kind {
	case Number, Float:
		return "Number"
	case Truth:
		return "Truth"
	case Date, Time, Timestamp:
		return "Moment"
	}
	return "Text"
}

func (k Kind) String() string {
	return [...]string{"NULL", "binary or DECFLOAT", "text", "a number", "a float", "a condition", "a date", "a time", "a timestamp"}[k]
}

// Limits on a result: MySQL's DECIMAL, and its MEDIUMTEXT in utf8mb4.
const (
	MaxDigits = 65
	MaxPlaces = 30
	maxLength = 1<<22 - 1
)

// Condition compiles a filter.
func Condition(text string, columns Columns) (*Code, error) {
	return compile(text, columns, func(c *compiler, n *node) value { return c.condition(n) })
}

// Value compiles a derived column.
func Value(text string, columns Columns) (*Code, error) {
	return compile(text, columns, func(c *compiler, n *node) value {
		v := c.value(n)
		if v.Kind == Null {
			c.fail("is always NULL, which has no type; write CAST(NULL AS type)")
		}
		return v
	})
}

func compile(text string, columns Columns, whole func(*compiler, *node) value) (*Code, error) {
	n, words, err := parse(text)
	if err != nil {
		return nil, err
	}
	c := &compiler{Code: Code{Words: words}, columns: columns}
	v := whole(c, n)
	if c.err != nil {
		return nil, c.err
	}
	c.Type = v.Type
	c.Result = v.code
	c.Closed = c.findOutcomes(n)
	return &c.Code, nil
}

// findOutcomes reports whether n can give only constants.
func (c *compiler) findOutcomes(n *node) (closed bool) {
	switch {
	case n.form == caseForm:
		closed = c.findOutcomes(n.args[len(n.args)-1])
		for then := 2; then < len(n.args); then += 2 {
			closed = c.findOutcomes(n.args[then]) && closed
		}
		return closed
	case n.isText() && c.Kind == Text:
		c.Outcomes = append(c.Outcomes, strings.TrimRight(unquote(n.word), " "))
	case n.isNumber() && c.Kind == Number:
		c.Outcomes = append(c.Outcomes, n.word)
	default:
		return n.isNull()
	}
	return true
}

// compiler goes on after a fault, with values that mean nothing, and reports the first.
type compiler struct {
	Code
	columns Columns
	err     error
}

// value is a compiled node.
type value struct {
	Type
	code string
	from *node
	// column is set if the value is a column's, or else NULL.
	column *Column
	// padded is true if it may end in pad whose length comes from a type's size.
	padded bool
}

// then calls a method of v that gives the type t. NULL in v or an argument gives NULL.
func (v value) then(t Type, method string, args ...value) value {
	t.Nullable = t.Nullable || v.Nullable || anyNullable(args)
	return value{Type: t, code: v.code + "." + method + "(" + strings.Join(codes(args), ", ") + ")", from: v.from}
}

// plain is an argument that is no value of SQL's, such as a length.
func plain(format string, args ...any) value { return value{code: fmt.Sprintf(format, args...)} }

func anyNullable(values []value) bool {
	return slices.ContainsFunc(values, func(v value) bool { return v.Nullable })
}

func codes(values []value) (all []string) {
	for _, v := range values {
		all = append(all, v.code)
	}
	return all
}

// across calls a function of calc that takes any number of values.
func across(t Type, function string, values []value) value {
	const lineWidth = 80
	args := strings.Join(codes(values), ", ")
	if len(args) > lineWidth {
		args = "\n" + strings.Join(codes(values), ",\n") + ",\n"
	}
	t.Nullable = anyNullable(values)
	return value{Type: t, code: "calc." + function + "(" + args + ")"}
}

// String names the value and its type in a message.
func (v value) String() string {
	if v.from.form == literalForm {
		return v.from.text
	}
	if v.column != nil {
		return v.from.text + ", which is " + v.column.Declared
	}
	return fmt.Sprintf("%s, which is %s", v.from.text, v.Kind)
}

// aside is String with the comma that ends its clause.
func (v value) aside() string {
	if v.from.form == literalForm {
		return v.String()
	}
	return v.String() + ","
}

func (c *compiler) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

func (c *compiler) value(n *node) (v value) {
	switch n.form {
	case nameForm:
		v = c.column(n)
	case literalForm:
		v = c.literal(n)
	case operatorForm:
		v = c.operator(n)
	case callForm:
		v = c.call(n)
	case castForm:
		v = c.cast(n)
	case caseForm:
		v = c.choice(n)
	}
	v.from = n
	if v.Length > maxLength {
		c.fail("can give text of more than %d characters; cut it with CAST(... AS VARCHAR(n))", maxLength)
		v.Length = 0
	}
	return v
}

func (c *compiler) values(nodes []*node) (values []value) {
	for _, n := range nodes {
		values = append(values, c.value(n))
	}
	return values
}

func (c *compiler) column(n *node) value {
	if c.err != nil {
		return value{}
	}
	column, err := c.columns(n.word)
	if err != nil {
		c.err = err
		return value{}
	}
	return value{Type: column.Type, code: column.Variable, column: &column, padded: column.Fixed}
}

// named gives a variable to a value that is about to be used several times.
func (c *compiler) named(v value) value {
	if v.from.form == nameForm || v.from.form == literalForm || v.Kind == Null {
		return v
	}
	name := fmt.Sprint("part", len(c.Steps)+1)
	c.Steps = append(c.Steps, name+" := "+v.code)
	v.code = name
	return v
}

var remedies = map[[2]Kind]string{
	{Number, Text}:    "write VARCHAR(%s), or DIGITS(%[1]s) for leading zeros",
	{Date, Text}:      "write CHAR(%s)",
	{Time, Text}:      "write CHAR(%s)",
	{Timestamp, Text}: "write CHAR(%s)",
	{Text, Number}:    "write INT(%s) or DECIMAL(%[1]s, digits, places), or join texts with ||",
	{Float, Number}:   "a float is not exact, so write DECIMAL(%s, digits, places)",
	{Float, Text}:     "a float is not exact, so write VARCHAR(DECIMAL(%s, digits, places))",
	{Text, Truth}:     "compare it, as in %s = 'Y'",
	{Number, Truth}:   "compare it, as in %s <> 0",
}

// as checks that v is of a kind, for the operator or function that is named. A condition is the number 1 or 0.
func (c *compiler) as(k Kind, v value, user string) value {
	switch {
	case v.Kind == k:
		return v
	case v.Kind == Null:
		return null(Type{Kind: k}, v.from)
	case v.Kind == Truth && k == Number:
		return v.then(Type{Kind: Number, Whole: 1, Bits: 32}, "Number")
	}
	remedy := "use another function or column"
	if format := remedies[[2]Kind{v.Kind, k}]; format != "" {
		remedy = fmt.Sprintf(format, v.from.text)
	}
	c.fail("has %s where %s needs %s; %s", v.aside(), user, k, remedy)
	return null(Type{Kind: k}, v.from)
}

// null is NULL in a type.
func null(t Type, from *node) value {
	t.Nullable = true
	if t.Kind == Number && t.Whole+t.Scale == 0 {
		t.Whole, t.Bits = 1, 16
	}
	return value{Type: t, code: "calc.Null" + t.goName(), from: from}
}
