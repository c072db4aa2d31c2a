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
	if err := m.Sync(); err != nil {
		m.Rollback()
		return err
	}
	return nil
}

// Commit ends the transaction. If it fails, nothing of the transaction is left.
func (m *Machine) Commit() error {
	var err error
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
	m.writing, m.counters = false, nil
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
// Every free RRN below a table's highest is in one range of sim_free, or in the
// range that a transaction has taken from there. That of a row which an open
// unit has deleted is not free.
type counters struct {
	low, high int64 // the range taken; it is used up when low > high
	identity  int64 // zero until it is read
}

func (m *Machine) countersOf(t *Table) *counters {
	c := m.counters[t.ID]
	if c == nil {
		c = &counters{low: 1}
		m.counters[t.ID] = c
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

// nextRRN gives the lowest free RRN.
func (m *Machine) nextRRN(t *Table) (int64, error) {
	c := m.countersOf(t)
	if c.low > c.high {
		free, err := m.one("SELECT low, high FROM sim_free WHERE tab = ? ORDER BY low LIMIT 1", int64(t.ID))
		if err != nil {
			return 0, err
		}
		if free != nil {
			c.low, c.high = free[0].(int64), free[1].(int64)
			_, err = m.exec("DELETE FROM sim_free WHERE tab = ? AND low = ?", int64(t.ID), c.low)
		} else {
			highest := "SELECT coalesce(max(rowid), 0) + 1 FROM " + t.Storage()
			if m.inUse(t) {
				highest = "SELECT max((" + highest + "), (SELECT coalesce(max(rrn), 0) + 1 FROM " + t.Undo() + "))"
			}
			c.low, err = m.number(highest)
			c.high = math.MaxInt64
		}
		if err != nil {
			return 0, err
		}
	}
	c.low++
	return c.low - 1, nil
}

// findFreeRRNs lists a table's gaps anew, after rows were put where the list did not say.
func (m *Machine) findFreeRRNs(t *Table) error {
	if err := m.forgetFreeRRNs(t); err != nil {
		return err
	}
	_, err := m.exec(`INSERT INTO sim_free SELECT ?, previous + 1, rrn - 1
		FROM (SELECT rowid AS rrn, lag(rowid, 1, 0) OVER (ORDER BY rowid) AS previous FROM `+t.Storage()+`) WHERE rrn > previous + 1`, int64(t.ID))
	return err
}

func (m *Machine) forgetFreeRRNs(t *Table) error {
	if err := m.saveCounters(t.ID); err != nil {
		return err
	}
	_, err := m.exec("DELETE FROM sim_free WHERE tab = ?", int64(t.ID))
	return err
}

// remove deletes rows, which are sorted by the RRN that each starts with.
func (m *Machine) remove(t *Table, rows [][]Value) error {
	if err := m.saveCounters(t.ID); err != nil || len(rows) == 0 {
		return err
	}
	for i := 0; i < len(rows); {
		low := rows[i][0].(int64)
		high := low
		for i++; i < len(rows) && rows[i][0] == high+1; i++ {
			high++
		}
		if _, err := m.exec("DELETE FROM "+t.Storage()+" WHERE rowid BETWEEN ? AND ?", low, high); err != nil {
			return err
		}
		if m.unit != nil {
			continue
		}
		if _, err := m.exec("INSERT INTO sim_free VALUES (?, ?, ?)", int64(t.ID), low, high); err != nil {
			return err
		}
	}
	if left, err := m.number("SELECT max(rowid) FROM " + t.Storage()); err != nil || left > 0 || m.inUse(t) {
		return err
	}
	return m.forgetFreeRRNs(t)
}

// identity gives the column's next value, or keeps a given one from ever being generated.
func (m *Machine) identity(t *Table, col *Column, given Value) (v Value, err error) {
	c := m.countersOf(t)
	if c.identity == 0 {
		if c.identity, err = m.number("SELECT next FROM sim_identity WHERE tab = ?", int64(t.ID)); err != nil {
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
	m.countersOf(site).identity += int64(n - 1)
	return first.(int64), nil
}
