package sim_test

import (
	"database/sql"
	"errors"
	"strings"
	"testing"
)

func (f fixture) run(t *testing.T, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := f.Exec(statement)
		check(t, err)
	}
}

func (f fixture) expect(t *testing.T, want, query string, args ...any) {
	t.Helper()
	if got := f.show(query, args...); got != want {
		t.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

func TestAnAliasInQTEMPIsTheConnectionsOwn(t *testing.T) {
	f := newFixture(t, "")
	f.SetMaxOpenConns(1)
	f.run(t, "CALL QSYS2.QCMDEXC('ADDPFM L/T NEW')")
	db, err := sql.Open("ccdsim", f.path)
	check(t, err)
	other := fixture{DB: db}
	defer func() { check(t, db.Close()) }()

	// While the operator holds the site, nobody can write to its file.
	check(t, f.operator.Begin(t.Context()))
	defer f.operator.Rollback()
	const count = "SELECT COUNT(RRN(T)) FROM QTEMP.CCD_MEMBER AS T"
	for _, c := range [][2]string{{`L.T ("T")`, "6"}, {`L.T ("NEW")`, "0"}, {`L.Q ("Q")`, "3"}, {`L.Q ("NONE")`, "42704"}, {"L.T", "6"}} {
		f.run(t, "CREATE OR REPLACE ALIAS QTEMP.CCD_MEMBER FOR "+c[0])
		f.expect(t, c[1], count)
		other.expect(t, "42704", count)
	}
	f.run(t, "DROP ALIAS QTEMP.CCD_MEMBER")
	f.expect(t, "42704", count)
}

func TestAnOpenConnectionSeesMembersChangeAndEndsAtAnIPL(t *testing.T) {
	f := newFixture(t, "")
	f.SetMaxOpenConns(1)
	operate := func(command string) {
		check(t, f.operator.Write(t.Context(), func() error {
			s, err := f.operator.Prepare("CALL QSYS2.QCMDEXC(?)")
			check(t, err)
			_, err = f.operator.Exec(t.Context(), s, []any{command})
			return err
		}))
	}
	const members = `SELECT TABLE_PARTITION, NUMBER_ROWS, REORGANIZE_OPERATIONS FROM QSYS2.SYSPARTITIONSTAT
		WHERE TABLE_SCHEMA = CAST(? AS VARCHAR(128)) AND TABLE_NAME = CAST(? AS VARCHAR(128)) ORDER BY CREATE_TIMESTAMP`
	f.expect(t, "T|6|0", members, "L", "T")
	operate("ADDPFM L/T NEW")
	operate("RGZPFM L/T")
	f.expect(t, "T|6|1;NEW|0|0", members, "L", "T")
	operate("PWRDWNSYS RESTART(*YES)")
	f.expect(t, "08S01", members, "L", "T")
	f.expect(t, "T|6|0;NEW|0|0", members, "L", "T")
}

func TestRecordNumbersCostNoScan(t *testing.T) {
	f := newFixture(t, "")
	f.run(t, "CREATE ALIAS L.A FOR L.T (T)")
	check(t, f.operator.Sync())
	for _, typ := range []string{"BIGINT", "INTEGER", "DECIMAL(15, 0)", "DECIMAL(31)"} {
		for query, want := range map[string]string{
			`"v" FROM L.A AS T WHERE RRN(T) = # OR RRN(T) = #`:                                                 "2;4",
			`"v" FROM L.A WHERE RRN(L.A) IN (#, #)`:                                                            "2;4",
			`"v" FROM L.A AS T WHERE RRN(T) BETWEEN # AND #`:                                                   "2;3;4",
			`CAST(RRN(T) AS DECIMAL(15, 0)) FROM L.A AS T WHERE RRN(T) > # AND # >= RRN(T) ORDER BY 1 DESC`:    "4;3",
			`"v" FROM L.A AS T WHERE CAST(RRN(T) AS DECIMAL(15, 0)) > # AND RRN(T) < # ORDER BY RRN(T)`:        "3",
			`T."v" FROM (VALUES (#), (#)) AS V (N) JOIN L.A AS T ON RRN(T) = V.N`:                              "2;4",
			`CAST(RRN(T) AS VARCHAR(15)) FROM L.A AS T WHERE RRN(T) IN (SELECT N FROM (VALUES #, #) AS V (N))`: "2;4",
		} {
			query = "SELECT " + strings.ReplaceAll(query, "#", "CAST(? AS "+typ+")")
			f.expect(t, want, query, 2, 4)
			s, err := f.operator.Prepare(query)
			check(t, err)
			steps, err := f.operator.Explain(s)
			check(t, err)
			if plan := strings.Join(steps, "; "); !strings.Contains(plan, "USING INTEGER PRIMARY KEY") || strings.Contains(plan, "ORDER BY") {
				t.Errorf("%s\nruns as %s", query, plan)
			}
		}
	}
}

// An earlier ccdsim kept only a count of members, and no sizes.
func TestOpensASiteWithoutMembersStorage(t *testing.T) {
	f := newFixture(t, "")
	f.run(t, `DELETE FROM L.T WHERE "v" IN (2, 6)`)
	file, err := sql.Open("sqlite", f.path)
	check(t, err)
	_, err = file.Exec(`DROP TABLE sim_member; DROP TABLE sim_save; DROP TABLE sim_medium; UPDATE sim_state SET catalog_hash = 'earlier';
		UPDATE sim_catalog SET definition = json_set(json_remove(definition, '$.Level', '$.Tables[0].MemberList', '$.Tables[1].MemberList',
			'$.Tables[2].MemberList'), '$.Tables[0].Members', 2, '$.Tables[0].DDS', json('true'))`)
	check(t, errors.Join(err, file.Close()))

	f.DB, err = sql.Open("ccdsim", f.path)
	check(t, err)
	defer func(db *sql.DB) { check(t, db.Close()) }(f.DB)
	f.run(t, "CREATE ALIAS L.A FOR L.T (M2)", "INSERT INTO L.A (K, N) VALUES ('a', 10)", "INSERT INTO L.T (K, N) VALUES ('b', 1)")
	f.expect(t, "T|5|2;M2|1|0", "SELECT TABLE_PARTITION, NUMBER_ROWS, NUMBER_DELETED_ROWS FROM QSYS2.SYSPARTITIONSTAT WHERE TABLE_NAME = 'T' ORDER BY PARTITION_NUMBER")
	f.expect(t, "7", "SELECT RRN(T) FROM L.T AS T WHERE K = 'b'")
}
