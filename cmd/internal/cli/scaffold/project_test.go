package scaffold

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/cli/output"
	"github.com/ccdgen/ccdgen/generator"
	"github.com/ccdgen/ccdgen/generator/config"
)

const ccdgenDir = "../../../.."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newProject runs init on a table of two columns, and gives the module's folder.
func newProject(t *testing.T, o Options) string {
	t.Helper()
	ddl := filepath.Join(t.TempDir(), "item.sql")
	must(t, os.WriteFile(ddl, []byte("CREATE TABLE ITEM (SKU INT NOT NULL PRIMARY KEY, NAME CHAR(9))"), 0o666))
	o.Dir = filepath.Join(t.TempDir(), "shop")
	o.DDL = []string{ddl}
	o.CcdgenDir = ccdgenDir
	_, err := Create(t.Context(), o)
	must(t, err)
	return o.Dir
}

func generatedFiles(t *testing.T, dir string) []generator.File {
	t.Helper()
	cfg, err := config.Load(filepath.Join(dir, configFile))
	must(t, err)
	out, err := generator.Generate(cfg)
	must(t, err)
	return out.Files
}

func TestAProductionBuildLinksNoSimulator(t *testing.T) {
	shop := newProject(t, Options{Capture: "liveaudit", Shape: "mirror"})
	files := map[string][]byte{}
	for _, f := range generatedFiles(t, shop) {
		files[filepath.Join(shop, "generated", f.Path)] = f.Data
	}
	must(t, output.Replace(files))

	for _, dir := range []string{shop, filepath.Join(ccdgenDir, "cmd", "retail")} {
		for tags, want := range map[string]bool{"": true, "db2": false, "db2,sim": true} {
			list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-tags", tags, ".")
			list.Dir = dir
			list.Env = append(os.Environ(), "GOWORK=off", "CGO_ENABLED=1")
			list.Stderr = t.Output()
			text, err := list.Output()
			must(t, err)
			packages := strings.Fields(string(text))
			for _, part := range []string{"/runtime/sim", "sqlite"} {
				linked := slices.ContainsFunc(packages, func(p string) bool { return strings.Contains(p, part) })
				if linked != want {
					t.Errorf("%s with the tags %q: links %s is %t", dir, tags, part, linked)
				}
			}
		}
	}
}

// mostFiles is the most files that a reviewer gets for a table of two columns.
const mostFiles = 11

// ownColumn is a MySQL table that has to be written in source order.
const ownColumn = `{"version": 1, "tables": [{"name": "item", "engine": "InnoDB", "columns": [
	{"name": "site_id", "type": "varchar(32)", "collation": "utf8mb4_bin"},
	{"name": "sku", "type": "int"},
	{"name": "name", "type": "varchar(9)", "collation": "utf8mb4_bin", "nullable": true},
	{"name": "views", "type": "int", "nullable": true}],
	"unique": [{"name": "PRIMARY", "columns": ["site_id", "sku"]}, {"name": "by_name", "columns": ["site_id", "name"]}]}]}`

func TestAReviewerGetsFewFilesForATable(t *testing.T) {
	feeds := map[string]Options{"liveaudit without a sequence": {Capture: "liveaudit", NoSequence: true}}
	for _, capture := range Captures {
		feeds[capture] = Options{Capture: capture}
	}
	for feed, o := range feeds {
		for _, shape := range slices.Concat(Shapes, []string{"ordered", "mirror and staging", "mirror and staging and history"}) {
			if (o.NoSequence || o.Capture == "scan") && strings.Contains(shape, "history") {
				continue // a history needs a sequence
			}
			t.Run(feed+"/"+shape, func(t *testing.T) {
				var names []string
				ordered := false
				for _, f := range generatedFiles(t, projectOfShape(t, o, shape)) {
					if name, ok := strings.CutPrefix(f.Path, "item/"); ok {
						names = append(names, name)
						ordered = ordered || strings.Contains(string(f.Data), "SourceOrder: true")
					}
				}
				most := mostFiles
				if further := strings.Count(shape, " and "); further > 0 {
					most += 1 + further // also.go, and the DDL of each further MySQL table
				}
				if len(names) == 0 || len(names) > most {
					t.Errorf("%d files: %s", len(names), names)
				}
				if ordered != (shape == "ordered") {
					t.Errorf("source order is %t", ordered)
				}
				if strings.Contains(shape, "staging") && !slices.Contains(names, "staging_create.sql") {
					t.Errorf("no staging table: %s", names)
				}
			})
		}
	}
}

// projectOfShape edits init's mirror into the shapes for which init has no flag.
func projectOfShape(t *testing.T, o Options, shape string) string {
	t.Helper()
	if slices.Contains(Shapes, shape) {
		o.Shape = shape
		return newProject(t, o)
	}
	o.Shape = "mirror"
	dir := newProject(t, o)
	if shape == "ordered" {
		must(t, os.WriteFile(filepath.Join(dir, targetFile), []byte(ownColumn), 0o666))
		return dir
	}
	text, err := os.ReadFile(filepath.Join(dir, configFile))
	must(t, err)
	list := strings.ReplaceAll(shape, " and ", ", ")
	edited := strings.Replace(string(text), "- name: ITEM\n", "- name: ITEM\n        shape: ["+list+"]\n", 1)
	must(t, os.WriteFile(filepath.Join(dir, configFile), []byte(edited), 0o666))
	return dir
}
