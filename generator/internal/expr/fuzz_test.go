package expr

import (
	"errors"
	"fmt"
	"go/ast"
	goparser "go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

var columns = map[string]Column{
	"C":  {Type: Type{Kind: Text, Length: 4, Fixed: true}},
	"V":  {Type: Type{Kind: Text, Length: 20, Nullable: true}},
	"I":  {Type: Type{Kind: Number, Whole: 10, Bits: 32}},
	"N":  {Type: Type{Kind: Number, Whole: 5, Scale: 2, Places: 2, Nullable: true}},
	"F":  {Type: Type{Kind: Float, Bits: 64}},
	"B":  {Type: Type{Kind: Truth}},
	"X":  {Type: Type{Kind: Opaque, Nullable: true}},
	"D":  {Type: Type{Kind: Date}},
	"T":  {Type: Type{Kind: Time}},
	"TS": {Type: Type{Kind: Timestamp, Scale: 6}},
	"J":  {Type: Type{Kind: Number, Whole: 7}, Holds: Date, Layout: "CYYMMDD", NullIf: []string{"9999999"}},
	"H":  {Type: Type{Kind: Text, Length: 4, Fixed: true}, Holds: Time, Layout: "HHMM", Blank: "zero", NullIf: []string{"9'99"}},
}

var seeds = []string{
	"TRIM(C) || ' ' || TRIM(LEADING '0' FROM V) CONCAT STRIP(V, T, '*') || LTRIM(RTRIM(C, 'ab'))",
	"CASE UPPER(C) WHEN 'O' THEN 'it''s' WHEN V THEN NULL ELSE LOWER(V) END",
	"CASE WHEN N > 0 AND NOT B OR X IS NOT NULL THEN 1 ELSE I < 2 END",
	"ROUND(-N * 1.19 / (I + +2), 2) - TRUNCATE(ABS(N), -1) + MOD(I, 7) + FLOOR(N) * CEIL(.5)",
	"I + 1 NOT IN (1, -2, N) AND D BETWEEN DATE '2024-01-31' AND '2025-01-01' AND V LIKE 'a!%%' ESCAPE '!'",
	"SUBSTR(V, I, 2) || SUBSTR(C, 2) || SUBSTRING(V FROM 2 FOR I) || LEFT(V, 3) || RIGHT(C, LENGTH(V))",
	"REPLACE(LPAD(V, 8, '0'), C, RPAD(DIGITS(N), 9)) || CHAR(LOCATE('-', V)) || CHAR(D, EUR) || VARCHAR(TS)",
	"COALESCE(NULLIF(N, 0), CAST(V AS DECIMAL(9, 2)), DECIMAL(F, 5), INT(D), CAST(NULL AS BIGINT))",
	"IFNULL(TIMESTAMP(J, H), TIMESTAMP(DIGITS(J) || C)) < CAST(TS AS TIMESTAMP(0))",
	"YEAR(DATE(I, 'YYDDD')) = HOUR(TIME(V)) OR COALESCE(F, 0) > 1.5 OR B = TRUE OR T <> '24:00:00'",
}

// typeChecker gives a function that reports what the Go compiler would of some code.
func typeChecker(tb testing.TB) func(code *Code, used map[string]Column) error {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedTypes}, "github.com/ccdgen/ccdgen/runtime/value/calc")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		tb.Fatal("calc cannot be loaded: ", err)
	}
	return func(code *Code, used map[string]Column) error {
		var text strings.Builder
		fmt.Fprintf(&text, "package p\nimport \"calc\"\nfunc f() %s {\n", code.GoType())
		for _, c := range used {
			fmt.Fprintf(&text, "var %s %s\n", c.Variable, c.GoType())
		}
		fmt.Fprintf(&text, "%s\nreturn %s\n}\n", strings.Join(code.Steps, "\n"), code.Result)

		files := token.NewFileSet()
		file, err := goparser.ParseFile(files, "", text.String(), 0)
		if err == nil {
			_, err = (&types.Config{Importer: only{loaded[0].Types}}).Check("p", files, []*ast.File{file}, nil)
		}
		if err != nil {
			return fmt.Errorf("%w in\n%s", err, &text)
		}
		return nil
	}
}

type only struct{ *types.Package }

func (o only) Import(string) (*types.Package, error) { return o.Package, nil }

func compileWithColumns(compile func(string, Columns) (*Code, error), text string) (*Code, map[string]Column, error) {
	used := map[string]Column{}
	code, err := compile(text, func(name string) (Column, error) {
		name = strings.ToUpper(name)
		c, known := columns[name]
		if !known {
			return c, errors.New("names no column; correct it")
		}
		c.Variable = "col" + name
		used[name] = c
		return c, nil
	})
	return code, used, err
}

// checkText fails unless the text is refused with a remedy, or gives Go that compiles.
func checkText(t *testing.T, typeCheck func(*Code, map[string]Column) error, text string) {
	for _, compile := range []func(string, Columns) (*Code, error){Value, Condition} {
		code, used, err := compileWithColumns(compile, text)
		if err != nil {
			if !strings.Contains(err.Error(), "; ") || strings.Contains(err.Error(), "%!") && !strings.Contains(text, "%") {
				t.Fatalf("%s is refused with %q", text, err)
			}
			continue
		}
		if err := typeCheck(code, used); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
	}
}

func FuzzCompile(f *testing.F) {
	typeCheck := typeChecker(f)
	for _, seed := range seeds {
		if _, _, err := compileWithColumns(Value, seed); err != nil {
			f.Errorf("%s %v", seed, err)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkText(t, typeCheck, text) })
}

func TestLongAndDeepExpressions(t *testing.T) {
	typeCheck := typeChecker(t)
	for _, part := range []string{"(", "NOT ", "- ", "ABS(", "CASE WHEN ", "I+", "N*", "C||", "B OR ", "'"} {
		checkText(t, typeCheck, strings.Repeat(part, 1500)+"I")
	}
}

// The fuzzer seldom hits on a function's name, so this gives each one every pair of kinds.
func TestEveryFunctionTakesOrRefusesEveryArgument(t *testing.T) {
	typeCheck := typeChecker(t)
	args := append(slices.Sorted(maps.Keys(columns)), "NULL", "2", "'x'", "N / 3", "ISO")
	for name, f := range functions {
		for _, a := range args {
			checkText(t, typeCheck, name+"("+a+")")
			for _, b := range args {
				if f.most > 1 {
					checkText(t, typeCheck, name+"("+a+", "+b+")")
				}
				if f.most > 2 {
					checkText(t, typeCheck, name+"("+a+", "+b+", 1)")
				}
			}
		}
	}
}
