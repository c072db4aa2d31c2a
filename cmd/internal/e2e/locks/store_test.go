package locks

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	identity "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/locks/generated/identity"
	journal "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/locks/generated/journal"
	scan "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/locks/generated/scan"
	timestamp "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/locks/generated/timestamp"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

// projects holds each of the fixture's configs by its name.
var projects = map[string]*ccd.Project{
	"identity": identity.Project(identity.Hooks{}), "timestamp": timestamp.Project(timestamp.Hooks{}),
	"journal": journal.Project(journal.Hooks{}), "scan": scan.Project(scan.Hooks{}),
}

var everyFeed = []string{"identity", "timestamp", "journal", "scan"}

// store is a deployment of one site, at which a statement that would wait for a lock fails at once.
type store struct{ *rig.Rig }

func eachFeed(t *testing.T, feeds []string, test func(*store)) {
	t.Parallel()
	for _, feed := range feeds {
		t.Run(feed, func(t *testing.T) {
			t.Parallel()
			s := newStore(t, feed)
			test(s)
			if strings.Contains(s.Printed(), "SQL0913") {
				t.Errorf("a statement waited for a lock:\n%s", s.Printed())
			}
		})
	}
}

func newStore(t *testing.T, feed string) *store {
	project := fixtures.Project("locks", projects[feed])
	path := filepath.Join(project.Dir, "schemas", feed+".yaml")
	project.Oracle = func(string) (*oracle.Oracle, error) { return oracle.Load(path) }
	s := &store{rig.New(t, project, rig.MySQL(t))}
	s.Must(s.DB.CreateOwnTables(t.Context(), project.Dir))
	s.Settings = "verify_settle: 1ms\n"

	machine := s.AddStore("1", s.Path("site.db"), path)
	s.Must(machine.SetFaults(t.Context(), site.Faults{RecordWait: time.Nanosecond}))
	s.App(0, "setup")
	s.App(0, "run --once") // a journal is read from its first contact
	return s
}

// quiet changes the source without capture.
func (s *store) quiet(script string) {
	s.T.Helper()
	s.Must(s.Site.ScriptUncaptured(s.T.Context(), script, nil))
}

// as runs a script in a job, which keeps its locks.
func (s *store) as(job, script string) {
	s.T.Helper()
	s.Must(s.Site.Job(job).Script(s.T.Context(), script, nil))
}

// fill gives each table but STAGED the rows 1 to n, without capture.
func (s *store) fill(n int) {
	rows := func(format string) string {
		list := make([]string, n)
		for i := range list {
			list[i] = fmt.Sprintf(format, i+1)
		}
		return " VALUES " + strings.Join(list, ", ") + ";"
	}
	s.quiet("INSERT INTO ITEM" + rows("(%d, 0)") + "INSERT INTO MOVE" + rows("(%d, 0)") +
		"INSERT INTO BIN" + rows("('A', %d, 0)") + "INSERT INTO RATE" + rows("(1, %d, 9), (2, %[1]d, 0)"))
}

// settles wants one run to make MySQL equal, and every claim to say so.
func (s *store) settles() {
	s.T.Helper()
	s.App(0, "run --once")
	s.Equal()
	s.App(0, "verify")
	s.App(0, "status")
}
