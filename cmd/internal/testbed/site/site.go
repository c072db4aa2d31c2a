// Package site operates simulated IBM i sites for ccdsim and for tests: it creates
// them, runs their applications' SQL with capture, and switches faults.
// Replication reaches a site through the ccdsim driver instead.
package site

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	// A user of a site nearly always opens it as a client too.
	_ "github.com/ccdgen/ccdgen/runtime/sim"
	"github.com/ccdgen/ccdgen/runtime/sim/machine"
)

// Faults are what a site does to its clients; the zero value is a healthy site.
type Faults = machine.Faults

// Site is the operator's session on a site file. It is safe for concurrent use, and meets no fault.
//
// A table is named as in SQL: ITEM, CCDLIB.ITEM or "Item". Arguments are nil,
// string, []byte, int, int64, float64, bool or time.Time.
type Site struct {
	Path string

	job string // empty unless Job made it
	*session
}

// session is what a site's jobs share.
type session struct {
	mu     sync.Mutex
	m      *machine.Machine
	audits audits
}

// Open opens an existing site.
func Open(path string) (*Site, error) {
	m, err := machine.Open(path)
	if err != nil {
		return nil, err
	}
	return &Site{Path: path, session: &session{m: m}}, nil
}

// Job gives the site as the job of that name sees it. A job's transaction, from
// BEGIN to COMMIT or ROLLBACK, stays open between calls, beside those of others.
// It shares s's session, which closing either ends.
func (s *Site) Job(name string) *Site { return &Site{Path: s.Path, job: name, session: s.session} }

// Close ends the session.
func (s *Site) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.m.Close()
}

// Source is the site's address in deploy.yaml.
func (s *Site) Source() string { return "sim:" + s.Path }

// Tx is a batch of statements on a site. Its changes and their change rows appear
// together. It is outside commitment control, unless one of its statements is BEGIN.
type Tx struct {
	// NoCapture keeps changes of application tables from change tables, triggers and journals.
	NoCapture bool

	ctx    context.Context
	site   *Site
	failed error
}

// Update runs f in one transaction, which is the fast way to make many changes.
// Any statement that fails rolls it back. f must not call the Site's methods.
func (s *Site) Update(ctx context.Context, f func(*Tx) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.m.SetJob(s.job)
	s.m.SetCaptured(true)
	return s.m.Write(ctx, func() error {
		tx := &Tx{ctx: ctx, site: s}
		if err := f(tx); err != nil {
			return err
		}
		return tx.failed
	})
}

// Exec runs one statement and counts the rows that it changed. A text is prepared
// only once, so a workload should pass its values as arguments.
func (tx *Tx) Exec(statement string, args ...any) (int64, error) {
	return tx.run(func() (machine.Outcome, error) { return tx.site.m.Exec(statement, args) })
}

// InsertAt runs an INSERT ... VALUES whose rows take the given free RRNs, one each.
func (tx *Tx) InsertAt(rrns []int64, statement string, args ...any) error {
	_, err := tx.run(func() (machine.Outcome, error) { return tx.site.m.InsertAt(statement, args, rrns) })
	return err
}

// run checks the context between statements, which take none.
func (tx *Tx) run(statement func() (machine.Outcome, error)) (n int64, err error) {
	if tx.failed != nil {
		return 0, tx.failed
	}
	defer func() { tx.failed = err }()
	if err := tx.ctx.Err(); err != nil {
		return 0, err
	}
	tx.site.m.SetCaptured(!tx.NoCapture)
	out, err := statement()
	if err == nil && !tx.NoCapture {
		err = tx.site.capture(out)
	}
	if err == nil {
		err = tx.site.settle(out)
	}
	return out.Rows, err
}

// Query gives a query's rows as `ccdsim exec` prints them, but without escapes.
func (tx *Tx) Query(query string, args ...any) ([][]string, error) {
	return tx.site.query(tx.ctx, query, args)
}

// Exec runs one statement, with capture, in a transaction of its own.
func (s *Site) Exec(ctx context.Context, statement string, args ...any) (n int64, err error) {
	err = s.Update(ctx, func(tx *Tx) (err error) {
		n, err = tx.Exec(statement, args...)
		return err
	})
	return n, err
}

// Query is Tx.Query outside a transaction.
func (s *Site) Query(ctx context.Context, query string, args ...any) ([][]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.m.SetJob(s.job)
	return s.query(ctx, query, args)
}

// onTable runs f in a transaction, on the table that name means in SQL.
func (s *Site) onTable(ctx context.Context, name string, f func(*machine.Table) error) error {
	return s.Update(ctx, func(*Tx) error {
		t, err := s.m.Resolve(name)
		if err != nil {
			return err
		}
		return f(t)
	})
}

// Fill adds n rows to a table, without capture, in one transaction. row gives the
// i-th, from 0, with a value for each column.
func (s *Site) Fill(ctx context.Context, table string, n int, row func(i int) []any) error {
	return s.onTable(ctx, table, func(t *machine.Table) (err error) {
		now, stored := s.m.Now(), make([]machine.Value, len(t.Columns))
		for i := range n {
			values := row(i)
			if len(values) != len(t.Columns) {
				return fmt.Errorf("%s has %d columns, and row %d has %d values", t, len(t.Columns), i, len(values))
			}
			for j, v := range values {
				if stored[j], err = machine.Stored(&t.Columns[j], v); err != nil {
					return err
				}
			}
			if err := s.m.Append(t, stored, now); err != nil {
				return err
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		return s.m.CheckKeys(t)
	})
}

// Reorganize renumbers a table's RRNs from 1, as RGZPFM does. It takes a name in SQL, and so any table.
func (s *Site) Reorganize(ctx context.Context, table string) error {
	return s.onTable(ctx, table, func(t *machine.Table) error {
		out, err := s.m.Renumber(t)
		if err != nil {
			return err
		}
		return s.capture(out)
	})
}

// Command runs a CL command, such as ADDPFM APPLIB/SALES Y2025 or RGZPFM APPLIB/SALES ALWCANCEL(*YES).
func (s *Site) Command(ctx context.Context, command string) error {
	_, err := s.Exec(ctx, "CALL QSYS2.QCMDEXC(?)", command)
	return err
}

// Members lists a file's members, oldest first. The names are as the catalog has them.
func (s *Site) Members(ctx context.Context, library, table string) ([]string, error) {
	const query = "SELECT TABLE_PARTITION FROM QSYS2.SYSPARTITIONSTAT WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? ORDER BY PARTITION_NUMBER"
	rows, err := s.Query(ctx, query, library, table)
	return slices.Concat(rows...), err
}

// SetRelease sets the release of IBM i that the site reports.
func (s *Site) SetRelease(ctx context.Context, version, release int) error {
	return s.Update(ctx, func(*Tx) error { return s.m.SetRelease(version, release) })
}

// SetJournaled starts or ends a table's journaling. Without it, a client's change needs WITH NC.
func (s *Site) SetJournaled(ctx context.Context, table string, journaled bool) error {
	return s.onTable(ctx, table, func(t *machine.Table) error { return s.m.Mark(t, !journaled, t.Denied) })
}

// SetAuthorized grants or revokes the clients' authority to a table.
func (s *Site) SetAuthorized(ctx context.Context, table string, authorized bool) error {
	return s.onTable(ctx, table, func(t *machine.Table) error { return s.m.Mark(t, t.Unjournaled, !authorized) })
}

func (s *Site) configure(ctx context.Context, change func(*machine.Settings)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.m.Configure(ctx, change)
}

// SetFaults replaces the site's faults, for the open connections of every process too.
func (s *Site) SetFaults(ctx context.Context, f Faults) error {
	return s.configure(ctx, func(settings *machine.Settings) { settings.Faults = f })
}

// FreezeClock stops the site's clock at t's wall time.
func (s *Site) FreezeClock(ctx context.Context, t time.Time) error {
	return s.configure(ctx, func(settings *machine.Settings) { settings.Frozen = t })
}

// ShiftClock lets the site's clock run, offset from UTC; a negative offset sets it back.
func (s *Site) ShiftClock(ctx context.Context, offset time.Duration) error {
	return s.configure(ctx, func(settings *machine.Settings) { settings.Frozen, settings.Offset = time.Time{}, offset })
}

// RefusedSignOns counts the sign-ons with a wrong password, from all processes.
func (s *Site) RefusedSignOns() (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.m.Refused()
}
