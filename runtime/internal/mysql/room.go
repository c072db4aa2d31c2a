package mysql

import (
	"context"
	"database/sql"
	"math"
	"strings"
	"time"
)

// Counter is a table's AUTO_INCREMENT column.
type Counter struct {
	Column string
	// Highest is the highest number that a row has, and Last the highest that the type holds.
	Highest, Last uint64
}

var integerBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}

// Counter gives nil if the table has none, or is not there.
func (s *Store) Counter(ctx context.Context, table string) (*Counter, error) {
	var c Counter
	var kind, fullType string
	err := eachRow(ctx, s.db, func(rows *sql.Rows) error { return rows.Scan(&c.Column, &kind, &fullType) },
		"SELECT COLUMN_NAME, DATA_TYPE, COLUMN_TYPE FROM information_schema.COLUMNS"+
			" WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ? AND EXTRA LIKE '%auto_increment%'", table)
	if err != nil || integerBits[kind] == 0 {
		return nil, err
	}
	c.Last = math.MaxUint64 >> (64 - integerBits[kind])
	if !strings.Contains(fullType, "unsigned") {
		c.Last /= 2
	}
	err = eachRow(ctx, s.db, func(rows *sql.Rows) error { return rows.Scan(&c.Highest) },
		"SELECT GREATEST(COALESCE(MAX("+quote(c.Column)+"), 0), 0) FROM "+quote(table))
	return &c, err
}

// StuckWrites gives the server's word for the state of a session of this account that has been unable
// to write for so long, or "". A full disk refuses nothing: the server waits until there is room.
func (s *Store) StuckWrites(ctx context.Context, atLeast time.Duration) (state string, err error) {
	err = eachRow(ctx, s.db, func(rows *sql.Rows) error { return rows.Scan(&state) },
		"SELECT COALESCE(NULLIF(STATE, ''), 'commit') FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND COMMAND <> 'Sleep' AND TIME >= ?"+
			" AND (INFO = 'COMMIT' OR STATE LIKE '%commit%' OR STATE LIKE '%space%' OR STATE LIKE '%read lock%' OR STATE LIKE '%backup lock%') LIMIT 1",
		int(atLeast.Seconds()))
	return state, err
}
