package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/runtime/alter"
)

// Rival is a unique key whose values can pass from row to row.
type Rival struct {
	// Index is its name in MySQL.
	Index string
	// Holders and Park name its statements. Each is empty if there is none.
	Holders, Park string
	// Held are the conditions on a row that has the value which ours is about to take.
	Held []string
	// Parked takes a row out of the collision.
	Parked []Assignment
	Frees  []Free
	// Unchecked, OfKey and OfMarks are as in the runtime's shape.Rival.
	Unchecked, OfKey, OfMarks bool

	// columns are those of ours that make up the value, besides the site's.
	columns []*TargetColumn
}

// Free is the statement by which another writer's marked rows give up a value.
type Free struct {
	Statement string
	// Writer is the other's source table.
	Writer string
	Where  []string
	Parked []Assignment
}

// planRivals finds the unique keys on which two of our rows can collide.
func (t *Table) planRivals() {
	g, m := t.Target, t.Mirror
	holders, parks := 0, 0
	for i, index := range g.Unique {
		holdsKey := containsAll(g.columnsOf(index), g.Key)
		if holdsKey && (i != g.keyIndex || !g.waived) {
			continue
		}
		r := t.newRival(index)
		if r == nil {
			continue
		}
		if r.Held != nil {
			holders++
			r.Holders = numbered("holders", holders)
		}
		if r.Parked != nil {
			parks++
			r.Park = numbered("park", parks)
		}
		m.Rivals = append(m.Rivals, r)
	}
	if d := m.SoftDelete; d != nil && slices.ContainsFunc(m.Rivals, func(r *Rival) bool { return r.OfMarks }) {
		t.planUniqueMarks(d)
	}
}

// numbered leaves the first statement of a kind without a number.
func numbered(kind string, n int) string {
	if n == 1 {
		return kind
	}
	return fmt.Sprintf("%s_%d", kind, n)
}

// newRival gives nil if the key is made of the table's own columns too, whose values we do not know.
func (t *Table) newRival(index catalog.UniqueIndex) *Rival {
	g, d := t.Target, t.Mirror.SoftDelete
	direct := g.columnsOf(index)
	inputs, known := g.inputsOf(index)
	if !known {
		return nil
	}
	r := &Rival{Index: index.Name}
	liveOnly := false
	for _, c := range inputs {
		marks := t.marks(c)
		r.OfMarks = r.OfMarks || marks
		switch {
		case c == g.Site:
		case marks && (c.Value == "" || c.stamp):
			liveOnly = true
		case c.Value == "" || c.stamp:
			return nil
		case slices.Contains(direct, c):
			r.columns = append(r.columns, c)
			r.Held = append(r.Held, c.SQL+" = "+c.Value)
		default:
			// An expression may make a value of NULL.
			r.columns = append(r.columns, c)
			r.Held = append(r.Held, c.SQL+" <=> "+c.Value)
		}
	}
	if len(r.columns) == 0 {
		return nil
	}
	for _, c := range direct {
		if c.Generated && c.SQL != "" {
			r.Held = append(r.Held, c.SQL+" IS NOT NULL")
		}
	}
	switch {
	case g.deleted != nil && slices.Contains(direct, g.deleted.TargetColumn):
		// Live rows have NULL there, and never collide.
		r.Held = nil
	case liveOnly:
		r.Held = append(r.Held, "NOT ("+d.Marked+")")
	}
	r.OfKey = containsAll(g.Key, inputs)
	t.planParking(r)
	return r
}

// inputsOf gives the stored columns that decide a unique key's value. known is false if the snapshot is too old to say.
func (g *Target) inputsOf(index catalog.UniqueIndex) (inputs []*TargetColumn, known bool) {
	names := slices.Clone(index.Columns)
	for _, part := range index.Parts {
		names = append(names, alter.Names(part)...)
	}
	var seen []*TargetColumn
	for i := 0; i < len(names); i++ {
		c := g.column(names[i])
		switch {
		case c == nil, c.Generated && c.Reads == "":
			return nil, false
		case slices.Contains(seen, c):
		case c.Generated:
			names = append(names, alter.Names(c.Reads)...)
		default:
			inputs = append(inputs, c)
		}
		seen = append(seen, c)
	}
	return inputs, true
}

// marks reports whether on_delete writes a column.
func (t *Table) marks(c *TargetColumn) bool {
	rule := t.config.OnDelete
	if rule == nil {
		return false
	}
	return slices.ContainsFunc(append(sortedKeys(rule.Set), rule.Stamp), func(name string) bool { return strings.EqualFold(name, c.Name) })
}

// planParking chooses the column whose value a row gives up with the least harm.
func (t *Table) planParking(r *Rival) {
	g := t.Target
	movable := slices.DeleteFunc(slices.Clone(r.columns), func(c *TargetColumn) bool { return c.source == nil || c.source.Key > 0 || t.marks(c) })
	if len(movable) == 0 {
		return
	}
	harm := func(c *TargetColumn) int {
		refers := g.refersBy(c) || slices.ContainsFunc(t.lookups, func(l *Lookup) bool { return l.Into == c })
		switch {
		case slices.Contains(g.scoped, c):
			return 4
		case c.Nullable && !refers:
			return 0
		case c.Nullable:
			return 1
		case !refers:
			return 2
		}
		return 3
	}
	c := slices.MinFunc(movable, func(a, b *TargetColumn) int { return cmp.Compare(harm(a), harm(b)) })
	r.Parked = append([]Assignment{{c.SQL, c.farOut()}}, g.touched()...)

	// With checks off, the rules of a foreign key to the column would not run.
	referred := slices.ContainsFunc(g.linked, func(fk catalog.ForeignKey) bool {
		return strings.EqualFold(fk.Parent, g.Name) && slices.Contains(fk.ParentColumns, c.Name)
	})
	stuck := !c.Nullable && g.refersBy(c)
	r.Unchecked = stuck && !referred
	if stuck && t.Mirror.SoftDelete != nil && !r.OfMarks {
		nullable := spelled(c.TargetColumn)
		nullable.Nullable = true
		t.warn("", "a marked row cannot give up its value in the unique key %s, as %s has a foreign key and is NOT NULL, so a row that takes the value is a bad row; %s",
			r.Index, c.Name, t.modify(c, nullable))
	}
}

// refersBy reports whether a column is in a foreign key from the table.
func (g *Target) refersBy(c *TargetColumn) bool {
	return slices.ContainsFunc(g.linked, func(fk catalog.ForeignKey) bool {
		return strings.EqualFold(fk.Table, g.Name) && slices.Contains(fk.Columns, c.Name)
	})
}

// planUniqueMarks is for a table with a unique key on what on_delete writes.
func (t *Table) planUniqueMarks(d *SoftDelete) {
	g := t.Target
	// Its old values may be another row's by now, so a row loses its mark as it gets its new ones.
	if d.Revived != nil {
		for _, c := range t.Mirror.Updated {
			d.Rewritten = append(d.Rewritten, Assignment{c.SQL, c.Value})
		}
		for _, a := range d.Revived {
			if !slices.ContainsFunc(d.Rewritten, func(b Assignment) bool { return a.SQL == b.SQL }) {
				d.Rewritten = append(d.Rewritten, a)
			}
		}
	}
	if stamp := g.deleted; stamp != nil {
		d.Marks[0].Value = stamp.Now + " - :n"
		if stamp.mayTick() {
			d.Marks[0].Value = stamp.Now + " - INTERVAL :n SECOND"
		}
		d.Restamps = true
	}
}

// planFrees lets our rows take the unique values of other writers' marked rows. It comes once all writers have their mirrors.
func (t *Table) planFrees() {
	count := 0
	for _, r := range t.Mirror.Rivals {
		for _, other := range t.writers() {
			theirs := other.rivalToFree(r.Index)
			if other == t || theirs == nil || r.Held == nil {
				continue
			}
			count++
			free := Free{Statement: numbered("free", count), Writer: other.config.Name, Parked: theirs.Parked}
			if site := t.Target.Site; site != nil {
				free.Where = []string{site.SQL + " = :site"}
			}
			free.Where = slices.Concat(free.Where, r.Held, other.ownRows(), []string{other.Mirror.SoftDelete.Marked})
			r.Frees = append(r.Frees, free)
		}
	}
}

// rivalToFree gives the table's plan for a unique key if its marked rows can stay parked in that, and otherwise nil.
func (t *Table) rivalToFree(index string) *Rival {
	m := t.Mirror
	if m == nil || m.SoftDelete == nil || m.SoftDelete.MarksLive {
		return nil
	}
	for _, r := range m.Rivals {
		if r.Index == index && r.Parked != nil && !r.Unchecked && !r.OfMarks {
			return r
		}
	}
	return nil
}

// ownRows are the conditions on the rows that the table writes at any site.
func (t *Table) ownRows() (conditions []string) {
	g := t.Target
	for _, c := range g.Key {
		switch {
		case c == g.Site:
		case c.source == nil:
			conditions = append(conditions, c.SQL+" = "+c.Value)
		case c.Nullable:
			conditions = append(conditions, c.SQL+" IS NOT NULL")
		}
	}
	if g.scope != "" {
		conditions = append(conditions, "("+g.scope+")")
	}
	return conditions
}

// farOut is a value of the column's type that depends on :n, and that no real row is likely to hold.
func (c *TargetColumn) farOut() string {
	const privateUse = 0xE000
	switch m := c.parsed; {
	case c.Nullable:
		return "NULL"
	case m.valueBits() > 0:
		return fmt.Sprintf("%d - :n", uint64(1<<64-1)>>(64-m.valueBits()))
	case m.name == "decimal" && m.scale == 0:
		return strings.Repeat("9", m.size) + " - :n"
	case m.name == "decimal":
		return fmt.Sprintf("%s.%s - :n * 0.%s1", strings.Repeat("9", m.size-m.scale), strings.Repeat("9", m.scale), strings.Repeat("0", m.scale-1))
	case m.name == "float", m.name == "double":
		return ":n * -1e30"
	case m.name == "date", m.name == "datetime":
		return "DATE '1000-01-01' + INTERVAL :n DAY"
	case m.name == "timestamp":
		return "TIMESTAMP '1970-01-02 00:00:00' + INTERVAL :n SECOND"
	case m.name == "enum":
		return fmt.Sprintf("%d - :n", len(c.members())+1)
	case m.name == "time":
		return "SEC_TO_TIME(0 - :n)"
	case m.isChar() && m.size < 8 && charsetRepertoires[charset(c.Collation)] >= planeRepertoire:
		return fmt.Sprintf("CONVERT(CHAR(%d + :n USING utf16) USING %s)", privateUse, charset(c.Collation))
	case m.isChar():
		return fmt.Sprintf("LPAD(:n, %d, '~')", min(m.size, 16))
	case m.isText():
		return "LPAD(:n, 16, '~')"
	case c.isLOB():
		return "UNHEX(LPAD(HEX(:n), 32, 'F'))"
	default:
		return fmt.Sprintf("UNHEX(LPAD(HEX(:n), %d, 'F'))", 2*min(m.size, 16))
	}
}
