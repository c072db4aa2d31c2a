package rig

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/proxy"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/server"
)

// Database is a database on a real MySQL or MariaDB.
type Database struct {
	*sql.DB
	// Name is also that of the account in Target.
	Name string
	// DSN has every privilege, as DB does. Target is for the program under test, and has only the documented grants.
	DSN, Target string
	// Addr is the server's host and port.
	Addr string
}

// CreateDatabase makes an empty database, and its account, on the server that a DSN leads to.
func CreateDatabase(ctx context.Context, serverDSN, name string) (*Database, error) {
	address, err := mysql.ParseDSN(serverDSN)
	if err != nil {
		return nil, err
	}
	if err := server.RunScript(ctx, serverDSN, "CREATE DATABASE "+name); err != nil {
		return nil, err
	}
	address.DBName = name
	d := &Database{Name: name, DSN: address.FormatDSN(), Addr: address.Addr}
	if d.Target, err = server.CreateAccount(ctx, d.DSN); err != nil {
		return nil, err
	}
	d.DB, err = sql.Open("mysql", d.DSN)
	return d, err
}

// CreateOwnTables runs a project's schemas/web.sql: the tables that MySQL has before setup.
func (d *Database) CreateOwnTables(ctx context.Context, projectDir string) error {
	script, err := os.ReadFile(filepath.Join(projectDir, "schemas", "web.sql"))
	if err != nil {
		return err
	}
	return server.RunScript(ctx, d.DSN, string(script))
}

// Script runs statements that are separated by semicolons, and ends the test if one fails.
func (d *Database) Script(t testing.TB, script string) {
	t.Helper()
	Must(t, server.RunScript(t.Context(), d.DSN, script))
}

// Proxy puts a link that can fail in front of the database, until the test ends. The DSN is Target by way of it.
func (d *Database) Proxy(t testing.TB) (link *proxy.Proxy, dsn string) {
	t.Helper()
	link, err := proxy.Start(d.Addr)
	Must(t, err)
	t.Cleanup(link.Close)
	return link, link.DSN(d.Target)
}

// Cells gives a query's rows.
func (d *Database) Cells(query string, args ...any) (all [][]sql.NullString, err error) {
	rows, err := d.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	for rows.Next() {
		row := make([]sql.NullString, len(columns))
		into := make([]any, len(columns))
		for i := range row {
			into[i] = &row[i]
		}
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// Texts gives a query's rows, in which NULL is "NULL". It ends the test on an error.
func (d *Database) Texts(t testing.TB, query string, args ...any) [][]string {
	t.Helper()
	rows, err := d.Cells(query, args...)
	Must(t, err)
	texts := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			if !cell.Valid {
				cell.String = "NULL"
			}
			texts[i] = append(texts[i], cell.String)
		}
	}
	return texts
}

// Spell writes rows as "A 1, B 2".
func Spell(rows [][]string) string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.Join(row, " ")
	}
	return strings.Join(lines, ", ")
}
