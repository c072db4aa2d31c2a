package dialect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
)

// Call is a use of a table function. The inputs of a statement's calls are bound after its markers, in order.
type Call struct {
	Function *Table
	// Args gives a value for each parameter, and NULL for one that is left out.
	Args *Query
}

// source gives the SQLite table or subquery that holds a table's rows.
func (p *parser) source(t *Table) string {
	switch {
	case t.View != nil:
		return p.expand(t)
	case t.Source != "":
		return "(" + t.Source + ")"
	case !strings.Contains(p.Pending, t.Undo()+" "):
		return t.Storage()
	}
	columns := ""
	for i := range t.Columns {
		columns += ",c" + strconv.Itoa(i)
	}
	if p.SkipLocked {
		return fmt.Sprintf("(SELECT rowid AS rowid%s FROM %s WHERE rowid NOT IN (SELECT rrn FROM %s))", columns, t.Storage(), t.Undo())
	}
	// A locked row's first undo step is its last committed state.
	return fmt.Sprintf(`(SELECT rowid AS rowid%[1]s FROM %[2]s WHERE rowid NOT IN (SELECT rrn FROM %[3]s)
		UNION ALL SELECT rrn%[1]s FROM %[3]s AS u WHERE present AND step = (SELECT min(step) FROM %[3]s WHERE rrn = u.rrn))`, columns, t.Storage(), t.Undo())
}

// expand translates a view's query, with its owner's authority.
func (p *parser) expand(v *Table) string {
	defer p.descend()()
	tokens, _, err := lex(v.View.SQL)
	must(nil, err)
	inner := &parser{Options: p.Options, src: v.View.SQL, tokens: tokens, params: p.params, aliases: p.aliases, depth: p.depth, calls: p.calls,
		catalog: &Catalog{Library: v.View.Library, Tables: p.catalog.Tables, Aliases: p.catalog.Aliases}}
	inner.Operator = true
	q := inner.query(nil)
	p.aliases, p.calls = inner.aliases, inner.calls
	for i, c := range v.Columns {
		if i >= len(q.items) || q.items[i].class() != c.Type.Class() {
			fail(-205, "42703", "view %s no longer fits its tables: create it again", v)
		}
	}
	return q.enclosed()
}

// tableFunction parses TABLE(LIBRARY.FUNCTION(arguments)). An argument cannot name a column.
func (p *parser) tableFunction() string {
	p.expect("TABLE (")
	library, name := p.qualifiedName()
	f := p.catalog.Find(library, name)
	if f == nil || f.Parameters == nil {
		fail(-204, "42704", "function %s in %s not found", name, library)
	}
	args, outer := slices.Repeat([]expr{literal(nil, data.Type{})}, len(f.Parameters)), p.scope
	given, named := make([]bool, len(args)), false
	p.scope = nil
	p.expect("(")
	for i, more := 0, true; more; i, more = i+1, p.accept(",") {
		if p.ahead(1).is("=") && p.ahead(2).is(">") {
			parameter := p.name()
			if i, named = (&Table{Columns: f.Parameters}).Ordinal(parameter), true; i < 0 {
				fail(-20483, "4274K", "%s has no parameter %s", f, parameter)
			}
			p.pos += 2
		} else if named || i >= len(args) {
			fail(-20483, "4274K", "an argument of %s without a name follows one with a name, or is one too many", f)
		}
		if given[i] {
			fail(-20483, "4274K", "parameter %s of %s is given twice", f.Parameters[i].Name, f)
		}
		if given[i] = true; !p.accept("DEFAULT") {
			args[i] = p.convert(p.expr(), f.Parameters[i].Type, data.Cast)
			args[i] = respelled(args[i], f.Parameters[i].Name, p.CCSID, storedCCSID)
		}
	}
	p.expect(") )")
	p.scope = outer

	sql, first := f.Source, 1+len(p.params)
	for _, c := range p.calls {
		first += c.Function.Inputs
	}
	for i := range f.Inputs {
		sql = strings.ReplaceAll(sql, "@"+strconv.Itoa(i)+"@", slot(first+i))
	}
	p.calls = append(p.calls, Call{f, finish("SELECT "+join(args, bare), nil)})
	return "(" + sql + ") AS " + p.enter(f).alias
}
