package shoptypes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

const (
	zeros  = "SELECT k, n FROM zeros ORDER BY k"
	rights = "SELECT CONCAT('<', k, '>'), n FROM rights ORDER BY k"
)

func TestKeysMapBothWays(t *testing.T) {
	eachFeed(t, func(s shop) {
		s.inChunksOfTwo()
		s.SQL(`INSERT INTO ZEROS VALUES ('00000', 0), ('00042', 1), ('00043', 2), ('32767', 3);
			INSERT INTO RIGHTS VALUES ('', 0), ('   42', 1), ('  042', 2), ('A B C', 3)`)
		s.sync()
		// A shift leaves keys in doubt, which are re-read from the source.
		s.SQL(`UPDATE ZEROS SET K = CASE K WHEN '00042' THEN '00043' ELSE '00044' END WHERE N IN (1, 2);
			UPDATE RIGHTS SET K = CASE K WHEN '   42' THEN '  042' ELSE '   42' END WHERE N IN (1, 2);
			DELETE FROM ZEROS WHERE N = 0`)
		s.sync()
		s.App(0, "load")
		s.Want(zeros, "43 1, 44 2, 32767 3")
		s.Want(rights, "<> 0, <042> 1, <42> 2, <A B C> 3")
	})
}

// badKeys would become the rows 42 and '42', or fit nowhere.
const badKeys = `INSERT INTO ZEROS VALUES ('00042', 1), ('   42', 2), ('42', 3), ('ABC', 4), ('99999', 5);
	INSERT INTO RIGHTS VALUES ('   42', 1), (' 42', 2);`

const mendKeys = `DELETE FROM ZEROS WHERE N IN (2, 4, 5); UPDATE ZEROS SET K = '00007' WHERE N = 3; UPDATE RIGHTS SET K = '    7' WHERE N = 2;`

func TestAKeyThatWouldNotComeBackIsRejectedAndNeverMerged(t *testing.T) {
	eachFeed(t, func(s shop) {
		s.rejects()
		s.inChunksOfTwo()
		s.SQL(badKeys)
		s.try("run --once")
		s.Want(zeros, "42 1")
		s.Want(rights, "<42> 1")
		rig.Contains(s.T, s.try("rejects list"), "give the column trim: left", "give the column trim: right", "Take trim off", "outside the range")
		s.App(1, "verify", "unreadable")
		s.App(1, "rejects retry --site 1")

		// A reconcile passes such keys, at the end of a chunk too.
		s.quiet("INSERT INTO ZEROS VALUES ('00001', 6), ('10000', 7)")
		s.try("load --table zeros")
		s.Want(zeros, "1 6, 42 1, 10000 7")

		before := s.InMySQL("SELECT COUNT(*) FROM ccdgen_reject")
		s.SQL(mendKeys)
		s.try("run --once")
		s.Want(zeros, "1 6, 7 3, 42 1, 10000 7")
		s.Want(rights, "<42> 1, <7> 2")
		s.Want("SELECT COUNT(*) FROM ccdgen_reject", before)
		s.App(0, "rejects retry --site 1")
		s.wantRejects(0)
		s.sync()
	})
}

func TestAJobThatSuchAKeyStoppedGoesOnOnceItIsCorrected(t *testing.T) {
	eachFeed(t, func(s shop) {
		s.SQL(badKeys)
		s.App(1, "run --once", "is in the key")
		s.SQL(mendKeys)
		s.sync()
		s.Want(zeros, "7 3, 42 1")

		s.SQL("UPDATE ZEROS SET K = '7' WHERE N = 3")
		s.App(1, "run --once", "left-justified")
		s.SQL("UPDATE ZEROS SET K = '00008' WHERE N = 3")
		s.sync()
		s.Want(zeros, "8 3, 42 1")
	})
}

func TestASiteWhosePaddedKeyIsShorterStopsAndKeepsItsRows(t *testing.T) {
	eachServer(t, func(s shop) {
		s.rejects()
		s.SQL("INSERT INTO ZEROS VALUES ('00042', 1)")
		s.sync()

		s.quiet("DELETE FROM ZEROS; ALTER TABLE ZEROS ALTER COLUMN K SET DATA TYPE CHAR(4); INSERT INTO ZEROS VALUES ('0042', 1)")
		s.App(1, "run --once", "only CHAR.4.*padded to 5")
		s.Want(zeros, "42 1")
		s.wantRejects(0)

		s.quiet("ALTER TABLE ZEROS ALTER COLUMN K SET DATA TYPE CHAR(5); UPDATE ZEROS SET K = '00042'")
		s.sync()
	})
}

func TestAKeyThatNoSourceKeyGivesIsExtraAndIsRemoved(t *testing.T) {
	eachServer(t, func(s shop) {
		s.SQL("INSERT INTO SPELLED VALUES (42, 1), (-42, 2); INSERT INTO RIGHTS VALUES ('   42', 1); INSERT INTO ZEROS VALUES ('00042', 1)")
		s.sync()
		s.DB.Script(s.T, `INSERT INTO spelled VALUES ('042', 9), ('x', 9), ('1234567', 9), ('', 9);
			UPDATE rights SET k = '   42'; INSERT INTO zeros VALUES (-42, 9)`)
		s.App(1, "verify", "extra.*042", "missing")
		s.try("verify --repair")
		s.Want("SELECT k FROM spelled ORDER BY n", "42, -42")
		s.Want(rights, "<42> 1")
		s.Want(zeros, "42 1")

		s.DB.Script(s.T, "INSERT INTO spelled VALUES ('042', 9)")
		s.try("verify --repair")
		s.sync()
	})
}

// The members are not in the order of the alphabet, and 01:30 came twice on that day.
func TestASweepMeetsEveryKeyOfAnEnumAndATimestamp(t *testing.T) {
	eachServer(t, func(s shop) {
		s.inChunksOfTwo()
		s.SQL(`INSERT INTO TIMED VALUES ('out', '2024-11-03-01.30.00', 1), ('out', '2024-11-03-02.30.00', 2), ('out', '2024-11-04-00.00.00', 3),
			('in', '2024-11-03-01.30.00', 4), ('in', '2024-11-05-00.00.00', 5), ('move', '2024-11-03-01.30.00', 6)`)
		s.sync()
		s.Want("SELECT UNIX_TIMESTAMP(k) FROM timed WHERE n = 1", "1730615400")
		s.quiet("DELETE FROM TIMED WHERE N IN (4, 6)")
		s.DB.Script(s.T, "INSERT INTO timed SELECT kind, k + INTERVAL 1 HOUR, 9 FROM timed WHERE n = 1")
		s.App(0, "load --table timed")
		s.Want("SELECT n FROM timed ORDER BY n", "1, 2, 3, 5")
		s.sync()
	})
}

// So many rows go by LOAD DATA and by a merge, where the server allows those.
func TestManyRowsKeepTheirEnumsAndTimestamps(t *testing.T) {
	eachServer(t, func(s shop) {
		rows := make([]string, 360)
		for i := range rows {
			rows[i] = fmt.Sprintf("('%s', '2024-11-03-%02d.%02d.00', %d)", []string{"in", "out"}[i%2], i/60, i%60, i)
		}
		s.SQL("INSERT INTO TIMED VALUES " + strings.Join(rows, ", "))
		s.App(0, "run --once")
		s.SQL("UPDATE TIMED SET N = N + 1")
		s.sync()
	})
}

func TestTwinsUnderAWaivedCollationAreNeverMerged(t *testing.T) {
	eachServer(t, func(s shop) {
		for _, table := range []string{"folded", "counted"} {
			source := func(script string) { s.SQL(strings.ReplaceAll(script, "@", strings.ToUpper(table))) }
			rows := "SELECT k, n FROM " + table + " ORDER BY n"

			s.pauses()
			source("INSERT INTO @ VALUES ('ab', 1), ('AB', 2)")
			s.App(1, "run --once", table)
			s.rejects()
			s.try("run --once")
			s.Want(rows, "ab 1")

			source("UPDATE @ SET N = 3 WHERE K = 'AB'")
			s.try("run --once")
			s.App(1, "verify --table "+table, "missing")
			s.try("verify --repair --table " + table)
			s.try("load --table " + table)
			s.Want(rows, "ab 1")

			source("UPDATE @ SET K = 'Ab' WHERE K = 'AB'; DELETE FROM @ WHERE K = 'Ab'")
			s.try("run --once")
			s.Want(rows, "ab 1")
			s.App(0, "rejects retry --site 1")
			s.Want(rows, "ab 1")

			// A change of case is a change of key, and the twin that was kept out can follow the one that leaves.
			id := s.InMySQL("SELECT id FROM counted")
			source("UPDATE @ SET K = 'aB'; INSERT INTO @ VALUES ('AB', 4)")
			s.try("run --once")
			s.Want(rows, "aB 1")
			s.Want("SELECT id FROM counted", id)
			source("DELETE FROM @ WHERE K = 'aB'")
			s.try("run --once")
			s.App(0, "rejects retry --site 1")
			s.Want(rows, "AB 4")
			s.sync()
		}
	})
}
