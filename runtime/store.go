package ccd

import (
	"context"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// Store keeps the progress of jobs in the target database.
type Store interface {
	Reader
	// Progress reads the progress rows of some of a site's jobs. A job that has
	// none is at version 0.
	Progress(ctx context.Context, site string, jobs ...string) ([]*Progress, error)
	// Drift compares a table with what it was at generation.
	Drift(ctx context.Context, t *Table) (warning *Problem, err error)
	// Begin locks the row. It fails with class Stale unless the row is still at
	// likely.Version. If the rest of likely is what is then committed, that spares a statement.
	Begin(ctx context.Context, site, job string, likely *Progress) (Tx, error)
}

// Reader reads the target database.
type Reader interface {
	// Query calls each with every row. The image is each's to keep.
	Query(ctx context.Context, sql []byte, each func(value.Image) error) error
	// MaxStatement is the size in bytes that a statement may have.
	MaxStatement() int
}

// Tx is a transaction that holds one job's progress row. After an error of
// class Data, Conflict or Early only the statement has been undone.
type Tx interface {
	Reader
	Exec(ctx context.Context, sql []byte) error
	// Load runs a LOAD DATA statement, whose markers are :file and :site, on the
	// lines that data gives. It reports false, and has changed nothing, unless the
	// server allows it and takes each of the rows as it is.
	Load(ctx context.Context, s *Statement, site *Site, rows int, data func() []byte) (bool, error)
	// Merge is Load for rows that the table may hold.
	Merge(ctx context.Context, m *Merge, site *Site, rows int, data func() []byte) (bool, error)

	// Noted reports for each key whether it has the note.
	Noted(ctx context.Context, table string, note Note, keys []value.Image) ([]bool, error)
	// Notes gives up to limit keys that have the note, in a fixed order, after the key given.
	Notes(ctx context.Context, table string, note Note, after value.Image, limit int) ([]value.Image, error)
	// SetNotes adds the note to some keys and removes it from others. It gives
	// the change in the number of keys that have it.
	SetNotes(ctx context.Context, table string, note Note, add, remove []value.Image) (int64, error)
	// Reject stores an entry whole.
	Reject(ctx context.Context, t *Table, e *Entry, why *Problem) error
	// KeepRolledBack stores an entry of a transaction that the source rolled back.
	KeepRolledBack(ctx context.Context, t *Table, e *Entry) error
	// DropReject removes a stored reject.
	DropReject(ctx context.Context, id int64) error

	// Commit makes the writes and p durable together, unless one of the tables
	// has drifted. After an error, they may or may not be.
	Commit(ctx context.Context, p *Progress, written []*Table) error
	// Rollback does nothing after Commit.
	Rollback()
}

// Merge is the statements that write rows by way of a temporary table.
type Merge struct {
	// Create makes that table, Load fills it and Drop removes it.
	Create, Load, Drop *Statement
	// Update writes its rows over those with their keys, and Insert adds the others.
	Update, Insert *Statement
	// Fill, if not nil, stands for Load where the server allows no LOAD DATA. It takes a list of rows.
	Fill *Statement
	// Lock, if not nil, comes before Update, and counts the rows that it could lock. Nothing is written if another session holds one.
	Lock *Statement
}

// Note is something that is remembered about a key.
type Note string

const (
	// Marked keys were written over while, in mid-statement, the source may have had two rows there.
	Marked Note = "marked"
	// Waiting keys break a foreign key until another job catches up.
	Waiting Note = "waiting"
)
