package plan

import (
	"fmt"
	"strings"
)

// Problem is a refusal or a warning.
type Problem struct {
	// Line is where the table stands in ccdgen.yaml.
	Line  int
	Group string
	// Library and Table are as the configuration gives them. They are empty
	// for a problem of the whole group.
	Library, Table string
	// Column is a source column, or empty.
	Column string
	// Text says what is wrong and what to do about it.
	Text string
}

// String gives the problem on one line, without its line number.
func (p Problem) String() string {
	switch {
	case p.Table == "":
		return OneLine(fmt.Sprintf("group %s: %s", p.Group, p.Text))
	case p.Column == "":
		return OneLine(fmt.Sprintf("table %s.%s: %s", p.Library, p.Table, p.Text))
	}
	return OneLine(fmt.Sprintf("table %s.%s, column %s: %s", p.Library, p.Table, p.Column, p.Text))
}

func (t *Table) problem(column, text string) Problem {
	return Problem{Line: t.config.Line, Group: t.Group.Name, Library: t.config.Library, Table: t.config.Name, Column: column, Text: text}
}

func (t *Table) refuse(column, format string, args ...any) {
	t.planner.Refusals = append(t.planner.Refusals, t.problem(column, fmt.Sprintf(format, args...)))
}

func (t *Table) warn(column, format string, args ...any) {
	t.planner.Warnings = append(t.planner.Warnings, t.problem(column, fmt.Sprintf(format, args...)))
}

func list(names []string) string { return strings.Join(names, ", ") }
