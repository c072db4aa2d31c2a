package rpg

import (
	"regexp"
	"testing"
)

func TestExplainTakesRecordNumbersAndMembers(t *testing.T) {
	eachFeed(t, []feed{byIdentity, byJournal}, func(s *shop) {
		s.SQL(moves(3))
		s.sync()
		s.SQL("UPDATE MOVES SET QTY = 20 WHERE QTY = 2")
		s.App(0, "explain --table moves --key 1", "I00003")
		s.App(1, "explain --table moves --key rrn=2", "differs in qty", "\nqueued: ")
		s.App(0, "explain --table moves --key 2 --repair")
		s.sync()
		s.App(0, "explain --table sales --key SALES --key 1", "no such row")
		s.App(0, "explain --table sales --key NONE --key 1", "no such row")
	})
}

func TestExplainKeepsToOneTableOfAJournal(t *testing.T) {
	eachFeed(t, []feed{byJournal}, func(s *shop) {
		s.SQL(moves(3))
		s.sync()
		s.DB.Script(s.T, "UPDATE moves SET qty = 9")
		s.SQL("CALL QSYS2.QCMDEXC('CLRPFM APPLIB/SALES')")
		s.App(1, "explain --table moves --key 1", "\nchanged elsewhere: ")
		job := regexp.MustCompile(`\S+\.qsqjrn`).FindString(s.App(0, "status"))
		s.App(2, "explain --table "+job+" --key 1 --repair", "a job of several tables")
	})
}
