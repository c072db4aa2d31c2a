package render

import "github.com/ccdgen/ccdgen/generator/internal/plan"

// addCreates adds a file for each MySQL table that setup creates. A DBA may run it by hand instead.
func (f *folder) addCreates() {
	t := f.table
	if t.Mirror != nil && t.Target.Create {
		f.addFile(t.Target.CreateFile, "table/create.sql", f.data())
	}
	if t.Staging != nil {
		staging := t.Staging.Table
		f.addFile(staging.Target.CreateFile, "shape/staging/create.sql", tableData{Table: staging})
	}
	if t.History != nil {
		for _, part := range t.History.Parts {
			f.addFile(part.Target.CreateFile, "shape/history/create.sql", tableData{Table: t, Part: part})
		}
	}
}

// addApply adds the statements that write a batch, in the order in which they run.
func (f *folder) addApply() {
	t := f.table
	if t.Mirror != nil {
		for _, l := range t.Mirror.Lookups {
			f.addStatement(applyFile, l.Statement, "mirror/lookup", tableData{Table: t, Lookup: l})
		}
		f.addStatements(applyFile, "mirror/", "held")
	}
	f.addStatements(applyFile, "table/", "reread")
	if t.Mirror != nil {
		for _, c := range t.Mirror.Codes {
			f.addStatement(applyFile, c.Statement, "mirror/codes", tableData{Table: t, Code: c})
		}
		f.addMirrorWrites(t.Mirror)
	}
	if t.Staging != nil {
		f.addForStaging(applyFile, "mirror/", "held", "lock")
		f.addForStaging(applyFile, "staging/", "upsert")
	}
	if t.History != nil {
		f.addStatement(applyFile, "history_last", "history/last", tableData{Table: t, Part: t.History.Parts[0]})
		f.addForHistory("insert")
	}
	// What reads these tables afterwards: flows and export.
	if t.Staging != nil {
		f.addForStaging(applyFile, "staging/", "pending", "claim", "newest", "done")
	}
	if t.History != nil {
		f.addForHistory("select")
	}
}

// addMirrorWrites adds the lock, deletes, key changes, updates and inserts, then what settles a clash of
// unique values, and then the checks of foreign keys.
func (f *folder) addMirrorWrites(m *plan.Mirror) {
	add := func(name string) { f.addStatements(applyFile, "mirror/", name) }
	add("lock")
	if m.SoftDelete == nil {
		add("delete")
	} else {
		f.addStatement(applyFile, "delete", "mirror/mark", tableData{Table: f.table})
	}
	if m.SoftDelete != nil && m.SoftDelete.Revived != nil {
		add("revive")
	}
	if m.SoftDelete != nil && m.SoftDelete.Rewritten != nil {
		add("rewrite")
	}
	if m.Rekeys {
		add("rekey")
	}
	add("update")
	if len(m.Merged) > 0 {
		for _, name := range []string{"merge_create", "merge_load", "merge_fill", "merge_lock", "merge_update", "merge_insert", "merge_drop"} {
			if name == "merge_lock" && m.SourceOrder {
				continue
			}
			f.addStatement(applyFile, name, "mirror/"+name, tableData{Table: f.table, Tag: "merge.sql"})
		}
	}
	if m.OwnID != nil {
		add("ids")
	}
	if m.Guard != nil {
		add("upsert")
	}
	if m.Loads {
		add("load")
	}
	add("insert")
	for _, r := range m.Rivals {
		f.addRival(r)
	}
	if m.Unlinked != nil {
		add("unlink")
	}
	addChecks := func(template string, checks []plan.KeyCheck) {
		for _, check := range checks {
			f.addStatement(applyFile, check.Statement, "mirror/"+template, tableData{Table: f.table, Check: check})
		}
	}
	addChecks("guard", m.Guards)
	addChecks("parent", m.Parents)
	addChecks("children", m.Children)
}

func (f *folder) addRival(r *plan.Rival) {
	data := tableData{Table: f.table, Rival: r}
	if r.Holders != "" {
		f.addStatement(applyFile, r.Holders, "mirror/holders", data)
	}
	if r.Park != "" {
		f.addStatement(applyFile, r.Park, "mirror/park", data)
	}
	for _, data.Free = range r.Frees {
		f.addStatement(applyFile, data.Free.Statement, "mirror/free", data)
	}
}

// addReconcile adds the statements that compare a table, in the order in which they run.
func (f *folder) addReconcile() {
	addForMySQL := func(names ...string) {
		if f.table.Mirror != nil {
			f.addStatements(reconcileFile, "mirror/", names...)
		}
		if f.table.Staging != nil {
			f.addForStaging(reconcileFile, "mirror/", names...)
		}
	}
	addForMySQL("count_target")
	if f.table.ByMember() {
		f.addStatements(reconcileFile, "table/", "use_member")
	}
	f.addStatements(reconcileFile, "table/", "walk_first", "walk_next", "locks_first", "locks_next")
	addForMySQL("read")
	f.addStatements(reconcileFile, "table/", "count_source")
	addForMySQL("keys_first", "keys_next")
	if f.table.Mirror != nil {
		for _, finder := range f.table.Mirror.Finders {
			f.addStatement(reconcileFile, finder.Statement, "mirror/find", tableData{Table: f.table, Finder: finder})
		}
	}
}

func (f *folder) addForStaging(file, prefix string, names ...string) {
	for _, name := range names {
		f.addStatement(file, "staging_"+name, prefix+name, tableData{Table: f.table.Staging.Table})
	}
}

func (f *folder) addForHistory(name string) {
	for _, part := range f.table.History.Parts {
		f.addStatement(applyFile, part.Prefix+"_"+name, "history/"+name, tableData{Table: f.table, Part: part})
	}
}
