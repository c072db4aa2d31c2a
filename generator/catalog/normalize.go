package catalog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Normalize gives t the one form that a table has in a snapshot, whichever way
// it was read and whichever site it was read from.
func (t *Table) Normalize() {
	t.SystemName = chosenName(t.Name, t.SystemName)
	t.Label = strings.TrimSpace(t.Label)
	for i := range t.Columns {
		c := &t.Columns[i]
		c.SystemName = chosenName(c.Name, c.SystemName)
		c.Label = strings.TrimSpace(c.Label)
		if c.Format = strings.TrimPrefix(c.Format, "*"); c.Format == "ISO" || c.Type != Date && c.Type != Time {
			c.Format = ""
		}
	}
	for _, k := range t.Keys {
		for _, name := range k.Columns {
			if c := t.Column(name); c != nil && k.Kind == PrimaryKey {
				c.Nullable = false
			}
		}
	}

	// Constraint names are often made up by the system, so they cannot break ties.
	rank := []KeyKind{PrimaryKey, UniqueKey, PhysicalKey, IndexKey}
	slices.SortFunc(t.Keys, func(a, b Key) int {
		return cmp.Or(
			cmp.Compare(slices.Index(rank, a.Kind), slices.Index(rank, b.Kind)),
			cmp.Compare(len(a.Columns), len(b.Columns)),
			slices.Compare(a.Columns, b.Columns))
	})
	var keys []Key
	seen := map[string]bool{}
	for _, k := range t.Keys {
		set := strings.Join(slices.Sorted(slices.Values(k.Columns)), "\x00")
		if !seen[set] && t.Identifies(k) {
			keys = append(keys, k)
		}
		seen[set] = true
	}
	t.Keys = keys
}

// Identifies reports whether k can name every row: each of its columns exists and is NOT NULL.
func (t *Table) Identifies(k Key) bool {
	return len(k.Columns) > 0 && !slices.ContainsFunc(k.Columns, func(name string) bool {
		c := t.Column(name)
		return c == nil || c.Nullable
	})
}

var (
	numberedName = regexp.MustCompile(`^(.{5})[0-9]{5}$`)
	ordinaryName = regexp.MustCompile(`^[A-Z$#@][A-Z0-9_$#@]*$`)
)

// chosenName drops a system name that nobody chose. The number in CUSTO00001
// depends on the order of creation, so it differs between sites.
func chosenName(name, system string) string {
	if system == name || strings.HasPrefix(system, `"`) {
		return ""
	}
	if m := numberedName.FindStringSubmatch(system); m != nil && (strings.HasPrefix(name, m[1]) || !ordinaryName.MatchString(name)) {
		return ""
	}
	return system
}

// Heading gives the label of a column that has a heading but no text. A column
// that was given no heading has its name there.
func (c *Column) Heading(heading string) string {
	words := strings.Fields(heading)
	if joined := strings.Join(words, ""); joined == strings.ReplaceAll(c.Name, " ", "") || joined == c.SystemName {
		return ""
	}
	return strings.Join(words, " ")
}
