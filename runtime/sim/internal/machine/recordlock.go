package machine

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

const (
	// recordWait is a file's default WAITRCD.
	recordWait = 60 * time.Second
	// recordPoll is how often a query that waits looks at the lock again.
	recordPoll = 20 * time.Millisecond
)

// lockRows holds rows for the job, as a program does that has read them for update. No journal hears of it.
func (m *Machine) lockRows(t *Table, found [][]Value, out *Outcome) error {
	if m.unit == nil {
		if err := m.control(&Statement{Kind: dialect.Begin}, out); err != nil {
			return err
		}
		m.unit = m.Unit()
	}
	for _, row := range found {
		if err := m.holdFor("", t, row[0].(int64), row[1:]); err != nil {
			return err
		}
	}
	return nil
}

// meetsLock reports whether a query that waits for locks would have to. It would if it gives other rows without the locked ones.
func (m *Machine) meetsLock(ctx context.Context, text string, s *Statement, args []any) (bool, error) {
	if !s.Waits {
		return false, nil
	}
	options := m.jobOptions()
	options.SkipLocked = true
	skipping, err := m.translate(text, options)
	if err != nil || skipping.Query.SQL == s.Query.SQL {
		return false, err
	}
	bound, err := m.bind(ctx, s, m.Now(), args)
	if err != nil {
		return false, err
	}
	committed, err := m.all(ctx, s.Query.SQL, s.Query.Args(bound))
	if err != nil {
		return false, err
	}
	unlocked, err := m.all(ctx, skipping.Query.SQL, skipping.Query.Args(bound))
	return !reflect.DeepEqual(committed, unlocked), err
}

// awaitLock lets some time pass, and fails once a query has waited for as long as the site allows.
func (m *Machine) awaitLock(ctx context.Context, since time.Time) error {
	if time.Since(since) >= cmp.Or(m.Settings.Faults.RecordWait, recordWait) {
		return data.Errorf(-913, "57033", "a row is in use by another job")
	}
	select {
	case <-time.After(recordPoll):
		return nil
	case <-ctx.Done():
		return Cancelled(ctx)
	}
}
