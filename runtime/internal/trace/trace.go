// Package trace names what a table's shape can tell of one row, from the source to MySQL.
package trace

import (
	"context"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/knot"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Shape is a ccd.Shape whose rows can be traced.
type Shape interface {
	Trace(w *ccd.Work) Table
}

// Table is one site's table. It writes nothing, and remembers nothing from one call to the next.
type Table interface {
	// Forms gives the ways to name a row, the source's key first.
	Forms() []Form
	// Row reads a key at the source and in MySQL.
	Row(ctx context.Context, key Key) (*Row, error)
	// Spelled gives the key of a source image as Row.Key has it.
	Spelled(image value.Image) value.Image
	// Kept gives the source row that waits with a key. It is nil for a delete, and not known unless the note holds the row.
	Kept(note *knot.Aside) (image value.Image, known bool)
}

// Form is some columns that name a row.
type Form struct {
	Columns []string
	// Keys gives the keys that a value for each column may mean, the likeliest first.
	Keys func(ctx context.Context, typed []string) ([]Key, error)
	// InMySQL is true if it can only name a row that MySQL holds.
	InMySQL bool
}

// Key is a table's key, with a cell for each column in the source's order.
type Key struct {
	Cells value.Image
	// FromMySQL is true if they are spelled as there.
	FromMySQL bool
	// Unmapped is true of a key that the source can hold, and the mapping refuses.
	Unmapped bool
}

// Row is one key on both sides.
type Row struct {
	// Key is as in ccd.Difference, and so is Foreign.
	Key     value.Image
	Foreign bool

	// Source is nil if the source has no such row, or it is Locked.
	Source value.Image
	Locked bool
	// Filtered is true if the config keeps the source's row out of MySQL, and Bad says why that row cannot be mapped.
	Filtered bool
	Bad      *ccd.Problem
	// OneOfSeveral is true if other rows outside the filter have the key too.
	OneOfSeveral bool
	// Lacking names the tables in which a lookup finds nothing, so that the row has to wait.
	Lacking []string

	// Held is true if MySQL has the row, and Marked if that is marked as deleted.
	Held, Marked bool
	// Fields has an item for each of ccd.SourceTable.Fields.
	Fields []Field
	// ConstantsDiffer is true if a column does not hold its constant.
	ConstantsDiffer bool

	// Kind is empty if MySQL has what the mapping asks for.
	Kind ccd.DifferenceKind
	// State is as in ccd.Difference.
	State uint64
}

// Field is what one MySQL column should hold and does. Either is nil where there is no value.
type Field struct {
	Mapped, Held *value.Cell
	Differs      bool
}
