package dialect

import (
	"cmp"
	"slices"
	"strings"
)

// edit gives the copy of t that will take its place.
func (d *Definition) edit(t *Table) *Table {
	i := slices.IndexFunc(d.Edited, func(e *Table) bool { return e.ID == t.ID })
	if i < 0 {
		i, d.Edited = len(d.Edited), append(d.Edited, t.Clone())
	}
	return d.Edited[i]
}

// createSchema lets an operator's script name a library that the site was created with.
func (p *parser) createSchema(d *Definition) {
	d.NewSchema = p.name()
	if p.accept("FOR SCHEMA") {
		p.name()
	}
	if !p.Operator && slices.Contains(p.catalog.Libraries(), d.NewSchema) {
		fail(-601, "42710", "%s type *LIB already exists", d.NewSchema)
	}
}

func (p *parser) createView(d *Definition, replace bool) {
	library, name := p.qualifiedName()
	v := &Table{Library: cmp.Or(library, p.catalog.Library), Name: name}
	if d.New, d.Old = v, p.catalog.Find(v.Library, name); d.Old != nil && (!replace || d.Old.View == nil) {
		fail(-601, "42710", "%s type *FILE already exists", v)
	}
	if p.accept("FOR SYSTEM NAME") {
		v.SystemName = p.name()
	}
	var names []string
	if p.at("(") {
		names = enclosed(p, func() string {
			name := p.name()
			if p.accept("FOR COLUMN", "FOR") {
				p.name()
			}
			return name
		})
	}
	p.expect("AS")
	start := p.peek().offset
	items := p.query(nil).items
	v.Columns = p.derived(items, names).columns
	for i, it := range items {
		v.Columns[i].Nullable = !it.notNull
	}
	v.View = &Text{p.src[start:p.peek().offset], p.catalog.Library, p.used}
	if p.accept("RCDFMT") {
		p.name()
	}
	if len(p.params) > 0 || slices.Contains(p.used, v.String()) {
		fail(-104, "42601", "a view can hold no parameter marker, and cannot name itself")
	}
	for i, c := range v.Columns {
		if c.Name == "" || v.Ordinal(c.Name) < i {
			fail(-153, "42908", "view %s needs a column list: column %d has no name of its own", v, i+1)
		}
	}
}

// drop parses what follows DROP.
func (p *parser) drop(d *Definition) {
	kind := p.peek().text
	p.expect("SCHEMA", "TABLE", "VIEW", "INDEX", "TRIGGER")
	optional := p.accept("IF EXISTS")
	library, name := p.qualifiedName()
	rule, found := p.choose("CASCADE", "RESTRICT"), false
	switch kind {
	case "SCHEMA":
		found = p.dropSchema(d, name, rule)
	case "INDEX":
		found = p.dropIndex(d, library, name)
	case "TRIGGER":
		t, i := p.findTrigger(library, name)
		if found = t != nil; found {
			t = d.edit(t)
			t.Triggers = slices.Delete(t.Triggers, i, i+1)
		}
	default:
		t := p.find(library, name)
		if found = t != nil; found {
			if (t.View != nil) != (kind == "VIEW") {
				fail(-159, "42809", "%s is not a %s", t, strings.ToLower(kind))
			}
			p.dropFile(d, t, rule)
		}
	}
	if !found && !optional {
		fail(-204, "42704", "%s %s not found", strings.ToLower(kind), strings.TrimPrefix(library+"."+name, "."))
	}
}

// dropFile drops a table or a view, and the views over it. A trigger that writes to
// it goes only under CASCADE; otherwise it stays, and fails when it fires.
func (p *parser) dropFile(d *Definition, t *Table, rule string) {
	switch {
	case t.System:
		fail(-607, "42832", "operation not allowed on system table %s", t)
	case t.Denied && !p.Operator:
		fail(-551, "42501", "not authorized to object %s in %s type *FILE", t.Name, t.Library)
	case slices.Contains(d.Dropped, t):
		return
	}
	d.Dropped = append(d.Dropped, t)
	usesIt := func(g Trigger) bool { return slices.Contains(g.Text.Uses, t.String()) }
	for _, o := range p.catalog.Tables {
		view, trigger := o.View != nil && slices.Contains(o.View.Uses, t.String()), o != t && slices.ContainsFunc(o.Triggers, usesIt)
		switch {
		case rule == "RESTRICT" && (view || trigger):
			fail(-478, "42893", "%s cannot be dropped: %s depends on it", t, o)
		case view:
			p.dropFile(d, o, rule)
		case trigger && rule == "CASCADE":
			o = d.edit(o)
			o.Triggers = slices.DeleteFunc(o.Triggers, usesIt)
		}
	}
}

func (p *parser) dropSchema(d *Definition, name, rule string) bool {
	d.OldSchema = name
	inIt := func(g Trigger) bool { return g.Library == name }
	for _, t := range p.catalog.Tables {
		switch {
		case t.Library != name && !slices.ContainsFunc(t.Triggers, inIt):
		case rule == "RESTRICT":
			fail(-478, "42893", "schema %s cannot be dropped: it is not empty", name)
		case t.Library == name:
			p.dropFile(d, t, rule)
		default:
			t = d.edit(t)
			t.Triggers = slices.DeleteFunc(t.Triggers, inIt)
		}
	}
	return slices.Contains(p.catalog.Libraries(), name)
}

// dropIndex finds an index in its table's library.
func (p *parser) dropIndex(d *Definition, library, name string) bool {
	for _, t := range p.catalog.Tables {
		i := slices.IndexFunc(t.Keys, func(k Key) bool { return k.Name == name && (k.Kind == Index || k.Kind == Duplicates) })
		if i >= 0 && !t.System && (library == "" || library == t.Library) {
			d.Old, d.New = t, t.Clone()
			d.New.Keys = slices.Delete(d.New.Keys, i, i+1)
			return true
		}
	}
	return false
}

// describe parses what follows LABEL ON or COMMENT ON. Only a table's, a view's and a trigger's are kept.
func (p *parser) describe(comment bool) *Statement {
	s := &Statement{Kind: Define}
	var field *string
	switch {
	case p.accept("TABLE", "VIEW"):
		t := s.Definition.edit(p.wholeFile())
		if field = &t.Label; comment {
			field = &t.Comment
		}
	case comment && p.accept("TRIGGER"):
		field = &p.editTrigger(&s.Definition).Comment
	default:
		return p.ignore()
	}
	if p.expect("IS"); p.peek().kind != quoted {
		p.unexpected("a string")
	}
	*field = p.next().text
	return s
}

// ignore passes over the rest of a statement that has no effect here.
func (p *parser) ignore() *Statement {
	for p.peek().kind != end && !p.at(";") {
		p.skip()
	}
	return &Statement{}
}
