package main

import (
	"fmt"
	"time"
)

func rrnBesideWindow(t *trial) {
	got := t.read(`SELECT CAST(RRN(C) AS BIGINT), ROW_NUMBER() OVER (ORDER BY RRN(C) DESC), SUM(CASE WHEN C.V > 10 THEN 1 ELSE 0 END) OVER (PARTITION BY C.K)
		FROM ` + t.pairs().String() + " AS C WHERE RRN(C) BETWEEN 1 AND 2 ORDER BY 1")
	t.want("the rows", got, "1|2|0 2|1|1")
}

func rrnInDelete(t *trial) {
	f := t.pairs()
	t.do("DELETE FROM "+f.String()+" AS C WHERE RRN(C) BETWEEN CAST(? AS BIGINT) AND CAST(? AS BIGINT)", 2, 2)
	t.want("the keys left", t.read("SELECT C.K FROM "+f.String()+" AS C ORDER BY RRN(C) DESC"), "3 1")
}

// fastest gives the shortest of three runs of a query.
func (t *trial) fastest(query string, args ...any) time.Duration {
	best := trialLimit
	for range 3 {
		start := time.Now()
		t.read(query, args...)
		best = min(best, time.Since(start))
	}
	return best.Round(10 * time.Microsecond)
}

func rrnRange(t *trial) {
	f := t.table("K INTEGER NOT NULL")
	rows := t.double(f, 17)
	after := "SELECT A.K FROM " + f.String() + " AS A WHERE RRN(A) > CAST(? AS BIGINT) ORDER BY RRN(A) FETCH FIRST 2 ROWS ONLY"
	t.observe(fmt.Sprint("of ", rows, " records"), fmt.Sprintf("the first two take %v, the last two %v, a list of two %v and a scan %v",
		t.fastest(after, 0),
		t.fastest(after, rows-2),
		t.fastest("SELECT A.K FROM "+f.String()+" AS A WHERE RRN(A) IN (CAST(? AS BIGINT), CAST(? AS BIGINT))", 1, rows),
		t.fastest("SELECT A.K FROM "+f.String()+" AS A WHERE A.K + A.K = CAST(? AS INTEGER)", 2*rows)), nil)
}

func deletedRecords(t *trial) {
	f := t.table(sequenceColumn + ", K INTEGER")
	t.given("INSERT INTO " + f.String() + " (K) VALUES (1), (2), (3)")
	t.given("DELETE FROM " + f.String() + " WHERE K < 3")
	counts := "SELECT NUMBER_ROWS, NUMBER_DELETED_ROWS FROM QSYS2.SYSTABLESTAT" + f.inCatalog()
	t.want("rows and deleted records", t.read(counts), "1|2")
	t.close()
	t.given(cl("RGZPFM FILE(%s)", f.path()))
	t.want("the same after RGZPFM", t.read(counts), "1|0")
	t.want("the identity value", t.read("SELECT AUD_SEQ FROM "+f.String()), "3")
}

// members makes a file whose members after the first are ZZ and AA, each of which holds its own name.
func (t *trial) members() file {
	f := t.dds("", field{"NAME", "2A  ", "CCSID(37)"})
	for _, member := range []string{"ZZ", "AA"} {
		t.given(cl("ADDPFM FILE(%s) MBR(%s)", f.path(), member))
		t.do("CREATE OR REPLACE ALIAS QTEMP." + f.name + " FOR " + f.String() + " (" + member + ")")
		t.do("INSERT INTO QTEMP." + f.name + " (NAME) VALUES ('" + member + "')")
	}
	return f
}

func memberAlias(t *trial) {
	f := t.members()
	t.want("the last member", t.read("SELECT CAST(RRN(A) AS BIGINT), A.NAME FROM QTEMP."+f.name+" AS A"), "1|AA")
}

// A member that is added after the first was removed may take its place in the catalog.
func firstMember(t *trial) {
	f := t.members()
	t.close()
	t.given(cl("RMVM FILE(%s) MBR(%s)", f.path(), f.name))
	t.given(cl("ADDPFM FILE(%s) MBR(BB)", f.path()))
	lowest := t.read("SELECT SYSTEM_TABLE_MEMBER FROM QSYS2.SYSPARTITIONSTAT" + f.inCatalog() + " ORDER BY PARTITION_NUMBER FETCH FIRST 1 ROW ONLY")
	t.want("the member that SQL reads", t.read("SELECT NAME FROM "+f.String()), lowest)
}
