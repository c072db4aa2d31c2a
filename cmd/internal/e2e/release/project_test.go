package release

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
)

// frozen has the config and snapshots of every feed and every shape.
func frozen(name string) string { return rig.Path("cmd/internal/e2e/upgrade/testdata/v1", name) }

// groups gives the tables of each group whose sites can be read.
var groups = []struct {
	site, name string
	tables     []string
}{
	{"1", "audit", []string{"SEQNET", "SEQOWN", "SEQPART", "TSNET", "TSOWN", "TSPART"}},
	{"2", "store", []string{"JRNNET", "JRNOWN", "JRNPART"}},
	{"3", "sqlrep", []string{"SHREP"}},
	{"4", "trigger", []string{"SHTRG"}},
}

// project is made by the release's init and generate, with its go.mod and
// go.sum. It is then pointed at today's source, as a user's is by an upgrade.
func (r release) project(t *testing.T) rig.Project {
	dir := filepath.Join(t.TempDir(), "shop")
	ddl := filepath.Join(t.TempDir(), "first.sql")
	rig.WriteFile(t, ddl, "CREATE TABLE FIRST (ID INT NOT NULL PRIMARY KEY);")
	ccdgen := r.binary(t, "cmd/ccdgen")
	rig.Command(t, "", nil, ccdgen, "init", dir, "--ddl", ddl, "--ccdgen-dir", string(r))
	rig.Must(t, os.RemoveAll(filepath.Join(dir, "schemas")))
	rig.Must(t, os.CopyFS(filepath.Join(dir, "schemas"), os.DirFS(frozen("schemas"))))
	rig.Command(t, dir, nil, ccdgen, "generate")
	rig.Command(t, dir, nil, "go", "mod", "edit", "-replace", module+"="+rig.Path())
	p := rig.Project{Dir: dir, Binary: filepath.Join(dir, "app")}
	// The oracle cannot read a site that only sends files.
	p.Oracle = func(string) (*oracle.Oracle, error) { return oracle.Load(p.Config(), "flatfile") }
	return p
}

func build(t *testing.T, p rig.Project) {
	rig.Command(t, p.Dir, nil, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", p.Binary, ".")
}

// atEveryTable runs a script, in which %[1]s is the table.
func atEveryTable(r *rig.Rig, script string) {
	for _, g := range groups {
		for _, table := range g.tables {
			r.Must(r.Sites[g.site].Script(r.T.Context(), fmt.Sprintf(script, table), nil))
		}
	}
}

// deliver puts a finished flat file into the folder of site 5.
func deliver(r *rig.Rig, name, records string) {
	closed := time.Now().Add(-time.Hour)
	r.Must(os.Chtimes(r.Write("spool/"+name, records), closed, closed))
}

func TestReleasedProjectRunsOnTodaysRuntime(t *testing.T) {
	eachRelease(t, func(t *testing.T, released release) {
		project := released.project(t)
		build(t, project)

		r := rig.New(t, project, rig.MySQL(t))
		story := txtar.Parse([]byte(rig.ReadFile(t, frozen("story.txtar"))))
		r.DB.Script(t, string(story.Files[0].Data))
		for _, g := range groups {
			r.AddSite(g.site, g.name)
		}
		r.List("5", "flatfile", "files:spool", "")
		deliver(r, "SHFLT.D2026060.T090000000", `"2026-03-01 09:00:00","0","I","APP",,,,,,"1","a","1","1","1.00"`+"\n")
		const readable = " --site 1 --site 2 --site 3 --site 4"

		r.App(0, "setup")
		r.App(0, "capture start --site 4 --force")
		atEveryTable(r, "INSERT INTO %[1]s VALUES (1, 'a', 1, 1, 41), (2, 'a', 2, 2, 42), (3, 'a', 3, 3, 3)")
		r.App(0, "load"+readable)
		atEveryTable(r, "UPDATE %[1]s SET K = K + 1; DELETE FROM %[1]s WHERE ID = 2; UPDATE %[1]s SET QTY = 43 WHERE ID = 3")
		r.App(0, "run --once")
		r.Equal()
		r.Want("SELECT k, qty FROM jrnpart ORDER BY k", "2 41.00, 4 43.00")
		r.Want("SELECT k, qty FROM shflt", "1 1.00")
		r.App(0, "check")

		r.DB.Script(t, "DELETE FROM seqnet; UPDATE jrnown SET qty = 0")
		r.App(1, "verify --settle 0s"+readable)
		r.App(0, "verify --repair --settle 0s"+readable)
		r.Equal()

		// The release's code meets the habits of capture: applied journal changes, a clear, and a copy with triggers.
		for _, table := range []string{"SEQNET", "TSNET"} {
			r.Must(r.Sites["1"].ScriptUncaptured(t.Context(), "UPDATE "+table+" SET QTY = 44; INSERT INTO CCDLIB."+table+
				" (AUD_TS, AUD_ENTTYP) VALUES (CURRENT TIMESTAMP, 'AY'), (CURRENT TIMESTAMP, 'AZ'), (CURRENT TIMESTAMP, 'EJ')", nil))
		}
		r.Must(r.Sites["3"].Script(t.Context(), "TRUNCATE SHREP; INSERT INTO SHREP VALUES (5, 'a', 5, 5, 5)", nil))
		r.Must(r.Sites["4"].Command(t.Context(), "CRTDUPOBJ SHTRG APPLIB *FILE TEST DATA(*YES)"))
		r.Must(r.Sites["4"].Script(t.Context(), "UPDATE TEST.SHTRG SET QTY = 9; DELETE FROM TEST.SHTRG", nil))
		r.App(0, "check --site 4", "TEST.SHTRG has triggers")
		r.App(0, "run --once")
		r.Equal()
		r.Must(r.Sites["4"].Command(t.Context(), "DLTF TEST/SHTRG"))

		// The project then takes today's generator, with changes still queued.
		atEveryTable(r, "INSERT INTO %[1]s VALUES (7, 'a', 7, 7, 47)")
		deliver(r, "SHFLT.D2026060.T090100000", `"2026-03-01 09:01:00","0","I","APP",,,,,,"7","a","7","7","7.00"`+"\n")
		rig.Command(t, project.Dir, nil, "go", "generate", "./...")
		rig.Command(t, project.Dir, nil, "go", "tool", "ccdgen", "diff")
		build(t, project)
		r.App(0, "run --once")
		r.Equal()
		r.Want("SELECT k, qty FROM shflt ORDER BY k", "1 1.00, 7 7.00")
		r.App(0, "status")

		// The release's triggers have served so far. Today's no longer fail the application on invalid data.
		r.App(0, "check --site 4", "an earlier version's", "capture start")
		r.App(0, "capture start --site 4 --force")
		r.Must(r.Sites["4"].Script(t.Context(), "UPDATE SHTRG SET QTY = X'00'; UPDATE SHTRG SET QTY = 5", nil))
		r.App(0, "run --once --site 4")
		r.Equal()
	})
}
