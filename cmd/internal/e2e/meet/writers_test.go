package meet

import (
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	shop "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/meet/shop/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

const (
	inventory = "SELECT location, sku, qty, shelf FROM inventory ORDER BY 1, 2"
	prices    = "SELECT location, list, sku, amount, reason FROM prices ORDER BY 1, 2, 3"
	partners  = "SELECT id, source FROM partner ORDER BY 1"
)

// newChain deploys a warehouse and store 7, which have the same keys, and loads them.
func newChain(t *testing.T, db *rig.Database) (r *rig.Rig, atWarehouse, atStore func(script string)) {
	r = rig.New(t, fixtures.Project("meet/shop", shop.Project(shop.Hooks{})), db)
	r.Settings = "verify_settle: 0s"
	r.Must(db.CreateOwnTables(t.Context(), r.Project.Dir))
	db.Script(t, "INSERT INTO partner VALUES (9, 'own', 'shop')")
	scriptAt := func(id, group string) func(string) {
		s := r.AddSite(id, group)
		return func(script string) { r.Must(s.Script(t.Context(), script, nil)) }
	}
	atWarehouse, atStore = scriptAt("WH", "warehouse"), scriptAt("7", "store")
	atWarehouse(`INSERT INTO BIN VALUES ('A', 100), ('B', 200); INSERT INTO ITEM VALUES ('A', 9.99, 7.125), ('B', 5, NULL);
		INSERT INTO MAKER VALUES (1, 'Acme'); INSERT INTO CARRIER VALUES (2, 'Post');`)
	atStore("INSERT INTO HOLD VALUES (1, 'A'); INSERT INTO STOCK VALUES ('A', 1, 'S1'); INSERT INTO PRICE VALUES ('A', 8.5, 'sale');")
	r.App(0, "setup", "created prices")
	r.App(0, "load")
	r.App(0, "run --once")
	return r, atWarehouse, atStore
}

func TestWritersKeepToTheirOwnRows(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		r, atWarehouse, atStore := newChain(t, db)
		r.Want(inventory, "0 A 100 NULL, 0 B 200 NULL, 7 A 1 S1")
		r.Want(prices, "0 retail A 9.990 NULL, 0 retail B 5.000 NULL, 0 trade A 7.125 NULL, 7 retail A 8.500 sale")
		r.Want(partners, "1 maker, 2 carrier, 9 shop")
		r.App(0, "check")
		r.App(0, "verify")

		atWarehouse("DELETE FROM BIN WHERE SKU = 'A'; UPDATE ITEM SET TRADE = CASE SKU WHEN 'B' THEN 4 END;")
		atStore("UPDATE STOCK SET QTY = 2;")
		r.App(0, "run --once")
		r.Want(inventory, "0 B 200 NULL, 7 A 2 S1")
		r.Want(prices, "0 retail A 9.990 NULL, 0 retail B 5.000 NULL, 0 trade B 4.000 NULL, 7 retail A 8.500 sale")
		r.Equal()

		// MAKER's scope, as it is written, covers the carriers too.
		for _, table := range []string{"BIN", "ITEM", "MAKER"} {
			r.Must(r.Sites["WH"].Command(t.Context(), "CLRPFM WHSLIB/"+table))
		}
		r.App(0, "run --once")
		r.Want(inventory, "7 A 2 S1")
		r.Want(prices, "7 retail A 8.500 sale")
		r.Want(partners, "2 carrier, 9 shop")

		atWarehouse("INSERT INTO BIN VALUES ('A', 5);")
		r.App(0, "run --once")
		db.Script(t, "INSERT INTO inventory VALUES (0, 'Z', 1, NULL), (7, 'Z', 1, NULL)")
		r.App(0, "verify --repair --site WH --table inventory")
		r.Want(inventory, "0 A 5 NULL, 7 A 2 S1, 7 Z 1 NULL")

		r.App(0, "site retire --purge WH")
		r.Want(inventory, "7 A 2 S1, 7 Z 1 NULL")
		r.Want(partners, "9 shop")
	})
}

func TestAnotherWritersKeyIsABadRow(t *testing.T) {
	t.Parallel()
	r, atWarehouse, _ := newChain(t, rig.MySQL(t))
	atWarehouse("INSERT INTO MAKER VALUES (2, 'Twin');")
	r.App(1, "run --once", "maker")
	r.Want("SELECT name, source FROM partner WHERE id = 2", "Post carrier")

	atWarehouse("UPDATE CARRIER SET ID = 3;")
	r.App(0, "run --once --table carrier")
	r.App(0, "run --once")
	r.Want(partners, "1 maker, 2 maker, 3 carrier, 9 shop")
}

// The store's STOCK is the second writer of inventory, and HOLD its child.
func TestAForeignKeyToATableOfSeveralWriters(t *testing.T) {
	t.Parallel()
	r, _, atStore := newChain(t, rig.MySQL(t))
	atStore("UPDATE STOCK SET SKU = 'B'; UPDATE HOLD SET SKU = 'B';")
	r.App(0, "run --once")
	r.Want("SELECT location, sku FROM hold", "7 B")
	r.Equal()
}

func TestAnIdThatIsAnotherWritersIsRefused(t *testing.T) {
	t.Parallel()
	r := rig.New(t, fixtures.Project("meet/shop", shop.Project(shop.Hooks{})), nil)
	r.List("000", "store", "sim:a.db", "")
	r.Says(2, "setup --print-source", `site 000: in MySQL's inventory.location, its id is the same as the constant "0" of group warehouse`)

	r = rig.New(t, fixtures.Project("meet/listed", listedTwice()), nil)
	r.List("7", "scanned", "sim:a.db", "")
	r.List("007", "identity", "sim:b.db", "")
	r.Says(2, "setup --print-source", "site 007: in MySQL's retired.site_id, its id is the same as the id of site 7")
	r.Entries[1].ID = "8"
	r.App(0, "setup --print-source")
}

func TestExplainFindsTheWriterOfARow(t *testing.T) {
	t.Parallel()
	r, _, _ := newChain(t, rig.MySQL(t))
	r.App(0, "explain --table partner --key 1", "MAKER to partner", "The row is equal")
	r.DB.Script(t, "UPDATE partner SET name = 'Wrong' WHERE id = 2")
	r.App(1, "explain --table partner --key 2", "CARRIER to partner", "differs in name")
	r.App(0, "explain --table partner --key 2 --repair")
	r.Equal()
}
