package expr

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	maxBytes = 16 << 10
	maxDepth = 50
)

var (
	tokenText  = regexp.MustCompile(`(?:'[^']*')+|(?:"[^"]*")+|\d+\.?\d*|\.\d+|[\pL#$@][\pL\pN_#$@]*|<[>=]|[>!]=|\|\||--|\S`)
	nameText   = regexp.MustCompile(`^(?:[\pL#$@]|".)`)
	numberText = regexp.MustCompile(`^[-+]?\.?\d`)

	comparisons = []string{"=", "<>", "!=", "<", "<=", ">", ">="}
)

// IsName reports whether one of Code.Words is a name or a keyword.
func IsName(word string) bool { return nameText.MatchString(word) }

func isQuoted(token string) bool { return len(token) > 1 && token[0] == '\'' }

// node is a part of an expression.
type node struct {
	form form
	// word is a name, a literal as it was written, or an operator or a function in upper case.
	word string
	args []*node
	// option is the type before a literal, or the side of a TRIM.
	option string
	// text is the part as it was written, for messages.
	text string
}

type form uint8

const (
	nameForm form = iota
	literalForm
	operatorForm
	callForm
	// castForm has the type in word, and its sizes after the first of args.
	castForm
	// caseForm has in args the subject or nil, each WHEN and THEN, and the ELSE.
	caseForm
)

func literal(text string) *node { return &node{form: literalForm, word: text, text: text} }

// parser reads this grammar:
//
//	or      = and {OR and}
//	and     = not {AND not}
//	not     = NOT not | sum [test]
//	test    = comparison sum | IS [NOT] NULL | [NOT] IN "(" sum {"," sum} ")"
//	        | [NOT] BETWEEN sum AND sum | [NOT] LIKE sum [ESCAPE sum]
//	sum     = product {("+" | "-") product}
//	product = signed {("*" | "/" | "||" | CONCAT) signed}
//	signed  = ("+" | "-") signed | primary
//	primary = "(" or ")" | literal | case | call | name
//
// No word is reserved, since a column may be named like any.
type parser struct {
	text string
	// tokens holds where each starts and ends in text, and next is the first that has not been taken.
	tokens [][]int
	next   int
	depth  int
	// words is as in Code.
	words []string
	// err is the first fault. After it no token is left, so every rule ends.
	err error
}

func parse(text string) (*node, []string, error) {
	if len(text) > maxBytes {
		return nil, nil, fmt.Errorf("is longer than the limit of %d KiB; shorten it", maxBytes>>10)
	}
	p := &parser{text: text, tokens: tokenText.FindAllStringIndex(text, -1)}
	n := p.or()
	if p.peek(0) != "" {
		p.expected("an operator or the end")
	}
	return n, p.words, p.err
}

// peek gives a token that is yet to be taken, or is empty after the last.
func (p *parser) peek(ahead int) string {
	if p.err != nil || p.next+ahead >= len(p.tokens) {
		return ""
	}
	at := p.tokens[p.next+ahead]
	return p.text[at[0]:at[1]]
}

func (p *parser) sees(ahead int, tokens ...string) bool {
	return slices.Contains(tokens, strings.ToUpper(p.peek(ahead)))
}

func (p *parser) take() string {
	token := p.peek(0)
	p.next++
	p.words = append(p.words, token)
	return token
}

// accept takes the next token if it is one of the given keywords or signs.
func (p *parser) accept(tokens ...string) bool {
	seen := p.sees(0, tokens...)
	if seen {
		p.take()
	}
	return seen
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.expected(token)
	}
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *parser) expected(what string) {
	switch found := p.peek(0); found {
	case "":
		p.fail(fmt.Errorf("ends where %s should be; complete it", what))
	case "'", `"`:
		p.fail(fmt.Errorf("has a %s that nothing closes; close it", found))
	case "--":
		p.fail(errors.New("has an SQL comment; move it to a line of its own that starts with #"))
	default:
		p.fail(fmt.Errorf("has %s where %s should be; correct it", found, what))
	}
}

// made gives n the text from the token at start up to the last one taken.
func (p *parser) made(start int, n *node) *node {
	if p.err == nil {
		n.text = p.text[p.tokens[start][0]:p.tokens[p.next-1][1]]
	}
	return n
}

func (p *parser) operator(start int, word string, args ...*node) *node {
	return p.made(start, &node{form: operatorForm, word: word, args: args})
}

// nested reads a rule one level down.
func (p *parser) nested(rule func() *node) *node {
	p.depth++
	if p.depth > maxDepth {
		p.fail(fmt.Errorf("is nested more than %d deep; flatten it", maxDepth))
	}
	n := rule()
	p.depth--
	return n
}

func (p *parser) list(separator string, item func() *node) []*node {
	items := []*node{item()}
	for p.accept(separator) {
		items = append(items, item())
	}
	return items
}

func (p *parser) chain(word string, term func() *node) *node {
	start := p.next
	terms := p.list(word, term)
	if len(terms) == 1 {
		return terms[0]
	}
	return p.operator(start, word, terms...)
}

func (p *parser) or() *node { return p.chain("OR", p.and) }

func (p *parser) and() *node { return p.chain("AND", p.not) }

func (p *parser) not() *node {
	start := p.next
	if p.accept("NOT") {
		return p.operator(start, "NOT", p.nested(p.not))
	}
	left := p.sum()
	if p.sees(0, comparisons...) {
		word := strings.Replace(p.take(), "!=", "<>", 1)
		return p.operator(start, word, left, p.sum())
	}
	if !p.sees(0, "IS", "NOT", "IN", "BETWEEN", "LIKE") {
		return left
	}
	is := p.accept("IS")
	negated := p.accept("NOT")
	word, args := p.test(is)
	n := p.operator(start, word, append([]*node{left}, args...)...)
	if negated {
		return p.operator(start, "NOT", n)
	}
	return n
}

func (p *parser) test(is bool) (word string, args []*node) {
	switch {
	case is:
		p.expect("NULL")
		return "IS NULL", nil
	case p.accept("IN"):
		p.expect("(")
		args = p.list(",", p.sum)
		p.expect(")")
		return "IN", args
	case p.accept("BETWEEN"):
		low := p.sum()
		p.expect("AND")
		return "BETWEEN", []*node{low, p.sum()}
	case p.accept("LIKE"):
		args = append(args, p.sum())
		if p.accept("ESCAPE") {
			args = append(args, p.sum())
		}
		return "LIKE", args
	}
	p.expected("IN, BETWEEN or LIKE")
	return "", nil
}

func (p *parser) fromLeft(operand func() *node, words ...string) *node {
	start := p.next
	n := operand()
	for p.sees(0, words...) {
		word := strings.Replace(strings.ToUpper(p.take()), "CONCAT", "||", 1)
		n = p.operator(start, word, n, operand())
	}
	return n
}

func (p *parser) sum() *node { return p.fromLeft(p.product, "+", "-") }

func (p *parser) product() *node { return p.fromLeft(p.signed, "*", "/", "||", "CONCAT") }

func (p *parser) signed() *node {
	start := p.next
	if !p.sees(0, "+", "-") {
		return p.primary()
	}
	sign := p.take()
	if !numberText.MatchString(p.peek(0)) {
		return p.operator(start, sign, p.nested(p.signed))
	}
	number := sign + p.take()
	p.words = append(p.words[:len(p.words)-2], number)
	return literal(number)
}
