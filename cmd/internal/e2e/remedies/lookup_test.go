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

// newLookingUp gives a project whose ITEM can look up the replicated CAT, with some more of MySQL's tables.
func newLookingUp(t *testing.T, tables string) *project {
	t.Parallel()
	p := newProject(t, rig.MySQL(t))
	p.db.Script(t, tables)
	p.write("store.sql", "CREATE TABLE ITEM (K INT NOT NULL PRIMARY KEY, CAT INT NOT NULL); CREATE TABLE CAT (K INT NOT NULL PRIMARY KEY);")
	return p
}

const (
	catTable  = "CREATE TABLE cat (id BIGINT AUTO_INCREMENT PRIMARY KEY, site INT NOT NULL, k INT NOT NULL, active INT NOT NULL DEFAULT 1, UNIQUE KEY (site, k));"
	itemTable = "CREATE TABLE item (site INT, k INT, cat_id BIGINT NOT NULL, gone DATETIME, PRIMARY KEY (site, k));"
)

func itemWith(lookup string) string {
	return "{name: ITEM, columns: {CAT: {target: cat_id, lookup: {table: cat, by: k" + lookup + "}}}}"
}

func TestALookupHasToFindMarkedRows(t *testing.T) {
	const cat = ", {name: CAT, on_delete: {set: {active: 0}}}"
	p := newLookingUp(t, catTable+itemTable)
	p.configure("", itemWith(", where: {active: null}")+", {name: CAT, on_delete: {set: {active: null}}}")
	p.ccdgen(2, "generate", "take it out of where", "take it out of set")
	p.configure("", itemWith(", where: {active: 1}")+cat)
	p.ccdgen(0, "introspect --target DSN")
	p.ccdgen(2, "generate", "which the on_delete of CAT sets", "take it out of where")
	p.configure("", itemWith("")+cat)
	p.ccdgen(0, "generate")
}

func TestALookupNeedsATableWithIDs(t *testing.T) {
	p := newLookingUp(t, itemTable)
	p.configure("", itemWith("")+", CAT")
	p.ccdgen(0, "introspect --target DSN")
	again := printed(t, p.ccdgen(2, "generate", "which setup is to create", "create it yourself"), `run "ccdgen (introspect --target DSN)"`)
	p.db.Script(t, catTable)
	p.ccdgen(0, again)
	p.ccdgen(0, "generate")
}

func TestTheColumnForAnIDIsChecked(t *testing.T) {
	p := newLookingUp(t, catTable+`CREATE TABLE brand (id BIGINT PRIMARY KEY);
		CREATE TABLE item (site INT, k INT, cat_id BIGINT, kind_id SMALLINT, PRIMARY KEY (site, k), FOREIGN KEY (cat_id) REFERENCES brand (id))`)
	p.configure("", itemWith(""))
	p.ccdgen(0, "introspect --target DSN")
	p.ccdgen(2, "generate", "takes MySQL's item.cat_id for brand.id", "another column under columns")
	p.configure("", strings.Replace(itemWith(""), "cat_id", "kind_id", 1))
	runAlters(t, p.db, p.ccdgen(0, "generate", "is only smallint"))
	p.ccdgen(0, "introspect --target DSN")
	if said := p.ccdgen(0, "generate"); strings.Contains(said, "is only") {
		t.Errorf("it still warns:\n%s", said)
	}
}

func TestAMarkedRowNeedsAValueThatItCanGiveUp(t *testing.T) {
	p := newLookingUp(t, catTable+itemTable+"ALTER TABLE item ADD UNIQUE KEY (site, cat_id), ADD FOREIGN KEY (cat_id) REFERENCES cat (id)")
	p.configure("", strings.Replace(itemWith(""), "ITEM,", "ITEM, on_delete: {stamp: gone},", 1))
	p.ccdgen(0, "introspect --target DSN")
	runAlters(t, p.db, p.ccdgen(0, "generate", "cannot give up its value"))
	p.ccdgen(0, "introspect --target DSN")
	if said := p.ccdgen(0, "generate"); strings.Contains(said, "cannot give up") {
		t.Errorf("it still warns:\n%s", said)
	}
}
