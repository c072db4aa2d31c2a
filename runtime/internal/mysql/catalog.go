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
	// cascading names the foreign keys that change or delete child rows.
	cascading []string
	// required holds the columns that an INSERT has to name.
	required []ccd.TargetColumn
}

func describe(ctx context.Context, q querier, name string) (t liveTable, err error) {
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
	err = t.readForeignKeys(ctx, q, name)
	if err != nil {
		return t, err
	}
	err = eachRow(ctx, q, func(rows *sql.Rows) error {
		t.Triggers = append(t.Triggers, "")
		return rows.Scan(&t.Triggers[len(t.Triggers)-1])
	}, "SELECT TRIGGER_NAME FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = DATABASE() AND EVENT_OBJECT_TABLE = ?", name)
	return t, err
}

// respelled gives a column as any server would describe it.
func respelled(c ccd.TargetColumn) ccd.TargetColumn {
	same := alter.Column{Type: c.Type, Collation: c.Collation}.Respelled()
	c.Type = same.Type
	c.Collation = same.Collation
	return c
}

func (t *liveTable) readForeignKeys(ctx context.Context, q querier, name string) error {
	return eachRow(ctx, q, func(rows *sql.Rows) error {
		var key ccd.ForeignKey
		var cascades bool
		err := rows.Scan(&key.Name, &cascades)
		if t.ForeignKeys = append(t.ForeignKeys, key); cascades {
			t.cascading = append(t.cascading, key.Name)
		}
		return err
	}, "SELECT CONSTRAINT_NAME, DELETE_RULE NOT IN ('RESTRICT', 'NO ACTION') OR UPDATE_RULE NOT IN ('RESTRICT', 'NO ACTION')"+
		" FROM information_schema.REFERENTIAL_CONSTRAINTS"+
		" WHERE CONSTRAINT_SCHEMA = DATABASE() AND (TABLE_NAME = ? OR REFERENCED_TABLE_NAME = ?)", name, name)
}
