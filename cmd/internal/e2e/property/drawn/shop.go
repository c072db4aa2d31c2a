package drawn

import (
	"hash/fnv"
	"math/rand/v2"
	"slices"
)

// shopRules is what a table of a shop project has beyond those of a plain one. Its REF is a lookup of its parent.
type shopRules struct {
	// surrogate gives the MySQL table an AUTO_INCREMENT id as its primary key.
	surrogate            bool
	qty, due, text, seen form
	derived              derivation
	deleted              deletion
	stampType            string
	// origin is the constant that keeps it apart from the other writer of its MySQL table, if there is one.
	origin string
	// scoped leaves the shop room for rows of its own.
	scoped bool

	// byKind has the lookup go by KIND as well, and hidesKind leaves MySQL no column for that.
	byKind, hidesKind bool
	// foreignKey puts one on the id.
	foreignKey bool
}

// deck deals each of a trait's choices to some hand of a pool, so that even one pool has them all.
type deck struct{ pool, hand, hands int }

func dealt[T any](d deck, trait string, choices ...T) T {
	name := fnv.New64()
	name.Write([]byte(trait))
	shuffler := rand.New(rand.NewPCG(uint64(d.pool), name.Sum64()))
	card := shuffler.Perm(d.hands)[d.hand]
	return choices[shuffler.Perm(len(choices))[card%len(choices)]]
}

// reference is a way in which the tables of a shop look each other up.
type reference int

const (
	inKey reference = iota
	inKeyWithKind
	oneWay
	ownTable
	bothWays
	anyWay
)

// meeting is a way in which tables meet.
type meeting int

const (
	apart meeting = iota
	twoWriters
	listedTwice
	listedTwiceForOneTable
)

// drawShops gives the projects of a pool that write into a shop's own tables.
func drawShops(pool int) []*project {
	var projects []*project
	for i, f := range feeds {
		d := dice{rand.New(rand.NewPCG(uint64(pool), uint64(len(feeds)+i)))}
		cards := deck{pool, i, len(feeds)}
		p := &project{feed: f, isShop: true, capture: drawCapture(d, f), code: dealt(cards, "code", shopCodes...)}
		p.tables = []*table{{name: "ONE"}, {name: "TWO"}}
		how := dealt(cards, "reference", inKey, inKeyWithKind, oneWay, ownTable, bothWays, anyWay)
		p.refer(d, how)
		for j, t := range p.tables {
			p.drawShopTable(d, t)
			t.drawRules(d, deck{pool, 2*i + j, 2 * len(feeds)})
		}
		if how == inKey || how == inKeyWithKind {
			p.tables[1].keyByReference()
		}
		p.meet(d, dealt(cards, "meeting", apart, apart, twoWriters, twoWriters, listedTwice, listedTwiceForOneTable))
		p.drawKinds(d, dealt(cards, "kinds", "", "", "", "wait", "wait", "null"))
		p.spareMarkedChildren()
		p.drawMaskedBins(d)
		p.drawShopChange(d)
		projects = append(projects, p)
	}
	return projects
}

// refer gives the tables their lookups.
func (p *project) refer(d dice, how reference) {
	p.link(d, map[reference]int{inKey: 1, inKeyWithKind: 1, oneWay: 1, ownTable: 2, bothWays: 3, anyWay: oneOf(d, 0, 4, 4)}[how])
	if one, two := p.tables[0], p.tables[1]; (how == inKey || how == inKeyWithKind) && d.percent(35) {
		// As with a product, and the variant of it that is shown first.
		one.parent = two
		one.parentColumn = "BIN"
	}
	for _, t := range p.tables {
		if t.parent == nil {
			continue
		}
		t.byKind = how == inKeyWithKind || how != inKey && d.percent(25)
		t.foreignKey = d.percent(50)
		// The first row of a circle has no id to refer to yet.
		t.nullRef = t.nullRef || t.parent == t || t.parent.parent == t
	}
}

func (p *project) isParent(t *table) bool {
	return slices.ContainsFunc(p.tables, func(child *table) bool { return child.parent == t })
}

// needsUniqueCode reports whether a lookup goes by a table's CODE alone.
func (p *project) needsUniqueCode(t *table) bool {
	return slices.ContainsFunc(p.children(t, "CODE"), func(child *table) bool { return !child.byKind })
}

func (p *project) drawShopTable(d dice, t *table) {
	m := drawMapping(d, t)
	t.amountType = oneOf(d, "NUMERIC(3, 1)", "DECIMAL(5, 2)")
	t.uniqueBin = d.percent(40) || p.children(t, "BIN") != nil
	t.nullBin = d.percent(30) && p.children(t, "BIN") == nil
	t.own = d.percent(80) || p.isParent(t)
	t.surrogate = t.own && d.percent(60) || p.isParent(t)
	t.ownColumn = t.own && d.percent(25)
	t.scoped = t.own && d.percent(20)
	t.foreignKey = t.foreignKey && t.own
	m.orNull = t.parent != nil && t.nullRef && d.percent(30)

	t.primary = []string{"CODE"}
	switch n := d.IntN(100); {
	case n < 20:
		t.primary = []string{"KIND", "CODE"}
		m.key = []string{"CODE"}
		m.filter = oneKind[0]
	case n < 55 && !p.needsUniqueCode(t):
		t.primary = []string{"KIND", "CODE"}
	}
	t.mappings = [2]mapping{m, m}
}

func (t *table) drawRules(d dice, cards deck) {
	t.qty = dealt(cards, "qty", qtyForms...)
	t.due = dealt(cards, "due", dueForms...)
	t.text = dealt(cards, "text", textForms...)
	t.seen = dealt(cards, "seen", seenForms...)
	t.derived = dealt(cards, "derived", derivations...)
	t.deleted = dealt(cards, "deleted", deletions...)
	t.stampType = dealt(cards, "stamps", stampTypes...)
	if t.text.isMasked() && t.derived.reads("TXT") {
		t.derived = derivation{}
	}
	t.uniqueBin = t.uniqueBin || t.derived.unique
	if !t.own && t.deleted.rule == "{set: {active: 0}}" {
		// A table of setup's has no default to go back to.
		t.deleted.constant = "active: 1"
	}
	t.checked = t.own && t.qty.mysql == "INT" && d.percent(50)
}

// keyByReference puts a table's lookup into its key.
func (t *table) keyByReference() {
	t.nullRef = false
	t.primary = []string{"REF", "CODE"}
	if t.byKind {
		t.primary = []string{"KIND", "REF", "CODE"}
	}
	m := t.mappings[0]
	if m.key != nil {
		m.key = nil
		m.filter = ""
	}
	m.orNull = false
	t.mappings = [2]mapping{m, m}
}

func (t *table) isKeyedByReference() bool { return slices.Contains(t.primary, "REF") }

func (p *project) meet(d dice, how meeting) {
	one, two := p.tables[0], p.tables[1]
	switch {
	case how == apart:
	case how == twoWriters && !two.isKeyedByReference():
		p.share(one, two)
	case how == listedTwiceForOneTable:
		t := oneOf(d, p.tables...)
		p.again = listAgain(d, t)
		t.origin = "first"
		p.again.origin = "again"
	default:
		p.again = listAgain(d, oneOf(d, p.tables...))
		p.again.mappings[0].target += "_again"
		p.again.mappings[1].target += "_again"
		p.again.deleted = oneOf(d, deletions[0], deletions[3])
		p.again.stampType = oneOf(d, stampTypes...)
		p.again.text.mysql = oneOf(d, "", p.again.text.mysql)
	}
}

// share has two write into one's MySQL table, which both must then fit.
func (p *project) share(one, two *table) {
	one.own = true
	one.surrogate = one.surrogate || two.surrogate
	one.uniqueBin = one.uniqueBin || two.uniqueBin
	one.nullBin = one.nullBin && two.nullBin
	one.nullRef = true
	one.foreignKey = one.parent != nil && one.foreignKey || two.foreignKey
	if one.mappings[0].key == nil && p.needsUniqueCode(two) {
		one.primary = []string{"CODE"}
	}

	like := *one
	like.name, like.parent, like.parentColumn, like.byKind = two.name, two.parent, two.parentColumn, two.byKind
	like.mappings[0].orNull = two.mappings[0].orNull
	like.mappings[1] = like.mappings[0]
	*two = like
	one.origin = "one"
	two.origin = "two"
}

// listAgain gives a second listing of a table, with another filter.
func listAgain(d dice, t *table) *table {
	again := *t
	again.first = t
	m := t.mappings[0]
	m.filter = m.otherFilter(d)
	again.mappings = [2]mapping{m, m}
	return &again
}

func (m mapping) otherFilter(d dice) string {
	if slices.Contains(oneKind, m.filter) {
		return otherThan(d, m.filter, oneKind...)
	}
	return otherThan(d, m.filter, filters...)
}

// drawKinds settles what becomes of KIND. missing is that of its lookup in the shop's own table, or empty for none.
func (p *project) drawKinds(d dice, missing string) {
	p.missingKind = missing
	for _, t := range p.listings() {
		inKey := slices.Contains(t.identity(), "KIND")
		if missing == "null" && (inKey || t.byKind) {
			p.missingKind = "wait"
		}
		alone := t.origin == "" && !p.isParent(t)
		t.hidesKind = missing == "" && t.byKind && alone && inKey == t.isKeyedByReference() && d.percent(70)
	}
}

// spareMarkedChildren leaves out the foreign keys by which a marked row would keep its parent's delete waiting.
// Generation warns of those, and their remedy is another config.
func (p *project) spareMarkedChildren() {
	for _, t := range p.listings() {
		if t.parent != nil && t.deleted.rule != "" && t.parent.deleted.rule == "" {
			t.foreignKey = false
		}
	}
}

// drawMaskedBins puts a hash into a second unique key, in a project that has no need of the clear value.
func (p *project) drawMaskedBins(d dice) {
	needsBin := func(t *table) bool { return t.parent != nil && t.parentColumn == "BIN" || t.derived.reads("BIN") }
	p.hashesBin = d.percent(40) && !slices.ContainsFunc(p.listings(), needsBin)
}

// drawShopChange changes one listing's filter, expression or rule.
func (p *project) drawShopChange(d dice) {
	t := oneOf(d, p.listings()...)
	m := &t.mappings[1]
	switch {
	case t.own && t.derived.mysql != "" && d.percent(50):
		// A table of setup's might need an ALTER.
		m.expression = 1
	case m.orNull && d.percent(50):
		m.orNull = false
	case d.percent(70):
		m.filter = m.otherFilter(d)
	default:
		m.flag = otherThan(d, m.flag, flags...)
	}
}
