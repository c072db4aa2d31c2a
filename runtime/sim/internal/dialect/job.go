package dialect

import (
	"fmt"
	"hash/crc32"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
)

// User is the profile that every job runs under.
const User = "CCDSIM"

// JobNumber gives the six digits of the job of that name.
func JobNumber(job string) string { return fmt.Sprintf("%06d", crc32.ChecksumIEEE([]byte(job))%1e6) }

// transaction parses a statement of commitment control, other than COMMIT.
func (p *parser) transaction() *Statement {
	switch {
	case p.accept("BEGIN TRANSACTION", "BEGIN WORK", "BEGIN", "START TRANSACTION"):
		return &Statement{Kind: Begin}
	case p.accept("SET TRANSACTION ISOLATION LEVEL"):
		if p.accept("NO COMMIT", "NC", "NONE") {
			return &Statement{}
		}
		p.expect("READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE", "UR", "CHG", "CS", "RS", "ALL", "RR")
		p.accept(", READ WRITE")
		return &Statement{Kind: Begin}
	case p.accept("SAVEPOINT"):
		s := &Statement{Kind: Savepoint, Name: p.name()}
		for p.accept("UNIQUE", "ON ROLLBACK RETAIN CURSORS", "ON ROLLBACK RETAIN LOCKS") {
		}
		return s
	case p.accept("RELEASE SAVEPOINT", "RELEASE TO SAVEPOINT"):
		return &Statement{Kind: Release, Name: p.name()}
	}
	p.expect("ROLLBACK WORK", "ROLLBACK")
	if p.accept("TO SAVEPOINT") {
		return &Statement{Kind: Rollback, Name: p.name()}
	}
	p.accept("HOLD")
	return &Statement{Kind: Rollback}
}

// command parses what follows CALL. The only procedure is the one that runs a CL command.
func (p *parser) command() *Statement {
	if library, name := p.qualifiedName(); name != "QCMDEXC" || library != "QSYS2" && library != "QSYS" && library != "" {
		fail(-204, "42704", "procedure %s not found", name)
	}
	p.expect("(")
	text := p.convert(p.expr(), varchar, data.Cast)
	if p.accept(",") {
		// Before IBM i 7.1 the procedure took the command's length too.
		length := p.convert(p.expr(), bigint, data.Cast)
		text.sql = "substr(" + text.sql + ",1," + length.sql + ")"
	}
	p.expect(")")
	return &Statement{Kind: Command, Query: finish("SELECT "+text.sql, nil)}
}
