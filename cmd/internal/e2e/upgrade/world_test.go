package upgrade

import (
	"database/sql"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	_ "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures" // names the command, if the jobs below are missing
	journal "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/property/journal/generated"
	audit "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/property/liveaudit/generated"
	flatfile "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/property/shaped/flatfile/generated"
	sqlrep "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/property/shaped/sqlrep/generated"
	trigger "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/property/shaped/trigger/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	ccd "github.com/ccdgen/ccdgen/runtime"
	_ "github.com/ccdgen/ccdgen/runtime/sim"
)

const pushKey = "the-key-of-site-six"

// groups gives the group of each site that can be read.
var groups = map[string]string{"1": "audit", "2": "store", "3": "sqlrep", "4": "trigger"}

func jobs() *ccd.Project {
	as := func(name string, p *ccd.Project) *ccd.Group {
		p.Groups[0].Name = name
		return p.Groups[0]
	}
	return &ccd.Project{Contract: ccd.Contract, Groups: []*ccd.Group{
		as("audit", audit.Project(audit.Hooks{})),
		as("store", journal.Project(journal.Hooks{})),
		as("sqlrep", sqlrep.Project(sqlrep.Hooks{})),
		as("trigger", trigger.Project(trigger.Hooks{})),
		as("flatfile", flatfile.Project(flatfile.Hooks{})),
	}}
}

// world is a copy of a fixture, with its sites and a database.
type world struct {
	*rig.Rig
	story []txtar.File
	clock time.Time
}

// newWorld has empty sites and an empty database.
func newWorld(t *testing.T, fixture string, db *rig.Database) *world {
	w := &world{Rig: rig.New(t, rig.Project{Jobs: jobs(), Oracle: newOracle, IsFixture: true}, db), clock: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)}
	w.Project.Dir = w.Dir
	w.OwnFile = true
	t.Setenv("TARGET", db.Target)
	w.Must(os.CopyFS(w.Dir, os.DirFS(fixture)))
	w.Must(os.Mkdir(w.Path("spool"), 0o700))
	w.Write("go.mod", "module shop\n")
	w.story = txtar.Parse([]byte(w.Read("story.txtar"))).Files
	for id, group := range groups {
		s := w.AddSite(id, group)
		// A site is bound to its machine's name, which the simulator draws at random.
		file, err := sql.Open("sqlite", s.Path)
		w.Must(err)
		_, err = file.Exec("UPDATE sim_state SET identity = ?", "MACHINE"+id)
		w.Must(err)
		w.Must(file.Close())
	}
	return w
}

// restored is the world as the fixture's deployment left it.
func restored(t *testing.T, fixture string, db *rig.Database) *world {
	w := newWorld(t, fixture, db)
	for _, part := range w.story {
		w.atSource(part.Name, string(part.Data))
	}
	db.Script(t, w.Read("mysql.sql"))
	return w
}

// atSource plays a part of the story, if it is one that happens at a source.
func (w *world) atSource(part, text string) bool {
	w.T.Helper()
	switch words := strings.Fields(part); words[0] {
	case "file":
		w.Write(words[1], text)
		w.Must(os.Chtimes(w.Path(words[1]), w.clock, w.clock))
	case "site":
		s := w.Sites[words[1]]
		w.clock = w.clock.Add(time.Second)
		w.Must(s.FreezeClock(w.T.Context(), w.clock))
		run := s.Script
		if slices.Contains(words, "uncaptured") {
			run = s.ScriptUncaptured
		} else if slices.Contains(words, "job") {
			run = s.Job(words[3]).Script
		}
		w.Must(run(w.T.Context(), text, nil))
	default:
		return false
	}
	return true
}
