package plan

import (
	"fmt"
	"slices"
)

// Set is the tables of a group that one job carries, in one transaction. Of several listings, it holds the first.
type Set struct {
	Name, Feed string
	Group      *Group
	Tables     []*Table
}

// Sets gives the group's jobs of several tables.
func (g *Group) Sets() (sets []*Set) {
	for _, t := range g.Tables {
		if t.Set == "" || !t.Leads() {
			continue
		}
		i := slices.IndexFunc(sets, func(s *Set) bool { return s.Name == t.Set })
		if i < 0 {
			i, sets = len(sets), append(sets, &Set{Name: t.Set, Feed: t.Feed(), Group: g})
		}
		sets[i].Tables = append(sets[i].Tables, t)
	}
	return sets
}

// Probe is a statement that looks into some of a group's change tables.
type Probe struct {
	Group, File string
	Tables      []*Table
}

// tablesPerProbe keeps a probe within Db2 for i's 256 subselects, of which each table takes two.
const tablesPerProbe = 100

// Probes gives the group's probes. Nearly every group has one at most.
func (g *Group) Probes() (probes []Probe) {
	queued := slices.DeleteFunc(slices.Clone(g.Tables), func(t *Table) bool { return t.Queue == "" || !t.Leads() })
	for tables := range slices.Chunk(queued, tablesPerProbe) {
		file := "probe_" + g.Name + ".sql"
		if len(probes) > 0 {
			file = fmt.Sprintf("probe_%s.%d.sql", g.Name, len(probes)+1)
		}
		probes = append(probes, Probe{Group: g.Name, File: file, Tables: tables})
	}
	return probes
}

// Probes reports whether any group has a probe.
func (p *Project) Probes() bool {
	return slices.ContainsFunc(p.Tables, func(t *Table) bool { return t.Queue != "" })
}

// SetFeeds gives the feeds that have sets, in order.
func (p *Project) SetFeeds() (feeds []string) {
	for _, t := range p.Tables {
		if t.Set != "" {
			feeds = append(feeds, t.Feed())
		}
	}
	slices.Sort(feeds)
	return slices.Compact(feeds)
}
