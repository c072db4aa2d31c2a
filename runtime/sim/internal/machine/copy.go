package machine

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// mapping takes one table's rows to another's columns.
type mapping struct {
	from, to *Table
	sources  []int // for each column of to, that of from or -1. Without them, bytes are copied
}

// mapColumns matches columns by name.
func mapColumns(from, to *Table) mapping {
	sources := make([]int, len(to.Columns))
	for i, c := range to.Columns {
		sources[i] = from.Ordinal(c.Name)
	}
	return mapping{from, to, sources}
}

func (p mapping) apply(from []Value) (row []Value, err error) {
	if p.sources == nil {
		return p.copyBytes(from)
	}
	row = NewRow(p.to)
	for i, j := range p.sources {
		switch {
		case j < 0:
		case p.to.Columns[i].Type == p.from.Columns[j].Type:
			row[i] = from[j]
		default:
			if row[i], err = Assign(&p.to.Columns[i], from[j], p.from.Columns[j].Type); err != nil {
				return nil, err
			}
		}
	}
	return row, nil
}

// copyBytes takes one record's bytes as those of the other. A number takes any bytes, and a date does not.
func (p mapping) copyBytes(from []Value) (row []Value, err error) {
	record, _ := recordImage(p.from, from, nil)
	row = NewRow(p.to)
	for i, c := range p.to.Columns {
		size := recordBytes(c)
		if size == 0 || size > len(record) {
			return nil, failed("CPF2817", "FMTOPT(*NOCHK) into field %s of %s is not simulated", c.Name, p.to)
		}
		var field Value = record[:size]
		record = record[size:]
		form := Type{Name: "CHAR", Length: size, CCSID: data.BitData}
		if !c.Type.Class().Number() {
			text := Type{Name: "CHAR", Length: size, CCSID: cmp.Or(c.Type.CCSID, 37)}
			if field, err = data.Convert(field, form, text, data.Cast); err != nil {
				return nil, err
			}
			form = text
		}
		if row[i], err = Assign(&c, field, form); err != nil {
			return nil, failed("CPF5029", "data mapping error in field %s of %s", c.Name, p.to)
		}
	}
	return row, nil
}

// recordBytes gives the size of a field that copyBytes can fill, and zero for any other.
func recordBytes(c Column) int {
	switch c.Type.Name {
	case "CHAR", "DECIMAL", "NUMERIC", "DATE":
		return len(data.AppendField(nil, nil, c.Type, c.Format))
	}
	return 0
}

func sameFormat(a, b *Table) bool {
	return slices.EqualFunc(a.Columns, b.Columns, func(x, y Column) bool { return x.Name == y.Name && x.Type == y.Type })
}

// copyMapping follows FMTOPT.
func copyMapping(from, to *Table, option string) (mapping, error) {
	p := mapColumns(from, to)
	switch {
	case sameFormat(from, to), strings.Contains(option, "*MAP"), strings.Contains(option, "*DROP"):
		return p, nil
	case option == "*NOCHK" && slices.EqualFunc(from.Columns, to.Columns, func(x, y Column) bool { return x.Type == y.Type }):
		for i := range p.sources {
			p.sources[i] = i
		}
		return p, nil
	case option == "*NOCHK":
		return mapping{from: from, to: to}, nil
	}
	return p, failed("CPF2817", "the formats of %s and %s differ: add FMTOPT(*MAP *DROP)", from, to)
}

// copyFile is CPYF.
func copyFile(m *Machine, p parameters, now string) (out Outcome, err error) {
	if err := p.needs("TOFILE"); err != nil {
		return out, err
	}
	sources, err := m.membersOf(p["FROMFILE"], p["FROMMBR"])
	if err != nil {
		return out, err
	}
	_, err = m.file(p["TOFILE"])
	switch option := cmp.Or(p["MBROPT"], "*NONE"); {
	case err != nil && p["CRTFILE"] == "*YES":
		err = m.createCopy(sources[0], p, now)
	case err == nil && option == "*NONE":
		err = failed("CPF2817", "file %s exists: add MBROPT(*ADD) or MBROPT(*REPLACE)", p["TOFILE"])
	}
	if err != nil {
		return out, err
	}
	cleared := map[int]bool{}
	for _, from := range sources {
		to, err := m.copyTarget(from, p)
		if err != nil {
			return out, err
		}
		if p["MBROPT"] == "*REPLACE" && !cleared[to.ID] {
			part, err := m.truncate(to, false, now)
			if err != nil {
				return out, err
			}
			out.Parts, cleared[to.ID] = append(out.Parts, part), true
		}
		part, err := m.copyRows(from, to, p, now)
		if err != nil {
			return out, err
		}
		out.Parts = append(out.Parts, part)
	}
	return out, nil
}

// blankCopy gives a file's own definition under another name, without members, indexes or triggers.
func blankCopy(from *Table, library, name string) *Table {
	t := &Table{Library: library, Name: name, Label: from.Label, DDS: from.DDS, ReuseDeleted: from.ReuseDeleted,
		Columns: from.Columns, MemberList: []dialect.Member{}}
	for _, k := range from.Keys {
		if indexTypes[k.Kind] != "INDEX" {
			t.Keys = append(t.Keys, Key{Kind: k.Kind, Columns: k.Columns})
		}
	}
	return t
}

func (m *Machine) createCopy(from *Table, p parameters, now string) error {
	library, name, _ := strings.Cut(m.qualify(p["TOFILE"]), "/")
	return m.define(dialect.Definition{New: blankCopy(from, library, name)}, now)
}

// copyTarget gives the member that TOMBR names, and adds it if it is missing.
func (m *Machine) copyTarget(from *Table, p parameters) (*Table, error) {
	file, err := m.file(p["TOFILE"])
	if err != nil {
		return nil, err
	}
	name := p["TOMBR"]
	switch name {
	case "", "*FIRST":
		name = cmp.Or(file.Member(), file.SystemName)
	case "*FROMMBR", "*ALL":
		name = from.Member()
	}
	to := file.Named(name)
	if to == nil {
		return m.addMember(file, name)
	}
	if to.ID == from.ID {
		return nil, failed("CPF2874", "member %s of file %s cannot be copied to itself", name, file)
	}
	return to, nil
}

// copiedRecords lists the RRNs to copy: by key from a keyed file, unless FROMRCD or TORCD is given.
func (m *Machine) copiedRecords(from *Table, p parameters) ([]int64, error) {
	limits := map[string]int64{"FROMRCD": 0, "TORCD": math.MaxInt64, "NBRRCDS": math.MaxInt64}
	k := ownKey(from)
	for keyword := range limits {
		given := p[keyword]
		if given == "" || given == "*START" || given == "*END" {
			continue
		}
		n, err := strconv.ParseInt(given, 10, 64)
		if err != nil || n < 1 {
			return nil, failed("CPF0006", "%s(%s) is not a positive number", keyword, given)
		}
		limits[keyword] = n
		if keyword != "NBRRCDS" {
			k = Key{}
		}
	}
	rrns, err := m.recordNumbers(from, k)
	rrns = slices.DeleteFunc(rrns, func(rrn int64) bool { return rrn < limits["FROMRCD"] || rrn > limits["TORCD"] })
	return rrns[:min(int64(len(rrns)), limits["NBRRCDS"])], err
}

// copyRows inserts one member's rows into another, as a program would.
func (m *Machine) copyRows(from, to *Table, p parameters, now string) (Outcome, error) {
	out := Outcome{Table: to, At: now}
	mapping, err := copyMapping(from, to, p["FMTOPT"])
	if err != nil {
		return out, err
	}
	rrns, err := m.copiedRecords(from, p)
	if err != nil {
		return out, err
	}
	read := "SELECT " + storageColumns(from) + " FROM " + from.Storage() + " WHERE rowid = ?"
	for _, rrn := range rrns {
		row, err := m.one(read, rrn)
		if err != nil {
			return out, err
		}
		if row, err = mapping.apply(row); err != nil {
			return out, err
		}
		change, err := m.add(to, row, now)
		if err != nil {
			return out, err
		}
		out.Changes = append(out.Changes, change)
	}
	if err := cmp.Or(m.checkKeys(to, out.Changes), m.countOperation(to, "copies")); err != nil {
		return out, err
	}
	return out, m.publish(context.Background(), &Statement{Kind: dialect.Insert}, out)
}
