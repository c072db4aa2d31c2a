package mysql

import (
	"context"
	"database/sql"
	"strconv"

	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

// reasonedRejects is how many of the newest rejects are read for their reasons. An index counts the others.
const reasonedRejects = 10000

// countRejects calls each for every site, table and reason, the oldest of a table first.
func (s *Store) countRejects(ctx context.Context, each func(site string, r outcome.Rejects)) error {
	older := map[siteTable]int64{}
	err := eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var of siteTable
		var n int64
		err := rows.Scan(&of.site, &of.table, &n)
		older[of] = n
		return err
	}, "SELECT site, table_name, COUNT(*) FROM ccdgen_reject GROUP BY site, table_name")
	if err != nil || len(older) == 0 {
		return err
	}

	newest := "SELECT site, table_name, column_name, LEFT(reason, 500) AS reason, rejected_at FROM ccdgen_reject ORDER BY id DESC LIMIT " + strconv.Itoa(reasonedRejects)
	err = eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var site string
		var r outcome.Rejects
		if err := rows.Scan(&site, &r.Table, &r.Column, &r.Reason, &r.Rows, moment{&r.Since}); err != nil {
			return err
		}
		older[siteTable{site, r.Table}] -= r.Rows
		each(site, r)
		return nil
	}, "SELECT site, table_name, column_name, reason, COUNT(*), "+age("MIN(rejected_at)")+" FROM ("+newest+") AS newest"+
		" GROUP BY site, table_name, column_name, reason ORDER BY MIN(rejected_at)")
	for of, n := range older {
		if n > 0 {
			each(of.site, outcome.Rejects{Table: of.table, Rows: n})
		}
	}
	return err
}
