package ddl

import (
	"cmp"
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
	tokens, err := lex(file, text)
	if err != nil {
		s.errs = append(s.errs, err)
		return
	}
	if len(tokens) == 0 {
		s.warnf(place{file, 1}, "the file holds no SQL statement")
	}
	statements, err := split(file, tokens)
	if err != nil {
		s.errs = append(s.errs, err)
		return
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
			s.errs = append(s.errs, p.err)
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
		if t, err := s.fileNamed(name.name, library); err == nil && s.byName[name] == nil {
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
type missingTable struct{ name objectName }

func (m missingTable) Error() string { return "there is no table " + m.name.String() }

// table reads a table's name. It gives nil, and ends the statement, if there is no such table.
func (s *schema) table(p *parser) *table {
	name := p.objectName()
	t := s.byName[name]
	if p.err != nil {
		return nil
	}
	if t == nil {
		p.err, p.pos = missingTable{name}, len(p.tokens)
	}
	return t
}

func (s *schema) run(st statement) {
	if len(s.errs) >= maxErrors {
		return
	}
	p := st.parser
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
		s.warnOfHiddenTables(&p)
	case p.at("CREATE") && !p.atOtherObject():
		s.warnf(p.here(), "skipped CREATE %s, which Db2 for i does not have", p.ahead(1))
	case !verbs[p.ahead(0).text]:
		s.warnf(p.here(), "skipped text that starts with %s, which starts no SQL statement", p.ahead(0))
	}

	missing, ok := p.err.(missingTable)
	switch {
	case ok:
		st.anyLibrary = !p.qualified
		s.waiting[missing.name] = append(s.waiting[missing.name], st)
	case p.err != nil && st.at("LABEL"): // nothing depends on a label
		s.warnings = append(s.warnings, p.err.Error()+"; the label is skipped")
	case p.err != nil:
		s.errs = append(s.errs, p.err)
	}
}

// warnOfHiddenTables names the definitions in a compound statement, where conditions decide what runs.
func (s *schema) warnOfHiddenTables(p *parser) {
	for ; !p.done(); p.pos++ {
		trial := *p
		if trial.acceptAny("CREATE TABLE", "CREATE OR REPLACE TABLE", "ALTER TABLE") && trial.objectName().library != "QTEMP" ||
			p.ahead(0).kind == literal && ourVerb.MatchString(p.ahead(0).text) {
			s.warnf(p.here(), "skipped a table's definition inside BEGIN and END; to have it read, make it a statement of its own")
		}
	}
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
		s.warnf(l.here(), "skipped this %s statement: no file defines table %s", l.ahead(0).text, l.name)
	}
	for _, d := range s.dropped {
		if s.byName[d.table.names()[0]] == nil {
			s.warnf(d.at, "table %s of %s is dropped here, and so is left out", d.table, d.table.at)
		}
	}
	for _, use := range s.typeUses {
		if !s.types[use.name] {
			s.warnf(use.at, "column %s: %s is no built-in type and no file defines it; taken as a distinct type", use.column, use.name)
		}
	}
}
