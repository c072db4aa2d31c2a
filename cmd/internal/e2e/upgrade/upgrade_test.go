package upgrade

import (
	"context"
	"io/fs"
	"net/http"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/generator"
	"github.com/ccdgen/ccdgen/generator/config"
	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/sim"
)

const (
	v1 = "testdata/v1"
	// firstPush is the story's request.
	firstPush = `"2026-03-01 09:00:00","17","I","APP",,,,,,"1","a","1","1","1.00"` + "\n"
	laterPush = `"2026-03-01 09:05:00","18","I","APP",,,,,,"2","a","2","2","2.00"` + "\n"
)

func (w *world) generate() (*generator.Output, error) {
	cfg, err := config.Load(w.Path("schemas/ccdgen.yaml"))
	if err != nil {
		return nil, err
	}
	return generator.Generate(cfg)
}

var comment = regexp.MustCompile(`(?m)^--.*\n`)

// This is what lets the other tests use jobs that are already compiled.
func TestFormat1GeneratesTheJobsThatRunHere(t *testing.T) {
	w := newWorld(t, v1, rig.MySQL(t))
	out, err := w.generate()
	w.Must(err)
	files := map[string]fs.FS{}
	for _, group := range jobs().Groups {
		for _, job := range group.Jobs {
			for _, spec := range append([]*ccd.Spec{job}, job.Members...) {
				files[spec.Name] = spec.Files
			}
		}
	}
	compared := map[string]bool{}
	for _, file := range out.Files {
		if job, name := path.Split(file.Path); job != "" && path.Ext(name) == ".sql" {
			have, err := fs.ReadFile(files[path.Clean(job)], name)
			w.Must(err)
			if compared[job] = true; comment.ReplaceAllString(string(have), "") != comment.ReplaceAllString(string(file.Data), "") {
				t.Errorf("%s is not as in fixtures/property", file.Path)
			}
		}
	}
	if len(compared) != 12 {
		t.Errorf("the tables are %v", compared)
	}
}

// Setup alters nothing that exists, so a change to a control table would reach only new deployments.
// The one later table is ccdgen_pulse, which the other tests here do without.
func TestFormat1HasTodaysControlTables(t *testing.T) {
	const tables = `SELECT TABLE_NAME, COLUMN_NAME, COLUMN_TYPE, IS_NULLABLE, COLUMN_KEY FROM information_schema.COLUMNS
		WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME LIKE 'ccdgen%' ORDER BY TABLE_NAME, ORDINAL_POSITION`
	old := restored(t, v1, rig.MySQL(t))
	for _, table := range old.DB.Texts(old.T, "SHOW TABLES LIKE 'ccdgen%'") {
		if len(old.DB.Texts(old.T, "SELECT 1 FROM "+table[0])) == 0 {
			t.Errorf("the fixture has nothing in %s", table[0])
		}
	}
	was := old.DB.Texts(old.T, tables)
	old.App(0, "setup")
	fresh := newWorld(t, v1, rig.MySQL(t))
	fresh.DB.Script(t, string(fresh.story[0].Data))
	fresh.App(0, "setup")
	is := fresh.DB.Texts(fresh.T, tables)
	needed := slices.DeleteFunc(slices.Clone(is), func(column []string) bool { return column[0] == "ccdgen_pulse" })
	if !slices.EqualFunc(was, needed, slices.Equal) {
		t.Errorf("the control tables have changed; see \"When a format changes\" in cmd/internal/doc.go\nwere %v\nare  %v", was, needed)
	}
	if renewed := old.DB.Texts(old.T, tables); !slices.EqualFunc(renewed, is, slices.Equal) {
		t.Errorf("setup leaves the old deployment with\n%v\nand a new one has\n%v", renewed, is)
	}
}

var statementTag = regexp.MustCompile(`/\* ccdgen (.*?) \*/`)

// listen gives what has been sent to the sites since, as a line such as "seqnet prune.sql" for each statement.
func (w *world) listen() (sent func() string) {
	var mu sync.Mutex
	var tags strings.Builder
	for _, s := range w.Sites {
		sim.SetHook(s.Path, func(_ context.Context, statement string, done bool) error {
			mu.Lock()
			defer mu.Unlock()
			if tag := statementTag.FindStringSubmatch(statement); tag != nil && done {
				tags.WriteString(tag[1] + "\n")
			}
			return nil
		})
		w.T.Cleanup(func() { sim.SetHook(s.Path, nil) })
	}
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return tags.String()
	}
}

// newOracle judges the groups whose sites can be read.
func newOracle(dir string) (*oracle.Oracle, error) {
	return oracle.Load(rig.Project{Dir: dir}.Config(), "flatfile")
}

func TestFormat1CarriesOn(t *testing.T) {
	if *record != "" {
		recordFixture(t)
	}
	w := restored(t, v1, rig.MySQL(t))
	w.Want("SELECT job FROM ccdgen_progress WHERE unpruned ORDER BY job", "seqnet, seqown, shtrg, tsnet")
	w.App(1, "status", `flow mart +failing`, `1 +seqnet +rejects`, `1 +seqpart +loading`, `1 +tsown +paused`, `7 +seqnet +retired`, "applied up to its change 4")
	w.App(0, "rejects list", `1 +1 +seqnet .*MySQL error 3819`)
	w.App(0, "rejects show 1", `QTY +- +"500.00`)

	// The sites trade on during the upgrade, and the till ends the transaction that it had open.
	w.atSource("site 1", "INSERT INTO SEQNET VALUES (3, 'a', 3, 3, 3); UPDATE TSNET SET QTY = 7")
	w.atSource("site 2 job TILL1", "COMMIT")
	w.atSource("site 3", "DELETE FROM SHREP WHERE K = 1")
	w.atSource("site 4", "INSERT INTO SHTRG VALUES (3, 'a', 3, 3, 3)")
	sent := w.listen()
	if log := w.App(0, "run --once"); strings.Contains(log, "level=WARN") {
		t.Errorf("the run warns:\n%s", log)
	}
	for _, table := range []string{"seqnet", "seqown", "tsnet", "shtrg"} {
		if first := regexp.MustCompile(table + ` (prune|bound)`).FindString(sent()); first != table+" prune" {
			t.Errorf("%s did not finish its prune first: %q", table, first)
		}
	}
	// Nothing is reconciled, which would hide a position that was lost.
	if !strings.Contains(sent(), "seqpart walk_next.sql") || strings.Contains(sent(), "walk_first.sql") {
		t.Errorf("the load did not go on from its cursor, or another walk began:\n%s", sent())
	}
	w.Want("SELECT COUNT(*) FROM tsown", "0")
	w.App(0, "resume --site 1")
	w.DB.Script(t, "ALTER TABLE seqnet DROP CONSTRAINT small")
	w.App(0, "rejects retry", "reject 1 is applied")

	r := w.Receive()
	for id, want := range map[string][2]string{"first": {firstPush, "repeated"}, "later": {laterPush, "applied"}} {
		if reply := r.Push("6", pushKey, id, rig.Part{Table: "SHFLT", Records: want[0]}); reply.Result != want[1] {
			t.Errorf("request %s: %+v", id, reply)
		}
	}
	r.Stop()
	w.App(0, "run --once")
	w.App(0, "status")
	w.Equal()
	w.Want("SELECT site_id, k, id FROM shflt ORDER BY 1, 2", "5 2 1, 5 3 2, 5 4 3, 6 1 1, 6 2 2")
	w.Want("SELECT COUNT(*) FROM ccdgen_note WHERE note = 'marked'", "0")
	w.Want("SELECT (SELECT COUNT(*) FROM shrep_history), (SELECT COUNT(*) FROM shtrg_history), (SELECT COUNT(*) FROM shflt_history)", "3 3 8")
	w.Want("SELECT id FROM mart ORDER BY id", "1, 2, 3")
	w.Want("SELECT time_cut_off_previous FROM ccdgen_flow", "2026-03-01 09:00:10.000000")
	w.Want("SELECT COUNT(*) FROM ccdgen_rolled_back", "1")
	w.App(0, "export --site 4 --dir out", `^\S+\.R000001\n$`)
	if archived, _ := filepath.Glob(w.Path("spool/archive/SHFLT*")); len(archived) != 1 {
		t.Errorf("the archive holds %v", archived)
	}
}

func TestFormat1StillGuards(t *testing.T) {
	w := restored(t, v1, rig.MySQL(t))
	w.DB.Script(t, "UPDATE ccdgen_progress SET version = version - 1 WHERE site = '3'")
	w.App(1, "status --site 3", "needs repair")
	w.Write("sites.csv", "id,group\n1,audit\n")
	w.Write("deploy.yaml", strings.Replace(w.Read("deploy.yaml"), "{{id}}.db", "2.db", 1))
	w.App(1, "run --once --site 1", "leads to MACHINE2, but it is bound to MACHINE1")
}

func TestNewerFormatsAreRefused(t *testing.T) {
	w := restored(t, v1, rig.MySQL(t))
	raised := func(file string, try func()) {
		text := w.Read(file)
		w.Write(file, strings.NewReplacer("version: 1\n", "version: 2\nnovelty: true\n", `"version": 1,`, `"version": 2, "novelty": true,`).Replace(text))
		try()
		w.Write(file, text)
	}
	for _, file := range []string{"ccdgen.yaml", "audit.json", "mysql.json"} {
		raised("schemas/"+file, func() {
			want := regexp.MustCompile(file + `.*version 2 is newer than this ccdgen reads \(1\); upgrade ccdgen`)
			if _, err := w.generate(); err == nil || !want.MatchString(err.Error()) {
				t.Errorf("%s: got %v", file, err)
			}
		})
	}
	raised("deploy.yaml", func() { w.App(2, "run --once", "deploy.yaml.*version 2.* reads") })

	const progress = "SELECT site, job, version, unpruned, MD5(receipt), state FROM ccdgen_progress WHERE receipt <> '' ORDER BY 1, 2"
	w.DB.Script(t, `UPDATE ccdgen_meta SET format = 2;
		UPDATE ccdgen_progress SET receipt = CONCAT(CHAR(ASCII(receipt) + 1), SUBSTRING(receipt, 2)) WHERE receipt <> ''`)
	before, sent := w.DB.Texts(w.T, progress), w.listen()
	for _, command := range []string{"setup", "run --once", "load", "status", "verify --repair", "rejects retry", "capture start"} {
		w.App(1, command, "the control tables have format 2, and this program reads up to 1. Deploy the newer program")
	}

	w.DB.Script(t, "UPDATE ccdgen_meta SET format = 1")
	const refused = `receipt has format \d+, and this program reads \d+.*Deploy the newer program`
	for _, job := range []string{"1 --table seqnet", "1 --table tsnet", "2", "3", "4", "5"} {
		w.App(1, "run --once --site "+job, refused)
	}
	w.App(1, "capture start --site 4")
	r := w.Receive()
	reply := r.Push("6", pushKey, "later", rig.Part{Table: "SHFLT", Records: laterPush})
	if r.Stop(); reply.Status == http.StatusOK || !regexp.MustCompile(refused).MatchString(reply.Error+reply.Remedy) {
		t.Errorf("a push gets %+v", reply)
	}
	after := w.DB.Texts(w.T, progress)
	for i, row := range before {
		// An attempt to finish a prune moves the version on, and nothing else.
		if after[i][2] = row[2]; !slices.Equal(after[i], row) {
			t.Errorf("%v has become %v", row, after[i])
		}
	}
	if strings.Contains(sent(), "prune") {
		t.Errorf("something was pruned:\n%s", sent())
	}
}
