// Package workload changes a simulated site's application tables at random, as
// its users would: inserts, updates, deletes and key updates. It works from any
// project's config and snapshots, and a seed and a site's rows decide every change.
//
// Every change can be applied to MySQL: values are valid for their mappings,
// and the unique and foreign keys of both sides hold after each statement. Updates
// favor hot rows: the n-th hottest is picked in proportion to about 1/n.
//
// A table without a key gets identical rows, and is changed by record number. One that is
// replicated by member is changed in all of its members.
package workload

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

// Schema is what a workload knows of one group.
type Schema struct {
	Group  *config.Group
	Source *catalog.Source
	// Target may be nil if no MySQL table existed at generation.
	Target *catalog.Target
	// Serial, if not empty, names a column that numbers a row at its insert, and is never changed. A table that has it must start empty.
	Serial string
}

// Load reads a group's schema from a ccdgen.yaml and its snapshots. The name
// may be empty if the project has one group.
func Load(configPath, group string) (Schema, error) {
	cfg, err := config.Load(configPath)
	if err != nil {
		return Schema{}, err
	}
	var names []string
	for _, g := range cfg.Groups {
		names = append(names, g.Name)
	}
	i := slices.Index(names, group)
	if group == "" && len(names) == 1 {
		i = 0
	}
	if i < 0 {
		return Schema{}, fmt.Errorf("%s: name one of the groups %v", configPath, names)
	}
	s := Schema{Group: &cfg.Groups[i]}
	if s.Source, err = catalog.ReadSource(filepath.Join(cfg.Dir, names[i]+".json")); err != nil {
		return Schema{}, err
	}
	if s.Target, err = catalog.ReadTarget(filepath.Join(cfg.Dir, "mysql.json")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Schema{}, err
	}
	return s, nil
}

// Counts says how many changes of each kind were committed. An update is one
// change, though it is captured as two images.
type Counts struct {
	Inserts, Updates, KeyUpdates, Deletes int
	// Twins counts those of the inserts that copy a row of a table without a key.
	Twins int
}

// Total is the number of changes.
func (c Counts) Total() int { return c.Inserts + c.Updates + c.KeyUpdates + c.Deletes }

// Plus adds two counts.
func (c Counts) Plus(d Counts) Counts {
	return Counts{c.Inserts + d.Inserts, c.Updates + d.Updates, c.KeyUpdates + d.KeyUpdates, c.Deletes + d.Deletes, c.Twins + d.Twins}
}

// String gives the counts in words.
func (c Counts) String() string {
	return fmt.Sprintf("%d inserts, %d updates, %d key updates, %d deletes", c.Inserts, c.Updates, c.KeyUpdates, c.Deletes)
}

func (c *Counts) add(op operation) {
	switch op {
	case insert:
		c.Inserts++
	case update:
		c.Updates++
	case keyUpdate:
		c.KeyUpdates++
	case remove:
		c.Deletes++
	}
}

// Workload is the only writer of one site's application tables, whose keys it
// keeps in memory. It is for one goroutine, and after an error it needs a Reload.
type Workload struct {
	// Transaction is the most changes that commit together. The default is 200.
	Transaction int
	// Shifts makes half of Run's key updates statements that swap or shift the keys
	// of two rows. Each counts as two changes, so Run may make more than it is asked to.
	Shifts bool
	// NewKeys keeps the rows of a table with a serial from taking a unique value that one has had. It overrides Shifts.
	NewKeys bool

	site   *site.Site
	schema Schema
	rand   *rand.Rand
	tables []*table
	weight int
	counts Counts
	moved  map[Serial]bool
}

// New reads the keys that the site has already.
func New(ctx context.Context, s *site.Site, schema Schema, seed uint64) (*Workload, error) {
	w := &Workload{Transaction: 200, site: s, schema: schema, rand: rand.New(rand.NewPCG(seed, 0)), moved: map[Serial]bool{}}
	if err := w.Reload(ctx); err != nil {
		return nil, err
	}
	return w, nil
}

// Reload reads the site's members and keys again, after something else has changed them. A reorganize needs none.
func (w *Workload) Reload(ctx context.Context) error {
	tables, err := newTables(ctx, w.site, w.schema)
	if err != nil {
		return err
	}
	w.tables, w.weight = tables, 0
	if err := w.createAliases(ctx); err != nil {
		return err
	}
	for _, t := range tables {
		w.weight += t.mix.weight
		if err := t.load(ctx, w.site); err != nil {
			return fmt.Errorf("read the keys of %s: %w", t.config.Name, err)
		}
	}
	for _, t := range tables {
		for _, r := range t.rows {
			t.adopt(r, 1)
		}
	}
	return nil
}

// Counts gives what has been committed since New.
func (w *Workload) Counts() Counts { return w.counts }

// Fill inserts n rows, spread over the tables.
func (w *Workload) Fill(ctx context.Context, n int) error {
	return w.commit(ctx, n, func(*table) operation { return insert })
}

// Run makes n changes. It needs no Fill first.
func (w *Workload) Run(ctx context.Context, n int) error {
	return w.commit(ctx, n, func(t *table) operation {
		// A small table mostly grows, so that updates have rows to choose from.
		if w.rand.IntN(smallTable) >= len(t.rows) {
			return insert
		}
		op := t.mix.pick(w.rand)
		if op == keyUpdate && w.Shifts && !t.newKeys && w.rand.IntN(2) == 0 {
			return shiftKeys
		}
		return op
	})
}

const (
	smallTable = 12
	// maxTries bounds the search for a change that the keys allow.
	maxTries = 10_000
)

func (w *Workload) commit(ctx context.Context, n int, choose func(*table) operation) error {
	if err := w.createAliases(ctx); err != nil {
		return err
	}
	for n > 0 {
		size := min(n, max(1, w.Transaction))
		if err := w.transaction(ctx, size, choose); err != nil {
			return err
		}
		n -= size
	}
	return nil
}

func (w *Workload) transaction(ctx context.Context, size int, choose func(*table) operation) error {
	counts := w.counts
	err := w.site.Update(ctx, func(tx *site.Tx) error {
		for range size {
			c, err := w.nextChange(choose)
			if err != nil {
				return err
			}
			if err := c.exec(tx, w.rand); err != nil {
				return fmt.Errorf("change %s: %w", c.table.config.Name, err)
			}
			w.noteMoves(c)
			for range c.rows() {
				counts.add(c.operation)
			}
			if c.operation == insert && c.old != nil {
				counts.Twins++
			}
		}
		return nil
	})
	if err == nil {
		w.counts = counts
	}
	return err
}

func (w *Workload) nextChange(choose func(*table) operation) (*change, error) {
	if len(w.tables) == 0 {
		return nil, errors.New("no table has a member: add one with ADDPFM")
	}
	for range maxTries {
		t := w.pickTable()
		t.newKeys = w.NewKeys && t.serial() >= 0
		if c := t.attempt(w.rand, choose(t)); c != nil {
			return c, nil
		}
	}
	return nil, errors.New("no table can take another change: their keys are used up, or their rows have no parent")
}

func (w *Workload) pickTable() *table {
	n := w.rand.IntN(w.weight)
	for _, t := range w.tables {
		if n -= t.mix.weight; n < 0 {
			return t
		}
	}
	panic("the weights do not add up")
}
