//go:build db2 && linux

package driver

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/pgsite"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/generator/catalog"
	_ "github.com/ccdgen/ccdgen/runtime/ibmi/db2"
)

// The two drivers: go_ibm_db as it is, and our wrapper round it.
const (
	bare    = "go_ibm_db"
	wrapped = "ccddb2"
)

const dummy = " FROM SYSIBM.SYSDUMMY1"

var (
	server *pgsite.Server
	sites  atomic.Int64
)

func TestMain(m *testing.M) {
	var err error
	if server, err = pgsite.Start(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	if err := server.Close(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

var itemColumns = []catalog.Column{
	{Name: "ITEM#", Type: catalog.Char, Length: 4, CCSID: 37},
	{Name: "DESC", Type: catalog.VarChar, Length: 20, CCSID: 1208, Nullable: true},
	{Name: "COST$", Type: catalog.Numeric, Length: 31, Scale: 9, Nullable: true},
	{Name: "BORN", Type: catalog.Date, Nullable: true},
	{Name: "OPENS", Type: catalog.Time, Nullable: true},
	{Name: "SEEN", Type: catalog.Timestamp, Scale: 6, Nullable: true},
	{Name: "RAW", Type: catalog.Char, Length: 2, CCSID: catalog.BitData, Nullable: true},
}

// newSite makes a site with APPLIB.ITEM and its change table CCDLIB.ITEM.
func newSite(t *testing.T) *pgsite.Site {
	t.Helper()
	site, err := server.NewSite(fmt.Sprint("S", sites.Add(1)), []catalog.Table{
		{Library: "APPLIB", Name: "ITEM", Columns: itemColumns, Keys: []catalog.Key{{Kind: catalog.PrimaryKey, Columns: []string{"ITEM#"}}}},
		{Library: "CCDLIB", Name: "ITEM", Columns: append([]catalog.Column{
			{Name: "AUD_SEQ", Type: catalog.BigInt, Identity: true},
			{Name: "AUD_TS", Type: catalog.Timestamp, Scale: 6},
			{Name: "AUD_ENTTYP", Type: catalog.Char, Length: 2, CCSID: 37},
		}, itemColumns...)},
	}, pgsite.Capture{Library: "APPLIB", Table: "ITEM", ChangeLibrary: "CCDLIB", ChangeTable: "ITEM"})
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, site.Close()) })
	return site
}

func open(t *testing.T, driver, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open(driver, dsn)
	rig.Must(t, err)
	t.Cleanup(func() { _ = db.Close() }) // some tests leave the bare driver unable to
	return db
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.300v, want %.300v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// admin runs Db2 SQL without ODBC.
func admin(t *testing.T, site *pgsite.Site, script string) string {
	t.Helper()
	out, err := site.Exec(script)
	rig.Must(t, err)
	return out
}

func native(t *testing.T, site *pgsite.Site, script string) string {
	t.Helper()
	out, err := site.ExecNative(script)
	rig.Must(t, err)
	return out
}

// query returns a result with | between values, a line a row, and <nil> for NULL.
func query(t *testing.T, db *sql.DB, text string, args ...any) string {
	t.Helper()
	rows, err := db.Query(text, args...)
	rig.Must(t, err)
	defer func() { rig.Must(t, rows.Close()) }()
	names, err := rows.Columns()
	rig.Must(t, err)
	var lines []string
	for rows.Next() {
		values, targets := make([]any, len(names)), make([]any, len(names))
		for i := range values {
			targets[i] = &values[i]
		}
		rig.Must(t, rows.Scan(targets...))
		line := make([]string, len(values))
		for i, v := range values {
			if b, ok := v.([]byte); ok {
				v = string(b)
			}
			line[i] = fmt.Sprint(v)
		}
		lines = append(lines, strings.Join(line, "|"))
	}
	rig.Must(t, rows.Err())
	return strings.Join(lines, "\n")
}

func execute(t *testing.T, db *sql.DB, text string, args ...any) int64 {
	t.Helper()
	result, err := db.Exec(text, args...)
	rig.Must(t, err)
	n, err := result.RowsAffected()
	rig.Must(t, err)
	return n
}

// wantState checks an error's SQLSTATE, or its class, and returns its SQLCODE.
func wantState(t *testing.T, err error, prefix string) int {
	t.Helper()
	var e interface {
		SQLState() string
		SQLCode() int
	}
	if !errors.As(err, &e) || !strings.HasPrefix(e.SQLState(), prefix) {
		t.Fatalf("got %v, want SQLSTATE %s", err, prefix)
	}
	return e.SQLCode()
}

// handles reads go_ibm_db's own counts of ODBC handles.
func handles(t *testing.T) (connections, statements int64) {
	stats := reflect.ValueOf(open(t, bare, "").Driver()).Elem()
	return stats.FieldByName("ConnCount").Int(), stats.FieldByName("StmtCount").Int()
}

// newDeployment runs a built program. Its file's name and its time zone are both ones that go_ibm_db trips over.
func newDeployment(t *testing.T, p rig.Project, target *rig.Database) *rig.Rig {
	r := rig.New(t, p, target)
	r.File = r.Path("trace.yaml")
	r.Target = "${TARGET}"
	r.Env = []string{"TARGET=" + target.Target, "TZ=America/Sao_Paulo"}
	return r
}
