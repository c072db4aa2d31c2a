package expr

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// function is one of SQL's. It is compiled only with a number of arguments that it takes.
type function struct {
	least, most int
	compile     func(*compiler, *node) value
}

const many = math.MaxInt

// functions is filled by init, since its methods refer back to it.
var functions map[string]function

func init() {
	functions = map[string]function{}
	add := func(names string, least, most int, compile func(*compiler, *node) value) {
		for name := range strings.FieldsSeq(names) {
			functions[name] = function{least, most, compile}
		}
	}
	add("COALESCE IFNULL VALUE", 2, many, (*compiler).coalesce)
	add("NULLIF", 2, 2, (*compiler).nullIf)

	add("CONCAT", 2, many, (*compiler).concat)
	add("TRIM LTRIM RTRIM", 1, 2, (*compiler).trim)
	add("STRIP", 1, 3, (*compiler).trim)
	add("UPPER UCASE LOWER LCASE", 1, 1, (*compiler).changeCase)
	add("SUBSTR", 2, 3, (*compiler).substr)
	add("SUBSTRING", 2, 3, (*compiler).substring)
	add("LEFT RIGHT", 2, 2, (*compiler).end)
	add("LPAD RPAD", 2, 3, (*compiler).pad)
	add("REPLACE", 2, 3, (*compiler).replace)
	add("LENGTH CHAR_LENGTH CHARACTER_LENGTH", 1, 1, (*compiler).length)
	add("LOCATE POSSTR", 2, 2, (*compiler).position)

	add("ABS", 1, 1, (*compiler).abs)
	add("MOD", 2, 2, (*compiler).mod)
	add("ROUND TRUNCATE TRUNC", 1, 2, (*compiler).round)
	add("FLOOR CEIL CEILING", 1, 1, (*compiler).round)
	add("DIGITS", 1, 1, (*compiler).digits)

	add("SMALLINT INT INTEGER BIGINT", 1, 1, (*compiler).cast)
	add("DEC DECIMAL ZONED", 1, 3, (*compiler).cast)
	add("CHAR VARCHAR DATE TIME TIMESTAMP", 1, 2, (*compiler).cast)
	add("YEAR MONTH DAY HOUR MINUTE SECOND", 1, 1, (*compiler).field)
}

func (c *compiler) call(n *node) value {
	f, known := functions[n.word]
	switch {
	case !known:
		c.fail("calls %s, which ccdgen does not have; use a hook, or one of %s", n.word, strings.Join(slices.Sorted(maps.Keys(functions)), ", "))
	case len(n.args) < f.least || len(n.args) > f.most:
		c.fail("has %s, and %s takes %s; correct it", n.text, n.word, f.arguments())
	default:
		return f.compile(c, n)
	}
	return value{}
}

func (f function) arguments() string {
	switch f.most {
	case 1:
		return "one argument"
	case f.least:
		return fmt.Sprintf("%d arguments", f.least)
	case many:
		return fmt.Sprintf("%d or more arguments", f.least)
	}
	return fmt.Sprintf("%d to %d arguments", f.least, f.most)
}
