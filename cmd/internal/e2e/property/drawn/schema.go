package drawn

import (
	"math/rand/v2"
	"slices"
)

// feed is a form of capture. A pool has a plain project and a shop of each.
type feed string

const (
	sequenced feed = "liveaudit"
	timestamp feed = "liveaudit without a sequence"
	trigger   feed = "trigger"
	journal   feed = "journal"
	sqlRep    feed = "sqlrep"
	flatFile  feed = "flatfile"
)

var feeds = []feed{sequenced, timestamp, trigger, journal, sqlRep, flatFile}

// project is a source schema, the shop's MySQL tables, and two configs.
type project struct {
	feed feed
	// capture is the group's setting in ccdgen.yaml.
	capture string
	code    codeForm
	tables  []*table

	// isShop is true if it has the rules for a shop's own tables, and false if it is plain.
	isShop bool
	// again is the second listing of one of the tables, or nil.
	again *table
	// missingKind is empty unless KIND is looked up in a table of the shop's. It is then that lookup's "missing".
	missingKind string
	// hashesBin masks BIN.
	hashesBin bool
}

// listings gives the entries of ccdgen.yaml.
func (p *project) listings() []*table {
	if p.again == nil {
		return p.tables
	}
	return append(slices.Clone(p.tables), p.again)
}

// table has the columns KIND, CODE, BIN, REF, QTY, AMT, DUE and FLAG, and in a shop TXT and SEEN.
type table struct {
	name string
	// primary is the source's primary key. Without one, only the application keeps the key unique.
	primary []string
	// uniqueBin makes BIN a second unique key on both sides.
	uniqueBin bool
	nullBin   bool
	// amountType is that of AMT, which is zoned or packed.
	amountType string
	// own is true if the shop made the MySQL table, and false if setup does.
	own bool
	// ownColumn gives the shop's table a column that is not replicated, and checked a CHECK that refuses one QTY.
	ownColumn, checked bool
	// parent is the table to which REF refers, by a foreign key in MySQL or a lookup of its parentColumn.
	parent       *table
	parentColumn string
	nullRef      bool
	// mappings holds the table's config before and after the change in mid-history.
	mappings [2]mapping

	// first is nil, except in a second listing.
	first *table
	shopRules
}

// job gives the name by which status and verify know a listing.
func (t *table) job() string {
	if t.first != nil {
		return lower(t.name) + "_again"
	}
	return lower(t.name)
}

// mapping is a table's entry in ccdgen.yaml.
type mapping struct {
	target string
	// key is empty for the source's primary key.
	key    []string
	filter string
	// blank, date and flag are the rules of AMT, DUE and FLAG.
	blank, date, flag string
	// expression picks one of the derivation's, and orNull is the lookup's "missing: null".
	expression int
	orNull     bool
}

// dice makes every choice of a project or a history.
type dice struct{ *rand.Rand }

func (d dice) percent(n int) bool { return d.IntN(100) < n }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func otherThan(d dice, present string, choices ...string) string {
	return oneOf(d, slices.DeleteFunc(slices.Clone(choices), func(c string) bool { return c == present })...)
}

var (
	filters = []string{"", "", "QTY > 30", "KIND <> 3", "KIND IN (1, 2) AND QTY IS NOT NULL"}
	// oneKind holds the filters inside which CODE is unique, though the source's key is KIND and CODE.
	oneKind = []string{"KIND = 2", "KIND = 1"}
	blanks  = []string{"", "zero", "null"}
	dates   = []string{"MMDDYY", "DDMMYY"}
	flags   = []string{"Y/N", "N/Y"}
)

// drawPool gives the projects of a pool: a plain one for each feed, and then a shop for each.
func drawPool(pool int) []*project { return slices.Concat(drawPlain(pool), drawShops(pool)) }

// drawPlain gives the plain projects. What a small pool must not leave to chance
// goes round with the feeds, so that each pair of the two comes up in some pool.
func drawPlain(pool int) []*project {
	var projects []*project
	for i, f := range feeds {
		d := dice{rand.New(rand.NewPCG(uint64(pool), uint64(i)))}
		p := &project{feed: f, capture: drawCapture(d, f), code: plainCode(oneOf(d, "INTEGER", "CHAR(3)", "VARCHAR(3)", "DECIMAL(3, 0)"))}
		p.tables = []*table{{name: "ONE"}, {name: "TWO"}}
		p.link(d, i+pool)
		for _, t := range p.tables {
			p.drawTable(d, t)
		}
		p.drawChange(d, i+pool+pool/len(feeds))
		projects = append(projects, p)
	}
	return projects
}

func drawCapture(d dice, f feed) string {
	switch f {
	case sequenced:
		return "{kind: liveaudit, sequence: AUD_SEQ}"
	case timestamp:
		return "{kind: liveaudit}"
	case sqlRep:
		return "{kind: sqlrep, sqlrep: " + oneOf(d, "{type: cd}", "{updates: delete_insert, prune: true}", "{type: ccd}", "{type: ccd, prune: true}") + "}"
	}
	return "{kind: " + string(f) + "}"
}

// link gives the tables their foreign keys.
func (p *project) link(d dice, turn int) {
	one, two := p.tables[0], p.tables[1]
	switch turn % 5 {
	case 0:
	case 1:
		two.parent = one
	case 2:
		one.parent = one
	case 3:
		one.parent = two
		two.parent = one
	case 4:
		one.parent = oneOf(d, two, two, one)
		two.parent = oneOf(d, nil, two)
	}
	for _, t := range p.tables {
		t.parentColumn = oneOf(d, "CODE", "CODE", "CODE", "BIN")
		t.nullRef = t.parent == nil || d.percent(75)
	}
}

// children gives the tables that refer to a column of t.
func (p *project) children(t *table, column string) (found []*table) {
	for _, child := range p.tables {
		if child.parent == t && child.parentColumn == column {
			found = append(found, child)
		}
	}
	return found
}

func (p *project) isLinked(t *table) bool {
	return t.parent != nil || slices.ContainsFunc(p.tables, func(child *table) bool { return child.parent == t })
}

func drawMapping(d dice, t *table) mapping {
	return mapping{target: "web_" + lower(t.name), filter: oneOf(d, filters...), blank: oneOf(d, blanks...), date: oneOf(d, dates...), flag: oneOf(d, flags...)}
}

func (p *project) drawTable(d dice, t *table) {
	m := drawMapping(d, t)
	t.amountType = oneOf(d, "NUMERIC(3, 1)", "DECIMAL(5, 2)")
	t.uniqueBin = d.percent(60) || p.children(t, "BIN") != nil
	t.nullBin = d.percent(30) && p.children(t, "BIN") == nil
	t.own = d.percent(60) || p.isLinked(t)
	t.ownColumn = t.own && d.percent(40)
	t.checked = t.own && d.percent(40)

	t.primary = []string{"CODE"}
	switch n := d.IntN(100); {
	case n < 35:
		t.primary = []string{"KIND", "CODE"}
		m.key = []string{"CODE"}
		m.filter = oneKind[0]
	case n < 50 && p.children(t, "CODE") == nil:
		t.primary = []string{"KIND", "CODE"}
	case n < 60:
		t.uniqueBin = true
		t.nullBin = false
		m.key = []string{"BIN"}
	case n < 70:
		t.primary = nil
		m.key = []string{"CODE"}
	}
	t.mappings = [2]mapping{m, m}
}

// drawChange changes one table's target, key, filter or rule.
func (p *project) drawChange(d dice, turn int) {
	t := oneOf(d, p.tables...)
	m := &t.mappings[1]
	free := slices.IndexFunc(p.tables, func(t *table) bool { return !p.isLinked(t) })
	switch {
	case turn%3 == 0 && free >= 0:
		// Foreign keys would stay with the old table, which is no longer kept up to date.
		p.tables[free].mappings[1].target += "_new"
	case turn%4 == 1:
		// The shop's table has a unique key for each of the two.
		t.own = true
		t.uniqueBin = true
		t.nullBin = false
		if slices.Equal(m.key, []string{"BIN"}) {
			m.key = nil
		} else {
			m.key = []string{"BIN"}
		}
	case turn%2 == 0:
		m.filter = m.otherFilter(d)
	case d.percent(30):
		m.blank = otherThan(d, m.blank, blanks...)
	case d.percent(50):
		m.date = otherThan(d, m.date, dates...)
	default:
		m.flag = otherThan(d, m.flag, flags...)
	}
}

// identity gives the columns that tell apart the rows inside the filter, BIN aside.
func (t *table) identity() []string {
	if t.primary == nil || slices.Contains(oneKind, t.mappings[0].filter) {
		return []string{"CODE"}
	}
	return t.primary
}
