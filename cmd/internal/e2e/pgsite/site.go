//go:build linux

package pgsite

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// Capture makes triggers fill a LiveAudit change table from an application
// table: PT for an insert, UB and UP with one timestamp for an update, and DL
// for a delete. Both tables must be among the site's tables. Columns of the same
// name are copied, and an identity column numbers itself.
type Capture struct {
	Library, Table             string
	ChangeLibrary, ChangeTable string
	// The change table's control columns; AUD_TS and AUD_ENTTYP if empty.
	Timestamp, EntryType string
}

// Captures returns the captures of a loaded group's tables.
func Captures(g config.Group) []Capture {
	var list []Capture
	for _, t := range g.Tables {
		c := t.Capture
		capture := Capture{t.Library, t.Name, c.Library, c.Table, c.Timestamp, c.EntryType}
		if !slices.Contains(list, capture) {
			list = append(list, capture)
		}
	}
	return list
}

// Site is one stand-in IBM i. Its change tables act as if they were not
// journaled: changing one over ODBC without WITH NC fails with SQL7008.
type Site struct {
	*proxy
	server   *Server
	database string
}

// NewSite creates a site. Its name, in upper case, is its CURRENT SERVER.
func (s *Server) NewSite(name string, tables []catalog.Table, captures ...Capture) (*Site, error) {
	script, err := schema(tables, captures)
	if err != nil {
		return nil, err
	}
	database := strings.ToLower(name)
	if _, err := s.psql("postgres", "CREATE DATABASE "+quote(database)); err != nil {
		return nil, err
	}
	if _, err := s.psql(database, script); err != nil {
		return nil, err
	}
	p, err := listen("127.0.0.1:" + strconv.Itoa(s.port))
	if err != nil {
		return nil, err
	}
	return &Site{proxy: p, server: s, database: database}, nil
}

// DSN returns the connection string for sql.Open("ccddb2", …). A deployment's
// source is "db2:" and this. Connections may also run Db2 DML on application
// tables, in transactions, which is how a test plays the application.
func (s *Site) DSN() string { return s.dsn(User) }

// ApplicationDSN is DSN for sessions that Sessions and KillSessions leave out.
func (s *Site) ApplicationDSN() string { return s.dsn(applicationUser) }

func (s *Site) dsn(user string) string {
	return fmt.Sprintf("DRIVER={PostgreSQL Unicode};SERVER=127.0.0.1;PORT=%d;DATABASE=%s;UID=%s;PWD=%s;"+
		"SSLMODE=disable;ByteaAsLongVarBinary=1;UnknownSizes=0;TextAsLongVarchar=1;LFConversion=0;CommLog=0",
		s.port(), s.database, user, Password)
}

// Exec runs a script of Db2 queries and DML, without ODBC. It returns the rows
// one a line, with tabs between the values and \N for NULL.
func (s *Site) Exec(script string) (string, error) { return s.ExecNative(rewrite(script)) }

// ExecNative is Exec for PostgreSQL's dialect, in which Db2's upper-case names
// are lower case.
func (s *Site) ExecNative(script string) (string, error) { return s.server.psql(s.database, script) }

func (s *Site) overSessions(aggregate string) (int, error) {
	out, err := s.ExecNative(fmt.Sprintf(
		"SELECT %s FROM pg_stat_activity WHERE usename = '%s' AND datname = current_database()", aggregate, User))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(out)
}

// Sessions counts the ODBC sessions on the server.
func (s *Site) Sessions() (int, error) { return s.overSessions("count(*)") }

// KillSessions ends every ODBC session, as ENDJOB would, and says how many there were.
func (s *Site) KillSessions() (int, error) {
	return s.overSessions("count(pg_terminate_backend(pid, 10000))")
}
