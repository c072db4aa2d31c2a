package derby

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/generator"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// These stand for a cell or a result that is no value.
const (
	null   = "NULL"
	badRow = "bad row"
)

// decodeSteps matches the two lines of decode that give a derived field.
var decodeSteps = regexp.MustCompile(`derive\w+\(d\)\.Put\(d, (\d+)\)\n.*\n`)

const probe = `package t

import (
	"fmt"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// Print gives a line for each expression and row. Each is decoded alone, so that no fault hides another.
func Print() {
	for at, decode := range steps {
		if decode == nil {
			continue
		}
		for _, row := range rows {
			image := make(value.Image, at)
			for i, text := range row {
				image[i] = value.Cell{Text: text, Null: text == "NULL"}
			}
			var d value.Decoder
			d.Reset(image)
			decode(&d, new(Row))
			switch _, err := d.Err(); {
			case err != nil:
				fmt.Println("bad row")
			case d.Cell(at)[0].Null:
				fmt.Println("NULL")
			default:
				fmt.Println(d.Cell(at)[0].Text)
			}
		}
	}
}
`

// derive generates the table with a derived column for each expression, builds
// it once, and gives each expression's results for the rows. The table's key is K.
func derive(t *testing.T, table catalog.Table, rules string, expressions []string, rows [][]string) [][]string {
	t.Helper()
	dir := t.TempDir()
	write := func(name, text string) { rig.WriteFile(t, filepath.Join(dir, name), text) }
	write("go.mod", "module example.com/shop\ngo 1.26.0\nrequire github.com/ccdgen/ccdgen v0.0.0\nreplace github.com/ccdgen/ccdgen => "+rig.Path()+"\n")

	yaml := "groups:\n- name: store\n  library: APPLIB\n  tables:\n  - name: T\n    key: K\n    columns: {" + rules + "}\n    derive:\n"
	for i, expression := range expressions {
		yaml += fmt.Sprintf("      e%04d: %q\n", i, expression)
	}
	write("schemas/ccdgen.yaml", yaml)
	write("schemas/store.json", string((&catalog.Source{Tables: []catalog.Table{table}}).Encode()))
	cfg, err := config.Load(filepath.Join(dir, "schemas", "ccdgen.yaml"))
	rig.Must(t, err)
	out, err := generator.Generate(cfg)
	rig.Must(t, err)

	steps := "var steps = []func(*value.Decoder, *Row){\n"
	for _, f := range out.Files {
		if f.Path == "t/codec.go" || f.Path == "t/row.go" {
			write(f.Path, string(f.Data))
		}
		for _, m := range decodeSteps.FindAllStringSubmatch(string(f.Data), -1) {
			steps += m[1] + ": func(d *value.Decoder, r *Row) {\n" + m[0] + "},\n"
		}
	}
	write("t/probe.go", probe+steps+fmt.Sprintf("}\nvar rows = %#v\n", rows))
	write("main.go", "package main\nimport \"example.com/shop/t\"\nfunc main() { t.Print() }\n")
	lines := strings.Split(rig.Command(t, dir, []string{"GOWORK=off"}, "go", "run", "-gcflags=-N -l", "."), "\n")
	if len(lines) != len(expressions)*len(rows)+1 {
		t.Fatalf("%d lines for %d expressions and %d rows", len(lines)-1, len(expressions), len(rows))
	}
	results := make([][]string, len(expressions))
	for i := range results {
		results[i] = lines[i*len(rows):][:len(rows)]
	}
	return results
}

// Derby lacks these functions and rules, or has another meaning for them than Db2.
func TestDerivedValuesThatDerbyCannotJudge(t *testing.T) {
	t.Parallel()
	table := catalog.Table{Library: "APPLIB", Name: "T", Columns: []catalog.Column{
		{Name: "K", Type: catalog.Integer},
		{Name: "C", Type: catalog.Char, Length: 6, CCSID: 37},
		{Name: "V", Type: catalog.VarChar, Length: 30, CCSID: 37, Nullable: true},
		{Name: "N", Type: catalog.Decimal, Length: 7, Scale: 3},
		{Name: "YMD", Type: catalog.Numeric, Length: 8},
		{Name: "HMS", Type: catalog.Numeric, Length: 6},
		{Name: "JUL", Type: catalog.Numeric, Length: 6},
		{Name: "HM", Type: catalog.Char, Length: 4, CCSID: 37},
		{Name: "F", Type: catalog.Real},
		{Name: "TS", Type: catalog.Timestamp, Scale: 3},
	}}
	const rules = "JUL: {date: CYYDDD, null_if: 999999}, HM: {time: HHMM, blank: zero}, C: {trim: left}"
	rows := [][]string{
		{"1", " aµé", "0a_b0", "-0.125", "20240229", "93005", "124060", "", "0.5", "2024-01-31-23.59.59.120"},
		{"2", "12.5  ", null, "1234.5", "0", "0", "999999", "2359", "0.1", "0001-01-01-00.00.00.000"},
		{"3", "1,5", "2024-01-31-10.00.00.5", "x'0000'", "20230229", "240000", "   ", "2460", "-3", "2024-12-31-00.00.01.000"},
	}
	cases := [][2]string{
		{"C || '.'", " aµé  .|12.5  .|1,5   ."},
		{"UPPER(C)", " AµÉ|12.5|1,5"},
		{"LEFT(TRIM(C), 4) || RIGHT(C, 3) || RIGHT(TRIM(C), 4) || '.'", "aµé é  aµé .|12.55  12.5.|1,5    1,5 ."},
		{"LEFT(C, K * 3)", " aµ|12.5|bad row"},
		{"LPAD(TRIM(C), 5, 'xy') || RPAD(TRIM(C), 4, '-') || LPAD(C, 2)", "xyaµéaµé- a|x12.512.512|xy1,51,5-1,"},
		{"STRIP(V, LEADING, '0') || RTRIM(V, '0b.5')", "a_b00a_|NULL|2024-01-31-10.00.00.52024-01-31-1"},
		{"REPLACE(C, ' ', '__') || REPLACE(C, '', 'x') || REPLACE(C, '5')", "__aµé____ aµé   aµé|12.5____12.5  12.|1,5______1,5   1,"},
		{"SUBSTR(V, 4, 4) || '.' || SUBSTR(V, 20) || '.'", "b0  ..|NULL|4-01..5."},
		{"SUBSTRING(V FROM K - 2 FOR 4) || SUBSTRING(V, 21, 99) || '.'", "0a.|NULL|20245."},
		{"V LIKE '%!_b_' ESCAPE '!'", "1|NULL|0"},
		{"V LIKE '!a' ESCAPE '!'", "bad row|NULL|bad row"},
		{"POSSTR(C, '5')", "0|4|3"},
		{"ROUND(N, 2)", "-0.13|1234.5|bad row"},
		{"ROUND(N, -1) + TRUNCATE(N, 1)", "-0.1|2464.5|bad row"},
		{"FLOOR(N) * 10000 + CEILING(N)", "-10000|12341235|bad row"},
		{"MOD(N, .1)", "-0.025|0|bad row"},
		{"ROUND(1.0 / 3 * K, 30)", "0.333333333333333333333333333333|0.666666666666666666666666666667|1"},
		{"CASE WHEN K < 3 THEN N END", "-0.125|1234.5|NULL"},
		{"K <> 2 AND 6 / (K - 2) > 0", "0|0|1"},
		{"6 / (K - 2) > 0 OR K = 2", "0|1|1"},
		{"COALESCE(K, 1 / (K - K)) + (K > 1)", "1|3|4"},
		{"DIGITS(N) || DIGITS(K)", "00001250000000001|12345000000000002|bad row"},
		{"VARCHAR(N) || CHAR(K) || '.'", "-.1251          .|1234.5002          .|bad row"},
		{"CAST(N AS CHAR(5))", "-.125|bad row|bad row"},
		{"INT(C)", "bad row|12|bad row"},
		{"DECIMAL(F, 5, 2)", "0.5|0.1|-3"},
		{"F > 0.1 AND F <> 0.5", "0|1|0"},
		{"TIMESTAMP(YMD, HMS)", "2024-02-29 09:30:05.000000|NULL|bad row"},
		{"TIMESTAMP(DIGITS(YMD) || DIGITS(HMS))", "2024-02-29 09:30:05.000000|NULL|bad row"},
		{"TIMESTAMP(YMD * 1000000 + HMS)", "2024-02-29 09:30:05.000000|NULL|bad row"},
		{"TIMESTAMP(JUL, HM)", "2024-02-29 00:00:00.000000|NULL|NULL"},
		{"TIMESTAMP(DATE(TS), TIME(HMS, 'HHMMSS'))", "2024-01-31 09:30:05.000000|0001-01-01 00:00:00.000000|2024-12-31 23:59:59.999999"},
		{"TIMESTAMP(NULLIF(JUL, 0))", "2024-02-29 00:00:00.000000|NULL|NULL"},
		{"COALESCE(DATE(JUL, 'CYYDDD'), '9999-12-31')", "2024-02-29|bad row|9999-12-31"},
		{"TIMESTAMP(V)", "bad row|NULL|2024-01-31 10:00:00.500000"},
		{"CAST(TS AS TIMESTAMP(1))", "2024-01-31 23:59:59.100000|0001-01-01 00:00:00.000000|2024-12-31 00:00:01.000000"},
		{"CHAR(TS) || CHAR(DATE(TS), USA)", "2024-01-31-23.59.59.12001/31/2024|0001-01-01-00.00.00.00001/01/0001|2024-12-31-00.00.01.00012/31/2024"},
		{"INT(DATE(TS)) + MONTH(JUL)", "20240133|NULL|NULL"},
	}
	var expressions []string
	for _, c := range cases {
		expressions = append(expressions, c[0])
	}
	for i, results := range derive(t, table, rules, expressions, rows) {
		for at := range results {
			results[at] = strings.TrimRight(results[at], " ")
		}
		if got := strings.Join(results, "|"); got != cases[i][1] {
			t.Errorf("%s\ngot  %s\nwant %s", cases[i][0], got, cases[i][1])
		}
	}
}
