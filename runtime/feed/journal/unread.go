package journal

import (
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// unreadCell stands for a value that the record image does not give. Only the audit of rolled-back changes stores it.
const unreadCell = "(not in the journal)"

// Unread passes over a replicated field whose value is read from the table instead.
// Its size is 0 if that, or the field's place in the record, is not known.
func (r *Record) Unread(size int) {
	if size == 0 {
		r.SkipRest()
	} else {
		r.Skip(size)
	}
	r.add(append(r.text, unreadCell...))
}

// hidesKey reports whether a table's record images leave out a part of its key.
func (f *feed) hidesKey(table int) bool {
	unread := f.members[table].Unread
	return len(unread) > 0 && slices.ContainsFunc(f.tables[table].Source.Columns, func(c ccd.Column) bool {
		return c.Key > 0 && slices.Contains(unread, c.Name)
	})
}

// unsure says whether a change holds text that a SELECT might give otherwise:
// a code that converters disagree on or that has no character, or shifts that do not pair.
type unsure struct{ inRow, inKey bool }

func (u *unsure) add(c ccd.Column) {
	u.inRow = true
	u.inKey = u.inKey || c.Key > 0
}

// appendOrReread adds the change that was just decoded. What its images do not surely give is read from the table.
func (s *scan) appendOrReread(changes []ccd.Entry, c ccd.Entry) []ccd.Entry {
	t := s.tables[c.Table]
	if s.unsure.inKey {
		// The row cannot be asked for by its key.
		s.reconcile(ccd.Unnamed, c.Table)
	}
	switch {
	case s.unsure.inRow && hasHistory(t):
		// A history cannot take a later value, so it gets the likeliest text, or a bad row. The other shapes then re-read.
		changes = append(changes, c)
		if c.After == nil || s.unsure.inKey {
			return changes
		}
		again := ccd.DoubtKey(t, ccd.Pick(nil, c.After, t.Source.KeyColumns()))
		again.Table = c.Table
		return append(changes, again)
	case s.unsure.inKey:
		return changes
	case s.unsure.inRow, len(s.members[c.Table].Unread) > 0:
		keepKeys(&t.Source, &c)
	}
	return append(changes, c)
}

func hasHistory(t *ccd.Table) bool {
	return slices.ContainsFunc(t.Outputs(), func(output *ccd.Table) bool {
		_, copies := output.Shape.(ccd.Copy)
		return !copies
	})
}

// keepKeys leaves a change only its keys, so that its row is read from the table.
func keepKeys(t *ccd.SourceTable, c *ccd.Entry) {
	for _, image := range []value.Image{c.Before, c.After} {
		for i := range image {
			if t.Columns[i].Key == 0 {
				image[i] = value.Cell{Null: true}
			}
		}
	}
	c.WholeBefore = false
	c.KeyOnly = c.After != nil
}
