package sim_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
	"github.com/ccdgen/ccdgen/runtime/sim/internal/machine"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type fixture struct {
	*sql.DB
	path     string
	operator *machine.Machine
}

const tables = `
CREATE TABLE L.T (K CHAR(4) NOT NULL, N DECIMAL(25, 0) NOT NULL, Z NUMERIC(3, 2), V VARCHAR(5), "v" INT, PRIMARY KEY (K, N));
INSERT INTO L.T VALUES ('a', 10, -.5, '', 1), ('a', 9, 0, NULL, 2), ('1', -1, x'404040', 'K ', 3), ('É', 1234567890123456789012345, 9.999, 'é', 4),
	('É', 1234567890123456789012346, NULL, '😀', 5), ('A', -20, 1, 'Z', 6);
CREATE TABLE L.Q (K CHAR(4), TS TIMESTAMP NOT NULL, E CHAR(2), SEQ BIGINT GENERATED ALWAYS AS IDENTITY);
INSERT INTO L.Q (K, TS, E) VALUES ('A', '2024-01-31 23:59:59', 'UB'), ('B', '2024-01-31-23.59.59', 'UP'), ('C', '2024-02-01-00.00.00.000001', 'PT');
CREATE TABLE L.X (B CHAR(3) FOR BIT DATA, G GRAPHIC(3) CCSID 1200, D DATE, T TIME, TS TIMESTAMP(12), F REAL, DF DECFLOAT(16), Y BOOLEAN, R BINARY(2), U CHAR(4) CCSID 1208);
INSERT INTO L.X VALUES (x'C1C2', UX'D83DDE00', '0001-01-01', '24:00:00', '9999-12-31-23.59.59.123456789012', 0.5, 1.50, TRUE, x'01', 'é')`

func newFixture(t testing.TB, options string) fixture {
	t.Helper()
	f := fixture{path: filepath.Join(t.TempDir(), "site.db")}
	err := os.WriteFile(f.path, nil, 0o600)
	check(t, err)
	f.operator, err = machine.Format(f.path, "L")
	check(t, err)
	f.DB, err = sql.Open("ccdsim", f.path+options)
	check(t, err)
	t.Cleanup(func() { check(t, errors.Join(f.Close(), f.operator.Close())) })
	for _, piece := range dialect.Split(tables) {
		_, err := f.Exec(piece.Text)
		check(t, err)
	}
	return f
}

// show gives a query's rows, with "|" between fields and ";" between rows, or else its error's SQLSTATE.
func (f fixture) show(query string, args ...any) string {
	rows, err := f.Query(query, args...)
	if err != nil {
		return state(err)
	}
	defer func() { _ = rows.Close() }()
	var lines []string
	names, _ := rows.Columns()
	for rows.Next() {
		targets, fields := make([]any, len(names)), make([]string, len(names))
		for i := range targets {
			targets[i] = new(any)
		}
		if err := rows.Scan(targets...); err != nil {
			return state(err)
		}
		for i, target := range targets {
			fields[i] = fmt.Sprint(*target.(*any))
		}
		lines = append(lines, strings.Join(fields, "|"))
	}
	if err := rows.Err(); err != nil {
		return state(err)
	}
	return strings.Join(lines, ";")
}

func state(err error) string {
	var e interface{ SQLState() string }
	if errors.As(err, &e) {
		return e.SQLState()
	}
	return fmt.Sprint(err)
}

const pairs = `WITH B AS (SELECT C.K, C.TS, C.E, ROW_NUMBER() OVER (PARTITION BY C.TS, CASE WHEN C.E IN ('UB', 'BR') THEN 1 ELSE 2 END ORDER BY RRN(C)) AS N,
	SUM(CASE C.E WHEN 'UB' THEN 1 ELSE 0 END) OVER (PARTITION BY C.TS) AS M FROM L.Q AS C WHERE RRN(C) BETWEEN ? AND ?)
	SELECT 1, A.K, CAST(NULL AS CHAR(4)) FROM B AS A WHERE A.M = 0
	UNION ALL SELECT 2, A.K, O.K FROM B AS A JOIN B AS O ON O.TS = A.TS AND O.N = A.N AND O.E = 'UB' WHERE A.E = 'UP'
	UNION ALL SELECT COUNT(*), NULL, NULL FROM B ORDER BY 1, 2, 3`

func TestQueries(t *testing.T) {
	f := newFixture(t, "")
	for _, c := range []struct {
		query, want string
		args        []any
	}{
		{"/* tag */ SELECT K, N FROM L.T ORDER BY K, N FETCH FIRST ? ROWS ONLY FOR READ ONLY WITH CS WAIT FOR OUTCOME",
			"É   |1234567890123456789012345;É   |1234567890123456789012346;a   |9;a   |10;A   |-20;1   |-1", []any{9}},
		{`SELECT "v" FROM L.T ORDER BY V`, "1;4;3;6;5;2", nil},
		{`SELECT "v" FROM L.T WHERE V = 'K' AND K = '1'`, "3", nil},
		{`SELECT "v" FROM L.T WHERE N IN (CAST(? AS DECIMAL(25, 0)), 9) ORDER BY 1 DESC`, "5;2", []any{"1234567890123456789012346"}},
		{`SELECT "v" FROM L.T A WHERE A.K >= ? AND (A.K > ? OR (A.K = ? AND A.N > ?)) ORDER BY A.K, A.N`, "1;6;3", []any{"a", "a", "a", "9"}},
		{"SELECT CAST(RTRIM(K) AS VARCHAR(8)) || '.', CAST(V AS CLOB(1K) CCSID 1208) || '.', CAST(Z AS CHAR(6)) FROM L.T WHERE K = 'a' ORDER BY N", "a.|<nil>|.00   ;a.|.|-.50  ", nil},
		{"SELECT CASE WHEN HEX(Z) = '404040' THEN ' ' ELSE CAST(Z AS CHAR(6)) END, HEX(N) FROM L.T WHERE N = -1", " |0000000000000000000000001D", nil},
		{"SELECT CAST(Z AS CHAR(6)), Z, 'db2(' FROM L.T WHERE N = -1", "<nil>|<nil>|db2(", nil},
		{"SELECT N FROM L.T WHERE CAST(Z AS CHAR(6)) = 'x'", "22023", nil},
		{"SELECT SUM(N), MIN(N), MAX(K), COUNT_BIG(*) FROM L.T", "2469135780246913578024689|-20|1   |6", nil},
		{"VALUES (TRANSLATE('abcé', 'xy', 'éba'), TRANSLATE('abc', '', 'ac', '*'))", " ycx|*b*", nil},
		{"SELECT B, CAST(RTRIM(CAST(B AS CHAR(3) CCSID 37)) AS VARCHAR(6)) || '.', R, HEX(G), LENGTH(G), OCTET_LENGTH(G), U FROM L.X", "[193 194 64]|AB.|[1 0]|D83DDE000020|3|6|é  ", nil},
		{"SELECT 1 FROM L.X WHERE B = CAST(CAST(? AS CHAR(3) CCSID 37) AS CHAR(3) FOR BIT DATA) AND R = CAST(? AS BINARY(2)) AND G = CAST(? AS GRAPHIC(3) CCSID 1200)", "1", []any{"AB", []byte{1}, "😀"}},
		{"SELECT CHAR(D, ISO), CHAR(T, ISO), CAST(TS AS CHAR(32)), CAST(F AS DOUBLE), CAST(DF AS VARCHAR(42)), CAST(Y AS SMALLINT), HEX(TS) FROM L.X",
			"0001-01-01|24.00.00|9999-12-31-23.59.59.123456789012|0.5|1.50|1|99991231235959123456789012", nil},
		{"SELECT COUNT(*) FROM L.X WHERE D = CAST(? AS DATE) AND T = CAST(? AS TIME) AND TS > CAST(? AS TIMESTAMP(6))", "1", []any{"0001-01-01", "24.00.00", "9999-12-31-23.59.59.123456"}},
		{"SELECT MIN(N), MAX(N), COUNT(*) FROM (SELECT CAST(RRN(C) AS BIGINT) AS N FROM L.Q AS C WHERE RRN(C) > ? ORDER BY RRN(C) FETCH FIRST ? ROWS ONLY) AS B", "2|2|1", []any{1, 1}},
		{pairs, "1|C   |<nil>;2|B   |A   ;3|<nil>|<nil>", []any{1, 9}},
		{"SELECT 'q' FROM SYSIBM.SYSDUMMY1 WHERE EXISTS (SELECT 1 FROM L.Q) UNION ALL SELECT OS_VERSION FROM SYSIBMADM.ENV_SYS_INFO WHERE HOST_NAME = CURRENT SERVER", "q;7", nil},
		{"WITH R(N) AS (VALUES 1 UNION ALL SELECT N + 1 FROM R WHERE N < 3) SELECT 'K' || DIGITS(DECIMAL(N, 2, 0)), N * 0.1, N / 2 FROM R", "K01|0.1|0;K02|0.2|1;K03|0.3|1", nil},
		{"VALUES (UPPER('é'), TRIM(' a '), SUBSTR('abc', 2, 3), CONCAT('a', 1), NULLIF('a', 'a '), COALESCE(NULL, 1.5), DATE('2024-01-31') + 1 MONTH, CAST(x'7C' AS CHAR(1) CCSID 273))", "É|a|bc |a1|<nil>|1.5|2024-02-29|§", nil},
		{"VALUES (9999999999999999999999999999.99 - 0.01, CAST('1.2345678901234565E+30' AS DECFLOAT(16)), -INFINITY)", "9999999999999999999999999999.98|1.234567890123456E+30|-Infinity", nil},
		{"SELECT K FROM L.NONE", "42704", nil},
		{`SELECT K FROM L."t"`, "42704", nil},
		{"SELECT K FROM T", "42704", nil},
		{"SELECT K FROM L/T", "42833", nil},
		{"SELECT A.NONE FROM L.T A", "42703", nil},
		{"SELECT ? FROM L.T", "42610", []any{1}},
		{"SELECT 1", "42601", nil},
		{"SELECT 1 FROM L.X WHERE D = 1", "42818", nil},
		{"SELECT 1 FROM L.T WHERE K = CAST(? AS CHAR(4))", "22001", []any{"ABCDE"}},
		{"SELECT 1 / (SEQ - 2) FROM L.Q", "-1;<nil>;1", nil},
		{"SELECT SEQ FROM L.Q WHERE 1 / (SEQ - 2) = 1", "22012", nil},
		{"VALUES " + strings.Repeat("- ", 5000) + "1", "54001", nil},
	} {
		if got := f.show(c.query, c.args...); got != c.want {
			t.Errorf("%.300s\n got %s\nwant %s", c.query, got, c.want)
		}
	}
}

func TestDecimalComma(t *testing.T) {
	if got := newFixture(t, "?decimal=comma").show("SELECT CAST(Z AS CHAR(5)) FROM L.T WHERE N = 10"); got != "-,50 " {
		t.Errorf("got %q", got)
	}
}

func TestMappingErrorsCanFailTheQuery(t *testing.T) {
	f := newFixture(t, "?mapping=error")
	for query, want := range map[string]string{
		"SELECT CAST(Z AS CHAR(6)) FROM L.T": "22023", "SELECT Z FROM L.T": "22023", "SELECT 1 / (SEQ - 2) FROM L.Q": "22012",
	} {
		if got := f.show(query); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}

func TestRefusedChangesNameNoValueAndLeaveNothing(t *testing.T) {
	f := newFixture(t, "")
	for statement, want := range map[string]string{
		"INSERT INTO L.T (K) VALUES ('ok'), ('secret')":         "22001",
		"INSERT INTO L.T (K, N) VALUES ('ok', 1), ('a ', 9)":    "23505",
		"INSERT INTO L.T (K, Z) VALUES ('ok', 10)":              "22003",
		"INSERT INTO L.T (K, N) VALUES ('ok', 'secret')":        "22018",
		"INSERT INTO L.T (K) VALUES (NULL)":                     "23502",
		"INSERT INTO L.T VALUES ('ok')":                         "42802",
		"INSERT INTO L.X (D) VALUES ('2023-02-29')":             "22007",
		"INSERT INTO L.X (U) VALUES ('ééé')":                    "22001",
		"UPDATE L.T SET K = 'ok', N = 1":                        "23505",
		"UPDATE L.T SET K = 'ok' 'secret'":                      "42601",
		"DELETE FROM QSYS2.SYSTABLES":                           "42832",
		"ALTER TABLE L.T ALTER COLUMN N SET DATA TYPE SMALLINT": "22003",
	} {
		if _, err := f.Exec(statement); state(err) != want || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %s", statement, err, want)
		}
	}
	if got := f.show("SELECT COUNT(*) FROM L.T WHERE K <> 'ok' UNION ALL SELECT COUNT(*) FROM L.T"); got != "6;6" {
		t.Errorf("rows: %s", got)
	}
}

func TestPruneCountsRows(t *testing.T) {
	f := newFixture(t, "")
	for statement, args := range map[string][]any{
		"DELETE FROM L.Q AS C WHERE (C.SEQ BETWEEN ? AND ? AND C.TS BETWEEN CAST(? AS TIMESTAMP(6)) AND CAST(? AS TIMESTAMP(6))) OR (C.SEQ = 9) WITH NC": {
			2, 3, "2024-01-31-23.59.59.000000", "2024-02-01-00.00.00.000000"},
		"DELETE FROM L.Q AS C WHERE RRN(C) BETWEEN ? AND ? AND CAST(RRN(C) AS VARCHAR(15)) || '/' || CAST(C.TS AS CHAR(32)) || '/' || COALESCE(HEX(C.K), '') IN (?, ?) WITH NC": {
			1, 3, "1/2024-01-31-23.59.59.000000      /C1404040", "3/2024-01-31-23.59.59.000000      /C3404040"},
	} {
		result, err := f.Exec(statement, args...)
		check(t, err)
		if n, _ := result.RowsAffected(); n != 1 {
			t.Errorf("%s removed %d rows", statement, n)
		}
	}
	if got := f.show("SELECT SEQ FROM L.Q"); got != "3" {
		t.Errorf("left: %s", got)
	}
}

func TestPlansUseIndexes(t *testing.T) {
	f := newFixture(t, "")
	check(t, f.operator.Sync())
	repeat := func(text, separator string, n int) string { return text + strings.Repeat(separator+text, n-1) }
	for query, rule := range map[string]struct{ want, never string }{
		"SELECT V FROM L.T A WHERE " + repeat("(A.K = CAST(? AS CHAR(4)) AND A.N = CAST(? AS DECIMAL(25, 0)))", " OR ", 250):  {"c0=? AND c1=?", "SCAN"},
		"SELECT V FROM L.T A WHERE A.K IN (" + repeat("CAST(? AS CHAR(4))", ",", 250) + ")":                                   {"c0=?", "SCAN"},
		"SELECT V FROM L.T A WHERE A.K >= ? AND (A.K > ? OR (A.K = ? AND A.N > ?)) ORDER BY A.K, A.N FETCH FIRST ? ROWS ONLY": {"c0>?", "TEMP B-TREE"},
		"SELECT K FROM L.Q C WHERE C.SEQ <= ? ORDER BY C.SEQ FETCH FIRST ? ROWS ONLY":                                         {"c3<?", "TEMP B-TREE"},
		"SELECT MAX(C.SEQ) FROM L.Q C": {"COVERING INDEX", "SCAN"},
		"SELECT K FROM L.Q C WHERE RRN(C) > ? ORDER BY RRN(C) FETCH FIRST ? ROWS ONLY":                                          {"rowid>?", "TEMP B-TREE"},
		"DELETE FROM L.Q C WHERE " + repeat("(C.SEQ BETWEEN ? AND ? AND C.TS BETWEEN CAST(? AS TIMESTAMP) AND ?)", " OR ", 200): {"c3>? AND c3<?", "SCAN"},
		pairs: {"AUTOMATIC", "SCAN a1"},
	} {
		s, err := f.operator.Prepare(query)
		check(t, err)
		steps, err := f.operator.Explain(s)
		check(t, err)
		if plan := strings.Join(steps, "\n"); !strings.Contains(plan, rule.want) || strings.Contains(plan, rule.never) {
			t.Errorf("%.100s\nplan:\n%.600s", query, plan)
		}
	}
}

func TestAPrimaryKeyTakesNoNULL(t *testing.T) {
	f := newFixture(t, "")
	_, err := f.Exec("CREATE TABLE L.P (K INT PRIMARY KEY, V INT)")
	check(t, err)
	_, err = f.Exec("INSERT INTO L.P VALUES (1, NULL)")
	check(t, err)
	for _, change := range []string{"INSERT INTO L.P VALUES (NULL, 1)", "UPDATE L.P SET K = NULL"} {
		if _, err := f.Exec(change); err == nil || state(err) != "23502" {
			t.Errorf("%s: got %v", change, err)
		}
	}
}

// BenchmarkPairing reports the time for each row of a batch of one timestamp.
func BenchmarkPairing(b *testing.B) {
	f := newFixture(b, "")
	_, err := f.Exec(`INSERT INTO L.Q (K, TS, E) WITH R(N) AS (VALUES 1 UNION ALL SELECT N + 1 FROM R WHERE N < ?)
		SELECT 'K', CURRENT TIMESTAMP, CASE MOD(N, 2) WHEN 0 THEN 'UP' ELSE 'UB' END FROM R`, b.N)
	check(b, err)
	b.ResetTimer()
	if got := f.show(pairs, 4, b.N+3); !strings.Contains(got, fmt.Sprint(b.N, "|<nil>|<nil>")) {
		b.Fatalf("no count in %.100s", got)
	}
}
