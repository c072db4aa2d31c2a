// Package mysql opens the target for a program that drives ccd.Job itself, as
// ccdgen's benchmark does, or that reads its catalog. A deployment has no need of it.
package mysql

import (
	"context"
	"database/sql"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
)

// Options says how to reach MySQL. The fields are deploy.yaml's target,
// target_connections, timeout and state_dir.
type Options struct {
	DSN         string
	Connections int
	Timeout     time.Duration
	StateDir    string
}

// Store is one MySQL database.
type Store interface {
	ccd.Store
	// Attach makes sure that the control tables are there, in a format that this program reads.
	Attach(ctx context.Context) error
	// KeepVersions makes the folder in StateDir. Call it after Attach.
	KeepVersions() error
	// Close ends every session.
	Close()
}

// Open connects.
func Open(ctx context.Context, o Options) (Store, error) {
	store, err := mysql.Open(ctx, mysql.Options{DSN: o.DSN, Connections: o.Connections, Timeout: o.Timeout, StateDir: o.StateDir})
	if err != nil {
		return nil, err
	}
	return store, nil
}

// Access is what it takes to sign on, besides a DSN: deploy.yaml's target_password_file and target_tls.
type Access struct{ PasswordFile, CA, Certificate, Key, ServerName string }

// Opener checks a DSN and the files. Its result connects as a deployment does, and gives plain sessions.
func Opener(dsn string, access Access) (func(context.Context) (*sql.DB, error), error) {
	link, err := mysql.NewLink(dsn, mysql.Access(access))
	if err != nil {
		return nil, err
	}
	return link.Connect, nil
}
