package rpg

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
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
		if isWrite.MatchString(statement) && !isRecord.MatchString(statement) {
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
