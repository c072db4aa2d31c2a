package ordinary

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
)

const (
	toys       = "INSERT INTO DEPT (ID, CODE) VALUES (1, 'TOYS'); INSERT INTO STAFF (ID, DEPT) VALUES (7, 1), (8, 1)"
	renumbered = "BEGIN; UPDATE DEPT SET ID = 2; UPDATE STAFF SET DEPT = 2; COMMIT"
	// Two rows refer to each other, one to itself, and two tables to each other.
	circles = "INSERT INTO STAFF (ID, DEPT, BOSS) VALUES (1, NULL, 2), (2, NULL, 1), (3, NULL, 3), (4, 9, NULL);" +
		"INSERT INTO DEPT (ID, CODE, HEAD) VALUES (9, 'TOYS', 4)"
)

func TestAParentAndItsChildrenAreRenumbered(t *testing.T) {
	eachFeed(t, everyFeed, func(s *shop) {
		s.seed(toys)
		s.DB.Script(s.T, "UPDATE dept SET blurb = 'fun'; INSERT INTO web_page VALUES (1, 1)")
		s.seed(renumbered)
		s.Want("SELECT id, blurb, dept FROM dept JOIN web_page", "2 fun 2")

		s.Settings += "batch_rows: 1\n"
		s.seed("UPDATE DEPT SET ID = 3; UPDATE DEPT SET CODE = 'FUN'; UPDATE DEPT SET ID = 4; UPDATE STAFF SET DEPT = 4")
		s.Want("SELECT id, code, blurb, dept FROM dept JOIN web_page", "4 FUN fun 4")

		s.seed("DELETE FROM DEPT; INSERT INTO DEPT (ID, CODE) VALUES (5, 'FUN'); UPDATE STAFF SET DEPT = 5")
		s.Want("SELECT COUNT(*) FROM web_page", "0")
	})
}

func TestARenumberingSurvivesACrashAtAnyStatement(t *testing.T) {
	eachFeed(t, []feed{byFiles}, func(s *shop) {
		s.seed(toys)
		s.DB.Script(s.T, "INSERT INTO web_page VALUES (1, 1)")
		for i, at := range []string{"SET foreign_key_checks = 0", "parent_2.sql", "DELETE FROM ccdgen_note", "/* join */"} {
			s.SQL(fmt.Sprintf("UPDATE DEPT SET ID = %d; UPDATE STAFF SET DEPT = %[1]d", i+2))
			cut := make(chan bool, 1)
			cut <- true
			close(cut)
			s.link.SetRule(func(statement string) proxy.Action {
				return proxy.Action{DropReply: strings.Contains(statement, at) && <-cut}
			})
			s.sync(0)
			if <-cut {
				s.T.Fatalf("no statement holds %q", at)
			}
			s.Equal()
			s.Want("SELECT dept FROM web_page", fmt.Sprint(i+2))
		}
		s.SQL("INSERT INTO STAFF (ID, DEPT) VALUES (9, 99)")
		s.sync(1, "wait")
		s.intact()
	})
}

func TestRowsThatReferToEachOther(t *testing.T) {
	eachFeed(t, everyFeed, func(s *shop) {
		s.seed(circles)
		s.seed("UPDATE STAFF SET ID = ID + 10, BOSS = BOSS + 10, DEPT = DEPT + 10; UPDATE DEPT SET ID = ID + 10, HEAD = HEAD + 10")
		s.seed("DELETE FROM STAFF; DELETE FROM DEPT")
	})
}

func TestRowsThatReferToEachOtherAreLoaded(t *testing.T) {
	eachFeed(t, append([]feed{byFiles}, sourced...), func(s *shop) {
		s.Settings += "batch_rows: 1\n"
		s.quiet(circles)
		s.load(0)
		s.Equal()
		s.quiet("DELETE FROM STAFF; DELETE FROM DEPT")
		s.load(0)
		s.Equal()
	})
}

func TestACircleThatHangsOnAnOrphanWaitsWhole(t *testing.T) {
	eachFeed(t, everyFeed, func(s *shop) {
		s.SQL(circles + "; UPDATE DEPT SET REGION = 5; UPDATE STAFF SET DEPT = 77 WHERE ID = 2")
		s.sync(1, "wait")
		s.Want("SELECT id FROM staff", "3")
		s.intact()
		s.DB.Script(s.T, "INSERT INTO region VALUES (5)")
		s.seed("INSERT INTO DEPT (ID, CODE) VALUES (77, 'LATE')")

		// Row 5 stays, and so must all that it hangs on.
		s.seed("INSERT INTO STAFF (ID, BOSS) VALUES (5, 1)")
		s.SQL("DELETE FROM STAFF WHERE ID < 5; DELETE FROM DEPT")
		s.sync(1, "wait")
		s.Want("SELECT id FROM staff ORDER BY id", "1, 2, 5")
		s.intact()
		s.seed("DELETE FROM STAFF")
	})
}

func TestTheShopsRowsNeverLoseTheirParent(t *testing.T) {
	eachFeed(t, everyFeed, func(s *shop) {
		s.seed(circles)
		s.DB.Script(s.T, "INSERT INTO web_page VALUES (1, 9); INSERT INTO web_order VALUES (1, 1)")
		s.Settings += "on_bad_row: reject\n"
		s.SQL("DELETE FROM STAFF; DELETE FROM DEPT")
		s.sync(1)
		s.Want("SELECT staff FROM web_order", "1")
		s.Want("SELECT COUNT(*) FROM dept", "0")
		s.intact()
	})
}

func TestAChildOfADeletedParentIsMovedOrDeletedLater(t *testing.T) {
	eachFeed(t, []feed{byFiles, byFilesAndDatabase, byPush}, func(s *shop) {
		s.seed("INSERT INTO DEPT (ID, CODE) VALUES (1, 'GONE'), (2, 'TOYS')")
		s.seed("DELETE FROM DEPT WHERE ID = 1")
		s.SQL("INSERT INTO STAFF (ID, DEPT) VALUES (6, 1), (7, 1), (8, 1), (9, 2)")
		s.sync(1, "wait")
		s.Want("SELECT id FROM staff", "9")
		s.seed("UPDATE STAFF SET DEPT = 2 WHERE ID = 7; DELETE FROM STAFF WHERE ID = 8;" +
			"UPDATE STAFF SET ID = 5, DEPT = 3 WHERE ID = 6; INSERT INTO DEPT (ID, CODE) VALUES (3, 'NEW')")
	})
}

func TestUniqueValuesAreSwappedWithNoSourceToAsk(t *testing.T) {
	eachFeed(t, []feed{byFiles, byPush}, func(s *shop) {
		s.seed("INSERT INTO DEPT (ID, CODE) VALUES (1, 'A'), (2, 'B')")
		s.seed("UPDATE DEPT SET CODE = CASE CODE WHEN 'A' THEN 'B' ELSE 'A' END")
	})
}

// Only MySQL keeps a shift's end unique.
func TestStatusSaysThatARowMayWaitForAUniqueValue(t *testing.T) {
	eachFeed(t, []feed{byFiles}, func(s *shop) {
		s.seed("INSERT INTO DEPT (ID, CODE) VALUES (1, 'A')")
		s.App(0, "load --declare")
		s.quiet("UPDATE DEPT SET CODE = 'B'")
		s.SQL("INSERT INTO DEPT (ID, CODE) VALUES (2, 'A')")
		s.sync(1, "wait")
		s.Start(s.T.Context(), "status --table dept").Wait()
		rig.Contains(s.T, s.Printed(), "the delete or change of the row that has the value")
		s.seed("UPDATE DEPT SET CODE = 'C' WHERE ID = 1")
	})
}

func TestADuplicateIsABadRowOnceNoLaterRecordEndsIt(t *testing.T) {
	eachFeed(t, []feed{byFiles, byPush}, func(s *shop) {
		s.Settings += "batch_rows: 1\n"
		s.seed("INSERT INTO SHIFT VALUES (20260101, 20260101), (20260102, 20260102)")
		s.seed("UPDATE SHIFT SET ENDS = 40520203 - ENDS")
		s.SQL("UPDATE SHIFT SET ENDS = 20260101")
		if s.feed == byPush {
			if reply := s.push(); reply.Status != http.StatusUnprocessableEntity {
				s.T.Fatalf("%+v", reply)
			}
			return
		}
		s.sync(1, "one_end")
		s.seed("UPDATE SHIFT SET ENDS = DAY")
		s.SQL("UPDATE SHIFT SET ENDS = 20260101")
		s.sync(1, "rejects skip --site 1 --table shift")
		s.Start(s.T.Context(), "rejects skip --site 1 --table shift").Wait()
		s.App(0, "rejects list", "one_end")
		s.sync(0)
	})
}

func TestARequestWhosePartsWaitForEachOtherArrivesAsOne(t *testing.T) {
	eachFeed(t, []feed{byPush}, func(s *shop) {
		s.SQL(circles)
		later := s.count("/* join */")
		if reply := s.push(); reply.Status != http.StatusOK {
			s.T.Fatalf("%+v", reply)
		}
		s.atMost(later, 0)
		s.Equal()
	})
}

func TestAMissingParentOfTheShopsOwnIsWaitedFor(t *testing.T) {
	eachFeed(t, everyFeed, func(s *shop) {
		s.Settings += "on_bad_row: reject\n"
		s.SQL("INSERT INTO DEPT (ID, CODE, REGION) VALUES (1, 'A', 5), (2, 'B', NULL)")
		s.sync(1, "wait")
		s.Want("SELECT id FROM dept", "2")
		s.Want("SELECT COUNT(*) FROM ccdgen_reject", "0")
		s.DB.Script(s.T, "INSERT INTO region VALUES (5)")
		s.App(0, "run --once")
		s.Equal()
	})
}

func TestAChainLoadsInLinearTime(t *testing.T) {
	eachFeed(t, []feed{byLiveAudit}, func(s *shop) {
		s.quiet("INSERT INTO STAFF (ID, BOSS) VALUES " + rows(200, func(i int) string { return fmt.Sprint(i, ", ", i+1) }))
		statements := s.count("")
		s.load(1, "wait")
		s.atMost(statements, 600)
		s.Want("SELECT COUNT(*) FROM staff", "0")

		s.quiet("INSERT INTO STAFF (ID) VALUES (201)")
		statements = s.count("")
		s.load(0)
		s.atMost(statements, 600)
		s.Equal()
	})
}

func TestOrphansAreTriedWhenAParentArrives(t *testing.T) {
	eachFeed(t, []feed{byLiveAudit}, func(s *shop) {
		s.SQL("INSERT INTO STAFF (ID, DEPT) VALUES " + rows(1000, func(i int) string { return fmt.Sprint(i, ", ", i) }))
		s.sync(1, "wait")

		s.Settings += "interval: 10ms\n"
		var polls, tries, writes int
		counted := make(chan struct{}, 1)
		s.link.SetRule(func(statement string) proxy.Action {
			counted <- struct{}{}
			defer func() { <-counted }()
			switch {
			case strings.Contains(statement, "FROM ccdgen_progress"):
				polls++
			case strings.Contains(statement, "staff read.sql"):
				tries++
			case strings.Contains(statement, "INTO `staff`"):
				writes++
			}
			return proxy.Action{}
		})
		s.Start(s.T.Context(), "run")
		s.Await("many polls", func() bool {
			counted <- struct{}{}
			defer func() { <-counted }()
			if polls >= 200 && (writes > 0 || tries > polls/10) {
				s.T.Fatalf("%d polls made %d tries and %d writes", polls, tries, writes)
			}
			return polls >= 200
		})
		s.SQL("INSERT INTO DEPT (ID, CODE) VALUES (500, 'A')")
		s.Await("the child", func() bool { return s.InMySQL("SELECT id FROM staff") == "500" })
	})
}

func TestKeysShiftOntoRowsThatWait(t *testing.T) {
	eachFeed(t, everyFeed, func(s *shop) {
		s.SQL("INSERT INTO STAFF (ID, DEPT) VALUES (1, 9), (2, 9); UPDATE STAFF SET ID = ID + 1")
		s.sync(1, "wait")
		s.seed("INSERT INTO DEPT (ID, CODE) VALUES (9, 'LATE')")
		s.Want("SELECT id FROM staff ORDER BY id", "2, 3")
	})
}

func TestRowsWaitForParentsThatWereNeverLoaded(t *testing.T) {
	// A journal's first contact loads its tables.
	eachFeed(t, []feed{byLiveAudit, byFilesAndDatabase}, func(s *shop) {
		s.quiet("INSERT INTO DEPT (ID, CODE) VALUES (9, 'OLD')")
		s.SQL("INSERT INTO STAFF (ID, DEPT) VALUES (1, 9)")
		s.sync(1, "wait")
		s.App(1, "status", "Run load, since their parents")
		s.load(0)
		s.sync(0)
		s.Equal()
	})
}

func TestAScanPassesAWaitingRowBy(t *testing.T) {
	eachFeed(t, []feed{byScan}, func(s *shop) {
		s.seed("INSERT INTO DEPT (ID, CODE) VALUES (1, 'A'); INSERT INTO STAFF (ID, DEPT, HIRED) VALUES (1, 1, 0)")
		s.SQL("INSERT INTO STAFF (ID, DEPT, HIRED) VALUES (2, 2, 0); DELETE FROM DEPT")
		s.sync(1, "rows wait for a foreign key")
		const versions = "SELECT version FROM ccdgen_progress ORDER BY job"
		before := s.InMySQL(versions)
		s.sync(1, "rows wait for a foreign key")
		s.Want(versions, before)
		s.seed("INSERT INTO DEPT (ID, CODE) VALUES (2, 'B'); DELETE FROM STAFF WHERE ID = 1")
	})
}
