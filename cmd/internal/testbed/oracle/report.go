package oracle

import (
	"errors"
	"fmt"
)

// Report is the verdict on a project.
type Report struct {
	Tables []TableReport
}

// TableReport is the verdict on one table, over all sites of its group.
type TableReport struct {
	Group, Source, Target string
	// Rows counts the source rows that pass the filter.
	Rows int
	// Pending counts the rows in the change tables.
	Pending int
	// Differences is sorted by site and key.
	Differences []Difference
}

// Kind says how a row differs.
type Kind string

// The kinds of difference.
const (
	Missing    Kind = "missing"    // only the source has the key
	Extra      Kind = "extra"      // only MySQL has the key, or has it twice
	Different  Kind = "different"  // a value is wrong
	Unmappable Kind = "unmappable" // the source row cannot be in MySQL, as with 30 February
)

// Difference is one wrong row. It shows values, since the oracle reads only test data.
type Difference struct {
	Kind Kind
	// Site is empty in a group without a site column.
	Site string
	// Key holds the key's values in quotes, as in `"WIX", "51515"`.
	Key    string
	Detail string
	// Links are the lookups that could explain all of the difference, had the rows that they found changed since.
	Links []Link
}

// Link is a row's lookup.
type Link struct {
	// Column is the source column that has the rule.
	Column string
	// Code is its value at the source or, for an extra row, the one that the id now leads to.
	Code string
	// Dangles is true of an extra row whose id leads to no code, and Null of a row that holds NULL for the id.
	Dangles, Null bool
	// Finds is true of a source row whose code leads to a row.
	Finds bool
}

// String gives the difference as one line.
func (d Difference) String() string {
	s := fmt.Sprintf("%s key (%s)", d.Kind, d.Key)
	if d.Site != "" {
		s += " of site " + d.Site
	}
	if d.Detail != "" {
		s += ": " + d.Detail
	}
	return s
}

// shownDifferences bounds what Err says of one table.
const shownDifferences = 10

// Err is nil if MySQL equals the sources and the change tables are empty.
func (r *Report) Err() error {
	var errs []error
	for _, t := range r.Tables {
		if t.Pending > 0 {
			errs = append(errs, fmt.Errorf("%s: %d rows are still in the change tables of %s", t.Target, t.Pending, t.Source))
		}
		for i, d := range t.Differences {
			if i == shownDifferences {
				errs = append(errs, fmt.Errorf("%s: and %d more differences", t.Target, len(t.Differences)-i))
				break
			}
			errs = append(errs, fmt.Errorf("%s: %s", t.Target, d))
		}
	}
	return errors.Join(errs...)
}
