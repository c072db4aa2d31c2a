package oracle

import (
	"maps"
	"slices"
	"strings"
)

// mark is one of the things that on_delete does to a row.
type mark struct {
	column string
	// holds is true in MySQL of a row that has the mark, given args.
	holds string
	args  []any
	// mapped is true if the column takes the source's values, so that a live row may have the mark too.
	mapped bool
}

func (t *table) marks() (marks []mark) {
	rule := t.OnDelete
	if rule == nil {
		return nil
	}
	if rule.Stamp != "" {
		marks = append(marks, mark{column: rule.Stamp, holds: backquote(rule.Stamp) + " IS NOT NULL"})
	}
	for _, name := range slices.Sorted(maps.Keys(rule.Set)) {
		mapped := slices.ContainsFunc(t.columns, func(c *column) bool { return strings.EqualFold(c.mapping.Target, name) })
		marks = append(marks, mark{column: name, holds: backquote(name) + " <=> ?", args: []any{rule.Set[name]}, mapped: mapped})
	}
	return marks
}
