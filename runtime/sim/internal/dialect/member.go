package dialect

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// Member is one of a file's sets of records. Its ID names its storage.
type Member struct {
	ID   int
	Name string
}

// In gives the file as one of its members shows it.
func (t *Table) In(m Member) *Table {
	if m.ID == t.ID {
		return t
	}
	c := *t
	c.ID = m.ID
	return &c
}

// Each gives the file as each of its members shows it, oldest first.
func (t *Table) Each() []*Table {
	all := make([]*Table, len(t.MemberList))
	for i, m := range t.MemberList {
		all[i] = t.In(m)
	}
	return all
}

// Named gives the file as the member of that name shows it, or nil.
func (t *Table) Named(member string) *Table {
	i := slices.IndexFunc(t.MemberList, func(m Member) bool { return m.Name == member })
	if i < 0 {
		return nil
	}
	return t.In(t.MemberList[i])
}

// Member names the member that t stands for.
func (t *Table) Member() string {
	i := slices.IndexFunc(t.MemberList, func(m Member) bool { return m.ID == t.ID })
	if i < 0 {
		return ""
	}
	return t.MemberList[i].Name
}

// FileID is the ID under which the catalog has the file.
func (t *Table) FileID() int {
	if len(t.MemberList) == 0 {
		return t.ID
	}
	return t.MemberList[0].ID
}

// Reuses reports whether an insert may take the place of a deleted record.
func (t *Table) Reuses() bool {
	return t.ReuseDeleted == "*YES" || t.ReuseDeleted == "" && !t.DDS
}

// Alias is another name for a file or one of its members, which need not exist.
type Alias struct {
	Library, Name             string
	FileLibrary, File, Member string
}

// Temp is the library that each job has to itself.
const Temp = "QTEMP"

// PrivateLibrary is the name under which the catalog keeps one job's QTEMP.
func PrivateLibrary(owner string) string { return Temp + "(" + owner + ")" }

// IsPrivate reports whether a library is some job's QTEMP.
func IsPrivate(library string) bool {
	return library == Temp || strings.HasPrefix(library, Temp+"(")
}

// Own gives a library's name in the catalog.
func (o Options) Own(library string) string {
	if library == Temp {
		return cmp.Or(o.TempLibrary, Temp)
	}
	return library
}

// allAliases gives the catalog's aliases and those that only the session knows.
func (o Options) allAliases(c *Catalog) []Alias {
	var own []Alias
	if o.TempAliases != "" {
		must(nil, json.Unmarshal([]byte(o.TempAliases), &own))
	}
	for i := range own {
		own[i].Library = o.Own(Temp)
	}
	return append(own, c.Aliases...)
}

// findAlias gives nil if there is none. An operator's unqualified name is looked for in every library that it can see.
func (p *parser) findAlias(library, name string) *Alias {
	for i, a := range p.catalog.Aliases {
		visible := !IsPrivate(a.Library) || a.Library == p.Own(Temp)
		if a.Name == name && (a.Library == library || library == "" && p.Operator && visible) {
			return &p.catalog.Aliases[i]
		}
	}
	return nil
}

// createAlias parses what follows CREATE ALIAS.
func (p *parser) createAlias(replace bool) *Statement {
	library, name := p.qualifiedName()
	a := Alias{Library: cmp.Or(library, p.catalog.Library), Name: name}
	if p.at("FOR SYSTEM NAME") {
		p.pos += 3
		p.name()
	}
	p.expect("FOR")
	a.FileLibrary, a.File = p.qualifiedName()
	if t := p.find(a.FileLibrary, a.File); t != nil {
		a.FileLibrary = t.Library
	}
	a.FileLibrary = cmp.Or(a.FileLibrary, p.catalog.Library)
	if p.accept("(") {
		a.Member = p.name()
		p.expect(")")
	}
	if p.catalog.Find(a.Library, name) != nil || !replace && p.findAlias(a.Library, name) != nil {
		fail(-601, "42710", "%s in %s type *FILE already exists", name, a.Library)
	}
	if p.findAlias(a.FileLibrary, a.File) != nil {
		fail(-7030, "42916", "alias %s cannot stand for another alias", name)
	}
	return &Statement{Kind: CreateAlias, Alias: a}
}

// dropAlias parses what follows DROP ALIAS.
func (p *parser) dropAlias() *Statement {
	optional := p.accept("IF EXISTS")
	library, name := p.qualifiedName()
	if a := p.findAlias(library, name); a != nil {
		return &Statement{Kind: DropAlias, Alias: *a}
	}
	if !optional {
		notFound(library, name)
	}
	return &Statement{}
}

func notFound(library, name string) {
	fail(-204, "42704", "%s in %s type *FILE not found", name, cmp.Or(library, "the default library"))
}

// fileAndMember parses the name of a table, a view or an alias. Only an alias names a member.
func (p *parser) fileAndMember() (t *Table, member string) {
	library, name := p.qualifiedName()
	t = p.find(library, name)
	if a := p.findAlias(library, name); t == nil && a != nil {
		library, name, member = p.Own(a.FileLibrary), a.File, a.Member
		t = p.catalog.Find(library, name)
	}
	if t == nil || t.Parameters != nil {
		notFound(library, name)
	}
	if t.Denied && !p.Operator {
		fail(-551, "42501", "not authorized to object %s in %s type *FILE", t.Name, t.Library)
	}
	p.used = append(p.used, t.String())
	return t, member
}

// table parses the name of what a statement reads or writes: a file's first member, unless an alias names another.
func (p *parser) table() *Table {
	t, member := p.fileAndMember()
	switch {
	case t.View != nil, t.System:
		return t
	case member == "" && len(t.MemberList) > 0:
		return t
	case t.Named(member) == nil:
		fail(-204, "42704", "%s of %s in %s type *MEM not found", cmp.Or(member, "*FIRST"), t.Name, t.Library)
	}
	return t.Named(member)
}

// wholeFile parses the name of a table or a view whose definition a statement changes.
func (p *parser) wholeFile() *Table {
	t, member := p.fileAndMember()
	if member != "" {
		fail(-7030, "42809", "an alias for a member of %s is not valid for this statement", t)
	}
	return notSystem(t)
}
