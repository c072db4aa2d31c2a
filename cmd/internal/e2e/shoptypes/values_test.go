package shoptypes

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	identity "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/shoptypes/generated/identity"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/shoptypes/generated/identity/item"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

const (
	items = `INSERT INTO ITEM VALUES
		(1, '   A-1', 123400, '0001250', 20240131, '2020-02-29', 'On sale', 65535, 'Y', 4006381333931, '000042', 'é€', '2024-07-01-12.00.00'),
		(2, 'B 2', 0, '', 99999999, '0001-01-01', 'it''s', 0, 'N', 0, '  -7', NULL, '0001-01-01-00.00.00'),
		(3, 'C', 9999999900, '9999999', 0, '9999-12-31', '2', 1, 'N', 12, '+8', '', '2024-10-27-02.30.00');
		INSERT INTO ITEM (ITM, PRICE) VALUES (4, 777);`
	products     = "SELECT itm, sku, price, weight, ends, since, state, qty, active, barcode, bin, note, UNIX_TIMESTAMP(seen) FROM products ORDER BY itm"
	wantProducts = "1 A-1 12.34 1.250 2024-01-31 2020-02-29 00:00:00 On sale 65535 1 4006381333931 42 é€ 1719828000, " +
		"2 B 2 0.00 NULL NULL NULL it's 0 0 NULL -7 NULL NULL, " +
		"3 C 999999.99 NULL NULL 9999-12-31 00:00:00 2 1 0 12 8  1729989000"
)

func TestRulesAndTypesMeanTheSameInRunLoadAndRepair(t *testing.T) {
	eachFeed(t, func(s shop) {
		s.SQL(items)
		s.App(0, "run --dry-run --table item")
		s.sync()
		s.Want(products, wantProducts)

		s.DB.Script(s.T, "DELETE FROM products")
		s.App(0, "load --table item")
		s.Want(products, wantProducts)

		s.DB.Script(s.T, "UPDATE products SET barcode = '012', seen = seen + INTERVAL 1 HOUR WHERE itm = 3; UPDATE products SET weight = 0 WHERE itm = 2")
		s.App(1, "verify --table item", "barcode", "seen", "weight")
		s.try("verify --repair --table item")
		s.Want(products, wantProducts)
		s.sync()
	})
}

// itemWith inserts a row that fits, but for the value of one column.
func itemWith(number int, column, value string) string {
	row := map[string]string{"ITM": fmt.Sprint(number), "STATE": "'New'", "QTY": "0", "ACTIVE": "'Y'", "BIN": "'0'", "SINCE": "'2000-01-01'"}
	row[column] = value
	var columns, values []string
	for column, value := range row {
		columns = append(columns, column)
		values = append(values, value)
	}
	return "INSERT INTO ITEM (" + strings.Join(columns, ", ") + ") VALUES (" + strings.Join(values, ", ") + ");"
}

// misfits are values that products cannot hold, and what is said of each.
var misfits = []struct{ column, value, says string }{
	{"SKU", "'ABCDEFG'", "too long"},
	{"PRICE", "-100", "negative"},
	{"PRICE", "123456", "more fractional digits"},
	{"PRICE", "10000000000", "outside the range"},
	{"WEIGHT", "'1.5'", "not digits"},
	{"STATE", "'new'", "members"},
	{"STATE", "'1'", "members"},
	{"QTY", "65536", "outside the range"},
	{"QTY", "-1", "negative"},
	{"QTY", "NULL", "let it take NULL"},
	{"BARCODE", "-1234567890123", "too long"},
	{"BIN", "'1,234'", "not a number"},
	{"BIN", "'1.5'", "more fractional digits"},
	{"BIN", "''", "blanks"},
	{"NOTE", "'Ł'", "character set"},
	{"SEEN", "'2024-01-01-00.00.00.500000'", "more fractional digits"},
	{"SEEN", "'2024-03-31-02.30.00'", "zone skips"},
	{"SEEN", "'2038-01-19-04.14.08'", "outside 1970 to 2038"},
	{"SEEN", "'1970-01-01-01.00.00'", "outside 1970 to 2038"},
}

func TestAValueThatDoesNotFitIsABadRowEverywhere(t *testing.T) {
	eachServer(t, func(s shop) {
		var script string
		for i, m := range misfits {
			script += itemWith(i+1, m.column, m.value)
		}
		s.SQL(script + itemWith(99, "QTY", "1"))
		s.App(1, "run --dry-run --table item", "SKU")
		s.App(1, "run --once", "SKU", "too long", "Widen the MySQL column")

		s.rejects()
		s.try("run --once")
		s.Want("SELECT itm FROM products", "99")
		listed := s.try("rejects list")
		for _, m := range misfits {
			rig.Contains(s.T, listed, m.column, m.says)
		}
		if strings.Contains(s.Printed(), "ABCDEFG") {
			s.T.Error("a value was printed")
		}
		s.App(1, "verify --table item", fmt.Sprintf(`\b%d\b`, len(misfits)), "unreadable")

		s.SQL("UPDATE ITEM SET SKU = 'ok', PRICE = 100, WEIGHT = '1', STATE = 'New', QTY = 1, BARCODE = 1, BIN = '1', NOTE = NULL, SEEN = NULL")
		s.try("run --once")
		s.App(0, "rejects retry --site 1")
		s.wantRejects(0)
		s.sync()
	})
}

// MySQL itself would take both, and store something else.
func TestAHookCannotHaveAValueChangedSilently(t *testing.T) {
	t.Parallel()
	jobs := identity.Project(identity.Hooks{Item: func(r *item.Row) error {
		switch r.Sku {
		case "case":
			r.State = "NEW"
		case "place":
			r.State = "1"
		case "pad":
			r.Sku = "pad       "
		}
		return nil
	}})
	s := newShop(t, whole, jobs, rig.MySQL(t))
	s.rejects()
	s.SQL(itemWith(1, "SKU", "'case'") + itemWith(2, "SKU", "'place'") + itemWith(3, "SKU", "'pad'") + itemWith(4, "SKU", "'fine'"))
	s.try("run --once")
	s.Want("SELECT itm FROM products", "4")
	rig.Contains(t, s.try("rejects list"), "STATE", "SKU", "the hook gave")
}

func TestCreatedTablesAndExportsHoldTheValuesAfterTheRules(t *testing.T) {
	eachServer(t, func(s shop) {
		s.SQL(items + "INSERT INTO RATE VALUES ('  15', 1950, ' full '), ('   0', -1, ' n/a'); UPDATE RATE SET PCT = 5 WHERE PCT = 1950")
		s.sync()
		s.Want("SELECT k, pct, name FROM rate ORDER BY k", "0.0 NULL NULL, 1.5 0.05 full")
		s.Want("SELECT k, pct, name FROM rate_R ORDER BY k", "0.0 NULL NULL, 1.5 0.05 full")
		s.Want("SELECT BEFORE_pct, AFTER_pct FROM rate_history ORDER BY DM_ID", "NULL 19.50, NULL NULL, 19.50 0.05")
		s.Want("SELECT itm, price, state, barcode, bin, seen FROM products_R WHERE itm = 1", "1 12.34 On sale 4006381333931 42 2024-07-01 10:00:00")

		s.App(0, "export --dir out --table rate")
		files, err := filepath.Glob(s.Path("out", "1", "RATE.D*"))
		if err != nil || len(files) != 1 {
			s.T.Fatalf("the export gave %v, %v", files, err)
		}
		text, err := os.ReadFile(files[0])
		s.Must(err)
		rig.Contains(s.T, string(text), `"1.5","19.50","full","1.5","0.05","full"`, `"0.0",,`)
	})
}

func TestAChangeOfAnEnumsMembersIsDrift(t *testing.T) {
	eachServer(t, func(s shop) {
		s.DB.Script(s.T, "ALTER TABLE products MODIFY state ENUM('NEW', 'On sale', 'it''s', '2') NOT NULL")
		s.SQL(itemWith(1, "QTY", "1"))
		s.App(1, "run --once", "state", "at generation")
		s.Want("SELECT COUNT(*) FROM products", "0")
	})
}
