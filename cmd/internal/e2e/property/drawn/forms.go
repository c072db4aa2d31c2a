package drawn

import (
	"fmt"
	"strings"
)

// codeForm is how CODE, BIN and REF are held on each side.
type codeForm struct {
	source, mysql, rule string
	// spell gives the literal of the nth code.
	spell func(n int) string
	// blind is true if MySQL takes two of the codes for one, which needs the waiver.
	blind bool
	// misfit is a code that MySQL cannot have in a key, if there is one.
	misfit string
}

// Db2 and MySQL order these differently.
var letters = []string{"A", "a", "1", "B", "é", "2", "b", "C", "3", "c", "D", "4", "d", "E"}

func asLetter(n int) string         { return "'" + letters[n] + "'" }
func asNumber(n int) string         { return fmt.Sprint(n + 1) }
func asDigits(n int) string         { return fmt.Sprintf("'%03d'", 3*n+1) }
func asRightJustified(n int) string { return "'  " + letters[n] + "'" }

// asOddNumber gives numbers that text puts in another order.
func asOddNumber(n int) string { return fmt.Sprint(3*n + 1) }

func plainCode(sqlType string) codeForm {
	if strings.Contains(sqlType, "CHAR") {
		return codeForm{source: sqlType, mysql: sqlType, spell: asLetter}
	}
	return codeForm{source: sqlType, mysql: sqlType, spell: asNumber}
}

const exactCollation = " COLLATE utf8mb4_bin"

var shopCodes = []codeForm{
	{source: "INTEGER", mysql: "INT UNSIGNED", spell: asNumber, misfit: "-1"},
	{source: "DECIMAL(3, 0)", mysql: "VARCHAR(3)", spell: asOddNumber},
	{source: "CHAR(3)", mysql: "SMALLINT UNSIGNED", spell: asDigits, misfit: "'00X'"},
	{source: "CHAR(3)", mysql: "VARCHAR(3)" + exactCollation, rule: "trim: left", spell: asRightJustified, misfit: "' Z'"},
	{source: "CHAR(3)", mysql: "VARCHAR(3)", spell: asLetter, blind: true},
	{source: "VARCHAR(3)", mysql: "VARCHAR(3)" + exactCollation, spell: asLetter},
}

// form is how a shop's table takes a column that is in no key.
type form struct {
	// mysql is its type there, or empty if it is excluded.
	mysql, rule string
	// values are those of the application, if the form decides them, and slips those that do not fit.
	values []string
	slips  []slip
}

var negativeQty = slip{"QTY", "-25", "25"}

var qtyForms = []form{
	{mysql: "INT UNSIGNED", slips: []slip{negativeQty}},
	{mysql: "TINYINT(1)"},
	{mysql: "VARCHAR(2)", slips: []slip{negativeQty}},
	{mysql: "DECIMAL(2, 1)", rule: "decimals: 1"},
	{mysql: "INT", rule: "null_if: [20, 30, 40, 50, 60, 70, 80, 90]"},
}

var dueForms = []form{
	{mysql: "DATE", rule: "null_if: 999999", values: []string{"999999"}},
	{mysql: "DATETIME"},
	{mysql: "TIMESTAMP NULL", slips: []slip{{"DUE", "10150", "10124"}}},
}

var (
	words      = []string{"' ab'", "'ab'", "'AB'", "'é'", "'n/a'", "''", "NULL"}
	digitTexts = []string{"'00042'", "'   42'", "'7'", "'1234'", "''", "NULL"}
	wrongText  = slip{"TXT", "'wrong'", "'new'"}
	wrongDigit = slip{"TXT", "'1 2 3'", "'00009'"}
)

var textForms = []form{
	{mysql: "VARCHAR(5)", rule: "trim: both, null_if: [n/a, '']", values: words},
	{mysql: "VARCHAR(3)", values: words, slips: []slip{wrongText}},
	{mysql: "ENUM('new', 'used')", values: []string{"'new'", "'used'", "NULL"}, slips: []slip{wrongText, {"TXT", "'USED '", "'used'"}}},
	{mysql: "SMALLINT UNSIGNED", rule: "null_if: ''", values: digitTexts, slips: []slip{wrongDigit, {"TXT", "'99999'", "'00099'"}}},
	{mysql: "DECIMAL(5, 2)", rule: "decimals: 2, blank: zero", values: digitTexts, slips: []slip{wrongDigit}},
	{values: words},
	{mysql: "CHAR(64)", rule: "null_if: '', mask: hash", values: secrets},
	{mysql: "VARCHAR(2)", rule: "mask: {last: 2}", values: secrets},
	{mysql: "VARCHAR(5)", rule: "mask: {constant: x}", values: secrets},
}

// secret starts each value that a mask must hide. No digest and no other value holds it.
const secret = "Z#q"

var secrets = []string{"'" + secret + "ab'", "'" + secret + "AB'", "'" + secret + "1'", "''", "NULL"}

func (f form) isMasked() bool { return strings.Contains(f.rule, "mask:") }

// zone is that of the source's clocks. They showed the second of the times twice, and never showed skippedTime.
const zone = "America/Chicago"

var (
	times       = []string{"'2025-01-31-23.59.59.000000'", "'2025-11-02-01.30.00.000000'", "'2025-07-04-00.00.00.000000'", "NULL"}
	skippedTime = slip{"SEEN", "'2025-03-09-02.30.00.000000'", times[0]}
	finerTime   = slip{"SEEN", "'2025-01-31-12.00.00.250000'", times[0]}
)

var seenForms = []form{
	{mysql: "TIMESTAMP(6) NULL", values: append(times, finerTime.bad), slips: []slip{skippedTime}},
	{mysql: "TIMESTAMP NULL", values: times, slips: []slip{skippedTime, finerTime}},
	{mysql: "DATETIME", values: times, slips: []slip{finerTime}},
}

// derivation is the MySQL column "derived".
type derivation struct {
	mysql string
	// expressions holds one for before and one for after a change of config.
	expressions [2]string
	// unique is true if the shop's table has a unique key on it.
	unique bool
}

func (d derivation) reads(column string) bool {
	return strings.Contains(d.expressions[0]+d.expressions[1], column)
}

var derivations = []derivation{
	{},
	{mysql: "VARCHAR(12)", expressions: [2]string{"TRIM(TXT) || '-' || FLAG", "UPPER(SUBSTR(TXT, 2, 2)) || FLAG"}},
	{mysql: "ENUM('many', 'few') NOT NULL", expressions: [2]string{"CASE WHEN QTY > 50 THEN 'many' ELSE 'few' END", "CASE KIND WHEN 2 THEN 'many' ELSE 'few' END"}},
	{mysql: "TINYINT UNSIGNED", expressions: [2]string{"COALESCE(QTY, 0) * 2 + KIND", "NULLIF(KIND, 2) * 10"}},
	{mysql: "DECIMAL(6, 2)", expressions: [2]string{"DECIMAL(QTY / 7.0, 6, 2)", "DECIMAL(100.0 / (QTY - " + refusedQty + "), 6, 2)"}},
	{mysql: "VARCHAR(20)", expressions: [2]string{"COALESCE(VARCHAR(REF), 'none')", "VARCHAR(CODE) || '/' || VARCHAR(REF)"}},
	{mysql: "VARCHAR(20)" + exactCollation, expressions: [2]string{"'S' || VARCHAR(BIN)", "'T' || VARCHAR(BIN)"}, unique: true},
}

// deletion is a table's on_delete, with the columns that it needs.
type deletion struct {
	rule    string
	columns []string
	// constant is the usual value of a column that it sets, if the table has no default.
	constant string
}

const deletedAt = "deleted_at TIMESTAMP(6) NULL"

var deletions = []deletion{
	{},
	{},
	{},
	{rule: "{stamp: deleted_at}", columns: []string{deletedAt}},
	{rule: "{stamp: deleted_at}", columns: []string{"deleted_at DATETIME(6)"}},
	{rule: "{set: {active: 0}}", columns: []string{"active TINYINT(1) NOT NULL DEFAULT 1"}},
	{rule: "{stamp: deleted_at, set: {active: 0}}", columns: []string{deletedAt, "active TINYINT(1) NOT NULL"}, constant: "active: 1"},
	{rule: "{set: {flag: 0}}"},
}

// stampTypes are those of created_at and updated_at. All have microseconds, so that every move shows.
var stampTypes = []string{"", "TIMESTAMP(6) NULL", "DATETIME(6) NOT NULL", "DATETIME(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6)"}
