package shoptypes

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	identity "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/shoptypes/generated/identity"
	journal "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/shoptypes/generated/journal"
	scan "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/shoptypes/generated/scan"
	timestamp "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/shoptypes/generated/timestamp"
	trigger "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/shoptypes/generated/trigger"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

// whole names the config that has every table. The others have ITEM, ZEROS and RIGHTS.
const whole = "ccdgen"

var projects = map[string]*ccd.Project{
	whole: identity.Project(identity.Hooks{}), "journal": journal.Project(journal.Hooks{}), "scan": scan.Project(scan.Hooks{}),
	"timestamp": timestamp.Project(timestamp.Hooks{}), "trigger": trigger.Project(trigger.Hooks{}),
}

// shop is a deployment of one site, which has been set up and loaded.
type shop struct{ *rig.Rig }

// eachServer runs a test of the whole project on MySQL and on MariaDB.
func eachServer(t *testing.T, test func(shop)) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) { test(newShop(t, whole, projects[whole], db)) })
}

// eachFeed is eachServer, and then the other feeds on MySQL.
func eachFeed(t *testing.T, test func(shop)) {
	eachServer(t, test)
	for name, jobs := range projects {
		if name != whole {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(newShop(t, name, jobs, rig.Shared(t, server.MySQL)))
			})
		}
	}
}

func newShop(t *testing.T, name string, jobs *ccd.Project, db *rig.Database) shop {
	project := fixtures.Project("shoptypes", jobs)
	path := filepath.Join(project.Dir, "schemas", name+".yaml")
	project.Oracle = func(string) (*oracle.Oracle, error) { return oracle.Load(path) }
	s := shop{rig.New(t, project, db)}
	s.Must(db.CreateOwnTables(t.Context(), project.Dir))
	s.pauses()

	s.AddStore("1", s.Path("site.db"), path)
	s.App(0, "setup")
	if name == "trigger" {
		s.App(0, "capture start")
	}
	if name == "journal" {
		s.App(0, "run --once") // which starts at the journal's end
	}
	s.App(0, "load")
	return s
}

func (s shop) pauses() { s.Settings = "verify_settle: 1ms\n" }

func (s shop) rejects() { s.Settings = "verify_settle: 1ms\non_bad_row: reject\n" }

// inChunksOfTwo makes each reconcile go on from a cursor.
func (s shop) inChunksOfTwo() { s.Settings += "batch_rows: 2\n" }

// quiet changes the source without capture.
func (s shop) quiet(script string) {
	s.T.Helper()
	s.Must(s.Site.ScriptUncaptured(s.T.Context(), script, nil))
}

// try runs a command, whatever its status.
func (s shop) try(command string) string {
	p := s.Start(s.T.Context(), command)
	p.Wait()
	return p.Output()
}

// sync runs once, after which MySQL must equal the site, and say so.
func (s shop) sync() {
	s.T.Helper()
	s.App(0, "run --once")
	s.Equal()
	s.App(0, "verify")
}

func (s shop) wantRejects(n int) {
	s.T.Helper()
	s.Want("SELECT COUNT(*) FROM ccdgen_reject", fmt.Sprint(n))
}

func TestTheSnapshotIsWhatBothServersGive(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		dir := fixtures.Dir("shoptypes")
		rig.Must(t, db.CreateOwnTables(t.Context(), dir))
		ccdgen := rig.App{Binary: rig.Binary(t, "cmd/ccdgen"), Dir: dir}
		_, err := ccdgen.Run(t.Context(), "introspect", "--check", "--target", db.Target)
		rig.Must(t, err)
		if !strings.Contains(rig.ReadFile(t, dir, "schemas", "mysql.json"), "enum('New','On sale','it''s','2')") {
			t.Error("the members of the ENUM have lost their case")
		}
	})
}
