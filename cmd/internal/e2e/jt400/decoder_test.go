package jt400_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/jt400"
	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/runtime/feed/journal"
)

// samples are fields, each with the call that generated code reads it by.
type samples struct {
	fields []jt400.Field
	reads  []func(*journal.Record)
}

func (s *samples) add(c catalog.Column, value string, read func(*journal.Record)) {
	s.fields, s.reads = append(s.fields, jt400.Field{Column: c, Value: value}), append(s.reads, read)
}

func (s *samples) cell(t *testing.T, i int, data string) string {
	t.Helper()
	image, ok := journal.Decode(s.reads[i], data, "")
	if !ok {
		t.Fatalf("%+v: %d bytes are the wrong length", s.fields[i].Column, len(data))
	}
	return image[0].Text
}

func skipOrFail(t *testing.T, err error) {
	t.Helper()
	if errors.Is(err, jt400.ErrNotInstalled) {
		t.Skip(err)
	}
	rig.Must(t, err)
}

// Random bytes as decimals mean to us what they do to IBM. What IBM refuses, so do we.
func TestDecoderAgreesWithIBMs(t *testing.T) {
	t.Parallel()
	var s samples
	random := rand.New(rand.NewPCG(1, 0))
	nibble := func() byte { return byte(random.IntN(10 + 6*(random.IntN(40)/39))) }
	for range 2000 {
		precision := 1 + 2*random.IntN(32)
		scale, sign := random.IntN(precision+1), byte(8+random.IntN(8))
		packed, zoned := make([]byte, precision/2+1), make([]byte, precision)
		for i := range packed {
			packed[i] = nibble()<<4 | nibble()
		}
		for i := range zoned {
			zoned[i] = 0xF0 | nibble()
		}
		packed[precision/2], zoned[precision-1] = nibble()<<4|sign, sign<<4|nibble()
		s.add(catalog.Column{Type: catalog.Decimal, Length: precision, Scale: scale}, string(packed), func(r *journal.Record) { r.Packed(precision, scale) })
		s.add(catalog.Column{Type: catalog.Numeric, Length: precision, Scale: scale}, string(zoned), func(r *journal.Record) { r.Zoned(precision, scale) })
	}

	results, err := jt400.Decode(t.Context(), s.fields)
	skipOrFail(t, err)
	refused := 0
	for i, want := range results {
		f := s.fields[i]
		if want.Refused != "" {
			want.Value, refused = fmt.Sprintf("x'%X'", f.Value), refused+1
		}
		if got := s.cell(t, i, f.Value); got != want.Value {
			t.Errorf("%+v, %X: got %q, want %q", f.Column, f.Value, got, want.Value)
		}
	}
	if refused < len(results)/10 || refused > len(results)*9/10 {
		t.Errorf("IBM refused %d of %d, so one side is hardly tested", refused, len(results))
	}
}

func TestDecoderReadsWhatIBMsEncoderWrites(t *testing.T) {
	t.Parallel()
	var s samples
	random := rand.New(rand.NewPCG(2, 0))
	for range 100 {
		n := int64(random.Uint64())
		s.add(catalog.Column{Type: catalog.SmallInt}, fmt.Sprint(int16(n)), func(r *journal.Record) { r.Integer(2, 0) })
		s.add(catalog.Column{Type: catalog.Integer}, fmt.Sprint(int32(n)), func(r *journal.Record) { r.Integer(4, 0) })
		s.add(catalog.Column{Type: catalog.BigInt}, fmt.Sprint(n), func(r *journal.Record) { r.Integer(8, 0) })
		f := math.Ldexp(random.NormFloat64(), random.IntN(200)-100)
		s.add(catalog.Column{Type: catalog.Real}, strconv.FormatFloat(float64(float32(f)), 'g', -1, 64), func(r *journal.Record) { r.Float(4) })
		s.add(catalog.Column{Type: catalog.Double}, strconv.FormatFloat(f, 'g', -1, 64), func(r *journal.Record) { r.Float(8) })

		at := time.Date(1940, 1, 1+random.IntN(36525), 0, 0, random.IntN(86400), 1000*(1+10*random.IntN(99999)), time.UTC)
		for format, layout := range map[string]string{
			"ISO": "YYYY-MM-DD", "JIS": "YYYY-MM-DD", "USA": "MM/DD/YYYY", "EUR": "DD.MM.YYYY",
			"MDY": "MM/DD/YY", "DMY": "DD/MM/YY", "YMD": "YY/MM/DD", "JUL": "YY/DDD",
		} {
			s.add(catalog.Column{Type: catalog.Date, Format: format}, at.Format(time.DateOnly), func(r *journal.Record) { r.Date(layout) })
		}
		for _, format := range []string{"ISO", "EUR", "JIS", "HMS"} {
			s.add(catalog.Column{Type: catalog.Time, Format: format}, at.Format(time.TimeOnly), (*journal.Record).Time)
		}
		s.add(catalog.Column{Type: catalog.Timestamp}, at.Format("2006-01-02 15:04:05.000000"), func(r *journal.Record) { r.Timestamp(6) })
	}
	s.add(catalog.Column{Type: catalog.Char, Length: 12, CCSID: 1208}, "é日😀", func(r *journal.Record) { r.Char(12, 1208) })
	s.add(catalog.Column{Type: catalog.Graphic, Length: 6, CCSID: 1200}, "é日😀", func(r *journal.Record) { r.Graphic(6) })
	s.add(catalog.Column{Type: catalog.Graphic, Length: 6, CCSID: 13488}, " é日", func(r *journal.Record) { r.Graphic(6) })

	results, err := jt400.Encode(t.Context(), s.fields)
	skipOrFail(t, err)
	for i, data := range results {
		f := s.fields[i]
		want := f.Value
		if f.Type == catalog.Time || f.Type == catalog.Timestamp {
			want = strings.NewReplacer(":", ".", " ", "-").Replace(want)
		}
		if got := s.cell(t, i, data.Value); got != want {
			t.Errorf("%+v, %X: got %q, want %q", f.Column, data.Value, got, want)
		}
	}
}
