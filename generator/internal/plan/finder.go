package plan

import "slices"

// Finder is a unique key by which explain finds our key: the shop's id, another code, or our own key with its looked-up ids.
type Finder struct {
	Statement string
	// Columns are those that a person gives. The site and the constants are known.
	Columns []*TargetColumn
}

func (t *Table) planFinders() {
	g, m := t.Target, t.Mirror
	for i, index := range g.Unique {
		columns := slices.DeleteFunc(g.columnsOf(index), (*TargetColumn).isFixed)
		isSourceKey := i == g.keyIndex && len(m.KeyLookups()) == 0
		hasOddType := slices.ContainsFunc(columns, func(c *TargetColumn) bool { return c.Spelling() == "" })
		if isSourceKey || hasOddType || len(columns) == 0 {
			continue
		}
		m.Finders = append(m.Finders, &Finder{Statement: numbered("find", len(m.Finders)+1), Columns: columns})
	}
}

// isFixed reports whether the column holds the site's id or a constant.
func (c *TargetColumn) isFixed() bool { return c.Value != "" && c.source == nil && !c.stamp }

// Spelling says how a person types the column's values, as the runtime's shape.Spelling does. It is empty if nobody would.
func (c *TargetColumn) Spelling() string {
	switch name := c.parsed.name; {
	case c.parsed.isExact():
		return "Number"
	case c.parsed.isText() || name == "enum" || name == "uuid":
		return "Text"
	case name == "binary" || name == "varbinary":
		return "Hex"
	case name == "date":
		return "Date"
	}
	return ""
}
