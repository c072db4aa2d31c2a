package drawn

import (
	"fmt"
	"slices"
)

// The domains are small, so that changes keep meeting each other.
const (
	codes = 6
	bins  = 14
)

// slip is a value that cannot go to MySQL, and what a clerk makes of it. With no good value, the clerk deletes the row.
type slip struct{ column, bad, good string }

var (
	badDate = slip{"DUE", "313124", "10224"}
	badFlag = slip{"FLAG", "'?'", "'N'"}
	badQty  = slip{"QTY", refusedQty, "66"}
	// badAmounts are blanks, binary zeros, and digits mixed with blanks.
	badAmounts = []slip{{"AMT", "X'404040'", "1.5"}, {"AMT", "X'000000'", "1.5"}, {"AMT", "X'40F140'", "1.5"}}
)

// application draws a store's transactions. It does not look at the rows: the site refuses
// a transaction that breaks a key, and then nothing has happened.
type application struct {
	dice
	*project
	// slips is the percentage of writes that hold a bad value.
	slips int
	// calm is true if it leaves the rows that can be looked up with their ids.
	calm bool
}

func (a application) literal(n int) string { return a.code.spell(n) }

func domain(column string) int {
	if column == "BIN" {
		return bins
	}
	return codes
}

func (a application) value(t *table, column string) string {
	switch column {
	case "KIND":
		return oneOf(a.dice, "1", "2", "2", "2", "3")
	case "CODE":
		return a.literal(a.IntN(codes))
	case "BIN":
		if t.nullBin && a.percent(15) {
			return "NULL"
		}
		return a.literal(a.IntN(bins))
	case "REF":
		if t.nullRef && a.percent(45) {
			return "NULL"
		}
		return a.literal(a.IntN(domain(t.parentColumn)))
	case "QTY":
		if a.percent(8) {
			return "NULL"
		}
		return fmt.Sprint(15 + a.IntN(85))
	case "AMT":
		return fmt.Sprintf("%d.%d", a.IntN(100), a.IntN(10))
	case "TXT":
		return oneOf(a.dice, t.text.values...)
	case "SEEN":
		return oneOf(a.dice, t.seen.values...)
	case "DUE":
		if t.due.values != nil && a.percent(25) {
			return oneOf(a.dice, t.due.values...)
		}
		// It is a date whether the day or the month comes first.
		return oneOf(a.dice, "0", fmt.Sprintf("%d%02d25", 1+a.IntN(12), 1+a.IntN(12)))
	}
	return oneOf(a.dice, "'Y'", "'N'")
}

// misfits gives the values that are bad only in a shop's table.
func (p *project) misfits(t *table) []slip {
	slips := slices.Concat(t.qty.slips, t.due.slips, t.text.slips, t.seen.slips)
	// In a file, such a key may be a slip of the hand, and the source cannot say.
	if p.code.misfit != "" && p.feed != flatFile {
		slips = append(slips, slip{column: "CODE", bad: p.code.misfit})
	}
	return slips
}

func (a application) slip(t *table) slip {
	if a.isShop && a.percent(60) {
		return oneOf(a.dice, a.misfits(t)...)
	}
	// CDC's formatter writes only numbers into a record.
	if a.feed != flatFile && a.percent(40) {
		return oneOf(a.dice, badAmounts...)
	}
	return oneOf(a.dice, badDate, badFlag, badQty)
}

// row holds a literal for each column.
type row map[string]string

func (a application) row(t *table) row {
	r := row{}
	for _, column := range a.columns() {
		r[column] = a.value(t, column)
	}
	if a.percent(a.slips) {
		s := a.slip(t)
		r[s.column] = s.bad
	}
	return r
}

func (a application) insertInto(t *table, r row) string {
	var values []string
	for _, column := range a.columns() {
		values = append(values, r[column])
	}
	return fmt.Sprintf("INSERT INTO %s VALUES (%s)", t.name, list(values))
}

// insert adds a row, or a row with its parent. The parent may refer back to it.
func (a application) insert(t *table) []string {
	child := a.row(t)
	if t.parent == nil || t.nullRef && a.percent(60) || a.percent(30) {
		return []string{a.insertInto(t, child)}
	}
	parent := a.row(t.parent)
	child["REF"] = parent[t.parentColumn]
	if t.byKind {
		child["KIND"] = parent["KIND"]
	}
	switch {
	case t.parent.parent == t && a.percent(70):
		parent["REF"] = child[t.parent.parentColumn]
	case t.parent.parent == t.parent:
		parent["REF"] = parent[t.parent.parentColumn]
	}
	return a.inAnyOrder(a.insertInto(t.parent, parent), a.insertInto(t, child))
}

func (a application) inAnyOrder(statements ...string) []string {
	if a.percent(35) {
		slices.Reverse(statements)
	}
	return statements
}

// ofKind narrows a statement to the rows of one kind, now and then.
func (a application) ofKind(t *table) string {
	if len(t.primary) == 2 && a.percent(70) {
		return " AND KIND = " + a.value(t, "KIND")
	}
	return ""
}

func (a application) set(t *table, column, value string) []string {
	return []string{fmt.Sprintf("UPDATE %s SET %s = %s WHERE CODE = %s%s", t.name, column, value, a.value(t, "CODE"), a.ofKind(t))}
}

// renumber changes one value of a unique column, or swaps or shifts several. The children mostly follow.
func (a application) renumber(t *table, column string) []string {
	order := a.Perm(domain(column))
	moved := oneOf(a.dice, 1, 1, 1, 2, 2, 3)
	if moved > 1 && a.percent(60) {
		order[moved] = order[0]
	}
	var from []string
	var cases string
	for i := range moved {
		from = append(from, a.literal(order[i]))
		cases += fmt.Sprintf(" WHEN %s THEN %s", from[i], a.literal(order[i+1]))
	}
	update := func(t *table, column string) string {
		if moved == 1 {
			return fmt.Sprintf("UPDATE %s SET %s = %s WHERE %[2]s = %[4]s", t.name, column, a.literal(order[1]), from[0])
		}
		return fmt.Sprintf("UPDATE %s SET %s = CASE %[2]s%s END WHERE %[2]s IN (%[4]s)", t.name, column, cases, list(from))
	}
	statements := []string{update(t, column) + a.ofKind(t)}
	for _, child := range a.children(t, column) {
		if a.percent(85) {
			statements = append(statements, update(child, "REF"))
		}
	}
	return a.inAnyOrder(statements...)
}

// reshuffle swaps some codes and all bins in one statement, so that a row whose
// key changes also holds a value that another needs. The children follow.
func (a application) reshuffle(t *table) []string {
	var sets, statements []string
	for _, column := range []string{"CODE", "BIN"} {
		order := a.Perm(domain(column))
		if column == "CODE" {
			order = order[:oneOf(a.dice, 2, 4)]
		}
		var cases string
		for i, n := range order {
			cases += fmt.Sprintf(" WHEN %s THEN %s", a.literal(n), a.literal(order[i^1]))
		}
		set := func(column string) string { return fmt.Sprintf("%s = CASE %[1]s%s ELSE %[1]s END", column, cases) }
		sets = append(sets, set(column))
		for _, child := range a.children(t, column) {
			statements = append(statements, "UPDATE "+child.name+" SET "+set("REF"))
		}
	}
	return a.inAnyOrder(append(statements, "UPDATE "+t.name+" SET "+list(sets))...)
}

// remove deletes the rows of a code. Their children go too, or get another parent.
func (a application) remove(t *table, code string) []string {
	rows := fmt.Sprintf("FROM %s WHERE CODE = %s%s", t.name, code, a.ofKind(t))
	var statements []string
	for _, child := range slices.Concat(a.children(t, "CODE"), a.children(t, "BIN")) {
		theirs := fmt.Sprintf(" WHERE REF IN (SELECT %s %s)", child.parentColumn, rows)
		if child.parentColumn == "CODE" {
			theirs = " WHERE REF = " + code
		}
		statements = append(statements, oneOf(a.dice, "DELETE FROM "+child.name, "UPDATE "+child.name+" SET REF = "+a.value(child, "REF"))+theirs)
	}
	return a.inAnyOrder(append(statements, "DELETE "+rows)...)
}

func (a application) transaction() []string {
	t := oneOf(a.dice, a.tables...)
	if a.percent(a.slips) {
		s := a.slip(t)
		return a.set(t, s.column, s.bad)
	}
	switch n := a.IntN(100); {
	case a.isShop && a.percent(15):
		column := oneOf(a.dice, "REF", "QTY", "TXT", "TXT", "SEEN")
		return a.set(t, column, a.value(t, column))
	case t.deleted.rule != "" && a.percent(35):
		// Marked rows come about, and their keys return.
		return oneOf(a.dice, a.remove(t, a.value(t, "CODE")), a.insert(t), a.insert(t))
	case a.calm && a.isParent(t) && n >= 32:
		column := oneOf(a.dice, "REF", "REF", "AMT", "DUE", "FLAG")
		return a.set(t, column, a.value(t, column))
	case n < 32:
		return a.insert(t)
	case n < 39:
		return a.reshuffle(t)
	case n < 59:
		column := oneOf(a.dice, "KIND", "KIND", "BIN", "REF", "REF", "QTY", "QTY", "AMT", "DUE", "FLAG")
		return a.set(t, column, a.value(t, column))
	case n < 73:
		return a.renumber(t, "CODE")
	case n < 80:
		return a.renumber(t, "BIN")
	case n < 90:
		return a.remove(t, a.value(t, "CODE"))
	case n < 94:
		r := a.row(t)
		return []string{fmt.Sprintf("DELETE FROM %s WHERE CODE = %s", t.name, r["CODE"]), a.insertInto(t, r)}
	case n < 99:
		return append(a.renumber(t, oneOf(a.dice, "CODE", "BIN")), a.insert(oneOf(a.dice, a.tables...))...)
	case a.feed == trigger || a.feed == flatFile || a.feed == sqlRep:
		// These capture no clear.
		return []string{"DELETE FROM " + t.name}
	}
	return []string{"TRUNCATE TABLE " + t.name}
}
