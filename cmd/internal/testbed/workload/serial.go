package workload

import "slices"

// Serial is one row for all its life, whatever becomes of its key.
type Serial struct {
	// Table is the source's name, and Number the value of Schema.Serial.
	Table, Number string
}

// serial gives the position of that column, or -1.
func (t *table) serial() int {
	return slices.IndexFunc(t.columns, func(col *column) bool { return col.serial })
}

func (w *Workload) noteMoves(c *change) {
	at := c.table.serial()
	if at < 0 || c.operation != keyUpdate {
		return
	}
	for moved := c; moved != nil; moved = moved.second {
		row := Serial{c.table.config.Name, moved.old[at]}
		w.moved[row] = w.moved[row] || c.second != nil
	}
}

// TakeMoved gives the rows whose key has changed since the last call. It has true for those that were in a swap or a shift.
func (w *Workload) TakeMoved() map[Serial]bool {
	moved := w.moved
	w.moved = map[Serial]bool{}
	return moved
}
