package plan

import "github.com/ccdgen/ccdgen/generator/catalog"

// Staging is the plan of a condensed staging table.
type Staging struct {
	// Table is the plan of a mirror whose rows are those that are not marked D,
	// so that a mirror's templates give the statements that read them.
	Table *Table
}

// stagingColumns follow the source's. Every write makes a row unprocessed and unclaimed.
var stagingColumns = []struct {
	catalog.TargetColumn
	value string
}{
	{catalog.TargetColumn{Name: "IBMSNAP_COMMITSEQ", Type: "varbinary(16)"}, ":snap.commit"},
	{catalog.TargetColumn{Name: "IBMSNAP_INTENTSEQ", Type: "varbinary(16)"}, ":snap.intent"},
	{exactText("IBMSNAP_OPERATION", 1), ":snap.operation"},
	{catalog.TargetColumn{Name: "IBMSNAP_LOGMARKER", Type: "datetime(6)", Nullable: true}, ":snap.logmarker"},
	{catalog.TargetColumn{Name: "LOAD_STATUS", Type: "smallint"}, "-1"},
	{catalog.TargetColumn{Name: "LOAD_CLAIMED", Type: "tinyint"}, "0"},
}

func (t *Table) planStaging() {
	g := t.newOutput(t.config.Staging.Target, "staging", "staging")
	view := *t
	view.Target, view.Mapped, view.Key = g, nil, make([]*Column, len(t.Key))
	t.Staging = &Staging{Table: &view}

	// These names are taken first, so that a clash is laid to the source column.
	for _, c := range stagingColumns {
		g.add(c.TargetColumn)
	}
	for _, original := range t.Mapped {
		c := *original
		c.Target = t.put(g, c.Name, c.copyColumn(c.Target.Name), ":"+c.Field)
		c.Target.source, view.Mapped = &c, append(view.Mapped, &c)
		if c.Key > 0 {
			view.Key[c.Key-1] = &c
		}
	}
	t.putConstants(g)
	for _, c := range stagingColumns {
		column := g.column(c.Name)
		column.Value, g.Columns = c.value, append(g.Columns, column)
	}
	if g.Site != nil && g.column(g.Site.Name) != g.Site {
		t.refuse("", "MySQL's %s has a column %s for another purpose; choose another site_column", g.Name, g.Site.Name)
	}
	view.planCreate()
	t.checkOutput(g, "staging", "IBMSNAP_OPERATION")

	m := &Mirror{Order: view.Key}
	view.Mirror = m
	if g.Site != nil {
		m.Ours = append(m.Ours, g.Site.SQL+" = :site")
	}
	m.Ours = append(m.Ours, "`IBMSNAP_OPERATION` <> 'D'")
	for _, c := range g.Columns {
		if c != g.Site && (c.source == nil || c.source.Key == 0) {
			m.Upserted = append(m.Upserted, c)
		}
	}
}
