package server

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/go-sql-driver/mysql"
)

// Options sets up a server.
type Options struct {
	// Durable gives production settings: a flush at each commit and a binary
	// log. Without it commits survive Kill but not a power cut.
	Durable bool
	// Flags follow the package's own on the command line, and so override them.
	Flags []string
}

// Server is a private server. Stop, Kill, Restart and Close must not overlap.
type Server struct {
	Program Program

	options     Options
	dir         string
	port        int
	password    string
	process     *Process
	cancelSweep func()
}

const (
	user         = "ccdgen"
	startTimeout = 2 * time.Minute
)

var errPortTaken = errors.New("the port is taken")

// Start starts an empty server and waits until it answers.
func Start(ctx context.Context, p Program, options Options) (*Server, error) {
	blank, err := blankDataDir(ctx, p)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "ccdgen-server-")
	if err != nil {
		return nil, err
	}
	s := &Server{Program: p, options: options, dir: dir, password: rand.Text()}
	if err := s.firstStart(ctx, blank); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) firstStart(ctx context.Context, blank string) (err error) {
	if s.cancelSweep, err = sweepOnExit(s.dir); err != nil {
		return err
	}
	if err := os.CopyFS(s.path("data"), os.DirFS(blank)); err != nil {
		return err
	}
	if err := os.Mkdir(s.TempDir(), 0o700); err != nil {
		return err
	}
	// Other users of the machine can reach the port, so its one account has a password.
	account := "'" + user + "'@'127.0.0.1'"
	script := "SET sql_log_bin = 0;\n" +
		"CREATE USER IF NOT EXISTS " + account + " IDENTIFIED BY '" + s.password + "';\n" +
		"GRANT ALL ON *.* TO " + account + " WITH GRANT OPTION;\n"
	if s.Program.Flavor == MariaDB {
		script += "DROP USER IF EXISTS 'root'@'127.0.0.1', 'root'@'::1';\n"
	}
	if err := os.WriteFile(s.path("init.sql"), []byte(script), 0o600); err != nil {
		return err
	}
	// A free port may be taken before the server binds it.
	for range 3 {
		if s.port, err = freePort(); err != nil {
			return err
		}
		if err = s.Restart(ctx); !errors.Is(err, errPortTaken) {
			break
		}
	}
	return err
}

func freePort() (int, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return l.Addr().(*net.TCPAddr).Port, l.Close()
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Server) flags() []string {
	flags := append([]string{
		"--no-defaults", "--datadir=" + s.path("data"), "--tmpdir=" + s.dir,
		"--socket=" + s.path("socket"), "--pid-file=" + s.path("pid"), "--init-file=" + s.path("init.sql"),
		"--secure-file-priv=" + s.dir, "--bind-address=127.0.0.1", "--port=" + strconv.Itoa(s.port),
		"--skip-name-resolve", "--max-connections=1000", "--max-connect-errors=4294967295",
		"--character-set-server=utf8mb4", "--local-infile=ON", "--server-id=" + strconv.Itoa(s.port),
	}, userFlags()...)
	if s.options.Durable {
		flags = append(flags, "--log-bin=binlog", "--sync-binlog=1", "--binlog-format=ROW")
	} else {
		flags = append(flags, "--skip-log-bin", "--innodb-flush-log-at-trx-commit=2", "--innodb-flush-method=nosync",
			"--innodb-doublewrite=0", "--performance-schema=OFF", "--innodb-sync-spin-loops=0")
	}
	switch {
	case s.Program.Flavor == MySQL && s.options.Durable:
		flags = append(flags, "--mysqlx=OFF")
	case s.Program.Flavor == MySQL:
		// Handing the log to threads of its own only pays on many cores.
		flags = append(flags, "--mysqlx=OFF", "--innodb-log-writer-threads=OFF")
	case s.options.Durable:
		flags = append(flags, "--innodb-log-file-size=96M")
	default:
		flags = append(flags, "--innodb-log-file-size=32M", "--debug-no-sync")
	}
	return append(flags, s.options.Flags...)
}

// Restart starts the server again on the same port and data, after a Stop if it is running.
func (s *Server) Restart(ctx context.Context) error {
	s.Stop()
	log, err := os.Create(s.path("log"))
	if err != nil {
		return err
	}
	cmd := exec.Command(s.Program.Path, s.flags()...)
	cmd.Stdout, cmd.Stderr = log, log
	p, err := Spawn(cmd)
	_ = log.Close()
	if err != nil {
		return fmt.Errorf("start %s: %w", s.Program, err)
	}
	s.process = p
	if err := s.await(ctx); err != nil {
		s.Kill()
		text, _ := os.ReadFile(s.path("log"))
		// Whoever had the port may have let it go by now.
		if bytes.Contains(text, []byte("Bind on TCP/IP port")) {
			err = errPortTaken
		}
		return fmt.Errorf("start %s: %w\n%s", s.Program, err, text)
	}
	return nil
}

func (s *Server) await(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	config := s.config("")
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	for {
		conn, err := connector.Connect(ctx)
		if err == nil {
			return conn.Close()
		}
		select {
		case <-s.process.done:
			return errors.New("the server exited")
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// Stop shuts the server down cleanly and keeps its data.
func (s *Server) Stop() { s.end(syscall.SIGTERM) }

// Kill ends the server as a crash would and keeps its data.
func (s *Server) Kill() { s.end(syscall.SIGKILL) }

// Freeze has the server hang, with its connections open, until Kill.
func (s *Server) Freeze() error { return s.process.cmd.Process.Signal(syscall.SIGSTOP) }

func (s *Server) end(signal syscall.Signal) {
	if s.process != nil {
		_ = s.process.End(signal)
		s.process = nil
	}
}

// Close ends the server and removes its data.
func (s *Server) Close() error {
	s.Kill()
	if s.cancelSweep != nil {
		defer s.cancelSweep()
		s.cancelSweep = nil
	}
	return os.RemoveAll(s.dir)
}

// Addr is the server's host and port.
func (s *Server) Addr() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(s.port)) }

// DSN is a go-sql-driver address with every privilege. The database may be empty.
func (s *Server) DSN(database string) string { return s.config(database).FormatDSN() }

func (s *Server) config(database string) *mysql.Config {
	config := mysql.NewConfig()
	config.User, config.Passwd = user, s.password
	config.Net, config.Addr, config.DBName = "tcp", s.Addr(), database
	return config
}

// CreateDatabase makes an empty database and returns its DSN. The name must need no quotes.
func (s *Server) CreateDatabase(ctx context.Context, name string) (string, error) {
	return s.DSN(name), RunScript(ctx, s.DSN(""), "CREATE DATABASE "+name)
}

// RunScript runs SQL statements that are separated by semicolons, on one connection.
func RunScript(ctx context.Context, dsn, script string) error {
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		return err
	}
	config.MultiStatements = true
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	_, err = db.ExecContext(ctx, script)
	return errors.Join(err, db.Close())
}

// TempDir is a folder for the owner's files. It goes with the server, even if the owner is killed.
func (s *Server) TempDir() string { return s.path("files") }
