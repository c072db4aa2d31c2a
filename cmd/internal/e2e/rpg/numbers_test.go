package rpg

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

const allMoves = "SELECT rrn, item, qty FROM moves ORDER BY rrn"

func TestIdenticalRecordsStayApart(t *testing.T) {
	eachFeed(t, numberFeeds, func(s *shop) {
		s.SQL("INSERT INTO MOVES VALUES ('A', 1, 0), ('A', 1, 0), ('A', 1, 0)")
		s.sync()
		s.Want(allMoves, "1 A 1, 2 A 1, 3 A 1")
		s.SQL("DELETE FROM MOVES M WHERE RRN(M) = 2; UPDATE MOVES M SET QTY = 5 WHERE RRN(M) = 3")
		s.sync()
		s.Want(allMoves, "1 A 1, 3 A 5")
		s.App(0, "check")

		s.cl("CHGPF FILE(APPLIB/MOVES) REUSEDLT(*YES)")
		s.SQL("DELETE FROM MOVES M WHERE RRN(M) = 1; INSERT INTO MOVES VALUES ('B', 7, 0), ('C', 8, 0)")
		s.sync()
		s.Want(allMoves, "1 B 7, 2 C 8, 3 A 5")
	})
}

// renumberings each leave most records under another number.
var renumberings = map[string][]string{
	"reorganize":        {"RGZPFM FILE(APPLIB/MOVES)"},
	"reorganize by key": {"RGZPFM FILE(APPLIB/MOVES) KEYFILE(*FILE)"},
	"reorganize live":   {"RGZPFM FILE(APPLIB/MOVES) ALWCANCEL(*YES)"},
	"copy":              {"CPYF FROMFILE(APPLIB/MOVES) TOFILE(APPLIB/SAVED) CRTFILE(*YES)", "CPYF FROMFILE(APPLIB/SAVED) TOFILE(APPLIB/MOVES) MBROPT(*REPLACE)"},
}

// Three quarters of the rows leave their numbers, which the guard against large deletes must not take for a loss.
func TestARenumberingEndsEqualByItself(t *testing.T) {
	for name, commands := range renumberings {
		t.Run(name, func(t *testing.T) {
			eachFeed(t, numberFeeds, func(s *shop) {
				s.Settings += "batch_rows: 50\nmax_delete_share: 0.9\n"
				s.SQL(moves(600) + "DELETE FROM MOVES WHERE QTY <= 450")
				s.sync()

				s.Settings = strings.Replace(s.Settings, "0.9", "0.1", 1)
				// These are still queued, under their old numbers, when the reconcile begins.
				s.SQL("UPDATE MOVES SET QTY = QTY + 1000; UPDATE MOVES SET QTY = QTY + 1000 WHERE QTY < 1500")
				s.cl(commands...)
				s.SQL("INSERT INTO MOVES VALUES ('LAST', 0, 0)")
				s.sync()
				s.Want("SELECT COUNT(*), MAX(rrn) FROM moves", "151 151")
			})
		})
	}
}

func TestARestoreThatNoFeedTellsOfIsFollowed(t *testing.T) {
	eachFeed(t, numberFeeds, func(s *shop) {
		s.Settings += "batch_rows: 2\ninterval: 20ms\ndrift_interval: 50ms\n"
		s.SQL(moves(3))
		s.sync()
		s.cl("CRTSAVF FILE(APPLIB/SAVF)", "SAVOBJ OBJ(MOVES) LIB(APPLIB) DEV(*SAVF) SAVF(APPLIB/SAVF)")
		s.SQL("UPDATE MOVES SET QTY = 9;" + moves(20))
		s.cl("RSTOBJ OBJ(MOVES) SAVLIB(APPLIB) DEV(*SAVF) SAVF(APPLIB/SAVF)")
		s.sync()
		s.Want(allMoves, "1 I00003 1, 2 I00002 2, 3 I00001 3")

		ctx, stop := context.WithCancel(s.T.Context())
		defer stop()
		s.Start(ctx, "run")
		s.SQL("DELETE FROM MOVES WHERE QTY = 1")
		s.Await("the delete", func() bool { return s.InMySQL("SELECT COUNT(*) FROM moves") == "2" })
		s.cl("RSTOBJ OBJ(MOVES) SAVLIB(APPLIB) DEV(*SAVF) SAVF(APPLIB/SAVF)")
		s.Await("the restore", func() bool { return s.InMySQL("SELECT COUNT(*) FROM moves") == "3" })
	})
}

func TestAReorganizeInTheMiddleOfALoad(t *testing.T) {
	eachFeed(t, numberFeeds, func(s *shop) {
		s.Settings += "batch_rows: 20\n"
		s.quiet(moves(200) + "DELETE FROM MOVES WHERE QTY <= 30")
		var chunks atomic.Int64
		s.link.SetRule(func(statement string) proxy.Action {
			if strings.Contains(statement, "ccdgen moves upsert") && chunks.Add(1) == 3 {
				s.cl("RGZPFM FILE(APPLIB/MOVES)")
			}
			return proxy.Action{}
		})
		s.App(0, "load --table moves")
		// With no run after it, the load itself has to have noticed.
		s.App(0, "verify --wait 1ms")
		s.sync()
		s.Want("SELECT COUNT(*), MAX(rrn), SUM(qty - rrn) FROM moves", "170 170 5100")
	})
}

func TestAClearIsFollowedAndAnEmptiedFileIsHeld(t *testing.T) {
	eachFeed(t, []feed{byIdentity, byTimestamp, bySQLRep, byJournal}, func(s *shop) {
		s.SQL(moves(300))
		s.sync()
		s.cl("CLRPFM FILE(APPLIB/MOVES)")
		s.SQL(moves(2))
		s.cl("RGZPFM FILE(APPLIB/MOVES)")
		s.sync()
		s.Want(allMoves, "1 I00002 1, 2 I00001 2")

		s.SQL(moves(300))
		s.sync()
		s.quiet("DELETE FROM MOVES WHERE QTY > 1")
		s.cl("RGZPFM FILE(APPLIB/MOVES)")
		s.App(1, "run --once", "would delete at least 300 of the site's 302 rows")
		s.App(0, "approve --site 1 --table moves")
		s.sync()
	})
}

func TestVerifyNamesARecordByItsNumberAndRepairsIt(t *testing.T) {
	eachFeed(t, []feed{byIdentity}, func(s *shop) {
		s.SQL(moves(3))
		s.sync()
		s.DB.Script(s.T, "UPDATE moves SET qty = 0 WHERE rrn = 2; DELETE FROM moves WHERE rrn = 1; INSERT INTO moves VALUES (1, 9, 'X', 0, NULL)")
		s.App(1, "verify", `missing.*\*RRN=1`, `different.*\*RRN=2`, `extra.*\*RRN=9`)
		s.App(0, "verify --repair")
		s.Equal()
	})
}

func TestAHistoryHasEachRecordsNumber(t *testing.T) {
	eachFeed(t, []feed{byIdentity, bySQLRep}, func(s *shop) {
		s.SQL("INSERT INTO MOVES VALUES ('A', 1, 0), ('A', 1, 0); UPDATE MOVES M SET QTY = 2 WHERE RRN(M) = 2; DELETE FROM MOVES WHERE QTY = 1")
		s.sync()
		s.cl("RGZPFM FILE(APPLIB/MOVES)")
		s.App(0, "run --once", "a renumbering names no rows")
		s.Want("SELECT DM_OPERATION_TYPE, BEFORE_rrn, BEFORE_qty, AFTER_rrn, AFTER_qty FROM moves_history ORDER BY DM_ID",
			"I NULL NULL 1 1, I NULL NULL 2 1, U 2 1 2 2, D 1 1 NULL NULL")
	})
}

func TestAChangeWithNoNumberLandsOnNoOtherRow(t *testing.T) {
	eachFeed(t, []feed{byIdentity, byTimestamp}, func(s *shop) {
		s.SQL(moves(3))
		s.quiet("UPDATE CCDLIB.MOVES SET AUD_RRN = 0 WHERE QTY < 3")
		s.App(1, "run --once", "a change names no record number", "map &CNTRRN")
		s.Want(allMoves, "1 I00003 1, 2 I00002 2, 3 I00001 3")
	})
}

func TestABadRecordIsRejectedAndRetriedByItsNumber(t *testing.T) {
	eachFeed(t, numberFeeds, func(s *shop) {
		s.SQL("INSERT INTO MOVES VALUES ('A', 1, 20261399), ('B', 2, 20261231)")
		s.App(1, "run --once", "rejects skip")
		s.App(0, "rejects skip --site 1 --table moves")
		s.App(0, "run --once")
		s.Want(allMoves, "2 B 2")
		s.quiet("UPDATE MOVES SET MOVED = 0 WHERE QTY = 1")
		s.App(0, "rejects retry")
		s.sync()
	})
}

func TestAnInterruptedLoadKeepsTheGuard(t *testing.T) {
	eachFeed(t, []feed{byIdentity}, func(s *shop) {
		s.Settings += "batch_rows: 100\n"
		s.SQL(moves(1))
		s.sync()
		s.quiet(moves(600))
		ctx, stop := context.WithCancel(s.T.Context())
		defer stop()
		var chunks atomic.Int64
		s.before("moves walk_next", func() {
			if chunks.Add(1) == 5 {
				stop()
			}
		})
		s.Start(ctx, "load --table moves").Wait()
		s.Want("SELECT COUNT(*) >= 500 FROM moves", "1")
		s.quiet("DELETE FROM MOVES")
		s.cl("RGZPFM FILE(APPLIB/MOVES)")
		s.App(1, "run --once", "would delete at least")
	})
}

func TestCheckAsksForTheLastIPL(t *testing.T) {
	eachFeed(t, []feed{bySQLRep}, func(s *shop) {
		sim.SetHook(s.Site.Path, func(_ context.Context, statement string, _ bool) error {
			if strings.Contains(statement, "ACTIVE_JOB_INFO") {
				return errors.New("not for this profile")
			}
			return nil
		})
		defer sim.SetHook(s.Site.Path, nil)
		s.App(1, "check", "last_ipl.sql")
	})
}
