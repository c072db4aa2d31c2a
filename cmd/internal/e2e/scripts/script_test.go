package scripts

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ccdgen/ccdgen/cmd/internal/cli"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator/ddl"
)

// refusingDriver stands for an IBM i that refuses the password in the way that
// makes database/sql try again. It notes each attempt in a file.
type refusingDriver struct{}

func (refusingDriver) Open(string) (driver.Conn, error) {
	before, _ := os.ReadFile("attempts")
	return nil, errors.Join(driver.ErrBadConn, os.WriteFile("attempts", append(before, "sign-on\n"...), 0o666))
}

func TestMain(m *testing.M) {
	sql.Register("ccddb2", refusingDriver{})
	testscript.Main(m, map[string]func(){"ccdgen": cli.Main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("CHECKOUT", rig.Path())
			return nil
		},
		Condition: func(name string) (bool, error) {
			_, err := server.Find(server.Flavor(name))
			return err == nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status,
			"crlf":   crlf,
			"site":   createSite,
			// command SITE CL runs a command at a site, and password SITE TEXT has it demand one.
			"command": atSite(func(s *site.Site, command string) error { return s.Command(t.Context(), command) }),
			"password": atSite(func(s *site.Site, text string) error {
				return s.SetFaults(t.Context(), site.Faults{Password: text})
			}),
			// mysql FILE runs a file, and mysql-alters the SQL that the last summary printed.
			"mysql": func(ts *testscript.TestScript, _ bool, args []string) { runMySQL(t, ts, ts.ReadFile(args[0])) },
			"mysql-alters": func(ts *testscript.TestScript, _ bool, _ []string) {
				_, alters, _ := strings.Cut(ts.ReadFile("stdout"), "\n--")
				runMySQL(t, ts, "--"+alters)
			},
		},
	})
}

func atSite(do func(s *site.Site, arg string) error) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		s, err := site.Open(ts.MkAbs(args[0]))
		ts.Check(err)
		ts.Check(errors.Join(do(s, args[1]), s.Close()))
	}
}

// status N COMMAND... runs a command that must exit with N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// crlf FILE... gives files the line ends of a Windows checkout.
func crlf(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args {
		text := strings.ReplaceAll(ts.ReadFile(name), "\n", "\r\n")
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o666))
	}
}

// site FILE DDL creates a simulated site.
func createSite(ts *testscript.TestScript, _ bool, args []string) {
	tables, _, err := ddl.Read(site.DefaultLibrary, ts.MkAbs(args[1]))
	ts.Check(err)
	s, err := site.Create(ts.MkAbs(args[0]), tables)
	ts.Check(err)
	ts.Check(s.Close())
}

// runMySQL runs SQL in the script's own database, which ccdgen reaches by $MYSQL_DSN.
func runMySQL(t *testing.T, ts *testscript.TestScript, script string) {
	if ts.Getenv("MYSQL_DSN") == "" {
		db := rig.MySQL(t)
		ts.Setenv("MYSQL_DSN", db.Target)
		ts.Setenv("DBA_DSN", db.DSN)
	}
	ts.Check(server.RunScript(t.Context(), ts.Getenv("DBA_DSN"), script))
}
