package generator_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/generator"
	"github.com/ccdgen/ccdgen/generator/catalog"
)

// Each source is put into the narrowest column that holds all its values, and into the next narrower one.
func TestAWarningStartsExactlyWhereAColumnIsTooNarrow(t *testing.T) {
	t.Parallel()
	edges := []struct{ source, rule, holds, lacks string }{
		{"INTEGER", "", "varchar(11)", "varchar(10)"},
		{"BIGINT", "", "char(20)", "char(19)"},
		{"DECIMAL(2, 2)", "", "varchar(5)", "varchar(4)"},
		{"SMALLINT", "decimals: 2", "varchar(7)", "varchar(6)"},
		{"SMALLINT", "", "smallint", "tinyint"},
		{"SMALLINT", "", "decimal(5,0)", "decimal(5,1)"},
		{"BIGINT", "", "decimal(19,0)", "decimal(18,0)"},
		{"NUMERIC(6, 0)", "", "mediumint", "smallint"},
		{"NUMERIC(7, 0)", "", "int", "mediumint"},
		{"NUMERIC(3, 0)", "decimals: 5", "decimal(5,5)", "decimal(5,4)"},
		{"CHAR(5)", "decimals: 2", "decimal(5,2)", "decimal(4,2)"},
		{"TIMESTAMP(3)", "", "datetime(3)", "datetime(2)"},
	}
	var ddl, tables string
	var target catalog.Target
	for i, e := range edges {
		ddl += fmt.Sprintf("CREATE TABLE T%d (K INT NOT NULL PRIMARY KEY, HOLDS %s NOT NULL, LACKS %[2]s NOT NULL);\n", i, e.source)
		tables += fmt.Sprintf("{name: T%d, columns: {HOLDS: {%s}, LACKS: {%[2]s}}},", i, e.rule)
		columns := []catalog.TargetColumn{{Name: "k", Type: "int"}, {Name: "holds", Type: e.holds}, {Name: "lacks", Type: e.lacks}}
		if strings.Contains(e.holds, "char") {
			columns[1].Collation, columns[2].Collation = "utf8mb4_bin", "utf8mb4_bin"
		}
		target.Tables = append(target.Tables, catalog.TargetTable{
			Name: fmt.Sprint("t", i), Engine: "InnoDB", Columns: columns, Unique: []catalog.UniqueIndex{{Name: "PRIMARY", Columns: []string{"k"}}},
		})
	}
	dir := filepath.Join(newModule(t), "schemas")
	write(t, filepath.Join(dir, "store.sql"), []byte(ddl))
	write(t, filepath.Join(dir, "mysql.json"), target.Encode())
	write(t, filepath.Join(dir, "ccdgen.yaml"), []byte("groups: [{name: store, library: APPLIB, ddl: store.sql, tables: ["+tables+"]}]"))
	out, err := generator.Generate(load(t, dir))
	check(t, err)
	warnings := strings.Join(out.Warnings, "\n")
	for i, e := range edges {
		if strings.Contains(warnings, fmt.Sprintf("T%d, column HOLDS", i)) || !strings.Contains(warnings, fmt.Sprintf("T%d, column LACKS", i)) {
			t.Errorf("%s {%s} fits %s and not %s, but the warnings are:\n%s", e.source, e.rule, e.holds, e.lacks, warnings)
		}
	}
}
