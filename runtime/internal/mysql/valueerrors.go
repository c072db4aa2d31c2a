package mysql

import "slices"

// numbers is a range of error numbers, with both its ends.
type numbers struct{ first, last uint16 }

// valueErrors are those that a row's values can raise in a generated column, a check,
// an index on an expression or a trigger, and whose SQLSTATE does not say so.
var valueErrors = []numbers{
	{1139, 1139}, // a regular expression, in MariaDB
	{1172, 1172}, // SELECT INTO found several rows
	{1210, 1210}, // a function's arguments
	{1242, 1242}, // a subquery found several rows
	{1256, 1256}, // too large to uncompress
	{1259, 1260}, // not compressed data; GROUP_CONCAT was cut
	{1299, 1301}, // a time that the zone skips; a character; too long a result
	{1321, 1321}, // a function ended without RETURN
	{1329, 1329}, // FETCH found no row
	{1339, 1339}, // CASE has no branch for the value
	{1411, 1411}, // a value that a function cannot read
	{1416, 1416}, // not a geometry
	{1525, 1525}, // not a date, a time or a number
	{1642, 1643}, // SIGNAL with the state of a warning or of no data
	{1882, 1882}, // an initialization vector
	{1916, 1918}, // a conversion, in MariaDB
	{1977, 1977}, // a character that cannot be converted, in MariaDB
	{3020, 3020}, // a logarithm
	{3033, 3034}, // geometries that do not go together
	{3037, 3042}, // an invalid geometry
	{3069, 3072}, // GeoJSON
	{3140, 3158}, // JSON
	{3513, 3514}, // bit operands of different lengths
	{3548, 3548}, // an unknown SRID
	{3616, 3617}, // a longitude or a latitude
	{3636, 3636}, // too deep a recursion
	{3643, 3643}, // a geometry of another SRID
	{3665, 3666}, // JSON_TABLE
	{3669, 3669},
	{3684, 3686}, // a regular expression
	{3688, 3700},
	{3731, 3732}, // a longitude or a latitude
	{3751, 3752}, // an index on an expression
	{3903, 3904},
	{3905, 3907}, // a multi-valued index
	{3934, 3934}, // JSON_SCHEMA_VALID
	{3966, 3967}, // JSON_VALUE
	{4032, 4034}, // a cast to a geometry
	{4035, 4046}, // JSON, in MariaDB; MySQL has these numbers only for statements of an administrator
}

// signalled are the numbers that no server or proxy sends of itself, so that they come from a trigger's SIGNAL.
var signalled = []numbers{{5000, 5999}, {20000, 59999}}

// ambiguousColumn has the state of a violated constraint, but is a fault of a statement's text.
const ambiguousColumn = 1052

// comesOfValues reports whether an error is known to come of one row's values.
// Any other may be the server's fault, for which no row must be rejected.
func comesOfValues(number uint16, state string) bool {
	if class := state[:2]; class == "22" || class == "23" {
		return number != ambiguousColumn
	}
	holds := func(n numbers) bool { return n.first <= number && number <= n.last }
	return slices.ContainsFunc(valueErrors, holds) || slices.ContainsFunc(signalled, holds)
}
