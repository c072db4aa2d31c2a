package meet

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	alone "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/meet/listed/generated/alone"
	both "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/meet/listed/generated/both"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/workload"
	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

// The fixture has a group for each feed. These are the ones that read a database.
var feeds = []string{"identity", "stamped", "triggered", "journaled", "replicated", "scanned"}

func listedOnce() *ccd.Project  { return alone.Project(alone.Hooks{}) }
func listedTwice() *ccd.Project { return both.Project(both.Hooks{}) }

// store is a deployment of the one site 1, which has been set up and loaded.
type store struct {
	*rig.Rig
	feed string
}

func eachFeed(t *testing.T, feeds []string, project func() *ccd.Project, test func(*store)) {
	t.Parallel()
	run := func(feed string, flavor server.Flavor) {
		t.Run(fmt.Sprint(feed, ",", flavor), func(t *testing.T) {
			t.Parallel()
			s := &store{rig.New(t, fixtures.Project("meet/listed", project()), rig.Shared(t, flavor)), feed}
			s.Settings = "verify_settle: 0s"
			s.AddSite("1", feed)
			s.SQL("INSERT INTO ITEM VALUES ('A', 'A', 'axe', 1, 0), ('B', 'R', 'bolt', 2, 20240131), ('C', 'X', 'cog', 3, 0);")
			s.setUp()
			s.App(0, "run --once")
			s.App(0, "load")
			test(s)
		})
	}
	for _, feed := range feeds {
		run(feed, server.MySQL)
	}
	run(feeds[0], server.MariaDB)
}

func (s *store) setUp() {
	s.App(0, "setup")
	if s.feed == "triggered" {
		s.App(0, "capture start")
	}
}

func (s *store) holds(active, retired string) {
	s.T.Helper()
	s.Want("SELECT sku, name FROM active ORDER BY sku", active)
	s.Want("SELECT code, sku, gone FROM retired ORDER BY code", retired)
}

// watch calls see before each statement at the site, until the result is called.
func (s *store) watch(see func(statement string) error) (stop func()) {
	var mu sync.Mutex
	sim.SetHook(s.Site.Path, func(_ context.Context, statement string, done bool) error {
		mu.Lock()
		defer mu.Unlock()
		if done {
			return nil
		}
		return see(statement)
	})
	return func() { sim.SetHook(s.Site.Path, nil) }
}

// dieBeforePrune runs once, and loses the site after the commit if the feed prunes.
func (s *store) dieBeforePrune() {
	s.T.Helper()
	defer s.watch(func(statement string) error {
		if strings.Contains(statement, " prune.sql ") {
			return errors.New("the site has gone")
		}
		return nil
	})()
	if s.feed == "journaled" || s.feed == "scanned" {
		s.App(0, "run --once")
		return
	}
	s.App(1, "run --once")
	s.Want("SELECT unpruned FROM ccdgen_progress", "1")
}

const swap = "UPDATE ITEM SET STAT = CASE STAT WHEN 'A' THEN 'R' ELSE 'A' END WHERE STAT <> 'X';"

func TestRowsMoveBetweenListings(t *testing.T) {
	eachFeed(t, feeds, listedTwice, func(s *store) {
		s.holds("A axe", "2 B 2024-01-31")
		s.App(0, "check")

		s.SQL(swap)
		s.App(0, "run --dry-run", `_retired  insert      CODE=1\n`, `_active   insert      SKU="B"\n`, ` \d+ +2 +0 +[02] `)
		s.dieBeforePrune()
		s.holds("B bolt", "1 A NULL")

		// Each listing's key changes while the other's stays.
		s.SQL("UPDATE ITEM SET CODE = CODE + 10; UPDATE ITEM SET SKU = 'D' WHERE SKU = 'B'; UPDATE ITEM SET STAT = 'R' WHERE SKU = 'C';")
		s.App(0, "run --once")
		s.holds("D bolt", "11 A NULL, 13 C NULL")

		schema, err := workload.Load(s.Project.Config(), s.feed)
		s.Must(err)
		work, err := workload.New(s.T.Context(), s.Site, schema, 1)
		s.Must(err)
		for range 3 {
			s.Must(work.Run(s.T.Context(), 100))
			s.App(0, "run --once")
			s.Equal()
		}
		s.App(0, "verify", s.feed+"_active", s.feed+"_retired")
		s.App(0, "status")
	})
}

func TestListingsAreReadOnce(t *testing.T) {
	eachFeed(t, feeds, listedTwice, func(s *store) {
		s.SQL("INSERT INTO ITEM VALUES ('D', 'A', 'die', 4, 0), ('E', 'R', 'eye', 5, 0);")
		tags := map[string]int{}
		stop := s.watch(func(statement string) error {
			if _, tag, ok := strings.Cut(statement, "/* ccdgen "); ok {
				tag, _, _ = strings.Cut(tag, " */")
				tags[tag]++
			}
			return nil
		})
		s.App(0, "run --once")
		stop()
		s.holds("A axe, D die", "2 B 2024-01-31, 5 E NULL")

		read := s.feed + "_retired extract.sql"
		if s.feed == "scanned" {
			read = "scanned_retired shared_walk_first.sql"
		}
		if tags[read] != 1 || tags[s.feed+"_retired prune.sql"] > 1 {
			s.T.Errorf("want one %s, and no second prune: %v", read, tags)
		}
		for _, name := range []string{"extract", "prune", "walk_first"} {
			if tags[s.feed+"_active "+name+".sql"] > 0 {
				s.T.Errorf("the second listing has run its own %s: %v", name, tags)
			}
		}
	})
}

// The site goes while a scan looks for rows to sweep, which is after it has written the rows that it read.
func TestAScanMovesARowInOneTransaction(t *testing.T) {
	eachFeed(t, []string{"scanned"}, listedTwice, func(s *store) {
		s.SQL(swap)
		defer s.watch(func(statement string) error {
			if strings.Contains(statement, " count_source.sql ") {
				return errors.New("the site has gone")
			}
			return nil
		})()
		s.App(1, "run --once")
		s.holds("B bolt", "1 A NULL")
	})
}

func TestAProgramWithoutTheNewListingStops(t *testing.T) {
	eachFeed(t, []string{"journaled"}, listedOnce, func(s *store) {
		s.Settings += "\ninterval: 20ms"
		older := s.Start(s.T.Context(), "run")
		s.SQL("UPDATE ITEM SET NAME = 'one' WHERE SKU = 'A';")
		s.Await("the older program's turn", func() bool { return s.InMySQL("SELECT name FROM active") == "one" })

		s.Project.Jobs = listedTwice()
		s.App(0, "setup")
		s.App(0, "load")
		s.Await("its stop", func() bool { return strings.Contains(older.Output(), "has taken the table over") })
		s.SQL(swap)
		older.Stop()
		s.App(0, "run --once")
		s.holds("B bolt", "1 A NULL")
	})
}

func TestABadRowOfOneListingHoldsBackTheOther(t *testing.T) {
	eachFeed(t, feeds, listedTwice, func(s *store) {
		s.SQL("UPDATE ITEM SET STAT = 'R', GONE = 20241399 WHERE SKU = 'A';")
		s.App(1, "run --once", "GONE", "--table "+s.feed+"_retired")
		s.holds("A axe", "2 B 2024-01-31")

		s.Settings += "\non_bad_row: reject"
		s.Start(s.T.Context(), "run --once").Wait()
		s.holds("", "2 B 2024-01-31")
		// NAME is the other listing's.
		s.Want("SELECT DISTINCT table_name, entry LIKE '%20241399%', entry LIKE '%axe%' FROM ccdgen_reject", s.feed+"_retired 1 0")

		s.Must(s.Site.ScriptUncaptured(s.T.Context(), "UPDATE ITEM SET GONE = 20241231 WHERE SKU = 'A';", nil))
		s.App(0, "rejects retry --table retired")
		s.holds("", "1 A 2024-12-31, 2 B 2024-01-31")
	})
}

func TestListingsAreReconciledRepairedAndPurged(t *testing.T) {
	eachFeed(t, []string{"identity", "stamped"}, listedTwice, func(s *store) {
		s.Must(s.Site.ScriptUncaptured(s.T.Context(), swap, nil))
		s.Must(s.Site.Refresh(s.T.Context(), "ITEM"))
		s.App(0, "run --once")
		s.holds("B bolt", "1 A NULL")

		s.DB.Script(s.T, "UPDATE active SET name = 'x'; DELETE FROM retired")
		s.App(1, "verify --table ITEM")
		s.App(0, "verify --repair")
		s.holds("B bolt", "1 A NULL")

		s.Must(s.Site.Command(s.T.Context(), "CLRPFM APPLIB/ITEM"))
		s.SQL("INSERT INTO ITEM VALUES ('E', 'A', 'eye', 5, 0), ('F', 'R', 'fan', 6, 0);")
		s.App(0, "run --once")
		s.holds("E eye", "6 F NULL")

		s.App(0, "site retire --purge 1")
		s.holds("", "")
	})
}

// The new listing stands first, so the job's name changes each time.
func TestListingsComeAndGo(t *testing.T) {
	eachFeed(t, feeds, listedOnce, func(s *store) {
		deploy := func(project *ccd.Project) {
			s.Project.Jobs = project
			s.setUp()
			s.App(0, "run --once")
			s.App(0, "status")
			s.Want("SELECT COUNT(*) FROM ccdgen_progress", "1")
		}
		rename := func(name string) { s.SQL("UPDATE ITEM SET NAME = '" + name + "' WHERE SKU = 'A';") }

		rename("one")
		s.dieBeforePrune()
		rename("two")
		deploy(listedTwice())
		s.holds("A two", "2 B 2024-01-31")

		rename("three")
		s.dieBeforePrune()
		rename("four")
		s.SQL("DELETE FROM ITEM WHERE SKU = 'B'; UPDATE ITEM SET STAT = 'R' WHERE SKU = 'C';")
		deploy(listedOnce())
		s.holds("A four", "2 B 2024-01-31")

		// The listing has missed those changes, and must not pass for loaded.
		deploy(listedTwice())
		s.holds("A four", "3 C NULL")
		s.Equal()
		renames := "SELECT AFTER_name FROM " + s.feed + "_history WHERE BEFORE_sku = 'A'"
		switch s.feed {
		case "journaled", "replicated":
			s.Want(renames+" ORDER BY DM_ID", "one, two, three, four")
		case "identity":
			// Its receipt knows unpruned rows by their cells, so it takes them again when other columns are read.
			s.Want(renames+" GROUP BY 1 ORDER BY MIN(DM_ID)", "one, two, three, four")
		}
	})
}

func TestRecordsGoToEveryListing(t *testing.T) {
	t.Parallel()
	const records = `"2026-03-01 09:00:00","0","I","APP",,,,,,"A","A","axe","1","0"
"2026-03-01 09:00:00","0","I","APP",,,,,,"B","R","bolt","2","20240131"
"2026-03-01 09:00:00","0","I","APP",,,,,,"C","A","cog","3","0"
"2026-03-01 09:00:05","0","U","APP","A","A","axe","1","0","A","R","axe","1","20260301"
"2026-03-01 09:00:06","0","D","APP","B","R","bolt","2","20240131",,,,,
`
	r := rig.New(t, fixtures.Project("meet/listed", listedTwice()), rig.MySQL(t))
	r.Settings = rig.PushSettings
	const key = "0123456789abcdef0123456789abcdef"
	r.List("1", "filed", "files:spool", "")
	r.List("2", "filed", "push:key="+key, "")
	r.Write("spool/ITEM.D2026060.T090000000", records)
	r.App(0, "setup")
	r.App(0, "run --once --site 1")
	r.Read("spool/archive/ITEM.D2026060.T090000000")

	receiver := r.Receive()
	if reply := receiver.Push("2", key, "r1", rig.Part{Table: "ITEM", Records: records}); reply.Result != "applied" || reply.Changes != 5 {
		t.Fatalf("the push gave %+v", reply)
	}
	receiver.Stop()
	r.Want("SELECT site_id, sku FROM active ORDER BY 1", "1 C, 2 C")
	r.Want("SELECT site_id, code, gone FROM retired ORDER BY 1", "1 1 2026-03-01, 2 1 2026-03-01")
}

func TestExplainKeepsToOneSourceRowAcrossListings(t *testing.T) {
	eachFeed(t, feeds[:1], listedTwice, func(s *store) {
		s.App(0, "explain --table ITEM --key CODE=2", "(?s)to retired: CODE=2.*to active: SKU=B")

		// D has the code of B, which only retired rows must keep unique.
		s.SQL("INSERT INTO ITEM VALUES ('D', 'A', 'drill', 2, 0), ('7', 'A', 'seven', 8, 0), ('E', 'R', 'eye', 7, 0)")
		s.App(0, "run --once")
		s.DB.Script(s.T, "UPDATE retired SET sku = 'Wrong' WHERE code = 2")
		s.App(1, "explain --table ITEM --key SKU=D --repair", "The row was not looked for")
		s.Want("SELECT sku FROM retired WHERE code = 2", "Wrong")

		s.App(0, "explain --table ITEM --key 7", "the same values name the row SKU=7")
		s.App(2, "explain --table ITEM --key 7 --repair", "one row in retired and another in active")
	})
}
