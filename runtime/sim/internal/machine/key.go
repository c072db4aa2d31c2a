package machine

import (
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

func duplicate(t *Table, k Key) error {
	return data.Errorf(-803, "23505", "duplicate key value specified for %s (%s)", t, strings.Join(k.Columns, ", "))
}

// inPrimaryKey reports whether the primary key keeps NULL from a column, which the catalog may still call nullable.
func inPrimaryKey(t *Table, ordinal int) bool {
	return slices.ContainsFunc(t.Keys, func(k Key) bool {
		return k.Kind == dialect.Primary && slices.Contains(k.Columns, t.Columns[ordinal].Name)
	})
}

// checkKeys enforces uniqueness once a statement has changed all its rows, as Db2
// does; SQLite's own indexes would refuse a shift or a swap of keys. A UNIQUE
// constraint lets NULLs repeat, and an index does not.
func (m *Machine) checkKeys(t *Table, changes []Change) error {
	for _, k := range t.Keys {
		if !k.Kind.IsUnique() {
			continue
		}
		sql := ""
		for _, c := range changes {
			key, changed := make([]Value, len(k.Columns)), c.Before == nil
			for i, name := range k.Columns {
				ordinal := t.Ordinal(name)
				key[i] = c.After[ordinal]
				_, bad := key[i].([]byte)
				changed = changed || bad || key[i] != c.Before[ordinal]
			}
			if !changed || k.Kind == dialect.Unique && slices.Contains(key, nil) {
				continue
			}
			if err := m.keyUnlocked(t, k, key); err != nil {
				return err
			}
			if sql == "" {
				sql = "SELECT count(*) FROM " + t.Storage() + " WHERE " + keyColumns(t, k, " IS ?", " AND ")
			}
			if n, err := m.number(sql, key...); err != nil {
				return err
			} else if n > 1 {
				return duplicate(t, k)
			}
		}
	}
	return nil
}

// CheckKeys checks all of a table's rows against its unique keys.
func (m *Machine) CheckKeys(t *Table) error {
	for _, k := range t.Keys {
		if !k.Kind.IsUnique() {
			continue
		}
		where := ""
		if k.Kind == dialect.Unique {
			where = " WHERE " + keyColumns(t, k, " IS NOT NULL", " AND ")
		}
		if n, err := m.number("SELECT count(*) FROM " + t.Storage() + where + " GROUP BY " + keyColumns(t, k, "", ",") + " HAVING count(*) > 1 LIMIT 1"); err != nil {
			return err
		} else if n > 0 {
			return duplicate(t, k)
		}
	}
	return nil
}
