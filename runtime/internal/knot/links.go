package knot

import "strings"

// blind is the link as a case-blind collation takes it. Where two links are
// only alike, the rows are tried, and MySQL has the last word.
func (l Link) blind() Link { return Link(strings.ToLower(string(l))) }

// links indexes the pending rows by the ends of their links.
type links struct {
	// offered counts the rows that offer a value and do not stay.
	offered map[Link]int
	needing map[Link][]*Row
	// vacating is by the exact value, since it holds rows back without asking MySQL.
	vacating map[Link][]*Row
}

func index(rows []*Row) links {
	x := links{offered: map[Link]int{}, needing: map[Link][]*Row{}, vacating: map[Link][]*Row{}}
	for _, row := range rows {
		for _, l := range row.Offers {
			x.offered[l.blind()]++
		}
		for _, l := range row.Needs {
			x.needing[l.blind()] = append(x.needing[l.blind()], row)
		}
		for _, l := range row.Vacates {
			x.vacating[l] = append(x.vacating[l], row)
		}
	}
	return x
}

// holdBack marks every row that depends on one that stays, in one pass however
// long the chain. It reports whether any row is left to write.
func holdBack(rows []*Row) bool {
	x := index(rows)
	var staying []*Row
	for _, row := range rows {
		for _, l := range row.Needs {
			row.Stays = row.Stays || x.offered[l.blind()] == 0
		}
		if row.Stays {
			staying = append(staying, row)
		}
	}
	stay := func(dependents []*Row) {
		for _, row := range dependents {
			if !row.Stays {
				row.Stays = true
				staying = append(staying, row)
			}
		}
	}
	for i := 0; i < len(staying); i++ {
		for _, l := range staying[i].Offers {
			x.offered[l.blind()]--
			if x.offered[l.blind()] == 0 {
				stay(x.needing[l.blind()])
			}
		}
		// The row keeps its old parent, unless another takes that one's place.
		for _, l := range staying[i].Leaves {
			if x.offered[l.blind()] == 0 {
				stay(x.vacating[l])
			}
		}
	}
	tie(rows)
	return len(staying) < len(rows)
}

// tie sets Tied, among the rows that do not stay.
func tie(rows []*Row) {
	ends := map[Link]int{}
	each := func(do func(row *Row, l Link)) {
		for _, row := range rows {
			for _, some := range [][]Link{row.Needs, row.Leaves, row.Offers, row.Vacates} {
				for i := 0; i < len(some) && !row.Stays; i++ {
					do(row, some[i].blind())
				}
			}
		}
	}
	each(func(row *Row, l Link) {
		row.Tied = false
		ends[l]++
	})
	each(func(row *Row, l Link) { row.Tied = row.Tied || ends[l] > 1 })
}
