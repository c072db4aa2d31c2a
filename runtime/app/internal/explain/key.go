package explain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/internal/trace"
)

// reading is one way to take the --key flags.
type reading struct {
	form   trace.Form
	values []string
}

// String gives flags that can be taken in no other way.
func (r reading) String() string {
	var flags []string
	for i, column := range r.form.Columns {
		flags = append(flags, column+"="+r.values[i])
	}
	return keyFlags(flags)
}

// found is the row that the flags name.
type found struct {
	key trace.Key
	// row is what was read at the key.
	row *trace.Row
	// absent is set in place of both if only MySQL could have said which it is, and has no such row.
	absent string
	notes  []string
}

// exists reports whether either side has the row.
func (f found) exists() bool {
	return f.row != nil && (f.row.Source != nil || f.row.Locked || f.row.Held)
}

// keys says which a row may be named by.
type keys bool

const (
	anyKey        keys = false
	sourceKeyOnly keys = true
)

// find takes the first reading under which either side has a row, and notes the other rows that could be meant.
func (t *table) find(ctx context.Context, flags []string, by keys) (found, error) {
	tracer := t.tracer(t.reach(ctx))
	forms := tracer.Forms()
	if by == sourceKeyOnly {
		forms = forms[:1]
	}
	readings, err := t.readingsOf(forms, flags)
	if err != nil {
		return found{}, err
	}
	var f found
	var rows []*trace.Row
	var unmet []found
	for _, r := range readings {
		meant, err := r.form.Keys(ctx, r.values)
		if err != nil {
			return f, err
		}
		for _, key := range meant {
			if by == sourceKeyOnly && key.FromMySQL {
				continue
			}
			row, _, err := t.readRow(ctx, key)
			if err != nil {
				return f, err
			}
			candidate := found{key: key, row: row}
			isSame := func(other *trace.Row) bool { return other.Foreign == row.Foreign && slices.Equal(other.Key, row.Key) }
			switch {
			case !candidate.exists():
				if !key.Unmapped && !row.Foreign {
					unmet = append(unmet, candidate)
				}
			case len(rows) == 0:
				f = candidate
				rows = append(rows, row)
			case !slices.ContainsFunc(rows, isSame):
				f.notes = append(f.notes, t.otherRow(r, row))
				rows = append(rows, row)
			}
		}
	}
	inMySQL := slices.IndexFunc(readings, func(r reading) bool { return r.form.InMySQL })
	switch {
	case len(rows) > 0:
		return f, nil
	case len(unmet) > 0:
		return unmet[0], nil
	case inMySQL >= 0:
		return found{absent: readings[inMySQL].String()}, nil
	case len(flags) > 1:
		return f, deploy.Invalidf("no row of %s can have such a key; spell the values all as at the source, or all as in MySQL. %s", t.Source.Name, t.advice(forms))
	}
	return f, deploy.Invalidf("no row of %s can have such a key. %s", t.Source.Name, t.advice(forms))
}

// nearMisses gives a note if flags that name no row would do so in upper case, or with a value right-justified.
func (t *table) nearMisses(ctx context.Context, flags []string, missed found) (notes []string) {
	try := func(why string, flags []string) {
		if f, err := t.find(ctx, flags, anyKey); err == nil && f.exists() {
			notes = append(notes, why+" There is a row for "+keyFlags(flags))
		}
	}
	var upper []string
	for _, flag := range flags {
		upper = append(upper, strings.ToUpper(flag))
	}
	try("Case counts in a key.", upper)
	if missed.row == nil {
		return notes
	}

	key := t.keyOf(missed.row)
	named, _ := t.flagsFor(&Report{Key: key})
	for i, at := range t.Source.KeyColumns() {
		if c := t.Source.Columns[at]; c.Wire == ccd.Text && named != nil {
			padded := slices.Clone(named)
			padded[i] = fmt.Sprintf("%s=%*s", c.Name, c.Length, key[i].Value.Text)
			try("Leading blanks count in a key.", padded)
		}
	}
	return notes
}

func keyFlags(values []string) string {
	var flags []string
	for _, text := range values {
		flags = append(flags, "--key "+shellWord(text))
	}
	return strings.Join(flags, " ")
}

func (t *table) otherRow(r reading, row *trace.Row) string {
	if r.form.InMySQL {
		return fmt.Sprintf("The same values name another row in MySQL. For that one, give %s", r)
	}
	return "The same values also name the row " + keyText(t.keyOf(row)) + "."
}

// readingsOf gives the forms that fit the flags. They are COLUMN=VALUE only if all of them are.
func (t *table) readingsOf(forms []trace.Form, flags []string) ([]reading, error) {
	own := t.withoutSite(flags)
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		if readings := byName(forms, own, same); readings != nil {
			return readings, nil
		}
	}
	if slices.ContainsFunc(flags, t.namesColumn) {
		return nil, deploy.Invalidf("those columns are no key of %s at site %s; name all of a key's columns, or none. %s", t.Source.Name, t.job.Site.ID, t.advice(forms))
	}

	var readings []reading
	// MySQL's keys start with the site.
	hasSite := t.Target.SiteColumn != "" && flags[0] == t.job.Site.ID
	for i, form := range forms {
		switch len(form.Columns) {
		case len(flags):
			readings = append(readings, reading{form, flags})
		case len(flags) - 1:
			if hasSite && i > 0 {
				readings = append(readings, reading{form, flags[1:]})
			}
		}
	}
	if readings == nil {
		return nil, deploy.Invalidf("give one --key for each column of a key of %s. %s", t.Source.Name, t.advice(forms))
	}
	return readings, nil
}

// withoutSite leaves out a flag that gives the site's column its id.
func (t *table) withoutSite(flags []string) []string {
	return slices.DeleteFunc(slices.Clone(flags), func(flag string) bool {
		column, id, _ := strings.Cut(flag, "=")
		return column != "" && strings.EqualFold(column, t.Target.SiteColumn) && id == t.job.Site.ID
	})
}

// namesColumn reports whether a flag starts with the name of any column on either side.
func (t *table) namesColumn(flag string) bool {
	names := slices.Concat(t.Target.Own, t.Source.Excluded)
	for _, c := range t.Source.Columns {
		names = append(names, c.Name)
	}
	for _, c := range t.Target.Columns {
		names = append(names, c.Name)
	}
	name, _, isNamed := strings.Cut(flag, "=")
	return isNamed && slices.ContainsFunc(names, func(column string) bool { return strings.EqualFold(column, name) })
}

func byName(forms []trace.Form, flags []string, same func(a, b string) bool) (readings []reading) {
	for _, form := range forms {
		var values []string
		for _, column := range form.Columns {
			for _, flag := range flags {
				if name, text, isNamed := strings.Cut(flag, "="); isNamed && same(name, column) {
					values = append(values, text)
					break
				}
			}
		}
		if len(values) == len(form.Columns) && len(values) == len(flags) {
			readings = append(readings, reading{form, values})
		}
	}
	return readings
}

func (t *table) advice(forms []trace.Form) string {
	var keys []string
	for _, form := range forms[1:] {
		keys = append(keys, "("+strings.Join(form.Columns, ", ")+")")
	}
	text := "The source's key is (" + strings.Join(forms[0].Columns, ", ") + ")"
	if keys != nil {
		text += ", and MySQL's is " + strings.Join(keys, " or ")
	}
	if fixed := t.fixedInKeys(forms); fixed != nil {
		text += ". Leave out " + strings.Join(fixed, " and ") + ", which ccdgen fills in"
	}
	return text
}

// fixedInKeys names the columns of MySQL's unique keys that hold a constant or a mark, and so are in no form.
func (t *table) fixedInKeys(forms []trace.Form) (names []string) {
	inKeys := slices.Concat(t.Target.Unique...)
	for _, c := range t.Target.Columns {
		isMapped := slices.ContainsFunc(t.Source.Fields(), func(field *ccd.Column) bool { return field.Target == c.Name })
		isAsked := slices.ContainsFunc(forms, func(form trace.Form) bool { return slices.Contains(form.Columns, c.Name) })
		if slices.Contains(inKeys, c.Name) && c.Name != t.Target.SiteColumn && !isMapped && !isAsked {
			names = append(names, c.Name)
		}
	}
	return names
}
