package machine

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// unusedID gives an ID above those of all the tables and their members.
func unusedID(tables []*Table) int {
	id := firstUserID
	for _, t := range tables {
		id = max(id, t.ID+1)
		for _, member := range t.MemberList {
			id = max(id, member.ID+1)
		}
	}
	return id
}

// nameMembers lists as many members as t.Members asks for: one that is named after the file, then M2, M3 and so on.
func nameMembers(t *Table) {
	for n := 1; len(t.MemberList) < t.Members; n++ {
		name := "M" + strconv.Itoa(n)
		if n == 1 {
			name = t.SystemName
		}
		if t.Named(name) == nil {
			t.MemberList = append(t.MemberList, dialect.Member{Name: name})
		}
	}
	t.Members = 0
}

func (m *Machine) createMemberStorage(t *Table) error {
	if err := m.createStorage(t); err != nil {
		return err
	}
	_, err := m.exec("REPLACE INTO sim_member (id, created) VALUES (?, ?)", int64(t.ID), m.Now())
	return err
}

func (m *Machine) dropStorage(t *Table) error {
	if err := m.forgetFreeRRNs(t); err != nil {
		return err
	}
	delete(m.sizes, t.ID)
	_, err := m.exec(fmt.Sprintf("DROP TABLE %s; DROP TABLE IF EXISTS %s; DELETE FROM sim_member WHERE id = %d", t.Storage(), t.Undo(), t.ID))
	return err
}

// setMembers stores a file's new list of members. Its ID and its identity value go to the first.
func (m *Machine) setMembers(file *Table, list []dialect.Member) error {
	id := file.ID
	if len(list) > 0 {
		id = list[0].ID
	}
	if err := m.saveCounters(file.ID); err != nil {
		return err
	}
	if _, err := m.exec("UPDATE sim_identity SET tab = ? WHERE tab = ?", int64(id), int64(file.ID)); err != nil {
		return err
	}
	return m.edit(file, func(t *Table) { t.ID, t.MemberList = id, list })
}

// members gives those of a file that a command's parameter names: *FIRST, which is the default, *LAST, *ALL, a name or a generic one.
func members(file *Table, given string) ([]*Table, error) {
	all := file.Each()
	switch given = cmp.Or(given, "*FIRST"); given {
	case "*FIRST":
		all = all[:min(len(all), 1)]
	case "*LAST":
		all = all[max(len(all)-1, 0):]
	default:
		all = slices.DeleteFunc(all, func(t *Table) bool { return !fits(t.Member(), given) })
	}
	if len(all) == 0 {
		return nil, failed("CPF9815", "member %s of file %s not found", given, file)
	}
	return all, nil
}

// membersOf is members for the file that a command names.
func (m *Machine) membersOf(name, given string) ([]*Table, error) {
	file, err := m.file(name)
	if err != nil {
		return nil, err
	}
	return members(file, given)
}

var validMember = regexp.MustCompile(`^[\pL#$@£§][\pL0-9#$@£§_.]{0,9}$`)

func checkNewMember(file *Table, name string) error {
	if !validMember.MatchString(name) {
		return failed("CPF0006", "%s is not a valid name for a member", name)
	}
	if file.Named(name) != nil {
		return failed("CPF5812", "member %s already exists in file %s", name, file)
	}
	return nil
}

// addMember gives the new member.
func (m *Machine) addMember(file *Table, name string) (*Table, error) {
	if err := checkNewMember(file, name); err != nil {
		return nil, err
	}
	added := dialect.Member{ID: unusedID(m.tables()), Name: name}
	if err := m.setMembers(file, append(slices.Clip(file.MemberList), added)); err != nil {
		return nil, err
	}
	t := m.tableOf(added.ID)
	if err := m.createMemberStorage(t); err != nil {
		return nil, err
	}
	return t, cmp.Or(m.note(t, "F", "MC"), m.note(t, "F", "JM"))
}

// addMemberCommand is ADDPFM.
func addMemberCommand(m *Machine, file *Table, p parameters) error {
	if err := p.needs("MBR"); err != nil {
		return err
	}
	name := p["MBR"]
	if name == "*FILE" {
		name = file.SystemName
	}
	_, err := m.addMember(file, name)
	return err
}

// removeMembers is RMVM. It fires no trigger.
func removeMembers(m *Machine, p parameters, now string) (out Outcome, err error) {
	if err := p.needs("MBR"); err != nil {
		return out, err
	}
	gone, err := m.membersOf(p["FILE"], p["MBR"])
	if err != nil {
		return out, err
	}
	file := m.Find(gone[0].Library, gone[0].Name)
	left := slices.Clone(file.MemberList)
	for _, t := range gone {
		if err := m.exclusive(t); err != nil {
			return out, err
		}
		if err := cmp.Or(m.note(t, "F", "MD"), m.dropStorage(t)); err != nil {
			return out, err
		}
		left = slices.DeleteFunc(left, func(member dialect.Member) bool { return member.ID == t.ID })
		out.Parts = append(out.Parts, Outcome{Table: t, Event: "MD", At: now})
	}
	return out, m.setMembers(file, left)
}

// renameMember is RNMM. Its journal entry is under the new name, and holds the old one and the new one.
func renameMember(m *Machine, file *Table, p parameters) error {
	if err := p.needs("MBR", "NEWMBR"); err != nil {
		return err
	}
	old, name := file.Named(p["MBR"]), p["NEWMBR"]
	if old == nil {
		return failed("CPF9815", "member %s of file %s not found", p["MBR"], file)
	}
	if err := cmp.Or(checkNewMember(file, name), m.exclusive(old)); err != nil {
		return err
	}
	list := slices.Clone(file.MemberList)
	list[slices.Index(list, dialect.Member{ID: old.ID, Name: old.Member()})].Name = name
	if err := m.setMembers(file, list); err != nil {
		return err
	}
	journal := m.journalOf(file)
	if journal == "" {
		return nil
	}
	names := objectName(file, old.Member()) + objectName(file, name)
	return m.log(journal, entry{code: "F", kind: "MN", at: m.Now(), table: m.tableOf(old.ID), text: names})
}

// clearMembers is CLRPFM.
func clearMembers(m *Machine, p parameters, now string) (out Outcome, err error) {
	all, err := m.membersOf(p["FILE"], p["MBR"])
	if err != nil {
		return out, err
	}
	for _, t := range all {
		part, err := m.truncate(t, false, now)
		if err != nil {
			return out, err
		}
		out.Parts = append(out.Parts, part)
	}
	return out, nil
}
