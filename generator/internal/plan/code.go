package plan

import (
	"slices"
	"strings"
)

// LookupCode is some columns of a replicated table that lookups go by, as one of its writers sees them.
type LookupCode struct {
	// Statement is its name in apply.sql.
	Statement string
	// Columns hold the code, and Primary the row's id.
	Columns, Primary []*TargetColumn
	// The rest are as in the runtime's shape.Code.
	Name                          string
	BySite, InKey, Guarded, Keyed bool
}

// mirrorsOf gives the tables that keep a lookup's table. It has none if that is the shop's own.
func (t *Table) mirrorsOf(l *Lookup) []*Table {
	unplanned := func(w *Table) bool { return w.Mirror == nil || w.Target.Key == nil }
	return slices.DeleteFunc(slices.Clone(t.planner.writers[strings.ToLower(l.Table.Name)]), unplanned)
}

// planMeetings settles what a mirror needs to know of the others, once all are planned.
func (t *Table) planMeetings() {
	if t.Mirror == nil || t.Target.Key == nil {
		return
	}
	t.planFrees()
	for _, l := range t.lookups {
		if l.Into == nil {
			continue // after a refusal
		}
		t.checkLimits(l)
		t.watchCode(l)
		if condition := t.findable(l); l.InKey() && condition != "" {
			t.Mirror.Swept = append(t.Mirror.Swept, condition)
			t.Mirror.Spares = true
		}
	}
}

// checkLimits refuses a fixed value that a marked row loses. The rows that had found it could never be changed again.
func (t *Table) checkLimits(l *Lookup) {
	for _, w := range t.mirrorsOf(l) {
		for _, name := range sortedKeys(l.rule.Where) {
			if w.marks(l.Table.column(name)) {
				t.refuse(l.Column.Name, "its lookup has %s under where, which the on_delete of %s sets, so the rows of a deleted one could be neither changed nor deleted; take it out of where",
					name, w.config.Name)
			}
		}
	}
}

// watchCode has the writers of a lookup's table tell ours when a code passes from row to row.
func (t *Table) watchCode(l *Lookup) {
	names := slices.Clone(l.unique)
	for _, m := range l.By {
		names = append(names, m.Theirs.Name)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	// A code that is the id stays with it.
	if slices.Contains(names, l.ID.Name) {
		return
	}
	name := l.Table.Name + "(" + list(names) + ")"
	if len(name) > maxCodeName {
		name = l.Table.Name + "(" + fingerprint(name) + ")"
	}
	for _, w := range t.mirrorsOf(l) {
		code := w.codeOf(name, names)
		code.BySite = code.BySite && t.findsOnlyOwnSite(l, w)
		code.Guarded = code.Guarded && slices.ContainsFunc(t.Target.linked, l.covers)
		code.Keyed = code.Keyed || l.InKey()
		if !slices.Contains(t.Target.Codes, name) {
			t.Target.Codes = append(t.Target.Codes, name)
		}
	}
	if l.InKey() && slices.Contains(t.Target.Codes, name) {
		l.Code = name
		for _, m := range l.By {
			l.InCode = append(l.InCode, slices.Index(names, m.Theirs.Name))
		}
	}
}

// findsOnlyOwnSite reports whether a lookup can find none of the rows that a writer makes at another site.
func (t *Table) findsOnlyOwnSite(l *Lookup, w *Table) bool {
	site := w.Target.Site
	if site == nil || l.Table.column(site.Name).Value != ":site" {
		return false
	}
	// A site of another group may have an id that is the same to MySQL, unless deploy.yaml refuses that.
	hasOtherIDs := func(n Neighbour) bool { return n.BySite && n.Group == w.Group.Name }
	return w.Group == t.Group || slices.ContainsFunc(t.Group.Neighbours, hasOtherIDs)
}

// maxCodeName is what the control tables hold.
const maxCodeName = 255

// codeOf gives the table's code of some columns, which it adds if need be.
func (t *Table) codeOf(name string, columns []string) *LookupCode {
	g, m := t.Target, t.Mirror
	if at := slices.IndexFunc(m.Codes, func(c *LookupCode) bool { return c.Name == name }); at >= 0 {
		return m.Codes[at]
	}
	code := &LookupCode{Statement: numbered("codes", len(m.Codes)+1), Name: name, Primary: g.columnsOf(g.Unique[0]), BySite: true, Guarded: true}
	for _, column := range columns {
		code.Columns = append(code.Columns, g.column(column))
	}
	changes := func(c *TargetColumn) bool {
		return !slices.Contains(g.Key, c) && (c.Value != "" || c.Generated || t.marks(c))
	}
	code.InKey = !slices.ContainsFunc(slices.Concat(code.Columns, code.Primary), changes)
	m.Codes = append(m.Codes, code)
	return code
}

// findable is the condition that leaves out the rows whose parent is none of the source's, such
// as a product that the shop has made itself. It is empty if there can be none.
func (t *Table) findable(l *Lookup) string {
	writers := t.mirrorsOf(l)
	// A row must not drop out of sight by what the source does to its parent.
	isSteady := func(c *TargetColumn) bool {
		return !slices.ContainsFunc(writers, func(w *Table) bool {
			theirs := w.Target.column(c.Name)
			return theirs.source != nil || theirs.Generated || w.marks(theirs)
		})
	}
	var conditions []string
	for _, name := range sortedKeys(l.Table.byName) {
		if c := l.Table.byName[name]; l.isFixed(c) && isSteady(c) {
			conditions = append(conditions, c.SQL+" = "+c.Value)
		}
	}
	for _, m := range l.By {
		if m.Theirs.Nullable && isSteady(m.Theirs) {
			conditions = append(conditions, m.Theirs.SQL+" IS NOT NULL")
		}
	}
	if written := rowsOfAny(writers); written != "" {
		conditions = append(conditions, written)
	}
	if len(conditions) == 0 {
		return ""
	}
	return "NOT EXISTS (SELECT 1 FROM " + l.Table.SQL + " WHERE " + t.pointsAt(l) + " AND (" + strings.Join(conditions, " AND ") + ") IS NOT TRUE)"
}

// rowsOfAny is the condition on the rows that some writers keep. It is empty if that is all of them, or there are no writers.
func rowsOfAny(writers []*Table) string {
	var each []string
	for _, w := range writers {
		conditions := w.ownRows()
		if conditions == nil {
			return ""
		}
		each = append(each, strings.Join(conditions, " AND "))
	}
	if len(each) > 1 {
		return "(" + strings.Join(each, " OR ") + ")"
	}
	return strings.Join(each, "")
}
