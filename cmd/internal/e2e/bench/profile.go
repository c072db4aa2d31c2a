package main

import (
	"context"
	"errors"
)

// startStatementProfile has MySQL count the processor time of each kind of statement, from zero.
func (l *lab) startStatementProfile(ctx context.Context) error {
	_, err := l.db.ExecContext(ctx, "UPDATE performance_schema.setup_consumers SET ENABLED = 'YES' WHERE NAME = 'events_statements_cpu'")
	if err == nil {
		_, err = l.db.ExecContext(ctx, "TRUNCATE TABLE performance_schema.events_statements_summary_by_digest")
	}
	return err
}

// printStatementProfile lists the statements that have cost MySQL most.
func (l *lab) printStatementProfile(ctx context.Context) error {
	rows, err := l.db.QueryContext(ctx, `
		SELECT SUM(SUM_CPU_TIME) / 1e12, SUM(COUNT_STAR), LEFT(REGEXP_REPLACE(DIGEST_TEXT, 'stock|sale|line|price|buyer|route|shelf', 'T'), 70) AS text
		FROM performance_schema.events_statements_summary_by_digest WHERE DIGEST_TEXT IS NOT NULL GROUP BY text ORDER BY 1 DESC LIMIT 16`)
	if err != nil {
		return err
	}
	l.printf("  MySQL's processor time by statement:\n")
	for rows.Next() && err == nil {
		var seconds float64
		var count int64
		var text string
		err = rows.Scan(&seconds, &count, &text)
		l.printf("  %7.2f s %8d  %s\n", seconds, count, text)
	}
	return errors.Join(err, rows.Err(), rows.Close())
}
