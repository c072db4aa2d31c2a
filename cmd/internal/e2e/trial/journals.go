package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// entries gives a query of one receiver. parameters are further ones of DISPLAY_JOURNAL, and clauses follow it.
// It waits first, since IBM warns against more than one call a second.
func (t *trial) entries(j journal, receiver int, columns, parameters, clauses string) string {
	time.Sleep(t.journalInterval)
	return fmt.Sprintf(`SELECT %s FROM TABLE(QSYS2.DISPLAY_JOURNAL(JOURNAL_LIBRARY => %s, JOURNAL_NAME => %s,
		STARTING_RECEIVER_LIBRARY => %[2]s, STARTING_RECEIVER_NAME => %[4]s, ENDING_RECEIVER_LIBRARY => %[2]s, ENDING_RECEIVER_NAME => %[4]s%s)) AS J
		%s FOR READ ONLY WITH UR`, columns, literal(j.library), literal(j.name), literal(j.receiver(receiver)), parameters, clauses)
}

const (
	inOrder     = " ORDER BY J.SEQUENCE_NUMBER"
	rowEntries  = "WHERE J.JOURNAL_CODE = 'R'"
	typeAndRRN  = "J.JOURNAL_ENTRY_TYPE, CAST(J.COUNT_OR_RRN AS CHAR(24))"
	sequenceOf  = "CAST(J.SEQUENCE_NUMBER AS CHAR(24))"
	cacheAtMost = 4096
)

// pairsIn gives pairs whose next changes go to a new journal.
func (t *trial) pairsIn() (file, journal) {
	j := t.journal()
	f := t.pairs()
	t.startJournaling(f, j)
	return f, j
}

func (t *trial) number(text string) int {
	n, err := strconv.Atoi(text)
	t.endOn(err, fails, "a number")
	return n
}

func journaledObjects(t *trial) {
	f, _ := t.pairsIn()
	t.want("listed after STRJRNPF", strconv.FormatBool(t.isJournaled(f)), "true")
	t.given(cl("ENDJRNPF FILE(%s)", f.path()))
	t.want("listed after ENDJRNPF", strconv.FormatBool(t.isJournaled(f)), "false")
}

func journalCommitCycle(t *trial) {
	f, j := t.pairsIn()
	t.given("DELETE FROM " + f.String() + " WHERE K = 1")
	t.begin().do("DELETE FROM "+f.String()+" WHERE K = 2", "COMMIT")
	start := t.read(t.entries(j, 1, sequenceOf, "", "WHERE J.JOURNAL_ENTRY_TYPE = 'SC'"))
	got := t.read(t.entries(j, 1, "J.JOURNAL_ENTRY_TYPE, CAST(COALESCE(J.COMMIT_CYCLE, 0) AS CHAR(24))", "", "WHERE J.JOURNAL_ENTRY_TYPE IN ('DL', 'CM')"+inOrder))
	t.want("the entries and their cycles", got, "DL|0 DL|"+start+" CM|"+start)
}

func journalMinimized(t *trial) {
	for _, c := range []struct{ option, want string }{{"MINENTDTA(*NONE)", "0"}, {"MINENTDTA(*FILE)", "1"}} {
		j := t.journal(c.option)
		f := t.table("K INTEGER NOT NULL, V INTEGER, FILLER CHAR(500) CCSID 37")
		t.given("INSERT INTO " + f.String() + " (K, V, FILLER) VALUES (1, 1, '" + strings.Repeat("X", 500) + "')")
		t.startJournaling(f, j)
		t.given("UPDATE " + f.String() + " SET V = V + 1")
		t.want("MINIMIZED_ENTRY_DATA under "+c.option, t.read(t.entries(j, 1, "J.MINIMIZED_ENTRY_DATA", "", "WHERE J.JOURNAL_ENTRY_TYPE = 'UP'")), c.want)
	}
}

func journalOpenRange(t *trial) {
	f, j := t.pairsIn()
	t.given("UPDATE " + f.String() + " SET V = 255 WHERE K = 1")
	got := t.read(t.entries(j, 1, "HEX(CAST(J.ENTRY_DATA AS VARBINARY(8))), LENGTH(J.ENTRY_DATA)",
		", STARTING_SEQUENCE => 1, ENDING_SEQUENCE => CAST(NULL AS DECIMAL(21, 0))", "WHERE J.JOURNAL_ENTRY_TYPE = 'UP'"))
	t.want("the record and its length", got, "00000001000000FF|8")
}

func journalHiddenStart(t *trial) {
	f, j := t.pairsIn()
	// A journaled access path makes hidden entries. So may the system, unasked.
	_ = t.exec(t.ctx, cl("STRJRNAP FILE(%s) JRN(%s)", f.path(), j.path()))
	for range 5 {
		t.given("UPDATE " + f.String() + " SET K = K + 3")
	}
	shownNumbers := strings.Fields(t.read(t.entries(j, 1, sequenceOf, "", inOrder)))
	for i := 1; i < len(shownNumbers); i++ {
		hidden := t.number(shownNumbers[i-1]) + 1
		if hidden < t.number(shownNumbers[i]) {
			got := t.read(t.entries(j, 1, sequenceOf, fmt.Sprint(", STARTING_SEQUENCE => ", hidden), inOrder+" FETCH FIRST 1 ROW ONLY"))
			t.want("the first entry from a hidden one", got, shownNumbers[i])
			return
		}
	}
	t.end(notTried, "the journal has no hidden entry")
}

func journalSavepoint(t *trial) {
	f, j := t.pairsIn()
	t.begin().do(
		"UPDATE "+f.String()+" SET V = 31 WHERE K = 3",
		"SAVEPOINT P ON ROLLBACK RETAIN CURSORS",
		"INSERT INTO "+f.String()+" (K, V) VALUES (4, 40)",
		"UPDATE "+f.String()+" SET V = 11 WHERE K = 1",
		"DELETE FROM "+f.String()+" WHERE K = 2",
		"ROLLBACK TO SAVEPOINT P",
		"COMMIT")
	got := t.read(t.entries(j, 1, typeAndRRN, "", "WHERE J.JOURNAL_ENTRY_TYPE IN ('UR', 'DR')"+inOrder))
	t.want("the entries that undo, with their record numbers", got, "UR|2 UR|1 DR|4")
}

func journalLargeObject(t *trial) {
	j := t.journal()
	f := t.table("K INTEGER NOT NULL, " + photoColumn)
	t.given("INSERT INTO "+f.String()+" (K, PHOTO) VALUES (1, CAST(? AS BLOB(70000)))", []byte{1})
	t.startJournaling(f, j)
	t.given("UPDATE "+f.String()+" SET PHOTO = CAST(? AS BLOB(70000))", []byte{2})
	t.want("the entry", t.read(t.entries(j, 1, typeAndRRN, "", "WHERE J.JOURNAL_ENTRY_TYPE = 'UP'")), "UP|1")
}

func journalCache(t *trial) {
	const cached = "SELECT JOURNAL_CACHE FROM QSYS2.JOURNAL_INFO"
	t.want("JOURNAL_CACHE", t.read(cached+t.journal().inCatalog()), "NO")
	t.note("the cache wait is %s seconds", t.read("SELECT JOURNAL_CACHE_WAIT_TIME FROM QSYS2.SYSTEM_STATUS_INFO"))
	j := t.journal("JRNCACHE(*YES)")
	t.want("JOURNAL_CACHE", t.read(cached+j.inCatalog()), "YES")
	f := t.table("K INTEGER NOT NULL")
	t.startJournaling(f, j)

	rows := t.double(f, 13)
	counted := t.number(t.read("SELECT CAST(LAST_SEQUENCE_NUMBER AS CHAR(24)) FROM QSYS2.JOURNAL_RECEIVER_INFO" + j.inCatalog()))
	visible := strings.Split(t.read(t.entries(j, 1,
		"COUNT(*), CAST(MAX(J.COUNT_OR_RRN) AS CHAR(24)), CAST(MAX(J.SEQUENCE_NUMBER) AS CHAR(24))", "", rowEntries)), "|")
	t.want("the highest record number among "+visible[0]+" inserts that can be read", visible[1], visible[0])
	waiting := counted - t.number(visible[2])
	t.note("%d entries were in the cache", waiting)
	if waiting >= cacheAtMost {
		t.end(fails, "ccdgen allows for fewer than %d", cacheAtMost)
	}

	if t.changeReceiver(j) {
		t.want("inserts in the detached receiver", t.read(t.entries(j, 1, "COUNT(*)", "", rowEntries)), strconv.Itoa(rows))
	}
}

func journalStandby(t *trial) {
	j := t.journal()
	t.given(cl("CHGJRN JRN(%s) JRNSTATE(*STANDBY)", j.path()))
	t.given(cl("CHGJRN JRN(%s) JRNSTATE(*ACTIVE)", j.path()))
	got := t.read(t.entries(j, 1, "J.JOURNAL_ENTRY_TYPE", "", "WHERE J.JOURNAL_CODE = 'J' AND J.JOURNAL_ENTRY_TYPE IN ('SI', 'SX')"+inOrder))
	t.want("the entries", got, "SI SX")
}

// revoke takes the profile's authority to an object of its own. An owner can always grant that again.
func (t *trial) revoke(path, objectType string) {
	object := fmt.Sprintf("OBJ(%s) OBJTYPE(%s) USER(%s) AUT(*ALL)", path, objectType, t.user)
	t.create(cl("RVKOBJAUT %s", object), cl("GRTOBJAUT %s", object))
}

// refusal reads a receiver that the profile should not be allowed to.
func (t *trial) refusal(j journal) error {
	_, err := t.query(t.ctx, t.entries(j, 1, "COUNT(*)", "", ""))
	if err == nil {
		t.end(notTried, "the profile still has the authority, by *ALLOBJ or a group")
	}
	return err
}

var missingAuthority = regexp.MustCompile(`(?i)CPF98(02|20|22)|not authori[sz]ed|authority`)

func journalAuthority(t *trial) {
	j := t.journal()
	t.revoke(j.path(), "*JRN")
	if err := t.refusal(j); stateOf(err) != "42501" && !missingAuthority.MatchString(err.Error()) {
		t.end(fails, "the error does not tell of an authority: %v", err)
	}
}

func journalUnseenReceiver(t *trial) {
	j := t.journal()
	t.given(cl("CHGJRN JRN(%s) JRNRCV(*GEN)", j.path()))
	t.revoke(j.library+"/"+j.receiver(1), "*JRNRCV")
	t.note("reading the receiver: %s", codesOf(t.refusal(j).Error()))
	t.note("JOURNAL_RECEIVER_INFO lists %s of 2", t.read("SELECT COUNT(*) FROM QSYS2.JOURNAL_RECEIVER_INFO"+j.inCatalog()))
	t.want("NUMBER_JOURNAL_RECEIVERS", t.read("SELECT NUMBER_JOURNAL_RECEIVERS FROM QSYS2.JOURNAL_INFO"+j.inCatalog()), "2")
}

func afterSQL0443(t *trial) {
	j := t.journal()
	conn, err := t.connect(t.ctx)
	t.endOn(err, notTried, "a connection")
	rows, err := resultOf(conn.QueryContext(t.ctx, t.entries(j, 1, "COUNT(*)", ", STARTING_SEQUENCE => CAST(? AS DECIMAL(21, 0))", ""), "999999"))
	t.observe("a range that starts past the end", rows, err)
	rows, err = resultOf(conn.QueryContext(t.ctx, "SELECT 'works'"+dummy))
	t.observe("the connection's next statement", rows, err)
}
