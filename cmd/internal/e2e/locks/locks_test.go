package locks

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var tables = []string{"item", "bin", "rate", "move"}

// inEach spells a statement for each of those tables.
func inEach(format string) (script string) {
	for _, table := range tables {
		script += fmt.Sprintf(format, table)
		if table == "rate" {
			script = strings.Replace(script, "rate WHERE", "rate WHERE KIND = 2 AND", 1)
		}
	}
	return script
}

func (s *store) eachHolds(want string) {
	s.T.Helper()
	for _, table := range tables {
		s.Want("SELECT CONCAT(id, '=', qty) FROM `"+table+"` ORDER BY id", want)
	}
}

func TestALoadPassesOverALockedRecordAndIsNotDone(t *testing.T) {
	eachFeed(t, everyFeed, func(s *store) {
		s.Settings += "batch_rows: 2\n"
		s.fill(6)
		s.as("EDIT", inEach("SELECT * FROM %s WHERE ID IN (1, 4, 5) FOR UPDATE;"))
		said := s.App(1, "load", "not loaded yet, since some rows are locked", "DSPRCDLCK")
		if strings.Contains(said, "item: loaded") {
			s.T.Errorf("it claims too much:\n%s", said)
		}
		s.eachHolds("2=0, 3=0, 6=0")
		s.App(1, "run --once")
		s.App(1, "status", "waiting", "locked at the source")
		s.App(1, "status --json", `"loaded": false`)

		s.as("EDIT", "COMMIT")
		s.settles()
	})
}

func TestALockedRecordIsNeverTakenAsDeleted(t *testing.T) {
	eachFeed(t, everyFeed, func(s *store) {
		s.fill(4)
		s.App(0, "load")
		s.as("EDIT", inEach("SELECT * FROM %s WHERE ID = 2 FOR UPDATE;"))
		s.as("BATCH", "BEGIN;"+inEach("DELETE FROM %s WHERE ID = 3;"))
		s.quiet(inEach("DELETE FROM %s WHERE ID = 4;"))
		s.App(1, "load")
		s.App(1, "verify --repair --wait 10ms")
		s.eachHolds("1=0, 2=0, 3=0")

		s.as("EDIT", "ROLLBACK")
		s.as("BATCH", "ROLLBACK")
		s.settles()
	})
}

// A re-read names 250 keys, and reads the next ones differently once it has found none.
func TestHeldRecordsAmongManyDeletedOnesStay(t *testing.T) {
	eachFeed(t, []string{"identity"}, func(s *store) {
		s.fill(2500)
		s.App(0, "load")
		s.quiet("DELETE FROM ITEM WHERE ID < 1200 AND ID NOT IN (400, 1100)")
		s.as("EDIT", "SELECT * FROM ITEM WHERE ID = 400 FOR UPDATE")
		s.as("BATCH", "BEGIN; DELETE FROM ITEM WHERE ID = 1100")
		s.App(1, "load")
		s.Want("SELECT id FROM item WHERE id < 1200 ORDER BY id", "400, 1100")

		s.as("EDIT", "ROLLBACK")
		s.as("BATCH", "ROLLBACK")
		s.settles()
	})
}

func TestALoadTakesNothingThatIsNotCommitted(t *testing.T) {
	eachFeed(t, everyFeed, func(s *store) {
		s.fill(4)
		s.as("BATCH", "BEGIN; INSERT INTO ITEM VALUES (9, 9);"+inEach("DELETE FROM %s WHERE ID = 2; UPDATE %[1]s SET QTY = 7 WHERE ID = 3;"))
		s.App(1, "load")
		s.eachHolds("1=0, 2=0, 4=0")

		s.as("BATCH", "ROLLBACK")
		s.settles()
	})
}

func TestVerifyCallsNoTableEqualThatHasALockedRecord(t *testing.T) {
	eachFeed(t, everyFeed, func(s *store) {
		s.fill(3)
		s.App(0, "load")
		s.as("EDIT", "SELECT * FROM ITEM WHERE ID = 2 FOR UPDATE")
		s.App(1, "verify --wait 10ms", `item +undecided +ID=2\n`, `item +3 +0 +0 +0 +undecided`, `bin .* equal`, "holds a lock", "DSPRCDLCK")

		s.as("EDIT", "COMMIT")
		s.settles()
	})
}

// A key that is deleted and comes back is re-read, as is one that changes twice under a timestamp alone.
func TestAReReadThatMeetsALockDelaysThatRecordAlone(t *testing.T) {
	eachFeed(t, []string{"timestamp", "scan"}, func(s *store) {
		s.fill(3)
		s.App(0, "load")
		s.DB.Script(s.T, "UPDATE item SET note = 'kept'")
		s.SQL(inEach("UPDATE %s SET QTY = 1; UPDATE %[1]s SET QTY = 2;"))
		s.as("EDIT", inEach("SELECT * FROM %s WHERE ID = 2 FOR UPDATE;"))
		s.App(1, "run --once", "a lock at the source")
		s.eachHolds("1=2, 2=0, 3=2")

		s.as("EDIT", "COMMIT")
		s.settles()
		s.Want("SELECT COUNT(note) FROM item", "3")
	})
}

func TestAShiftOntoALockedRecordDeletesNothing(t *testing.T) {
	eachFeed(t, []string{"identity", "journal"}, func(s *store) {
		s.fill(3)
		s.App(0, "load")
		s.SQL("UPDATE ITEM SET ID = ID + 1; UPDATE BIN SET ID = ID + 1")
		s.as("EDIT", "SELECT * FROM ITEM WHERE ID = 3 FOR UPDATE; SELECT * FROM BIN WHERE ID = 3 FOR UPDATE")
		s.App(1, "run --once")
		s.Want("SELECT id FROM item ORDER BY id", "2, 3, 4")
		s.Want("SELECT id FROM bin ORDER BY id", "2, 3, 4")

		s.as("EDIT", "COMMIT")
		s.settles()
	})
}

func TestALockHoldsUpAStagingTableAndNoOther(t *testing.T) {
	eachFeed(t, []string{"identity"}, func(s *store) {
		s.fill(2)
		s.quiet("INSERT INTO STAGED VALUES (1, 0), (2, 0)")
		s.as("EDIT", "SELECT * FROM STAGED WHERE ID = 2 FOR UPDATE")
		s.App(1, "load", "table staged: .*holds a lock")
		s.eachHolds("1=0, 2=0")

		s.as("EDIT", "COMMIT")
		s.App(0, "load")
		s.settles()
	})
}

// Three jobs hold locks and open transactions across loads and repairs of tables that were never captured.
func TestRandomLocksLoseNothing(t *testing.T) {
	eachFeed(t, everyFeed, func(s *store) {
		random := rand.New(rand.NewPCG(uint64(len(s.T.Name())), 18))
		const rows = 150
		s.fill(rows)
		settings := s.Settings
		for round := range 4 {
			s.DB.Script(s.T, inEach("DELETE FROM `%s` WHERE id %% 3 = 0; UPDATE `%[1]s` SET qty = -1 WHERE id %% 3 = 1;"))
			s.Settings = settings + fmt.Sprintf("batch_rows: %d\nmax_delete_share: 1\n", []int{7, 40, 1000, 15}[round])
			jobs := []string{"A", "B", "C"}
			for i, job := range jobs {
				// Each has its own rows, in runs of up to the whole table.
				first := 1 + random.IntN(rows)
				some := fmt.Sprintf(" WHERE MOD(ID, 3) = %d AND ID BETWEEN %d AND %d", i, first-random.IntN(rows), first)
				change := []string{"SELECT * FROM %s" + some + " FOR UPDATE;", "UPDATE %s SET QTY = QTY + 1" + some + ";", "DELETE FROM %s" + some + " AND MOD(ID, 4) = 0;"}
				s.as(job, "BEGIN;"+inEach(change[random.IntN(len(change))]))
			}
			_ = s.Start(s.T.Context(), "load").Expect(0) // which depends on the locks
			for _, job := range jobs {
				s.as(job, []string{"COMMIT", "ROLLBACK", "ROLLBACK"}[random.IntN(3)])
			}
			s.settles()
		}
	})
}
