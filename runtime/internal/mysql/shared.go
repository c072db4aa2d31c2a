package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/hold"
	"github.com/ccdgen/ccdgen/runtime/internal/share"
)

// progressPerStatement keeps a list of progress rows within a packet of 1 MiB.
const progressPerStatement = 100

// sharedTx implements share.Tx. It holds the progress row of each part from its start, at that part's version.
type sharedTx struct {
	store *Store
	sql   *writer
	// done holds the parts that have been handed in.
	done []*part
}

// part is one job's share of a sharedTx.
type part struct {
	*tx
	whole *sharedTx
	// progress is as Commit was given it.
	progress *ccd.Progress
}

// BeginShared locks the progress rows of some jobs, and gives a part for each. It waits for no lock, and
// gives nil for a job that needs a transaction of its own: Begin then finds out why.
func (s *Store) BeginShared(ctx context.Context, jobs []share.Job) (share.Tx, []ccd.Tx, error) {
	begun, err := s.begin(ctx)
	if err != nil {
		return nil, nil, classify(err)
	}
	begun.terms = hold.Large
	whole := &sharedTx{store: s, sql: begun}
	locked, err := whole.lock(ctx, jobs)
	if err != nil {
		whole.Rollback()
		return nil, nil, err
	}
	parts := make([]ccd.Tx, len(jobs))
	for i, job := range jobs {
		id := jobID{job.Site, job.Name}
		now, isLocked := locked[id]
		readOn := cmp.Or(s.witness.seen(id).server, now.server)
		if isLocked && now == (sighting{job.Version, readOn}) {
			parts[i] = &part{tx: &tx{store: s, sql: begun, site: job.Site, job: job.Name, defers: true}, whole: whole}
		}
	}
	return whole, parts, nil
}

// lock finds no row in a session that may not write.
func (t *sharedTx) lock(ctx context.Context, jobs []share.Job) (map[jobID]sighting, error) {
	ids := make([]jobID, len(jobs))
	for i, job := range jobs {
		ids[i] = jobID{job.Site, job.Name}
	}
	isListed, args := inJobs(ids)
	text := "SELECT /* share */ site, job, version, " + serverName + ", CONNECTION_ID() FROM ccdgen_progress FORCE INDEX (PRIMARY)" +
		" WHERE " + isListed + " AND " + isSafe + " FOR UPDATE SKIP LOCKED"
	locked := make(map[jobID]sighting, len(jobs))
	return locked, eachRow(ctx, t.sql, func(rows *sql.Rows) error {
		var id jobID
		var now sighting
		err := rows.Scan(&id.site, &id.job, &now.version, &now.server, &t.sql.session)
		locked[id] = now
		return err
	}, text, args...)
}

// IsFull implements share.Tx.
func (t *sharedTx) IsFull() bool { return t.sql.lost != nil || t.sql.held() >= t.sql.limit.Aim()/2 }

// Commit implements share.Tx.
func (t *sharedTx) Commit(ctx context.Context) error {
	if len(t.done) == 0 {
		return nil
	}
	var jobs []*tx
	var deferred []deferredRows
	for _, p := range t.done {
		jobs = append(jobs, p.tx)
		deferred = append(deferred, p.deferred...)
	}
	if err := t.sql.writeDeferred(ctx, deferred); err != nil {
		return err
	}
	t.sql.stopWatching()
	if err := t.sql.checkDrift(ctx, jobs...); err != nil {
		return err
	}
	if err := t.save(ctx); err != nil {
		return err
	}
	if err := t.sql.commit(ctx); err != nil {
		return classify(err)
	}
	for _, p := range t.done {
		p.noteCommit(p.progress)
	}
	return nil
}

func (t *sharedTx) save(ctx context.Context) error {
	var stale []jobID
	for parts := range slices.Chunk(t.done, progressPerStatement) {
		var args []any
		for _, p := range parts {
			state, err := json.Marshal(p.progress)
			if err != nil {
				return err
			}
			args = append(args, p.site, p.job, p.progress.Version, p.progress.Unpruned, append([]byte{}, p.progress.Receipt...), string(state))
			if losesFreshness(p.progress) {
				stale = append(stale, jobID{p.site, p.job})
			}
		}
		save := "INSERT INTO ccdgen_progress /* share */ (site, job, version, unpruned, receipt, state) VALUES " + list("(?, ?, ?, ?, ?, ?)", len(parts)) +
			" ON DUPLICATE KEY UPDATE version = VALUES(version), unpruned = VALUES(unpruned), receipt = VALUES(receipt), state = VALUES(state)"
		if _, err := t.sql.ExecContext(ctx, save, args...); err != nil {
			return classify(err)
		}
	}
	if stale == nil {
		return nil
	}
	return classify(withdraw(ctx, t.sql, stale))
}

// Rollback implements share.Tx.
func (t *sharedTx) Rollback() { t.sql.end() }

// SetTerms implements hold.Tx. The whole keeps the strictest terms.
func (p *part) SetTerms(hold.Terms, hold.Limit) {}

// Commit implements ccd.Tx.
func (p *part) Commit(_ context.Context, progress *ccd.Progress, written []*ccd.Table) error {
	p.progress = progress
	p.written = written
	p.whole.done = append(p.whole.done, p)
	p.sql.undo = noUndo
	return nil
}

// Rollback implements ccd.Tx. If it fails, so does the whole.
func (p *part) Rollback() {
	if p.progress != nil {
		return
	}
	if p.sql.undo == undoSet {
		if _, err := p.sql.ExecContext(context.Background(), "ROLLBACK TO SAVEPOINT part"); err != nil {
			p.sql.lost = classify(err)
		}
	}
	p.sql.undo = noUndo
}

// Begin implements share.Part.
func (p *part) Begin() { p.sql.undo = undoDue }

// undo is the state of a part's savepoint, which is set only before a statement that may write.
type undo uint8

const (
	noUndo undo = iota
	undoDue
	undoSet
)

var errRehearsal = &ccd.Problem{Class: ccd.Retry, What: "a rehearsal sends no statement"}

// Rehearse gives a transaction that has no session, and fails at its first statement. It needs no end.
func (s *Store) Rehearse(site, job string) ccd.Tx {
	w := &writer{store: s, lost: errRehearsal}
	w.gaveWay = errRehearsal
	return &tx{store: s, sql: w, site: site, job: job}
}
