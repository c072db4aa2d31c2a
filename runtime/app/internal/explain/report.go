package explain

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/trace"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// Report is one row in one MySQL table.
type Report struct {
	Table  string `json:"table"`
	Source string `json:"source"`
	Target string `json:"target"`
	// Key is the source's. It is empty if no row was found.
	Key []KeyPart `json:"key"`
	// Result is equal, repaired, unknown, or a ccd.DifferenceKind.
	Result  string `json:"result"`
	Summary string `json:"summary"`
	// Differing names the MySQL columns that differ.
	Differing []string `json:"differing"`
	Columns   []Column `json:"columns"`
	Reasons   []Reason `json:"reasons"`
	Notes     []string `json:"notes,omitempty"`

	// foreign is true if no key of the source leads to the row. Key is then in MySQL's spelling.
	foreign bool
	// oneOfSeveral is as in trace.Row.
	oneOfSeveral bool
}

// KeyPart is one column of a key.
type KeyPart struct {
	Column string     `json:"column"`
	Value  value.Cell `json:"value"`
}

// Column is one value on its way. A cell is nil where there is no row, or no value.
type Column struct {
	// Source is empty for a derived column, and Target for one that only a filter or an expression reads.
	Source   string      `json:"source,omitempty"`
	Target   string      `json:"target,omitempty"`
	AtSource *value.Cell `json:"at_source,omitempty"`
	Mapped   *value.Cell `json:"mapped,omitempty"`
	InMySQL  *value.Cell `json:"in_mysql,omitempty"`
	Differs  bool        `json:"differs,omitempty"`
}

const (
	resultEqual    = "equal"
	resultRepaired = "repaired"
	resultUnknown  = "unknown"

	masked = "(masked)"
)

func (r *Report) isEqual() bool { return r.Result == resultEqual || r.Result == resultRepaired }

// markRepaired keeps the rows and the causes from before the repair.
func (r *Report) markRepaired() {
	r.Result = resultRepaired
	for i := range r.Reasons {
		r.Reasons[i].Next = ""
	}
	r.Notes = append(r.Notes, "Repaired: the row is equal now.")
}

func (t *table) sourceName() string {
	library := t.Source.Library
	return cmp.Or(t.link.Site().Libraries[library], library) + "." + t.Source.Name
}

func (t *table) blankReport() *Report {
	return &Report{
		Table: t.Name, Source: t.sourceName(), Target: t.Target.Name, Result: resultUnknown,
		Key: []KeyPart{}, Differing: []string{}, Columns: []Column{}, Reasons: []Reason{},
	}
}

// unnamed is the report for flags that only a row in MySQL could have led to a key.
func (t *table) unnamed(flags string) *Report {
	r := t.blankReport()
	r.Summary = "MySQL has no row from this site with " + flags + "."
	r.Reasons = []Reason{{causeUnknown, "Only such a row could say which of the source's is meant.", "Give the source's key"}}
	return r
}

// unreached is the report for a table whose key does not follow from another's report.
func (t *table) unreached(other *Report) *Report {
	r := t.blankReport()
	r.Summary = "The row was not looked for."
	r.Reasons = []Reason{{causeUnknown, "What is known of the row in " + other.Target + " does not give this table's key.", "Ask with --table " + shellWord(t.Target.Name) + " and its own key"}}
	return r
}

// outline is a report that has only the key and the columns.
func (t *table) outline(row *trace.Row) *Report {
	r := t.blankReport()
	r.Key = t.keyOf(row)
	r.foreign = row.Foreign
	r.oneOfSeveral = row.OneOfSeveral
	if row.Source != nil || row.Held {
		r.Columns = t.columnsOf(row)
	}
	return r
}

func (t *table) report(seen *sighting) *Report {
	row := seen.row
	r := t.outline(row)
	r.Reasons = append(r.Reasons, t.reasons(seen)...)
	for _, c := range r.Columns {
		if c.Differs && !slices.Contains(r.Differing, c.Target) {
			r.Differing = append(r.Differing, c.Target)
		}
	}
	if row.ConstantsDiffer {
		r.Differing = append(r.Differing, "(constants)")
	}
	r.Result, r.Summary = t.verdict(seen, r.Differing)
	switch {
	case row.OneOfSeveral:
		r.Notes = append(r.Notes, "Several rows outside the filter have this key at the source. Only one of them is shown.")
	case seen.sent && seen.ahead.Unread:
		r.Notes = append(r.Notes, "The source's row is as the site's next file has it. A later file may change it again.")
	case seen.sent:
		r.Notes = append(r.Notes, "The source's row is the last one that the site has sent.")
	}
	return r
}

func (t *table) verdict(seen *sighting, differing []string) (result, summary string) {
	row := seen.row
	inMySQL := "MySQL has no such row."
	switch {
	case row.Marked:
		inMySQL = "MySQL's row is marked as deleted."
	case row.Held:
		inMySQL = "MySQL has the row."
	}
	switch {
	case !t.knowsSource(seen) || row.Locked:
		return resultUnknown, "The source's row is not known. " + inMySQL
	case row.Kind == ccd.Different:
		return string(row.Kind), "The row differs in " + strings.Join(differing, ", ") + "."
	case row.Kind == ccd.Extra && row.Filtered:
		return string(row.Kind), "MySQL has the row, and should not."
	case row.Kind == ccd.Extra:
		return string(row.Kind), "MySQL has the row, and the source does not."
	case row.Kind == ccd.Unreadable:
		return string(row.Kind), "The source has a row that cannot be mapped. " + inMySQL
	case row.Kind != "":
		return string(row.Kind), "The source has the row. " + inMySQL
	case seen.sent:
		// The site may have changed it again.
		return resultUnknown, "MySQL has what the site has sent."
	case row.Filtered:
		return resultEqual, inMySQL + " That is as it should be."
	case row.Source == nil:
		return resultEqual, "The source has no such row. " + inMySQL
	}
	return resultEqual, "The row is equal."
}

func (t *table) keyOf(row *trace.Row) (key []KeyPart) {
	for i, at := range t.Source.KeyColumns() {
		c := &t.Source.Columns[at]
		key = append(key, KeyPart{c.Name, *readable(&row.Key[i], c.Wire == ccd.Binary)})
	}
	return key
}

// columnsOf gives the source's columns in their order, and then the derived ones.
func (t *table) columnsOf(row *trace.Row) (columns []Column) {
	fields := t.Source.Fields()
	add := func(from *ccd.Column, c Column) {
		if at := slices.Index(fields, from); at >= 0 {
			f := row.Fields[at]
			c.Target = from.Target
			c.Mapped = readable(t.atScale(f.Mapped, from.Target), t.holdsBytes(from.Target))
			c.InMySQL = readable(f.Held, t.holdsBytes(from.Target))
			c.Differs = f.Differs
		}
		// What is not the mask may be the clear value, from before there was one.
		if from.Masked && (c.Differs || c.Mapped == nil || row.Kind == ccd.Missing) {
			c.InMySQL = withheld(c.InMySQL)
		}
		columns = append(columns, c)
	}
	for i := range t.Source.Columns {
		from := &t.Source.Columns[i]
		c := Column{Source: from.Name}
		if row.Source != nil {
			c.AtSource = sourceCell(from, row.Source[i])
		}
		if t.isMasked(from.Name) {
			c.AtSource = withheld(c.AtSource)
		}
		add(from, c)
	}
	for i := range t.Source.Derived {
		add(&t.Source.Derived[i], Column{})
	}
	return columns
}

// isMasked reports whether any listing of the source table masks the column.
func (t *table) isMasked(name string) bool {
	return slices.ContainsFunc(t.job.Spec.Tables, func(listing *ccd.Table) bool {
		masks := func(c ccd.Column) bool { return c.Masked && c.Name == name }
		return listing.Source.Name == t.Source.Name && slices.ContainsFunc(listing.Source.Columns, masks)
	})
}

func (t *table) holdsBytes(name string) bool {
	return slices.ContainsFunc(t.Target.Columns, func(c ccd.TargetColumn) bool {
		return c.Name == name && (strings.Contains(c.Type, "binary") || strings.HasSuffix(c.Type, "blob"))
	})
}

// atScale gives a number the decimals of its MySQL column, so that 20 and 20.00 do not look like a difference.
func (t *table) atScale(cell *value.Cell, name string) *value.Cell {
	at := slices.IndexFunc(t.Target.Columns, func(c ccd.TargetColumn) bool { return c.Name == name })
	if at < 0 || cell == nil || cell.Null {
		return cell
	}
	var digits, scale int
	if _, err := fmt.Sscanf(t.Target.Columns[at].Type, "decimal(%d,%d)", &digits, &scale); err != nil || scale == 0 {
		return cell
	}
	whole, fraction, _ := strings.Cut(cell.Text, ".")
	return &value.Cell{Text: whole + "." + fraction + strings.Repeat("0", max(0, scale-len(fraction)))}
}

// sourceCell leaves out the pad of a number, a date or a time.
func sourceCell(c *ccd.Column, cell value.Cell) *value.Cell {
	if c.Wire == ccd.Plain {
		cell.Text = strings.TrimSpace(cell.Text)
	}
	return readable(&cell, c.Wire == ccd.Binary)
}

// readable spells bytes, and the runtime's own marks, as text.
func readable(cell *value.Cell, isBinary bool) *value.Cell {
	if cell == nil || cell.Null {
		return cell
	}
	if isBinary {
		return &value.Cell{Text: "0x" + strings.ToUpper(hex.EncodeToString([]byte(cell.Text)))}
	}
	if id, isStray := strings.CutPrefix(cell.Text, ccd.StrayMark); isStray {
		return &value.Cell{Text: "(id " + id + ")"}
	}
	if cell.Text == value.Unconverted {
		return &value.Cell{Text: "(unconverted)"}
	}
	return cell
}

func withheld(cell *value.Cell) *value.Cell {
	if cell == nil || cell.Null {
		return cell
	}
	return &value.Cell{Text: masked}
}
