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
	dir       string
	sightings map[jobID]sighting
}

type jobID struct{ site, job string }

// sighting is a version, and the server on which the row was last read. That is empty if it is not known.
type sighting struct {
	version int64
	server  string
}

// serverFile ends the name of the file that names a job's server.
const serverFile = ",server"

func (w *witness) path(id jobID) string {
	return filepath.Join(w.dir, url.QueryEscape(id.site)+","+url.QueryEscape(id.job))
}

// stored reads the files. One that is missing or damaged has seen nothing.
func (w *witness) stored(id jobID) (s sighting) {
	if w.dir == "" {
		return s
	}
	text, _ := os.ReadFile(w.path(id))
	s.version, _ = strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	text, _ = os.ReadFile(w.path(id) + serverFile)
	s.server = string(text)
	return s
}

func (w *witness) seen(id jobID) sighting {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sightings == nil {
		w.sightings = map[jobID]sighting{}
	}
	s, known := w.sightings[id]
	if !known {
		s = w.stored(id)
		w.sightings[id] = s
	}
	return s
}

// highest counts what another process on this machine has seen too.
func (w *witness) highest(id jobID) int64 { return max(w.seen(id).version, w.stored(id).version) }

// judge compares a row with what was seen before it was read, and notes it unless it has
// gone back. It has failedOver if it has gone back because another server has taken over.
func (w *witness) judge(id jobID, before, now sighting) (rewound, failedOver bool) {
	moved := before.server != "" && before.server != now.server
	if moved {
		// Another process on this machine may have made the old server's last commits.
		if other := w.stored(id); other.server == before.server {
			before.version = max(before.version, other.version)
		}
	}
	if now.version < before.version {
		return true, moved
	}
	if now.version > before.version {
		w.saw(id, now.version)
	}
	if now.server != "" && now.server != before.server {
		w.sawOn(id, now.server)
	}
	return false, false
}

// saw never fails its caller: KeepVersions has already said whether the folder can be written.
func (w *witness) saw(id jobID, version int64) {
	w.change(id, func(s *sighting) { s.version = version })
	if w.dir == "" {
		return
	}
	// One write of fixed width, so that a crash leaves the old version or the new.
	if f, err := os.OpenFile(w.path(id), os.O_WRONLY|os.O_CREATE, 0o644); err == nil {
		_, _ = fmt.Fprintf(f, "%19d\n", version)
		_ = f.Close()
	}
}

func (w *witness) sawOn(id jobID, server string) {
	w.change(id, func(s *sighting) { s.server = server })
	if w.dir != "" {
		_ = os.WriteFile(w.path(id)+serverFile, []byte(server), 0o644)
	}
}

func (w *witness) change(id jobID, set func(*sighting)) {
	w.seen(id)
	w.mu.Lock()
	defer w.mu.Unlock()
	s := w.sightings[id]
	set(&s)
	w.sightings[id] = s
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
func (s *Store) Seen(site, job string) int64 { return s.witness.seen(jobID{site, job}).version }

// Witness notes the present version of every progress row, for a process that
// runs no job now and may have to notice a restore later.
func (s *Store) Witness(ctx context.Context) error {
	return eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var id jobID
		var now sighting
		if err := rows.Scan(&id.site, &id.job, &now.version, &now.server); err != nil {
			return err
		}
		s.witness.judge(id, s.witness.seen(id), now)
		return nil
	}, "SELECT site, job, version, "+serverName+" FROM ccdgen_progress")
}
