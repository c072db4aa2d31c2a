package main

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ccdgen/ccdgen/cmd/internal/cli/scaffold"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// workshop is what the trials need on this computer.
type workshop struct {
	checkout string
	mysql    *server.Server
}

func (w *workshop) close() {
	if w.mysql != nil {
		_ = w.mysql.Close() // its data is of no further use
	}
}

// folder gives an empty one, until the trial ends.
func (t *trial) folder() string {
	dir, err := os.MkdirTemp("", "ccdgen-trial")
	t.endOn(err, notTried, "a temporary folder")
	t.secrets.add(dir, "FOLDER")
	t.endings = append(t.endings, func() { _ = os.RemoveAll(dir) })
	return dir
}

// deployment is a user's program, with one site and a MySQL database of its own.
type deployment struct {
	*trial
	dir, target string
	mysql       *sql.DB
}

const projectConfig = `version: 1
output: ../generated
groups:
  - name: store
    library: %q
    ddl: [source]
    site_column: {name: site_id, type: VARCHAR(32)}
    capture: %s
    tables: [%s]
`

const deployConfig = `target: "${TRIAL_TARGET}"
subscriber: %q
batch_rows: 2
pair_wait: 1s
journal_interval: %v
sites: [{id: S1, group: store, source: "${TRIAL_SOURCE}"}]
`

// deploy generates and builds a program from the files' source text, so that a fault of introspect hides nothing else.
func (t *trial) deploy(capture, tables string, files ...file) *deployment {
	sources := t.folder()
	for _, f := range files {
		t.save(f, sources)
	}
	d := &deployment{trial: t, dir: filepath.Join(t.folder(), "project")}
	_, err := scaffold.Create(t.ctx, scaffold.Options{Dir: d.dir, DDL: []string{t.save(files[0], sources)}, Capture: "scan", Shape: "mirror", CcdgenDir: t.workshop.checkout})
	t.endOn(err, notTried, "ccdgen init")
	t.endOn(os.CopyFS(filepath.Join(d.dir, "schemas", "source"), os.DirFS(sources)), notTried, "saving the source text")
	d.write("schemas/ccdgen.yaml", fmt.Sprintf(projectConfig, t.library, capture, tables))
	d.write("deploy.yaml", fmt.Sprintf(deployConfig, strings.ToLower(t.prefix), t.journalInterval))

	d.run(notTried, "go", "tool", "ccdgen", "introspect")
	d.run(notTried, "go", "tool", "ccdgen", "generate")
	tags := "db2"
	if t.driver == simDriver {
		tags = "sim"
	}
	d.run(notTried, "go", "build", "-tags", tags, "-o", "app", ".")
	d.createDatabase()
	d.app("setup")
	return d
}

func (d *deployment) write(name, text string) {
	d.endOn(os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600), notTried, "writing "+name)
}

func (d *deployment) createDatabase() {
	w := &d.workshop
	if w.mysql == nil {
		program, err := server.Find(server.MySQL, server.MariaDB)
		d.endOn(err, notTried, "finding MySQL")
		w.mysql, err = server.Start(d.ctx, program, server.Options{})
		d.endOn(err, notTried, "starting MySQL")
	}
	dba, err := w.mysql.CreateDatabase(d.ctx, "trial_"+strings.ToLower(rand.Text()))
	d.endOn(err, notTried, "creating a MySQL database")
	d.target, err = server.CreateAccount(d.ctx, dba)
	d.endOn(err, notTried, "creating a MySQL account")
	d.mysql, err = sql.Open("mysql", dba)
	d.endOn(err, notTried, "connecting to MySQL")
	d.endings = append(d.endings, func() { _ = d.mysql.Close() }) // it has only read
}

// output runs a program in the project's folder.
func (d *deployment) output(program string, args ...string) (string, error) {
	cmd := exec.CommandContext(d.ctx, program, args...)
	cmd.Dir = d.dir
	cmd.Env = append(os.Environ(), "TRIAL_TARGET="+d.target, "TRIAL_SOURCE="+d.source)
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (d *deployment) run(otherwise outcome, program string, args ...string) {
	if out, err := d.output(program, args...); err != nil {
		d.end(otherwise, "%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
}

// app runs a command of the deployment, which has to succeed.
func (d *deployment) app(command string) { d.run(fails, "./app", strings.Fields(command)...) }

// check lets the trial go on after a failure, since check itself may be what is wrong.
func (d *deployment) check() {
	if out, err := d.output("./app", "check"); err != nil {
		d.outcome = fails
		d.note("./app check: %v\n%s", err, out)
	}
}

// replicate runs the jobs, and then has both the oracle and verify compare the two sides.
func (d *deployment) replicate() {
	d.app("run --once")
	judge, err := oracle.Load(filepath.Join(d.dir, "schemas", "ccdgen.yaml"))
	d.endOn(err, notTried, "loading the oracle")
	_, err = d.connect(d.ctx)
	d.endOn(err, notTried, "a connection")
	d.endOn(judge.Check(d.ctx, d.mysql, oracle.Site{ID: "S1", Group: "store", DB: d.db}), fails, "comparing the site with MySQL")
	d.app("verify --settle 0s")
}

func (d *deployment) inMySQL(query string, args ...any) string {
	rows, err := resultOf(d.mysql.QueryContext(d.ctx, query, args...))
	d.endOn(err, fails, query)
	return rows
}
