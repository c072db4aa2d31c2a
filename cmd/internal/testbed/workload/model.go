package workload

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// row holds the values of a table's tracked columns, by position. The others are empty.
type row []string

type operation int

const (
	insert operation = iota
	update
	keyUpdate
	remove
	shiftKeys
)

// change is one statement on one row, or in a shift on two.
type change struct {
	table     *table
	operation operation
	old       row   // nil for an insert, unless that makes a twin of it
	rrn       int64 // of old, in a table by record number
	columns   []int
	values    []string
	second    *change // has only old and values
}

// identity spells the values of some columns, the same for all that Db2 takes as equal.
func (t *table) identity(r row, columns []int) string {
	var b strings.Builder
	for _, i := range columns {
		value := strings.TrimRight(r[i], " ")
		if c := t.columns[i]; c.Scale > 0 && strings.Contains(value, ".") {
			value = strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
		}
		b.WriteString(value)
		b.WriteString("\x00\xff")
	}
	return b.String()
}

// attempt makes a change to the model, or returns nil if a constraint forbids the one that it drew.
func (t *table) attempt(r *rand.Rand, op operation) *change {
	switch {
	case op == insert && len(t.uniques) == 0 && len(t.rows) > 0 && r.IntN(twinEvery) == 0:
		return t.twin(r)
	case op == insert:
		return t.insert(r)
	case len(t.rows) == 0:
		return nil
	case op == shiftKeys && len(t.uniques) > 0:
		return t.shift(r)
	case op == remove:
		return t.remove(r.IntN(len(t.rows)))
	case op == keyUpdate && len(t.tracked) > 0 || len(t.free) == 0:
		return t.changeKey(r, t.key())
	case len(t.tracked) > len(t.key()) && r.IntN(10) == 0:
		return t.changeKey(r, t.tracked)
	}
	// Neighboring columns change together, which keeps the number of distinct statements small.
	first := r.IntN(len(t.free))
	c := &change{table: t, operation: update, old: t.rows[hot(r, len(t.rows))], columns: t.free[first:min(first+3, len(t.free))]}
	for _, i := range c.columns {
		c.values = append(c.values, t.columns[i].next(r, 0))
	}
	return c
}

// hot picks from 0 to n-1 by Zipf's law with exponent 1. Unlike rand.Zipf, it lets n vary.
func hot(r *rand.Rand, n int) int {
	return min(n, int(math.Pow(float64(n+1), r.Float64()))) - 1
}

// draw fills some tracked columns of next. It is false if a parent is needed and there is none.
func (t *table) draw(r *rand.Rand, next row, columns []int) bool {
	var earlier row
	if len(t.departed) > 0 && r.IntN(4) == 0 {
		earlier = t.departed[r.IntN(len(t.departed))]
	}
	for _, i := range columns {
		if earlier != nil {
			next[i] = earlier[i]
		} else {
			next[i] = t.columns[i].next(r, len(t.rows))
		}
	}
	for _, ref := range t.references {
		if _, found := ref.key.children[t.identity(next, ref.columns)]; found {
			continue
		}
		parents := ref.parent.rows
		if len(parents) == 0 {
			return false
		}
		parent := parents[len(parents)-1-hot(r, len(parents))] // new orders get the lines
		for j, i := range ref.columns {
			next[i] = parent[ref.key.columns[j]]
		}
	}
	return true
}

func (t *table) insert(r *rand.Rand) *change {
	next := make(row, len(t.columns))
	if !t.draw(r, next, t.tracked) || !t.fits(next, nil) {
		return nil
	}
	t.rows = append(t.rows, next)
	t.enter(next)
	c := &change{table: t, operation: insert}
	t.inserted++
	for i, col := range t.columns {
		if col.serial {
			next[i] = strconv.Itoa(t.inserted)
		}
		value := next[i]
		if !col.tracked && !col.serial {
			value = col.next(r, 0)
		}
		c.columns, c.values = append(c.columns, i), append(c.values, value)
	}
	return c
}

func (t *table) remove(i int) *change {
	old := t.rows[i]
	if t.hasChildren(old) {
		return nil
	}
	t.leave(old)
	last := len(t.rows) - 1
	t.rows[i], t.rows = t.rows[last], t.rows[:last]
	return &change{table: t, operation: remove, old: old}
}

// changeKey gives a row new values in one or all of the given tracked columns.
func (t *table) changeKey(r *rand.Rand, columns []int) *change {
	at := r.IntN(len(t.rows))
	if r.IntN(2) == 0 {
		at = hot(r, len(t.rows))
	}
	if r.IntN(3) > 0 {
		columns = columns[r.IntN(len(columns)):][:1]
	}
	old, next := t.rows[at], slices.Clone(t.rows[at])
	if t.hasChildren(old) || !t.draw(r, next, columns) || slices.Equal(old, next) || !t.fits(next, old) {
		return nil
	}
	t.leave(old)
	t.enter(next)
	t.rows[at] = next

	c := &change{table: t, operation: update, old: old}
	if key := t.key(); t.identity(old, key) != t.identity(next, key) {
		c.operation = keyUpdate
	}
	for _, i := range t.tracked {
		if next[i] != old[i] {
			c.columns, c.values = append(c.columns, i), append(c.values, next[i])
		}
	}
	return c
}

// fits says whether next breaks no unique key and has its parents, once it replaces old, which may be nil.
func (t *table) fits(next, old row) bool {
	for _, u := range t.uniques {
		id := t.identity(next, u.columns)
		_, taken := u.children[id]
		barred := taken || t.newKeys && u.former[id]
		if barred && (old == nil || id != t.identity(old, u.columns)) {
			return false
		}
	}
	for _, ref := range t.references {
		if _, found := ref.key.children[t.identity(next, ref.columns)]; !found {
			return false
		}
	}
	return true
}

func (t *table) hasChildren(r row) bool {
	return slices.ContainsFunc(t.uniques, func(u *unique) bool { return u.children[t.identity(r, u.columns)] > 0 })
}

func (t *table) enter(r row) {
	t.claim(r)
	t.adopt(r, 1)
}

func (t *table) claim(r row) {
	for _, u := range t.uniques {
		u.children[t.identity(r, u.columns)] = 0
	}
}

// adopt adds n to the children of r's parents.
func (t *table) adopt(r row, n int) {
	for _, ref := range t.references {
		id := t.identity(r, ref.columns)
		if _, found := ref.key.children[id]; found {
			ref.key.children[id] += n
		}
	}
}

const maxDeparted = 8

func (t *table) leave(r row) {
	for _, u := range t.uniques {
		id := t.identity(r, u.columns)
		delete(u.children, id)
		if t.serial() >= 0 {
			u.former[id] = true
		}
	}
	t.adopt(r, -1)
	if t.departed = append(t.departed, r); len(t.departed) > maxDeparted {
		t.departed = t.departed[1:]
	}
}
