package site_test

import (
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator/config"
)

// overlapping runs a transaction that commits after a later one, one that is rolled back, and a clear.
func overlapping(t *testing.T, settings config.SQLRep) *site.Site {
	settings.Schema, settings.BeforePrefix = "ASN", "X"
	s := siteOfKind(t, config.Capture{Kind: "sqlrep", Library: "CCDLIB", Table: "CD", SQLRep: settings})
	expect(t, s.Job("A"), "BEGIN; INSERT INTO ITEM VALUES (1, 1); SAVEPOINT P; INSERT INTO ITEM VALUES (9, 9); ROLLBACK TO SAVEPOINT P", "")
	expect(t, s, "INSERT INTO ITEM VALUES (2, 2); BEGIN; DELETE FROM ITEM WHERE SKU = 2; ROLLBACK", "")
	expect(t, s.Job("A"), "UPDATE ITEM SET QTY = 5 WHERE SKU = 1; COMMIT; TRUNCATE ITEM", "")
	return s
}

func TestCDTablesHoldRolledBackWork(t *testing.T) {
	s := overlapping(t, config.SQLRep{Type: "cd", Updates: "before_image"})
	expect(t, s, `SELECT IBMSNAP_OPERATION, SKU, QTY, XQTY, U.IBMSNAP_AUTHID FROM CCDLIB.CD C
		LEFT JOIN ASN.IBMSNAP_UOW U ON U.IBMSNAP_UOWID = C.IBMSNAP_UOWID ORDER BY IBMSNAP_COMMITSEQ, IBMSNAP_INTENTSEQ`,
		"I,2,2,NULL,CCDSIM I,1,1,NULL,CCDSIM U,1,5,1,CCDSIM D,2,2,NULL,NULL")
}

func TestCaptureWaitsForCapstartAfterAClear(t *testing.T) {
	const (
		state    = "SELECT STATE, (SELECT COUNT(*) FROM CCDLIB.CD WHERE SKU = 7) FROM ASN.IBMSNAP_REGISTER"
		signal   = "INSERT INTO ASN.IBMSNAP_SIGNAL (SIGNAL_TYPE, SIGNAL_SUBTYPE, SIGNAL_INPUT_IN, SIGNAL_STATE) VALUES ('CMD', "
		capstart = signal + "'CAPSTART', '0', 'P');"
		capstop  = signal + "'CAPSTOP', 'APPLIB.ITEM', 'P');"
	)
	s := overlapping(t, config.SQLRep{Type: "cd", Updates: "before_image"})
	expect(t, s, "INSERT INTO ITEM VALUES (7, 1);"+state, "I,0")
	expect(t, s, capstart+"UPDATE ITEM SET QTY = 2;"+state, "A,1")
	expect(t, s, capstop+"UPDATE ITEM SET QTY = 3;"+state, "I,1")
}

func TestCCDTablesHoldCommittedWork(t *testing.T) {
	s := overlapping(t, config.SQLRep{Type: "ccd", Updates: "delete_insert"})
	expect(t, s, "SELECT IBMSNAP_OPERATION, SKU, QTY FROM CCDLIB.CD ORDER BY IBMSNAP_COMMITSEQ, IBMSNAP_INTENTSEQ; SELECT COUNT(DISTINCT IBMSNAP_COMMITSEQ) FROM CCDLIB.CD",
		"I,2,2 I,1,1 D,1,1 I,1,5 D,1,5 D,2,2 3")
}
