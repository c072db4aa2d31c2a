package remedies

import (
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

func TestTheRemediesOfALookup(t *testing.T) {
	t.Parallel()
	const (
		lookup = "columns: {CAT: {target: cat_id, lookup: {table: cat, by: code}}}"
		item   = "{name: ITEM, stamps: {updated: seen}, on_delete: {stamp: gone}, " + lookup + "}"
	)
	p := newProject(t, rig.MySQL(t))
	p.db.Script(t, `
		CREATE TABLE cat (id INT AUTO_INCREMENT PRIMARY KEY, site INT NOT NULL, k INT NOT NULL, UNIQUE KEY (site, k));
		CREATE TABLE item (site INT, k INT, cat_id INT, gone DATETIME NOT NULL DEFAULT '2001-01-01' COMMENT 'kept', PRIMARY KEY (site, k),
			FOREIGN KEY (cat_id) REFERENCES cat (id) ON DELETE CASCADE);
		INSERT INTO cat VALUES (7, 1, 1); INSERT INTO item (site, k, cat_id) VALUES (1, 1, 7)`)
	p.write("store.sql", "CREATE TABLE ITEM (K INT NOT NULL PRIMARY KEY, CAT CHAR(4)); CREATE TABLE CAT (K INT NOT NULL PRIMARY KEY);")

	p.configure("", "{name: ITEM, target: log, shape: history, "+lookup+"}")
	p.ccdgen(0, "introspect")
	p.ccdgen(2, "generate", "add mirror to shape")
	p.configure("", "{name: ITEM, target: log, shape: [mirror, history], "+lookup+"}")
	again := printed(t, p.ccdgen(2, "generate", "not in mysql.json"), `run "ccdgen (introspect --target DSN)"`)
	p.ccdgen(0, again)
	p.ccdgen(2, "generate", "has no such column")
	p.db.Script(t, "ALTER TABLE cat ADD code CHAR(4)")

	p.configure("", item)
	p.ccdgen(0, again)
	runAlters(t, p.db, p.ccdgen(2, "generate", "could find several rows", "has no column seen", "is NOT NULL"))
	p.ccdgen(0, again)
	p.ccdgen(0, "generate")
	if got := rig.Spell(p.db.Texts(t, "SELECT k, cat_id, YEAR(gone) FROM item")); got != "1 7 2001" {
		t.Errorf("the shop's row is now %s", got)
	}

	p.db.Script(t, "ALTER TABLE cat ADD deleted_at DATETIME, DROP KEY code, ADD UNIQUE KEY (site, code)")
	p.configure("", item+", CAT")
	p.ccdgen(0, again)
	p.ccdgen(2, "generate", "give cat an on_delete")
	p.configure("", item+", {name: CAT, on_delete: {stamp: deleted_at}}")
	p.ccdgen(0, "generate")
}

func TestTheParentOfMarkedRowsIsMarkedToo(t *testing.T) {
	t.Parallel()
	const item = "{name: ITEM, on_delete: {stamp: gone}}"
	p := newProject(t, rig.MySQL(t))
	p.db.Script(t, `
		CREATE TABLE cat (site INT, k INT, gone DATETIME, PRIMARY KEY (site, k));
		CREATE TABLE item (site INT, k INT, cat INT, gone DATETIME, PRIMARY KEY (site, k), FOREIGN KEY (site, cat) REFERENCES cat (site, k))`)
	p.write("store.sql", "CREATE TABLE ITEM (K INT NOT NULL PRIMARY KEY, CAT INT); CREATE TABLE CAT (K INT NOT NULL PRIMARY KEY);")
	p.configure("", item+", CAT")
	p.ccdgen(0, "introspect --target DSN")
	p.ccdgen(0, "generate", "will wait for ever; give cat an on_delete too")
	p.configure("", item+", {name: CAT, on_delete: {stamp: gone}}")
	if said := p.ccdgen(0, "generate"); strings.Contains(said, "wait for ever") {
		t.Errorf("it still warns:\n%s", said)
	}
}
