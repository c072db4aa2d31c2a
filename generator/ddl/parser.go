package ddl

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// parser walks the tokens of a statement. Its first error sticks and ends the
// input, so that grammar rules need no error checks and every loop ends.
type parser struct {
	file    string
	tokens  []token
	pos     int
	library string // of unqualified names
	// qualified tells whether the last object name had a library of its own.
	qualified bool
	err       error
}

func (p *parser) done() bool { return p.pos >= len(p.tokens) }

func (p *parser) ahead(n int) token {
	if p.pos+n >= len(p.tokens) {
		return token{}
	}
	return p.tokens[p.pos+n]
}

func (p *parser) next() token {
	t := p.ahead(0)
	p.pos = min(p.pos+1, len(p.tokens))
	return t
}

func (p *parser) here() place {
	return place{p.file, int(p.tokens[min(p.pos, len(p.tokens)-1)].line)}
}

func (p *parser) failf(format string, args ...any) { p.failAt(p.here(), format, args...) }

func (p *parser) failAt(at place, format string, args ...any) {
	if p.err == nil {
		p.err = at.errorf(format, args...)
	}
	p.pos = len(p.tokens)
}

// undecoded gives the place of the first bytes that are no text, outside strings.
func (p *parser) undecoded() (at place, found bool) {
	i := slices.IndexFunc(p.tokens, func(t token) bool { return t.kind == undecoded })
	if i < 0 {
		return place{}, false
	}
	return place{p.file, int(p.tokens[i].line)}, true
}

func (p *parser) expected(what string) { p.failf("expected %s, found %s", what, p.ahead(0)) }

// at reports whether the input goes on with the blank-separated words of phrase.
func (p *parser) at(phrase string) bool {
	for n := 0; phrase != ""; n++ {
		var w string
		if w, phrase, _ = strings.Cut(phrase, " "); !p.ahead(n).is(w) {
			return false
		}
	}
	return true
}

func (p *parser) atAny(phrases ...string) bool { return slices.ContainsFunc(phrases, p.at) }

func (p *parser) accept(phrase string) bool {
	if !p.at(phrase) {
		return false
	}
	p.pos += 1 + strings.Count(phrase, " ")
	return true
}

func (p *parser) acceptAny(phrases ...string) bool { return slices.ContainsFunc(phrases, p.accept) }

func (p *parser) expect(phrase string) {
	if !p.accept(phrase) {
		p.expected(strconv.Quote(phrase))
	}
}

func (p *parser) name() string {
	switch t := p.ahead(0); {
	case !t.isName() || t.text == "":
		p.expected("a name")
	case utf8.RuneCountInString(t.text) > maxName:
		p.failf("the name %s is longer than %d characters", t, maxName)
	}
	return p.next().text
}

// objectName names a table, an index or a type.
type objectName struct{ library, name string }

func (n objectName) String() string { return n.library + "." + n.name }

// objectName reads NAME, LIB.NAME, LIB/NAME or DATABASE.LIB.NAME.
func (p *parser) objectName() objectName {
	if trial := *p; trial.openLibrary() && trial.acceptAny(".", "/") {
		trial.accept(".") // &LIB..NAME
		p.pos = trial.pos
	}
	n := objectName{p.library, p.name()}
	for p.qualified = false; p.acceptAny(".", "/"); p.qualified = true {
		n = objectName{n.name, p.name()}
	}
	return n
}

// openLibrary reads what a job or a build tool replaces with a library's name: *LIBL,
// &LIB, ${schema}, {{lib}}, <lib> and their like. All start with a sign that no name has.
func (p *parser) openLibrary() bool {
	const longest = 8
	if p.ahead(0).kind != symbol && !p.atAny("$ {", "$ (") {
		return false
	}
	for n := 1; n <= longest; n++ {
		if t := p.ahead(n); t.kind == endOfText || t.is(".") || t.is("/") {
			p.pos += n
			return true
		}
	}
	return false
}

func (p *parser) integer() int {
	n, err := strconv.ParseInt(p.ahead(0).text, 10, 32)
	if p.ahead(0).kind != number || err != nil {
		p.expected("a whole number below 2147483648")
		return 0
	}
	p.pos++
	return int(n)
}

func (p *parser) literal() string {
	if p.ahead(1).kind == literal {
		p.acceptAny("N", "G")
	}
	if p.ahead(0).kind != literal {
		p.expected("a string in single quotes")
	}
	return p.next().text
}

// list reads "(item, item, ...)".
func (p *parser) list(item func()) {
	p.expect("(")
	for item(); p.accept(","); item() {
	}
	if !p.accept(")") {
		p.expected(`"," or ")"`)
	}
}

// skipGroup skips a group in parentheses, if one follows.
func (p *parser) skipGroup() bool {
	start := p.here()
	if !p.accept("(") {
		return false
	}
	for depth := 1; depth > 0; {
		switch t := p.next(); {
		case t.kind == endOfText:
			p.failAt(start, `the "(" here is never closed`)
			return true
		case t.is(")"):
			depth--
		case t.is("("):
			if depth++; depth > maxDepth {
				p.failf("parentheses are nested more than %d deep", maxDepth)
			}
		}
	}
	return true
}

// skipTo skips tokens and groups until one of the phrases, or the end.
func (p *parser) skipTo(phrases ...string) {
	for !p.done() && !p.atAny(phrases...) {
		if !p.skipGroup() {
			p.pos++
		}
	}
}
