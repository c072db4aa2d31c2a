package knot

import "slices"

// HasTies reports whether some of the rows may have to be written together.
func HasTies(tables []Table) bool {
	var all []*Row
	for _, t := range tables {
		all = append(all, t.Rows()...)
	}
	return holdBack(all) && slices.ContainsFunc(all, func(r *Row) bool { return r.Tied })
}
