package rpg

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/runtime/sim"
)

func (s *shop) journalImages(images string) {
	for _, file := range []string{"MOVES", "SALES"} {
		s.cl("CHGJRNOBJ OBJ((APPLIB/" + file + " *FILE)) ATR(*IMAGES) IMAGES(" + images + ")")
	}
}

// applies runs once, which must need no reconcile and give no warning to make MySQL equal.
func (s *shop) applies() {
	s.T.Helper()
	var reconciled atomic.Bool
	sim.SetHook(s.Site.Path, func(_ context.Context, statement string, _ bool) error {
		if strings.Contains(statement, "walk_first") {
			reconciled.Store(true)
		}
		return nil
	})
	defer sim.SetHook(s.Site.Path, nil)
	if out := s.App(0, "run --once"); reconciled.Load() || strings.Contains(out, "is reconciled") {
		s.T.Errorf("the run reconciled: %s", out)
	}
	s.Equal()
}

func TestRandomTransactionsByRecordNumberNeedNoReconcile(t *testing.T) {
	for _, images := range []string{"*AFTER", "*BOTH"} {
		t.Run(images, func(t *testing.T) {
			eachFeed(t, []feed{byFirstMembers}, func(s *shop) {
				s.journalImages(images)
				s.cl("CHGPF FILE(APPLIB/MOVES) REUSEDLT(*YES)")
				s.sync()
				random := rand.New(rand.NewPCG(1, 0))
				change := func() string {
					number, qty := 1+random.IntN(6), random.IntN(3)*random.IntN(99)
					return []string{
						fmt.Sprintf("INSERT INTO MOVES VALUES ('A', %d, 0);", qty),
						fmt.Sprintf("UPDATE MOVES M SET QTY = %d WHERE RRN(M) = %d;", qty, number),
						fmt.Sprintf("DELETE FROM MOVES M WHERE RRN(M) = %d;", number),
					}[random.IntN(3)]
				}
				for range 8 {
					s.Settings = fmt.Sprintln("batch_rows:", 1+random.IntN(9))
					s.SQL(change() + change() + change())
					s.SQL("BEGIN;" + change() + "SAVEPOINT P;" + change() + change() + "ROLLBACK TO SAVEPOINT P;" + change() + "COMMIT")
					s.SQL("BEGIN;" + change() + change() + "ROLLBACK;" + change())
					s.applies()
				}
				s.App(0, "check")
			})
		})
	}
}

func TestAHistoryFromAfterImagesHasOnlyTheNumberOfAnOldRow(t *testing.T) {
	eachFeed(t, []feed{byJournal}, func(s *shop) {
		s.SQL("INSERT INTO MOVES VALUES ('A', 1, 0), ('A', 1, 0); UPDATE MOVES M SET QTY = 2 WHERE RRN(M) = 2; DELETE FROM MOVES WHERE QTY = 1")
		s.applies()
		s.Want("SELECT DM_OPERATION_TYPE, BEFORE_rrn, BEFORE_qty, AFTER_rrn, AFTER_qty FROM moves_history ORDER BY DM_ID",
			"I NULL NULL 1 1, I NULL NULL 2 1, U 2 NULL 2 2, D 1 NULL NULL NULL")

		s.cl("CHGJRNOBJ OBJ((APPLIB/PRICES *FILE)) ATR(*IMAGES) IMAGES(*AFTER)")
		s.App(1, "check", "APPLIB/PRICES is journaled without before images")
	})
}

func TestOtherMembersAreNeverTakenForTheFirst(t *testing.T) {
	eachFeed(t, []feed{byFirstMembers}, func(s *shop) {
		s.SQL("INSERT INTO SALES VALUES ('F', 1); INSERT INTO PRICES VALUES ('A', 1)")
		// Their names sort before those of the first members.
		s.addMember("SALES", "ARCHIVE")
		s.addMember("PRICES", "ARCHIVE")
		s.sync()
		s.SQL(`INSERT INTO SARCHIVE VALUES ('X', 9), ('Y', 9); INSERT INTO PARCHIVE VALUES ('A', 9), ('B', 9); UPDATE SALES SET AMT = 2;
			BEGIN; DELETE FROM SARCHIVE WHERE ITEM = 'X'; DELETE FROM PARCHIVE WHERE ITEM = 'A'; COMMIT`)
		s.cl("RGZPFM FILE(APPLIB/PRICES)", "CLRPFM FILE(APPLIB/PRICES) MBR(ARCHIVE)")
		s.SQL("INSERT INTO PARCHIVE VALUES ('C', 9)")
		s.applies()
		s.Want("SELECT item, amt FROM prices", "A 1.00")
		s.Want("SELECT DM_OPERATION_TYPE, AFTER_item FROM sales_history ORDER BY DM_ID", "I F, U F")

		s.cl("RMVM FILE(APPLIB/PRICES) MBR(PRICES)", "RNMM FILE(APPLIB/SALES) MBR(SALES) NEWMBR(ZULU)")
		s.sync()
		s.SQL("INSERT INTO PARCHIVE VALUES ('D', 9); UPDATE SALES SET AMT = 3; INSERT INTO SARCHIVE VALUES ('Z', 9)")
		s.applies()
		s.Want("SELECT item FROM prices ORDER BY 1", "C, D")
		s.Want("SELECT rrn, item, amt FROM sales", "1 F 3.00")
	})
}

func TestARunFollowsTheMemberThatBecomesTheFirst(t *testing.T) {
	eachFeed(t, []feed{byFirstMembers}, func(s *shop) {
		s.Settings += "interval: 20ms\n"
		s.addMember("PRICES", "NEXT")
		ctx, stop := context.WithCancel(s.T.Context())
		defer stop()
		s.Start(ctx, "run")
		arrives := func(change, items string) {
			s.SQL(change)
			s.Await(change, func() bool { return s.InMySQL("SELECT item FROM prices ORDER BY 1") == items })
		}
		arrives("INSERT INTO PNEXT VALUES ('B', 1); INSERT INTO PRICES VALUES ('A', 1)", "A")
		arrives("CALL QSYS2.QCMDEXC('RMVM FILE(APPLIB/PRICES) MBR(PRICES)')", "B")
		arrives("INSERT INTO PNEXT VALUES ('C', 1)", "B, C")
	})
}

// An IPL resets the catalog's counts of reorganizes, so only the journal tells of this one.
func TestTheJournalTellsOfAReorganizeThatTheCatalogHasForgotten(t *testing.T) {
	eachFeed(t, []feed{byJournal}, func(s *shop) {
		s.SQL(moves(5) + "DELETE FROM MOVES WHERE QTY < 3")
		s.applies()
		s.cl("RGZPFM FILE(APPLIB/MOVES)", "PWRDWNSYS RESTART(*YES)")
		s.App(0, "run --once", "a renumbering names no rows")
		s.Want(allMoves, "1 I00003 3, 2 I00002 4, 3 I00001 5")
	})
}
