package rpg

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	first "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/rpg/generated/first"
	identity "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/rpg/generated/identity"
	journal "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/rpg/generated/journal"
	scan "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/rpg/generated/scan"
	sqlrep "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/rpg/generated/sqlrep"
	timestamp "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/rpg/generated/timestamp"
	unnamed "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/rpg/generated/unnamed"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

// feed names a config of the fixture.
type feed string

const (
	byIdentity  feed = "identity"
	byTimestamp feed = "timestamp"
	bySQLRep    feed = "sqlrep"
	byScan      feed = "scan"
	// This one is a scan whose config says nothing of members.
	byScanOfFirst feed = "unnamed"
	// These two are journals that have only after images of the files without a key.
	byJournal      feed = "journal"
	byFirstMembers feed = "first"
)

var (
	numberFeeds = []feed{byIdentity, byTimestamp, bySQLRep, byScan, byJournal}
	memberFeeds = []feed{byIdentity, byTimestamp, byScan, byJournal}

	projects = map[feed]*ccd.Project{
		byIdentity: identity.Project(identity.Hooks{}), byTimestamp: timestamp.Project(timestamp.Hooks{}),
		bySQLRep: sqlrep.Project(sqlrep.Hooks{}), byScan: scan.Project(scan.Hooks{}), byScanOfFirst: unnamed.Project(unnamed.Hooks{}),
		byJournal: journal.Project(journal.Hooks{}), byFirstMembers: first.Project(first.Hooks{}),
	}
)

// shop is a deployment of the one site 1, which has been set up and loaded.
type shop struct {
	*rig.Rig
	feed feed
	link *proxy.Proxy
}

// eachFeed runs a test with MySQL for each feed, and with MariaDB for the first.
func eachFeed(t *testing.T, feeds []feed, test func(*shop)) {
	t.Parallel()
	run := func(f feed, flavor server.Flavor) {
		t.Run(fmt.Sprint(f, ",", flavor), func(t *testing.T) {
			t.Parallel()
			test(newShop(t, f, rig.Shared(t, flavor)))
		})
	}
	for _, f := range feeds {
		run(f, server.MySQL)
	}
	run(feeds[0], server.MariaDB)
}

func newShop(t *testing.T, f feed, db *rig.Database) *shop {
	project := fixtures.Project("rpg", projects[f])
	path := filepath.Join(project.Dir, "schemas", string(f)+".yaml")
	project.Oracle = func(string) (*oracle.Oracle, error) { return oracle.Load(path) }
	s := &shop{Rig: rig.New(t, project, db), feed: f}
	s.link, s.Target = db.Proxy(t)
	s.Settings = "verify_settle: 1ms\n"

	s.AddStore("1", s.Path("site.db"), path)
	s.App(0, "setup")
	if f == byJournal || f == byFirstMembers {
		s.journalImages("*AFTER")
		s.App(0, "run --once") // which starts at the journal's end
	}
	s.App(0, "load")
	return s
}

// cl runs commands at the site, a line each.
func (s *shop) cl(commands ...string) {
	s.T.Helper()
	for _, command := range commands {
		s.SQL("CALL QSYS2.QCMDEXC('" + command + "')")
	}
}

// quiet changes the source without capture.
func (s *shop) quiet(script string) {
	s.T.Helper()
	s.Must(s.Site.ScriptUncaptured(s.T.Context(), script, nil))
}

// sync runs once, after which MySQL must equal the site, and say so.
func (s *shop) sync() {
	s.T.Helper()
	s.App(0, "run --once")
	s.Equal()
	s.App(0, "verify")
}

// moves gives an INSERT of the records 1 to n, whose QTY is their number and whose ITEM runs the other way.
func moves(n int) string {
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprintf("('I%05d', %d, 0)", n-i, i+1)
	}
	return "INSERT INTO MOVES VALUES " + strings.Join(list, ", ") + ";"
}

// before has the site call do ahead of each statement that holds the text.
func (s *shop) before(text string, do func()) {
	sim.SetHook(s.Site.Path, func(_ context.Context, statement string, after bool) error {
		if !after && strings.Contains(statement, text) {
			do()
		}
		return nil
	})
	s.T.Cleanup(func() { sim.SetHook(s.Site.Path, nil) })
}
