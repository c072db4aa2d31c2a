package rig

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// Flavors are the makes of server that the tests run on.
var Flavors = []server.Flavor{server.MySQL, server.MariaDB}

// SharedOptions are those of the servers that tests share. One file for all tables makes DDL cheap.
var SharedOptions = server.Options{Flags: []string{"--innodb-file-per-table=0"}}

// SharedVariable names the variable in which the command share gives every
// test binary the DSN of one running server.
func SharedVariable(flavor server.Flavor) string {
	return "CCDGEN_TEST_" + strings.ToUpper(string(flavor))
}

var shared = map[server.Flavor]*Server{
	server.MySQL:   {Flavor: server.MySQL, Options: SharedOptions, dsn: os.Getenv(SharedVariable(server.MySQL))},
	server.MySQL80: {Flavor: server.MySQL80, Options: SharedOptions, dsn: os.Getenv(SharedVariable(server.MySQL80))},
	server.MariaDB: {Flavor: server.MariaDB, Options: SharedOptions, dsn: os.Getenv(SharedVariable(server.MariaDB))},
}

var databases atomic.Int64

// Server starts when a test first asks it for a database. It ends with the test binary at the latest.
type Server struct {
	Flavor  server.Flavor
	Options server.Options

	once            sync.Once
	dsn             string
	running         *server.Server
	missing, failed error
}

func (s *Server) start() {
	if s.dsn != "" {
		return
	}
	var program server.Program
	if program, s.missing = server.Find(s.Flavor); s.missing != nil {
		return
	}
	if s.running, s.failed = server.Start(context.Background(), program, s.Options); s.failed == nil {
		s.dsn = s.running.DSN("")
	}
}

// Create makes an empty database, which the caller closes. It skips the test if the flavor is not installed.
func (s *Server) Create(t testing.TB) *Database {
	t.Helper()
	s.once.Do(s.start)
	if s.missing != nil {
		t.Skip(s.missing)
	}
	Must(t, s.failed)
	db, err := CreateDatabase(t.Context(), s.dsn, fmt.Sprintf("test%dx%d", os.Getpid(), databases.Add(1)))
	Must(t, err)
	return db
}

// Close ends the server, if it was started.
func (s *Server) Close() error {
	if s.running == nil {
		return nil
	}
	return s.running.Close()
}

// Shared makes a database that lasts as long as the test, on a server that the
// test must not stop or reconfigure.
func Shared(t testing.TB, flavor server.Flavor) *Database {
	t.Helper()
	db := shared[flavor].Create(t)
	t.Cleanup(func() {
		_ = db.Close()
		// A transaction that the test left open must fail the test, not hang it.
		drop := "SET lock_wait_timeout = 20; DROP DATABASE IF EXISTS " + db.Name + "; DROP USER IF EXISTS " + db.Name
		if err := server.RunScript(context.Background(), shared[flavor].dsn, drop); err != nil {
			t.Errorf("drop the test's database: %v", err)
		}
	})
	return db
}

// MySQL is a Shared database on MySQL.
func MySQL(t testing.TB) *Database {
	t.Helper()
	return Shared(t, server.MySQL)
}

// MySQL80 is a Shared database on MySQL 8.0. Few suites need one, so each starts its own when it first asks.
func MySQL80(t testing.TB) *Database {
	t.Helper()
	return Shared(t, server.MySQL80)
}

var firstInstalled = sync.OnceValues(func() (server.Program, error) { return server.Find(Flavors...) })

// AnyProgram is MySQL's server program, or else MariaDB's. It skips the test if neither is installed.
func AnyProgram(t testing.TB) server.Program {
	t.Helper()
	program, err := firstInstalled()
	if err != nil {
		t.Skip(err)
	}
	return program
}

// AnyMySQL is a Shared database on MySQL, or else on MariaDB.
func AnyMySQL(t testing.TB) *Database {
	t.Helper()
	return Shared(t, AnyProgram(t).Flavor)
}

// Each runs test as a subtest for MySQL and for MariaDB, each with a Shared database.
func Each(t *testing.T, test func(t *testing.T, db *Database)) {
	t.Helper()
	for _, flavor := range Flavors {
		t.Run(string(flavor), func(t *testing.T) { test(t, Shared(t, flavor)) })
	}
}

// Private makes a database on a server of the test's own, to stop, kill or give flags.
func Private(t testing.TB, flavor server.Flavor, options server.Options) (*Database, *server.Server) {
	t.Helper()
	s := &Server{Flavor: flavor, Options: options}
	t.Cleanup(func() { Must(t, s.Close()) })
	db := s.Create(t)
	t.Cleanup(func() { _ = db.Close() })
	return db, s.running
}

// On gives the database as a replica of its server has it, until the test ends.
func (d *Database) On(t testing.TB, replica *server.Server) *Database {
	t.Helper()
	there := &Database{Name: d.Name, DSN: replica.DSN(d.Name), Addr: replica.Addr()}
	var err error
	there.DB, err = sql.Open("mysql", there.DSN)
	Must(t, err)
	t.Cleanup(func() { _ = there.Close() })
	return there
}
