package record_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/flatfile/record"
	"github.com/ccdgen/ccdgen/runtime/value"
)

var columns = []record.Column{{Name: "N", Kind: record.Number}, {Name: "T"}}

func readAll(text string, d record.Dialect, columns []record.Column) (entries []ccd.Entry, err error) {
	r := record.NewReader(iotest.HalfReader(strings.NewReader(text)), d, columns)
	for {
		e, err := r.Read()
		if errors.Is(err, io.EOF) {
			return entries, nil
		}
		if err != nil {
			return entries, err
		}
		e.Origin.Line = 0
		entries = append(entries, e)
	}
}

func spell(entries []ccd.Entry) string {
	var words []string
	for _, e := range entries {
		words = append(words, string(e.Op))
		for _, image := range []value.Image{e.Before, e.After} {
			for _, c := range image {
				if words = append(words, fmt.Sprintf("<%s>", c.Text)); c.Null {
					words[len(words)-1] = "NULL"
				}
			}
		}
	}
	return strings.Join(words, " ")
}

// lines makes records of a type, a blank and the row.
func lines(records ...string) (text string) {
	for _, r := range records {
		text += `"2010-10-20 09:23:56","0","` + r[:1] + `","APP",` + r[2:] + "\n"
	}
	return text
}

func TestReading(t *testing.T) {
	plain := lines(`I ,,"1","é"`, `U "1","é","2",""`, `D "2",,,`)
	const changes = "insert <1> <é> update <1> <é> <2> <> delete <2> NULL"
	broken := lines("I \"1\",\"a\nb\"")
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	utf16 := func(bom unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(unicode.LittleEndian, bom).NewEncoder().String(crlf(plain))
		return text
	}
	for name, c := range map[string]struct {
		text    string
		dialect record.Dialect
		// want is the changes, or a part of the error.
		want string
	}{
		"single":             {text: plain, want: changes},
		"multiple":           {text: lines(`I "1","é"`, `B "1","é"`, `A "2",""`, `D "2",`), want: changes},
		"crlf":               {text: crlf(plain), want: changes},
		"cr":                 {text: strings.ReplaceAll(plain, "\n", "\r"), want: changes},
		"mark":               {text: "\uFEFF" + plain, want: changes},
		"utf-16":             {text: utf16(unicode.UseBOM), want: changes},
		"empty lines":        {text: "\n" + plain + "\r\n\n", want: changes},
		"java":               {text: lines(`I "0E-8",`, `I "-1.25E-7",`, `I "1.2E+3",`, `I "1.25E+1",`), want: "insert <0.00000000> NULL insert <-0.000000125> NULL insert <1200> NULL insert <12.5> NULL"},
		"line break":         {text: broken, want: "insert <1> <a\nb>"},
		"windows line break": {text: crlf(broken), dialect: record.Dialect{CRLF: true}, want: "insert <1> <a\r\nb>"},
		"unescaped":          {text: lines(`I "1","5" nail, "x", y""`), dialect: record.Dialect{Escape: record.Unescaped}, want: `insert <1> <5" nail, "x", y">`},

		"utf-16 without mark": {text: utf16(unicode.IgnoreBOM), want: "line 1: "},
		"converted break":     {text: crlf(broken), want: "line 1: a value holds a line break"},
		"line after a break":  {text: broken + "x\n", want: "line 3: field 1 has no quotes"},
		"spreadsheet":         {text: strings.ReplaceAll(plain, `"`, ""), want: "line 1: field 1 has no quotes"},
		"all quoted":          {text: lines(`I "","","1",""`), want: "line 1: the image that an insert or a delete lacks"},
		"semicolons":          {text: strings.ReplaceAll(plain, ",", ";"), want: "line 1: the fields are separated by ';'"},
		"windows-1252":        {text: lines("I \"1\",\"\xe9\""), want: "line 1: a value is not UTF-8"},
		"thousands":           {text: lines(`I "1,200",`), want: "line 1: a number has a comma"},
		"lost digits":         {text: lines(`I "1.23457E+11",`), want: "line 1: a number has a comma"},
		"header":              {text: `"DM_TIMESTAMP","DM_TXID","DM_OPERATION_TYPE","DM_USER","N","T"` + "\n", want: "line 1: DM_TIMESTAMP is not"},
		"stray quote":         {text: lines(`I "1","5" nail"`), want: "line 1: field 6 goes on after a quote"},
		"ambiguous quote":     {text: lines(`I "1","a","b"`), dialect: record.Dialect{Escape: record.Unescaped}, want: "line 1: the record has 7 fields"},
		"two forms":           {text: plain + lines(`I "1",`), want: "line 4: the record has 6 fields"},
		"the other form":      {text: plain, dialect: record.Dialect{Form: record.Multiple}, want: "line 1: the record has 8 fields"},
		"lone before":         {text: lines(`I "1",`, `B "1",`, `D "1",`), want: "line 2: a before image"},
		"last before":         {text: lines(`B "1",`), want: "line 1: a before image"},
		"lone after":          {text: lines(`A "1",`), want: "line 1: an after image"},
		"unknown type":        {text: lines(`U "1",`), want: "line 1: DM_OPERATION_TYPE"},
	} {
		entries, err := readAll(c.text, c.dialect, columns)
		if got := spell(entries); err == nil && got != c.want || err != nil && (!strings.HasPrefix(c.want, "line") || !strings.HasPrefix(err.Error(), c.want)) {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, c.want)
		}
	}
}

func TestACutIsSeenUnlessItIsAtALineEnd(t *testing.T) {
	text := lines(`I ,,"1","a""b"`, "U \"1\",\"a\nb\",\"2\",", `D "2",,,`)
	whole := 0
	for end := range len(text) {
		if _, err := readAll(text[:end+1], record.Dialect{}, columns); err == nil {
			whole++
		}
	}
	if whole != 3 {
		t.Errorf("%d beginnings of three records were read as whole", whole)
	}
}

type endless byte

func (b endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(b)
	}
	return len(p), nil
}

func TestAnEndlessRecordIsRefused(t *testing.T) {
	_, err := record.NewReader(io.MultiReader(strings.NewReader(`"`), endless('x')), record.Dialect{}, columns).Read()
	if err == nil || !strings.Contains(err.Error(), "32 MiB") {
		t.Error(err)
	}
}

func TestNames(t *testing.T) {
	stamp := record.Stamp(time.Date(2010, 10, 20, 13, 23, 56, 562e6, time.UTC))
	for file, want := range map[string]record.Name{
		"STAFF.D2010293.T132356562":           {Table: "STAFF", Stamp: stamp},
		"A_D1_D2010293_T132356562_R000123":    {Table: "A_D1", Stamp: stamp, Records: 123},
		"STAFF.@2010293.T132356562":           {Table: "STAFF", Stamp: stamp, Open: true},
		"STAFF.D2010293.T132356562.R000007.z": {Table: "STAFF", Stamp: stamp, Records: 7, Extra: ".z"},
	} {
		if got, ok := record.ParseName(file); !ok || got != want || !strings.Contains(file, "_") && got.String() != file {
			t.Errorf("%s: got %#v", file, got)
		}
	}
}

func dialectOf(bits uint8) record.Dialect {
	d := record.Dialect{Form: record.Form(bits % 3), Escape: record.Escape(bits / 3 % 3), Binary: record.Encoding(bits / 9 % 3), CRLF: bits/27%2 == 1}
	if bits >= 128 {
		d.Delimiter, d.Quote, d.Unquoted, d.Null = '\t', '\'', true, `\N`
	}
	return d
}

// Whatever is read without a fault is written and read again as the same changes.
func FuzzReader(f *testing.F) {
	f.Add(lines(`I ,,,,"1E-7","a""b","x","00ff"`, `D "1",,,,,,,`), uint8(0))
	f.Add(lines(`B "1","a\n",,""`, "A \"2\",\"\r\n\",,"), uint8(3))
	f.Add(lines(`I "1","a"b",,`), uint8(6))
	f.Add("2010-10-20 09:23:56\t0\tI\tAPP\t1\t\t\\N\t'00'\n", uint8(135))
	columns := append(columns[:2:2], record.Column{Kind: record.Skipped}, record.Column{Kind: record.Binary})
	f.Fuzz(func(t *testing.T, text string, bits uint8) {
		entries, err := readAll(text, dialectOf(bits), columns)
		if fault, ok := errors.AsType[*record.Error](err); err != nil && (!ok || fault.Line < 1 || fault.Remedy == "") {
			t.Fatalf("%#v", err)
		}
		roundTrip(t, entries, record.Dialect{}, columns)
	})
}

// Any text and any bytes come back as they were written, in every dialect.
func FuzzWriter(f *testing.F) {
	for bits := range 256 {
		f.Add("a,\"\"'\t\\N\r\n\r é\n", "\x00\xff\"\n", uint8(bits))
		f.Add("", "\r\n,", uint8(bits))
	}
	f.Fuzz(func(t *testing.T, text, raw string, bits uint8) {
		d := dialectOf(bits)
		if d.Escape == record.Unescaped {
			unquote := strings.NewReplacer(`"`, "", "'", "").Replace
			text, raw = unquote(text), unquote(raw)
		}
		image := value.Image{{Text: strings.ToValidUTF8(text, "?")}, {Null: true}, {Text: raw}}
		at, _ := value.ParseTimestamp("2010-10-20 09:23:56.5")
		origin := &ccd.Origin{Transaction: "7", User: "APP"}
		roundTrip(t, []ccd.Entry{
			{Op: ccd.Insert, After: image, At: at, Origin: origin},
			{Op: ccd.Update, Before: image, After: image, WholeBefore: true, At: at, Origin: origin},
			{Op: ccd.Delete, Before: image, WholeBefore: true, At: at, Origin: origin},
		}, d, []record.Column{{}, {Kind: record.Skipped}, {}, {Kind: record.Binary}})
	})
}

func roundTrip(t *testing.T, entries []ccd.Entry, d record.Dialect, columns []record.Column) {
	var out bytes.Buffer
	w := record.NewWriter(&out, d, columns)
	for i := range entries {
		if origin := entries[i].Origin; origin.Transaction == "" {
			origin.Transaction = "0"
		}
		if err := w.Write(&entries[i]); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	if again, err := readAll(out.String(), d, columns); err != nil || !reflect.DeepEqual(again, entries) {
		t.Fatalf("%q gives %q and %v, want %q", &out, spell(again), err, spell(entries))
	}
}
