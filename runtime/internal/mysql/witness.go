package mysql

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// witness remembers the version of each progress row outside MySQL. A backup
// holds receipts and data alike, so nothing inside it can show that it was restored.
type witness struct {
	mu sync.Mutex
	// dir is empty if versions are kept in memory only.
	dir      string
	versions map[jobID]int64
}

type jobID struct{ site, job string }

func (w *witness) path(id jobID) string {
	return filepath.Join(w.dir, url.QueryEscape(id.site)+","+url.QueryEscape(id.job))
}

func (w *witness) seen(site, job string) int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	id := jobID{site, job}
	version, known := w.versions[id]
	if !known && w.dir != "" {
		// A file that is missing or damaged has seen nothing.
		text, _ := os.ReadFile(w.path(id))
		version, _ = strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
		w.remember(id, version)
	}
	return version
}

func (w *witness) remember(id jobID, version int64) {
	if w.versions == nil {
		w.versions = map[jobID]int64{}
	}
	w.versions[id] = version
}

// saw never fails its caller: KeepVersions has already said whether the folder can be written.
func (w *witness) saw(site, job string, version int64) {
	w.mu.Lock()
	id, dir := jobID{site, job}, w.dir
	w.remember(id, version)
	w.mu.Unlock()
	if dir == "" {
		return
	}
	// One write of fixed width, so that a crash leaves the old version or the new.
	if f, err := os.OpenFile(w.path(id), os.O_WRONLY|os.O_CREATE, 0o644); err == nil {
		_, _ = fmt.Fprintf(f, "%19d\n", version)
		_ = f.Close()
	}
}

// KeepVersions makes the folder in which versions outlast the process. Call it after Attach.
func (s *Store) KeepVersions() error {
	if err := os.MkdirAll(s.witness.dir, 0o755); err != nil {
		return err
	}
	f, err := os.CreateTemp(s.witness.dir, ".probe")
	if err != nil {
		return err
	}
	_ = f.Close()
	return os.Remove(f.Name())
}

// Seen gives the highest version of a progress row that this machine has seen.
// If the row, read afterwards, is below it, MySQL has been restored.
func (s *Store) Seen(site, job string) int64 { return s.witness.seen(site, job) }

// Witness notes the present version of every progress row, for a process that
// runs no job now and may have to notice a restore later.
func (s *Store) Witness(ctx context.Context) error {
	return eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var site, job string
		var version int64
		err := rows.Scan(&site, &job, &version)
		if err == nil && version > s.witness.seen(site, job) {
			s.witness.saw(site, job, version)
		}
		return err
	}, "SELECT site, job, version FROM ccdgen_progress")
}
