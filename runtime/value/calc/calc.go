// Package calc holds the values of SQL that a generated filter or derived column
// works with: Text, Number, Moment and Truth. It is for generated code.
//
// Each can be NULL, or stand for a fault such as a division by zero. Both pass
// through whatever is worked out from them, and a fault makes a bad row only if
// it reaches the result. So a branch that is not taken raises nothing.
// No fault holds a value.
package calc

import "github.com/ccdgen/ccdgen/runtime/value"

// state says why there is no value. It is zero if there is one.
type state struct {
	null  bool
	fault *fault
}

type fault struct {
	err error
	// cell is the position of the source's cell that could not be read, or noCell.
	cell int
}

const noCell = -1

// These are NULL in each type.
var (
	NullText   = Text{state: state{null: true}}
	NullNumber = Number{state: state{null: true}}
	NullMoment = Moment{state: state{null: true}}
	NullTruth  = Truth{state: state{null: true}}
)

func failed(err error) state { return state{fault: &fault{err, noCell}} }

func (s state) absent() bool { return s != state{} }

// with gives the state of what is worked out from two values. A fault outranks NULL.
func (s state) with(t state) state {
	if s.fault != nil || !t.absent() {
		return s
	}
	return t
}

// IsNull is IS NULL.
func (s state) IsNull() Truth { return Truth{state{fault: s.fault}, s.null} }

// put hands d the cell of the derived column at a position.
func (s state) put(d *value.Decoder, at int, text string) {
	d.Put(at, value.Cell{Text: text, Null: s.absent()})
	s.report(d, at)
}

// report lays a fault to the source's cell that caused it, or else to the given position.
func (s state) report(d *value.Decoder, at int) {
	if s.fault == nil {
		return
	}
	if s.fault.cell != noCell {
		at = s.fault.cell
	}
	d.Refuse(at, s.fault.err)
}

// Truth is a condition's outcome. NULL is SQL's UNKNOWN.
type Truth struct {
	state
	yes bool
}

// TruthOf is TRUE or FALSE.
func TruthOf(yes bool) Truth { return Truth{yes: yes} }

func (t Truth) is(yes bool) bool { return !t.absent() && t.yes == yes }

// Not is NOT.
func (t Truth) Not() Truth { return Truth{t.state, !t.yes} }

// Equal is =.
func (t Truth) Equal(u Truth) Truth { return Truth{t.with(u.state), t.yes == u.yes} }

// NotEqual is <>.
func (t Truth) NotEqual(u Truth) Truth { return t.Equal(u).Not() }

// All is AND. One false term settles it, whatever faults the others have.
func All(terms ...Truth) Truth { return settle(false, terms) }

// Any is OR. One true term settles it, whatever faults the others have.
func Any(terms ...Truth) Truth { return settle(true, terms) }

func settle(by bool, terms []Truth) Truth {
	var s state
	for _, t := range terms {
		if t.is(by) {
			return t
		}
		s = s.with(t.state)
	}
	return Truth{s, !by}
}

func (t Truth) digit() string {
	if t.yes {
		return "1"
	}
	return "0"
}

// Number is 1 or 0.
func (t Truth) Number() Number { return Number{state: t.state, read: value.MustDecimal(t.digit())} }

// Holds reports whether a filter is true, and tells d of a fault.
func (t Truth) Holds(d *value.Decoder) bool {
	t.report(d, noCell)
	return t.is(true)
}

// Put makes t the next cell of d, which has the given position.
func (t Truth) Put(d *value.Decoder, at int) { t.put(d, at, t.digit()) }
