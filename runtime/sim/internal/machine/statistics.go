package machine

import (
	"context"
	"fmt"
	"slices"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// sim_member has what SYSPARTITIONSTAT says of a member. It is no part of the catalog, which sites share.
const memberLayout = `
CREATE TABLE IF NOT EXISTS sim_member (id INTEGER PRIMARY KEY, created TEXT, saved TEXT, restored TEXT, live INT DEFAULT 0, slots INT DEFAULT 0,
	clears INT DEFAULT 0, copies INT DEFAULT 0, reorganizes INT DEFAULT 0);
CREATE TABLE IF NOT EXISTS sim_medium (name TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS sim_save (id INTEGER PRIMARY KEY, medium TEXT, definition TEXT, member TEXT, created TEXT, slots INT);`

// countOperation adds one to a counter of sim_member.
func (m *Machine) countOperation(t *Table, counter string) error {
	_, err := m.exec(fmt.Sprintf("UPDATE sim_member SET %s = %[1]s + 1 WHERE id = ?", counter), int64(t.ID))
	return err
}

// inheritHistory gives a new, empty member the times, the counters and the slots of an old one.
func (m *Machine) inheritHistory(old, t *Table) error {
	if err := m.saveSizes(); err != nil {
		return err
	}
	_, err := m.exec("REPLACE INTO sim_member SELECT ?, created, saved, restored, 0, slots, clears, copies, reorganizes FROM sim_member WHERE id = ?", int64(t.ID), int64(old.ID))
	return err
}

// withStatistics gives SYSPARTITIONSTAT its live columns. The storage of NUMBER_ROWS
// holds the member's ID, and that of NUMBER_DELETED_ROWS the file's.
func withStatistics(t *Table, files []*Table) {
	member, file := t.Ordinal("NUMBER_ROWS"), t.Ordinal("NUMBER_DELETED_ROWS")
	live := func(expression string) string {
		return fmt.Sprintf("(SELECT %s FROM sim_member WHERE id = @.c%d)", expression, member)
	}
	add := func(spec, computed string) {
		c := view{columns: spec}.table(0).Columns[0]
		c.Computed = computed
		t.Columns = append(t.Columns, c)
	}
	t.Columns[member].Computed = live("live")
	t.Columns[file].Computed = live("slots - live")
	add("NEXT_IDENTITY_VALUE:#", nextIdentity(files, file))
	add("SYSTEM_TABLE_MEMBER:10", fmt.Sprintf("(substr(@.c%d || '          ', 1, 10) COLLATE DB2_TEXT)", t.Ordinal("TABLE_PARTITION")))
	add("CREATE_TIMESTAMP:@", live("created"))
	add("LAST_SAVE_TIMESTAMP:@", live("saved"))
	add("LAST_RESTORE_TIMESTAMP:@", live("restored"))
	add("CLEAR_OPERATIONS:#", live("clears"))
	add("COPY_OPERATIONS:#", live("copies"))
	add("REORGANIZE_OPERATIONS:#", live("reorganizes"))
}

// tableStatistics is SYSTABLESTAT, which adds up the members of each file.
func tableStatistics(c *dialect.Catalog) *Table {
	members := c.Find("QSYS2", "SYSPARTITIONSTAT")
	of := func(name string) string { return fmt.Sprintf("p.c%d", members.Ordinal(name)) }
	from := fmt.Sprintf("%s AS p JOIN sim_member AS m ON m.id = %s GROUP BY %s", members.Storage(), of("NUMBER_ROWS"), of("NUMBER_DELETED_ROWS"))
	return computedView("QSYS2.SYSTABLESTAT", from,
		"TABLE_SCHEMA", of("TABLE_SCHEMA"), "TABLE_NAME", of("TABLE_NAME"),
		"SYSTEM_TABLE_SCHEMA:10", of("SYSTEM_TABLE_SCHEMA"), "SYSTEM_TABLE_NAME:10", of("SYSTEM_TABLE_NAME"),
		"NUMBER_PARTITIONS:#", "count(*)", "NUMBER_ROWS:#", "sum(m.live)", "NUMBER_DELETED_ROWS:#", "sum(m.slots - m.live)")
}

// nextIdentity goes by the file's ID in the column of that ordinal.
func nextIdentity(files []*Table, ordinal int) string {
	sql := fmt.Sprintf("(CASE @.c%d WHEN 0 THEN NULL", ordinal)
	for _, t := range files {
		if slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Identity }) {
			sql += fmt.Sprintf(" WHEN %d THEN coalesce((SELECT next FROM sim_identity WHERE tab = %[1]d), 1)", t.ID)
		}
	}
	return sql + " END)"
}

// level is the Level of a catalog whose members all have storage and a row of sim_member.
const level = 1

// upgrade brings a site that an earlier ccdsim made to this level. It only adds, so that the earlier one can still open it.
func (m *Machine) upgrade() error {
	if m.schema.catalog.Level >= level {
		return nil
	}
	return m.Write(context.Background(), func() error {
		c := *m.schema.catalog
		if c.Level >= level {
			return nil
		}
		if _, err := m.exec(memberLayout); err != nil {
			return err
		}
		c.Level, c.Tables = level, m.tables()
		for i, t := range c.Tables {
			if t.View != nil {
				continue
			}
			c.Tables[i] = t.Clone()
			if err := m.upgradeFile(c.Tables[i], unusedID(c.Tables)); err != nil {
				return err
			}
		}
		return m.saveCatalog(c)
	})
}

// upgradeFile counts the rows of a file's first member, and gives the others storage from the ID id on.
func (m *Machine) upgradeFile(t *Table, id int) error {
	_, err := m.exec(`INSERT INTO sim_member (id, created, live, slots)
		SELECT ?1, ?2, count(*), max(coalesce(max(rowid), 0), (SELECT coalesce(max(high), 0) FROM sim_free WHERE tab = ?1)) FROM `+t.Storage()+`
		WHERE true ON CONFLICT DO UPDATE SET live = excluded.live, slots = excluded.slots`, int64(t.ID), m.Now())
	if err == nil && m.inUse(t) {
		_, err = m.exec("UPDATE sim_member SET slots = max(slots, (SELECT coalesce(max(rrn), 0) FROM "+t.Undo()+")) WHERE id = ?", int64(t.ID))
	}
	nameMembers(t)
	for i := 1; i < len(t.MemberList) && err == nil; i++ {
		t.MemberList[i].ID = id + i - 1
		err = m.createMemberStorage(t.In(t.MemberList[i]))
	}
	return err
}
