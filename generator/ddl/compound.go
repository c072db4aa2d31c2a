package ddl

import "slices"

// runCompound reads the definitions between BEGIN and END. A script mostly wraps them
// to test whether the table exists, so a CREATE TABLE counts whatever its condition.
// An ALTER or an index counts only if there are no conditions at all.
func (s *schema) runCompound(p *parser) {
	conditional := slices.ContainsFunc(p.tokens, func(t token) bool { return t.is("THEN") || t.is("DO") || t.is("LOOP") || t.is("REPEAT") })
	for !p.done() {
		inner := p.innerStatement()
		switch {
		case inner == nil:
		case inner.atAny("CREATE TABLE", "CREATE OR REPLACE TABLE", "LABEL ON"), !conditional:
			s.run(s.numbered(*inner))
		default:
			s.warnf(inner.here(), "skipped this %s statement, which a condition inside BEGIN and END may keep from running; to have it read, make it a statement of its own", inner.ahead(0).text)
		}
	}
}

var innerVerbs = []string{"CREATE TABLE", "CREATE OR REPLACE TABLE", "CREATE UNIQUE", "ALTER TABLE", "LABEL ON"}

// innerStatement takes a statement that defines something, whether it is written out
// or executed from one string. If none starts here, it takes a token and gives nil.
func (p *parser) innerStatement() *parser {
	start := p.pos
	if p.atAny(innerVerbs...) {
		for !p.done() && !p.at(";") {
			p.pos++
		}
		return &parser{file: p.file, tokens: p.tokens[start:p.pos], library: p.library}
	}
	text := p.next()
	if text.kind != literal || !p.at(";") || start == 0 || !p.tokens[start-1].is("IMMEDIATE") && !p.tokens[start-1].is("=") {
		return nil
	}
	tokens, err := lex(place{p.file, int(text.line)}, text.text)
	inner := &parser{file: p.file, tokens: tokens, library: p.library}
	if err != nil || !inner.atAny(innerVerbs...) {
		return nil
	}
	return inner
}
