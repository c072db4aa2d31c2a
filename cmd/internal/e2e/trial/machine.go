package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	_ "github.com/ccdgen/ccdgen/runtime/ibmi/db2"
	_ "github.com/ccdgen/ccdgen/runtime/sim"
)

const (
	db2Driver = "ccddb2"
	simDriver = "ccdsim"
	dummy     = " FROM SYSIBM.SYSDUMMY1"
)

// machine is the site under trial, and what all trials share.
type machine struct {
	driver, dsn string
	// source is the site's address in deploy.yaml.
	source        string
	library, user string
	// prefix starts the name of every object that is made.
	prefix          string
	files, journals int
	journalInterval time.Duration
	secrets         secrets
	workshop        workshop
}

var libraryName = regexp.MustCompile(`^[A-Z#$@][A-Z0-9_#$@]{0,9}$`)

func newMachine(address, library string) (*machine, error) {
	m := &machine{library: strings.ToUpper(strings.TrimSpace(library)), prefix: "CG" + rand.Text()[:3]}
	if address == "" || !libraryName.MatchString(m.library) {
		return nil, errors.New("set IBMI_DSN to a connection string, and IBMI_LIBRARY to the system name of a library that the profile owns")
	}
	m.driver = db2Driver
	m.dsn = strings.TrimPrefix(address, "db2:")
	m.source = "db2:" + m.dsn
	if path, simulated := strings.CutPrefix(address, "sim:"); simulated {
		if !filepath.IsAbs(path) {
			return nil, errors.New("a sim: address needs its whole path")
		}
		m.driver, m.dsn, m.source = simDriver, path, address
	}
	m.secrets.add(m.library, "LIBRARY")
	m.secrets.addAddress(m.dsn)
	m.secrets.addThisComputer()
	return m, nil
}

func (m *machine) client() string {
	switch {
	case m.driver == simDriver:
		return "the simulator"
	case os.Getenv("IBM_DB_HOME") != "":
		return "go_ibm_db with clidriver"
	}
	return "go_ibm_db with ODBC"
}

// introduce signs on, learns the names that the report must not show, and gives the release.
func (m *machine) introduce(ctx context.Context) (release string, err error) {
	s := &session{machine: m}
	defer s.close()
	if _, err := s.connect(ctx); err != nil {
		return "", err
	}
	// A machine that cannot answer one of these is still worth trying.
	ask := func(query string) string {
		answer, _ := s.query(ctx, query)
		return answer
	}
	m.user = ask("SELECT SESSION_USER" + dummy)
	m.secrets.add(m.user, "USER")
	m.secrets.add(ask("SELECT CURRENT SERVER"+dummy), "HOST")
	m.secrets.add(ask("SELECT HOST_NAME FROM SYSIBMADM.ENV_SYS_INFO"), "HOST")
	return ask("SELECT TRIM(OS_VERSION) || '.' || TRIM(OS_RELEASE) FROM SYSIBMADM.ENV_SYS_INFO"), nil
}

// fileName gives a name that leaves room for the suffix of a trigger.
func (m *machine) fileName() string {
	m.files++
	return fmt.Sprintf("%s%02d", m.prefix, m.files)
}

// journalName gives six characters, to which a receiver's name adds four digits.
func (m *machine) journalName() string {
	m.journals++
	return m.prefix + string(rune('A'+m.journals-1))
}

// session is one job on the machine. It takes a new one after each error, since SQL0443 can spoil a connection.
type session struct {
	*machine
	db   *sql.DB
	conn *sql.Conn
}

func (s *session) connect(ctx context.Context) (conn *sql.Conn, err error) {
	if s.conn != nil {
		return s.conn, nil
	}
	if s.db, err = sql.Open(s.driver, s.dsn); err != nil {
		return nil, err
	}
	s.conn, err = s.db.Conn(ctx)
	return s.conn, s.closeOn(err)
}

// close has nothing to report: the job ends either way.
func (s *session) close() {
	if s.conn != nil {
		_ = s.conn.Close()
	}
	if s.db != nil {
		_ = s.db.Close()
	}
	s.db, s.conn = nil, nil
}

func (s *session) closeOn(err error) error {
	if err != nil {
		s.close()
	}
	return err
}

var changesRows = regexp.MustCompile(`^(INSERT|UPDATE|DELETE) `)

// exec changes rows outside commitment control, since the library may journal nothing.
func (s *session) exec(ctx context.Context, statement string, args ...any) error {
	conn, err := s.connect(ctx)
	if err != nil {
		return err
	}
	if changesRows.MatchString(statement) {
		statement += " WITH NC"
	}
	_, err = conn.ExecContext(ctx, statement, args...)
	return s.closeOn(err)
}

func (s *session) query(ctx context.Context, query string, args ...any) (string, error) {
	conn, err := s.connect(ctx)
	if err != nil {
		return "", err
	}
	result, err := resultOf(conn.QueryContext(ctx, query, args...))
	return result, s.closeOn(err)
}

// resultOf gives rows with a blank between them and | between their values, which lose their pad.
func resultOf(rows *sql.Rows, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer func() { _ = rows.Close() }() // rows.Err has the error
	names, err := rows.Columns()
	if err != nil {
		return "", err
	}
	values := make([]sql.NullString, len(names))
	targets := make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	var lines []string
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return "", err
		}
		cells := make([]string, len(values))
		for i, v := range values {
			cells[i] = "NULL"
			if v.Valid {
				cells[i] = strings.TrimRight(v.String, " ")
			}
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return strings.Join(lines, " "), rows.Err()
}

// cl gives the statement that runs a CL command.
func cl(format string, args ...any) string {
	return "CALL QSYS2.QCMDEXC(" + literal(fmt.Sprintf(format, args...)) + ")"
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// db2Error is what both drivers return.
type db2Error interface {
	error
	SQLState() string
	SQLCode() int
}

func stateOf(err error) string {
	if e, ok := errors.AsType[db2Error](err); ok {
		return e.SQLState()
	}
	return ""
}
