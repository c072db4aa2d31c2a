package preflight

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

var valuesSQL = ccd.SQL(sqlFiles, "sql/values.sql")

// sample is a value that drivers and code pages are known to damage.
type sample struct {
	marker string
	sent   driver.Value
	// arrived reports whether the cell is what was sent.
	arrived func(value.Cell) bool
}

// samples are in the order of values.sql's columns.
var samples = []sample{
	parsed("decimal", "-1234567890123456789012.123456789", value.ParseDecimal),
	{"integer", int64(-9007199254740993), is("-9007199254740993")},
	// These differ between EBCDIC code pages.
	text("ebcdic", "#@$[]|!^¬¢é"),
	text("unicode", "€ø漢😀"),
	text("graphic", "€ø漢字"),
	text("empty", ""),
	{"missing", nil, func(c value.Cell) bool { return c.Null }},
	{"bytes", []byte("\x00\x40\xC1\xFF"), is("\x00\x40\xC1\xFF")},
	// Outside the years that *MDY covers, and a midnight that São Paulo never had.
	parsed("date", "0001-01-01", value.ParseDate),
	parsed("time", "23.59.59", value.ParseTime),
	parsed("timestamp", "2018-11-04-00.00.00.000001", value.ParseTimestamp),
}

func is(want string) func(value.Cell) bool {
	return func(c value.Cell) bool { return !c.Null && c.Text == want }
}

func text(marker, sent string) sample { return sample{marker, sent, is(sent + ".")} }

func parsed[T comparable](marker, sent string, parse func(string) (T, error)) sample {
	want, _ := parse(sent) // the samples are valid
	return sample{marker, sent, func(c value.Cell) bool {
		got, err := parse(strings.TrimSpace(c.Text))
		return err == nil && got == want
	}}
}

// values sends each sample to the site and back, through the casts that generated statements use.
func (s *Site) values(ctx context.Context) {
	row, err := ibmi.Row(ctx, s.conn, valuesSQL, ccd.Args{Value: func(marker string, _ int) driver.Value {
		return samples[slices.IndexFunc(samples, func(s sample) bool { return s.marker == marker })].sent
	}})
	if err != nil {
		s.add(Failure, "", ccd.AsProblem(err).Fault(), codePageRemedy)
		return
	}
	s.judgeSamples(row)
}

const codePageRemedy = "Set the client's code page to UTF-8, and leave its other conversions at their defaults"

func (f *findings) judgeSamples(row value.Image) {
	for i, sample := range samples {
		if !sample.arrived(row[i]) {
			f.add(Failure, "", fmt.Sprintf("the %s sample came back as %q", sample.marker, row[i].Text), codePageRemedy)
		}
	}
}
