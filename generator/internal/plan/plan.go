// Package plan makes every decision of generation, and every refusal: keys,
// types, names and strategy. What it gives is ready to be put into text.
//
// Each feed and each shape has a file of its name, and a field in Table. Most of
// the exported names are for the templates.
package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// Input is everything that a plan depends on.
type Input struct {
	Config *config.Config
	// Sources holds each group's snapshot, by the group's name.
	Sources map[string]*catalog.Source
	Target  *catalog.Target
}

// Project is the plan of one configuration.
type Project struct {
	Groups []*Group
	// Tables holds the tables of all groups.
	Tables []*Table
	// Refusals are in the order of the configuration. If there are any, the
	// rest of the plan is incomplete.
	Refusals []Problem
	Warnings []Problem
}

// Group is a kind of site.
type Group struct {
	Name string
	// Site is the site column as it would be created. It is nil for a group of one site.
	Site   *catalog.TargetColumn
	Tables []*Table
	// Neighbours is as in the runtime.
	Neighbours []Neighbour

	// waives is what the group waives for each of its tables.
	waives []string
}

// planner holds what the tables of a project have to agree on.
type planner struct {
	*Project
	// existing and replicated are keyed by the MySQL table's name in lower
	// case, because some servers ignore its case.
	existing   map[string]*catalog.TargetTable
	replicated map[string]*Table
	// writers holds every table whose target a MySQL table is, in the order of the
	// configuration, and replicated the first of them.
	writers map[string][]*Table
	// laidOut holds those of existing that setup is yet to make, for several writers.
	laidOut map[string]bool
	// lookers holds the tables that have a lookup.
	lookers []*Table
	// detailed is false if the snapshot of MySQL is too old to repeat a column or a key from.
	detailed bool
}

// Build plans a project.
func Build(in Input) *Project {
	p := &planner{Project: &Project{}, existing: map[string]*catalog.TargetTable{}, replicated: map[string]*Table{}}
	p.writers = map[string][]*Table{}
	p.laidOut = map[string]bool{}
	p.detailed = in.Target.Detailed
	for i, t := range in.Target.Tables {
		p.existing[strings.ToLower(t.Name)] = &in.Target.Tables[i]
	}
	for i := range in.Config.Groups {
		p.addGroup(&in.Config.Groups[i], in.Sources[in.Config.Groups[i].Name])
	}
	nameJobs(p.Tables)
	p.lookers = slices.DeleteFunc(slices.Clone(p.Tables), func(t *Table) bool { return t.config.LookupTables() == nil })
	p.planTables()
	byLine := func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) }
	slices.SortStableFunc(p.Refusals, byLine)
	slices.SortStableFunc(p.Warnings, byLine)
	p.Refusals = slices.Compact(p.Refusals)
	return p.Project
}

// planTables takes all tables through each step before the next, since tables meet:
// listings share a feed, and writers a MySQL table.
func (p *planner) planTables() {
	p.layOutCommonTables()
	for _, t := range p.Tables {
		t.planRows()
	}
	found := slices.DeleteFunc(slices.Clone(p.Tables), func(t *Table) bool { return t.Source == nil })
	for _, t := range found {
		t.keepApart()
		t.checkMasks()
	}
	for _, name := range sortedKeys(p.writers) {
		p.planCommonCreate(p.writers[name])
	}
	for _, t := range found {
		switch {
		case t.Listings() == nil:
			t.planFeed()
		case t.Leads():
			t.planListings()
		}
		t.planShapes()
	}
	for _, t := range found {
		t.planMeetings()
	}
}

func (p *planner) addGroup(c *config.Group, snapshot *catalog.Source) {
	g := &Group{Name: c.Name, waives: c.Waive}
	p.Groups = append(p.Groups, g)
	site := newSite(snapshot)
	for i := range c.Tables {
		t := &Table{Group: g, config: &c.Tables[i], planner: p, site: site}
		g.Tables, p.Tables = append(g.Tables, t), append(p.Tables, t)
		site.replicated[qualifiedName{t.config.Library, t.config.Name}] = true
		p.addWriter(t)
	}
	g.gatherListings()
	if c.SiteColumn == nil {
		return
	}
	var err error
	if g.Site, err = siteColumn(c.SiteColumn); err != nil {
		problem := Problem{Group: g.Name, Text: err.Error()}
		if len(c.Tables) > 0 {
			problem.Line = c.Tables[0].Line
		}
		p.Refusals = append(p.Refusals, problem)
	}
}

type qualifiedName struct{ library, name string }

// site is a group's snapshot, and the use that the plan makes of its tables.
type site struct {
	tables map[qualifiedName]*catalog.Table
	// pruned gives the table whose changes each change table holds.
	pruned map[qualifiedName]*Table
	// replicated holds the application tables, by the names that the configuration gives them.
	replicated map[qualifiedName]bool
}

func newSite(snapshot *catalog.Source) *site {
	s := &site{tables: map[qualifiedName]*catalog.Table{}, pruned: map[qualifiedName]*Table{}, replicated: map[qualifiedName]bool{}}
	// An SQL name goes before another table's system name.
	for i, t := range snapshot.Tables {
		if t.SystemName != "" {
			s.tables[qualifiedName{t.Library, t.SystemName}] = &snapshot.Tables[i]
		}
	}
	for i, t := range snapshot.Tables {
		s.tables[qualifiedName{t.Library, t.Name}] = &snapshot.Tables[i]
	}
	return s
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
