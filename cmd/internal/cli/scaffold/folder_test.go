package scaffold

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/generator"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
	"github.com/ccdgen/ccdgen/generator/introspect"
)

func initFolder(t *testing.T, o Options, files map[string]string) (dir string, r Result) {
	t.Helper()
	source := t.TempDir()
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(source, name), []byte(text), 0o666))
	}
	o.Dir, o.DDL, o.CcdgenDir = filepath.Join(t.TempDir(), "shop"), []string{source}, ccdgenDir
	o.Capture, o.Shape = "liveaudit", "mirror"
	r, err := Create(t.Context(), o)
	must(t, err)
	return o.Dir, r
}

func TestACommonFaultHidesNoRareOne(t *testing.T) {
	files := map[string]string{"rare.sql": "create table a\xf1o (a int)", "sound.sql": "create table t (a int)"}
	for i := range 200 {
		files[fmt.Sprint("B", i, ".PF")] = "not DDS at all"
	}
	var steps []string
	dir, r := initFolder(t, Options{Progress: func(step string, _, _ int) { steps = append(steps, step) }}, files)
	if len(r.Warnings) != examples+1 || r.Unprinted != 200-examples || !strings.Contains(r.Warnings[examples], "rare.sql:1") {
		t.Errorf("%d unprinted, after:\n%s", r.Unprinted, strings.Join(r.Warnings, "\n"))
	}
	if r.Tables != 1 || len(r.Summary) != 3 || !strings.HasPrefix(r.Summary[0], "200 members left out") {
		t.Errorf("%d tables: %q", r.Tables, r.Summary)
	}
	report, err := os.ReadFile(filepath.Join(dir, reportFile))
	if n := strings.Count(string(report), ".PF:1: "); err != nil || n != 200 {
		t.Errorf("the report has %d members: %v", n, err)
	}
	if steps = slices.Compact(steps); len(steps) != 3 {
		t.Errorf("progress: %q", steps)
	}
}

func TestTheConfigKeepsTheEncoding(t *testing.T) {
	dir, r := initFolder(t, Options{Encoding: "windows-1252"}, map[string]string{"a.sql": "create table a\xf1o (a int)", "b.sql": "create table señal (a int)"})
	cfg, err := config.Load(filepath.Join(dir, configFile))
	must(t, err)
	again, warnings, err := introspect.Group(t.Context(), nil, cfg.Dir, &cfg.Groups[0])
	must(t, err)
	if r.Tables != 2 || len(warnings) > 0 || again.Table("APPLIB", "AÑO") == nil || again.Table("APPLIB", "SEÑAL") == nil {
		t.Errorf("%d tables, %q, %s", r.Tables, warnings, again.Encode())
	}
}

func TestNamesThatMySQLCannotTakeAreSettled(t *testing.T) {
	long := strings.Repeat("l", 70)
	dir, r := initFolder(t, Options{}, map[string]string{"a.sql": strings.ReplaceAll(`
		create table LONG1 (LONG1 int not null primary key, LONG2 int); create table LONG2 (a int); create table ccdgen_jobs (a int);
		create table t (a int); create table x.t (a int); create table y.x_t (a int); create table "t" (a int)`, "LONG", long)})
	if r.Tables != 7 || slices.ContainsFunc(r.Summary, func(line string) bool { return strings.Contains(line, "excluded") }) {
		t.Errorf("%d tables: %q", r.Tables, r.Warnings)
	}
	generatedFiles(t, dir)
}

// settled gives the draft for tables that only a catalog can give.
func settled(t *testing.T, capture string, tables ...catalog.Table) *draft {
	t.Helper()
	stage := t.TempDir()
	must(t, os.Mkdir(filepath.Join(stage, "schemas"), 0o777))
	d := newDraft(Options{Capture: capture, Shape: "mirror", ChangeLibrary: defaultChangeLibrary}, input{tables: tables})
	d.Source = "sim:s.db"
	for {
		cfg, err := d.writeConfig(stage, map[string][]byte{})
		must(t, err)
		err = check(stage, cfg, (&catalog.Source{Tables: tables}).Encode())
		if refusals, ok := errors.AsType[generator.Refusals](err); !ok || !d.giveUp(refusals) {
			must(t, err)
			return d
		}
	}
}

func TestMembersAndViews(t *testing.T) {
	columns := []catalog.Column{{Name: "MEMBER_NAME", Type: catalog.Integer}}
	sales := catalog.Table{Library: "L", Name: "SALES", DDS: true, Members: 3, Columns: columns,
		Keys: []catalog.Key{{Kind: catalog.PhysicalKey, Columns: []string{"MEMBER_NAME"}}}}
	view := catalog.Table{Library: "L", Name: "SEEN", View: true, Columns: columns}
	keyless := sales
	keyless.Keys = nil
	if left := settled(t, "trigger", keyless).Tables[0]; left.LeftOut == "" || left.NeedsKey {
		t.Errorf("a key is advised, which would not help: %+v", left)
	}
	for _, capture := range Captures {
		d := settled(t, capture, sales, view)
		text, err := render("ccdgen.yaml", d)
		must(t, err)
		r, _ := summarize(d.notes())
		entry, line := "  - name: SALES\n        members: all\n        member_column: member_name_2\n", "1 file with several members"
		if slices.Contains([]string{"trigger", "sqlrep", "flatfile"}, capture) {
			entry, line = "# - name: SALES\n", "1 table left out: capture kind "+capture+" cannot tell which member"
		}
		if !strings.Contains(string(text), entry) || !strings.HasPrefix(r.Summary[0], line) {
			t.Errorf("%s: %q\n%s", capture, r.Summary, text)
		}
		warned := slices.ContainsFunc(r.Warnings, func(w string) bool { return strings.Contains(w, "SEEN is left out") })
		if !strings.Contains(string(text), "# - name: SEEN\n      #   key: [COLUMN, ...]") || warned != (capture == "scan") {
			t.Errorf("%s: %q\n%s", capture, r.Warnings, text)
		}
	}
}

func TestAColumnWithAnAuditNameIsReplicated(t *testing.T) {
	dir, r := initFolder(t, Options{}, map[string]string{"log.sql": "create table log (aud_ts date, aud_enttyp int, aud_seq int, aud_seq_2 int, aud_rrn char(3))"})
	cfg, err := config.Load(filepath.Join(dir, configFile))
	must(t, err)
	if r.Tables != 1 || len(r.Warnings) > 0 {
		t.Fatalf("%d tables: %q", r.Tables, r.Warnings)
	}
	c := cfg.Groups[0].Tables[0].Capture
	if got := strings.Join([]string{c.Timestamp, c.EntryType, c.Sequence, c.RecordNumber}, " "); got != "AUD_TS_2 AUD_ENTTYP_2 AUD_SEQ_3 AUD_RRN_2" {
		t.Errorf("the audit columns are %s", got)
	}
}
