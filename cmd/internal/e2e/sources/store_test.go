package sources

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	identity "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/sources/generated/identity"
	journal "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/sources/generated/journal"
	scan "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/sources/generated/scan"
	sqlrep "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/sources/generated/sqlrep"
	timestamp "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/sources/generated/timestamp"
	trigger "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/sources/generated/trigger"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

// projects holds each of the fixture's configs by its name.
var projects = map[string]*ccd.Project{
	"identity": identity.Project(identity.Hooks{}), "timestamp": timestamp.Project(timestamp.Hooks{}),
	"trigger": trigger.Project(trigger.Hooks{}), "sqlrep": sqlrep.Project(sqlrep.Hooks{}),
	"journal": journal.Project(journal.Hooks{}), "scan": scan.Project(scan.Hooks{}),
}

// store is a deployment that has been set up, with the site 1.
type store struct {
	*rig.Rig
	feed string
}

func eachFeed(t *testing.T, test func(*store)) {
	t.Parallel()
	for _, feed := range slices.Sorted(maps.Keys(projects)) {
		t.Run(feed, func(t *testing.T) {
			t.Parallel()
			test(newStore(t, feed))
		})
	}
}

func newStore(t *testing.T, feed string) *store {
	project := fixtures.Project("sources", projects[feed])
	project.Oracle = func(dir string) (*oracle.Oracle, error) {
		return oracle.Load(filepath.Join(dir, "schemas", feed+".yaml"))
	}
	s := &store{rig.New(t, project, rig.MySQL(t)), feed}
	s.Settings = "verify_settle: 1ms\n"
	s.addSite("1")
	s.App(0, "setup")
	return s
}

func (s *store) addSite(id string) *site.Site {
	return s.AddStore(id, s.Path("sites", id+".db"), filepath.Join(s.Project.Dir, "schemas", s.feed+".yaml"))
}

// start has capture begin, and the tables loaded.
func (s *store) start() {
	s.T.Helper()
	if s.feed == "trigger" {
		s.App(0, "capture start")
	}
	s.App(0, "run --once")
	s.App(0, "load")
}

// The ITEM rows A, with every value, and B, with every NULL.
const twoItems = `INSERT INTO ITEM VALUES (X'41202020', X'41', X'4E554C4C', X'4F4B', 1234567890123456789.01, '0001-01-01', 9007199254740993, 0.1E0);
	INSERT INTO ITEM (ITEM#, NAME) VALUES (X'42202020', X'42');`

func (s *store) hasTwoItems() {
	s.T.Helper()
	s.Want("SELECT code, name, CONCAT('<', note, '>'), kind, cost, seen, qty, ratio FROM item WHERE site_id = '1' AND code IN ('A', 'B') ORDER BY code",
		"A A <NULL> OK 1234567890123456789.01 0001-01-01 9007199254740993 0.1, B B NULL NULL NULL NULL NULL NULL")
}
