package ddl

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// statement is a parser that stands at a statement's start.
type statement struct {
	parser
	order int
	// anyLibrary is set while it waits for a table that it names without a library.
	anyLibrary bool
}

// runScript runs the SQL of one file. SET SCHEMA lasts to its end.
func (s *schema) runScript(file, text, library string) {
	tokens, lexErr := lex(place{file, 1}, text)
	s.subject = ""
	if len(tokens) == 0 && lexErr == nil {
		s.warnf(place{file, 1}, "the file holds no SQL statement")
	}
	for lexErr != nil && len(tokens) > 0 && !tokens[len(tokens)-1].is(";") {
		tokens = tokens[:len(tokens)-1] // the statement that it broke off in
	}
	statements, splitErr := split(file, tokens)
	if err := cmp.Or(lexErr, splitErr); err != nil {
		s.fail(file, err, "the rest of the file is left out")
	}
	current := library
	for _, tokens := range statements {
		p := parser{file: file, tokens: tokens, library: current}
		switch {
		case p.acceptAny("SET SCHEMA", "SET CURRENT SCHEMA", "SET CURRENT_SCHEMA", "SET CURRENT SQLID"):
			current = cmp.Or(p.schemaName(), library)
		case p.accept("CREATE SCHEMA"):
			s.createSchema(&p)
		default:
			s.run(s.numbered(p))
		}
		if p.err != nil {
			// The tables that follow could land in the wrong library.
			s.fail(file, p.err, "the rest of the file is left out")
			break
		}
	}
	s.runReady()
}

func (s *schema) numbered(p parser) statement {
	s.statements++
	return statement{parser: p, order: s.statements}
}

// runReady runs the statements that came before their tables, in their own order.
func (s *schema) runReady() {
	for len(s.ready) > 0 {
		ready := s.ready
		s.ready = nil
		slices.SortFunc(ready, func(a, b statement) int { return a.order - b.order })
		for _, st := range ready {
			s.run(st)
		}
	}
}

// searchLibraries stands in for the library list. A statement that names no library,
// and finds no table in the default one, is for the only table of that name.
func (s *schema) searchLibraries(library string) {
	for _, name := range slices.SortedFunc(maps.Keys(s.waiting), func(a, b objectName) int { return cmp.Compare(a.name, b.name) }) {
		if name.library != library || slices.ContainsFunc(s.waiting[name], func(st statement) bool { return !st.anyLibrary }) {
			continue
		}
		if t := s.tableNamed(name); t != nil && s.byName[name] == nil {
			s.byName[name], s.ready = t, s.waiting[name]
			delete(s.waiting, name)
			s.runReady()
			if !slices.Contains(t.names(), name) && s.byName[name] == t {
				delete(s.byName, name)
			}
		}
	}
}

// schemaName is empty for what only a connection can know.
func (p *parser) schemaName() string {
	p.accept("=")
	switch {
	case p.openLibrary(), p.acceptAny("DEFAULT", "USER", "SESSION_USER", "SYSTEM_USER", "CURRENT_USER", "CURRENT USER"):
		return ""
	case p.ahead(0).kind != literal:
		return p.name()
	}
	name := strings.TrimSpace(p.literal())
	if strings.HasPrefix(name, `"`) {
		return strings.Trim(name, `"`)
	}
	return strings.ToUpper(name)
}

// createSchema runs the statements that stand inside CREATE SCHEMA.
func (s *schema) createSchema(p *parser) {
	p.accept("AUTHORIZATION")
	library := p.name()
	starts := []string{"CREATE", "ALTER TABLE", "LABEL ON", "COMMENT ON", "GRANT"}
	for p.skipTo(starts...); !p.done(); {
		start := p.pos
		p.pos++
		p.skipTo(starts...)
		s.run(s.numbered(parser{file: p.file, tokens: p.tokens[start:p.pos], library: library}))
	}
}

// missingTable stops a statement before it has changed anything.
type missingTable struct {
	name objectName
	// at is the DDS that refers to it.
	at place
}

func (m missingTable) Error() string { return "there is no table " + m.name.String() }

// table reads a table's name. It gives nil, and ends the statement, if there is no such table.
func (s *schema) table(p *parser) *table {
	name := p.objectName()
	t := cmp.Or(s.shadowed[inFile{p.file, name}], s.byName[name])
	if p.err != nil {
		return nil
	}
	if t == nil {
		p.err, p.pos = missingTable{name: name}, len(p.tokens)
	}
	return t
}

func (s *schema) run(st statement) {
	if len(s.errs) >= maxErrors {
		return
	}
	p := st.parser
	s.subject = st.subject()
	switch {
	case p.accept("CREATE TABLE"):
		s.createTable(&p, false)
	case p.accept("CREATE OR REPLACE TABLE"):
		s.createTable(&p, true)
	case p.accept("CREATE UNIQUE"):
		s.createIndex(&p)
	case p.acceptAny("CREATE TYPE", "CREATE DISTINCT TYPE", "CREATE OR REPLACE TYPE"):
		s.types[p.objectName().name] = true
	case p.accept("ALTER TABLE"):
		s.alterTable(&p)
	case p.accept("DROP TABLE"):
		s.dropTable(&p)
	case p.accept("DROP INDEX"):
		s.dropIndex(&p)
	case p.at("RENAME INDEX"):
	case p.acceptAny("RENAME TABLE", "RENAME"):
		s.renameTable(&p)
	case p.accept("LABEL ON"):
		s.label(&p)
	case p.atCompound():
		s.runCompound(&p)
	case p.acceptAny("CREATE VIEW", "CREATE OR REPLACE VIEW"):
		s.views = append(s.views, p)
	case p.ahead(0).kind == undecoded, p.ahead(1).kind == undecoded && !verbs[p.ahead(0).text]:
		p.expected("a statement")
	case p.at("CREATE") && !p.atOtherObject():
		s.warnf(p.here(), "skipped CREATE %s, which Db2 for i does not have", p.ahead(1))
	case !verbs[p.ahead(0).text]:
		s.warnf(p.here(), "skipped text that starts with %s, which starts no SQL statement", p.ahead(0))
	}

	s.conclude(st, &p)
}

// conclude deals with what stopped a statement, if anything did. p has run it.
func (s *schema) conclude(st statement, p *parser) {
	missing, waits := p.err.(missingTable)
	if at, found := st.undecoded(); found && p.err != nil {
		p.err, waits = at.errorf("%w", errNotUTF8), false
	}
	switch {
	case p.err == nil:
	case waits:
		st.anyLibrary = !p.qualified
		s.waiting[missing.name] = append(s.waiting[missing.name], st)
	case st.at("LABEL"): // nothing depends on a label
		s.warn(Remark, fmt.Errorf("%w; the label is skipped", p.err))
	case st.atAny("CREATE TABLE", "CREATE OR REPLACE TABLE") && s.subject != "":
		s.fail(p.file, p.err, "table "+s.subject+" is left out")
	default:
		s.fail(p.file, p.err, "the statement is left out")
	}
}

// subject gives the name of the table that a statement defines or changes, or "".
func (st statement) subject() string {
	if !st.acceptAny("CREATE TABLE", "CREATE OR REPLACE TABLE", "ALTER TABLE", "LABEL ON TABLE", "RENAME TABLE") {
		return ""
	}
	st.accept("IF NOT EXISTS")
	if name := st.objectName(); st.err == nil {
		return name.name
	}
	return ""
}

// created gives the name in a CREATE TABLE.
func (st statement) created() objectName {
	st.acceptAny("CREATE TABLE", "CREATE OR REPLACE TABLE")
	st.accept("IF NOT EXISTS")
	return st.objectName()
}

var otherObjects = set(`ALIAS COLLECTION DATABASE ENCODED FUNCTION INDEX MASK PERMISSION PROCEDURE RECURSIVE
	SCHEMA SEQUENCE SYNONYM TRIGGER VARIABLE VIEW`)

func (p *parser) atOtherObject() bool {
	if p.at("CREATE OR REPLACE") {
		return otherObjects[p.ahead(3).text]
	}
	return otherObjects[p.ahead(1).text]
}

// warnOfLeftovers names what the files referred to and never defined.
func (s *schema) warnOfLeftovers() {
	type leftover struct {
		statement
		name objectName
	}
	var left []leftover
	for name, statements := range s.waiting {
		for _, st := range statements {
			if !st.atAny("LABEL", "RENAME") { // these serve views too
				left = append(left, leftover{st, name})
			}
		}
	}
	slices.SortFunc(left, func(a, b leftover) int { return a.order - b.order })
	for _, l := range left {
		s.subject = cmp.Or(l.subject(), l.name.name)
		if l.atAny("CREATE TABLE", "CREATE OR REPLACE TABLE") && s.byName[l.created()] == nil {
			s.warn(Incomplete, l.here().errorf("table %s is left out: it takes columns from %s, which no file defines", s.subject, l.name))
			continue
		}
		s.warnf(l.here(), "skipped this %s statement: no file defines table %s", l.ahead(0).text, l.name)
	}
	for _, d := range s.dropped {
		if s.byName[d.table.names()[0]] == nil {
			s.subject = d.table.Name
			s.warnf(d.at, "table %s of %s is dropped here, and so is left out", d.table, d.table.at)
		}
	}
	for _, use := range s.typeUses {
		if !s.types[use.name] {
			s.subject = use.table
			s.warnf(use.at, "column %s: %s is no built-in type and no file defines it; taken as a distinct type", use.column, use.name)
		}
	}
}
