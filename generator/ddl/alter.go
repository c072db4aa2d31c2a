package ddl

import (
	"slices"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// actions start the parts of an ALTER TABLE, which no comma separates.
var actions = []string{"ADD", "ALTER", "DROP"}

// alterTable changes nothing unless it can read the whole statement.
func (s *schema) alterTable(p *parser) {
	t := s.table(p)
	if t == nil {
		return
	}
	altered := *t
	altered.Columns, altered.keys = slices.Clone(t.Columns), slices.Clone(t.keys)
	if s.alter(p, &altered); p.err == nil {
		*t = altered
	}
}

func (s *schema) alter(p *parser, t *table) {
	for !p.done() {
		switch {
		case p.accept(","):
		case p.acceptAny("ADD PARTITION", "ADD VERSIONING", "ADD SYSTEM VERSIONING", "ADD MATERIALIZED QUERY", "ADD QUERY",
			"ALTER PARTITION", "ALTER MATERIALIZED QUERY", "ALTER QUERY", "ALTER UNIT", "ALTER KEEP",
			"DROP PARTITION", "DROP PARTITIONING", "DROP VERSIONING", "DROP SYSTEM VERSIONING", "DROP PERIOD",
			"DROP MATERIALIZED QUERY", "DROP QUERY", "DROP FOREIGN KEY", "DROP CHECK",
			"ADD RESTRICT ON DROP", "DROP RESTRICT ON DROP",
			"ACTIVATE", "DEACTIVATE", "ATTACH", "DETACH", "VOLATILE", "NOT VOLATILE", "UNIT", "KEEP"):
			p.skipTo(actions...)
		case p.at("ADD ("):
			p.pos++
			p.list(func() { s.addToTable(p, t) })
		case p.accept("ADD"):
			s.addToTable(p, t)
		case p.accept("ALTER"):
			p.accept("COLUMN")
			s.alterColumn(p, t)
		case p.accept("DROP"):
			s.dropFromTable(p, t)
		default:
			p.expected("ADD, ALTER or DROP")
		}
	}
}

func (p *parser) column(t *table) *catalog.Column {
	at, name := p.here(), p.name()
	c := t.column(name)
	if c == nil {
		p.failAt(at, "table %s has no column %s", t, name)
	}
	return c
}

// mayBeApplied reports whether t's definition may already show this change:
// a folder often keeps old ALTER scripts beside a CREATE that is up to date.
func (p *parser) mayBeApplied(t *table) bool { return p.file != t.at.file }

func (s *schema) addToTable(p *parser, t *table) {
	if p.atConstraint() {
		p.addKeys(t, p.constraint(""))
		return
	}
	p.accept("COLUMN")
	if c := t.Column(p.ahead(0).text); c != nil && p.mayBeApplied(t) {
		s.warnf(p.here(), "skipped ADD %s: table %s has that column at %s", c.Name, t, t.at)
		if s.columnDefinition(p, &table{}); p.accept("BEFORE") {
			p.name()
		}
		return
	}
	p.addKeys(t, s.columnDefinition(p, t))
	if !p.accept("BEFORE") {
		return
	}
	if before := p.column(t); before != nil {
		i := slices.Index(t.Columns, *before)
		last := len(t.Columns) - 1
		added := t.Columns[last]
		t.Columns = slices.Insert(t.Columns[:last], i, added)
	}
}

func (s *schema) alterColumn(p *parser, t *table) {
	c := p.column(t)
	for start := p.pos; c != nil; {
		switch {
		case p.accept("SET DATA TYPE"):
			at, before := p.here(), *c
			if s.dataType(p, c); p.err == nil && *c != before {
				s.warnOfLooseChange(at, t, "changes the type of column "+c.Name)
			}
		case p.accept("DROP NOT NULL"):
			c.Nullable = true
		case p.acceptAny("DROP IDENTITY", "DROP GENERATED"):
			c.Identity = false
		case p.acceptAny("SET", "DROP DEFAULT", "DROP ROW CHANGE TIMESTAMP", "DROP FIELDPROC"):
		case p.acceptAny("RESTART WITH", "RESTART", "INCREMENT BY", "MINVALUE", "MAXVALUE", "CACHE", "CYCLE", "ORDER", "NO"):
			if p.acceptAny("+", "-"); p.ahead(0).kind == number {
				p.pos++
			}
		case p.columnOption(c):
		case p.pos == start:
			p.expected("SET, DROP or RESTART")
			return
		default:
			return
		}
	}
}

func (s *schema) dropFromTable(p *parser, t *table) {
	switch at := p.here(); {
	case at.file == t.at.file && at.line < t.at.line: // it takes down the table that the script replaces
		p.skipTo(actions...)
	case p.accept("PRIMARY KEY"):
		t.dropKeys(func(k key) bool { return k.Kind == catalog.PrimaryKey })
	case p.acceptAny("CONSTRAINT", "UNIQUE"):
		name := p.objectName().name
		found := t.dropKeys(func(k key) bool { return k.Kind != catalog.IndexKey && slices.Contains(k.names, name) })
		if !found && slices.ContainsFunc(t.keys, func(k key) bool { return k.names == nil }) {
			s.warnf(at, "table %s has a key with no name, which is kept; if constraint %s is that key, name it where it is made", t, name)
		}
	default:
		p.accept("COLUMN")
		if t.column(p.ahead(0).text) == nil && p.mayBeApplied(t) {
			s.warnf(at, "skipped DROP %s: table %s has no such column at %s", p.name(), t, t.at)
			break
		}
		c := p.column(t)
		if c == nil {
			return
		}
		if len(t.Columns) == 1 {
			p.failAt(at, "%s is the only column of table %s", c.Name, t)
			return
		}
		name := c.Name
		s.warnOfLooseChange(at, t, "drops column "+name)
		t.dropKeys(func(k key) bool { return slices.Contains(k.Columns, name) })
		t.Columns = slices.DeleteFunc(t.Columns, func(c catalog.Column) bool { return c.Name == name })
	}
	p.acceptAny("CASCADE", "RESTRICT")
}

func (s *schema) dropTable(p *parser) {
	p.accept("IF EXISTS")
	name := p.objectName()
	// Scripts often start by taking down what they are about to create.
	// What other files do to the table is meant for the new one.
	s.waiting[name] = slices.DeleteFunc(s.waiting[name], func(st statement) bool { return st.file == p.file })
	if t := s.byName[name]; p.err == nil && t != nil {
		if s.found[p.file] && !s.found[t.at.file] {
			return // a file that was named goes before a folder's
		}
		if t.at.file != p.file {
			s.dropped = append(s.dropped, drop{p.here(), t})
		}
		s.remove(t)
	}
}

func (s *schema) renameTable(p *parser) {
	at := p.here()
	t := s.table(p)
	if t == nil {
		return
	}
	name, system := t.Name, t.SystemName
	if p.expect("TO"); p.accept("SYSTEM NAME") {
		system = p.name()
	} else {
		name = p.objectName().name
		switch {
		case p.accept("FOR SYSTEM NAME"):
			system = p.name()
		case len(name) <= 10: // a name that can be a system name becomes it
			system = ""
		}
	}
	for _, n := range []string{name, system} {
		if other := s.byName[objectName{t.Library, n}]; other != nil && other != t {
			p.failf("table %s.%s exists already", t.Library, n)
		}
	}
	if p.err == nil {
		if name != t.Name && t.Name != system {
			s.warnOfLooseChange(at, t, "gives "+name+" as the new name")
		}
		s.unregister(t)
		t.Name, t.SystemName = name, system
		s.register(t)
	}
}
