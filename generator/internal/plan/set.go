package plan

import "slices"

// Set is the tables of a group that one job carries, in one transaction.
type Set struct {
	Name, Feed string
	Group      *Group
	Tables     []*Table
}

// Sets gives the group's jobs of several tables.
func (g *Group) Sets() (sets []*Set) {
	for _, t := range g.Tables {
		if t.Set == "" {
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

// Queued gives the tables that the group's probe looks at.
func (g *Group) Queued() []*Table {
	return slices.DeleteFunc(slices.Clone(g.Tables), func(t *Table) bool { return t.Queue == "" })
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
