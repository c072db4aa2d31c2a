package mysql

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	gomysql "github.com/go-sql-driver/mysql"
)

// ViewReadsPulses reports whether ccdgen_freshness counts pulses, which the view of 0.1.0
// does not. A view's text is hidden from a user without SHOW VIEW, so this shows it
// a job that follows a pulse, and rolls back. That also tries the grants.
func (s *Store) ViewReadsPulses(ctx context.Context) (bool, error) {
	reads, err := s.tryView(ctx)
	if refusal, is := errors.AsType[*gomysql.MySQLError](err); is {
		switch refusal.Number {
		case 1142, 1143, 1146, 1356, 1449, 1045:
			// A table, a grant or the view's definer is missing.
			return false, nil
		}
	}
	return reads, classify(err)
}

func (s *Store) tryView(ctx context.Context) (reads bool, err error) {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return false, err
	}
	defer func() { _ = tx.Rollback() }()
	site, id := rand.Text(), newPulse(0).id
	for _, step := range []struct {
		text string
		args []any
	}{
		{"INSERT INTO ccdgen_pulse (id, serial, idle, due) VALUES (?, 0, 0, 0)", []any{id}},
		{"UPDATE ccdgen_pulse SET idle = 2000 WHERE id = ?", []any{id}},
		{"INSERT INTO ccdgen_site (site, checks, class, fault, remedy, code_hash)" +
			" VALUES (?, JSON_OBJECT('trial', JSON_OBJECT('idle', 1000, 'pulse', ?)), '', '', '', '')", []any{site, id}},
		{blankStatus, []any{site, "trial"}},
		{"DELETE FROM ccdgen_pulse WHERE FALSE", nil},
	} {
		if _, err := tx.ExecContext(ctx, step.text, step.args...); err != nil {
			return false, err
		}
	}
	err = tx.QueryRowContext(ctx, "SELECT COUNT(*) > 0 FROM ccdgen_freshness WHERE site = ? AND SECOND(fresh_at) = 2", site).Scan(&reads)
	return reads, err
}

// RenewView replaces a view that does not count pulses. That takes DROP on the
// view; without it the old one stays, which is true too.
func (s *Store) RenewView(ctx context.Context) (renewed bool, err error) {
	if reads, err := s.ViewReadsPulses(ctx); reads || err != nil {
		return reads, err
	}
	_, view, _ := strings.Cut(controlSQL, "CREATE VIEW ")
	_, err = s.db.ExecContext(ctx, "CREATE OR REPLACE VIEW "+strings.TrimRight(view, ";\r\n"))
	if refusal, is := errors.AsType[*gomysql.MySQLError](err); is && (refusal.Number == 1142 || refusal.Number == 1227) {
		return false, nil
	}
	return err == nil, classify(err)
}
