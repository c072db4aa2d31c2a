package repair

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/value"
)

// keyLines prints keys as they come, in columns whose widths are known beforehand.
type keyLines struct {
	out     io.Writer
	heading string
	sites   []*site.Site
	format  string
}

func (k *keyLines) print(siteID string, t *ccd.Table, word string, d ccd.Difference) {
	if k.format == "" {
		ids, names := len("SITE"), len("TABLE")
		for _, s := range k.sites {
			ids = max(ids, len(s.ID))
			for _, j := range s.Jobs {
				for _, table := range j.Spec.Tables {
					names = max(names, len(table.Name))
				}
			}
		}
		k.format = fmt.Sprintf("%%-%ds  %%-%ds  %%-%ds  %%s\n", ids, names, len(ccd.Unreadable))
		_, _ = fmt.Fprintf(k.out, k.format, "SITE", "TABLE", k.heading, "KEY")
	}
	var parts []string
	for i, at := range t.Source.KeyColumns() {
		parts = append(parts, t.Source.Columns[at].Name+"="+keyCellText(t.Source.Columns[at], d.Key[i]))
	}
	if len(d.Columns) > 0 {
		parts = append(parts, "("+strings.Join(d.Columns, ", ")+")")
	}
	_, _ = fmt.Fprintf(k.out, k.format, siteID, t.Name, word, strings.Join(parts, " "))
}

// end leaves a blank line after the keys, if there were any.
func (k *keyLines) end() {
	if k.format != "" {
		_, _ = fmt.Fprintln(k.out)
	}
}

// keyCellText quotes whatever a terminal or a reader could take for something else.
func keyCellText(column ccd.Column, cell value.Cell) string {
	if id, stray := strings.CutPrefix(cell.Text, ccd.StrayMark); stray {
		return "(id " + keyCellText(ccd.Column{}, value.Cell{Text: id}) + ")"
	}
	switch quoted := strconv.Quote(cell.Text); {
	case cell.Null:
		return "NULL"
	case column.Wire == ccd.Binary:
		return fmt.Sprintf("x'%X'", cell.Text)
	case column.Wire == ccd.Text || len(quoted) != len(cell.Text)+2 || strings.Contains(cell.Text, " "):
		return quoted
	}
	return cell.Text
}
