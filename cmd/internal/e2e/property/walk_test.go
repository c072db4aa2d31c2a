package property

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/property/liveaudit/generated"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/generator"
	"github.com/ccdgen/ccdgen/generator/config"
	ccd "github.com/ccdgen/ccdgen/runtime"
)

func (w *world) uncaptured(script string) {
	w.T.Helper()
	w.Must(w.Site.ScriptUncaptured(w.T.Context(), script, nil))
}

// says runs a command, which must end with the status and print the text.
func (w *world) says(status int, text string, args ...string) {
	w.T.Helper()
	from := w.diary.Len()
	if w.expect(status, args...); !strings.Contains(w.diary.String()[from:], text) {
		w.T.Fatalf("%v does not say %q", args, text)
	}
}

// A status column that is overwritten empties MySQL as surely as a wrong library does.
func TestRowsThatLeaveTheFilterCountInTheDeleteShare(t *testing.T) {
	someWorlds(t, liveAudit, []string{"SEQPART"}, 1, func(w *world) {
		holds := func(want string) {
			w.T.Helper()
			if got := w.selectTexts("SELECT COUNT(*) FROM %s WHERE site_id = ?")[0]; got != want {
				w.T.Fatalf("MySQL holds %s rows, want %s", got, want)
			}
		}
		w.batch = 64
		for i := range 300 {
			w.uncaptured(fmt.Sprintf("INSERT INTO SEQPART VALUES (%d, 'a', %[1]d, %[1]d, 50)", i))
		}
		w.expect(0, "load", "--table", "seqpart")
		w.uncaptured("UPDATE SEQPART SET QTY = 1 WHERE K < 110")
		w.expect(0, "load", "--table", "seqpart")
		holds("190")
		w.uncaptured("UPDATE SEQPART SET QTY = 1 WHERE K < 290")
		w.says(1, "would delete at least 180 of the site's 190 rows", "load", "--table", "seqpart")
		holds("190")
		w.expect(0, "approve", "--site", fmt.Sprint(w.id))
		w.converge()
		holds("10")
	})
}

// withNullableKey gives SEQNET the walk that is generated for a key whose columns allow NULL.
func withNullableKey(t *testing.T) rig.Project {
	dir := t.TempDir()
	for name, edit := range map[string]*strings.Replacer{
		"ccdgen.yaml": strings.NewReplacer("{name: SEQNET}", "{name: SEQNET, key: [K, SUB]}", "version: 1", "version: 1\noutput: generated"),
		"store.json":  strings.NewReplacer(`{"name": "K",`, `{"nullable": true, "name": "K",`, `{"name": "SUB",`, `{"nullable": true, "name": "SUB",`),
	} {
		text, err := os.ReadFile(filepath.Join(liveAudit.Dir, "schemas", name))
		rig.Must(t, err)
		rig.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(edit.Replace(string(text))), 0o600))
	}
	rig.Must(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module shop\n"), 0o600))
	cfg, err := config.Load(filepath.Join(dir, "ccdgen.yaml"))
	rig.Must(t, err)
	cfg.Groups[0].Tables = cfg.Groups[0].Tables[:1]
	out, err := generator.Generate(cfg)
	rig.Must(t, err)
	files := fstest.MapFS{}
	for _, file := range out.Files {
		files[file.Path] = &fstest.MapFile{Data: file.Data}
	}
	jobs := generated.Project(generated.Hooks{})
	table := jobs.Groups[0].Jobs[0].Tables[0]
	table.WalkNext = ccd.NamedSQL(files, "seqnet/reconcile.sql", "walk_next")
	table.LocksNext = ccd.NamedSQL(files, "seqnet/reconcile.sql", "locks_next")
	for _, at := range table.Source.KeyColumns() {
		table.Source.Columns[at].Nullable = true
	}
	return fixtures.Project("property/liveaudit", jobs)
}

// NULL is greater than no key, so a walk could step over such a row and call the table equal.
func TestAWalkMeetsARowWithNULLInItsKey(t *testing.T) {
	someWorlds(t, withNullableKey(t), []string{"SEQNET"}, 1, func(w *world) {
		w.uncaptured(`ALTER TABLE SEQNET DROP PRIMARY KEY ALTER COLUMN K DROP NOT NULL ALTER COLUMN SUB DROP NOT NULL;
			INSERT INTO SEQNET VALUES (1, 'a', 1, 1, 1), (2, 'a', 2, 2, 2), (3, 'a', 3, 3, 3)`)
		w.expect(0, "load", "--table", "seqnet")
		for _, key := range []string{"NULL, 'a'", "2, NULL"} {
			w.uncaptured("INSERT INTO SEQNET VALUES (" + key + ", 9, 9, 9)")
			for _, w.batch = range []int{1, 2, 3} {
				w.expect(1, "verify", "--table", "seqnet", "--settle", "0s")
				w.says(1, "NULL", "load", "--table", "seqnet", "--restart")
			}
			w.uncaptured("DELETE FROM SEQNET WHERE ID = 9")
			w.expect(0, "load", "--table", "seqnet")
		}
		w.converge()
	})
}
