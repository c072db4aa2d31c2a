package generator_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/generator"
	"github.com/ccdgen/ccdgen/generator/catalog"
)

var rulesLine = regexp.MustCompile(`Rules: +"(\w+)"`)

// rulesOf generates a table with the settings, whose amount has so many digits.
func rulesOf(t *testing.T, settings string, digits int) string {
	t.Helper()
	item := table("ITEM", 0, catalog.Column{})
	item.Columns = append(item.Columns,
		catalog.Column{Name: "AMOUNT", SystemName: "AMT", Type: catalog.Decimal, Length: digits, Scale: 2},
		catalog.Column{Name: "SOLD", Type: catalog.Decimal, Length: 8},
		catalog.Column{Name: "KIND", Type: catalog.Char, Length: digits, CCSID: 37})
	return rulesFor(t, item, settings)
}

func rulesFor(t *testing.T, item catalog.Table, settings string) string {
	t.Helper()
	dir := filepath.Join(newModule(t), "schemas")
	write(t, filepath.Join(dir, "ccdgen.yaml"), []byte("groups: [{name: store, library: APPLIB, tables: [{name: ITEM, "+settings+"}]}]"))
	write(t, filepath.Join(dir, "store.json"), (&catalog.Source{Tables: []catalog.Table{item}}).Encode())
	return rulesLine.FindStringSubmatch(generate(t, load(t, dir))["item/job.go"])[1]
}

func TestRulesGoByMeaning(t *testing.T) {
	t.Parallel()
	// The settings of a row mean the same, and those of two rows do not.
	meanings := [][]string{
		{"", "shape: mirror", "zone: UTC", "columns: {KIND: {ccsid: 37}, AMOUNT: {optional: true}}"},
		{"hook_version: 2"},
		{"shape: [mirror, staging]", "shape: [staging, mirror]"},
		{"columns: {SOLD: {date: YYYYMMDD}}"},
		{"columns: {SOLD: {date: DDMMYYYY}}"},
		{"columns: {KIND: {flag: Y/N}}"},
		{"columns: {KIND: {ccsid: 273}}"},
		{"columns: {AMOUNT: {blank: zero}}"},
		{"columns: {SOLD: {decimals: 2}}"},
		{"columns: {SOLD: {decimals: 3}}"},
		{"columns: {KIND: {trim: left}}", "columns: {KIND: {trim: LEFT}}"},
		{"columns: {KIND: {trim: both}}"},
		{"columns: {AMOUNT: {null_if: [0, 1.5]}}", "columns: {AMOUNT: {null_if: [1.50, '00', 0]}}"},
		{"columns: {AMOUNT: {null_if: 0}}"},
		{"columns: {AMOUNT: {null_if: ''}}"},
		{"columns: {KIND: {mask: hash}}", "columns: {KIND: {mask: HASH}}"},
		{"columns: {KIND: {mask: hash, trim: left}}"},
		{"columns: {KIND: {mask: {last: 4}}}"},
		{"columns: {KIND: {mask: {last: 3}}}"},
		{"columns: {KIND: {mask: {constant: x}}}"},
		{"columns: {KIND: {mask: {constant: ''}}}"},
		{"constants: {a: x, b: y}", "constants: {b: y, a: x}"},
		{"constants: {a: y, b: x}"},
		{`scope: "kind = 'A'"`, "scope: \"`KIND`='A'\""},
		{`scope: "kind = 'a'"`},
		{`filter: "AMOUNT <> 1 AND KIND IN ('A', 'B')"`, `filter: "((kind in ('B','A')) and (amt != 1))"`},
		{`filter: "AMOUNT <> 1 AND KIND IN ('a', 'B')"`},
		{`filter: "K = 1 OR K = 2 AND SOLD BETWEEN 3 AND 4"`, `filter: "(SOLD BETWEEN 3 AND 4 AND K = 2) OR K = 1"`},
		{`filter: "(K = 1 OR K = 2) AND SOLD BETWEEN 3 AND 4"`},
		{`filter: "K - 1 > SOLD"`, `filter: "k-1>sold"`},
		{`filter: "CASE WHEN K = 1 AND SOLD = 2 THEN TRUE WHEN K = 3 AND SOLD = 4 THEN FALSE END"`},
		{`filter: "CASE WHEN K = 1 AND SOLD = 4 THEN FALSE END AND CASE WHEN K = 3 AND SOLD = 2 THEN TRUE END"`},
		{`filter: "CASE WHEN K = 1 AND SOLD = 2 THEN TRUE END AND CASE WHEN K = 3 AND SOLD = 4 THEN FALSE END"`},
		{`derive: {a: "TRIM(KIND) || 'x'", b: AMOUNT*-2}`, `derive: {B: amt * - 2, A: "trim ( kind )||'x'"}`},
		{`derive: {a: "TRIM(KIND) || 'X'", b: AMOUNT*-2}`},
		{`derive: {b: "TRIM(KIND) || 'x'", a: AMOUNT*-2}`},
		{`derive: {a: "CASE WHEN K IN (1, 2) THEN MOD(K, SOLD) END"}`},
		{`derive: {a: "CASE WHEN K IN (1, 2) THEN MOD(SOLD, K) END"}`},
		{`exclude: SOLD, columns: {SOLD: {date: YYYYMMDD}}, derive: {a: DATE(SOLD)}`},
		{`exclude: SOLD, columns: {SOLD: {date: YYYYMMDD, null_if: 1}}, derive: {a: DATE(SOLD)}`},
		{`filter: "NOT K = 1 AND SOLD = 2"`},
		{`filter: "NOT (K = 1 AND SOLD = 2)"`},
	}
	seen := map[string]string{}
	for _, same := range meanings {
		rules := rulesOf(t, same[0], 7)
		if other, taken := seen[rules]; taken {
			t.Errorf("{%s} is taken for {%s}", same[0], other)
		}
		seen[rules] = same[0]
		for _, settings := range same[1:] {
			if rulesOf(t, settings, 9) != rules {
				t.Errorf("{%s} with wider columns is not taken for {%s}", settings, same[0])
			}
		}
	}
}

func TestAWideningThatShowsInADerivedColumnChangesTheRules(t *testing.T) {
	t.Parallel()
	for _, expression := range []string{"KIND || 'x'", "RIGHT(UPPER(KIND), 2)", "LENGTH(KIND)", "DIGITS(AMOUNT)", "CHAR(AMOUNT) || 'x'"} {
		settings := `derive: {a: "` + expression + `"}`
		if rulesOf(t, settings, 7) == rulesOf(t, settings, 9) {
			t.Errorf("%s would keep the values of the narrower column", expression)
		}
	}
}

func TestADecimalIsNoWideningOfAnInteger(t *testing.T) {
	t.Parallel()
	rules := func(amount catalog.Column) string {
		item := table("ITEM", 0, catalog.Column{})
		item.Columns = append(item.Columns, amount)
		return rulesFor(t, item, "")
	}
	if rules(catalog.Column{Name: "AMOUNT", Type: catalog.Decimal, Length: 7, Scale: 2}) == rules(catalog.Column{Name: "AMOUNT", Type: catalog.Integer}) {
		t.Error("the table would not be reconciled")
	}
}

// If this fails, an upgrade would reconcile every table of every deployment.
func TestRulesStayTheSameFromReleaseToRelease(t *testing.T) {
	t.Parallel()
	const settings = `hook_version: 2, constants: {a: x}, scope: "a = 'x'", filter: "K IN (2, 1) OR NOT AMOUNT > 0", ` +
		"columns: {SOLD: {date: YYYYMMDD, blank: zero}, KIND: {flag: Y/N, ccsid: 273}}"
	if got, want := rulesOf(t, settings, 7), "98f49db4bf08dfae"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// intoShop generates ITEM, whose key K and column V are like the given one, into columns of a MySQL type.
func intoShop(t *testing.T, like catalog.Column, mysqlType, settings string) (*generator.Output, error) {
	t.Helper()
	return intoShopBy(t, "PRIMARY", like, mysqlType, settings)
}

// intoShopBy is intoShop, with the name of the key's index.
func intoShopBy(t *testing.T, index string, like catalog.Column, mysqlType, settings string) (*generator.Output, error) {
	t.Helper()
	item := table("ITEM", 0, like)
	item.Columns = []catalog.Column{like, like}
	item.Columns[0].Name, item.Columns[1].Name = "K", "V"
	collation := ""
	if strings.Contains(mysqlType, "char") {
		collation = "utf8mb4_bin"
	}
	shop := catalog.TargetTable{
		Name: "item", Engine: "InnoDB",
		Columns: []catalog.TargetColumn{{Name: "k", Type: mysqlType, Collation: collation}, {Name: "v", Type: mysqlType, Collation: collation}},
		Unique:  []catalog.UniqueIndex{{Name: index, Columns: []string{"k"}}},
	}
	dir := filepath.Join(newModule(t), "schemas")
	write(t, filepath.Join(dir, "ccdgen.yaml"), []byte("groups: [{name: store, library: APPLIB, tables: [{name: ITEM, "+settings+"}]}]"))
	write(t, filepath.Join(dir, "store.json"), (&catalog.Source{Tables: []catalog.Table{item}}).Encode())
	write(t, filepath.Join(dir, "mysql.json"), (&catalog.Target{Tables: []catalog.TargetTable{shop}}).Encode())
	return generator.Generate(load(t, dir))
}

func TestAWideningThatShowsInAShopsColumnChangesTheRules(t *testing.T) {
	t.Parallel()
	decimal := func(digits, places int) catalog.Column {
		return catalog.Column{Type: catalog.Decimal, Length: digits, Scale: places}
	}
	for name, c := range map[string]struct {
		narrow, wide        catalog.Column
		mysqlType, settings string
		shows               bool
	}{
		"more places as text":       {decimal(5, 1), decimal(6, 2), "varchar(20)", "", true},
		"more digits as text":       {decimal(5, 1), decimal(6, 1), "varchar(20)", "", false},
		"more places as a number":   {decimal(5, 1), decimal(6, 2), "decimal(9,2)", "", false},
		"a zero-filled key":         {varchar(6), varchar(8), "int", "", true},
		"a right-justified key":     {varchar(6), varchar(8), "varchar(20)", "columns: {K: {trim: left}}", true},
		"a left-justified key":      {varchar(6), varchar(8), "int", "columns: {K: {trim: right}}", false},
		"trimmed text outside keys": {varchar(6), varchar(8), "varchar(20)", "columns: {V: {trim: left}}", false},
	} {
		rules := func(like catalog.Column) string {
			out, err := intoShop(t, like, c.mysqlType, c.settings)
			check(t, err)
			return rulesLine.FindString(byPath(out)["item/job.go"])
		}
		if changed := rules(c.narrow) != rules(c.wide); changed != c.shows {
			t.Errorf("%s: a reconcile is %v, want %v", name, changed, c.shows)
		}
	}
}
