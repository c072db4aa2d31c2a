package ddl

import "strings"

func set(words string) map[string]bool {
	m := map[string]bool{}
	for w := range strings.FieldsSeq(words) {
		m[w] = true
	}
	return m
}

// verbs start statements. Anything else there is likely a slip, and gets a warning.
var verbs = set(`ALTER BEGIN CALL COMMENT COMMIT CONNECT CREATE DECLARE DELETE DISCONNECT DROP ELSE ELSEIF END
	EXECUTE GRANT INCLUDE INSERT LABEL LOCK MERGE REFRESH RELEASE RENAME REVOKE ROLLBACK SAVEPOINT SELECT SET
	SIGNAL STOP TAG TRANSFER TRUNCATE UPDATE VALUES WITH`)

// split cuts tokens into statements, of which a compound statement is one. It
// leaves out routines: the DDL in their bodies runs only when they are called.
// With an error, it gives the statements before it.
func split(file string, tokens []token) ([][]token, error) {
	var statements [][]token
	for len(tokens) > 0 {
		p := &parser{file: file, tokens: tokens}
		if p.accept(";") {
			tokens = tokens[1:]
			continue
		}
		switch {
		case p.atRoutine():
			p.skipRoutine()
		case p.atCompound():
			if p.skipRoutine(); p.err == nil {
				statements = append(statements, tokens[:p.pos])
			}
		default:
			p.skipStatement()
			statements = append(statements, withoutTerminator(tokens[:p.pos]))
		}
		if p.err != nil {
			return statements, p.err
		}
		tokens = tokens[p.pos:]
	}
	return statements, nil
}

// withoutTerminator drops what other tools end a statement with.
func withoutTerminator(tokens []token) []token {
	last := tokens[len(tokens)-1]
	if len(tokens) > 1 && (last.is("/") || last.is("@") || last.is("!") || last.is("GO") && last.first) {
		return tokens[:len(tokens)-1]
	}
	return tokens
}

func (p *parser) atCompound() bool {
	return p.at("BEGIN") || p.ahead(1).is(":") && p.ahead(2).is("BEGIN")
}

func (p *parser) atRoutine() bool {
	return p.atAny("CREATE TRIGGER", "CREATE PROCEDURE", "CREATE FUNCTION",
		"CREATE OR REPLACE TRIGGER", "CREATE OR REPLACE PROCEDURE", "CREATE OR REPLACE FUNCTION",
		"ALTER PROCEDURE", "ALTER FUNCTION", "ALTER SPECIFIC", "DECLARE PROCEDURE")
}

// atNextStatement sees a statement of ours after a forgotten semicolon, which
// would otherwise be skipped with the statement before it.
func (p *parser) atNextStatement() bool {
	return p.pos > 0 && p.ahead(0).first && (p.atAny("CREATE TABLE", "CREATE OR REPLACE", "CREATE UNIQUE", "CREATE INDEX",
		"CREATE VIEW", "CREATE TRIGGER", "CREATE PROCEDURE", "CREATE FUNCTION", "ALTER TABLE", "DROP TABLE", "LABEL ON",
		"SET SCHEMA", "SET CURRENT SCHEMA", "COMMENT ON", "INSERT INTO", "RENAME TABLE"))
}

func (p *parser) skipStatement() {
	// The statements inside CREATE SCHEMA belong to it.
	inSchema := p.at("CREATE SCHEMA")
	for !p.done() && !p.at(";") && (inSchema || !p.atNextStatement()) {
		p.pos++
	}
}

func (p *parser) skipRoutine() {
	start, depth := p.here(), 0
	for !p.done() && (depth > 0 || !p.at(";")) {
		switch {
		case p.accept("."):
			p.next() // N.END is a column
		case p.acceptAny("END IF", "END WHILE", "END LOOP", "END REPEAT"):
		case p.at("END FOR") && (p.ahead(2).is(";") || p.ahead(3).is(";") && !p.ahead(2).is("UPDATE")):
			p.pos += 2
		case p.acceptAny("END CASE", "END"):
			if depth--; depth == 0 && p.atNextStatement() {
				return
			}
		case p.acceptAny("BEGIN", "CASE"):
			if depth++; depth > maxDepth {
				p.failf("blocks are nested more than %d deep", maxDepth)
			}
		default:
			p.pos++
		}
	}
	if depth > 0 && p.err == nil {
		p.err = start.errorf("a BEGIN or CASE in the statement that starts here has no END")
	}
}
