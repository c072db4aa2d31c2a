package ddl

import (
	"slices"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// readViews reads the views whose columns are plain columns of one table. It comes
// last, when the tables are final. Most views are not wanted, so the others cost no warning.
func (s *schema) readViews() []catalog.Table {
	var views []catalog.Table
	position := map[objectName]int{}
	for _, p := range s.views {
		v := &table{Table: catalog.Table{View: true}}
		name := p.objectName()
		v.Library, v.Name = name.library, name.name
		if p.accept("FOR SYSTEM NAME") {
			v.SystemName = p.name()
		}
		s.fromQuery(&p, v)
		v.Normalize()
		if _, seen := position[name]; !seen {
			position[name] = len(views)
			views = append(views, catalog.Table{})
		}
		// The last definition counts, even if it is one that cannot be read.
		if views[position[name]] = v.Table; p.err != nil || s.byName[name] != nil {
			views[position[name]].Columns = nil
		}
	}
	return slices.DeleteFunc(views, func(v catalog.Table) bool { return len(v.Columns) == 0 })
}
