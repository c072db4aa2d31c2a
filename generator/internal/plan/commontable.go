package plan

import (
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// A MySQL table that setup makes for several writers is laid out once, from what each would
// make alone. Each is then planned against that layout, as against a table that exists.

// layOutCommonTables adds those layouts to the tables that exist.
func (p *planner) layOutCommonTables() {
	for _, name := range sortedKeys(p.writers) {
		writers := p.writers[name]
		if len(writers) == 1 || p.existing[name] != nil {
			continue
		}
		var alone []*Table
		for _, w := range writers {
			if trial := w.planAlone(); trial.Target != nil && trial.Target.Key != nil {
				alone = append(alone, trial)
			}
		}
		if len(alone) < len(writers) {
			continue // the real plan says why
		}
		if layout := writers[0].layOutCommon(alone); layout != nil {
			p.existing[name] = layout
			p.laidOut[name] = true
		}
	}
}

// planAlone plans a copy of the table, and drops its refusals.
func (t *Table) planAlone() *Table {
	quiet := *t.planner
	quiet.Project = &Project{Groups: t.planner.Groups, Tables: t.planner.Tables}
	trial := *t
	trial.planner = &quiet
	trial.planRows()
	return &trial
}

// layOutCommon gives nil after a refusal.
func (t *Table) layOutCommon(alone []*Table) *catalog.TargetTable {
	key, ok := t.commonKey(alone)
	layout := &catalog.TargetTable{Name: t.config.Target, Engine: "InnoDB", FromSetup: true}
	layout.Unique = []catalog.UniqueIndex{{Name: "PRIMARY", Columns: key}}
	laid := nameSet{}
	for _, w := range alone {
		for _, c := range w.Target.Columns {
			if laid[strings.ToLower(c.Name)] {
				continue
			}
			laid.claim(c.Name)
			column, joined := t.commonColumn(alone, c.Name)
			layout.Columns = append(layout.Columns, column)
			ok = ok && joined
		}
	}
	if !ok {
		return nil
	}
	return layout
}

// commonKey is every column that is in a writer's key, after the constants in which writers differ.
func (t *Table) commonKey(alone []*Table) (key []string, ok bool) {
	add := func(name string) {
		if !slices.ContainsFunc(key, func(k string) bool { return strings.EqualFold(k, name) }) {
			key = append(key, name)
		}
	}
	for _, w := range alone {
		if site := w.Target.Site; site != nil {
			add(site.Name)
		}
	}
	for _, c := range alone[0].Target.Constants {
		lacks := func(w *Table) bool { return !slices.Contains(w.Target.Constants, w.Target.column(c.Name)) }
		differs := func(w *Table) bool { return w.constant(c) != alone[0].constant(c) }
		if !slices.ContainsFunc(alone, lacks) && slices.ContainsFunc(alone, differs) {
			add(c.Name)
		}
	}
	for _, w := range alone {
		for _, c := range w.Target.Key {
			add(c.Name)
		}
	}
	ok = true
	for i, w := range alone {
		for _, name := range key {
			if c := w.Target.column(name); !slices.Contains(w.Target.Key, c) && !slices.Contains(w.Target.Constants, c) {
				t.writers()[i].refuse("", "shares MySQL's %s with other tables, and one of them has %s in its key; map a column of this one's key to it under columns, or give it a value under constants",
					t.config.Target, name)
				ok = false
			}
		}
	}
	return key, ok
}

// commonColumn holds what each writer puts in a column, and NULL if one puts nothing there.
// A constant takes the type of the others' values.
func (t *Table) commonColumn(alone []*Table, name string) (common catalog.TargetColumn, ok bool) {
	var typed, constants []*TargetColumn
	nullable := false
	for _, w := range alone {
		switch c := w.Target.column(name); {
		case c == nil:
			nullable = true
		case slices.Contains(w.Target.Constants, c):
			constants = append(constants, c)
		default:
			typed = append(typed, c)
		}
	}
	if typed == nil {
		typed = constants
	}
	common = typed[0].TargetColumn
	for _, c := range typed {
		nullable = nullable || c.Nullable
		if c.Type == common.Type {
			continue
		}
		wider, joined := spelled(common).Widen(c.Type)
		if !joined {
			t.refuse("", "shares MySQL's %s with other tables, and its column %s would be both %s and %s; name another for one of them under columns or site_column",
				t.config.Target, name, common.Type, c.Type)
			return common, false
		}
		common.Type = wider.Type
	}
	common.Nullable = nullable
	return common, true
}

// planCommonCreate has every writer of a table that setup makes carry the same create.sql, with the columns of all.
func (p *planner) planCommonCreate(writers []*Table) {
	name := strings.ToLower(writers[0].config.Target)
	unplanned := func(w *Table) bool { return w.Target == nil || w.Target.Key == nil }
	if len(writers) == 1 || p.existing[name] == nil || slices.ContainsFunc(writers, unplanned) {
		return
	}
	creates := p.laidOut[name] || !slices.ContainsFunc(writers, func(w *Table) bool { return !w.Target.Create })
	common := &Target{SQL: writers[0].Target.SQL, Key: writers[0].Target.Key}
	for _, column := range p.existing[name].Columns {
		isWritten := func(w *Table) bool { return w.Target.column(column.Name).Value != "" }
		if at := slices.IndexFunc(writers, isWritten); at >= 0 {
			common.Columns = append(common.Columns, writers[at].Target.column(column.Name))
		}
	}
	for _, w := range writers {
		w.Target.Create = creates
		w.Target.common = common
	}
	if p.laidOut[name] && !common.holdsRow() {
		writers[0].refuse("", "shares MySQL's %s with other tables, and a row of all their %d columns would pass InnoDB's limits; exclude some, or give one of them another target",
			writers[0].Target.Name, len(common.Columns))
	}
}

// holdsRow reports whether the table is within InnoDB's limits as it is.
func (g *Target) holdsRow() bool {
	used := room{columns: len(g.Columns)}
	for _, c := range g.Columns {
		used.row += c.rowBytes()
		used.page += c.pageBytes()
	}
	key := 0
	for _, c := range g.Key {
		key += c.dataBytes()
	}
	return used.fits() && key <= maxKeyBytes && len(g.Key) <= maxKeyColumns
}

// Created is the table as create.sql makes it.
func (g *Target) Created() *Target {
	if g.common != nil {
		return g.common
	}
	return g
}
