package machine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// firstSavedID is above the ID of any live member. A saved one is stored as a table, under this plus its id in sim_save.
const firstSavedID = 1 << 30

// savedMember is a member on a medium, which is a save file or a device.
type savedMember struct {
	table         *Table // its file's definition, under the ID of the saved rows
	name, created string
	slots         int64
}

func (m *Machine) medium(p parameters) (string, error) {
	if err := p.needs("DEV"); err != nil {
		return "", err
	}
	if p["DEV"] != "*SAVF" {
		return p["DEV"], nil
	}
	return m.saveFile(p["SAVF"]), p.needs("SAVF")
}

func (m *Machine) saveFile(name string) string {
	if strings.HasPrefix(name, dialect.Temp+"/") {
		m.claimTemp()
	}
	return m.qualify(name)
}

func createSaveFile(m *Machine, p parameters, _ string) (Outcome, error) {
	_, err := m.exec("REPLACE INTO sim_medium VALUES (?)", m.saveFile(p["FILE"]))
	return Outcome{}, err
}

func clearSaveFile(m *Machine, p parameters, _ string) (Outcome, error) {
	return Outcome{}, m.clearMedium(m.saveFile(p["FILE"]))
}

// deleteSaveFile gives notFound if there is none of that name.
func (m *Machine) deleteSaveFile(name string, notFound error) error {
	medium := m.saveFile(name)
	if n, err := m.number("SELECT count(*) FROM sim_medium WHERE name = ?", medium); n == 0 {
		return cmp.Or(err, notFound)
	}
	_, err := m.exec("DELETE FROM sim_medium WHERE name = ?", medium)
	return cmp.Or(err, m.clearMedium(medium))
}

func (m *Machine) savedOn(medium string) (all []savedMember, err error) {
	rows, err := m.all(context.Background(), "SELECT id, definition, member, created, slots FROM sim_save WHERE medium = ? ORDER BY id", named([]Value{medium}))
	for _, row := range rows {
		s := savedMember{table: &Table{}, name: row[2].(string), created: row[3].(string), slots: row[4].(int64)}
		if err := json.Unmarshal([]byte(row[1].(string)), s.table); err != nil {
			return nil, err
		}
		s.table.ID = firstSavedID + int(row[0].(int64))
		all = append(all, s)
	}
	return all, err
}

func (m *Machine) clearMedium(medium string) error {
	saved, err := m.savedOn(medium)
	if err != nil {
		return err
	}
	for _, s := range saved {
		if _, err := m.exec("DROP TABLE " + s.table.Storage()); err != nil {
			return err
		}
	}
	_, err = m.exec("DELETE FROM sim_save WHERE medium = ?", medium)
	return err
}

// chosen reports whether OBJ names a file, and FILEMBR one of its members. FILEMBR is taken as one file and its members.
func chosen(p parameters, t *Table, member string) bool {
	isFile := func(given string) bool { return fits(t.SystemName, given) || t.Name == given }
	if !slices.ContainsFunc(strings.Fields(p["OBJ"]), isFile) {
		return false
	}
	words := strings.Fields(p["FILEMBR"])
	return len(words) < 2 || !isFile(words[0]) || slices.ContainsFunc(words[1:], func(given string) bool { return fits(member, given) })
}

// saveObjects is SAVOBJ. It replaces what the medium held.
func saveObjects(m *Machine, p parameters, now string) (out Outcome, err error) {
	medium, err := m.medium(p)
	if err = cmp.Or(p.needs("LIB"), err); err != nil {
		return out, err
	}
	var all []*Table
	for _, file := range m.tables() {
		if inLibrary(file, m.jobOptions().Own(p["LIB"])) {
			all = append(all, slices.DeleteFunc(file.Each(), func(t *Table) bool { return !chosen(p, t, t.Member()) })...)
		}
	}
	if len(all) == 0 {
		return out, failed("CPF3770", "no objects saved for library %s", p["LIB"])
	}
	if err := cmp.Or(m.saveSizes(), m.clearMedium(medium)); err != nil {
		return out, err
	}
	for _, t := range all {
		if err := cmp.Or(m.exclusive(t), m.saveMember(t, medium, now)); err != nil {
			return out, err
		}
	}
	_, err = m.exec("REPLACE INTO sim_medium VALUES (?)", medium)
	return out, err
}

func (m *Machine) saveMember(t *Table, medium, now string) error {
	definition, err := json.Marshal(t)
	if err != nil {
		return err
	}
	id, err := m.number("INSERT INTO sim_save SELECT NULL, ?, ?, ?, created, slots FROM sim_member WHERE id = ? RETURNING id", medium, string(definition), t.Member(), int64(t.ID))
	if err != nil {
		return err
	}
	saved := &Table{ID: firstSavedID + int(id), Columns: t.Columns}
	if err := m.createStorage(saved); err != nil {
		return err
	}
	if _, err := m.exec(fmt.Sprintf("INSERT INTO %s (rowid,%s) SELECT rowid,%[2]s FROM %s", saved.Storage(), storageColumns(t), t.Storage())); err != nil {
		return err
	}
	if _, err := m.exec("UPDATE sim_member SET saved = ? WHERE id = ?", now, int64(t.ID)); err != nil {
		return err
	}
	return m.note(t, "F", "MS")
}

// restoreObjects is RSTOBJ. Rows come back at the RRNs that they were saved with, and no trigger or change table learns of it.
func restoreObjects(m *Machine, p parameters, now string) (out Outcome, err error) {
	medium, err := m.medium(p)
	if err = cmp.Or(p.needs("SAVLIB"), err); err != nil {
		return out, err
	}
	saved, err := m.savedOn(medium)
	if err != nil {
		return out, err
	}
	saved = slices.DeleteFunc(saved, func(s savedMember) bool {
		return !inLibrary(s.table, m.jobOptions().Own(p["SAVLIB"])) || !chosen(p, s.table, s.name)
	})
	if len(saved) == 0 {
		return out, failed("CPF3770", "no objects restored for library %s from %s", p["SAVLIB"], medium)
	}
	for len(saved) > 0 {
		n := 1
		for n < len(saved) && saved[n].table.Name == saved[0].table.Name {
			n++
		}
		if err := m.restoreFile(saved[:n], p, now); err != nil {
			return out, err
		}
		saved = saved[n:]
	}
	return out, nil
}

// restoreFile restores the saved members of one file, and the file itself if it is missing.
func (m *Machine) restoreFile(saved []savedMember, p parameters, now string) error {
	was := saved[0].table
	library, option := was.Library, cmp.Or(p["MBROPT"], "*MATCH")
	if given := p["RSTLIB"]; given != "" && given != "*SAVLIB" {
		library = given
	}
	name := library + "/" + was.Name
	file, _ := m.file(name)
	sameName := func(a, b dialect.Member) bool { return a.Name == b.Name }
	switch {
	case file == nil && p["OPTION"] == "*OLD", file != nil && p["OPTION"] == "*NEW":
		return nil
	case file == nil:
		option = "*ALL"
		if err := m.restoreDefinition(was, m.jobOptions().Own(library)); err != nil {
			return err
		}
	case !sameFormat(was, file):
		return failed("CPF3283", "file %s not restored: its format is not that of the saved one", file)
	case option == "*MATCH" && !slices.EqualFunc(was.MemberList, file.MemberList, sameName):
		return failed("CPF3283", "file %s not restored: its members are not those of the saved one; add MBROPT(*ALL)", file)
	}
	for _, s := range saved {
		file, err := m.file(name)
		if err != nil {
			return err
		}
		t := file.Named(s.name)
		if t == nil && option == "*OLD" || t != nil && option == "*NEW" {
			continue
		}
		if t == nil {
			if t, err = m.addMember(file, s.name); err != nil {
				return err
			}
		}
		if err := m.restoreMember(s, t, now); err != nil {
			return err
		}
	}
	return nil
}

// restoreDefinition makes a file without members. In its own library it gets its triggers and its journal back, and in another copies of the triggers.
func (m *Machine) restoreDefinition(was *Table, library string) error {
	t := blankCopy(was, library, was.Name)
	t.SystemName = was.SystemName
	if library == was.Library {
		t.Triggers, t.SlowClear = was.Triggers, was.SlowClear
		t.Journal, t.Unjournaled, t.AfterOnly = was.Journal, was.Unjournaled, was.AfterOnly
	} else if library != dialect.Temp && !dialect.IsPrivate(library) {
		t.Triggers = m.copiedTriggers(was, t, m.Now())
	}
	return m.CreateTables(t)
}

func (m *Machine) restoreMember(s savedMember, t *Table, now string) error {
	if err := m.empty(t); err != nil {
		return err
	}
	err := m.Scan(s.table, func(rrns []int64, rows [][]Value) error {
		for i, row := range rows {
			if err := m.store(t, row, rrns[i], now); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := cmp.Or(m.resize(t, 0, s.slots), m.findFreeRRNs(t), m.CheckKeys(t)); err != nil {
		return err
	}
	if _, err := m.exec("UPDATE sim_member SET created = ?, restored = ? WHERE id = ?", s.created, now, int64(t.ID)); err != nil {
		return err
	}
	return m.note(t, "F", "MR")
}
