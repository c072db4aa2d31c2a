package plan

import (
	"slices"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// Table is the plan of one table, and of its job.
type Table struct {
	Group *Group
	// Package names the Go package and the job, and Hook its field in Hooks.
	Package, Hook string
	Source        *catalog.Table
	// SQL is the source table in Db2's SQL.
	SQL string

	// Columns are the columns that are read, in table order. Mapped are those
	// that go to MySQL, and Key is in key order.
	Columns, Mapped, Key []*Column
	// Derived are the last of Mapped, which are worked out from Columns.
	Derived []*Column
	// Excluded names the columns that are not read.
	Excluded []string
	// Members is as in the runtime's SourceTable.
	Members []string
	// Filter is nil if every row is kept.
	Filter *Expression
	Target *Target

	// Queue is the change table that the group's probe looks into, in Db2's SQL, or empty.
	Queue string
	// Set names the job that the table shares with others of its group. It is
	// empty if the table has a job of its own.
	Set string

	// The feed.
	LiveAudit *LiveAudit
	Trigger   *Trigger
	Journal   *Journal
	SQLRep    *SQLRep
	FlatFile  *FlatFile
	// The shapes. Target is the table of the first that is not nil, and Also holds the others.
	Mirror  *Mirror
	Staging *Staging
	History *History
	Also    []Output

	config  *config.Table
	planner *planner
	site    *site
	// all holds every column of the source, read or not.
	all []*Column
	// first is the first listing of the source in the group. Only that has listings, and shared if they are several.
	first, shared *Table
	listings      []*Table
	lookups       []*Lookup
}

// planRows plans what is read and where it goes. It goes on after a refusal wherever
// what follows does not depend on it, so that one run reports as much as it can.
func (t *Table) planRows() {
	c := t.config
	if t.Source = t.site.tables[qualifiedName{c.Library, c.Name}]; t.Source == nil {
		t.refuse("", "is not in the snapshot %s.json; check the name and run \"ccdgen introspect\"", t.Group.Name)
		return
	}
	t.SQL = db2Table(t.Source.Library, t.Source.Name)
	if hasControl(t.SQL) {
		t.refuse("", "its name holds a control character; rename it")
	}

	t.listColumns()
	t.listLookups()
	t.chooseKey()
	t.mapColumns()
	t.compileFilter()
	t.compileDerived()
	t.gatherColumns()
	t.planTarget()
	t.checkValueRules()
}

func (t *Table) planFeed() {
	c := t.config
	switch c.Capture.Kind {
	case "liveaudit":
		t.planLiveAudit()
	case "trigger":
		t.planTrigger()
	case "journal":
		t.planJournal()
	case "sqlrep":
		t.planSQLRep()
	case "flatfile":
		t.planFlatFile()
	case "scan":
		t.planScan()
	default:
		t.refuse("", "capture kind %q is not one of liveaudit, trigger, journal, sqlrep, flatfile and scan", c.Capture.Kind)
	}
	if t.Source.View && c.Capture.Kind != "scan" && c.Capture.Kind != "flatfile" {
		t.warn("", "is a view, and changes of its tables are not captured under its name; give it capture: {kind: scan}")
	}
}

// listColumns names every column, so that excluding one renames no other.
func (t *Table) listColumns() {
	fields := nameSet{}
	for _, source := range t.Source.Columns {
		field := exported(source.Name)
		t.all = append(t.all, &Column{
			Column: source,
			SQL:    db2Name(source.Name),
			Field:  fields.claim(field, field+"_"+fingerprint(source.Name)),
			inView: t.Source.View,
		})
	}
	t.all = append(t.listPlaces(fields), t.all...)
	for _, name := range t.config.Exclude {
		if c := t.column(name, "exclude"); c != nil {
			c.excluded = true
		}
	}
	for _, name := range sortedKeys(t.config.Columns) {
		c := t.column(name, "columns")
		switch {
		case c == nil:
		case c.rule != config.Column{}:
			t.refuse(c.Name, "is in columns under both its SQL name and its system name; keep one")
		default:
			c.rule = t.config.Columns[name]
		}
	}
}

// column finds a column that a setting names, by its SQL or its system name.
func (t *Table) column(name, setting string) *Column {
	c := t.findColumn(name)
	switch {
	case c != nil:
	case t.derives(name):
		t.refuse(name, "is derived, and %s takes only source columns; name those, or take it out", setting)
	default:
		t.refuse(name, "is named in %s, but the table has no such column; correct the name or run \"ccdgen introspect\"", setting)
	}
	return c
}

// findColumn is column without a refusal.
func (t *Table) findColumn(name string) *Column {
	i := slices.IndexFunc(t.all, func(c *Column) bool { return c.Name == name })
	if i < 0 && name != "" {
		i = slices.IndexFunc(t.all, func(c *Column) bool { return c.SystemName == name })
	}
	if i < 0 {
		return nil
	}
	return t.all[i]
}

func (t *Table) chooseKey() {
	var names []string
	for _, c := range t.all {
		if c.Role != "" {
			names = append(names, c.Name)
		}
	}
	best := slices.IndexFunc(t.Source.Keys, t.Source.Identifies)
	switch {
	case t.ByRecordNumber():
	case len(t.config.Key) > 0:
		names = append(names, t.config.Key...)
	case best >= 0:
		names = append(names, t.Source.Keys[best].Columns...)
	default:
		t.refuseKeyless()
		return
	}
	for _, name := range names {
		switch c := t.column(name, "key"); {
		case c == nil:
		case c.Key > 0:
			t.refuse(c.Name, "is in the key twice; keep one")
		default:
			t.Key = append(t.Key, c)
			c.Key = len(t.Key)
			if c.excluded {
				t.refuse(c.Name, "is in the key, so it cannot be excluded; take it out of exclude or name another key")
				c.excluded = false
			}
		}
	}
	if len(t.Key) < len(names) {
		t.Key = nil
		return
	}
	if t.KeyRepeats() && !t.Source.View {
		t.warn("", "the source does not enforce the key (%s); rows that share it become one row in MySQL", list(names))
	}
}

// KeyRepeats reports whether several of the source's rows may have one key.
func (t *Table) KeyRepeats() bool {
	enforced := slices.ContainsFunc(t.Source.Keys, func(k catalog.Key) bool {
		return !slices.ContainsFunc(k.Columns, func(name string) bool {
			return !slices.ContainsFunc(t.Key, func(c *Column) bool { return c.Name == name })
		})
	})
	return !enforced && !t.ByRecordNumber()
}

func (t *Table) mapColumns() {
	for _, c := range t.all {
		if !c.excluded {
			t.read(c)
		}
	}
}

// read decides how a column is read, and reports whether it can be.
func (t *Table) read(c *Column) bool {
	if c.kind == noKind {
		if err := c.decide(); err != nil {
			t.refuse(c.Name, "%v", err)
			c.kind = refusedKind
		}
	}
	return c.kind != refusedKind
}

func (t *Table) gatherColumns() {
	for _, c := range t.all {
		if c.kind == noKind {
			t.Excluded = append(t.Excluded, c.Name)
			continue
		}
		c.Position = len(t.Columns)
		t.Columns = append(t.Columns, c)
		if !c.excluded {
			t.Mapped = append(t.Mapped, c.masking())
		}
	}
	for i, c := range t.Derived {
		c.Position = len(t.Columns) + i
	}
	t.Mapped = append(t.Mapped, t.Derived...)
}

// Step is one way for a key to come after another: Equal match, and Greater is greater.
type Step struct {
	Equal   []*Column
	Greater *Column
}

func steps(key []*Column) []Step {
	all := make([]Step, len(key))
	for i, c := range key {
		all[i] = Step{key[:i], c}
	}
	return all
}

// KeySteps spells out "the key is greater", which Db2 for i can answer from an index.
func (t *Table) KeySteps() []Step { return steps(t.ReadKey()) }

// Feed names the table's feed: its runtime package and its folder of templates.
func (t *Table) Feed() string { return t.config.Capture.Kind }

// Name is the source table with its library, for people to read.
func (t *Table) Name() string { return t.Source.Library + "." + t.Source.Name }
