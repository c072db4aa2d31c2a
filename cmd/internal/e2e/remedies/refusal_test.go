package remedies

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator/ddl"
)

// refusal is a source table and a table of the shop's, which generate refuses to join, or
// joins with a warning that some values will be bad rows. Both end with a remedy.
// In the SQL, @ stands for the table's name.
type refusal struct {
	name string
	// source and target are the columns, and more is any SQL after the CREATE TABLE.
	source, target, more string
	// rows are the shop's, as the VALUES of an INSERT.
	rows string
	// settings are the table's in ccdgen.yaml.
	settings string
	says     string
	// accepts and rejects are writes by the shop, once the remedy has been followed.
	accepts, rejects string
	mysqlOnly        bool
}

// column is a refusal of the one column D.
func column(name, source, target, value, says string) refusal {
	return refusal{
		name: name, source: "K INT NOT NULL PRIMARY KEY, D " + source, target: "site INT, k INT, d " + target + ", PRIMARY KEY (site, k)",
		rows: "(9, 1, " + value + ")", says: says, accepts: "INSERT INTO @ (site, k, d) VALUES (9, 2, " + value + ")",
	}
}

const aside = `give it the target "d_2" under columns`

var columnRefusals = []refusal{
	column("double", "DECIMAL(5, 2) NOT NULL", "DOUBLE", "12345.6789", aside),
	column("double_required", "DECIMAL(5, 2) NOT NULL", "DOUBLE NOT NULL", "0.125", aside),
	column("unsigned", "SMALLINT NOT NULL", "INT UNSIGNED NOT NULL DEFAULT 7 COMMENT 'in stock'", "4000000000", "BIGINT NOT NULL DEFAULT 7"),
	column("big_unsigned", "INT", "BIGINT UNSIGNED", "18446744073709551615", "DECIMAL(20,0)"),
	column("unsigned_decimal", "DECIMAL(5, 2)", "DECIMAL(12,4) UNSIGNED", "12345678.1234", "DECIMAL(12,4)"),
	column("zerofill", "INT", "INT(5) UNSIGNED ZEROFILL", "42", aside),
	column("int_for_cents", "DECIMAL(5, 2)", "BIGINT", "9223372036854775807", "DECIMAL(21,2)"),
	column("int_for_digits", "DECIMAL(10, 0)", "INT DEFAULT -1", "-2147483648", "BIGINT NULL DEFAULT -1"),
	column("scale_and_digits", "DECIMAL(9, 1)", "DECIMAL(7,4) DEFAULT 1.5", "123.4567", "DECIMAL(12,4)"),
	column("decimal_for_int", "INT", "DECIMAL(7,4)", "123.4567", "DECIMAL(14,4)"),
	column("too_many_digits", "DECIMAL(63, 0)", "DECIMAL(30,20)", "0.12345678901234567891", aside),
	column("float", "DOUBLE", "FLOAT", "0.5", "DOUBLE"),
	column("decimal_for_float", "DOUBLE", "DECIMAL(30,10)", "12345678901234567890.1234567891", aside),
	column("number_for_text", "CHAR(2)", "INT", "123456", aside),
	column("text_for_number", "INT", "VARCHAR(9)", "'n/a'", "VARCHAR(11)"),
	column("short_text", "VARCHAR(20)", `VARCHAR(5) COLLATE utf8mb4_unicode_ci DEFAULT 'it''s' COMMENT 'a, (b) \\ now'`, "'abcde'", "VARCHAR(20) COLLATE utf8mb4_unicode_ci"),
	column("short_char", "CHAR(8) NOT NULL", "CHAR(2) CHARACTER SET latin1 NOT NULL DEFAULT 'é'", "'é'", "CHAR(8) COLLATE latin1_swedish_ci"),
	column("tiny_text", "VARCHAR(200)", "TINYTEXT", "REPEAT('x', 255)", " TEXT "),
	column("text_with_default", "VARCHAR(20000)", "VARCHAR(5) DEFAULT 'none'", "'abcde'", "TEXT"),
	column("latin1_text", "VARGRAPHIC(4) CCSID 1200", "TEXT CHARACTER SET latin1", "REPEAT('é', 40000)", "MEDIUMTEXT COLLATE utf8mb4_general_ci"),
	column("utf8mb3", "VARGRAPHIC(4) CCSID 1200", "VARCHAR(99) COLLATE utf8mb3_unicode_ci", "REPEAT('x', 99)", "VARCHAR(99) COLLATE utf8mb4_unicode_ci"),
	column("enum", "CHAR(1)", "ENUM('New', 'Withdrawn') DEFAULT 'New'", "'Withdrawn'", "VARCHAR(9)"),
	column("json", "VARCHAR(5)", "JSON", `'{"size": "large"}'`, aside),
	column("long_binary", "BINARY(4)", "BINARY(5)", "'abcde'", "VARBINARY(5)"),
	column("short_binary", "BINARY(4)", "BINARY(2)", "'ab'", "VARBINARY(4)"),
	column("timestamp_for_date", "DATE", "TIMESTAMP NULL", "'2024-05-06 07:08:09'", "zone: Europe/Paris"),
	column("datetime_for_time", "TIME", "DATETIME", "'2024-05-06 07:08:09'", aside),
	column("short_enum", "CHAR(3)", "ENUM('New', 'Withdrawn') DEFAULT 'New'", "'Withdrawn'", "not exactly one of its members"),
	column("coarse_clock", "TIMESTAMP(3)", "DATETIME DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP", "'2024-05-06 07:08:09'", "ON UPDATE CURRENT_TIMESTAMP(3)"),
	column("fine_timestamp", "TIMESTAMP(0)", "TIMESTAMP(6) NULL", "'2024-05-06 07:08:09.123456'", "DATETIME(6)"),
	column("not_null", "INT", "BIGINT NOT NULL DEFAULT 3 COMMENT 'x'", "5000000000", "BIGINT NULL DEFAULT 3"),
	{
		name: "flag", source: "K INT NOT NULL PRIMARY KEY, D CHAR(1)", settings: "columns: {D: {flag: Y/N}}",
		target: "site INT, k INT, d TINYINT(1) NOT NULL DEFAULT 1, PRIMARY KEY (site, k)", rows: "(9, 1, 100)", says: "TINYINT(1) NULL DEFAULT 1",
	},
	{
		name: "unsigned_flag", source: "K INT NOT NULL PRIMARY KEY, D CHAR(1)", settings: "columns: {D: {flag: Y/N}}",
		target: "site INT, k INT, d TINYINT UNSIGNED NOT NULL, PRIMARY KEY (site, k)", rows: "(9, 1, 200)", says: "TINYINT UNSIGNED NULL",
	},
	{
		name: "missing", source: "K INT NOT NULL PRIMARY KEY, A INT NOT NULL, B CLOB(1M) NOT NULL, C DATE NOT NULL", settings: "constants: {kind: store}",
		target: "site INT, k INT, PRIMARY KEY (site, k)", rows: "(9, 1)", says: "ADD COLUMN", accepts: "INSERT INTO @ (site, k) VALUES (9, 2)",
	},
	{
		name: "missing_key", source: "K INT NOT NULL PRIMARY KEY", target: "site INT, own INT", rows: "(9, 1), (9, 2)", says: "while the table is empty",
	},
	{
		name: "wide_row", source: "K INT NOT NULL PRIMARY KEY, D VARCHAR(9000)", target: "site INT, k INT, d VARCHAR(9), own VARCHAR(8000), PRIMARY KEY (site, k)",
		rows: "(9, 1, 'd', 'own')", says: "cut any index on it to a prefix",
	},
	{
		name: "required", source: "K INT NOT NULL PRIMARY KEY",
		target: "site INT, k INT, a INT UNSIGNED NOT NULL COMMENT 'x', b TEXT NOT NULL, c JSON NOT NULL, e ENUM('Up') NOT NULL, slug CHAR(3) NOT NULL UNIQUE, PRIMARY KEY (site, k)",
		rows:   "(9, 1, 2, 'b', '[]', 'Up', 's')", says: "SET DEFAULT 0", accepts: "INSERT INTO @ (site, k) VALUES (1, 1), (1, 2)",
	},
	{
		name: "narrow_site", source: "K INT NOT NULL PRIMARY KEY", target: "site SMALLINT UNSIGNED DEFAULT 9 COMMENT 'x', k INT, UNIQUE (site, k)",
		rows: "(65535, 1), (NULL, 2)", says: "`site` INT NULL DEFAULT 9",
	},
}

const (
	keyed = "K INT NOT NULL PRIMARY KEY, NAME VARCHAR(8)"
	named = "site INT NOT NULL, k INT NOT NULL, name VARCHAR(8) COLLATE utf8mb4_bin, "
)

var keyRefusals = []refusal{
	{
		name: "expression", source: keyed, target: named + "PRIMARY KEY (site, k), UNIQUE KEY u (site, (LOWER(name)))", mysqlOnly: true,
		rows: "(9, 1, 'a')", says: "waive: [partial_keys]", accepts: "INSERT INTO @ VALUES (9, 2, 'b')", rejects: "INSERT INTO @ VALUES (9, 3, 'A')",
	},
	{
		name: "expression_without_site", source: keyed, target: named + "PRIMARY KEY (site, k), UNIQUE KEY u ((CONCAT(LOWER(name), ',)')))", mysqlOnly: true,
		rows: "(9, 1, 'a')", says: "lacks site", accepts: "INSERT INTO @ VALUES (9, 2, 'b'), (8, 1, 'a')", rejects: "INSERT INTO @ VALUES (9, 3, 'A')",
	},
	{
		name: "prefix_without_site", source: keyed, target: named + "PRIMARY KEY (site, k), UNIQUE KEY u (name(2))",
		rows: "(9, 1, 'abc')", says: "(`site`, `name`(2))", accepts: "INSERT INTO @ VALUES (8, 1, 'abc')", rejects: "INSERT INTO @ VALUES (9, 3, 'abd')",
	},
	{
		name: "key_on_a_prefix", source: "NAME VARCHAR(8) NOT NULL PRIMARY KEY, K INT NOT NULL", target: named + "UNIQUE KEY u (site, name(2))",
		rows: "(9, 1, 'abc')", says: "no unique key on exactly", rejects: "INSERT INTO @ VALUES (9, 3, 'abd')",
	},
	{
		name: "unique_without_site", source: keyed, target: named + "PRIMARY KEY (site, k), UNIQUE KEY u (name), CONSTRAINT @_name FOREIGN KEY (name) REFERENCES names (name)",
		rows: "(9, 1, 'a')", says: "lacks site", accepts: "INSERT INTO @ VALUES (8, 1, 'a')", rejects: "INSERT INTO @ VALUES (9, 3, 'a')",
	},
	{
		name: "counter_without_site", source: keyed, target: "k INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(8)",
		rows: "(1, 'a')", says: "ADD PRIMARY KEY (`site`, `k`)", accepts: "INSERT INTO @ (name) VALUES ('b')",
	},
	{
		name: "counter_too_narrow", source: "K BIGINT NOT NULL PRIMARY KEY", target: "site INT, k INT AUTO_INCREMENT, PRIMARY KEY (site, k), KEY (k)",
		rows: "(9, 1)", says: "BIGINT NOT NULL AUTO_INCREMENT", accepts: "INSERT INTO @ (site) VALUES (9)",
	},
	{
		name: "key_with_children", source: keyed, target: named + "PRIMARY KEY (k)", rows: "(9, 1, 'a')", says: "another target",
		more: "CREATE TABLE @_order (k INT, FOREIGN KEY (k) REFERENCES @ (k) ON DELETE CASCADE)",
	},
	{
		name: "key_of_another_kind", source: "K CHAR(4) NOT NULL PRIMARY KEY", target: "site INT, k INT, PRIMARY KEY (site, k)",
		rows: "(9, 123456)", says: "another target",
	},
	{
		name: "folded_key", source: "K CHAR(4) NOT NULL PRIMARY KEY", target: "site INT, k VARCHAR(30) COLLATE utf8mb4_general_ci COMMENT 'x', PRIMARY KEY (site, k)",
		rows: "(9, 'a long key of the shop')", says: "VARCHAR(30) COLLATE utf8mb4_bin", accepts: "INSERT INTO @ VALUES (1, 'a'), (1, 'A')",
	},
	{
		name: "waived_key_too_short", source: "K CHAR(8) NOT NULL PRIMARY KEY", settings: "waive: collation", target: "site INT, k VARCHAR(2) COLLATE utf8mb4_general_ci, PRIMARY KEY (site, k)",
		rows: "(9, 'a')", says: "VARCHAR(8) COLLATE utf8mb4_general_ci", rejects: "INSERT INTO @ VALUES (9, 'A')",
	},
	{name: "keyless", source: keyed, target: named + "KEY (k)", rows: "(9, 1, 'a'), (9, 2, 'a')", says: "ADD UNIQUE KEY"},
	{name: "myisam", source: keyed, target: named + "PRIMARY KEY (site, k)", more: "ALTER TABLE @ ENGINE=MyISAM", rows: "(9, 1, 'a')", says: "ENGINE=InnoDB"},
	{
		name: "cascade", source: "K INT NOT NULL PRIMARY KEY, UP INT", rows: "(9, 1, NULL), (9, 2, 1)", says: "DROP FOREIGN KEY",
		target:  "site INT, k INT, up INT, PRIMARY KEY (site, k), CONSTRAINT @_up FOREIGN KEY (site, up) REFERENCES @ (site, k) ON DELETE CASCADE",
		rejects: "DELETE FROM @ WHERE k = 1",
	},
}

func TestAColumnsRemedyKeepsItsValuesAndAttributes(t *testing.T) { followRefusals(t, columnRefusals) }

func TestAKeysRemedyKeepsWhatItMeans(t *testing.T) { followRefusals(t, keyRefusals) }

// followRefusals puts all the tables in one project, since ccdgen gives every refusal at once.
func followRefusals(t *testing.T, all []refusal) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		db.Script(t, "CREATE TABLE names (name VARCHAR(8) COLLATE utf8mb4_bin PRIMARY KEY); INSERT INTO names VALUES ('a')")
		var cases []*followed
		var source strings.Builder
		for _, r := range all {
			if r.mysqlOnly && strings.HasSuffix(t.Name(), string(server.MariaDB)) {
				continue
			}
			c := &followed{refusal: r, table: "t_" + r.name}
			c.create(t, db)
			cases = append(cases, c)
			fmt.Fprintf(&source, "CREATE TABLE %s (%s);\n", c.table, c.source)
		}
		p := newProject(t, db)
		p.write("store.sql", source.String())

		// A column that was moved aside is the table's own, and may be refused once more as that. Warnings come when nothing is refused.
		said := map[*followed]string{}
		for _, status := range []int{2, -1, 0} {
			output := generateFor(p, cases, status)
			for _, c := range cases {
				said[c] += c.follow(t, db, output)
			}
		}
		for _, c := range cases {
			rig.Contains(t, said[c], c.says)
		}
		if output := generateFor(p, cases, 0); strings.Contains(output, "takes only some values") {
			t.Errorf("the remedies have left columns too narrow:\n%s", output)
		}

		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) { c.check(t, db) })
		}
	})
}

// generateFor runs introspect and generate, which must end with the status unless that is -1.
func generateFor(p *project, cases []*followed, status int) string {
	var tables []string
	for _, c := range cases {
		tables = append(tables, fmt.Sprintf("{name: %s, %s}", strings.ToUpper(c.table), c.settings))
	}
	p.configure("", strings.Join(tables, ",\n  "))
	p.ccdgen(0, "introspect --target DSN")
	process := p.start("generate")
	if got := process.Wait(); status >= 0 && got != status {
		p.t.Fatalf("generate: exit %d, want %d\n%s", got, status, process.Output())
	}
	return process.Output()
}

// followed is a refusal on its way through a test.
type followed struct {
	refusal
	table string
	// columns names those that the shop made, and attributes is what the catalog said of them.
	columns, attributes string
}

func (c *followed) sql(text string) string { return strings.ReplaceAll(text, "@", c.table) }

func (c *followed) create(t *testing.T, db *rig.Database) {
	db.Script(t, c.sql("CREATE TABLE @ ("+c.target+") CHARSET utf8mb4; INSERT INTO @ VALUES "+c.rows+"; "+cmp.Or(c.more, "DO 0")))
	db.Script(t, c.sql("CREATE TABLE @_before AS SELECT * FROM @"))
	c.columns = rig.Spell(db.Texts(t, c.sql("SELECT COLUMN_NAME FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = '@'")))
	c.attributes = c.readAttributes(t, db)
}

// spelling is what a change of type may change in the catalog's text of a default.
var spelling = regexp.MustCompile(`(?i)_utf8mb4|_latin1|\\?'|\(\d?\)|DEFAULT_GENERATED|0+\b`)

// readAttributes leaves out the defaults of the table "required", whose remedy is to give some.
func (c *followed) readAttributes(t *testing.T, db *rig.Database) string {
	rows := db.Texts(t, `SELECT COLUMN_NAME, IF(? LIKE '%required', '', COALESCE(COLUMN_DEFAULT, 'NULL')), EXTRA, COLUMN_COMMENT
		FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ? AND FIND_IN_SET(COLUMN_NAME, ?) ORDER BY 1`,
		c.name, c.table, strings.ReplaceAll(c.columns, " ", ""))
	return spelling.ReplaceAllString(rig.Spell(rows), "")
}

var (
	waiver    = regexp.MustCompile(`waive: \[partial_keys\]`)
	newTarget = regexp.MustCompile(`column (\w+): .*give it the target ("\w+") under columns`)
)

// follow does what the table's refusals say, and gives them.
func (c *followed) follow(t *testing.T, db *rig.Database, output string) string {
	lines := regexp.MustCompile(`(?m)^.*table APPLIB\.`+strings.ToUpper(c.table)+`[:,].*$`).FindAllString(output, -1)
	said := strings.Join(lines, "\n")
	if strings.Contains(said, "another target") {
		c.settings = "target: " + c.table + "_new"
		return said
	}
	runAlters(t, db, said)
	if match := newTarget.FindStringSubmatch(said); match != nil {
		c.settings = "columns: {" + match[1] + ": " + match[2] + "}"
	}
	c.settings = cmp.Or(waiver.FindString(said), c.settings)
	return said
}

func (c *followed) check(t *testing.T, db *rig.Database) {
	same := "TRUE"
	for name := range strings.SplitSeq(c.columns, ", ") {
		same += fmt.Sprintf(" AND (a.%s <=> b.%[1]s)", name)
	}
	if strings.Contains(c.target, "CHAR") || strings.Contains(c.target, "TEXT") {
		same = regexp.MustCompile(`[ab]\.\w+`).ReplaceAllString(same, "HEX(CONVERT($0 USING utf8mb4))")
	}
	want(t, db, c.sql("SELECT COUNT(*) FROM @_before b WHERE NOT EXISTS (SELECT 1 FROM @ a WHERE "+same+")"), "0")
	if got := c.readAttributes(t, db); got != c.attributes {
		t.Errorf("the columns had %q, and have %q", c.attributes, got)
	}
	if c.accepts != "" {
		db.Script(t, c.sql(c.accepts))
	}
	if c.rejects == "" {
		return
	}
	if _, err := db.Exec(c.sql(c.rejects)); err == nil || !regexp.MustCompile(`^Error (1062|1451)`).MatchString(err.Error()) {
		t.Errorf("%s gave %v, and its key should have refused it", c.rejects, err)
	}
}

func TestTheSummaryWarnsOfASourceThatOutgrowsAShopsColumn(t *testing.T) {
	t.Parallel()
	p := newProject(t, rig.MySQL(t))
	p.db.Script(t, "CREATE TABLE item (site INT, k INT, d VARCHAR(5), PRIMARY KEY (site, k))")
	p.write("store.sql", "CREATE TABLE ITEM (K INT NOT NULL PRIMARY KEY, D CHAR(5));")
	p.configure("", "ITEM")
	p.ccdgen(0, "introspect --target DSN")
	p.ccdgen(0, "generate")

	p.write("store.sql", "CREATE TABLE ITEM (K INT NOT NULL PRIMARY KEY, D CHAR(9));")
	p.ccdgen(0, "introspect")
	runAlters(t, p.db, p.ccdgen(1, "diff --summary", "a value of more than 5 characters"))
	p.ccdgen(0, "introspect --target DSN")
	if output := p.ccdgen(0, "generate"); strings.Contains(output, "warning") {
		t.Errorf("the ALTER has left a warning:\n%s", output)
	}
}

// A snapshot of the first release knows nothing of a column's comment, so no MODIFY is made from it.
func TestAnOldSnapshotIsTakenAgainBeforeAModify(t *testing.T) {
	t.Parallel()
	p := newProject(t, rig.MySQL(t))
	p.db.Script(t, "CREATE TABLE item (site INT, k INT, d SMALLINT DEFAULT 4 COMMENT 'kept', PRIMARY KEY (site, k))")
	p.write("store.sql", "CREATE TABLE ITEM (K INT NOT NULL PRIMARY KEY, D INT);")
	p.configure("", "ITEM")
	p.ccdgen(0, "introspect --target DSN")
	p.write("mysql.json", regexp.MustCompile(`"detailed": true,|, "attributes": "[^"]*"`).ReplaceAllString(p.read("mysql.json"), ""))
	p.ccdgen(0, "introspect --check --target DSN")

	p.ccdgen(0, printed(t, p.ccdgen(0, "generate"), `run "ccdgen (introspect)" with --target`)+" --target DSN")
	runAlters(t, p.db, p.ccdgen(0, "generate"))
	p.ccdgen(0, "introspect --target DSN")
	p.ccdgen(0, "generate")
	rig.Contains(t, p.read("mysql.json"), `"type": "int", "nullable": true, "attributes": "DEFAULT 4 COMMENT 'kept'"`)
}

func TestAChangeTablesRemedyKeepsTheQueuedChanges(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.write("store.sql", `
		CREATE TABLE APPLIB.ITEM (K INT NOT NULL PRIMARY KEY, N DECIMAL(7, 2), SHORT VARCHAR(8), PADDED VARCHAR(4), MAYBE INT, LATE INT);
		CREATE TABLE CCDLIB.ITEM (AUD_TIME TIMESTAMP, AUD_SEQ BIGINT,
			K INT, N NUMERIC(7, 3), SHORT VARCHAR(5), PADDED CHAR(6), MAYBE INT NOT NULL);`)
	s, introspect := siteOf(p)
	rig.Must(t, s.Script(t.Context(), "INSERT INTO CCDLIB.ITEM (K, N, SHORT, PADDED, MAYBE) VALUES (1, 1234.567, 'abcde', 'abcdef', 2)", nil))
	p.configure("", "ITEM")
	p.ccdgen(0, introspect)

	output := p.ccdgen(2, "generate", "has no column", "not an identity column", "is not in the change table", "SET DATA TYPE", "DROP NOT NULL")
	for _, statement := range alterLine.FindAllString(output, -1) {
		rig.Must(t, s.Script(t.Context(), statement, nil))
	}
	p.configure("", "{name: ITEM, capture: {sequence: "+printed(t, output, `ADD COLUMN (\w+) BIGINT GENERATED`)+"}}")
	p.ccdgen(0, introspect)
	p.ccdgen(0, "generate")
	rows, err := s.Query(t.Context(), "SELECT K, N, SHORT, PADDED, MAYBE FROM CCDLIB.ITEM")
	rig.Must(t, err)
	if got := rig.Spell(rows); got != "1 1234.567 abcde abcdef 2" {
		t.Errorf("the queued change is now %s", got)
	}
}

// No type holds both a number and a text, so this ALTER comes with a condition.
func TestAnEmptyChangeTableTakesAnotherKindOfColumn(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	p.write("store.sql", `
		CREATE TABLE APPLIB.ITEM (K INT NOT NULL PRIMARY KEY, D VARCHAR(8));
		CREATE TABLE CCDLIB.ITEM (AUD_TS TIMESTAMP, AUD_ENTTYP CHAR(2), AUD_SEQ BIGINT GENERATED ALWAYS AS IDENTITY, K INT, D INT);`)
	s, introspect := siteOf(p)
	rig.Must(t, s.Script(t.Context(), "INSERT INTO APPLIB.ITEM VALUES (1, 'kept')", nil))
	p.configure("", "ITEM")
	p.ccdgen(0, introspect)
	rig.Must(t, s.Script(t.Context(), printed(t, p.ccdgen(2, "generate"), `while the change table is empty, run: (.*)`), nil))
	p.ccdgen(0, introspect)
	p.ccdgen(0, "generate")
	rows, err := s.Query(t.Context(), "SELECT K, D FROM APPLIB.ITEM")
	rig.Must(t, err)
	if got := rig.Spell(rows); got != "1 kept" {
		t.Errorf("the application's row is now %s", got)
	}
}

// siteOf makes a site of the project's store.sql, and gives the command that reads it.
func siteOf(p *project) (s *site.Site, introspect string) {
	tables, _, err := ddl.Read("APPLIB", p.path("store.sql"))
	rig.Must(p.t, err)
	s, err = site.Create(p.path("site.db"), tables)
	rig.Must(p.t, err)
	p.t.Cleanup(func() { rig.Must(p.t, s.Close()) })
	return s, "introspect --source store=sim:" + s.Path
}
