package main

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestCreateAndExec(t *testing.T) {
	db := filepath.Join(t.TempDir(), "sites", "w.db")
	for _, c := range []struct {
		args, script string
		status       int
		output       string // all of standard output, or a part of standard error
	}{
		{"exec SITE", "", 2, "no such file"},
		{"create SITE", "", 2, "--project"},
		{"create SITE --project ../..", "", 2, "warehouse"},
		{"create SITE --colour", "", 2, "colour"},
		{"create SITE --project ../.. --group warehouse", "", 0, ""},
		{"create --group warehouse --project ../.. SITE", "", 2, "already exists"},
		{"exec SITE", "\uFEFF-- it's; a note\r\ncreate table applib/t (long_name for column s char(5), n dec(31, 2) not null);\r\n" +
			"Insert Into t (S) values ('a;\tb'), (default); /* ; */ commit;\r\nselect long_name, n from T order by 1", 0, "a;\\tb\t0.00\nNULL\t0.00\n"},
		{"exec SITE --no-capture", "delete from t;\n\ninsert into t values ('too long', 1); drop table t", 1, "line 3: SQL0404 (SQLSTATE 22001): column LONG_NAME"},
		{"exec SITE", "select count(*) from t", 0, "0\n"},
		{"exec SITE --job nightly", "begin; insert into t values ('a', 1)", 0, ""},
		{"exec SITE", "delete from t", 1, "SQL0913"},
		{"exec SITE --job NIGHTLY", "rollback; select count(*) from t", 0, "0\n"},
		{"exec SITE --job a/b", "", 2, "--job"},
		{"create SITE --project ../.. --release V7R4", "", 2, "--release"},
		{"exec SITE", "select 'open from t", 1, "not closed"},
		{"exec SITE", "values 'caf\xe9'", 1, "not UTF-8"},
		{"exec SITE script.sql", "", 2, "standard input"},
		{"workload SITE", "", 2, "--project"},
		{"workload SITE --project ../.. --changes 1", "", 0, "1 inserts, 0 updates, 0 key updates, 0 deletes\n"},
		{"bogus", "", 2, "unknown command"},
	} {
		args := strings.Fields("ccdsim " + c.args)
		for i := range args {
			args[i] = strings.Replace(args[i], "SITE", db, 1)
		}
		var stdout, stderr strings.Builder
		status := run(t.Context(), args, strings.NewReader(c.script), &stdout, &stderr)
		if status != c.status || status == 0 && stdout.String() != c.output || status != 0 && !strings.Contains(stderr.String(), c.output) {
			t.Errorf("%s: status %d, output %q, errors %q; want %d and %q", c.args, status, &stdout, &stderr, c.status, c.output)
		}
	}
}

func TestCreateTakesSeveralDDLFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, table := range []string{"A", "B"} {
		if err := os.WriteFile(table+".sql", []byte("CREATE TABLE "+table+" (ID INT);"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range []string{"create 1.db --ddl A.sql B.sql", "create --ddl A.sql B.sql 2.db", "exec 1.db", "exec 2.db"} {
		var out strings.Builder
		script := strings.NewReader("SELECT * FROM A; SELECT * FROM B")
		if status := run(t.Context(), strings.Fields("ccdsim "+args), script, &out, &out); status != 0 {
			t.Errorf("%s: status %d: %s", args, status, &out)
		}
	}
}

func TestAFaultLastsUntilItIsCleared(t *testing.T) {
	t.Chdir(t.TempDir())
	command := func(want int, args string) {
		t.Helper()
		var out strings.Builder
		if status := run(t.Context(), strings.Fields("ccdsim "+args), nil, &out, &out); status != want {
			t.Fatalf("%s: status %d: %s", args, status, &out)
		}
	}
	if err := os.WriteFile("a.sql", []byte("CREATE TABLE A (ID INT);"), 0o600); err != nil {
		t.Fatal(err)
	}
	command(0, "create 1.db --ddl a.sql")
	signOn := func(patience time.Duration) error {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		db, err := sql.Open("ccdsim", "1.db")
		if err != nil {
			return err
		}
		return errors.Join(db.PingContext(ctx), db.Close())
	}
	for _, args := range []string{"1.db", "--down", "1.db --down --hang", "1.db --slow -1s", "1.db 2.db --down"} {
		command(2, "fault "+args)
	}
	if err := signOn(time.Minute); err != nil {
		t.Errorf("a command that was refused has set a fault: %v", err)
	}
	for flag, want := range map[string]string{"--down": "is down", "--hang": "deadline", "--slow 1h": "deadline"} {
		command(0, "fault 1.db "+flag)
		patience := map[string]time.Duration{"is down": time.Minute, "deadline": 100 * time.Millisecond}[want]
		if err := signOn(patience); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", flag, err)
		}
		command(0, "fault 1.db --clear")
		if err := signOn(time.Minute); err != nil {
			t.Errorf("after %s: %v", flag, err)
		}
	}
}
