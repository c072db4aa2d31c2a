package ccd

import (
	"slices"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// A source table may be listed several times. Each listing is a Table like any other, with its own
// columns, progress and rejects. The feed sees only their Shared table, and the job hands each listing its part of every change.

// Listed makes one job of the listings of a source table, under the name and the capture of the
// first. shared has every column that any of them reads, and a key that holds all of theirs.
func Listed(shared *Table, listings ...*Spec) *Spec {
	first := listings[0]
	spec := &Spec{Name: first.Name, Capture: first.Capture, Files: first.Files, Members: listings[1:]}
	for _, listing := range listings {
		table := listing.Tables[0]
		table.Shared = shared
		for _, c := range table.Source.Columns {
			table.cells = append(table.cells, slices.IndexFunc(shared.Source.Columns, func(s Column) bool { return s.Name == c.Name }))
		}
		spec.Tables = append(spec.Tables, table)
		shared.Listings = append(shared.Listings, table.Name)
	}
	// A feed asks only whether any of them is a history.
	outputs := spec.Outputs()
	shared.Target = outputs[0].Target
	shared.Shape = outputs[0].Shape
	shared.Also = outputs[1:]
	return spec
}

// Captured gives the tables as the job's feed knows them: one for each source table.
func (s *Spec) Captured() []*Table {
	if !s.hasListings() {
		return s.Tables
	}
	var tables []*Table
	for _, t := range s.Tables {
		tables = append(tables, t.captured())
	}
	return slices.Compact(tables)
}

func (t *Table) captured() *Table {
	if t.Shared != nil {
		return t.Shared
	}
	return t
}

func (s *Spec) hasListings() bool {
	return slices.ContainsFunc(s.Tables, func(t *Table) bool { return t.Shared != nil })
}

// listingsAt gives, for each of Captured, the positions of its listings in Tables.
func (s *Spec) listingsAt() (positions [][]int) {
	for i, t := range s.Tables {
		if i == 0 || t.captured() != s.Tables[i-1].captured() {
			positions = append(positions, nil)
		}
		last := len(positions) - 1
		positions[last] = append(positions[last], i)
	}
	return positions
}

// positionsOf turns positions in Captured into positions in Tables.
func (s *Spec) positionsOf(captured []int) (positions []int) {
	at := s.listingsAt()
	for _, i := range captured {
		positions = append(positions, at[i]...)
	}
	return positions
}

// listedWith names a table and the other listings of its source.
func (s *Spec) listedWith(name string) []string {
	for _, t := range s.Tables {
		if t.Name == name && t.Shared != nil {
			return t.Shared.Listings
		}
	}
	return []string{name}
}

// ForListings turns a feed's entries into those of Tables. A run of one source
// table's entries goes whole to each of its listings in turn, so that it stays a batch.
func (s *Spec) ForListings(entries []Entry) []Entry {
	if !s.hasListings() {
		return entries
	}
	at := s.listingsAt()
	all := make([]Entry, 0, 2*len(entries))
	for len(entries) > 0 {
		end := 1
		for end < len(entries) && entries[end].Table == entries[0].Table {
			end++
		}
		for _, position := range at[entries[0].Table] {
			all = s.Tables[position].appendOwn(all, entries[:end], position)
		}
		entries = entries[end:]
	}
	return all
}

// appendOwn appends entries with only the table's own cells. So a reject
// of one listing never stores a column that only another reads, and may mask.
func (t *Table) appendOwn(own, entries []Entry, position int) []Entry {
	for _, e := range entries {
		e.Table = position
		e.Before = t.ownCells(e.Before)
		e.After = t.ownCells(e.After)
		own = append(own, e)
	}
	return own
}

func (t *Table) ownCells(image value.Image) value.Image {
	if t.Shared == nil || image == nil {
		return image
	}
	own := make(value.Image, len(t.cells))
	for i, at := range t.cells {
		// The image of an entry that cannot be read may be cut short.
		own[i].Null = true
		if at < len(image) {
			own[i] = image[at]
		}
	}
	return own
}

// WasNamed reports whether a feed's receipt means this table by a name, which had the given listings.
func (t *Table) WasNamed(name string, listings []string) bool {
	was := func(ours string) bool { return ours == name || slices.Contains(listings, ours) }
	return was(t.Name) || slices.ContainsFunc(t.Listings, was)
}
