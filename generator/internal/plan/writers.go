package plan

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/collation"
)

// Several tables may write one MySQL table. Every statement that finds rows holds its writer's site, its
// key's constants and its scope, so any two writers must differ in those. Each pair is settled by itself.

// Neighbour is as in the runtime. It leaves to deploy.yaml the check that only a site's id can pass.
type Neighbour struct {
	Table, Column string
	Group         string
	BySite        bool
	Constant      string
}

func (t *Table) writers() []*Table { return t.planner.writers[strings.ToLower(t.config.Target)] }

// addWriter notes the MySQL table of t's leading shape. Only mirrors can share one:
// a flow, an export and a history's numbering each take a whole table for one source's.
func (p *planner) addWriter(t *Table) {
	name := strings.ToLower(t.config.Target)
	first := p.replicated[name]
	switch {
	case first == nil:
		p.replicated[name] = t
	case first.config.Shape != "mirror" || t.config.Shape != "mirror":
		t.refuse("", "its MySQL table %s is also the target of %s on line %d, and a history or staging table has one writer; give one of them another target",
			t.config.Target, first.config.Name, first.config.Line)
		return
	}
	p.writers[name] = append(p.writers[name], t)
}

// keepApart settles the table with each earlier writer of its MySQL table.
func (t *Table) keepApart() {
	writers := t.writers()
	// A refusal has been made of any that has no key.
	planned := func(w *Table) bool { return w.Target != nil && w.Target.Key != nil }
	// So has of a table that setup was to make, and that has no layout.
	if !slices.Contains(writers, t) || !planned(t) || t.planner.existing[strings.ToLower(t.Target.Name)] == nil {
		return
	}
	for _, other := range writers[:slices.Index(writers, t)] {
		if !planned(other) {
			continue
		}
		by := t.partByValue(other)
		if by == nil {
			by = t.partByScope(other)
		}
		if by == nil {
			t.refuseMingled(other)
			return
		}
		if t.first == other.first {
			t.checkHandOver(other, by)
		}
	}
}

// partByValue looks for a column to which each of two writers gives one value, and another than the other's.
// It gives that column's name, or nil.
func (t *Table) partByValue(other *Table) []string {
	var found *TargetColumn
	best := 0
	for _, ours := range t.Target.fixedValues() {
		theirs := other.Target.column(ours.Name)
		if !slices.Contains(other.Target.fixedValues(), theirs) || !t.Target.findsBy(ours) || !other.Target.findsBy(theirs) || !t.canDiffer(other, ours, theirs) {
			continue
		}
		// A column of the key costs no narrower scope, and two constants leave the sites' ids free.
		rank := 1
		if slices.Contains(t.Target.Key, ours) {
			rank += 2
		}
		if ours != t.Target.Site && theirs != other.Target.Site {
			rank++
		}
		if rank > best {
			found, best = ours, rank
		}
	}
	if found == nil {
		return nil
	}
	for _, pair := range [][2]*Table{{t, other}, {other, t}} {
		w, neighbour := pair[0], pair[1]
		c := w.Target.column(found.Name)
		if !slices.Contains(w.Target.Key, c) {
			w.Target.narrow(c.SQL + " = " + c.Value)
		}
		if c == w.Target.Site {
			w.addNeighbour(neighbour)
		}
	}
	return []string{found.Name}
}

// fixedValues gives the site column and the constants.
func (g *Target) fixedValues() []*TargetColumn {
	if g.Site == nil {
		return g.Constants
	}
	return append([]*TargetColumn{g.Site}, g.Constants...)
}

// findsBy reports whether the table's statements go by a column, as one of the key or of the scope.
func (g *Target) findsBy(c *TargetColumn) bool {
	return slices.Contains(g.Key, c) || slices.Contains(g.scoped, c)
}

// canDiffer reports whether two writers' values of a column differ, or deploy.yaml can see to it.
func (t *Table) canDiffer(other *Table, ours, theirs *TargetColumn) bool {
	oursIsSite, theirsIsSite := ours == t.Target.Site, theirs == other.Target.Site
	if oursIsSite || theirsIsSite {
		return t.Group != other.Group
	}
	return t.constant(ours) != other.constant(theirs)
}

// constant gives the table's constant for a column, in the one spelling that equal values share.
func (t *Table) constant(c *TargetColumn) string {
	text := t.constantText(c)
	if c.parsed.valueBits() <= 0 && c.parsed.name != "decimal" {
		return collation.Fold(text)
	}
	text = cmp.Or(truthValues[strings.ToLower(text)], text)
	if parts := decimalText.FindStringSubmatch(text); parts != nil {
		number, _ := new(big.Rat).SetString(parts[1] + parts[2] + "." + parts[3] + "0") // these are digits
		return number.RatString()
	}
	return text
}

func (t *Table) constantText(c *TargetColumn) string {
	for _, name := range sortedKeys(t.config.Constants) {
		if strings.EqualFold(name, c.Name) {
			return t.config.Constants[name]
		}
	}
	return ""
}

func (t *Table) addNeighbour(other *Table) {
	site := t.Target.Site
	n := Neighbour{Table: t.Target.Name, Column: site.Name, Group: other.Group.Name}
	theirs := other.Target.column(site.Name)
	switch {
	case theirs == other.Target.Site:
		n.BySite = true
	case site.parsed.valueBits() > 0:
		n.Constant = other.constant(theirs)
	default:
		n.Constant = other.constantText(theirs)
	}
	// One table is enough to name in a refusal.
	isKnown := func(o Neighbour) bool { return o.Group == n.Group && o.BySite == n.BySite && o.Constant == n.Constant }
	if !slices.ContainsFunc(t.Group.Neighbours, isKnown) {
		t.Group.Neighbours = append(t.Group.Neighbours, n)
	}
}

// partByScope takes what each of two scopes covers out of the other, if they test a mapped column in
// different ways. A new row that meets both is then outside its writer's scope, which makes it a bad row.
// It gives the names of the columns that both test, or nil.
func (t *Table) partByScope(other *Table) (by []string) {
	if slices.Equal(scopeWords(t.config.Scope), scopeWords(other.config.Scope)) {
		return nil
	}
	for _, ours := range t.Target.scoped {
		theirs := other.Target.column(ours.Name)
		mapped := ours.source != nil || theirs != nil && theirs.source != nil
		if mapped && slices.Contains(other.Target.scoped, theirs) && t.keepsInScope(ours) && other.keepsInScope(theirs) {
			by = append(by, ours.Name)
		}
	}
	if by != nil {
		t.Target.narrow("(" + other.Target.givenScope + ") IS NOT TRUE")
		other.Target.narrow("(" + t.Target.givenScope + ") IS NOT TRUE")
	}
	return by
}

// keepsInScope is false if an update of the column can carry a row into another scope, with no filter to delete it first.
func (t *Table) keepsInScope(c *TargetColumn) bool {
	return c.source == nil || c.source.Key > 0 || t.Filter != nil
}

// narrow adds a condition to the scope, unless that says the same.
func (g *Target) narrow(condition string) {
	same := slices.Equal(scopeWords(g.givenScope), scopeWords(condition))
	if same || slices.Contains(g.narrowed, condition) {
		return
	}
	g.narrowed = append(g.narrowed, condition)
	g.scope = "(" + g.givenScope + ") AND " + strings.Join(g.narrowed, " AND ")
}

func (t *Table) refuseMingled(other *Table) {
	remedy := "give each another value of one column under constants, and put that column in the table's unique key or in a scope of each, such as scope: source = 'erp'"
	if t.planner.laidOut[strings.ToLower(t.Target.Name)] {
		remedy = "give each another value of one column under constants"
	}
	if site := cmp.Or(t.Target.Site, other.Target.Site); site != nil && t.Group != other.Group {
		remedy = fmt.Sprintf("give both groups the site_column %s, or give the other a constant in that column", site.Name)
	}
	t.refuse("", "its MySQL table %s is also the target of %s on line %d, and nothing keeps their rows apart; %s, or give one of them another target",
		t.Target.Name, other.config.Name, other.config.Line, remedy)
}

// checkHandOver refuses a unique key on which two listings of one source would collide. Each is written
// whole in its turn, so a row that moves from one to the other may arrive before it has left.
func (t *Table) checkHandOver(other *Table, by []string) {
	g := t.Target
	for _, index := range g.Unique {
		columns := g.columnsOf(index)
		parts := slices.ContainsFunc(columns, func(c *TargetColumn) bool { return slices.Contains(by, c.Name) })
		writtenByBoth := !slices.ContainsFunc(columns, func(c *TargetColumn) bool {
			theirs := other.Target.column(c.Name)
			return c.Value == "" || theirs == nil || theirs.Value == ""
		})
		if !parts && writtenByBoth {
			t.refuse("", "is also listed on line %d for MySQL's %s, whose unique key %s lacks %s, so the two can collide on one source row; %s",
				other.config.Line, g.Name, index.Name, by[0], t.extend(index, []*TargetColumn{g.column(by[0])}))
		}
	}
}
