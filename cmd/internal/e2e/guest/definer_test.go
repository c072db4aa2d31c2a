package guest

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// otherAccount makes one with the privileges on a table of the database, or on all, and gives its name and DSN.
func otherAccount(t *testing.T, db *rig.Database, role, privileges, on string) (name, dsn string) {
	name = role + db.Name
	db.Script(t, fmt.Sprintf("CREATE USER %s IDENTIFIED BY 'secret'; GRANT %s ON %s TO %[1]s", name, privileges, on))
	t.Cleanup(func() { _, _ = db.Exec("DROP USER IF EXISTS " + name) })
	return name, name + ":secret@tcp(" + db.Addr + ")/" + db.Name
}

func TestAViewWhoseDefinerIsGoneIsFoundAndMended(t *testing.T) {
	t.Parallel()
	dump := rig.ReadFile(t, rig.Path("cmd/internal/e2e/upgrade/testdata/v1/mysql.sql"))
	firstRelease := regexp.MustCompile("CREATE VIEW `ccdgen_freshness`.*").FindString(dump)
	const broken = "the view ccdgen_freshness cannot be read"

	for _, flavor := range []server.Flavor{server.MySQL80, server.MySQL, server.MariaDB} {
		for _, how := range []string{"dropped", "dropped after 0.1.0", "stripped"} {
			t.Run(string(flavor)+"/"+how, func(t *testing.T) {
				t.Parallel()
				db := rig.Shared(t, flavor)
				s := newStock(t, db, "identity", 1)
				admin, adminDSN := otherAccount(t, db, "admin", "ALL", "*")
				db.Script(t, "DROP VIEW ccdgen_freshness")
				s.Says(1, "check", "the view ccdgen_freshness is missing", "Run setup")
				if strings.HasSuffix(how, "0.1.0") {
					s.Must(server.RunScript(t.Context(), adminDSN, firstRelease))
				} else {
					s.Target = adminDSN
					s.App(0, "setup")
					s.Target = db.Target
				}
				_, reader := otherAccount(t, db, "reader", "SELECT", "ccdgen_freshness")
				read := func() error { return server.RunScript(t.Context(), reader, "SELECT * FROM ccdgen_freshness") }
				s.Must(read())

				if how == "stripped" {
					db.Script(t, "REVOKE ALL ON * FROM "+admin)
				} else {
					db.Script(t, "DROP USER "+admin)
				}
				if read() == nil {
					t.Fatal("the view works without its definer")
				}
				s.carriesAChange()
				s.Says(1, "check", broken)
				said := s.Says(1, "setup", broken).Output()
				db.Script(t, regexp.MustCompile("GRANT .*`").FindString(said))
				s.App(0, "setup")
				s.App(0, "check")
				s.Must(read())
			})
		}
	}
}

func TestTheViewsRemedyWorksForAnAccountThatNeverRanSetup(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		s := newStock(t, db, "identity", 1)
		admin, adminDSN := otherAccount(t, db, "admin", "ALL", "*")
		db.Script(t, "DROP VIEW ccdgen_freshness")
		s.Target = adminDSN
		s.App(0, "setup")
		_, s.Target = otherAccount(t, db, "run", "SELECT, INSERT, UPDATE, DELETE", "*")
		db.Script(t, "DROP USER "+admin)
		said := s.Says(1, "check", "cannot be read").Output()
		db.Script(t, regexp.MustCompile("GRANT CREATE VIEW.*`").FindString(said))
		s.App(0, "setup")
		s.App(0, "check")
	})
}
