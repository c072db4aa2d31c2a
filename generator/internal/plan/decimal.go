package plan

import (
	"fmt"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// A DDS file takes any bytes in a packed or zoned field. Reading them as a number
// fails the statement, or gives NULL unannounced, so their HEX is tested first.
// A table that is described in SQL may be a DDS file at a site, so all are tested.
// The tests hold at any length, since a site's field may be narrower.

// mayBeInvalid reports whether the column can hold bytes that are no number.
func (c *Column) mayBeInvalid() bool { return c.is(catalog.Decimal, catalog.Numeric) && !c.checked }

// isNumber is the condition that the field x holds a number. It is unknown for NULL.
func (c *Column) isNumber(x string) string {
	if c.is(catalog.Numeric) {
		// Each byte is F and a digit, but the last may have another sign than F.
		return "REPLACE(REPLACE(TRANSLATE(HEX(" + x + "), '000000000SSSSS', '123456789ABCDE') || '.', 'S0.', '.'), 'F0', '') = '.'"
	}
	// The digits become blanks, and one sign is left. Without the full stop, = would ignore digits after it.
	test := "LTRIM(TRANSLATE(HEX(" + x + "), 'SSSSSS', 'ABCDEF0123456789')) || '.' = 'S.'"
	if c.Length%2 == 0 {
		// The field has room for one digit more than its precision.
		test += fmt.Sprintf(" AND LENGTH(TRIM(LEADING '0' FROM HEX(%s))) <= %d", x, c.Length+1)
	}
	return test
}

// isBlank is the condition that the field x holds only blanks.
func isBlank(x string) string { return "REPLACE(HEX(" + x + "), '40', '') = ''" }

// selectNumber gives the field x as text of the given type or, if it holds no number, an x and its bytes.
// Its test for NULL does not read the field as a number.
func (c *Column) selectNumber(x, to string) string {
	return fmt.Sprintf("CASE WHEN %s THEN %s WHEN HEX(%s) IS NULL THEN %s ELSE 'x' || HEX(%s) END", c.isNumber(x), cast(x, to), x, nullWord, x)
}

// invalidWidth is the length of the x and the bytes.
func (c *Column) invalidWidth() int {
	if c.is(catalog.Numeric) {
		return 1 + 2*c.Length
	}
	return 1 + 2*(c.Length/2+1)
}
