package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Setting is one of a table's rules, spelled for people. The generated code
// lists them, so that a later "diff --summary" can say which have changed.
type Setting struct {
	// Name is the key in ccdgen.yaml, where there is one.
	Name string
	// Column is a source column or, for a constant and a derived column, MySQL's. It is empty for the table's own rules.
	Column string
	Text   string
}

// Settings gives the rules in the digest, and the few that decide no stored value.
func (t *Table) Settings() []Setting {
	var settings []Setting
	add := func(name, column, text string) {
		if text != "" {
			settings = append(settings, Setting{name, column, text})
		}
	}
	t.listRules(func(setting, name, value string) {
		switch setting {
		case "holds", "shape", "members", "capture": // the code shows these elsewhere
		case "filter", "scope", "derive", "lookup", "deleted": // these are spelled below
		case "constant":
			add(setting, name, t.constantSetting(name, strings.TrimPrefix(value, "=")))
		case "into":
			add("conversion", name, value)
		case "hook":
			add("hook_version", name, value)
		default:
			add(setting, name, value)
		}
	})
	if t.Filter != nil {
		add("filter", "", "("+t.Filter.Text+")")
	}
	if scope := t.Target.givenScope; scope != "" {
		add("scope", "", "("+scope+")")
	}
	if narrowed := t.Target.narrowed; narrowed != nil {
		add("scope beside other writers", "", "("+strings.Join(slices.Sorted(slices.Values(narrowed)), " AND ")+")")
	}
	for _, c := range t.Derived {
		add("derive", strings.ToLower(c.Name), "("+c.Expression.Text+")")
	}
	for _, l := range t.lookups {
		add("lookup", l.Column.Name, l.text())
	}
	for _, c := range t.all {
		if c.excluded && c.rule.Mask != nil {
			add("mask while excluded", c.Name, "hidden in rejects")
		}
	}
	add("stamps created", "", strings.ToLower(t.config.Stamps.Created))
	add("stamps updated", "", strings.ToLower(t.config.Stamps.Updated))
	add("on_delete", "", t.deleteText())
	slices.SortFunc(settings, func(a, b Setting) int { return cmp.Or(cmp.Compare(a.Column, b.Column), cmp.Compare(a.Name, b.Name)) })
	return settings
}

func (t *Table) constantSetting(column, text string) string {
	if slices.Contains(t.Target.Key, t.Target.column(column)) {
		return quoteText(text) + " in the key"
	}
	return quoteText(text)
}

func (l *Lookup) text() string {
	var conditions []string
	for _, m := range l.By {
		conditions = append(conditions, m.Theirs.Name+" = "+m.column.Name)
	}
	for _, a := range l.Where {
		conditions = append(conditions, strings.Trim(a.SQL, "`")+" = "+a.Value)
	}
	slices.Sort(conditions)
	text := fmt.Sprintf("%s.%s where %s", l.Table.Name, l.ID.Name, strings.Join(conditions, " and "))
	if l.OrNull {
		text += ", or else NULL"
	}
	return "(" + text + ")"
}

func (t *Table) deleteText() string {
	rule := t.config.OnDelete
	if rule == nil {
		return ""
	}
	var marks []string
	if rule.Stamp != "" {
		marks = append(marks, "stamp "+strings.ToLower(rule.Stamp))
	}
	for _, name := range sortedKeys(rule.Set) {
		marks = append(marks, "set "+strings.ToLower(name)+" = "+quoteText(rule.Set[name]))
	}
	return "(" + list(marks) + ")"
}
