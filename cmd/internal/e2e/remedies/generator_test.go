package remedies

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

const item = "CREATE TABLE ITEM (K INT NOT NULL PRIMARY KEY, D INT);"

// quoted matches each command that a message gives in quotes.
var quoted = regexp.MustCompile(`(?:run|then) "(?:ccdgen (introspect|diff --summary)|go (generate) \./\.\.\.)"|run (introspect) without --check`)

func TestRemediesOfCcdgen(t *testing.T) {
	t.Parallel()
	edit := func(p *project) {
		p.write("store.sql", strings.Replace(item, "D INT", "D INT, E INT", 1)+"CREATE TABLE BIN (K INT NOT NULL PRIMARY KEY);")
	}
	cases := []struct {
		name          string
		cause         func(*project)
		shownBy, says string
	}{
		{name: "no-snapshot", cause: func(p *project) { rig.Must(p.t, os.Remove(p.path("store.json"))) }, shownBy: "generate", says: "to write the snapshot"},
		{name: "damaged-snapshot", cause: func(p *project) { p.write("store.json", "{") }, shownBy: "generate", says: "not a snapshot"},
		{name: "ddl-was-edited", cause: edit, shownBy: "generate", says: "no longer matches"},
		{name: "snapshot-out-of-date", cause: edit, shownBy: "introspect --check", says: "out of date"},
		{name: "new-table", cause: func(p *project) { edit(p); p.configure("", "ITEM, BIN") }, shownBy: "generate", says: "is not in the snapshot"},
		{name: "new-column", cause: func(p *project) { edit(p); p.configure("", "{name: ITEM, exclude: E}") }, shownBy: "generate", says: "no such column"},
		{name: "code-out-of-date", cause: func(p *project) { p.configure("", "{name: ITEM, exclude: D}") }, shownBy: "diff", says: "out of date"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, nil)
			p.write("store.sql", item)
			p.configure("", "ITEM")
			p.ccdgen(0, "introspect")
			p.ccdgen(0, "generate")
			c.cause(p)
			inputs := p.read("store.sql") + p.read("ccdgen.yaml")

			output := p.output(c.shownBy)
			rig.Contains(t, output, c.says)
			for _, match := range quoted.FindAllStringSubmatch(output, -1) {
				p.output(strings.Join(match[1:], "")) // go generate runs ccdgen generate
			}
			if output := p.ccdgen(0, c.shownBy); strings.Contains(output, c.says) {
				t.Errorf("%s still says\n%s", c.shownBy, output)
			}
			if p.read("store.sql")+p.read("ccdgen.yaml") != inputs {
				t.Error("the user's files have changed")
			}
		})
	}
}

// output runs a command of ccdgen, whatever it finds.
func (p *project) output(command string) string {
	process := p.start(command)
	process.Wait()
	return process.Output()
}

// introspect leaves the snapshot of MySQL alone unless it is told where MySQL is.
func TestADamagedSnapshotOfMySQLIsWrittenAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, rig.MySQL(t))
	p.take(oldProgram)
	rig.Must(t, p.db.CreateOwnTables(t.Context(), p.dir))
	was := p.read("mysql.json")
	p.write("mysql.json", "{")
	p.ccdgen(0, printed(t, p.ccdgen(2, "generate"), `run "ccdgen ([^"]*)"`))
	if now := p.read("mysql.json"); now != was {
		t.Errorf("mysql.json is\n%s\nand was\n%s", now, was)
	}
}

func TestAFolderOutsideAModuleGetsOne(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.take(oldProgram)
	rig.Must(t, os.Remove(filepath.Join(p.dir, "go.mod")))
	command := strings.Fields(printed(t, p.ccdgen(2, "generate"), `run "(go mod init[^"]*)"`))
	rig.Command(t, p.dir, nil, command[0], command[1:]...)
	p.ccdgen(0, "generate")
}

func TestAnotherTargetTakesThePlaceOfAView(t *testing.T) {
	t.Parallel()
	p := newProject(t, rig.MySQL(t))
	p.db.Script(t, "CREATE VIEW item AS SELECT 1 AS k; CREATE TABLE item_copy (site INT, k INT, d INT, own INT, PRIMARY KEY (site, k))")
	p.write("store.sql", item)
	p.configure("", "ITEM")
	p.ccdgen(0, "introspect --target DSN")
	output := p.ccdgen(2, "generate", "name a new or an existing table under target")
	p.configure("", "{name: ITEM, target: item_copy}")
	p.ccdgen(0, printed(t, output, `run "ccdgen ([^"]*)"`))
	p.ccdgen(0, "generate")
	rig.Contains(t, p.generated("item")["job.go"], `"own"`)
	want(t, p.db, "SELECT k FROM item", "1")
}

func TestARowTooWideForSetupGoesIntoATableOfTheUsers(t *testing.T) {
	t.Parallel()
	p := newProject(t, rig.MySQL(t))
	var source, target strings.Builder
	for i := range 300 {
		fmt.Fprintf(&source, ", C%d DECIMAL(63, 0)", i)
		fmt.Fprintf(&target, ", c%d DECIMAL(63, 0)", i)
	}
	p.write("store.sql", "CREATE TABLE ITEM (K INT NOT NULL PRIMARY KEY"+source.String()+");")
	p.configure("", "ITEM")
	p.ccdgen(0, "introspect")
	output := p.ccdgen(2, "generate", "create item yourself")
	p.db.Script(t, "SET innodb_strict_mode = OFF; CREATE TABLE item (site INT, k INT"+target.String()+", PRIMARY KEY (site, k))")
	p.ccdgen(0, printed(t, output, `run "ccdgen ([^"]*)"`))
	p.ccdgen(0, "generate")
}

// A table that init leaves out is in the config as a comment, and MySQL's address as a variable.
func TestTablesThatInitLeavesOutCanBeTakenIn(t *testing.T) {
	t.Parallel()
	p := newProject(t, rig.MySQL(t))
	p.db.Script(t, `CREATE VIEW seen AS SELECT 1 AS k; CREATE TABLE small (site_id VARCHAR(32) COLLATE utf8mb4_bin, k VARBINARY(2), PRIMARY KEY (site_id, k));
		CREATE TABLE the_shops (site_id VARCHAR(32) COLLATE utf8mb4_bin, k INT, PRIMARY KEY (site_id, k)); INSERT INTO small VALUES ('WEB', 7);
		CREATE TABLE price_list LIKE the_shops; CREATE TABLE pricelist_ LIKE the_shops; CREATE TABLE keyless LIKE the_shops`)
	p.write("all.sql", `CREATE TABLE KEYLESS (K INT NOT NULL); CREATE TABLE SEEN (K INT NOT NULL PRIMARY KEY);
		CREATE TABLE SMALL (K BINARY(4) NOT NULL PRIMARY KEY); CREATE TABLE FRESH (K INT NOT NULL PRIMARY KEY);
		CREATE TABLE PRICELIST (K INT NOT NULL PRIMARY KEY);`)
	output := p.ccdgen(0, "init shop --ddl schemas/all.sql --target DSN --ccdgen-dir "+rig.Path(),
		"KEYLESS is left out", "SEEN is left out", "SMALL is left out", "FRESH matches no MySQL table", "PRICELIST is left out: its name does not decide")
	p.dir = filepath.Join(p.dir, "shop")

	p.db.Script(t, printed(t, output, `(ALTER TABLE .*)\. Then uncomment`))
	config := regexp.MustCompile(`(?m)^( +)(?:# )?- name: (\w+)$`).ReplaceAllStringFunc(p.read("ccdgen.yaml"), func(line string) string {
		indent, _, _ := strings.Cut(strings.Replace(line, "# ", "", 1), "-")
		name := line[strings.LastIndex(line, " ")+1:]
		more := map[string]string{"KEYLESS": "key: [K]", "SEEN": "target: seen_copy", "FRESH": "target: the_shops", "PRICELIST": "target: price_list"}[name]
		return indent + "- name: " + name + "\n" + indent + "  " + more
	})
	p.write("ccdgen.yaml", config)
	rig.Command(t, p.dir, []string{"MYSQL_DSN=" + p.db.Target}, rig.Binary(t, "cmd/ccdgen"), printed(t, output, `run "ccdgen (introspect)"`))
	p.ccdgen(0, "generate")
	rig.Contains(t, p.read("mysql.json"), "the_shops")
	for _, pkg := range []string{"keyless", "seen", "small", "fresh", "pricelist"} {
		rig.Contains(t, p.generated(pkg)["job.go"], "func Job")
	}
	want(t, p.db, "SELECT * FROM small", "WEB 7")
}
