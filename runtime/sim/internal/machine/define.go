package machine

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// maxColumns is SQLite's limit of 2,000, less room for an UPDATE's new values.
const maxColumns = 1900

// CreateTables adds tables, in the open transaction.
func (m *Machine) CreateTables(tables ...*Table) error {
	all := m.tables()
	for _, t := range tables {
		t, err := m.createTable(t, all, all)
		if err != nil {
			return err
		}
		if t.Journal != "" {
			if err := m.createJournal(t.Journal, ""); err != nil {
				return err
			}
		}
		if err := m.noteMembers(t, "JM"); err != nil {
			return err
		}
		all = append(all, t)
	}
	return m.saveTables(all)
}

// Mark sets a table's faults, in the open transaction.
func (m *Machine) Mark(t *Table, unjournaled, denied bool) error {
	return m.edit(t, func(t *Table) { t.Unjournaled, t.Denied = unjournaled, denied })
}

// edit changes a table's attributes, and journals the start or the end of its journaling.
func (m *Machine) edit(member *Table, change func(*Table)) error {
	tables := m.tables()
	i := slices.IndexFunc(tables, func(t *Table) bool { return t.ID == member.FileID() })
	old, t := tables[i], tables[i].Clone()
	change(t)
	tables[i] = t
	if m.journalOf(old) != m.journalOf(t) {
		if err := cmp.Or(m.exclusiveFile(old), m.noteMembers(old, "EJ"), m.noteMembers(t, "JM")); err != nil {
			return err
		}
	}
	return m.saveTables(tables)
}

// SetRelease sets the operating system's version and release, in the open transaction.
func (m *Machine) SetRelease(version, release int) error {
	_, err := m.exec("UPDATE "+m.Find("SYSIBMADM", "ENV_SYS_INFO").Storage()+" SET c1 = ?, c2 = ?", strconv.Itoa(version), strconv.Itoa(release))
	return err
}

// define carries out DDL. An altered table is built anew, with its rows at their old RRNs.
func (m *Machine) define(d dialect.Definition, now string) error {
	all, c := m.tables(), *m.schema.catalog
	c.Tables = slices.Clone(all)
	place := func(t *Table) int { return slices.IndexFunc(c.Tables, func(o *Table) bool { return o.ID == t.ID }) }
	for _, t := range d.Edited {
		t = t.Clone()
		for i := range t.Triggers {
			t.Triggers[i].Created = cmp.Or(t.Triggers[i].Created, now)
		}
		c.Tables[place(t)] = t
	}
	at, gone := len(all), d.Dropped
	if d.Old != nil {
		at, gone = place(d.Old), []*Table{d.Old}
	}
	for _, t := range gone {
		if err := m.exclusiveFile(t); err != nil {
			return err
		}
		c.Tables = slices.Delete(c.Tables, place(t), place(t)+1)
	}
	if d.New != nil {
		t, err := m.createTable(d.New, c.Tables, all)
		if err == nil && t.View == nil {
			err = cmp.Or(m.carryOver(d, t), m.noteDefinition(d, t))
		}
		if err != nil {
			return err
		}
		c.Tables = slices.Insert(c.Tables, at, t)
	}
	for _, t := range withoutViews(gone) {
		if d.New == nil {
			if err := m.note(t, "D", "DT"); err != nil {
				return err
			}
		}
		for _, member := range t.Each() {
			if err := m.dropStorage(member); err != nil {
				return err
			}
		}
		if _, err := m.exec("DELETE FROM sim_identity WHERE tab = ?", int64(t.ID)); err != nil {
			return err
		}
	}
	c.Schemas = slices.DeleteFunc(slices.Clone(c.Schemas), func(name string) bool { return name == d.OldSchema })
	c.Aliases = slices.DeleteFunc(slices.Clone(c.Aliases), func(a dialect.Alias) bool { return a.Library == d.OldSchema })
	if d.NewSchema != "" {
		c.Schemas = append(c.Schemas, d.NewSchema)
	}
	return m.saveCatalog(c)
}

// noteDefinition journals that t was made or changed. A new table goes to its library's QSQJRN, if there is one.
func (m *Machine) noteDefinition(d dialect.Definition, t *Table) error {
	switch {
	case d.Old == nil:
		if j, err := m.findJournal(defaultJournal(t)); j == nil {
			return err
		}
		t.Journal = defaultJournal(t)
		return cmp.Or(m.note(t, "D", "CT"), m.noteMembers(t, "JM"))
	case d.Replace:
		return cmp.Or(m.noteMembers(t, "CR"), m.note(t, "D", "CG"))
	case !slices.Equal(d.Old.Columns, t.Columns):
		return m.note(t, "D", "CG")
	}
	return nil
}

// carryOver gives t the rows and the identity counter of the table that it replaces.
func (m *Machine) carryOver(d dialect.Definition, t *Table) (err error) {
	m.countersOf(t.ID).identity = d.Start
	old := d.Old
	if old == nil || d.Replace {
		return nil
	}
	if err := m.saveCounters(old.ID); err != nil {
		return err
	}
	if d.Start == 0 && slices.ContainsFunc(old.Columns, func(c Column) bool { return c.Identity }) {
		if m.countersOf(t.ID).identity, err = m.number("SELECT next FROM sim_identity WHERE tab = ?", int64(old.ID)); err != nil {
			return err
		}
	}
	for i, member := range t.Each() {
		if err := m.carryRows(old.In(old.MemberList[i]), member); err != nil {
			return err
		}
	}
	if d.Start > 0 && slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Identity && old.Ordinal(c.Name) >= 0 }) {
		m.countersOf(t.ID).identity = d.Start
	}
	return nil
}

// carryRows gives a member the rows and the history of the one that it replaces.
func (m *Machine) carryRows(old, t *Table) error {
	if err := m.inheritHistory(old, t); err != nil {
		return err
	}
	mapping, now := mapColumns(old, t), m.Now()
	err := m.Scan(old, func(rrns []int64, rows [][]Value) error {
		for r, from := range rows {
			row, err := mapping.apply(from)
			if err != nil {
				return err
			}
			if err := m.store(t, row, rrns[r], now); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return cmp.Or(m.CheckKeys(t), m.findFreeRRNs(t))
}

// createTable completes a copy of t, which will stand beside others, and makes
// its members' storage under IDs that none of existing has.
func (m *Machine) createTable(t *Table, others, existing []*Table) (*Table, error) {
	t = t.Clone()
	t.ID = unusedID(existing)
	if t.Library == dialect.Temp {
		t.Library = m.claimTemp()
	}
	taken := func(name string) bool {
		return slices.ContainsFunc(others, func(o *Table) bool { return o.Library == t.Library && (o.Name == name || o.SystemName == name) })
	}
	if taken(t.Name) || taken(t.SystemName) {
		return nil, data.Errorf(-601, "42710", "%s type *FILE already exists", t)
	}
	if len(t.Columns) == 0 || len(t.Columns) > maxColumns {
		return nil, data.Errorf(-680, "54011", "%s must have from 1 to %d columns in the simulator", t, maxColumns)
	}
	t.SystemName = cmp.Or(t.SystemName, systemName(t.Name, taken))
	for i := range t.Columns {
		c := &t.Columns[i]
		c.SystemName = cmp.Or(c.SystemName, systemName(c.Name, func(name string) bool { return t.Ordinal(name) >= 0 }))
		if c.Type.Class() == data.Text && c.Type.CCSID == 0 && t.View == nil {
			if c.Type.CCSID = 37; c.Type.Graphic() {
				c.Type.CCSID = 1200
			}
		}
		// A queue is read in the order of its identity column.
		if c.Identity && !slices.ContainsFunc(t.Keys, func(k Key) bool { return t.Ordinal(k.Columns[0]) == i }) {
			t.Keys = append(t.Keys, Key{Kind: dialect.Duplicates, Columns: []string{c.Name}})
		}
	}
	if err := completeKeys(t); err != nil || t.View != nil {
		return t, err
	}
	if t.MemberList == nil {
		t.Members = max(t.Members, 1)
	}
	nameMembers(t)
	for i := range t.MemberList {
		t.MemberList[i].ID = t.ID + i
	}
	for _, member := range t.Each() {
		if err := m.createMemberStorage(member); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func completeKeys(t *Table) error {
	primaries, serial := 0, 0
	for i := range t.Keys {
		k := &t.Keys[i]
		for k.Name == "" {
			serial++
			if name := fmt.Sprintf("Q_%s_%05d", t.SystemName, serial); !slices.ContainsFunc(t.Keys, func(k Key) bool { return k.Name == name }) {
				k.Name = name
			}
		}
		if k.Kind == dialect.Primary {
			if primaries++; primaries > 1 {
				return data.Errorf(-624, "42889", "%s already has a primary key", t)
			}
		}
		k.Columns = slices.Clone(k.Columns)
		for j, name := range k.Columns {
			ordinal := t.Ordinal(name)
			if ordinal < 0 {
				return data.Errorf(-205, "42703", "column %s not in table %s", name, t)
			}
			k.Columns[j] = t.Columns[ordinal].Name
		}
	}
	return nil
}

// createStorage makes a table's SQLite table. Its indexes allow duplicates; see checkKeys.
func (m *Machine) createStorage(t *Table) error { return m.createLike(t, t.Storage(), "") }

// createLike makes a SQLite table with leading columns of its own, and then t's columns and indexes.
func (m *Machine) createLike(t *Table, name, leading string) error {
	columns := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		switch class := c.Type.Class(); class {
		case data.Integer:
			columns[i] = fmt.Sprintf("c%d INT", i)
		case data.Float:
			columns[i] = fmt.Sprintf("c%d REAL", i)
		default:
			columns[i] = fmt.Sprintf("c%d TEXT COLLATE %s", i, class.Collation())
		}
	}
	sql := fmt.Sprintf("CREATE TABLE %s (%s%s)", name, leading, strings.Join(columns, ","))
	for i, k := range t.Keys {
		sql += fmt.Sprintf("; CREATE INDEX %s_%d ON %[1]s (%[3]s)", name, i, keyColumns(t, k, "", ","))
	}
	_, err := m.exec(sql)
	return err
}

var (
	validSystemName = regexp.MustCompile(`^[\p{Lu}#$@£§][\p{Lu}0-9#$@£§_]{0,9}$`)
	notInSystemName = regexp.MustCompile(`^[0-9_]|[^\p{Lu}0-9#$@£§_]`)
)

// systemName gives the name itself if it can be one, and else five of its characters and five digits.
func systemName(name string, taken func(string) bool) string {
	if validSystemName.MatchString(name) {
		return name
	}
	stem := []rune(notInSystemName.ReplaceAllString(strings.ToUpper(name), "_") + "_____")[:5]
	for n := 1; ; n++ {
		if made := fmt.Sprintf("%s%05d", string(stem), n); !taken(made) {
			return made
		}
	}
}
