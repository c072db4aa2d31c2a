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
