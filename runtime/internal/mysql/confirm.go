package mysql

import (
	"context"
	"database/sql"
	"slices"

	"github.com/ccdgen/ccdgen/runtime/internal/share"
)

// Confirm marks receipts as pruned, in one transaction. It passes over a row that has moved on, or that a writer holds.
//
// It leaves each version as it is, so it fails no writer. One that has read the row
// before may put the receipt back as unpruned, and the prune is then repeated.
func (s *Store) Confirm(ctx context.Context, prunes []share.Confirmation) error {
	w, err := s.begin(ctx)
	if err != nil {
		return classify(err)
	}
	defer w.end()
	for prunes := range slices.Chunk(prunes, progressPerStatement) {
		held, err := lockPruned(ctx, w, prunes)
		if err != nil {
			return err
		}
		if err := markPruned(ctx, w, held); err != nil {
			return err
		}
	}
	return classify(w.commit(ctx))
}

// lockPruned gives the prunes whose rows it has locked, and which still hold their receipts.
func lockPruned(ctx context.Context, w *writer, prunes []share.Confirmation) (held []share.Confirmation, err error) {
	byJob := make(map[jobID]share.Confirmation, len(prunes))
	var ids []jobID
	for _, c := range prunes {
		id := jobID{c.Site, c.Name}
		byJob[id] = c
		ids = append(ids, id)
	}
	isListed, args := inJobs(ids)
	text := "SELECT /* confirm */ site, job, version, CRC32(receipt) FROM ccdgen_progress FORCE INDEX (PRIMARY)" +
		" WHERE " + isListed + " AND unpruned AND " + isSafe + " FOR UPDATE SKIP LOCKED"
	err = eachRow(ctx, w, func(rows *sql.Rows) error {
		var id jobID
		var version int64
		var receipt uint32
		err := rows.Scan(&id.site, &id.job, &version, &receipt)
		if c := byJob[id]; err == nil && c.IsOf(version, receipt) {
			held = append(held, c)
		}
		return err
	}, text, args...)
	return held, err
}

// markPruned inserts nothing, since each row is locked.
func markPruned(ctx context.Context, w *writer, held []share.Confirmation) error {
	if len(held) == 0 {
		return nil
	}
	var args []any
	for _, c := range held {
		args = append(args, c.Site, c.Name, c.Version, c.Receipt)
	}
	text := "INSERT INTO ccdgen_progress /* confirm */ (site, job, version, unpruned, receipt, state) VALUES " + list("(?, ?, ?, FALSE, ?, '{}')", len(held)) +
		" ON DUPLICATE KEY UPDATE unpruned = FALSE, receipt = VALUES(receipt)"
	_, err := w.ExecContext(ctx, text, args...)
	return classify(err)
}
