package app

import (
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// lineage is MySQL's foreign keys: for each table, those that it refers to.
type lineage map[string][]string

// depth is the length of the longest chain of parents above a job's tables.
func (l lineage) depth(spec *ccd.Spec) (depth int) {
	seen := map[string]int{}
	var of func(table string) int
	of = func(table string) int {
		if _, known := seen[table]; !known {
			seen[table] = 0 // which ends a cycle
			for _, parent := range l[table] {
				above := of(parent)
				seen[table] = max(seen[table], above+1)
			}
		}
		return seen[table]
	}
	for _, t := range spec.Tables {
		depth = max(depth, of(t.Target.Name))
	}
	return depth
}

func (l lineage) refers(child, parent *ccd.Spec) bool {
	return slices.ContainsFunc(child.Tables, func(c *ccd.Table) bool {
		return slices.ContainsFunc(parent.Tables, func(p *ccd.Table) bool { return slices.Contains(l[c.Target.Name], p.Target.Name) })
	})
}

// joinedTo gives the test of whether a foreign key, either way, joins a job to j.
func (l lineage) joinedTo(j *ccd.Job) func(*ccd.Job) bool {
	return func(other *ccd.Job) bool { return l.refers(j.Spec, other.Spec) || l.refers(other.Spec, j.Spec) }
}

func (l lineage) parentsFirst(jobs []*ccd.Job) []*ccd.Job {
	return slices.SortedStableFunc(slices.Values(jobs), func(a, b *ccd.Job) int { return l.depth(a.Spec) - l.depth(b.Spec) })
}
