package remedies

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	newjobs "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/remedies/new/generated"
	oldjobs "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/remedies/old/generated"
	rekeyedjobs "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/remedies/rekeyed/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

var (
	oldProgram = fixtures.Project("remedies/old", oldjobs.Project(oldjobs.Hooks{}))
	newProgram = fixtures.Project("remedies/new", newjobs.Project(newjobs.Hooks{}))
)

// noSettle spares verify its wait for capture, which takes no time at a simulated site.
const noSettle = "verify_settle: 0s\n"

// loaded gives a deployment of the old program that has an item and a tag. The shop
// has counted clicks on the tag, in a column of its own, and has an order that refers to it.
func loaded(t *testing.T, db *rig.Database) *rig.Rig {
	rig.Must(t, db.CreateOwnTables(t.Context(), oldProgram.Dir))
	r := rig.Deployed(t, oldProgram, db)
	r.Settings = noSettle
	r.SQL("INSERT INTO ITEM VALUES ('A', 'apple', 1.25, 7); INSERT INTO TAG VALUES (1, 'fruit')")
	r.App(0, "load")
	r.App(0, "run --once")
	db.Script(t, "UPDATE tag SET clicks = 5; INSERT INTO web_order VALUES (70, 'S001', 1)")
	return r
}

// survived checks the shop's clicks and its order, and the value that only MySQL has once the source drops GONE.
func survived(r *rig.Rig) {
	r.T.Helper()
	r.Want("SELECT name, gone FROM item WHERE sku = 'A'", "apple 7")
	r.Want("SELECT name, clicks FROM tag WHERE id = 1", "fruit 5")
	r.Want("SELECT * FROM web_order", "70 S001 1")
}

// upgrade alters the site as the new program expects, and deploys that.
func upgrade(r *rig.Rig) {
	for _, table := range []string{"APPLIB.ITEM", "CCDLIB.ITEM"} {
		r.SQL("ALTER TABLE " + table + ` DROP COLUMN GONE ALTER COLUMN NAME SET DATA TYPE VARCHAR(20)
			ADD QTY INT NOT NULL DEFAULT 6 ADD CODE CHAR(2) NOT NULL DEFAULT 'c' ADD RAW BINARY(2) NOT NULL DEFAULT
			ADD BODY VARCHAR(20000) NOT NULL DEFAULT 'b' ADD SINCE DATE NOT NULL DEFAULT '2024-05-06' ADD OPENS TIME NOT NULL DEFAULT '08.00.00'
			ADD SEEN TIMESTAMP NOT NULL DEFAULT '2024-05-06-07.08.09' ADD RATE DOUBLE NOT NULL DEFAULT 0.5`)
	}
	r.Project = newProgram
}

const insertNew = "INSERT INTO ITEM (SKU, NAME, PRICE) VALUES ('N', 'a much longer name', 2)"

// changed gives a project that was generated as the old program, and has the inputs of the new.
func changed(t *testing.T, db *rig.Database) *project {
	p := newProject(t, db)
	p.take(oldProgram)
	p.ccdgen(0, "generate")
	p.take(newProgram)
	return p
}

func TestBothProgramsRunOnTheSummarysAlter(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		r := loaded(t, db)
		summary := changed(t, db).ccdgen(1, "diff --summary", "The old one can run on")
		runScript(t, db, summary)

		r.SQL("INSERT INTO ITEM VALUES ('B', 'bean', 2, 8); UPDATE ITEM SET PRICE = 3 WHERE SKU = 'A'")
		r.App(0, "run --once")
		r.Equal()

		upgrade(r)
		r.SQL(insertNew)
		r.App(0, "run --once")
		r.App(0, printed(t, summary, "`(run)` does it by itself")+" --once")
		r.Equal()
		r.Want("SELECT gone FROM item WHERE sku = 'B'", "8")
		survived(r)
	})
}

func TestTheAlterIsStillShownAfterGenerate(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		r := loaded(t, db)
		db.Script(t, "ALTER TABLE item MODIFY name VARCHAR(8) DEFAULT 'none' COMMENT 'shown to buyers'")
		p := changed(t, db)
		p.ccdgen(0, "generate", "ADD COLUMN `qty`")
		p.ccdgen(0, "introspect")
		p.ccdgen(0, printed(t, p.ccdgen(0, "diff --summary", "up to date"), `run "ccdgen (introspect[^"]*)"`))
		p.ccdgen(2, "diff --summary", "ADD COLUMN `qty`")
		p.ccdgen(2, "generate", "ADD COLUMN `qty`")

		upgrade(r)
		r.SQL(insertNew)
		r.App(1, "run --once", "ADD COLUMN `qty`")
		r.App(1, "check", "ADD COLUMN `qty`")
		output := r.App(1, "setup")
		runAlters(t, db, output)
		r.App(0, "run --once")
		r.App(0, printed(t, output, `with (verify [^.]*)\.`))
		r.Equal()
		survived(r)

		p.ccdgen(0, "introspect --target DSN")
		p.ccdgen(0, "generate")
		rig.Contains(t, p.read("mysql.json"), "DEFAULT 'none' COMMENT 'shown to buyers'")
	})
}

// generated gives the files of a package by name.
func (p *project) generated(pkg string) map[string]string {
	dir := filepath.Join(p.dir, "generated", pkg)
	entries, err := os.ReadDir(dir)
	rig.Must(p.t, err)
	files := map[string]string{}
	for _, e := range entries {
		files[e.Name()] = rig.ReadFile(p.t, filepath.Join(dir, e.Name()))
	}
	return files
}

func TestSetupStillCreatesATableThatIntrospectHasSeen(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		loaded(t, db)
		p := newProject(t, db)
		p.take(oldProgram)
		p.ccdgen(0, "generate")
		before := p.generated("item")

		// The code is that of the old program, whose setup has just created the table.
		p.ccdgen(0, "introspect --target DSN")
		p.ccdgen(0, "generate")
		if !maps.Equal(before, p.generated("item")) {
			t.Error("a snapshot of the table that setup made has changed its code")
		}

		db.Script(t, "ALTER TABLE item ADD hits INT, ADD UNIQUE KEY (site_id, name)")
		p.ccdgen(0, "introspect --target DSN")
		p.ccdgen(0, "generate")
		if after := p.generated("item"); after["create.sql"] != before["create.sql"] || !strings.Contains(after["job.go"], `"hits"`) {
			t.Errorf("with a column of the shop's, the table is generated as\n%s%s", after["create.sql"], after["job.go"])
		}
		if p.generated("tag")["create.sql"] != "" {
			t.Error("setup would create the shop's own table")
		}
	})
}

func TestSetupSaysWhyItDoesNotCreateATable(t *testing.T) {
	t.Parallel()
	r := rig.New(t, oldProgram, rig.MySQL(t))
	r.AddSite("S001", "store")
	output := r.App(1, "setup", "setup does not create tag")
	if strings.Contains(strings.ToLower(output), "run setup") {
		t.Errorf("setup advises itself:\n%s", output)
	}
	p := newProject(t, r.DB)
	p.take(oldProgram)
	p.ccdgen(0, printed(t, output, `Run ccdgen (.*) and go generate`))
	p.ccdgen(0, "generate")
	r.DB.Script(t, p.generated("tag")["create.sql"])
	r.Want("SELECT COUNT(*) FROM tag", "0")
}

func TestARowThatCollidesOnAWaivedPrefixIsABadRow(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		r := loaded(t, db)
		r.SQL("INSERT INTO TAG VALUES (2, 'frugal'), (3, 'nuts')")
		output := r.App(1, "run --once", "unique key")
		r.App(0, printed(t, output, `run: (rejects skip[\w -]*)`))
		r.App(0, "run --once")
		r.Want("SELECT id, name FROM tag WHERE site_id = 'S001' ORDER BY 1", "1 fruit, 3 nuts")
		survived(r)
	})
}

// Whatever the source's columns become, the summary's script keeps every value that MySQL has.
func TestTheSummaryDropsAndNarrowsNothing(t *testing.T) {
	t.Parallel()
	const before = "K INT NOT NULL PRIMARY KEY, N DECIMAL(7, 3), T VARCHAR(8), I INT"
	cases := []struct{ name, source, settings, kept, says string }{
		{"narrower", "K INT NOT NULL PRIMARY KEY, N DECIMAL(9, 1) NOT NULL, T VARCHAR(2) NOT NULL, I SMALLINT NOT NULL", "", "k, n, t, i FROM item", "can run on"},
		{"other kinds", "K INT NOT NULL PRIMARY KEY, N DOUBLE, T INT, I DECIMAL(5, 0)", "", "k, n_old, t_old, i FROM item", "Stop the old one"},
		{"a name is taken over", "K INT NOT NULL PRIMARY KEY, N DECIMAL(7, 3), I INT", "columns: {I: t}", "k, n, t_old, t FROM item", "kept in t_old"},
		{"a longer key", "K INT NOT NULL, L DATE NOT NULL, N DECIMAL(7, 3), T VARCHAR(8), I INT, PRIMARY KEY (K, L)", "", "k, n, t, i FROM item", "Stop the old one"},
		{"another key", "K INT, L INT NOT NULL PRIMARY KEY", "", "k, n, t, i FROM item_old", "`setup` creates item"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, rig.MySQL(t))
			p.write("store.sql", "CREATE TABLE ITEM ("+before+");")
			p.configure("", "ITEM")
			p.ccdgen(0, "introspect")
			p.ccdgen(0, "generate")
			p.db.Script(t, p.generated("item")["create.sql"])
			p.db.Script(t, "INSERT INTO item VALUES (1, 1, 1234.567, 'abcdefgh', 2000000000), (1, 2, NULL, NULL, NULL)")

			p.write("store.sql", "CREATE TABLE ITEM ("+c.source+");")
			p.configure("", "{name: ITEM, "+c.settings+"}")
			p.ccdgen(0, "introspect")
			runScript(t, p.db, p.ccdgen(1, "diff --summary", c.says))
			want(t, p.db, "SELECT "+c.kept+" ORDER BY k", "1 1234.567 abcdefgh 2000000000, 2 NULL NULL NULL")

			p.ccdgen(0, "introspect --target DSN")
			p.ccdgen(0, "generate")
		})
	}
}

// A staging table that leads is in the snapshot, so its new column is refused until MySQL has it.
func TestAnAlterThatWasRunIsNotGivenAgain(t *testing.T) {
	t.Parallel()
	for shape, create := range map[string]string{"mirror": "create.sql", "staging": "staging_create.sql"} {
		t.Run(shape, func(t *testing.T) {
			p := newProject(t, rig.MySQL(t))
			p.write("store.sql", "CREATE TABLE ITEM (K INT NOT NULL PRIMARY KEY);")
			p.configure("", "{name: ITEM, shape: "+shape+"}")
			p.ccdgen(0, "introspect")
			p.ccdgen(0, "generate")
			p.db.Script(t, p.generated("item")[create])

			p.write("store.sql", "CREATE TABLE ITEM (K INT NOT NULL PRIMARY KEY, D DATE NOT NULL);")
			p.ccdgen(0, "introspect --target DSN")
			output := p.ccdgen(2, "diff --summary", "ADD COLUMN `d`")
			runAlters(t, p.db, output)
			p.ccdgen(0, printed(t, output, `run "ccdgen (introspect)" again, with --target`)+" --target DSN")
			if output := p.ccdgen(1, "diff --summary"); strings.Contains(output, "ALTER") {
				t.Errorf("the summary is\n%s", output)
			}
		})
	}
}

func TestANewKeySetsAsideATableThatIntrospectHasSeen(t *testing.T) {
	t.Parallel()
	r := loaded(t, rig.MySQL(t))
	r.SQL("ALTER TABLE ITEM DROP PRIMARY KEY")
	uncaptured("INSERT INTO ITEM VALUES ('A', 'apricot', 2, 8)")(r)

	rekeyed := fixtures.Project("remedies/rekeyed", rekeyedjobs.Project(rekeyedjobs.Hooks{}))
	p := newProject(t, r.DB)
	p.take(rekeyed)
	p.ccdgen(0, "introspect --target DSN")
	r.DB.Script(t, printed(t, p.ccdgen(2, "generate"), `run: (RENAME TABLE .*)`))
	p.ccdgen(0, "introspect --target DSN")
	p.ccdgen(0, "generate")

	r.Project = rekeyed
	r.App(0, "setup")
	r.App(0, "run --once")
	r.Equal()
	r.Want("SELECT name FROM item_old", "apple")
}
