package generator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

func TestADivisionOfIntegersWarnsUnlessItSaysThatItCuts(t *testing.T) {
	t.Parallel()
	for expression, warning := range map[string]string{
		"V / 100":             "write DECIMAL(100) in place of the divisor to keep it, or INT(V / 100)",
		"ROUND(V / K, 2)":     "write DECIMAL(K) in place of the divisor to keep it, or INT(V / K)",
		"INT(V / 100) + K/3":  "INT(K/3)",
		"INT(V / 100 * 5)":    "INT(V / 100)",
		"V / DECIMAL(100)":    "",
		"V / 100.0":           "",
		"INT(V / 100)":        "",
		"BIGINT((V / 100))":   "",
		"TRUNCATE(V / 100)":   "",
		"CAST(V / K AS INT)":  "",
		"TRUNCATE(V / 10, 2)": "INT(V / 10)",
	} {
		out, err := intoShop(t, catalog.Column{Type: catalog.Integer}, "decimal(30,2)", `exclude: V, derive: {v: "`+expression+`"}`)
		check(t, err)
		got := fmt.Sprint(out.Warnings)
		if strings.Contains(got, "two integers") != (warning != "") || !strings.Contains(got, warning) {
			t.Errorf("%s: got %s, want %q", expression, got, warning)
		}
	}
}
