package plan

import (
	"slices"
	"strings"
)

// Mirror is the plan of keeping a MySQL table equal to its source.
type Mirror struct {
	// SourceOrder picks the strategy, and Reason says why.
	SourceOrder bool
	Reason      string
	Scoped      bool
	// Ours are the conditions that keep a statement to our rows: the site, the
	// key's constants and the scope.
	Ours []string
	// Swept are the further conditions on the rows that are counted and swept.
	Swept []string
	// Spares is as in the runtime's shape.Mirror.
	Spares bool
	// Order is the key in the order of MySQL's index.
	Order []*Column
	// Lookups are in the order in which they run, and SoftDelete is nil if rows are deleted.
	Lookups    []*Lookup
	SoftDelete *SoftDelete

	// Guard is the column whose assignment fails an upsert that lands on
	// another key's row. It is nil if there is no upsert.
	Guard *TargetColumn
	// OwnID is the AUTO_INCREMENT primary key by which an upsert finds its rows, or nil if it goes by our key.
	OwnID *TargetColumn
	// Upserted are the other columns that an upsert assigns, and Updated those that an UPDATE does.
	Upserted, Updated []*TargetColumn
	// Still are the assignments by which both keep ON UPDATE from changing a column.
	Still []Assignment
	// Loads is true if new rows may go by LOAD DATA, which is given bytes that it does not convert.
	Loads bool
	// Rekeys is true if many keys can be changed by one statement.
	Rekeys bool
	// Merged are the columns that a merge assigns. It is empty if rows cannot go by way of a temporary table.
	Merged []*TargetColumn
	// Rivals are the unique keys on which two rows can collide.
	Rivals []*Rival
	// Codes are what lookups find its rows by.
	Codes []*LookupCode
	// Finders are what a person may find a row by.
	Finders []*Finder
	// Unlinked takes a row out of a circle, before it is deleted.
	Unlinked []Assignment
	// UniqueAtSource is true if the source keeps each of the Rivals too.
	UniqueAtSource bool

	// Parents, Children, Guards, Carries and Lingers are as in the runtime's shape.Mirror.
	Parents, Children, Guards []KeyCheck
	Carries, Lingers          bool
}

// Assignment is one item of an UPDATE's SET.
type Assignment struct {
	SQL, Value string
}

// Steps spells out "the key is greater", which both servers answer from the index.
func (m *Mirror) Steps() []Step { return steps(m.Order) }

func (t *Table) planMirror() {
	g := t.Target
	m := &Mirror{Scoped: g.scope != ""}
	t.Mirror = m
	if g.Key == nil {
		return
	}
	for _, c := range g.Key {
		if c.source != nil {
			m.Order = append(m.Order, c.source)
		} else {
			m.Ours = append(m.Ours, c.SQL+" = "+c.Value)
		}
	}
	if m.Scoped {
		m.Ours = append(m.Ours, "("+g.scope+")")
	}

	t.planShopRules()
	t.planFinders()

	t.chooseStrategy()
	plain := m.OwnID == nil && !g.InUTC() && m.Lookups == nil && m.SoftDelete == nil
	m.Loads = m.Guard != nil && plain && !slices.ContainsFunc(g.Columns, func(c *TargetColumn) bool {
		return c.stamp || c.source != nil && c.Collation != "" && charset(c.Collation) != "utf8mb4"
	})
	merges := m.Loads && g.fitsInMemory()
	for _, c := range g.Columns {
		assigned := !c.stamp && (!slices.Contains(g.Key, c) || c.mayTick())
		if assigned && c != m.Guard {
			m.Upserted = append(m.Upserted, c)
		}
		if assigned && merges {
			m.Merged = append(m.Merged, c)
		}
		if assigned || c.source != nil {
			m.Updated = append(m.Updated, c)
		}
	}
	// The statement runs in the session's time zone, and names its index: only PRIMARY cannot be renamed.
	byPrimary := g.Unique[g.keyIndex].Name == "PRIMARY"
	// No trigger or other key may see a row with its new key and its old values.
	inTwoSteps := !m.SourceOrder || m.Loads && len(g.Unique) == 1 && len(g.ForeignKeys) == 0
	// The keys of a list come in the session's collation.
	m.Rekeys = inTwoSteps && !g.InUTC() && byPrimary && !slices.ContainsFunc(m.Order, func(c *Column) bool {
		return c.Target.Collation != "" && c.Target.Collation != exactCollation
	})
	m.Carries = true
	if m.SourceOrder {
		t.planRivals()
		t.planForeignKeys()
		t.planUnlinking()
		m.UniqueAtSource = t.uniqueAtSource()
	}

	var kept []*TargetColumn
	for _, c := range g.Own {
		if !c.Generated {
			kept = append(kept, c)
		}
	}
	if a := t.LiveAudit; a != nil && a.ByTimestamp && len(kept) > 0 {
		t.warn("", "without a sequence in its change table, the own columns of MySQL's %s (%s) may not follow a key change; %s/ccd_setup.sql adds one",
			g.Name, list(namesOf(kept)), t.Package)
	}
}

func (t *Table) planShopRules() {
	g, m := t.Target, t.Mirror
	m.Lookups = t.lookups
	if c := g.born; c != nil && c.ticks() {
		m.Still = []Assignment{{c.SQL, c.SQL}}
	}
	if m.SoftDelete = t.planSoftDelete(); m.SoftDelete != nil {
		m.Swept = append(m.Swept, "NOT ("+m.SoftDelete.Marked+")")
	}
}

// KeyLookups gives the lookups whose ids are in the key.
func (m *Mirror) KeyLookups() []*Lookup {
	return slices.DeleteFunc(slices.Clone(m.Lookups), func(l *Lookup) bool { return !l.InKey() })
}

// Present are the conditions on the rows that stand for rows of the source.
func (m *Mirror) Present() []string { return slices.Concat(m.Ours, m.Swept) }

// mayTick reports whether the column can have ON UPDATE CURRENT_TIMESTAMP. That
// would change a key, unless every statement that updates the row assigns it.
func (c *TargetColumn) mayTick() bool {
	return c.parsed.name == "datetime" || c.parsed.name == "timestamp"
}

// maxMergedBytes is the widest row of which the runtime's 10,000 fit its 32 MB.
const maxMergedBytes = 3000

// fitsInMemory reports whether a MEMORY table, whose rows have a fixed width, can hold a merge's rows.
func (g *Target) fitsInMemory() bool {
	width := 0
	for _, c := range g.Columns {
		if c.isLOB() {
			return false
		}
		width += c.rowBytes()
	}
	return width <= maxMergedBytes
}

func (t *Table) chooseStrategy() {
	g, m := t.Target, t.Mirror
	var has []string
	note := func(what string, names []string) {
		if len(names) > 0 {
			has = append(has, what+" ("+list(names)+")")
		}
	}
	var unique, foreign []string
	for i, index := range g.Unique {
		if i != g.keyIndex {
			unique = append(unique, index.Name)
		}
	}
	for _, fk := range g.ForeignKeys {
		foreign = append(foreign, fk.Name)
	}
	note("columns of its own", namesOf(g.Own))
	note("other unique keys", unique)
	note("foreign keys", foreign)
	note("triggers", g.Triggers)
	note("lookups", g.LooksUp)
	note("stamps", namesOf(slices.DeleteFunc(slices.Clone(g.Columns), func(c *TargetColumn) bool { return !c.stamp })))
	if m.SoftDelete != nil {
		has = append(has, "deleted rows that it keeps")
	}
	if m.Scoped {
		has = append(has, "rows outside the scope")
	}
	if g.waived {
		has = append(has, "a waived collation")
	}

	// The guard works by writing NULL, which an AUTO_INCREMENT column would take.
	candidates := slices.Concat(g.Key, g.Columns)
	if i := slices.IndexFunc(candidates, func(c *TargetColumn) bool { return c != g.Site && !c.Nullable && !c.AutoIncrement && !c.stamp }); i >= 0 {
		m.Guard = candidates[i]
	} else {
		has = append(has, "no NOT NULL column to guard an upsert with")
	}

	m.Reason = "has one unique key and nothing of its own"
	if m.SourceOrder = len(has) > 0; !m.SourceOrder {
		return
	}
	m.Reason = "has " + strings.Join(has, "; ")
	// An upsert stands for an UPDATE only if it meets our key first, fires no
	// insert trigger, needs no WHERE and uses up no AUTO_INCREMENT value.
	counts := slices.ContainsFunc(slices.Concat(g.Columns, g.Own), func(c *TargetColumn) bool { return c.AutoIncrement })
	switch id := g.ownID(); {
	case len(g.Triggers) > 0:
		m.Guard = nil
	case id != nil && m.Guard != nil:
		// A row's own id meets all but the second.
		m.OwnID = id
	case g.Unique[g.keyIndex].Name != "PRIMARY" || m.Scoped || g.waived || counts:
		m.Guard = nil
	}
}

// ownID gives the primary key, if that is one column whose values MySQL gives.
func (g *Target) ownID() *TargetColumn {
	primary := g.columnsOf(g.Unique[0])
	if g.Unique[0].Name != "PRIMARY" || len(primary) > 1 || !primary[0].AutoIncrement || primary[0].Value != "" {
		return nil
	}
	return primary[0]
}
