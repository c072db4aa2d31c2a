package machine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// duplicateObjects is CRTDUPOBJ, of physical files.
func duplicateObjects(m *Machine, p parameters, now string) (out Outcome, err error) {
	if err := p.needs("FROMLIB", "OBJTYPE"); err != nil {
		return out, err
	}
	originals, err := m.filesIn(p["FROMLIB"], p["OBJ"])
	if err != nil {
		return out, err
	}
	for _, from := range originals {
		library, name := from.Library, from.Name
		if given := p["TOLIB"]; given != "" && given != "*FROMLIB" && given != "*SAME" {
			library, _, _ = strings.Cut(m.qualify(given+"/"+name), "/")
		}
		if given := p["NEWOBJ"]; given != "" && given != "*OBJ" && given != "*SAME" {
			name = given
		}
		if err := m.duplicate(from, library, name, p, now); err != nil {
			return out, err
		}
	}
	return out, nil
}

// filesIn gives the files of a library that a name, a generic one or *ALL stands for.
func (m *Machine) filesIn(library, given string) ([]*Table, error) {
	if given != "*ALL" && !strings.HasSuffix(given, "*") {
		t, err := m.file(library + "/" + given)
		return []*Table{t}, err
	}
	files := slices.DeleteFunc(withoutViews(m.tables()), func(t *Table) bool { return !inLibrary(t, library) || !fits(t.SystemName, given) })
	if len(files) == 0 {
		return nil, failed("CPF2123", "no objects named %s in library %s", given, library)
	}
	return files, nil
}

// duplicate copies a file with its members. Their rows keep their numbers, and fire no trigger.
func (m *Machine) duplicate(from *Table, library, name string, p parameters, now string) error {
	if m.Find(library, name) != nil {
		return failed("CPF2130", "0 objects duplicated: file %s already exists in library %s", name, library)
	}
	t := blankCopy(from, library, name)
	if name == from.Name {
		t.SystemName = from.SystemName
	}
	for _, member := range from.MemberList {
		if member.Name == from.SystemName {
			member.Name = cmp.Or(t.SystemName, shortName(name))
		}
		t.MemberList = append(t.MemberList, dialect.Member{Name: member.Name})
	}
	if p["CST"] == "*NO" {
		t.Keys = slices.DeleteFunc(t.Keys, func(k Key) bool { return k.Kind == dialect.Unique })
	}
	if p["TRG"] != "*NO" && len(from.Triggers) > 0 {
		if library == dialect.Temp || dialect.IsPrivate(library) {
			return failed("CPF2130", "0 objects duplicated: a file in QTEMP can have no trigger; add TRG(*NO)")
		}
		t.Triggers = m.copiedTriggers(from, t, now)
	}
	if err := m.define(dialect.Definition{New: t}, now); err != nil || p["DATA"] != "*YES" {
		return err
	}
	tables := m.tables()
	return m.carryOver(dialect.Definition{Old: from}, tables[len(tables)-1])
}

// copiedTriggers gives a file's triggers as its copy has them. Their bodies still name the same tables.
// A trigger that was in its file's library follows the file, and one whose name is taken gets another.
func (m *Machine) copiedTriggers(from, to *Table, now string) (copies []dialect.Trigger) {
	var all []dialect.Trigger
	for _, t := range m.tables() {
		all = append(all, t.Triggers...)
	}
	for _, g := range from.Triggers {
		if g.Library == from.Library {
			g.Library = to.Library
		}
		stem := g.Name
		isTaken := func(other dialect.Trigger) bool { return other.Library == g.Library && other.Name == g.Name }
		for n := 1; slices.ContainsFunc(all, isTaken); n++ {
			g.Name = fmt.Sprintf("%s_%06d", stem, n)
		}
		g.Created = now
		g.Text.SQL = g.TextOn(to)
		all = append(all, g)
		copies = append(copies, g)
	}
	return copies
}

// removeTriggers is RMVPFTRG.
func removeTriggers(m *Machine, t *Table, p parameters) error {
	isNamed := func(g dialect.Trigger) bool { return fits(g.Name, cmp.Or(p["TRG"], "*ALL")) }
	if !slices.ContainsFunc(t.Triggers, isNamed) {
		return failed("CPF32C6", "file %s has no such trigger", t)
	}
	return m.edit(t, func(t *Table) { t.Triggers = slices.DeleteFunc(t.Triggers, isNamed) })
}

// createLibrary is CRTLIB.
func createLibrary(m *Machine, p parameters, now string) (Outcome, error) {
	if slices.Contains(m.schema.catalog.Libraries(), p["LIB"]) {
		return Outcome{}, failed("CPF2111", "library %s already exists", p["LIB"])
	}
	return Outcome{}, m.define(dialect.Definition{NewSchema: p["LIB"]}, now)
}
