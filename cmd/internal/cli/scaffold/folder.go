package scaffold

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/ddl"
	"github.com/ccdgen/ccdgen/generator/introspect"
)

// input is what was read from DDL or from a catalog.
type input struct {
	// tables are those that were asked for, and the change tables that go with them.
	tables []catalog.Table
	// library is the group's, if the input decides it.
	library string
	// files are the source files, and references the tables that only describe fields.
	files      []string
	references map[introspect.Name]bool
	notes      []note
}

type pattern struct {
	introspect.Pattern
	fits func(library, table string) bool
}

var ddlHeadings = map[ddl.Reason]heading{
	ddl.Unreadable:   {noun: "member", text: "left out, whole or in part, for a fault in the source"},
	ddl.NotUTF8:      {noun: "member", text: "left out for not being UTF-8; --encoding names another, such as windows-1252"},
	ddl.Incomplete:   {noun: "table", text: "left out for taking columns from a missing file, or from a query"},
	ddl.DefinedTwice: {noun: "definition", text: "passed over for another of the same table"},
	ddl.ByWords:      {noun: "member", text: "read by words, for being out of the columns of DDS"},
	ddl.Remark:       {noun: "remark", text: "on keys, labels and statements"},
	ddl.LabelNotUTF8: {noun: "member", text: "read without the labels that are not UTF-8; --encoding keeps them", quiet: true},
}

// readDDL reads every file, since a table that is asked for may take fields and keys from any.
func (o Options) readDDL() (input, error) {
	parsed, err := o.patterns()
	if err != nil {
		return input{}, err
	}
	var patterns []pattern
	for _, p := range parsed {
		patterns = append(patterns, pattern{p, p.Matcher()})
	}
	reader := ddl.Reader{Library: defaultLibrary, Encoding: o.Encoding}
	reader.Progress = func(done, total int) { o.progress("Reading the source", done, total) }
	result, err := reader.Read(o.DDL...)

	// Introspect takes the group's library for that of DDL which names none, so no choice of tables may change it.
	in := input{library: groupLibrary(result.Tables, o.ChangeLibrary), files: result.Files, references: map[introspect.Name]bool{}}
	slices.SortStableFunc(result.Warnings, func(a, b ddl.Warning) int { return int(a.Reason - b.Reason) })
	for _, w := range result.Warnings {
		if len(patterns) == 0 || w.Table == "" || slices.ContainsFunc(patterns, func(p pattern) bool { return p.fits("", w.Table) }) {
			in.notes = append(in.notes, note{heading: ddlHeadings[w.Reason], table: w.Table, text: w.Text})
		}
	}
	if err != nil {
		return in, err
	}
	for _, t := range result.FieldReferences {
		// One that is asked for by its very name is taken.
		isNamed := func(p pattern) bool { return p.fits(t.Library, t.Name) && strings.HasSuffix(p.String(), "."+t.Name) }
		in.references[introspect.Name{Library: t.Library, Table: t.Name}] = !slices.ContainsFunc(patterns, isNamed)
	}
	in.tables = result.Tables
	if len(patterns) > 0 {
		err = o.choose(&in, patterns)
	}
	return in, err
}

// choose keeps the tables that fit a pattern, and their change tables.
func (o Options) choose(in *input, patterns []pattern) error {
	chosen := make([]bool, len(in.tables))
	chosenNames := names{}
	var errs []error
	for _, p := range patterns {
		found := false
		for i, t := range in.tables {
			if p.fits(t.Library, t.Name) || t.SystemName != "" && p.fits(t.Library, t.SystemName) {
				found, chosen[i] = true, true
				chosenNames[t.Name], chosenNames[t.SystemName] = true, true
			}
		}
		// A member that fits and cannot be read has its warning, and stops no other.
		if !found && !slices.ContainsFunc(in.notes, func(n note) bool { return n.table != "" && p.fits("", n.table) }) {
			errs = append(errs, fmt.Errorf("no table of the DDL fits %s; source that names no library, as DDS, is in %s, and a pattern needs none, as in 'ITEM*'", p, defaultLibrary))
		}
	}
	var tables []catalog.Table
	for i, t := range in.tables {
		if chosen[i] || t.Library == o.ChangeLibrary && chosenNames[t.Name] {
			tables = append(tables, t)
		}
	}
	in.tables = tables
	return errors.Join(errs...)
}
