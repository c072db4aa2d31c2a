package repair

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
)

// foreignKeys is MySQL's foreign keys: for each table, those that it refers to.
type foreignKeys map[string][]string

// readForeignKeys counts the sites' lookups as foreign keys too.
func readForeignKeys(ctx context.Context, store *mysql.Store, sites []*site.Site) (foreignKeys, error) {
	keys, err := store.Parents(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range sites {
		for _, j := range s.Jobs {
			foreignKeys(keys).addLookups(j.Spec)
		}
	}
	return keys, nil
}

func (k foreignKeys) addLookups(spec *ccd.Spec) {
	for _, t := range spec.Tables {
		child := t.Target.Name
		for _, parent := range t.Target.LooksUp {
			if parent != child && !slices.Contains(k[child], parent) {
				k[child] = append(k[child], parent)
			}
		}
	}
}

// depth is the length of the longest chain of parents above a job's tables.
func (k foreignKeys) depth(spec *ccd.Spec) (depth int) {
	seen := map[string]int{}
	var of func(table string) int
	of = func(table string) int {
		if _, known := seen[table]; !known {
			seen[table] = 0 // which ends a cycle
			for _, parent := range k[table] {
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

func (k foreignKeys) refers(child, parent *ccd.Spec) bool {
	return slices.ContainsFunc(child.Tables, func(c *ccd.Table) bool {
		return slices.ContainsFunc(parent.Tables, func(p *ccd.Table) bool { return slices.Contains(k[c.Target.Name], p.Target.Name) })
	})
}

// joinedTo gives the test of whether a foreign key, either way, joins a job to j.
func (k foreignKeys) joinedTo(j *ccd.Job) func(*ccd.Job) bool {
	return func(other *ccd.Job) bool { return k.refers(j.Spec, other.Spec) || k.refers(other.Spec, j.Spec) }
}

func (k foreignKeys) parentsFirst(jobs []*ccd.Job) []*ccd.Job {
	return slices.SortedStableFunc(slices.Values(jobs), func(a, b *ccd.Job) int { return k.depth(a.Spec) - k.depth(b.Spec) })
}
