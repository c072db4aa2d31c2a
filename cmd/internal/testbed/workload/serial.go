package workload

import "slices"

// Serial is one row for all its life, whatever becomes of its key.
type Serial struct {
	// Table is the source's name, and Number the value of Schema.Serial.
	Table, Number string
}

// Move is what befell a row whose key has changed.
type Move struct {
	// Shifted is true if it was in a swap or a shift.
	Shifted bool
	// ParentRenumbered is true if an old key of it named a parent, whose own key changed afterwards.
	ParentRenumbered bool
}

// moves holds the key changes of the rows that have a serial.
type moves struct {
	ofRow map[Serial]Move
	// formerChildren holds the rows whose old keys named each parent.
	formerChildren map[parentKey][]Serial
}

type parentKey struct {
	unique   *unique
	identity string
}

func newMoves() moves {
	return moves{map[Serial]Move{}, map[parentKey][]Serial{}}
}

// serial gives the position of that column, or -1.
func (t *table) serial() int {
	return slices.IndexFunc(t.columns, func(col *column) bool { return col.serial })
}

func (m moves) note(c *change) {
	t := c.table
	if t.serial() < 0 || c.operation != keyUpdate {
		return
	}
	for each := c; each != nil; each = each.second {
		row := Serial{t.config.Name, each.old[t.serial()]}
		move := m.ofRow[row]
		move.Shifted = move.Shifted || c.second != nil
		m.ofRow[row] = move
		m.noteParents(t, each.old, row)
		m.noteChildren(t, each.old)
	}
}

func (m moves) noteParents(t *table, old row, child Serial) {
	for _, ref := range t.references {
		if slices.Contains(t.key(), ref.columns[0]) {
			parent := parentKey{ref.key, t.identity(old, ref.columns)}
			m.formerChildren[parent] = append(m.formerChildren[parent], child)
		}
	}
}

func (m moves) noteChildren(t *table, old row) {
	for _, u := range t.uniques {
		for _, child := range m.formerChildren[parentKey{u, t.identity(old, u.columns)}] {
			move := m.ofRow[child]
			move.ParentRenumbered = true
			m.ofRow[child] = move
		}
	}
}

// TakeMoves gives the rows whose key has changed since the last call.
func (w *Workload) TakeMoves() map[Serial]Move {
	taken := w.moves.ofRow
	w.moves = newMoves()
	return taken
}
