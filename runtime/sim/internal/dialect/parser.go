// Package dialect rewrites Db2 for i SQL for SQLite, in one pass over its
// tokens. It tracks the type of each expression, and knows no statement by name.
package dialect

import (
	"cmp"
	"database/sql/driver"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
)

// Options are the settings of a session that change a translation.
type Options struct {
	Comma bool // numbers are cast to text with a decimal comma
	// MappingNulls has a query give NULL, and no warning, for a value in its select list that cannot be converted.
	MappingNulls bool
	// CCSID, unless zero, is the one in which the job spells names, and CatalogCCSID the one in which it reads the catalog's.
	CCSID, CatalogCCSID int
	// Operator allows unqualified names and LIB/TABLE, and ignores Denied.
	Operator bool
	// Library overrides the catalog's default library.
	Library string
	// Job is the session's job name.
	Job string
	// Pending lists, each followed by a blank, the Undo tables that open transactions
	// use. Their tables are read as they were last committed.
	Pending string
	// SkipLocked leaves out the rows that those transactions hold.
	SkipLocked bool
	// Firing translates a CREATE TRIGGER for its Action alone.
	Firing bool
	// TempLibrary is the catalog's name for the job's QTEMP, once that holds a file.
	TempLibrary string
	// TempAliases are the aliases in QTEMP that only the session knows, as JSON.
	TempAliases string
}

// Kind is what a statement does.
type Kind int

// The kinds of statement.
const (
	Nothing Kind = iota
	Select
	Insert
	Update
	Delete
	Truncate
	Define
	SetLibrary
	Command // a CL command, which Query gives
	Begin
	Commit
	Rollback
	Savepoint
	Release
	CreateAlias
	DropAlias
	Lock // a SELECT ... FOR UPDATE, whose Query is as a Delete's
)

// Statement is a translated statement. It is shared and never changed.
type Statement struct {
	Kind Kind
	// Query gives the result of a Select or the rows of an INSERT ... SELECT. For
	// Update and Delete it gives the RRN, then the stored row (for a client's
	// Delete only if a trigger or a journal needs it), then the new values.
	Query *Query
	Table *Table
	// Targets are the columns that are assigned, and Defaults those that an Update resets.
	Targets, Defaults []int
	Rows              [][]Cell // of an INSERT ... VALUES
	NoCommit          bool     // WITH NC
	Waits             bool     // for the locks of open transactions
	Definition        Definition
	Alias             Alias
	Name              string // the library of SetLibrary; the savepoint of Savepoint, Release or Rollback
	IgnoreTriggers    bool   // of a Truncate
	Action            Action // of a trigger that is translated for firing
	Calls             []Call

	params []param
}

// Query is SQLite text and the Db2 types of its result.
type Query struct {
	// Reading is set in a Select.
	Reading Reading
	SQL     string
	Names   []string
	Types   []data.Type
	slots   []int // for each ? in SQL, its place among the bound values
}

// Cell is one value of a VALUES row: the default, a query's result, a bound value or a constant.
type Cell struct {
	Default bool
	Query   *Query
	Bound   int // a place among the bound values, if positive
	Value   data.Value
	Type    data.Type
}

type param struct {
	typ  data.Type
	mode data.Mode
}

// Bind converts the arguments to their markers' types, once and outside SQLite.
// The statement's CURRENT TIMESTAMP is the first of the bound values.
func (s *Statement) Bind(now string, args []any) ([]data.Value, error) {
	if len(args) != len(s.params) {
		return nil, data.Errorf(-313, "07001", "the statement has %d markers and %d arguments", len(s.params), len(args))
	}
	bound := append(make([]data.Value, 0, len(args)+1), now)
	for i, arg := range args {
		v, from, err := data.FromGo(arg)
		if err == nil {
			v, err = data.Convert(v, from, s.params[i].typ, s.params[i].mode)
		}
		if e, ok := err.(*data.Error); ok {
			return nil, data.Errorf(-302, e.State, "argument %d: %s", i+1, e.Message)
		}
		bound = append(bound, v)
	}
	return bound, nil
}

// Args picks the query's arguments from the statement's bound values.
func (q *Query) Args(bound []data.Value) []driver.NamedValue {
	args := make([]driver.NamedValue, len(q.slots))
	for i, slot := range q.slots {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: bound[slot]}
	}
	return args
}

// A parser reports an error by panicking with a *data.Error, which Translate recovers.
type parser struct {
	Options
	catalog    *Catalog
	src        string
	tokens     []token
	pos        int
	params     []param
	scope      *scope
	ctes       []*relation
	aliases    int
	depth      int
	calls      []Call
	querying   bool     // the statement is a query, and no other kind that holds one
	used       []string // the tables named so far
	transition *scope   // a trigger's old and new rows
}

// Translate rewrites one statement.
func Translate(c *Catalog, text string, o Options) (s *Statement, err error) {
	if o.CCSID != 0 && !o.Operator && !o.Firing {
		if text, err = asStored(text, o.CCSID); err != nil {
			return nil, err
		}
	}
	tokens, markers, err := lex(text)
	if err != nil {
		return nil, err
	}
	defer func() {
		if r := recover(); r != nil {
			e, ok := r.(*data.Error)
			if !ok {
				panic(r)
			}
			s, err = nil, e
		}
	}()
	p := &parser{Options: o, src: text, tokens: tokens, params: make([]param, markers)}
	p.catalog = &Catalog{Library: o.Own(cmp.Or(o.Library, c.Library)), Tables: c.Tables, Schemas: c.Schemas, Aliases: o.allAliases(c)}
	waits := p.meetLocks()
	s = p.statement()
	s.Waits = waits && s.Kind == Select
	if p.peek().kind != end {
		p.unexpected("the end of the statement")
	}
	for _, param := range p.params {
		if param.typ.Name == "" {
			fail(-418, "42610", "a parameter marker has no type here: write CAST(? AS type)")
		}
	}
	s.params, s.Calls = p.params, p.calls
	return s, nil
}

func fail(code int, state, format string, args ...any) {
	panic(data.Errorf(code, state, format, args...))
}

func must(v data.Value, err error) data.Value {
	if err != nil {
		panic(err)
	}
	return v
}

func (p *parser) unexpected(wanted string) {
	t := p.peek()
	found := map[tokenKind]string{end: "the end of the statement", quoted: "a string", numeral: "a number"}[t.kind]
	panic(syntaxError("expected %s, found %s", wanted, cmp.Or(found, strconv.Quote(t.text))))
}

func (p *parser) peek() token { return p.ahead(0) }

func (p *parser) ahead(n int) token { return p.tokens[min(p.pos+n, len(p.tokens)-1)] }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != end {
		p.pos++
	}
	return t
}

// skip passes one token, or all of a parenthesis.
func (p *parser) skip() {
	if t := p.next(); t.is("(") {
		p.pos = t.n + 1
	}
}

func (t token) is(text string) bool { return t.text == text && (t.kind == word || t.kind == symbol) }

// at reports whether the next tokens are the words of phrase.
func (p *parser) at(phrase string) bool {
	for i := 0; phrase != ""; i++ {
		var first string
		if first, phrase, _ = strings.Cut(phrase, " "); !p.ahead(i).is(first) {
			return false
		}
	}
	return true
}

// accept consumes the first of the phrases that comes next, and reports whether one did.
func (p *parser) accept(phrases ...string) bool { return p.choose(phrases...) != "" }

func (p *parser) choose(phrases ...string) string {
	for _, phrase := range phrases {
		if p.at(phrase) {
			p.pos += strings.Count(phrase, " ") + 1
			return phrase
		}
	}
	return ""
}

func (p *parser) expect(phrases ...string) {
	if !p.accept(phrases...) {
		p.unexpected(strings.Join(phrases, " or "))
	}
}

func (p *parser) atName() bool { return p.peek().kind == word || p.peek().kind == delimited }

func (p *parser) name() string {
	if !p.atName() || p.peek().text == "" {
		p.unexpected("a name")
	}
	return p.next().text
}

// list parses items that commas separate.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// enclosed parses a list in parentheses.
func enclosed[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := list(p, item)
	p.expect(")")
	return items
}

func (p *parser) integer() int {
	n, err := strconv.Atoi(p.peek().text)
	if err != nil || p.peek().kind != numeral {
		p.unexpected("an integer")
	}
	p.pos++
	return n
}

// qualifiedName gives an empty library where none is written.
func (p *parser) qualifiedName() (library, name string) {
	name = p.name()
	if p.at("/") && !p.Operator {
		fail(-5016, "42833", "qualified name %s/ is not valid under SQL naming", name)
	}
	if p.accept(".", "/") {
		return p.Own(name), p.name()
	}
	return "", name
}

func (p *parser) find(library, name string) *Table {
	if library == "" && p.Operator {
		return p.catalog.Search(name, p.Own(Temp))
	}
	return p.catalog.Find(library, name)
}

// slot stands for a bound value until finish, since clauses are not written in
// the order in which they are read. No other NUL reaches the SQLite text.
func slot(i int) string { return "\x00" + strconv.Itoa(i) + "\x00" }

func finish(sql string, items []item) *Query {
	q := &Query{}
	parts := strings.Split(sql, "\x00")
	for i := 1; i < len(parts); i += 2 {
		n, _ := strconv.Atoi(parts[i])
		q.slots, parts[i] = append(q.slots, n), "?"
	}
	q.SQL = strings.Join(parts, "")
	for i, it := range items {
		q.Names = append(q.Names, cmp.Or(it.name, strconv.Itoa(i+1)))
		q.Types = append(q.Types, it.typ)
	}
	return q
}

// Markers counts the statement's parameter markers.
func (s *Statement) Markers() int { return len(s.params) }
