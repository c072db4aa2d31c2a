package site_test

import (
	"database/sql"
	"database/sql/driver"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"modernc.org/sqlite"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/generator/introspect"
)

// qsys2Rows spells out a catalog as IBM documents it, with what no snapshot can
// hold and so no simulated site has: keys that must not be taken, and views.
const qsys2Rows = `
ATTACH ':memory:' AS QSYS2; ATTACH ':memory:' AS QSYS;
CREATE TABLE QSYS2.SYSTABLES (TABLE_SCHEMA, TABLE_NAME, SYSTEM_TABLE_SCHEMA, SYSTEM_TABLE_NAME, TABLE_TYPE, FILE_TYPE, TABLE_TEXT);
INSERT INTO SYSTABLES VALUES ('L', 'ORDER_LINES', 'L  ', 'ORDER00001', 'T', 'D', 'Lines  '),
  ('L', 'STOCK', 'L', 'STOCK', 'P', 'D', NULL), ('L', 'STOCK1', 'L', 'STOCK1', 'L', 'D', NULL), ('L', 'OTHER', 'L', 'OTHER', 'A', 'D', NULL);
CREATE TABLE QSYS2.SYSCOLUMNS2 (TABLE_NAME, ORDINAL_POSITION, COLUMN_NAME, SYSTEM_COLUMN_NAME, DATA_TYPE, LENGTH,
  NUMERIC_PRECISION, NUMERIC_SCALE, DATETIME_PRECISION, CCSID, IS_NULLABLE, IS_IDENTITY, HIDDEN, COLUMN_TEXT, COLUMN_HEADING,
  TABLE_SCHEMA DEFAULT 'L');
INSERT INTO SYSCOLUMNS2 SELECT *, 'L' FROM (VALUES
  ('ORDER_LINES', 1, 'LINE_NUMBER', 'LINE_00001', 'BIGINT', 8, 19, 0, NULL, NULL, 'N', 'YES', 'P', NULL, 'LINE_NUMBER'),
  ('ORDER_LINES', 2, 'TITLE', 'TTL       ', 'VARG', 9, NULL, NULL, NULL, 1200, 'N', 'NO', 'N', NULL, 'Short               title'),
  ('ORDER_LINES', 3, 'RAW', 'RAW', 'VARBIN', 7, NULL, NULL, NULL, 65535, 'N', 'NO', 'N', 'Bytes', 'RAW'),
  ('ORDER_LINES', 4, 'AT', 'AT', 'TIMESTMP', 13, NULL, NULL, 12, 37, 'Y', 'NO', 'N', NULL, NULL),
  ('ORDER_LINES', 5, 'R', 'R', 'FLOAT', 4, 24, NULL, NULL, NULL, 'Y', 'NO', 'N', NULL, NULL),
  ('ORDER_LINES', 6, 'F', 'F', 'DECFLOAT', 16, 34, NULL, NULL, NULL, 'Y', 'NO', 'N', NULL, NULL),
  ('ORDER_LINES', 7, 'D', 'D', 'DATE', 4, NULL, NULL, 0, 37, 'N', 'NO', 'N', NULL, NULL),
  ('STOCK', 1, 'STOCK_UNIT', 'SKU       ', 'CHAR', 4, NULL, NULL, NULL, 37, 'N', 'NO', 'N', NULL, 'SKU'),
  ('STOCK', 2, 'RATE', 'RATE', 'INTEGER', 9, 9, 2, NULL, NULL, 'N', 'NO', 'N', NULL, 'RATE'),
  ('STOCK', 3, 'BIN', 'BIN', 'NUMERIC', 5, 5, 0, NULL, NULL, 'N', 'NO', 'N', NULL, 'BIN'));
CREATE TABLE QSYS2.SYSCST (CONSTRAINT_SCHEMA, CONSTRAINT_NAME, CONSTRAINT_TYPE, TABLE_SCHEMA, TABLE_NAME);
INSERT INTO SYSCST VALUES ('L', 'PK', 'PRIMARY KEY', 'L', 'ORDER_LINES'), ('L', 'FK', 'FOREIGN KEY', 'L', 'ORDER_LINES'), ('L', 'A', 'UNIQUE', 'L', 'ORDER_LINES');
CREATE TABLE QSYS2.SYSKEYCST (CONSTRAINT_SCHEMA, CONSTRAINT_NAME, TABLE_NAME, COLUMN_NAME, ORDINAL_POSITION);
INSERT INTO SYSKEYCST VALUES ('L', 'PK', 'ORDER_LINES', 'LINE_NUMBER', 2), ('L', 'PK', 'ORDER_LINES', 'D', 1),
  ('L', 'FK', 'ORDER_LINES', 'D', 1), ('L', 'A', 'ORDER_LINES', 'TITLE', 1);
CREATE TABLE QSYS2.SYSPARTITIONINDEXES (TABLE_SCHEMA, TABLE_NAME, INDEX_TYPE, INDEX_SCHEMA, INDEX_NAME, SYSTEM_INDEX_SCHEMA,
  SYSTEM_INDEX_NAME, NUMBER_KEY_COLUMNS, "UNIQUE", SPARSE, DERIVED_KEY);
INSERT INTO SYSPARTITIONINDEXES VALUES ('L', 'ORDER_LINES', 'INDEX', 'L', 'BY_RAW', 'L', 'BY_RAW', 1, 'UNIQUE', 'NO', 'NO'),
  ('L', 'STOCK', 'PHYSICAL', 'L', 'STOCK', NULL, NULL, 2, 'UNIQUE', 'NO', 'NO'),
  ('L', 'STOCK', 'PHYSICAL', 'L', 'STOCK', NULL, NULL, 2, 'UNIQUE', 'NO', 'NO'),
  ('L', 'STOCK', 'LOGICAL', 'L', 'STOCK1', 'L', 'STOCK1', 1, 'UNIQUE', 'NO', 'NO'),
  ('L', 'STOCK', 'LOGICAL', 'L', 'OMITS', 'L', 'OMITS', 1, 'UNIQUE', 'YES', 'NO'),
  ('L', 'STOCK', 'LOGICAL', 'L', 'DERIVES', 'L', 'DERIVES', 1, 'UNIQUE', 'NO', 'YES'),
  ('L', 'STOCK', 'LOGICAL', 'L', 'ORDERS', 'L', 'ORDERS', 1, 'FIFO', 'NO', 'NO');
CREATE TABLE QSYS2.SYSKEYS (INDEX_SCHEMA, INDEX_NAME, COLUMN_NAME, ORDINAL_POSITION);
INSERT INTO SYSKEYS VALUES ('L', 'BY_RAW', 'RAW', 1);
CREATE TABLE QSYS.QADBKATR (DBKLIB, DBKFIL, DBKFLD, DBKPOS);
INSERT INTO QADBKATR VALUES ('L', 'STOCK', 'SKU       ', 2), ('L', 'STOCK', 'BIN', 1), ('L', 'STOCK1', 'SKU', 1),
  ('L', 'OMITS', 'BIN', 1), ('L', 'DERIVES', 'BIN', 1), ('L', 'ORDERS', 'BIN', 1);
CREATE TABLE QSYS2.SYSPARTITIONSTAT (TABLE_SCHEMA, TABLE_NAME);
INSERT INTO SYSPARTITIONSTAT VALUES ('L', 'STOCK'), ('L', 'STOCK');
`

// sameTables defines the tables of qsys2Rows.
var sameTables = map[string]string{
	"lines.sql": `CREATE TABLE ORDER_LINES (LINE_NUMBER BIGINT GENERATED ALWAYS AS IDENTITY IMPLICITLY HIDDEN,
		TITLE FOR TTL NVARCHAR(9) NOT NULL UNIQUE, RAW VARBINARY(7) NOT NULL, AT TIMESTAMP(12), R REAL, F DECFLOAT,
		D DATE REFERENCES DAYS, PRIMARY KEY (D, LINE_NUMBER));
		CREATE UNIQUE INDEX BY_RAW ON ORDER_LINES (RAW); LABEL ON TABLE ORDER_LINES IS 'Lines';
		LABEL ON COLUMN ORDER_LINES (TTL IS 'Short               title', RAW TEXT IS 'Bytes')`,
	"STOCK.PF": `
     A                                      UNIQUE
     A          R STOCKR
     A            SKU            4          ALIAS(STOCK_UNIT)
     A            RATE           9B 2
     A            BIN            5S 0
     A          K BIN
     A          K SKU`,
	"STOCK1.LF": `
     A                                      UNIQUE
     A          R STOCKR                    PFILE(STOCK)
     A          K SKU`,
}

// plainDriver is SQLite, less the two clauses that it lacks.
type plainDriver struct{}

type plainConn struct{ driver.Conn }

func init() { sql.Register("qsys2rows", plainDriver{}) }

func (plainDriver) Open(name string) (driver.Conn, error) {
	conn, err := new(sqlite.Driver).Open(name)
	return plainConn{conn}, err
}

func (c plainConn) Prepare(query string) (driver.Stmt, error) {
	return c.Conn.Prepare(strings.NewReplacer(" CCSID 1208", "", "FOR READ ONLY WITH UR", "").Replace(query))
}

func TestCatalogEqualsDDL(t *testing.T) {
	db, err := sql.Open("qsys2rows", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	db.SetMaxOpenConns(1)
	if _, err := db.Exec(qsys2Rows); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, text := range sameTables {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	g := &config.Group{Name: "store", Library: "L", DDL: []string{"."}}
	for _, name := range []string{"STOCK", "ORDER_LINES"} {
		g.Tables = append(g.Tables, config.Table{Library: "L", Name: name, Capture: config.Capture{Library: "CCDLIB", Table: name}})
	}

	want, _, err := introspect.Group(t.Context(), nil, dir, g)
	if err != nil {
		t.Fatal(err)
	}
	got, warnings, err := introspect.Group(t.Context(), db, dir, g)
	if err != nil {
		t.Fatal(err)
	}
	// Source text cannot know of members.
	if diff := introspect.DiffSource(want, got); !slices.Equal(diff, []string{"table L.STOCK was a physical file, and is now a physical file of 2 members"}) {
		t.Errorf("differences: %q", diff)
	}
	want.Table("L", "STOCK").Members = 2
	if !reflect.DeepEqual(got, want) || len(warnings) != 1 || got.Tables[1].Keys[0].Kind != catalog.PhysicalKey {
		t.Errorf("warnings %q; from the catalog:\n%s\nfrom DDL:\n%s", warnings, got.Encode(), want.Encode())
	}

	for name, refusal := range map[string]string{"OTHER": "an alias", "ABSENT": "is not in the catalog"} {
		g.Tables[0].Name = name
		if _, _, err := introspect.Group(t.Context(), db, dir, g); err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("%s: got %v, want %s", name, err, refusal)
		}
	}
}
