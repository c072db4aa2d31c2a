//go:build db2 && linux

package driver

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/pgsite"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

// The build tags of the probe's three forms.
const (
	wrappedProbe = "db2"
	bareProbe    = "bare"
	plainProbe   = ""
)

func buildProbe(t *testing.T, tags, path string) string {
	t.Helper()
	if out, err := exec.Command("go", "build", "-tags", tags, "-o", path, "./testdata/probe").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return path
}

// output runs a command, and returns all it printed whatever its exit status.
func output(t *testing.T, env []string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestTraceInTheArguments(t *testing.T) {
	site := newSite(t)
	dir := t.TempDir()
	trap, probe := buildProbe(t, bareProbe, filepath.Join(dir, "a")), buildProbe(t, wrappedProbe, filepath.Join(dir, "b"))
	args := []string{site.DSN(), "SELECT 1" + dummy, "traceability.yaml"}
	equal(t, "trap prints the password", strings.Contains(output(t, nil, slices.Concat([]string{trap, bare}, args)...), pgsite.Password), true)
	equal(t, "wrapper", output(t, nil, slices.Concat([]string{probe, wrapped}, args)...), "1\ntraceability.yaml\n")

	renamed := filepath.Join(dir, "backtrace")
	rig.Must(t, os.Link(probe, renamed))
	equal(t, "in the program's name", output(t, nil, renamed, wrapped, args[0], args[1]), "1\n")

	file := filepath.Join(dir, "precious")
	for program, wantKept := range map[string]bool{trap: false, probe: true} {
		rig.Must(t, os.WriteFile(file, []byte("kept"), 0o600))
		output(t, nil, program, "-trace", file, "x")
		got, err := os.ReadFile(file)
		rig.Must(t, err)
		equal(t, "the file after -trace is kept", string(got) == "kept", wantKept)
	}
}

// PostgreSQL has no dirty reads, so this shows only what is asked for: unixODBC's
// log tells what connection string it was given.
func TestReadUncommittedDefault(t *testing.T) {
	site := newSite(t)
	probe := buildProbe(t, wrappedProbe, filepath.Join(t.TempDir(), "probe"))
	const read = "SELECT COUNT(*) FROM CCDLIB.ITEM AS C FOR READ ONLY WITH CS WAIT FOR OUTCOME"
	logged := func(driver, dsn string) string {
		// unixODBC cuts a long path.
		dir, err := os.MkdirTemp("", "odbc")
		rig.Must(t, err)
		defer func() { rig.Must(t, os.RemoveAll(dir)) }()
		drivers, err := os.ReadFile("/etc/odbcinst.ini")
		rig.Must(t, err)
		log := filepath.Join(dir, "log")
		rig.Must(t, os.WriteFile(filepath.Join(dir, "odbcinst.ini"), append(drivers, "\n[ODBC]\nTrace=Yes\nTraceFile="+log+"\n"...), 0o600))
		equal(t, "result", output(t, []string{"ODBCSYSINI=" + dir}, probe, driver, dsn, read), "0\n")
		text, err := os.ReadFile(log)
		rig.Must(t, err)
		return string(text)
	}
	equal(t, "trap sets a level", strings.Contains(logged(bare, site.DSN()), "CMT="), false)
	equal(t, "wrapper sets CS", strings.Contains(logged(wrapped, site.DSN()), "CMT=1;XDYNAMIC=0;"), true)
	equal(t, "wrapper overrides the user", strings.Contains(logged(wrapped, "CommitMode=0;"+site.DSN()), "CMT="), false)
	equal(t, "the statement's own level arrives", slices.ContainsFunc(site.Statements(), func(s string) bool {
		return strings.Contains(s, "WITH CS WAIT FOR OUTCOME")
	}), true)
}

func TestPlainBuildGivesTheRemedy(t *testing.T) {
	t.Setenv("CGO_ENABLED", "0")
	out := output(t, nil, buildProbe(t, plainProbe, filepath.Join(t.TempDir(), "probe")), wrapped, "PWD=secret", "")
	if !strings.Contains(out, "make build-odbc") || strings.Contains(out, "secret") {
		t.Errorf("got %q", out)
	}
}

// A user's module builds with three lines of Makefile, also when it is vendored.
func TestMakeInAUsersModule(t *testing.T) {
	root := rig.Path()
	dir := t.TempDir()
	rig.Must(t, os.CopyFS(dir, os.DirFS("testdata/probe")))
	rig.Must(t, os.Remove(filepath.Join(dir, "bare.go")))
	sums, err := os.ReadFile(filepath.Join(root, "go.sum"))
	rig.Must(t, err)
	ours, err := os.ReadFile(filepath.Join(root, "go.mod"))
	rig.Must(t, err)
	_, requirements, _ := strings.Cut(string(ours), "\nrequire ")
	for name, text := range map[string]string{
		"go.sum": string(sums),
		"go.mod": "module shop\n\ngo 1.26.0\n\nrequire github.com/ccdgen/ccdgen v0.0.0\n\nreplace github.com/ccdgen/ccdgen => " + root +
			"\n\nrequire " + requirements,
		"Makefile": "DB2_MAIN := .\nDB2_OUT := app\n" +
			"include $(shell go list -f '{{.Dir}}' github.com/ccdgen/ccdgen/runtime/ibmi/db2)/db2.mk\n",
	} {
		rig.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	clean := []string{"CGO_CFLAGS=", "CGO_LDFLAGS=", "IBM_DB_HOME=", "MAKEFLAGS=", "GOFLAGS="}
	log := output(t, clean, "go", "-C", dir, "mod", "vendor") + output(t, clean, "make", "-C", dir, "build-odbc")
	for _, built := range []string{"vendor/github.com/ccdgen/ccdgen/runtime/ibmi/db2/db2.mk", "app"} {
		if _, err := os.Stat(filepath.Join(dir, built)); err != nil {
			t.Fatalf("%v\n%s", err, log)
		}
	}
	equal(t, "result", output(t, nil, filepath.Join(dir, "app"), wrapped, newSite(t).DSN(), "SELECT 1"+dummy), "1\n")
	if out := output(t, clean, "make", "-C", dir, "build-clidriver"); !strings.Contains(out, "needs IBM_DB_HOME") {
		t.Errorf("build-clidriver without clidriver said %q", out)
	}
}
