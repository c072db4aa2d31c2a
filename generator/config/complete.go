package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/configfile"
)

// Name gives the catalog form of an IBM i name as it is written in ccdgen.yaml:
// upper case, unless it stands in double quotes as in SQL.
func Name(written string) string {
	s := strings.TrimSpace(written)
	if len(s) >= 2 && s[0] == '"' && s[len(s)-1] == '"' {
		return strings.TrimRight(strings.ReplaceAll(s[1:len(s)-1], `""`, `"`), " ")
	}
	return strings.ToUpper(s)
}

// A group names a snapshot file and a folder, also where file names ignore case.
var groupName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,31}$`)

// complete fills in defaults, puts names in catalog form and finds duplicates.
func (l *loader) complete(c *Config) {
	c.Version = cmp.Or(c.Version, formatVersion)
	// An import path cannot hold a backslash, so one can only be a Windows separator.
	c.Output = cmp.Or(strings.ReplaceAll(c.Output, `\`, "/"), "../generated")
	c.OutputLine = l.lines[&c.Output]
	if len(c.Groups) == 0 && len(l.problems) == 0 {
		l.failf(l.lines[c], "there are no groups; add one with a name, a library and tables")
	}
	seen := map[string]int{}
	for i := range c.Groups {
		g := &c.Groups[i]
		line := l.lines[g]
		switch first, twice := seen[g.Name]; {
		case g.Name == "":
			l.failf(line, "the group has no name")
		case g.Name == "mysql":
			l.failf(line, "a group cannot be named mysql: mysql.json is the snapshot of the target")
		case !groupName.MatchString(g.Name):
			l.failf(line, "group name %q names files, so it must be a lower-case letter and then up to 31 lower-case letters, digits or _", g.Name)
		case twice:
			l.failf(line, "group %s is given twice; the first is on line %d", g.Name, first)
		default:
			seen[g.Name] = line
		}
		l.completeGroup(g)
	}
}

func (l *loader) completeGroup(g *Group) {
	g.Library = Name(g.Library)
	if s := g.SiteColumn; s != nil {
		s.Type = cmp.Or(s.Type, "VARCHAR(32)")
		if s.Name == "" {
			l.failf(l.lines[s], "site_column has no name")
		}
	}
	if g.Capture.Table != "" {
		l.failf(l.lines[&g.Capture.Table], "each table has a change table of its own; move \"table\" to the capture of one table")
	}
	l.inherit(&g.Capture, Capture{Kind: "liveaudit", Library: "CCDLIB", Timestamp: "AUD_TS", EntryType: "AUD_ENTTYP", RecordNumber: "AUD_RRN", Member: "AUD_MEMBER"})

	for i := range g.Tables {
		t := &g.Tables[i]
		l.completeTable(t, g)
		switch {
		case t.Name == "":
			l.failf(t.Line, "the table has no name")
		case t.Library == "":
			l.failf(t.Line, "table %s has no library; give one to the table or to its group", t.Name)
		}
	}
}

func (l *loader) completeTable(t *Table, g *Group) {
	t.Line = l.lines[t]
	t.Name = Name(t.Name)
	t.Library = cmp.Or(Name(t.Library), g.Library)
	l.completeShapes(t)
	l.inherit(&t.Capture, g.Capture)
	t.Zone = cmp.Or(t.Zone, g.Zone)
	for _, name := range g.Waive {
		if !slices.Contains(t.Waive, name) {
			t.Waive = append(t.Waive, name)
		}
	}
	t.Capture.Table = cmp.Or(t.Capture.Table, defaultChangeTable(t.Capture, t.Name))
	l.completeNames(t.Key, "key")
	l.completeNames(t.Exclude, "exclude")
	l.completeNames(t.Members, "members")

	if t.Columns == nil {
		return
	}
	line := func(key string) int { return l.lines[mapKey{&t.Columns, key}] }
	columns := map[string]Column{}
	for _, key := range slices.SortedFunc(maps.Keys(t.Columns), func(a, b string) int { return cmp.Or(line(a)-line(b), cmp.Compare(a, b)) }) {
		c, name := t.Columns[key], Name(key)
		if _, twice := columns[name]; twice {
			l.failf(line(key), "column %s is given twice", name)
		}
		c.Date, c.Time, c.Blank = strings.ToUpper(c.Date), strings.ToUpper(c.Time), strings.ToLower(c.Blank)
		c.Trim = strings.ToLower(c.Trim)
		columns[name] = c
	}
	t.Columns = columns
}

// shapes are in the order in which they lead.
var shapes = []string{"mirror", "staging", "history"}

// completeShapes names the MySQL table of each shape. A shape that stands alone
// takes target, if that is given.
func (l *loader) completeShapes(t *Table) {
	given := map[string]bool{}
	for i, written := range t.Shapes {
		switch name, line := strings.ToLower(strings.TrimSpace(written)), l.lines[&t.Shapes[i]]; {
		case !slices.Contains(shapes, name):
			l.failf(line, "shape %q is not one of mirror, staging and history; write several as a list, such as [mirror, history]", written)
		case given[name]:
			l.failf(line, "shape names %s twice", name)
		default:
			given[name] = true
		}
	}
	if len(given) == 0 {
		given["mirror"] = true
	}
	t.Shapes = slices.DeleteFunc(slices.Clone(shapes), func(name string) bool { return !given[name] })
	t.Shape = t.Shapes[0]

	base := cmp.Or(t.Target, strings.ToLower(t.Name))
	staging, history := base+"_R", base+"_history"
	if len(t.Shapes) == 1 {
		staging, history = cmp.Or(t.Target, staging), base
	}
	t.Target = base
	name := func(shape string, o *Output, usual string) {
		switch {
		case given[shape]:
			o.Target = cmp.Or(o.Target, usual)
		case o.Target != "":
			l.failf(l.lines[o], "%s has no effect unless shape names it; write shape: [%s, %s]", shape, strings.Join(t.Shapes, ", "), shape)
		}
		if shape == t.Shape {
			t.Target = o.Target
		}
	}
	name("staging", &t.Staging, staging)
	name("history", &t.History, history)
}

func (l *loader) completeNames(names []string, what string) {
	seen := map[string]bool{}
	for i := range names {
		name, line := Name(names[i]), l.lines[&names[i]]
		switch {
		case name == "":
			l.failf(line, "%s holds an empty name; put a name that starts with # in quotes", what)
		case seen[name]:
			l.failf(line, "%s names %s twice", what, name)
		}
		names[i], seen[name] = name, true
	}
}

var captureKinds = []string{"liveaudit", "trigger", "journal", "sqlrep", "flatfile", "scan"}

// inherit puts c's names in catalog form and takes from parent what c leaves out.
func (l *loader) inherit(c *Capture, parent Capture) {
	if c.Kind != "" && !slices.Contains(captureKinds, strings.ToLower(c.Kind)) {
		l.failf(l.lines[&c.Kind], "capture kind %q is not one of %s", c.Kind, strings.Join(captureKinds, ", "))
		c.Kind = configfile.Nearest(c.Kind, captureKinds) // so that the settings of the kind meant raise nothing more
	}
	c.Kind = cmp.Or(strings.ToLower(c.Kind), parent.Kind)
	l.inheritTrigger(c, parent)
	l.inheritJournal(c, parent)
	l.inheritSQLRep(c, parent)
	l.inheritFlatFile(c, parent)
	c.Library = cmp.Or(Name(c.Library), parent.Library)
	c.Table = Name(c.Table)
	c.Timestamp = cmp.Or(Name(c.Timestamp), parent.Timestamp)
	c.EntryType = cmp.Or(Name(c.EntryType), parent.EntryType)
	c.RecordNumber = cmp.Or(Name(c.RecordNumber), parent.RecordNumber)
	c.Member = cmp.Or(Name(c.Member), parent.Member)
	if strings.EqualFold(c.Sequence, "none") {
		c.Sequence = ""
	} else {
		c.Sequence = cmp.Or(Name(c.Sequence), parent.Sequence)
	}
	if _, given := l.lines[&c.SequenceOptional]; !given {
		c.SequenceOptional = parent.SequenceOptional && c.Sequence != ""
	}
	if c.EntryTypes == nil {
		c.EntryTypes = maps.Clone(parent.EntryTypes)
	}
	// A site's own codes are data and keep their case.
	for code, ibm := range c.EntryTypes {
		c.EntryTypes[code] = strings.ToUpper(ibm)
	}
}
