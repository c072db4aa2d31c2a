package explain

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
		flags = append(flags, "--key "+shellWord(column+"="+r.values[i]))
	}
	return strings.Join(flags, " ")
}

// found is the row that the flags name.
type found struct {
	key trace.Key
	// row is its key for a person, or empty if neither side has the row.
	row string
	// absent is set in place of key if only MySQL could have said which it is, and has no such row.
	absent string
	notes  []string
}

func (f found) exists() bool { return f.row != "" }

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
	var unmet []trace.Key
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
			isSame := func(other *trace.Row) bool { return other.Foreign == row.Foreign && slices.Equal(other.Key, row.Key) }
			switch {
			case err != nil:
				return f, err
			case row.Source == nil && !row.Locked && !row.Held:
				if !key.Unmapped && !row.Foreign {
					unmet = append(unmet, key)
				}
			case len(rows) == 0:
				f.key = key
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
		f.row = keyText(t.keyOf(rows[0]))
	case len(unmet) > 0:
		f.key = unmet[0]
	case inMySQL >= 0:
		f.absent = readings[inMySQL].String()
	default:
		return f, deploy.Invalidf("no row of %s can have such a key. %s", t.Source.Name, advice(forms))
	}
	return f, nil
}

// inCapitals gives a note if flags that name no row would do so in upper case.
func (t *table) inCapitals(ctx context.Context, flags []string) (notes []string) {
	var upper, words []string
	for _, flag := range flags {
		upper = append(upper, strings.ToUpper(flag))
		words = append(words, "--key "+shellWord(strings.ToUpper(flag)))
	}
	if f, err := t.find(ctx, upper, anyKey); err != nil || !f.exists() {
		return nil
	}
	return []string{"Case counts in a key. There is a row for " + strings.Join(words, " ")}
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
		return nil, deploy.Invalidf("those columns are no key of %s at site %s; name all of a key's columns, or none. %s", t.Source.Name, t.job.Site.ID, advice(forms))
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
		return nil, deploy.Invalidf("give one --key for each column of a key of %s. %s", t.Source.Name, advice(forms))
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

func advice(forms []trace.Form) string {
	var keys []string
	for _, form := range forms[1:] {
		keys = append(keys, "("+strings.Join(form.Columns, ", ")+")")
	}
	text := "The source's key is (" + strings.Join(forms[0].Columns, ", ") + ")"
	if keys != nil {
		text += ", and MySQL's is " + strings.Join(keys, " or ")
	}
	return text
}
