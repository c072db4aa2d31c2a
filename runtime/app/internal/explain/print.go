package explain

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/ccdgen/ccdgen/runtime/value"
)

// Print writes the answer for a person.
func (a *Answer) Print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	line := func(format string, args ...any) { _, _ = fmt.Fprintf(w, format+"\n", args...) } // Flush reports the error
	for i, r := range a.Rows {
		if i > 0 {
			line("")
		}
		line("%s", strings.TrimSuffix(fmt.Sprintf("Site %s, %s to %s: %s", a.Site, r.Source, a.targetOf(r), keyText(r.Key)), ": "))
		if len(r.Columns) > 0 {
			line("\nSOURCE COLUMN\tAT THE SOURCE\tMYSQL COLUMN\tMAPPED\tIN MYSQL")
		}
		for _, c := range r.Columns {
			inMySQL := cellText(c.InMySQL)
			if c.Differs {
				inMySQL += "  <- differs"
			}
			line("%s\t%s\t%s\t%s\t%s", cmp.Or(c.Source, "(derived)"), cellText(c.AtSource), cmp.Or(c.Target, "-"), cellText(c.Mapped), inMySQL)
		}
		line("\n%s", r.Summary)
		for _, reason := range r.Reasons {
			line("\n%s: %s", reason.Cause, reason.Text)
			if reason.Next != "" {
				line("  %s", reason.Next)
			}
		}
		for _, note := range r.Notes {
			line("\n%s", note)
		}
	}
	return w.Flush()
}

// targetOf adds the listing's name if another has the same source and target.
func (a *Answer) targetOf(r *Report) string {
	for _, other := range a.Rows {
		if other != r && other.Source == r.Source && other.Target == r.Target {
			return r.Target + " (" + r.Table + ")"
		}
	}
	return r.Target
}

func keyText(key []KeyPart) string {
	parts := make([]string, len(key))
	for i, part := range key {
		parts[i] = part.Column + "=" + quoted(part.Value)
	}
	return strings.Join(parts, " ")
}

// longestCell is the most characters that a value is given in the table. JSON has all of them.
const longestCell = 64

func cellText(cell *value.Cell) string {
	switch {
	case cell == nil:
		return "-"
	case cell.Text == masked:
		return masked
	case utf8.RuneCountInString(cell.Text) > longestCell:
		return quoted(value.Cell{Text: string([]rune(cell.Text)[:longestCell])}) + "..."
	}
	return quoted(*cell)
}

var plainWord = regexp.MustCompile(`^-?[\pL\pN_][\pL\pN_.:/+=-]*$`)

// quoted quotes whatever a terminal or a reader could take for something else.
func quoted(cell value.Cell) string {
	switch {
	case cell.Null:
		return "NULL"
	case plainWord.MatchString(cell.Text) && cell.Text != "NULL":
		return cell.Text
	}
	return strconv.Quote(cell.Text)
}

// shellWord quotes an argument of a command that a person may paste.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
