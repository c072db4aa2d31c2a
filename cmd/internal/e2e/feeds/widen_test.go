package feeds

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

const everyFeed = `version: 1
groups:
  - name: store
    library: APPLIB
    ddl: [store.sql]
    site_column: {name: site_id, type: INT}
    tables:
      - {name: AUD, capture: {kind: liveaudit, sequence: AUD_SEQ}}
      - {name: STM, capture: {kind: liveaudit}}
      - {name: TRG, capture: {kind: trigger}}
      - {name: JRN, capture: {kind: journal}}
      - {name: REP, capture: {kind: sqlrep, library: REPL, sqlrep: {set: prices}}}
`

// forTables repeats a text for the table of each feed, which is its %[1]s.
func forTables(text string) (all string) {
	for _, table := range []string{"AUD", "STM", "TRG", "JRN", "REP"} {
		all += fmt.Sprintf(text, table) + ";\n"
	}
	return all
}

// everyTable selects the values that all five MySQL tables give alike.
func everyTable(value, where string) string {
	each := strings.ToLower(forTables("SELECT " + value + " AS v FROM %[1]s WHERE " + where))
	union := strings.ReplaceAll(strings.TrimSuffix(each, ";\n"), ";", " UNION ALL")
	return "SELECT v FROM (" + union + ") AS u GROUP BY v HAVING COUNT(*) = 5 ORDER BY v"
}

// The steps of "Widen a column" in change-a-schema.md, with both programs built as a user's are.
func TestAColumnIsWidenedStoreByStore(t *testing.T) {
	t.Parallel()
	const (
		narrow = "CREATE TABLE %[1]s (ID NUMERIC(3, 0) NOT NULL PRIMARY KEY, PRICE DECIMAL(7, 2) NOT NULL, QTY SMALLINT, NAME CHAR(3))"
		wide   = "CREATE TABLE %[1]s (ID NUMERIC(5, 0) NOT NULL PRIMARY KEY, PRICE DECIMAL(9, 2), QTY INTEGER, NAME VARCHAR(6))"
		widen  = ` ALTER COLUMN ID SET DATA TYPE NUMERIC(5, 0) ALTER COLUMN PRICE SET DATA TYPE DECIMAL(9, 2) ALTER COLUMN PRICE DROP NOT NULL
			ALTER COLUMN QTY SET DATA TYPE INTEGER ALTER COLUMN NAME SET DATA TYPE VARCHAR(6)`
	)
	dir := filepath.Join(t.TempDir(), "shop")
	project := rig.Project{Dir: dir, Binary: filepath.Join(dir, "app")}
	first := filepath.Join(t.TempDir(), "store.sql")
	rig.WriteFile(t, first, forTables(narrow))
	rig.Command(t, "", nil, rig.Binary(t, "cmd/ccdgen"), "init", dir, "--ddl", first, "--ccdgen-dir", rig.Path())
	ccdgen := func(status int, args ...string) string {
		p := rig.App{Binary: rig.Binary(t, "cmd/ccdgen"), Dir: project.Dir}.Start(t.Context(), args...)
		rig.Must(t, p.Expect(status))
		return p.Stdout()
	}
	build := func() {
		ccdgen(0, "generate")
		rig.Command(t, project.Dir, nil, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", project.Binary, ".")
	}
	ddl := filepath.Join(project.Dir, "schemas", "store.sql")
	rig.WriteFile(t, ddl, forTables(narrow))
	rig.WriteFile(t, project.Config(), everyFeed)
	ccdgen(0, "introspect")
	build()

	r := rig.New(t, project, rig.MySQL(t))
	r.AddSite("1", "store")
	r.AddSite("2", "store")
	at := func(site, script string) { r.Must(r.Sites[site].Script(t.Context(), script, nil)) }
	atBoth := func(text string) {
		at("1", forTables(text))
		at("2", forTables(text))
	}
	r.App(0, "setup")
	r.App(0, "capture start --force")
	atBoth("INSERT INTO %[1]s VALUES (1, 1.5, 1, 'a'), (2, 2.5, 2, 'b')")
	r.App(0, "load")
	r.App(0, "run --once")

	// MySQL is widened under the old program.
	rig.WriteFile(t, ddl, forTables(wide))
	ccdgen(0, "introspect")
	_, alters, _ := strings.Cut(ccdgen(1, "diff", "--summary"), "\n--")
	r.DB.Script(t, "--"+alters)
	atBoth("UPDATE %[1]s SET PRICE = -99999.99 WHERE ID = 1")
	r.App(0, "run --once")
	r.Want(everyTable("CONCAT_WS('/', price, site_id)", "id = 1"), "-99999.99/1, -99999.99/2")

	// The new program meets narrow sites, with changes queued.
	atBoth("UPDATE %[1]s SET ID = 999 WHERE ID = 2")
	old := project.Binary + ".old"
	r.Must(os.Rename(project.Binary, old))
	build()
	r.App(0, "check", "CDC_TRG have to be widened")
	r.App(0, "run --once")
	r.Want(everyTable("CONCAT_WS('/', id, price, name, site_id)", "id = 999"), "999/2.50/b/1, 999/2.50/b/2")
	r.App(0, "verify --settle 0s")
	r.App(0, "capture start --force")

	// The change tables are widened, and then the tables of store 1.
	for _, site := range []string{"1", "2"} {
		for _, table := range []string{"CCDLIB.AUD", "CCDLIB.STM", "REPL.CD_REP"} {
			at(site, "ALTER TABLE "+table+widen)
		}
		at(site, "ALTER TABLE REPL.CD_REP ALTER COLUMN XID SET DATA TYPE NUMERIC(5, 0)")
	}
	atBoth("INSERT INTO %[1]s VALUES (3, 3, 3, 'c')")
	r.App(0, "run --once")
	r.Want(everyTable("CONCAT_WS('/', price, name, site_id)", "id = 3"), "3.00/c/1, 3.00/c/2")
	atBoth("DELETE FROM %[1]s WHERE ID = 1")
	at("1", forTables("ALTER TABLE %[1]s"+widen))
	at("1", forTables("INSERT INTO %[1]s VALUES (12345, 1234567.89, 100000, 'sixsix'), (4, NULL, 4, 'd')"))
	r.App(0, "check")
	r.App(0, "run --once")
	r.App(0, "verify --settle 0s")
	r.Want(everyTable("CONCAT_WS('/', id, price, name, site_id)", "id <> 999"), "12345/1234567.89/sixsix/1, 3/3.00/c  /1, 3/3.00/c/2, 4/d/1")

	at("2", forTables("ALTER TABLE %[1]s"+widen))
	r.App(0, "run --once")
	r.Equal()

	// The old program stops at a wider store, in every feed.
	r.Project.Binary = old
	r.App(1, "check --site 1", "ID")
	r.App(1, "run --once --site 1", "table=aud column=ID", "table=stm column=ID", "table=trg column=ID", "qsqjrn column=ID", "table=prices column=ID")
}
