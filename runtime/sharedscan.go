package ccd

import (
	"context"
	"slices"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// sharedChunk is the source rows that one step of a scan reads for all listings of its table.
type sharedChunk struct {
	read        bool
	after, next value.Image
	rows        []Entry
	// origin gives the row that a listing's image was made of, by the image's first cell.
	origin map[*value.Cell]int
}

// reader gives the Work.Share of the table at a position.
func (c *sharedChunk) reader(table *Table, position int) func(value.Image, func() ([]Entry, value.Image, error)) ([]Entry, value.Image, error) {
	if table.Shared == nil {
		return nil
	}
	return func(after value.Image, read func() ([]Entry, value.Image, error)) ([]Entry, value.Image, error) {
		if c.read && !slices.Equal(after, c.after) {
			// The guard has had this listing begin again, so it is out of step.
			rows, next, err := read()
			return table.appendOwn(nil, rows, position), next, err
		}
		if !c.read {
			rows, next, err := read()
			if err != nil {
				return nil, nil, err
			}
			*c = sharedChunk{read: true, after: after, next: next, rows: rows, origin: map[*value.Cell]int{}}
		}
		own := table.appendOwn(make([]Entry, 0, len(c.rows)), c.rows, position)
		for i := range own {
			c.origin[&own[i].After[0]] = i
		}
		return own, c.next, nil
	}
}

// rowsOf gives the source rows that some entries of listings were made of, each once.
func (c *sharedChunk) rowsOf(entries []Entry) (rows []Entry) {
	if !c.read {
		return nil
	}
	taken := make([]bool, len(c.rows))
	for _, e := range entries {
		if i, known := c.origin[&e.After[0]]; known && !taken[i] {
			taken[i] = true
			rows = append(rows, c.rows[i])
		}
	}
	return rows
}

// departures finds the listings whose filters some changed rows have left. The
// sweep would find those rows too, but only after they had entered another listing.
func (t *turn) departures(ctx context.Context, rows []Entry) (departed []Entry, err error) {
	if len(rows) == 0 {
		return nil, nil
	}
	for position, table := range t.Spec.Tables {
		keyAt := table.Source.KeyColumns()
		var doubts []Entry
		for _, row := range table.appendOwn(nil, rows, position) {
			doubts = append(doubts, DoubtKey(table, Pick(nil, row.After, keyAt)))
		}
		w := t.work(table, table, nil)
		w.Progress = &TableProgress{}
		differences, err := table.Shape.(Copy).Compare(ctx, w, Unordered, doubts)
		if err != nil {
			return nil, err
		}
		for _, d := range differences {
			if d.Kind == Extra {
				doubt := DoubtKey(table, d.Key)
				doubt.Table = position
				departed = append(departed, doubt)
			}
		}
	}
	return departed, nil
}
