package reconcile

import (
	"context"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Undecided is the kind of a key that differs, but whose queued changes were
// not applied in time to tell whether it will go on differing.
const Undecided ccd.DifferenceKind = "undecided"

// Tally counts what a comparison found.
type Tally struct {
	// Rows counts the source's rows, before the filter.
	Rows       int64 `json:"rows"`
	Missing    int64 `json:"missing"`
	Extra      int64 `json:"extra"`
	Different  int64 `json:"different"`
	Unreadable int64 `json:"unreadable"`
	Undecided  int64 `json:"undecided"`
	// InFlight counts the keys that never stood still while their changes were being applied.
	InFlight int64 `json:"in_flight"`
}

// Differences counts the keys that are known to differ.
func (t Tally) Differences() int64 { return t.Missing + t.Extra + t.Different + t.Unreadable }

// Check is the comparison of one table at one site.
type Check struct {
	Job   *ccd.Job
	Table *ccd.Table
	// Absent is true if the MySQL table has yet to be created. It then counts as empty.
	Absent bool

	Tally
	// Delay says why keys were left undecided.
	Delay string
	// Warning says what the site has that is not replicated, and so not compared.
	Warning *ccd.Problem
	// Err is set if the comparison could not be finished.
	Err error

	lacks    []string
	suspects []suspect
	watch    watch
	// keys holds the first fewKeys of the keys that differ.
	keys []value.Image
	// foreign is true if MySQL has a key that only a sweep can remove.
	foreign bool
}

// fewKeys is the most keys of a table that are repaired one by one, and not by a reconcile.
const fewKeys = 5000

// Equal reports whether the comparison ended with no key in doubt.
func (c *Check) Equal() bool { return c.Err == nil && c.Differences() == 0 && c.Undecided == 0 }

// comparer is a shape that can also say which keys a queue holds.
type comparer interface {
	ccd.Copy
	ChangedKeys(w *ccd.Work, entries []ccd.Entry) []value.Image
}

// Comparable reports whether a table is meant to equal its source.
func Comparable(t *ccd.Table) bool {
	_, ok := t.Shape.(comparer)
	return ok
}

// Name is the table's or, for a further shape of it, the MySQL table's.
func (c *Check) Name() string {
	if slices.Contains(c.Job.Spec.Tables, c.Table) {
		return c.Table.Name
	}
	return c.Table.Target.Name
}

// position is the place in Spec.Tables of the table, or of the one that it is a further shape of.
func (c *Check) position() int {
	return slices.IndexFunc(c.Job.Spec.Tables, func(t *ccd.Table) bool { return t.Name == c.Table.Name })
}

func (c *Check) shape() comparer { return c.Table.Shape.(comparer) }

func (c *Check) work(src ccd.Source) *ccd.Work {
	w := &ccd.Work{Site: c.Job.Site, Table: c.Table, Source: src, Lacks: c.lacks, Target: c.Job.Store, Progress: &ccd.TableProgress{}}
	if c.Absent {
		w.Target = noRows{w.Target}
	}
	return w
}

// noRows reads a table that is not there.
type noRows struct{ ccd.Reader }

func (noRows) Query(context.Context, []byte, func(value.Image) error) error { return nil }

// chunkRows is the most rows that are read at once.
func chunkRows(j *ccd.Job, t *ccd.Table) int {
	const most = 5000 // many sites are checked at once
	return max(1, min(most, j.Policy.Limit.Rows, j.Policy.Bytes/t.Source.Width()))
}

func (c *Check) count(kind ccd.DifferenceKind, key value.Image) {
	switch kind {
	case ccd.Missing:
		c.Missing++
	case ccd.Extra:
		c.Extra++
	case ccd.Different:
		c.Different++
	case ccd.Unreadable:
		c.Unreadable++
	default:
		c.Undecided++
	}
	if len(c.keys) < fewKeys {
		c.keys = append(c.keys, key)
	}
}

func (c *Check) fail(err error) {
	p := ccd.AsProblem(err)
	p.Site, p.Table = c.Job.Site.ID, c.Table.Name
	c.Err, c.suspects = p, nil
}
