package remedies

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

// project is a user's folder, on which the built ccdgen runs. Its code is never compiled.
type project struct {
	t   *testing.T
	dir string
	db  *rig.Database
}

func newProject(t *testing.T, db *rig.Database) *project {
	p := &project{t: t, dir: t.TempDir(), db: db}
	rig.WriteFile(t, filepath.Join(p.dir, "go.mod"), "module example.com/shop\n")
	return p
}

// take replaces the project's inputs with a fixture's.
func (p *project) take(fixture rig.Project) {
	rig.Must(p.t, os.RemoveAll(p.path("")))
	rig.Must(p.t, os.CopyFS(p.path(""), os.DirFS(filepath.Dir(fixture.Config()))))
}

func (p *project) path(name string) string { return filepath.Join(p.dir, "schemas", name) }

func (p *project) write(name, text string) { rig.WriteFile(p.t, p.path(name), text) }

func (p *project) read(name string) string { return rig.ReadFile(p.t, p.path(name)) }

// configure writes a config of one group, whose tables are in store.sql.
func (p *project) configure(siteColumn, tables string) {
	p.write("ccdgen.yaml", "groups: [{name: store, library: APPLIB, ddl: store.sql, capture: {sequence: AUD_SEQ}, site_column: "+
		cmp.Or(siteColumn, "{name: site, type: INT}")+", tables: ["+tables+"]}]\n")
}

// start runs a command of ccdgen, in which the word DSN stands for the project's database.
func (p *project) start(command string) *rig.Process {
	args := strings.Fields(command)
	for i, arg := range args {
		if arg == "DSN" {
			args[i] = p.db.Target
		}
	}
	return rig.App{Binary: rig.Binary(p.t, "cmd/ccdgen"), Dir: p.dir}.Start(p.t.Context(), args...)
}

// ccdgen runs a command, which must end with the status and print each of the texts.
func (p *project) ccdgen(status int, command string, texts ...string) string {
	p.t.Helper()
	process := p.start(command)
	rig.Must(p.t, process.Expect(status))
	rig.Contains(p.t, process.Output(), texts...)
	return process.Output()
}

// printed gives what the pattern's one group matches in the output. It must match.
func printed(t *testing.T, output, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(output)
	if match == nil {
		t.Fatalf("nothing matches %s in\n%s", pattern, output)
	}
	return match[1]
}

// alterLine matches the statement that ends a refusal or a fault.
var alterLine = regexp.MustCompile(`(?m)ALTER TABLE .*$`)

// runAlters runs each statement that a line of the output ends with.
func runAlters(t *testing.T, db *rig.Database, output string) {
	t.Helper()
	for _, statement := range alterLine.FindAllString(output, -1) {
		t.Log(statement)
		db.Script(t, statement)
	}
}

// runScript runs the script that ends a summary, or the output of generate.
func runScript(t *testing.T, db *rig.Database, output string) {
	t.Helper()
	db.Script(t, printed(t, output, `(?s)(-- Run in MySQL.*;)\n`))
}

func want(t *testing.T, db *rig.Database, query, rows string) {
	t.Helper()
	if got := rig.Spell(db.Texts(t, query)); got != rows {
		t.Errorf("%s\ngot  %s\nwant %s", query, got, rows)
	}
}
