package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/hold"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/internal/share"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// tx implements ccd.Tx.
type tx struct {
	store     *Store
	sql       *writer
	site, job string
	// row is the progress row as the transaction has left it so far.
	row progressRow
	// joined holds the other jobs whose progress rows it has written.
	joined []*tx
	// written is as Commit was given it.
	written []*ccd.Table
	// assumed holds what Novelties has said of each table, and foreignKeys what ForeignKeys has.
	assumed     map[*ccd.Table]knot.Novelties
	foreignKeys map[*ccd.Table][]knot.ForeignKey
	// defers is true of a part of a shared transaction, and deferred holds what it has yet to send.
	defers   bool
	deferred []deferredRows
}

var errStale = &ccd.Problem{Class: ccd.Stale, What: "another process has moved the job on"}

// Begin implements ccd.Store.
func (s *Store) Begin(ctx context.Context, site, job string, likely *ccd.Progress) (ccd.Tx, error) {
	if err := s.AddProgress(ctx, []share.Job{{Site: site, Name: job, Version: likely.Version}}); err != nil {
		return nil, err
	}
	renewed := false
	for started := time.Now(); ; {
		t, err := s.lock(ctx, site, job, likely)
		switch {
		case err == nil:
			return t, nil
		case errors.Is(err, errReadOnly):
			s.leaveServer()
			return nil, err
		case errors.Is(err, errOtherServer) && time.Since(started) < hold.Patience:
			// It has all that this process has seen.
		case errors.Is(err, hold.ErrLocked) && time.Since(started) < hold.Patience:
			// Another process has the job in hand, and nothing of the shop's is locked yet.
		case ccd.Is(err, ccd.Schema) && !renewed:
			// Sessions may have been reset only once, as by a proxy's restart.
			renewed = true
			s.renew()
		default:
			return nil, err
		}
	}
}

// lock starts a transaction and writes the progress row, which takes its lock. That waits for a
// commit that is still on its way, and then sees its version. The same statement checks
// the session and the server, and gives the session's number.
func (s *Store) lock(ctx context.Context, site, job string, likely *ccd.Progress) (*tx, error) {
	begun, err := s.begin(ctx)
	if err != nil {
		return nil, classify(err)
	}
	t := &tx{store: s, sql: begun, site: site, job: job}
	t.row.Version = likely.Version
	next := *likely
	next.Version++
	seen := s.witness.seen(jobID{site, job})
	if likely.Rewound {
		// This commit is the one that records the loss.
		seen.server = ""
	}
	conditions := " AND " + isSafe + " AND ? IN ('', " + serverName + ") AND LAST_INSERT_ID(CONNECTION_ID())"
	result, err := t.write(ctx, "lock", &next, conditions, seen.server)
	if errors.Is(err, errStale) {
		err = cmp.Or(checkSession(ctx, begun), t.checkServer(ctx, seen), err)
	}
	if err == nil {
		begun.session, err = result.LastInsertId()
	}
	if err != nil {
		t.Rollback()
		return nil, classify(err)
	}
	return t, nil
}

func (t *tx) MaxStatement() int { return t.store.maxStatement }

func (t *tx) Query(ctx context.Context, text []byte, each func(value.Image) error) error {
	err := t.onShop(ctx, func() error { return images(ctx, t.sql, text, each) })
	t.sql.noteError(err)
	return err
}

func (t *tx) Exec(ctx context.Context, text []byte) error {
	_, err := t.execOnShop(ctx, text)
	return classify(err)
}

// execOnShop runs a generated statement, and gives the rows that it changed. Its errors are the driver's own.
func (t *tx) execOnShop(ctx context.Context, text []byte) (changed int64, err error) {
	err = t.onShop(ctx, func() error {
		result, err := t.sql.ExecContext(ctx, string(text))
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return changed, err
}

// change runs one of our own statements and gives the rows that it changed.
func (t *tx) change(ctx context.Context, text string, args ...any) (int64, error) {
	result, err := t.sql.ExecContext(ctx, text, args...)
	if err != nil {
		return 0, classify(err)
	}
	return result.RowsAffected()
}

func (t *tx) Commit(ctx context.Context, p *ccd.Progress, written []*ccd.Table) error {
	t.sql.stopWatching()
	t.written = written
	if err := t.sql.checkDrift(ctx, t); err != nil {
		return err
	}
	if err := t.save(ctx, "save", p); err != nil {
		return err
	}
	if losesFreshness(p) {
		if err := withdraw(ctx, t.sql, []jobID{{t.site, t.job}}); err != nil {
			return classify(err)
		}
	}
	if err := t.sql.commit(ctx); err != nil {
		return classify(err)
	}
	t.noteCommit(p)
	return nil
}

func (t *tx) noteCommit(p *ccd.Progress) {
	t.store.witness.saw(jobID{t.site, t.job}, p.Version)
	for _, other := range t.joined {
		t.store.witness.saw(jobID{t.site, other.job}, other.row.Version)
	}
	t.store.failedLoads.Delete(siteJob{t.site, t.job})
	t.store.commits.add(t.site, t.written)
}

// save makes the progress row hold p, unless it does already.
func (t *tx) save(ctx context.Context, tag string, p *ccd.Progress) error {
	if p.Rewound {
		// The server that has the lost versions may come back, and must then be behind in its turn.
		// It may also have a commit that it never answered.
		p.Version = max(p.Version, t.store.witness.highest(jobID{t.site, t.job})+2)
	}
	_, err := t.write(ctx, tag, p, "")
	return err
}

// write is save, with further conditions on the row.
func (t *tx) write(ctx context.Context, tag string, p *ccd.Progress, conditions string, more ...any) (sql.Result, error) {
	row, changed, err := t.row.update(p)
	if err != nil || !changed {
		return nil, err
	}
	save := "UPDATE ccdgen_progress /* " + tag + " */ SET version = ?, unpruned = ?, receipt = COALESCE(?, ''), state = ?" +
		" WHERE site = ? AND job = ? AND version = ?" + conditions
	args := append([]any{p.Version, p.Unpruned, p.Receipt, row.state, t.site, t.job, t.row.Version}, more...)
	result, err := t.sql.ExecContext(ctx, save, args...)
	if err != nil {
		return nil, classify(err)
	}
	if n, err := result.RowsAffected(); err != nil || n != 1 {
		return nil, errStale
	}
	t.row = row
	return result, nil
}

func (t *tx) Rollback() { t.sql.end() }
