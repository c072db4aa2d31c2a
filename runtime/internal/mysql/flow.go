package mysql

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	gomysql "github.com/go-sql-driver/mysql"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// Flow is the user's SQL, which processes the rows of some staging tables.
type Flow struct {
	Name   string
	Steps  []FlowStep
	Tables []FlowTable
}

// FlowStep is one file, of any number of statements.
type FlowStep struct{ File, SQL string }

// FlowTable holds the statements of a staging table, as in shape.FlowStatements.
type FlowTable struct{ Pending, Claim, Newest, Done *ccd.Statement }

// FlowResult is what a flow did.
type FlowResult struct {
	// Rows counts the rows that were marked as processed.
	Rows             int64
	CutOff, Previous string
}

// firstCutOff is the previous cut-off of a flow's first run.
const firstCutOff = "1000-01-01 00:00:00.000000"

// plainText gives a statement that has no marks.
func plainText(s *ccd.Statement) string {
	text, _ := s.Append(nil, &ccd.Filling{}, 0, 1)
	return string(text)
}

// HasPending reports whether any row waits for the flow.
func (s *Store) HasPending(ctx context.Context, f *Flow) (bool, error) {
	for _, t := range f.Tables {
		var pending int64
		if err := s.db.QueryRowContext(ctx, plainText(t.Pending)).Scan(&pending); err != nil || pending > 0 {
			return err == nil, classify(err)
		}
	}
	return false, nil
}

// RunFlow runs the steps, marks the rows and stores the cut-off, all or nothing.
// It fails with class Stale if another process is running the flow.
//
// The rows are claimed beforehand, outside the transaction, so replication goes
// on while the steps run. A claim that a failed flow leaves is as good as a new one.
func (s *Store) RunFlow(ctx context.Context, f *Flow) (r FlowResult, err error) {
	x, err := s.exclusive(ctx, "flow "+f.Name, true)
	if err != nil {
		return r, err
	}
	defer x.close()

	r.Previous = firstCutOff
	err = x.QueryRowContext(ctx, "SELECT time_cut_off FROM ccdgen_flow WHERE name = ?", f.Name).Scan(&r.Previous)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return r, classify(err)
	}
	r.CutOff = r.Previous
	for _, t := range f.Tables {
		newest, err := x.claim(ctx, t)
		if err != nil {
			return r, classify(err)
		}
		r.CutOff = max(r.CutOff, newest)
	}

	if err := x.allowTemporaryTables(ctx); err != nil {
		return r, classify(err)
	}
	// Inside an XA transaction the server refuses COMMIT and DDL, where in a plain one it would commit half a flow.
	id := rand.Text()
	const start = "SET @time_cut_off = CAST(? AS DATETIME(6)), @time_cut_off_previous = CAST(? AS DATETIME(6)); XA START ?"
	if _, err := x.ExecContext(ctx, start, r.CutOff, r.Previous, id); err != nil {
		return r, classify(err)
	}
	if err := checkSession(ctx, x); err != nil {
		return r, err
	}
	for _, step := range f.Steps {
		if _, err := x.ExecContext(ctx, step.SQL); err != nil {
			return r, stepFailed(step, err)
		}
	}
	for _, t := range f.Tables {
		done, err := x.change(ctx, plainText(t.Done))
		if err != nil {
			return r, classify(err)
		}
		r.Rows += done
	}
	const commit = "INSERT INTO ccdgen_flow (name, time_cut_off, time_cut_off_previous, finished_at) VALUES (?, ?, ?, UTC_TIMESTAMP(6))" +
		" ON DUPLICATE KEY UPDATE time_cut_off = VALUES(time_cut_off), time_cut_off_previous = VALUES(time_cut_off_previous), finished_at = VALUES(finished_at);" +
		" XA END ?; XA COMMIT ? ONE PHASE"
	_, err = x.ExecContext(ctx, commit, f.Name, r.CutOff, r.Previous, id, id)
	return r, classify(err)
}

// allowTemporaryTables lets an XA transaction use them, which MySQL from 8.0.29 does only with a setting.
// That takes a global privilege, and a flow without such tables does not need it.
func (x *exclusive) allowTemporaryTables(ctx context.Context) error {
	const lacksPrivilege, unknownVariable = 1227, 1193
	_, err := x.ExecContext(ctx, "SET SESSION xa_detach_on_prepare = OFF")
	if e, ok := errors.AsType[*gomysql.MySQLError](err); ok && (e.Number == lacksPrivilege || e.Number == unknownVariable) {
		return nil
	}
	return err
}

func (x *exclusive) change(ctx context.Context, text string, args ...any) (int64, error) {
	result, err := x.ExecContext(ctx, text, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// claim takes no more rows than wait at its start, so it ends however fast others arrive.
func (x *exclusive) claim(ctx context.Context, t FlowTable) (newest string, err error) {
	var left int64
	err = x.QueryRowContext(ctx, plainText(t.Pending)).Scan(&left)
	for claimed := int64(1); err == nil && left > 0 && claimed > 0; left -= claimed {
		claimed, err = x.change(ctx, plainText(t.Claim))
	}
	var at sql.NullString
	if err == nil {
		err = x.QueryRowContext(ctx, plainText(t.Newest)).Scan(&at)
	}
	return at.String, err
}

func stepFailed(step FlowStep, err error) error {
	const refusedInXA, temporaryInXA = 1399, 4091
	p := ccd.AsProblem(classify(err))
	switch e, ok := errors.AsType[*gomysql.MySQLError](err); {
	case !ok, isRefusal(e.Number), e.Number == 1205, e.Number == 1213:
	case e.Number == refusedInXA:
		p = &ccd.Problem{Class: ccd.Schema, What: "a statement would end the flow's transaction", Remedy: "Take out COMMIT, TRUNCATE and DDL, but for temporary tables"}
	case e.Number == temporaryInXA && string(e.SQLState[:]) == "HY000":
		p = &ccd.Problem{
			Class: ccd.Schema, What: "MySQL allows no temporary table in the flow's transaction",
			Remedy: "As an administrator, run: GRANT SESSION_VARIABLES_ADMIN ON *.* TO ACCOUNT, for the account in target. Or set xa_detach_on_prepare to OFF",
		}
	case strings.HasPrefix(string(e.SQLState[:]), "42"):
		// These quote the user's SQL and its names, and no row.
		p = &ccd.Problem{Class: ccd.Schema, What: fmt.Sprintf("%s (MySQL error %d)", e.Message, e.Number), Remedy: "Correct the file"}
	default:
		p.Class, p.Remedy = ccd.Schema, "Correct the file, or the rows that it reads"
	}
	p.What = step.File + ": " + p.What
	return p
}
