package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/config"
)

// Filter is a row filter, compiled to Go.
type Filter struct {
	// Text is the filter as it was written, on one line.
	Text string
	// Reads are the statements that read its columns, and Keep the expression
	// that is true for a row that is kept.
	Reads []string
	Keep  string
}

// condition is an SQL condition as two Go expressions: one that is true when it
// is TRUE, and one when it is FALSE. Both are false when it is UNKNOWN.
type condition struct{ yes, no expression }

func (c condition) not() condition { return condition{c.no, c.yes} }

func (c condition) and(d condition) condition { return condition{c.yes.and(d.yes), c.no.or(d.no)} }

func (c condition) or(d condition) condition { return c.not().and(d.not()).not() }

// expression is Go: one term, or several that one operator joins.
type expression struct {
	terms    []string
	operator string
}

func term(text string) expression { return expression{terms: []string{text}} }

func (e expression) String() string { return strings.Join(e.terms, " "+e.operator+" ") }

func (e expression) and(f expression) expression { return e.join("&&", f) }

func (e expression) or(f expression) expression { return e.join("||", f) }

// join leaves out a term that is there already, which go vet would report.
func (e expression) join(operator string, f expression) expression {
	joined := expression{terms: slices.Clone(e.termsOf(operator)), operator: operator}
	for _, t := range f.termsOf(operator) {
		if !slices.Contains(joined.terms, t) {
			joined.terms = append(joined.terms, t)
		}
	}
	return joined
}

func (e expression) termsOf(operator string) []string {
	if len(e.terms) > 1 && e.operator != operator {
		return []string{"(" + e.String() + ")"}
	}
	return e.terms
}

const (
	maxFilterBytes = 16 << 10
	maxFilterDepth = 50
)

var (
	filterToken = regexp.MustCompile(`(?:'[^']*')+|(?:"[^"]*")+|[-+]?(?:\d+\.?\d*|\.\d+)|[\pL#$@][\pL\pN_#$@]*|<[>=]|[>!]=|\S`)

	// errRefused stands for a refusal that has been reported with its column.
	errRefused = errors.New("refused")
)

// filterParser reads this grammar:
//
//	or        = and {OR and}
//	and       = not {AND not}
//	not       = NOT not | "(" or ")" | operand test
//	test      = comparison operand | IS [NOT] NULL | [NOT] IN "(" operand {"," operand} ")"
//	          | [NOT] BETWEEN operand AND operand
type filterParser struct {
	table  *Table
	tokens []string
	depth  int
	result condition
	// used holds the columns in the order of their first use.
	used []*Column
	// tested holds those that are asked whether they are NULL.
	tested map[*Column]bool
}

// parseFilter has the filter's columns read. It gives nil if there is no filter, or it is refused.
func (t *Table) parseFilter() *filterParser {
	text := strings.TrimSpace(t.config.Filter)
	if text == "" {
		return nil
	}
	if len(text) > maxFilterBytes {
		t.refuse("", "its filter is longer than the limit of %d KiB; shorten it", maxFilterBytes>>10)
		return nil
	}
	// How a column is read depends on all its uses, so the first pass only collects them.
	p := &filterParser{table: t, tested: map[*Column]bool{}}
	for range 2 {
		p.tokens = filterToken.FindAllString(text, -1)
		var err error
		if p.result, err = p.or(); err == nil && len(p.tokens) > 0 {
			err = p.expected("AND, OR or the end")
		}
		if err != nil {
			if !errors.Is(err, errRefused) {
				t.refuse("", "its filter %v", err)
			}
			return nil
		}
	}
	return p
}

// compile needs the columns to have their places in the image.
func (p *filterParser) compile() *Filter {
	if p == nil {
		return nil
	}
	f := &Filter{Text: OneLine(p.table.config.Filter), Keep: p.result.yes.String()}
	for _, c := range p.used {
		f.Reads = append(f.Reads, p.read(c))
	}
	return f
}

// accept takes the next token if it is the given keyword or sign.
func (p *filterParser) accept(token string) bool {
	if len(p.tokens) == 0 || !strings.EqualFold(p.tokens[0], token) {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *filterParser) expect(token string) error {
	if !p.accept(token) {
		return p.expected(token)
	}
	return nil
}

func (p *filterParser) expected(what string) error {
	found := "ends"
	if len(p.tokens) > 0 {
		found = "has " + p.tokens[0]
	}
	return fmt.Errorf("%s where %s should be; write it with comparisons, IN, BETWEEN, IS NULL, AND, OR and NOT", found, what)
}

func (p *filterParser) or() (condition, error) { return p.chain("OR", p.and, condition.or) }

func (p *filterParser) and() (condition, error) { return p.chain("AND", p.not, condition.and) }

func (p *filterParser) chain(separator string, next func() (condition, error), join func(condition, condition) condition) (condition, error) {
	c, err := next()
	for err == nil && p.accept(separator) {
		var d condition
		d, err = next()
		c = join(c, d)
	}
	return c, err
}

func (p *filterParser) not() (condition, error) {
	defer func() { p.depth-- }()
	if p.depth++; p.depth > maxFilterDepth {
		return condition{}, fmt.Errorf("is nested more than %d deep; flatten it", maxFilterDepth)
	}
	switch {
	case p.accept("NOT"):
		c, err := p.not()
		return c.not(), err
	case p.accept("("):
		c, err := p.or()
		if err != nil {
			return c, err
		}
		return c, p.expect(")")
	}
	left, err := p.operand()
	if err != nil {
		return condition{}, err
	}
	return p.test(left)
}

func (p *filterParser) test(left operand) (c condition, err error) {
	against := func(operator string) (condition, error) {
		right, err := p.operand()
		if err != nil {
			return condition{}, err
		}
		return p.compare(left, operator, right)
	}
	for _, operator := range []string{"=", "<>", "!=", "<", "<=", ">", ">="} {
		if p.accept(operator) {
			return against(operator)
		}
	}
	is := p.accept("IS")
	negated := p.accept("NOT")
	switch {
	case is && left.column == nil:
		err = errors.New("asks whether a constant is NULL; name a column")
	case is:
		p.tested[left.column] = true
		valid := variable(left.column) + ".Valid"
		c, err = condition{term("!" + valid), term(valid)}, p.expect("NULL")
	case p.accept("IN"):
		if err = p.expect("("); err != nil {
			return c, err
		}
		if c, err = p.chain(",", func() (condition, error) { return against("=") }, condition.or); err == nil {
			err = p.expect(")")
		}
	case p.accept("BETWEEN"):
		if c, err = against(">="); err != nil {
			return c, err
		}
		if err = p.expect("AND"); err != nil {
			return c, err
		}
		var high condition
		high, err = against("<=")
		c = c.and(high)
	default:
		err = p.expected("a comparison")
	}
	if negated {
		c = c.not()
	}
	return c, err
}

// operand is a column, or else a literal as it was written.
type operand struct {
	column  *Column
	literal string
}

var (
	filterLiteral = regexp.MustCompile(`^(?i:'.*'|[-+]?\.?\d.*|true|false)$`)
	filterName    = regexp.MustCompile(`^(?:[\pL#$@]|".)`)
)

func (p *filterParser) operand() (operand, error) {
	// DATE '2024-01-31' is the same as the text.
	if len(p.tokens) > 1 && p.tokens[1][0] == '\'' {
		_ = p.accept("DATE") || p.accept("TIME") || p.accept("TIMESTAMP")
	}
	switch {
	case p.accept("NULL"):
		return operand{}, errors.New("compares with NULL, which is never true; use IS NULL")
	case len(p.tokens) > 0 && filterLiteral.MatchString(p.tokens[0]):
		literal := p.tokens[0]
		p.tokens = p.tokens[1:]
		return operand{literal: literal}, nil
	case len(p.tokens) == 0 || !filterName.MatchString(p.tokens[0]):
		return operand{}, p.expected("a column or a value")
	case len(p.tokens) > 1 && p.tokens[1] == "(":
		return operand{}, fmt.Errorf("calls %s, and functions are not supported; compare columns as they are", p.tokens[0])
	}
	c := p.table.column(config.Name(p.tokens[0]), "filter")
	if c == nil || !p.table.read(c) {
		return operand{}, errRefused
	}
	p.tokens = p.tokens[1:]
	if !slices.Contains(p.used, c) {
		p.used = append(p.used, c)
	}
	return operand{column: c}, nil
}
