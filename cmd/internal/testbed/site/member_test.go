package site_test

import "testing"

const (
	memberNames = "; SELECT SYSTEM_TABLE_MEMBER || PARTITION_NUMBER FROM QSYS2.SYSPARTITIONSTAT WHERE TABLE_NAME = 'LOG' ORDER BY PARTITION_NUMBER"
	useB        = "; CREATE ALIAS QTEMP.B FOR APPLIB.LOG (B)"
)

func TestMembersInLiveAudit(t *testing.T) {
	s := logFile(t, "liveaudit", "A", "B", "Y*")
	const changes = "; SELECT AUD_ENTTYP || AUD_RRN || TRIM(AUD_MEMBER) FROM Q ORDER BY SEQ; DELETE FROM Q"
	expect(t, s, memberNames+useB+"; INSERT INTO LOG VALUES 'a'; INSERT INTO QTEMP.B VALUES 'b', 'b'; UPDATE B SET A = 'c' WHERE RRN(B) = 2"+changes,
		"A         1 B         2 PT1A PT1B PT2B UB2B UP2B")
	check(t, s.Refresh(t.Context(), "LOG"))
	expect(t, s, changes, "RS0A RR1A RS0B RR1B RR2B")
	expect(t, s, "ALTER TABLE LOG ADD N INT NOT NULL DEFAULT 7"+cl("RGZPFM LOG MBR(*LAST)")+cl("CLRPFM LOG A")+cl("RMVM LOG A")+changes+"; SELECT * FROM LOG"+counts,
		"RG0B CR0A MD0A b,7 c,7 2,0,0,0,1")
	refused(t, s, "SELECT * FROM QTEMP.B", "SQL0204")
	refused(t, s, cl("RMVM FILE(LOG) MBR(*ALL)")+"; SELECT * FROM LOG", "SQL0204")
	expect(t, s, "ALTER TABLE LOG DROP N"+cl("ADDPFM LOG Y1")+"; INSERT INTO LOG VALUES 'd'"+changes, "MD0B PT1Y1")
}

func TestMembersInTheJournal(t *testing.T) {
	s := logFile(t, "journal", "ALL")
	const entries = "JOURNAL_ENTRY_TYPE || TRIM(SUBSTR(OBJECT, 21))"
	expect(t, s, "CREATE ALIAS LATER FOR LOG (B)", "")
	refused(t, s, "INSERT INTO LATER VALUES 'b'", "SQL0204")
	expect(t, s, cl("addpfm file(applib/log) mbr(b) text(''new'')")+"; INSERT INTO LATER VALUES 'b'; BEGIN; DELETE FROM LATER; ROLLBACK; INSERT INTO LOG VALUES 'a'"+
		display(entries, ", OBJECT_MEMBER => 'B'")+display(entries, ", OBJECT_MEMBER => '*FIRST'"), "MCB JMB PTB DLB URB JMLOG PTLOG")
	expect(t, s, nextReceiver+cl("RNMM LOG B C")+cl("RMVM LOG LOG")+display(entries, ", JOURNAL_CODES => 'F'")+records, "MNC MDLOG 1b")
	expect(t, s, "SELECT TABLE_TYPE, BASE_TABLE_NAME FROM QSYS2.SYSTABLES WHERE TABLE_NAME = 'LATER'; DROP ALIAS LATER; DROP ALIAS IF EXISTS LATER", "A,LOG")
}

func TestKeysAreEachMembersOwnAndTriggersTheFiles(t *testing.T) {
	s := newSite(t, "")
	expect(t, s, cl("ADDPFM ITEM B")+`; CREATE ALIAS B FOR ITEM (B); CREATE TABLE SEEN (N INT GENERATED ALWAYS AS IDENTITY, QTY INT);
		CREATE TRIGGER G AFTER INSERT ON ITEM REFERENCING NEW N FOR EACH ROW INSERT INTO SEEN (QTY) VALUES (N.QTY);
		INSERT INTO ITEM VALUES (1, 10); INSERT INTO B VALUES (1, 20); SELECT * FROM SEEN`, "1,10 2,20")
	refused(t, s, "INSERT INTO B VALUES (1, 30)", "SQL0803")
	refused(t, s, "CREATE TABLE B (A INT)", "SQL0601")
	expect(t, s, cl("ADDPFM SEEN NEXT")+cl("RMVM SEEN SEEN")+"; INSERT INTO B VALUES (2, 40); SELECT * FROM SEEN", "3,40")
	expect(t, s.Job("OPEN"), "BEGIN; DELETE FROM B", "")
	refused(t, s, cl("RMVM ITEM B"), "SQL0913")
	refused(t, s, "ALTER TABLE ITEM ADD C INT", "SQL0913")
	expect(t, s, cl("PWRDWNSYS RESTART(*YES)")+"; SELECT COUNT(*) FROM B", "2")
}

func TestEachJobHasItsOwnQTEMP(t *testing.T) {
	s := logFile(t, "scan", "A", "B")
	expect(t, s.Job("ONE"), useB+"; CREATE TABLE QTEMP.W (N INT); INSERT INTO W VALUES 1; INSERT INTO B VALUES 'b'", "")
	expect(t, s, "CREATE TABLE QTEMP.W (N INT); SELECT COUNT(*) FROM QTEMP.W; SELECT TABLE_NAME FROM QSYS2.SYSTABLES", "0 LOG")
	for _, name := range []string{"W", "QTEMP.W", "B", "QTEMP.B"} {
		refused(t, s, "SELECT * FROM "+name, "SQL0204")
		refused(t, s.Job("TWO"), "SELECT * FROM "+name, "SQL0204")
		expect(t, s.Job("ONE"), "SELECT COUNT(*) FROM "+name, "1")
	}
}

func TestAViewIsDescribedLikeItsTable(t *testing.T) {
	expect(t, newSite(t, ""), `CREATE VIEW V (SKU, WORD) AS SELECT SKU, NULLIF('a', 'b') FROM ITEM; SELECT TABLE_TYPE FROM QSYS2.SYSTABLES WHERE TABLE_NAME = 'V';
		SELECT DATA_TYPE, LENGTH, CCSID, IS_NULLABLE FROM QSYS2.SYSCOLUMNS WHERE TABLE_NAME = 'V' ORDER BY ORDINAL_POSITION`, "V DECIMAL,9,NULL,N VARCHAR,1,37,Y")
}
