package mysql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// session is what every connection starts with, whatever the server's defaults.
// Strict mode refuses a value that would be cut. READ COMMITTED takes no gap
// locks, through which sites would deadlock on each other's absent keys. The
// idle limit frees the locks of a process that has lost its network. The heap limit
// is room for the temporary table of a merge.
var session = []string{
	"SET NAMES utf8mb4 COLLATE utf8mb4_bin",
	"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
	"SET SESSION sql_mode = '" + sqlMode + "'," +
		" foreign_key_checks = 1, unique_checks = 1, sql_safe_updates = 0, sql_select_limit = 18446744073709551615," +
		" wait_timeout = 300, max_heap_table_size = 33554432",
	"SET SESSION completion_type = NO_CHAIN, autocommit = 1",
}

// sqlMode is in the order in which the server shows it.
const sqlMode = "NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION"

// A session that holds the shop's rows waits for a lock as briefly as MySQL allows.
const (
	briefWaits = "SET SESSION innodb_lock_wait_timeout = 1, lock_wait_timeout = 1"
	usualWaits = "SET SESSION innodb_lock_wait_timeout = 15"
)

// connector gives each new connection its settings.
type connector struct {
	driver.Connector
	waits string
}

// Connect implements driver.Connector.
func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	for _, statement := range append(slices.Clip(session), c.waits) {
		if _, err := conn.(driver.ExecerContext).ExecContext(ctx, statement, nil); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	return conn, nil
}

// safeguard is a setting on which exact values rest, with the condition that is true while it holds.
type safeguard struct{ name, holds string }

// A proxy may reset a session between two transactions, or hand us another. So each checks these before it writes.
var safeguards = []safeguard{
	{"strict mode (sql_mode)", "@@sql_mode = '" + sqlMode + "'"},
	{"the character set (SET NAMES utf8mb4)", "CONCAT(@@character_set_client, @@character_set_results, @@collation_connection) = 'utf8mb4utf8mb4utf8mb4_bin'"},
	// Each make of server reads one of the two comments.
	{"the isolation level (READ COMMITTED)", "/*!80000 @@transaction_isolation */ /*M! @@tx_isolation */ = 'READ-COMMITTED'"},
	// A lone statement would otherwise stay uncommitted, and keep its locks.
	{"autocommit", "@@autocommit"},
	{"foreign_key_checks", "@@foreign_key_checks"},
	{"unique_checks", "@@unique_checks"},
	{"sql_select_limit", "@@sql_select_limit = 18446744073709551615"},
}

// isPrimary keeps an account that read_only does not bind from writing to a server that has stepped down.
const isPrimary = "CONCAT(@@global.read_only) IN ('0', 'OFF')"

// isSafe is true in a session that may write.
var isSafe = strings.Join(conditions(), " AND ")

func conditions() (all []string) {
	for _, s := range safeguards {
		all = append(all, s.holds)
	}
	return append(all, isPrimary)
}

var errReadOnly = &ccd.Problem{Class: ccd.Retry, What: "MySQL is read-only", Remedy: "Point target at the primary server"}

// checkSession says why a session may not write. A lost setting has class Schema.
func checkSession(ctx context.Context, q querier) error {
	holds := make([]sql.NullBool, len(safeguards)+1)
	into := make([]any, len(holds))
	for i := range holds {
		into[i] = &holds[i]
	}
	err := eachRow(ctx, q, func(rows *sql.Rows) error { return rows.Scan(into...) }, "SELECT "+strings.Join(conditions(), ", ")+" LIMIT 1")
	if err != nil {
		return err
	}
	var lost []string
	for i, s := range safeguards {
		if !holds[i].Bool {
			lost = append(lost, s.name)
		}
	}
	if lost != nil {
		return &ccd.Problem{
			Class:  ccd.Schema,
			What:   "ccdgen's session in MySQL has lost settings that keep values exact, so nothing was written: " + strings.Join(lost, ", "),
			Remedy: "Have the proxy in front of MySQL keep each session's settings, or point target at the server itself",
		}
	}
	if !holds[len(safeguards)].Bool {
		return errReadOnly
	}
	return nil
}

// CheckSession fails if a transaction's session would not keep its settings.
func (s *Store) CheckSession(ctx context.Context) error {
	w, err := s.begin(ctx)
	if err != nil {
		return classify(err)
	}
	defer w.end()
	if err := checkSession(ctx, w); !errors.Is(err, errReadOnly) {
		return err
	}
	return nil
}
