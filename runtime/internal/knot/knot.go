// Package knot writes rows that wait for foreign keys, above all those that
// wait for each other: two rows that refer to one another, or a parent and its
// children that were renumbered together. MySQL checks a foreign key row by row,
// so no order of statements passes. Here the check is put off to the end of the
// transaction, as Db2 would.
package knot

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// Aside is a key that waits, with what cannot be read from the source again.
type Aside struct {
	Key value.Image `json:"key"`
	// From is the key at which MySQL still holds the row, if what waits is a key change.
	From value.Image `json:"from,omitempty"`
	// Moves is true of the key at the other end of such a change.
	Moves bool `json:"moves,omitempty"`
	// Postponed is true at both ends of a key change, and of a delete, that waits only for another session's lock.
	// The old key has the new one in To, and the new one has the row.
	Postponed bool        `json:"postponed,omitempty"`
	To        value.Image `json:"to,omitempty"`
	// Refilled is true of a delete that is Postponed since the source has a row at its key again.
	Refilled bool `json:"refilled,omitempty"`
	// StandIn is the new key of a key change that other sites' children hold up, once a second row has been put there.
	StandIn value.Image `json:"stand_in,omitempty"`
	// Held is true of a delete whose key has a looked-up id, by which MySQL held the row when it began to wait.
	Held bool `json:"held,omitempty"`

	// The next three are for that, and for a site that only sends records. Columns names the cells of Row.
	Deleted bool        `json:"deleted,omitempty"`
	Columns []string    `json:"columns,omitempty"`
	Row     value.Image `json:"row,omitempty"`
	// Sealed is in place of Row if the table has a mask.
	Sealed []byte `json:"sealed,omitempty"`
}

// Causes says why a table's keys wait. It is only for messages, and for how soon they are tried again.
type Causes struct {
	// Lookups names the tables in which a lookup has found nothing, in order and a line each.
	// It is no slice, since ccd.TableProgress was released as comparable.
	Lookups string `json:"lookups,omitempty"`
	// Busy is true if a key waits for another session in MySQL, which holds its row.
	Busy bool `json:"busy,omitempty"`
	// Queued is true if a key waits for changes that are still queued.
	Queued bool `json:"queued,omitempty"`
	// Other is true if a key waits for anything else.
	Other bool `json:"other,omitempty"`
}

// Tables gives the names in Lookups.
func (c Causes) Tables() []string {
	return strings.FieldsFunc(c.Lookups, func(r rune) bool { return r == '\n' })
}

// With gives the causes and one more: a lookup in a table or, if that is empty, another.
func (c Causes) With(table string) Causes {
	if table == "" {
		c.Other = true
		return c
	}
	tables := append(c.Tables(), table)
	slices.Sort(tables)
	c.Lookups = strings.Join(slices.Compact(tables), "\n")
	return c
}

// Tx is what a transaction must offer besides the methods of ccd.Tx.
type Tx interface {
	// Aside gives what is stored for each key, or nil if it does not wait.
	Aside(ctx context.Context, table string, keys []value.Image) ([]*Aside, error)
	// SetAside stores keys that do not wait yet.
	SetAside(ctx context.Context, table string, keys []*Aside) error
	// Unchecked runs write with foreign keys neither checked nor cascaded.
	Unchecked(ctx context.Context, write func() error) error
}

// Row is the pending write of one row.
type Row struct {
	// Needs are the parents that it will refer to and that MySQL lacks. Leaves are those that it stops referring to.
	Needs, Leaves []Link
	// Offers are the values that children can refer to once it is written, and Vacates those that they no longer can.
	Offers, Vacates []Link

	// Tied is true if another pending row is at the other end of one of its links. Only such a row may go unchecked.
	Tied bool
	// Stays is true if the row cannot be written yet.
	Stays bool
	// Untried is true if its last Write left it out for want of an id, and sent MySQL nothing.
	Untried bool

	// Gives is true if the write takes away a value that children may refer to, whose rules must run.
	// Such a row goes unchecked only if it is Forced, when nothing else helps.
	Gives, Forced bool
	// Attached is true if Detach has to leave the row alone. Again is true if Broken gives it only for that reason.
	Attached, Again bool
}

// Link is a foreign key's name with one value of its columns.
type Link string

// Table is the pending rows of one table.
type Table interface {
	Rows() []*Row
	// Reset forgets what was written, which has been rolled back.
	Reset()
	// Detach has the rows that are Tied and Give let go of their parents, where they can. Broken gives them their new ones.
	Detach(ctx context.Context, rows []*Row) error
	// Write writes some of the rows, and gives those that MySQL refused for a foreign key.
	Write(ctx context.Context, rows []*Row) (refused []*Row, err error)
	// Broken gives the rows that were written unchecked, and have left a child without its parent.
	Broken(ctx context.Context) ([]*Row, error)
	// Release removes the notes of the keys whose rows do not stay, and counts them.
	Release(ctx context.Context) (int64, error)
}

// Untie writes as many of the rows as leave every foreign key intact, and marks
// the others as staying. exec runs a statement in the transaction.
func Untie(ctx context.Context, exec func(context.Context, []byte) error, tables []Table) error {
	var all []*Row
	for _, t := range tables {
		all = append(all, t.Rows()...)
	}
	for holdBack(all) {
		if err := exec(ctx, []byte("SAVEPOINT knot")); err != nil {
			return err
		}
		refused, broken, err := try(ctx, tables)
		if err != nil {
			return err
		}
		for _, row := range slices.Concat(refused, broken) {
			row.Stays = row.Stays || !row.Again
			row.Again = false
		}
		// Writing the others again would change nothing but their AUTO_INCREMENT values.
		if len(broken) == 0 && !slices.ContainsFunc(refused, func(r *Row) bool { return !r.Untried }) {
			return nil
		}
		if err := exec(ctx, []byte("ROLLBACK TO SAVEPOINT knot")); err != nil {
			return err
		}
	}
	return nil
}

// checkedPasses bounds the work on a long chain of rows that cannot be detached, of which each pass frees one.
const checkedPasses = 10

// try writes the rows that do not stay, and gives those that must after all.
func try(ctx context.Context, tables []Table) (refused, broken []*Row, err error) {
	pending := make([][]*Row, len(tables))
	givers := make([][]*Row, len(tables))
	for i, t := range tables {
		t.Reset()
		for _, row := range t.Rows() {
			row.Forced = false
			switch {
			case row.Stays:
			case row.Gives && row.Tied:
				givers[i] = append(givers[i], row)
			default:
				pending[i] = append(pending[i], row)
			}
		}
		if err := t.Detach(ctx, givers[i]); err != nil {
			return nil, nil, err
		}
	}
	// The others go first, since they may be the children that have to leave.
	if len(slices.Concat(givers...)) > 0 {
		if err := writeAll(ctx, tables, pending, 1); err != nil {
			return nil, nil, err
		}
		for i := range pending {
			pending[i] = append(givers[i], pending[i]...)
		}
		if err := writeAll(ctx, tables, pending, checkedPasses); err != nil {
			return nil, nil, err
		}
	}
	for _, row := range slices.Concat(pending...) {
		row.Forced = true
	}
	if err := writeAll(ctx, tables, pending, math.MaxInt); err != nil {
		return nil, nil, err
	}
	for _, t := range tables {
		rows, err := t.Broken(ctx)
		if err != nil {
			return nil, nil, err
		}
		broken = append(broken, rows...)
	}
	return slices.Concat(pending...), broken, nil
}

// writeAll leaves in pending what MySQL refuses. A row that has to be checked may pass once the others are written.
func writeAll(ctx context.Context, tables []Table, pending [][]*Row, passes int) error {
	for moved := true; moved && passes > 0; passes-- {
		moved = false
		for i, t := range tables {
			left, err := t.Write(ctx, pending[i])
			if err != nil {
				return err
			}
			moved = moved || len(left) < len(pending[i])
			pending[i] = left
		}
	}
	return nil
}
