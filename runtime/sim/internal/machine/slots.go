package machine

import "math"

// size is a member's count of rows, and of slots, which are its rows and its deleted records.
type size struct{ rows, slots int64 }

// sizeOf gives a member's size for the transaction to change.
func (m *Machine) sizeOf(t *Table) (*size, error) {
	if s := m.sizes[t.ID]; s != nil {
		return s, nil
	}
	// A deployment that an earlier release built adds rows without counting them.
	row, err := m.one("SELECT coalesce(max(live), 0), max(coalesce(max(slots), 0), (SELECT coalesce(max(rowid), 0) FROM "+t.Storage()+")) FROM sim_member WHERE id = ?", int64(t.ID))
	if err != nil {
		return nil, err
	}
	m.sizes[t.ID] = &size{row[0].(int64), row[1].(int64)}
	return m.sizes[t.ID], nil
}

// resize counts rows that came or went, and makes sure that the member reaches to rrn.
func (m *Machine) resize(t *Table, rows, rrn int64) error {
	s, err := m.sizeOf(t)
	if err != nil {
		return err
	}
	s.rows += rows
	s.slots = max(s.slots, rrn)
	return nil
}

func (m *Machine) saveSizes() error {
	for id, s := range m.sizes {
		if _, err := m.exec("UPDATE sim_member SET live = ?, slots = ? WHERE id = ?", s.rows, s.slots, int64(id)); err != nil {
			return err
		}
	}
	clear(m.sizes)
	return nil
}

// nextRRN gives the lowest deleted record of a member that reuses them, and else one past its end.
func (m *Machine) nextRRN(t *Table) (int64, error) {
	c := m.countersOf(t.ID)
	if c.low > c.high {
		if err := m.takeRange(t, c); err != nil {
			return 0, err
		}
	}
	c.low++
	return c.low - 1, nil
}

func (m *Machine) takeRange(t *Table, c *counters) error {
	if t.Reuses() {
		free, err := m.one("SELECT low, high FROM sim_free WHERE tab = ? ORDER BY low LIMIT 1", int64(t.ID))
		if err != nil {
			return err
		}
		if free != nil {
			c.low, c.high = free[0].(int64), free[1].(int64)
			_, err = m.exec("DELETE FROM sim_free WHERE tab = ? AND low = ?", int64(t.ID), c.low)
			return err
		}
	}
	s, err := m.sizeOf(t)
	if err != nil {
		return err
	}
	c.low, c.high = s.slots+1, math.MaxInt64
	return nil
}

// findFreeRRNs lists a member's deleted records anew, after rows were put where the list did not say.
func (m *Machine) findFreeRRNs(t *Table) error {
	if err := m.forgetFreeRRNs(t); err != nil || !t.Reuses() {
		return err
	}
	s, err := m.sizeOf(t)
	if err != nil {
		return err
	}
	_, err = m.exec(`INSERT INTO sim_free SELECT ?, previous + 1, rrn - 1
		FROM (SELECT rrn, lag(rrn, 1, 0) OVER (ORDER BY rrn) AS previous FROM (SELECT rowid AS rrn FROM `+t.Storage()+` UNION ALL SELECT ?))
		WHERE rrn > previous + 1`, int64(t.ID), s.slots+1)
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
	if err := m.resize(t, -int64(len(rows)), 0); err != nil {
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
		if m.unit != nil || !t.Reuses() {
			continue
		}
		if _, err := m.exec("INSERT INTO sim_free VALUES (?, ?, ?)", int64(t.ID), low, high); err != nil {
			return err
		}
	}
	if left, err := m.number("SELECT max(rowid) FROM " + t.Storage()); err != nil || left > 0 || m.inUse(t) {
		return err
	}
	// The ranges of a queue that has run empty become one.
	return m.findFreeRRNs(t)
}

// empty leaves a member with neither rows nor deleted records.
func (m *Machine) empty(t *Table) error {
	if err := m.exclusive(t); err != nil {
		return err
	}
	if _, err := m.exec("DELETE FROM " + t.Storage()); err != nil {
		return err
	}
	m.sizes[t.ID] = &size{}
	return m.forgetFreeRRNs(t)
}

// changeFile is CHGPF.
func changeFile(m *Machine, t *Table, p parameters) error {
	reuse := p["REUSEDLT"]
	if reuse == "" || reuse == "*SAME" {
		return nil
	}
	if err := m.exclusiveFile(t); err != nil {
		return err
	}
	if err := m.edit(t, func(t *Table) { t.ReuseDeleted = reuse }); err != nil {
		return err
	}
	for _, member := range m.Find(t.Library, t.Name).Each() {
		if err := m.findFreeRRNs(member); err != nil {
			return err
		}
	}
	return m.note(t, "D", "CG")
}
