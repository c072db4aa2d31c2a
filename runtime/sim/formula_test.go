package sim_test

import (
	"strings"
	"testing"
)

// SQLite computes the columns of a nested query, and formulas those of a plain one.
func TestAResultColumnIsTheSameWhoeverComputesIt(t *testing.T) {
	for _, options := range []string{"", "?mapping=error"} {
		f := newFixture(t, options)
		for _, e := range []string{
			"K || V || '.'",
			"LTRIM(' ' || K) || RTRIM(K) || TRIM(V) || '.'",
			"CASE WHEN V IS NULL THEN 'none' WHEN V = 'K' THEN 'padded' WHEN V = '' THEN K END",
			"CASE K WHEN 'a' THEN N + 1 WHEN 'É' THEN 0 ELSE -N END",
			"CASE WHEN HEX(Z) = '404040' THEN 'bad' ELSE CAST(Z AS CHAR(8)) END",
			"CAST(Z AS CHAR(8))",
			"CASE WHEN CAST(Z AS CHAR(8)) IS NULL THEN 'null' ELSE 'number' END",
			"V || CAST(Z AS CHAR(8))",
			"CAST(N AS SMALLINT)",
			"CAST(x'C1' || CAST(K AS CHAR(4) FOR BIT DATA) AS VARCHAR(8) CCSID 37)",
			"CASE WHEN \"v\" > 3 THEN UPPER(V) ELSE LOWER(K) END",
		} {
			plain := f.show("SELECT " + e + ` FROM L.T ORDER BY "v"`)
			nested := f.show("SELECT E FROM (SELECT " + e + ` AS E, "v" FROM L.T) AS D ORDER BY "v"`)
			if plain != nested || plain == "" || plain == "42601" {
				t.Errorf("%s%s gives %q, and nested %q", e, options, plain, nested)
			}
		}
	}
}

func TestAComputedColumnCanBeAKey(t *testing.T) {
	f := newFixture(t, "")
	for query, want := range map[string]string{
		"SELECT E || RTRIM(K) FROM L.Q ORDER BY 1":                   "PTC;UBA;UPB",
		"SELECT E || RTRIM(K) FROM L.Q ORDER BY (1)":                 "PTC;UBA;UPB",
		"SELECT LEFT(E, 1), COUNT(*) FROM L.Q GROUP BY 1 ORDER BY 2": "P|1;U|2",
	} {
		if got := f.show(query); got != want {
			t.Errorf("%s gives %q, want %q", query, got, want)
		}
	}
}

func TestAQueryMayHaveAsManyComputedColumnsAsSQLiteHasColumns(t *testing.T) {
	const columns = 2000
	got := newFixture(t, "").show("SELECT RTRIM(K)" + strings.Repeat(", RTRIM(K)", columns-1) + " FROM L.Q WHERE E = 'PT'")
	if want := "C" + strings.Repeat("|C", columns-1); got != want {
		t.Errorf("got %.20s", got)
	}
}
