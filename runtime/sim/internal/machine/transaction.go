package machine

import (
	"context"
	"errors"
	"math"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
)

// Begin starts a transaction, waiting for other writers, and syncs.
func (m *Machine) Begin(ctx context.Context) error {
	if err := m.lock(ctx); err != nil {
		return err
	}
	m.writing, m.counters, m.unit, m.journals = true, map[int]*counters{}, nil, nil
	m.sizes = map[int]*size{}
	if err := m.Sync(); err != nil {
		m.Rollback()
		return err
	}
	return nil
}

// Commit ends the transaction. If it fails, nothing of the transaction is left.
func (m *Machine) Commit() error {
	err := m.saveSizes()
	for id := range m.counters {
		err = errors.Join(err, m.saveCounters(id))
	}
	if err == nil {
		_, err = m.exec("COMMIT")
	}
	if err != nil {
		m.Rollback()
	}
	m.writing = false
	return err
}

// Rollback undoes the transaction.
func (m *Machine) Rollback() {
	// This fails only when SQLite has rolled back by itself, as it does on an interrupt.
	_, _ = m.exec("ROLLBACK")
	m.writing, m.counters, m.sizes = false, nil, nil
}

// Write runs f in the open transaction, or else in one of its own.
func (m *Machine) Write(ctx context.Context, f func() error) error {
	if m.writing {
		return f()
	}
	if err := m.Begin(ctx); err != nil {
		return err
	}
	defer func() {
		if m.writing {
			m.Rollback()
		}
	}()
	if err := f(); err != nil {
		return err
	}
	return m.Commit()
}

// counters are a table's next RRNs and identity value, during a transaction.
//
// In a member that reuses them, every deleted record is in one range of sim_free, or
// in the range that a transaction has taken from there. That of a row which an open
// unit has deleted is not free.
type counters struct {
	low, high int64 // the range taken; it is used up when low > high
	identity  int64 // zero until it is read
}

// countersOf gives a member's counters. Its file's identity value is with those of the first.
func (m *Machine) countersOf(id int) *counters {
	c := m.counters[id]
	if c == nil {
		c = &counters{low: 1}
		m.counters[id] = c
	}
	return c
}

func (m *Machine) saveCounters(id int) error {
	c := m.counters[id]
	if c == nil {
		return nil
	}
	delete(m.counters, id)
	if c.low <= c.high && c.high != math.MaxInt64 {
		if _, err := m.exec("INSERT INTO sim_free VALUES (?, ?, ?)", int64(id), c.low, c.high); err != nil {
			return err
		}
	}
	if c.identity == 0 {
		return nil
	}
	_, err := m.exec("REPLACE INTO sim_identity VALUES (?, ?)", int64(id), c.identity)
	return err
}

// identity gives the column's next value, or keeps a given one from ever being generated.
func (m *Machine) identity(t *Table, col *Column, given Value) (v Value, err error) {
	c := m.countersOf(t.FileID())
	if c.identity == 0 {
		if c.identity, err = m.number("SELECT next FROM sim_identity WHERE tab = ?", int64(t.FileID())); err != nil {
			return nil, err
		}
		c.identity = max(c.identity, 1)
	}
	bigint := Type{Name: "BIGINT"}
	if given == useDefault {
		c.identity++
		return Assign(col, c.identity-1, bigint)
	}
	// A value that is no BIGINT is out of the counter's reach anyway.
	v, _ = data.Convert(given, col.Type, bigint, data.Cast)
	if n, ok := v.(int64); ok && n < math.MaxInt64 {
		c.identity = max(c.identity, n+1)
	}
	return given, nil
}

// Count takes the next n numbers of the site's own counter, which starts at 1, and gives the first.
func (m *Machine) Count(n int) (int64, error) {
	// No table has the ID zero.
	site := &Table{}
	first, err := m.identity(site, &Column{Type: Type{Name: "BIGINT"}}, useDefault)
	if err != nil {
		return 0, err
	}
	m.countersOf(site.ID).identity += int64(n - 1)
	return first.(int64), nil
}
