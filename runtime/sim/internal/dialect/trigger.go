package dialect

import (
	"cmp"
	"slices"
	"strings"
)

// Trigger is an AFTER trigger for each row. Its Text is the whole CREATE TRIGGER.
type Trigger struct {
	Library, Name string
	Events        []string // INSERT, UPDATE or DELETE
	// Columns, if there are any, limit UPDATE to statements that assign one of them.
	Columns    []string `json:",omitempty"`
	Mode, Body string
	Comment    string `json:",omitempty"`
	Created    string // in stored form; the machine sets it
	Disabled   bool   `json:",omitempty"`
	Text       Text
}

// TextOn gives the trigger's text with another table in place of its own.
func (g Trigger) TextOn(t *Table) string {
	tokens, _, _ := lex(g.Text.SQL) // it has been parsed before
	first := 1 + slices.IndexFunc(tokens, func(t token) bool { return t.kind == word && t.text == "ON" })
	next := first + 1
	if tokens[next].kind == symbol {
		next += 2
	}
	return g.Text.SQL[:tokens[first].offset] + Delimited(t.Library) + "." + Delimited(t.Name) + " " + g.Text.SQL[tokens[next].offset:]
}

// Delimited spells a name in quotes.
func Delimited(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Action is what a trigger does. Its bound values are CURRENT TIMESTAMP, the old row and the new row.
type Action struct {
	When *Query // nil for always
	Body []*Statement
}

func (p *parser) createTrigger(d *Definition, replace bool) (a Action) {
	library, name := p.qualifiedName()
	g := Trigger{Name: name, Mode: "DB2SQL"}
	p.expect("AFTER")
	for more := true; more; more = p.accept("OR") {
		event := p.peek().text
		p.expect("INSERT", "UPDATE", "DELETE")
		if g.Events = append(g.Events, event); event == "UPDATE" && p.accept("OF") {
			g.Columns = list(p, p.name)
		}
	}
	p.expect("ON")
	t := p.targetFile()
	g.Library = cmp.Or(library, t.Library)
	for _, column := range g.Columns {
		if t.Ordinal(column) < 0 {
			fail(-205, "42703", "column %s not in table %s", column, t)
		}
	}
	p.referencing(t, g.Events)
	p.expect("FOR EACH ROW")
	if p.accept("MODE") {
		g.Mode = p.peek().text
		p.expect("DB2ROW", "DB2SQL")
	}
	p.triggerOptions()
	p.used = nil
	if p.accept("WHEN") {
		p.scope = p.transition
		a.When = finish("SELECT "+p.condition(), nil)
	}
	g.Body = p.src[p.peek().offset:]
	a.Body = p.triggerBody()
	if len(p.params) > 0 || len(p.calls) > 0 {
		fail(-418, "42610", "a trigger can hold no parameter marker or table function")
	}
	if p.Firing {
		return a
	}
	g.Text = Text{p.src, p.catalog.Library, p.used}
	if owner, i := p.findTrigger(g.Library, name); owner != nil {
		if !replace {
			fail(-601, "42710", "trigger %s in %s already exists", name, g.Library)
		}
		owner = d.edit(owner)
		owner.Triggers = slices.Delete(owner.Triggers, i, i+1)
	}
	t = d.edit(t)
	t.Triggers = append(t.Triggers, g)
	return a
}

// referencing parses the names of the old and the new row, which all of the trigger can then see.
func (p *parser) referencing(t *Table, events []string) {
	p.transition = &scope{}
	for more := p.accept("REFERENCING"); more; more = p.at("OLD") || p.at("NEW") {
		r, absentIn := &relation{columns: t.Columns, firstSlot: 1}, "INSERT"
		if p.at("NEW") {
			r.firstSlot, absentIn = 1+len(t.Columns), "DELETE"
		}
		if len(events) == 1 && events[0] == absentIn {
			fail(-696, "42898", "%s is not valid in a trigger on %s", p.peek().text, absentIn)
		}
		p.expect("OLD", "NEW")
		p.accept("ROW")
		p.accept("AS")
		r.name = p.name()
		p.transition.relations = append(p.transition.relations, r)
	}
}

// triggerOptions passes over what concerns only the trigger's program.
func (p *parser) triggerOptions() {
	for {
		switch p.choose("NOT SECURED", "SECURED", "PROGRAM NAME", "SET OPTION") {
		case "":
			return
		case "PROGRAM NAME":
			p.name()
		case "SET OPTION":
			for more := true; more; more = p.accept(",") {
				p.name()
				p.expect("=")
				p.accept("*")
				p.skip()
			}
		}
	}
}

func (p *parser) triggerBody() (body []*Statement) {
	change := func() *Statement {
		if !p.at("INSERT") && !p.at("UPDATE") && !p.at("DELETE") {
			p.unexpected("INSERT, UPDATE or DELETE")
		}
		return p.statement()
	}
	if !p.accept("BEGIN") {
		return []*Statement{change()}
	}
	for p.accept("ATOMIC", "NOT ATOMIC"); !p.accept("END"); p.expect(";") {
		body = append(body, change())
	}
	return body
}

// findTrigger gives a trigger's table, or nil, and its place there. An empty library is any.
func (p *parser) findTrigger(library, name string) (*Table, int) {
	for _, t := range p.catalog.Tables {
		if i := slices.IndexFunc(t.Triggers, func(g Trigger) bool { return g.Name == name && (library == "" || g.Library == library) }); i >= 0 {
			return t, i
		}
	}
	return nil, -1
}

// editTrigger parses a trigger's name, and gives a copy of it that will take its place.
func (p *parser) editTrigger(d *Definition) *Trigger {
	library, name := p.qualifiedName()
	t, i := p.findTrigger(library, name)
	if t == nil {
		fail(-204, "42704", "trigger %s not found", name)
	}
	return &d.edit(t).Triggers[i]
}
