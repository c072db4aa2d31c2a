package mysql

import (
	"context"
	"database/sql"
	"errors"
	"regexp"
	"slices"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/backoff"
)

// pt-online-schema-change fills a copy of a table T, named _T_new, and then swaps the two.
// Either T becomes _T_old and keeps its children until each is altered, or T is dropped first.

var copyName = regexp.MustCompile(`^_+(.+)_(?:new|old)$`)

func swappedOut(table string) string { return "_" + table + "_old" }

// swapPatience bounds the wait for a copy to take the name of a table that has been dropped.
const swapPatience = 5 * time.Second

// absentTable is the cause of an error that says that a table does not exist.
type absentTable struct{ error }

// AwaitSwap reports whether a statement that failed is worth trying again, since
// the table that it missed may only have been in the middle of a swap.
func (s *Store) AwaitSwap(ctx context.Context, fault error) bool {
	if _, absent := errors.AsType[absentTable](fault); !absent {
		return false
	}
	s.awaitSwaps(ctx)
	return true
}

// awaitSwaps waits while a copy stands in the database without its table. An error is left for the next statement to meet.
func (s *Store) awaitSwaps(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, swapPatience)
	defer cancel()
	for s.isSwapping(ctx) {
		if backoff.Sleep(ctx, 20*time.Millisecond) != nil {
			return
		}
	}
}

func (s *Store) isSwapping(ctx context.Context) bool {
	var copied []string
	err := eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var name string
		err := rows.Scan(&name)
		if m := copyName.FindStringSubmatch(name); m != nil {
			copied = append(copied, m[1])
		}
		return err
	}, "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND RIGHT(TABLE_NAME, 4) = '_new'")
	if err != nil {
		return false
	}
	for _, table := range copied {
		if exists, err := s.Exists(ctx, table); err == nil && !exists {
			return true
		}
	}
	return false
}

// checkLeftBehind fails if a child that our account can see refers to the table's old self. rules are those of our database.
func checkLeftBehind(ctx context.Context, q querier, t *ccd.Table, rules []keyRules) error {
	old := swappedOut(t.Target.Name)
	elsewhere, err := childrenElsewhere(ctx, q, old)
	if err != nil {
		return err
	}
	for _, r := range slices.Concat(rules, elsewhere) {
		if r.parent == old && !copyName.MatchString(r.child) {
			return leftBehind(t, r.name)
		}
	}
	return nil
}

// childrenElsewhere searches the other databases only if the parent exists, since MariaDB opens every table for that.
func childrenElsewhere(ctx context.Context, q querier, parent string) (keys []keyRules, err error) {
	var exists bool
	err = eachRow(ctx, q, func(rows *sql.Rows) error { return rows.Scan(&exists) },
		"SELECT COUNT(*) > 0 FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ?", parent)
	if err != nil || !exists {
		return nil, err
	}
	err = eachRow(ctx, q, func(rows *sql.Rows) error {
		k := keyRules{parent: parent}
		err := rows.Scan(&k.name, &k.child)
		keys = append(keys, k)
		return err
	}, "SELECT CONSTRAINT_NAME, TABLE_NAME FROM information_schema.KEY_COLUMN_USAGE"+
		" WHERE TABLE_SCHEMA <> DATABASE() AND REFERENCED_TABLE_SCHEMA = DATABASE() AND REFERENCED_TABLE_NAME = ?", parent)
	return keys, err
}

// leftBehind is the fault of a table whose children refer to its old self. A delete
// or a key change would pass unchecked, and the children's key could not be made again.
func leftBehind(t *ccd.Table, foreignKey string) *ccd.Problem {
	return &ccd.Problem{
		Class: ccd.Retry, Table: t.Name,
		What:   "an online schema change has replaced " + t.Target.Name + " in MySQL, and the foreign key " + foreignKey + " still refers to " + swappedOut(t.Target.Name),
		Remedy: "ccdgen goes on once the key refers to " + t.Target.Name + ". If the tool has ended, make the key anew",
	}
}
