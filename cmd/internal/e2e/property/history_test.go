package property

import (
	"errors"
	"fmt"
	"math/rand/v2"
)

// keys is small, so that changes keep meeting each other.
const keys = 7

// history makes random statements for tables of one layout.
type history struct {
	*rand.Rand
	tables []string
	// gentle leaves out what a target's own columns are not promised to follow.
	gentle bool
	nextID int
}

// statement may break a unique key. The source then refuses it, and nothing happens.
func (h *history) statement() string {
	table := h.tables[h.IntN(len(h.tables))]
	k, other, sub := h.IntN(keys), h.IntN(keys), []string{"a", "A", "é"}[h.IntN(3)]
	bin, otherBin := h.IntN(3*keys), h.IntN(3*keys)
	qty := []string{"NULL", fmt.Sprintf("%d.%02d", h.IntN(100), h.IntN(100))}[min(1, h.IntN(6))]
	row := fmt.Sprintf("K = %d AND SUB = '%s'", k, sub)
	kinds := 100
	if h.gentle {
		kinds = 80
	}
	switch n := h.IntN(kinds); {
	case n < 32:
		h.nextID++
		return fmt.Sprintf("INSERT INTO %s VALUES (%d, '%s', %d, %d, %s)", table, k, sub, h.nextID, bin, qty)
	case n < 42:
		return fmt.Sprintf("UPDATE %s SET QTY = %s WHERE K = %d", table, qty, k)
	case n < 50:
		return fmt.Sprintf("UPDATE %s SET BIN = %d WHERE %s", table, bin, row)
	case n < 70:
		return fmt.Sprintf("UPDATE %s SET K = %d WHERE %s", table, other, row)
	case n < 80:
		return fmt.Sprintf("DELETE FROM %s WHERE %s", table, row)
	case n < 86:
		return fmt.Sprintf("UPDATE %s SET K = MOD(K + %d, %d)", table, 1+h.IntN(2), keys)
	case n < 90:
		return fmt.Sprintf("UPDATE %s SET K = %d - K, QTY = %s WHERE K IN (%d, %d)", table, k+other, qty, k, other)
	case n < 93:
		return fmt.Sprintf("UPDATE %s SET BIN = %d - BIN WHERE BIN IN (%d, %d)", table, bin+otherBin, bin, otherBin)
	case n < 96:
		return fmt.Sprintf("UPDATE %s SET BIN = MOD(BIN + 1, %d)", table, 3*keys)
	case n < 99:
		return fmt.Sprintf("DELETE FROM %s WHERE K >= %d", table, k)
	}
	return "TRUNCATE TABLE " + table
}

func isDuplicateKey(err error) bool { return hasState(err, "23505") }

func isLocked(err error) bool { return hasState(err, "57033") }

func hasState(err error, state string) bool {
	var e interface{ SQLState() string }
	return errors.As(err, &e) && e.SQLState() == state
}
