package guest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures"
	circles "github.com/ccdgen/ccdgen/cmd/internal/e2e/fixtures/circles/generated/deleting"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// refusedUntil has a run say why a change cannot be written. Once the DBA has undone
// the cause, the change must arrive, and no row may have been rejected.
func (s *stock) refusedUntil(cause, undo string) {
	s.T.Helper()
	s.App(1, "run --once", cause)
	s.DB.Script(s.T, undo)
	s.App(0, "run --once")
	s.Want("SELECT COUNT(*) FROM ccdgen_reject", "0")
	s.Equal()
}

func TestTheStateOfAnAccountIsNamed(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		s := newStock(t, db, "identity", 1)
		s.Settings += "on_bad_row: reject\n"
		for _, c := range []struct{ clause, cause, undo string }{
			{"ACCOUNT LOCK", "the MySQL account is locked", "ACCOUNT UNLOCK"},
			{"WITH MAX_QUERIES_PER_HOUR 1", "has reached its limit", "WITH MAX_QUERIES_PER_HOUR 0"},
		} {
			s.SQL("UPDATE ITEM SET QTY = QTY + 1")
			s.alterAccount(c.clause)
			s.App(1, "check", c.cause)
			s.refusedUntil(c.cause, "ALTER USER "+db.Name+" "+c.undo)
		}
		s.alterAccount("WITH MAX_USER_CONNECTIONS 20")
		s.Says(0, "check", "max_user_connections is 20, and a process may open 35 sessions")
		s.alterAccount("PASSWORD EXPIRE")
		s.Says(1, "check", "password has expired")
	})
}

func TestTheStateOfAServerIsNamed(t *testing.T) {
	t.Parallel()
	db, _ := rig.Private(t, server.MySQL, server.Logged("--innodb-file-per-table=0", "--sql-require-primary-key=ON"))
	s := newStock(t, db, "identity", 1)
	s.Settings += "on_bad_row: reject\n"
	for _, c := range []struct{ setting, cause, undo string }{
		{"offline_mode = ON", "MySQL is in offline mode", "offline_mode = OFF"},
		{"binlog_format = STATEMENT", "binlog_format is STATEMENT", "binlog_format = ROW"},
		{"transaction_read_only = ON", "transaction_read_only is ON|MySQL is read-only", "transaction_read_only = OFF"},
	} {
		s.SQL("UPDATE ITEM SET QTY = QTY + 1")
		db.Script(t, "SET GLOBAL "+c.setting)
		s.App(1, "check", c.cause)
		s.refusedUntil(c.cause, "SET GLOBAL "+c.undo)
	}

	db.Script(t, "SET GLOBAL max_binlog_cache_size = 4096, GLOBAL binlog_error_action = IGNORE_ERROR")
	s.Says(0, "check", "max_binlog_cache_size is 4096", "binlog_error_action is IGNORE_ERROR")
	db.Script(t, "SET GLOBAL max_binlog_cache_size = DEFAULT")

	// Writes wait behind a backup's lock as they do for room on a full disk.
	s.Settings += "timeout: 1s\n"
	backup := s.shopBegins("FLUSH TABLES WITH READ LOCK")
	written := make(chan error)
	go func() { written <- server.RunScript(t.Context(), db.Target, "UPDATE item SET qty = qty") }()
	s.Await("check to see the write hang", func() bool {
		check := s.Start(t.Context(), "check")
		return check.Wait() == 1 && strings.Contains(check.Output(), "writes hang")
	})
	backup.does("UNLOCK TABLES")
	s.Must(<-written)
}

func TestAFullTableIsNamedAndNoRowIsRejected(t *testing.T) {
	t.Parallel()
	db, _ := rig.Private(t, server.MySQL, server.Options{Flags: []string{"--innodb-file-per-table=0", "--innodb-data-file-path=ibdata1:12M:autoextend:max:13M"}})
	s := newStock(t, db, "identity", 1)
	s.Settings += "on_bad_row: reject\n"
	s.Says(0, "check", "a tablespace that innodb_data_file_path limits")
	db.Script(t, "CREATE TABLE filler (id INT AUTO_INCREMENT PRIMARY KEY, note TEXT)")
	for full := error(nil); full == nil; {
		_, full = db.Exec("INSERT INTO filler (note) VALUES (REPEAT('x', 60000))")
	}
	var rows []string
	for id := range 20000 {
		rows = append(rows, fmt.Sprintf("('B', %d, 0)", id))
	}
	s.SQL("INSERT INTO BIN VALUES " + strings.Join(rows, ", "))
	s.refusedUntil("a MySQL table is full", "DROP TABLE filler")
}

func TestACounterThatRunsOutIsNamed(t *testing.T) {
	t.Parallel()
	rig.Each(t, func(t *testing.T, db *rig.Database) {
		project := fixtures.Project("circles", circles.Project(circles.Hooks{}))
		rig.Must(t, db.CreateOwnTables(t.Context(), project.Dir))
		r := rig.Deployed(t, project, db)
		r.App(0, "load")
		db.Script(t, "ALTER TABLE dept AUTO_INCREMENT = 2147483646")
		add := func(code string) { r.SQL("INSERT INTO DEPT (CODE) VALUES (" + code + ")") }
		add("1")
		r.App(0, "run --once")
		r.Says(0, "check", "dept.id is at 2147483646 of 2147483647")
		add("2")
		r.App(0, "run --once")
		r.Says(1, "check", "dept.id has run out of numbers")
		add("3")
		r.Says(1, "run --once", "run out of numbers")
		r.Want("SELECT code FROM dept ORDER BY id", "1, 2")
	})
}

func TestAnOldServerIsRefusedByName(t *testing.T) {
	t.Parallel()
	s := newStock(t, rig.AnyMySQL(t), "identity", 1)
	link, target := s.DB.Proxy(t)
	s.Target = target
	for version, name := range map[string]string{"5.7.44-log": "MySQL 5.7.44", "10.5.27-MariaDB-ubu2004": "MariaDB 10.5.27"} {
		link.SetRule(func(text string) proxy.Action {
			if !strings.Contains(text, "VERSION()") {
				return proxy.Action{}
			}
			return proxy.Action{Instead: strings.Replace(text, "VERSION()", "'"+version+"'", 1)}
		})
		for _, command := range []string{"check", "setup", "status", "run", "run --once", "load", "verify"} {
			s.Says(1, command, "the server is "+name+", and ccdgen needs MySQL 8.0 or MariaDB 10.6")
		}
	}
}
