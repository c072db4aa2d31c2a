package mysql

import (
	"context"
	"database/sql"
	"errors"
	"regexp"
	"strings"

	gomysql "github.com/go-sql-driver/mysql"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/alter"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
)

var (
	errNoTable    = errors.New("the table is not in MySQL")
	autoIncrement = regexp.MustCompile(` AUTO_INCREMENT=\d+`)
)

// Exists reports whether the database has the table.
func (s *Store) Exists(ctx context.Context, table string) (bool, error) {
	_, err := definition(ctx, s.db, table)
	if errors.Is(err, errNoTable) {
		return false, nil
	}
	return err == nil, err
}

// Parents gives, for each table that has foreign keys, the other tables that they refer to.
func (s *Store) Parents(ctx context.Context) (map[string][]string, error) {
	parents := map[string][]string{}
	return parents, eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var child, parent string
		err := rows.Scan(&child, &parent)
		if child != parent {
			parents[child] = append(parents[child], parent)
		}
		return err
	}, "SELECT DISTINCT TABLE_NAME, REFERENCED_TABLE_NAME FROM information_schema.KEY_COLUMN_USAGE"+
		" WHERE TABLE_SCHEMA = DATABASE() AND REFERENCED_TABLE_SCHEMA = DATABASE()")
}

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// definition gives the table's CREATE, less the counter that every insert moves.
func definition(ctx context.Context, q querier, table string) (text string, err error) {
	rows, err := q.QueryContext(ctx, "SHOW CREATE TABLE "+quote(table))
	if errors.Is(err, &gomysql.MySQLError{Number: 1146}) {
		return "", errNoTable
	}
	if err != nil {
		return "", classify(err)
	}
	defer func() { _ = rows.Close() }()
	if rows.Next() && rows.Scan(&table, &text) != nil {
		return "", errNoTable // it is a view
	}
	return autoIncrement.ReplaceAllString(text, ""), classify(rows.Err())
}

// liveTable is a table as it is now. Columns holds all of its columns.
type liveTable struct {
	ccd.TargetTable
	// keys and rules hold its foreign keys, less those from other databases.
	keys  []knot.ForeignKey
	rules []keyRules
	// required holds the columns that an INSERT has to name.
	required []ccd.TargetColumn
}

func (s *Store) describe(ctx context.Context, q querier, table *ccd.Table) (t liveTable, err error) {
	name := table.Target.Name
	const mine = "TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ?"
	err = eachRow(ctx, q, func(rows *sql.Rows) error {
		var c ccd.TargetColumn
		var noDefault bool
		err := rows.Scan(&c.Name, &c.Type, &c.Collation, &c.Nullable, &noDefault)
		c = respelled(c)
		t.Columns = append(t.Columns, c)
		if noDefault && !c.Nullable {
			t.required = append(t.required, c)
		}
		return err
	}, "SELECT COLUMN_NAME, COLUMN_TYPE, COALESCE(COLLATION_NAME, ''), IS_NULLABLE = 'YES',"+
		" COLUMN_DEFAULT IS NULL AND EXTRA = '' AND DATA_TYPE <> 'enum' FROM information_schema.COLUMNS WHERE "+mine, name)
	if err != nil {
		return t, err
	}
	err = eachRow(ctx, q, func(rows *sql.Rows) error {
		var place int
		var column string
		if err := rows.Scan(&place, &column); err != nil {
			return err
		}
		if place == 1 {
			t.Unique = append(t.Unique, nil)
		}
		if last := &t.Unique[len(t.Unique)-1]; column != "" {
			*last = append(*last, column)
		}
		return nil
	}, "SELECT SEQ_IN_INDEX, COALESCE(COLUMN_NAME, '') FROM information_schema.STATISTICS WHERE NON_UNIQUE = 0 AND "+mine+
		" ORDER BY INDEX_NAME, SEQ_IN_INDEX", name)
	if err != nil {
		return t, err
	}
	if t.rules, err = readRules(ctx, q, name, ourDatabase); err != nil {
		return t, err
	}
	if t.rules != nil {
		if t.keys, err = s.foreignKeys(ctx, q, table, ourDatabase, t.rules); err != nil {
			return t, err
		}
	}
	t.Triggers, err = readTriggers(ctx, q, name)
	return t, err
}

// readTriggers finds none unless the account has the privilege TRIGGER.
func readTriggers(ctx context.Context, q querier, table string) (names []string, err error) {
	err = eachRow(ctx, q, func(rows *sql.Rows) error {
		names = append(names, "")
		return rows.Scan(&names[len(names)-1])
	}, "SELECT TRIGGER_NAME FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = DATABASE() AND EVENT_OBJECT_TABLE = ?", table)
	return names, err
}

// readTriggered names those of some tables that have a trigger.
func readTriggered(ctx context.Context, q querier, tables []*ccd.Table) (names []string, err error) {
	var args []any
	for _, t := range tables {
		args = append(args, t.Target.Name)
	}
	err = eachRow(ctx, q, func(rows *sql.Rows) error {
		names = append(names, "")
		return rows.Scan(&names[len(names)-1])
	}, "SELECT EVENT_OBJECT_TABLE FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = DATABASE() AND EVENT_OBJECT_TABLE IN ("+list("?", len(args))+")", args...)
	return names, err
}

// respelled gives a column as any server would describe it.
func respelled(c ccd.TargetColumn) ccd.TargetColumn {
	same := alter.Column{Type: c.Type, Collation: c.Collation}.Respelled()
	c.Type = same.Type
	c.Collation = same.Collation
	return c
}
