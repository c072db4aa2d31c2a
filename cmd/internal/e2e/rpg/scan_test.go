package rpg

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

var (
	isWrite  = regexp.MustCompile(`\b(INSERT INTO|UPDATE|DELETE FROM|LOAD DATA)\b`)
	isRecord = regexp.MustCompile(`^INSERT INTO ccdgen_(site|status) `)
)

// writes gives what a command writes to MySQL, but for the records of its polls.
func (s *shop) writes(status int, command string) (statements []string) {
	var mu sync.Mutex
	s.link.SetRule(func(statement string) proxy.Action {
		mu.Lock()
		defer mu.Unlock()
		if isWrite.MatchString(statement) && !isRecord.MatchString(statement) && !strings.HasSuffix(statement, "FOR UPDATE SKIP LOCKED") {
			statements = append(statements, statement)
		}
		return proxy.Action{}
	})
	s.App(status, command)
	s.link.SetRule(nil)
	mu.Lock()
	defer mu.Unlock()
	return statements
}

func items(n int) string {
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprintf("('I%05d', 'A', 0)", i+1)
	}
	return "INSERT INTO ITEMS VALUES " + strings.Join(list, ", ") + ";"
}

func TestAScanWritesOnlyWhatDiffers(t *testing.T) {
	eachFeed(t, []feed{byScan}, func(s *shop) {
		s.Settings += "batch_rows: 7\n"
		s.SQL(items(30) + moves(30) + "UPDATE ITEMS SET STATE = 'D' WHERE ITEM = 'I00030'")
		s.sync()
		if written := s.writes(0, "run --once"); len(written) > 0 {
			s.T.Fatalf("unchanged tables cost %q", written)
		}

		s.SQL("UPDATE ITEMS SET ADDED = 20260101 WHERE ITEM = 'I00009'; UPDATE ITEMS SET STATE = 'D' WHERE ITEM = 'I00011'; DELETE FROM ITEMS WHERE ITEM = 'I00020'")
		s.DB.Script(s.T, "UPDATE items SET state = 'X' WHERE item = 'I00002'")
		named := regexp.MustCompile(`I000\d\d`).FindAllString(strings.Join(s.writes(0, "run --once"), ""), -1)
		if got := strings.Join(named, " "); got != "I00002 I00009 I00011 I00020" {
			s.T.Errorf("the scan wrote %s", got)
		}
		s.Equal()
		s.App(0, "status", `items +ok`)
	})
}

func TestAScanNeedsNoLoad(t *testing.T) {
	eachFeed(t, []feed{byScan}, func(s *shop) {
		s.SQL(items(3))
		s.DB.Script(s.T, "DELETE FROM ccdgen_progress")
		s.sync()
		s.App(0, "status", `items +ok`)
	})
}

func TestAScanHoldsALargeDelete(t *testing.T) {
	eachFeed(t, []feed{byScan}, func(s *shop) {
		s.SQL(items(300))
		s.sync()
		s.cl("CLRPFM FILE(APPLIB/ITEMS)")
		s.App(1, "run --once", "would delete at least 300 of the site's 300 rows")
		s.App(1, "status", `items +held`)
		s.Want("SELECT COUNT(*) FROM items", "300")
		s.SQL(items(290))
		s.sync()

		s.SQL("DELETE FROM ITEMS")
		s.App(1, "run --once", "approve --site 1 --table items")
		s.App(0, "approve --site 1 --table items")
		s.sync()
		s.Want("SELECT COUNT(*) FROM items", "0")
	})
}

func TestAScanPassesAStoredRejectBy(t *testing.T) {
	eachFeed(t, []feed{byScan}, func(s *shop) {
		s.Settings += "on_bad_row: reject\n"
		s.SQL("INSERT INTO ITEMS VALUES ('BAD', 'A', 20261399), ('GOOD', 'A', 0)")
		s.App(1, "run --once", "stored as rejects")
		if written := s.writes(0, "run --once"); len(written) > 0 {
			s.T.Fatalf("the same bad row cost %q", written)
		}
		s.App(1, "status", `items +rejects`)
		s.SQL("UPDATE ITEMS SET ADDED = 0")
		s.App(0, "run --once")
		s.Want("SELECT item FROM items ORDER BY 1", "BAD, GOOD")
	})
}

// overATurn makes a statement so slow that its scan takes a further turn.
const overATurn = 1050 * time.Millisecond

func TestAScanIsFollowedByLiveAudit(t *testing.T) {
	eachFeed(t, []feed{byIdentity}, func(s *shop) {
		s.DB.Script(s.T, "DELETE FROM ccdgen_progress")
		s.Project.Jobs = projects[byScan]
		s.quiet("INSERT INTO PRICES VALUES ('A', 1)")
		s.App(0, "run --once --table prices")
		s.quiet("UPDATE PRICES SET AMT = 2") // after the last scan, before the subscription starts
		s.Project.Jobs = projects[byIdentity]
		s.App(0, "run --once --table prices")
		s.App(0, "status --table prices", "prices +ok")
		s.Want("SELECT amt FROM prices", "2.00")
	})
}

func TestAClearInTheMiddleOfAScansSweepIsHeld(t *testing.T) {
	eachFeed(t, []feed{byScan}, func(s *shop) {
		s.Settings += "batch_rows: 50\n"
		s.SQL(moves(600))
		s.sync()
		var rereads atomic.Int64
		s.before("moves reread", func() {
			if rereads.Add(1) == 1 {
				s.cl("CLRPFM FILE(APPLIB/MOVES)")
			}
		})
		s.App(1, "run --once --table moves", "would delete at least 600")
		s.Want("SELECT COUNT(*) FROM moves", "600")
		s.App(0, "approve --site 1 --table moves")
		s.sync()
	})
}

func TestADrainEndsTheScan(t *testing.T) {
	eachFeed(t, []feed{byScan}, func(s *shop) {
		s.Settings += "batch_rows: 5\n"
		s.SQL(items(12))
		s.sync()
		s.SQL("UPDATE ITEMS SET STATE = 'B'")
		s.before("items walk_first", func() { time.Sleep(overATurn) })
		s.App(0, "pause --drain --table items")
		s.Want("SELECT COUNT(*) FROM items WHERE state = 'B'", "12")
	})
}

func TestADryRunShowsWhatAScanWouldWrite(t *testing.T) {
	eachFeed(t, []feed{byScan}, func(s *shop) {
		s.SQL(items(2))
		s.DB.Script(s.T, "INSERT INTO items VALUES (1, 'I00002', 'X', NULL), (1, 'GONE', 'A', NULL)")
		s.App(0, "run --dry-run --table items", "insert.*I00001", "update.*I00002", "delete.*GONE", "items +3 +1 +1 +1")
		s.Want("SELECT item, state FROM items ORDER BY 1", "GONE A, I00002 X")
	})
}

func TestRunOnceScansEachTableOnce(t *testing.T) {
	eachFeed(t, []feed{byScan}, func(s *shop) {
		s.Settings += "batch_rows: 2\n"
		s.SQL(items(3) + moves(5))
		s.sync()
		// The first turn of every scan of ITEMS is slow, and so is that of MOVES, but for its first scan.
		var itemScans, moveScans atomic.Int64
		ctx, stop := context.WithCancel(s.T.Context())
		defer stop()
		sim.SetHook(s.Site.Path, func(_ context.Context, statement string, after bool) error {
			slow := !after && (strings.Contains(statement, "items walk_first") && itemScans.Add(1) > 0 ||
				strings.Contains(statement, "moves walk_first") && moveScans.Add(1) > 1)
			if slow {
				time.Sleep(overATurn)
			}
			if itemScans.Load() > 2 {
				stop()
			}
			return nil
		})
		defer sim.SetHook(s.Site.Path, nil)
		s.Start(ctx, "run --once").Wait()
		if n := itemScans.Load(); n > 1 {
			s.T.Errorf("run --once scanned ITEMS %d times and MOVES %d times, until it was stopped", n, moveScans.Load())
		}
	})
}

// prices gives an INSERT of 300 rows whose keys start with a letter.
func prices(letter string) string {
	return strings.NewReplacer("ITEMS", "PRICES", "'A', ", "", "('I", "('"+letter).Replace(items(300))
}

func TestOtherKeysInTheSameMemberAreHeld(t *testing.T) {
	eachFeed(t, []feed{byScan}, func(s *shop) {
		s.SQL(prices("A") + items(300))
		s.sync()
		s.SQL("DELETE FROM PRICES; DELETE FROM ITEMS;" + prices("B") + strings.ReplaceAll(items(300), "('I", "('B"))
		s.App(1, "run --once --table items", "would delete at least 300")
		s.App(1, "run --once --table prices", "would delete at least 300")
	})
}

func TestADryRunPassesAStoredRejectBy(t *testing.T) {
	eachFeed(t, []feed{byScan}, func(s *shop) {
		s.SQL(items(9) + "INSERT INTO ITEMS VALUES ('BAD', 'A', 20261399)")
		s.App(1, "run --once --table items", "rejects skip")
		s.App(0, "rejects skip --site 1 --table items")
		s.App(0, "run --once --table items")
		s.Want("SELECT COUNT(*) FROM items", "9")
		s.App(0, "run --dry-run --table items")
	})
}

func TestADryRunTellsOfAHold(t *testing.T) {
	eachFeed(t, []feed{byScan}, func(s *shop) {
		s.SQL(items(300))
		s.sync()
		s.SQL("DELETE FROM ITEMS")
		s.App(1, "run --dry-run --table items", "would stop")
	})
}

func TestARestoreOfOtherKeysIsHeld(t *testing.T) {
	eachFeed(t, []feed{byScan}, func(s *shop) {
		s.SQL(prices("B"))
		s.cl("CRTSAVF APPLIB/OLD", "SAVOBJ PRICES APPLIB *SAVF SAVF(APPLIB/OLD)")
		s.SQL("DELETE FROM PRICES;" + prices("A"))
		s.sync()
		s.cl("RSTOBJ PRICES APPLIB *SAVF SAVF(APPLIB/OLD)")
		s.App(1, "run --once --table prices", "would delete at least 300")
	})
}

func TestAHeldScanOutlastsARenameOfAnotherMember(t *testing.T) {
	eachFeed(t, []feed{byScan}, func(s *shop) {
		s.addMember("PRICES", "Y2025")
		s.SQL(prices("A"))
		s.sync()
		s.SQL("DELETE FROM PRICES;" + prices("B"))
		s.App(1, "run --once --table prices", "would delete at least 300")
		s.cl("RNMM FILE(APPLIB/PRICES) MBR(Y2025) NEWMBR(Y2026)") // which is empty
		s.App(1, "run --once --table prices", "would delete at least 300")
	})
}

func TestADryRunOfAScanNeedsNoStagingTable(t *testing.T) {
	eachFeed(t, []feed{byScan}, func(s *shop) {
		s.SQL(moves(1))
		s.DB.Script(s.T, "DROP TABLE moves_R")
		s.App(0, "run --dry-run --table moves", `insert +\*RRN=1`)
	})
}
