package machine

import (
	"context"
	"os"
	"time"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
)

// A writer that waits for the site tries this often, and this long.
const (
	lockPoll = time.Millisecond
	lockWait = time.Minute
)

// turnstile is a file that a waiting writer holds, so that the writer before it
// cannot take the site again at once. It is made when two writers first meet.
type turnstile struct {
	path string
	file *os.File
}

// enter reports whether the writer may try for the site. Fairness is all that a failure here costs.
func (t *turnstile) enter(waiting bool) bool {
	if t.file == nil {
		flags := os.O_RDONLY
		if waiting {
			flags |= os.O_CREATE
		}
		t.file, _ = os.OpenFile(t.path, flags, 0o666)
	}
	return t.file == nil || tryLock(t.file)
}

func (t *turnstile) leave() {
	if t.file != nil {
		unlock(t.file)
	}
}

func (t *turnstile) close() error {
	if t.file == nil {
		return nil
	}
	return t.file.Close()
}

// lock takes the site's one write lock. SQLite's own waiting is neither fair nor ended by a context.
func (m *Machine) lock(ctx context.Context) error {
	if _, err := m.exec("PRAGMA busy_timeout = 0"); err != nil {
		return err
	}
	defer func() {
		m.turnstile.leave()
		_, _ = m.exec("PRAGMA busy_timeout = 60000") // it only sets a number
	}()
	for start, waiting := time.Now(), false; ctx.Err() == nil; waiting = true {
		if m.turnstile.enter(waiting) {
			_, err := m.exec("BEGIN IMMEDIATE")
			if e, ok := err.(*data.Error); !ok || e.Code != -913 {
				return err
			}
		}
		if time.Since(start) > lockWait {
			return data.Errorf(-913, "57033", "row or object in use")
		}
		time.Sleep(lockPoll)
	}
	return Cancelled(ctx)
}
