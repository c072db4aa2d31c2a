package drawn

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/cli/output"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/generator"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/generator/introspect"
)

const self = "cmd/internal/e2e/property/drawn"

// poolFolder is relative to the checkout. Git ignores it, and so do ./... and the linter.
func poolFolder(pool int) string { return fmt.Sprintf("%s/testdata/pool%d", self, pool) }

func projectFolder(pool, project, version int) string {
	return fmt.Sprintf("%s/project%d/config%d", poolFolder(pool), project, version)
}

const poolTest = `package pool

import (
	"testing"

	"github.com/ccdgen/ccdgen/%s"
%s)

func TestPool(t *testing.T) {
	drawn.Run(t, %d, []drawn.Programs{
%s	})
}
`

// Build generates a pool's projects, compiles them into one test binary, and gives its path.
// Its flags are this package's.
func Build(t *testing.T, pool int) string {
	var imports, programs strings.Builder
	for i, p := range drawPool(pool) {
		if !p.isChosen() {
			programs.WriteString("\t\t{},\n")
			continue
		}
		db := p.shop(t)
		for version := range 2 {
			folder := projectFolder(pool, i, version)
			p.generate(t, rig.Path(folder), version, db)
			fmt.Fprintf(&imports, "\tp%dc%d \"github.com/ccdgen/ccdgen/%s/generated\"\n", i, version, folder)
		}
		fmt.Fprintf(&programs, "\t\t{p%[1]dc0.Project(p%[1]dc0.Hooks{}), p%[1]dc1.Project(p%[1]dc1.Hooks{})},\n", i)
	}
	dir := rig.Path(poolFolder(pool))
	rig.WriteFile(t, filepath.Join(dir, "pool_test.go"), fmt.Sprintf(poolTest, self, &imports, pool, &programs))
	// The generated code compiles much faster without optimization.
	rig.Command(t, dir, nil, "go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-gcflags=./...=-N -l", "-o", "pool.test")
	return filepath.Join(dir, "pool.test")
}

// shop gives a database that holds the shop's own tables.
func (p *project) shop(t *testing.T) *rig.Database {
	db := rig.Shared(t, flavor(t))
	if ddl := p.shopDDL(); ddl != "" {
		db.Script(t, ddl)
	}
	return db
}

// generate does what introspect and generate do.
func (p *project) generate(t *testing.T, dir string, version int, db *rig.Database) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%s: %v\n%s", dir, err, p)
		}
	}
	must(os.RemoveAll(dir))
	path := rig.Project{Dir: dir}.Config()
	write := func(name, text string) { rig.WriteFile(t, filepath.Join(filepath.Dir(path), name), text) }
	write("ccdgen.yaml", p.config(version))
	write("store.sql", p.sourceDDL())
	write("web.sql", p.shopDDL())
	cfg, err := config.Load(path)
	must(err)

	source, _, err := introspect.Group(t.Context(), nil, cfg.Dir, &cfg.Groups[0])
	must(err)
	write("store.json", string(source.Encode()))
	var targets []string
	for _, table := range cfg.Groups[0].Tables {
		targets = append(targets, table.Target)
		targets = append(targets, table.LookupTables()...)
	}
	target, err := introspect.Target(t.Context(), db.DB, targets)
	must(err)
	write("mysql.json", string(target.Encode()))

	out, err := generator.Generate(cfg)
	must(err)
	files := map[string][]byte{}
	for _, f := range out.Files {
		files[f.Path] = f.Data
	}
	generated := filepath.Join(cfg.Dir, cfg.Output)
	changes, err := output.Compare(generated, path, files)
	must(err)
	must(output.Apply(generated, changes))
}
