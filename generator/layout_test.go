package generator_test

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/generator"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// namedStatement is the text that follows a name line.
type namedStatement struct{ name, text string }

func namedStatements(file string) []namedStatement {
	var all []namedStatement
	for _, piece := range strings.Split(file, "\n-- name:")[1:] {
		name, text, _ := strings.Cut(piece, "\n")
		all = append(all, namedStatement{strings.TrimSpace(name), text})
	}
	return all
}

var (
	namedInGo = regexp.MustCompile(`ccd\.NamedSQL\(files, "([^"]+)", "([^"]+)"\)`)
	// wholeStatement is a reason, a tag, and SQL up to its semicolon.
	wholeStatement = regexp.MustCompile(`^-- (Db2 for i|MySQL)\b.*\n(--.*\n)*/\* ccdgen \w+ \w+\.sql \*/\n(?s:.*);\n$`)
)

// checkStatements makes sure that the files hold the named statements that the Go
// asks for, each once and whole, and no other.
func checkStatements(t *testing.T, files map[string]string) {
	t.Helper()
	var written []string
	asked := map[string]bool{}
	for file, text := range files {
		for _, m := range namedInGo.FindAllStringSubmatch(text, -1) {
			asked[path.Join(path.Dir(file), m[1], m[2])] = true
		}
		for _, s := range namedStatements(text) {
			written = append(written, file+"/"+s.name)
			if !wholeStatement.MatchString(s.text) {
				t.Errorf("%s of %s is not a whole statement with its reason:\n%s", s.name, file, s.text)
			}
		}
	}
	slices.Sort(written)
	if want := slices.Sorted(maps.Keys(asked)); len(want) == 0 || !slices.Equal(written, want) {
		t.Errorf("the files hold\n%q\nand the Go asks for\n%q", written, want)
	}
}

func TestTheGoNamesEveryStatement(t *testing.T) {
	for _, name := range acceptedCases(t) {
		t.Run(name, func(t *testing.T) { checkStatements(t, generate(t, loadCase(t, newModule(t), name))) })
	}
}

func TestStatementsStandInTheOrderOfTheirUse(t *testing.T) {
	files := generate(t, project(t, table("ITEM", 1, varchar(9))))
	for file, want := range map[string]string{
		"extract.sql":   "bound extract bound_by_timestamp extract_by_timestamp count_changes",
		"apply.sql":     "held reread lock delete rekey update merge_create merge_load merge_fill merge_lock merge_update merge_insert merge_drop upsert load insert",
		"prune.sql":     "prune prune_by_timestamp",
		"reconcile.sql": "count_target walk_first walk_next locks_first locks_next read count_source keys_first keys_next",
	} {
		var names []string
		for _, s := range namedStatements(files["item/"+file]) {
			names = append(names, s.name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s holds %q, want %q", file, got, want)
		}
	}
}

// The statement rekey would read a TIMESTAMP in the server's zone, and fail once its index had another name.
func TestKeysChangeInBulkOnlyWhereThatIsSafe(t *testing.T) {
	for _, c := range []struct {
		index, mysqlType, settings string
		rekeys                     bool
	}{
		{"PRIMARY", "datetime(6)", "", true},
		{"PRIMARY", "timestamp(6)", "zone: UTC", false},
		{"by_k", "datetime(6)", "", false},
	} {
		out, err := intoShopBy(t, c.index, catalog.Column{Type: catalog.Timestamp, Scale: 6}, c.mysqlType, c.settings)
		check(t, err)
		if _, rekeys := byStatement(byPath(out))["item/apply.sql/rekey"]; rekeys != c.rekeys {
			t.Errorf("a key of %s in the index %s: has rekey = %v", c.mysqlType, c.index, rekeys)
		}
	}
}

// delimited keeps a Db2 name from being read in upper case.
func delimited(name string) string { return `"` + name + `"` }

// oddProject generates a table with every shape, which has odd text in one place.
func oddProject(t *testing.T, module, capture, place, odd string) (*generator.Output, error) {
	t.Helper()
	text := func(at, plain string) string {
		if at == place {
			return odd
		}
		return plain
	}
	source := table(text("table", "ITEM"), 1, varchar(200))
	source.Library = text("library", "APPLIB")
	source.Label = text("label", "")
	source.Columns[1].Name = text("column", "NAME")
	source.Columns[1].Label = source.Label
	source.Columns = append(source.Columns, catalog.Column{Name: "NOTE", Type: catalog.VarChar, Length: 200, CCSID: 1208})

	mysql := catalog.TargetTable{
		Name: text("target", "item"), Engine: "InnoDB",
		Columns: []catalog.TargetColumn{
			{Name: "k", Type: "int"},
			{Name: "name", Type: "varchar(200)", Collation: "utf8mb4_bin"},
			{Name: "origin", Type: "varchar(200)", Collation: "utf8mb4_bin"},
			{Name: text("own", "views"), Type: "int", Nullable: true},
		},
		Unique: []catalog.UniqueIndex{{Name: text("index", "by_k"), Columns: []string{"k"}}},
	}
	if place == "trigger" {
		mysql.Triggers = []string{odd}
	}
	scope := ""
	if place == "scope" {
		scope = "origin <> '" + odd + "'"
	}
	yaml := fmt.Sprintf(`groups:
- name: store
  library: %q
  tables:
  - name: %q
    package: item
    shape: [mirror, staging, history]
    target: %q
    capture: {%s, table: %q}
    exclude: [NOTE]
    columns: {%q: name}
    filter: %q
    constants: {origin: %q}
    scope: %q
`, delimited(source.Library), delimited(source.Name), mysql.Name, capture, delimited(text("changes", "CHANGES")),
		delimited(source.Columns[1].Name), "NOTE <> '"+text("filter", "x")+"'", text("constant", "erp"), scope)

	dir := filepath.Join(module, "schemas")
	write(t, filepath.Join(dir, "ccdgen.yaml"), []byte(yaml))
	write(t, filepath.Join(dir, "store.json"), (&catalog.Source{Tables: []catalog.Table{source}}).Encode())
	write(t, filepath.Join(dir, "mysql.json"), (&catalog.Target{Tables: []catalog.TargetTable{mysql}}).Encode())
	cfg, err := config.Load(filepath.Join(dir, "ccdgen.yaml"))
	if err != nil {
		return nil, err
	}
	return generator.Generate(cfg)
}

func TestUsersTextStartsAndEndsNoStatement(t *testing.T) {
	oneLine := []string{
		"a;b", "-- name: upsert", "a; -- name: upsert",
		// Wherever a comment wraps in this, the next line would start with "name:".
		strings.Repeat("name: ", 8) + "name:",
	}
	broken := []string{"a;\n-- name: upsert\nb", "a\r\n-- name: extra\r\nb"}
	module := newModule(t)
	for capture, places := range map[string]string{
		"sequence: AUD_SEQ":                   "library table column label changes target filter constant scope index trigger own",
		"kind: trigger":                       "table column changes",
		"kind: sqlrep, sqlrep: {prune: true}": "table column changes",
	} {
		for place := range strings.FieldsSeq(places) {
			for _, odd := range slices.Concat(oneLine, broken) {
				out, err := oddProject(t, module, capture, place, odd)
				// A line break may be refused, but not in a label or a constant.
				mayRefuse := slices.Contains(broken, odd) && place != "label" && place != "constant"
				switch {
				case err == nil:
					checkStatements(t, byPath(out))
				case !mayRefuse:
					t.Errorf("%s: %q as the %s: %v", capture, odd, place, err)
				}
			}
		}
	}
}
