package plan

import "github.com/ccdgen/ccdgen/generator/catalog"

// These serve every feed that reads a change table: liveaudit, trigger and sqlrep.

// controlBytes is more than a change table's own columns take, stored or selected.
const controlBytes = 256

// claimChangeTable makes sure that a prune deletes nothing but this job's changes.
func (t *Table) claimChangeTable(name qualifiedName) bool {
	if first := t.site.pruned[name]; first != nil {
		t.refuse("", "its change table %s.%s is also that of %s.%s; name another with capture: {table: ...}",
			name.library, name.name, first.config.Library, first.config.Name)
		return false
	}
	t.site.pruned[name] = t
	if known := t.site.tables[name]; t.site.replicated[name] || known != nil && t.site.replicated[qualifiedName{known.Library, known.SystemName}] {
		t.refuse("", "its change table %s.%s is a replicated table, whose rows a prune would delete; give capture another library or table", name.library, name.name)
		return false
	}
	return true
}

// needsWholeBefore reports whether a filter or a shape reads an update's old values.
func (t *Table) needsWholeBefore() bool { return t.Filter != nil || t.config.History.Target != "" }

// fitExtract refuses a table whose extract, with reserved bytes beside its
// columns, or whose re-read is too wide for a select list.
func (t *Table) fitExtract(extracted []*Column, reserved int) {
	if !fitSelectList(extracted, reserved) || !fitSelectList(t.Columns, 0) {
		t.refuse("", "its %d columns do not fit in the 32,766 bytes of a Db2 for i select list; exclude some", len(t.Columns))
	}
}

// fitsIn reports whether another Db2 column holds every value of c unchanged.
func (c *Column) fitsIn(other *catalog.Column) bool {
	o := &Column{Column: *other, rule: c.rule}
	if stored, err := o.storedKind(); err != nil || stored != c.stored {
		return false
	}
	switch c.stored {
	case integerKind:
		return integerBits[o.Type] >= integerBits[c.Type]
	case decimalKind:
		return o.Scale >= c.Scale && o.precision()-o.Scale >= c.precision()-c.Scale
	case bytesKind:
		return o.Type == c.Type && (o.Length == c.Length || o.Length > c.Length && !c.isFixed())
	case textKind:
		// A fixed column would pad varying text.
		sameType := o.Type == c.Type || c.is(catalog.Char) && o.is(catalog.VarChar) || c.is(catalog.Graphic) && o.is(catalog.VarGraphic)
		sameSet := o.CCSID == c.CCSID || c.rule.CCSID == 0 && (c.repertoire() <= o.repertoire() && o.repertoire() != otherRepertoire)
		return sameType && sameSet && o.Length >= c.Length
	}
	return o.Type == c.Type && o.Scale >= c.Scale
}
