package ddl

import (
	"slices"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

func (s *schema) createIndex(p *parser) {
	k := key{Key: catalog.Key{Kind: catalog.IndexKey}, at: p.here()}
	p.accept("WHERE NOT NULL")
	p.expect("INDEX")
	name := p.objectName()
	k.names = []string{name.name}
	if p.accept("FOR SYSTEM NAME") {
		k.names = append(k.names, p.name())
	}
	p.expect("ON")
	t := s.table(p)
	if t == nil {
		return
	}
	derived := false
	p.list(func() {
		start := p.pos
		column := p.next()
		p.pos = start
		p.skipTo(",", ")", "ASC", "DESC")
		derived = derived || p.pos != start+1 || !column.isName()
		k.Columns = append(k.Columns, column.text)
		p.acceptAny("ASC", "DESC")
	})
	// A sparse index leaves rows out, and a derived one is no list of columns.
	if p.skipTo("WHERE"); derived || !p.done() || p.err != nil {
		return
	}
	if err := t.addKey(k); err != nil {
		p.failAt(k.at, "%v", err)
		return
	}
	for _, n := range k.names {
		s.indexes[objectName{name.library, n}] = t
	}
}

func (s *schema) dropIndex(p *parser) {
	p.accept("IF EXISTS")
	name := p.objectName()
	if t := s.indexes[name]; t != nil {
		t.dropKeys(func(k key) bool { return k.Kind == catalog.IndexKey && slices.Contains(k.names, name.name) })
	}
}
