package mysql

import (
	"context"
	"database/sql"
	"time"

	gomysql "github.com/go-sql-driver/mysql"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// exclusive is a session of its own that holds a named lock, which ends with it.
type exclusive struct {
	db *sql.DB
	*sql.Conn
}

// exclusive fails with class Stale if another session keeps the lock, which is
// named for the work. With scripts, a statement may be several, and take any time.
func (s *Store) exclusive(ctx context.Context, lock string, scripts bool) (*exclusive, error) {
	plain := s.link.Connector(func(config *gomysql.Config) {
		config.MultiStatements = scripts
		config.Timeout = s.timeout()
		config.ReadTimeout = s.timeout() + lockWait
		if scripts {
			config.ReadTimeout = 0
		}
	})
	x := &exclusive{db: sql.OpenDB(connector{plain, usualWaits})}
	var had bool
	var err error
	if x.Conn, err = x.db.Conn(ctx); err == nil {
		// Locks belong to the server, and their names are short.
		err = x.QueryRowContext(ctx, "SELECT GET_LOCK(SHA2(CONCAT(HEX(DATABASE()), ' ', ?), 224), ?)", lock, int(lockWait.Seconds())).Scan(&had)
	}
	if had {
		return x, nil
	}
	if x.close(); err != nil {
		return nil, classify(err)
	}
	return nil, &ccd.Problem{Class: ccd.Stale, What: lock + " is under way in another process", Remedy: "Wait for it to end"}
}

// close rolls back whatever is not committed.
func (x *exclusive) close() {
	if x.Conn != nil {
		_ = x.Close()
	}
	_ = x.db.Close()
}

// lockWait is how long a command waits for the lock of one that is ending.
const lockWait = 3 * time.Second
