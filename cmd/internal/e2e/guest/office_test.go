package guest

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	officeidentity "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/ordinary/generated/identity"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

// office is a deployment of the fixture ordinary at one site. In MySQL, dept and staff refer
// to each other and have children of the shop's, and rate is a plain table that setup makes.
type office struct{ *rig.Rig }

func newOffice(t *testing.T, db *rig.Database) *office {
	t.Helper()
	project := fixtures.Project("ordinary", officeidentity.Project(officeidentity.Hooks{}))
	path := filepath.Join(project.Dir, "schemas", "identity.yaml")
	project.Oracle = func(string) (*oracle.Oracle, error) { return oracle.Load(path) }
	o := &office{rig.New(t, project, db)}
	o.Must(db.CreateOwnTables(t.Context(), project.Dir))
	o.Settings = "verify_settle: 1ms\ninterval: 100ms\n"
	o.AddStore("1", o.Path("site.db"), path)
	o.App(0, "setup")
	return o
}

// inEachOffice runs a test on MySQL 8.0, which names no foreign key, on 8.4 and on MariaDB.
func inEachOffice(t *testing.T, test func(*office)) {
	t.Parallel()
	for _, flavor := range []server.Flavor{server.MySQL80, server.MySQL, server.MariaDB} {
		t.Run(string(flavor), func(t *testing.T) {
			t.Parallel()
			test(newOffice(t, rig.Shared(t, flavor)))
		})
	}
}

// arrives makes changes at the source, and sees them arrive.
func (o *office) arrives(script string) {
	o.T.Helper()
	o.SQL(script)
	o.App(0, "run --once")
	o.Equal()
}

// waits makes changes at the source, some of which have to wait, and none of which is a bad row.
func (o *office) waits(script string) {
	o.T.Helper()
	o.SQL(script)
	o.App(1, "run --once", "wait")
	o.App(1, "status", `1 +\w+ +waiting`)
}

// generated gives a table as the program knows it.
func (o *office) generated(name string) *ccd.Table {
	for _, job := range o.Project.Jobs.Groups[0].Jobs {
		if job.Name == name {
			return job.Tables[0]
		}
	}
	o.T.Fatalf("there is no job %s", name)
	return nil
}

// hiddenChild makes a table in a database that ccdgen's account cannot see, and gives its name.
// Its columns are the site's and one more, by which it refers to a table of ours.
func hiddenChild(r *rig.Rig, parent, column, rules string) string {
	r.T.Helper()
	other := r.DB.Name + "_" + parent
	r.DB.Script(r.T, fmt.Sprintf(`CREATE DATABASE %[1]s;
		CREATE TABLE %[1]s.child (site_id INT, ref INT, FOREIGN KEY (site_id, ref) REFERENCES %[2]s.%[3]s (site_id, %[4]s) %[5]s)`,
		other, r.DB.Name, parent, column, rules))
	dropLater(r, other)
	return other + ".child"
}

func dropLater(r *rig.Rig, database string) {
	r.T.Cleanup(func() {
		_, err := r.DB.Exec("DROP DATABASE " + database)
		r.Must(err)
	})
}
