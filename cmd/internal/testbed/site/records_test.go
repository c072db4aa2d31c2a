package site_test

import (
	"path/filepath"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// logFile has the DDS file LOG(A), keyed without UNIQUE, and replicated by record number and by the given members.
func logFile(t *testing.T, kind string, members ...string) *site.Site {
	t.Helper()
	capture := config.Capture{Kind: kind, Library: "CCDLIB", Table: "Q", Timestamp: "AUD_TS", EntryType: "AUD_ENTTYP", Sequence: "SEQ",
		RecordNumber: "AUD_RRN", Member: "AUD_MEMBER", SQLRep: config.SQLRep{Type: "ccd", BeforePrefix: "X"}}
	file := catalog.Table{Library: "APPLIB", Name: "LOG", DDS: true, Keyed: []string{"A"}, Columns: []catalog.Column{{Name: "A", Type: catalog.Char, Length: 1, CCSID: 37}}}
	group := config.Group{Library: "APPLIB", Tables: []config.Table{{Name: "LOG", RecordNumber: "rrn", Members: members, Capture: capture}}}
	s, err := site.CreateGroup(filepath.Join(t.TempDir(), "s.db"), group, []catalog.Table{file})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

const (
	records = "; SELECT RRN(T) || A FROM LOG T ORDER BY RRN(T)"
	// gaps leaves 2c 4a 5c of six records.
	gaps    = "; INSERT INTO LOG VALUES 'x', 'c', 'x', 'a', 'c', 'x'; DELETE FROM LOG WHERE A = 'x'"
	audited = "; SELECT AUD_ENTTYP || AUD_RRN || COALESCE(A, '') FROM Q ORDER BY SEQ; DELETE FROM Q"
	counts  = `; SELECT NUMBER_ROWS, NUMBER_DELETED_ROWS, CLEAR_OPERATIONS, COPY_OPERATIONS, REORGANIZE_OPERATIONS
		FROM QSYS2.SYSPARTITIONSTAT WHERE TABLE_NAME = 'LOG' ORDER BY PARTITION_NUMBER`
)

var numbered = display("JOURNAL_ENTRY_TYPE || CASE JOURNAL_CODE WHEN 'R' THEN TRIM(COUNT_OR_RRN) ELSE '' END", ", JOURNAL_CODES => 'R C F'") + nextReceiver

func TestDeletedRecordsAreReusedOnlyOnRequest(t *testing.T) {
	s := logFile(t, "scan")
	expect(t, s, gaps+"; INSERT INTO LOG VALUES 'c'"+records+counts, "2c 4a 5c 7c 4,3,0,0,0")
	expect(t, s, "DELETE FROM LOG; ALTER TABLE LOG ALTER A SET DATA TYPE CHAR(1); INSERT INTO LOG VALUES 'd'"+records+counts, "8d 1,7,0,0,0")
	expect(t, s, cl("chgpf applib/log reusedlt(*yes) maxmbrs(*nomax) text(''it''''s (a) log'')")+"; INSERT INTO LOG VALUES 'e', 'f'"+records, "1e 2f 8d")
	expect(t, s, cl("CHGPF FILE(*LIBL/LOG) REUSEDLT(*NO)")+"; BEGIN; INSERT INTO LOG VALUES 'g'; DELETE FROM LOG; ROLLBACK; INSERT INTO LOG VALUES 'h'"+records+counts,
		"1e 2f 8d 10h 4,6,0,0,0")
	expect(t, s, "CALL QCMDEXC('CLRPFM APPLIB/LOG junk', 0000000017.00000); INSERT INTO LOG VALUES 'i'"+records+counts, "1i 1,0,1,0,0")
	expect(t, s, "SELECT TABLE_NAME FROM QSYS2.SYSTABLES; SELECT COUNT(*) FROM QSYS2.JOURNAL_INFO", "LOG 0")
	expect(t, s, `SELECT INDEX_TYPE, "UNIQUE" FROM QSYS2.SYSPARTITIONINDEXES; SELECT DBKFIL, DBKFLD FROM QSYS.QADBKATR`, "PHYSICAL,FIFO LOG,A")
}

func TestRenumbering(t *testing.T) {
	save := cl("CRTSAVF QGPL/S") + cl("SAVOBJ OBJ(LOG) LIB(APPLIB) DEV(*SAVF) SAVF(QGPL/S) CLEAR(*ALL)")
	restore := cl("rstobj log applib *savf savf(qgpl/s) alwobjdif(*all)")
	for _, c := range []struct{ script, records, counts, journal, audit, sqlrep string }{
		{cl("RGZPFM APPLIB/LOG"), "1c 2a 3c", "3,0,0,0,1", "RG RM", "RG0", ""},
		{cl("rgzpfm file(log) keyfile(*file)"), "1a 2c 3c", "3,0,0,0,1", "RG RM", "RG0", ""},
		{"; CREATE INDEX I ON LOG (A)" + cl("RGZPFM LOG KEYFILE(APPLIB/I I)"), "1a 2c 3c", "3,0,0,0,1", "RG RM", "RG0", ""},
		{cl("RGZPFM LOG ALWCANCEL(*YES) LOCK(*SHRUPD) RBDACCPTH(*NO)"), "1c 2a 3c", "3,0,0,0,0",
			"SC DL2 PX1 DL4 PX2 DL5 PX3 CM CE", "DL2c PT1c DL4a PT2a DL5c PT3c", "D2 I1 D4 I2 D5 I3"},
		{cl("RGZPFM LOG KEYFILE(*RPLDLTRCD) ALWCANCEL(*YES)"), "1c 2c 3a", "3,0,0,0,0", "SC DL5 PX1 DL4 PX3 CM CE", "DL5c PT1c DL4a PT3a", "D5 I1 D4 I3"},
		{cl("RGZPFM LOG") + cl("RGZPFM LOG KEYFILE(*FILE) ALWCANCEL(*YES)"), "1a 2c 3c", "3,0,0,0,1",
			"RG RM SC DL2 DL1 PX1 PX2 CM CE", "RG0 DL2a DL1c PT1a PT2c", "D2 D1 I1 I2"},
		{cl("CLRPFM LOG") + "; INSERT INTO LOG VALUES 'z'", "1z", "1,0,1,0,0", "CR PT1", "CR0 PT1z", "I1"},
		{cl("CPYF APPLIB/LOG QTEMP/W CRTFILE(*YES)") + cl("CPYF FROMFILE(QTEMP/W) TOFILE(APPLIB/LOG) MBROPT(*REPLACE)"), "1a 2c 3c", "3,0,1,1,0",
			"CR PT1 PT2 PT3", "CR0 PT1a PT2c PT3c", "I1 I2 I3"},
		{cl("CPYF LOG QGPL/W CRTFILE(*YES) FROMRCD(1) NBRRCDS(1)") + cl("CPYF QGPL/W LOG MBROPT(*ADD)") + cl("DLTF QGPL/W"), "2c 4a 5c 7c", "4,3,0,1,0", "PT7", "PT7c", "I7"},
		{save + cl("RGZPFM LOG") + restore + cl("DLTF QGPL/S"), "2c 4a 5c", "3,3,0,0,1", "MS RG RM MR", "RG0", ""},
		{save + cl("DLTF LOG") + restore, "2c 4a 5c", "3,3,0,0,0", "MS MC JM MR", "", ""},
		{cl("RGZPFM LOG") + cl("PWRDWNSYS OPTION(*IMMED) RESTART(*YES)"), "1c 2a 3c", "3,0,0,0,0", "RG RM", "RG0", ""},
	} {
		s := logFile(t, "journal")
		expect(t, s, cl("CHGJRNOBJ OBJ((APPLIB/LOG *FILE)) ATR(*IMAGES) IMAGES(*AFTER)")+gaps+numbered, "JM PT1 PT2 PT3 PT4 PT5 PT6 DL1 DL3 DL6")
		expect(t, s, c.script+numbered, c.journal)
		expect(t, s, records+counts, c.records+" "+c.counts)
		expect(t, logFile(t, "liveaudit"), gaps+"; DELETE FROM Q"+c.script+audited, c.audit)
		expect(t, logFile(t, "sqlrep"), gaps+"; DELETE FROM Q"+c.script+"; SELECT IBMSNAP_OPERATION || IBMQSQ_RRN FROM Q ORDER BY IBMSNAP_INTENTSEQ", c.sqlrep)
	}
}

func TestOnlyACopyFiresTriggers(t *testing.T) {
	s := logFile(t, "scan")
	expect(t, s, gaps+"; CREATE TABLE SEEN (A CHAR(1)); CREATE TRIGGER G AFTER INSERT ON LOG REFERENCING NEW N FOR EACH ROW INSERT INTO SEEN VALUES (N.A)"+
		cl("SAVOBJ LOG APPLIB TAP01")+cl("RGZPFM LOG ALWCANCEL(*YES)")+cl("RSTOBJ LOG APPLIB TAP01")+"; SELECT COUNT(*) FROM SEEN"+
		cl("CPYF LOG LOG TOMBR(OLD) MBROPT(*ADD)")+"; SELECT A FROM SEEN; SELECT COUNT(LAST_RESTORE_TIMESTAMP) FROM QSYS2.SYSPARTITIONSTAT", "0 a c c 1")
}

func TestCommandsThatAreRefused(t *testing.T) {
	s := logFile(t, "scan")
	expect(t, s, gaps+"; CREATE TABLE PLAIN (B INT)"+cl("SAVOBJ LOG APPLIB TAP01")+cl("ADDPFM LOG TWO"), "")
	for command, message := range map[string]string{
		"":                                "must start with its name",
		"RGZPFM FILE(LOG":                 "closing parenthesis",
		"RGZPFM LOG)":                     "too many",
		"RGZPFM MBR(A) LOG":               "KEYWORD(value)",
		"RGZPFM LOG FILE(LOG)":            "twice",
		"RGZPFM LOG ALWCANCL(*YES)":       "not simulated",
		"RGZPFM LOG NONE":                 "CPF9815",
		"RGZPFM PLAIN KEYFILE(*FILE)":     "has no key",
		"CPYF LOG LOG MBROPT(*REPLACE)":   "itself",
		"CPYF LOG PLAIN":                  "MBROPT",
		"CPYF PLAIN LOG MBROPT(*REPLACE)": "FMTOPT",
		"RSTOBJ LOG APPLIB TAP01":         "MBROPT(*ALL)",
		"RSTOBJ LOG APPLIB TAP02":         "CPF3770",
		"ADDPFM LOG TWO":                  "already exists",
		"ADDPFM LOG ELEVENCHARS":          "not a valid name",
		"RNMM LOG LOG TWO":                "already exists",
		"RMVM LOG":                        "MBR",
	} {
		refused(t, s, cl(command), message)
	}
	expect(t, s, records, "2c 4a 5c")
}
