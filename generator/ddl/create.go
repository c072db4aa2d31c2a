package ddl

import "github.com/ccdgen/ccdgen/generator/catalog"

func (s *schema) createTable(p *parser, replace bool) {
	t := &table{at: p.here()}
	optional := p.accept("IF NOT EXISTS")
	name := p.objectName()
	t.Library, t.Name = name.library, name.name
	if p.accept("FOR SYSTEM NAME") {
		t.SystemName = p.name()
	}
	if t.Library == "QTEMP" || t.Library == "SESSION" || optional && s.byName[name] != nil {
		return
	}

	var keys []key // a key may stand before its columns
	switch {
	case p.accept("LIKE"):
		s.like(p, t)
	case p.atQuery():
		if !s.fromQuery(p, t) && p.err == nil {
			s.warn(Incomplete, t.at.errorf("table %s is left out: only Db2 can work out the columns of its query; give its DDL from Generate SQL", t))
			return
		}
	default:
		p.list(func() {
			switch {
			case p.accept("LIKE"):
				s.like(p, t)
			case p.atConstraint():
				keys = append(keys, p.constraint("")...)
			default:
				keys = append(keys, s.columnDefinition(p, t)...)
			}
		})
		// No clause after the columns changes the snapshot, but these would hide columns or a statement.
		if !p.at(",") {
			p.skipTo(")", "CREATE", "ALTER", "DROP TABLE")
		}
		if !p.done() {
			p.expected(`";" after the columns of table ` + t.String())
		}
	}
	p.addKeys(t, keys)
	if len(t.Columns) == 0 {
		p.failAt(t.at, "table %s has no columns", t)
	}
	if p.err == nil {
		p.err = s.define(t, replace)
	}
}

func (p *parser) addKeys(t *table, keys []key) {
	for _, k := range keys {
		if p.err != nil {
			return
		}
		if err := t.addKey(k); err != nil {
			p.failAt(k.at, "%v", err)
		}
	}
}

func (s *schema) like(p *parser, t *table) {
	if from := s.table(p); from != nil {
		p.copyColumns(t, from.Columns)
	}
}

// copyColumns reads the copy options. Keys are never copied.
func (p *parser) copyColumns(t *table, columns []catalog.Column) {
	identity, hidden := false, false
	for p.atAny("INCLUDING", "EXCLUDING", "USING TYPE") {
		including := p.next().is("INCLUDING")
		identity = identity || including && p.at("IDENTITY")
		hidden = hidden || including && p.at("IMPLICITLY")
		for p.acceptAny("IDENTITY", "IMPLICITLY HIDDEN", "ROW CHANGE TIMESTAMP", "TYPE", "COLUMN", "ATTRIBUTES", "DEFAULTS") {
		}
	}
	for _, c := range columns {
		c.Identity, c.Hidden = c.Identity && identity, c.Hidden && hidden
		if err := t.addColumn(c); err != nil {
			p.failf("%v", err)
			return
		}
	}
}

func (p *parser) atConstraint() bool {
	return p.atAny("CONSTRAINT", "PRIMARY KEY", "UNIQUE (", "FOREIGN KEY", "CHECK (", "PERIOD SYSTEM_TIME", "PERIOD FOR SYSTEM_TIME")
}

// constraint reads a constraint of the table or, if one is named, of that
// column. It gives the unique key that the constraint makes, if any.
func (p *parser) constraint(column string) []key {
	keys := p.constraintProper(column)
	enforced := !p.accept("NOT ENFORCED")
	for p.acceptAny("ENFORCED", "ENABLE QUERY OPTIMIZATION", "DISABLE QUERY OPTIMIZATION") {
	}
	if !enforced {
		return nil
	}
	return keys
}

func (p *parser) constraintProper(column string) []key {
	k := key{at: p.here()}
	if p.accept("CONSTRAINT") {
		k.names = []string{p.objectName().name}
	}
	switch {
	case p.accept("PRIMARY KEY"):
		k.Kind = catalog.PrimaryKey
	case p.accept("UNIQUE"):
		k.Kind = catalog.UniqueKey
	case p.acceptAny("CHECK", "PERIOD SYSTEM_TIME", "PERIOD FOR SYSTEM_TIME"):
		p.skipGroup()
		for p.accept("ON") { // ON INSERT VIOLATION SET A = DEFAULT, ON UPDATE VIOLATION PRESERVE A
			p.skipTo("ON", ",", ")", "NOT", "CONSTRAINT", "ADD", "ALTER", "DROP")
		}
		return nil
	case p.accept("FOREIGN KEY"):
		p.skipTo("REFERENCES", ",", ")")
		fallthrough
	case p.at("REFERENCES"):
		p.references()
		return nil
	default:
		p.expected("PRIMARY KEY, UNIQUE, FOREIGN KEY or CHECK")
		return nil
	}
	if column != "" && !p.at("(") {
		k.Columns = []string{column}
	} else {
		p.list(func() {
			k.Columns = append(k.Columns, p.name())
			p.acceptAny("ASC", "DESC")
		})
	}
	return []key{k}
}

func (p *parser) references() {
	p.expect("REFERENCES")
	p.objectName()
	p.skipGroup()
	for p.acceptAny("ON DELETE", "ON UPDATE") {
		if !p.acceptAny("NO ACTION", "RESTRICT", "CASCADE", "SET NULL", "SET DEFAULT") {
			p.expected("a referential action")
		}
	}
}
