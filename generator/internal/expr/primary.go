package expr

import "strings"

func (p *parser) primary() *node {
	start := p.next
	token := p.peek(0)
	switch {
	case p.accept("("):
		n := p.nested(p.or)
		p.expect(")")
		return n
	case p.sees(0, "DATE", "TIME", "TIMESTAMP") && isQuoted(p.peek(1)):
		p.take()
		n := literal(p.take())
		n.option = strings.ToUpper(token)
		return p.made(start, n)
	case p.sees(0, "NULL", "TRUE", "FALSE"):
		return literal(strings.ToUpper(p.take()))
	case isQuoted(token) || numberText.MatchString(token):
		return literal(p.take())
	case !IsName(token):
		p.expected("a column or a value")
		return literal("NULL")
	case p.seesCase():
		return p.made(start, p.nested(p.choice))
	case p.peek(1) == "(":
		return p.made(start, p.nested(p.call))
	}
	return &node{form: nameForm, word: p.take(), text: token}
}

// seesCase tells the keyword from a column of that name, by what follows.
func (p *parser) seesCase() bool {
	isColumn := p.sees(1, comparisons...) || p.sees(1, "", ")", ",", "IS", "IN", "NOT", "BETWEEN", "LIKE", "AND", "OR")
	return p.sees(0, "CASE") && !isColumn
}

func (p *parser) choice() *node {
	// In parentheses, its ANDs and ORs are not taken for those around it.
	p.words = append(p.words, "(")
	p.take()
	var subject *node
	if !p.sees(0, "WHEN") {
		subject = p.or()
	}
	args := []*node{subject}
	p.expect("WHEN")
	for more := true; more; more = p.accept("WHEN") {
		args = append(args, p.or())
		p.expect("THEN")
		args = append(args, p.or())
	}
	otherwise := literal("NULL")
	if p.accept("ELSE") {
		otherwise = p.or()
	}
	p.expect("END")
	p.words = append(p.words, ")")
	return &node{form: caseForm, args: append(args, otherwise)}
}

func (p *parser) call() *node {
	n := &node{form: callForm, word: strings.ToUpper(p.take())}
	p.take()
	switch {
	case n.word == "CAST":
		p.cast(n)
	case n.word == "TRIM":
		p.trim(n)
	case !p.sees(0, ")"):
		n.args = p.list(",", p.or)
	}
	if n.word == "SUBSTRING" && len(n.args) == 1 && p.accept("FROM") {
		n.args = append(n.args, p.or())
		if p.accept("FOR") {
			n.args = append(n.args, p.or())
		}
	}
	p.expect(")")
	return n
}

func (p *parser) cast(n *node) {
	n.form = castForm
	n.args = []*node{p.or()}
	p.expect("AS")
	if !IsName(p.peek(0)) {
		p.expected("a type")
		return
	}
	n.word = strings.ToUpper(p.take())
	if p.accept("VARYING") {
		n.word = "VAR" + n.word
	}
	if p.accept("(") {
		n.args = append(n.args, p.list(",", p.primary)...)
		p.expect(")")
	}
}

// trim reads TRIM([[side] [character] FROM] text). In args the character comes after the text.
func (p *parser) trim(n *node) {
	if sides[strings.ToUpper(p.peek(0))] != "" && (p.sees(1, "FROM") || isQuoted(p.peek(1))) {
		n.option = strings.ToUpper(p.take())
	}
	if p.accept("FROM") {
		n.args = []*node{p.or()}
		return
	}
	n.args = []*node{p.or()}
	if n.option != "" || p.sees(0, "FROM") {
		p.expect("FROM")
		n.args = []*node{p.or(), n.args[0]}
	}
}
