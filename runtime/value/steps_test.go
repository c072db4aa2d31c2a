package value

import (
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// step reads one cell, and gives the value, NULL, or the error.
func step(text string, read func(*Decoder) any) string {
	var d Decoder
	d.Reset(Image{{Text: text}, {Text: " 1"}})
	got := Nullable(&d, fmt.Sprint(read(&d)))
	next := d.VarChar(0)
	switch _, err := d.Err(); {
	case err != nil:
		return err.Error()
	case next != " 1":
		return "a step has reached the next cell"
	case !got.Valid:
		return "NULL"
	}
	return got.V
}

func TestEachStepGivesAValueOrABadCell(t *testing.T) {
	type cases map[string]any
	for name, c := range map[string]struct {
		read func(*Decoder) any
		want cases
	}{
		"trim left": {func(d *Decoder) any { return d.TrimLeft().VarChar(4) }, cases{"  a ": "a ", "   ": "", "\ta": "\ta"}},
		"null text": {func(d *Decoder) any { return d.NullIf("", "n/a").VarChar(9) }, cases{"  ": "NULL", "n/a ": "NULL", " n/a": " n/a", "N/A": "N/A"}},
		"null date": {func(d *Decoder) any { return d.NullIfNumber("99999999").LegacyDate("YYYYMMDD") },
			cases{"99999999.": "NULL", "0": "NULL", "20240229": "2024-02-29", "99999998": errDate}},
		"null number": {func(d *Decoder) any { return d.NullIfNumber("0", "-1.5").Decimal(3, 2) }, cases{".00": "NULL", "-1,50": "NULL", "1.5": "1.5", " ": errBlank}},
		"null zero":   {func(d *Decoder) any { return d.BlankAsZero().NullIfNumber("0").Decimal(3, 0) }, cases{" ": "NULL", "0": "NULL"}},
		"null flag":   {func(d *Decoder) any { return d.NullIf("?").Flag("Y", "") }, cases{"?": "NULL", "": "false", "Y": "true"}},
		"null float":  {func(d *Decoder) any { return d.NullIfFloat(32, 0.1).Float32() }, cases{"0.10000000149011612": "NULL", "1e-1": "NULL", "0.2": "0.2"}},
		"null time":   {func(d *Decoder) any { return d.NullIfTime("24:00:00").Time() }, cases{"24.00.00": "NULL", "00.00.00": "00:00:00"}},
		"null moment": {func(d *Decoder) any { return d.UTC(d.NullIfTime("0001-01-01 00:00:00.000000").Timestamp(6), "UTC") },
			cases{"0001-01-01-00.00.00": "NULL", "0001-01-01-00.00.01": errEpoch}},
		"decimals": {func(d *Decoder) any { return d.Digits().Implied(4) }, cases{"0123400": "12.34", " -5": "-0.0005", "0": "0", "1.5": errDigits, "1 2": errDigits}},
		"number":   {func(d *Decoder) any { return d.Number() }, cases{" 042 ": "42", "-.50": "-0.5", "1,234": errPlain, "1e3": errPlain, "": errBlank}},
		"text":     {func(d *Decoder) any { return d.Decimal(5, 2).Text(2) }, cases{"-.5": "-0.50", "0": "0.00", "012.34": "12.34"}},
		"between":  {func(d *Decoder) any { return d.Between(0, 255).Int16() }, cases{"0": "0", "255": "255", "256": errOutside, "-1": errNegative}},
		"signed":   {func(d *Decoder) any { return d.Signed(d.Number(), 24) }, cases{"-8388608": "-8388608", "8388608": errOutside, "1.0": "1", "1.5": errFraction}},
		"unsigned": {func(d *Decoder) any { return d.Unsigned(d.Number(), 64) },
			cases{"18446744073709551615": "18446744073709551615", "18446744073709551616": errOutside, "-0": "0", "-1": errNegative}},
		"digits": {func(d *Decoder) any { return d.MaxDigits(d.Number(), 4, 2) }, cases{"-99.990": "-99.99", "100": errOutside, "0.001": errFraction}},
		"chars":  {func(d *Decoder) any { return d.MaxChars(d.VarChar(0), 2) }, cases{"éé": "éé", "ab ": errTooLong}},
		"bytes":  {func(d *Decoder) any { return d.MaxBytes(d.VarChar(0), 3) }, cases{"éa": "éa", "éé": errTooLong}},
		"binary": {func(d *Decoder) any { return d.MaxBinary(d.Bytes(), 1) }, cases{"a": "a", "a\x00": errTooLong}},
		"ascii":  {func(d *Decoder) any { return d.ASCII(d.Char(0)) }, cases{"~": "~", "é": errCharset}},
		"latin1": {func(d *Decoder) any { return d.Latin1(d.Char(0)) }, cases{"ÿ€Ÿ": "ÿ€Ÿ", "\u0080": errCharset, "Ł": errCharset}},
		"plane":  {func(d *Decoder) any { return d.BasicPlane(d.Char(0)) }, cases{"漢": "漢", "😀": errCharset}},
		"enum":   {func(d *Decoder) any { return d.OneOf(d.Char(0), "New", "old") }, cases{"New ": "New", "new": errMember, "1": errMember, "": errMember}},
		"fraction": {func(d *Decoder) any { return d.MaxFraction(d.Timestamp(6), 3) },
			cases{"2024-01-01-00.00.00.123": "2024-01-01 00:00:00.123000", "2024-01-01-00.00.00.1231": errFraction}},
		"day": {func(d *Decoder) any { return d.Day(d.Timestamp(6)) }, cases{"2024-01-01-00.00.00": "2024-01-01", "2024-01-01-00.00.00.000001": errClock}},
		"zone": {func(d *Decoder) any { return d.UTC(d.Timestamp(6), "America/New_York") }, cases{
			"2024-11-03-01.30.00.5": "2024-11-03 05:30:00.500000", "2024-03-10-02.00.00": errSkipped, "2024-03-10-03.00.00": "2024-03-10 07:00:00.000000",
			"1969-12-31-19.00.00.9": errEpoch, "1969-12-31-19.00.01": "1970-01-01 00:00:01.000000",
			"2038-01-18-22.14.07.9": "2038-01-19 03:14:07.900000", "2038-01-18-22.14.08": errEpoch,
		}},
		"offset": {func(d *Decoder) any { return d.UTC(d.Timestamp(0), "-03:30") }, cases{"2024-12-31-21.00.00": "2025-01-01 00:30:00.000000"}},
		"key": {func(d *Decoder) any { return d.KeyDigits(ZeroFilled, 3) },
			cases{"042": "42", "000": "0", " 42": errPadded[RightJustified], "42": errPadded[LeftJustified], "04": errKeyDigits, "-42": errKeyDigits, "": errKeyDigits}},
	} {
		for text, want := range c.want {
			if got := step(text, c.read); got != fmt.Sprint(want) {
				t.Errorf("%s of %q gave %q, want %q", name, text, got, want)
			}
		}
	}
}

func TestOnlyAStatedZoneIsOne(t *testing.T) {
	for _, name := range []string{"", "Local", "Paris", "+1", "+15:00", "01:00"} {
		if _, err := LoadZone(name); err == nil {
			t.Errorf("%q is taken for a zone", name)
		}
	}
}

// Every field of four characters either is a misfit or comes back, so no two give one key.
func TestAKeyComesBackOrIsAMisfit(t *testing.T) {
	const alphabet = " 017-é"
	reads := map[string]func(*Decoder) string{
		"text": func(d *Decoder) string { return RightJustified.Pad(d.KeyTrimLeft(4), 4) },
	}
	for _, j := range []Justified{ZeroFilled, RightJustified, LeftJustified} {
		reads[fmt.Sprint("digits ", j)] = func(d *Decoder) string { return j.Pad(Unimplied(d.KeyDigits(j, 4).Implied(2).Text(2), 2), 4) }
	}
	letters := []rune(alphabet)
	for name, read := range reads {
		taken := 0
		for n := range 6 * 6 * 6 * 6 {
			field := string([]rune{letters[n%6], letters[n/6%6], letters[n/36%6], letters[n/216]})
			var d Decoder
			d.Reset(Image{{Text: field}})
			back := read(&d)
			_, err := d.Err()
			fault, _ := errors.AsType[*Fault](err)
			switch {
			case err == nil && back == strings.TrimRight(field, " "):
				taken++
			case fault == nil || !fault.Misfit:
				t.Fatalf("%s: %q came back as %q, with %v", name, field, back, err)
			}
		}
		// These are the numbers of four of the three digits, or the blank field and those that end in no blank.
		if want := map[bool]int{false: 81, true: 1 + 6*6*6*5}[name == "text"]; taken != want {
			t.Errorf("%s took %d fields, want %d", name, taken, want)
		}
	}
}

func TestImpliedDecimalsAreExact(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 1))
	for range 5000 {
		n := new(big.Int).Mul(big.NewInt(random.Int64()>>random.IntN(64)), big.NewInt(random.Int64N(2001)-1000))
		places := 1 + random.IntN(30)
		want := new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(places)), nil)).FloatString(places)
		got := MustDecimal(n.String()).Implied(places)
		if got != MustDecimal(want) || got.Text(places) != want || Unimplied(want, places) != n.String() {
			t.Fatalf("%s with %d decimals is %s, and comes back as %s", n, places, got.Text(places), Unimplied(want, places))
		}
	}
}

// The clocks' changes are found by going through the instants, so none is known beforehand.
func TestUTCGivesTheFirstInstantThatShowsATime(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 2))
	const tick = 15 * time.Minute
	for _, name := range []string{"Europe/Paris", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia", "Europe/Dublin"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, year := range []int{2011, 1980 + random.IntN(55)} {
			start := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
			end := start.AddDate(1, 0, 1)
			first := map[Timestamp]Timestamp{}
			for at := end.AddDate(0, 0, 1); at.After(start.AddDate(0, 0, -1)); at = at.Add(-tick) {
				first[timestampOf(at.In(zone))] = timestampOf(at)
			}
			for at := start; at.Before(end); at = at.Add(tick) {
				var d Decoder
				shown := timestampOf(at)
				got := d.UTC(shown, name)
				_, err := d.Err()
				if want, exists := first[shown]; exists != (err == nil) || exists && (got != want || got.In(name) != shown) {
					t.Fatalf("%s in %s is %s, %v; want %s", shown, name, got, err, want)
				}
			}
		}
	}
}
