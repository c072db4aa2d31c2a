package derby

import (
	"errors"
	"flag"
	"fmt"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/generator/catalog"
)

var drawSeed = flag.Uint64("derive-seed", 1, "the seed of the expressions and rows that are compared with Derby")

var drawnTable = catalog.Table{Library: "APPLIB", Name: "T", Columns: []catalog.Column{
	{Name: "K", Type: catalog.Integer},
	{Name: "C4", Type: catalog.Char, Length: 4, CCSID: 37},
	{Name: "C6", Type: catalog.Char, Length: 6, CCSID: 37, Nullable: true},
	{Name: "V", Type: catalog.VarChar, Length: 8, CCSID: 37, Nullable: true},
	{Name: "FIGURE", Type: catalog.Char, Length: 6, CCSID: 37},
	{Name: "I", Type: catalog.Integer},
	{Name: "J", Type: catalog.Integer, Nullable: true},
	{Name: "P", Type: catalog.Decimal, Length: 7, Scale: 2},
	{Name: "Q", Type: catalog.Numeric, Length: 5, Scale: 3, Nullable: true},
	{Name: "D", Type: catalog.Date, Nullable: true},
	{Name: "T", Type: catalog.Time},
	{Name: "YMD", Type: catalog.Char, Length: 10, CCSID: 37},
}}

// grammar gives the forms of each kind of expression, first its leaves. {kind} stands for another
// expression, and {=kind} for a leaf. After => stands Derby's spelling, if it differs.
// The forms that start with ! can fail. They are kept out of AND and OR, whose order Derby is free to choose,
// and out of the later arguments of COALESCE, which Derby works out even if the first has a value.
var grammar = map[string]struct{ leaves, forms []string }{
	"text": {
		[]string{"C4", "C6", "V", "V"},
		[]string{
			"({text} || {text})", "({text} || ' ' || {text})", "CONCAT({text}, 'é''') => (%s || 'é''')",
			"TRIM({text})", "LTRIM({text})", "RTRIM({text})", "TRIM(LEADING 'a' FROM {text})", "TRIM(TRAILING FROM {text})",
			"STRIP({text}, B, 'a') => TRIM(BOTH 'a' FROM %s)", "UPPER({text})", "LOWER({text})",
			"SUBSTR(C6, 2, 3)", "SUBSTR(C4 || C6, 4)", "!SUBSTR(C6, MOD({=int}, 8), 2)", "LEFT({text}, 3) => CAST(%s AS CHAR(3))",
			"CAST({text} AS CHAR(5))", "CAST({text} AS VARCHAR(3))", "CHAR({int}) => CAST(%s AS CHAR(11))", "CHAR({date})",
			"COALESCE({text}, V)", "NULLIF({text}, 'a')", "CASE WHEN {test} THEN {text} ELSE V END",
			"CASE {int} WHEN 0 THEN {text} WHEN 1 THEN V END",
		},
	},
	"int": {
		[]string{"I", "J", "K", "(K - 3)"},
		[]string{
			"!({int} + {int})", "!({int} - {int} * 2)", "!({int} * {int})", "!({int} / {int})", "({int} / 7)", "!MOD({int}, {int})",
			"!(-{int})", "!ABS({int})", "LENGTH({text})", "LOCATE('a', {text})", "!CAST({decimal} AS INTEGER)",
			"!INT(FIGURE) => CAST(CAST(FIGURE AS DECIMAL(9, 2)) AS INTEGER)", "!INT(SMALLINT({int}))", "!INT(BIGINT({int}) * {int} / 1000)",
			"YEAR({date})", "DAY({date})", "MINUTE(T)", "COALESCE({int}, {=int}, -1)", "NULLIF({int}, 0)",
			"CASE WHEN {test} THEN {int} WHEN {test} THEN 5 ELSE NULL END",
		},
	},
	"decimal": {
		[]string{"P", "Q"},
		[]string{
			"({decimal} + {decimal})", "({decimal} - {int})", "({=decimal} * {=decimal} + 0.5)", "({decimal} * -1.5)", "(-{decimal})", "ABS({decimal})",
			"!CAST({=decimal} / {=decimal} AS DECIMAL(12, 3))", "!CAST({=decimal} / {=int} AS DECIMAL(9, 4))", "!CAST({decimal} AS DECIMAL(4, 1))",
			"!DECIMAL(FIGURE, 4, 1) => CAST(FIGURE AS DECIMAL(4, 1))", "TRUNCATE({decimal}, 1) => CAST(%s AS DECIMAL(25, 1))",
			"ROUND({decimal}, 1) => CAST(%[1]s + CASE WHEN %[1]s < 0 THEN -0.05 ELSE 0.05 END AS DECIMAL(25, 1))",
			"COALESCE({decimal}, {=decimal})", "NULLIF({decimal}, 0)", "CASE WHEN {test} THEN {decimal} ELSE 0.001 END",
		},
	},
	"date": {
		[]string{"D"},
		[]string{"!DATE(YMD)", "COALESCE({date}, DATE('2024-01-31'))", "DATE(TIMESTAMP({date}, T))"},
	},
	"test": {
		[]string{"(J IS NULL)", "(C4 = V)", "(P > Q)", "(I <= J)"},
		[]string{
			"({safe} AND {safe})", "({safe} OR {safe} AND NOT {safe})", "(NOT {test})", "({text} = {text})", "({text} <> 'a ')", "({text} IS NOT NULL)",
			"({text} LIKE '%a_')", "({text} NOT LIKE 'a%B%')", "({=text} IN ('a', 'B', C4))", "({int} < {decimal})", "({decimal} >= {decimal})",
			"({=int} NOT IN (0, 1, J))", "({=decimal} BETWEEN -1 AND Q)", "({date} > '2024-01-31')", "(T < '12:00:00')",
		},
	},
}

var hole = regexp.MustCompile(`\{=?\w+\}`)

// draw gives an expression in our spelling and in Derby's.
func draw(r *rand.Rand, kind string, depth int, safe bool) (ours, derbys string) {
	if kind == "safe" {
		kind, safe = "test", true
	}
	kind, leaf := strings.CutPrefix(kind, "=")
	if leaf || depth == 0 {
		name := pick(r, grammar[kind].leaves...)
		return name, name
	}
	form, fails := strings.CutPrefix(pick(r, grammar[kind].forms...), "!")
	if fails && safe {
		return draw(r, kind, depth, safe)
	}
	form, respelled, differs := strings.Cut(form, " => ")
	var parts []any
	ours = hole.ReplaceAllStringFunc(form, func(name string) string {
		ours, derbys := draw(r, strings.Trim(name, "{}"), r.IntN(depth), safe)
		parts = append(parts, derbys)
		return ours
	})
	if !differs {
		respelled = hole.ReplaceAllString(strings.ReplaceAll(form, "%", "%%"), "%s")
	}
	return ours, fmt.Sprintf(respelled, parts...)
}

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func drawRow(r *rand.Rand, key int) []string {
	text := func(most int) (s string) {
		for range r.IntN(most + 1) {
			s += pick(r, "a", "a", "B", " ", " ", "é", "0")
		}
		return s
	}
	integer := func() string {
		return pick(r, "0", "1", "-1", "2147483647", "-2147483647", fmt.Sprint(r.IntN(20)-10), fmt.Sprint(r.IntN(100000)))
	}
	decimal := func(whole, scale int) string {
		return pick(r, "0", "-0.05", fmt.Sprintf("%d.%0*d", r.IntN(whole), scale, r.IntN(100)), fmt.Sprintf("-%d.%d5", r.IntN(10), r.IntN(10)))
	}
	date := func() string { return fmt.Sprintf("%d-%02d-%02d", 2023+r.IntN(2), 1+r.IntN(12), 1+r.IntN(28)) }
	orNull := func(s string) string { return pick(r, s, s, s, null) }
	return []string{
		fmt.Sprint(key), text(4), orNull(text(6)), orNull(text(8)), pick(r, " 12.57", "-7", "1000", "a", "", "+0.09"),
		integer(), orNull(integer()), decimal(100000, 2), orNull(decimal(100, 3)),
		orNull(date()), fmt.Sprintf("%02d:%02d:59", r.IntN(24), r.IntN(60)), pick(r, date(), date(), "2023-02-29"),
	}
}

func insert(row []string) Statement {
	values := make([]string, len(row))
	for i, cell := range row {
		switch drawnTable.Columns[i].Type {
		case catalog.Integer, catalog.Decimal, catalog.Numeric:
		default:
			if cell != null {
				cell = "'" + cell + "'"
			}
		}
		values[i] = cell
	}
	return Statement{SQL: "INSERT INTO APPLIB.T VALUES (" + strings.Join(values, ", ") + ")"}
}

// outcome spells Derby's answer as ours is.
func outcome(t *testing.T, kind string, r Result) string {
	if r.Err != nil {
		// The class 22 is that of bad data.
		if r.Err.Stage != "execute" || !strings.HasPrefix(r.Err.SQLState, "22") {
			t.Fatalf("%s: %v", r.Name, r.Err)
		}
		return badRow
	}
	text := strings.TrimSuffix(r.Rows, "\n")
	if n, ok := new(big.Rat).SetString(text); ok && kind == "decimal" {
		places, _ := n.FloatPrec()
		return n.FloatString(places)
	}
	return strings.NewReplacer("null", null, "true", "1", "false", "0").Replace(text)
}

func TestDerivedValuesAreDerbys(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(*drawSeed, 0))
	var rows [][]string
	var statements []Statement
	for key := range 25 {
		rows = append(rows, drawRow(r, key))
		statements = append(statements, insert(rows[key]))
	}
	var kinds, expressions []string
	for range 200 {
		kind := pick(r, "text", "text", "text", "int", "int", "decimal", "decimal", "test", "test", "date")
		ours, derbys := draw(r, kind, 4, false)
		if kind == "text" {
			// The full stop keeps the pad in sight.
			ours, derbys = ours+" || '.'", derbys+" || '.'"
		}
		kinds = append(kinds, kind)
		expressions = append(expressions, ours)
		for _, row := range rows {
			statements = append(statements, Statement{Name: derbys, SQL: "SELECT " + derbys + " FROM APPLIB.T WHERE K = ?", Args: row[:1]})
		}
	}
	answers, err := Script(t.Context(), []catalog.Table{drawnTable}, statements)
	if errors.Is(err, ErrNotInstalled) {
		t.Skip(err)
	}
	rig.Must(t, err)

	seen := map[string]int{}
	for i, results := range derive(t, drawnTable, "", expressions, rows) {
		for at, got := range results {
			want := outcome(t, kinds[i], answers[(i+1)*len(rows)+at])
			seen[want]++
			if got != want {
				t.Errorf("%s\nof %q gives %q, and in Derby %q", expressions[i], rows[at], got, want)
				break
			}
		}
	}
	t.Logf("%d different results, %d times NULL and %d times a bad row", len(seen), seen[null], seen[badRow])
	if len(seen) < 300 || seen[null] == 0 || seen[badRow] == 0 {
		t.Error("the draw is too poor to show anything")
	}
}
