// Package machine is the operator's session on a simulated IBM i: what the ccdsim
// command, which stands outside runtime/, needs to create sites and play their
// applications. A deployment has no use for it, and it may change with any release.
package machine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
	inner "github.com/ccdgen/ccdgen/runtime/sim/internal/machine"
)

// Settings are what all users of a site share besides its tables, and Faults what it does to its clients.
type (
	Settings = inner.Settings
	Faults   = inner.Faults
)

// Machine is one session. It meets no fault, and is not safe for concurrent use.
// Of the methods that change the site, all but Configure need to be inside Write.
type Machine struct{ m *inner.Machine }

// Open starts a session on an existing site file.
func Open(path string) (*Machine, error) {
	m, err := inner.Open(path, dialect.Options{Operator: true, Job: inner.Operator})
	if err != nil {
		return nil, err
	}
	return &Machine{m}, nil
}

// Format makes an empty file a site with the tables. library is where
// unqualified names belong, and audits is as in Settings.
func Format(path, library string, tables []*Table, audits json.RawMessage) error {
	m, err := inner.Format(path, library)
	if err != nil {
		return err
	}
	ctx := context.Background()
	return errors.Join(m.Write(ctx, func() error {
		if err := m.CreateTables(tables...); err != nil {
			return err
		}
		return m.Configure(ctx, func(s *Settings) { s.Audits = audits })
	}), m.Close())
}

// Close ends the session.
func (m *Machine) Close() error { return m.m.Close() }

// CopyTo writes the site into an empty file, as another machine with an identity of its own.
func (m *Machine) CopyTo(path string) error { return m.m.CopyTo(path) }

// Sync reads what other sessions may have changed: the settings and the catalog.
func (m *Machine) Sync() error { return m.m.Sync() }

// Write syncs and runs f, whose changes appear together or not at all.
func (m *Machine) Write(ctx context.Context, f func() error) error { return m.m.Write(ctx, f) }

// Audits gives Settings.Audits as of the last Sync.
func (m *Machine) Audits() json.RawMessage { return m.m.Settings.Audits }

// Configure changes the site's settings, for all sessions from their next statement on.
func (m *Machine) Configure(ctx context.Context, change func(*Settings)) error {
	return m.m.Configure(ctx, change)
}

// SetRelease sets the operating system's version and release.
func (m *Machine) SetRelease(version, release int) error { return m.m.SetRelease(version, release) }

// Refused counts the sign-ons that the site has refused.
func (m *Machine) Refused() (int, error) { return m.m.Refused() }

// Now reads the site's clock, in stored form.
func (m *Machine) Now() string { return m.m.Now() }

// Count takes the next n numbers of the site's own counter, and gives the first.
func (m *Machine) Count(n int) (int64, error) { return m.m.Count(n) }

// SetJob names the job that the next statements run in. An empty name is the operator's own.
func (m *Machine) SetJob(name string) { m.m.SetJob(cmp.Or(name, inner.Operator)) }

// EmptyTemp empties the QTEMP of the operator's own job. It must not be inside Write.
func (m *Machine) EmptyTemp() error { return m.m.EmptyTemp() }

// SetCaptured says whether the next changes reach triggers and journals.
func (m *Machine) SetCaptured(captured bool) { m.m.Uncaptured = !captured }

// Unit is a job's open transaction under commitment control.
type Unit = inner.Unit

// Unit gives the job's open transaction, or nil.
func (m *Machine) Unit() *Unit { return m.m.Unit() }

// Undoable gives the unit that the last statement's changes belong to, or nil.
func (m *Machine) Undoable() *Unit { return m.m.Undoable() }

// TagUnit sets the Tag of the job's open transaction.
func (m *Machine) TagUnit(tag int64) error { return m.m.TagUnit(tag) }
