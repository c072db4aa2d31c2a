package dialect

import (
	"slices"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
)

// rrnDigits is the precision of a record number.
const rrnDigits = 15

// rrn parses what follows "RRN(".
func (p *parser) rrn() expr {
	library, name := p.qualifiedName()
	p.expect(")")
	for s := p.scope; s != nil; s = s.outer {
		for _, r := range s.relations {
			if r.named(library, name) && r.table != nil && r.table.View == nil && r.table.Source == "" {
				rowid := r.alias + ".rowid"
				return expr{sql: rowid, rowid: rowid, typ: bigint, notNull: !r.outerJoined}
			}
		}
	}
	panic(data.Errorf(-5001, "42703", "%s does not designate a table", name))
}

func wholeDecimal(t data.Type) bool { return t.Class() == data.Decimal && t.Scale == 0 }

// asRowid gives a record number as SQLite can find and order rows by it, and any other expression as it is.
func (e expr) asRowid() expr {
	if e.rowid == "" {
		return e
	}
	return expr{sql: e.rowid, rowid: e.rowid, typ: bigint, notNull: e.notNull}
}

// comparable is unify for the operands of a comparison. Whole decimals are brought to a
// record number, and not the number to them, which would cost a scan.
func (p *parser) comparable(operands []expr) {
	if slices.ContainsFunc(operands, func(e expr) bool { return e.rowid != "" }) {
		for i, e := range operands {
			if e.rowid == "" && wholeDecimal(e.typ) {
				e = expr{sql: "CAST(" + e.sql + " AS NUMERIC)", typ: bigint}
			}
			operands[i] = e.asRowid()
		}
	}
	p.unify(operands)
}
