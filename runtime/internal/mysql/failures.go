package mysql

import (
	"context"
	"database/sql"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

// Task is work beside the jobs: a flow, or an export of one site's table.
type Task struct{ Kind, Name, Site, Table string }

// Failure is how a task last went wrong.
type Failure struct {
	Task
	outcome.Fault
	At time.Time
}

// Failed stores a task's fault in place of its last one. An Alert is kept beside it.
func (s *Store) Failed(ctx context.Context, t Task, p *ccd.Problem) error {
	const store = "INSERT INTO ccdgen_failure (kind, name, site, table_name, alert, failed_at, class, fault, remedy)" +
		" VALUES (?, ?, ?, ?, ?, UTC_TIMESTAMP(6), ?, LEFT(?, 4000), ?) ON DUPLICATE KEY UPDATE" +
		" failed_at = VALUES(failed_at), class = VALUES(class), fault = VALUES(fault), remedy = VALUES(remedy)"
	f := outcome.FaultOf(p)
	return s.exec(ctx, store, t.Kind, t.Name, t.Site, t.Table, p.Class == ccd.Alert, f.Class, f.Text, f.Remedy)
}

// Recovered forgets a task's fault. An Alert stays, since success does not undo a loss.
func (s *Store) Recovered(ctx context.Context, t Task) error {
	return s.exec(ctx, "DELETE FROM ccdgen_failure WHERE kind = ? AND name = ? AND site = ? AND table_name = ? AND NOT alert", t.Kind, t.Name, t.Site, t.Table)
}

// Failures lists what Failed has stored.
func (s *Store) Failures(ctx context.Context) (failures []Failure, err error) {
	err = eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var f Failure
		err := rows.Scan(&f.Kind, &f.Name, &f.Site, &f.Table, moment{&f.At}, &f.Class, &f.Text, &f.Remedy)
		failures = append(failures, f)
		return err
	}, "SELECT kind, name, site, table_name, "+age("failed_at")+", class, fault, remedy FROM ccdgen_failure ORDER BY 1, 2, 3, 4")
	return failures, err
}
