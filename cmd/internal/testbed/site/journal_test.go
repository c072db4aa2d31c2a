package site_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator/config"
)

func journaled(t testing.TB) *site.Site { return siteOfKind(t, config.Capture{Kind: "journal"}) }

func display(columns, arguments string) string {
	return "; SELECT " + columns + " FROM TABLE(QSYS2.DISPLAY_JOURNAL('APPLIB', 'QSQJRN'" + arguments + ")) AS J "
}

func cl(command string) string { return "; CALL QSYS2.QCMDEXC('" + command + "')" }

var (
	nextReceiver = cl("CHGJRN JRN(APPLIB/QSQJRN) JRNRCV(*GEN)")
	// news lists the attached receiver's entries, and attaches another.
	news = display("JOURNAL_ENTRY_TYPE || COALESCE(':' || HEX(ENTRY_DATA), '')", ", JOURNAL_CODES => 'R,C F D'") + nextReceiver
)

func TestJournalEntries(t *testing.T) {
	s := journaled(t)
	expect(t, s, "INSERT INTO ITEM VALUES (1, 2), (-3, 4); UPDATE ITEM SET QTY = -1 WHERE SKU = 1; DELETE FROM ITEM WHERE SKU = 1; INSERT INTO ITEM VALUES (5, 6)"+news,
		"JM PT:000000001F00000002 PT:000000003D00000004 UB:000000001F00000002 UP:000000001FFFFFFFFF DL:000000001FFFFFFFFF PX:000000005F00000006")
	expect(t, s, `BEGIN; DELETE FROM ITEM WHERE SKU = 5; SAVEPOINT A; UPDATE ITEM SET QTY = 7; ROLLBACK TO SAVEPOINT A; RELEASE SAVEPOINT A;
		INSERT INTO ITEM VALUES (8, 9); ROLLBACK; SELECT SKU, QTY, RRN(ITEM) FROM ITEM`+news,
		"5,6,1 -3,4,2 SC DL:000000005F00000006 SB UB:000000003D00000004 UP:000000003D00000007 BR:000000003D00000007 UR:000000003D00000004 SU SQ "+
			"PT:000000008F00000009 DR:000000008F00000009 UR:000000005F00000006 RB")
	check(t, s.ScriptUncaptured(t.Context(), "BEGIN; DELETE FROM ITEM; ROLLBACK; DELETE FROM ITEM WHERE SKU = 5", nil))
	expect(t, s, cl("CHGJRNOBJ OBJ((APPLIB/ITEM *FILE)) ATR(*IMAGES) IMAGES(*AFTER)")+"; UPDATE ITEM SET QTY = 0; DELETE FROM ITEM; SELECT JOURNAL_IMAGES FROM QSYS2.JOURNALED_OBJECTS"+news,
		"*AFTER UP:000000003D00000000 DL")
	expect(t, s, "TRUNCATE ITEM; CREATE INDEX I ON ITEM (QTY); ALTER TABLE ITEM ADD NOTE CHAR(1)"+cl("RGZPFM FILE(ITEM)")+cl("ENDJRNPF FILE(ITEM)")+
		"; INSERT INTO ITEM VALUES (1, 1, NULL)"+cl("strjrnpf file(item) images(*both)")+"; CREATE TABLE OTHER (A INT)"+news, "CR CG RG RM EJ JM CT JM")
	expect(t, s, cl("CHGJRN JRN(QSQJRN) MINENTDTA(*FLDBDY)")+"; UPDATE ITEM SET NOTE = '€'; SELECT HEX(NOTE) FROM ITEM"+
		display("MINIMIZED_ENTRY_DATA, NULL_VALUE_INDICATORS, OBJECT", ", OBJECT_LIBRARY => 'APPLIB', OBJECT_NAME => 'ITEM', JOURNAL_ENTRY_TYPES => '*RCD'"),
		"3F 1,991,ITEM      APPLIB    ITEM       1,990,ITEM      APPLIB    ITEM      ")
	refused(t, s, cl("CHGJRN JRN(QSQJRN) SEQOPT(*REST)"), "SEQOPT(*REST)")
}

func TestReceivers(t *testing.T) {
	s := journaled(t)
	expect(t, s, "INSERT INTO ITEM VALUES (1, 1)"+nextReceiver+"; INSERT INTO ITEM VALUES (2, 2)"+cl("CHGJRN JRN(QSQJRN) JRNRCV(*GEN) SEQOPT(*RESET)")+`;
		INSERT INTO ITEM VALUES (3, 3);
		SELECT JOURNAL_RECEIVER_NAME, STATUS, FIRST_SEQUENCE_NUMBER, LAST_SEQUENCE_NUMBER, PREVIOUS_JOURNAL_RECEIVER FROM QSYS2.JOURNAL_RECEIVER_INFO`,
		"QSQJRN0001,ONLINE,1,4,NULL QSQJRN0002,ONLINE,5,7,QSQJRN0001 QSQJRN0003,ATTACHED,1,2,QSQJRN0002")
	const entries = "SEQUENCE_NUMBER || JOURNAL_ENTRY_TYPE"
	expect(t, s, display(entries, ""), "1PR 2PT")
	expect(t, s, display(entries, ", '', '*CURCHAIN', NULL, 2"), "2JM 3PT 4NR 5PR 6PT 7NR 1PR 2PT")
	expect(t, s, display(entries, ", STARTING_RECEIVER_NAME => '*CURAVLCHN', STARTING_SEQUENCE => 3, ENDING_SEQUENCE => 6")+"ORDER BY SEQUENCE_NUMBER DESC FETCH FIRST 3 ROWS ONLY", "6PT 5PR 4NR")
	expect(t, s, display("RECEIVER_NAME", ", 'APPLIB', 'QSQJRN0002', JOURNAL_CODES => 'R'"), "QSQJRN0002 QSQJRN0003")
	refused(t, s, display(entries, ", STARTING_SEQUENCE => 3"), "CPF7054")
	refused(t, s, cl("DLTJRNRCV JRNRCV(APPLIB/QSQJRN0003)"), "CPF7022")
	expect(t, s, cl("DLTJRNRCV JRNRCV(APPLIB/QSQJRN0002)")+display(entries, ", '', '*CURCHAIN'"), "1PR 2PT")
	refused(t, s, display(entries, ", 'APPLIB', 'QSQJRN0002'"), "CPF9801")
	refused(t, s, display(entries, ", 'APPLIB', 'QSQJRN0001'"), "CPF7053")
}

func TestStandbyAndReceiversThatAreDeleted(t *testing.T) {
	s := journaled(t)
	const settings = "; SELECT JOURNAL_STATE, DELETE_RECEIVER_OPTION FROM QSYS2.JOURNAL_INFO"
	expect(t, s, "INSERT INTO ITEM VALUES (1, 1)"+cl("CHGJRN JRN(QSQJRN) JRNSTATE(*STANDBY)")+"; BEGIN; INSERT INTO ITEM VALUES (2, 2); COMMIT"+settings, "*STANDBY,NO")
	expect(t, s, cl("CHGJRN JRN(QSQJRN) JRNSTATE(*ACTIVE) DLTRCV(*YES)")+"; DELETE FROM ITEM WHERE SKU = 1"+settings+display("JOURNAL_ENTRY_TYPE", ""),
		"*ACTIVE,YES PR JM PT SI SX DL")
	expect(t, s, nextReceiver+"; SELECT JOURNAL_RECEIVER_NAME FROM QSYS2.JOURNAL_RECEIVER_INFO", "QSQJRN0002")
}

func TestJobsInterleave(t *testing.T) {
	s := journaled(t)
	a, b := s.Job("A"), s.Job("B")
	expect(t, s, "INSERT INTO ITEM VALUES (1, 1), (2, 2)"+nextReceiver, "")
	expect(t, a, "BEGIN; UPDATE ITEM SET SKU = 3 WHERE SKU = 1", "")
	expect(t, b, "BEGIN; DELETE FROM ITEM WHERE SKU = 2", "")
	refused(t, b, "DELETE FROM ITEM", "SQL0913")
	refused(t, b, "INSERT INTO ITEM VALUES (1, 0)", "SQL0913")
	refused(t, s, "TRUNCATE ITEM", "SQL0913")
	refused(t, s, cl("CHGJRN JRN(QSQJRN) JRNRCV(*GEN) SEQOPT(*RESET)"), "CPF7018")
	for level, want := range map[string]int{"CS USE CURRENTLY COMMITTED": 3, "UR": 1} {
		var sum int
		check(t, client(t, s).QueryRow("SELECT SUM(QTY) FROM APPLIB.ITEM WITH "+level).Scan(&sum))
		if sum != want {
			t.Errorf("WITH %s a client reads %d, want %d", level, sum, want)
		}
	}
	expect(t, b, "COMMIT", "")
	expect(t, a, "ROLLBACK; SELECT * FROM ITEM"+display("SEQUENCE_NUMBER, JOB_NAME, JOURNAL_ENTRY_TYPE, COMMIT_CYCLE", ", JOURNAL_CODES => 'C R'"),
		"1,1 7,A,SC,7 8,A,UB,7 9,A,UP,7 10,B,SC,10 11,B,DL,10 12,B,CM,10 14,A,BR,7 15,A,UR,7 16,A,RB,7")
	refused(t, s, "BEGIN;\nDELETE FROM ITEM", "line 2: the script ends in an open transaction")
	expect(t, s, "DELETE FROM ITEM; SELECT COUNT(*) FROM ITEM", "0")
}

func TestAReadWaitsForALockedRecordOrSkipsIt(t *testing.T) {
	s := journaled(t)
	check(t, s.SetFaults(t.Context(), site.Faults{RecordWait: time.Millisecond}))
	expect(t, s, "INSERT INTO ITEM VALUES (1, 1), (2, 2), (3, 4)"+nextReceiver, "")
	expect(t, s.Job("EDIT"), "SELECT QTY FROM ITEM WHERE SKU = 2 FOR UPDATE OF QTY WITH RS", "")
	refused(t, s, "UPDATE ITEM SET QTY = 0", "SQL0913")
	sum := func(clauses string) string {
		var sum string
		if err := client(t, s).QueryRow("SELECT SUM(QTY) FROM APPLIB.ITEM " + clauses).Scan(&sum); err != nil {
			return err.Error()[:len("SQL0913")]
		}
		return sum
	}
	for clauses, want := range map[string]string{
		"WITH CS": "SQL0913", "WITH CS WAIT FOR OUTCOME": "SQL0913", "WHERE SKU <> 2 WITH CS": "5", "WITH CS SKIP LOCKED DATA": "5", "WITH UR": "7",
	} {
		if got := sum(clauses); got != want {
			t.Errorf("%s gives %s, want %s", clauses, got, want)
		}
	}

	check(t, s.SetFaults(t.Context(), site.Faults{}))
	waited := make(chan string)
	go func() { waited <- sum("WITH CS") }()
	expect(t, s.Job("EDIT"), "ROLLBACK"+display("JOURNAL_ENTRY_TYPE", ", JOURNAL_CODES => 'C R'"), "")
	if got := <-waited; got != "7" {
		t.Errorf("once the lock is gone, a read gives %s", got)
	}
}

// Whatever jobs do at once, a client reads exactly what they have committed.
func TestClientsReadCommittedRows(t *testing.T) {
	s, random := journaled(t), rand.New(rand.NewPCG(1, 2))
	db := client(t, s)
	type change struct{ sku, qty int } // a quantity of zero deletes
	committed, open, savepoints := map[int]int{}, map[string][]change{}, map[string]int{}
	for step := 1; step <= 1500; step++ {
		job := string(rune('A' + random.IntN(3)))
		run := func(statement string, args ...any) bool {
			n, err := s.Job(job).Exec(t.Context(), statement, args...)
			if err != nil && !strings.Contains(err.Error(), "SQL0913") && !strings.Contains(err.Error(), "SQL0803") {
				t.Fatalf("step %d: %s: %v", step, statement, err)
			}
			return err == nil && n > 0
		}
		_, begun := open[job]
		switch sku, kind := random.IntN(12), random.IntN(12); {
		case !begun:
			run("BEGIN")
			run("SAVEPOINT S")
			open[job], savepoints[job] = nil, 0
		case kind == 0:
			run("ROLLBACK")
			delete(open, job)
		case kind <= 2:
			run("COMMIT")
			for _, c := range open[job] {
				committed[c.sku] = c.qty
			}
			maps.DeleteFunc(committed, func(_, qty int) bool { return qty == 0 })
			delete(open, job)
		case kind == 3:
			run("SAVEPOINT S")
			savepoints[job] = len(open[job])
		case kind == 4:
			run("ROLLBACK TO SAVEPOINT S")
			open[job] = open[job][:savepoints[job]]
		case kind <= 6 && run("DELETE FROM ITEM WHERE SKU = ?", sku):
			open[job] = append(open[job], change{sku, 0})
		case run("UPDATE ITEM SET QTY = ? WHERE SKU = ?", step, sku) || run("INSERT INTO ITEM VALUES (?, ?)", sku, step):
			open[job] = append(open[job], change{sku, step})
		}
		rows, err := db.Query("SELECT SKU, QTY FROM APPLIB.ITEM WITH CS USE CURRENTLY COMMITTED")
		check(t, err)
		got, n := map[int]int{}, 0
		for ; rows.Next(); n++ {
			var c change
			check(t, rows.Scan(&c.sku, &c.qty))
			got[c.sku] = c.qty
		}
		check(t, rows.Err())
		if n != len(committed) || !maps.Equal(got, committed) {
			t.Fatalf("step %d: a client reads %d rows, %v; want %v", step, n, got, committed)
		}
	}
}

// A short range of a long journal costs what its entries do.
func BenchmarkDisplayJournal(b *testing.B) {
	s := journaled(b)
	check(b, s.Update(b.Context(), func(tx *site.Tx) (err error) {
		for i := 0; i < 50000 && err == nil; i++ {
			_, err = tx.Exec("INSERT INTO ITEM VALUES (?, 0)", i)
		}
		return err
	}))
	for _, bounds := range [][2]string{{", ENDING_SEQUENCE => 20009", "ORDER BY SEQUENCE_NUMBER"}, {"", "ORDER BY SEQUENCE_NUMBER FETCH FIRST 10 ROWS ONLY"}, {"", "FETCH FIRST 10 ROWS ONLY"}} {
		b.Run(fmt.Sprint(bounds), func(b *testing.B) {
			for b.Loop() {
				_, err := s.Query(b.Context(), display("ENTRY_DATA", ", STARTING_SEQUENCE => ?"+bounds[0])[1:]+bounds[1], 20000)
				check(b, err)
			}
		})
	}
}
