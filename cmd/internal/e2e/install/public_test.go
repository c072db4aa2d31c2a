package install

import (
	"database/sql"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/workload"
	"github.com/ccdgen/ccdgen/generator/ddl"
)

// publicTables counts ten SQL tables and thirteen physical files.
const publicTables = 23

func TestModuleWithoutJobsCompiles(t *testing.T) {
	dir := t.TempDir()
	source := filepath.Join(t.TempDir(), "log.sql")
	rig.Must(t, os.WriteFile(source, []byte("create table log (line char(80))"), 0o600))
	ccdgen(t, "init", dir, "--ddl", source, "--capture", "trigger")
	ccdgen(t, "generate", "--config", filepath.Join(dir, "schemas", "ccdgen.yaml"))
	run(t, dir, nil, "go", "vet", "./...")
}

// TestPublicSchemas takes other people's DDL and DDS the whole way that a user does.
// Linking is slow, so all tables are built together.
func TestPublicSchemas(t *testing.T) {
	folders := publicFolders(t)
	target := rig.MySQL(t)
	dir := filepath.Join(t.TempDir(), "my shop")
	said := ccdgen(t, slices.Concat([]string{"init", dir, "--ddl"}, folders)...)
	if strings.Contains(said, "left out") || strings.Contains(said, "without its column") {
		t.Errorf("want no table and no column left out:\n%s", said)
	}
	rig.Contains(t, said, "want of a usable unique key: ARTIINF, CUST, INVENTORY, VATDEF")
	rig.Contains(t, said, "1 field reference file skipped: SAMREF")
	config := "--config=" + edit(t, dir)
	ccdgen(t, "introspect", config)
	run(t, dir, nil, "go", "generate", "./...")
	run(t, dir, nil, "go", "build", "-o", "app", ".")
	run(t, dir, nil, "go", "tool", "ccdsim", "create", "sites/s001.db", "--project", ".")
	// The site's catalog says what the DDL did, and adds the change tables.
	ccdgen(t, "introspect", config, "--source", "store=sim:"+filepath.Join(dir, "sites", "s001.db"))
	if said := warning.ReplaceAllString(ccdgen(t, "diff", config), ""); said != "" {
		t.Errorf("the catalog and the DDL disagree:\n%s", said)
	}
	replicate(t, dir, target, publicTables-1)
}

var warning = regexp.MustCompile(`(?m)^warning: .*\n`)

// edit has the tables whose names start with D to P read by timestamp alone. It gives the config's path.
func edit(t *testing.T, dir string) string {
	path := filepath.Join(dir, "schemas", "ccdgen.yaml")
	text, err := os.ReadFile(path)
	rig.Must(t, err)
	some := regexp.MustCompile(`(?m)^( +)- name: [D-P]\w+\n`)
	if !some.Match(text) {
		t.Fatalf("no table is left to read by timestamp:\n%s", text)
	}
	rig.Must(t, os.WriteFile(path, some.ReplaceAll(text, []byte("${0}${1}  capture: {sequence: none}\n")), 0o600))
	return path
}

// replicate changes the site in rounds, and has the oracle judge MySQL after each.
func replicate(t *testing.T, dir string, target *rig.Database, tables int) {
	configPath := filepath.Join(dir, "schemas", "ccdgen.yaml")
	store, err := site.Open(filepath.Join(dir, "sites", "s001.db"))
	rig.Must(t, err)
	defer func() { rig.Must(t, store.Close()) }()
	source, err := sql.Open("ccdsim", store.Path)
	rig.Must(t, err)
	defer func() { rig.Must(t, source.Close()) }()
	schema, err := workload.Load(configPath, "store")
	rig.Must(t, err)
	users, err := workload.New(t.Context(), store, schema, 1)
	rig.Must(t, err)
	judge, err := oracle.Load(configPath)
	rig.Must(t, err)

	app, env := filepath.Join(dir, "app"), []string{"MYSQL_DSN=" + target.Target}
	run(t, dir, env, app, "setup")
	rig.Must(t, users.Fill(t.Context(), 20*tables))
	for range 2 {
		rig.Must(t, users.Run(t.Context(), 60*tables))
		run(t, dir, env, app, "run", "--once")
		report, err := judge.Compare(t.Context(), target.DB, oracle.Site{ID: "S001", Group: "store", DB: source})
		rig.Must(t, err)
		rig.Must(t, report.Err())
		if len(report.Tables) != tables || slices.ContainsFunc(report.Tables, func(r oracle.TableReport) bool { return r.Rows == 0 }) {
			t.Fatalf("want rows in each of %d tables: %+v", tables, report.Tables)
		}
	}
	run(t, dir, env, app, "verify")
	if c := users.Counts(); min(c.Inserts, c.Updates, c.KeyUpdates, c.Deletes) < tables {
		t.Errorf("too few changes of some kind: %+v", c)
	}
}

// publicFolders gives the sources. Two projects have a CUSTOMER, so one gets a library of its own.
func publicFolders(t *testing.T) []string {
	all, err := ddl.Files(rig.Path("../shared/public-schemas"))
	if err != nil {
		t.Skipf("there is no ../shared/public-schemas: %v", err)
	}
	root := t.TempDir()
	var folders []string
	for _, path := range all {
		text, err := os.ReadFile(path)
		rig.Must(t, err)
		project := filepath.Base(filepath.Dir(path))
		if project == "LICENSES" {
			t.Errorf("%s is taken for source", path)
		}
		if project == "sourceorbit" {
			text = append([]byte("SET SCHEMA ORBIT;\n"), text...)
		}
		folder := filepath.Join(root, project)
		rig.Must(t, os.MkdirAll(folder, 0o700))
		rig.Must(t, os.WriteFile(filepath.Join(folder, filepath.Base(path)), text, 0o600))
		folders = append(folders, folder)
	}
	return slices.Compact(folders)
}

func ccdgen(t *testing.T, args ...string) string {
	t.Helper()
	if args[0] == "init" {
		args = append(args, "--ccdgen-dir", rig.Path())
	}
	return run(t, "", nil, rig.Binary(t, "cmd/ccdgen"), args...)
}

// run gives a command's output. The go command may use the module cache, and no network.
func run(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	return rig.Command(t, dir, append([]string{"GOPROXY=off", "GOWORK=off"}, env...), name, args...)
}
