package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
)

// Stamp is a column that gets MySQL's clock.
type Stamp struct {
	*TargetColumn
	// Now is the time, in the column's type.
	Now string
}

// SoftDelete is the plan of marking a row in place of deleting it.
type SoftDelete struct {
	// Marks make a row deleted, and Marked is true of one that is.
	Marks  []Assignment
	Marked string
	// Revived takes off the marks that writing the row would leave.
	Revived []Assignment
	// Rewritten does that and writes the row, in one statement. It is nil unless a unique key holds a mark.
	Rewritten []Assignment
	// Restamps is true if the stamp is :n seconds early, so that two rows can have different ones.
	Restamps bool
	// MarksLive is as in the runtime's shape.Mirror.
	MarksLive bool
}

// placeStamps places the columns of stamps and of on_delete, once the others have theirs.
func (t *Table) placeStamps() {
	c, g := t.config, t.Target
	if c.Shape != "mirror" {
		if c.Stamps.Created+c.Stamps.Updated != "" || c.OnDelete != nil {
			t.refuse("", "stamps and on_delete are for a mirror, as the other shapes record their own; remove them")
		}
		return
	}
	g.born = t.placeStamp(c.Stamps.Created, "stamps", false)
	g.Updated = t.placeStamp(c.Stamps.Updated, "stamps", false)
	if c.OnDelete != nil {
		g.deleted = t.placeStamp(c.OnDelete.Stamp, "on_delete", true)
	}
}

// placeStamp gives nil if there is no name. A stamp that is startsNull is NULL in a new row.
func (t *Table) placeStamp(name, setting string, startsNull bool) *Stamp {
	if name == "" {
		return nil
	}
	g := t.Target
	c, _ := t.place("", catalog.TargetColumn{Name: name, Type: "datetime(6)", Nullable: true}, "NULL", "correct the name under "+setting)
	c.stamp = true
	stamp := &Stamp{TargetColumn: c}
	switch m := parseMySQLType(c.Type); {
	case c.mayTick():
		stamp.Now = fmt.Sprintf("UTC_TIMESTAMP(%d)", m.size)
	case m.valueBits() >= 31:
		stamp.Now = "UNIX_TIMESTAMP()"
	case c.SQL != "":
		t.refuse("", "MySQL's %s.%s is %s, and a stamp needs a DATETIME, a TIMESTAMP or, for Unix time, an INT or BIGINT; name another column under %s", g.Name, c.Name, c.Type, setting)
	}
	switch {
	case !startsNull:
		c.Value = cmp.Or(stamp.Now, "NULL")
	case !c.Nullable:
		nullable := spelled(c.TargetColumn)
		nullable.Nullable = true
		t.refuse("", "MySQL's %s.%s is NOT NULL, and the stamp of a row that is not deleted is NULL; %s", g.Name, c.Name, t.modify(c, nullable))
	case c.ticks():
		t.refuse("", "MySQL's %s.%s has ON UPDATE, so every change would mark the row as deleted; name another column under on_delete", g.Name, c.Name)
	}
	return stamp
}

// InUTC reports whether we write a TIMESTAMP, which MySQL reads and writes in the statement's time zone.
func (g *Target) InUTC() bool {
	return slices.ContainsFunc(g.Columns, func(c *TargetColumn) bool { return c.parsed.name == "timestamp" })
}

// ticks reports whether the column is known to have ON UPDATE CURRENT_TIMESTAMP.
func (c *TargetColumn) ticks() bool {
	definition, _, _ := strings.Cut(c.Attributes, "COMMENT '")
	return strings.Contains(definition, "ON UPDATE")
}

// stillColumns gives the assignments that keep a statement from changing the key or the stamp of creation by ON UPDATE.
func (g *Target) stillColumns() (still []Assignment) {
	for _, c := range g.Key {
		if c.mayTick() {
			still = append(still, Assignment{c.SQL, c.SQL})
		}
	}
	if c := g.born; c != nil && c.ticks() {
		still = append(still, Assignment{c.SQL, c.SQL})
	}
	return still
}

// touched gives what a statement that surely changes a row assigns as well.
func (g *Target) touched() []Assignment {
	if g.Updated == nil {
		return g.stillColumns()
	}
	return append(g.stillColumns(), Assignment{g.Updated.SQL, g.Updated.Now})
}

func (t *Table) planSoftDelete() *SoftDelete {
	rule, g := t.config.OnDelete, t.Target
	if rule == nil {
		return nil
	}
	if rule.Stamp == "" && len(rule.Set) == 0 {
		t.refuse("", "its on_delete is empty; give it a stamp or a set, as in {stamp: deleted_at}")
	}
	d := &SoftDelete{}
	// A row is known to be deleted by its stamp, or else by the values that no live row of the source has, or else by all.
	var sure, all []string
	if g.deleted != nil {
		t.checkMark(g.deleted.TargetColumn)
		d.Marks = append(d.Marks, Assignment{g.deleted.SQL, g.deleted.Now})
		d.Revived = append(d.Revived, Assignment{g.deleted.SQL, "NULL"})
	}
	for _, name := range sortedKeys(rule.Set) {
		c, literal := t.markColumn(name, rule.Set[name])
		if c == nil {
			continue
		}
		d.Marks = append(d.Marks, Assignment{c.SQL, literal})
		all = append(all, c.SQL+" <=> "+literal)
		if c.source == nil {
			sure = append(sure, c.SQL+" <=> "+literal)
		}
		if c.Value == "" {
			d.Revived = append(d.Revived, Assignment{c.SQL, "DEFAULT"})
		}
	}
	switch {
	case g.deleted != nil:
		d.Marked = g.deleted.SQL + " IS NOT NULL"
	case len(sure) > 0:
		d.Marked = strings.Join(sure, " AND ")
	default:
		d.Marked = strings.Join(all, " AND ")
		d.MarksLive = true
	}
	d.Marks = append(d.Marks, g.touched()...)
	if d.Revived != nil {
		d.Revived = append(d.Revived, g.touched()...)
	}
	return d
}

var defaultValue = regexp.MustCompile(`^DEFAULT (?:'((?:[^']|'')*)'|(\S+))`)

// markColumn gives a column that on_delete sets, with its value, or nil after a refusal.
func (t *Table) markColumn(name, text string) (*TargetColumn, string) {
	g := t.Target
	c := g.column(name)
	if c == nil || c.Generated || c.AutoIncrement || c.stamp {
		t.refuse("", "its on_delete sets %s, which is no column of MySQL's %s that can take a value; correct the name, or give the column its usual value under constants", name, g.Name)
		return nil, ""
	}
	literal, err := c.literal(text)
	if err != nil {
		t.refuse("", "the value of on_delete for MySQL's %s.%s, %s, %v; correct it", g.Name, c.Name, c.Type, err)
		return nil, ""
	}
	t.checkMark(c)
	usual := c.Value
	if m := defaultValue.FindStringSubmatch(c.Attributes); usual == "" && m != nil {
		usual, _ = c.literal(strings.ReplaceAll(m[1], "''", "'") + m[2])
	}
	if sameLiteral(usual, literal) {
		t.refuse("", "its on_delete sets %s.%s to the value that a new row has too; give the column another under constants", g.Name, c.Name)
	}
	return c, literal
}

func sameLiteral(a, b string) bool {
	if x, y := decimalText.FindStringSubmatch(a), decimalText.FindStringSubmatch(b); x != nil && y != nil {
		return slices.Equal(x[1:], y[1:])
	}
	return strings.EqualFold(a, b)
}

// checkMark refuses a mark that would hide a deleted row from the key that returns.
func (t *Table) checkMark(c *TargetColumn) {
	g := t.Target
	switch {
	case slices.Contains(g.Key, c):
		t.refuse("", "its on_delete sets %s.%s, which is in the key, so a key that returns would not find its row; set another column", g.Name, c.Name)
	case slices.Contains(scopeWords(t.config.Scope), strings.ToLower(c.Name)):
		t.refuse("", "its scope names %s, which on_delete sets, so a key that returns would not find its row; take it out of the scope, as deleted rows count as absent anyway", c.Name)
	}
}

// Exact gives a value of the column in a form in which any change shows, even one of case or of trailing blanks.
func (c *TargetColumn) Exact(value string) string {
	switch {
	case !c.parsed.isText():
		return value
	case strings.HasPrefix(c.Collation, "utf8"):
		return cast(value, "BINARY")
	}
	return cast("CONVERT("+value+" USING utf8mb4)", "BINARY")
}

// deleteRules adds on_delete to the digest of a table's rules.
func (t *Table) deleteRules(add func(setting, name, value string)) {
	rule := t.config.OnDelete
	if rule == nil {
		return
	}
	add("deleted", "", strings.ToLower(rule.Stamp))
	for name, text := range rule.Set {
		add("deleted", strings.ToLower(name), "="+text)
	}
}
