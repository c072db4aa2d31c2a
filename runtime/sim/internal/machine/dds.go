package machine

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// newFile gives a file that a command is about to create, with the member that MBR names.
func (m *Machine) newFile(p parameters, member string) *Table {
	library, name, _ := strings.Cut(m.qualify(p["FILE"]), "/")
	t := &Table{Library: library, Name: name, DDS: true, MemberList: []dialect.Member{}}
	switch member = cmp.Or(p["MBR"], member); member {
	case "*NONE":
	case "*FILE":
		t.MemberList = append(t.MemberList, dialect.Member{Name: name})
	default:
		t.MemberList = append(t.MemberList, dialect.Member{Name: member})
	}
	return t
}

// createSourceFile is CRTSRCPF.
func createSourceFile(m *Machine, p parameters, now string) (Outcome, error) {
	const numbers = 12
	length, err := strconv.Atoi(cmp.Or(p["RCDLEN"], "92"))
	if err != nil || length <= numbers {
		return Outcome{}, failed("CPF0006", "RCDLEN must be a number above %d", numbers)
	}
	t := m.newFile(p, "*NONE")
	t.Columns = []Column{
		{Name: "SRCSEQ", Type: Type{Name: "NUMERIC", Length: 6, Scale: 2}},
		{Name: "SRCDAT", Type: Type{Name: "NUMERIC", Length: 6}},
		{Name: "SRCDTA", Type: Type{Name: "CHAR", Length: length - numbers}},
	}
	return Outcome{}, m.define(dialect.Definition{New: t}, now)
}

// createPhysicalFile is CRTPF, from the DDS in a source member.
func createPhysicalFile(m *Machine, p parameters, now string) (Outcome, error) {
	if err := p.needs("SRCFILE"); err != nil {
		return Outcome{}, err
	}
	t := m.newFile(p, "*FILE")
	member := p["SRCMBR"]
	if member == "" || member == "*FILE" {
		member = t.Name
	}
	sources, err := m.membersOf(p["SRCFILE"], member)
	if err != nil {
		return Outcome{}, err
	}
	if sources[0].Ordinal("SRCDTA") != 2 {
		return Outcome{}, failed("CPF5715", "file %s is not a source file", sources[0])
	}
	lines, err := m.all(context.Background(), "SELECT c2 FROM "+sources[0].Storage()+" ORDER BY rowid", nil)
	if err != nil {
		return Outcome{}, err
	}
	key := Key{Kind: dialect.Keyed}
	for i, line := range lines {
		if !describe(t, &key, line[0].(string)) {
			return Outcome{}, failed("CPF7302", "file %s not created: line %d of its DDS is wrong or not simulated", t, i+1)
		}
	}
	if key.Columns != nil {
		t.Keys = []Key{key}
	}
	return Outcome{}, m.define(dialect.Definition{New: t}, now)
}

var (
	ddsTypes = map[string]string{"A": "CHAR", "P": "DECIMAL", "S": "NUMERIC", "L": "DATE"}
	ddsCCSID = regexp.MustCompile(`^(?:CCSID\((\d+)\))?$`)
)

// describe adds what one line of DDS says to a file or its key, and reports whether it understood the line.
func describe(t *Table, key *Key, line string) bool {
	padded := []rune(line + strings.Repeat(" ", 80))
	at := func(first, last int) string { return strings.TrimSpace(string(padded[first-1 : last])) }
	kind, name, keywords := at(17, 17), at(19, 28), at(45, 80)
	switch {
	case at(7, 7) == "*" || at(7, 80) == "":
	case at(7, 80) == "UNIQUE":
		key.Kind = dialect.Physical
	case kind == "R":
		return keywords == ""
	case kind == "K":
		key.Columns = append(key.Columns, name)
		return keywords == ""
	default:
		ccsid := ddsCCSID.FindStringSubmatch(keywords)
		field := Type{Name: ddsTypes[at(35, 35)]}
		if kind != "" || name == "" || field.Name == "" || ccsid == nil {
			return false
		}
		// A position that is blank gives zero.
		field.Length, _ = strconv.Atoi(at(30, 34))
		field.Scale, _ = strconv.Atoi(at(36, 37))
		field.CCSID, _ = strconv.Atoi(ccsid[1])
		t.Columns = append(t.Columns, Column{Name: name, Type: field})
		return field.Length > 0 || field.Name == "DATE"
	}
	return true
}
