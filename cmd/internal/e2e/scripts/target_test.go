package scripts

import (
	"reflect"
	"slices"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/introspect"
)

const webSchema = `
CREATE TABLE maker (id INT(11) UNSIGNED PRIMARY KEY) ENGINE=InnoDB;
CREATE TABLE item (
  id BIGINT AUTO_INCREMENT PRIMARY KEY,
  sku VARCHAR(30) COLLATE utf8mb4_bin NOT NULL,
  maker INT UNSIGNED,
  active BOOLEAN NOT NULL DEFAULT TRUE,
  price DECIMAL(9,2) NOT NULL,
  twice DECIMAL(10,2) AS (price * 2) STORED,
  seen DATETIME(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6),
  made YEAR,
  facts JSON,
  UNIQUE KEY by_sku (sku, maker),
  UNIQUE KEY Abbreviated (sku(4)),
  CONSTRAINT item_maker FOREIGN KEY (maker) REFERENCES maker (id)
) ENGINE=InnoDB;
CREATE TABLE review (item BIGINT, CONSTRAINT review_item FOREIGN KEY (item) REFERENCES item (id) ON DELETE CASCADE) ENGINE=InnoDB;
CREATE TRIGGER stamp BEFORE UPDATE ON item FOR EACH ROW SET NEW.active = TRUE;
`

func TestTarget(t *testing.T) {
	want := &catalog.Target{Version: 1, Detailed: true, Tables: []catalog.TargetTable{{
		Name: "item", Engine: "InnoDB",
		Columns: []catalog.TargetColumn{
			{Name: "id", Type: "bigint", Default: true, AutoIncrement: true, Attributes: "AUTO_INCREMENT"},
			{Name: "sku", Type: "varchar(30)", Collation: "utf8mb4_bin"},
			{Name: "maker", Type: "int unsigned", Nullable: true},
			{Name: "active", Type: "tinyint", Default: true, Display: "tinyint(1)", Attributes: "DEFAULT 1"},
			{Name: "price", Type: "decimal(9,2)"},
			{Name: "twice", Type: "decimal(10,2)", Nullable: true, Generated: true, Reads: "`price`"},
			{Name: "seen", Type: "datetime(6)", Default: true, Attributes: "DEFAULT CURRENT_TIMESTAMP(6)"},
			{Name: "made", Type: "year", Nullable: true},
			{Name: "facts", Type: "json", Nullable: true},
		},
		Unique: []catalog.UniqueIndex{
			{Name: "PRIMARY", Columns: []string{"id"}},
			{Name: "Abbreviated", Columns: []string{"sku"}, Partial: true, Parts: []string{"`sku`(4)"}},
			{Name: "by_sku", Columns: []string{"sku", "maker"}},
		},
		ForeignKeys: []catalog.ForeignKey{
			{Name: "item_maker", Table: "item", Columns: []string{"maker"}, Parent: "maker", ParentColumns: []string{"id"}, OnDelete: "RESTRICT", OnUpdate: "RESTRICT"},
			{Name: "review_item", Table: "review", Columns: []string{"item"}, Parent: "item", ParentColumns: []string{"id"}, OnDelete: "CASCADE", OnUpdate: "RESTRICT"},
		},
		Triggers: []string{"stamp"},
	}}}
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		db.Script(t, webSchema)
		got, err := introspect.Target(t.Context(), db.DB, []string{"item", "absent"})
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("differences %q in\n%s", introspect.DiffTarget(want, got), got.Encode())
		}

		db.Script(t, "ALTER TABLE item MODIFY price DECIMAL(7,2) NOT NULL, DROP made, ADD note INT; DROP TRIGGER stamp")
		if got, err = introspect.Target(t.Context(), db.DB, []string{"item"}); err != nil {
			t.Fatal(err)
		}
		lines := []string{
			"table item: column price was decimal(9,2) NOT NULL, and is now decimal(7,2) NOT NULL",
			"table item: column made is gone",
			"table item: trigger stamp is gone",
			"table item: column note is new: int",
		}
		if diff := introspect.DiffTarget(want, got); !slices.Equal(diff, lines) {
			t.Errorf("got %q, want %q", diff, lines)
		}
	})
}
