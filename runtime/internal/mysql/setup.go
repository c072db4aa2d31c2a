package mysql

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	gomysql "github.com/go-sql-driver/mysql"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// format is the version of the control tables.
const format = 1

//go:embed sql/control.sql
var controlSQL string

// ErrNotSetUp says that the database has no control tables.
var ErrNotSetUp = &ccd.Problem{Class: ccd.Schema, What: "MySQL has no ccdgen control tables", Remedy: "Run setup first"}

// Attach makes sure that the control tables are there, in a format that this program reads.
func (s *Store) Attach(ctx context.Context) error {
	var stored int
	var installation string
	err := s.db.QueryRowContext(ctx, "SELECT format, installation FROM ccdgen_meta").Scan(&stored, &installation)
	if errors.Is(err, sql.ErrNoRows) || errors.Is(err, &gomysql.MySQLError{Number: 1146}) {
		return ErrNotSetUp
	}
	if err != nil {
		return classify(err)
	}
	if stored > format {
		return &ccd.Problem{
			Class:  ccd.Schema,
			What:   fmt.Sprintf("the control tables have format %d, and this program reads up to %d", stored, format),
			Remedy: "Deploy the newer program that set them up",
		}
	}
	s.installation = installation
	s.witness.dir = filepath.Join(s.options.StateDir, url.QueryEscape(installation))
	return nil
}

// Owner names a deployment to its sites, in 32 characters. A restore or a failover
// keeps the name. A copy under another database name or subscriber gets its own.
func (s *Store) Owner(subscriber string) string {
	sum := sha256.Sum256([]byte(s.installation + "\x00" + s.database + "\x00" + subscriber))
	return fmt.Sprintf("%X", sum[:16])
}

// Setup creates the control tables and those of the given tables that are
// missing, and gives the names of the latter. It alters nothing that exists.
func (s *Store) Setup(ctx context.Context, tables []*ccd.Table) (created []string, err error) {
	if err := s.Attach(ctx); err != nil && !errors.Is(err, ErrNotSetUp) {
		return nil, err
	}
	if err := s.createControlTables(ctx); err != nil {
		return nil, err
	}
	for _, t := range tables {
		_, err := tableDefinition(ctx, s.db, t.Target.Name)
		if t.Target.Create == nil || !errors.Is(err, errNoTable) {
			continue
		}
		if _, err := s.db.ExecContext(ctx, plainText(t.Target.Create)); err != nil {
			// The message is about DDL, and holds no row value.
			return created, &ccd.Problem{Class: ccd.Schema, Table: t.Name, What: "cannot create " + t.Target.Name, Err: err}
		}
		created = append(created, t.Target.Name)
	}
	// Last, so that a setup that was cut short does not look finished.
	const meta = "INSERT INTO ccdgen_meta (id, format, installation) VALUES (1, ?, ?) ON DUPLICATE KEY UPDATE id = id"
	return created, s.exec(ctx, meta, format, rand.Text()[:26])
}

var createdName = regexp.MustCompile(`(?m)^CREATE (?:TABLE IF NOT EXISTS|VIEW) (\w+)`)

// createControlTables passes over what exists, since even IF NOT EXISTS takes the privilege CREATE.
func (s *Store) createControlTables(ctx context.Context) error {
	exists := map[string]bool{}
	err := eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var name string
		err := rows.Scan(&name)
		exists[name] = true
		return err
	}, "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND LEFT(TABLE_NAME, 7) = 'ccdgen_'")
	if err != nil {
		return err
	}
	for statement := range strings.SplitSeq(strings.TrimSuffix(strings.TrimSpace(strings.ReplaceAll(controlSQL, "\r", "")), ";"), ";\n") {
		if m := createdName.FindStringSubmatch(statement); m != nil && exists[m[1]] {
			continue
		}
		// A view has no IF NOT EXISTS, and another setup may just have made it.
		if _, err := s.db.ExecContext(ctx, statement); err != nil && !errors.Is(err, &gomysql.MySQLError{Number: 1050}) {
			return classify(err)
		}
	}
	return nil
}
