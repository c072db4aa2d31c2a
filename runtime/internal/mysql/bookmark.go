package mysql

import (
	"context"
	"database/sql"
	"errors"
)

// Bookmark is how far an export has come in one site's history of one table.
type Bookmark struct {
	// ID is the last DM_ID of File, the last file. That may still have to be renamed to it.
	ID   int64
	File string
}

// Bookmarks are those of one export. Only one process at a time has them open.
type Bookmarks struct {
	session *exclusive
	name    string
}

// OpenBookmarks fails with class Stale if another process has them open.
func (s *Store) OpenBookmarks(ctx context.Context, name string) (*Bookmarks, error) {
	x, err := s.exclusive(ctx, "export "+name, false)
	if err != nil {
		return nil, err
	}
	return &Bookmarks{x, name}, nil
}

// Close lets another process open them.
func (b *Bookmarks) Close() { b.session.close() }

// Get gives the zero Bookmark before the first file.
func (b *Bookmarks) Get(ctx context.Context, site, table string) (mark Bookmark, err error) {
	const get = "SELECT last_id, file FROM ccdgen_export WHERE name = ? AND site = ? AND table_name = ?"
	if err = b.session.QueryRowContext(ctx, get, b.name, site, table).Scan(&mark.ID, &mark.File); errors.Is(err, sql.ErrNoRows) {
		return mark, nil
	}
	return mark, classify(err)
}

// Set goes through the session that holds the lock, so a process that has lost it cannot move a bookmark.
func (b *Bookmarks) Set(ctx context.Context, site, table string, mark Bookmark) error {
	const set = "INSERT INTO ccdgen_export (name, site, table_name, last_id, file) VALUES (?, ?, ?, ?, ?)" +
		" ON DUPLICATE KEY UPDATE last_id = VALUES(last_id), file = VALUES(file)"
	_, err := b.session.ExecContext(ctx, set, b.name, site, table, mark.ID, mark.File)
	return classify(err)
}
