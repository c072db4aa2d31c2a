package dialect

import "slices"

// endsWith reports whether a phrase is among a statement's closing clauses.
func (p *parser) endsWith(phrase string) bool {
	const longest = 12 // FOR UPDATE OF a, b WITH RS SKIP LOCKED DATA
	at := p.pos
	defer func() { p.pos = at }()
	for p.pos = max(len(p.tokens)-longest, 0); p.pos < len(p.tokens); p.pos++ {
		if p.at(phrase) {
			return true
		}
	}
	return false
}

// meetLocks looks ahead for what a query does about other jobs' locks, and reports whether it waits for them.
func (p *parser) meetLocks() (waits bool) {
	switch {
	case p.Pending == "":
	case slices.ContainsFunc([]string{"WITH UR", "WITH NC", "WITH NONE"}, p.endsWith):
		p.Pending = ""
	case p.endsWith("SKIP LOCKED DATA"):
		p.SkipLocked = true
	case !p.endsWith("USE CURRENTLY COMMITTED"):
		return slices.ContainsFunc([]string{"WITH CS", "WITH RS", "WITH RR", "WAIT FOR OUTCOME"}, p.endsWith)
	}
	return false
}

// forUpdate parses a SELECT of one table that ends in FOR UPDATE. Only the rows that it locks matter.
func (p *parser) forUpdate() *Statement {
	for !p.accept("FROM") {
		if p.next().kind == end {
			p.unexpected("FROM")
		}
	}
	s := &Statement{Kind: Lock, Table: p.target()}
	p.affected(s, p.enter(s.Table), nil)
	p.expect("FOR UPDATE")
	if p.accept("OF") {
		for p.ordinal(s.Table); p.accept(","); {
			p.ordinal(s.Table)
		}
	}
	return s
}
